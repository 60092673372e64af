"""The workloads of the table of everyday peers: the ordinary kernels and the transport, each in two layouts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..tools import EVERYDAY_SIZE, LAYOUTS, REAL_SIZES
from .fields import DZ_C, EITHER_SIGN, INV_DZ_C, INV_DZ_F, Z_C, Z_F
from .formulas import everyday, transport
from .formulas.library import Arrays
from .problem import Field, Form, Workload, arranged

Q, DQ = Field("q"), Field("dq")
U, V, W = Field("u", "fcc", EITHER_SIGN), Field("v", "cfc", EITHER_SIGN), Field("w", "ccf", EITHER_SIGN)
SPACINGS = {"dx": 1.2, "dy": 0.8}


def ordinary(
    name: str, topology: str, inputs: tuple[Field, ...], outputs: tuple[Field, ...], **scalars: float
) -> Workload:
    """It has no forms yet."""
    return Workload(name, f"ordinary/{name}", name, EVERYDAY_SIZE, inputs, outputs, (), scalars, topology)


def transported_along(location: str, courant: str, swept: str, mass: str) -> tuple[Field, ...]:
    """Too little crosses a face to empty a cell."""
    return (
        Field(courant, location, (-0.5, 0.5), transport.HALO),
        Field(swept, location, (-0.1, 0.1), transport.HALO),
        Field(mass, location, (-0.1, 0.1)),
    )


def in_layout(workload: Workload, formula: Callable[..., Arrays], layout: str) -> Workload:
    order = arranged("xyz", layout)
    function = partial(formula, everyday.Axes(*map(order.index, "xyz")))
    forms = Form("generated", ("tendril",), layout), Form("staged", ("jax", "torch"), layout, function)
    return replace(workload, name=f"{workload.name}_{layout}", forms=forms)


TOTALS = tuple(Field(name, "---") for name in ("courant", "mass", "energy"))
PPM = Workload(
    "ppm",
    script="real/ppm",
    kernel="ppm",
    size=REAL_SIZES["ppm"],
    topology="hhb",
    inputs=(
        Field("q", halo=transport.HALO),
        Field("dp"),
        Field("area", "cc-", halo=transport.HALO),
        *transported_along("fcc", "cx", "xfx", "mfx"),
        *transported_along("cfc", "cy", "yfx", "mfy"),
    ),
    outputs=(Field("q_new"),),
    forms=(),
)
FORMULAS: tuple[tuple[Workload, Callable[..., Arrays]], ...] = (
    (ordinary("advection", "hhb", (Field("q", halo=2), U, V, W, INV_DZ_C), (DQ,), **SPACINGS), everyday.advection),
    (ordinary("continuity", "pbb", (Q, U, V, DZ_C, INV_DZ_C), (W, DQ), **SPACINGS), everyday.continuity),
    (ordinary("diagnostics", "bbb", (Field("rho"), U, V, W, DZ_C), TOTALS, dt=0.3, **SPACINGS), everyday.diagnostics),
    (ordinary("diffusion", "pbb", (Q, Field("K"), INV_DZ_C, INV_DZ_F), (DQ,), **SPACINGS), everyday.diffusion),
    (ordinary("filter", "bbb", (Q,), (Field("smooth", margin=1),)), everyday.smoothed),
    (ordinary("laplacian", "bbb", (Field("u"),), (Field("f", margin=1),), **SPACINGS, h=0.9), everyday.laplacian),
    (ordinary("sponge", "bbb", (Q, Field("q_ref", "--c"), Z_C, Z_F), (DQ,), start=5, tau=3, H=40), everyday.sponge),
    (ordinary("two_stages", "ppb", (Q, U, V), (Field("q_new"),), dt=0.3, **SPACINGS), everyday.two_stages),
    (PPM, transport.ppm),
)
EVERYDAY = {
    workload.name: workload for workload in (in_layout(*pair, layout) for pair in FORMULAS for layout in LAYOUTS)
}
