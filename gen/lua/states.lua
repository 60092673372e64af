-- The states of a scan or a loop as a script sees them: one value, a list, or a table with names. To the graph they are
-- a list of numbers, in which a test is 1 or 0.
local core = require "tendril.core"
local checks = require "tendril.checks"
local repeatable = require "tendril.repeatable"

---@class State
---@field title string in messages: 2, or 'q.ice'
---@field path? any[] the keys that lead to a named one
---@field is_test boolean
---@field is_carried boolean

---@class States
---@field [integer] State
---@field name string of the scan or the loop
---@field noun "step"|"body"
---@field initial Value[]
---@field names? string[] for generated code, if the script has named them
local States = {}
States.__index = States

---@param item any an expression, a number, a test or a boolean
---@return Value
local function as_number(item)
  if type(item) == "boolean" then
    return item and 1 or 0
  end
  return checks.is_test(item) and core.pointwise.where(item, 1, 0) or item
end

---@param path any[]
---@return string
local function title_of(path)
  local title = ""
  for n, key in ipairs(path) do
    title = title .. (type(key) ~= "string" and "[%s]" or n > 1 and ".%s" or "%s"):format(key)
  end
  return "'" .. title .. "'"
end

-- What a table and the tables in it hold, in the order of the keys.
---@param holder table
---@param owner string what was given the table, or returned it
---@return { path: any[], title: string, item: any }[]
local function leaves_of(holder, owner)
  local leaves = {}
  local function walk(branch, path)
    if #path == checks.deepest_table then
      checks.fail("look for a table that holds itself", "the tables of %s are nested deeper than the limit of %d",
        owner, checks.deepest_table)
    end
    for key, item in repeatable.next, branch do
      local longer = { table.unpack(path) }
      longer[#path + 1] = key
      if type(item) == "table" then
        walk(item, longer)
      else
        leaves[#leaves + 1] = { path = longer, title = title_of(longer), item = item }
      end
    end
  end
  walk(holder, {})
  return leaves
end

---@param state State
---@param initial Value
function States:add(state, initial)
  self[#self + 1], self.initial[#self + 1] = state, initial
  if state.path then
    self.names[#self] = state.title:gsub("[^%w_]+", " "):match("^ (.-) ?$"):gsub(" ", "_")
  end
end

-- The arguments of the script's function, or the results of the scan or the loop.
---@param values Expression[] one for each state
---@param only_carried? boolean
---@return any ...
function States:present(values, only_carried)
  local shown = {}
  for n, state in ipairs(self) do
    if state.is_carried or not only_carried then
      local holder, path = shown, state.path or { n }
      for depth = 1, #path - 1 do
        holder[path[depth]] = holder[path[depth]] or {}
        holder = holder[path[depth]]
      end
      holder[path[#path]] = values[n]
      if state.is_test then
        holder[path[#path]] = core.pointwise.gt(values[n], 0)
      end
    end
  end
  if self.names then
    return shown
  end
  return table.unpack(shown)
end

-- Puts a returned table in the order of the states. A step's other keys become states that nothing reads.
---@param results { n: integer, [integer]: any }
---@param owner string
---@return any[]
function States:in_order(results, owner)
  if results.n ~= 1 or type(results[1]) ~= "table" then
    checks.fail("return one table, with a key for each state", "%s returns %s, but its states have names", owner,
      results.n > 1 and results.n .. " values" or checks.describe(results[1]))
  end
  local places, list, others = {}, {}, {}
  for n, state in ipairs(self) do
    places[state.title] = n
  end
  for _, leaf in ipairs(leaves_of(results[1], owner)) do
    if places[leaf.title] then
      list[places[leaf.title]] = leaf.item
    else
      others[#others + 1] = leaf
    end
  end
  for n, state in ipairs(self) do
    if list[n] == nil then
      checks.fail("return the new value of each state, even if that is its old one; check the spelling",
        "%s returns nothing for its state %s", owner, state.title)
    end
  end
  for _, leaf in ipairs(others) do
    if self.noun == "body" then
      checks.fail("give it an initial value, which is its result if the loop makes no turn",
        "%s returns %s, which is not one of its states", owner, leaf.title)
    end
    self:add({ title = leaf.title, path = leaf.path, is_test = checks.is_test(leaf.item), is_carried = false }, 0)
    list[#self] = leaf.item
  end
  return list
end

-- Calls the step or the body, and gives what each state becomes. There may be more states afterwards.
---@param fn function
---@param values Expression[]
---@return Value[]
function States:advance(fn, values)
  local owner = ("the %s of %s"):format(self.noun, self.name)
  local results = table.pack(fn(self:present(values, true)))
  if self.names then
    results = self:in_order(results, owner)
  elseif results.n ~= #self then
    checks.fail("return the new value of each state, in order, and not in a table",
      "%s returns %d value%s, but has %d state%s", owner, results.n, results.n == 1 and "" or "s", #self,
      #self == 1 and "" or "s")
  end
  local numbers = {}
  for n, state in ipairs(self) do
    local role = ("result %s of %s"):format(state.title, owner)
    if state.is_test and not checks.is_test(results[n]) then
      checks.fail("return a test, or start from a number", "%s is %s, but that state starts as a test", role,
        checks.describe(results[n]))
    elseif not state.is_test and not checks.is_value(results[n]) then
      checks.fail(checks.is_test(results[n]) and "start from false to carry a test, or return where(test, 1, 0)"
        or "return an expression or a number", "%s is %s", role, checks.describe(results[n]))
    end
    core.check_usable(results[n], role)
    numbers[n] = as_number(results[n])
  end
  return numbers
end

---@param name string
---@param noun "step"|"body"
---@param initial any what the script gave
---@param example string a fix
---@return States
return function(name, noun, initial, example)
  local list = type(initial) == "table" and initial or { initial }
  local keys, has_names = 0, false
  for key in next, list do
    keys, has_names = keys + 1, has_names or type(key) == "string"
  end
  if has_names and list[1] ~= nil then
    checks.fail("give each state a name, or none", "only some of the states of %s have names", name)
  end
  local leaves = has_names and leaves_of(list, name) or {}
  local states = setmetatable({ name = name, noun = noun, initial = {}, names = leaves[1] and {} }, States)
  for n = 1, leaves[1] and #leaves or math.max(keys, 1) do
    local leaf = leaves[n] or { title = tostring(n), item = list[n] }
    local role = ("initial value %s of %s"):format(leaf.title, name)
    if not checks.is_value(leaf.item) and not checks.is_test(leaf.item) then
      checks.fail(example, "%s must be an expression, a number or a test, but is %s", role, checks.describe(leaf.item))
    end
    core.check_usable(leaf.item, role)
    states:add({ title = leaf.title, path = leaf.path, is_test = checks.is_test(leaf.item), is_carried = true },
      as_number(leaf.item))
  end
  return states
end
