-- Vertical mixing and horizontal smoothing of one tracer. tiles.f90 has the same as loops.
local q, rho, xkv, tend = center "q", center "rho", face "xkv", center "tend"
local qfx, land, msft = surface "qfx", surface "landmask", surface "msft"
local khdif, prandtl, kmin = scalar "khdif", scalar "prandtl", scalar "kmin"

local flux = -interp(rho) * max(xkv / prandtl, kmin) * grad(q)
local vertical = -div(flux, { bottom = value(where(eq(land, 1), qfx, 0)), top = value(0) }) / rho
local horizontal = khdif * msft ^ 2 * (x.div(x.grad(q)) + y.div(y.grad(q)))

kernel("wrf_mix", { precision = "f32", layout = "xzy", x = "halo", y = "halo", heights = "field" }) {
  tend = tend + vertical + horizontal,
}
