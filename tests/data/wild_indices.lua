-- Reads at indices that are far out of range, infinite or NaN, at some points, for scripts/sanitize-gpu.
local n, m = dimension "n", dimension "m"
local a, b, q, t = center "a", center "b", field("q", "ccc", { dims = { n } }), array("t", m, n)
local s = sin(1000 * a)
local index = where(gt(s, 0.8), log(-s), where(gt(s, 0.6), 1 / (0 * s), where(gt(s, 0), 3 * s, 1e30 ^ -s * sin(b))))

kernel "wild" {
  row = at(t, { [m] = index }),
  tracer = at(q, { [n] = index }),
  level = at(q, { [z] = index }),
  computed = at(cumulative_sum(b), { [z] = index }),
  between = lookup(t, { [m] = index, [n] = -index }),
}
