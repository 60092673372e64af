lua = dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: ['>=5.4', '<5.5'])

lua_library = files(
  'lua/advection.lua',
  'lua/axis.lua',
  'lua/checks.lua',
  'lua/column.lua',
  'lua/conditions.lua',
  'lua/geometry.lua',
  'lua/globals.lua',
  'lua/limiters.lua',
  'lua/recurrence.lua',
  'lua/repeatable.lua',
  'lua/two_point.lua',
  'lua/weno.lua',
  'lua/weno_coefficients.lua',
)
templates = files(
  '../templates/args.in',
  '../templates/checked.in',
  '../templates/copy.c',
  '../templates/copy.cu',
  '../templates/fields.in',
  '../templates/file.c.in',
  '../templates/file.cu.in',
  '../templates/file.h.in',
  '../templates/info.in',
  '../templates/kernel.c.in',
  '../templates/kernel.cu.in',
  '../templates/kernel.h.in',
  '../templates/parts.in',
)
embedded = custom_target('embedded',
  input: lua_library + templates + runtime_headers,
  output: 'embedded.c',
  command: [executable('embed', 'embed.c', native: true), '@OUTPUT@', '@INPUT@'],
)

generator_library = static_library('generator',
  'base/arena.c', 'base/diag.c', 'base/files.c', 'base/map.c', 'base/text.c', 'graph/causes.c', 'graph/graph.c',
  'graph/heights.c', 'graph/ops.c', 'graph/points.c', 'graph/portable.c', 'graph/simplify.c', 'graph/undefined.c',
  'graph/walls.c', 'script/columns.c', 'script/declare.c', 'script/errors.c', 'script/expression.c', 'script/hooks.c',
  'script/instrument.c', 'script/modules.c', 'script/numbers.c', 'script/options.c', 'script/order.c',
  'script/outline.c', 'script/script.c', 'script/stencil.c', 'script/tokens.c',
  'script/variables.c', 'script/watchdog.c', 'plan/cost.c', 'plan/halos.c',
  'plan/identifiers.c', 'plan/interface.c', 'plan/launches.c', 'plan/lower.c', 'plan/lower_columns.c',
  'plan/lower_walls.c', 'plan/naming.c', 'plan/plan.c', 'plan/resources.c', 'plan/shape.c', 'plan/split.c',
  'plan/steps.c', 'emit/c_body.c', 'emit/c_columns.c', 'emit/cuda_body.c', 'emit/dot.c', 'emit/formula.c',
  'emit/header.c', 'emit/indices.c', 'emit/info.c', 'emit/inner.c', 'emit/launcher.c', 'emit/layout.c',
  'emit/lines.c', 'emit/preamble.c', 'emit/source.c', 'emit/statements.c', 'exec/bench.c', 'exec/call.c',
  'exec/device.c', 'exec/problem.c', 'exec/process.c', 'exec/reference.c', 'exec/reference_checks.c',
  'exec/reference_columns.c', 'exec/reference_totals.c', 'exec/toolchain.c', 'exec/usage.c', 'exec/verify.c',
  'cli/commands.c', 'cli/diff.c', 'cli/explain.c', 'cli/facts.c', 'cli/flags.c', 'cli/generate.c', 'cli/npy.c',
  'cli/run.c', 'cli/run_sizes.c', 'cli/timing.c',
  'compile.c', embedded,
  c_args: '-DTENDRIL_VERSION="@0@"'.format(meson.project_version()),
  include_directories: runtime_include,
  dependencies: [lua, libm],
)

# Kernels that are compiled and loaded at run time find the runtime in the program that loads them.
generator_dep = declare_dependency(
  link_with: generator_library,
  link_whole: libtendril.get_static_lib(),
  link_args: '-rdynamic',
  include_directories: [include_directories('.'), runtime_include],
  dependencies: runtime_needs,
)

tendril = executable('tendril', 'cli/main.c', dependencies: generator_dep, install: true)
meson.override_find_program('tendril', tendril)
