-- Declares `count` random kernels, from the seed `first` on. Each is a graph of depth up to 8, with shared nodes,
-- nested piecewise and several outputs, in a random precision, layout, schedule and topology. Some have scans, loops,
-- reductions and solves, update fields in place, take their heights from a field, or are split into launches.
local first, count = option("first", 1), option("count", 25)
local modes = require "random_modes"
local sin, cos, odd, of_two = modes.sin, modes.cos, modes.odd, modes.of_two
local pick, chance = modes.pick, modes.chance

local function both(condition)
  return { bottom = condition, top = condition }
end

local field = modes.field
local inputs, flat

-- Their types differ from seed to seed.
local function declare_inputs()
  inputs = {
    c = { field("a", "ccc"), field("b", "ccc"), field("c", "ccc"), field("section", "c-c"), field("p", "--c"),
      z_c, k_c },
    f = { field("u", "ccf"), field("v", "ccf"), field("w", "ccf"), field("r", "--f"), dz_f, k_f },
    s = field("s", "cc-"),
  }
  flat = { inputs.s, scalar "dt", modes.variant(x_c, i_c / nx), modes.variant(y_c, j_c / y.size), 0, 1, 0.5, -1.25,
    modes.variant(3, 1 / nz) }
end

local other = { c = "f", f = "c" }

-- Every function keeps moderate values moderate, so that a wrong point cannot hide behind a huge or a NaN one.
local unary = {
  abs, sign, sin, cos, tanh, odd, cbrt, floor, ceil,
  function(a) return -a end,
  function(a) return sqrt(abs(a)) end,
  function(a) return exp(-abs(a)) end,
  function(a) return log1p(abs(a)) end,
  function(a) return tanh(a) ^ 3 end,
  function(a) return (2 + sin(a)) ^ -1.5 end,
  function(a) return a / 4 end,
  function(a) return 1 * a - 0 end,
}
local binary = {
  min, max,
  function(a, b) return a + b end,
  function(a, b) return a - b end,
  function(a, b) return b - (a - b) end,
  function(a, b) return a * b end,
  function(a, b) return a / (1 + b ^ 2) end,
  function(a, b) return a % (1.5 + abs(b)) end,
  function(a, b) return of_two(a, 1 + abs(b)) end,
  function(a, b) return clamp(a, -2, 1 + abs(b)) end,
}

-- `columns` is false, "ordered" for the operators that keep the order of their arithmetic, or "all".
local function new_graph(is_periodic, columns)
  local made, size = { c = {}, f = {} }, pick({ 8, 16, 32 })
  local expression

  local function per_column(depth)
    local f = expression(pick({ "c", "f" }), depth)
    if columns == "all" and chance(0.5) then
      return sin(staggering(f) == "c" and chance(0.5) and integral(f) / 64 or column_sum(f) / 64)
    end
    return pick(columns and { at_bottom, at_top, column_min, column_max } or { at_bottom, at_top })(f)
  end

  local function operand(at, depth)
    return chance(0.2) and pick(flat) or chance(columns and 0.15 or 0.03) and per_column(depth) or expression(at, depth)
  end

  -- A condition for each wall. Those with an argument take any expression at the result's location.
  local function conditions(at, depth, kinds)
    local function one()
      local kind = pick(kinds)
      return type(kind) == "function" and kind(chance(0.7) and pick(flat) or expression(at, depth)) or kind
    end
    if is_periodic then
      return {}
    end
    return { bottom = one(), top = one(), spacing = chance(0.1) and 2 + cos(expression(at, 0)) or nil }
  end

  local function test(at, depth)
    local simple = pick({ lt, le, gt, ge, eq, ne })(expression(at, depth), operand(at, depth - 1))
    if chance(0.3) then
      local second = gt(expression(at, depth - 1), 0.75)
      return pick({ simple & second, simple | ~second, ~(simple | isnan(expression(at, 0))) })
    end
    return simple
  end

  -- A shift, with pieces for at least the points that it leaves undefined. Some pieces shift away from their wall.
  local function patched_shift(at, depth)
    local distance = pick({ -3, -2, -1.5, -1, -1, -0.5, -0.5, 0.5, 0.5, 1, 1, 1.5, 2, 2.5, 19 })
    local from = distance % 1 == 0 and at or other[at]
    local lost = from == at and math.abs(distance) or math.abs(distance) + (at == "f" and 0.5 or -0.5)
    local shifts_test = chance(0.15)
    local moved = shift((shifts_test and test or expression)(from, depth), distance)
    local pieces = {}
    for n, side in ipairs(sides) do
      local needed = (distance < 0) == (n == 1) and lost or 0
      local shared = operand(at, depth - 2)
      pieces[side] = {}
      for point = 1, needed + math.random(0, 2) do
        local piece = point > 3 and shared or operand(at, depth - 1)
        pieces[side][point] = (point <= needed or chance(0.6)) and (chance(0.2) and shift(piece, 3 - 2 * n) or piece)
      end
    end
    return piecewise(shifts_test and where(moved, operand(at, 0), 2) or moved, pieces)
  end

  local function flux(depth)
    local w, q = expression("f", depth), expression("c", depth)
    local first_order_walls = is_periodic and {} or both(first_order)
    local kind = math.random(5)
    if kind == 1 then
      return upwind1(w, q, modes.with_land(conditions("f", depth - 1, { value, extrapolate }), "ccc"))
    elseif kind == 2 then
      return fct_boris_book(w, q, first_order_walls)
    elseif kind == 3 then
      return fct_zalesak(w, q, expression("c", depth - 1), first_order_walls)
    end
    local ends = modes.with_land(conditions("f", 0, { modes.variant(first_order, upwind), third_order }), "ccc")
    ends.courant = kind == 5 and not ends.spacing and modes.variant(nil, "donor") or nil
    local constraint = pick({ "algebraic_mean", "positive_definite", "monotone_harmonic", "monotone_local_extrema" })
    local inner = kind == 4 and upwind3(w, q, ends) or vanleer(w, q, 0.1, constraint, ends)
    return set_boundary(inner, conditions("f", 0, { value }))
  end

  -- From none to three turns, with negative and fractional counts among them.
  local function turns(depth)
    return pick({ 0, 2, 3, 2 * sin(scalar "dt") + 1, 1 + 2.5 * sin(5 * inputs.s) }) + (chance(0.2) and sign(at_top(
      expression("c", depth - 2))) or 0)
  end

  local function point_loop(start, a, b, depth)
    local has_walls = not is_periodic and chance(0.5)
    local results = { modes.iterate(turns(depth), { start, pick(flat) }, function(s, t)
      local grown = b + s * 0.25
      return t * 0.5 + sin(s + a), has_walls and piecewise(grown, { bottom = { 0.5 * s }, top = { false, a } }) or grown
    end, function(s, t) return gt(s, t + a) end) }
    return pick(results)
  end

  local function scan(at, depth)
    local a, b, start = expression(at, depth), operand(at, depth - 1), operand(at, depth - 2)
    local kind = math.random(3)
    local found = pick({ scan_up, scan_down })({ s = start, t = pick(flat), older = 0, seen = false }, function(before)
      local s, t, older = before.s, before.t, before.older
      local new = kind == 1 and point_loop(s, a, b, 0) * 0.25 + a
        or kind == 2 and piecewise(0.5 * s + a, { bottom = { false, b }, top = { 0.25 * t } })
        or where(gt(a, 1), 0.5 * s, b) + 0.25 * older
      local seen = where(before.seen, lt(a, 1.2), gt(a, 1))
      return { s = new, t = max(0.5 * t, b), older = s, seen = seen, gain = new - s }
    end)
    return pick({ found.s, found.t, where(found.seen, found.older, found.gain) })
  end

  local function solve(at, depth)
    local lower, upper = tanh(expression(at, depth)), tanh(operand(at, depth - 1))
    if chance(0.3) then -- undefined where they are never read
      lower, upper = shift(lower, -1), shift(lower, 1)
    end
    return solve_tridiagonal(lower, 2.5 + abs(operand(at, depth - 2)), upper, operand(at, depth - 1),
      modes.with_land({ dominant = columns == "all" }, "cc" .. at))
  end

  local function column_loop(at, depth, nests)
    local a, start, n, kind = expression(at, depth - 1), expression(at, depth), turns(depth), math.random(4)
    local E = is_periodic and {} or both(extrapolate)
    local column, staggered, ground = modes.iterate(n, { start, 0, pick(flat) }, function(s, f, g)
      local moved = at == "c" and interp(s, E) or interp(s)
      local extra = kind == 1 and column_max(s) or kind == 2 and at_top(s * a) or g
      if kind == 3 and not is_periodic then
        extra = scan_down(g, function(above) return 0.5 * above + s end)
      elseif kind == 4 and nests then
        extra = iterate(2 * sin(g) + 1, { s }, function(inner) return inner - 0.5 * column_min(inner + s) end)
      end
      return sin(0.5 * s + extra) + a, 0.5 * f + moved, 0.5 * g + at_bottom(s)
    end, function(s, _, g) return gt(at_top(s), g) end)
    local back = at == "f" and interp(staggered, E) or interp(staggered)
    return pick({ column, column + ground, back - column })
  end

  local function column_operation(at, depth)
    local kind = math.random(is_periodic and 1 or 4)
    if kind == 1 then
      return column_loop(at, depth, chance(0.5))
    elseif kind == 2 and at == "f" and columns == "all" then
      return sin(modes.accumulate(expression("c", depth), chance(0.5) and pick(flat) or nil) / 64)
    end
    return (kind == 3 and solve or scan)(at, depth)
  end

  local function operation(at, depth)
    local kind = math.random(10)
    if columns and chance(0.2) then
      return column_operation(at, depth)
    elseif chance(0.03) then
      return point_loop(expression(at, depth), operand(at, depth - 1), expression(at, depth - 1), depth)
    elseif kind <= 1 then
      return pick(unary)(expression(at, depth))
    elseif kind <= 4 then
      return pick(binary)(expression(at, depth), operand(at, depth - math.random(0, 3)))
    elseif kind <= 5 then
      return where(test(at, depth - 1), expression(at, depth), operand(at, depth - 2))
    elseif kind <= 7 then
      return patched_shift(at, depth)
    elseif at == "c" then
      local x = expression("f", depth)
      return kind == 8 and interp(x) or div(x, conditions(at, depth - 1, { value, divergence, extrapolate }))
    elseif kind == 8 then
      return interp(expression("c", depth), conditions(at, depth - 1, { value, gradient, extrapolate }))
    end
    return kind == 9 and grad(expression("c", depth), conditions(at, depth - 1, { value, gradient })) or flux(depth - 1)
  end

  -- Defined at every point, and no deeper than `depth` operations. Reuse becomes likelier as the graph grows.
  function expression(at, depth)
    if depth <= 0 then
      return pick(inputs[at])
    end
    local earlier = #made[at] > 0 and chance(#made[at] / size) and pick(made[at])
    if earlier then
      for _ = 1, 3 do
        earlier = earlier.depth > 0 and earlier.depth <= depth and earlier or pick(made[at])
      end
      return earlier.depth <= depth and earlier.value or pick(inputs[at])
    end
    local entry = { value = pick(inputs[at]), depth = 0 }
    table.insert(made[at], entry)
    entry.value, entry.depth = modes.mark(operation(at, depth - 1)), depth
    return entry.value
  end

  return expression, per_column
end

local shapes = { "auto", "auto", "tile", "tile:96x1", "tile:32x3", "march:96x1", "march:32x3", "inline", "inline:32x2",
  "sweep:32x2x2x2,along=z", "sweep:64x1x2x1,along=y,share=1" }
local column_shapes = { "auto", "columns", "columns:32x1x4", "columns:32x2", "columns:32x5x2", "columns:64x3x8",
  "sweep", "sweep", "sweep:32x1x1x1,ahead=2", "sweep:64x2x1x1" }
local streaming_shapes = { "sweep:32x1x1x1", "sweep:64x1x1x1,ahead=2", "sweep:96x1x1x1,reload=1" }
local wide_shapes = { "sweep:32x2x1x1,along=z", "sweep:64x4x1x2,along=z,ahead=1", "box:32x2x2x2" }
local layouts = { "zxy", "zxy", "zxy", "zyx", "xyz", "xzy", "yxz", "yzx" }

-- Two passes in opposite directions, with walls in each. A thread that takes a whole column must keep the first.
local function there_and_back(a, b)
  local there, back = table.unpack(pick({ { scan_up, scan_down }, { scan_down, scan_up } }))
  local first_pass = there(0, function(s) return piecewise(0.5 * s + a, { bottom = { false, 0.25 * s } }) end)
  return back(b, function(s)
    return iterate(2, s, function(t) return piecewise(0.25 * t + first_pass, { top = { 0.5 * t } }) end)
  end)
end

for seed = first, first + count - 1 do
  math.randomseed(seed)
  defaults(modes.start(seed))
  declare_inputs()
  -- Chance alone would seldom give kept columns or wide loads, so one seed in nine aims at each.
  local streams, is_wide = seed % 9 == 2, seed % 9 == 6
  local is_periodic = not streams and chance(0.25)
  local columns = (streams or not is_wide and chance(0.4)) and pick({ "ordered", "ordered", "all" })
  local expression, per_column = new_graph(is_periodic, columns)
  local outputs = {}
  for n = 1, math.random(4) do
    local result = expression(pick({ "c", "f" }), (n == 1 and 8 or math.random(2, 8)) // (columns and 2 or 1))
    if chance(0.2) then
      result = interior(shift(result, pick({ -2, -0.5, 1 })) + shift(pick(flat), 1))
    end
    modes.store(outputs, "out" .. n, result)
  end
  outputs.on_x_faces = chance(0.15) and field("side", "fcc") * x_f or nil
  outputs[modes.name "kept"] = chance(0.3)
    and interior(field("kept", "ccc") * shift(expression("c", 3), pick({ -1, 0, 2 }))) or nil
  outputs.ground = chance(0.15) and inputs.s * y_c or nil
  modes.store(outputs, "per_column", chance(0.2) and per_column(3))
  modes.store(outputs, "total", chance(0.2) and pick({ domain_sum, domain_min, domain_max })(pick({ expression("c", 3),
    per_column(2), interior(shift(expression("f", 2), 1)) })))
  modes.store(outputs, "passes", streams and there_and_back(expression("c", 2), pick(flat)))
  local in_place = not is_wide and chance(0.2)
  if in_place then
    outputs[modes.name "a"] = expression("c", 4) + inputs.c[1]
    outputs[modes.name "u"] = chance(0.5) and expression("f", 3) + inputs.f[1] or nil
  end
  kernel("random_" .. seed, {
    heights = chance(0.15) and "field" or "profile",
    fuse = not columns and chance(0.04) and "none" or "auto",
    precision = pick({ "f32", "f64" }),
    z = is_periodic and "periodic" or "bounded",
    schedule = pick(streams and streaming_shapes or is_wide and wide_shapes
      or (columns or in_place or chance(0.1)) and column_shapes or shapes),
    layout = pick(is_wide and { "xyz", "yzx" } or layouts),
  })(outputs)
end
