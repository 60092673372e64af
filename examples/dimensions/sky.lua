-- Inputs for longwave.lua, from formulas. They resemble the Earth's, but are no data for a real model.
local spectrum = require "spectrum"
local g, temp, pres, degree = spectrum.g, spectrum.temp, spectrum.pres, spectrum.degree
local sigma, gravity, bands = 5.670374419e-8, 9.81, 8

defaults { layout = "xyz" }

-- A band's points are sorted by their absorption: `rank` goes from 0 between the lines to 1 at their centers.
local place = (g.index + 0.5) * bands / g.size
local rank, wavenumber = place % 1, 125 + 250 * floor(place) -- 1/cm

local function peak(middle, width)
  return exp(-((wavenumber - middle) / width) ^ 2)
end

-- Pressure broadens the lines, which moves absorption from their centers to their wings.
local broadening = (1 - 1.2 * rank) * (pres.values - log(1e5))
local lines = exp(8 * (rank - 0.6) + broadening) * (temp.values / 250) ^ (1.5 - 2 * rank)
local radiance = wavenumber ^ 3 / expm1(1.4388 * wavenumber / degree.values)
local extinction, scattered, asymmetry = 150, 0.3 + 1.5e-4 * wavenumber, 0.85

kernel "tables" {
  k_air = stored((1e-7 + 1e-3 * peak(650, 120)) * lines, { dims = { temp.dimension, pres.dimension, g } }),
  k_vapour = stored((5e-3 + 20 * exp(-wavenumber / 110) + 2 * peak(1600, 200)) * lines,
    { dims = { temp.dimension, pres.dimension, g } }),
  k_cloud = extinction * (1 - scattered),
  k_backscatter = extinction * scattered * (1 - asymmetry) / 2,
  planck = stored(sigma * degree.values ^ 4 * radiance / g.sum(radiance), { dims = { degree.dimension, g } }),
}

-- The climate changes slowly from column to column, and the weather quickly.
local column = i_c + nx * j_c
local climate, weather = cos(column * 1e-3), sin(column * 0.7)
local T_ground = 283 + 18 * climate + 2 * weather
local p_f = (1e5 + 1e3 * weather) * (1 - k_f / nz) ^ 1.5
local p = interp(p_f)
local T = max(T_ground * (p / 1e5) ^ 0.19, 210 + 3 * weather)
local saturated = 380 / p * exp(17.27 * (T - 273.15) / (T - 35.85))

kernel "atmosphere" {
  T = T,
  p = p,
  mass = -diff(p_f) / gravity,
  vapour = max(min(0.8 * saturated, 0.02) * p / 1e5, 3e-6),
  cloud = 1e-4 * max(weather, 0) * max(1 - ((p - 6e4 - 2e4 * climate) / 1e4) ^ 2, 0),
  T_ground = T_ground,
  emissivity = 0.96 + 0.03 * climate,
}
