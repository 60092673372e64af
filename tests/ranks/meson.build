mpirun = find_program('mpirun', required: false)
if not has_mpi or not mpirun.found()
  test('ranks', find_program('sh'), args: ['-c', 'echo "Skipped: there is no MPI"; exit 77'], suite: 'ranks')
  subdir_done()
endif

# Lets Open MPI start as root, and with more ranks than cores.
mpi_env = test_env + {
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
  'OMP_NUM_THREADS': '1',
}
program = executable('test_ranks', 'test_ranks.c',
  include_directories: '..',
  link_with: support,
  objects: libtendril_mpi.extract_all_objects(recursive: true),
  dependencies: [cmocka, generator_dep, mpi],
)
foreach run : ['cpu 21 6', 'emulate 1 6', 'cuda 1 24']
  test('ranks ' + run, mpirun,
    args: ['-n', '4', program, run.split()],
    env: mpi_env + (run.startswith('cpu') ? quick : long_emulation),
    suite: run.startswith('cuda') ? 'gpu' : 'ranks',
    is_parallel: false, # ranks that share a core with a compiler wait a time slice for each message
    priority: 1, # at the start, no core idles until other tests have ended
    timeout: 600,
  )
endforeach

program = executable('test_settings', 'test_settings.c',
  include_directories: ['..', '../../runtime'],
  link_with: support,
  objects: libtendril_mpi.extract_all_objects(recursive: true),
  dependencies: [cmocka, generator_dep, mpi],
)
foreach level : ['single', 'funneled', 'serialized', 'multiple']
  test('ranks with threads ' + level, mpirun,
    args: ['-n', '2', program, level],
    env: mpi_env,
    suite: 'ranks',
    timeout: 120,
  )
endforeach
