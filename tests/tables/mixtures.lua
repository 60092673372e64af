-- For verify: the library at other locations and dimensions, with fixed sizes, plain numbers, and inside loops.
local member, knot = dimension("member", 2), dimension("knot", 5)
local q, u, s = center "q", field("u", "fcc"), field("s", "cc-", { range = { 0, 1 } })
local values = array("values", knot)
local stretch = field("stretch", "---", { dims = { member }, range = { 0, 1 } })
local top = at_top(z_f)
local bent = z_f + stretch * z_f * (1 - z_f / top)

kernel("at_other_places", { heights = "field", x = "periodic" }) {
  on_x_faces = remap(u, z_f, top * k_f / nz, { order = 2 }),
  slope = x.grad(interpolate(q, z_c, at_bottom(z_c) + s * (at_top(z_c) - at_bottom(z_c)))),
}

kernel "with_dimensions" {
  mean = member.sum(remap(q, z_f, bent, { order = 1 })),
  plain = lookup(values, { [knot] = 7 }, { outside = "extrapolate" }) + lookup(q, { [z] = 0.5 }),
  found = search(knot.index ^ 2, knot, 20 * s) + search(z_f, z, 0.5 * top),
}

kernel "in_loops" {
  settled = iterate(3, s, function(before)
    return interpolate(values, knot.index / 2, abs(before) % 2, { along = knot })
  end),
  smoothed = iterate(2, 0, function(before) return q + lookup(before, { [z] = k_c + s }) end),
}

local tracers = field("tracers", "ccc", { dims = { member } })
kernel "in_place" { q = lookup(q, { [z] = k_c - 2.5 }), tracers = remap(tracers, z_f - s, z_f, { order = 1 }) }
