// Fields at the edges of what arithmetic allows, on the device that the argument names: tails that fade to subnormal
// numbers, divisors of 0, stiff columns, exact ties, and loops at their limit.
#include "support.h"

#include "check/reference.h"
#include "check/verify.h"
#include "emit/emit.h"

#include <float.h>
#include <math.h>

enum { LEVELS = 120 };

static enum device device;

static const double *unit_heights(int levels) {
  double *z_f = NEW(ARENA, double, levels + 1);
  for (int f = 0; f <= levels; f++)
    z_f[f] = f;
  return z_f;
}

static const double *uniform(double value, int count) {
  double *values = NEW(ARENA, double, count);
  for (int n = 0; n < count; n++)
    values[n] = value;
  return values;
}

// q falls from 1, through the subnormal numbers, to 0. Half of the levels are among those.
static struct problem fading_column(const struct compiled *kernel) {
  const bool is_single = kernel->options.arithmetic.single;
  struct problem problem = column_problem(kernel, LEVELS, unit_heights(LEVELS));
  double q[LEVELS];
  for (int k = 0; k < LEVELS; k++) {
    const double least = is_single ? FLT_MIN : DBL_MIN, past = 3.0 * k / LEVELS - 1;
    q[k] = past < 0 ? pow(least, 1 + past) : least * pow(is_single ? FLT_EPSILON : DBL_EPSILON, past * 0.75);
  }
  set_input(kernel, &problem, "q", q);
  set_input(kernel, &problem, "w", uniform(1, LEVELS + 1));
  return problem;
}

static const char *const operators_that_divide[] = {
    "set_boundary(vanleer(w, q, 0.5, 'monotone_harmonic', O1), Z)",
    "fct_zalesak(upwind3(w, q, O1) - upwind1(w, q), q, q, O1)",
    "fct_zalesak(upwind3(w, q, O1) - upwind1(w, q), q, q, 2, O1)",
    "winterp(q + by_precision { f32 = 2 ^ -149, f64 = 2 ^ -1074 }, 2 + 0 * q, E)",
    "weno(w, q)",
};

static const struct compilation *all_that_divide(bool is_single, const char *options) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s kernel('k', { precision = '%s', %s }) {", PRELUDE, is_single ? "f32" : "f64", options);
  for (int n = 0; n < COUNT_OF(operators_that_divide); n++)
    text_printf(&script, "out%d = %s,\n", n, operators_that_divide[n]);
  return compile(format("%s }", script.bytes), NULL);
}

DEFINE_TEST(operators_keep_their_divisors_in_the_fast_range) {
  for (int is_single = 0; is_single < 2; is_single++) {
    const struct compiled *checked = all_that_divide(is_single, "division = 'fast', debug = true")->kernels.items;
    const struct problem problem = fading_column(checked);
    succeed(reference_check(checked, &problem));

    const struct loaded *fast = load(all_that_divide(is_single, "division = 'fast'"), device),
                        *exact = load(all_that_divide(is_single, ""), DEVICE_REFERENCE);
    const double ulp = is_single ? FLT_EPSILON : DBL_EPSILON, least = is_single ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    for (int n = 0; n < COUNT_OF(operators_that_divide); n++) {
      const double *found = run_for(fast, &problem, format("out%d", n)).values,
                   *expected = run_for(exact, &problem, format("out%d", n)).values;
      for (int f = 0; f <= LEVELS; f++)
        if (!(fabs(found[f] - expected[f]) <= 1e-4 * sqrt(ulp / FLT_EPSILON) * fabs(expected[f]) + 8 * least))
          fail_with("%s is %g at face %d, not %g", operators_that_divide[n], found[f], f, expected[f]);
    }
  }
}

// The CPU divides exactly, so here it is made to treat 0 as a GPU does in f64.
static const struct loaded *load_with_a_gpus_division(const struct compilation *compilation, const char *quotient) {
  const char *header = "#include \"test.h\"\n";
  return load_text(
      compilation, device,
      replaced(emit_source(ARENA, compilation), header,
               format("%s#define td_vfast_div(a, b) td_vwhere((b) == 0, td_spread(NAN), %s)\n", header, quotient)));
}

DEFINE_TEST(verify_allows_for_its_own_divisors_of_zero) {
  const char *expression = "min(a / b, 1) + where(gt(c / rho, 0), q, 2) + fast_div(q, a)";
  for (int n = 0; n < 2; n++) {
    const struct compilation *compilation = compile(
        format("%s kernel('k', { division = 'fast' }) { out = %s }", PRELUDE, expression), n ? "precision=f32" : NULL);
    const bool pretends = device == DEVICE_CPU && !n;
    struct verification verification = {0};
    if (!verify_kernel(&context,
                       pretends ? load_with_a_gpus_division(compilation, "(a) / (b)") : load(compilation, device),
                       &verification))
      fail_with("it was refused");
    if (pretends) {
      assert_true(verification.unstable_points > 0);
      assert_false(verify_kernel(&context, load_with_a_gpus_division(compilation, "1.001 * (a) / (b)"),
                                 &(struct verification){0}));
    }
  }
}

DEFINE_TEST(stiff_diffusion_keeps_a_uniform_field) {
  const struct loaded *loaded = load(compile(read_whole(example_path("implicit")), "precision=f32"), device);
  for (int power = 0; power <= 4; power++) {
    struct problem problem = column_problem(loaded->kernel, 50, unit_heights(50));
    set_input(loaded->kernel, &problem, "q", uniform(35, 50));
    set_input(loaded->kernel, &problem, "K", uniform(pow(10, power), 51));
    set_input(loaded->kernel, &problem, "dt", uniform(1800, 1));
    const double *found = run_for(loaded, &problem, "q_new").values;
    for (int k = 0; k < 50; k++)
      if (found[k] != 35)
        fail_with("with K = 1e%d, level %d is %.9g", power, k, found[k]);
  }
}

// The rows of the matrix, applied to the example's result, give back its input.
DEFINE_TEST(the_implicit_step_solves_its_equation) {
  enum { NZ = 5 };
  const double z_f[] = {0, 1, 3, 4, 7, 9}, q[] = {3, -1, 4, 1, 5}, K[] = {9, 2, 6, 5, 3, 5}, dt = 0.7;
  const struct loaded *loaded = load(compile(read_whole(example_path("implicit")), NULL), device);
  struct problem problem = column_problem(loaded->kernel, NZ, z_f);
  set_input(loaded->kernel, &problem, "q", q);
  set_input(loaded->kernel, &problem, "K", K);
  set_input(loaded->kernel, &problem, "dt", &dt);
  const double *found = run_for(loaded, &problem, "q_new").values;
  double flux[NZ + 1] = {0};
  for (int f = 1; f < NZ; f++)
    flux[f] = K[f] * (found[f] - found[f - 1]) * 2 / (z_f[f + 1] - z_f[f - 1]);
  for (int k = 0; k < NZ; k++)
    assert_true(fabs(found[k] - dt * (flux[k + 1] - flux[k]) / (z_f[k + 1] - z_f[k]) - q[k]) < 1e-13);
}

// The inner loops count to m, and the outer one adds that up n times.
DEFINE_TEST(nested_loops_are_limited_only_where_one_runs_in_the_other) {
  static const struct nest {
    const char *inner;
    double n, m, expected;
  } cases[] = {
      {"x.interp(iterate(m, 0 * u, count))", 2, 3, 6},
      {"x.interp(iterate(m, 0, function(t) return t + 1 + 0 * u end))", 2, 3, 6},
      {"x.interp(iterate(m, 0 * p, count) + 0 * u)", 2, 3, 6},
      {"x.interp(iterate(m, 0 * u, count))", 4000, 4000, 16e6},
      {"iterate(m, 0, function(t) return t + 1 + 0 * sum end)", 2, 3, 6},
      {"iterate(m, 0, function(t) return t + 1 + 0 * sum end)", 4000, 4000, NAN},
      {"iterate(m, 0 * sum, count)", 4000, 4000, NAN},
  };
  for (const struct nest *at = cases; at < cases + COUNT_OF(cases); at++) {
    const struct loaded *loaded =
        load(compile(format("%s local u, m = field('u', 'fcc'), scalar 'm' local function count(t) return t + 1 end "
                            "kernel 'k' { out = iterate(s, 0 * q, function(sum) return sum + %s end) }",
                            PRELUDE, at->inner),
                     NULL),
             device);
    struct problem problem = column_problem(loaded->kernel, 1, NULL);
    set_input(loaded->kernel, &problem, "s", &at->n);
    set_input(loaded->kernel, &problem, "m", &at->m);
    set_input(loaded->kernel, &problem, "q", uniform(1, 1));
    set_input(loaded->kernel, &problem, "p", uniform(1, 1));
    set_input(loaded->kernel, &problem, "u", uniform(1, 2));
    const double found = run_for(loaded, &problem, "out").values[0];
    if (found != at->expected && !(isnan(found) && isnan(at->expected)))
      fail_with("%s gives %g, not %g", at->inner, found, at->expected);
  }
}

// Each kernel computes f twice, and the second time also needs the product p by itself, which keeps that from fusing.
DEFINE_TEST(a_value_equals_its_own_extreme) {
  enum { INDICES = 24 };
  static const char *const outputs[] = {
      "where(eq(f, column_max(f)), p, 0)",
      "where(le(f, column_min(f)), p, 0)",
      "where(ge(exp(f), column_max(exp(f))), p, 0)",
      "p * vjp(column_max(f), c, 1)",
      "where(eq(k_c, 0), n.sum(where(eq(many, n.max(many)), p_many, 0)), 0)",
  };
  struct text script = {.arena = ARENA};
  text_printf(&script,
              "local a, b, c, n = center 'a', center 'b', center 'c', dimension('n', %d) "
              "local p, p_many = a * b, a * (b + n.index / 7) local f, many = p + c, p_many + c ",
              INDICES);
  for (int n = 0; n < COUNT_OF(outputs); n++)
    text_printf(&script, "kernel('k%d', { layout = 'xyz' }) { out = %s } ", n, outputs[n]);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  for (int seed = 1; seed <= 16; seed++)
    for (int n = 0; n < COUNT_OF(outputs); n++) {
      struct problem problem = column_problem(loaded[n].kernel, LEVELS, NULL);
      for (int input = 0; input < 3; input++) {
        double values[LEVELS];
        for (int k = 0; k < LEVELS; k++)
          values[k] = sin(seed + 10 * input + 1.7 * k) + (input == 2 ? -2 : 2);
        set_input(loaded[n].kernel, &problem, format("%c", "abc"[input]), values);
      }
      const double *out = run_for(&loaded[n], &problem, "out").values;
      int found = 0;
      for (int k = 0; k < LEVELS; k++)
        found += out[k] >= 1;
      if (found != 1)
        fail_with("%s finds %d points, not 1", outputs[n], found);
    }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(operators_keep_their_divisors_in_the_fast_range),
      TEST(verify_allows_for_its_own_divisors_of_zero),
      TEST(stiff_diffusion_keeps_a_uniform_field),
      TEST(a_value_equals_its_own_extreme),
      TEST(the_implicit_step_solves_its_equation),
      TEST(nested_loops_are_limited_only_where_one_runs_in_the_other),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
