-- An axis with its primitives. Everything here is open to scripts, and operators use nothing else of the graph.
local core = require "tendril.core"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local geometry = require "tendril.geometry"

local axes = {
  x = { place = 1, sides = { "west", "east" } },
  y = { place = 2, sides = { "south", "north" } },
  z = { place = 3, sides = { "bottom", "top" } },
}

local SURPLUS_FIXES = {
  shift = "shift along one axis at a time, as in x.shift(y.shift(q, 1), -1); the plain shift is along z",
  piecewise = "put the pieces of both walls in one table",
}

-- The expressions that piecewise was given for one wall.
---@param pieces table
---@param side string
---@return (Value|false)[]
local function list_at(pieces, side)
  local list = pieces[side] or {}
  local fix = ("write %s = { first, second }, with false for a point that keeps its value"):format(side)
  if type(list) ~= "table" or getmetatable(list) then
    checks.fail(fix, "piecewise needs a list of expressions at the %s, but was given %s", side, checks.describe(list))
  end
  local count = 0
  for _ in pairs(list) do
    count = count + 1
  end
  local expressions = {}
  for n = 1, count do
    if list[n] == nil then
      checks.fail(fix, "piece %d at the %s is nil", n, side)
    end
    expressions[n] = list[n]
    if list[n] == true then -- false keeps the point
      expressions[n] = checks.as_test(true)
    end
  end
  return expressions
end

local MOST_PIECES = 64 -- at one wall

-- A shift whose conditions give the points that would lie beyond a wall.
---@param axis Axis
---@param f Value
---@param distance number
---@return Value
local function shift_with_conditions(axis, f, distance, ...)
  local call, shifted = conditions.call(axis, "shift"):handing_on(f), core.shift(axis.name, f, distance)
  if axis.staggering(f) == "-" and not rawequal(shifted, f) then -- heights, which may differ between columns
    f = call:spread(f, "c")
    shifted = core.shift(axis.name, f, distance)
  end
  local result, lost = axis.staggering(shifted), 0
  if result == "-" then
    result = distance % 1 == 0 and "c" or "f"
  else
    lost = (result == "f" and math.ceil or math.floor)(math.abs(distance))
  end
  call:conditions(result, { "value", "extrapolate", keys = {} }, ...)
  return call:at_walls(shifted, function(condition, outward)
    if outward * distance <= 0 then
      return nil
    elseif lost > MOST_PIECES then
      checks.fail("shift in several steps", "the conditions of a shift give at most %d points, but this one needs %d",
        MOST_PIECES, lost)
    end
    local pieces = {}
    for n = 1, lost do
      if condition.kind == "value" then
        pieces[n] = condition[1]
      else
        pieces[n] = core.shift(axis.name, f, distance - outward * (lost + 1 - n))
      end
    end
    return pieces
  end)
end

---@param name "x"|"y"|"z"
---@return Axis
return function(name)
  local place, low, high = axes[name].place, table.unpack(axes[name].sides)

  ---@class Axis
  local axis = { name = name, sides = { low, high }, size = geometry.values["n" .. name] }

  -- The letter of f's location for this axis.
  ---@param f Value
  ---@return Staggering
  function axis.staggering(f)
    return core.location(f):sub(place, place)
  end

  -- The grid's spacing at f's location, and its stored reciprocal.
  ---@param f Expression
  ---@return Expression, Expression
  function axis.spacing(f)
    if axis.staggering(f) == "-" then
      checks.fail("pass a value at centers or faces", 'spacing needs a location along %s, but was given "%s"', name,
        core.location(f))
    end
    return geometry.spacing(name, axis.staggering(f))
  end

  ---@param f Value
  ---@param distance number in cells, whole or half
  ---@return Value
  function axis.shift(f, distance)
    return (core.shift(name, f, distance))
  end

  ---@param f Value
  ---@param pieces table<string, (Value|false)[]>
  ---@return Expression
  function axis.piecewise(f, pieces)
    checks.table("piecewise", pieces)
    checks.keys("piecewise", pieces, { low, high }, ("{ %s = { expression } }"):format(low))
    return (core.piecewise(name, f, list_at(pieces, low), list_at(pieces, high)))
  end

  local with_table = {
    shift = core.operator("shift", function(f, distance, ...)
      return shift_with_conditions(axis, f, distance, ...)
    end, "give shift a condition there, such as { SIDE = extrapolate }"),
  }
  for _, key in ipairs({ "staggering", "spacing", "shift", "piecewise" }) do
    axis[key] = core.pinned(axis[key], key, SURPLUS_FIXES[key], with_table[key])
  end
  return axis
end
