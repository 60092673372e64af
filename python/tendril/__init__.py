"""Runs the kernels of a tendril script on the arrays of NumPy, xarray, CuPy, torch and JAX.

physics = tendril.load("tracer.lua")
dq = physics.tracer(q=q, rho=rho, w=w, K=K, evap=evap, z_f=z_f)["dq"]
"""

from ._errors import ConversionWarning, Error, ScriptWarning
from ._kernel import Kernel
from ._native import VERSION as __version__
from ._native import get_include, get_library
from ._script import Script, load, loads

__all__ = [
    "ConversionWarning",
    "Error",
    "Kernel",
    "Script",
    "ScriptWarning",
    "__version__",
    "get_include",
    "get_library",
    "load",
    "loads",
]
