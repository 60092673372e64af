# Python cannot load a library that was built with a sanitizer.
if not python.found() or get_option('b_sanitize') != 'none'
  subdir_done()
endif

# The files of each test. Each skips unless python3 has pytest and NumPy, and leaves out any other library that it lacks.
runs = {
  'numpy': ['test_numpy.py', 'test_scripts.py', 'test_xarray.py'],
  'torch and jax': ['test_libraries.py', 'test_derivatives.py', 'test_manual.py'],
  'cuda': ['test_libraries.py', 'test_derivatives.py', '--device=cuda'],
}
foreach name, arguments : runs
  test('python ' + name, python,
    args: [files('run.py'), arguments],
    env: quick + {'PYTHONPATH': python_folder},
    workdir: meson.current_source_dir(),
    depends: python_package,
    suite: name == 'cuda' ? 'gpu' : 'scripts',
    timeout: 600,
  )
endforeach

test('pip install', find_program('install.sh'), env: {'SOURCE_ROOT': meson.project_source_root()}, suite: 'packaging', timeout: 900)
