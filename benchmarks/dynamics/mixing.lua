-- Vertical mixing by the Richardson number (Pacanowski and Philander 1981), implicit in a tracer and both velocities.
local u, v, b, c, dt = field("u", "fcc"), field("v", "cfc"), center "b", center "c", scalar "dt"
local closed = { bottom = value(0), top = value(0) }
local shear = x.interp(grad(u) ^ 2) + y.interp(grad(v) ^ 2)
local damping = 1 / (1 + 5 * max(grad(b), 0) / (shear + 1e-12))
local viscosity = set_boundary(1e-2 * damping ^ 2 + 1e-4, closed)
local diffusivity = set_boundary(viscosity * damping + 1e-5, closed)

local function mixed(f, coefficient)
  local conductance = dt * coefficient * inv_dz_f
  local below, above = left_bias(conductance) * inv_dz_c, right_bias(conductance) * inv_dz_c
  return solve_tridiagonal(-below, 1 + below + above, -above, f, { dominant = true })
end
kernel("mixing", { x = "periodic", y = "periodic" }) {
  u_new = mixed(u, x.interp(viscosity)),
  v_new = mixed(v, y.interp(viscosity)),
  c_new = mixed(c, diffusivity),
}
