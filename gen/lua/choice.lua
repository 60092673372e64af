-- where(test, a, b) for arms that are not numbers: two tests, or two tables with the same keys.
local core = require "tendril.core"
local checks = require "tendril.checks"
local repeatable = require "tendril.repeatable"

---@param test Expression
---@param path string[] the keys that lead to these arms
---@return any
local function choose(test, a, b, path)
  local place = path[1] and (" at '%s'"):format(table.concat(path, ".")) or ""
  if checks.is_value(a) and checks.is_value(b) then
    return (core.pointwise.where(test, a, b))
  elseif checks.is_test(a) and checks.is_test(b) then
    return test & checks.as_test(a) | ~test & checks.as_test(b)
  elseif rawequal(a, b) and path[1] then
    return a
  elseif type(a) ~= "table" or type(b) ~= "table" then
    checks.fail("give it two expressions or numbers, two tests, or two tables with the same keys",
      "where cannot choose between %s and %s%s", checks.describe(a), checks.describe(b), place)
  elseif #path == checks.deepest_table then
    checks.fail("look for a table that holds itself", "the tables of where are nested deeper than the limit of %d",
      checks.deepest_table)
  end
  local chosen = {}
  for _, arm in ipairs({ a, b }) do
    for key in repeatable.next, arm do
      if chosen[key] == nil then
        path[#path + 1] = repeatable.tostring(key)
        chosen[key] = choose(test, rawget(a, key), rawget(b, key), path)
        path[#path] = nil
      end
    end
  end
  local class = getmetatable(a)
  return setmetatable(chosen, type(class) == "table" and class == getmetatable(b) and class or nil)
end

return function(test, a, b)
  return choose(test, a, b, {})
end
