-- Scans and loops. A state lies wherever its function's result does, and has its dimensions. So the function is called
-- until those settle.
local core = require "tendril.core"
local checks = require "tendril.checks"
local coupling = require "tendril.coupling"
local new_states = require "tendril.states"
local stopping = require "tendril.stopping"

local MOST_GUESSES = 100
local MOST_NESTED_TURNS = 10000000

---@class Recurrence
---@field states States
---@field initial Value[]
---@field fn function the script's step or body
---@field advance fun(states: Expression[]): Value[]
---@field stops? boolean its last state is its last turn
---@field closing Value|"bottom"|"top" the count of a loop, or the wall that a scan starts from

---@param location string
---@param letter Staggering
---@return string
local function with_z(location, letter)
  return location:sub(1, 2) .. letter
end

-- Where a state must lie to hold a value as well. Nil if one is at centers and the other at faces.
---@param location string
---@param item Value
---@return string?
local function widened(location, item)
  local letters, other = {}, core.location(item)
  for n = 1, 3 do
    local a, b = location:sub(n, n), other:sub(n, n)
    if a ~= b and a ~= "-" and b ~= "-" then
      return nil
    end
    letters[n] = a == "-" and b or a
  end
  return table.concat(letters)
end

-- All the states of a scan climb the same levels.
---@param it Recurrence
---@param locations string[]
local function align_levels(it, locations)
  local letters = table.concat(locations):gsub("..(.)", "%1")
  local letter = letters:match("[cf]")
  if not letter then
    core.lacks_levels(true)
    checks.fail('use a field in it, or start from a value with a location, such as broadcast(0, "--c")',
      "the step of %s returns nothing at centers or faces along z, so there are no levels to scan", it.states.name)
  elseif letters:find(letter == "c" and "f" or "c") then
    checks.fail("write one scan for each, or move a value with interp",
      "the step of %s mixes centers and faces: state %s is at centers, and state %s at faces", it.states.name,
      it.states[letters:find("c")].title, it.states[letters:find("f")].title)
  end
  for n, location in ipairs(locations) do
    locations[n] = with_z(location, letter)
  end
end

-- Where the states must lie to hold what the function returned.
---@param it Recurrence
---@param locations string[]
---@param results Value[]
---@return string[]
local function locations_after(it, locations, results)
  local states, after = it.states, {}
  for n, result in ipairs(results) do
    after[n] = widened(locations[n] or "---", result)
    if not after[n] then
      checks.fail("move one of them with interp",
        'the %s of %s mixes centers and faces: state %s is at "%s", but becomes a value at "%s"', states.noun,
        states.name, states[n].title, locations[n], core.location(result))
    end
  end
  if states.noun == "step" then
    align_levels(it, after)
  end
  return after
end

-- Calls the function with states at these locations. Returns the results; or else better locations, and perhaps a
-- dimension whose indices the function couples.
---@param it Recurrence
---@param locations string[]
---@return Expression[]?, string[], Dimension?
local function attempt(it, locations)
  local values = {}
  for n, location in ipairs(locations) do
    values[n] = core.broadcast(it.initial[n], location)
  end
  local states = core.enter(it.states.noun == "step", values, it.fn, it.states.names)
  local _ <close> = setmetatable({}, { __close = core.leave })
  local results = it.advance(states)
  local after = locations_after(it, locations, results)
  local has_grown = table.concat(after) ~= table.concat(locations)
  for n in ipairs(after) do
    local before = #core.dimensions(it.initial[n])
    it.initial[n] = core.spread(it.initial[n], results[n])
    has_grown = has_grown or #core.dimensions(it.initial[n]) > before
  end
  if has_grown then
    return nil, after
  elseif core.coupled() then
    return nil, after, core.coupled()
  end
  for n, location in ipairs(locations) do
    values[n] = core.spread(core.broadcast(results[n], location), states[n])
  end
  return core.finish(states, values, it.closing, it.stops), after
end

-- An operator refuses a state that started as a number or a surface, before the body can say where it lies. So such
-- states are tried at centers and at faces, as few of them as will do.
---@param it Recurrence
---@param locations string[]
---@return Expression[]?, string[], Dimension?
local function attempt_with_guesses(it, locations)
  local guesses, tried = { { locations = locations, last = 0 } }, 0
  while tried < math.min(#guesses, MOST_GUESSES) do
    tried = tried + 1
    local guess = guesses[tried]
    local worked, results, after, coupled = pcall(attempt, it, guess.locations)
    local lacked_levels = core.lacks_levels(false)
    if worked then
      return results, after, coupled
    elseif lacked_levels then
      for n = guess.last + 1, #locations do
        for letter in (locations[n]:sub(3) == "-" and "cf" or ""):gmatch(".") do
          local copy = { table.unpack(guess.locations) }
          copy[n] = with_z(copy[n], letter)
          guesses[#guesses + 1] = { locations = copy, last = n }
        end
      end
    end
  end
  return attempt(it, locations) -- for its error, at the line that caused it
end

---@param it Recurrence
---@return Expression[] results
---@return Expression own one of the results of the graph's scan or loop
local function settle(it)
  local locations = {}
  for n, item in ipairs(it.initial) do
    locations[n] = core.location(item)
  end
  local results, coupled
  results, locations, coupled = (it.states.noun == "body" and attempt_with_guesses or attempt)(it, locations)
  while not results and not coupled do
    results, locations, coupled = attempt(it, locations)
  end
  if results then
    return results, results[1]
  end
  for n, location in ipairs(locations) do
    it.initial[n] = core.broadcast(it.initial[n], location)
  end
  local apart, joined = coupling.take_apart(it, coupled)
  local parts, own = settle(apart)
  return joined(parts), own
end

---@param states States
---@param initial Value[]
---@param fn function
---@param closing Value|"bottom"|"top"
---@return Recurrence
local function new_recurrence(states, initial, fn, closing)
  local function advance(values)
    return states:advance(fn, values)
  end
  return { states = states, initial = initial, fn = fn, advance = advance, closing = closing }
end

---@param name string
---@param initial any
---@param fn function
---@return States
local function checked_states(name, initial, fn, ...)
  local count_first = name == "iterate" and "n, " or ""
  local example = ("write %s(%s{ 0, 0 }, function(a, b) return ..., ... end)"):format(name, count_first)
  if type(fn) ~= "function" or select("#", ...) > 0 then
    checks.fail(example, "the argument of %s after the initial values must be a function, %s", name,
      name == "iterate" and "with only a table of options after it" or "and the last")
  end
  return new_states(name, name == "iterate" and "body" or "step", initial, example)
end

local recurrence = {}

for name, start in pairs({ scan_up = "bottom", scan_down = "top" }) do
  ---@param initial Value|table
  ---@param step function
  ---@return Expression|table ...
  recurrence[name] = function(initial, step, ...)
    local states = checked_states(name, initial, step, ...)
    return states:present((settle(new_recurrence(states, states.initial, step, start))))
  end
end

-- An open loop. Its turns are multiplied by those of the loops that it runs in.
---@class Nest
---@field turns Value those that it makes
---@field most number those that it may make
---@field depth integer how many scans and loops are open in its body
---@field outer Nest?

---@type Nest
local nest = { turns = 1, most = 1, depth = 0 }

-- A column whose count is NaN or beyond a limit does not loop, and its results are NaN.
---@param around Nest what this loop runs in
---@param count Value
---@param states States
---@param body function
---@param stop? function
---@return Expression[]
local function loop_in(around, count, states, body, stop)
  local outer, initial, le, where = nest, states.initial, core.pointwise.le, core.pointwise.where
  local is_in_range
  if type(count) ~= "number" then
    is_in_range = le(count, core.max_turns)
  end
  local most = around.most * (type(count) == "number" and count or core.max_turns) + 0.0
  if most > MOST_NESTED_TURNS then
    local turns = around.turns * count
    if type(turns) ~= "number" then
      is_in_range = le(count, core.max_turns) & le(turns, MOST_NESTED_TURNS)
    elseif turns > MOST_NESTED_TURNS then
      checks.fail("use smaller counts", "these nested loops make %.0f turns, but the limit is %d", turns,
        MOST_NESTED_TURNS)
    end
  end
  if is_in_range ~= nil then
    initial = { table.unpack(initial) }
    for n, item in ipairs(initial) do
      core.join("the count of iterate", count, item)
      initial[n] = core.checks_count(where(is_in_range, item, 0 / 0))
    end
    count = core.named((core.name_of(count) or "count") .. "_if_in_range", where(is_in_range, count, 0))
  end
  nest = { turns = around.turns * count, most = most, depth = core.depth() + 1, outer = outer }
  local _ <close> = setmetatable({}, { __close = function() nest = outer end })
  local it = new_recurrence(states, initial, body, count)
  if not stop then
    return (settle(it))
  end
  local plain = stopping.plain(it, stop)
  return (settle(stopping.leaving(it, stop, plain, settle(plain))))
end

-- The innermost open loop on whose states a value depends.
---@param item Value
---@return Nest
local function nest_of(item)
  local found = nest
  while found.depth > core.depth(item) do
    found = found.outer
  end
  return found
end

-- Whether a test of the open loops' turns would leave the count and the states at their own locations.
---@param count Value
---@param initial Value[]
---@return boolean
local function suits_nest(count, initial)
  for _, item in ipairs(initial) do
    local own = widened(core.location(item), count)
    if own and widened(own, nest.turns) ~= own then
      return false
    end
  end
  return true
end

---@param count Value
---@param initial Value|table
---@param body function
---@param options? { stop: function }
---@return Expression|table ...
function recurrence.iterate(count, initial, body, options, ...)
  checks.value("iterate", 1, count)
  local states = checked_states("iterate", initial, body, ...)
  local stop = stopping.test_in(options)
  if core.location(count):sub(3) ~= "-" then
    checks.fail("reduce it to one number for each column, as with column_max",
      'the count of iterate must be a number, a scalar or a surface, but is at "%s"', core.location(count))
  elseif type(count) == "number" then
    if count ~= count or count > core.max_turns then
      checks.fail("use a smaller count", "the count of iterate is %s, but the limit is %d",
        count ~= count and "NaN" or count, core.max_turns)
    end
    count = math.floor(math.max(count, 0))
  end
  if suits_nest(count, states.initial) then
    return states:present(loop_in(nest, count, states, body, stop))
  end
  -- A loop that uses no state of another is taken out of it, and may lie elsewhere. Only its body can tell.
  local results = loop_in(nest_of(0), count, states, body, stop)
  local around = nest_of(results[1])
  return states:present(around.outer and loop_in(around, count, states, body, stop) or results)
end

return recurrence
