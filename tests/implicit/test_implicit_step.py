"""Usage: test_implicit_step.py TENDRIL DEVICE [TEST]...

implicit_step takes the steps of Newton's method, and makes sound waves stable at any dt.
"""

import unittest
from pathlib import Path

from running import DEVICE, EXAMPLES, np, run

# isort: split
from numpy.testing import assert_allclose, assert_array_equal

STEPS, HEVI = Path(__file__).with_name("steps.lua").resolve(), EXAMPLES / "hevi.lua"
NAMES, RT, GRAVITY = ("rho", "E", "w"), 287 * 250, 9.81


def mean(a):
    return (a[1:] + a[:-1]) / 2


def divergence(flux, z_f):
    return np.diff(np.pad(flux, 1)) / np.diff(z_f)


def acoustic(state, z_f, frozen_at=None):
    """The tendency of one column, whose fields are joined in a vector."""

    def parts(vector):
        rho, energy, w = np.split(vector, [len(z_f) - 1, 2 * len(z_f) - 2])
        p = 0.4 * (energy - rho * (mean(w**2) / 2 + GRAVITY * mean(z_f)))
        return p, mean(rho), mean(rho) * mean((energy + p) / rho), w[1:-1]

    p, rho_f, _, w = parts(state)
    _, mass, enthalpy, _ = parts(state if frozen_at is None else frozen_at)
    force = np.pad(-np.diff(p) / np.diff(mean(z_f)) / rho_f - GRAVITY, 1)
    return np.concatenate([-divergence(mass * w, z_f), -divergence(enthalpy * w, z_f), force])


def newton(state, z_f, dt, is_frozen):
    """One turn, with a dense Jacobian from complex steps."""
    nudged = state + 1e-30j * np.eye(len(state))
    jacobian = np.transpose([acoustic(s, z_f, state if is_frozen else None).imag for s in nudged]) / 1e-30
    return state + np.linalg.solve(np.eye(len(state)) - dt * jacobian, dt * acoustic(state, z_f))


def atmosphere(nz):
    """An isothermal column in discrete balance, on stretched levels, with noise in w. Gives it and z_f."""
    z_f = np.pad(np.cumsum(np.geomspace(50, 500, nz)), (1, 0))
    thinning = GRAVITY * np.diff(mean(z_f)) / (2 * RT)
    rho = 1.2 * np.cumprod([1, *((1 - thinning) / (1 + thinning))])
    w = np.pad(np.random.default_rng(nz).uniform(-1, 1, nz - 1), 1)
    return np.concatenate([rho, rho * (RT / 0.4 + GRAVITY * mean(z_f)), w]), z_f


def stepped(script, state, z_f, dt, *flags, **settings):
    fields = dict(zip(NAMES, np.split(state[None, None], [len(z_f) - 1, 2 * len(z_f) - 2], -1)))
    found = run(script, fields | {"z_f": z_f, "dt": dt}, *flags, **settings)
    return np.concatenate([found[name][0, 0] for name in NAMES])


class Sound(unittest.TestCase):
    def test_a_turn_is_newtons_with_the_dense_jacobian(self):
        by_hand = EXAMPLES.parent / "benchmarks/hevi.lua"
        forms = [(HEVI, []), (STEPS, ["--kernel", "exact"])]
        forms += [(by_hand, ["--set", f"change={change}"]) for change in ("true", "false") if DEVICE == "reference"]
        for script, flags in forms:
            for nz in (1, 2, 3, 4, 33):
                state, z_f = atmosphere(nz)
                state[[2 * nz, -1]] = 0.3, -0.2  # on the walls
                expected = newton(state, z_f, 10.0, script != STEPS)
                assert_allclose(
                    stepped(script, state, z_f, 10.0, *flags), expected, 1e-11, 1e-9, False, f"{script}, {nz}"
                )

    @unittest.skipUnless(DEVICE == "reference", "compiling it is slow")
    def test_more_turns_solve_the_nonlinear_equation(self):
        state, z_f = atmosphere(20)
        ends = [stepped(STEPS, state, z_f, 10.0, "--kernel", "exact", turns=turns) for turns in (1, 4)]
        first, last = (abs(end - state - 10 * acoustic(end, z_f))[-21:].max() for end in ends)
        self.assertGreater(first, 1e-4)
        self.assertLess(last, 1e-9)

    @unittest.skipUnless(DEVICE == "reference", "compiling it is slow")
    def test_a_step_with_nothing_frozen_has_an_exact_derivative(self):
        state, z_f = atmosphere(6)
        expected = newton(state, z_f, 2 + 1e-30j, False).imag / 1e-30
        assert_allclose(stepped(STEPS, state, z_f, 2.0, "--kernel", "by_dt"), expected, 1e-8, 1e-12)

    def test_the_example_is_stable_far_beyond_the_explicit_limit(self):
        (start, z_f), dt = atmosphere(40), 120.0
        self.assertGreater(np.sqrt(1.4 * RT) * dt / np.diff(z_f).min(), 700)  # the Courant number of sound
        state, speeds = start, [1]
        for _ in range(12):
            state = stepped(HEVI, state, z_f, dt)
            speeds.append(abs(state[80:]).max())
        self.assertLess(max(speeds[1:]), 1)
        self.assertLess(speeds[-1], 1e-6)
        totals = [column[:80].reshape(2, 40) @ np.diff(z_f) for column in (start, state)]
        assert_allclose(*totals, 1e-13, err_msg="mass and energy")
        assert_allclose(state[:80], start[:80], 0.01)


class Others(unittest.TestCase):
    def test_tracers_mix_between_cells_of_land_that_hold_nan(self):
        random, z_f, wet = np.random.default_rng(0), np.arange(9.0), np.array([0, 0, 1, 1, 1, 0, 1, 1]) == 1
        q, heat, total = (np.where(wet, random.uniform(1, 2, shape), np.nan) for shape in ((3, 8), 8, 8))
        fields = {"q": q.T, "heat": heat, "total": total, "rho": z_f[1:], "mask": wet * 1.0}
        inputs = {name: values[None, None] for name, values in fields.items()} | {"z_f": z_f, "dt": 5.0}
        found = {name: values[0, 0] for name, values in run(STEPS, inputs, "--kernel", "mixing").items()}
        difference = np.diff(np.eye(8), axis=0)
        matrix = np.eye(8) + 5 * difference.T @ (np.nan_to_num(mean(heat))[:, None] * difference)
        for name in ("q", "heat"):
            assert_allclose(found[name][wet], np.linalg.solve(matrix, np.nan_to_num(fields[name]))[wet], 1e-13)
        assert_allclose(found["total"][wet], (total + 5 * found["heat"])[wet], 1e-13)
        self.assertEqual(found["heat"].shape, (8,))
        assert_array_equal(found["idle"], fields["rho"])

    def test_each_column_may_have_its_own_turns(self):
        inputs = {"level": np.full((4, 1), 2.0), "count": np.array([[0.0], [1], [2], [9]]), "dt": 1.0}
        assert_allclose(run(STEPS, inputs, "--kernel", "decay")["level"].ravel(), [2, 1.2, 1.2 - 0.64 / 3.4, 1], 1e-14)

    @unittest.skipUnless(DEVICE == "reference", "no device matters to it")
    def test_a_state_may_be_nested_and_have_any_keys(self):
        found = run(STEPS, {"rho": np.full((1, 1, 1), 8.0), "E": np.ones((1, 1, 1)), "dt": 3.0}, "--kernel", "pools")
        assert_allclose([found["rho"].item(), found["E"].item()], [2, 7], 1e-15)


unittest.main()
