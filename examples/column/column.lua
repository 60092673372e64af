-- One explicit step of advection and diffusion, between walls that nothing crosses.
local q = center "q"
local w = profile("w", "face")
local K, dt = scalar "K", scalar "dt"

local flux = upwind3(w, q, { bottom = first_order, top = first_order }) - K * grad(q)

kernel "column_step" {
  q_next = q - dt * div(flux, { bottom = value(0), top = value(0) }),
}
