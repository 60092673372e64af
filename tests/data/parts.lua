-- Kernels whose results must not depend on how the grid is cut, into boxes or over ranks.
local n, m = dimension "n", dimension("m", 2)
local c, u, v = center "c", field("u", "fcc"), field("v", "cfc")
local q = field("q", "ccc", { dims = { n } })
local wet, kind = field("wet", "ccc", { type = "u8", range = { 0, 1 } }), field("kind", "cc-", { type = "i32" })
local light = field("light", "ccc", { type = "f32", dims = { m, n } })
local closed = { west = value(0), east = value(1) }
local function advected(f) return -x.div(x.weno(u, f)) - y.div(y.weno(v, f)) end
defaults { distributed = true, reproducible = true, layout = "xyz" }

kernel "walls" {
  G = advected(c) + x_c * j_c + nx,
  flux = x.interp(c, closed),
  w = 2 * field("w", "cfc"),
  sum = domain_sum(advected(c) * c),
  faces = domain_sum(u),
  levels = domain_sum(profile "p"),
  most = domain_max(c * y_c),
}
kernel("periodic", { x = "periodic", y = "periodic", precision = "f32", layout = "zxy" }) {
  G = advected(c) + i_c,
  sum = domain_sum(c),
}

local stored_once = materialize(advected(q))
kernel("tracers", { y = "periodic" }) {
  G = advected(stored_once),
  r = field("r", "ccc", { dims = { n } }) + stored_once,
  mass = domain_sum(stored_once),
  least = domain_min(n.sum(q)),
}
kernel("types", { x = "halo", y = "periodic", layout = "xzy" }) {
  out = x.shift(wet, 1) + y.shift(kind, -1) + y.shift(x.shift(c, -1), 1) + m.sum(y.shift(light, 2)),
  count = stored(domain_sum(y.shift(wet, 1) * n.index), { type = "i32" }),
}
kernel("checked", { debug = true }) { G = x.div(x.interp(q, closed)), mass = domain_sum(q) }
