if not python.found()
  subdir_done()
endif

# These run only a few columns, so optimising their kernels would take longer than it saves.
moist_programs = {}
foreach name, recipe : {
  'fused': [moist_script, []],
  'unfused': [moist_script, ['--set', 'fuse=none']],
  'leaky': [files('leaky.lua'), []],
}
  to_moist_c = generator(tendril,
    arguments: generate + ['--backend', 'cpu'] + recipe[1],
    output: ['@BASENAME@.c', '@BASENAME@.h'],
    depfile: '@BASENAME@.d',
  )
  moist_programs += {name: executable('moist_' + name, to_moist_c.process(recipe[0]),
    override_options: ['optimization=0', 'debug=false'],
    dependencies: [moist_host, dependency('openmp', required: false)],
    build_by_default: false,
  )}
endforeach

moist_tests = {
  'model': [moist_programs['fused'], moist_programs['unfused'], moist_programs['fused']],
  'host': [moist_programs['fused'], moist_programs['leaky']],
  'capacity': [tendril],
}
foreach name, arguments : moist_tests
  test('moist ' + name, python,
    args: [files('test_' + name + '.py'), arguments],
    env: {'OMP_NUM_THREADS': '1'},
    suite: 'moist',
    timeout: 120,
  )
endforeach

foreach kernel : ['advect', 'force', 'diffuse', 'fall']
  test('moist verify ' + kernel, tendril,
    args: ['verify', moist_script, '--kernel', kernel, '--device', 'emulate', '--size', '9,2,63'],
    suite: 'moist',
    timeout: 120,
  )
endforeach

if has_cuda
  test('moist on a GPU', find_program('gpu.sh'),
    args: [meson.project_build_root(), tendril, moist_programs['fused']],
    is_parallel: false,
    suite: 'gpu',
    timeout: 900,
  )
endif
