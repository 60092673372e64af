-- The kernels of ranks.f90.
defaults { layout = "xyz", x = "periodic", reproducible = true }
local c, u, v, dt = center "c", field("u", "fcc"), field("v", "cfc"), scalar "dt"

local change = -x.div(x.weno(u, c)) - y.div(y.weno(v, c)) + y_c * surface "source"
kernel("advect", { distributed = true }) { c_next = c + dt * change }
kernel("weigh", { distributed = true }) { mass = domain_sum(c * x_c * dz_c) }
kernel "damp" { v = v * profile "rate" }
