"""Usage: test_netcdf.py TENDRIL [TEST]...

xarray writes the same fields in each form that models use. Every form must give the bits that .npy files give, laid
out like its input, or else an error that names what is in doubt.
"""

import math
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import warnings
from pathlib import Path

try:
    import netCDF4
    import numpy as np
    import xarray as xr
    from numpy.testing import assert_allclose, assert_array_equal
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

TENDRIL = os.path.abspath(sys.argv.pop(1))

# No output is symmetric along any axis, so each would show a reversal or an exchange.
COLUMN = """
local q, w, s = center "q", face "w", surface "s"
local flux = interp(q, { bottom = value(s), top = extrapolate }) * w
kernel "k" { dq = div(flux) + z_c, flux = flux, low = at_bottom(q) }
"""
PLANE = """
local q = center "q"
kernel "k" { gx = interior(x.grad(q) + x_f), gy = interior(y.grad(q) + y_f) }
"""
LEVELS = "kernel 'k' { step = interior(diff(center 'q')) }"
COPY = "kernel 'k' { out = center 'q' }"
UP, REVERSED = {"units": "m", "positive": "up"}, slice(None, None, -1)


def fields(nx=3, ny=2, nz=4, seed=0):
    random = np.random.default_rng(seed)
    return xr.Dataset(
        {
            "q": (("x", "y", "z"), random.uniform(1, 2, (nx, ny, nz))),
            "w": (("x", "y", "zw"), random.uniform(-1, 1, (nx, ny, nz + 1))),
            "s": (("x", "y"), random.uniform(1, 2, (nx, ny))),
            "z_f": ("zw", 10 * np.cumsum(random.uniform(1, 2, nz + 1))),
        }
    )


def centers(data):
    return (data.z_f.values[1:] + data.z_f.values[:-1]) / 2


def top_down(data):
    return data.isel({name: REVERSED for name in ("z", "zw") if name in data.dims})


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def tendril(self, script, flags):
        (self.folder / "k.lua").write_text(script)
        command = [TENDRIL, "run", "k.lua", "--device", "reference", *flags.split()]
        # SIGXFSZ stays ignored, so that a limit on the size of files acts as a full disk.
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False, restore_signals=False
        )

    def succeed(self, script, flags, warning=None):
        result = self.tendril(script, flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        messages = re.sub(r".*ASan doesn't fully support makecontext.*\n", "", result.stderr)  # in the emulator
        self.assertRegex(messages, warning or r"\A\Z")

    def write(self, data, **options):
        if data is not None:
            data.to_netcdf(self.folder / "a.nc", engine="netcdf4", **options)

    def load_npy(self, name):
        return {path.stem: np.load(path) for path in (self.folder / name).iterdir()}

    def on_npy(self, script, data, flags=""):
        source = Path(tempfile.mkdtemp(dir=self.folder))
        for name, variable in data.variables.items():
            np.save(source / f"{name}.npy", variable.values)
        self.succeed(script, f"--in {source.name} --out {source.name}/out {flags}")
        return self.load_npy(source / "out")

    def on_netcdf(self, script, data, flags="", warning=None, **options):
        self.write(data, **options)
        self.succeed(script, f"--in a.nc --out b.nc {flags}", warning)
        return xr.load_dataset(self.folder / "b.nc", engine="netcdf4")

    def assert_same(self, output, expected, order="x y z zw z_f"):
        for name, values in expected.items():
            dimensions = [dimension for dimension in order.split() if dimension in output[name].dims]
            assert_array_equal(output[name].transpose(*dimensions).values, values, err_msg=name)

    def refuse(self, script, data, message, flags="--in a.nc --out new/b.nc", status=1):
        self.write(data)
        before = {*self.folder.iterdir(), self.folder / "k.lua"}
        result = self.tendril(script, flags)
        self.assertRegex(result.stderr, f"(?s){message}")
        self.assertEqual(result.returncode, status)
        self.assertEqual(set(self.folder.iterdir()), before)


class Dimensions(Case):
    def test_any_order_and_the_usual_names(self):
        data = fields(3, 3, 3)
        expected = self.on_npy(COLUMN, data)
        for names, order in (
            ("x y z zw", (0, 1, 2, 3)),
            ("lon lat lev ilev", (2, 3, 1, 0)),
            ("west_east south_north bottom_top bottom_top_stag", (1, 2, 3, 0)),
            ("x_caa y_aca zC zF", (2, 3, 0, 1)),
        ):
            with self.subTest(names):
                stored = data.rename(dict(zip(("x", "y", "z", "zw"), names.split())))
                stored = stored.transpose(*(names.split()[n] for n in order))
                output = self.on_netcdf(COLUMN, stored)
                self.assert_same(output, expected, names)
                self.assertEqual([output.dq.dims, output.flux.dims], [stored.q.dims, stored.w.dims])

    def test_attributes_come_before_names(self):
        data, scalars = fields(3, 3, 3), "--scalar dx=2 --scalar dy=3"
        stored = data.rename(x="y", y="a", z="b").assign_coords(
            y=("y", [0, 1, 2], {"axis": "X"}), a=("a", [0, 1, 2], {"units": "degrees_north"}), b=("b", [1, 2, 3], UP)
        )
        output = self.on_netcdf(PLANE, stored.transpose("b", "a", ...), scalars)
        self.assert_same(output, self.on_npy(PLANE, data, scalars), "y x_f a y_f b")

    def test_unknown_names(self):
        data = fields()
        stored = data.rename(x="a", y="b", z="c", zw="d").transpose("b", "c", "d", "a")
        self.assert_same(self.on_netcdf(COLUMN, stored), self.on_npy(COLUMN, data), "a b c d")
        scalars = "--scalar dx=2 --scalar dy=3"
        self.refuse(PLANE, stored, r"q\(b = 2, c = 4, a = 3\).*ambiguous.*--dim b=x\|y\|z\|time")
        output = self.on_netcdf(PLANE, None, f"{scalars} --dim a=x --dim b=y")
        self.assert_same(output, self.on_npy(PLANE, data, scalars), "a x_f b y_f c")

    def test_axes_left_out(self):
        for data in (fields().isel(y=0), fields().isel(x=0, y=0)):
            expected = self.on_npy(COLUMN, data)
            self.assert_same(self.on_netcdf(COLUMN, data.transpose()), expected)
        section = fields().isel(x=0)
        self.assert_same(self.on_netcdf(COLUMN, section), self.on_npy(COLUMN, section))

    def test_shapes_that_do_not_fit(self):
        data = fields()
        self.refuse(COLUMN, data.assign(s=data.q), "'z' looks like z, but the \"cc-\" field 's'")
        self.refuse(COLUMN, data.assign(q=data.s), "no dimension that is z")
        self.refuse(COLUMN, data.assign(s=data.s[0]), "no dimension that is x")
        self.refuse(COLUMN, data.assign(w=data.q), r"w\(x = 3, y = 2, z = 4\) in a.nc .* 5 were expected")
        self.refuse(COLUMN, data.expand_dims(member=2), "ambiguous which axis the dimension 'member'")

    def test_decreasing_coordinates(self):
        data, scalars = fields(), "--scalar dx=2 --scalar dy=3"
        stored = data.assign_coords(x=("x", [355, 0, 5], {"units": "degrees_east"}), y=[-10, 10]).isel(y=REVERSED)
        output = self.on_netcdf(PLANE, stored, scalars)
        self.assert_same(output.sortby(["y", "y_f"]), self.on_npy(PLANE, data, scalars), "x x_f y y_f z")
        assert_array_equal(output.y, [10, -10])
        self.refuse(PLANE, data.assign_coords(x=[0, 2, 1]), "'x' must increase or decrease")

    def test_periodic_faces(self):
        script = "kernel('k', { x = 'periodic' }) { out = x.diff(field('u', 'fcc')) + center 'q' }"
        data = fields().assign(u=lambda data: (data.q * 3).rename(x="xq"))
        stored = data.assign_coords(x=[0.5, 1.5, 2.5], xq=[0.0, 1.0, 2.0])
        output = self.on_netcdf(script, stored.isel(x=REVERSED, xq=REVERSED))
        self.assert_same(output.sortby("x"), self.on_npy(script, data))
        east = stored.roll(xq=-1).assign_coords(xq=[1.0, 2.0, 3.0])
        self.assert_same(self.on_netcdf(script, east), self.on_npy(script, data))

    def test_fields_on_different_grids(self):
        script, q = "kernel 'k' { out = center 'q' - center 'u' }", fields().q
        data = xr.Dataset({"q": q, "u": q.rename(x="xq").isel(xq=REVERSED)}, {"x": [0.5, 1.5, 2.5]})
        assert_array_equal(self.on_netcdf(script, data.assign_coords(xq=[2.5, 1.5, 0.5])).out, 0)
        self.on_netcdf(script, data.assign_coords(xq=[3, 2, 1]), warning="'x' and 'xq' differ")

    def test_halo_is_trimmed_from_coordinates(self):
        script = "kernel('k', { x = 'halo' }) { out = x.shift(center 'q', -2) * x.shift(center 'q', 1) + x_c }"
        data = fields(nx=6)
        expected = self.on_npy(script, data, "--scalar dx=2 --scalar x0=3")
        stored = data.assign_coords(x=("x", 2.0 * np.arange(6), {"units": "m"})).isel(x=REVERSED)
        output = self.on_netcdf(script, stored)
        assert_array_equal(output.x, [8, 6, 4])
        self.assert_same(output.sortby("x"), expected)


class Levels(Case):
    def test_a_top_down_kernel(self):
        data, option = fields(), "--set levels=top_down"
        halo = "kernel('k', { z = 'halo' }) { dq = shift(center 'q', 2) + k_c + surface 's' }"
        wrapped = "kernel('k', { z = 'periodic' }) { flux = interp(center 'q') * dz_f + z_f }"
        heights = data.assign(z_f=data.z_f + data.s).transpose("x", "y", "z", "zw")
        for script, given, flags in (
            (COLUMN, data, ""),
            (COLUMN, heights, "--set heights=field"),
            (halo, data[["q", "s"]], ""),
            (wrapped, data[["q", "z_f"]], ""),
            (wrapped, heights[["q", "z_f"]], "--set heights=field"),
            ("kernel 'k' { flux = interior(grad(center 'q')) }", data[["q"]].assign(z_c=("z", centers(data))), ""),
        ):
            with self.subTest(script=script, flags=flags):
                expected = self.on_npy(script, given, flags)
                found = self.on_npy(script, top_down(given), f"{flags} {option} --device cpu --set reproducible=true")
                for name, values in expected.items():
                    assert_array_equal(found[name], values[..., ::-1] if values.ndim == 3 else values)
        expected = self.on_npy(COLUMN, data)
        self.assert_same(top_down(self.on_netcdf(COLUMN, top_down(data), option)), expected)
        self.assert_same(self.on_netcdf(COLUMN, data, option), expected)  # the file's own heights have the last word
        bare = top_down(data[["q"]]).rename(z="lev")
        assert_array_equal(self.on_netcdf("kernel 'k' { top = at_top(center 'q') }", bare, option).top, data.q[..., -1])

    def test_npy_heights_must_go_the_way_of_the_kernel(self):
        (self.folder / "in").mkdir()
        for order, heights, fix in (("bottom_up", [3.0, 1, 0], "top_down"), ("top_down", [0.0, 1, 3], "bottom_up")):
            for option, shape in (("profile", (3,)), ("field", (1, 1, 3))):
                np.save(self.folder / "in" / "z_f.npy", np.reshape(heights, shape))
                flags = f"--in in --out out --set levels={order} --set heights={option}"
                self.refuse("kernel 'k' { out = dz_c }", None, f'z_f.npy: the face heights.*levels = "{fix}"', flags)

    def test_top_down(self):
        data = fields()
        expected, z_c = self.on_npy(COLUMN, data), centers(data)
        for name, stored in {
            "z_f alone": data,
            "heights": data.assign_coords(z=("z", z_c, UP)),
            "pressure": data.assign_coords(z=("z", 1000 - z_c, {"units": "hPa"})),
            "numbers": data.assign_coords(z=[3, 2, 1, 0]),
            "depths": data.assign(z_f=("zw", -data.z_f.values, {"positive": "down"})),
        }.items():
            with self.subTest(name):
                output = self.on_netcdf(COLUMN, top_down(stored), warning="negative" if name == "depths" else None)
                self.assert_same(top_down(output), expected)

    def test_without_heights(self):
        data = fields()[["q"]]
        expected = self.on_npy(LEVELS, data)
        for name, attributes in (
            ("depth", {}),
            ("z", {"long_name": "Depth of the cells"}),
            ("k", {"positive": "down"}),
            *(("level", {"units": units}) for units in ("millibars", "mb", "HPA")),
            *(("z", {"units": units}) for units in ("mbars", "kilopascal", "N m-2", "100 Pa", "dbars", "torr")),
        ):
            with self.subTest(name, **attributes):
                stored = top_down(data).rename(z=name).assign_coords({name: (name, [5, 15, 30, 60], attributes)})
                self.assert_same(self.on_netcdf(LEVELS, stored).sortby("z_f"), expected)

    def test_each_dimension_has_its_own_order(self):
        data = fields()
        stored = data.assign_coords(z=centers(data)).isel(z=REVERSED).rename(z="lev")
        self.assert_same(self.on_netcdf(COLUMN, stored).sortby("lev"), self.on_npy(COLUMN, data), "x y lev zw")

    def test_doubt(self):
        data = fields()
        numbered = top_down(data[["q"]]).rename(z="lev").assign_coords(lev=[1, 2, 3, 4])
        self.refuse(LEVELS, numbered, "ambiguous whether the levels of 'lev'.*--levels top-down")
        output = self.on_netcdf(LEVELS, None, "--levels top-down")
        self.assert_same(output.sortby("z_f"), self.on_npy(LEVELS, data))
        assert_array_equal(self.on_netcdf(COPY, None).out, numbered.q)
        self.on_netcdf(LEVELS, numbered.drop_vars("lev"), warning="'lev'.*taken as bottom-up")
        eta = data[["q"]].rename(z="bottom_top").assign_coords(bottom_top=[0.9, 0.7, 0.4, 0.1])
        self.refuse(LEVELS, eta, "ambiguous whether the levels of 'bottom_top'")
        mislabelled = data[["q"]].assign_coords(z=("z", [-5, -15, -30, -60], {"positive": "down"}))
        self.refuse(LEVELS, mislabelled, "ambiguous whether the levels of 'z'")
        depths = data.assign_coords(z=("z", centers(data), {"positive": "down"}))
        self.refuse(COLUMN, depths, "'z_f' is bottom-up, but 'z' is top-down")
        self.refuse(COLUMN, None, "--levels says top-down", "--in a.nc --out b.nc --levels top-down")
        self.refuse(COLUMN, data.assign(z_f=data.z_f.assign_attrs(units="Pa")), "'z_f' is a pressure")

    def test_misleading_labels(self):
        data = fields()[["q"]]
        expected, stored = self.on_npy(LEVELS, data), top_down(data)
        icon = stored.rename(z="height").assign_coords(height=("height", [1, 2, 3, 4], {"standard_name": "height"}))
        nemo = stored.assign(nav_lev=("z", [5, 15, 30, 60]))
        sigma = {"positive": "up", "standard_name": "atmosphere_hybrid_sigma_pressure_coordinate"}
        geos_chem = data.rename(z="lev").assign_coords(lev=("lev", [0.99, 0.8, 0.5, 0.1], sigma))
        for file, order in ((icon, "top-down"), (nemo, "top-down"), (geos_chem, "bottom-up")):
            self.refuse(LEVELS, file, "ambiguous whether the levels")
            self.succeed(LEVELS, f"--in a.nc --out folder --levels {order}")
            np.testing.assert_equal(self.load_npy("folder"), expected)
        self.on_netcdf(LEVELS, icon.drop_vars("height"), warning="'height'.*taken as bottom-up")

    def test_numbers_in_an_output_are_not_heights(self):
        output = self.on_netcdf(LEVELS, top_down(fields()[["q"]]), "--levels top-down")
        self.refuse("kernel 'k' { out = face 'step' * z_f }", output, "no face heights")

    def test_heights_from_bounds_of_depths(self):
        data = fields()
        data["z_f"] -= data.z_f[-1]
        faces = -data.z_f.values[::-1]
        stored = top_down(data).drop_vars("z_f").assign(edges=(("z", "nv"), np.stack([faces[:-1], faces[1:]], 1)))
        stored["z"] = ("z", -centers(data)[::-1], {"units": "m", "positive": "down", "bounds": "edges"})
        output = self.on_netcdf(COLUMN, stored)
        self.assert_same(top_down(output), self.on_npy(COLUMN, data))
        assert_array_equal(output.edges, stored.edges)
        stored.edges.values[1, 0] += 1
        self.refuse(COLUMN, stored, "'edges' leave a gap")
        self.refuse(COLUMN, data.drop_vars("z_f"), "no levels with a coordinate.*--var z_f=VARIABLE")

    def test_heights_of_each_column(self):
        data = fields()
        data["z_f"] = (data.s + data.z_f).transpose("x", "y", "zw")
        output = self.on_netcdf(COLUMN, top_down(data).transpose(), "--set heights=field")
        self.assert_same(top_down(output), self.on_npy(COLUMN, data, "--set heights=field"))
        self.refuse(COLUMN, None, 'heights = "field"')

    def test_a_field_tells_the_order(self):
        script = "kernel 'k' { top = at_top(face 'up'), slope = diff(face 'up') / diff(face 'p') }"
        on = ("column", "half_level")
        data = xr.Dataset({"p": (on, [[0, 5e4, 1e5]] * 2, {"units": "Pa"}), "up": (on, [[200, 300, 400]] * 2)})
        output = self.on_netcdf(script, data, warning="'half_level'.*taken as top-down, as 'p' suggests")
        assert_array_equal([output.top, output.slope[0]], [[200, 200], [0.002, 0.002]])
        script = "kernel 'k' { top = at_top(face 'up') }"
        heights = data.assign(p=(on, [[9, 4, 0]] * 2, {"units": "km", "standard_name": "altitude"}))
        for file, order in ((data, "top-down"), (heights, "top-down"), (data.isel(half_level=REVERSED), "bottom-up")):
            assert_array_equal(self.on_netcdf(script, file, warning=f"taken as {order}, as 'p'").top, 200)
        thickness = data.assign(p=(on, [[10, 50, 90]] * 2, {"units": "Pa"}))
        assert_array_equal(self.on_netcdf(script, thickness, warning="taken as bottom-up\n").top, 400)


def column(values=(5, 15, 40), name="depth", **attributes):
    """T rises by 2 with each unit of height."""
    sense = -1 if name in ("depth", "plev") else 1
    return xr.Dataset({"T": (name, 2.0 * sense * np.array(values))}, {name: (name, np.array(values), attributes)})


class Heights(Case):
    SLOPE = "kernel 'k' { g = interior(grad(profile 'T')), at = z_c }"
    SUM = "kernel 'k' { thickness = dz_c, total = integral(profile 'T') }"

    def test_from_centers_on_each_device(self):
        for flags in ("", "--device cpu", "--device emulate", "--device cpu --set precision=f32"):
            with self.subTest(flags):
                output = self.on_netcdf(self.SLOPE, column(units="m", positive="down"), flags)
                assert_allclose(output.g, [np.nan, 2, 2, np.nan], 1e-7)
                assert_array_equal(output["at"], [-5, -15, -40])

    def test_faces_lie_between_centers_and_stop_at_the_surface(self):
        output = self.on_netcdf(self.SUM, column(units="m"), warning="halfway.*\n.*--var z_c=depth")
        assert_array_equal(output.thickness, [10, 17.5, 25])
        assert_array_equal(self.on_netcdf(self.SUM, column((0, 10, 30)), "--var z_c=depth").thickness, [5, 15, 20])
        output = self.on_netcdf(self.SUM, column((1, 5, 7), "z", units="km"), "--var z_c=z")
        assert_array_equal(output.thickness, [3000, 3000, 2000])

    def test_faces_from_their_own_coordinate(self):
        data, down = column(units="m"), {"units": "m", "positive": "down"}
        for faces, thickness in (([0, 12, 20, 70], [12, 8, 50]), ([0, 12, 20], [12, 8, 40])):
            stored = data.assign_coords(depthw=("depthw", faces, down))
            assert_array_equal(self.on_netcdf(self.SUM, stored).thickness, thickness)
            assert_allclose(self.on_netcdf(self.SLOPE, None).g[1:3], 2)
        assert_array_equal(self.on_netcdf(self.SUM, None, "--var z_f=depthw").thickness, [12, 8, 40])
        only_faces = column((0, 10, 30), units="m").rename(T="w")
        assert_allclose(self.on_netcdf("kernel 'k' { g = grad(profile('w', 'face')) }", only_faces).g, [2, 2])

    def test_an_output_gives_the_same_heights_again(self):
        script = "kernel 'k' { T = 1.5 * profile 'T', g = interior(grad(profile 'T')) }"
        output = self.on_netcdf(script, self.on_netcdf(script, column(units="m")))
        assert_allclose(output.g, [np.nan, 3, 3, np.nan])
        self.assertEqual(set(output.dims), {"depth", "z_f"})

    def test_pressure_levels(self):
        data = column((200, 500, 1000), "plev", units="hPa")
        self.refuse(self.SLOPE, data, "'plev' are pressures.*--var z_c=plev.*docs/models.md")
        assert_allclose(self.on_netcdf(self.SLOPE, None, "--var z_c=plev").g[1:3], 0.02)
        data.plev.attrs["bounds"] = "edges"
        data["edges"] = (("plev", "nv"), [[0, 300], [300, 700], [700, 1013]])
        assert_array_equal(self.on_netcdf(self.SUM, data, "--var z_c=plev").thickness, [30000, 40000, 31300])

    def test_formula_terms(self):
        data = column(name="lev", units="m", positive="up", bounds="b", formula_terms="a: lev b: sigma orog: orog")
        data["b"] = (("lev", "nb"), [[0, 10], [10, 20], [20, 60]])
        assert_allclose(self.on_netcdf(self.SLOPE, data, warning="formula_terms.*are ignored").g[1:3], 2)
        self.refuse(self.SLOPE, data.assign(orog=(("y", "x"), [[0, 900]])), "vary with 'orog'.*--var z_c=lev")
        assert_allclose(self.on_netcdf(self.SLOPE, None, "--var z_c=lev").g[1:3], 2)

    def test_what_gives_no_heights(self):
        self.refuse(self.SLOPE, column(), "'depth' do not have units of length.*--var z_c=VARIABLE")
        self.refuse(self.SLOPE, column((5,), units="m"), "too few")
        flags = "--in a.nc --out b.nc --var z_c=zg"
        self.refuse(self.SLOPE, column().assign(zg=(("depth", "x"), [[3, 4], [2, 3], [1, 2]])), "one height for", flags)
        self.refuse(self.SLOPE, column().assign(zg=("depth", [3, 2, 1])), "ambiguous whether", flags)
        geopotential = column().assign(zg=("depth", [3, 2, 1], {"units": "m2 s-2", "positive": "up"}))
        self.refuse(self.SLOPE, geopotential, "'zg' is not a length, in m2 s-2", flags)


class Units(Case):
    def test_heights_are_converted(self):
        data = fields().assign(z_f=("zw", [0.0, 125, 250, 1000, 3000]))
        expected = self.on_npy(COLUMN, data)
        for units, metres in (("km", 1000), ("kilometers", 1000), ("METERS", 1), ("gpm", 1), ("1", 1), ("8 m", 8)):
            stored = data.assign(z_f=(data.z_f / metres).assign_attrs(units=units))
            self.assert_same(self.on_netcdf(COLUMN, stored), expected)
        stored = data.assign(z_f=(data.s * 0 + data.z_f / 1000).assign_attrs(units="km"))
        self.assert_same(self.on_netcdf(COLUMN, stored, "--set heights=field"), expected)
        self.on_netcdf(COLUMN, data.assign(z_f=data.z_f.assign_attrs(units="m (AGL)")), warning="taken as metres")
        for units in ("m-1", "m2 s-2", "degrees", "K"):
            self.refuse(COLUMN, data.assign(z_f=data.z_f.assign_attrs(units=units)), "'z_f' is not a length")

    def test_spacings_are_converted(self):
        data, km = fields(), {"units": "km"}
        expected = self.on_npy(PLANE, data, "--scalar dx=2000 --scalar x0=1000 --scalar dy=500 --scalar y0=3000")
        stored = data.assign_coords(x=("x", [2, 4, 6], km)).assign(dy=((), 0.5, km), y0=((), 3, km))
        self.assert_same(self.on_netcdf(PLANE, stored), expected, "x x_f y y_f z")
        for units in ("degrees", "degrees_north", "degrees north", "radian", "deg"):
            self.refuse(PLANE, stored.assign(dy=((), 1, {"units": units})), "'dy' is not a length.*--scalar dy=")
        self.refuse(PLANE, stored.assign_coords(x=("x", [2, 4, 6], {"units": "degrees_east"})), "--scalar dx=")


class Faces(Case):
    FLOW = "kernel 'k' { D = x.diff(field('u', 'fc-')) + y.diff(field('v', 'cf-')), twice = 2 * field('u', 'fc-') }"

    def test_one_for_each_cell(self):
        psi = np.random.default_rng(0).integers(0, 99, (5, 6))  # at corners
        for side, flags in ((1, "--faces x=east,y=north"), (-1, "--faces x=west --faces y=south")):
            u, v = np.roll(psi, side, 0) - psi, psi - np.roll(psi, side, 1)
            data = xr.Dataset({"u": (("y", "x"), u), "v": (("y", "x"), v)})
            self.refuse(self.FLOW, data, r"on which side.*--faces x=west\|east,y=south\|north")
            expected = np.zeros(psi.shape)
            expected[min(side, 0), :] = expected[:, min(side, 0)] = np.nan
            for stored in (data, data.assign_coords(y=range(5), x=range(6)).isel(x=REVERSED, y=REVERSED)):
                output = self.on_netcdf(self.FLOW, stored, flags).sortby([*stored.coords])
                assert_array_equal([output.D, output.twice], [expected, 2 * u])
            periodic = "--set x=periodic --set y=periodic"
            output = self.on_netcdf(self.FLOW, data, f"{flags} {periodic}")
            assert_array_equal([output.D, output.twice], [0 * u, 2 * u])
            self.on_netcdf(self.FLOW, None, periodic, warning="which side.*'u'.*\n.*--faces x=east")

    def test_only_those_between_cells(self):
        u, v = np.tile(3 * np.arange(5), (5, 1)), np.tile(4 * np.arange(4)[:, None], (1, 6))
        data = xr.Dataset({"u": (("eta_u", "xi_u"), u), "v": (("eta_v", "xi_v"), v)})
        self.refuse(self.FLOW, data, "--faces x=inner,y=inner.*docs/models.md")
        expected = np.pad(np.full((3, 4), 7.0), 1, constant_values=np.nan)
        assert_array_equal(self.on_netcdf(self.FLOW, None, "--faces x=inner,y=inner").D, expected)
        placed = data.assign_coords(xi_v=range(6), xi_u=np.arange(5) + 0.5, eta_u=range(5), eta_v=np.arange(4) + 0.5)
        assert_array_equal(self.on_netcdf(self.FLOW, placed).D, expected)

    def test_a_condition_stands_in_for_a_face_that_is_not_stored(self):
        script = "kernel 'k' { out = div(face 'w', { bottom = value(0) }) + center 'q' }"
        data = fields()
        data.w[..., 0] = 0
        stored = top_down(data.assign(w=data.w[..., 1:].rename(zw="z")))
        self.refuse(script, stored, r"--faces z=bottom\|top")
        self.assert_same(top_down(self.on_netcdf(script, None, "--faces z=top")), self.on_npy(script, data))

    def test_outputs_go_on_the_faces_that_the_file_has(self):
        data = xr.Dataset({"q": ("xh", [1.0, 4, 9])}, {"xh": [0.5, 1.5, 2.5], "xq": [1.0, 2, 3]})
        script = "kernel('k', { x = 'periodic' }) { step = x.diff(field('q', 'c--')) }"
        output = self.on_netcdf(script, data, "--faces x=east")
        self.assertEqual(output.step.to_series().to_dict(), {1: 3, 2: 5, 3: -8})
        self.assertEqual(self.on_netcdf(script, None).step.to_series().to_dict(), {0: -8, 1: 3, 2: 5})

    def test_repeated_longitudes(self):
        script = "kernel('k', { x = 'periodic' }) { g = x.interp(x.grad(field('v', 'c--'))) }"
        step, whole = np.pi / 12, np.arange(-180.0, 181, 15)
        for lon in (whole, whole[::-1], whole[:-1], np.arange(-15.0, 376, 15), (whole + 180) % 360):
            for units, scale in (("degrees_east", 1), ("radians", np.pi / 180)):
                data = xr.Dataset(
                    {"v": ("lon", np.sin(np.radians(lon)))}, {"lon": ("lon", lon * scale, {"units": units})}
                )
                output = self.on_netcdf(script, data, f"--scalar dx={step}")
                assert_allclose(output.g, np.cos(np.radians(lon)) * np.sin(step) / step, atol=1e-14)

    def test_other_forms_of_repeated_longitudes(self):
        script = "kernel('k', { x = 'periodic' }) { g = x.interp(x.diff(field('v', 'cc-'))) }"
        lon, v = np.array([0, 90, 180, -90, 0]), (("y", "x"), [[0, 1, 0, -1, np.nan]] * 2)
        for coordinate in (
            {"Longitude": ("x", lon)},
            {"x": ("x", lon, {"units": "degrees east"})},
            {"nav_lon": (("y", "x"), [lon, lon + 5], {"units": "degrees_east"})},
        ):
            assert_array_equal(self.on_netcdf(script, xr.Dataset({"v": v}, coordinate)).g, [[1, 0, -1, 0, 1]] * 2)

    def test_a_closed_basin(self):
        script = """
        local u = x.set_boundary(field("u", "fc-"), { west = value(0) })
        kernel "k" { D = x.diff(u) + y.div(field("v", "cf-"), { south = value(0) }) }"""
        psi = np.pad(np.random.default_rng(0).integers(0, 99, (4, 5)), 1)  # at corners
        data = xr.Dataset({"u": (("y", "x"), -np.diff(psi[:, 1:], axis=0)), "v": (("y", "x"), np.diff(psi[1:]))})
        assert_array_equal(self.on_netcdf(script, data, "--faces x=east,y=north --scalar dy=1").D, np.zeros((5, 6)))

    def test_a_flag_against_the_coordinates(self):
        script = "kernel 'k' { d = x.diff(field('u', 'f--')) + field('q', 'c--') }"
        data = xr.Dataset({"u": ("xq", [1, 2, 4]), "q": ("xh", [0, 0, 0])}, {"xh": [0.5, 1.5, 2.5], "xq": [1, 2, 3]})
        assert_array_equal(self.on_netcdf(script, data, "--faces x=east").d, [np.nan, 1, 2])
        self.on_netcdf(script, None, "--faces x=west", warning="--faces says west, but .* 'xh' and 'xq' say east")

    def test_heights_for_an_input_at_the_top_faces_alone(self):
        script = "kernel 'k' { d = div(profile('w', 'face'), { bottom = value(0) }) }"
        depths = {"deptht": ("deptht", [5, 15, 40], {"units": "m", "positive": "down"})}
        depths["depthw"] = ("depthw", [0, 10, 20], {"units": "geopotential meters", "positive": "down"})
        data = xr.Dataset({"w": ("depthw", [7, 5, 4])}, depths)
        assert_allclose(self.on_netcdf(script, data, "--faces z=top").d, [0.2, 0.1, 0.1])


class Time(Case):
    def setUp(self):
        super().setUp()
        self.records = [fields().assign(q=fields(seed=seed).q) for seed in range(3)]
        dates = np.datetime64("2001-02-03", "ns") + np.arange(3) * np.timedelta64(6, "h")
        q = xr.concat([record.q for record in self.records], "when").transpose("z", "when", ...)
        self.data = fields().assign(q=q).assign_coords(when=dates)

    def test_every_record_or_one(self):
        output = self.on_netcdf(COLUMN, self.data, unlimited_dims=["when"])
        assert_array_equal(output.when, self.data.when)
        self.assertEqual(output.dq.dims, self.data.q.dims)
        for n, record in enumerate(self.records):
            expected = self.on_npy(COLUMN, record)
            self.assert_same(output.isel(when=n), expected)
        self.assertTrue(self.on_netcdf(COLUMN, None, "--time 2").identical(output.isel(when=[2])))
        self.succeed(COLUMN, "--in a.nc --out folder --time 2")
        np.testing.assert_equal(self.load_npy("folder"), expected)
        self.refuse(COLUMN, None, "numbered from 0 to 2", "--in a.nc --out c.nc --time 3")
        self.refuse(COLUMN, None, "3 records along the time axis 'when'.*--time N", "--in a.nc --out other")

    def test_derivatives_are_verified_about_the_first_record_or_the_chosen(self):
        self.on_netcdf(COLUMN, self.data, unlimited_dims=["when"])
        command = [TENDRIL, "verify", "k.lua", "--derivatives", "--json", "--device", "reference", "--in", "a.nc"]
        default, first, last = (
            subprocess.check_output(command + flags, cwd=self.folder)
            for flags in ([], ["--time", "0"], ["--time", "2"])
        )
        self.assertEqual(default, first)
        self.assertNotEqual(default, last)

    def test_unlimited_with_scalars_and_totals(self):
        script = "kernel 'k' { most = domain_max(center 'q' * scalar 'dt') }"
        data = self.data.transpose("when", ...).drop_vars("when").assign(dt=("when", [1.0, 2.0, 4.0]))
        output = self.on_netcdf(script, data, unlimited_dims=["when"], format="NETCDF3_CLASSIC")
        assert_array_equal(output.most, (data.q * data["dt"]).max(["x", "y", "z"]))
        self.assertEqual(output.encoding["unlimited_dims"], {"when"})

    def test_a_late_failure_keeps_the_old_output(self):
        data = self.data.assign(z_f=self.data.z_f.expand_dims(when=3).copy())
        data.z_f.values[2, 1] = 0
        (self.folder / "b.nc").write_text("old")
        self.refuse(COLUMN, data, "must increase.*record 2", "--in a.nc --out b.nc")
        self.assertEqual((self.folder / "b.nc").read_text(), "old")
        self.refuse(COLUMN, None, "record 2")

    def test_an_interruption_leaves_no_file(self):
        (self.folder / "k.lua").write_text("kernel 'k' { out = iterate(scalar 'n', { center 'q' }, cos) }")
        self.write(fields(40, 40, 40).assign(n=("time", [0, 100_000])))  # the second record would take minutes
        command = [TENDRIL, "run", "k.lua", "--device", "reference", "--in", "a.nc", "--out", "b.nc"]
        with subprocess.Popen(command, cwd=self.folder) as process:
            while process.poll() is None and not any(path.stat().st_size for path in self.folder.glob("b.nc*")):
                time.sleep(0.01)
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"k.lua", "a.nc"})


class Values(Case):
    def test_decoded_as_xarray_does(self):
        q = fields().q
        holed, f4 = q.where(q > 1.2), np.float32
        encodings = [
            {"dtype": "i2", "scale_factor": 1e-4, "add_offset": 1.5, "_FillValue": -32767, "zlib": True},
            {"dtype": "i2", "scale_factor": f4(1e-4), "add_offset": f4(1.1), "_FillValue": 7},
            {"dtype": "i2", "scale_factor": f4(1e-3), "missing_value": -1},
            {"dtype": "i4", "scale_factor": f4(1e-8), "add_offset": f4(1.1), "_FillValue": -9},
            {"dtype": "i1", "scale_factor": 0.01, "_Unsigned": "true", "_FillValue": -1},
            {"dtype": "u2", "scale_factor": 4e-5, "_FillValue": 65535},
            {"dtype": "i8", "scale_factor": 1e-12, "_FillValue": -1},
            {"dtype": "f4", "_FillValue": 1e20},
            {"dtype": "f8", "_FillValue": None, "missing_value": -999.0},
        ]
        names = [f"v{n}" for n in range(len(encodings))]
        script = "kernel 'k' {" + "".join(f"o{name} = center '{name}', " for name in names) + "}"
        data = xr.Dataset({name: holed for name in names})
        output = self.on_netcdf(script, data, encoding=dict(zip(names, encodings)))
        for name, decoded in xr.load_dataset(self.folder / "a.nc").items():
            with self.subTest(encodings[names.index(name)]):
                assert_array_equal(decoded.isnull(), holed.isnull())
                assert_array_equal(output[f"o{name}"], decoded)

    def test_unwritten_points(self):
        for form in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"):
            with self.subTest(form):
                with netCDF4.Dataset(self.folder / "a.nc", "w", format=form) as file:
                    file.createDimension("time", None)
                    file.createDimension("z", 3)
                    file.createVariable("q", "i2", ("time", "z"))[0:2, 0:2] = [[1, 2], [3, 4]]
                assert_array_equal(self.on_netcdf(COPY, None).out, [[1, 2, np.nan], [3, 4, np.nan]])
                whole = (self.folder / "a.nc").read_bytes()
                (self.folder / "a.nc").write_bytes(whole[:-3])
                self.refuse(COPY, None, "a.nc is truncated")

    def test_scalars_and_spacings(self):
        data = fields()
        expected = self.on_npy(PLANE, data, "--scalar dx=2 --scalar x0=10 --scalar dy=3")
        stored = data.assign_coords(x=("x", [11.0, 13.0, 15.0], {"units": "m"})).assign(step=3)
        self.assert_same(self.on_netcdf(PLANE, stored, "--var dy=step"), expected, "x x_f y y_f z")
        self.on_netcdf(PLANE, None, "--scalar dx=2 --scalar dy=3", warning="--scalar x0=10")
        self.refuse(PLANE, stored.assign_coords(x=[0, 1, 2]), "'x' does not have the units m.*--scalar dx=")
        self.refuse(PLANE, stored.assign_coords(x=("x", [0, 1, 3], {"units": "m"})), "not evenly spaced")
        script = "kernel 'k' { out = center 'q' * scalar 'dt' }"
        assert_array_equal(self.on_netcdf(script, data.assign(dt=2), "--scalar dt=4").out, data.q * 4)
        for units, seconds in (("minutes", 60), ("h", 3600), ("ms", 1e-3), ("1/s", 1), ("km", 1)):
            assert_array_equal(
                self.on_netcdf(script, data.assign(dt=((), 2, {"units": units}))).out, data.q * (2 * seconds)
            )
        for units in ("months", "days since 2001-02-03"):
            self.refuse(script, data.assign(dt=((), 2, {"units": units})), f"'dt' is in {units}")


class Files(Case):
    def test_coordinates_are_kept(self):
        data = fields().assign_coords(
            x=("x", np.float32([1, 2, 3]), {"long_name": "easting"}),
            area=(("x", "y"), np.ones((3, 2)), {"units": "m2"}),
            site=("y", ["north", "pole"]),
            run=7,
        )
        data.q.attrs["units"], data.attrs["title"] = "K", "a test"
        script = "kernel 'k' { q = 2 * center 'q', step = interior(grad(center 'q')) }"
        output = self.on_netcdf(script, data, "--set precision=f32")
        self.assertTrue(output.coords.to_dataset().identical(data.coords.to_dataset()))
        self.assertEqual((output.attrs, output.q.attrs), (data.attrs, data.q.attrs))
        self.assertEqual((output.step.dims, output.step.dtype), (("x", "y", "zw"), np.float32))
        self.assert_same(output, self.on_npy(script, fields(), "--set precision=f32"))

    def test_grid_mappings_and_new_coordinates(self):
        attributes = {axis: {"units": "km", "standard_name": f"projection_{axis}_coordinate"} for axis in "xy"}
        data = fields()[["q"]].assign_coords(x=("x", [1, 3, 5], attributes["x"]), y=("y", [9, 8], attributes["y"]))
        data["crs"] = ((), 0, {"grid_mapping_name": "transverse_mercator"})
        script = (
            "kernel 'k' { twice = 2 * center 'q', gx = interior(x.grad(center 'q')), most = domain_max(center 'q') }"
        )
        for mapping, on_faces in (("crs", "crs"), ("crs: x y", "crs: x_f y")):
            data.q.attrs["grid_mapping"] = mapping
            output = self.on_netcdf(script, data)
            self.assertTrue(output.crs.identical(data.crs))
            self.assertEqual((output.twice.grid_mapping, output.gx.grid_mapping), (mapping, on_faces))
        self.assertNotIn("grid_mapping", output.most.attrs)
        self.assertEqual(output.x_f.attrs, {**attributes["x"], "axis": "X"})
        assert_array_equal(output.x_f, [0, 2, 4, 6])
        again = self.on_netcdf(
            "kernel 'k' { at = 0 * x.div(field('gx', 'fcc'), { west = value(0), east = value(0) }) + x_c }", output
        )
        assert_array_equal(again["at"].isel(y=0, z=0), 1000 * again.x)

    def test_geometry_from_npy_reads_back(self):
        data, scalars = fields(), "--scalar dx=2 --scalar x0=5 --scalar dy=3"
        script = "kernel 'k' { q = center 'q' + x_c + y_c + z_c }"
        once = self.on_npy(script, data, scalars)
        for name in ("q", "z_f"):
            np.save(self.folder / f"{name}.npy", data[name].values)
        self.succeed(script.replace("}", ", w = broadcast(z_f, 'ccf') }"), f"--in . --out a.nc {scalars}")
        first = xr.load_dataset(self.folder / "a.nc")
        self.assertEqual({first[name].units for name in first.coords}, {"m"})
        twice = self.on_npy(script, data.assign(q=(data.q.dims, once["q"])), scalars)
        self.assert_same(self.on_netcdf(script, None), twice, "x_c y_c z_c")

    def test_larger_than_a_tile(self):
        data = fields(70, 50, 40)
        data = data.assign_coords(area=data.w, y=np.arange(50)).isel(y=REVERSED).transpose("z", "zw", "y", "x")
        expected = np.diff(data.q, axis=0)
        for chunks in ((7, 50, 33), (40, 50, 70), (1, 1, 70)):
            output = self.on_netcdf(LEVELS, data, encoding={"q": {"chunksizes": chunks, "zlib": True}})
            assert_array_equal(output.step[1:-1], expected)
        wide = xr.Dataset({"q": ("z", [1.0, 2.0])}, {"area": (("a", "b", "c"), np.arange(9e5).reshape(3, 500, 600))})
        assert_array_equal(self.on_netcdf(COPY, wide).area, wide.area)

    def test_large_narrow_inputs_go_in_slabs(self):
        script = """
        local q, u, p = center "q", field("u", "fcc"), center "p"
        local flux = x.interp4(q, { west = extrapolate, east = extrapolate }) * u
        kernel("k", { reproducible = true }) {
          p = p + surface "s",
          flux = flux,
          change = x.diff(x.set_boundary(flux, { west = value(1), east = value(2) })),
          mixed = interior(x.diff(y.diff(diff(q)))),
        }"""
        random = np.random.default_rng(0)
        for nz, ny, nx in ((9, 9, 11001), (9, 11001, 9), (11001, 9, 9)):  # the longest axis is cut
            q, p, u = (random.integers(0, 99, (nz, ny, nx + extra), "i2") for extra in (0, 0, 1))
            on = ("z", "y", "x")
            narrow = xr.Dataset({"q": (on, q), "p": (on, p), "u": (("z", "y", "xq"), u), "s": (("y", "x"), q[0])})
            flags = "--device cpu --levels top-down"
            output = self.on_netcdf(script, narrow, flags)
            assert_array_equal(output.p, p + q[0])
            self.assertTrue(output.identical(self.on_netcdf(script, narrow.astype("f8"), flags)))

    def test_slabs_keep_sums_exact(self):
        script = """
        local q, u = field("q", "c-c"), field("u", "f-c")
        kernel("k", { reproducible = true }) {
          faces = domain_sum(u / 3),
          walls = domain_sum(x.interp(q, { west = value(1e30), east = value(-1e30) }) / 3),
          inside = domain_sum(interior(x.diff(q) / 3)),
          levels = domain_sum(profile "r" / 3),
          most = domain_max(u),
          least = domain_min(q),
        }"""
        random = np.random.default_rng(0)
        q, u = (random.integers(-9999, 9999, (4, 300001 + extra), "i2") for extra in (0, 1))
        data = xr.Dataset({"q": (("z", "x"), q), "u": (("z", "xq"), u), "r": ("z", q[:, 0])})
        output = self.on_netcdf(script, data, "--device cpu")
        terms = {"faces": u, "walls": (q[:, 1:] + q[:, :-1]) / 2, "inside": np.diff(q), "levels": q[:, 0]}
        for name, values in terms.items():
            self.assertEqual(output[name], math.fsum(values.ravel() / 3), name)
        self.assertEqual((output.most, output.least), (u.max(), q.min()))

    def test_slabs_along_periodic_and_halo_axes(self):
        script = "local q, u = field('q', 'c--'), field('u', 'f--')\n"
        script += "kernel 'k' { d = x.diff(u) + x.shift(q, 2), mass = domain_sum(q) }"
        q, u = np.random.default_rng(0).integers(0, 99, (2, 1200001), "i2")
        data = xr.Dataset({"q": ("x", q), "u": ("x", u)})
        output = self.on_netcdf(script, data, "--device cpu --set x=periodic --faces x=east")
        assert_array_equal(output.d, u - np.roll(u, 1) + np.roll(q, -2))
        self.assertEqual(output.mass, q.sum())
        output = self.on_netcdf(script, data.assign(u=("xq", u[:-1])), "--device cpu --set x=halo")
        assert_array_equal(output.d, np.diff(u[:-1]) + q[2:])
        self.assertEqual(output.mass, q[:-2].sum())

    def test_debug_finds_only_true_faults_in_slabs(self):
        script = """
        local q = x.interp(field("q", "c--"), { west = extrapolate, east = extrapolate })
        kernel("k", { debug = true }) { inverse = 1 / q }"""
        q = np.tile(np.int8([1, 3]), 1200000)  # a false wall beside a 1 gives 0
        q[[0, -1]] = 5
        inverse = self.on_netcdf(script, xr.Dataset({"q": ("x", q)}), "--device cpu").inverse
        assert_array_equal(inverse[1:-1], 2 / (q[1:] + q[:-1]))
        q[1999999:2000001] = 0
        self.refuse(script, xr.Dataset({"q": ("x", q)}), r"at \(i\) = \(2000000\)", "--in a.nc --out c.nc --device cpu")

    def test_faces_take_the_dimension_that_the_file_has_for_them(self):
        data = fields().drop_vars("z_f")
        for levels, faces, name in (
            ([1, 2, 3, 4], [1, 2, 3, 4, 5], "zw"),
            ([5, 15, 25, 35], [0, 10, 20, 30, 40], "zw"),
            ([5, 15, 25, 35], [0, 1, 2, 3, 4], "z_f"),
        ):
            self.assertEqual(self.on_netcdf(LEVELS, data.assign_coords(z=levels, zw=faces)).step.dims[2], name)

    def test_from_npy_and_back(self):
        data = fields()
        for name in data:
            np.save(self.folder / f"{name}.npy", data[name].values)
        self.succeed(COLUMN, "--in . --out new/b.nc")
        output, expected = xr.load_dataset(self.folder / "new/b.nc"), self.on_npy(COLUMN, data)
        self.assert_same(output, expected, "x_c y_c z_c z_f")
        assert_array_equal(output.z_f, data.z_f)
        self.succeed(COPY, "--in new/b.nc --out back --var q=dq")
        assert_array_equal(self.load_npy("back")["out"], expected["dq"])

    def test_other_suffixes(self):
        data = fields()
        data.to_netcdf(self.folder / "wrfout_d01")
        self.succeed(COPY, "--in wrfout_d01 --out b.nc4 --var q=q")
        assert_array_equal(xr.load_dataset(self.folder / "b.nc4").out, data.q)

    def test_a_full_disk(self):
        self.write(fields(40, 40, 40))
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            self.refuse(COPY, None, "cannot write new/b.nc")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    def test_bad_files_and_flags(self):
        self.refuse(COPY, None, "cannot read a.nc")
        self.refuse(COPY, fields().rename(q="Q"), "--var q=VARIABLE, with one of: Q, w")
        self.refuse(COPY, fields().assign(q=("z", list("abcd"))), "'q' does not hold numbers")
        self.refuse(COPY, fields(), "the same file", "--in a.nc --out ./a.nc")
        self.refuse(COPY, None, "is a URL", "--in file:///a.nc --out b.nc")
        self.refuse(COPY, None, "cannot write k.lua/b.nc", "--in a.nc --out k.lua/b.nc")
        self.refuse(COPY, None, "no such dimension", "--in a.nc --out b.nc --dim lev=z")
        self.refuse(COPY, None, "reads no 'p'", "--in a.nc --out b.nc --var p=q")
        self.refuse(COPY, None, "--dim cannot be 'z=up'", "--in a.nc --out b.nc --dim z=up", status=2)
        self.refuse(COPY, None, "--faces cannot be 'x=north'", "--in a.nc --out b.nc --faces x=north", status=2)
        self.refuse(COPY, None, "only one --in", "--in c.nc --in a.nc --out b.nc", status=2)
        self.refuse(COPY, None, "only with --in FILE.nc", "--in . --out b.nc --time 0", status=2)
        for text, message in (
            (b"", "not a NetCDF file"),
            (b"1,2\n" * 999, "not a NetCDF file"),
            (b"CDF\1\0\0", "header cannot be read"),
        ):
            (self.folder / "a.nc").write_bytes(text)
            self.refuse(COPY, None, message)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    unittest.main()
