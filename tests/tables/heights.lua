-- The grid's own heights as positions, with dimensions, and inside a loop and a scan.
local q, drop = field("q", "ccc", { dims = { dimension "tracer" } }), face "drop"

local function fall(before)
  local from = z_f - drop
  return remap(before * dz_c / diff(from), from, z_f)
end

local fallen = iterate(scalar "steps", q, fall)
local climbed = scan_up(broadcast(surface "start", "ccc"), function(below)
  return below + interpolate(center "rate", z_c, below)
end)

kernel "heights" { fallen = fallen, climbed = climbed, face_below = search(z_f, z, surface "start") }
