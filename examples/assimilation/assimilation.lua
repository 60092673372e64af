-- A tracer in a periodic slice, which a sheared wind carries while it mixes vertically; and how far it is from what
-- some towers observe. assimilate.c recovers its initial state, and the profile of mixing, from later observations.
local q, log_K, dt = center "q", profile("log_K", "face"), scalar "dt"
defaults { x = "periodic", layout = "xyz" }

local wind = broadcast(0.5 + z_c, "fcc")

local function advection(c)
  return -x.div(x.upwind3(wind, c))
end

-- By backward Euler, with no flux through the walls. The unknown is the logarithm of K, so that K stays positive.
local function mixed(c)
  local conductance = set_boundary(exp(log_K) * inv_dz_f, { bottom = value(0), top = value(0) })
  local lower, upper = -dt * inv_dz_c * left_bias(conductance), -dt * inv_dz_c * right_bias(conductance)
  return solve_tridiagonal(lower, 1 - lower - upper, upper, c, { dominant = true })
end

local midpoint = q + dt / 2 * advection(q)
differentiable_kernel("advance", {}, { q, log_K }) { q_next = mixed(q + dt * advection(midpoint)) }

-- Its adjoint adds to the q_ad that later times have left.
local departure = where(eq(i_c % 4, 0), q - center "observed", 0)
differentiable_kernel("misfit", { accumulate = true }, { q }) { cost = domain_sum(departure ^ 2 / 2) }
