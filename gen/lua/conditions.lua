-- Boundary conditions, and the reading of an operator's arguments and last table.
local core = require "tendril.core"
local checks = require "tendril.checks"

-- A condition is plain data: its kind, and its arguments in order.
---@class Condition
---@field kind string
---@field [integer] Value a test too, if the kind is "value"

---@alias Conditions { bottom: Condition?, top: Condition?, spacing: Value?, wet: Expression? }

local condition_type = { __name = "condition" }

function condition_type.__call(condition)
  checks.fail(("write %s, without brackets"):format(condition.kind), "%s takes no arguments", condition.kind)
end

local conditions = { constructors = {} }
local kind_of_constructor = {}

for _, kind in ipairs({ "extrapolate", "first_order", "third_order", "upwind" }) do
  conditions.constructors[kind] = setmetatable({ kind = kind }, condition_type)
end

for _, kind in ipairs({ "value", "gradient", "divergence", "vorticity", "ghosts" }) do
  ---@param ... Value|boolean
  ---@return Condition
  local construct = core.pinned(function(...)
    local condition = { kind = kind }
    for n = 1, math.max(select("#", ...), 1) do
      condition[n] = select(n, ...)
      if kind == "value" then
        condition[n] = checks.as_test(condition[n])
        checks.value_or_test(kind, n, condition[n])
      else
        checks.value(kind, n, condition[n])
      end
    end
    return setmetatable(condition, condition_type)
  end)
  conditions.constructors[kind] = construct
  kind_of_constructor[construct] = kind
end

-- One call of an operator. Its methods word their errors with the operator's name.
---@class Call
---@field axis Axis
---@field name string
---@field result Staggering
---@field given Conditions
---@field has_test? boolean the operator hands on a test, so its wall values are tests
local Call = {}
Call.__index = Call

---@param axis Axis
---@param name string
---@return Call
function conditions.call(axis, name)
  return setmetatable({ axis = axis, name = name, given = {} }, Call)
end

-- For an operator that only hands on the values of f, and so may be given a test.
---@param f Value
---@return Call
function Call:handing_on(f)
  self.has_test = select(2, core.inspect(f))
  return self
end

-- Checks an argument that must vary along the axis, and returns its staggering.
---@param position integer
---@param f Expression
---@param wanted? Staggering
---@return Staggering
function Call:column(position, f, wanted)
  local check = self.has_test and checks.value_or_test or checks.value
  check(self.name, position, f)
  local found = self.axis.staggering(f)
  if found == "-" then
    self.axis.shift(f, 1) -- which has the better message for a value that a scan carries
    core.lacks_levels(self.axis.name == "z")
    checks.fail('give it a location with broadcast, as in broadcast(f, "ccc")',
      'argument %d of %s must be at centers or faces along %s, but is at "%s"', position, self.name, self.axis.name,
      core.location(f))
  elseif wanted and found ~= wanted then
    checks.fail("check the order of the arguments, or move it with interp",
      "argument %d of %s must be at %s, but is at %s", position, self.name, checks.staggerings[wanted],
      checks.staggerings[found])
  end
  return found
end

-- A value that lacks the axis, repeated at its centers or faces.
---@param f Value
---@param letter Staggering
---@return Expression
function Call:spread(f, letter)
  local place, location = ("xyz"):find(self.axis.name), core.location(f)
  return (core.broadcast(f, location:sub(1, place - 1) .. letter .. location:sub(place + 1)))
end

-- Checks a velocity and the field that it carries. A velocity that is the same all along the axis goes between them.
---@param w Value
---@param q Expression
---@return Expression, Staggering
function Call:velocity(w, q)
  checks.value(self.name, 1, w)
  if self.axis.staggering(w) == "-" then
    w = self:spread(w, self:column(2, q) == "c" and "f" or "c")
  end
  local staggering = self:column(1, w)
  self:column(2, q, staggering == "f" and "c" or "f")
  return w, staggering
end

-- Generated code calls a flux after its velocity and its field, as in weno_u_T, or else says that it is a flux.
---@param w Value
---@param q Expression
function Call:name_flux(w, q)
  local carried = core.name_of(q)
  core.name_result(self.name .. (carried and ("_%s_%s"):format(core.name_of(w) or "flux", carried) or "_flux"))
end

-- A value from the table must not be at centers where the result is at faces, or the reverse.
---@param what string
---@param item Value
function Call:check_at_result(what, item)
  local found = self.axis.staggering(item)
  if found ~= "-" and found ~= self.result then
    local wall = ({ x = 'a field at "-cc"', y = 'a field at "c-c"', z = "a surface field" })[self.axis.name]
    checks.fail(("use a number, %s, or an expression at %s"):format(wall, checks.staggerings[self.result]),
      "%s is at %s, but the result of this %s is at %s", what, checks.staggerings[found], self.name,
      checks.staggerings[self.result])
  end
end

-- Ghost cells are made from the cell beside the wall, so unlike other conditions they are at centers.
---@param side string
---@param condition Condition
function Call:check_ghosts(side, condition)
  if #condition ~= 2 then
    checks.fail("write ghosts(first, second), counting from the wall", "ghosts takes 2 arguments, but was given %d",
      #condition)
  end
  for n, ghost in ipairs(condition) do
    if self.axis.staggering(ghost) == "f" then
      checks.fail("use a number, or an expression at centers", "ghost %d at the %s of %s is at faces", n, side,
        self.name)
    end
  end
end

---@param side string
---@param accepted string[] kinds
---@param arity integer of the kinds that have arguments
function Call:check_condition(side, accepted, arity)
  local condition = self.given[side]
  if getmetatable(condition) ~= condition_type then
    local kind = kind_of_constructor[condition]
    checks.fail(("write %s = %s"):format(side, kind and kind .. "(0)" or "value(...), or another condition"),
      "the %s of %s must be a condition, but is %s", side, self.name, checks.describe(condition))
  end
  local list = " " .. table.concat(accepted, " ") .. " "
  if not list:find(" " .. condition.kind .. " ", 1, true) then
    checks.fail(#accepted > 0 and "use " .. table.concat(accepted, " or ") or "remove it: none is needed there",
      "%s to %s does not accept %s at the %s", self.name, checks.staggerings[self.result], condition.kind, side)
  end
  if condition.kind == "ghosts" then
    return self:check_ghosts(side, condition)
  elseif #condition > 0 and #condition ~= arity then
    checks.fail(("write %s(%s)"):format(condition.kind, arity == 1 and "b" or "x_part, y_part"),
      "%s takes %d argument%s in %s, but was given %d", condition.kind, arity, arity == 1 and "" or "s", self.name,
      #condition)
  end
  for _, argument in ipairs(condition) do
    if checks.is_test(argument) and not self.has_test then
      checks.fail("give a number, such as value(0), or turn the test into one with where(test, 1, 0)",
        "%s works on numbers here, but its value at the %s is a test", self.name, side)
    end
    self:check_at_result(("the argument of %s at the %s"):format(condition.kind, side), argument)
  end
end

-- What an operator's last table may hold.
---@class Accepts
---@field [integer] string kinds of condition
---@field only? integer the one side that takes them: 1 or 2
---@field arity? integer of the kinds that have arguments; 1 by default
---@field keys? string[] besides the walls; "spacing" by default
---@field spacing_of_cells? boolean the operator checks where the spacing is, since that is not at its result

-- Checks the last table, and returns the conditions at the low and the high wall.
---@param result Staggering
---@param accepts Accepts
---@param given? Conditions
---@return Condition?, Condition?
function Call:conditions(result, accepts, given, ...)
  local sides = self.axis.sides
  local example = ("{ %s = ..., %s = ... }"):format(sides[1], sides[2])
  if select("#", ...) > 0 then
    checks.fail("put both conditions in one last table: " .. example, "%s was given too many arguments", self.name)
  elseif given ~= nil and (type(given) ~= "table" or getmetatable(given) == condition_type) then
    checks.fail("write " .. example, "the last argument of %s must be a table of conditions, but is %s", self.name,
      checks.describe(given))
  end
  self.result, self.given = result, given or {}
  checks.keys(self.name, self.given, { sides[1], sides[2], table.unpack(accepts.keys or { "spacing" }) }, example)
  for n, side in ipairs(sides) do
    if self.given[side] then
      self:check_condition(side, (accepts.only or n) == n and accepts or {}, accepts.arity or 1)
    end
  end
  local spacing = self.given.spacing
  if spacing ~= nil then
    if not checks.is_value(spacing) then
      checks.fail("give a number or an expression", "the spacing of %s is %s", self.name, checks.describe(spacing))
    end
    core.check_usable(spacing, "the spacing of " .. self.name)
    if not accepts.spacing_of_cells then
      self:check_at_result("the spacing", spacing)
    end
  end
  return self.given[sides[1]] or nil, self.given[sides[2]] or nil
end

-- The spacing at the result's location and its reciprocal: the caller's if there is one, else the grid's.
---@param at Expression any value at that location
---@return Value, Value
function Call:spacing(at)
  if self.given.spacing then
    return self.given.spacing, 1 / self.given.spacing
  end
  return self.axis.spacing(at)
end

-- `inside`, except near each wall that has a condition. There, rule(condition, outward) gives the pieces, with
-- outward -1 at the low wall and 1 at the high one.
---@param inside Expression
---@param rule fun(condition: Condition, outward: integer): (Value|false)[]?
---@param serves_coasts? boolean the conditions have a use without walls too
---@return Expression
function Call:at_walls(inside, rule, serves_coasts)
  local pieces = {}
  for n, side in ipairs(self.axis.sides) do
    pieces[n] = self.given[side] and rule(self.given[side], n == 1 and -1 or 1) or {}
    if self.has_test and checks.is_value(pieces[n][1]) then
      checks.fail("write value(false) or value(true), or give value a test",
        "%s is given a test, but its value at the %s is a number", self.name, side)
    end
  end
  return (core.piecewise(self.axis.name, inside, pieces[1], pieces[2], serves_coasts))
end

return conditions
