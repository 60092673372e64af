-- The kernels of faces.f90.
defaults { layout = "xyz", x = "halo", reproducible = true, fortran = "2018" }
local q, u, v = center "q", field("u", "fcc"), field("v", "cfc")

kernel("advect", { distributed = true }) { G = x.diff(x.upwind1(u, q)) + q * y.diff(v) }
kernel("wide", { distributed = true }) { G = x.shift(u, 3 / 2) }
