-- examples/tracers.lua, with the tracers counted at run time.
local rho, w = center "rho", face "w"
local q = field("q", "ccc", { dims = { dimension "tracer" } })
local flux = interp(rho) * upwind3(w, q, { bottom = first_order, top = first_order })

kernel "many_tracers" { dq = -div(flux, { bottom = value(0), top = value(0) }) / rho }
