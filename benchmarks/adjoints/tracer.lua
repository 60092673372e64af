-- The README's tracer, with its derivatives by every input.
defaults { derivatives = true }
require "../../examples/tracer"
