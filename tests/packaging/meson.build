if has_cxx and get_option('b_sanitize') == 'none'
  test('install works', find_program('install_works.sh'),
    args: [meson.project_build_root(), meson.project_source_root()],
    depends: [tendril, libtendril.get_shared_lib()],
    suite: 'scripts',
    timeout: 300,
  )
endif
