"""tendril, through its Python package, and plain CUDA, which is compiled to a shared library."""

import ctypes
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..tools import REAL, ROOT, SHARED_LIBRARY, nvcc, output_of
from .formulas import miniweather
from .formulas.library import Array
from .memory import Device, Host
from .peer import Peer
from .problem import Numbers, face_heights


class Native(Peer):
    def start(self) -> None:
        self.memory = Device() if self.setting.device == "cuda" else Host()
        self.arrays: dict[str, Array] = {}

    @abstractmethod
    def bind(self) -> None:
        """Makes the arguments of its calls."""

    def load(self) -> None:
        problem, workload = self.problem, self.problem.workload
        if not self.arrays:
            self.fields = {of.name: of for of in workload.inputs + workload.outputs}
            self.arrays = {
                of.name: self.memory.allocate(problem.shape(of), problem.dtype) for of in self.fields.values()
            }
            shape = problem.shape(workload.outputs[0])
            self.scratch = [self.memory.allocate(shape, problem.dtype) for _ in range(problem.form.scratch)]
            self.bind()
        for of, (tile, along) in zip(workload.inputs, self.tiles):
            self.memory.spread(self.arrays[of.name], tile, along)

    def wait(self) -> None:
        self.memory.wait()

    def samples(self) -> list[Numbers]:
        outputs = [(of, self.arrays[of.name]) for of in self.problem.workload.outputs]
        return [self.memory.sample(array, self.problem.sampled(of, array.shape)) for of, array in outputs]

    def copier(self) -> Callable[[], None]:
        """A copy with as much traffic as the workload must have."""
        dtype, row = self.problem.dtype, 1024
        shape = (1, max(self.problem.compulsory_bytes() // (2 * dtype.itemsize * row), 1), row)
        to, source = self.memory.allocate(shape, dtype), self.memory.allocate(shape, dtype)
        tile = np.random.default_rng(0).uniform(1, 2, (1, 61, row)).astype(dtype)
        self.memory.spread(source, tile, [np.arange(n) % period for n, period in zip(shape, tile.shape)])
        return lambda: self.memory.copy(to, source)


class Plain(Native):
    def compile(self) -> None:
        source, library = f"benchmarks/plain/{self.problem.workload.name}.cu", str(self.folder / "kernel.so")
        flags = [*SHARED_LIBRARY, REAL[self.problem.precision]]
        output_of([*nvcc(self.setting.architecture), *flags, source, "-o", library])
        self.library = ctypes.CDLL(library)

    def bind(self) -> None:
        """In the order that benchmarks/plain/plain.cuh gives."""
        addresses = [ctypes.c_void_p(array.data.ptr) for array in [*self.arrays.values(), *self.scratch]]
        self.arguments = [*self.problem.size, *addresses, *map(ctypes.c_double, self.problem.workload.scalars.values())]

    def call(self) -> None:
        if status := self.library.launch(*self.arguments):
            raise self.memory.library.cuda.runtime.CUDARuntimeError(status)


class Tendril(Native):
    """The package is that of the build, which only a job's own process has on its path."""

    def start(self) -> None:
        import tendril

        super().start()
        self.load_script = tendril.load

    def compile(self) -> None:
        problem, workload = self.problem, self.problem.workload
        options = {"precision": problem.precision, "layout": problem.form.layout}
        if workload.options:
            key, value = workload.options[problem.precision].split("=")
            options[key] = value
        script = self.load_script(ROOT / f"examples/{workload.script}.lua", **options)
        self.kernels = [script[name] for name in workload.kernel.split()]
        for kernel in self.kernels:
            kernel.compile(self.setting.architecture or "cpu")

    def view(self, array: Array, location: str) -> Array:
        """Indexed (x, y, z), over the axes that the field varies along."""
        return self.problem.in_xyz_order(array)[(*(0 if at == "-" else slice(None) for at in location), ...)]

    def views(self) -> dict[str, Any]:
        return {name: self.view(array, self.fields[name].location) for name, array in self.arrays.items()}

    def bind(self) -> None:
        (kernel,), nz = self.kernels, self.problem.size[2]
        offered = self.views() | dict(self.problem.workload.scalars) | {"z_f": face_heights(nz)}
        self.calls = [(kernel, {name: offered[name] for name in kernel.inputs + kernel.outputs})]

    def call(self) -> None:
        for kernel, arguments in self.calls:
            kernel(**arguments)


class MiniWeather(Tendril):
    """A step is three stages along x, and then three along z."""

    def bind(self) -> None:
        (nx, _, nz), views = self.problem.size, self.views()
        names = [of.name.removesuffix("_new") for of in self.problem.workload.outputs]
        old, new = ([views[name + suffix] for name in names] for suffix in ("", "_new"))
        a, b = ([self.view(array, "c-c") for array in half] for half in (self.scratch[:4], self.scratch[4:]))
        dx, dz = miniweather.WIDTH / nx, miniweather.HEIGHT / nz
        offered = views | {"dx": dx, "z_f": dz * np.arange(nz + 1)}
        self.calls = []
        for kernel, states in zip(self.kernels, ([old, a, b, a], [a, new, b, new])):
            for n in range(3):
                arguments = {name: offered[name] for name in kernel.inputs if name in offered}
                for suffix, state in (("_start", states[0]), ("", states[n]), ("_new", states[n + 1])):
                    arguments |= {name + suffix: array for name, array in zip(names, state)}
                self.calls.append((kernel, arguments | {"h": min(dx, dz) / 450 * 1.5 / (3 - n)}))
