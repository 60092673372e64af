-- Declares `count` random kernels, from the seed `first` on. Each is a graph of depth up to 8, with shared nodes,
-- nested piecewise and several outputs, in a random precision, layout, schedule and topology.
local first, count = option("first", 1), option("count", 25)

local function pick(list)
  return list[math.random(#list)]
end

local function chance(probability)
  return math.random() < probability
end

local function both(condition)
  return { bottom = condition, top = condition }
end

local inputs = {
  c = { center "a", center "b", center "c", field("section", "c-c"), profile "p", z_c, k_c },
  f = { face "u", face "v", face "w", profile("r", "face"), dz_f, k_f },
}
local flat = { surface "s", scalar "dt", x_c, y_c, 0, 1, 0.5, -1.25, 3 }
local other = { c = "f", f = "c" }

-- Every function keeps moderate values moderate, so that a wrong point cannot hide behind a huge or a NaN one.
local unary = {
  abs, sign, sin, cos, tanh, erf, cbrt, floor, ceil,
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
  function(a, b) return atan2(a, 1 + abs(b)) end,
  function(a, b) return clamp(a, -2, 1 + abs(b)) end,
}

local function new_graph(is_periodic)
  local made, size = { c = {}, f = {} }, pick({ 8, 16, 32 })
  local expression

  local function operand(at, depth)
    return chance(0.2) and pick(flat) or expression(at, depth)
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
      return upwind1(w, q, conditions("f", depth - 1, { value, extrapolate }))
    elseif kind == 2 then
      return fct_boris_book(w, q, first_order_walls)
    elseif kind == 3 then
      return fct_zalesak(w, q, expression("c", depth - 1), first_order_walls)
    end
    local ends = conditions("f", 0, { first_order, third_order })
    local constraint = pick({ "algebraic_mean", "positive_definite", "monotone_harmonic", "monotone_local_extrema" })
    local inner = kind == 4 and upwind3(w, q, ends) or vanleer(w, q, 0.1, constraint, ends)
    return set_boundary(inner, conditions("f", 0, { value }))
  end

  local function operation(at, depth)
    local kind = math.random(10)
    if kind <= 1 then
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
    entry.value, entry.depth = operation(at, depth - 1), depth
    return entry.value
  end

  return expression
end

local shapes = { "auto", "auto", "auto", "tile:96x1", "tile:32x3", "march:96x1", "march:32x3", "inline", "inline:32x2" }
local layouts = { "zxy", "zxy", "zxy", "zyx", "xyz", "xzy", "yxz", "yzx" }

for seed = first, first + count - 1 do
  math.randomseed(seed)
  local is_periodic = chance(0.25)
  local expression = new_graph(is_periodic)
  local outputs = {}
  for n = 1, math.random(4) do
    local result = expression(pick({ "c", "f" }), n == 1 and 8 or math.random(2, 8))
    if chance(0.2) then
      result = interior(shift(result, pick({ -2, -0.5, 1 })) + shift(pick(flat), 1))
    end
    outputs["out" .. n] = result
  end
  outputs.on_x_faces = chance(0.15) and field("side", "fcc") * x_f or nil
  outputs.kept = chance(0.3) and interior(center "kept" * shift(expression("c", 3), pick({ -1, 0, 2 }))) or nil
  outputs.ground = chance(0.15) and surface "s" * y_c or nil
  kernel("random_" .. seed, {
    precision = pick({ "f32", "f64" }),
    z = is_periodic and "periodic" or "bounded",
    schedule = pick(shapes),
    layout = pick(layouts),
  })(outputs)
end
