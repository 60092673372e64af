-- Kernels whose costly values pass between the threads of a ribbon.
defaults { schedule = "ribbon", layout = "xyz" }
local c, u, v, w = center "c", field("u", "fcc"), field("v", "cfc"), face "w"
local advection = x.div(x.weno(u, c)) + y.div(y.weno(v, c)) + z.div(z.weno(w, c))

local costly = exp(c * z.shift(c, 1)) * sin(c) + cos(c)
local around = x.shift(y.shift(costly, -1), 1) + 2 * x.shift(costly, -2) + 3 * y.shift(costly, 1) + shift(costly, -1)
local pieced = x.piecewise(c, { west = { exp(x.shift(costly, 1)) } })

kernel "walls" { G = advection, total = domain_sum(advection) }
kernel("halos", { x = "halo", y = "halo", z = "halo", layout = "yxz", schedule = "ribbon:64x3" }) { G = advection }
kernel("corners", { x = "periodic", y = "periodic", z = "periodic", layout = "xzy" }) { G = around }
kernel("pieces", { y = "periodic" }) { G = interior(pieced + y.shift(c, 1)) }
