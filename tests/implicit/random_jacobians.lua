-- Random formulas, each with its tangent, and with the product of its bands and the same change.
math.randomseed(option("seed", 0))
local random = math.random
local x_of, dx_of = { c = field("q", "fcc"), f = field("w", "fcf") }, { c = field("dq", "fcc"), f = field("dw", "fcf") }
local other = { c = "f", f = "c" }

local function pick(list) return list[random(#list)] end

local formula
local function conditions(letter, depth)
  local function one(at_wall)
    return value(pick { 0, formula(letter, depth // 2), at_wall(formula(pick { "c", "f" }, depth // 2)) })
  end
  return { bottom = one(at_bottom), top = one(at_top) }
end

local rules = {
  function(l, d) return formula(l, d) + 0.3 * formula(l, d) end,
  function(l, d) return formula(l, d) - formula(l, d) end,
  function(l, d) return formula(l, d) * frozen(formula(l, d)) * spacing(x_of[l]) end,
  function(l, d) return formula(l, d) / (2 + formula(l, d) ^ 2) end,
  function(l, d) return -2 * sin(formula(l, d)) end,
  function(l, d) return max(formula(l, d), formula(l, d)) end,
  function(l, d) return linearized_as(formula(l, d), formula(l, d)) end,
  function(l, d) return grad(formula(other[l], d), conditions(l, d)) end,
  function(l, d) return interp(formula(other[l], d), l == "f" and conditions(l, d) or nil) end,
  function(l, d) return shift(formula(l, d), pick { -2, -1, 1, 2 }, conditions(l, d)) end,
  function(l, d) return defined_or(shift(formula(l, d), pick { -1, 1 }), formula(l, d)) end,
  function(l, d) return piecewise(formula(l, d), { bottom = { false, formula(l, d) }, top = { formula(l, d) } }) end,
  function(l, d) return x.piecewise(formula(l, d), { west = { formula(l, d) } }) end,
  function(l, d) return by_precision { f32 = formula(l, d), f64 = materialize(formula(l, d)) } end,
  function(l, d)
    local source, options = formula(l, d), pick { {}, { stop = function(a) return gt(a, 0.5) end } }
    local function body(a, b) return piecewise(sin(a * b), { top = { b } }), b / 2 + source end
    return pick { iterate(3, { formula(l, d), 1 }, body, options) }
  end,
  function(l)
    local flux = tanh(x_of.f * interp(x_of.c ^ 2, { bottom = value(0), top = extrapolate }))
    return vjp(div(flux), x_of[l], x_of.c)
  end,
}

function formula(letter, depth)
  return depth == 0 and x_of[letter] or pick(rules)(letter, depth - 1)
end

local outputs = {}
for n = 1, 12 do
  local y = formula(pick { "c", "f" }, 3) + 0 * frozen(at_top(x_of.c) * at_top(x_of.f))
  local product = broadcast(0, location(y))
  for letter, bands in pairs(jacobian(y, x_of)) do
    for d, band in pairs(bands) do
      product = product + band * defined_or(shift(dx_of[letter], d), 1)
    end
  end
  outputs["product_" .. n], outputs["tangent_" .. n] = product, jvp(y, x_of, dx_of)
end
kernel "products" (outputs)
