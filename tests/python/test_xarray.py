"""DataArrays and Datasets."""

import numpy as np
import pytest
import tendril
from support import assert_agree, inputs_of, run

xarray = pytest.importorskip("xarray")


def dataset(x="lon", y="lat", z="lev", faces="ilev", kernel="tracer"):
    dims = {(4, 3, 7): (x, y, z), (4, 3, 8): (x, y, faces), (4, 3): (x, y), (8,): (faces,), (): ()}
    inputs = inputs_of(kernel)
    coordinates = {x: np.arange(4) * 90, y: [-30, 0, 30], "area": ((x, y), np.ones((4, 3))), "member": 7}
    data = xarray.Dataset({name: (dims[np.shape(value)], value) for name, value in inputs.items()}, coordinates)
    return data, run(kernel, inputs)


@pytest.mark.parametrize("names", [("lon", "lat", "lev", "ilev"), ("x", "y", "z_c", "zf"), ("a", "b", "c", "d")])
def test_dimensions_match_by_name_and_results_keep_coordinates(physics, names):
    data, expected = dataset(*names)
    x, y, z, faces = names
    arrays = dict(data.transpose(z, faces, y, x)) | {"K": data.K.transpose(y, faces, x), "evap": data.evap}
    dq = physics.tracer(**arrays | {"w": data.w.transpose(y, x, faces)})["dq"]
    assert dq.name == "dq" and set(dq.dims) == {x, y, z}
    xarray.testing.assert_allclose(dq.transpose(x, y, z), data.q.copy(data=expected["dq"]), rtol=1e-10)
    assert physics.tracer(data.transpose(z, faces, y, x))["dq"].dims == (z, y, x)


def test_a_result_is_ordered_as_the_first_input_with_its_dimensions(physics):
    data, _ = dataset()
    q = data.q.transpose("lat", "lev", "lon")
    assert physics.tracer(K=data.K, q=q, **data.drop_vars(["q", "K"]))["dq"].dims == q.dims
    assert physics.tracer(data.assign(q=q))["dq"].dims == q.dims


def test_variables_match_by_name_too(physics):
    data, expected = dataset(kernel="step")
    variables = {name: array.variable.T for name, array in data.items()}
    assert_agree({name: array.T for name, array in physics.step(**variables).items()}, expected)
    assert_agree({"q": variables["q"].T}, {"q": expected["q"]})


def test_heights_may_be_a_coordinate_and_axes_may_be_lacking(physics):
    data, expected = dataset()
    data = data.set_coords("z_f")
    for place, index in (({"lat": 1}, np.s_[:, 1]), ({"lon": 2}, 2), ({"lon": 2, "lat": 1}, (2, 1))):
        found = physics.tracer(**data.isel(place))
        assert_agree(found, {"dq": expected["dq"][index]})
        assert found["dq"].coords.equals(data.q.isel(place).coords)


def test_outputs_that_are_given_and_those_at_new_places(physics):
    data, expected = dataset(kernel="step")
    q = data.q.transpose("lev", "lat", "lon")
    found = physics.step(data, q=q, z_f=data.z_f.values)
    assert found["q"] is q and found["slope"].dims[-1] == "z_f" and found["total"].member == 7
    assert_agree(
        {name: array.transpose("lon", "lat", ..., missing_dims="ignore") for name, array in found.items()}, expected
    )


def test_a_field_of_a_file_is_updated_in_memory(physics, tmp_path):
    pytest.importorskip("netCDF4")
    data, expected = dataset(kernel="step")
    data.transpose("lev", "ilev", "lat", "lon").to_netcdf(tmp_path / "state.nc")
    with xarray.open_dataset(tmp_path / "state.nc") as opened:
        found = physics.step(opened)["q"]
        assert_agree({"found": found.T, "opened": opened.q.T}, dict.fromkeys(["found", "opened"], expected["q"]))


def test_the_scripts_dimensions_and_halos(physics):
    inputs = inputs_of("decay")
    c = xarray.DataArray(inputs["c"].T, {"species": list("abcde")}, ("species", "z", "y", "x"))
    found = physics.decay(c=c, rho=inputs["rho"], rate=xarray.DataArray(inputs["rate"], dims="species"))["dc"]
    xarray.testing.assert_allclose(found, c.copy(data=run("decay", inputs)["dc"].T))
    inputs = inputs_of("smooth")
    q = xarray.DataArray(inputs["q"], {"x": np.arange(-1, 6)}, ("x", "y", "z"))
    found = physics.smooth(**inputs | {"q": q})
    assert_agree(found, run("smooth", inputs))
    assert list(found["out"].x) == [0, 1, 2, 3]


def test_each_time_is_a_call(physics):
    data, expected = dataset(kernel="step")
    old = data.q.values.copy()
    times = np.array(["2000-01-01", "2000-01-02"], "M8[s]")
    data = data.assign(q=data.q.expand_dims(when=times).copy(), dt=("when", [0.25, 0.0]))
    found = physics.step(data)
    assert_agree({name: array[0] for name, array in found.items()}, expected)
    assert np.array_equal(data.q, [expected["q"], old]) and found["total"].when.equals(data.when)
    with pytest.raises(tendril.Error, match="cannot write to 'q', which lacks the dimension 'when'"):
        physics.step(data, q=data.q[0].drop_vars("when"))


def test_what_is_unclear_or_does_not_match_is_refused(physics):
    data, _ = dataset()
    with pytest.raises(tendril.Error, match="'.*' and '.*' have different coordinates along 'lat'"):
        physics.tracer(data, rho=data.rho.sortby("lat", ascending=False))
    with pytest.raises(tendril.Error, match="'lev' looks like z, but 'evap' has no room"):
        physics.tracer(data, evap=data.q)
    with pytest.raises(tendril.Error, match="'dims' must be a dict"):
        physics.tracer(data, dims=("lon", "lat", "lev"))
    inputs = inputs_of("smooth")
    arrays = inputs | {name: xarray.DataArray(inputs[name].T, dims=list("cba")) for name in ("q", "rho")}
    with pytest.raises(tendril.Error, match="nothing tells what the dimension 'c' of 'q' is"):
        physics.smooth(**arrays)
    found = physics.smooth(**arrays, dims={"a": "x", "b": "y"})
    assert_agree({"out": found["out"].transpose("a", "b", "c")}, run("smooth", inputs))
