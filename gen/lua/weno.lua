-- WENO-Z fluxes (Borges and others, 2008), as Oceananigans.jl has them; see docs/operators.md.
local core = require "tendril.core"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local derive = require "tendril.weno_coefficients"

local pointwise = core.pointwise
local abs, gt, min, where = pointwise.abs, pointwise.gt, pointwise.min, pointwise.where

local EPSILON = 9.99999993922529e-9 -- 1e-8, as f32 has it

-- In f32 the square of a greater ratio could overflow. A candidate that smooth is as good as any smoother one.
local GREATEST_SINGLE_RATIO = 1e12

---@type table<integer, Candidate[]>
local derived = {}

-- The sum of factors[n] * terms[skipped + n].
---@param factors number[]
---@param terms Expression[]
---@param skipped integer
---@return Expression
local function combine(factors, terms, skipped)
  local sum
  for n, factor in ipairs(factors) do
    if factor ~= 0 and sum then
      sum = factor > 0 and sum + factor * terms[skipped + n] or sum - -factor * terms[skipped + n]
    elseif factor ~= 0 then
      sum = factor == -1 and -terms[skipped + n] or factor * terms[skipped + n]
    end
  end
  return sum
end

-- The value at the face, of order 2K - 1.
---@param K integer
---@param upwind fun(cell: integer): Expression
---@return Expression
local function reconstruct(K, upwind)
  derived[K] = derived[K] or derive(K)
  local rises, roughnesses, tau_factors = {}, {}, {}
  for cell = 1 - K, K - 2 do
    local rise = upwind(cell + 1) - upwind(cell)
    rises[#rises + 1] = rise
  end
  local unit = derived[K][1].squares[1].weight -- only ratios of roughness matter, and this saves products
  for r, candidate in ipairs(derived[K]) do
    local roughness = EPSILON / unit -- which cancels in tau
    for _, square in ipairs(candidate.squares) do
      local bend = combine(square.form, rises, K - r)
      roughness = roughness + square.weight / unit * bend * bend
    end
    roughnesses[r], tau_factors[r] = roughness, candidate.tau
  end
  local tau = abs(combine(tau_factors, roughnesses, 0))
  local weighted_rise, weights
  for r, candidate in ipairs(derived[K]) do
    local exact_ratio = tau / roughnesses[r]
    local ratio = core.by_precision({ f32 = min(exact_ratio, GREATEST_SINGLE_RATIO), f64 = exact_ratio })
    local weight, factors = 1 + ratio * ratio, {}
    for n, factor in ipairs(candidate.rise) do
      factors[n] = candidate.ideal * factor
    end
    local rise = weight * combine(factors, rises, K - r)
    weighted_rise = weighted_rise and weighted_rise + rise or rise
    weights = weights and weights + candidate.ideal * weight or candidate.ideal * weight
  end
  return upwind(0) + weighted_rise / weights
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

  axis.weno = core.operator("weno", function(w, q, ...)
    local call = conditions.call(axis, "weno")
    local at = call:column(1, w)
    call:column(2, q, at == "f" and "c" or "f")
    local K = half_width(...)

    -- The cells are chosen first, so that each face needs one reconstruction.
    local is_forward = gt(w, 0)
    local function upwind(cell)
      local upwind_value = where(is_forward, shift(q, cell - 1 / 2), shift(q, 1 / 2 - cell))
      return upwind_value
    end

    -- Toward a wall the order falls, so that no cell beyond it is read. Nothing crosses the wall itself.
    local pieces = at == "f" and { 0 } or {}
    table.insert(pieces, w * ((shift(q, -1 / 2) + shift(q, 1 / 2)) / 2))
    for narrower = 2, K - 1 do
      table.insert(pieces, w * reconstruct(narrower, upwind))
    end
    return axis.piecewise(w * reconstruct(K, upwind), { [axis.sides[1]] = pieces, [axis.sides[2]] = pieces })
  end)
end
