# These skip unless python3 has NumPy, xarray and netCDF4.
if python.found() and run_has_netcdf
  test('netcdf', python, args: [files('test_netcdf.py'), tendril], env: quick, suite: 'scripts', timeout: 120)
  test('arrays in files', python, args: [files('test_arrays.py'), tendril], env: quick, suite: 'scripts', timeout: 120)
  test('recipes for models', python, args: [files('test_models.py'), tendril], env: quick, suite: 'scripts', timeout: 120)
endif
if python.found() and get_option('b_sanitize') == 'none'
  test('memory of run', python,
    args: [files('test_memory.py'), tendril, '50', 'npy'] + (run_has_netcdf ? ['netcdf'] : []),
    suite: 'scripts',
    timeout: 120,
  )
endif

# Only run.c knows whether there is NetCDF. This copy of it comes before the library's.
without_netcdf = executable('tendril_without_netcdf', '../../gen/cli/main.c', '../../gen/cli/run.c',
  dependencies: generator_dep,
)
test('run without netcdf', find_program('without_netcdf.sh'), args: without_netcdf, suite: 'scripts')
