-- For each case that is wanted and that nz allows: its value, and each band d as CASE__COLUMN__N, where N is 20 + 2 d.
local q, T, w, K = center "q", center "T", face "w", face "K"
local levels, wanted = option("levels_allowed", 3), option("cases", "")
local function both(condition) return { bottom = condition, top = condition } end
local closed, ends = both(value(0)), both(extrapolate)

local function root(a)
  return iterate(4, 1, function(r) return (r + a / r) / 2 end)
end

local function drag()
  return div(K * grad(q), { bottom = value(at_bottom(q) ^ 2 * T), top = value(at_top(interp(w) * T)) })
end

local function looped()
  local slope = grad(q, closed)
  local a, b = iterate(3, { w, K }, function(a, b) return sin(a) + b * slope, b * 0.5 + root(2 + a * a) end)
  return div(a * b)
end

local function summed()
  local g = dimension("g", 3)
  return g.sum(exp(-g.index * interp(w)) + q + at(g.index * T, { [g] = 2 }))
end

local function acoustic(row)
  local p = 0.4 * (T - q * (interp(w ^ 2) / 2 + 9.81 * z_c))
  return row == "E" and -div(interp(q) * interp((T + p) / q) * w, closed) or set_boundary(-grad(p) / interp(q), closed)
end

-- Each has its least nz, and its value.
local cases = {
  pointwise = { 1, exp(q) * sqrt(T) + where(gt(q, T), q / T, max(q, 1)) },
  diffusion = { 1, div(K * interp(q * T) * grad(q), closed) },
  wall_values = { 1, div(K * grad(q, { bottom = value(w), top = gradient(K * w) })) },
  extrapolated = { 2, div(w * interp(q, ends), ends) },
  upwind = { 1, -div(upwind1(w - 1, q), closed) },
  third_order = { 3, -div(upwind3(w - 1, q, both(third_order)), closed) },
  replaced = { 1, div(piecewise(interp(q), { bottom = { shift(T, 5 / 2) }, top = { K } }), closed) },
  overlapping = { 1, piecewise(q, { bottom = { q * T, false, T }, top = { T * T, interp(w) } }) },
  one_sided = { 3, piecewise(grad(interp(q)), { bottom = { shift(q, 2) }, top = { shift(T * q, -2) } }) },
  weno = { 1, div(weno(w - 1, q, { order = 3 })) },
  drag = { 1, drag() },
  looped = { 1, looped() },
  summed = { 1, summed() },
  energy = { 1, acoustic("E") },
  momentum = { 1, acoustic("w") },
}

local outputs = {}
for name, case in pairs(cases) do
  if case[1] <= levels and (wanted == "" or wanted:find(name)) then
    outputs[name] = case[2]
  end
end
for name, blocks in pairs(jacobian(outputs, { q = q, T = T, w = w })) do
  for column, bands in pairs(blocks) do
    for d, band in pairs(bands) do
      assert(location(band) == location(cases[name][2]))
      outputs[("%s__%s__%d"):format(name, column, 20 + 2 * d)] = band
    end
  end
end
kernel "bands" (outputs)
