-- Temperature and height on any list of pressure levels, linear in the logarithm of pressure. A level that is outside a
-- column gets NaN: for T, which is at centers, that includes the outer half of the lowest and the highest layer.
local R, gravity = 287.05, 9.81
local T, dp = field("T", "ccc", { range = { 200, 300 } }), field("dp", "ccc", { range = { 500, 2500 } })
local levels = field("levels", "---", { dims = { dimension "level" }, range = { 1e3, 2e4 } })

local log_p_f = log(cumulative_sum(dp, field("p_top", "cc-", { range = { 100, 200 } }), { from = "top" }))
local height = cumulative_sum(-R / gravity * T * diff(log_p_f))

kernel "isobaric" {
  T_p = interpolate(T, interp(log_p_f), log(levels)),
  height_p = interpolate(height, log_p_f, log(levels)),
}
