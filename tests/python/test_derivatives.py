"""torch and JAX take derivatives from a script's tangents and adjoints. Their own finite differences judge those."""

import numpy as np
import pytest
import tendril
from support import HERE, each, inputs_of

RANDOM = np.random.default_rng(0)
VARIED = [RANDOM.uniform(1, 2, shape) for shape in ((2, 4), (2, 5), (), (4,))]
FIXED = {"wet": RANDOM.random((2, 4)) > 0.3, "z_f": np.array([0, 1, 2.5, 4, 6])}
Q = VARIED[0]


@pytest.fixture(scope="module")
def sets():
    return tendril.load(HERE / "derivatives.lua")


@pytest.fixture(scope="module")
def mix(sets):
    def mix(q, K, rate, shape):
        found = sets.mix(q=q, K=K, rate=rate, shape=shape, **FIXED)
        return found["dq"], found["cost"]

    return mix


@pytest.fixture(scope="module")
def two_steps(sets):
    def two_steps(q):
        q = sets.step(q=1 * q, rate=0.1, z_f=FIXED["z_f"])["q"]
        found = sets.step(q=q, rate=0.2, z_f=FIXED["z_f"])
        return found["q"], found["slope"][:, 1:-1], sets.mass(q=q)["total"]

    return two_steps


@pytest.fixture
def leaves(torch, device):
    return [torch.tensor(array, device=device, requires_grad=True) for array in VARIED]


def test_gradcheck(torch, mix, two_steps, leaves):
    checks = {"check_forward_ad": True}
    assert torch.autograd.gradcheck(mix, leaves, **checks)
    assert torch.autograd.gradcheck(
        lambda rate: mix(*(leaf.detach() for leaf in leaves[:2]), rate, VARIED[3]), leaves[2], **checks
    )
    assert torch.autograd.gradcheck(two_steps, leaves[0], **checks)


def test_torch_func_and_torch_compile_agree_with_autograd(torch, device, mix, two_steps, leaves):
    def loss(*inputs):
        return mix(*inputs)[1] + two_steps(inputs[0])[0].sum()

    expected = torch.autograd.grad(loss(*leaves), leaves)
    compiled = torch.compile(loss, fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager")
    torch.testing.assert_close(torch.autograd.grad(compiled(*leaves), leaves), expected)
    for jacobian in (torch.func.grad, torch.func.jacrev, torch.func.jacfwd):
        torch.testing.assert_close(jacobian(loss, (0, 1, 2, 3))(*leaves), expected)


def test_a_tangent_inside_torch_compile(torch, mix, leaves):
    q, *others = (leaf.detach() for leaf in leaves)

    def tangent(q):
        return torch.func.jvp(lambda q: mix(q, *others)[0], (q,), (q,))[1]

    assert tangent(q).any()
    torch.testing.assert_close(torch.compile(tangent, backend="aot_eager")(q), tangent(q))


def test_torch_compile_may_leave_the_sizes_open(torch, mix, leaves):
    compiled = torch.compile(mix, backend="aot_eager", dynamic=True)
    expected = torch.autograd.grad(mix(*leaves)[1], leaves)
    torch.testing.assert_close(torch.autograd.grad(compiled(*leaves)[1], leaves), expected)


def test_a_gradient_survives_a_checkpoint_and_a_change_to_an_array_of_numpy(torch, mix, leaves):
    from torch.utils.checkpoint import checkpoint

    expected = torch.autograd.grad(mix(*leaves)[1], leaves[0])
    torch.testing.assert_close(
        torch.autograd.grad(checkpoint(mix, *leaves, use_reentrant=False)[1], leaves[0]), expected
    )
    K = VARIED[1].copy()
    cost = mix(leaves[0], K, *leaves[2:])[1]
    K[...] = 0
    torch.testing.assert_close(torch.autograd.grad(cost, leaves[0]), expected)


def test_outputs_that_autograd_records_may_not_overlap(torch, sets, leaves):
    both = leaves[0].new_ones(2, 9)
    with pytest.raises(tendril.Error, match="the output 'q' overlaps 'slope'"):
        sets.step(q=both[:, :4], slope=both[:, 3:8], rate=leaves[2], z_f=FIXED["z_f"])
    assert (both == 1).all()
    both[:, :4], both[:, 4:] = leaves[0].detach(), 0
    found = sets.step(q=both[:, :4], slope=both[:, 4:], rate=leaves[2], z_f=FIXED["z_f"])
    expected = sets.step(q=Q.copy(), slope=np.zeros((2, 5)), rate=VARIED[2], z_f=FIXED["z_f"])
    np.testing.assert_allclose(both.tolist(), np.hstack([expected["q"], expected["slope"]]))
    assert found["q"].grad_fn and found["slope"].grad_fn


def test_what_torch_cannot_have_is_refused(torch, device, physics, sets, leaves):
    q, _, rate, _ = leaves
    inputs = each(lambda array: torch.tensor(array, device=device), inputs_of("tracer"))
    with pytest.raises(tendril.Error, match="no derivative by 'K'; declare the kernel with differentiable_kernel"):
        physics.tracer(**inputs | {"K": inputs["K"].requires_grad_()})["dq"].sum().backward()
    with pytest.raises(tendril.Error, match="no derivative by 'rate'; add it to the list"):
        sets.step(q=q.clone(), rate=rate, z_f=FIXED["z_f"])["q"].sum().backward()
    for leaf in (q, q[:]):
        with pytest.raises(tendril.Error, match="cannot write to 'q', which is a leaf"):
            sets.step(q=leaf, rate=1, z_f=FIXED["z_f"])
    (gradient,) = torch.autograd.grad(sets.step(q=1 * q, rate=1, z_f=FIXED["z_f"])["q"].sum(), q, create_graph=True)
    with pytest.raises(tendril.Error, match="only first derivatives"):
        gradient.sum().backward()
    with pytest.raises(tendril.Error, match="use torch.func.jacrev"):
        torch.autograd.functional.jacobian(lambda q: sets.mass(q=q)["total"], q, vectorize=True)
    with pytest.raises(tendril.Error, match="cannot write to 'slope', because its strides"):
        sets.step(q=q.clone(), rate=1, z_f=FIXED["z_f"], slope=q.new_zeros(5).expand(2, 5))
    assert q.tolist() == Q.tolist()


def test_check_grads(jax, mix, two_steps):
    from jax.test_util import check_grads

    arrays = [jax.numpy.array(array) for array in VARIED]
    for transform in (lambda function: function, jax.jit):
        check_grads(transform(lambda *inputs: mix(*map(jax.numpy.asarray, inputs))), arrays, order=1)
    check_grads(jax.jit(two_steps), arrays[:1], order=1)


def test_jacobians_and_scans_of_jax(jax, sets, mix):
    def run(rate):
        def step(q, _):
            dq, cost = mix(q, VARIED[1], rate, VARIED[3])
            return q + 0.01 * dq, cost

        return jax.lax.scan(step, Q, length=3)[1]

    differences = (run(1.5 + 1e-6) - run(1.5 - 1e-6)) / 2e-6
    for jacobian in (jax.jacfwd, jax.jacrev):
        np.testing.assert_allclose(jax.jit(jacobian(run))(1.5), differences, rtol=1e-6)
    gradient = jax.grad(lambda q: sets.mass(q=q)["total"])(Q.astype(np.float32))
    assert gradient.dtype == np.float32 and np.array_equal(gradient, np.ones_like(Q))


def test_a_scalars_gradient_is_summed_over_the_shards_of_jax(jax, sets):
    def cost(q, K, rate, wet):
        return sets.mix(q=q, K=K, rate=rate, shape=VARIED[3], wet=wet, z_f=FIXED["z_f"])["cost"][None]

    spec, arrays = jax.sharding.PartitionSpec, [*VARIED[:3], FIXED["wet"]]
    mesh = jax.sharding.Mesh(jax.devices()[:2], "columns")
    in_specs = (spec("columns"), spec("columns"), spec(), spec("columns"))
    sharded = jax.shard_map(cost, mesh=mesh, in_specs=in_specs, out_specs=spec("columns"))
    found, expected = (jax.jit(jax.grad(lambda *a, f=f: f(*a).sum(), (0, 2)))(*arrays) for f in (sharded, cost))
    for gradients in zip(found, expected):
        np.testing.assert_allclose(*gradients, rtol=1e-12)


def test_what_jax_cannot_have_is_refused(jax, sets, mix):
    with pytest.raises(tendril.Error, match="no derivative by 'z_f'; geometry has none"):
        jax.grad(lambda z_f: sets.step(q=Q, rate=1, z_f=z_f)["q"].sum())(FIXED["z_f"])
    with pytest.raises(tendril.Error, match="only first derivatives"):
        jax.hessian(lambda rate: mix(Q, VARIED[1], rate, VARIED[3])[1])(1.5)


def test_a_halo_has_a_tangent_but_no_gradient(jax, sets):
    def drift(q):
        return sets.drift(q=q)["out"]

    q, dq = Q.T, Q.T**2
    np.testing.assert_allclose(jax.jvp(drift, (q,), (dq,))[1], dq[2:] * q[:-2] + q[2:] * dq[:-2])
    with pytest.raises(tendril.Error, match="no gradient in the halo of 'q'"):
        jax.grad(lambda q: drift(q).sum())(q)
