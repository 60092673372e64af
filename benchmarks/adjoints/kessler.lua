-- Kessler's scheme, with its derivatives by the state.
defaults { derivatives = "theta,qv,qc,qr" }
require "../../examples/kessler"
