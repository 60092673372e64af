-- The option `wet` of operators: a test that holds in the cells whose values count. Operators choose with it, and never
-- multiply by it, so a dry cell may hold anything.
local core = require "tendril.core"
local checks = require "tendril.checks"

local wet = {}

-- The test at the faces along an axis whose cells are all wet. A wall has one cell.
---@param name string of the axis
---@param cells Expression
---@return Expression
local function at_faces(name, cells)
  local low, high = core.shift(name, cells, -1 / 2), core.shift(name, cells, 1 / 2)
  return (core.piecewise(name, low & high, { high }, { low }, true))
end

-- Checks the option, and gives it at the points of the field that it is for.
---@param call Call
---@param test? Expression
---@param location string of that field
---@return Expression?
function wet.read(call, test, location)
  if test == nil then
    return nil
  elseif not select(2, core.inspect(test)) then
    checks.fail(type(test) == "boolean" and "leave it out where all cells are wet"
      or "make one, as in wet = gt(z_c, -depth) or wet = ne(mask, 0)", "wet in %s must be a test, but is %s", call.name,
      checks.describe(test))
  end
  core.check_usable(test, "wet in " .. call.name)
  for place, name in ipairs({ "x", "y", "z" }) do
    local given, wanted = core.location(test):sub(place, place), location:sub(place, place)
    if given == "f" and wanted == "c" then
      checks.fail("give the test of the cells: the operator finds the faces beside them",
        "wet in %s is at faces along %s, but its field is at centers", call.name, name)
    elseif given == "c" and wanted == "f" then
      test = at_faces(name, test)
    elseif given == "-" and name == call.axis.name then
      test = call:spread(test, wanted)
    end
  end
  return test
end

-- Whether the two cells that lie `distance` from a point, one on each side, are both wet. It is nil without the option.
---@param axis Axis
---@param cells? Expression
---@param distance number
---@return Expression?
function wet.on_both_sides(axis, cells, distance)
  if cells ~= nil then
    return axis.shift(cells, -distance) & axis.shift(cells, distance)
  end
end

-- f where the test holds, or where it does `distance` along the axis, and 0 elsewhere. Without a test it is f.
---@param test? Expression
---@param f Value
---@param axis? Axis
---@param distance? number
---@return Value
function wet.only(test, f, axis, distance)
  if test == nil then
    return f
  elseif axis then
    test = axis.shift(test, distance)
  end
  return (core.pointwise.where(test, f, 0))
end

return wet
