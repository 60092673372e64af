-- WENO5, with its derivatives by the tracer and the wind.
defaults { derivatives = true }
require "../../examples/weno"
