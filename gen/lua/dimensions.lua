-- Dimensions, the arrays that have them, reading at computed indices, and how an output is stored.
local core = require "tendril.core"
local checks = require "tendril.checks"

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

---@param name string of the function
---@param options Storage?
---@param keys string[]
local function check_options(name, options, keys)
  if options == nil then
    return
  end
  checks.table(name, options)
  if core.is_dimension(options) or options[1] ~= nil then
    checks.fail("write " .. OPTIONS_EXAMPLE, "each option of %s needs a name", name)
  end
  checks.keys(name, options, keys, OPTIONS_EXAMPLE)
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
        return (core.fold(f, dimension, fold))
      end)
    end
    return setmetatable(dimension, { __name = "dimension", __tostring = function() return name end })
  end

  ---@param name string
  ---@param location string
  ---@param options? Storage
  ---@return Expression
  function names.field(name, location, options)
    check_options("field", options, { "dims", "range", "type" })
    return (core.input(name, location, options))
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
    check_options("stored", options, { "dims", "type" })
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
