-- Checks of arguments, worded for the user. The front end adds the user's line.
local core = require "tendril.core"

---@class Expression
---@operator add(Value): Expression
---@operator sub(Value): Expression
---@operator mul(Value): Expression
---@operator div(Value): Expression
---@operator unm: Expression

---@alias Value Expression|number
---@alias Staggering "c"|"f"|"-"

local checks = {}

checks.staggerings = { c = "centers", f = "faces" }
checks.deepest_table = 8 -- of states, or of what where chooses between

---@param fix string
---@param message string a format for the remaining arguments
function checks.fail(fix, message, ...)
  core.fail(fix, message:format(...))
end

---@return string
function checks.describe(item)
  local order, is_test = core.inspect(item)
  if order then
    return is_test and "a test" or "an expression"
  end
  local metatable = getmetatable(item)
  return item == nil and "nil" or "a " .. (type(metatable) == "table" and metatable.__name or type(item))
end

---@return boolean
function checks.is_value(item)
  local order, is_test = core.inspect(item)
  return type(item) == "number" or (order ~= nil and not is_test)
end

-- A boolean is a test that is the same everywhere.
---@return boolean
function checks.is_test(item)
  local _, is_test = core.inspect(item)
  return is_test or type(item) == "boolean"
end

-- Turns a boolean into a test, and leaves anything else as it is.
---@param item any
---@return Expression|any
function checks.as_test(item)
  if type(item) == "boolean" then
    return core.pointwise.eq(item and 1 or 0, 1)
  end
  return item
end

---@param name string of the function
---@param position integer
function checks.value(name, position, item)
  if not checks.is_value(item) then
    local fix = "pass a field, or an expression of fields"
    if checks.is_test(item) then
      fix = "turn it into a number with where(test, 1, 0)"
    elseif core.is_dimension(item) then
      fix = ("check the order of the arguments; for the index, write %s.index"):format(item.name)
    end
    checks.fail(fix, "argument %d of %s must be an expression, but is %s", position, name, checks.describe(item))
  end
  core.check_usable(item, ("argument %d of %s"):format(position, name))
end

---@param name string of the function
---@param position integer
function checks.value_or_test(name, position, item)
  if not core.inspect(item) then
    checks.value(name, position, item)
  end
  core.check_usable(item, ("argument %d of %s"):format(position, name))
end

---@param name string of the function
function checks.table(name, item)
  if type(item) ~= "table" then
    checks.fail("pass a table", "%s needs a table, but was given %s", name, checks.describe(item))
  end
end

-- An option that is true, false or left out.
---@param key string
function checks.flag(key, item)
  if item ~= nil and type(item) ~= "boolean" then
    checks.fail(("write { %s = true }"):format(key), "%s must be true or false, but is %s", key, checks.describe(item))
  end
end

-- Refuses a table that has any other key than those listed.
---@param name string of the function
---@param given table
---@param keys string[]
---@param example string
function checks.keys(name, given, keys, example)
  local allowed, unknown = {}, {}
  for _, key in ipairs(keys) do
    allowed[key] = true
  end
  for key in pairs(given) do
    if type(key) ~= "string" then
      checks.fail("write " .. example, "an entry in the table of %s does not say which wall it is for", name)
    end
    unknown[#unknown + 1] = not allowed[key] and key or nil
  end
  table.sort(unknown)
  if unknown[1] then
    checks.fail(core.suggest(unknown[1], keys, "the keys are " .. table.concat(keys, ", ")),
      "unknown key '%s' in the table of %s", unknown[1], name)
  end
end

-- The last argument of a function, which may be left out.
---@param name string of the function
---@param options any
---@param keys string[]
---@param example string
---@return table
function checks.options(name, options, keys, example)
  if options == nil then
    return {}
  end
  checks.table(name, options)
  if core.is_dimension(options) or options.sides or options[1] ~= nil then
    checks.fail("write " .. example, "each option of %s needs a name", name)
  end
  checks.keys(name, options, keys, example)
  return options
end

-- Refuses anything but a table with an index for some dimensions, or for z if f has levels.
---@param name string of the function
---@param f Value
---@param indices table<Dimension|Axis, Value>
---@param axes { x: Axis, y: Axis, z: Axis }
function checks.indices(name, f, indices, axes)
  local fix = ("write %s(f, { [d] = index }), where d is a dimension or z"):format(name)
  checks.value(name, 1, f)
  if type(indices) ~= "table" or core.is_dimension(indices) or next(indices) == nil then
    checks.fail(fix, "%s needs a table of indices, but was given %s", name,
      type(indices) == "table" and next(indices) == nil and "an empty one" or checks.describe(indices))
  end
  if indices[axes.x] ~= nil or indices[axes.y] ~= nil then
    checks.fail("use x.shift or y.shift to read other columns", "%s cannot index along %s", name,
      indices[axes.x] ~= nil and "x" or "y")
  end
  for key in pairs(indices) do
    if key ~= axes.z and not core.is_dimension(key) then
      checks.fail(fix .. ", in brackets", "a key in the table of %s is not a dimension or z", name)
    end
  end
  if indices[axes.z] ~= nil and axes.z.staggering(f) == "-" then
    core.lacks_levels(true)
    checks.fail("pass a value at centers or faces", '%s cannot index along z, since the value is at "%s"', name,
      core.location(f))
  end
end

return checks
