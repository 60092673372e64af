-- Scans and loops that read a state at other indices of a dimension, as in s / n.sum(s). The indices cannot then take
-- their turns one after another, so each gets a state of its own, and the script's function sees those joined.
local core = require "tendril.core"
local checks = require "tendril.checks"

---@param item Value
---@param dimension Dimension
---@return boolean
local function has(item, dimension)
  for _, own in ipairs(core.dimensions(item)) do
    if own == dimension then
      return true
    end
  end
  return false
end

-- The value that is values[start + index] at each index from `low` to `high`.
---@param dimension Dimension
---@param values Expression[]
---@param start integer
---@param low integer
---@param high integer
---@return Expression
local function choice(dimension, values, start, low, high)
  if low == high then
    return values[start + low]
  end
  local middle = (low + high) // 2
  return core.pointwise.where(core.pointwise.le(dimension.index, middle), choice(dimension, values, start, low, middle),
    choice(dimension, values, start, middle + 1, high))
end

local coupling = {}

---@type table<Dimension, boolean> those along which the states of an open scan or loop are apart
local is_apart = {}

-- d.sum(f), d.min(f) or d.max(f). Over states that are apart it has no loop, which would have to search for each.
---@param f Expression
---@param dimension Dimension
---@param fold "sum"|"min"|"max"
---@return Expression
function coupling.fold(f, dimension, fold)
  if not is_apart[dimension] or not has(f, dimension) or core.depth(f) == 0 then
    return (core.fold(f, dimension, fold))
  end
  local result = ({ sum = 0, min = math.huge, max = -math.huge })[fold]
  for index = 0, dimension.size - 1 do
    local term = core.at(dimension.name .. "." .. fold, f, { [dimension] = index })
    result = fold == "sum" and result + term or core.pointwise[fold](result, term)
  end
  return result
end

---@param it Recurrence
---@param dimension Dimension
---@return Recurrence apart in which no state starts with the dimension
---@return fun(values: Expression[]): Expression[] joined gives the states of `it` from those of `apart`
function coupling.take_apart(it, dimension)
  local name, size, is_split, count = it.states.name, dimension.size, {}, 0
  if it.states.noun == "body" and has(it.closing, dimension) then
    checks.fail(("use one count, such as %s.max(count)"):format(dimension.name),
      "this loop couples the indices of '%s', so its count cannot differ between them", dimension.name)
  end
  local states = { name = name, noun = it.states.noun, names = {} }
  for n, item in ipairs(it.initial) do
    is_split[n] = has(item, dimension)
    local stem = it.states.names and it.states.names[n] or "state"
    for index = 0, math.min(is_split[n] and size or 1, core.max_states) - 1 do
      states[#states + 1], states.names[#states + 1] = it.states[n], is_split[n] and stem .. "_" .. index or stem
    end
    count = count + (is_split[n] and size or 1)
  end
  if count > core.max_states then
    checks.fail("couple fewer of them, or call the kernel in a loop of the host's",
      "%s couples the indices of '%s', and so has %d states, which is more than the limit of %d", name, dimension.name,
      count, core.max_states)
  end

  local function split(values)
    local parts = {}
    for n, item in ipairs(values) do
      for index = 0, is_split[n] and size - 1 or 0 do
        local is_indexed = is_split[n] and has(item, dimension)
        parts[#parts + 1] = is_indexed and core.at(name, item, { [dimension] = index }) or item
      end
    end
    return parts
  end

  local function joined(parts)
    local values, start = {}, 1
    for n, splits in ipairs(is_split) do
      values[n] = splits and core.spread(choice(dimension, parts, start, 0, size - 1), dimension.index) or parts[start]
      start = start + (splits and size or 1)
    end
    return values
  end

  local function advance(parts)
    local before = is_apart[dimension]
    is_apart[dimension] = true
    local _ <close> = setmetatable({}, { __close = function() is_apart[dimension] = before end })
    return split(it.advance(joined(parts)))
  end

  local apart = { states = states, initial = split(it.initial), advance = advance, closing = it.closing }
  apart.stops = it.stops and not is_split[#is_split] -- a loop cannot leave for some of its indices
  return apart, joined
end

return coupling
