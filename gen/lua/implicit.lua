-- Jacobians along z, and the implicit step that Newton's method makes of them.
local core = require "tendril.core"
local checks = require "tendril.checks"
local derivatives = require "tendril.derivatives"
local recurrence = require "tendril.recurrence"
local repeatable = require "tendril.repeatable"
local systems = require "tendril.band_systems"

local MOST_WRITTEN_TURNS = 100
local EXAMPLE = "write implicit_step(function(s) return { q = ... } end, { q = q }, dt)"

---@param name string of the function
---@param ys Leaves
---@param xs Leaves
---@return Bands[][] blocks by x, and then by y
---@return string[] unreached the titles of the xs that no y is made from
---@return [boolean, boolean][] holds by y: whether a condition sets it at the bottom, and at the top
local function blocks_of(name, ys, xs)
  local blocks, unreached, holds = {}, {}, {}
  for column, x in ipairs(xs.values) do
    local seed = core.seed(x)
    local tangents, is_reached = core.jvp(ys.values, { x }, { seed })
    local bands, found, obstacle = core.bands(tangents, seed)
    if not bands then
      checks.fail("wrap that part in frozen(), which leaves it out of the Jacobian",
        "%s needs bands along z, but %s reaches %s through %s", name, xs.titles[column], ys.titles[found], obstacle)
    end
    blocks[column], unreached[#unreached + 1] = bands, not is_reached[1] and xs.titles[column] or nil
    for row, own in ipairs(found) do
      local others = holds[row] or own
      holds[row] = { own[1] and others[1], own[2] and others[2] }
    end
  end
  return blocks, unreached, holds
end

---@param y Tree
---@param x Tree
---@return table
local function jacobian(y, x)
  local ys, xs = derivatives.leaves_of("jacobian", y, "y"), derivatives.leaves_of("jacobian", x, "x")
  derivatives.check_results("jacobian", ys)
  derivatives.check_variables("jacobian", xs)
  for n, item in ipairs(ys.values) do
    if select(2, core.output_kind(item)) then
      checks.fail("for its gradient, write vjp(y, x, 1)", "%s of jacobian is a domain_sum, which has no bands",
        ys.titles[n])
    end
  end
  local blocks, unreached = blocks_of("jacobian", ys, xs)
  derivatives.warn_of_unreached("jacobian", unreached)
  return derivatives.mapped(y, function(row)
    return derivatives.mapped(x, function(column) return blocks[column][row] end)
  end)
end

---@class Step
---@field f fun(state: Tree): Tree
---@field state Tree
---@field start Leaves of the state
---@field dt Value
---@field solve fun(A: table, r: table, holds: table): table

-- The tendencies at the start plus the changes. f gets values of its own, which a field that it reads otherwise is not.
---@param step Step
---@param changes Value[]
---@return Leaves guess, Leaves tendencies
local function evaluate(step, changes)
  local values = {}
  local guess = derivatives.mapped(step.state, function(n, item)
    values[n] = changes[n] and item + changes[n] or item * 1
    return values[n]
  end)
  local result = step.f(guess)
  if result == nil then
    checks.fail(EXAMPLE, "the function of implicit_step returns nothing")
  end
  local paired = derivatives.leaves_of("implicit_step", step.state, "state", result, "f(state)")
  local tendencies = { values = {}, titles = paired.change_titles }
  for n, tendency in ipairs(paired.changes) do
    core.check_usable(tendency, tendencies.titles[n] .. " of implicit_step")
    tendencies.values[n] = tendency or 0
  end
  derivatives.check_changes("implicit_step", paired)
  return { values = values, titles = paired.titles }, tendencies
end

-- A row of I - dt J.
---@param blocks Bands[][]
---@param keys string[]
---@param row integer
---@param minus_dt Value
---@return table<string, Bands>
local function matrix_row(blocks, keys, row, minus_dt)
  local entries, key = {}, keys[row]
  for column, other in ipairs(keys) do
    entries[other] = { [0] = column == row and 1 or nil }
    for d, band in repeatable.next, blocks[column][row] do
      local entry = minus_dt * band
      entries[other][d] = systems.named("A", key, other, d, entries[other][d] and 1 + entry or entry)
    end
  end
  return entries
end

-- A name for each unknown. Two titles may be equal, as those of state.a.b and of state["a.b"] are.
---@param state Leaves
---@return string[]
local function keys_of(state)
  local keys, is_taken = {}, {}
  for n, title in ipairs(state.titles) do
    local key = title:gsub("^state%.", "")
    while is_taken[key] do
      key = key .. "_" .. n
    end
    keys[n], is_taken[key] = key, true
  end
  return keys
end

-- One turn of Newton's method. It carries the changes from the start, which keep their digits where a field has a large
-- mean, and stay 0 where it has a NaN that no tendency reads.
---@param step Step
---@param changes Value[] empty at the start
---@return Value[]
local function turn(step, changes)
  local guess, tendencies = evaluate(step, changes)
  local blocks, unreached, holds = blocks_of("implicit_step", tendencies, guess)
  if #unreached == #blocks then
    core.warn("compute the tendencies from the function's argument",
      "no tendency of implicit_step depends on the state that it is given, so the step is explicit")
  end
  local A, r, keys, holds_by_key = {}, {}, keys_of(guess), {}
  local minus_dt = core.named("minus_dt", -step.dt, true)
  for row, key in ipairs(keys) do
    local increment = step.dt * core.broadcast(tendencies.values[row], core.location(guess.values[row]))
    r[key] = changes[row] and increment - changes[row] or increment
    core.named(systems.identifier(key .. "_residual"), r[key], true)
    A[key], holds_by_key[key] = matrix_row(blocks, keys, row, minus_dt), holds[row]
  end
  local corrections, after = step.solve(A, r, holds_by_key), {}
  for n, key in ipairs(keys) do
    after[n] = changes[n] and changes[n] + corrections[key] or corrections[key]
    core.named(systems.identifier(key .. "_change"), after[n], true)
  end
  return after
end

---@param step Step
---@param turns Value
---@return Value[] the changes
local function take_turns(step, turns)
  local changes = {}
  if type(turns) == "number" then
    for _ = 1, turns do
      changes = turn(step, changes)
    end
    return changes
  end
  for n, item in ipairs(step.start.values) do
    changes[n] = core.spread(core.broadcast(0, core.location(item)), item)
  end
  return { recurrence.iterate(turns, changes, function(...) return table.unpack(turn(step, { ... })) end) }
end

---@param turns any
local function check_turns(turns)
  if type(turns) == "number" then
    if turns % 1 ~= 0 or turns < 1 or turns > MOST_WRITTEN_TURNS then
      checks.fail('write { turns = 2 }; or for a loop of any length, { turns = scalar "turns" }',
        "the turns of implicit_step must be a whole number from 1 to %d, but are %g", MOST_WRITTEN_TURNS, turns)
    end
  elseif not checks.is_value(turns) or core.location(turns):sub(3) ~= "-" then
    checks.fail("write { turns = 2 }", "the turns of implicit_step must be a number, a scalar or a surface")
  end
end

---@param start Leaves
---@param dt any
local function check_start(start, dt)
  checks.value("implicit_step", 3, dt)
  if #start.values == 0 then
    checks.fail(EXAMPLE, "the state of implicit_step is empty")
  end
  for n, item in ipairs(start.values) do
    if type(item) == "number" then
      checks.fail('give it a location, as in broadcast(0, "ccc")', "%s of implicit_step is a plain number",
        start.titles[n])
    end
    core.check_usable(item, start.titles[n] .. " of implicit_step")
    core.join("implicit_step", item, dt)
  end
end

---@param solve_tridiagonal function
---@return table<string, function>
return function(solve_tridiagonal)
  local solve_bands, solve_with_holds = require("tendril.solve_bands")(solve_tridiagonal)

  -- Only the solve is a named operator, which would otherwise take the blame for a shift in the user's function.
  local named_solve = core.operator("implicit_step", solve_with_holds)

  ---@param f fun(state: Tree): Tree
  ---@param state Tree
  ---@param dt Value
  ---@param options? { turns: Value?, dominant: boolean? }
  ---@return Tree
  local function implicit_step(f, state, dt, options)
    if type(f) ~= "function" then
      checks.fail(EXAMPLE, "argument 1 of implicit_step must be a function, but is %s", checks.describe(f))
    end
    local step = { f = f, state = state, start = derivatives.leaves_of("implicit_step", state, "state"), dt = dt }
    check_start(step.start, dt)
    options = checks.options("implicit_step", options, { "turns", "dominant" }, "{ turns = 2 }")
    local turns = options.turns == nil and 1 or options.turns
    check_turns(turns)
    function step.solve(A, r, holds)
      return named_solve(A, r, { dominant = options.dominant }, holds)
    end
    local before = core.seed(0)
    local changes = take_turns(step, turns)
    return derivatives.mapped(state, function(n, item) return core.step_result(item + changes[n], before) end)
  end

  return {
    solve_bands = solve_bands,
    jacobian = core.pinned(jacobian, "jacobian"),
    implicit_step = core.pinned(implicit_step, "implicit_step"),
  }
end
