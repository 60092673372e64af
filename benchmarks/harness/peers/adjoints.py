"""The adjoints of four workloads. JAX and torch derive theirs from the same formulas that give the values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from ..tools import COLUMNS
from .fields import EITHER_SIGN
from .formulas import kessler
from .formulas.library import Array, Arrays, Library
from .problem import Field, Numbers, Size, Workload

Formula = Callable[..., Arrays]
KESSLER_TURNS = 5  # the most that a column of its data takes
TRACE = 1e-6  # of cloud and rain in every cell, which keeps them off the kinks at 0


@dataclass(frozen=True)
class Derived:
    """A workload, with the inputs that its script in benchmarks/adjoints differentiates by."""

    value: Workload
    by: tuple[str, ...]

    def stem_of(self, output: Field) -> str:
        is_in_place = any(of.name == output.name for of in self.value.inputs)
        return f"{output.name}_new" if is_in_place else output.name

    def restricted(self, formula: Formula, xp: Library, arguments: Arrays) -> tuple[Formula, Arrays]:
        """The formula as a function of those inputs alone, and their values. The arguments end with the scalars."""
        places = [[of.name for of in self.value.inputs].index(name) for name in self.by]

        def of_chosen(*chosen: Array) -> Arrays:
            changed = dict(zip(places, chosen))
            return tuple(formula(xp, *[changed.get(n, given) for n, given in enumerate(arguments)]))

        return of_chosen, tuple(arguments[n] for n in places)

    def transposed(self, formula: Formula) -> Formula:
        """It takes the cotangents after the inputs."""
        first, end = len(self.value.inputs), len(self.value.inputs) + len(self.value.outputs)

        def adjoint(xp: Library, *arguments: Array) -> Arrays:
            assert xp.vjp is not None
            function, at = self.restricted(formula, xp, arguments[:first] + arguments[end:])
            return tuple(xp.vjp(function, *at)[1](arguments[first:end]))

        return adjoint

    def adjoint(self) -> Workload:
        value, inputs = self.value, {of.name: of for of in self.value.inputs}
        return replace(
            value,
            name=f"{value.name}_ad",
            script=f"../benchmarks/adjoints/{value.name}",
            kernel=f"{value.kernel}_ad",
            inputs=(
                *value.inputs,
                *(Field(f"{self.stem_of(of)}_ad", of.location, EITHER_SIGN) for of in value.outputs),
            ),
            outputs=tuple(Field(f"{name}_ad", inputs[name].location) for name in self.by),
            forms=tuple(
                replace(form, function=form.function and self.transposed(form.function))
                for form in value.forms
                if form.peers != ("cuda",) and not form.wrapped
            ),
            precisions=("f64",),
            restarts=False,
        )


def reversible_kessler(xp: Library, *arguments: Array) -> Arrays:
    """Neither library reverses a while loop, and the slope of a power is infinite where the rain has dried up."""

    def unrolled(_: object, body: Formula, state: Arrays) -> Arrays:
        for _ in range(KESSLER_TURNS - 1):
            state = body(*state)
        return state

    def power(base: Array, exponent: float) -> Array:
        return xp.np.where(base > 0, xp.np.where(base > 0, base, 1.0) ** exponent, 0.0)

    formula: Formula = kessler.masked
    return formula(Library(xp.np, xp.pad, xp.indices, unrolled), *arguments, power=power)


def with_trace(values: Callable[[int], Numbers], nz: int) -> Numbers:
    return values(nz) + TRACE


def kessler_off_kinks(workload: Workload) -> Workload:
    inputs = [
        replace(of, values=partial(with_trace, of.values)) if of.name in ("qc", "qr") and callable(of.values) else of
        for of in workload.inputs
    ]
    forms = [
        replace(form, name="unrolled", function=reversible_kessler, compiles_slowly=True) if form.function else form
        for form in workload.forms
    ]
    return replace(workload, inputs=tuple(inputs), forms=tuple(forms))


def derived_from(workloads: Mapping[str, Workload]) -> list[Derived]:
    """The sizes leave room for what the peers keep, and the solve is short enough for torch to compile it unrolled."""

    def sized(name: str, size: Size) -> Workload:
        return replace(workloads[name], size=size)

    return [
        Derived(workloads["tracer"], ("rho", "q", "w", "K", "evap")),
        Derived(sized("weno", (512, 512, 128)), ("c", "u", "v", "w")),
        Derived(sized("implicit", (COLUMNS, 1, 30)), ("q", "K")),
        Derived(kessler_off_kinks(sized("kessler", (COLUMNS // 4, 1, 30))), ("theta", "qv", "qc", "qr")),
    ]
