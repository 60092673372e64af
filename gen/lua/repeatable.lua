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

local type_order = { number = 1, string = 2, boolean = 3, userdata = 4 }

-- Numbers, strings, booleans, then expressions in the order they were made.
---@return boolean
local function precedes(a, b)
  local a_order, b_order = type_order[type(a)] or 5, type_order[type(b)] or 5
  if a_order ~= b_order then
    return a_order < b_order
  elseif a_order <= 2 then
    return a < b
  elseif a_order == 3 then
    return b and not a
  elseif a_order == 4 then
    return core.inspect(a) < core.inspect(b)
  elseif not rawequal(a, b) then
    checks.fail("keep them in a list, and use ipairs", "keys that are tables or functions have no repeatable order")
  end
  return false
end

---@param t table
---@return any[]
local function sorted_keys(t)
  local keys = {}
  for key in next, t do
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end

-- The first key from the given place on that still has a value, that value, and the place.
---@param t table
---@param keys any[]
---@param first integer
local function live_entry(t, keys, first)
  for place = first, #keys do
    local item = rawget(t, keys[place])
    if item ~= nil then
      return keys[place], item, place
    end
  end
  return nil, nil, #keys
end

---@param t table
function repeatable.pairs(t)
  local step, state, first = pairs(t)
  if step ~= next then
    return step, state, first
  end
  checks.table("pairs", t)
  local keys, place = sorted_keys(state), 0
  return function()
    local key, item
    key, item, place = live_entry(state, keys, place + 1)
    return key, item
  end, state, nil
end

-- For each table that next is walking: its keys, and the place of each.
local walks = setmetatable({}, { __mode = "k" })

---@param t table
---@param previous any
function repeatable.next(t, previous)
  checks.table("next", t)
  if previous == nil then
    walks[t] = nil
    local least = next(t)
    for key in next, t do
      if (type_order[type(key)] or type_order[type(least)]) and precedes(key, least) then
        least = key
      end
    end
    return least, rawget(t, least == nil and 1 or least)
  end
  local walk = walks[t]
  if not walk or not walk.places[previous] then
    walk = { keys = sorted_keys(t), places = {} }
    if rawget(t, previous) == nil then -- it was cleared during the walk
      walk.keys[#walk.keys + 1] = previous
      table.sort(walk.keys, precedes)
    end
    for place, key in ipairs(walk.keys) do
      walk.places[key] = place
    end
    walks[t] = walk
  end
  local key, item = live_entry(t, walk.keys, walk.places[previous] + 1)
  return key, item
end

-- As Lua's, without addresses.
---@return string
function repeatable.tostring(item)
  local text = tostring(item)
  return type(item) == "string" and text or (text:gsub(": 0x%x+$", ""))
end

function repeatable.print(...)
  local words = table.pack(...)
  for n = 1, words.n do
    words[n] = repeatable.tostring(words[n])
  end
  core.write_message(table.concat(words, "\t") .. "\n")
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
