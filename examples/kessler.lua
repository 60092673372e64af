-- Kessler's warm rain, as in DCMIP2016 (Klemp, Skamarock and Park, 2015). Rain falls in as many sub-steps as its own
-- column needs.
local rho, exner, height, dt = center "rho", center "exner", profile "z", scalar "dt"

local r = rho / 1000
local saturation_scale = 3.8 / (1000 * exner ^ (1 / 0.2875))
local rho_ground = at_bottom(rho)
local thinness = sqrt(rho_ground / rho)
local gap = shift(height, 1) - height -- undefined at the top

local function fall_speed(qr)
  return 36.34 * (r * qr) ^ 0.1364 * thinness
end

local first_speed = fall_speed(center "qr")
local crossing_time = piecewise(where(ne(first_speed, 0), 0.8 * gap / first_speed, dt), { top = { dt } })
local substeps = ceil(dt / min(dt, column_min(crossing_time)))
local h = dt / substeps

local function substep(theta, qv, qc, qr, precip)
  local speed = fall_speed(qr)
  local flux = r * qr * speed
  local sedimentation = piecewise(h * (shift(flux, 1) - flux) / (r * gap), {
    top = { -2 * h * qr * speed / shift(gap, -1) },
  })
  local ground_rain = rho_ground * at_bottom(qr * speed) / (1000 * substeps)

  local converted = qc - (qc - h * max(0.001 * (qc - 0.001), 0)) / (1 + 2.2 * h * qr ^ 0.875)
  local cloud = max(qc - converted, 0)
  local rain = max(qr + converted + sedimentation, 0)

  local T = exner * theta
  local saturation = saturation_scale * exp(17.27 * (T - 273) / (T - 36))
  local excess = (qv - saturation) / (1 + saturation * (237.3 * 17.27 * 2.5e6 / 1003) / (T - 36) ^ 2)
  local water = r * rain
  local ventilation = (1.6 + 124.9 * water ^ 0.2046) * water ^ 0.525
  local possible = h * ventilation / (2.55e6 * saturation_scale / (3.8 * saturation) + 5.4e5)
    * max(saturation - qv, 0) / (r * saturation)
  local evaporated = min(possible, max(-excess - cloud, 0), rain)
  local condensed = max(excess, -cloud)

  return theta + 2.5e6 * (condensed - evaporated) / (1003 * exner), max(qv - condensed + evaporated, 0),
    cloud + condensed, rain - evaporated, precip + ground_rain
end

local before = { center "theta", center "qv", center "qc", center "qr", 0 }
local theta, qv, qc, qr, precip = iterate(substeps, before, substep)

kernel "kessler" { theta = theta, qv = qv, qc = qc, qr = qr, precip = precip }
