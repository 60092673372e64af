-- A step of the README's tracer, for launches.cu: a call with six fields, two profiles and a scalar.
local rho, q, w, K = center "rho", center "q", face "w", face "K"
local flux = interp(rho) * upwind3(w, q, { bottom = first_order, top = first_order }) - K * grad(q)

kernel "carry" {
  q_new = q - scalar "dt" * div(flux, { bottom = value(surface "evap"), top = value(0) }) / rho,
}
