-- The kernels of arrays.f90.
defaults { layout = "xyz" }
local n, g, temp = dimension "n", dimension "g", dimension "temp"
local q, rho = field("q", "ccc", { dims = { n } }), center "rho"
local wet, land = field("wet", "ccc", { type = "i32" }), field("land", "cc-", { type = "u8" })
local masked = { out = where(ne(wet, 0) & eq(land, 0), q * rho, 0), is_heavy = stored(gt(rho, 500), { type = "i32" }) }

kernel "masked"(masked)
kernel("typed", { fortran = "2008" })(masked)
kernel "scaled" { rho = scalar "s" * rho + center "b" }
kernel("spectral", { layout = { g, "z", "x", "y" } }) {
  out = at(array("k", temp, g), { [temp] = 1 }) * field("tau", "ccc", { dims = { g } }),
}
kernel("blocked", { layout = { "x", "z", n, "y" } }) { out = q * rho + n.index }
kernel("mass", { distributed = true }) { each = domain_sum(q) }
kernel "ranked" {
  out = field("a", "ccc", { dims = { n, g, temp, dimension "d", dimension "e", dimension "f" } }) + 1,
}
