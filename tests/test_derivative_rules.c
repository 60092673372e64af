// What the manual promises of derivatives beyond their being right where a value is smooth: kinks, NaNs that must not
// spread, short columns, the demands on walls, names, and the work that a kernel is spared.
#include "support.h"

#include "cli/facts.h"
#include "plan/cost.h"

#include <math.h>

static enum device device;

static const struct compilation *compile_script_with(const char *script, const char *setting) {
  return compile(format("%s %s", PRELUDE, script), setting);
}

// A column that has these values of a, b and c.
static struct problem column_of(const struct loaded *loaded, int nz, const double *a, const double *b,
                                const double *c) {
  struct problem problem = column_problem(loaded->kernel, nz, NULL);
  set_input(loaded->kernel, &problem, "a", a);
  set_input(loaded->kernel, &problem, "b", b);
  set_input(loaded->kernel, &problem, "c", c);
  return problem;
}

struct slopes {
  const char *y;
  double expected[4];
};

// Each y is pointwise, so its tangent for a change c of a is also its adjoint for a cotangent c.
static void check_slopes(const struct slopes *cases, int count, const double *a, const double *b, const double *c) {
  struct text script = {.arena = ARENA};
  text_add(&script, "local all = {}");
  for (int n = 0; n < count; n++)
    text_printf(&script, " do local e = %s all.tl%d, all.ad%d = jvp(e, a, c), vjp(e, a, c) end", cases[n].y, n, n);
  text_add(&script, " kernel 'k' (all) kernel('r', { reproducible = true }) { tl0 = all.tl0, ad0 = all.ad0 }");
  const struct loaded *loaded = load(compile_script_with(script.bytes, NULL), device);
  for (int n = 0; n <= count; n++) {
    const struct problem problem = column_of(&loaded[n / count], 4, a, b, c);
    assert_values(run_for(&loaded[n / count], &problem, format("tl%d", n % count)), cases[n % count].expected, 4,
                  1e-15);
    assert_values(run_for(&loaded[n / count], &problem, format("ad%d", n % count)), cases[n % count].expected, 4,
                  1e-15);
  }
}

DEFINE_TEST(kinks_and_singular_points) {
  static const struct slopes cases[] = {
      {"max(a, b)", {0, 0.5, 0.5, 1}},
      {"min(b, a)", {1, 0.5, 0.5, 0}},
      {"clamp(a, 0, 1)", {0, 0.5, 0.5, 0}},
      {"where(gt(a, 0), 2 * a, 3 * a)", {3, 3, 2, 2}},
      {"abs(a)", {-1, 0, 1, 1}},
      {"sign(a) + floor(a) + ceil(a) + where(gt(a, 0), 1, 0) + iterate(column_max(a), b, sin)", {0, 0, 0, 0}},
      {"sqrt(abs(a))", {-0.5, 0, 0.5, 0.25}},
      {"cbrt(a * a * a)", {1, 0, 1, 1}},
      {"abs(a) ^ 1.5 + a ^ 2", {-3.5, 0, 3.5, 11}},
      {"(0 * b) ^ (a + 2)", {0, 0, 0, 0}},
      {"hypot(a, 0 * a) + atan2(a, a)", {-1, 0, 1, 1}},
      {"asin(where(gt(a, 1), 0, a)) - acos(where(gt(a, 1), 0, a))", {0, 2, 0, 0}},
      {"linearized_as(a * a, 0.25 * a) + frozen(a) * a + frozen({ e = gamma(a + 2), gt(a, 0) }).e",
       {-0.75, 0.25, 1.25, 4.25}},
  };
  check_slopes(cases, COUNT_OF(cases), (double[]){-1, 0, 1, 4}, (double[]){0, 0, 1, 2}, (double[]){1, 1, 1, 1});
}

DEFINE_TEST(zero_passes_through_a_nan) {
  static const struct slopes cases[] = {
      {"a * b", {0, 0, 2, 4}},
      {"a / b", {0, 0, 0.5, 0.25}},
      {"where(gt(a, 2), sqrt(a - 3) * b, log(a - 3))", {0, 0, 0, 2}},
      {"where(lt(a, 4), a, sqrt(3 - a))", {0, 0, 1, NAN}},
      {"where(gt(a, 3), a, 0) + where(gt(a, 9), sqrt(-a), 0)", {0, 0, 0, 1}},
      {"min(a, 1 / (a - 3) ^ 2)", {0, 0, 1, -2}},
      {"iterate(2, a, function(o) return o * b end)", {0, 0, 4, 16}},
  };
  check_slopes(cases, COUNT_OF(cases), (double[]){NAN, 1, 3, 4}, (double[]){NAN, INFINITY, 2, 4},
               (double[]){0, 0, 1, 1});
}

DEFINE_TEST(levels_that_tie_share_an_extreme) {
  const struct loaded *loaded =
      load(compile_script_with("kernel 'k' { tl = jvp(column_max(a), a, b), ad = vjp(column_min(-a), a, 6), "
                               "chained = chain(c, b / c), unchained = chain(0, b / c) }",
                               NULL),
           device);
  const struct problem problem =
      column_of(loaded, 4, (double[]){5, 1, 5, 5}, (double[]){1, NAN, 2, 9}, (double[]){2, 0, 0, 1});
  ASSERT_VALUES(run_for(loaded, &problem, "tl"), 4);
  ASSERT_VALUES(run_for(loaded, &problem, "ad"), -2, 0, -2, -2);
  ASSERT_VALUES(run_for(loaded, &problem, "chained"), 1, 0, 0, 9);
  ASSERT_VALUES(run_for(loaded, &problem, "unchained"), 0, 0, 0, 0);
}

// Every field holds NaN on land, which is all of some columns and the lowest cells of the others.
DEFINE_TEST(land_reaches_no_result) {
  const struct loaded *loaded = load(
      compile_script_with(
          "local is_sea = gt(s, 0.8) local wet = is_sea & ge(k_c, 2) "
          "local function dry(e, test) return e + where(test, 0, 0 / 0) end "
          "local v, m, r = dry(q, wet), dry(a, wet), dry(b, is_sea) "
          "local columns = solve_tridiagonal(-r, 4 + r, -r, r) + solve_tridiagonal(-r, 4, -1, c, { dominant = true }) "
          "  + scan_up(0, function(o) return tanh(o * r + r) end) + column_max(r) + interp(cumulative_sum(r * r)) "
          "local e = where(wet, div(weno(w - 1, v * m, { wet = wet }), Z) / m, 0) + where(is_sea, columns, 0) "
          "  + solve_tridiagonal(-m, 4 + m, -m, v, { wet = wet }) "
          "local bars = vjp(e, { v = v, m = m, r = r, w = w, c = c }, rho) "
          "kernel 'k' { out = bars.v + bars.m + bars.r + bars.c + interp(bars.w) + jvp(e, { v, m, r }, { v, m, r }) }",
          NULL),
      device);
  const struct problem problem =
      random_problem(ARENA, loaded->kernel, (long long[]){9, 2, 8}, FIELDS_POSITIVE, &(uint64_t){3});
  const struct array out = run_for(loaded, &problem, "out");
  long long zeros = 0;
  for (long long at = 0; at < array_size(&out); at++) {
    assert_true(isfinite(out.values[at]));
    zeros += out.values[at] == 0;
  }
  assert_in_range(zeros, 8, array_size(&out) / 2);
}

// In a short column a piece of one wall defines a point that the other wall leaves undefined in a long one, or the
// reverse.
DEFINE_TEST(defined_or_holds_at_every_size) {
  const struct loaded *loaded =
      load(compile_script_with("kernel 'k' { gained = defined_or(piecewise(shift(a, 2), { bottom = { a } }), -1), "
                               "lost = defined_or(piecewise(a, { bottom = { shift(a, 2) } }), -1), "
                               "both = defined_or(shift(a, -3) + shift(a, 1), -a), far = defined_or(shift(a, 70), -1), "
                               "spread = defined_or(scan_down(0, function(o) return o + shift(a, -2) end), -1), "
                               "lowest = defined_or(at_bottom(shift(a, 2)), -1) }",
                               NULL),
           device);
  assert_int_equal(loaded->kernel->walls.least_cells[AXIS_Z], 1);
  double a[72];
  for (int k = 0; k < COUNT_OF(a); k++)
    a[k] = k + 1;
  for (int nz = 1; nz <= COUNT_OF(a); nz += nz < 8 ? 1 : 32) {
    const struct problem problem = column_of(loaded, nz, a, NULL, NULL);
    double gained[72], lost[72], both[72], far[72], spread[72], sum = 0;
    for (int k = nz - 1; k >= 0; k--) {
      gained[k] = k == 0 ? 1 : k + 2 < nz ? k + 3 : -1;
      lost[k] = k > 0 ? k + 1 : nz > 2 ? 3 : -1;
      both[k] = k >= 3 && k + 1 < nz ? 2 * k : -k - 1;
      far[k] = k + 70 < nz ? k + 71 : -1;
      spread[k] = k >= 2 ? sum += k - 1 : -1;
    }
    assert_values(run_for(loaded, &problem, "gained"), gained, nz, 0);
    assert_values(run_for(loaded, &problem, "lost"), lost, nz, 0);
    assert_values(run_for(loaded, &problem, "both"), both, nz, 0);
    assert_values(run_for(loaded, &problem, "far"), far, nz, 0);
    assert_values(run_for(loaded, &problem, "spread"), spread, nz, 0);
    ASSERT_VALUES(run_for(loaded, &problem, "lowest"), nz > 2 ? 3 : -1);
  }
}

// With a neighbour's cotangent in the halo, a field takes that in, but a sum leaves it to the neighbour.
DEFINE_TEST(a_sum_counts_the_cotangents_of_its_own_points) {
  const struct loaded *loaded = load(compile_script_with("local bars = vjp(shift(s * a, 1), { a = a, s = s }, b) "
                                                         "kernel('k', { z = 'halo' }) { a_ad = bars.a, s_ad = bars.s }",
                                                         NULL),
                                     device);
  const struct interface *interface = &loaded->kernel->interface;
  const struct problem problem =
      random_problem(ARENA, loaded->kernel, (long long[]){1, 1, 2}, FIELDS_POSITIVE, &(uint64_t){1});
  for (int n = 0; n < interface->arguments.count; n++) // level k holds k + 2
    for (int at = 0; problem.arguments[n].values && at < array_size(&problem.arguments[n]); at++)
      problem.arguments[n].values[at] = at - problem.arguments[n].halo[AXIS_Z][SIDE_LOW] + 2;
  ASSERT_VALUES(run_for(loaded, &problem, "a_ad"), 2 * 1, 2 * 2);
  ASSERT_VALUES(run_for(loaded, &problem, "s_ad"), 2 * 3 + 3 * 4);
}

// The rest only compile.

static const struct compiled *kernel_of(const char *expression, const char *setting) {
  return compile_expression(expression, setting)->kernels.items;
}

DEFINE_TEST(a_derivative_has_the_least_size_of_its_value) {
  const char *value = "div(upwind3(w, b, O1), Z) + a";
  assert_int_equal(kernel_of(value, NULL)->walls.least_cells[AXIS_Z], 3);
  assert_int_equal(kernel_of(format("jvp(%s, a, c)", value), NULL)->walls.least_cells[AXIS_Z], 3);
  const struct compiled *adjoint = kernel_of(format("vjp(%s, a, c)", value), NULL);
  assert_int_equal(adjoint->walls.least_cells[AXIS_Z], 3);
  assert_int_equal(adjoint->interface.arguments.count, 2);
}

DEFINE_TEST(a_wall_value_needs_no_whole_column) {
  const struct compiled *kernel =
      kernel_of("vjp(div(f * grad(q, both(value(s))), { top = value(s * s) }), s, a)", NULL);
  assert_int_equal(launch_count(kernel), 1);
  assert_false(kernel->plan.along[AXIS_Z].is_whole);
  assert_false(kernel_of("vjp(dt * div(grad(q, both(gradient(dt)))), dt, a)", NULL)->plan.along[AXIS_Z].is_whole);
}

DEFINE_TEST(only_a_slope_that_may_not_be_finite_has_a_guard) {
  const char *adjoint = "vjp(div(grad(q / 3, G)) / dz_c + a * q, q, b)";
  assert_int_equal(count_occurrences(body_text(kernel_of(adjoint, NULL)), "td_chain("), 1);
  assert_true(count_occurrences(body_text(kernel_of(adjoint, "heights=field")), "td_chain(") > 3);
}

static int flops_of(const char *expression, const char *setting) {
  return cost_of(kernel_of(expression, setting)).flops;
}

DEFINE_TEST(an_adjoint_takes_a_few_times_the_work) {
  static const char *const values[] = {"div(weno(w, q))", "div(upwind3(w, q, O1) - f * grad(q), Z)",
                                       "solve_tridiagonal(a, q, b, c)"};
  for (int n = 0; n < COUNT_OF(values); n++) {
    assert_true(flops_of(format("jvp(%s, q, rho)", values[n]), NULL) <= 3 * flops_of(values[n], NULL));
    assert_true(flops_of(format("vjp(%s, q, rho)", values[n]), NULL) <= 3 * flops_of(values[n], NULL));
  }
  assert_int_equal(flops_of("vjp(piecewise(q, { top = { exp(q) } }) * a, q, b)", "z=periodic"), 1);
}

// Each term of the adjoint is read at another level, but all come of one reconstruction.
DEFINE_TEST(a_sweep_holds_terms_and_not_the_work_behind_them) {
  const struct compiled *kernel = compile_script_with("kernel('k', { layout = 'xyz', z = 'periodic', schedule = "
                                                      "'sweep', fuse = 'all' }) { out = vjp(weno(w, q), q, f) }",
                                                      NULL)
                                      ->kernels.items;
  assert_in_range(cost_of(kernel).windows, 1, 12);
}

DEFINE_TEST(explain_tells_what_reversing_a_loop_costs) {
  const struct facts facts =
      list_cost_facts(ARENA, kernel_of("vjp(iterate(8, q, sin), q, a)", NULL), (struct usage){0});
  assert_string_equal(facts.items[facts.count - 1].key, "adjoint_work");
  assert_contains(facts.items[facts.count - 1].value,
                  "line 1 of test.lua, each turn is recomputed from the start, which takes 28 more turns");
}

DEFINE_TEST(names_follow_the_authors) {
  const char *script = "local flux = exp(interp(q, E)) * w local e = div(flux) * interp(flux) "
                       "kernel 'tl' { out = jvp(e, q, a) } kernel 'ad' { out = vjp(e, q, a) }";
  const struct compiled *kernels = compile_script_with(script, NULL)->kernels.items;
  assert_contains(body_text(&kernels[0]), " flux_tl");
  assert_contains(body_text(&kernels[1]), " flux_ad");
}

// An equal formula is another variable, also after a scan has been made again for a tangent.
DEFINE_TEST(the_variable_is_the_very_value) {
  const struct loaded *loaded = load(
      compile_script_with(
          "local one, other = a * a, a * a local sums = scan_up(0, function(o) return o + a end) local twice = 2 * "
          "sums "
          "local slope = jvp(twice * twice, a, 1) "
          "kernel 'k' { by_one = vjp(vjp(one * other * b, b, 1) * other, one, 1), by_twice = jvp(slope, twice, 1), "
          "total = vjp(one + a, { a, one }, 1)[1] }",
          NULL),
      device);
  const struct problem problem = column_of(loaded, 3, (double[]){1, 2, 3}, (double[]){1, 1, 1}, NULL);
  ASSERT_VALUES(run_for(loaded, &problem, "by_one"), 1, 16, 81);
  ASSERT_VALUES(run_for(loaded, &problem, "by_twice"), 4, 8, 12);
  ASSERT_VALUES(run_for(loaded, &problem, "total"), 3, 5, 7);
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning:"), 0);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest on_device[] = {
      TEST(kinks_and_singular_points),        TEST(zero_passes_through_a_nan),
      TEST(levels_that_tie_share_an_extreme), TEST(land_reaches_no_result),
      TEST(defined_or_holds_at_every_size),   TEST(a_sum_counts_the_cotangents_of_its_own_points)};
  const struct CMUnitTest once[] = {TEST(a_derivative_has_the_least_size_of_its_value),
                                    TEST(a_wall_value_needs_no_whole_column),
                                    TEST(only_a_slope_that_may_not_be_finite_has_a_guard),
                                    TEST(an_adjoint_takes_a_few_times_the_work),
                                    TEST(a_sweep_holds_terms_and_not_the_work_behind_them),
                                    TEST(explain_tells_what_reversing_a_loop_costs),
                                    TEST(names_follow_the_authors),
                                    TEST(the_variable_is_the_very_value)};
  return cmocka_run_group_tests(on_device, NULL, NULL) +
         (device == DEVICE_REFERENCE ? cmocka_run_group_tests(once, NULL, NULL) : 0);
}
