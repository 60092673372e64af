--- A forward-backward step of the shallow-water equations on a C-grid, in a rotating basin with free-slip walls.
--- Momentum is not advected, and the Coriolis force takes a forward Euler step.
local h, u, v = field("h", "cc-"), field("u", "fc-"), field("v", "cf-")
local depth, dt, g, f = field("depth", "cc-"), scalar "dt", scalar "g", scalar "f"
local walls = { [x] = { west = value(0), east = value(0) }, [y] = { south = value(0), north = value(0) } }

local thickness = depth + h
local h_new = h - dt * (x.div(x.upwind1(u, thickness), walls[x]) + y.div(y.upwind1(v, thickness), walls[y]))

local function accelerated(axis, velocity, coriolis)
  return axis.set_boundary(velocity + dt * (axis.interp(coriolis) - g * axis.grad(h_new)), walls[axis])
end

kernel("shallow_water", { layout = "xyz" }) {
  h_new = h_new,
  u_new = accelerated(x, u, f * y.interp(v)),
  v_new = accelerated(y, v, -f * x.interp(u)),
}
