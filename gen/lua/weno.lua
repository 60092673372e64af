-- WENO-Z fluxes (Borges and others, 2008), as Oceananigans.jl has them; see docs/operators.md.
local core = require "tendril.core"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local derive = require "tendril.weno_coefficients"
local wet = require "tendril.wet"

local pointwise, named = core.pointwise, core.named
local abs, gt, max, min, where = pointwise.abs, pointwise.gt, pointwise.max, pointwise.min, pointwise.where

local EPSILON = 9.99999993922529e-9 -- 1e-8, as f32 has it

local NOTE = "weno and weno_value are upwind WENO-Z, by default of order 5 and with epsilon = 1e-8. Toward a wall or a "
  .. "dry cell the order falls by 2 with each face. They give the last face the mean of its two cells, and the "
  .. "wall 0, unless the script replaces their result. The code scales epsilon as it scales the smoothness beta. "
  .. "weight0, weight1 and so on omit the linear weights, 3:6:1 at order 5 and 2:1 at order 3; rises and weights "
  .. "have them."

-- The square of a greater ratio could overflow. A candidate that smooth is as good as any smoother one. In f64 only
-- an epsilon that may be below SAFE_EPSILON needs the limit.
local GREATEST_RATIO, SAFE_EPSILON = { f32 = 1e12, f64 = 1e100 }, 1e-50

-- An epsilon that follows the size of the field is 0 where that is, but a roughness is a divisor.
local LEAST_ROUGHNESS = { f32 = 2 ^ -126, f64 = 1e-150 }

-- What generated code calls the terms whose squares make up a candidate's roughness, and the widths of stencils.
local DERIVATIVES = { "slope", "curvature", "third_derivative", "fourth_derivative" }
local CELLS = { [3] = "six", [4] = "eight", [5] = "ten" }

---@type table<integer, Candidate[]>
local derived = {}

-- Partial sums stay in a list, since generated code would give a statement to each value of a local.
---@param terms Value[]
---@return Expression
local function sum(terms)
  local sums = { terms[1] }
  for n = 2, #terms do
    sums[n] = sums[n - 1] + terms[n]
  end
  return sums[#sums]
end

-- The sum of scale * factors[n] * terms[skipped + n].
---@param factors number[]
---@param terms Expression[]
---@param skipped integer
---@param scale number
---@return Expression
local function combine(factors, terms, skipped, scale)
  local sums = {}
  for n, factor in ipairs(factors) do
    local last, term, size = #sums, terms[skipped + n], math.abs(scale * factor)
    if factor > 0 then
      sums[last + 1] = last > 0 and sums[last] + size * term or size * term
    elseif factor < 0 then
      sums[last + 1] = last > 0 and sums[last] - size * term or size == 1 and -term or -size * term
    end
  end
  return sums[#sums]
end

-- "cell_m1" is the one before the upwind cell, in the direction of the flow.
---@param stem string
---@param cell integer
---@return string
local function at_cell(stem, cell)
  return ("%s_%s%d"):format(stem, cell < 0 and "m" or cell > 0 and "p" or "", math.abs(cell))
end

-- What one call reconstructs.
---@class Flow
---@field upwind fun(f: Expression, cell: integer, prefix: string): Expression f in a cell, counted along the flow
---@field q Expression
---@field widest integer the cells that the full order reads on each side of a face
---@field smoothness? Expression[]
---@field epsilon? Value

-- What generated code calls a formula of order 2K - 1, such as weno5 or weno3_value_by_2_guides.
---@param K integer
---@param flow Flow
---@param suffix string
---@return string
local function name_of(K, flow, suffix)
  local guides = #(flow.smoothness or {})
  local by = guides == 0 and "" or guides == 1 and "_by_guide" or ("_by_%d_guides"):format(guides)
  return ("weno%d%s%s"):format(2 * K - 1, suffix, by)
end

-- The differences of f between the 2K - 1 cells of a reconstruction.
---@param flow Flow
---@param f Expression
---@param K integer
---@param prefix string of the names of its values
---@return Expression[]
local function rises_of(flow, f, K, prefix)
  local rises = {}
  for cell = 1 - K, K - 2 do
    rises[#rises + 1] = named(at_cell(prefix .. "rise", cell),
      flow.upwind(f, cell + 1, prefix) - flow.upwind(f, cell, prefix))
  end
  return rises
end

-- What the value at the face, of order 2K - 1, adds to that of the upwind cell, as a dividend and a divisor.
---@param K integer
---@param flow Flow
---@return Expression, Expression
local function reconstruct(K, flow)
  core.name_call(name_of(K, flow, "_correction"))
  derived[K] = derived[K] or derive(K)
  local rises, roughnesses, tau_factors, weighted_rises, weights = rises_of(flow, flow.q, K, ""), {}, {}, {}, {}
  local guides, prefixes = { rises }, { "" }
  for n, guide in ipairs(flow.smoothness or {}) do
    local name = #flow.smoothness == 1 and "guide" or "guide" .. n
    prefixes[n] = name .. "_"
    guides[n] = rises_of(flow, named(name, guide), K, prefixes[n])
  end

  -- Only ratios of roughness matter, so a unit saves products, and a sum over the guides stands for their mean.
  local unit = derived[K][1].squares[1].weight
  local floor = (flow.epsilon or EPSILON) / (unit / #guides)
  if type(floor) == "number" then
    local divisor = unit == #guides and "" or ("/%g"):format(unit / #guides)
    floor = core.constant(name_of(K, flow, "_epsilon"), floor, (flow.epsilon and "epsilon" or "1e-8f") .. divisor)
  end
  if flow.epsilon then
    floor = max(floor, core.by_precision(core.constant("least_roughness", LEAST_ROUGHNESS)))
  end
  for r, candidate in ipairs(derived[K]) do
    local terms = { floor } -- which cancels in tau
    for n, guide in ipairs(guides) do
      for degree, square in ipairs(candidate.squares) do
        local derivative = named(prefixes[n] .. DERIVATIVES[degree] .. r - 1, combine(square.form, guide, K - r, 1))
        terms[#terms + 1] = square.weight / unit * derivative * derivative
      end
    end
    roughnesses[r], tau_factors[r] = named("beta" .. r - 1, sum(terms)), candidate.tau
  end
  local tau = named("tau", abs(combine(tau_factors, roughnesses, 0, 1)))
  local is_safe = not flow.epsilon or type(flow.epsilon) == "number" and flow.epsilon >= SAFE_EPSILON
  local greatest = core.constant("greatest_ratio", GREATEST_RATIO)
  for r, candidate in ipairs(derived[K]) do
    local ratios = { f32 = min(tau / roughnesses[r], greatest.f32), f64 = tau / roughnesses[r] }
    ratios.f64 = is_safe and ratios.f64 or min(ratios.f64, greatest.f64)
    local ratio = named("ratio" .. r - 1, core.by_precision(ratios))
    local weight = named("weight" .. r - 1, 1 + ratio * ratio)
    weighted_rises[r] = weight * combine(candidate.rise, rises, K - r, candidate.ideal)
    table.insert(weights, 1, candidate.ideal * weight) -- the last has no factor, so each other fuses with its sum
  end
  return named("rises", sum(weighted_rises)), named("weights", sum(weights))
end

---@param flow Flow
---@param rises Expression
---@param weights Expression
---@return Expression
local function face_value(flow, rises, weights)
  return flow.upwind(flow.q, 0, "") + rises / weights
end

-- The options

---@class WenoOptions
---@field order? integer
---@field epsilon? Value
---@field smoothness? Expression[]
---@field wet? Expression

---@param call Call
---@param epsilon? Value
local function check_epsilon(call, epsilon)
  local fix = "give a small number above 0, or an expression such as 1e-8 * column_max(q) ^ 2"
  if epsilon ~= nil and not checks.is_value(epsilon) then
    checks.fail(fix, "the epsilon of %s is %s", call.name, checks.describe(epsilon))
  elseif type(epsilon) == "number" and (epsilon <= 0 or epsilon * 0 ~= 0) then
    checks.fail(fix, "the epsilon of %s cannot be %s", call.name, epsilon ~= epsilon and "NaN" or epsilon)
  end
  core.check_usable(epsilon, "the epsilon of " .. call.name)
end

---@param call Call
---@param guides? Expression[]
---@param wanted Staggering
local function check_smoothness(call, guides, wanted)
  if guides == nil then
    return
  end
  local fix, count = "write smoothness = { a } or smoothness = { a, b }", 0
  for _ in pairs(type(guides) == "table" and guides or {}) do
    count = count + 1
  end
  if count == 0 then
    checks.fail(fix, "the smoothness of %s must be a list of fields, but is %s", call.name,
      type(guides) == "table" and "empty" or checks.describe(guides))
  end
  for n = 1, count do
    local role = ("field %d in the smoothness of %s"):format(n, call.name)
    if not checks.is_value(guides[n]) then
      checks.fail(fix, "%s is %s", role, checks.describe(guides[n]))
    end
    core.check_usable(guides[n], role)
    if call.axis.staggering(guides[n]) ~= wanted then
      checks.fail("move it with interp, or give it a location with broadcast",
        '%s must be at %s along %s, but is at "%s"', role, checks.staggerings[wanted], call.axis.name,
        core.location(guides[n]))
    end
  end
end

-- Checks the last table, and gives it and the cells on each side of a face that its order reads.
---@param call Call
---@param q Expression
---@param given? WenoOptions
---@return WenoOptions, integer
local function read_options(call, q, given, ...)
  if select("#", ...) > 0 or (given ~= nil and type(given) ~= "table") then
    checks.fail(("write %s(w, q, { order = 5 })"):format(call.name), "the last argument of %s must be a table",
      call.name)
  end
  given = given or {}
  checks.keys(call.name, given, { "order", "epsilon", "smoothness", "wet" }, "{ order = 5 }")
  local order = given.order or 5
  local K = type(order) == "number" and ({ [3] = 2, [5] = 3, [7] = 4, [9] = 5 })[order]
  if not K then
    checks.fail("use 3, 5, 7 or 9", "the order of %s cannot be %s", call.name,
      type(order) == "number" and order or checks.describe(order))
  end
  check_epsilon(call, given.epsilon)
  check_smoothness(call, given.smoothness, call.axis.staggering(q))
  return given, K
end

-- Adds the operators to an axis.
---@param axis Axis
return function(axis)
  local shift = axis.shift

  ---@param inner Expression
  ---@param pieces Value[] for each of the two walls
  ---@return Expression
  local function near_walls(inner, pieces)
    return axis.piecewise(inner, { [axis.sides[1]] = pieces, [axis.sides[2]] = pieces })
  end

  -- The value of the highest order, from 3 up, whose cells are all wet and inside the walls; and whether there is one.
  -- A wall counts as land in the tests, so that each lower order has one use, which a GPU can skip at sea.
  ---@param flow Flow
  ---@param cells Expression
  ---@param on_wall integer 1 if the result has points on the walls, or else 0
  ---@return Expression, Expression
  local function value_offshore(flow, cells, on_wall)
    local four_cells_wet = wet.on_both_sides(axis, cells, 1 / 2) & wet.on_both_sides(axis, cells, 3 / 2)
    local has_room, rises, weights = four_cells_wet, reconstruct(2, flow)
    for K = 3, flow.widest do
      local zeros, never = {}, {}
      for n = 1, K - 1 + on_wall do
        zeros[n], never[n] = 0, gt(0, 1)
      end
      has_room = named(CELLS[K] .. "_cells_wet", has_room & wet.on_both_sides(axis, cells, K - 1 / 2))
      local fits = named(("order%d_fits"):format(2 * K - 1), near_walls(has_room, never))
      local wider_rises, wider_weights = reconstruct(K, flow)
      rises = where(fits, near_walls(wider_rises, zeros), rises)
      weights = where(fits, near_walls(wider_weights, zeros), weights)
    end
    return face_value(flow, rises, weights), four_cells_wet
  end

  ---@param suffix string what follows "weno" in the operator's name
  ---@param result_of fun(w: Expression, value: Expression): Expression
  local function define(suffix, result_of)
    local name = "weno" .. suffix
    axis[name] = core.operator(name, function(velocity, q, ...)
      local call = conditions.call(axis, name)
      local w, at = call:velocity(velocity, q)
      if suffix == "" then
        call:name_flux(velocity, q)
      end
      local options, K = read_options(call, q, ...)
      local cells = wet.read(call, options.wet, core.location(q))

      -- The cells are chosen first, so that each face needs one reconstruction.
      local flow = { q = q, widest = K, smoothness = options.smoothness, epsilon = options.epsilon }
      function flow.upwind(f, cell, prefix)
        local is_forward = gt(w, 0)
        return named(at_cell(prefix .. "cell", cell), where(is_forward, shift(f, cell - 1 / 2), shift(f, 1 / 2 - cell)))
      end
      if flow.epsilon and axis.staggering(flow.epsilon) == axis.staggering(q) then
        flow.epsilon = where(gt(w, 0), shift(flow.epsilon, -1 / 2), shift(flow.epsilon, 1 / 2))
      end

      -- Toward a wall or a coast the order falls, so that no cell beyond it is read. Nothing crosses it.
      local pieces = at == "f" and { 0 } or {}
      local both_cells_wet = wet.on_both_sides(axis, cells, 1 / 2)
      table.insert(pieces, named("centered",
        wet.only(both_cells_wet, result_of(w, (shift(q, -1 / 2) + shift(q, 1 / 2)) / 2))))
      if cells ~= nil then
        local value, four_cells_wet = value_offshore(flow, cells, #pieces - 1)
        return near_walls(where(four_cells_wet, result_of(w, value), pieces[#pieces]), pieces)
      end
      local function of_width(width)
        core.name_call(name_of(width, flow, suffix))
        return result_of(w, face_value(flow, reconstruct(width, flow)))
      end
      for narrower = 2, K - 1 do
        table.insert(pieces, named("order" .. 2 * narrower - 1, of_width(narrower)))
      end
      return near_walls(of_width(K), pieces)
    end)
    core.note_operator(axis[name], NOTE)
  end

  define("", function(w, value)
    return w * value
  end)
  define("_value", function(_, value)
    return value
  end)
end
