-- Loops that stop. Their meaning is that of where(test, s, body(s)). One more state, the last turn that a point takes,
-- starts as the count and falls to 0 once the test holds. It changes no result, but lets generated code leave the loop.
local core = require "tendril.core"
local checks = require "tendril.checks"

local where, le = core.pointwise.where, core.pointwise.le

local EXAMPLE = "{ stop = function(s) return lt(abs(s), 1e-6) end }"

local stopping = {}

---@param options any the last argument of iterate
---@return function?
function stopping.test_in(options)
  if options == nil then
    return nil
  elseif type(options) ~= "table" then
    checks.fail("write " .. EXAMPLE, "the options of iterate must be a table, but are %s", checks.describe(options))
  end
  checks.keys("iterate", options, { "stop" }, EXAMPLE)
  if options.stop ~= nil and type(options.stop) ~= "function" then
    checks.fail("write " .. EXAMPLE, "stop must be a function of the states, but is %s", checks.describe(options.stop))
  end
  return options.stop
end

---@param states States
---@param stop function
---@param values Value[]
---@return Expression
local function test_of(states, stop, values)
  local test = stop(states:present(values))
  if not checks.is_test(test) or type(test) == "boolean" then
    checks.fail("return a test, made with lt, le, gt, ge, eq, ne or isnan", "the stop of iterate returns %s",
      checks.describe(test))
  end
  core.check_usable(test, "the test that stops iterate")
  return test
end

-- What the states become: their old values where the test holds.
---@param it Recurrence
---@param test Expression
---@param values Expression[]
---@return Value[]
local function unless(it, test, values)
  local nexts = it.advance(values)
  for n, item in ipairs(nexts) do
    core.join("the test that stops iterate", test, values[n])
    core.join("the body of iterate", test, values[n], item)
    nexts[n] = where(test, values[n], item)
  end
  return nexts
end

-- The loop as it is defined.
---@param it Recurrence
---@param stop function
---@return Recurrence
function stopping.plain(it, stop)
  local plain = setmetatable({}, { __index = it })
  function plain.advance(values)
    local test = test_of(it.states, stop, values)
    plain.test_location = core.location(test)
    return unless(it, test, values)
  end
  return plain
end

-- The same loop, with a last turn. At a point the test shares its turn with the body, and so its work, and a branch
-- skips the rest of that turn. No branch can skip the passes over a column, so there the test ends the turn before.
---@param it Recurrence
---@param stop function
---@param plain Recurrence
---@param results Expression[] of that
---@param own Expression a result of its loop in the graph
---@return Recurrence
function stopping.leaving(it, stop, plain, results, own)
  local couples_levels, has_column_work = core.couples_levels(own)
  local is_surface, is_branch = plain.test_location:sub(3) == "-", rawequal(it.closing, 1)
  if couples_levels and not is_surface then
    checks.fail("reduce it to one test for each column, as in lt(column_max(abs(change)), 1e-6)",
      'this loop couples levels, so the test that stops it must be a surface, but is at "%s"', plain.test_location)
  end
  local initial, last, letter = {}, #results + 1, "-"
  for n, result in ipairs(results) do
    initial[n] = core.broadcast(it.initial[n], core.location(result))
    letter = letter == "-" and core.location(result):sub(3) or letter
  end
  local looks_ahead = couples_levels or is_branch
  local count = looks_ahead and where(test_of(it.states, stop, initial), 0, it.closing) or it.closing
  local takes_columns = couples_levels or (is_branch and is_surface and has_column_work and core.depth(results[1]) == 0)
  if not takes_columns then
    count = core.broadcast(count, core.location(count):sub(1, 2) .. letter)
  end
  initial[last] = count

  local leaving = setmetatable({ initial = initial, stops = true }, { __index = it })
  function leaving.advance(values)
    local test = le(values[last], 0)
    if not looks_ahead then
      test = test_of(it.states, stop, values)
    end
    local nexts = unless(it, test, values)
    if is_branch then -- an end of a column makes it a loop over columns, even if all its states are surfaces
      nexts[last] = takes_columns and core.at_end(core.broadcast(values[last], core.location(count):sub(1, 2) .. "c"))
        or values[last]
    elseif looks_ahead then
      nexts[last] = where(test_of(it.states, stop, nexts), 0, values[last])
    else
      nexts[last] = where(test, 0, values[last])
    end
    return nexts
  end
  return leaving
end

return stopping
