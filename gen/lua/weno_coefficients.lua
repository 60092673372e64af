-- The coefficients of WENO reconstruction of order 2K - 1, derived from its definition (Jiang and Shu, 1996).
--
-- Cells are numbered along the flow, and cell 0, from -1/2 to 1/2, is just upwind of the face. Candidate r is the
-- polynomial whose means over cells -r to K - 1 - r are the field's. Everything is a combination of the differences
-- between neighbouring cells, so a large mean cancels nothing.

-- Chosen, not derived: the scale of the roughness, the ideal weights, and the combination that gives tau. They are
-- those of Oceananigans.jl, after Balsara and Shu (2000) and Don and Borges (2013).
local schemes = {
  [2] = { scale = 1, ideal = { 2, 1 }, tau = { 1, -1 } },
  [3] = { scale = 3, ideal = { 3, 6, 1 }, tau = { 1, 0, -1 } },
  [4] = { scale = 0.24, ideal = { 4, 18, 12, 1 }, tau = { 1, 3, -3, -1 } },
  [5] = { scale = 0.0504, ideal = { 5, 40, 60, 20, 1 }, tau = { 1, 2, -6, 2, 1 } },
}

-- The simple fraction that a computed number stands for, by continued fractions.
---@param number number
---@return number
local function snapped(number)
  local rest, top, bottom, last_top, last_bottom = number, 1, 0, 0, 1
  repeat
    local whole = math.floor(rest + 0.5)
    top, bottom, last_top, last_bottom = whole * top + last_top, whole * bottom + last_bottom, top, bottom
    rest = 1 / (rest - whole)
  until math.abs(top / bottom - number) <= 1e-13 * math.max(1, math.abs(number))
  return top / bottom
end

-- The mean of x^power over a cell.
---@return number
local function mean(power, cell)
  return ((cell + 0.5) ^ (power + 1) - (cell - 0.5) ^ (power + 1)) / (power + 1)
end

-- Gaussian elimination below the diagonal, of a matrix that needs no pivoting.
---@param rows number[][]
local function eliminate(rows)
  for pivot = 1, #rows do
    for below = pivot + 1, #rows do
      local factor = rows[below][pivot] / rows[pivot][pivot]
      for column = pivot, #rows[below] do
        rows[below][column] = rows[below][column] - factor * rows[pivot][column]
      end
    end
  end
end

-- Row p gives the coefficient of x^p in a candidate, from its `count` differences.
---@return number[][]
local function polynomial(count, first_cell)
  local rows, solution = {}, {}
  for n = 1, count do
    rows[n] = {}
    for power = 1, count do
      rows[n][power] = mean(power, first_cell + n) - mean(power, first_cell + n - 1)
      rows[n][count + power] = power == n and 1 or 0
    end
  end
  eliminate(rows)
  for power = count, 1, -1 do
    solution[power] = {}
    for n = 1, count do
      local rest = rows[power][count + n]
      for higher = power + 1, count do
        rest = rest - rows[power][higher] * solution[higher][n]
      end
      solution[power][n] = rest / rows[power][power]
    end
  end
  return solution
end

-- The roughness is a quadratic form in the coefficients. Eliminated, row p is its pth square, times the diagonal.
---@return number[][]
local function roughness_form(count)
  local rows = {}
  for p = 1, count do
    rows[p] = {}
    for q = 1, count do
      local factor = 1
      rows[p][q] = 0
      for derivative = 1, math.min(p, q) do
        factor = factor * (p - derivative + 1) * (q - derivative + 1)
        rows[p][q] = rows[p][q] + factor * mean(p + q - 2 * derivative, 0)
      end
    end
  end
  eliminate(rows)
  return rows
end

-- A combination of the polynomial's coefficients, as one of the differences.
---@param coefficients number[][]
---@param weight fun(power: integer): number
---@return number[]
local function in_differences(coefficients, weight)
  local result = {}
  for n = 1, #coefficients do
    result[n] = 0
    for power = 1, #coefficients do
      result[n] = result[n] + weight(power) * coefficients[power][n]
    end
    result[n] = snapped(result[n])
  end
  return result
end

---@class Square
---@field weight number
---@field form number[] of the differences; its least factor that is not 0 is 1 or -1

---@class Candidate
---@field rise number[] its value at the face, less the mean of cell 0, from the differences
---@field squares Square[] whose sum is its roughness
---@field ideal number
---@field tau number

---@param form number[]
---@param weight number
---@return Square
local function square_of(form, weight)
  local least = math.huge
  for _, factor in ipairs(form) do
    least = factor ~= 0 and math.min(least, math.abs(factor)) or least
  end
  for n, factor in ipairs(form) do
    form[n] = snapped(factor / least)
  end
  return { weight = weight * least ^ 2, form = form }
end

---@param K integer
---@return Candidate[]
return function(K)
  local scheme, roughness, candidates = schemes[K], roughness_form(K - 1), {}
  for r = 0, K - 1 do
    local coefficients, squares = polynomial(K - 1, -r), {}
    for p, row in ipairs(roughness) do
      squares[p] = square_of(in_differences(coefficients, function(power)
        return power < p and 0 or row[power] / row[p]
      end), scheme.scale * row[p])
      squares[p].weight = snapped(squares[p].weight * 1e3) / 1e3
    end
    local rise = in_differences(coefficients, function(power)
      return 0.5 ^ power - mean(power, 0)
    end)
    candidates[r + 1] = { rise = rise, squares = squares, ideal = scheme.ideal[r + 1], tau = scheme.tau[r + 1] }
  end
  return candidates
end
