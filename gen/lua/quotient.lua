-- Division for operators whose divisor is a difference of fields or a flux, and so may be as small as any number.
local core = require "tendril.core"

local pointwise = core.pointwise

local LEAST_NORMAL = { f32 = 2 ^ -126, f64 = 2 ^ -1022 }
local LIFT = 2 ^ 64 -- which makes every subnormal number a normal one

-- a / b. With division = "fast", a divisor below the range of fast_div is first scaled into it, and a with it.
---@param a Expression
---@param b Expression
---@return Expression
return function(a, b)
  local least = core.by_precision(core.constant("least_normal", LEAST_NORMAL))
  local lift = pointwise.where(pointwise.lt(pointwise.abs(b), least), core.constant("subnormal_lift", LIFT), 1)
  return core.if_option("fast division", (a * lift) / (b * lift), a / b)
end
