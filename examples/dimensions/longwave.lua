-- Long-wave radiation with correlated-k tables: two streams, which clouds scatter, through isothermal layers. Each
-- spectral point has its own scans, and only their sums are stored. sky.lua makes tables and an atmosphere.
local spectrum = require "spectrum"
local g, temp, pres, degree = spectrum.g, spectrum.temp, spectrum.pres, spectrum.degree
local diffusivity, c_p = 1.66, 1004

local function input(name, location, low, high, ...)
  return field(name, location, { range = { low, high }, dims = { ... } })
end

local T, p = input("T", "ccc", 200, 300), input("p", "ccc", 1e3, 1e5)
local mass = input("mass", "ccc", 50, 250) -- of a layer's air, kg/m²
local vapour, cloud = input("vapour", "ccc", 0, 0.01), input("cloud", "ccc", 0, 1e-5) -- kg/kg
local T_ground, emissivity = input("T_ground", "cc-", 270, 300), input("emissivity", "cc-", 0.9, 1)

-- Cross sections are in m²/kg. planck is the part of a black body's flux that each point has, in W/m².
local k_air = input("k_air", "---", 0, 1e-3, temp.dimension, pres.dimension, g)
local k_vapour = input("k_vapour", "---", 0, 1, temp.dimension, pres.dimension, g)
local k_cloud, k_backscatter = input("k_cloud", "---", 50, 100, g), input("k_backscatter", "---", 0, 10, g)
local planck = input("planck", "---", 0, 5, degree.dimension, g)

local function black_body(temperature)
  return lookup(planck, { [degree.dimension] = degree.position(temperature) })
end

-- The optical depths of a layer for diffuse light.
local state = { [temp.dimension] = temp.position(T), [pres.dimension] = pres.position(log(p)) }
local path = diffusivity * mass
local absorption = path * (lookup(k_air, state) + vapour * lookup(k_vapour, state) + cloud * k_cloud)
local backscatter = path * cloud * k_backscatter

-- In a layer, the streams grow and decay as exp(±depth). See Meador and Weaver (1980), J. Atmos. Sci. 37, 630.
local loss = absorption + backscatter
local depth = sqrt(max(absorption * (loss + backscatter), 1e-24))
local decay = expm1(-depth)
local odd = -decay * (2 + decay) -- 1 - exp(-2 depth)
local even = depth * (2 - odd)
local source = black_body(T)

-- The adding method. What lies below a face sends up `emission`, and `albedo` times what comes down. What leaves a
-- layer downward is `offset`, and `gain` times what enters its top.
local ground = { albedo = 1 - emissivity, emission = emissivity * black_body(T_ground) }
local added = scan_up(ground, function(below)
  local scale = 1 / (even + (loss - backscatter * below.albedo) * odd)
  local albedo = scale * (even * below.albedo + (backscatter - loss * below.albedo) * odd)
  local gain = scale * 2 * depth * (1 + decay)
  local excess = below.emission - (1 - below.albedo) * source -- 0 if all below is as warm as this layer
  return {
    albedo = albedo,
    emission = (1 - albedo) * source + gain * excess,
    gain = gain,
    offset = (1 - gain) * source + scale * backscatter * odd * excess,
  }
end)

-- The fluxes that leave each layer: through its lower face going down, and through its upper face going up.
local leaving = scan_down({ down = 0 }, function(above)
  return { down = added.offset + added.gain * above.down, up = added.emission + added.albedo * above.down }
end)

local down = right_bias(g.sum(leaving.down), { top = value(0) })
local from_ground = g.sum(ground.emission) + ground.albedo * at_bottom(down)
local up = left_bias(g.sum(leaving.up), { bottom = value(from_ground) })

kernel("longwave", { layout = "xyz" }) { up = up, down = down, heating = diff(down - up) / (c_p * mass) }
