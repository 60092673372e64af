"""Usage: test_arrays.py TENDRIL [TEST]...

tendril run on fields that have dimensions or types of their own, in .npy and NetCDF files. NumPy gives the answers.
"""

import unittest
import warnings

from test_netcdf import Case, assert_allclose, assert_array_equal, netCDF4, np, xr

TRACERS = """
local n = dimension "tracer"
local q = field("q", "ccc", { dims = { n } })
kernel "k" { step = interior(diff(q) * array("w", n)), mass = n.sum(q) * center "rho", total = domain_sum(q) }
"""
TABLE = """
local temp, g = dimension "temp", dimension "g"
local k = at(array("k", temp, g), { [temp] = field("row", "ccc", { type = "i32" }) })
kernel "k" { tau = k, flipped = stored(array("k", temp, g), { dims = { g, temp }, type = "f32" }) }
"""
TYPES = """
local wet, kind = field("wet", "ccc", { type = "u8" }), field("kind", "cc-", { type = "i32" })
kernel "k" { is_dry = stored(eq(wet, 0), { type = "u8" }), kind = kind + column_sum(wet) / 2, real = wet * 0.5 }
"""
COUNT = "kernel 'k' { out = center 'rho' + dimension('g').index }"


def tracers(count=5, nx=3):
    random = np.random.default_rng(count)
    return xr.Dataset(
        {
            "q": (("x", "y", "z", "tracer"), random.integers(-99, 99, (nx, 2, 4, count)) / 4),
            "rho": (("x", "y", "z"), random.uniform(1, 2, (nx, 2, 4))),
            "w": ("tracer", random.uniform(1, 2, count)),
        }
    )


def expected_of(data):
    step = np.diff(data.q.values, axis=2, prepend=np.nan, append=np.nan) * data.w.values
    return {"step": step, "mass": (data.q.sum("tracer") * data.rho).values, "total": data.q.values.sum((0, 1, 2))}


def masks():
    random = np.random.default_rng(0)
    wet, kind = random.integers(0, 2, (3, 2, 5)), random.integers(0, 100, (3, 2))
    return xr.Dataset({"wet": (("x", "y", "z"), wet), "kind": (("x", "y"), kind)})


class Arrays(Case):
    def save(self, **arrays):
        (self.folder / "in").mkdir(exist_ok=True)
        for name, values in arrays.items():
            np.save(self.folder / "in" / name, values)

    def on_arrays(self, script, flags="", **arrays):
        self.save(**arrays)
        self.succeed(script, f"--in in --out out {flags}")
        return self.load_npy("out")

    def refuse_arrays(self, script, message, flags="", status=1, **arrays):
        self.save(**arrays)
        self.refuse(script, None, message, f"--in in --out new {flags}", status)

    def assert_arrays(self, found, expected):
        self.assertEqual(found.keys(), expected.keys())
        for name, values in expected.items():
            assert_array_equal(found[name], values, err_msg=name, strict=True)


class Folders(Arrays):
    def test_dimensions_follow_the_grid(self):
        for count in (0, 1, 5):
            self.assert_arrays(self.on_npy(TRACERS, tracers(count)), expected_of(tracers(count)))

    def test_y_or_x_and_y_may_be_left_out(self):
        data = tracers(nx=1).isel(y=[0])
        for kept in ((slice(None), 0), (0, 0)):
            found = self.on_arrays(TRACERS, q=data.q.values[kept], rho=data.rho.values[kept], w=data.w.values)
            self.assert_arrays(found, {name: a[kept] if a.ndim > 1 else a for name, a in expected_of(data).items()})

    def test_any_order_of_elements_and_bytes_on_any_layout(self):
        data = tracers()
        for form, flags in ((">f4", ""), ("<f2", "--set layout=xyz"), (">f8", "--set layout=tracer,z,x,y")):
            q = np.asfortranarray(data.q.values.astype(form))
            self.assert_arrays(self.on_arrays(TRACERS, flags, q=q, rho=data.rho, w=data.w), expected_of(data))

    def test_a_table_and_its_indices(self):
        k, row = np.arange(12.0).reshape(4, 3) / 10, np.array([[[0, 3, 4, -1, 2]]])
        tau = np.where(((row >= 0) & (row < 4))[..., None], k[row % 4], np.nan)
        self.assert_arrays(self.on_arrays(TABLE, k=k, row=row), {"tau": tau, "flipped": k.T.astype("f4")})

    def test_nine_axes_and_several_tiles(self):
        script = """local d = {} for n = 1, 6 do d[n] = dimension("d" .. n) end
        kernel "k" { out = stored(field("q", "ccc", { dims = d }), { dims = { d[6], d[2], d[3], d[4], d[5], d[1] } }) }"""
        q = np.random.default_rng(0).random((7, 5, 11, 2, 3, 1, 5, 4, 3))
        for order in "CF":
            found = self.on_arrays(script, q=np.asarray(q, order=order))
            self.assert_arrays(found, {"out": q.swapaxes(3, 8)})

    def test_extent_gives_what_no_file_does(self):
        rho = np.ones((2, 1, 3))
        self.refuse_arrays(COUNT, "no input of 'k' gives the size of the dimension 'g'.*add --extent g=SIZE", rho=rho)
        self.assert_arrays(self.on_arrays(COUNT, "--extent g=4"), {"out": rho[..., None] + np.arange(4)})

    def test_sizes_that_disagree_name_both_sources(self):
        data = tracers()
        self.save(q=data.q, rho=data.rho, w=np.ones(4))
        self.refuse_arrays(TRACERS, r"w.npy has shape \(4,\), with 4 points along the dimension 'tracer', but in/q.npy")
        self.refuse_arrays(TRACERS, "q.npy .* but --extent gives it the size 4", "--extent tracer=4")
        self.refuse_arrays(TRACERS.replace('"tracer"', '("tracer", 4)'), "q.npy .* but the script gives it the size 4")

    def test_a_file_with_other_axes_is_explained(self):
        data = tracers()
        self.save(rho=data.rho, w=data.w)
        self.refuse_arrays(TRACERS, r"q.npy has shape \(3, 2, 4\), .* needs the axes \(x, y, z, tracer\)", q=data.rho)
        first = data.q.transpose("tracer", ...)
        self.refuse_arrays(TRACERS, r"along x.*q.npy is read as \(x, y, z, tracer\); give a file its grid", q=first)
        self.refuse_arrays(TRACERS, r"w.npy is read as \(tracer\)", q=data.q, w=np.ones(7))
        alone = TRACERS.replace(' * center "rho"', "")
        self.refuse_arrays(alone, r"q.npy is read as \(x, z, tracer\), since it has too few axes to have y", q=data.rho)


class Types(Arrays):
    def expected(self, data):
        wet = data.wet.values
        kind = np.rint(data.kind.values + wet.sum(2) / 2).astype("i4")
        return {"is_dry": (wet == 0).astype("u1"), "kind": kind, "real": wet * 0.5}

    def test_any_file_of_whole_numbers_will_do(self):
        data = masks()
        for wet, kind in (("?", "i8"), ("u1", ">i4"), ("f4", "u2"), ("i1", "f8")):
            found = self.on_arrays(TYPES, wet=data.wet.values.astype(wet), kind=data.kind.values.astype(kind))
            self.assert_arrays(found, self.expected(data))

    def test_any_other_number_is_refused_with_its_place(self):
        data = masks().astype(float)
        for value, text in ((0.5, "0.5"), (-1, "-1"), (256, "256"), (np.nan, "NaN"), (np.inf, "inf")):
            wet = np.array(data.wet.values, order="F" if value == 256 else "C")
            wet[2, 1, 3] = value
            message = f"wet.npy holds {text} at x = 2, y = 1, z = 3, but the u8 field 'wet' needs whole .* 0 to 255"
            self.refuse_arrays(TYPES, message, wet=wet, kind=data.kind)
        self.refuse_arrays(
            TYPES, "kind.npy holds 2147483648 at x = 0, y = 0", wet=data.wet, kind=np.full((3, 2), 2**31)
        )

    def test_netcdf_variables_have_the_stored_types(self):
        data = masks()
        packed = {"kind": {"dtype": "i2", "scale_factor": 0.5, "add_offset": 10, "_FillValue": -1}}
        for stored, options in ((data.assign(wet=data.wet > 0), {}), (data.astype(float), {"encoding": packed})):
            output = self.on_netcdf(TYPES, stored, **options)
            self.assert_arrays({name: a.values for name, a in output.items()}, self.expected(data))

    def test_a_missing_value_is_no_integer(self):
        data = masks().astype(float).rename(x="lon", y="lat")
        data.kind[1, 0] = np.nan
        self.write(data, encoding={"kind": {"dtype": "i4", "_FillValue": -9}})
        self.refuse(TYPES, None, "kind.* in a.nc holds a missing value at lon = 1, lat = 0, but the i32 field 'kind'")


class Datasets(Arrays):
    def assert_tracers(self, output, data, name="tracer"):
        self.assert_same(output, expected_of(data), f"x y z z_f {name}")

    def test_dimensions_match_by_name_in_any_order(self):
        data = tracers(4)
        for order in ("x y z tracer", "tracer z y x", "y tracer x z"):
            stored = data.transpose(*order.split())
            output = self.on_netcdf(TRACERS, stored, encoding={"q": {"chunksizes": (2, 2, 2, 2), "zlib": True}})
            self.assert_tracers(output, data)
            self.assertEqual(output.step.dims, tuple(order.replace("z", "z_f").split()))
            self.assertEqual([output.mass.dims, output.total.dims], [stored.rho.dims, ("tracer",)])

    def test_dim_names_the_others(self):
        data = tracers()
        renamed = data.rename(tracer="species")
        self.refuse(TRACERS, renamed, "has no dimension that is 'tracer', which the field 'q' needs.*--dim NAME=tracer")
        self.assert_tracers(self.on_netcdf(TRACERS, renamed, "--dim species=tracer"), data, "species")
        flags = "--in a.nc --out c.nc --dim species=tracers"
        self.refuse(TRACERS, None, r"--dim cannot be 'species=tracers'.*species=x\|y\|z\|time\|tracer", flags, 2)

    def test_a_name_or_a_coordinate_of_an_axis_does_not_mislead(self):
        data = tracers()
        for name in ("pres", "time", "lat"):
            stored = data.rename(tracer=name).assign_coords({name: (name, [5.0, 4, 3, 2, 1], {"units": "hPa"})})
            output = self.on_netcdf(TRACERS.replace("tracer", name), stored, unlimited_dims=[name])
            self.assert_tracers(output, data, name)
            xr.testing.assert_identical(output[name], stored[name])

    def test_coordinates_are_carried(self):
        data = tracers(3).assign_coords(tracer=["co2", "o3", "dust"], molar=("tracer", [44, 48, 0], {"units": "g/mol"}))
        output = self.on_netcdf(TRACERS, data)
        xr.testing.assert_identical(output.total.molar, data.molar)
        assert_array_equal(output.total.sel(tracer="o3"), data.q.sel(tracer="o3").sum())

    def test_each_record_has_the_same_tables(self):
        data = tracers()
        series = data.assign(q=xr.concat([data.q, 2 * data.q], "time"))
        output = self.on_netcdf(TRACERS, series)
        self.assert_tracers(output.isel(time=1), data.assign(q=2 * data.q))

    def test_sizes_that_disagree_name_both_variables(self):
        data = tracers().assign(w=("other", np.ones(4)))
        message = r"w\(other = 4\) in a.nc .* along the dimension 'tracer', but q\(.*\) in a.nc gives it the size 5"
        self.refuse(TRACERS, data, message, "--in a.nc --out b.nc --dim other=tracer")

    def test_a_dimension_must_be_declared(self):
        data = tracers()
        message = "'tracer' is the script's dimension 'tracer', but the field 'rho' is declared without that"
        self.refuse(TRACERS, data.assign(rho=data.q), message)

    def test_an_output_takes_a_dimension_that_no_input_has(self):
        data = tracers()[["rho"]]
        output = self.on_netcdf(COUNT, data.assign_coords(g=[0.25, 0.75]))
        assert_array_equal(output.out.sel(g=0.75), data.rho + 1)
        output = self.on_netcdf(COUNT, None, "--extent g=3")
        self.assertEqual(output.out.sizes, {"x": 3, "y": 2, "z": 4, "g_2": 3})

    def test_levels_may_have_the_name_of_an_outputs_dimension(self):
        data = tracers()[["rho"]].rename(z="level")
        output = self.on_netcdf(COUNT.replace("'g'", "'level'"), data, "--extent level=4")
        assert_allclose(output.out.isel(level_2=3), data.rho + 3)

    def test_from_one_format_to_the_other(self):
        for count in (0, 2):
            data = tracers(count)
            self.write(data)
            self.succeed(TRACERS, "--in a.nc --out out")
            self.assert_arrays(self.load_npy("out"), expected_of(data))
            self.save(q=data.q, rho=data.rho, w=data.w)
            self.succeed(TRACERS, "--in in --out b.nc")
            with netCDF4.Dataset(self.folder / "b.nc") as file:
                self.assertEqual(file["step"].dimensions, ("x_c", "y_c", "z_f", "tracer"))
                assert_array_equal(file["total"][:], expected_of(data)["total"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    unittest.main()
