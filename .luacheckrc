std = "lua54"
max_line_length = 120

-- The language, which scripts see as globals.
local language = {}
for name in ([[field center face surface profile scalar option kernel defaults location broadcast interior operator
  z_c z_f dz_c dz_f inv_dz_c inv_dz_f k_c k_f x_c x_f y_c y_f dx dy inv_dx inv_dy pi x y z sides spacing staggering
  abs sign sqrt cbrt exp expm1 log log10 log1p sin cos tan asin acos atan2 tanh erf gamma floor ceil min max clamp
  fast_div where lt le gt ge eq ne isnan shift piecewise diff interp winterp grad div curl left_bias right_bias
  set_boundary upwind1 upwind3 vanleer fct_boris_book fct_zalesak scan_up scan_down at_bottom at_top column_sum
  column_min column_max integral cumulative_integral solve_tridiagonal iterate domain_sum domain_min domain_max
  cumulative_sum solve_bands jacobian implicit_step
  dimension array dimensions at stored lookup search interpolate remap
  nx ny nz i_c i_f j_c j_f sinh cosh atan copysign hypot upwind weno_value
  jvp vjp linearized_as frozen chain defined_or differentiable_kernel
  interp4 diff3 weno by_precision materialize
  value gradient divergence vorticity ghosts extrapolate first_order third_order]]):gmatch("%S+") do
  language[#language + 1] = name
end

exclude_files = { "tests/released/frozen" }

files["examples"] = { read_globals = language }
files["benchmarks"] = { read_globals = language }
files["tests"] = { read_globals = language }

-- These keep their authors' long formulas on one line.
files["examples/cloud"] = { max_line_length = 136 }
files["examples/ordinary"] = { max_line_length = 128 }
files["examples/real"] = { max_line_length = 136 }

-- The definitions for editors declare those globals, as functions with no bodies.
files["packaging/luals"] = { globals = language, unused = false }
