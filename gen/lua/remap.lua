-- Conservative remapping. Each source layer gets a monotone parabola with its mean. Each target layer then adds up its
-- overlaps with those, since a difference of two integrals from the ground would lose a thin layer to rounding.
local core = require "tendril.core"
local bisect = require "tendril.bisection"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local geometry = require "tendril.geometry"
local quotient = require "tendril.quotient"
local recurrence = require "tendril.recurrence"

local pointwise = core.pointwise
local abs, isnan, min, max, where = pointwise.abs, pointwise.isnan, pointwise.min, pointwise.max, pointwise.where
local ge, gt, le, lt = pointwise.ge, pointwise.gt, pointwise.le, pointwise.lt

local DEFAULT_ORDER = 3
-- How far apart rounding may leave positions that are meant to be equal, as a share of the largest. Faces are often
-- sums of thicknesses, which a GPU adds in pieces.
local ROUNDING = { f32 = 8 * 2 ^ -23, f64 = 8 * 2 ^ -52 }

-- The value nearest to v from a to b, in either order.
---@param v Value
---@param a Value
---@param b Value
---@return Value
local function between(v, a, b)
  return min(max(v, min(a, b)), max(a, b))
end

-- part / whole, but finite for a whole of nothing.
---@param part Expression
---@param whole Expression
---@return Expression
local function share(part, whole)
  return quotient(part, where(gt(whole, 0), whole, 1))
end

---@param f Expression
---@param level Value a whole number in range, wherever the result is used
---@return Expression
local function at_level(f, level)
  return (core.at("remap", f, {}, level, true))
end

-- The source layers.
---@class Layers
---@field faces Expression
---@field mean Expression
---@field lower? Expression the value at a layer's lower face, unless the layers are constant
---@field upper? Expression

-- The mean of a part of source layer k, and the least and greatest value in the layer.
---@param layers Layers
---@param k Expression
---@param below Expression how much of the layer lies below the part that is wanted
---@param above Expression how much of the layer lies above that part
---@param thickness Expression
---@return Expression, Expression, Expression
local function mean_of_part(layers, k, below, above, thickness)
  local mean = at_level(layers.mean, k)
  if not layers.lower then
    return mean, mean, mean
  end
  local lower, upper = at_level(layers.lower, k), at_level(layers.upper, k)
  local s, t = share(below, thickness), share(above, thickness)
  local square = s * (s - t) + t * t
  return mean + ((upper - mean) * (square - t) + (mean - lower) * (s - square)), min(lower, upper), max(lower, upper)
end

-- The mean of the layers from low to high, or their value at low if that is no interval. It is kept within the values
-- that it is made of, so that rounding neither changes a constant nor makes a new extreme.
---@param layers Layers
---@param low Expression
---@param high Expression
---@param first Expression the layer that low is in
---@param last Expression the layer that high is in
---@return Expression
local function mean_between(layers, low, high, first, last)
  local location, is_point = core.join("remap", layers.mean, first), le(high, low)
  local function everywhere(value)
    return (core.spread(core.spread(core.broadcast(value, location), layers.mean), first))
  end
  local initial = { everywhere(first), everywhere(0), everywhere(math.huge), everywhere(-math.huge) }
  local _, sum, least, greatest = recurrence.iterate(core.reduce(last - first, "max") + 1, initial,
    function(layer, partial_sum, least_yet, greatest_yet)
      local bottom, top = at_level(layers.faces, layer), at_level(layers.faces, layer + 1)
      local start, finish = max(low, bottom), min(high, top)
      local mean, smallest, largest = mean_of_part(layers, layer, start - bottom, top - finish, top - bottom)
      local counts, weight = gt(finish, start) | is_point, where(is_point, 1, share(finish - start, high - low))
      return layer + 1, where(counts, partial_sum + weight * mean, partial_sum),
        where(counts, min(least_yet, smallest), least_yet), where(counts, max(greatest_yet, largest), greatest_yet)
    end, { stop = function(layer) return gt(layer, last) end })
  return min(max(sum, least), greatest)
end

-- f itself, but a kernel refuses it unless z has walls, as it does a cumulative sum. The sum is simplified away.
---@param f Expression at centers
---@return Expression
local function between_walls(f)
  return where(pointwise.eq(0, 0), f, core.at_end(core.prefix(f), true))
end

---@param z Axis
---@return table<string, function> names for the globals
return function(z)
  local function under(f)
    return z.shift(f, -1 / 2)
  end

  local function over(f)
    return z.shift(f, 1 / 2)
  end

  -- The values at the lower and upper face of each layer, after Colella and Woodward (1984), J. Comput. Phys. 54, 174,
  -- equations 1.6 to 1.10. Thicknesses enter only as ratios below 1, so any may be tiny. An empty layer acts as a wall.
  ---@param q Expression
  ---@param h Expression thicknesses, not negative
  ---@param order 2|3
  ---@return Expression, Expression
  local function edges(q, h, order)
    local h_below = z.piecewise(z.shift(h, -1), { bottom = { 0 } })
    local h_above = z.piecewise(z.shift(h, 1), { top = { 0 } })
    local q_below = where(gt(h_below, 0), z.piecewise(z.shift(q, -1), { bottom = { q } }), q)
    local q_above = where(gt(h_above, 0), z.piecewise(z.shift(q, 1), { top = { q } }), q)
    local lower_pair, upper_pair = h_below + h, h + h_above
    local skew, own_share = share(h_below - h_above, lower_pair + h_above), share(h, upper_pair)
    local rise = (1 + skew) * own_share * (q_above - q) + (1 - skew) * share(h, lower_pair) * (q - q_below)
    rise = between(between(rise, 0, 2 * (q - q_below)), 0, 2 * (q_above - q))
    if order == 2 then
      return between(q - 0.5 * rise, q, q_below), between(q + 0.5 * rise, q, q_above)
    end
    local w, balance = under(own_share), share(under(lower_pair), under(lower_pair) + over(upper_pair))
    local a, b = w / (1 + w) * balance, (1 - w) / (2 - w) * (1 - balance)
    local edge = under(q) + (w + 2 * ((1 - w) * a - w * b)) * (over(q) - under(q)) - a * over(rise) + b * under(rise)
    edge = z.piecewise(where(gt(under(h), 0) & gt(over(h), 0), edge, 0), { bottom = { 0 }, top = { 0 } })
    local lower, upper = between(under(edge), q, q_below), between(over(edge), q, q_above)
    return between(q - 2 * (upper - q), q, lower), between(q + 2 * (q - lower), q, upper)
  end

  ---@param options any
  ---@return integer
  local function order_in(options)
    local order = checks.options("remap", options, { "order" }, "{ order = 2 }").order
    if order ~= nil and not (type(order) == "number" and (order == 1 or order == 2 or order == 3)) then
      checks.fail("write 1 for constant layers, 2 for lines or 3 for parabolas", "the order of remap cannot be %s",
        type(order) == "number" and order or checks.describe(order))
    end
    return order or DEFAULT_ORDER
  end

  local function extent(faces)
    return core.at_end(faces, true) - core.at_end(faces, false)
  end

  local function reach(faces)
    return max(abs(core.at_end(faces, true)), abs(core.at_end(faces, false)))
  end

  ---@type fun(q: Expression, from: Expression, to: Expression, options?: { order: integer? }): Expression
  local remap = core.operator("remap", function(q, from, to, options)
    local call = conditions.call(z, "remap")
    call:column(1, q, "c")
    call:column(2, from, "f")
    call:column(3, to, "f")
    local order = order_in(options)
    core.join("remap", q, under(from), under(to))

    local direction = where(lt(extent(from) + extent(to), 0), -1, 1)
    local slack = core.by_precision(core.constant("rounding", ROUNDING)) * max(reach(from), reach(to))
    from, to = direction * from, direction * to
    local source, target = between_walls(over(from) - under(from)), over(to) - under(to)
    local is_sound = ge(min(source, target), -slack) & lt(slack, math.huge)
    -- The highest source layer that is not empty. It is NaN if the faces are not sound, and then nothing loops.
    local highest = core.reduce(where(~is_sound, 0 / 0, where(gt(source, 0), geometry.values.k_c, 0)), "max")

    local layers = { faces = from, mean = q }
    if order > 1 then
      layers.lower, layers.upper = edges(q, max(source, 0), order)
    end
    local inside = min(max(to, core.at_end(from, false)), core.at_end(from, true))
    local layer = min(bisect(function(k) return le(at_level(from, k), inside) end, z.size - 1), highest)
    local mean = mean_between(layers, under(inside), over(inside), under(layer), max(under(layer), over(layer)))

    local covered = over(inside) - under(inside)
    local diluted = where(gt(covered, 0), mean * share(covered, target), 0)
    return where(isnan(highest), highest, where(gt(target - covered, slack), diluted, mean))
  end)
  core.note_operator(remap, "remap is conservative and monotone, and by default of order 3: "
    .. "the piecewise parabolic method.")

  return { remap = remap }
end
