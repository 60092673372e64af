-- Bisection without branches: all points take the same number of turns, and no turn reads beyond the last index.
local core = require "tendril.core"
local recurrence = require "tendril.recurrence"

local pointwise = core.pointwise
local floor, log, where = pointwise.floor, pointwise.log, pointwise.where

-- At least the number of binary digits of a whole number, however log rounds. One turn too many changes nothing.
---@param n Value
---@return Value
local function digits(n)
  return floor(log(n + 0.5) * (1 / math.log(2)) + 1.001)
end

-- The last index from 0 to `last` at which a test holds, or 0 if it holds at none. Even if the test holds again after
-- it has failed, it fails at the index after the result, unless the result is the last.
---@param holds fun(index: Value): Expression
---@param last Value
---@return Expression
return function(holds, last)
  local sample = holds(0)
  local function everywhere(value)
    return (core.spread(core.broadcast(value, core.location(sample)), sample))
  end
  return (recurrence.iterate(digits(last), { everywhere(0), everywhere(last + 1) }, function(found, candidates)
    local half = floor(candidates * 0.5)
    return where(holds(found + half), found + half, found), candidates - half
  end))
end
