-- Diffusion of two tracers along neutral surfaces (Redi 1982), with the taper of Danabasoglu and McWilliams (1995).
local T, S, kappa = center "T", center "S", scalar "kappa"
local rho = 1027 - (0.1 + 0.005 * T) * T + 0.78 * S
local level = { bottom = gradient(0), top = gradient(0) }
local closed = { bottom = value(0), top = value(0) }
local stability = min(grad(rho, level), -1e-8)
local function tapered(slope) return slope * (1 + tanh((4e-3 - abs(slope)) / 1e-3)) / 2 end

local at_sides, at_faces = {}, {}
for _, axis in ipairs { x, y } do
  at_sides[axis] = tapered(-axis.grad(rho) / axis.interp(interp(stability)))
  at_faces[axis] = tapered(-interp(axis.interp(axis.grad(rho))) / stability)
end

local function tendency(c)
  local rise, sideways, upward = grad(c, level), 0, 0
  for _, axis in ipairs { x, y } do
    sideways = sideways + axis.div(axis.grad(c) + at_sides[axis] * axis.interp(interp(rise)))
    upward = upward + at_faces[axis] * (interp(axis.interp(axis.grad(c))) + at_faces[axis] * rise)
  end
  return kappa * (sideways + div(upward, closed))
end
kernel("isoneutral", { x = "halo", y = "halo" }) { dT = tendency(T), dS = tendency(S) }
