-- The tendencies of examples/real/ocean.lua, without the options wet and smoothness: it chooses the order near land and
-- weighs the candidates by itself.
local candidates_of = require "tendril.weno_coefficients"
local land, vorticity_order, tracer_order = option("land", true), option("vorticity", 5), option("tracer", 5)
local u, v, w, pressure = field("u", "fcc"), field("v", "cfc"), face "w", center "p"
local depth, coriolis = surface "depth", field("f", "-f-")
local dx_c, dx_f, area_c, area_f = field("dxc", "-c-"), field("dxf", "-f-"), field("Azc", "-c-"), field("Azf", "-f-")
local span, kappa_h, kappa_v = scalar "span", scalar "kappa_h", scalar "kappa_v" -- span: the length of a cell along y
local closed = { bottom = value(0), top = value(0) }

-- Land. A point is wet if it is above the shallowest floor of the columns that it touches.
local function shallowest(axis, floor, K)
  local least = min(axis.shift(floor, 1 / 2 - K), axis.shift(floor, K - 1 / 2))
  return K == 1 and least or min(least, shallowest(axis, floor, K - 1))
end
local function is_wet(floor) return gt(z_c, -floor) end
local function has_room(axis, floor, K) -- for K cells on each side
  if axis ~= z then return is_wet(shallowest(axis, floor, K)) end
  local buried = {}
  for n = 1, K do buried[n] = -1e9 end
  return gt(piecewise(shift(z_c, 1 / 2 - K), { bottom = buried }), -floor)
end
local depth_u, depth_v = shallowest(x, depth, 1), shallowest(y, depth, 1)
local depth_corner = shallowest(y, depth_u, 1)

local function falling(axis, floor, order, at_width) -- the widest reconstruction that reads no land
  local widest = (order + 1) // 2
  if not land then return at_width(widest) end
  local result = at_width(1)
  for K = 2, widest do result = where(has_room(axis, floor, K), at_width(K), result) end
  return result
end

local function dot(factors, terms, skipped)
  local sum
  for n, factor in ipairs(factors) do
    if factor ~= 0 then sum = sum and sum + factor * terms[skipped + n] or factor * terms[skipped + n] end
  end
  return sum
end

-- WENO-Z for q from upwind, whose weights come from the roughness of the fields in `guides`.
local function guided(axis, velocity, q, guides, K)
  local function upwind(f, cell)
    return where(gt(velocity, 0), axis.shift(f, cell - 1 / 2), axis.shift(f, 1 / 2 - cell))
  end
  if K == 1 then return upwind(q, 0) end
  local function rises(f)
    local list = {}
    for cell = 1 - K, K - 2 do list[#list + 1] = upwind(f, cell + 1) - upwind(f, cell) end
    return list
  end
  local candidates, roughness, taus = candidates_of(K), {}, {}
  for r, candidate in ipairs(candidates) do
    roughness[r], taus[r] = 1e-8, candidate.tau
    for _, guide in ipairs(guides) do
      for _, square in ipairs(candidate.squares) do
        local bend = dot(square.form, rises(guide), K - r)
        roughness[r] = roughness[r] + square.weight / #guides * bend * bend
      end
    end
  end
  local tau, total, weights = dot(taus, roughness, 0), nil, nil
  for r, candidate in ipairs(candidates) do
    local weight = candidate.ideal * (1 + (tau / roughness[r]) ^ 2)
    local share = weight * dot(candidate.rise, rises(q), K - r)
    total, weights = total and total + share or share, weights and weights + weight or weight
  end
  return upwind(q, 0) + total / weights
end

local function upwinded(axis, floor, order, velocity, q, guides)
  return falling(axis, floor, order, function(K) return guided(axis, velocity, q, guides, K) end)
end
local function flux(axis, floor, order, velocity, q)
  return falling(axis, floor, order, function(K)
    if K > 1 then return axis.weno(velocity, q, { order = 2 * K - 1 }) end
    return axis == z and set_boundary(velocity * interp(q), closed) or velocity * axis.interp(q)
  end)
end

-- Momentum.
local zeta = where(is_wet(depth_corner), (x.diff(span * v) - y.diff(dx_c * u)) / area_f, 0)
local corner_velocities = { y.interp(u), x.interp(v) }
local gain = { [x] = x.diff(span * u), [y] = y.diff(dx_f * v) } -- each axis's part of the divergence, times the area

local function momentum(axis, other, own, cross, floor, length, area, turning, sign)
  local vortex = turning * upwinded(other, depth_corner, vorticity_order, turning, zeta, corner_velocities)
  local spreading = own * (upwinded(axis, depth, 5, own, gain[axis], { gain[x] + gain[y] }) + axis.interp(gain[other]))
  local lifted = div(flux(z, floor, 5, axis.interp(area_c * w), own))
  local energy = upwinded(axis, depth, 5, own, axis.diff(own ^ 2 / 2), { axis.interp(own) })
    + other.interp(axis.diff(cross ^ 2 / 2))
  local planetary = turning * (axis == x and y.interp(coriolis) or coriolis)
  return where(is_wet(floor), sign * (vortex + planetary) - (spreading + lifted) / area
    - (energy + axis.diff(pressure)) / length, 0)
end
local Gu = momentum(x, y, u, v, depth_u, dx_c, area_c, x.interp(y.interp(dx_f * v)) / dx_c, 1)
local Gv = momentum(y, x, v, u, depth_v, span, area_f, y.interp(x.interp(u)), -1)

-- Tracers.
local function tendency(c)
  local east = where(is_wet(depth_u), flux(x, depth, tracer_order, u, c) - kappa_h * x.diff(c) / dx_c, 0) * span
  local north = where(is_wet(depth_v), flux(y, depth, tracer_order, v, c) - kappa_h * y.diff(c) / span, 0) * dx_f
  local up = where(has_room(z, depth, 1), flux(z, depth, tracer_order, w, c) - kappa_v * grad(c), 0)
  return -(x.diff(east) + y.diff(north)) / area_c - div(up, closed)
end
local GT, GS = tendency(center "T"), tendency(center "S")

defaults { x = "halo", y = "halo", division = "fast" }
kernel "ocean_all" { Gu = Gu, Gv = Gv, GT = GT, GS = GS }
