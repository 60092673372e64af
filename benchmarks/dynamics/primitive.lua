-- The dry primitive equations on sigma levels, with the geopotential and the vertical motion from column integrals.
local u, v, T = field("u", "fcc"), field("v", "cfc"), center "T"
local surface_pressure, coriolis = surface "ps", field("f", "-f-")
local R, kappa = 287, 2 / 7
local closed = { bottom = value(0), top = value(0) }

local mass_x, mass_y = x.interp(surface_pressure) * u, y.interp(surface_pressure) * v
local divergence = x.div(mass_x) + y.div(mass_y)
local outflow = integral(divergence)
local rising = (z_f * outflow - cumulative_integral(divergence)) / surface_pressure
local geopotential = surface "orography" + interp(cumulative_integral(R * T / (1 + z_c)))
local bernoulli = geopotential + (x.interp(u ^ 2) + y.interp(v ^ 2)) / 2
local vorticity = (coriolis + x.grad(v) - y.grad(u)) / x.interp(y.interp(surface_pressure))
local function lifted(w, f) return interp(set_boundary(w * grad(f), closed)) end
local function pushed(axis) return -axis.grad(bernoulli) - R * axis.interp(T) * axis.grad(log(surface_pressure)) end

local advected = (x.div(x.upwind3(mass_x, T)) + y.div(y.upwind3(mass_y, T)) - T * divergence) / surface_pressure
kernel("primitive", { x = "periodic", y = "periodic" }) {
  du = y.interp(vorticity * x.interp(mass_y)) + pushed(x) - lifted(x.interp(rising), u),
  dv = -x.interp(vorticity * y.interp(mass_x)) + pushed(y) - lifted(y.interp(rising), v),
  dT = kappa * T * interp(rising) / (1 + z_c) - advected - lifted(rising, T),
  dps = -outflow,
}
