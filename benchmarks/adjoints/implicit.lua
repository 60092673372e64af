-- The bare implicit solve, with its derivatives by the tracer and the diffusivity.
defaults { derivatives = "q,K" }
require "../implicit"
