-- A limited step of a square wave and of a ripple, in cells of very uneven thickness and mass. `overshoot` is how far
-- any cell goes beyond the range of its neighbours; `offered` and `allowed` are sums of the antidiffusive flux.
local closed, one_sided = { bottom = value(0), top = value(0) }, { bottom = first_order, top = first_order }

local column = broadcast(x_c, "cc-")
local mass = 1.1 + sin(5 * k_c + column)
local thickness = 1.5 + cos(2 * k_c)
local q = where(lt((k_c + column) % 11, 4), 1, 0) + 0.3 * sin(k_c * column)
local flow = broadcast(0.04 * sign(sin(column)), "ccf")

local new_mass = mass * thickness - diff(set_boundary(flow, closed))
local function after(flux)
  return (mass * thickness * q - diff(set_boundary(flux, closed))) / new_mass
end

local low_order = upwind1(flow, q)
local A = 30 * (upwind3(flow, q, one_sided) - low_order) -- so large that the limits bind
local t = after(low_order)

local forms = {
  capacity = function() return fct_zalesak(A, q, t, new_mass, one_sided) end,
  spacing = function() return fct_zalesak(A, q, t, { bottom = first_order, top = first_order, spacing = 1 }) end,
  unit_capacity = function() return fct_zalesak(A, q, t, 1, one_sided) end,
  capacity_at_faces = function() return fct_zalesak(A, q, t, flow, one_sided) end,
  both = function() return fct_zalesak(A, q, t, new_mass, { spacing = 1 }) end,
}
local allowed = forms[option("form", "capacity")]()

local result, greater, lesser = after(low_order + allowed), max(q, t), min(q, t)
local highest, lowest = max(shift(greater, -1), greater, shift(greater, 1)), min(shift(lesser, -1), lesser,
  shift(lesser, 1))

kernel "limited" {
  overshoot = domain_max(interior(max(result - highest, lowest - result))),
  allowed = domain_sum(abs(allowed)),
  offered = domain_sum(interior(abs(A))),
}
