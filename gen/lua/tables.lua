-- Reading between the entries of a table or the levels of a column, and finding a value among them.
local core = require "tendril.core"
local bisect = require "tendril.bisection"
local checks = require "tendril.checks"
local conditions = require "tendril.conditions"
local geometry = require "tendril.geometry"
local quotient = require "tendril.quotient"
local repeatable = require "tendril.repeatable"

local pointwise = core.pointwise
local abs, floor, isnan, where = pointwise.abs, pointwise.floor, pointwise.isnan, pointwise.where
local eq, gt, le, lt, min, max = pointwise.eq, pointwise.gt, pointwise.le, pointwise.lt, pointwise.min, pointwise.max

local NAN = 0 / 0

-- Two neighbouring entries along an axis. The weight of the second is 0 at the first.
---@class Bracket
---@field axis Dimension|Axis
---@field near Value
---@field far Value
---@field weight Value

-- The entry after an index, or the one before the last, so that a slope can be taken there too.
---@param index Value
---@param last Value
---@return Value
local function neighbour(index, last)
  return where(lt(index, last), index + 1, max(last - 1, 0))
end

-- A weight of 0 gives `near`, whatever `far` is. The sum is kept wherever it is a number, since it has the derivative.
---@param near Expression
---@param far Expression
---@param weight Value
---@return Expression
local function blend(near, far, weight)
  core.name_call("blend")
  local sum, is_exact = near + weight * (far - near), eq(weight, 0)
  -- In this order C has no call to skip. In the other, nvcc stops issuing the loads of a lookup together.
  return where(isnan(sum) & is_exact, near, sum)
end

---@param axes { x: Axis, y: Axis, z: Axis }
---@return table<string, function> names for the globals
return function(axes)
  axes = { x = axes.x, y = axes.y, z = axes.z } -- a script may give these names to something else
  local names, z = {}, axes.z

  -- A periodic z has no more faces than centers.
  ---@param f Expression
  ---@param axis Dimension|Axis
  ---@return Value
  local function last_index(f, axis)
    if axis == z and z.staggering(f) == "f" then
      return (core.at_end(geometry.values.k_f, true))
    end
    return max(axis.size - 1, 0)
  end

  -- f at whole indices that are in range, or else come from a NaN that also reaches the result.
  ---@param name string of the function
  ---@param f Expression
  ---@param indices table<Dimension|Axis, Value>
  ---@return Expression
  local function entry(name, f, indices)
    return (core.at(name, f, indices, indices[z], true))
  end

  -- Refuses an argument that cannot be read along an axis.
  ---@param name string of the function
  ---@param position integer
  ---@param f any
  ---@param axis any
  local function check_along(name, position, f, axis)
    if axis == z then
      conditions.call(z, name):column(position, f)
    elseif axis == axes.x or axis == axes.y then
      checks.fail("use x.shift or y.shift to read other columns", "%s cannot go along %s", name, axis.name)
    elseif not core.is_dimension(axis) then
      checks.fail("give z or a dimension, without quotes", "%s must go along a dimension or z, but was given %s", name,
        checks.describe(axis))
    end
    checks.value(name, position, f)
  end

  ---@param f Expression
  ---@param axis Dimension|Axis
  ---@param position Value
  ---@param outside "clamp"|"extrapolate"|"nan"
  ---@return Bracket
  local function bracket_at(f, axis, position, outside)
    local role = ("the position along %s of lookup"):format(axis.name)
    if not checks.is_value(position) then
      checks.fail("give a fractional index, which counts from 0", "%s must be an expression or a number, but is %s",
        role, checks.describe(position))
    end
    core.check_usable(position, role)
    local last = last_index(f, axis)
    local inside = min(max(position, 0), last)
    local near = floor(inside)
    local place = inside
    if outside == "extrapolate" then
      place = where(gt(last, 0), position, inside)
    elseif outside == "nan" then
      place = where(lt(position, 0) | gt(position, last), NAN, position)
    end
    local weight = where(lt(near, last), place - near, near - place)
    return { axis = axis, near = near, far = neighbour(near, last), weight = weight }
  end

  ---@type fun(f: Expression, positions: table<Dimension|Axis, Value>, options?: { outside: string? }): Expression
  names.lookup = core.operator("lookup", function(f, positions, options)
    checks.indices("lookup", f, positions, axes)
    local outside = checks.options("lookup", options, { "outside" }, '{ outside = "nan" }').outside
    if outside ~= nil and outside ~= "clamp" and outside ~= "extrapolate" and outside ~= "nan" then
      checks.fail('write "clamp", "extrapolate" or "nan"', "the option outside of lookup cannot be %s",
        type(outside) == "string" and "'" .. outside .. "'" or checks.describe(outside))
    end
    local brackets, corner = {}, {}
    for axis, position in repeatable.next, positions do
      brackets[#brackets + 1] = bracket_at(f, axis, position, outside or "clamp")
    end
    local function blend_first(count)
      local bracket = brackets[count]
      if not bracket then
        return entry("lookup", f, corner)
      end
      corner[bracket.axis] = bracket.near
      local near = blend_first(count - 1)
      corner[bracket.axis] = bracket.far
      return blend(near, blend_first(count - 1), bracket.weight)
    end
    return blend_first(#brackets)
  end)

  ---@type fun(f: Expression, axis: Dimension|Axis, v: Value): Expression
  names.search = core.operator("search", function(f, axis, v)
    check_along("search", 1, f, axis)
    checks.value("search", 3, v)
    local function is_reached(index)
      return le(entry("search", f, { [axis] = index }), v)
    end
    local found = bisect(is_reached, last_index(f, axis))
    return where(is_reached(0), found, where(isnan(v), v, -1))
  end)

  -- The weight is never added to the index, which would round it.
  ---@type fun(f: Expression, coordinate: Expression, target: Value, options?: { along: Dimension? }): Expression
  names.interpolate = core.operator("interpolate", function(f, coordinate, target, options)
    local axis = checks.options("interpolate", options, { "along" }, "{ along = z }").along
    axis = axis == nil and z or axis
    check_along("interpolate", 1, f, axis)
    check_along("interpolate", 2, coordinate, axis)
    checks.value("interpolate", 3, target)
    core.join("interpolate", f, coordinate)
    local function read(what, index)
      return entry("interpolate", what, { [axis] = index })
    end
    local last = last_index(f, axis)
    local direction = where(lt(read(coordinate, last), read(coordinate, 0)), -1, 1)
    local near = bisect(function(index)
      return le(direction * read(coordinate, index), direction * target)
    end, last)
    local far, start = neighbour(near, last), read(coordinate, near)
    local offset, gap = target - start, read(coordinate, far) - start
    local is_outside = lt(direction * offset, 0) | eq(near, last) & gt(direction * offset, 0)
    local weight = quotient(offset, where(eq(offset, 0) & ~gt(abs(gap), 0), 1, gap))
    return where(is_outside, NAN, blend(read(f, near), read(f, far), weight))
  end)

  return names
end
