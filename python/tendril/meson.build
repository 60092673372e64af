# This folder of the build is a whole package, which the tests and scripts/bench import. A wheel holds the same files.
modules = ['__init__', '_arrangement', '_cupy', '_derivatives', '_direct', '_errors', '_generator', '_interface', '_jax',
  '_kernel', '_libraries', '_native', '_script', '_torch', '_xarray']
names = ['binding.h', 'py.typed', 'xla.c']
foreach module : modules
  names += module + '.py'
endforeach

# Meson says where pure Python goes. The package uses no part of Python's ABI, so one wheel serves every release.
package_folder = is_wheel ? import('python').find_installation().get_install_dir(pure: true) / 'tendril' : 'tendril'
in_package = {'build_by_default': true, 'install': is_wheel, 'install_dir': package_folder, 'install_tag': 'python-runtime'}
copy = ['cp', '-f', '@INPUT@', '@OUTPUT@']

python_package = [
  shared_library('binding', 'binding.c', 'capsules.c',
    override_options: ['b_lundef=false'], # the interpreter has Python's functions
    include_directories: generator_include,
    link_whole: libtendril.get_static_lib(),
    dependencies: runtime_needs,
    kwargs: in_package,
  ),
  custom_target('python_program', input: tendril, output: 'tendril', command: copy, kwargs: in_package),
  custom_target('python_runtime', input: libtendril.get_static_lib(), output: 'libtendril.a', command: copy, kwargs: in_package),
  custom_target('python_headers',
    output: 'include',
    command: ['sh', '-c', 'rm -rf "$2" && cp -R "$1" "$2"', 'sh', meson.project_source_root() / 'runtime/include', '@OUTPUT@'],
    depend_files: runtime_headers,
    kwargs: in_package,
  ),
]
foreach name : names
  python_package += custom_target('python_' + name, input: name, output: name, command: copy, kwargs: in_package)
endforeach
alias_target('python-package', python_package)
python_folder = meson.project_build_root() / 'python' # for PYTHONPATH
