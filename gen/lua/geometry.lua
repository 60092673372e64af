-- The grid's geometry. To the rest of the generator it is ordinary input.
local core = require "tendril.core"

---@type table<string, Expression>
local values = {}

for _, letter in ipairs({ "c", "f" }) do
  for _, stem in ipairs({ "z_", "dz_", "inv_dz_" }) do
    values[stem .. letter] = core.geometry(stem .. letter)
  end
  values["i_" .. letter] = core.index("x", letter .. "--")
  values["j_" .. letter] = core.index("y", "-" .. letter .. "-")
  values["k_" .. letter] = core.index("z", "--" .. letter)
end

for _, name in ipairs({ "dx", "dy", "inv_dx", "inv_dy" }) do
  values[name] = core.geometry(name)
end

for _, name in ipairs({ "nx", "ny", "nz" }) do
  values[name] = core.geometry("_" .. name)
end

local x0, y0 = core.geometry("x0"), core.geometry("y0")
local x_c, x_f = x0 + (core.index("x", "c--") + 0.5) * values.dx, x0 + core.index("x", "f--") * values.dx
local y_c, y_f = y0 + (core.index("y", "-c-") + 0.5) * values.dy, y0 + core.index("y", "-f-") * values.dy
values.x_c, values.x_f, values.y_c, values.y_f = x_c, x_f, y_c, y_f

local geometry = { values = values }

-- The spacing along an axis at centers or faces, and its stored reciprocal.
---@param axis string
---@param staggering Staggering
---@return Expression, Expression
function geometry.spacing(axis, staggering)
  local name = axis == "z" and "dz_" .. staggering or "d" .. axis
  return values[name], values["inv_" .. name]
end

return geometry
