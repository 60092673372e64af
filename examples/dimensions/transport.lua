-- Any number of tracers in a periodic slice: WENO advection, and implicit vertical mixing. Both are in flux form, so
-- they conserve each tracer's mass. The code is the same for 1 tracer or 1,000, which share the wind.
local tracer = dimension "tracer"
local q, q_start = field("q", "ccc", { dims = { tracer } }), field("q_start", "ccc", { dims = { tracer } })
local u, w, dt = field("u", "fcc"), face "w", scalar "dt"
local K = field("K", "ccf", { range = { 0, 1 } })
local closed = { bottom = value(0), top = value(0) }

defaults { x = "periodic", layout = "xyz" }

-- One stage of a Runge-Kutta step.
kernel "advect" { q_next = q_start - dt * (x.div(x.weno(u, q)) + div(weno(w, q))) }

-- One backward Euler step, whose unknown is what crosses each face.
local conductance = dt * K * inv_dz_f
local lower = set_boundary(-conductance * left_bias(inv_dz_c), closed)
local upper = set_boundary(-conductance * right_bias(inv_dz_c), closed)
local explicit = set_boundary(conductance * diff(q), closed)
kernel "mix" { q = q + div(solve_tridiagonal(lower, 1 - lower - upper, upper, explicit, { dominant = true })) }

kernel "weigh" { mass = domain_sum(q * dz_c * dx) }
