// The CPU's lines: what they compute once, what they skip, and that tiles, threads and vectors leave no trace.
#include "support.h"

#include "check/verify.h"

#include <float.h>
#include <math.h>

#include <tendril/cpu.h>

static const char *const layouts[] = {"layout=xyz", "layout=xzy", "layout=zxy"};

static const struct compilation *compile_outputs(const char *options, const char *outputs, const char *setting) {
  return compile(format("%s kernel('k', { fuse = 'all', %s }) { %s }", PRELUDE, options, outputs), setting);
}

// At the awkward sizes, and at one that threads share.
static const struct compiled *verified(const char *options, const char *outputs, const char *setting) {
  const struct loaded *loaded = load(compile_outputs(options, outputs, setting), DEVICE_CPU);
  if (!verify_kernel(&context, loaded, &(struct verification){0}) ||
      !verify_kernel(&context, loaded, &(struct verification){.cells = (long long[]){43, 19, 29}}))
    fail_with("this differs with %s:\n%s", setting, outputs);
  assert_true(has_lines(&loaded->kernel->plan));
  return loaded->kernel;
}

// How many times a vector goes through the operation.
static int calls_of(const struct compiled *kernel, enum op op) {
  int count = 0;
  for (int n = 0; n < kernel->program.values.count; n++) {
    const struct value *value = kernel->program.values.items[n];
    count += value->kind == VALUE_OPERATION && value->op == op && value->is_vector;
  }
  return count;
}

DEFINE_TEST(a_costly_value_is_computed_once_for_all_its_neighbours) {
  const char *outputs = "out = x.div(x.grad(exp(q))) + y.div(y.grad(exp(q))) + div(grad(exp(q)), Z)";
  for (int n = 0; n < COUNT_OF(layouts); n++)
    assert_int_equal(calls_of(verified("x = 'periodic', y = 'halo'", outputs, layouts[n]), OP_EXP), 1);
}

DEFINE_TEST(the_sweep_goes_along_the_axis_that_shares_most) {
  for (int n = 0; n < 2; n++) {
    const char *outputs = n ? "out = y.diff(y.diff(exp(q))) + diff(f)" : "out = diff(exp(f)) + y.diff(y.diff(q))";
    const struct compiled *kernel = compile_outputs("y = 'halo'", outputs, "layout=xzy")->kernels.items;
    assert_int_equal(serial_axis(&kernel->plan), n ? AXIS_Y : AXIS_Z);
  }
}

DEFINE_TEST(a_cheap_value_needs_no_scratch) {
  const struct compiled *kernel = verified("x = 'halo'", "out = x.diff(x.interp(q))", "layout=xyz");
  assert_int_equal(kernel->program.demands.storages, 0);
}

DEFINE_TEST(nested_stencils_cost_in_proportion) {
  int counts[2];
  for (int n = 0; n < 2; n++) {
    const char *outputs = format("out = (function(e) for _ = 1, %d do e = 0.3 * (x.shift(e, 1) + x.shift(e, -1)) + "
                                 "0.2 * (y.shift(e, 1) + y.shift(e, -1)) end return e end)(q)",
                                 5 << n);
    counts[n] = verified("x = 'periodic', y = 'periodic'", outputs, layouts[2 * n])->program.values.count;
  }
  assert_in_range(counts[1], counts[0], 2 * counts[0] + 10);
}

DEFINE_TEST(a_scan_is_run_once_for_the_columns_that_read_it) {
  const char *scans[] = {"scan_up(0, function(below) return sin(below + q) end)",
                         "scan_down(0, function(above) return sin(above + interp(cumulative_integral(q))) end)"};
  for (int n = 0; n < 2 * COUNT_OF(scans); n++) {
    const char *outputs = "east = x.grad(e), north = y.grad(e), sum = x.diff(column_sum(a))";
    const char *script = format("%s local e = %s kernel('k', { fuse = 'all', x = 'periodic', y = 'halo' }) { %s }",
                                PRELUDE, scans[n / 2], outputs);
    const struct loaded *loaded = load(compile(script, layouts[n % 2 * 2]), DEVICE_CPU);
    assert_true(verify_kernel(&context, loaded, &(struct verification){0}));
    assert_int_equal(calls_of(loaded->kernel, OP_SIN), 1);
  }
}

// The second pass reads what the first has kept, in other columns too.
DEFINE_TEST(kept_columns_have_margins) {
  const char *outputs = "out = scan_down(0, function(above) return above / 2 + "
                        "x.diff(x.diff(scan_up(0, function(below) return sin(below + q) end))) end)";
  for (int n = 0; n < COUNT_OF(layouts); n++)
    assert_int_equal(calls_of(verified("x = 'halo'", outputs, layouts[n]), OP_SIN), 1);
}

DEFINE_TEST(only_columns_that_are_not_adjacent_are_copied) {
  const char *outputs = "out = cumulative_integral(q), q = q * column_sum(a)";
  assert_int_equal(verified("", outputs, "layout=xzy")->program.fills.count, 0);
  assert_int_equal(verified("precision = 'f32'", outputs, "layout=zxy")->program.fills.count, 4);
}

DEFINE_TEST(an_arm_that_no_lane_needs_is_skipped) {
  const char *text = body_text(verified("", "out = where(gt(a, 0), exp(b), c)", NULL));
  assert_non_null(strstr(text, "if (td_any("));
  assert_true(strstr(text, "if (td_any(") < strstr(text, "td_vexp("));
}

DEFINE_TEST(what_is_the_same_along_a_line_is_a_scalar) {
  assert_int_equal(calls_of(verified("", "out = q * sin(z_c)", "layout=xyz"), OP_SIN), 0);
}

DEFINE_TEST(outputs_may_swap_their_arrays) { verified("", "a = b, b = a, c = 2 * a", NULL); }

// The rows at walls have a loop of their own. The others take pairs of vectors, and then what is left.
DEFINE_TEST(a_light_loop_is_peeled_and_paired) {
  const char *text = body_text(verified("", "out = div(f * grad(q), Z)", "layout=xzy"));
  const char *pairs = strstr(text, "TD_EACH_PAIR(");
  assert_non_null(pairs);
  assert_true(strstr(text, "k == 0 ?") < pairs);
  assert_null(strstr(pairs, "k == 0"));
  assert_contains(pairs, "TD_VECTORS_BETWEEN(");
}

// Each output is updated in place, and other groups read it.
DEFINE_TEST(many_outputs_go_in_groups_that_see_old_values) {
  const char *script = "local out, count = {}, 12 local function q(n) return center('q' .. (n - 1) % count + 1) end "
                       "for n = 1, count do out['q' .. n] = q(n + 5) + 2 * q(n - 1) + q(n) "
                       "out['s' .. n] = surface('s' .. n % count + 1) * 3 end kernel('k', { fuse = 'all' })(out)";
  for (int n = 0; n < COUNT_OF(layouts); n++) {
    const struct loaded *loaded = load(compile(script, layouts[n]), DEVICE_CPU);
    assert_true(verify_kernel(&context, loaded, &(struct verification){0}));
    assert_true(count_occurrences(body_text(loaded->kernel), "td_enter_row(") > 1);
  }
}

static const double *run_on(const struct loaded *loaded, const double *a, const double *b, int count) {
  struct problem problem = column_problem(loaded->kernel, count, NULL);
  set_input(loaded->kernel, &problem, "a", a);
  set_input(loaded->kernel, &problem, "b", b);
  return run_for(loaded, &problem, "out").values;
}

enum { DRAWS = 4001 };

DEFINE_TEST(a_result_does_not_depend_on_its_lane) {
  const struct loaded *loaded = load(compile_expression("exp(a) * b + a ^ b + log(a)", NULL), DEVICE_CPU);
  double *a = NEW(ARENA, double, DRAWS), *b = NEW(ARENA, double, DRAWS);
  uint64_t seed = 1;
  for (int n = 0; n < DRAWS; n++)
    a[n] = random_between(&seed, 0.1, 9), b[n] = random_between(&seed, -3, 3);
  const double *whole = run_on(loaded, a, b, DRAWS);
  for (int skipped = 1; skipped < 4; skipped++)
    assert_memory_equal(run_on(loaded, a + skipped, b + skipped, DRAWS - skipped), whole + skipped,
                        (size_t)(DRAWS - skipped) * sizeof(double));
}

static long double exact_power(long double a) { return powl(a, 0.75L); }
static long double exact_length(long double a) { return hypotl(a, 0.75L); }

// The bound of docs/arithmetic.md.
DEFINE_TEST(vector_functions_are_within_four_ulps) {
  static const struct {
    const char *formula;
    long double (*exact)(long double);
    double low, high;
  } functions[] = {{"exp(a)", expl, -80, 80},   {"log(a)", logl, 1e-3, 9},     {"a ^ 0.75", exact_power, 1e-3, 99},
                   {"sin(a)", sinl, -9, 9},     {"cos(a)", cosl, -9, 9},       {"tan(a)", tanl, -9, 9},
                   {"tanh(a)", tanhl, -4, 4},   {"cbrt(a)", cbrtl, -99, 99},   {"erf(a)", erfl, -3, 3},
                   {"asin(a)", asinl, -1, 1},   {"acos(a)", acosl, -1, 1},     {"log10(a)", log10l, 1e-3, 9},
                   {"expm1(a)", expm1l, -3, 3}, {"log1p(a)", log1pl, -0.9, 3}, {"sinh(a)", sinhl, -9, 9},
                   {"cosh(a)", coshl, -9, 9},   {"atan(a)", atanl, -9, 9},     {"hypot(a, 0.75)", exact_length, -9, 9}};
  struct text script = {.arena = ARENA};
  text_add(&script, PRELUDE);
  for (int n = 0; n < 2 * COUNT_OF(functions); n++)
    text_printf(&script, " kernel('k%d', { precision = '%s' }) { out = %s + 0 * b }", n, n % 2 ? "f32" : "f64",
                functions[n / 2].formula);
  const struct loaded *loaded = load(compile(script.bytes, NULL), DEVICE_CPU);
  double *a = NEW(ARENA, double, DRAWS), *b = NEW(ARENA, double, DRAWS);
  uint64_t seed = 1;
  for (int n = 0; n < 2 * COUNT_OF(functions); n++) {
    for (int at = 0; at < DRAWS; at++)
      a[at] = (float)random_between(&seed, functions[n / 2].low, functions[n / 2].high);
    const double *found = run_on(&loaded[n], a, b, DRAWS);
    for (int at = 0; at < DRAWS; at++) {
      const long double exact = functions[n / 2].exact(a[at]);
      if (!(fabsl(found[at] - exact) <= 4 * ldexpl(n % 2 ? FLT_EPSILON : DBL_EPSILON, ilogbl(exact))))
        fail_with("%s of %a is %a in %s", functions[n / 2].formula, a[at], found[at], n % 2 ? "f32" : "f64");
    }
  }
}

// Two threads with half of each column would write to the same lines of the cache, and take four times as long as one.
DEFINE_TEST(threads_do_not_divide_a_short_line) {
  const td_tile_shape shape = {
      {TD_LEVEL, TD_ROW, TD_COLUMN}, sizeof(double), .shortest = 64, .longest = 1024, .least_rows = 1, .most_rows = 1};
  const td_call call = {.cells = {250000, 1, 63}, .columns = 250000, .rows = 1, .levels = 63, .row_axis = 1};
  for (int threads = 2; threads <= 128; threads *= 4) {
    const td_tile tile = td_cut_domain(&call, &shape, threads);
    assert_int_equal(td_tiles_along(&tile, 0), 1);
    assert_int_equal(td_count_tiles(&tile) % threads, 0);
  }
}

int main(int argc, char **argv) {
  device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(threads_do_not_divide_a_short_line),
                                     TEST(a_costly_value_is_computed_once_for_all_its_neighbours),
                                     TEST(the_sweep_goes_along_the_axis_that_shares_most),
                                     TEST(a_cheap_value_needs_no_scratch),
                                     TEST(nested_stencils_cost_in_proportion),
                                     TEST(a_scan_is_run_once_for_the_columns_that_read_it),
                                     TEST(kept_columns_have_margins),
                                     TEST(only_columns_that_are_not_adjacent_are_copied),
                                     TEST(an_arm_that_no_lane_needs_is_skipped),
                                     TEST(what_is_the_same_along_a_line_is_a_scalar),
                                     TEST(outputs_may_swap_their_arrays),
                                     TEST(a_light_loop_is_peeled_and_paired),
                                     TEST(many_outputs_go_in_groups_that_see_old_values),
                                     TEST(a_result_does_not_depend_on_its_lane),
                                     TEST(vector_functions_are_within_four_ulps)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
