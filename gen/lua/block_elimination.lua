-- Solves a banded block system in two scans, without pivoting. The scan up reduces the rows of each level until they
-- read only their own unknown and the levels above. The scan down substitutes. Entries that stay 0 are never made.
--
-- With centers and faces mixed, level k has face k and the center above it, and the top level's centers are dummies.
local core = require "tendril.core"
local checks = require "tendril.checks"
local recurrence = require "tendril.recurrence"
local repeatable = require "tendril.repeatable"
local systems = require "tendril.band_systems"

-- With m unknowns, entry o m + j - 1 of a row multiplies unknown j, o levels up.
---@alias Row { rest: Value, [integer]: Value }

---@param row Row
---@param factor Value
---@param other Row
---@param moved integer what the numbers of the other's entries gain
local function subtract(row, factor, other, moved)
  for place, entry in repeatable.next, other do
    place = place == "rest" and place or place + moved
    row[place] = row[place] and row[place] - factor * entry or -(factor * entry)
  end
end

-- The rows of a level, with 1 for their own unknown, which is left out, and 0 for the others up to that level.
---@param given Row[]
---@param reduced_below fun(levels: integer, unknown: integer): Row
---@return Row[]
local function reduce(given, reduced_below)
  local rows, m = {}, #given
  for i = 1, m do
    local row, lowest = {}, 0
    for place, entry in pairs(given[i]) do
      row[place], lowest = entry, place == "rest" and lowest or math.min(lowest, place)
    end
    for place = lowest, -1 do
      if row[place] then
        subtract(row, row[place], reduced_below(-(place // m), place % m + 1), place // m * m)
        row[place] = nil
      end
    end
    rows[i] = row
  end
  for j, row in ipairs(rows) do
    local inverse_pivot = 1 / row[j - 1]
    row[j - 1] = nil
    for place, entry in repeatable.next, row do
      row[place] = inverse_pivot * entry
    end
    for _, other in ipairs(rows) do
      if other[j - 1] then
        subtract(other, other[j - 1], row, 0)
        other[j - 1] = nil
      end
    end
  end
  return rows
end

-- Which entries the reduced rows have, far from the bottom; and for each unknown, how many levels above read its row.
-- Reducing plain numbers shows that.
---@param rows Row[]
---@return Row[] pattern, integer[] depths
local function find_pattern(rows)
  local ones, pattern, depths = {}, {}, {}
  for i, row in ipairs(rows) do
    ones[i], pattern[i], depths[i] = {}, {}, 1
    for place in pairs(row) do
      ones[i][place] = 1
    end
  end
  local states = 0
  repeat
    pattern = reduce(ones, function(levels, j)
      depths[j] = math.max(depths[j], levels)
      return pattern[j]
    end)
    local before = states
    states = 0
    for i, row in ipairs(pattern) do
      for _ in pairs(row) do
        states = states + depths[i]
      end
    end
    if states > core.max_states then
      checks.fail("couple fewer unknowns or fewer levels; in a Jacobian, frozen leaves a coupling out",
        "the elimination of %d coupled unknown%s would carry more than the limit of %d values from level to level",
        #rows, #rows == 1 and "" or "s", core.max_states)
    end
  until states == before
  return pattern, depths
end

-- A scan whose step sees what it gave for each unknown at the last depths[j] levels.
---@generic T
---@param scan function
---@param name string for generated code
---@param group Unknown[]
---@param depths integer[]
---@param initial T[]
---@param step fun(earlier: fun(levels: integer, unknown: integer): T): T[]
---@return T[]
local function scan_with_history(scan, name, group, depths, initial, step)
  local function name_of(levels, j)
    return ("%s%s_%s"):format(name, levels > 1 and levels or "", group[j].key)
  end
  local function states_from(item_of)
    local states = {}
    for j, depth in ipairs(depths) do
      for levels = 1, depth do
        states[name_of(levels, j)] = item_of(levels, j)
      end
    end
    return states
  end
  local results = scan(states_from(function(_, j) return initial[j] end), function(states)
    local latest = step(function(levels, j) return states[name_of(levels, j)] end)
    return states_from(function(levels, j) return levels == 1 and latest[j] or states[name_of(levels - 1, j)] end)
  end)
  local list = {}
  for j in ipairs(group) do
    list[j] = results[name_of(1, j)]
  end
  return list
end

---@param group Unknown[]
---@param letter Staggering of the levels
---@return Row[]
local function rows_of(group, letter)
  local rows = {}
  for i, unknown in ipairs(group) do
    local function on_level(item, dummy)
      if unknown.letter == letter then
        return item
      end
      return (core.piecewise("z", core.shift("z", systems.at_levels("c", item), 1 / 2), {}, { dummy }))
    end
    rows[i] = { rest = on_level(systems.at_levels(unknown.letter, unknown.right), 0), [i - 1] = on_level(0, 1) }
    for j, column in ipairs(group) do
      for d, entry in repeatable.next, unknown.blocks[column] or {} do
        local place = (unknown.letter == "c" and math.ceil or math.floor)(d) * #group + j - 1
        rows[i][place] = on_level(systems.within_walls(unknown, d, entry), place == i - 1 and 1 or 0)
      end
    end
  end
  return rows
end

---@param rows Row[]
---@return Expression a zero that lies where all their entries do together
local function zero_like(rows)
  local zero = core.broadcast(0, "---")
  for _, row in ipairs(rows) do
    for _, entry in repeatable.next, row do
      zero = core.broadcast(zero, core.join("solve_bands", zero, entry))
    end
  end
  return zero
end

---@param group Unknown[]
---@param rows Row[]
---@param zero Expression
---@return Row[]
local function eliminate_upward(group, rows, zero)
  local pattern, depths = find_pattern(rows)
  for _, row in ipairs(pattern) do
    for place in pairs(row) do
      row[place] = zero
    end
  end
  return scan_with_history(recurrence.scan_up, "row", group, depths, pattern, function(reduced_below)
    return reduce(rows, reduced_below)
  end)
end

---@param group Unknown[]
---@param rows Row[] reduced
---@param zero Expression
---@return Expression[]
local function substitute_downward(group, rows, zero)
  local m, depths, zeros = #rows, {}, {}
  for j in ipairs(rows) do
    depths[j], zeros[j] = 1, zero
  end
  for _, row in ipairs(rows) do
    for place in pairs(row) do
      if place ~= "rest" then
        depths[place % m + 1] = math.max(depths[place % m + 1], place // m)
      end
    end
  end
  return scan_with_history(recurrence.scan_down, "solution", group, depths, zeros, function(above)
    local values = {}
    for i, row in ipairs(rows) do
      values[i] = row.rest
      for place, entry in repeatable.next, row do
        values[i] = place == "rest" and values[i] or values[i] - entry * above(place // m, place % m + 1)
      end
    end
    return values
  end)
end

-- The unknowns read no others, and are eliminated in their order.
---@param group Unknown[]
---@return Expression[]
return function(group)
  local letter = "c"
  for _, unknown in ipairs(group) do
    letter = unknown.letter == "f" and "f" or letter
  end
  local rows = rows_of(group, letter)
  local zero = zero_like(rows)
  local values = substitute_downward(group, eliminate_upward(group, rows, zero), zero)
  for i, unknown in ipairs(group) do
    values[i] = unknown.letter == letter and values[i] or core.shift("z", values[i], -1 / 2)
  end
  return values
end
