-- Dimensions, the arrays that have them, reading at computed indices, and how an output is stored.
local core = require "tendril.core"
local checks = require "tendril.checks"
local coupling = require "tendril.coupling"
local repeatable = require "tendril.repeatable"

---@class Dimension
---@field name string
---@field index Expression
---@field size Value
---@field sum fun(f: Expression): Expression
---@field min fun(f: Expression): Expression
---@field max fun(f: Expression): Expression

---@class Storage
---@field type? "f64"|"f32"|"i32"|"u8"
---@field dims? Dimension[]
---@field range? number[]

local OPTIONS_EXAMPLE = '{ type = "f32", dims = { tracer } }'

-- Scripts have passed units and such here, so what is no option draws only a warning.
---@param options any
---@return Storage?
local function options_of_field(options)
  local keys = { "dims", "range", "type" }
  if type(options) ~= "table" then
    if options ~= nil then
      core.warn("write " .. OPTIONS_EXAMPLE, ("the options of field must be a table, so %s is ignored"):format(
        checks.describe(options)))
    end
    return nil
  elseif core.is_dimension(options) or core.is_dimension(options[1]) then
    checks.options("field", options, keys, OPTIONS_EXAMPLE)
  end
  local unknown = {}
  for key in pairs(options) do
    unknown[#unknown + 1] = key ~= "dims" and key ~= "range" and key ~= "type" and repeatable.tostring(key) or nil
  end
  table.sort(unknown)
  if unknown[1] then
    core.warn(core.suggest(unknown[1], keys, "the options are " .. table.concat(keys, ", ")),
      ("field has no option '%s', so that is ignored"):format(unknown[1]))
  end
  return options
end

---@param axes { x: Axis, y: Axis, z: Axis }
---@return table<string, function> names for the globals
return function(axes)
  local names = {}
  axes = { x = axes.x, y = axes.y, z = axes.z } -- a script may give these names to something else

  ---@param name string
  ---@param size? integer
  ---@return Dimension
  function names.dimension(name, size)
    local dimension = core.dimension(name, size)
    for fold in ("sum min max"):gmatch("%S+") do
      local label = ("%s.%s"):format(name, fold)
      dimension[fold] = dimension[fold] or core.operator(label, function(f)
        if f == dimension then
          checks.fail(("write %s(f), with a dot"):format(label), "%s is not a method", label)
        end
        checks.value(label, 1, f)
        return (coupling.fold(f, dimension, fold))
      end)
    end
    return setmetatable(dimension, { __name = "dimension", __tostring = function() return name end })
  end

  ---@param name string
  ---@param location string
  ---@param options? Storage
  ---@return Expression
  function names.field(name, location, options)
    return (core.input(name, location, options_of_field(options)))
  end

  ---@param name string
  ---@param ... Dimension
  ---@return Expression
  function names.array(name, ...)
    for n = 1, math.max(select("#", ...), 1) do
      if not core.is_dimension((select(n, ...))) then
        checks.fail('write array("k", dimension "temp"); for a type or a range, write field("k", "---", options)',
          "argument %d of array must be a dimension, but is %s", n + 1, checks.describe((select(n, ...))))
      end
    end
    return (core.input(name, "---", { dims = { ... } }))
  end

  ---@param f Value
  ---@return Dimension[]
  function names.dimensions(f)
    return (core.dimensions(f))
  end

  ---@param e Expression
  ---@param options? Storage
  ---@return Expression
  function names.stored(e, options)
    checks.options("stored", options, { "dims", "type" }, OPTIONS_EXAMPLE)
    if type(e) == "number" then
      checks.fail('give it one, as in broadcast(0, "ccc")', "stored is given a plain number, which has no location")
    end
    local _, is_test = core.inspect(e)
    return (core.stored(is_test and core.pointwise.where(e, 1, 0) or e, options))
  end

  for name, item in pairs(names) do
    names[name] = core.pinned(item, name)
  end

  ---@type fun(f: Expression, indices: table<Dimension|Axis, Value>): Expression
  names.at = core.operator("at", function(f, indices)
    checks.indices("at", f, indices, axes)
    return (core.at("at", f, indices, indices[axes.z]))
  end)

  return names
end
