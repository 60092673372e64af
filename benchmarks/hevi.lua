-- The step of examples/hevi.lua, with its Jacobian and its elimination of rho and E worked out by hand. It solves for
-- the change of w, as implicit_step does; or for the new w, which saves work because rho and E are linear in that.
local solves_for_change = option("change", true)
local rho, E, w, dt = center "rho", center "E", face "w", scalar "dt"
local closed = { bottom = value(0), top = value(0) }

local kinetic = interp(w ^ 2) / 2
local mechanical = kinetic + 9.81 * z_c
local p = 0.4 * (E - rho * mechanical)
local rho_f = interp(rho)
local mass, enthalpy = set_boundary(rho_f, closed), set_boundary(rho_f * interp((E + p) / rho), closed)

-- How much a cell's rho and p rise with the w at its lower face, and fall with that at its upper one.
local courant = dt * inv_dz_c
local rho_rise, rho_fall = courant * left_bias(mass), courant * right_bias(mass)
local p_rise = 0.4 * (courant * left_bias(enthalpy) - mechanical * rho_rise - rho * left_bias(w) / 2)
local p_fall = 0.4 * (courant * right_bias(enthalpy) - mechanical * rho_fall + rho * right_bias(w) / 2)

local volume = 1 / rho_f
local by_p = dt * volume * inv_dz_f
local by_rho = by_p * volume * diff(p) / 2
local lower = -by_p * left_bias(p_rise) - by_rho * left_bias(rho_rise)
local upper = by_rho * right_bias(rho_fall) - by_p * right_bias(p_fall)
local diagonal = 1 + by_p * (right_bias(p_rise) + left_bias(p_fall))
  + by_rho * (left_bias(rho_fall) - right_bias(rho_rise))

local rho_start, E_start, w_start, given = rho, E, nil, w - by_p * diff(p + 0.8 * rho * kinetic) - 9.81 * dt
if solves_for_change then
  local rho_step, E_step = -dt * div(mass * w), -dt * div(enthalpy * w)
  given = 2 * by_rho * interp(rho_step) - by_p * diff(p + 0.4 * (E_step - mechanical * rho_step)) - 9.81 * dt
  rho_start, E_start, w_start = rho + rho_step, E + E_step, w
end

local function walled(e, at_wall) return set_boundary(e, { bottom = value(at_wall), top = value(at_wall) }) end
local solution =
  solve_tridiagonal(walled(lower, 0), walled(diagonal, 1), walled(upper, 0), walled(given, w_start and 0 or w))

kernel "hevi" {
  rho = rho_start - dt * div(mass * solution),
  E = E_start - dt * div(enthalpy * solution),
  w = w_start and w_start + solution or solution,
}
