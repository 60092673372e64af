-- The globals of a script: the language, and the parts of Lua's library that give the same result on every run.
local core = require "tendril.core"
local checks = require "tendril.checks"
local geometry = require "tendril.geometry"
local repeatable = require "tendril.repeatable"

local globals = {}

---@param names table<string, any>
local function export(names)
  for name, item in pairs(names) do
    globals[name] = item
  end
end

for name in ([[coroutine error getmetatable ipairs load math pcall rawequal rawget rawlen rawset
  require select string table tonumber type utf8 xpcall _VERSION]]):gmatch("%S+") do
  globals[name] = _G[name]
end
export(repeatable)
export(core.pointwise)
export(geometry.values)
export(require("tendril.conditions").constructors)
for name in ("broadcast by_precision defaults interior kernel location operator option"):gmatch("%S+") do
  globals[name] = core[name]
end
globals._G = globals
globals.pi = math.pi

-- Operators are written for any axis. The plain names are those of z.
for name in ("xyz"):gmatch(".") do
  globals[name] = require("tendril.axis")(name)
  for module in ("two_point advection limiters weno"):gmatch("%S+") do
    require("tendril." .. module)(globals[name])
  end
end
local z = globals.z
for name, item in pairs(z) do
  globals[name] = name ~= "name" and name ~= "size" and item or nil
end
export(require("tendril.column")(z))
export(require("tendril.dimensions")(globals))
export(require("tendril.tables")(globals))
export(require("tendril.remap")(z))
export(require("tendril.implicit")(globals.solve_tridiagonal))
export(require("tendril.derivatives").globals)
globals.differentiable_kernel = require("tendril.kernel_sets").differentiable_kernel

for declaration, location in pairs({ center = "ccc", face = "ccf", surface = "cc-", scalar = "---" }) do
  ---@param name string
  ---@return Expression
  globals[declaration] = function(name, ...)
    if select("#", ...) > 0 then
      checks.fail(type(...) == "table" and ('write field(name, "%s", options)'):format(location)
        or "declare each field on its own; field(name, location, options) takes any location",
        "%s takes only a name", declaration)
    end
    return (core.input(name, location))
  end
end

---@param name string
---@param staggering? "center"|"face"
---@return Expression
function globals.profile(name, staggering)
  if type(staggering) == "table" then
    checks.fail('for dimensions or a type, write field(name, "--c", options)', "profile takes no options")
  elseif staggering ~= nil and staggering ~= "center" and staggering ~= "face" then
    checks.fail('write "center" or "face"', "a profile cannot be at '%s'", repeatable.tostring(staggering))
  end
  return (core.input(name, staggering == "face" and "--f" or "--c"))
end

-- A field holds a test as 1 or 0.
---@param e Value
---@return Value
function globals.materialize(e)
  local _, is_test = core.inspect(e)
  if is_test then
    return core.pointwise.ne(core.materialize(core.pointwise.where(e, 1, 0)), 0)
  end
  return type(e) == "number" and e or core.materialize(e)
end

-- As Lua's, but through the script's own `if`, which refuses a test.
function globals.assert(...)
  if ... then
    return ...
  end
  local _, message = ...
  error(message == nil and "assertion failed!" or message, 0)
end

for name in ("center face surface scalar profile materialize"):gmatch("%S+") do
  globals[name] = core.pinned(globals[name], name)
end
for name in ("assert pairs setmetatable"):gmatch("%S+") do
  globals[name] = core.pinned(globals[name])
end

---@type fun(x: Value, low: Value, high: Value): Value
globals.clamp = core.operator("clamp", function(x, low, high)
  for n, argument in ipairs({ x or false, low or false, high or false }) do
    checks.value("clamp", n, argument or nil)
  end
  return core.pointwise.min(core.pointwise.max(x, low), high)
end)

-- Names that Lua has, but a script cannot use.
local absent = {}
for name in ("io os debug package dofile loadfile"):gmatch("%S+") do
  absent[name] = "a script cannot reach files or processes: use require for code, and option for settings"
end

return setmetatable(globals, {
  __index = function(_, key)
    local name = repeatable.tostring(key)
    local known = core.locals()
    for global in pairs(globals) do
      known[#known + 1] = type(global) == "string" and global or nil
    end
    local declare = ('declare it first, as in: local %s = center "%s"'):format(name, name)
    checks.fail(absent[name] or core.suggest(name, known, declare), "unknown name '%s'", name)
  end,
  __newindex = function(_, key)
    local name = repeatable.tostring(key)
    local declare = ("declare it with local: local %s = ..., or local function %s(...)"):format(name, name)
    checks.fail(core.suggest(name, core.locals(), declare), "assignment to the unknown global '%s'", name)
  end,
})
