-- A kernel for each kind of argument that the package must handle.
local rho, q = center "rho", center "q"
local w, K, evap, dt = face "w", face "K", surface "evap", scalar "dt"
local closed = { bottom = first_order, top = first_order }

local flux = interp(rho) * upwind3(w, q, closed) - K * grad(q)
kernel "tracer" { dq = -div(flux, { bottom = value(evap), top = value(0) }) / rho }

local wet, kind = field("wet", "ccc", { type = "u8" }), field("kind", "cc-", { type = "i32" })
kernel "step" {
  q = where(ne(wet, 0), q + dt * kind, q),
  slope = interior(grad(q)),
  total = domain_sum(q),
  count = stored(2 * kind, { type = "i32" }),
}

local species = dimension "species"
kernel "decay" { dc = -array("rate", species) * field("c", "ccc", { dims = { species } }) * rho }

kernel("smooth", { x = "halo", y = "periodic", layout = "xyz", precision = "f64" }) {
  out = x.shift(q, 2) - x.shift(q, -1) + y.shift(rho, 1) + x_c,
}

kernel "ramp" { height = z_c + i_c + species.index }
