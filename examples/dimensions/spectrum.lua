-- The axes of the radiation's tables: their dimensions, and what each index stands for.
local function axis(name, size, first, step)
  local it = { dimension = dimension(name, size) }
  it.values = first + step * it.dimension.index
  function it.position(value)
    return (value - first) * (1 / step)
  end
  return it
end

return {
  g = dimension "g", -- as many spectral points as the tables have
  temp = axis("temp", 14, 160, 15), -- K
  pres = axis("pres", 59, 11.6, -0.2), -- the logarithm of Pa
  degree = axis("degree", 196, 160, 1), -- K
}
