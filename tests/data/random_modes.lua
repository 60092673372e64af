-- Makes every fourth random kernel reproducible, or all, and gives every tenth the debug option and a chance of NaNs.
-- Every third is top-down.
-- Some get marks of materialize, some loops stop, some fields have other types, and some operators have
-- options, by sequences of their own, which leave the rest of each seed's graph as it is.
local modes, current = {}, {}
local all_reproducible = option("all_reproducible", false)
local all_marked = option("all_marked", false)
local all_typed, some_typed = option("all_typed", false), option("some_typed", true)
local sequence, has_marks, type_sequence, types, variant_sequence

function modes.pick(list)
  return list[math.random(#list)]
end

function modes.chance(probability)
  return math.random() < probability
end

-- Chance alone would seldom give debug a temporary with a halo on every side, so one seed in twenty aims at that.
function modes.wants_halos(seed)
  return seed % 20 == 1
end

function modes.start(seed)
  variant_sequence = seed
  sequence, has_marks = seed, all_marked or seed % 7 == 4 or modes.wants_halos(seed)
  type_sequence, types = seed, (all_typed or some_typed and (seed % 5 == 1 or seed % 5 == 2)) and {}
  current = { reproducible = all_reproducible or seed % 4 == 0, debug = seed % 10 == 1,
    levels = seed % 3 == 1 and "top_down" or "bottom_up" }
  return current
end

-- From 0 to count - 1.
local function draw(count)
  sequence = (sequence * 1103515245 + 12345) % (1 << 31)
  return (sequence >> 16) % count
end

function modes.mark(value)
  return draw(5) == 0 and has_marks and materialize(value) or value
end

-- A third of the loops stop, and a third are branches. The body may be called again, and must then draw the same.
function modes.iterate(count, initial, body, stop)
  local kind = draw(3)
  local before = sequence
  return iterate(kind == 2 and 1 or count, initial, function(...)
    sequence = before
    return body(...)
  end, { stop = kind > 0 and stop or nil })
end

function modes.accumulate(f, initial)
  return (draw(2) == 0 and cumulative_sum or cumulative_integral)(f, initial, { from = sides[draw(2) + 1] })
end

-- The type of the field or the output that has this name, or nil for the kernel's precision.
local function type_of(name)
  if types and types[name] == nil then
    type_sequence = (type_sequence * 1103515245 + 12345) % (1 << 31)
    types[name] = ({ "f64", "f32", "f32", "i32", "u8", false })[(type_sequence >> 16) % 6 + 1]
  end
  return types and types[name] or nil
end

-- A script has one type for each name.
function modes.name(name)
  return type_of(name) and name .. "_" .. type_of(name) or name
end

function modes.field(name, location, ...)
  return field(modes.name(name), location, { type = type_of(name), dims = { ... } })
end

-- Integers would hide small errors, so an output that is stored as one is also stored as it is. The checks of debug
-- would refuse a negative u8.
function modes.store(outputs, name, result)
  local type = result and type_of(name)
  local is_integer = type == "i32" or type == "u8"
  outputs[name] = type and not is_integer and stored(result, { type = type }) or result or nil
  outputs[name .. "_whole"] = is_integer and stored(result, { type = current.debug and "i32" or type }) or nil
end

-- One of its arguments, which may be nil.
function modes.variant(...)
  variant_sequence = (variant_sequence * 1103515245 + 12345) % (1 << 31)
  return (select((variant_sequence >> 16) % select("#", ...) + 1, ...))
end

-- Half of the calls give the options a mask for a field at that location: a field of its own, or a floor.
function modes.with_land(options, location)
  local levels = ({ c = k_c, f = k_f })[location:sub(3)] or 1
  local floor = field("floor_" .. location:sub(1, 2):gsub("-", "o"), location:sub(1, 2) .. "-")
  local mask = field("mask_" .. location:gsub("-", "o"), location)
  options.wet = modes.variant(nil, nil, gt(mask, 0.6), modes.variant(ge, gt)(levels, 8 * floor - 8))
  return options
end

local function bounded(fn)
  return function(a, b)
    if current.reproducible then
      return tanh(b and a * b or a) * exp(-abs(a) ^ 0.3)
    end
    return (b and fn(a, b) or fn(a)) + (current.debug and 0 * log(1.45 + a) or -0.0)
  end
end

modes.sin, modes.cos, modes.erf, modes.atan2 = bounded(sin), bounded(cos), bounded(erf), bounded(atan2)

-- Variants that are reproducible as they are. The sign of a NaN or of a zero may differ between devices.
function modes.odd(a)
  return modes.variant(modes.erf, atan, function(b) return sinh(tanh(b)) end, function(b) return b / cosh(b) end)(a)
end

function modes.of_two(a, b)
  return modes.variant(modes.atan2, atan, hypot, function(c, d) return copysign(c, where(gt(d, 2), d, -1)) end)(a, b)
end

return modes
