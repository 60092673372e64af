-- Tangents and adjoints of expressions and of tables of them, and the functions that steer a derivative.
local core = require "tendril.core"
local checks = require "tendril.checks"
local geometry = require "tendril.geometry"
local path_to = require "tendril.path_to"
local repeatable = require "tendril.repeatable"

---@alias Tree Value|table an expression, or a table of trees

local derivatives = { globals = {} }
local globals = derivatives.globals

local is_geometry = {}
for _, value in pairs(geometry.values) do
  is_geometry[value] = true
end

-- The expressions in a tree, in the order of the keys, with their changes.
---@class Leaves
---@field values Value[]
---@field changes (Value|false)[]
---@field titles string[] such as "x.ice"
---@field change_titles string[]

---@param item any that is not a value
---@param otherwise string the fix, unless the item is a test
---@return string
local function fix_for(item, otherwise)
  return checks.is_test(item) and "turn it into a number with where(test, 1, 0)" or otherwise
end

---@param depth integer of a table among those that hold it
local function check_depth(depth)
  if depth == checks.deepest_table then
    checks.fail("look for a table that holds itself", "these tables are nested deeper than the limit of %d", depth)
  end
end

---@param name string of the function
---@param tree Tree
---@param title string
---@param changes? Tree with the keys of the tree, or some of them
---@param change_title? string
---@return Leaves
local function leaves_of(name, tree, title, changes, change_title)
  local leaves = { values = {}, changes = {}, titles = {}, change_titles = {} }
  local function walk(item, change, own, other, depth)
    if type(item) ~= "table" or core.is_dimension(item) then
      if not checks.is_value(item) then
        checks.fail(fix_for(item, "pass an expression, or a table of them"),
          "%s of %s must be an expression, but is %s", own, name, checks.describe(item))
      elseif change ~= nil and not checks.is_value(change) then
        checks.fail(fix_for(change, ("give it the shape of %s"):format(own)),
          "%s of %s must be an expression or a number, but is %s", other, name, checks.describe(change))
      end
      local n = #leaves.values + 1
      leaves.values[n], leaves.changes[n], leaves.titles[n], leaves.change_titles[n] = item, change or false, own, other
      return
    elseif change ~= nil and type(change) ~= "table" then
      checks.fail(("give it the keys of %s"):format(own), "%s of %s must be a table, as %s is, but is %s", other, name,
        own, checks.describe(change))
    end
    check_depth(depth)
    for key in repeatable.next, change or {} do
      if rawget(item, key) == nil then
        checks.fail(("give %s only keys that %s has"):format(other, own), "%s is given %s, but there is no %s", name,
          path_to(other, key), path_to(own, key))
      end
    end
    for key, member in repeatable.next, item do
      walk(member, change and rawget(change, key), path_to(own, key), path_to(other, key), depth + 1)
    end
  end
  walk(tree, changes, title, change_title or title, 0)
  return leaves
end

-- A tree with the keys of another, and what a function makes of its nth expression.
---@param tree Tree
---@param fn fun(n: integer, value: Value): Value
---@return Tree
local function mapped(tree, fn)
  local count = 0
  local function walk(item, depth)
    if type(item) ~= "table" or core.is_dimension(item) then
      count = count + 1
      return fn(count, item)
    end
    check_depth(depth)
    local result, class = {}, getmetatable(item)
    for key, member in repeatable.next, item do
      result[key] = walk(member, depth + 1)
    end
    return setmetatable(result, type(class) == "table" and class or nil)
  end
  return walk(tree, 0)
end

---@param name string of the function
---@param ys Leaves
local function check_results(name, ys)
  for n, y in ipairs(ys.values) do
    local _, reduction, storage = core.output_kind(y)
    if reduction and reduction ~= "domain_sum" then
      checks.fail("differentiate a smooth stand-in, such as domain_sum(f ^ 8), or leave it out",
        "%s of %s is a %s, which cannot be differentiated", ys.titles[n], name, reduction)
    elseif storage == "i32" or storage == "u8" then
      checks.fail("differentiate the value before it is stored, or leave it out",
        "%s of %s is stored as %s, which cannot be differentiated", ys.titles[n], name, storage)
    end
  end
end

---@param name string of the function
---@param xs Leaves
local function check_variables(name, xs)
  for n, x in ipairs(xs.values) do
    if type(x) == "number" then
      checks.fail('declare it, as in local k = scalar "k", or write broadcast(1, "ccc")',
        "%s of %s is a plain number, which nothing can depend on", xs.titles[n], name)
    elseif is_geometry[x] or core.is_index_or_size(x) then
      checks.fail("pass the heights or spacings as a field of your own, and write the operators with that",
        "%s of %s is part of the grid's geometry, by which nothing can be differentiated", xs.titles[n], name)
    end
    core.check_usable(x, ("%s of %s"):format(xs.titles[n], name))
  end
end

-- A change may lack axes and dimensions of its value, but have no others.
---@param name string of the function
---@param value Value
---@param title string
---@param change Value
---@param change_title string
local function check_change(name, value, title, change, change_title)
  local is_interior, reduction, storage = core.output_kind(change)
  if name == "jvp" or not is_interior or reduction or storage then
    core.check_usable(change, ("%s of %s"):format(change_title, name))
  end
  if not core.location(value):find((core.location(change):gsub("-", "."))) then
    checks.fail(("give it the location of %s, or a '-' along the axes where it does not vary"):format(title),
      '%s of %s is at "%s", but %s is at "%s"', change_title, name, core.location(change), title, core.location(value))
  end
  local has = {}
  for _, dimension in ipairs(core.dimensions(value)) do
    has[dimension] = true
  end
  for _, dimension in ipairs(core.dimensions(change)) do
    if not has[dimension] then
      checks.fail("give it only dimensions that its value has", "%s of %s has the dimension '%s', but %s does not",
        change_title, name, dimension.name, title)
    end
  end
end

---@param name string of the function
---@param leaves Leaves
local function check_changes(name, leaves)
  for n, change in ipairs(leaves.changes) do
    if change then
      check_change(name, leaves.values[n], leaves.titles[n], change, leaves.change_titles[n])
    end
  end
end

---@param name "jvp"|"vjp"
---@param y Tree
---@param x Tree
---@param change Tree
---@return Tree
---@return string[] unreached the titles of the xs that no y is made from
function derivatives.derive(name, y, x, change)
  local is_tangent = name == "jvp"
  if change == nil then
    checks.fail(is_tangent and "write jvp(y, x, dx)" or "write vjp(y, x, y_bar); for the gradient of a sum, y_bar is 1",
      "argument 3 of %s is nil", name)
  end
  local changes = { [name] = change } -- `and` and `or` would refuse a test before its place is named
  local ys, xs = leaves_of(name, y, "y", changes.vjp, "y_bar"), leaves_of(name, x, "x", changes.jvp, "dx")
  local given = is_tangent and xs or ys
  check_results(name, ys)
  check_variables(name, xs)
  check_changes(name, given)
  local results, is_reached = core[name](ys.values, xs.values, given.changes)
  local unreached = {}
  for n, title in ipairs(xs.titles) do
    local own = tostring(xs.values[n])
    unreached[#unreached + 1] = not is_reached[n] and (title == "x" and own ~= "expression" and own or title) or nil
  end
  return mapped(is_tangent and y or x, function(n, value)
    return type(value) == "number" and 0 or results[n]
  end), unreached
end

---@param name string of the function
---@param unreached string[]
function derivatives.warn_of_unreached(name, unreached)
  if unreached[1] then
    core.warn("pass the very value that y was made from, and not an equal formula",
      ("no y of %s depends on %s, so that derivative is 0"):format(name, table.concat(unreached, " or ")))
  end
end

derivatives.leaves_of, derivatives.mapped = leaves_of, mapped
derivatives.check_results, derivatives.check_variables = check_results, check_variables
derivatives.check_changes = check_changes

for _, name in ipairs({ "jvp", "vjp" }) do
  ---@type fun(y: Tree, x: Tree, change: Tree): Tree
  globals[name] = function(y, x, change)
    local found = { derivatives.derive(name, y, x, change) } -- a local would give its name to generated code
    derivatives.warn_of_unreached(name, found[2])
    return found[1]
  end
end

---@param e Value
---@param g Value
---@return Value
function globals.linearized_as(e, g)
  checks.value("linearized_as", 1, e)
  checks.value("linearized_as", 2, g)
  return type(e) == "number" and type(g) == "number" and e or core.linearized_as(e, g)
end

-- A test has no derivative to freeze.
---@param e Tree
---@return Tree
function globals.frozen(e)
  return mapped(e, function(_, value)
    if checks.is_test(value) then
      return value
    end
    checks.value("frozen", 1, value)
    return globals.linearized_as(value, 0)
  end)
end

---@param e Value
---@param fallback Value
---@return Value
function globals.defined_or(e, fallback)
  checks.value("defined_or", 1, e)
  checks.value("defined_or", 2, fallback)
  return type(e) == "number" and e or core.defined_or(e, fallback)
end

for name, fn in pairs(globals) do
  globals[name] = core.pinned(fn, name)
end

return derivatives
