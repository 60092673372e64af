local rho, E, w, dt = center "rho", center "E", face "w", scalar "dt"
local closed = { bottom = value(0), top = value(0) }

-- As in examples/hevi.lua, but with nothing frozen.
local function acoustic(s)
  local p = 0.4 * (s.E - s.rho * (interp(s.w ^ 2) / 2 + 9.81 * z_c))
  local rho_f = interp(s.rho)
  return {
    rho = -div(rho_f * s.w, closed),
    E = -div(rho_f * interp((s.E + p) / s.rho) * s.w, closed),
    w = set_boundary(-grad(p) / rho_f - 9.81, closed),
  }
end

local exact = implicit_step(acoustic, { rho = rho, E = E, w = w }, dt, { turns = option("turns", 1) })
kernel "exact" (exact)
kernel "by_dt" (jvp(exact, dt, 1))

-- Tracers mix with a diffusivity that is known, although it is made from the state, and their sum is accumulated.
local tracer = dimension "tracer"
local q, heat, wet = field("q", "ccc", { dims = { tracer } }), center "heat", ne(center "mask", 0)
local function mixing(c)
  return div(where(shift(wet, -1 / 2) & shift(wet, 1 / 2), interp(heat) * grad(c), 0), closed)
end
local function tendencies(s)
  return { q = mixing(s.q), heat = mixing(s.heat), total = where(wet, s.heat, 0) }
end
local state = { q = q, heat = heat, total = center "total", idle = rho }
kernel "mixing" (implicit_step(tendencies, state, dt, { turns = 2, dominant = true }))

local function decay(level) return -level ^ 2 end
kernel "decay" { level = implicit_step(decay, surface "level", dt, { turns = surface "count" }) }

-- Two unknowns whose paths are spelled alike.
local function pools(s) return { a = { b = -s.a.b }, ["a.b"] = s.a.b } end
local moved = implicit_step(pools, { a = { b = rho }, ["a.b"] = E }, dt)
kernel "pools" { rho = moved.a.b, E = moved["a.b"] }
