-- Operators that combine the two neighbours half a cell away. The formulas are ClimaCore's; see docs/operators.md.
local core = require "tendril.core"
local conditions = require "tendril.conditions"
local quotient = require "tendril.quotient"

local opposite = { c = "f", f = "c" }

-- Adds the operators to an axis.
---@param axis Axis
return function(axis)
  local shift = axis.shift

  ---@param name string
  ---@param example? string a condition that defines the operator on a wall
  ---@param body fun(call: Call, ...): any
  ---@param more? string ends the advice
  local function define(name, example, body, more)
    local advice = example and ("give %s a condition there, such as { SIDE = %s }%s"):format(name, example, more or "")
    axis[name] = core.operator(name, function(...)
      return body(conditions.call(axis, name), ...)
    end, advice or "wrap diff in set_boundary, or give an enclosing div a condition, such as { SIDE = value(0) }")
  end

  ---@param f Expression
  ---@return Expression
  local function difference(f)
    return shift(f, 1 / 2) - shift(f, -1 / 2)
  end

  -- A mean of x, with the conditions of interp where it goes to faces.
  ---@param call Call
  ---@param mean Expression
  ---@param x Expression
  ---@return Expression
  local function with_wall_values(call, mean, x, ...)
    local result = axis.staggering(mean)
    call:conditions(result, result == "f" and { "value", "gradient", "extrapolate" } or {}, ...)
    return call:at_walls(mean, function(condition, outward)
      if condition.kind == "value" then
        return { condition[1] }
      elseif condition.kind == "extrapolate" then
        return { shift(x, -outward / 2) }
      end
      local rise = condition[1] * call:spacing(mean) / 2
      return { outward < 0 and shift(x, 1 / 2) - rise or shift(x, -1 / 2) + rise }
    end)
  end

  define("interp", "extrapolate", function(call, x, ...)
    call:column(1, x)
    return with_wall_values(call, (shift(x, -1 / 2) + shift(x, 1 / 2)) / 2, x, ...)
  end)

  define("winterp", "extrapolate", function(call, m, x, ...)
    call:column(2, x, call:column(1, m))
    local weighted = m * x
    local mean = quotient(shift(weighted, -1 / 2) + shift(weighted, 1 / 2), shift(m, -1 / 2) + shift(m, 1 / 2))
    return with_wall_values(call, mean, x, ...)
  end)

  define("diff", nil, function(call, x, ...)
    call:conditions(opposite[call:column(1, x)], {}, ...)
    return difference(x)
  end)

  -- The derivative of a center field. A wall is half a cell from its center, but the spacing there is a whole cell.
  ---@param call Call
  ---@param x Expression
  ---@param value_part integer which argument of value() is x on the wall
  ---@param result_of fun(condition: Condition): Value what any other condition makes the derivative
  ---@return Expression
  local function derivative_at_faces(call, x, value_part, result_of)
    local _, inverse = call:spacing(shift(x, 1 / 2))
    return call:at_walls(difference(x) * inverse, function(condition, outward)
      if condition.kind ~= "value" then
        return { result_of(condition) }
      end
      local b = condition[value_part]
      return { 2 * (outward < 0 and shift(x, 1 / 2) - b or b - shift(x, -1 / 2)) * inverse }
    end)
  end

  -- The derivative of a face field. A value stands in for x on the wall; the other conditions replace the result.
  ---@param call Call
  ---@param x Expression
  ---@param low? Condition
  ---@param high? Condition
  ---@return Expression
  local function derivative_at_centers(call, x, low, high)
    ---@param condition? Condition
    ---@param side integer
    ---@return Expression
    local function neighbour(condition, side)
      local pieces = { [axis.sides[side]] = condition and condition.kind == "value" and { condition[1] } or nil }
      return axis.piecewise(shift(x, side - 3 / 2), pieces)
    end
    local _, inverse = call:spacing(shift(x, 1 / 2))
    return call:at_walls((neighbour(high, 2) - neighbour(low, 1)) * inverse, function(condition, outward)
      if condition.kind == "divergence" then
        return { condition[1] }
      elseif condition.kind == "extrapolate" then
        -- div copies the neighbour's result, but grad copies its difference.
        return { shift(difference(x), -outward) * (call.name == "div" and shift(inverse, -outward) or inverse) }
      end
    end)
  end

  for name, accepts in pairs({
    grad = { f = { "value", "gradient" }, c = { "value", "extrapolate" } },
    div = { f = { "value", "divergence" }, c = { "value", "divergence", "extrapolate" } },
  }) do
    define(name, accepts.f[2] .. "(0)", function(call, x, ...)
      local result = opposite[call:column(1, x)]
      local low, high = call:conditions(result, accepts[result], ...)
      if result == "c" then
        return derivative_at_centers(call, x, low, high)
      end
      return derivative_at_faces(call, x, 1, function(condition)
        return condition[1]
      end)
    end)
  end

  if axis.name == "z" then
    define("curl", "vorticity(0, 0)", function(call, u, v, ...)
      call:column(1, u, "c")
      call:column(2, v, "c")
      call:conditions("f", { "value", "vorticity", arity = 2 }, ...)
      local curl_x = -derivative_at_faces(call, v, 2, function(condition)
        return -1.0 * condition[1]
      end)
      local curl_y = derivative_at_faces(call, u, 1, function(condition)
        return condition[2]
      end)
      return { x = curl_x, y = curl_y }
    end)
  end

  ---@param condition Condition
  ---@return Value[]
  local function its_value(condition)
    return { condition[1] }
  end

  for side, name in ipairs({ "left_bias", "right_bias" }) do
    define(name, "value(0)", function(call, x, ...)
      call:conditions(opposite[call:handing_on(x):column(1, x)], { "value", only = side }, ...)
      return call:at_walls(shift(x, side - 3 / 2), its_value)
    end, ", or value(false) for a test")
  end

  define("set_boundary", "value(0)", function(call, x, ...)
    call:conditions(call:handing_on(x):column(1, x, "f"), { "value" }, ...)
    return call:at_walls(x, its_value)
  end)
end
