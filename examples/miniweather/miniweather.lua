--- M. Norman's miniWeather: dry, compressible air in a vertical slice, periodic in x, between a floor and a lid.
defaults { layout = "xyz", x = "periodic", distributed = true }

local g, cp, cv, R, p0, theta0 = 9.8, 1004, 717, 287, 1e5, 300
local C0, smoothing = R ^ (cp / cv) * p0 ^ (-R / cv), 0.05 / 16

local function pressure(rho_theta) return C0 * rho_theta ^ (cp / cv) end

--- The background is air at rest, with the potential temperature theta0 at every height, and the density D.
local function density_at(height) return p0 / (R * theta0) * (1 - g * height / (cp * theta0)) ^ (cv / R) end
local outward = piecewise(dz_c, { bottom = { -dz_c } })

kernel "background" {
  D_c = density_at(z_c),
  D_f = density_at(z_f),
  P_f = pressure(theta0 * density_at(z_f)),
  beyond1 = density_at(z_c + outward) / density_at(z_c), -- how D changes one and two cells past a wall
  beyond2 = density_at(z_c + 2 * outward) / density_at(z_c),
}
local D_c, D_f, P_f = profile "D_c", profile("D_f", "face"), profile("P_f", "face")

--- The state is the departure of each cell's mean from the background.
local function slice(name) return field(name, "c-c") end
local q = { rho = slice "rho", rho_u = slice "rho_u", rho_w = slice "rho_w", rho_theta = slice "rho_theta" }

-- A warm or cold bubble, averaged over each cell by Gauss's rule.
local gauss, bubble = { [-sqrt(0.15)] = 5 / 18, [0] = 8 / 18, [sqrt(0.15)] = 5 / 18 }, 0
for up, z_weight in pairs(gauss) do
  for across, x_weight in pairs(gauss) do
    local east, height = x_c + across * dx, z_c + up * dz_c
    local x_squared = ((east - scalar "x") / scalar "x_radius") ^ 2
    local z_squared = ((height - scalar "z") / scalar "z_radius") ^ 2
    local r, weight = sqrt(x_squared + z_squared), x_weight * z_weight * density_at(height)
    local cosine = cos(pi / 2 * r)
    local bump = where(lt(r, 1), cosine ^ 2, 0)
    bubble = bubble + weight * bump
  end
end

kernel "add_bubble" { rho_theta = q.rho_theta + scalar "amplitude" * bubble }

--- Air slips along the floor and the lid, and no mass crosses them. The smoothing of the other three fields does.
local function both(condition) return { bottom = condition, top = condition } end
local closed = both(value(0))
local floor_and_lid = {
  rho = both(extrapolate),
  rho_u = both(ghosts(q.rho_u * profile "beyond1", q.rho_u * profile "beyond2")),
  rho_w = both(ghosts(0, 0)),
  rho_theta = both(extrapolate),
}

--- One Runge-Kutta stage along an axis: the state at the start of the sweep, plus h times the tendency of q.
local function stage(axis, momentum, D, P, walls)
  local at_face, ripple = {}, {}
  for name, mean in pairs(q) do
    at_face[name], ripple[name] = axis.interp4(mean, walls[name]), axis.diff3(mean, walls[name])
  end
  if axis == z then
    at_face.rho_w, ripple.rho = set_boundary(at_face.rho_w, closed), set_boundary(ripple.rho, closed)
  end

  local speed, rho_theta = at_face[momentum] / (D + at_face.rho), theta0 * D + at_face.rho_theta
  local flux = {
    rho = at_face[momentum],
    rho_u = speed * at_face.rho_u,
    rho_w = speed * at_face.rho_w,
    rho_theta = speed * rho_theta,
  }
  flux[momentum] = flux[momentum] + (pressure(rho_theta) - P)

  local h, new = scalar "h", {}
  for name in pairs(q) do
    local moved = h * flux[name] + smoothing * axis.spacing(speed) * ripple[name]
    new[name .. "_new"] = slice(name .. "_start") - axis.div(moved)
  end
  if axis == z then
    new.rho_w_new = new.rho_w_new - h * g * q.rho
  end
  return new
end

kernel("stage_x", { schedule = option("x_schedule", "auto") })(stage(x, "rho_u", D_c, 0, {}))
kernel("stage_z", { schedule = option("z_schedule", "auto") })(stage(z, "rho_w", D_f, P_f, floor_and_lid))

--- The output theta is the departure from theta0. As in miniWeather, energy has no 1/2 and no potential energy.
local rho, rho_theta = D_c + q.rho, theta0 * D_c + q.rho_theta
local u, w, temperature = q.rho_u / rho, q.rho_w / rho, pressure(rho_theta) / (R * rho)

kernel "diagnose" { u = u, w = w, theta = rho_theta / rho - theta0 }

kernel "totals" {
  mass = domain_sum(rho * dx * dz_c),
  energy = domain_sum(rho * (u ^ 2 + w ^ 2 + cv * temperature) * dx * dz_c),
}
