-- Makes every fourth random kernel reproducible, or all, and gives every tenth the debug option and a chance of NaNs.
local modes, current = {}, {}
local all_reproducible = option("all_reproducible", false)

function modes.start(seed)
  current = { reproducible = all_reproducible or seed % 4 == 0, debug = seed % 10 == 1 }
  return current
end

local function bounded(fn)
  return function(a, b)
    if current.reproducible then
      return tanh(b and a * b or a) * exp(-abs(a) ^ 0.3)
    end
    return (b and fn(a, b) or fn(a)) + (current.debug and 0 * log(1.45 + a) or -0.0)
  end
end

modes.sin, modes.cos, modes.erf, modes.atan2 = bounded(sin), bounded(cos), bounded(erf), bounded(atan2)

return modes
