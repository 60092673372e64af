-- The three Runge-Kutta stages of Wicker and Skamarock (2002), with fifth-order WENO fluxes, in one kernel.
local start, dt = center "q", scalar "dt"
local u, v, w = field("u", "fcc"), field("v", "cfc"), face "w"
local q = start
for stage = 3, 1, -1 do
  q = start - dt / stage * (x.div(x.weno(u, q)) + y.div(y.weno(v, q)) + div(weno(w, q)))
end
kernel("stages", { x = "halo", y = "halo", division = "fast" }) { q_new = q }
