-- The vertically implicit part of a compressible model's step, for the density, the total energy in a volume, and w.
-- Sound does not limit dt. The two frozen factors leave one tridiagonal solve in w; see docs/implicit.md.
local closed = { bottom = value(0), top = value(0) }

local function acoustic(s)
  local p = 0.4 * (s.E - s.rho * (interp(s.w ^ 2) / 2 + 9.81 * z_c))
  local rho_f = interp(s.rho)
  return {
    rho = -div(frozen(rho_f) * s.w, closed),
    E = -div(frozen(rho_f * interp((s.E + p) / s.rho)) * s.w, closed),
    w = set_boundary(-grad(p) / rho_f - 9.81, closed),
  }
end

kernel "hevi" (implicit_step(acoustic, { rho = center "rho", E = center "E", w = face "w" }, scalar "dt"))
