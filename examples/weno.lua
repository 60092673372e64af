--- WENO-Z advection of a tracer on a uniform C-grid that has a floor and a lid.
local c, u, v, w = center "c", field("u", "fcc"), field("v", "cfc"), face "w"
local scheme = { order = option("order", 5) }

local flux_x, flux_y, flux_z = x.weno(u, c, scheme), y.weno(v, c, scheme), z.weno(w, c, scheme)

kernel("weno_advection", { layout = "xyz", x = "periodic", y = "periodic", division = "fast" }) {
  G = -x.div(flux_x) - y.div(flux_y) - z.div(flux_z),
}
