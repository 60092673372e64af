-- Biharmonic friction with Smagorinsky's viscosity (Griffies and Hallberg 2000), in layers of thickness h.
local u, v, h = field("u", "fcc"), field("v", "cfc"), center "h"
local function strain(a, b) return x.grad(a) - y.grad(b), y.grad(a) + x.grad(b) end
local function stress_divergence(tension, shear)
  return x.grad(tension) + y.grad(shear), x.grad(shear) - y.grad(tension)
end

local tension, shear = strain(u, v)
local scale = scalar "c_s" * (dx * dy) ^ 2
local at_centers = scale * sqrt(tension ^ 2 + x.interp(y.interp(shear ^ 2))) + scalar "background"
local at_corners = scale * sqrt(shear ^ 2 + x.interp(y.interp(tension ^ 2))) + scalar "background"
local h_u, h_v = x.interp(h), y.interp(h)
local h_corner = 2 * y.interp(h_u) * x.interp(h_v) / (y.interp(h_u) + x.interp(h_v))
local second_tension, second_shear = strain(stress_divergence(tension, shear))
local force_x, force_y = stress_divergence(h * at_centers * second_tension, h_corner * at_corners * second_shear)
kernel("viscosity", { x = "halo", y = "halo" }) { du = -force_x / h_u, dv = -force_y / h_v }
