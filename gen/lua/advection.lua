-- Upwind fluxes at faces, whose formulas are ClimaCore's, and the parts of a centered one; see docs/operators.md.
local core = require "tendril.core"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local quotient = require "tendril.quotient"
local wet = require "tendril.wet"

local pointwise = core.pointwise
local abs, sign, min, max, where = pointwise.abs, pointwise.sign, pointwise.min, pointwise.max, pointwise.where
local eq, ge, ne = pointwise.eq, pointwise.ge, pointwise.ne

-- The slopes of Lin et al. (1994), Mon. Wea. Rev. 122, 1575, from three values in rising order of position.
---@type table<string, fun(x: Expression, y: Expression, z: Expression, mean: Expression): Expression>
local slopes = {}

function slopes.algebraic_mean(_, _, _, mean)
  return mean
end

-- The mean slope, but no more than twice the distance from `from` to either extreme.
---@return Expression
local function bounded_slope(x, y, z, mean, from)
  local lowest, highest = min(x, y, z), max(x, y, z)
  return sign(mean) * min(abs(mean), 2 * min(from - lowest, highest - from))
end

function slopes.positive_definite(x, y, z, mean)
  return bounded_slope(x, y, z, mean, z)
end

function slopes.monotone_local_extrema(x, y, z, mean)
  return bounded_slope(x, y, z, mean, y)
end

function slopes.monotone_harmonic(x, y, z, mean)
  local monotone = eq(sign(y - x), sign(z - y)) & ne(mean, 0)
  return where(monotone, quotient((y - x) * (z - y), mean), 0)
end

local constraints = { "algebraic_mean", "positive_definite", "monotone_harmonic", "monotone_local_extrema" }

local KEYS = { "spacing", "wet" }

-- Whether vanleer measures the Courant number in the donor cell. Call:conditions refuses what is not a table.
---@return boolean
local function measures_in_donor(given)
  local courant
  if type(given) == "table" then
    courant = given.courant
  end
  if courant ~= nil and (type(courant) ~= "string" or courant ~= "face" and courant ~= "donor") then
    checks.fail('write courant = "donor" or courant = "face"', "the courant of vanleer cannot be %s",
      type(courant) == "string" and "'" .. courant .. "'" or checks.describe(courant))
  end
  return courant == "donor"
end

local WALL_ADVICE = "give %s { SIDE = first_order } for the face beside the wall, and an enclosing div or "
  .. "set_boundary { SIDE = value(0) } for the wall itself"

-- Adds the operators to an axis.
---@param axis Axis
return function(axis)
  local shift = axis.shift

  ---@param w Expression
  ---@param left Value what a positive w carries
  ---@param right Value what a negative w carries
  ---@return Expression
  local function upwind(w, left, right)
    local forward, backward = max(w, 0), min(w, 0)
    return forward * left + backward * right
  end

  axis.upwind1 = core.operator("upwind1", function(velocity, q, ...)
    local call = conditions.call(axis, "upwind1")
    local w, staggering = call:velocity(velocity, q)
    call:name_flux(velocity, q)
    call:conditions(staggering, { "value", "extrapolate", keys = KEYS }, ...)
    local cells = wet.read(call, call.given.wet, core.location(q))
    local is_open = wet.on_both_sides(axis, cells, 1 / 2)
    local inner = upwind(w, shift(q, -1 / 2), shift(q, 1 / 2))
    return call:at_walls(wet.only(is_open, inner), function(condition, outward)
      if condition.kind == "extrapolate" then
        local spacing, inverse = call:spacing(w)
        return { wet.only(is_open, shift(inner, -outward) * spacing * shift(inverse, -outward), axis, -outward) }
      end
      local b = condition[1]
      local flux = outward < 0 and upwind(w, b, shift(q, 1 / 2)) or upwind(w, shift(q, -1 / 2), b)
      return { wet.only(cells, flux, axis, -outward / 2) }
    end)
  end, "give upwind1, or an enclosing div, a condition there, such as { SIDE = value(0) }")

  -- The third-order values of q from each side.
  ---@param q Expression
  ---@return Expression, Expression
  local function third_order_values(q)
    local a, b, c, d = shift(q, -3 / 2), shift(q, -1 / 2), shift(q, 1 / 2), shift(q, 3 / 2)
    local left, right = (5 * b - a + 2 * c) * (1 / 6), (2 * b + 5 * c - d) * (1 / 6)
    return left, right
  end

  -- A four-point flux, with its conditions at the first point that has only one value of q on the wall's side. A coast
  -- has the condition of the wall on its side, or else the kind `at_coasts`.
  ---@param call Call
  ---@param inner Expression
  ---@param at_coasts string
  ---@return Expression
  local function with_one_sided_ends(call, inner, w, q, at_coasts)
    local left, right = third_order_values(q)
    local cells = wet.read(call, call.given.wet, core.location(q))
    local is_open = wet.on_both_sides(axis, cells, 1 / 2)

    ---@param kind string
    ---@param outward integer
    ---@return Expression
    local function one_sided(kind, outward)
      if kind == "upwind" then
        return upwind(w, shift(q, -1 / 2), shift(q, 1 / 2))
      elseif kind == "third_order" then
        return outward < 0 and w * right or w * left
      end
      return outward < 0 and upwind(w, shift(q, -1 / 2), right) or upwind(w, left, shift(q, 1 / 2))
    end

    -- The far cell on the other side may be dry too.
    local function beside_end(kind, outward)
      if cells == nil or kind == "upwind" then
        return one_sided(kind, outward)
      end
      return where(shift(cells, -3 / 2 * outward), one_sided(kind, outward), one_sided("upwind", outward))
    end

    if cells ~= nil then
      local low, high = call.given[axis.sides[1]], call.given[axis.sides[2]]
      local coastal = where(shift(cells, -3 / 2), one_sided(high and high.kind or at_coasts, 1),
        beside_end(low and low.kind or at_coasts, -1))
      inner = where(is_open, where(wet.on_both_sides(axis, cells, 3 / 2), inner, coastal), 0)
    end
    return call:at_walls(inner, function(condition, outward)
      local pieces = call.result == "f" and { false } or {}
      table.insert(pieces, wet.only(is_open, beside_end(condition.kind, outward)))
      return pieces
    end, cells ~= nil)
  end

  axis.upwind3 = core.operator("upwind3", function(velocity, q, ...)
    local call = conditions.call(axis, "upwind3")
    local w, staggering = call:velocity(velocity, q)
    call:name_flux(velocity, q)
    call:conditions(staggering, { "first_order", "third_order", "upwind", keys = KEYS }, ...)
    return with_one_sided_ends(call, upwind(w, third_order_values(q)), w, q, "first_order")
  end, WALL_ADVICE:format("upwind3"))

  -- The reciprocal of the thickness of the cell that the flow leaves.
  ---@param call Call
  ---@param rising Expression
  ---@return Value
  local function inverse_of_donor(call, rising, q)
    if call.given.spacing and axis.staggering(call.given.spacing) == "f" then
      checks.fail("give the thickness of the cells, at centers",
        'the spacing of vanleer is at faces, but courant = "donor" measures in a cell')
    end
    local _, inverse = call:spacing(q)
    return where(rising, shift(inverse, -1 / 2), shift(inverse, 1 / 2))
  end

  axis.vanleer = core.operator("vanleer", function(velocity, q, dt, constraint, ...)
    local call = conditions.call(axis, "vanleer")
    local w = call:velocity(velocity, q)
    call:name_flux(velocity, q)
    call:column(1, w, "f")
    checks.value("vanleer", 3, dt)
    if not slopes[constraint] then
      local named = type(constraint) == "string"
      checks.fail(core.suggest(named and constraint or "", constraints, "use " .. table.concat(constraints, ", ")),
        "argument 4 of vanleer must name a constraint, but is %s",
        named and "'" .. constraint .. "'" or checks.describe(constraint))
    end
    local in_donor = measures_in_donor(...)
    call:conditions("f", { "first_order", "third_order", "upwind", keys = { "courant", table.unpack(KEYS) },
      spacing_of_cells = in_donor }, ...)
    call:check_at_result("dt", dt)

    -- The upwind cell and its neighbours are chosen first, so that each face needs one slope.
    local rising = ge(w, 0)
    local below = where(rising, shift(q, -3 / 2), shift(q, -1 / 2))
    local donor = where(rising, shift(q, -1 / 2), shift(q, 1 / 2))
    local above = where(rising, shift(q, 1 / 2), shift(q, 3 / 2))
    local mean_slope = ((donor - below) + (above - donor)) / 2
    local slope = slopes[constraint](below, donor, above, mean_slope)
    local inverse = in_donor and inverse_of_donor(call, rising, q) or select(2, call:spacing(w))
    local reach = (1 - abs(w) * dt * inverse) / 2
    return with_one_sided_ends(call, w * (donor + where(rising, reach, -reach) * slope), w, q, "upwind")
  end, WALL_ADVICE:format("vanleer"))

  -- The far and the near cell on one side of each face. Ghost cells stand in for those beyond that side's wall.
  ---@param q Expression
  ---@param condition? Condition
  ---@param side integer 1 or 2
  ---@return Expression, Expression
  local function cells_beside(q, condition, side)
    local half = side - 3 / 2
    local far, near = shift(q, 3 * half), shift(q, half)
    if not condition then
      return far, near
    end
    local wall, stem, ghosts = axis.sides[side], core.name_of(q) or "cell", { q, q }
    for n, ghost in ipairs(condition) do
      ghosts[n] = core.named(("%s_ghost%d"):format(stem, n), ghost)
    end
    local direction = side == 1 and "left" or "right"
    far = axis.piecewise(far, { [wall] = { shift(ghosts[2], -half), shift(ghosts[1], half) } })
    near = axis.piecewise(near, { [wall] = { shift(ghosts[1], -half) } })
    return core.named(stem .. "_far_" .. direction, far), core.named(stem .. "_" .. direction, near)
  end

  -- An operator that is a formula of the four cells around a face.
  ---@param name string
  ---@param formula fun(a: Value, b: Value, c: Value, d: Value): Expression
  local function define_centered(name, formula)
    axis[name] = core.operator(name, function(q, ...)
      local call = conditions.call(axis, name)
      call:column(1, q, "c")
      local low, high = call:conditions("f", { "extrapolate", "ghosts" }, ...)
      local a, b = cells_beside(q, low, 1)
      local d, c = cells_beside(q, high, 2)
      return formula(a, b, c, d)
    end, ("give %s ghost cells there, such as { SIDE = extrapolate }"):format(name))
    core.note_operator(axis[name], "interp4 is the fourth-order value at a face, and diff3 the third difference. For "
      .. "the two cells beyond a wall, extrapolate repeats the cell beside it, and ghosts(g, h) gives their values.")
  end

  define_centered("interp4", function(a, b, c, d)
    return (7 * (b + c) - (a + d)) * (1 / 12)
  end)

  define_centered("diff3", function(a, b, c, d)
    return (d - a) - 3 * (c - b)
  end)
end
