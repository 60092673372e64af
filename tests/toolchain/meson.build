if python.found()
  foreach name : ['cache', 'interruptions', 'tuning']
    test(name, python,
      args: [files('test_' + name + '.py'), tendril],
      env: name == 'tuning' ? quick : {},
      suite: 'scripts',
      timeout: 300,
    )
  endforeach
endif

# A sanitizer's own library brings symbols of its own.
if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test('old glibc', find_program('old_glibc.sh'),
    args: [tendril, libtendril.get_shared_lib(), has_mpi ? libtendril_mpi.get_shared_lib() : []],
    suite: 'scripts',
  )
endif
