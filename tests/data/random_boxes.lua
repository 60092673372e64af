-- Declares `count` random kernels, from the seed `first` on, with stencils along all three axes. Each axis is bounded,
-- periodic or has a halo; the layout, the schedule and the precision are random too.
local first, count = option("first", 1), option("count", 25)
local modes = require "random_modes"
local sin = modes.sin
local pick, chance = modes.pick, modes.chance

local axes, other = { x, y, z }, { c = "f", f = "c" }

local function moved(at, place, letter)
  return at:sub(1, place - 1) .. (letter or other[at:sub(place, place)]) .. at:sub(place + 1)
end

local function input(at)
  return modes.field(pick({ "a", "b" }) .. "_" .. at:gsub("-", "o"), at)
end

local function new_graph(topology)
  local made, expression = {}, nil

  -- Of lower rank, and so the same along some axis.
  local function flat(at)
    local place = math.random(3)
    local height = { c = dz_c + sin(z_c), f = sin(k_f * z_f) }
    local position = ({ modes.variant({ c = x_c, f = x_f }, { c = i_c + nx, f = i_f / nx }),
      modes.variant({ c = y_c, f = y_f }, { c = j_c - nz, f = j_f / ny }), height })[place]
    return pick({ 0.5, scalar "dt", input(moved(at, place, "-")), sin(position[at:sub(place, place)]) })
  end

  local function stencil(at, depth)
    local place = math.random(3)
    local axis, letter = axes[place], at:sub(place, place)
    local function walls(kinds)
      local function one()
        local kind = pick(kinds)
        return type(kind) == "function" and kind(chance(0.7) and flat(at) or expression(at, depth - 1)) or kind
      end
      return topology[place] == "bounded" and { [axis.sides[1]] = one(), [axis.sides[2]] = one() } or {}
    end
    local kind = math.random(8)
    if kind == 1 then
      local distance, pieces = pick({ -2, -1, 1, 3 }), {}
      for n = 1, math.abs(distance) do
        pieces[n] = chance(0.5) and flat(at) or expression(at, 0)
      end
      local side = axis.sides[distance < 0 and 1 or 2]
      local f, condition = expression(at, depth), modes.variant(nil, extrapolate, value(pieces[1]))
      return condition and topology[place] == "bounded" and axis.shift(f, distance, { [side] = condition })
        or axis.piecewise(axis.shift(f, distance), { [side] = pieces })
    end
    local q = expression(moved(at, place), kind == 2 and depth - 1 or depth)
    if kind == 2 then
      local w, guide = expression(at, 0), field("guide_" .. moved(at, place):gsub("-", "o"), moved(at, place))
      return modes.variant(axis.weno, axis.weno, axis.weno_value)(w, q, modes.with_land({ order = pick({ 3, 3, 5 }),
        epsilon = modes.variant(nil, nil, 1e-3, 0.01 + guide ^ 2), smoothness = modes.variant(nil, nil, { guide, q }),
      }, moved(at, place)))
    elseif letter == "c" then
      return kind < 5 and axis.interp(q) or axis.div(q, walls({ value, divergence }))
    end
    return kind < 5 and axis.interp(q, walls({ value, gradient, extrapolate }))
      or kind < 7 and axis.grad(q, walls({ value, gradient }))
      or axis.upwind1(expression(at, 0), q, modes.with_land(walls({ value }), moved(at, place)))
  end

  local function along_column(at, depth)
    local a, kind = expression(at, depth), math.random(({ bounded = 5, periodic = 3, halo = 2 })[topology[3]])
    return kind == 1 and a - pick({ column_max, at_top, at_bottom })(a)
      or kind == 2 and iterate(2 + sign(input(moved(at, 3, "-"))), a, function(s) return sin(s) + a end)
      or kind == 3 and iterate(2, a, function(s) return s - 0.5 * column_min(s) end)
      or kind == 4 and scan_down(0, function(above) return 0.5 * above + a end)
      or solve_tridiagonal(tanh(a), 3, 0.5, expression(at, depth - 1))
  end

  function expression(at, depth)
    if depth <= 0 then
      return input(at)
    elseif made[at] and made[at].depth <= depth and chance(0.3) then
      return made[at].value
    end
    local value = chance(0.06) and along_column(at, depth - 1)
      or chance(0.7) and stencil(at, depth - 1)
      or pick({ min, function(a, b) return a - b end, function(a, b) return tanh(a) * b end })(
        expression(at, depth - 1), chance(0.3) and flat(at) or expression(at, depth - 2))
    made[at] = { value = modes.mark(value), depth = depth }
    return made[at].value
  end

  return expression
end

local shapes = { "auto", "auto", "auto", "box:32x2x3x1", "box:96x4x1x2", "box:64x1x1x1", "tile:32x3",
  "march:32x2", "inline", "columns:32x2", "sheet", "sheet:64x2x8", "sheet:96x3x16",
  "ribbon", "ribbon:64x3", "sweep" }

local function any_sweep()
  local shares = chance(0.6)
  local shape = ("sweep:%dx%dx%dx%d,along=%s"):format(pick({ 64, 128, 160 }), pick({ 1, 2, 4 }),
    math.random(shares and 2 or 1, 3), math.random(2), pick({ "x", "y", "z" }))
  local sharing = shares and ",share=" .. pick({ 1, 5, 30 }) .. pick({ ",lanes=1", ",across=16", "" }) or ""
  return shape .. sharing .. pick({ "", ",reload=1", ",ahead=2", ",stretch=3" })
end

-- Chance alone would seldom have threads pass values, so one seed in eight aims at each way to do that.
local exchanging_shapes = { [2] = "sweep:64x2x2x1,share=1,lanes=1", [6] = "sweep:256x2x2x1,share=1,across=16" }

-- Reads two temporaries beyond the domain along each axis. One is also an output, and the other needs whole columns.
local function around(value, outputs)
  local stored, whole, sum = materialize(sin(value)), materialize(value * column_max(value)), 0
  modes.store(outputs, "stored", stored)
  for _, axis in ipairs(axes) do
    sum = sum + axis.shift(stored, pick({ -2, 1 })) * axis.shift(whole, pick({ -1, 3 }))
  end
  return sum
end

local layouts = { "zxy", "zyx", "xyz", "xyz", "xzy", "yxz", "yzx" }
local locations = { "ccc", "ccc", "ccc", "fcc", "cfc", "ccf", "ffc", "fff" }

for seed = first, first + count - 1 do
  math.randomseed(seed)
  defaults(modes.start(seed))
  local topology = {}
  for place = 1, 3 do
    topology[place] = pick({ "bounded", "bounded", "periodic", "halo" })
    topology[place] = modes.wants_halos(seed) and "halo" or topology[place]
  end
  local expression, outputs = new_graph(topology), {}
  for n = 1, math.random(3) do
    local result = expression(pick(locations), n == 1 and 5 or 3)
    result = chance(0.25) and interior(pick(axes).shift(pick(axes).shift(result, 1), -0.5)) or result
    modes.store(outputs, "out" .. n, result)
  end
  modes.store(outputs, "ground", chance(0.15) and at_bottom(expression("ccc", 2)))
  modes.store(outputs, "total", chance(0.15) and domain_sum(interior(pick(axes).diff(expression("ccc", 2)))))
  outputs[modes.name "kept"] = chance(0.15) and interior(z.shift(modes.field("kept", "ccc"), -1) * expression("ccc", 2))
    or nil
  outputs.around = modes.wants_halos(seed) and around(expression(pick(locations), 2), outputs) or nil
  kernel("random_" .. seed, {
    precision = pick({ "f32", "f64" }),
    x = topology[1],
    y = topology[2],
    z = topology[3],
    heights = chance(0.1) and "field" or "profile",
    fuse = chance(0.06) and "none" or "auto",
    schedule = exchanging_shapes[seed % 8] or chance(0.4) and any_sweep() or pick(shapes),
    layout = pick(layouts),
  })(outputs)
end
