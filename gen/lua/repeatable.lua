-- Stand-ins for the functions of Lua whose results change from run to run, since generated code must not.
local core = require "tendril.core"
local checks = require "tendril.checks"

local repeatable = {}

math.randomseed(0)
local seed = math.randomseed

---@param x? integer
---@param y? integer
function math.randomseed(x, y) -- luacheck: ignore 122
  return seed(x or 0, y or 0)
end

-- For each table that is being walked: its keys in order, and the place of each.
local walks = setmetatable({}, { __mode = "k" })

---@param t table
---@param previous any which counts as a key even if the walk has cleared it
---@return { keys: any[], places: table<any, integer> }
local function start_walk(t, previous)
  local keys, places = {}, {}
  for key in next, t do
    keys[#keys + 1] = key
  end
  if rawget(t, previous) == nil then
    keys[#keys + 1] = previous
  end
  keys = core.sort_keys(keys)
  for place, key in ipairs(keys) do
    places[key] = place
  end
  return { keys = keys, places = places }
end

---@param t table
---@param previous any
function repeatable.next(t, previous)
  checks.table("next", t)
  if previous == nil then
    walks[t] = nil
    local key = core.first_key(t)
    if key == nil then
      return nil
    end
    return key, rawget(t, key)
  end
  if not walks[t] or not walks[t].places[previous] then
    walks[t] = start_walk(t, previous)
  end
  local keys = walks[t].keys
  for place = walks[t].places[previous] + 1, #keys do
    if rawget(t, keys[place]) ~= nil then
      return keys[place], rawget(t, keys[place])
    end
  end
  return nil
end

---@param t table
function repeatable.pairs(t)
  local step, state, first = pairs(t)
  if step == next then
    checks.table("pairs", state)
    step = repeatable.next
  end
  return step, state, first
end

-- Lua's sort takes pivots from the clock, and so shuffles equal items. This is a merge sort, which keeps their order.
---@param list any[]
---@param precedes? fun(a: any, b: any): boolean
function table.sort(list, precedes) -- luacheck: ignore 122
  checks.table("table.sort", list)
  precedes = precedes or function(a, b)
    return a < b
  end
  local count, width = #list, 1
  while width < count do
    for first = 1, count - width, 2 * width do
      local lower, taken = table.move(list, first, first + width - 1, 1, {}), 0
      local upper, last = first + width, math.min(first + 2 * width - 1, count)
      for place = first, last do
        if taken == width then
          break
        elseif upper <= last and precedes(list[upper], lower[taken + 1]) then
          list[place], upper = list[upper], upper + 1
        else
          list[place], taken = lower[taken + 1], taken + 1
        end
      end
    end
    width = 2 * width
  end
end

-- As Lua's, without addresses.
---@return string
function repeatable.tostring(item)
  local text = tostring(item)
  return type(item) == "string" and text or (text:gsub(": 0x%x+$", ""))
end

local format = string.format

---@param pattern string
---@return string
string.format = core.pinned(function(pattern, ...) -- luacheck: ignore 122
  if type(pattern) == "string" and pattern:gsub("%%%%", ""):find("%%[-%d]*p") then
    checks.fail("use %s", "an address, as %%p gives, changes from run to run")
  end
  local items = table.pack(...)
  for n = 1, items.n do
    local kind = type(items[n])
    if kind == "table" or kind == "function" or kind == "thread" then
      items[n] = repeatable.tostring(items[n])
    end
  end
  return (format(pattern, table.unpack(items, 1, items.n)))
end)

function repeatable.print(...)
  local words = table.pack(...)
  for n = 1, words.n do
    words[n] = repeatable.tostring(words[n])
  end
  core.write_message(table.concat(words, "\t") .. "\n")
end

---@param action? string
function repeatable.collectgarbage(action, ...)
  if action == "count" then
    checks.fail("remove it", "the memory in use changes from run to run")
  end
  return collectgarbage(action, ...)
end

-- A finaliser runs at an unknown time, and beyond the reach of the limit on time.
---@param t table
---@param metatable? table
---@return table
function repeatable.setmetatable(t, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    checks.fail("remove it", "a script cannot have a __gc metamethod")
  end
  return setmetatable(t, metatable)
end

return repeatable
