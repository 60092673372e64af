-- A kernel's tangent and adjoint, as kernels of their own. They are made once the script has run, for each kernel that
-- has the option derivatives; differentiable_kernel only sets that option.
local core = require "tendril.core"
local checks = require "tendril.checks"
local derivatives = require "tendril.derivatives"
local repeatable = require "tendril.repeatable"

---@class Differentiated an argument of the value kernel
---@field name string
---@field tangent string
---@field adjoint string
---@field value Expression
---@field storage Storage
---@field accumulates? boolean

local sets = {}

local EXAMPLE = 'write differentiable_kernel("tracer", options, { q, K }) { dq = expression }'

---@param storage Storage
---@return boolean
local function is_whole(storage)
  return storage.type == "i32" or storage.type == "u8"
end

---@param input Expression
---@return Storage
local function storage_of(input)
  return { type = select(2, core.declared(input)), dims = core.dimensions(input) }
end

---@param name string
---@param options table?
---@param inputs Expression[]
---@return fun(outputs: table<string, Expression>)
sets.differentiable_kernel = core.pinned(function(name, options, inputs)
  if type(inputs) ~= "table" or next(inputs) == nil then
    checks.fail(EXAMPLE, "argument 3 of differentiable_kernel must list some inputs, but is %s",
      type(inputs) == "table" and "an empty table" or checks.describe(inputs))
  elseif options ~= nil and type(options) ~= "table" then
    checks.fail(EXAMPLE, "the options must be a table, but are %s", checks.describe(options))
  end
  local names, own = {}, {}
  for key, input in repeatable.next, inputs do
    names[#names + 1] = core.declared(input) or checks.fail(
      "list what field, center, scalar and the like return; for an intermediate value, use jvp and vjp",
      "input %s of differentiable_kernel must be a field or a scalar, but is %s", repeatable.tostring(key),
      core.inspect(input) and "geometry or a formula" or checks.describe(input))
  end
  for key, value in pairs(options or {}) do
    own[key] = value
  end
  own.derivatives = table.concat(names, ",")
  return (core.kernel(name, own))
end, "differentiable_kernel")

---@param name string
---@param stem string
---@param value Expression
---@param storage Storage
---@return Differentiated
local function differentiated(name, stem, value, storage)
  return { name = name, tangent = stem .. "_tl", adjoint = stem .. "_ad", value = value, storage = storage }
end

---@param list Differentiated[]
---@param make fun(item: Differentiated): Value
---@return table<string, Value>
local function by_name(list, make)
  local made = {}
  for _, item in ipairs(list) do
    made[item.name] = make(item)
  end
  return made
end

local function value_of(item)
  return item.value
end

-- It is the kernel's own, since two kernels may have outputs of one name at different locations.
---@param name string
---@param of Differentiated
---@return Expression
local function argument(name, of)
  return (core.input(name, core.location(of.value), of.storage, true))
end

---@param ys Differentiated[]
---@param xs Differentiated[]
---@return table<string, Value>
local function adjoints(ys, xs)
  return (derivatives.derive("vjp", by_name(ys, value_of), by_name(xs, value_of), by_name(ys, function(y)
    return argument(y.adjoint, y)
  end)))
end

-- Those of the inputs that vjp accepts, and that have an effect.
---@param ys Differentiated[]
---@param xs Differentiated[]
---@return Differentiated[]
local function usable(ys, xs)
  local kept, all = {}, core.attempt(adjoints, ys, xs)
  for _, x in ipairs(xs) do
    local bars, refusal = all, nil
    if not all then
      bars, refusal = core.attempt(adjoints, ys, { x })
    end
    if refusal then
      core.warn("list the inputs to differentiate by, as in --set derivatives=q,K",
        ("the derivatives by '%s' are left out: %s"):format(x.name, refusal:match("[^\n]*")))
    end
    local read, has_effect = core.reads({ bars and bars[x.name] }), false
    for _, y in ipairs(ys) do
      has_effect = has_effect or read[y.adjoint]
    end
    kept[#kept + 1] = has_effect and x or nil
  end
  return kept
end

---@param outputs table<string, Expression>
---@param inputs table<string, Expression> those that the kernel reads, or is differentiated by
---@param takes_all boolean
---@return Differentiated[]
local function list_outputs(outputs, inputs, takes_all)
  local ys = {}
  for name, output in repeatable.next, outputs do
    local old, is_interior, reduction, type = inputs[name], core.output_kind(output)
    local storage = old and storage_of(old) or { type = type, dims = core.dimensions(output) }
    local is_extreme = reduction and reduction ~= "domain_sum"
    if is_extreme and not takes_all then
      checks.fail("move it to a kernel of its own, or write a smooth stand-in, such as domain_sum(f ^ 8)",
        "the output '%s' is a %s, which cannot be differentiated", name, reduction)
    elseif not is_extreme and not is_whole(storage) then
      -- Where an interior is not written, a field in place keeps its old value.
      local value = old and is_interior and core.defined_or(core.formula(output), old) or output
      ys[#ys + 1] = differentiated(name, old and name .. "_new" or name, value, storage)
    end
  end
  return ys
end

---@param xs Differentiated[]
---@param ys Differentiated[]
---@return string? the first name of a derivative that is in use
local function first_clash(xs, ys, inputs, outputs)
  local taken = {}
  for _, list in ipairs({ xs, ys }) do
    for _, item in ipairs(list) do
      for _, name in ipairs({ item.tangent, item.adjoint }) do
        if taken[name] or inputs[name] or outputs[name] then
          return name
        end
        taken[name] = true
      end
    end
  end
  return nil
end

---@param name string
---@param xs Differentiated[]
---@param ys Differentiated[]
---@param accumulates boolean
local function declare(name, xs, ys, accumulates)
  local tangents, bars = {}, {}
  local dy = derivatives.derive("jvp", by_name(ys, value_of), by_name(xs, value_of), by_name(xs, function(x)
    return argument(x.tangent, x)
  end))
  for _, y in ipairs(ys) do
    tangents[y.tangent] = core.stored(dy[y.name], y.storage)
  end
  local x_bar = adjoints(ys, xs)
  for _, x in ipairs(xs) do
    local bar = x_bar[x.name]
    local _, reduction = core.output_kind(bar)
    x.accumulates = accumulates and not reduction and core.location(bar) ~= "---"
    bars[x.adjoint] = core.stored(x.accumulates and argument(x.adjoint, x) + bar or bar, x.storage)
  end
  core.kernel(name .. "_tl")(tangents)
  core.kernel(name .. "_ad")(bars)
end

---@class SetRequest
---@field name string
---@field outputs table<string, Expression>
---@field by table<string, Expression> empty for all the inputs that it can be differentiated by
---@field accumulates boolean
---@field is_implied boolean neither the script nor --set asked for it

-- Declares the two kernels, and gives what they differentiate; or nothing, after a warning.
---@param kernel SetRequest
---@return Differentiated[]? inputs
---@return Differentiated[]? outputs
---@return boolean? is_exact
function sets.derive(kernel)
  local takes_all, xs = next(kernel.by) == nil, {}
  local inputs = core.reads(kernel.outputs)
  for name, input in repeatable.next, takes_all and inputs or kernel.by do
    inputs[name] = input
    if not is_whole(storage_of(input)) then
      xs[#xs + 1] = differentiated(name, name, input, storage_of(input))
    elseif not takes_all then
      checks.fail("leave it out, or store it as a real", "there is no derivative by '%s', which holds integers", name)
    end
  end
  local ys = list_outputs(kernel.outputs, inputs, takes_all)
  local clash = first_clash(xs, ys, inputs, kernel.outputs)
  local complain = kernel.is_implied and core.warn or checks.fail
  if clash then
    return complain("give the field another name",
      ("the derivatives of '%s' need the name '%s', which is in use"):format(kernel.name, clash))
  end
  xs = takes_all and ys[1] and usable(ys, xs) or xs
  if not xs[1] or not ys[1] then
    return (takes_all and core.warn or complain)("see what can be differentiated in docs/derivatives.md",
      ("the kernel '%s' has no %s that can be differentiated"):format(kernel.name, ys[1] and "input" or "output"))
  end
  declare(kernel.name, xs, ys, kernel.accumulates)
  local read, is_exact = core.reads(by_name(ys, value_of))
  for _, x in ipairs(xs) do
    if not read[x.name] then
      core.warn("take it out of the inputs to differentiate by",
        ("no output of '%s' depends on '%s', so the derivatives by it are 0"):format(kernel.name, x.name))
    end
  end
  return xs, ys, is_exact
end

return sets
