-- examples/tracer.lua in f64, with its fields stored as f64 and as f32.
for _, type in ipairs { "f64", "f32" } do
  local function input(name, location)
    return field(name .. "_" .. type, location, { type = type })
  end
  local rho, q, w, K = input("rho", "ccc"), input("q", "ccc"), input("w", "ccf"), input("K", "ccf")

  local advective = interp(rho) * upwind3(w, q, { bottom = first_order, top = first_order })
  local flux = advective - K * grad(q)
  local dq = -div(flux, { bottom = value(input("evap", "cc-")), top = value(0) }) / rho

  kernel("tracer_" .. type) { dq = stored(dq, { type = type }) }
end
