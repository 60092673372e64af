"""Usage: run.py [ARGUMENTS OF pytest]..., with the package on PYTHONPATH."""

import sys

try:
    import numpy
    import pytest
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)
if numpy.lib.NumpyVersion(numpy.__version__) < "2.1.0":
    print("skipped: the package needs NumPy 2.1")
    sys.exit(77)

sys.exit(pytest.main(["-q", "-ra", "--tb=short", "--show-capture=stderr", "-p", "no:cacheprovider", *sys.argv[1:]]))
