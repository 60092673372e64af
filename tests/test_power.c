// power = "fast", on the device that the first argument names. It prints the errors that it measures, against the C
// library's pow in long double. A second argument is the number of draws for each formula.
#include "support.h"

#include "check/verify.h"
#include "cli/facts.h"
#include "emit/emit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static enum device device;
static int draws = 20000;

enum method { BY_LOGARITHM, BY_PRODUCTS };

#define VARIES NAN

// A whole exponent that the script cannot expand for itself.
static const char THREE[] = "local three = by_precision { f32 = 3, f64 = 3 } ";

// A formula of the fields a and b, and the constants that stand in it for either.
static const struct power {
  const char *formula;
  double base, exponent;
  enum method method;
} powers[] = {
    {"a ^ b", VARIES, VARIES, BY_LOGARITHM},
    {"a ^ 0.286", VARIES, 0.286, BY_LOGARITHM},
    {"a ^ -4.8", VARIES, -4.8, BY_LOGARITHM},
    {"a ^ 40.5", VARIES, 40.5, BY_LOGARITHM},
    {"10 ^ b", 10, VARIES, BY_LOGARITHM},
    {"0.999 ^ b", 0.999, VARIES, BY_LOGARITHM},
    {"a ^ 0.5", VARIES, 0.5, BY_PRODUCTS},
    {"a ^ -0.5", VARIES, -0.5, BY_PRODUCTS},
    {"a ^ 1.5", VARIES, 1.5, BY_PRODUCTS},
    {"a ^ -2.5", VARIES, -2.5, BY_PRODUCTS},
    {"a ^ 9", VARIES, 9, BY_PRODUCTS},
    {"a ^ -12", VARIES, -12, BY_PRODUCTS},
    {"a ^ 31.5", VARIES, 31.5, BY_PRODUCTS},
    {"a ^ three", VARIES, 3, BY_PRODUCTS},
    // These stay as they are.
    {"a ^ 33", VARIES, 33, BY_LOGARITHM},
    {"a ^ 0", VARIES, 0, BY_LOGARITHM},
    {"a ^ math.huge", VARIES, INFINITY, BY_LOGARITHM},
    {"(-1) ^ b", -1, VARIES, BY_LOGARITHM},
    {"0 ^ b", 0, VARIES, BY_LOGARITHM},
    {"1 ^ b", 1, VARIES, BY_LOGARITHM},
};
enum { POWER_COUNT = COUNT_OF(powers), KEPT_COUNT = 6 };

// The kernels of all the powers in f64, and then in f32.
static const struct loaded *load_powers(void) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s %s", PRELUDE, THREE);
  for (int n = 0; n < 2 * POWER_COUNT; n++)
    text_printf(&script, "kernel('k%d', { power = 'fast', precision = '%s' }) { out = %s }\n", n,
                n < POWER_COUNT ? "f64" : "f32", powers[n % POWER_COUNT].formula);
  return load(compile(script.bytes, NULL), device);
}

static const double *run_power(const struct loaded *loaded, const double *a, const double *b, int count) {
  struct problem problem = column_problem(loaded->kernel, count, NULL);
  set_input(loaded->kernel, &problem, "a", a);
  set_input(loaded->kernel, &problem, "b", b);
  return run_for(loaded, &problem, "out").values;
}

static double operand(struct arithmetic arithmetic, double constant, double drawn) {
  return rounded(arithmetic, isnan(constant) ? drawn : constant);
}

// That of docs/language.md, in units in the last place.
static double bound(const struct power *power, double a, double b) {
  const double log_result = fabs(b * log(fabs(a)));
  return power->method == BY_PRODUCTS ? 2 + fabs(b) : device == DEVICE_CPU ? 4 + 8 * log_result : 2 + 3 * log_result;
}

static double error_in_ulps(struct arithmetic arithmetic, double found, long double exact) {
  const int least = arithmetic.single ? FLT_MIN_EXP - 1 : DBL_MIN_EXP - 1,
            digits = arithmetic.single ? FLT_MANT_DIG : DBL_MANT_DIG;
  return (double)(fabsl(found - exact) / ldexpl(1, max_int(ilogbl(exact), least) - digits + 1));
}

// The base and the result are normal numbers. Their logarithms are of every size, from 1 / 1000 of the greatest.
static void draw(const struct power *power, struct arithmetic arithmetic, uint64_t *seed, double *a, double *b) {
  const double most = arithmetic.single ? 85 : 700;
  const double log_result = random_between(seed, -most, most) * exp2(random_between(seed, -10, 0));
  const double log_base = random_between(seed, -most, most) * exp2(random_between(seed, -10, 0));
  const double drawn = exp(isnan(power->exponent) ? log_base : log_result / fmax(fabs(power->exponent), 1));
  *a = operand(arithmetic, power->base, drawn * random_between(seed, 0.999, 1.001));
  *b = operand(arithmetic, power->exponent, *a == 1 ? 1 : log_result / log(*a));
}

static void measure(const struct loaded *loaded, const struct power *power, double *a, double *b) {
  const struct arithmetic arithmetic = loaded->kernel->options.arithmetic;
  uint64_t seed = 1;
  for (int n = 0; n < draws; n++)
    draw(power, arithmetic, &seed, &a[n], &b[n]);
  const double *found = run_power(loaded, a, b, draws);
  double worst = 0, moderate = 0, share = 0;
  for (int n = 0; n < draws; n++) {
    const double error = error_in_ulps(arithmetic, found[n], powl(a[n], b[n]));
    if (!(error <= bound(power, a[n], b[n])))
      fail_with("%s of %a and %a is %a, which is %g ULP out", power->formula, a[n], b[n], found[n], error);
    worst = fmax(worst, error);
    moderate = fmax(moderate, fabs(b[n] * log(a[n])) <= 10 ? error : 0);
    share = fmax(share, error / bound(power, a[n], b[n]));
  }
  print_message("%s %-12.12s at most %6.1f ULP, and %4.1f for |b log a| <= 10; %3.0f %% of the bound\n",
                arithmetic.single ? "f32" : "f64", power->formula, worst, moderate, 100 * share);
}

DEFINE_TEST(errors_are_within_their_bounds) {
  const struct loaded *loaded = load_powers();
  double *a = NEW(ARENA, double, draws), *b = NEW(ARENA, double, draws);
  for (int n = 0; n < 2 * POWER_COUNT; n++)
    if (n % POWER_COUNT < POWER_COUNT - KEPT_COUNT)
      measure(&loaded[n], &powers[n % POWER_COUNT], a, b);
}

// What pow gives, but for the exceptions in docs/language.md.
static long double special_power(const struct power *power, double a, double b) {
  const bool has_constant = !isnan(power->base) || !isnan(power->exponent);
  if (a == -INFINITY && b != floor(b))
    return NAN;
  if (!has_constant && fabs(a) == 1 && !isfinite(b))
    return NAN;
  return powl(!has_constant && a == 0 ? 0 : a, b);
}

DEFINE_TEST(special_values_are_those_of_pow) {
  static const double specials[] = {0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.75, INFINITY, -INFINITY, NAN};
  enum { SPECIALS = COUNT_OF(specials), PAIRS = SPECIALS * SPECIALS };
  const struct loaded *loaded = load_powers();
  for (int k = 0; k < 2 * POWER_COUNT; k++) {
    const struct power *power = &powers[k % POWER_COUNT];
    const struct arithmetic arithmetic = loaded[k].kernel->options.arithmetic;
    double a[PAIRS], b[PAIRS];
    for (int n = 0; n < PAIRS; n++) {
      a[n] = operand(arithmetic, power->base, specials[n / SPECIALS]);
      b[n] = operand(arithmetic, power->exponent, specials[n % SPECIALS]);
    }
    const double *found = run_power(&loaded[k], a, b, PAIRS);
    for (int n = 0; n < PAIRS; n++) {
      const double wanted = (double)special_power(power, a[n], b[n]);
      const bool is_near = found[n] == wanted || (isfinite(wanted) && fabs(found[n] - wanted) <= 1e-5 * fabs(wanted));
      if (isnan(wanted) ? !isnan(found[n]) : !is_near || !signbit(found[n]) != !signbit(wanted))
        fail_with("%s of %g and %g is %g, not %g", power->formula, a[n], b[n], found[n], wanted);
    }
  }
}

static const struct compilation *compile_with(const char *options, const char *expression) {
  return compile(format("%s %s kernel('k', { %s }) { out = %s }", PRELUDE, THREE, options, expression), NULL);
}

static int count_op(const struct compiled *kernel, enum op op) {
  int count = 0;
  for (int id = 0; id < kernel->graph.nodes.count; id++)
    count += kernel->graph.nodes.items[id]->op == op;
  return count;
}

DEFINE_TEST(each_power_takes_its_cheapest_form) {
  for (int n = 0; n < POWER_COUNT; n++) {
    const struct compiled *kernel = compile_with("power = 'fast'", powers[n].formula)->kernels.items;
    const bool is_kept = n >= POWER_COUNT - KEPT_COUNT, has_exp = !is_kept && powers[n].method == BY_LOGARITHM;
    assert_int_equal(count_op(kernel, OP_POW), is_kept);
    assert_int_equal(count_op(kernel, OP_EXP), has_exp);
    assert_int_equal(count_op(kernel, OP_LOG), has_exp && isnan(powers[n].base));
  }
  const struct compiled *shared = compile_expression("q ^ 0.3 + q ^ 1.7 * log(q)", "power=fast")->kernels.items;
  assert_true(count_op(shared, OP_LOG) == 1 && count_op(shared, OP_EXP) == 2);
}

static const char *modes_of(const struct compilation *compilation) {
  const struct facts facts = list_interface_facts(ARENA, compilation->kernels.items);
  for (int n = 0; n < facts.count; n++)
    if (equal(facts.items[n].key, "modes"))
      return facts.items[n].value;
  fail_with("there are no modes");
}

DEFINE_TEST(it_is_a_mode_that_reproducible_kernels_ignore) {
  assert_string_equal(modes_of(compile_with("power = 'fast', division = 'fast'", "a ^ b")),
                      "fast division, fast power");
  const char *script = "kernel('k', { reproducible = true }) { out = center 'a' ^ center 'b' }";
  const struct compilation *asked = compile(script, "power=fast"), *plain = compile(script, NULL);
  assert_string_equal(modes_of(asked), "reproducible");
  assert_int_equal(count_op(asked->kernels.items, OP_POW), 1);
  assert_string_equal(strstr(emit_source(ARENA, asked), "#include"), strstr(emit_source(ARENA, plain), "#include"));
  assert_int_equal(count_op(compile_with("", "a ^ 1.5")->kernels.items, OP_POW), 1);
}

DEFINE_TEST(debug_names_the_operator) {
  const struct loaded *loaded = load(compile_with("power = 'fast', debug = true", "a ^ 0.3 + b ^ a"), device);
  const struct {
    double a, b;
    bool passes;
  } cases[] = {{0, 0, true}, {2, -1, true}, {-1, 1, false}, {0.5, -1, false}};
  for (int n = 0; n < COUNT_OF(cases); n++) {
    struct problem problem = column_problem(loaded->kernel, 1, NULL);
    set_input(loaded->kernel, &problem, "a", &cases[n].a);
    set_input(loaded->kernel, &problem, "b", &cases[n].b);
    context.messages = (struct text){.arena = ARENA};
    assert_int_equal(call_kernel(&context, loaded, &problem, 0, initial_results(ARENA, loaded->kernel, &problem)),
                     cases[n].passes);
    if (!cases[n].passes)
      assert_contains(text_string(&context.messages), "test.lua:1: k: '^' gives a NaN or an infinity");
  }
}

DEFINE_TEST(stencils_and_scans_of_powers_agree_with_the_reference) {
  const char *formula = "div(grad(abs(q) ^ 1.15, G)) + scan_up(1, function(m) return (1 + m * abs(a)) ^ -0.5 + abs(b) "
                        "^ dt end) + dz_c ^ broadcast(1.5, 'ccc')";
  const struct loaded *loaded = load(compile_with("power = 'fast', heights = 'field'", formula), device);
  assert_int_equal(count_op(loaded->kernel, OP_POW), 0);
  if (!verify_kernel(&context, loaded, &(struct verification){.cells = (long long[]){3, 2, 9}}))
    fail_with("it differs");
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  draws = argc > 2 ? (int)strtol(argv[2], NULL, 10) : draws;
  const struct CMUnitTest tests[] = {
      TEST(errors_are_within_their_bounds),     TEST(special_values_are_those_of_pow),
      TEST(each_power_takes_its_cheapest_form), TEST(it_is_a_mode_that_reproducible_kernels_ignore),
      TEST(debug_names_the_operator),           TEST(stencils_and_scans_of_powers_agree_with_the_reference)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
