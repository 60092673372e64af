-- The kernels of boxes.f90.
defaults { layout = "xzy", reproducible = true }
local q, u, v = center "q", field("u", "fcc"), field("v", "cfc")

kernel("advect", { distributed = true }) {
  G = -x.div(x.weno(u, q)) - y.div(y.weno(v, q)) + x_c,
  w = 2 * field("w", "fcc"),
}
kernel "settle" { q = q + column_sum(q) }
