-- Plausible inputs for cloud_scheme.lua, from formulas: a standard atmosphere over cold and warm ground, with layers of
-- cloud, convection, rain and snow. Run it with dx = 1; a column's weather then depends only on its number along x.
local thermo = require "cloud.thermodynamics"

-- The multiples of a square root spread evenly from 0 to 1, and different roots independently of one another.
local function between(low, high, prime)
  return low + (high - low) * (x_c * math.sqrt(prime) % 1)
end

local function one_in(count, prime)
  return where(lt(between(0, count, prime), 1), 1, 0)
end

-- Levels are thin at both ends.
local depth = (nz - k_f) / nz
local ground_pressure = between(96000, 103000, 2)
local p_face = 1 + ground_pressure * depth ^ 3 * (3.7 - 2.7 * depth)
local p = interp(p_face)
local sigma = p / ground_pressure

-- 1 in the middle, and 0 outside.
local function layer(top, base)
  return max(0, 1 - ((2 * sigma - top - base) / (base - top)) ^ 2)
end

-- 6.5 K a kilometre up to the tropopause. Where rain falls into the frost on the ground, it freezes.
local frost = one_in(4, 5) * 22 * clamp((sigma - 0.9) / 0.06, 0, 1)
local T = max(between(262, 303, 3) * sigma ^ 0.1903, 216.65) - frost

local low, middle, high = layer(0.72, 0.9), layer(0.45, 0.66), layer(0.2, 0.38)
local cover = min(1, between(0.1, 1.2, 7) * low + between(0, 0.9, 11) * middle + between(0.1, 1.1, 13) * high)
local convecting = one_in(2, 31)
local condensate = cover * (between(2e-4, 1.2e-3, 17) * low + 2e-4 * middle + (4e-5 + 1e-3 * convecting) * high)
local liquid_share = clamp((T - 228) / 40, 0.4 * convecting, 0.98) -- updrafts carry droplets into the coldest air
local rain_share = clamp((T + frost - 268) / 8, 0, 1)
local precipitation = between(0, 6e-5, 19) * layer(0.4, 1.2)
local trace = 3e-9 * layer(0.1, 1.1) -- less than the scheme keeps

local _, saturation = thermo.saturations(T, p)
local clear_humidity = between(0.45, 0.98, 23) + one_in(3, 29) * 0.7 * high
local vapour = where(gt(sigma, 0.12), (cover + (1 - cover) * clear_humidity) * saturation.q, 3e-6)

local plume, outflow = convecting * layer(0.25, 0.95), convecting * layer(0.25, 0.6)
local ascent = between(-0.15, 0.3, 37) * layer(0.1, 1) -- in Pa/s

local fields = {
  p = p, T = T, vapour = vapour, cover = cover,
  liquid = liquid_share * condensate + trace,
  ice = (1 - liquid_share) * condensate + trace,
  rain = rain_share * precipitation + trace,
  snow = (1 - rain_share) * precipitation + trace,

  -- What the dynamics and the other schemes do, in a second.
  omega = -ascent,
  T_forcing = -4e-4 * ascent,
  vapour_forcing = 2e-5 * ascent * vapour,
  cover_forcing = 1e-5 * ascent * cover,
  liquid_forcing = 1e-4 * ascent * liquid_share * condensate,
  ice_forcing = 1e-4 * ascent * (1 - liquid_share) * condensate,
  rain_forcing = 1e-5 * ascent * rain_share * precipitation,
  snow_forcing = 1e-5 * ascent * (1 - rain_share) * precipitation,
  liquid_mixing = -1e-5 * liquid_share * condensate * low,
  ice_mixing = -1e-5 * (1 - liquid_share) * condensate * low,
  shortwave_heating = between(0, 2e-5, 41) * (1 + cover),
  longwave_heating = -2e-5 * (1 + 2 * cover),
  supersaturation = one_in(5, 43) * 1e-6 * middle,

  -- Convection: fluxes in kg/m2/s, and the updraft's water in kg/kg.
  updraft_flux = between(0.005, 0.03, 47) * plume,
  downdraft_flux = -0.003 * plume * sigma,
  updraft_water = 1e-3 * plume,
  detrainment = 3e-7 * outflow,
  snow_detrainment = 3e-8 * outflow,
}

local out = { p_face = broadcast(p_face, "ccf") }
for name, values in pairs(fields) do out[name] = broadcast(values, "ccc") end
for name, values in pairs { convecting = convecting, convection_type = convecting, land = one_in(3, 53) } do
  out[name] = broadcast(values, "cc-")
end
kernel("atmosphere", { levels = "top_down" })(out)
