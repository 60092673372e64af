# It skips unless python3 has xarray and netCDF4.
python = find_program('python3', required: false)
if python.found()
  test('netcdf', python, args: [files('test_netcdf.py'), tendril], suite: 'scripts', timeout: 120)
endif
