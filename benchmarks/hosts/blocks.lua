-- Diffusion and sedimentation in a block of columns. blocks.f90 has the same as loops.
-- Top-down levels: k = 0 is the model's top, so tendril's "bottom" is the top of the atmosphere, and scan_up falls.
local pq, paph = center "pq", face "paph"
local pkh, pqfl, ldland = face "pkh", surface "pqfl", surface "ldland"
local rg, rkconv, rlcrit = scalar "rg", scalar "rkconv", scalar "rlcrit"

local dp = diff(paph)
local flux = pkh * diff(pq) / interp(dp)
local conv = rkconv * where(gt(ldland, 0.5), 1, 0.5) * max(pq - rlcrit, 0)

kernel("vdf", { layout = "xzy" }) {
  ptenq = rg * diff(set_boundary(flux, { bottom = value(0), top = value(pqfl) })) / dp - conv,
  pfplsl = cumulative_integral(conv * dp / rg * inv_dz_c),
}
