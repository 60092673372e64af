"""PYTHONPATH names the package. With --device cuda, the tests of CuPy, torch and JAX use the GPU."""

import os
import subprocess

import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "cuda"], default="cpu")


def pytest_sessionstart(session):
    if session.config.getoption("device") == "cpu":
        os.environ.update(JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="2")
    elif subprocess.call("nvidia-smi --list-gpus >/dev/null 2>&1", shell=True):
        pytest.exit("skipped: there is no GPU", returncode=77)


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("device")


@pytest.fixture(scope="session")
def physics():
    import tendril
    from support import SCRIPT

    return tendril.load(SCRIPT)


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="session")
def jax(device):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    assert jax.default_backend() == {"cuda": "gpu"}.get(device, device)
    return jax


@pytest.fixture(scope="session")
def cupy(device):
    if device == "cpu":
        pytest.skip("CuPy needs a GPU")
    return pytest.importorskip("cupy")
