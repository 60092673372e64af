-- The kernels of calls.f90, runtime.f90 and views.f90.
defaults { layout = "xyz" }
local q, w, s, p, dt = center "q", face "w", surface "s", profile "p", scalar "dt"

local change = dt * diff(w) + s * p
kernel "column" { q = q + change }
kernel("levels_first", { layout = "zxy", precision = "f32" }) { out = q + change }
kernel("stencil", { layout = "xzy", x = "halo", y = "halo" }) { out = x.shift(q, -2) + 2 * y.shift(q, 1) + s }
kernel "total" { mass = domain_sum(q * dz_c) }
kernel("from_the_top", { levels = "top_down" }) { path = cumulative_integral(q) }
kernel "twice" { G = 2 * q }

-- calls.sh edits the C of these two: the first claims to run on a GPU, and the second has a renamed argument.
kernel "on_device" { out = 2 * q }
kernel "stale" { before = 2 * q }
