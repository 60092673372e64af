test('verify mixtures of lookups', tendril,
  args: ['verify', files('mixtures.lua'), '--device', 'emulate', '--size', '9,2,21'],
  suite: 'scripts',
  timeout: 120,
)

# These skip unless python3 has NumPy and SciPy.
python = find_program('python3', required: false)
if not python.found()
  subdir_done()
endif

foreach name : ['lookup', 'remap', 'longwave']
  foreach device : ['reference', 'emulate', 'cpu', 'cuda']
    test(name + ' ' + device, python,
      args: [files('test_' + name + '.py'), tendril, device],
      env: quick + {'OMP_NUM_THREADS': '1'},
      suite: device == 'cuda' ? 'gpu' : 'scripts',
      timeout: 600,
    )
  endforeach
endforeach
