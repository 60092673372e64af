// The meaning of the language, against values worked out by hand, on the device that the argument names.
#include "emit/emit.h"
#include "support.h"

#include <math.h>

static enum device device;

// On a column with z_f = 0, 1, 3, 7 and so on, q = 1, 2, 4, 8, ..., f = 10, 20, 30, ..., w = 1, s = 5 and dt = 0.5.
struct example {
  const char *expression;
  int nz;
  double expected[6];
};

static bool is_close(double found, double expected, double tolerance) {
  if (isnan(expected) || isinf(expected))
    return isnan(expected) ? isnan(found) : found == expected;
  return expected == 0 ? found == 0 && !signbit(found) == !signbit(expected) : fabs(found / expected - 1) <= tolerance;
}

static void check_in(const struct example *examples, int count, const char *options, double tolerance) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s defaults { %s } local nan, inf = 0 / 0, 1 / 0\n", PRELUDE, options);
  for (int n = 0; n < count; n++)
    text_printf(&script, "kernel 'example_%d' { out = %s }\n", n, examples[n].expression);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  for (int n = 0; n < count; n++) {
    struct problem problem = column_problem(loaded[n].kernel, examples[n].nz, (const double[]){0, 1, 3, 7, 15, 31});
    problem.dx = 2;
    problem.dy = 4;
    problem.x0 = 100;
    set_input(loaded[n].kernel, &problem, "q", (const double[]){1, 2, 4, 8, 16});
    set_input(loaded[n].kernel, &problem, "f", (const double[]){10, 20, 30, 40, 50, 60});
    set_input(loaded[n].kernel, &problem, "w", (const double[]){1, 1, 1, 1, 1, 1});
    set_input(loaded[n].kernel, &problem, "s", (const double[]){5});
    set_input(loaded[n].kernel, &problem, "dt", (const double[]){0.5});
    const struct array found = run_for(&loaded[n], &problem, "out");
    for (long long k = 0; k < array_size(&found); k++)
      if (!is_close(found.values[k], examples[n].expected[k], tolerance))
        fail_with("with %s, point %lld of %s is %.17g", options, k, examples[n].expression, found.values[k]);
  }
}

static void check(const struct example *examples, int count, const char *topology) {
  check_in(examples, count, format("z = '%s'", topology), 2e-15);
  check_in(examples, count, format("z = '%s', layout = 'xyz'", topology), 2e-15);
  check_in(examples, count, format("z = '%s', schedule = 'inline', precision = 'f32'", topology), 1e-6);
}

DEFINE_TEST(functions) {
  static const struct example examples[] = {
      {"sqrt(q)", 3, {1, M_SQRT2, 2}},
      {"cbrt(-q ^ 3)", 3, {-1, -2, -4}},
      {"exp(q)", 1, {M_E}},
      {"expm1(q * 1e-20) + log1p(q * 1e-20)", 1, {2e-20}},
      {"log(2 * q) + log10(100 * q)", 1, {M_LN2 + 2}},
      {"sin(q * pi / 6) + 2 * cos(q * pi / 3) + 4 * tan(q * pi / 4)", 1, {5.5}},
      {"asin(q / 2) + 2 * acos(q / 2)", 1, {5 * M_PI / 6}},
      {"atan2(q, -q)", 1, {3 * M_PI / 4}},
      {"atan(q) + 2 * atan(q, -q) + atan(q, nil)", 1, {2 * M_PI}},
      {"sinh(q) + 2 * cosh(-q)", 1, {1.5 * M_E + 0.5 / M_E}},
      {"copysign(q, 2 - q) + copysign(10, -(q - q))", 3, {-9, -8, -14}},
      {"hypot(3e30 * q, -4e30 * q) + hypot(5, 12) * atan(0, 1)", 2, {5e30, 1e31}},
      {"tanh(q)", 1, {0.76159415595576485}},
      {"erf(q)", 1, {0.84270079294971487}},
      {"gamma(q + 1)", 3, {1, 2, 24}},
      {"floor(q / 3) + 10 * ceil(q / 3)", 3, {10, 10, 21}},
      {"sign(q - 2) * abs(-q)", 3, {-1, 0, 4}},
      {"(-q) % 3 + 10 * (q % -3)", 3, {-18, -9, -18}},
      {"q ^ -2 + 2 ^ q + q ^ 1.5", 1, {4}},
      {"(-q) ^ 2 - q ^ 0", 2, {0, 3}},
      {"clamp(q, 2, 5)", 4, {2, 2, 4, 5}},
      {"min(q, 3, s) + 10 * max(q, 2, 3)", 3, {31, 32, 43}},
      {"fast_div(q, 3)", 2, {1.0 / 3, 2.0 / 3}},
      {"q * (sqrt(16) + min(3, 1, 2) + where(lt(1, 2) & ~gt(1, 2), 10, 20))", 1, {15}},
      {"where(lt(q, 2), 1, 0) + where(le(q, 2), 2, 0) + where(eq(q, 2), 4, 0) + where(ne(q, 2), 8, 0)", 3, {11, 6, 8}},
      {"where(gt(q, 1) & ~ge(q, 4) | eq(q, 8), 1, 0)", 4, {0, 1, 0, 1}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(nans_infinities_and_zeros) {
  static const struct example examples[] = {
      {"min(sqrt(1 - q), 5)", 2, {0, NAN}},
      {"max(-5, sqrt(1 - q))", 2, {0, NAN}},
      {"min(q, nan)", 1, {NAN}},
      {"hypot(sqrt(-q), q / (q - 1))", 2, {INFINITY, NAN}},
      {"sign(sqrt(-q))", 1, {NAN}},
      {"where(gt(q, 1), s, sqrt(1 - q))", 2, {0, 5}},
      {"where(isnan(sqrt(1 - q)), 1, 2)", 2, {2, 1}},
      {"q * inf * 0", 1, {NAN}},
      {"-(q - q) + 0", 1, {0}},
      {"-(q - q)", 1, {-0.0}},
      {"(q - q) / (q - 2)", 3, {-0.0, NAN, 0}},
      {"-(q - q) / (q * inf)", 1, {-0.0}},
      {"(q - q) / (q * 1e-44)", 1, {0}},
      {"(q - q) / (q * nan)", 1, {NAN}},
      {"q / (2 - q)", 3, {1, INFINITY, -2}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(constants_keep_every_bit) {
  static const struct example twice[] = {
      {"q * (8 / 315)", 1, {8.0 / 315}}, {"q * 1e-310", 1, {1e-310}}, {"q * -0.0", 1, {-0.0}}};
  static const struct example single[] = {{"(q + 8) * 0.1", 1, {0x1.cccccep-1}}, {"q * (9 * 0.1)", 1, {0x1.ccccccp-1}}};
  check_in(twice, COUNT_OF(twice), "precision = 'f64'", 0);
  check_in(single, COUNT_OF(single), "precision = 'f32'", 0);
}

DEFINE_TEST(geometry) {
  static const struct example examples[] = {
      {"z_c + 100 * k_c", 3, {0.5, 102, 205}},
      {"nz - k_c + 10 * nx + 100 * y.size + i_c + j_c", 3, {113, 112, 111}},
      {"k_f / z.size", 2, {0, 0.5, 1}},
      {"i_f * scalar 'dt' + x.size", 1, {1, 1.5}},
      {"j_f - ny", 1, {-1, 0}},
      {"center 'q' * nz + (function() local nz = option('nz', 7) return nz end)()", 2, {9, 11}},
      {"dz_f + k_f * inv_dz_f", 2, {1, 1.5 + 1 / 1.5, 3}},
      {"x_c + y_c * inv_dy + dx * inv_dx", 1, {102.5}},
      {"x_f", 1, {100, 102}},
      {"y_f + dy", 1, {4, 8}},
      {"broadcast(dt, '--f')", 2, {0.5, 0.5, 0.5}},
      {"dt * 3", 1, {1.5}},
      {"(function() local e = 3 * by_precision { f32 = 2, f64 = 2 } return e * q + e * dt end)()", 2, {9, 15}},
      {"spacing(f) * select(2, spacing(f))", 1, {1, 1}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(shifts_and_pieces) {
  static const struct example examples[] = {
      {"interior(shift(q, 1))", 3, {2, 4, NAN}},
      {"interior(shift(q, -3 / 2))", 3, {NAN, NAN, 1, 2}},
      {"interior(shift(f, 3 / 2))", 3, {30, 40, NAN}},
      {"interior(shift(shift(f, 1 / 2), -1 / 2))", 2, {NAN, 20, 30}},
      {"interior(shift(k_c, 2) + q)", 3, {3, NAN, NAN}},
      {"interior(shift(q, 4))", 2, {NAN, NAN}},
      {"interior(piecewise(shift(q, -2), { bottom = { 7 } }))", 4, {7, NAN, 1, 2}},
      {"shift(s, 1) + q", 2, {6, 7}},
      {"piecewise(q, { bottom = { s, false, 9 }, top = { dt } })", 5, {5, 2, 9, 8, 0.5}},
      {"piecewise(q, { bottom = { 10, 11, 12 }, top = { 20, 21, 22 } })", 3, {10, 11, 20}},
      {"piecewise(q, { bottom = { 10, 11, 12 }, top = { 20, 21, 22 } })", 4, {10, 11, 21, 20}},
      {"piecewise(q, { bottom = { 10, 11 }, top = { false } })", 2, {10, 2}},
      {"piecewise(q, { bottom = { false }, top = { 20 } })", 1, {1}},
      {"piecewise(broadcast(0, '--f'), { top = { f } })", 2, {0, 0, 30}},
      {"where(piecewise(shift(gt(q, 1), -1), { bottom = { lt(q, 9) } }), 1, 2)", 3, {1, 2, 1}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(tests_have_wall_values) {
  static const struct example examples[] = {
      {"where(shift(lt(q, 3), -1 / 2, { bottom = value(false) }), 1, 2)", 3, {2, 1, 1, 2}},
      {"where(shift(lt(q, 3), 2, { top = value(true) }), 1, 2)", 4, {2, 2, 1, 1}},
      {"where(shift(gt(q, 1), -1, { bottom = value(gt(s, 0)), top = value(0) }), 1, 2)", 3, {1, 2, 1}},
      {"where(shift(gt(q, 1), -1, { bottom = value(at_top(gt(q, 3))) }) & ~at_bottom(gt(q, 1)), 1, 2)", 3, {1, 2, 1}},
      {"where(left_bias(gt(q, 1), { bottom = value(true) }) & right_bias(gt(q, 0), { top = value(false) }), 1, 2)",
       3,
       {1, 2, 1, 2}},
      {"where(set_boundary(gt(f, 15), { bottom = value(true), top = value(lt(f, 0)) }), 1, 2)", 2, {1, 1, 2}},
      {"where(piecewise(gt(q, 9), { bottom = { false, true } }), 1, 2)", 3, {2, 1, 2}},
      {"where(x.shift(gt(q, 1), 1 / 2, { east = value(false) }), 1, 2)", 2, {2, 1, 2, 2}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(operators_beyond_the_gold_cases) {
  static const struct example examples[] = {
      {"diff(f)", 2, {10, 10}},
      {"div(f, { bottom = value(s), top = value(1) })", 1, {-4}},
      {"div(f, { bottom = value(q * 3), top = divergence(q) })", 2, {17, 2}},
      {"div(f, { spacing = q })", 3, {10, 5, 2.5}},
      {"div(f, { spacing = q, top = extrapolate })", 3, {10, 5, 5}},
      {"grad(q, { spacing = 4, bottom = value(0), top = gradient(f) })", 2, {0.5, 0.25, 30}},
      {"interp(q, { spacing = s, bottom = gradient(2), top = gradient(2) })", 2, {-4, 1.5, 7}},
      {"upwind1(q - 2, f)", 3, {-20, 0, 60}},
      {"upwind3(q, f, O1)", 3, {10, 50, 140}},
      {"fct_boris_book(f, q, O1)", 4, {0, 0, 3, 0, 0}},
      {"fct_zalesak(f, q, q, O1)", 4, {0, 0, 3, 0, 0}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(periodic_columns_wrap) {
  static const struct example examples[] = {
      {"shift(q, 1)", 3, {2, 4, 1}},
      {"shift(q, -7)", 3, {4, 1, 2}},
      {"shift(q, 40) + shift(k_c, -1)", 3, {4, 4, 2}},
      {"upwind3(f, q)", 1, {10}},
      {"interp(q)", 2, {1.5, 1.5}},
      {"dz_f", 3, {2.5, 1.5, 3}},
      {"piecewise(q, { bottom = { 0 } })", 2, {1, 2}},
  };
  check(examples, COUNT_OF(examples), "periodic");
}

DEFINE_TEST(awkward_names_keep_their_values) {
  const struct compilation *compilation = compile(
      "local sum, weight = 0, 1\n"
      "for name in ('int int_ new i k s nx nz threadIdx y1 NAN T t tile args exp TKE M_PI REG_RAX td_domain domain "
      "linux cudaStreamLegacy double'):gmatch('%S+') do\n"
      "  sum, weight = sum + weight * exp(0 * center(name)) * interp(interp(center(name), { bottom = extrapolate, top "
      "= extrapolate })), 2 * weight\n"
      "end\n"
      "local float = sum * 2 local __x = float + 1 local min = __x - 1 local EOF = operator('*/ \\\\', abs)(min)\n"
      "kernel 'div' { class = EOF / 2 }",
      NULL);
  const struct compiled *kernel = &compilation->kernels.items[0];
  struct problem problem = column_problem(kernel, 2, NULL);
  for (int n = 0; n < kernel->interface.arguments.count - 1; n++) {
    const char *name = kernel->interface.arguments.items[n].name;
    const double value = equal(name, "T") || equal(name, "int_");
    set_input(kernel, &problem, name, (const double[]){value, value});
  }
  assert_float_equal(run_for(load(compilation, device), &problem, "class").values[1], 2048 + 2, 0);
  assert_contains(text_string(&context.messages), "spells it div_");
}

// Generated code itself uses some of these macros and types.
DEFINE_TEST(names_of_macros_and_types_keep_their_values) {
  const struct compilation *compilation =
      compile("local int32_t, uint8_t, ptrdiff_t, st_atime, FLT_MAX = 1.5, 2.5, 3.5, 4.5, 5.5\n"
              "local sum = field('count', 'ccc', { type = 'i32' }) * int32_t + field('mask', 'ccc', { type = 'u8' }) * "
              "uint8_t\n"
              "for name in ('INT_MAX SIZE_MAX assert_perror isalpha_l nvtxMark errno I'):gmatch('%S+') do\n"
              "  sum = sum + center(name)\n"
              "end\n"
              "kernel 'k' { UINT8_MAX = (sum * ptrdiff_t + st_atime) * FLT_MAX }",
              NULL);
  const struct compiled *kernel = &compilation->kernels.items[0];
  struct problem problem = column_problem(kernel, 2, NULL);
  for (int n = 0; n < kernel->interface.arguments.count - 1; n++)
    set_input(kernel, &problem, kernel->interface.arguments.items[n].name, (const double[]){1, 2});
  assert_float_equal(run_for(load(compilation, device), &problem, "UINT8_MAX").values[1], (22 * 3.5 + 4.5) * 5.5, 0);
  const char *header = emit_header(ARENA, compilation);
  assert_contains(header, "#undef SIZE_MAX");
  assert_contains(header, "#undef UINT8_MAX");
  assert_contains(header, "td_field INT_MAX;");
  assert_int_equal(count_occurrences(header, "#undef"), 2);
}

DEFINE_TEST(reductions) {
  static const struct example examples[] = {
      {"at_bottom(q) + 10 * at_top(q) + at_top(f)", 3, {81}},
      {"q - at_top(shift(q, -1)) + at_bottom(grad(q, G))", 3, {-1, 0, 2}},
      {"at_bottom(piecewise(q, { bottom = { false }, top = { 7, 9 } }))", 2, {1}},
      {"at_bottom(shift(piecewise(q, { top = { 7 } }), 1))", 2, {7}},
      {"at_bottom(shift(piecewise(q, { top = { 7 } }), 1))", 3, {2}},
      {"column_sum(q) + column_sum(f)", 3, {107}},
      {"column_sum(broadcast(1, 'ccf'))", 3, {4}},
      {"column_max(q) - column_min(f)", 3, {-6}},
      {"column_max(where(eq(q, 2), nan, q))", 3, {NAN}},
      {"q / integral(q)", 3, {1.0 / 21, 2.0 / 21, 4.0 / 21}},
      {"cumulative_integral(q, s)", 3, {5, 6, 10, 26}},
      {"cumulative_sum(q)", 3, {0, 1, 3, 7}},
      {"cumulative_sum(q, s, { from = 'top' }) + cumulative_sum(q, { from = 'bottom' }) / 8",
       3,
       {12, 11.125, 9.375, 5.875}},
      {"cumulative_integral(q, { from = 'top' })", 3, {21, 20, 16, 0}},
      {"cumulative_integral(q, 1, { spacing = diff(f) })", 3, {1, 11, 31, 71}},
      {"div(cumulative_integral(q))", 3, {1, 2, 4}},
      {"domain_sum(f)", 3, {100}},
      {"domain_min(-q) ", 3, {-4}},
      {"domain_max(integral(q))", 3, {21}},
      {"domain_sum(interior(diff(q)))", 3, {3}},
  };
  check(examples, COUNT_OF(examples), "bounded");
  static const struct example periodic[] = {
      {"integral(q) + column_sum(f) + at_top(f) + at_top(shift(q, 1))", 3, {112}},
      {"iterate(2, q, function(m) return shift(m, 1) + at_bottom(m) end)", 3, {8, 5, 6}},
  };
  check(periodic, COUNT_OF(periodic), "periodic");
}

DEFINE_TEST(scans_and_solves) {
  static const struct example examples[] = {
      {"scan_up(s, function(below) return 2 * below + q end)", 3, {11, 24, 52}},
      {"scan_down(0, function(above) return above + f end)", 3, {100, 90, 70, 40}},
      {"scan_down(q, function(above) return above + 1 end)", 3, {7, 6, 5}},
      {"scan_up({ 0, 1 }, function(m, n) return n + 0 * q, m + n end)", 5, {1, 1, 2, 3, 5}},
      {"select(2, scan_up({ 3, 4 }, function(m, n) return n + 0 * q, m end))", 3, {3, 4, 3}},
      {"interior(scan_up(0, function(below) return below + shift(q, 1) end))", 3, {2, 6, NAN}},
      {"grad(scan_up(0, function(m) return m + q * dz_c end), G)", 3, {0, 4 / 1.5, 16.0 / 3, 0}},
      {"scan_up(0, function(m) return iterate(2, m, function(n) return 2 * n + q end) end)", 3, {3, 18, 84}},
      {"solve_tridiagonal(-1, 3, -1, q)", 3, {6.0 / 7, 11.0 / 7, 13.0 / 7}},
      {"solve_tridiagonal(-1, 3, -1, q, { dominant = true })", 3, {6.0 / 7, 11.0 / 7, 13.0 / 7}},
      {"solve_tridiagonal(where(eq(k_c, 0), nan, -1), 3, where(eq(q, 4), nan, -1), q)",
       3,
       {6.0 / 7, 11.0 / 7, 13.0 / 7}},
      {"solve_tridiagonal(0 * shift(q, -1) - 1, 3, 0 * shift(q, 1) - 1, q, { dominant = true })",
       3,
       {6.0 / 7, 11.0 / 7, 13.0 / 7}},
      {"solve_tridiagonal(nan, 4, nan, q, { dominant = true })", 1, {0.25}},
      {"solve_tridiagonal(1, 4, 1, f, { dominant = true })", 1, {4.0 / 3, 14.0 / 3}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(named_states_and_choices) {
  static const struct example examples[] = {
      {"scan_down({ flux = 0 }, function(m) return { flux = m.flux + q, was = 10 * m.flux + q } end).was",
       3,
       {61, 42, 4}},
      {"scan_up({ q = { 1, ice = 0 } }, function(m) return { q = { m.q.ice, ice = m.q[1] + q } } end).q[1]",
       3,
       {0, 2, 2}},
      {"where(scan_up(false, function(seen) return seen | eq(q, 2) end), 1, 2)", 3, {2, 1, 1}},
      {"where(scan_up({ ['*/ 1'] = s }, function(m) return { ['*/ 1'] = q, [''] = gt(q, m['*/ 1']) } end)[''], 1, 2)",
       3,
       {2, 1, 1}},
      {"iterate(3, { m = q, odd = false }, function(o) return { m = where(o.odd, o.m + 1, 2 * o.m), odd = ~o.odd } "
       "end).m",
       2,
       {6, 10}},
      {"iterate(2, { m = q, n = 0 }, function(o) o.n, o.m = o.n + column_sum(o.m), 2 * o.m return o end).n", 2, {9}},
      {"where(where(gt(q, 1), lt(q, 4), true), 1, 2) + where(where(gt(q, 1), false, lt(q, 1)), 10, 20)",
       3,
       {21, 21, 22}},
      {"where(gt(q, 1), { m = { q, 1 }, unit = 'K' }, { m = { s, 0 }, unit = 'K' }).m[1]", 3, {5, 2, 4}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

DEFINE_TEST(loops) {
  static const struct example examples[] = {
      {"iterate(s, { q }, function(m) return 2 * m end)", 2, {32, 64}},
      {"iterate(s * dt, q, function(m) return 2 * m end)", 2, {4, 8}},
      {"iterate(2.9999999999, q, function(m) return m + 1 end)", 2, {3, 4}},
      {"iterate(2, 0, function(m) return q + scan_up(0, function(below) return below + m end) end)", 2, {2, 5}},
      {"scan_up(0, function(below) return below + iterate(1, q, function(m) return m + column_sum(m) end) end)",
       2,
       {4, 9}},
      {"iterate(0, q, function(m) return 2 * m end)", 2, {1, 2}},
      {"iterate(-s, q, function(m) return 2 * m end)", 2, {1, 2}},
      {"iterate(-s * inf, q, function(m) return m + at_top(m) end)", 2, {1, 2}},
      {"iterate(s * nan, q, function(m) return 2 * m end)", 2, {NAN, NAN}},
      {"iterate(s * inf, q, function(m) return m + at_top(m) end)", 2, {NAN, NAN}},
      {"iterate(s * 20000 + 1, q, function(m) return m + 1 end)", 2, {NAN, NAN}},
      {"iterate(s * 20000, s, function(m) return m + 1 end)", 1, {100005}},
      {"iterate(s * 20000, q, function(m) return iterate(s * 20000, m, abs) end)", 2, {NAN, NAN}},
      {"iterate(s * 20000, q, function(m) return iterate(101, m, abs) end)", 2, {NAN, NAN}},
      {"iterate(s, q, function(m) return iterate(101, m, function(n) return n + 1 end) end)", 2, {506, 507}},
      {"upwind1(-dt, q, Z) + weno(2, q)", 2, {-0.5, 2, 0}},
      {"iterate(3, { q, s }, function(m, n) return n, m end)", 2, {5, 5}},
      {"select(2, iterate(2, { q, 0 }, function(m, n) return shift(left_bias(m, { bottom = value(0) }), -1 / 2), n + "
       "at_top(m) end))",
       3,
       {6}},
      {"iterate(2, { 0 }, function(m) return q + interp(interp(m, E)) end)", 3, {2.25, 4.25, 7.5}},
      {"iterate(2, 0, function(m) return q + piecewise(m, { top = { 0 } }) end)", 3, {2, 4, 4}},
      {"iterate(2, w, function(m) return set_boundary(m + 1, Z) end)", 4, {0, 3, 3, 3, 0}},
      {"iterate(2, 0, function(m) local ok, sum = pcall(column_sum, m) return q + (ok and sum or error 'no') end)",
       3,
       {8, 9, 11}},
      {"iterate(2, q, function(m) return scan_up(0, function(below) return below + m end) end)", 3, {1, 4, 11}},
      {"iterate(2, q, function(m) return iterate(at_bottom(m), m, function(n) return n + column_max(n) end) end)",
       2,
       {31, 32}},
      {"diff(left_bias(iterate(2, q, function(m) return m * m end), { bottom = value(0) }))", 3, {1, 15, 240}},
  };
  check(examples, COUNT_OF(examples), "bounded");
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(reductions),
      TEST(scans_and_solves),
      TEST(named_states_and_choices),
      TEST(loops),
      TEST(functions),
      TEST(nans_infinities_and_zeros),
      TEST(constants_keep_every_bit),
      TEST(geometry),
      TEST(shifts_and_pieces),
      TEST(tests_have_wall_values),
      TEST(operators_beyond_the_gold_cases),
      TEST(periodic_columns_wrap),
      TEST(awkward_names_keep_their_values),
      TEST(names_of_macros_and_types_keep_their_values),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
