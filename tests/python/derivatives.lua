-- Sets of kernels, with each kind of input and output that has a derivative.
local q, K, rate = center "q", face "K", scalar "rate"
local shape, wet = profile "shape", field("wet", "ccc", { type = "u8" })
local closed = { bottom = value(0), top = value(0) }

local dq = div(K * grad(q), closed) - where(ne(wet, 0), rate * shape * q ^ 2, 0)
differentiable_kernel("mix", {}, { q, K, rate, shape }) {
  dq = dq,
  cost = domain_sum(dq ^ 2),
  count = stored(2 * wet, { type = "i32" }),
}

differentiable_kernel("step", { accumulate = true }, { q }) { q = q - rate * q ^ 3, slope = interior(grad(q)) }

differentiable_kernel("mass", {}, { q }) { total = domain_sum(q) }

differentiable_kernel("drift", { x = "halo" }, { q }) { out = x.shift(q, 1) * x.shift(q, -1) }
