local a, b, g, target = dimension "a", dimension "b", dimension "g", dimension "target"
local k, line, knots = array("k", a, b, g), array("line", a), array("knots", a)
local s, t, free, v = center "s", center "t", center "free", center "v"

kernel "tables" {
  clamped = lookup(k, { [a] = s, [b] = t }),
  extrapolated = lookup(k, { [a] = free, [b] = t }, { outside = "extrapolate" }),
  bounded = lookup(k, { [a] = free, [b] = t }, { outside = "nan" }),
  trilinear = lookup(k, { [a] = s, [b] = t, [g] = 0.75 }),
  linear = lookup(line, { [a] = s }),
  found = search(knots, a, v),
  found_own = search(knots, a, knots),
  found_targets = search(knots, a, array("targets", target)),
  between_knots = interpolate(line, knots, center "inside", { along = a }),
}
