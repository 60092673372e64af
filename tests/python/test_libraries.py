"""CuPy, torch and JAX: plain calls, their compilers, and their streams."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import tendril
from support import SCRIPT, assert_agree, each, inputs_of, run

KERNELS = ["tracer", "step", "decay", "smooth"]


@pytest.fixture(params=["cupy", "torch", "jax"])
def library(request, device):
    module = request.getfixturevalue(request.param)
    send, kind = {
        "cupy": lambda: (module.array, module.ndarray),
        "torch": lambda: (lambda array: module.tensor(array, device=device), module.Tensor),
        "jax": lambda: (module.numpy.array, module.Array),
    }[request.param]()
    return SimpleNamespace(name=request.param, send=send, kind=kind)


def fetched(results):
    return {name: np.array(array.tolist()).reshape(array.shape) for name, array in results.items()}


@pytest.mark.parametrize("kernel", KERNELS)
def test_results_are_of_the_same_library(physics, library, kernel):
    inputs = inputs_of(kernel)
    given = each(library.send, inputs)
    found = physics[kernel](**given)
    assert all(
        isinstance(array, library.kind) and array.device == given["rho" if "rho" in given else "q"].device
        for array in found.values()
    )
    expected = run(kernel, inputs)
    assert_agree(fetched(found), expected)
    if kernel == "step":
        assert_agree(fetched({"q": given["q"]}), {"q": (inputs if library.name == "jax" else expected)["q"]})


def test_inputs_that_do_not_suit_are_converted(physics, library):
    inputs = inputs_of("tracer")
    inputs["evap"] = np.int32(5 * inputs["evap"])
    given = each(library.send, inputs)
    given["w"] = library.send(np.repeat(inputs["w"], 2, 2))[..., ::2]
    given["K"], given["z_f"] = inputs["K"].astype(">f8"), inputs["z_f"].tolist()
    assert_agree(fetched(physics.tracer(**given)), run("tracer", inputs))
    inputs = inputs_of("step")
    given = each(library.send, inputs | {"kind": np.int64(inputs["kind"])}) | {"dt": library.send(np.array(0.25))}
    assert_agree(fetched(physics.step(**given)), run("step", inputs))


def test_a_kernel_that_reads_no_field_runs_where_its_heights_are(physics, library):
    z_f = library.send(np.array([0.0, 2, 6]))
    found = physics.ramp(z_f=z_f, nx=3, species=4)
    assert found["height"].device == z_f.device
    assert_agree(fetched(found), physics.ramp(z_f=[0, 2, 6], nx=3, species=4))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
@pytest.mark.parametrize("step", [1, 2])
def test_heights_that_change_between_calls(physics, library, dtype, step):
    """torch does not count a change through .data, and CuPy counts none."""
    inputs = inputs_of("tracer") | {"z_f": np.arange(8.0) ** 2}
    given = each(library.send, inputs) | {"z_f": library.send(np.repeat(dtype(inputs["z_f"]), step))[::step]}
    for _ in range(3):
        assert_agree(fetched(physics.tracer(**given)), physics.tracer(**inputs))
        inputs["z_f"] *= 2
        if library.name == "torch":
            given["z_f"].data.mul_(2)
        else:
            given["z_f"] *= 2


def test_scalars_that_change_between_calls(physics, library):
    """In JAX one program has the first value as a constant, and a second serves all others."""
    inputs, kernel = inputs_of("step"), tendril.load(SCRIPT).step
    with mock.patch.object(kernel, "_bind", wraps=kernel._bind) as bind:
        for dt in (0.5, 0.5, 2.0, 3.0, 0.5, -1.0):
            expected = physics.step(**inputs | {"dt": dt, "q": inputs["q"].copy()})
            assert_agree(fetched(kernel(**each(library.send, inputs) | {"dt": dt})), expected)
    assert bind.call_count == (2 if library.name == "jax" else 1)


def test_single_precision_and_an_empty_domain(physics, library):
    inputs = each(np.float32, inputs_of("tracer"))
    found = physics.tracer(**each(library.send, inputs))
    assert "float32" in str(found["dq"].dtype)
    assert_agree(fetched(found), run("tracer", inputs), 1e-5)
    assert tuple(physics.tracer(**each(library.send, inputs_of("tracer", (0, 3))))["dq"].shape) == (0, 3, 7)
    assert physics.step(**each(library.send, inputs_of("step", (2, 2), 0)))["total"] == 0


@pytest.mark.parametrize(
    "name, value, message",
    [
        ("wet", np.ones((4, 2, 7), bool), "'(wet|q)' has . points along y"),
        ("kind", np.ones((0, 3), np.int32), "has 4 points along x.*nx = 0 from 'kind'"),
        ("wet", np.ones((4, 3, 7), complex), "'wet'"),
        ("kind", np.full((4, 3), 0.5), "'kind' must hold whole numbers"),
        ("dt", np.ones(2), "'dt' must be one real number"),
        ("z_f", np.zeros(8), "face heights must increase"),
    ],
)
def test_a_fault_names_the_argument_and_writes_nothing(physics, library, name, value, message):
    inputs = inputs_of("step")
    given = each(library.send, inputs | {name: value})
    with pytest.raises(tendril.Error, match=message):
        physics.step(**given)
    assert np.array_equal(given["q"].tolist(), inputs["q"])


def test_an_output_of_numpy_is_refused_among_other_arrays(physics, library):
    with pytest.raises(tendril.Error, match="cannot write to 'dq'"):
        physics.tracer(**each(library.send, inputs_of("tracer")), dq=np.zeros((4, 3, 7)))


def test_two_libraries_do_not_mix(physics, torch, jax):
    inputs = inputs_of("tracer")
    with pytest.raises(tendril.Error, match="'K' is an array of jax, but 'q' is one of torch"):
        physics.tracer(**inputs | {"q": torch.tensor(inputs["q"]), "K": jax.numpy.array(inputs["K"])})


@pytest.mark.filterwarnings("ignore:.*MaskedTensors")
def test_odd_tensors(physics, torch, device):
    inputs = inputs_of("tracer")
    given = each(lambda array: torch.tensor(array, device=device), inputs)
    negated = torch.complex(given["q"], -given["q"]).conj().imag
    assert_agree(fetched(physics.tracer(**given | {"q": negated, "K": given["K"].cpu()})), run("tracer", inputs))
    for odd in (
        given["q"].to_sparse(),
        given["q"].to("meta"),
        torch.masked.masked_tensor(given["q"], given["q"] > 1.5),
    ):
        with pytest.raises(tendril.Error, match="'q' must be a dense tensor"):
            physics.tracer(**given | {"q": odd})


def test_autograd_notices_a_tensor_that_a_kernel_has_overwritten(physics, torch, device):
    given = each(lambda array: torch.tensor(array, device=device), inputs_of("step"))
    product = (torch.ones(1, device=device, requires_grad=True) * given["q"]).sum()
    physics.step(**given)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def two_kernels(physics, tracer, step):
    dq = physics.tracer(**tracer)["dq"]
    return physics.step(**step) | {"dq": 2 * dq}


def answers_of_two(tracer, step):
    return run("step", step) | {"dq": 2 * run("tracer", tracer)["dq"]}


def test_torch_compile(physics, torch, device):
    """Inductor, the default, needs half a minute to start on a CPU."""
    backend = "inductor" if device == "cuda" else "aot_eager"
    compiled = torch.compile(lambda *inputs: two_kernels(physics, *inputs), fullgraph=True, backend=backend)
    for columns, dt in (((4, 3), 0.25), ((5, 6), 0.5)):
        tracer, step = inputs_of("tracer", columns), inputs_of("step", columns) | {"dt": dt}
        given = [each(lambda array: torch.tensor(array, device=device), inputs) for inputs in (tracer, step)]
        found = compiled(given[0] | {"z_f": tracer["z_f"]}, given[1])
        assert_agree(fetched(found | {"q": given[1]["q"]}), answers_of_two(tracer, step))


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_operator_keeps_torchs_rules(physics, torch, device, kernel):
    tensors = {name: torch.tensor(np.array(value), device=device) for name, value in inputs_of(kernel).items()}
    physics[kernel](**tensors)
    arguments = (physics[kernel]._key, ",".join(tensors), list(tensors.values()))
    passed = torch.library.opcheck(torch.ops.tendril.call, arguments, test_utils=["test_schema", "test_faketensor"])
    assert set(passed.values()) == {"SUCCESS"}


def test_jax_jit_with_traced_and_with_constant_numbers(physics, jax):
    tracer, step = inputs_of("tracer"), inputs_of("step")
    expected = answers_of_two(tracer, step)
    assert_agree(jax.jit(lambda *inputs: two_kernels(physics, *inputs))(tracer, step), expected)
    assert_agree(
        jax.jit(lambda q, old: two_kernels(physics, tracer | {"q": q}, step | {"q": old}))(tracer["q"], step["q"]),
        expected,
    )
    smooth = inputs_of("smooth")
    assert_agree(jax.jit(lambda inputs: physics.smooth(**inputs))(smooth), run("smooth", smooth))
    with pytest.raises(tendril.Error, match="'w' has 7 points along z"):
        jax.jit(lambda inputs: physics.tracer(**inputs))(tracer | {"w": tracer["q"]})
    with pytest.raises(Exception, match="face heights must increase"):
        jax.block_until_ready(jax.jit(lambda inputs: physics.tracer(**inputs))(tracer | {"z_f": np.zeros(8)}))


def test_jax_while_it_is_debugged(physics, jax):
    inputs = inputs_of("tracer")
    given = each(jax.numpy.array, inputs)
    with jax.disable_jit():
        assert_agree(physics.tracer(**given), run("tracer", inputs))
    given["q"] *= np.nan
    with jax.debug_nans(True), pytest.raises(FloatingPointError):
        physics.tracer(**given)


def test_jax_without_f64(physics, jax):
    inputs = inputs_of("tracer")
    with jax.enable_x64(False):
        assert_agree(jax.jit(lambda inputs: physics.tracer(**inputs))(inputs), run("tracer", inputs), 1e-5)
        with pytest.raises(tendril.Error, match="'q' is f64, which needs .*jax_enable_x64"):
            physics.smooth(**each(jax.numpy.array, inputs_of("smooth")))


def test_vmap(physics, torch, jax, device):
    inputs = inputs_of("tracer")
    batch = np.stack([inputs["q"], inputs["q"] ** 2], 1)
    expected = {"dq": np.stack([run("tracer", inputs | {"q": batch[:, n]})["dq"] for n in range(2)])}
    for vmap, array in ((jax.vmap, batch), (torch.vmap, torch.tensor(batch, device=device))):
        assert_agree(fetched(vmap(lambda q: physics.tracer(**inputs | {"q": q}), 1)(array)), expected)
        assert vmap(lambda q: physics.tracer(**inputs | {"q": q}), 1)(array[:, :0])["dq"].shape == (0, 4, 3, 7)


@pytest.mark.parametrize("library", ["cupy", "torch"], indirect=True)
@pytest.mark.parametrize("kernel", ["tracer", "step"])
def test_a_call_is_ordered_on_the_current_stream(physics, library, device, kernel, cupy, torch):
    """The stream is busy before it sets the inputs, so a kernel on any other stream would read zeros."""
    inputs = inputs_of(kernel, (64, 32), 30)
    expected, sent = run(kernel, inputs), each(library.send, inputs) | {"z_f": inputs["z_f"]}
    physics[kernel](**sent | {"q": sent["q"] + 0})
    stream = cupy.cuda.Stream(non_blocking=True) if library.name == "cupy" else torch.cuda.Stream()
    q = sent["q"] * 0
    torch.cuda.synchronize()
    with stream if library.name == "cupy" else torch.cuda.stream(stream):
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr) if library.name == "cupy" else stream):
            torch.cuda._sleep(500_000_000)
        q[...] = sent["q"]
        found = physics[kernel](**sent | {"q": q})
        assert_agree(fetched(found), expected)


def test_a_call_is_ordered_among_xlas_own_work(physics, jax):
    inputs = inputs_of("tracer", (32, 16), 130)

    def steps(q, update):
        return update(0, 20, lambda _, q: q + 0.01 * physics.tracer(**inputs | {"q": q * 1.01})["dq"], q)

    def loop(first, end, body, state):
        return loop(first + 1, end, body, body(first, state)) if first < end else state

    found = jax.jit(lambda q: steps(q, jax.lax.fori_loop))(inputs["q"])
    assert_agree({"q": found}, {"q": steps(inputs["q"], loop)})
