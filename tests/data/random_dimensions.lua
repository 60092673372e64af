-- Declares `count` random kernels with dimensions, from the seed `first` on. They fold and index along dimensions and
-- z, around and inside stencils along all three axes, scans, loops and solves. Their outputs differ in dimensions.
local first, count = option("first", 1), option("count", 25)
local modes = require "random_modes"
local pick, chance = modes.pick, modes.chance

local n, g, m = dimension "n", dimension "g", dimension("m", 3)
local inputs, flat, of_each, tables_of_each

-- Their types differ from seed to seed.
local function declare_inputs()
  local field = modes.field
  inputs = {
    c = { field("a", "ccc"), field("b", "ccc"), z_c, field("p", "--c"), field("q", "ccc", n), field("r", "ccc", g, n),
      field("t", "ccc", g), field("band", "--c", m), field("e", "ccc", m) },
    f = { field("w", "ccf"), k_f, field("u", "ccf", n), field("v", "ccf", m, g) },
  }
  flat = { surface "s", scalar "dt", 0.5, -1.25, x_c, field("weights", "---", g), array("k", n, g),
    field("abc", "---", m), n.index, m.index, field("ground", "cc-", n) }
  of_each = { [n] = inputs.c[5], [g] = inputs.c[7], [m] = inputs.c[9] }
  tables_of_each = { [n] = field("masses", "---", n), [g] = flat[6], [m] = flat[8] }
end

local function has(f, d)
  for _, own in ipairs(dimensions(f)) do
    if own == d then
      return true
    end
  end
  return false
end

-- A setting lists the dimensions that a value may have. If it is `plain`, none of them passes through a stencil, a
-- scan or a loop. If it is `pointwise`, nothing needs whole columns.
local function with(setting, changes)
  local copy = {}
  for _, from in ipairs({ setting, changes }) do
    for key, item in pairs(from) do
      copy[key] = item
    end
  end
  return copy
end

local function allowed(list, setting)
  while true do
    local item = pick(list)
    if (setting[n] or not has(item, n)) and (setting[g] or not has(item, g)) and (setting[m] or not has(item, m)) then
      return item
    end
  end
end

local function without_nan(f)
  return where(isnan(f), 0.375, f)
end

-- Mostly in range.
local function index_up_to(size, f)
  return (0.55 + 0.6 * modes.sin(7 * f)) * size
end

local function new_graph(options)
  local expression

  local function operand(place, depth, setting)
    return chance(0.3) and allowed(flat, setting) or expression(place, depth, setting)
  end

  local function along(d, place, depth, setting)
    local f = expression(place, depth, with(setting, { [d] = true }))
    return has(f, d) and f or f * (place == "c" and chance(0.5) and of_each[d] or tables_of_each[d])
  end

  local function size_of(d)
    return d == m and 3 or d.sum(0 * tables_of_each[d] + 1)
  end

  local function uniform_index(d, setting)
    local other = pick({ n, g, m })
    return pick({ 0, 1.5, index_up_to(2, scalar "dt"), setting[other] and other.index or 1,
      setting[d] and d.size - 1 - d.index or size_of(d) - 1 })
  end

  local function computed_read(place, depth, setting)
    local d, indices = pick({ n, g, m }), {}
    local by_level = not setting.pointwise and options.z ~= "halo" and chance(0.45)
    local varies, from = chance(0.5), by_level and pick({ "c", "f" }) or place
    local f
    if by_level and chance(0.6) then
      f = expression(from, depth, setting)
      f = chance(0.5) and exp(-abs(f)) * tanh(f) or f -- too costly to compute again
    else
      indices[d] = varies and index_up_to(2, operand(place, depth - 1, setting) + surface "s")
        or uniform_index(d, setting)
      f = along(d, from, depth, with(setting, { plain = setting.plain or varies }))
    end
    indices[z] = by_level and index_up_to(nz, operand(place, depth - 1, setting) + surface "s") or nil
    local read = chance(0.2) and lookup or at
    return without_nan(read(f, indices)) + allowed(inputs[place], {})
  end

  local function stencil(place, depth, setting)
    local axis = pick({ x, y, z, z })
    local ends = {}
    for _, side in ipairs(options[axis.name] == "bounded" and axis.sides or {}) do
      ends[side] = pick({ extrapolate, value(axis == z and allowed(flat, setting) or 2) })
    end
    if axis ~= z then
      local moved = axis.interp(broadcast(expression(place, depth, setting), "cc" .. place), ends)
      return axis.diff(chance(0.5) and abs(moved) or moved)
    end
    return place == "f" and interp(expression("c", depth, setting), ends) or diff(expression("f", depth, setting))
  end

  local function point_loop(place, depth, setting)
    local a, d = expression(place, depth, setting), pick({ n, g, m })
    local terms = chance(0.5) and not setting[d] and along(d, place, depth - 1, with(setting, { pointwise = true }))
    local turns = pick({ 2, 1 + 2 * modes.sin(allowed(flat, setting)) })
    return pick({ modes.iterate(turns, { a, broadcast(0, location(a)) },
      function(s, t)
        local coupled = has(s, m) and not has(turns, m) and tanh(m.sum(s)) or 0
        return 0.5 * s + coupled + (terms and d.max(tanh(terms * s)) or t), 0.5 * t + 1
      end, function(s, t) return gt(s, t + a) end) })
  end

  local function scan(place, depth, setting)
    local a, b, d = expression(place, depth, setting), expression(place, depth - 1, {}), pick({ n, g, m })
    local kind = math.random(3)
    local terms = kind == 1 and not setting[d]
      and along(d, place, depth - 1, with(setting, { pointwise = options.fuse == "all" }))
    return pick({ pick({ scan_up, scan_down })({ allowed(flat, setting), 0 }, function(s, t)
      local more = terms and d.sum(tanh(terms + s)) / 4
        or kind == 2 and without_nan(at(b, { [z] = index_up_to(nz, s) })) or t
      return 0.5 * s + a + more, 0.5 * (has(t, m) and at(t, { [m] = 2 - m.index }) or t) + b
    end) })
  end

  local function column_operation(place, depth, setting)
    local kind = math.random(options.z == "bounded" and 5 or options.z == "periodic" and 2 or 1)
    if kind == 1 then
      return pick({ column_max, at_top, at_bottom })(expression(pick({ "c", "f" }), depth, setting))
        + allowed(inputs[place], setting)
    elseif kind == 2 then
      local a = expression(place, depth - 1, setting)
      return iterate(2, expression(place, depth, setting), function(s) return tanh(s - column_min(s + a)) + a end)
    elseif kind == 3 then
      local side = tanh(expression(place, depth - 1, setting))
      return solve_tridiagonal(side, 2.5, side, expression(place, depth, setting), { dominant = chance(0.5) })
    end
    return scan(place, depth, setting)
  end

  local function operation(place, depth, setting)
    local kind = math.random(setting.plain and 6 or setting.pointwise and 9 or 11)
    if kind <= 2 then
      local a, b = expression(place, depth, setting), operand(place, depth - 1, setting)
      return pick({ a * tanh(b), a + b, min(a, b), where(gt(a, b), 0.5 * a, b) })
    elseif kind <= 4 then
      local d = pick({ n, g, m })
      local terms = along(d, place, depth, setting)
      if not (setting.plain or setting.pointwise) and chance(0.5) then
        terms = terms + pick({ column_operation, stencil })(place, depth, with(setting, { [d] = true }))
      end
      local total = tanh(pick({ d.sum, d.sum, d.min, d.max })(terms) / 4)
      return chance(0.3) and total + tanh(d.max(terms)) or setting[d] and chance(0.5) and terms - total or total
    elseif kind <= 6 then
      return computed_read(place, depth, setting)
    end
    return (kind <= 8 and stencil or kind == 9 and point_loop or column_operation)(place, depth, setting)
  end

  function expression(place, depth, setting)
    return depth <= 0 and allowed(inputs[place], setting) or modes.mark(operation(place, depth - 1, setting))
  end

  return expression, along
end

local shapes = { "auto", "auto", "auto", "tile:32x2,indices=2", "columns", "columns:32x2,indices=3", "sweep",
  "sweep:32x1x1x1,indices=2", "sweep:32x2x1x2,along=z,indices=3", "sweep:64x1x2x1,share=1", "box:32x2x2x1,indices=2" }

for seed = first, first + count - 1 do
  math.randomseed(seed)
  defaults(modes.start(seed))
  declare_inputs()
  local options = { precision = pick({ "f32", "f64" }), layout = pick({ "zxy", "xyz", "xzy", "zyx" }),
    schedule = pick(shapes), fuse = pick({ "auto", "auto", "auto", "auto", "all", "none" }),
    heights = chance(0.1) and "field" or "profile" }
  for _, name in ipairs({ "x", "y", "z" }) do
    options[name] = pick({ "bounded", "bounded", "bounded", "bounded", "periodic", "halo" })
  end
  if seed % 3 == 0 then -- n is the fastest, and g lies among the grid's axes
    options.layout = options.layout:gsub("(.)(.)(.)", "n,%1,g,%2,%3")
  end
  local expression, along = new_graph(options)
  local setting, outputs = { [n] = chance(0.6), [g] = chance(0.25), [m] = chance(0.2) }, {}
  for number = 1, math.random(2) do
    local place, depth = pick({ "c", "f" }), number == 1 and 3 or 2
    local result = setting[n] and along(n, place, depth, setting) or expression(place, depth, setting)
    modes.store(outputs, "out" .. number, result)
  end
  if seed % 4 == 3 then -- the shape of a radiation scheme
    local terms = along(g, "c", 1, {})
    local passed = options.z == "bounded" and scan_down(1, function(above) return above * tanh(terms) + 1 end)
    modes.store(outputs, "summed", g.sum(passed or terms - column_min(terms)))
  end
  if seed % 4 == 1 and options.z ~= "halo" then -- and of a remapping
    local f = expression(pick({ "c", "f" }), 2, setting)
    local level = index_up_to(nz, pick({ surface "s", expression("c", 1, setting) }))
    outputs.picked = without_nan(at(f - column_min(f), { [z] = level }))
  end
  modes.store(outputs, "total", chance(0.2) and pick({ domain_sum, domain_max })(expression("c", 2, setting)))
  outputs.table = chance(0.1) and g.sum(array("k", n, g)) * n.index or nil
  if chance(0.2) then
    local updated = field("updated", "ccc", { dims = { n } })
    outputs.updated = updated * expression("c", 2, { [n] = true }) + (options.z == "halo" and 0 or at_bottom(updated))
  end
  kernel("random_" .. seed, options)(outputs)
end
