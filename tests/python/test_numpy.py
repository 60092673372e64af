"""NumPy's arrays, of every kind."""

import multiprocessing
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tendril
from support import SCRIPT, assert_agree, each, inputs_of, run

pytestmark = pytest.mark.filterwarnings("error")


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def in_records(array):
    records = np.zeros(array.shape, [("flag", "i4"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


# These suit a kernel as they are, and the others are converted.
VIEWS = {
    "C order": np.ascontiguousarray,
    "Fortran order": np.asfortranarray,
    "transposed": lambda a: np.ascontiguousarray(a.swapaxes(0, 1)).swapaxes(0, 1) if a.ndim > 1 else a,
    "padded": lambda a: np.pad(a, 2)[(slice(2, -2),) * a.ndim],
    "read-only": read_only,
    "an empty mask": lambda a: np.ma.array(a, mask=False),
    "DLPack": OnlyDLPack,
}
COPIES = {
    "every other point": lambda a: np.repeat(a, 2, -1)[..., ::2],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "big-endian": lambda a: a.astype(">f8"),
    "unaligned": unaligned,
    "records": in_records,
    "long double": np.longdouble,
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("kind", [*VIEWS, *COPIES])
def test_any_input_gives_the_right_answer(physics, kind):
    convert, inputs = (VIEWS | COPIES)[kind], inputs_of("tracer")
    expected = run("tracer", inputs)
    assert_agree(physics.tracer(**each(convert, inputs)), expected)
    assert_agree(physics.tracer(**inputs | {"w": convert(inputs["w"])}), expected)


@pytest.mark.parametrize("kind", VIEWS)
def test_an_array_that_suits_is_not_copied(physics, kind):
    inputs = inputs_of("tracer", (80, 60), 40)
    given = each(VIEWS[kind], inputs)
    dq = physics.tracer(**given)["dq"]
    tracemalloc.start()
    assert physics.tracer(**given, dq=dq)["dq"] is dq
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < inputs["evap"].nbytes


def test_a_large_copy_warns_at_the_callers_line(physics):
    inputs = inputs_of("tracer", (80, 60), 40)
    with pytest.warns(tendril.ConversionWarning, match="'K' is copied.* 1.6 MB.* byte order") as caught:
        physics.tracer(**inputs | {"K": inputs["K"].astype(">f8")})
    assert [warning.filename for warning in caught] == [__file__]


def test_the_arrays_choose_the_precision_and_the_layout(physics):
    inputs = inputs_of("tracer")
    expected = run("tracer", inputs)
    single = each(np.float32, inputs) | {"z_f": inputs["z_f"]}
    found = physics.tracer(**single)
    assert_agree(found, expected, 1e-5)
    assert found["dq"].dtype == np.float32 and found["dq"].flags.c_contiguous
    assert "TD_F32" in physics.tracer.source
    assert "f32" in physics.tracer.explain() and "zyx" in physics.tracer.explain((4, 3, 7))
    assert physics.tracer(**single | {"K": inputs["K"]})["dq"].dtype == np.float64
    assert_agree(physics.tracer(**inputs, dq=np.empty_like(single["q"])), expected, 1e-5)
    assert physics.tracer(**each(np.asfortranarray, inputs))["dq"].flags.f_contiguous
    assert_agree(physics.tracer(**inputs, dq=np.empty((4, 3, 7), order="F")), expected)


def test_the_script_may_choose_them_instead(physics):
    inputs = each(np.float32, inputs_of("smooth"))
    found = physics.smooth(**inputs)
    assert_agree(found, run("smooth", inputs))
    assert found["out"].dtype == np.float64 and found["out"].flags.f_contiguous
    with pytest.raises(tendril.Error, match="cannot write to 'out', because its stride along x is 21"):
        physics.smooth(**inputs, out=np.empty((4, 3, 7)))


@pytest.mark.parametrize("columns", [(5,), (), (1, 1), (0, 3)])
def test_axes_may_be_left_out_or_empty(physics, columns):
    inputs = inputs_of("tracer", columns)
    assert_agree(physics.tracer(**inputs), run("tracer", inputs))


def test_broadcast_and_masked_inputs(physics):
    inputs = inputs_of("tracer")
    inputs["K"] = np.broadcast_to(inputs["K"][0, 0], (4, 3, 8))
    inputs["rho"] = np.broadcast_to(2, (4, 3, 7))
    masked = np.ma.masked_greater(inputs["q"], 1.95)
    found = physics.tracer(**inputs | {"q": masked})
    assert_agree(found, run("tracer", inputs | {"q": masked.filled(np.nan)}))
    assert_agree(physics.tracer(**inputs | {"q": list(masked)}), found, 0)
    assert 0 < np.isnan(found["dq"]).sum() < 40 and np.isfinite(masked.data).all()


@pytest.mark.parametrize("kind", [np.int32, np.int64, np.float64])
def test_updates_in_place_integers_totals_and_interiors(physics, kind):
    inputs = inputs_of("step")
    expected = run("step", inputs)
    found = physics.step(**inputs | {"kind": kind(inputs["kind"]), "dt": np.float32(0.25)})
    assert_agree(found, expected)
    assert found["q"] is inputs["q"] and found["count"].dtype == np.int32


def test_dimensions_may_be_the_fastest_axis_or_the_slowest(physics):
    inputs = inputs_of("decay")
    expected = {"dc": -inputs["rate"] * inputs["c"] * inputs["rho"][..., None]}
    for order, layout in (("C", "species,z,y,x"), ("F", "xyz")):
        found = physics.decay(**each(lambda a, order=order: a.copy(order), inputs))
        assert_agree(found, expected)
        assert found["dc"].flags[order] and layout in physics.decay.explain()


def test_a_halo_is_just_what_is_read_or_the_same_on_both_sides(physics):
    inputs = inputs_of("smooth")
    expected, wide = run("smooth", inputs), np.pad(inputs["q"], [(2, 1), (0, 0), (0, 0)], constant_values=np.nan)
    assert_agree(physics.smooth(**inputs | {"q": wide}), expected)
    with pytest.raises(tendril.Error, match="'q' has a halo of 1 before and 1 after along x"):
        physics.smooth(**inputs | {"q": inputs["q"][1:]})


def test_sizes_that_no_array_gives_are_keywords(physics):
    expected = np.array([1.0, 4.0])[:, None] + np.arange(3)[:, None, None] + np.arange(4)
    assert_agree(physics.ramp(z_f=[0, 2, 6], nx=3, species=4), {"height": expected})
    assert_agree(physics.ramp(z_f=[0, 2, 6], nx=2, species=1), {"height": expected[:2, :, :1]})
    for sizes, message in (({"nx": 3}, "keyword 'species'"), ({"nx": -1, "species": 2}, "'nx' must be a whole number")):
        with pytest.raises(tendril.Error, match=message):
            physics.ramp(z_f=[0, 2, 6], **sizes)


@pytest.mark.parametrize("levels", ["bottom_up", "top_down"])
def test_heights_of_centers(levels):
    inputs = inputs_of("tracer", (5,))
    inputs["z_c"] = inputs.pop("z_f")[1:][:: 1 if levels == "bottom_up" else -1]
    expected = run("tracer", inputs, f"--set=levels={levels}")
    assert_agree(tendril.load(SCRIPT, levels=levels).tracer(**inputs), expected)


def test_heights_of_each_periodic_column():
    inputs, script = inputs_of("tracer", (5,)), "kernel 'k' { out = grad(center 'q') + z_f }"
    z_f = inputs["z_f"] * np.arange(1, 6)[:, None]
    z_c, q = (z_f[:, 1:] + z_f[:, :-1]) / 2, inputs["q"]
    gaps = np.diff(z_c, prepend=z_c[:, -1:] - np.ptp(z_f, axis=1, keepdims=True))
    found = tendril.loads(script, heights="field", z="periodic").k(q=q, z_f=z_f)
    assert_agree(found, {"out": (q - np.roll(q, 1, 1)) / gaps + z_f[:, :-1]})


def test_heights_that_change_between_calls(physics):
    inputs = inputs_of("step")
    first = physics.step(**inputs | {"dt": 0})["slope"]
    for stretch in [*range(2, 13), 2]:
        inputs["z_f"] *= stretch
        assert_agree({"slope": physics.step(**inputs | {"dt": 0})["slope"]}, {"slope": first / stretch})
        inputs["z_f"] /= stretch


def changed(name, convert):
    return lambda inputs: inputs | {name: convert(inputs[name])}


FAULTS = [
    ("'q'.*read-only", changed("q", read_only)),
    ("'q'.*byte order", changed("q", lambda a: a.astype(">f8"))),
    ("'q'.*negative stride", changed("q", np.flip)),
    ("'q'.*stride along", changed("q", COPIES["every other point"])),
    ("'q'.*not aligned", changed("q", unaligned)),
    ("'q'.*masked", changed("q", lambda a: np.ma.masked_greater(a, 1.5))),
    ("'q'.*holds int64", changed("q", np.int64)),
    ("'q'.*list", changed("q", np.ndarray.tolist)),
    ("'q' make its points overlap", changed("q", lambda a: np.lib.stride_tricks.as_strided(a, strides=(56, 56, 8)))),
    ("'slope' overlaps|overlaps 'slope'", lambda inputs: inputs | {"q": inputs["slope"][..., 1:]}),
    ("'wet'.*complex", changed("wet", np.complex128)),
    ("'wet'.*object", changed("wet", lambda a: None)),
    ("'wet'.*str", changed("wet", lambda a: a.astype(str))),
    ("'wet' is not an array", changed("wet", lambda a: [[1, 2], [3]])),
    ("'wet' must hold whole numbers", changed("wet", lambda a: a * 256)),
    ("'kind' must hold whole numbers", changed("kind", lambda a: a + 0.5)),
    ("'kind' must hold whole numbers", changed("kind", lambda a: np.ma.masked_greater(a, 12))),
    ("'kind' has the shape", changed("kind", lambda a: a[..., None, None])),
    ("'slope' has 7 points along z", changed("slope", lambda a: a[..., 1:])),
    (r"'wet' has 3 points along y.*ny = 0 from 'kind'", changed("kind", lambda a: a[:, :0])),
    (r"'z_f' has the shape .*nz = 3 from 'wet'", changed("wet", lambda a: a[..., :3])),
    ("'dt' must be one real number", changed("dt", lambda a: np.timedelta64(60 * 10**9, "ns"))),
    ("cannot write to 'q'", changed("q", lambda a: None)),
    ("no argument 'out'.* reads dt, .* and writes count, q", lambda inputs: inputs | {"out": 1}),
    ("'wet' has 2 points along y", changed("wet", lambda a: a[:, 1:])),
    ("'dt' must be one real number", changed("dt", lambda a: "1")),
    ("'dt' must be one real number", changed("dt", lambda a: np.ones(3))),
    ("'dt' must be one real number", changed("dt", lambda a: 10**400)),
    ("'z_f' has the shape", changed("z_f", lambda a: a[1:])),
    ("z_f.3. is nan", changed("z_f", lambda a: np.where(np.arange(8) == 3, np.nan, a))),
    ("z_f decreases", changed("z_f", np.flip)),
    ("lacks 'dt'", lambda inputs: {name: inputs[name] for name in inputs if name != "dt"}),
    ("no argument 'slop'; did you mean 'slope'", lambda inputs: inputs | {"slop": 1}),
]


@pytest.mark.parametrize("message, spoil", FAULTS)
def test_a_fault_names_the_argument_and_writes_nothing(physics, message, spoil):
    inputs = inputs_of("step") | {"slope": np.zeros((4, 3, 8))}
    spoiled = spoil(inputs)
    before = np.array(spoiled["q"])
    with pytest.raises(tendril.Error, match=message):
        physics.step(**spoiled)
    assert np.array_equal(spoiled["q"], before) and not inputs["slope"].any()


def test_a_mapping_gives_the_inputs_and_those_of_other_kernels_are_ignored(physics):
    inputs = inputs_of("tracer")
    expected = run("tracer", inputs)
    assert_agree(physics.tracer(**inputs, dt=1, wet=None, dx=3), expected)
    assert_agree(physics.tracer(inputs | {"K": 0, "dq": None, "other": 1}, K=inputs["K"]), expected)
    with pytest.raises(tendril.Error, match="by its name"):
        physics.tracer(inputs["q"])


def test_an_output_that_is_none_is_a_new_one(physics):
    inputs = inputs_of("tracer")
    assert_agree(physics.tracer(**inputs, dq=None), physics.tracer(**inputs), 0)


def test_calls_that_differ_only_in_alignment_or_a_flag_are_told_apart(physics):
    inputs = inputs_of("step")
    physics.step(**inputs)
    for spoil in (read_only, unaligned):
        with pytest.raises(tendril.Error, match="cannot write to 'q'"):
            physics.step(**inputs | {"q": spoil(inputs["q"])})


def test_a_failed_compile_leaves_the_source_of_the_latest_call(physics):
    physics.tracer(**inputs_of("tracer"))
    source = physics.tracer.source
    with pytest.raises(tendril.Error, match="sm_90"):
        physics.tracer.compile("gpu")
    assert physics.tracer.source == source


def test_loads_refuses_a_path():
    with pytest.raises(tendril.Error, match="load takes its path"):
        tendril.loads(SCRIPT)


def test_threads_share_a_kernel(physics):
    cases = [inputs_of("tracer", (9, 2 + n % 2)) for n in range(24)]
    cases = [inputs | {"z_f": inputs["z_f"] * (n + 1)} for n, inputs in enumerate(cases)]
    expected = [physics.tracer(**inputs) for inputs in cases]
    with ThreadPoolExecutor(4) as pool:
        for found, wanted in zip(pool.map(lambda inputs: physics.tracer(**inputs), cases * 20), expected * 20):
            assert_agree(found, wanted, 0)


@pytest.mark.filterwarnings("ignore")  # Python and JAX both warn of a fork
def test_a_forked_process_can_call_a_kernel_that_has_used_threads(physics):
    inputs = inputs_of("tracer", (80, 60), 40)
    expected = physics.tracer(**inputs)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_agree(pool.apply_async(physics.tracer, [inputs]).get(100), expected, 0)


@pytest.mark.filterwarnings("ignore")
def test_a_forked_process_does_not_wait_for_a_thread_that_was_compiling():
    inputs, kernel = inputs_of("tracer"), tendril.load(SCRIPT).tracer
    child = multiprocessing.get_context("fork").Process(target=kernel, args=[inputs], daemon=True)
    with kernel._locks.setdefault(os.getpid(), threading.Lock()):
        child.start()
    child.join(100)
    assert child.exitcode == 0
