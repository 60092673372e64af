-- WENO-Z fluxes (Borges and others, 2008), as Oceananigans.jl has them; see docs/operators.md.
local core = require "tendril.core"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local derive = require "tendril.weno_coefficients"

local pointwise, named = core.pointwise, core.named
local abs, gt, min, where = pointwise.abs, pointwise.gt, pointwise.min, pointwise.where

local EPSILON = 9.99999993922529e-9 -- 1e-8, as f32 has it

-- In f32 the square of a greater ratio could overflow. A candidate that smooth is as good as any smoother one.
local GREATEST_SINGLE_RATIO = 1e12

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

-- The value at the face, of order 2K - 1.
---@param K integer
---@param upwind fun(cell: integer): Expression
---@param prefix string of the names of its values
---@return Expression
local function reconstruct(K, upwind, prefix)
  derived[K] = derived[K] or derive(K)
  local rises, roughnesses, tau_factors, weighted_rises, weights = {}, {}, {}, {}, {}
  for cell = 1 - K, K - 2 do
    rises[#rises + 1] = named(at_cell("rise", cell), upwind(cell + 1) - upwind(cell))
  end
  local unit = derived[K][1].squares[1].weight -- only ratios of roughness matter, and this saves products
  for r, candidate in ipairs(derived[K]) do
    local terms = { EPSILON / unit } -- which cancels in tau
    for n, square in ipairs(candidate.squares) do
      local bend = named(("%sbend%d%c"):format(prefix, r - 1, 96 + n), combine(square.form, rises, K - r, 1))
      terms[n + 1] = square.weight / unit * bend * bend
    end
    roughnesses[r], tau_factors[r] = named(prefix .. "beta" .. r - 1, sum(terms)), candidate.tau
  end
  local tau = named(prefix .. "tau", abs(combine(tau_factors, roughnesses, 0, 1)))
  for r, candidate in ipairs(derived[K]) do
    local ratio = named(prefix .. "ratio" .. r - 1,
      core.by_precision({ f32 = min(tau / roughnesses[r], GREATEST_SINGLE_RATIO), f64 = tau / roughnesses[r] }))
    local weight = named(prefix .. "weight" .. r - 1, 1 + ratio * ratio)
    weighted_rises[r] = weight * combine(candidate.rise, rises, K - r, candidate.ideal)
    table.insert(weights, 1, candidate.ideal * weight) -- the last has no factor, so each other fuses with its sum
  end
  return upwind(0) + named(prefix .. "rises", sum(weighted_rises)) / named(prefix .. "weights", sum(weights))
end

---@param given? { order: integer? }
---@return integer
local function half_width(given, ...)
  if select("#", ...) > 0 or (given ~= nil and type(given) ~= "table") then
    checks.fail("write weno(w, q, { order = 5 })", "the last argument of weno must be a table")
  end
  checks.keys("weno", given or {}, { "order" }, "{ order = 5 }")
  local order = given and given.order or 5
  local K = type(order) == "number" and ({ [3] = 2, [5] = 3, [7] = 4, [9] = 5 })[order]
  if not K then
    checks.fail("use 3, 5, 7 or 9", "the order of weno cannot be %s",
      type(order) == "number" and order or checks.describe(order))
  end
  return K
end

-- Adds the operator to an axis.
---@param axis Axis
return function(axis)
  local shift = axis.shift

  axis.weno = core.operator("weno", function(velocity, q, ...)
    local call = conditions.call(axis, "weno")
    local w, at = call:velocity(velocity, q)
    local K = half_width(...)

    -- The cells are chosen first, so that each face needs one reconstruction.
    local is_forward = gt(w, 0)
    local function upwind(cell)
      return named(at_cell("cell", cell), where(is_forward, shift(q, cell - 1 / 2), shift(q, 1 / 2 - cell)))
    end

    -- Toward a wall the order falls, so that no cell beyond it is read. Nothing crosses the wall itself.
    local pieces = at == "f" and { 0 } or {}
    table.insert(pieces, w * ((shift(q, -1 / 2) + shift(q, 1 / 2)) / 2))
    for narrower = 2, K - 1 do
      table.insert(pieces, w * reconstruct(narrower, upwind, ("order%d_"):format(2 * narrower - 1)))
    end
    return axis.piecewise(w * reconstruct(K, upwind, ""), { [axis.sides[1]] = pieces, [axis.sides[2]] = pieces })
  end)
end
