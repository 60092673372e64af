-- The operators that take `wet`, on a line along one axis. The kernels "walled" and "periodic" have the option, and
-- "plain" gives what they must come to on each stretch of wet cells.
local axis = ({ x = x, y = y, z = z })[option("axis", "z")]
local function along(letter)
  return (("xyz"):gsub(".", function(name) return name == axis.name and letter or "-" end))
end
local q, guide, thickness = field("q", along "c"), field("guide", along "c"), field("thickness", along "c")
local w, face_spacing = field("w", along "f"), field("face_spacing", along "f")

local function outputs(wet, has_walls)
  local function with(low, high, more)
    local options = more or {}
    options[axis.sides[1]], options[axis.sides[2]], options.wet = low, high, wet
    return options
  end
  local function closed(flux)
    return has_walls and axis.set_boundary(flux, { [axis.sides[1]] = value(0), [axis.sides[2]] = value(0) }) or flux
  end
  local function vanleer(options)
    return closed(axis.vanleer(w, q, 0.3, "monotone_local_extrema", options))
  end
  local results = {
    first = closed(axis.upwind1(w, q, with())),
    third = closed(axis.upwind3(w, q, has_walls and with(first_order, first_order) or with())),
    third_mixed = closed(axis.upwind3(w, q, with(upwind, third_order))),
    limited = vanleer(with(has_walls and upwind, has_walls and upwind, { spacing = face_spacing })),
    limited_mixed = vanleer(with(third_order, first_order, { courant = "donor", spacing = thickness })),
    weno3 = axis.weno(w, q, with(nil, nil, { order = 3 })),
    weno7 = axis.weno(w, q, with(nil, nil, { order = 7 })),
    guided = axis.weno_value(w, q, with(nil, nil, { smoothness = { guide, q }, epsilon = thickness / 100 })),
  }
  if axis == z and has_walls then
    results.solved = solve_tridiagonal(left_bias(w), 4 + thickness, right_bias(w), q, with())
  end
  return results
end

local wet = ne(field("mask", along "c"), 0)
defaults { reproducible = true, layout = axis == y and "zxy" or "xyz" }
kernel "plain"(outputs(nil, true))
kernel "walled"(outputs(wet, true))
kernel("periodic", { [axis.name] = "periodic" })(outputs(wet, false))
