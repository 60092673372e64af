"""The workloads as array programs, which JAX and torch both trace.

Each function takes a Library, the workload's inputs and then its scalars, and returns the outputs in a tuple. Arrays have
three axes: [y, x, z] where z is fastest, and [z, y, x] where x is.
"""
