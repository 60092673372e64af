-- The operators of whole columns, and of the whole domain.
local core = require "tendril.core"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local recurrence = require "tendril.recurrence"
local wet = require "tendril.wet"

---@param z Axis
---@return table<string, function>
return function(z)
  local operators = {}

  ---@param name string
  ---@param most integer arguments
  ---@param body fun(call: Call, ...): Expression
  local function define(name, most, body)
    operators[name] = core.operator(name, function(...)
      if select("#", ...) > most then
        checks.fail("see docs/columns.md", "%s takes at most %d argument%s, but was given %d", name, most,
          most == 1 and "" or "s", select("#", ...))
      end
      return body(conditions.call(z, name), ...)
    end)
  end

  -- These are not named operators, which would take the blame for a shift in the user's function.
  for name, fn in pairs(recurrence) do
    operators[name] = core.pinned(fn)
  end

  for _, side in ipairs(z.sides) do
    define("at_" .. side, 1, function(call, f)
      checks.value_or_test(call.name, 1, f)
      if z.staggering(f) == "-" then
        return f
      elseif checks.is_test(f) then
        return core.pointwise.ne(core.at_end(core.pointwise.where(f, 1, 0), side == "top"), 0)
      end
      return (core.at_end(f, side == "top"))
    end)
  end

  for _, fold in ipairs({ "sum", "min", "max" }) do
    define("column_" .. fold, 1, function(call, f)
      call:column(1, f)
      return (core.reduce(f, fold))
    end)
    define("domain_" .. fold, fold == "sum" and 2 or 1, function(call, f, kept)
      if not checks.is_value(f) then -- an interior() is allowed here
        checks.value(call.name, 1, f)
      end
      return (core.total(f, fold, kept))
    end)
  end

  define("integral", 1, function(call, f)
    call:column(1, f, "c")
    return (core.reduce(f * z.spacing(f), "sum"))
  end)

  -- The arguments after f, of which either may be left out.
  ---@param call Call
  ---@param keys string[]
  ---@return Value? initial, { from: "bottom"|"top"?, spacing: Value? } options
  local function cumulative_arguments(call, keys, initial, options)
    if type(initial) == "table" and options == nil then
      initial, options = nil, initial
    elseif options == nil then
      options = {}
    end
    checks.table(call.name, options)
    checks.keys(call.name, options, keys, '{ from = "top" }')
    if options.from ~= nil and options.from ~= "bottom" and options.from ~= "top" then
      checks.fail('write from = "bottom" or from = "top"', "%s cannot start from %s", call.name,
        type(options.from) == "string" and "'" .. options.from .. "'" or checks.describe(options.from))
    end
    if initial ~= nil then
      checks.value(call.name, 2, initial)
      if z.staggering(initial) ~= "-" then
        checks.fail("use a number or a surface, such as at_bottom(f)",
          'the initial value of %s is at "%s", but must not vary along z', call.name, core.location(initial))
      end
    end
    return initial, options
  end

  ---@param terms Expression at centers
  ---@param initial? Value
  ---@param from? "bottom"|"top"
  ---@return Expression
  local function accumulate(terms, initial, from)
    local sums = core.prefix(terms, from == "top")
    return initial and initial + sums or sums
  end

  define("cumulative_sum", 3, function(call, f, ...)
    call:column(1, f, "c")
    local initial, options = cumulative_arguments(call, { "from" }, ...)
    return accumulate(f, initial, options.from)
  end)

  define("cumulative_integral", 3, function(call, f, ...)
    call:column(1, f, "c")
    local initial, options = cumulative_arguments(call, { "from", "spacing" }, ...)
    if options.spacing ~= nil and not checks.is_value(options.spacing) then
      checks.fail("pass the thickness of each cell, such as diff(p_f)",
        "the spacing of cumulative_integral must be an expression or a number, but is %s",
        checks.describe(options.spacing))
    end
    return accumulate(f * (options.spacing or z.spacing(f)), initial, options.from)
  end)

  ---@param promises? { dominant: boolean?, wet: Expression? }
  ---@return boolean
  local function is_dominant(promises)
    if promises == nil then
      return false
    end
    checks.table("solve_tridiagonal", promises)
    checks.keys("solve_tridiagonal", promises, { "dominant", "wet" }, "{ dominant = true }")
    checks.flag("dominant", promises.dominant)
    return promises.dominant == true
  end

  -- Thomas's algorithm, unless the promise of dominance allows the planner another order.
  define("solve_tridiagonal", 5, function(call, a, b, c, d, promises)
    for n, item in ipairs({ a or false, b or false, c or false, d or false }) do
      checks.value(call.name, n, item or nil)
    end
    local at, may_reorder = core.join(call.name, a, b, c, d), is_dominant(promises)
    local cells = wet.read(call, (promises or {}).wet, at)
    if cells ~= nil then -- a dry cell's row says x = 0, and no other row reads that
      a, b = wet.only(cells & z.shift(cells, -1), a), core.pointwise.where(cells, b, 1)
      c, d = wet.only(cells & z.shift(cells, 1), c), wet.only(cells, d)
      at = core.join(call.name, a, b, c, d)
    end
    local right_side = core.broadcast(d, at)
    call:column(4, right_side)
    local subdiagonal, diagonal = z.piecewise(core.broadcast(a, at), { bottom = { 0 } }), b
    local superdiagonal = z.piecewise(core.broadcast(c, at), { top = { 0 } })
    local factor, rest = recurrence.scan_up({ 0, 0 }, function(factor_below, rest_below)
      local inverse_pivot = 1 / (diagonal - subdiagonal * factor_below)
      return inverse_pivot * superdiagonal, inverse_pivot * (right_side - subdiagonal * rest_below)
    end)
    local solution = recurrence.scan_down(0, function(solution_above)
      return rest - factor * solution_above
    end)
    if may_reorder then
      solution = core.if_option("reproducible", solution, core.solve(subdiagonal, diagonal, superdiagonal, right_side))
    end
    return wet.only(cells, core.solved(solution, subdiagonal, diagonal, superdiagonal, right_side, may_reorder))
  end)

  return operators
end
