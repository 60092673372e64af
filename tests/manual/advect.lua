-- The kernel that the manual's C may call on a page that has no script.
local q, w, dt = center "q", face "w", scalar "dt"

kernel "advect" { q_new = q - dt * div(upwind1(w, q), { bottom = value(0), top = value(0) }) }
