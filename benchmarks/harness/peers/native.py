"""tendril and plain CUDA: each is compiled to a shared library, and called through ctypes."""

import ctypes
from abc import abstractmethod
from collections.abc import Callable
from ctypes import c_double, c_void_p
from pathlib import Path

import numpy as np

from ..tools import CC, REAL, SHARED_LIBRARY, generate, nvcc, output_of, runtime_library, settings
from .memory import Buffer, Device, Host
from .peer import Peer
from .problem import Numbers, face_heights


class Native(Peer):
    def start(self) -> None:
        self.memory = Device(self.setting) if self.setting.device == "cuda" else Host()
        self.buffers: dict[str, Buffer] = {}

    def link(self, command: list[str]) -> None:
        output_of([*command, "-o", str(self.folder / "kernel.so")])
        self.library = ctypes.CDLL(str(self.folder / "kernel.so"))

    @abstractmethod
    def check(self, status: int) -> None:
        """Raises unless a call succeeded."""

    def bind(self) -> None:
        """Makes the arguments of `launch`, in the order that benchmarks/plain/plain.cuh gives."""
        problem, workload = self.problem, self.problem.workload
        shape = problem.shape(workload.outputs[0])
        scratch = [self.memory.allocate(shape, problem.dtype) for _ in range(problem.form.scratch)]
        addresses = [c_void_p(buffer.address) for buffer in [*self.buffers.values(), *scratch]]
        self.arguments = [*problem.size, *addresses, *(c_double(value) for value in workload.scalars.values())]

    def call(self) -> None:
        self.check(self.library.launch(*self.arguments))

    def load(self) -> None:
        problem, workload = self.problem, self.problem.workload
        if not self.buffers:
            fields = {of.name: of for of in workload.inputs + workload.outputs}
            self.buffers = {name: self.memory.allocate(problem.shape(of), problem.dtype) for name, of in fields.items()}
            self.bind()
        for of, (tile, along) in zip(workload.inputs, self.tiles):
            self.memory.spread(self.buffers[of.name], tile, along)

    def wait(self) -> None:
        self.memory.wait()

    def samples(self) -> list[Numbers]:
        outputs = [(of, self.buffers[of.name]) for of in self.problem.workload.outputs]
        return [self.memory.sample(buffer, self.problem.sampled(of, buffer.shape)) for of, buffer in outputs]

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
        source = f"benchmarks/plain/{self.problem.workload.name}.cu"
        self.link([*nvcc(self.setting.architecture), *SHARED_LIBRARY, REAL[self.problem.precision], source])

    def check(self, status: int) -> None:
        assert isinstance(self.memory, Device)
        self.memory.check(status)


class Tendril(Native):
    """A step of several kernels, which a C file calls."""

    def compile(self) -> None:
        self.build([], [str(Path(__file__).with_name(self.problem.workload.kernel))])

    def build(self, generator_flags: list[str], host: list[str]) -> None:
        problem, workload, setting = self.problem, self.problem.workload, self.setting
        options = [f"precision={problem.precision}", f"layout={problem.form.layout}"]
        options += [workload.options[problem.precision]] if workload.options else []
        script, flags = f"examples/{workload.script}.lua", [*generator_flags, *settings(*options)]
        code = generate(setting.tendril, script, self.folder, setting.device, flags)
        on_gpu = setting.device == "cuda"
        compiler = [*nvcc(setting.architecture), *SHARED_LIBRARY] if on_gpu else [*CC, "-shared", "-fPIC"]
        self.link([*compiler, *code, *host, runtime_library(setting.tendril), "-lm"])
        self.library.td_last_error.restype = ctypes.c_char_p

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.td_last_error().decode())


class TendrilKernel(Tendril):
    """One kernel, whose arguments binding.c finds by name."""

    def compile(self) -> None:
        workload, binding = self.problem.workload, str(Path(__file__).with_name("binding.c"))
        header = f'-DHEADER="{Path(workload.script).name}.h"'
        self.build(["--kernel", workload.kernel], [binding, f"-DKERNEL={workload.kernel}", header])

    def bind(self) -> None:
        workload, size = self.problem.workload, self.problem.size
        z_f = face_heights(size[2])
        geometry = c_void_p(z_f.ctypes.data), *(c_double(workload.scalars.get(name, 0)) for name in ("dx", "dy"))
        self.check(self.library.binding_set_grid(*size, workload.topology.encode(), *geometry))
        for of in workload.inputs + workload.outputs:
            address = c_void_p(self.buffers[of.name].address)
            self.check(self.library.binding_set_field(of.name.encode(), address, of.halo))
        for name, value in workload.scalars.items():
            self.check(self.library.binding_set_scalar(name.encode(), c_double(value)))

    def call(self) -> None:
        self.check(self.library.binding_call())
