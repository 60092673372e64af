-- Flux-corrected transport along both horizontal axes at once (Zalesak 1979), from upwind and fourth-order fluxes.
local q, rate = center "q", scalar "dt" / dx
local velocity = { [x] = field("u", "fcc"), [y] = field("v", "cfc") }
local low, excess = {}, {}
for _, axis in ipairs { x, y } do
  low[axis] = rate * velocity[axis] * where(gt(velocity[axis], 0), axis.left_bias(q), axis.right_bias(q))
  excess[axis] = rate * velocity[axis] * axis.interp4(q) - low[axis]
end
local diffused = q - x.diff(low[x]) - y.diff(low[y])

local function around(extreme)
  local own = extreme(q, diffused)
  return extreme(own, x.shift(own, -1), x.shift(own, 1), y.shift(own, -1), y.shift(own, 1))
end
local function gained(sign)
  local function along(axis)
    return max(sign * axis.left_bias(excess[axis]), 0) - min(sign * axis.right_bias(excess[axis]), 0)
  end
  return along(x) + along(y) + 1e-20
end
local may_gain, may_lose = min(1, (around(max) - diffused) / gained(1)), min(1, (diffused - around(min)) / gained(-1))

local function limited(axis)
  local forward = min(axis.right_bias(may_gain), axis.left_bias(may_lose))
  local backward = min(axis.left_bias(may_gain), axis.right_bias(may_lose))
  return excess[axis] * where(ge(excess[axis], 0), forward, backward)
end
kernel("corrected", { x = "periodic", y = "periodic" }) { q_new = diffused - x.diff(limited(x)) - y.diff(limited(y)) }
