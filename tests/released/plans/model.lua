-- model.plans was written for this script in version 1 of the format. Never edit either, or freeze the script again.
local u, v, w, q, K = field("u", "fcc"), field("v", "cfc"), face "w", center "q", center "K"
defaults { x = "periodic", y = "periodic" }

local function advected(c) return x.div(x.weno(u, c)) + y.div(y.weno(v, c)) + div(weno(w, c)) end
local function stage(c) return q - 0.1 * advected(c) end

-- The cuts of these kernels pass values that have no name, and values of which several have one name.
local known = stage(q)
kernel "solved" { out = solve_tridiagonal(-K, 1 + 2 * K, -K, known) }

local function stepped(count)
  local c = q
  for _ = 1, count do c = stage(c) end
  return c
end
kernel "namesakes" { out = stepped(3) }

kernel "summed" { out = integral(x.div(x.weno(u, K)) + y.div(y.upwind3(v, K)) + div(weno(w, K))) + integral(K) }
kernel "whole" { out = interior(div(grad(q))) }
