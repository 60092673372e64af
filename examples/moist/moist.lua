-- A moist column model in the manner of ClimaAtmos; docs/moist.md has its equations. The state is the density of dry
-- air, and that times theta, qv, qc and qr. A step is the kernels from `lift` to `convert`, in order.
local walls = require "../walls"
local warm_rain = require "../physics/warm_rain"
require "case"

local closed, one_sided = walls.Z, walls.O1
local dt = scalar "dt"
local carried = { "theta", "qv", "qc", "qr" }

-- The updraft swells and dies away, again and again.
local depth = z_f / surface "updraft_depth"
local strongest_w = surface "updraft_peak" * max(4 * depth * (1 - depth), 0)

kernel "lift" { w = strongest_w * sin(pi * scalar "time" / surface "updraft_period") ^ 2 }

-- Advection. One mass flux moves the air and all that it carries, so a uniform mixing ratio stays uniform.
do
  local rho = center "rho"
  local mass_flux = set_boundary(vanleer(face "w", rho, dt, "monotone_local_extrema", one_sided), closed)

  local function after(amount, flux, h)
    return amount - h * div(flux, closed)
  end

  local function ratio_after(amount, flux, h)
    return after(amount, flux, h) * (1 / after(rho, mass_flux, h))
  end

  local moved = { moved_rho = after(rho, mass_flux, dt) }
  local capacity = moved.moved_rho * dz_c * (1 / dt)

  -- Three Runge-Kutta stages, of which the last is limited: Wang, Skamarock and Feingold (2009).
  for _, name in ipairs(carried) do
    local amount = center("rho_" .. name)
    local q = amount * (1 / rho)
    local third = ratio_after(amount, upwind3(mass_flux, q, one_sided), dt / 3)
    local half = ratio_after(amount, upwind3(mass_flux, third, one_sided), dt / 2)
    local low_order = upwind1(mass_flux, q)
    local antidiffusive = upwind3(mass_flux, half, one_sided) - low_order
    local correction = fct_zalesak(antidiffusive, q, ratio_after(amount, low_order, dt), capacity, one_sided)
    moved["moved_" .. name] = max(after(amount, low_order + correction, dt), 0) -- only rounding is ever below 0
  end

  kernel "advect" (moved)
end

-- Pieces of four levels, because solves and integrals take time in proportion to the number of pieces.
local in_pieces = { schedule = "columns:128x4x8" }

-- Exchange with the surroundings, subsidence, the sponge and diffusion, one after another.
do
  local outer = { theta = profile "outer_theta", qv = profile "outer_qv", qc = 0, qr = 0 }
  local sea = { theta = surface "sea_theta", qv = surface "sea_qv" }

  -- Air comes in or goes out through the sides, until rho theta, and so the pressure, is that of the surroundings.
  local moved_rho = center "moved_rho"
  local per_moved_rho = 1 / moved_rho
  local deficit = profile "outer_rho" * outer.theta - center "moved_theta"
  local enters = gt(deficit, 0)
  local inflow = deficit / where(enters, outer.theta, center "moved_theta" * per_moved_rho)
  local rho = moved_rho + inflow
  local per_rho = 1 / rho

  local descent = dt * surface "subsidence" * interp(profile("sinking", "face")) / right_bias(dz_f)
  local damping = dt * profile "sponge_rate"

  -- Backward Euler. The sea is one more neighbour of the lowest cell, with a bulk transfer coefficient of 0.0012.
  local friction_velocity = 0.035 * surface "wind"
  local K = 0.1 + 0.4 * friction_velocity * z_f * max(1 - z_f * (1 / surface "mixed_depth"), 0) ^ 2
  local conductance = set_boundary(dt * interp(rho) * K * inv_dz_f, closed)
  local sea_conductance = dt * at_bottom(rho) * 0.0012 * surface "wind"
  local below, above, mass = left_bias(conductance), right_bias(conductance), rho * dz_c

  local function diffused(q, q_sea)
    local contact = q_sea and piecewise(broadcast(0, "ccc"), { bottom = { sea_conductance } }) or 0
    local known = q_sea and mass * q + contact * q_sea or mass * q
    return solve_tridiagonal(-below, mass + below + above + contact, -above, known, { dominant = true })
  end

  local out = { rho = rho, air_from_sides = surface "air_from_sides" + integral(inflow) }
  local water = { sides = 0, subsidence = 0, sponge = 0 }
  for _, name in ipairs(carried) do
    local amount = center("moved_" .. name)
    local from_sides = inflow * where(enters, outer[name], amount * per_moved_rho)
    local q = (amount + from_sides) * per_rho
    local subsided = piecewise(descent * (shift(q, 1) - q), { top = { 0 } })
    local damped = damping * (outer[name] - (q + subsided))
    local forced = q + subsided + damped
    local mixed = name == "qr" and forced or diffused(forced, sea[name]) -- rain falls faster than it mixes
    out["rho_" .. name] = rho * mixed
    if name == "qv" then
      out.water_from_surface = surface "water_from_surface" + sea_conductance * (sea.qv - at_bottom(mixed))
    end
    if name ~= "theta" then
      water.sides = water.sides + from_sides
      water.subsidence = water.subsidence + rho * subsided
      water.sponge = water.sponge + rho * damped
    end
  end
  for source, gain in pairs(water) do
    out["water_from_" .. source] = surface("water_from_" .. source) + integral(gain)
  end

  kernel("mix", in_pieces)(out)
end

local rho, rho_theta = center "rho", center "rho_theta"
local rho_qv, rho_qc, rho_qr = center "rho_qv", center "rho_qc", center "rho_qr"
local per_rho = 1 / rho
local theta, qv, qc, qr = rho_theta * per_rho, rho_qv * per_rho, rho_qc * per_rho, rho_qr * per_rho

-- What leaves a cell enters the one below, in as many sub-steps as keep each cell from giving more than it has.
-- DCMIP's own sedimentation, in ../kessler.lua, does not conserve water.
do
  local cells_crossed = dt * warm_rain.fall_speed(rho, qr) * inv_dz_c
  local substeps = max(ceil(column_max(cells_crossed)), 1)
  local share = cells_crossed / substeps

  local rain, fallen = iterate(substeps, { rho_qr, surface "water_fallen" }, function(rain, fallen)
    local leaving = share * rain * dz_c
    local arriving = piecewise(shift(leaving, 1), { top = { 0 } })
    return (1 - share) * rain + arriving * inv_dz_c, fallen + at_bottom(leaving)
  end)

  kernel("fall", in_pieces) { rho_qr = rain, water_fallen = fallen }
end

do
  local air = { rho = rho, exner = profile "exner", pressure = profile "pressure" }
  local new_theta, new_qv, new_qc, new_qr = warm_rain.convert(air, dt, theta, qv, qc, qr, 0)
  kernel "convert" { rho_theta = rho * new_theta, rho_qv = rho * new_qv, rho_qc = rho * new_qc, rho_qr = rho * new_qr }
end

-- Half the time in which the strongest updraft crosses a cell. The sponge is explicit too, and allows 300 s.
kernel "stability" { longest_dt = domain_min(min(0.5 * dz_f / strongest_w, 300)) }

-- Sums over all the columns, in kg/m^2, and the extremes of the state.
local totals = {
  air_stored = domain_sum(integral(rho)),
  water_stored = domain_sum(integral(rho_qv + rho_qc + rho_qr)),
  cloud_stored = domain_sum(integral(rho_qc)),
  rain_stored = domain_sum(integral(rho_qr)),
  least_water = domain_min(column_min(min(rho_qv, rho_qc, rho_qr))),
  most_fallen = domain_max(surface "water_fallen"),
  checksum = domain_sum(integral((1 + k_c) * (rho + rho_theta / 300 + 100 * rho_qv + 1000 * (rho_qc + 2 * rho_qr)))),
}
for _, name in ipairs({ "air_from_sides", "water_from_sides", "water_from_subsidence", "water_from_sponge",
  "water_from_surface", "water_fallen" }) do
  totals["all_" .. name] = domain_sum(surface(name))
end

kernel "measure" (totals)
