# These skip unless python3 has NumPy and SciPy.
if not python.found()
  subdir_done()
endif

foreach name : ['solve_bands', 'jacobian', 'implicit_step']
  foreach device : ['reference', 'emulate', 'cpu', 'cuda']
    test(name + ' ' + device, python,
      args: [files('test_' + name + '.py'), tendril, device],
      env: quick + {'OMP_NUM_THREADS': '1', 'PYTHONPATH': meson.current_source_dir() / '../tables'},
      suite: device == 'cuda' ? 'gpu' : 'scripts',
      timeout: 600,
    )
  endforeach
endforeach
