-- solve_bands. It solves in turn the groups of unknowns that read one another. From a group it eliminates those whose
-- own block is diagonal, and gives what is left to solve_tridiagonal, or else to block elimination.
local core = require "tendril.core"
local checks = require "tendril.checks"
local eliminate_blocks = require "tendril.block_elimination"
local repeatable = require "tendril.repeatable"
local systems = require "tendril.band_systems"

---@param unknowns Unknown[]
---@param keeps fun(unknown: Unknown): any
---@return Unknown[]
local function those(unknowns, keeps)
  local kept = {}
  for _, unknown in ipairs(unknowns) do
    kept[#kept + 1] = keeps(unknown) and unknown or nil
  end
  return kept
end

---@param row Unknown
---@param column Unknown
---@return integer
local function band_count(row, column)
  local count = 0
  for _ in pairs(row.blocks[column] or {}) do
    count = count + 1
  end
  return count
end

---@param unknown Unknown
---@return Value?
local function diagonal_of(unknown)
  return (unknown.blocks[unknown] or {})[0]
end

-- An entry of a band times a value at the point that it reads.
---@param row Unknown
---@param d number
---@param entry Value
---@param item Value
---@return Value
local function product(row, d, entry, item)
  return systems.within_walls(row, d, entry * core.shift("z", item, d))
end

-- Moves a column's part of a row to the right side.
---@param row Unknown
---@param column Unknown
---@param item Value what stands for the column's unknown
local function substitute(row, column, item)
  for d, entry in repeatable.next, row.blocks[column] or {} do
    row.right = row.right - product(row, d, entry, item)
  end
  row.blocks[column] = nil
end

-- Takes an unknown whose own block is diagonal out of the other rows, and scales its row to a diagonal of 1.
---@param pivot Unknown
---@param others Unknown[]
local function eliminate(pivot, others)
  local inverse = 1 / diagonal_of(pivot)
  pivot.right, pivot.blocks[pivot] = inverse * pivot.right, nil
  for _, column in ipairs(others) do
    for far, entry in repeatable.next, pivot.blocks[column] or {} do
      local scaled = inverse * entry
      pivot.blocks[column][far] = scaled
      for _, row in ipairs(others) do
        for near, factor in repeatable.next, row.blocks[pivot] or {} do
          local bands, term = row.blocks[column] or {}, product(row, near, factor, scaled)
          local d = near + far
          row.blocks[column] = bands
          bands[d] = systems.named("schur", row.key, column.key, d, bands[d] and bands[d] - term or -term)
        end
      end
    end
  end
  for _, row in ipairs(others) do
    substitute(row, pivot, pivot.right)
  end
end

-- Elimination leaves alone a wall's row that is the identity's. Saying so spares each term its own test for the wall.
---@param row Unknown
---@param columns Unknown[]
---@param right Value as it was before
local function restore_holds(row, columns, right)
  local function held(item, at_wall)
    local low, high = row.holds[1] and { at_wall } or {}, row.holds[2] and { at_wall } or {}
    return (core.piecewise("z", systems.at_levels(row.letter, item), low, high))
  end
  for _, column in ipairs(columns) do
    for d, entry in repeatable.next, row.blocks[column] or {} do
      row.blocks[column][d] = held(entry, column == row and d == 0 and 1 or 0)
    end
  end
  row.right = held(row.right, right)
end

-- Of the unknowns whose own block is diagonal, the one whose elimination takes the fewest products (Markowitz's rule).
---@param group Unknown[]
---@return Unknown?
local function cheapest_pivot(group)
  local cheapest, least = nil, math.huge
  for _, unknown in ipairs(group) do
    if diagonal_of(unknown) and band_count(unknown, unknown) == 1 then
      local reads, is_read = -1, -1
      for _, other in ipairs(group) do
        reads, is_read = reads + band_count(unknown, other), is_read + band_count(other, unknown)
      end
      if reads * is_read < least then
        cheapest, least = unknown, reads * is_read
      end
    end
  end
  return cheapest
end

-- The groups of unknowns that read one another, each after the groups that it reads.
---@param unknowns Unknown[]
---@return Unknown[][]
local function groups_of(unknowns)
  local reached, counts, order = {}, {}, {}
  for n, start in ipairs(unknowns) do
    local found, queue = { [start] = true }, { start }
    for _, row in ipairs(queue) do
      for column in pairs(row.blocks) do
        queue[#queue + 1], found[column] = not found[column] and column or nil, true
      end
    end
    reached[n], counts[n], order[n] = found, #queue, n
  end
  table.sort(order, function(a, b) return counts[a] < counts[b] or counts[a] == counts[b] and a < b end)
  local groups, is_placed = {}, {}
  for _, n in ipairs(order) do
    if not is_placed[unknowns[n]] then
      groups[#groups + 1] = those(unknowns, function(unknown) return reached[n][unknown] and not is_placed[unknown] end)
      for _, unknown in ipairs(groups[#groups]) do
        is_placed[unknown] = true
      end
    end
  end
  return groups
end

---@param group Unknown[]
---@return Bands? the only block, if it is tridiagonal
local function tridiagonal_of(group)
  local bands = #group == 1 and group[1].blocks[group[1]] or nil
  for d in pairs(bands or {}) do
    if math.abs(d) > 1 then
      return nil
    end
  end
  return bands
end

-- An unknown with no diagonal comes last, since only the others can give it a pivot.
---@param group Unknown[]
---@return Unknown[]
local function in_pivot_order(group)
  local ordered = those(group, diagonal_of)
  if #ordered == 0 then
    checks.fail("put the equation that determines an unknown in that unknown's row",
      "solve_bands does not pivot, and %s has no band 0 in its own block", group[1].title)
  end
  local last = those(group, function(unknown) return not diagonal_of(unknown) end)
  return table.move(last, 1, #last, #ordered + 1, ordered)
end

-- Substitutes the unknowns of a list that have been found.
---@param row Unknown
---@param columns Unknown[]
local function substitute_found(row, columns)
  for _, column in ipairs(columns) do
    if column.value then
      substitute(row, column, column.value)
    end
  end
end

-- Gives each unknown its value. They read one another, and no others.
---@param group Unknown[]
---@param solve_tridiagonal fun(a: Value, b: Value, c: Value, d: Value): Expression
local function solve_group(group, solve_tridiagonal)
  local left, eliminated, rights = group, {}, {}
  for _, row in ipairs(group) do
    rights[row] = row.right
  end
  for pivot in function() return cheapest_pivot(left) end do
    left = those(left, function(unknown) return unknown ~= pivot end)
    eliminate(pivot, left)
    table.insert(eliminated, 1, pivot)
  end
  for _, row in ipairs(left) do
    if row.holds then
      restore_holds(row, left, rights[row])
    end
  end
  local bands = tridiagonal_of(left)
  if bands and bands[0] then
    local right = systems.at_levels(left[1].letter, left[1].right)
    left[1].value = solve_tridiagonal(bands[-1] or 0, bands[0], bands[1] or 0, right)
  elseif #left > 0 then
    left = in_pivot_order(left)
    for n, item in ipairs(eliminate_blocks(left)) do
      left[n].value = item
    end
  end
  for _, pivot in ipairs(eliminated) do
    substitute_found(pivot, group)
    pivot.value = pivot.right
  end
end

---@param solve_tridiagonal function
---@return function solve_bands
---@return function with_holds which also takes the holds of the rows, by their keys
return function(solve_tridiagonal)
  ---@param A table
  ---@param r Value|table<any, Value>
  ---@param promises? { dominant: boolean? }
  ---@param holds table<any, [boolean, boolean]>
  ---@return Expression|table<any, Expression>
  local function with_holds(A, r, promises, holds)
    promises = checks.options("solve_bands", promises, { "dominant" }, "{ dominant = true }")
    checks.flag("dominant", promises.dominant)
    local unknowns, solution = systems.read(A, r), {}
    for _, group in ipairs(groups_of(unknowns)) do
      for _, row in ipairs(group) do
        row.holds = holds[row.key]
        substitute_found(row, unknowns)
      end
      solve_group(group, function(a, b, c, d) return solve_tridiagonal(a, b, c, d, promises) end)
    end
    for _, unknown in ipairs(unknowns) do
      solution[unknown.key] = systems.at_levels(unknown.letter, unknown.value)
    end
    return type(r) == "table" and solution or solution.x
  end
  return core.operator("solve_bands", function(A, r, promises) return with_holds(A, r, promises, {}) end), with_holds
end
