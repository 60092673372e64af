-- Two uses of conservative remapping.
local scheme = { order = option("order", 3) }

-- The layers of a Lagrangian model have drifted, and some may have vanished. This gives each its share again.
local q = field("q", "ccc", { dims = { dimension "tracer" } })
local h, share = field("h", "ccc", { range = { 0, 2 } }), field("share", "--c", { range = { 0.5, 1 } })
local drifted, wanted = cumulative_sum(h), cumulative_sum(share)
local restored = at_top(drifted) * (wanted / at_top(wanted))

kernel "restore" { q_new = remap(q, drifted, restored, scheme), h_new = diff(restored) }

-- Rain falls through any number of layers in one step. A face must stay below the one above it, so a layer that would
-- be overtaken is pushed ahead instead. What lands below the ground has left.
local rain, speed = field("rain", "ccc", { range = { 0, 1e-3 } }), field("speed", "ccf", { range = { 0, 5 } })
local unhindered = z_f - scalar "dt" * speed
local fallen = scan_down(math.huge, function(above) return min(unhindered, above - 0.05 * dz_f) end)
local rain_new = remap(rain * dz_c / diff(fallen), fallen, z_f, scheme)

kernel "fall" { rain_new = rain_new, landed = integral(rain - rain_new) }
