-- MPDATA (Smolarkiewicz 1984): a donor-cell step, then another with velocities that undo its diffusion.
local q = center "q"
local courant = { [x] = field("cx", "fcc"), [y] = field("cy", "cfc"), [z] = face "cz" }
local axes, tiny = { x, y, z }, 1e-15
local function closed(axis, flux)
  return axis == z and set_boundary(flux, { bottom = value(0), top = value(0) }) or flux
end
local function extended(axis, f)
  return axis.interp(f, axis == z and { bottom = extrapolate, top = extrapolate } or {})
end

local function donor_step(f, velocities)
  local result = f
  for _, axis in ipairs(axes) do
    local c = velocities[axis]
    result = result - axis.diff(closed(axis, max(c, 0) * axis.left_bias(f) + min(c, 0) * axis.right_bias(f)))
  end
  return result
end

local first, corrective = donor_step(q, courant), {}
for _, axis in ipairs(axes) do
  local c, mean = courant[axis], axis.interp(first) + tiny
  corrective[axis] = (abs(c) - c * c) * axis.diff(first) / (2 * mean)
  for _, other in ipairs(axes) do
    if other ~= axis then
      local across = axis.interp(other.interp(courant[other]))
      corrective[axis] = corrective[axis] - c * across * axis.interp(other.diff(extended(other, first))) / (2 * mean)
    end
  end
end
kernel("mpdata", { x = "halo", y = "halo" }) { q_new = donor_step(first, corrective) }
