"""The workloads. To add one, list it here, with its formulas in formulas/ and its kernel in benchmarks/plain/."""

from collections.abc import Callable

import numpy as np

from ..tools import BARE_SOLVE, COLUMNS, CUBE, LEVELS, ROOT, SLAB
from .adjoints import derived_from
from .everyday import EVERYDAY
from .fields import EITHER_SIGN, INV_DZ_C, INV_DZ_F
from .formulas import boxes, columns, kessler, miniweather, solves, weno
from .problem import Field, Form, Numbers, Size, Workload

JAX, BOTH = ("jax",), ("jax", "torch")


def native(tendril_layout: str, cuda_layout: str, scratch: int = 0) -> tuple[Form, Form]:
    return Form("generated", ("tendril",), tendril_layout), Form("plain", ("cuda",), cuda_layout, scratch=scratch)


def kessler_data(name: str, *index: int) -> Callable[[int], Numbers]:
    return lambda nz: np.load(ROOT / f"tests/data/kessler/{name}.npy")[index].T.reshape(-1, 1, nz)


def background(name: str, location: str) -> Field:
    return Field(name, location, lambda nz: miniweather.backgrounds(nz)[name].reshape(1, 1, -1))


def small(size: Size) -> Size:
    """A size for trying things out. Kessler's data fix its levels."""
    return (300, 1, size[2] if size[2] < LEVELS else 9) if size[1] == 1 else (22, 17, 9)


INV_H2 = {"inv_hx2": 1.1, "inv_hy2": 0.9, "inv_hz2": 0.7}
MOISTURE = tuple(Field(name, values=kessler_data("state_in", n)) for n, name in enumerate(("theta", "qv", "qc", "qr")))

EXAMPLES = (
    Workload(
        "tracer",
        script="tracer",
        kernel="tracer",
        size=(COLUMNS, 1, LEVELS),
        inputs=(
            Field("rho"),
            Field("q"),
            Field("w", "ccf", EITHER_SIGN),
            Field("K", "ccf"),
            Field("evap", "cc-"),
            INV_DZ_C,
            INV_DZ_F,
        ),
        outputs=(Field("dq"),),
        forms=(
            *native("zxy", "zxy"),
            Form("staged", BOTH, "zxy", columns.tracer_staged),
            Form("recomputed", BOTH, "zxy", columns.tracer_recomputed),
        ),
    ),
    Workload(
        "hyper",
        script="nested",
        kernel="hyper",
        size=(COLUMNS, 1, LEVELS),
        inputs=(Field("q"), Field("K", "ccf"), INV_DZ_C, INV_DZ_F),
        outputs=(Field("dq"),),
        forms=(
            *native("zxy", "zxy"),
            Form("staged", BOTH, "zxy", columns.hyper_staged),
            Form("recomputed", BOTH, "zxy", columns.hyper_recomputed),
        ),
    ),
    Workload(
        "implicit",
        script=BARE_SOLVE,
        kernel="implicit_diffusion",
        size=(COLUMNS, 1, LEVELS),
        inputs=(Field("q"), Field("K", "ccf"), INV_DZ_C, INV_DZ_F),
        outputs=(Field("q_new"),),
        scalars={"dt": 0.3},
        forms=(
            *native("zxy", "xyz", scratch=1),
            Form("unrolled", BOTH, "xyz", solves.implicit_unrolled, compiles_slowly=True),
            Form("scanned", JAX, "xyz", solves.implicit_scanned, compiles_slowly=True),
            Form("primitive", JAX, "zxy", solves.implicit_primitive),
        ),
    ),
    Workload(
        "laplacian",
        script="diffusion",
        kernel="laplacian",
        size=CUBE,
        inputs=(Field("u"),),
        outputs=(Field("f", margin=1),),
        scalars=INV_H2,
        forms=(
            *native("xyz", "xyz"),
            Form("interior", BOTH, "xyz", boxes.laplacian_interior),
            Form("whole", BOTH, "xyz", boxes.laplacian_whole),
        ),
    ),
    Workload(
        "heat",
        script="diffusion",
        kernel="heat",
        size=CUBE,
        inputs=(Field("T"), Field("C")),
        outputs=(Field("T_new", margin=1),),
        scalars={"dt": 0.1, "lambda": 0.8, **INV_H2},
        forms=(
            *native("xyz", "xyz"),
            Form("interior", BOTH, "xyz", boxes.heat_interior),
            Form("whole", BOTH, "xyz", boxes.heat_whole),
        ),
    ),
    Workload(
        "hdiff",
        script="hdiff",
        kernel="hdiff",
        size=SLAB,
        topology="hhb",
        inputs=(Field("phi", halo=2), Field("kappa")),
        outputs=(Field("out"),),
        forms=(
            *native("xyz", "xyz"),
            Form("staged", BOTH, "xyz", boxes.hdiff_staged),
            Form("recomputed", BOTH, "xyz", boxes.hdiff_recomputed),
        ),
    ),
    Workload(
        "vadv",
        script="vadv",
        kernel="vadv",
        size=SLAB,
        # A small w keeps the pivots away from 0, so that answers in f32 can be compared.
        inputs=(Field("v"), Field("u"), Field("g"), Field("s"), Field("w", "fcc", (-0.15, 0.15))),
        outputs=(Field("s"),),
        forms=(
            *native("xyz", "xyz", scratch=1),
            Form("unrolled", BOTH, "xyz", solves.vadv_unrolled, compiles_slowly=True),
            Form("scanned", JAX, "xyz", solves.vadv_scanned, compiles_slowly=True),
        ),
    ),
    Workload(
        "weno",
        script="weno",
        kernel="weno_advection",
        size=CUBE,
        topology="ppb",
        inputs=(
            Field("c"),
            Field("u", "fcc", EITHER_SIGN),
            Field("v", "cfc", EITHER_SIGN),
            Field("w", "ccf", EITHER_SIGN),
            INV_DZ_C,
        ),
        outputs=(Field("G"),),
        scalars={"dx": 1.2, "dy": 0.8},
        options={"f32": "division=fast", "f64": "division=ieee"},  # as XLA and Triton divide
        forms=(
            *native("xyz", "xyz"),
            Form("rolled", BOTH, "xyz", weno.rolled),
            Form("with halos", BOTH, "xyz", weno.with_halos, wrapped=dict.fromkeys("cuv", weno.HALO)),
        ),
    ),
    Workload(
        "kessler",
        script="kessler",
        kernel="kessler",
        size=(COLUMNS, 1, 30),
        inputs=(
            *MOISTURE,
            Field("rho", values=kessler_data("rho")),
            Field("exner", values=kessler_data("exner")),
            Field("z", "--c", kessler_data("z")),
        ),
        outputs=(*MOISTURE, Field("precip", "cc-")),
        scalars={"dt": 60},
        restarts=True,
        forms=(*native("zxy", "xyz", scratch=5), Form("masked", BOTH, "xyz", kessler.masked)),
    ),
    Workload(
        "miniweather",
        script="miniweather/miniweather",
        kernel="stage_x stage_z",
        size=(4096, 1, 2048),
        topology="pbb",
        inputs=(
            Field("rho", "c-c", (-0.01, 0.01)),
            *(Field(name, "c-c", EITHER_SIGN) for name in ("rho_u", "rho_w", "rho_theta")),
            *map(background, ("D_c", "D_f", "P_f", "beyond1", "beyond2"), ("--c", "--f", "--f", "--c", "--c")),
        ),
        outputs=tuple(Field(f"{name}_new", "c-c") for name in ("rho", "rho_u", "rho_w", "rho_theta")),
        precisions=("f64",),
        passes=8,  # stage by stage, 64 numbers a cell
        forms=(
            Form("generated", ("tendril",), "xyz", scratch=8),
            Form("staged", BOTH, "xyz", miniweather.step, compiles_slowly=True),
        ),
    ),
)
TABLES = {"peers": [workload.name for workload in EXAMPLES], "everyday_peers": list(EVERYDAY)}
VALUES = {workload.name: workload for workload in EXAMPLES} | EVERYDAY
DERIVED = derived_from(VALUES)
ADJOINTS = {workload.name: workload for workload in (derived.adjoint() for derived in DERIVED)}
WORKLOADS = VALUES | ADJOINTS
