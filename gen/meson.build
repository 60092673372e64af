lua = dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: ['>=5.4', '<5.5'], kwargs: is_wheel ? {'static': true} : {})

lua_library = files(
  'lua/advection.lua',
  'lua/axis.lua',
  'lua/band_systems.lua',
  'lua/bisection.lua',
  'lua/block_elimination.lua',
  'lua/checks.lua',
  'lua/choice.lua',
  'lua/column.lua',
  'lua/conditions.lua',
  'lua/coupling.lua',
  'lua/derivatives.lua',
  'lua/dimensions.lua',
  'lua/geometry.lua',
  'lua/globals.lua',
  'lua/implicit.lua',
  'lua/kernel_sets.lua',
  'lua/limiters.lua',
  'lua/path_to.lua',
  'lua/quotient.lua',
  'lua/recurrence.lua',
  'lua/remap.lua',
  'lua/repeatable.lua',
  'lua/solve_bands.lua',
  'lua/states.lua',
  'lua/stopping.lua',
  'lua/tables.lua',
  'lua/two_point.lua',
  'lua/weno.lua',
  'lua/weno_coefficients.lua',
  'lua/wet.lua',
)
embedded = custom_target('embedded',
  input: lua_library + templates + runtime_headers,
  output: 'embedded.c',
  command: [executable('embed', 'embed.c', native: true), '@OUTPUT@', '@INPUT@'],
)

# tendril run reads and writes NetCDF only if both are there.
libnetcdf = dependency('netcdf', required: get_option('netcdf'))
libudunits = dependency('udunits', required: get_option('netcdf'))
run_has_netcdf = libnetcdf.found() and libudunits.found()

generator_sources = files('builds.c', 'compile.c', 'plans_file.c')
foreach part : ['base', 'graph', 'script', 'kernel', 'plan', 'lower', 'emit', 'check', 'run', 'cli']
  subdir(part)
endforeach

generator_include = [include_directories('.', '../runtime'), runtime_include]
generator_library = static_library('generator',
  generator_sources, embedded,
  c_args: ['-DTENDRIL_VERSION="@0@"'.format(meson.project_version())] + (run_has_netcdf ? ['-DHAVE_NETCDF'] : []),
  include_directories: generator_include,
  gnu_symbol_visibility: 'hidden', # or the compiler could not inline a function that is not static
  dependencies: [lua, libm] + (run_has_netcdf ? [libnetcdf, libudunits] : []),
)

# Kernels that are compiled and loaded at run time find the runtime in the program that loads them.
generator_dep = declare_dependency(
  link_with: generator_library,
  link_whole: libtendril.get_static_lib(),
  link_args: '-rdynamic',
  include_directories: generator_include,
  dependencies: runtime_needs,
)

tendril = executable('tendril', 'cli/main.c',
  dependencies: generator_dep,
  install: true,
  install_tag: is_wheel ? 'python-runtime' : 'runtime',
)
meson.override_find_program('tendril', tendril)
