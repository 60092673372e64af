// The functions of reproducible kernels, against the C library's in long double.
#include "support.h"

#define TD_ANYWHERE static inline
#include <tendril/math/portable.h>

static const struct math_function {
  const char *name;
  double (*twice)(double);
  float (*single)(float);
  long double (*exact)(long double);
  double ulps;
} functions[] = {
    {"exp", td_exp, td_expf, expl, 1},         {"expm1", td_expm1, td_expm1f, expm1l, 1.5},
    {"tanh", td_tanh, td_tanhf, tanhl, 3},     {"log", td_log, td_logf, logl, 1},
    {"log10", td_log10, td_log10f, log10l, 1}, {"log1p", td_log1p, td_log1pf, log1pl, 1},
    {"cbrt", td_cbrt, td_cbrtf, cbrtl, 1},     {"sinh", td_sinh, td_sinhf, sinhl, 1},
    {"cosh", td_cosh, td_coshf, coshl, 1},     {"atan", td_atan, td_atanf, atanl, 1},
};

static const double specials[] = {0,      -0.0,    1,     -1,   2,     -2,     3,        -3,        0.5, -0.5,
                                  1e-310, -1e-310, 1e-45, 3e38, 1e308, -1e308, INFINITY, -INFINITY, NAN};

static void check(const char *name, double x, double y, bool single, double found, long double exact, double ulps) {
  const double nearest = single ? (float)exact : (double)exact;
  const int exponent = max_int(nearest == 0 || !isfinite(nearest) ? -2000 : ilogbl(exact), single ? -126 : -1022);
  const bool is_right = isnan(nearest)   ? isnan(found)
                        : isinf(nearest) ? found == nearest
                                         : fabsl(found - exact) <= ldexpl(ulps, exponent - (single ? 23 : 52)) &&
                                               !signbit(found) == !signbit(nearest);
  if (!is_right)
    fail_with("%s%s(%a, %a) is %a, not %La", name, single ? "f" : "", x, y, found, exact);
}

// Near 0, near 1, of moderate size, or of any size.
static double draw(uint64_t *seed, bool single) {
  const double fraction = random_between(seed, -1, 1), small = ldexp(fraction, -(int)(random_bits(seed) % 60));
  const int range = single ? 150 : 1075;
  const double choices[] = {small, 1 + small, fraction * 3, fraction * (single ? 105 : 746),
                            ldexp(fraction, (int)(random_bits(seed) % (2U * range)) - range)};
  return choices[random_bits(seed) % COUNT_OF(choices)];
}

DEFINE_TEST(functions_of_one_number) {
  for (const struct math_function *f = functions; f < functions + COUNT_OF(functions); f++) {
    uint64_t seed = 1;
    for (int n = 0; n < 200000; n++) {
      const double x = n < COUNT_OF(specials) ? specials[n] : draw(&seed, n % 2);
      check(f->name, x, 0, false, f->twice(x), f->exact(x), f->ulps);
      check(f->name, (float)x, 0, true, f->single((float)x), f->exact((float)x), f->ulps);
    }
  }
}

static void check_power(double x, double y) {
  check("pow", x, y, false, td_pow(x, y), powl(x, y), 1);
  check("pow", (float)x, (float)y, true, td_powf((float)x, (float)y), powl((float)x, (float)y), 1);
}

DEFINE_TEST(powers) {
  for (int n = 0; n < COUNT_OF(specials) * COUNT_OF(specials); n++)
    check_power(specials[n / COUNT_OF(specials)], specials[n % COUNT_OF(specials)]);
  uint64_t seed = 1;
  for (int n = 0; n < 300000; n++) {
    const double x = draw(&seed, n % 2), y = draw(&seed, n % 2);
    check_power(x, n % 3 == 0 ? y : n % 3 == 1 ? floor(y) : y / log(fabs(x)));
  }
}

static void check_sides(double x, double y) {
  check("atan2", x, y, false, td_atan2(x, y), atan2l(x, y), 1);
  check("atan2", (float)x, (float)y, true, td_atan2f((float)x, (float)y), atan2l((float)x, (float)y), 1);
  check("hypot", x, y, false, td_hypot(x, y), hypotl(x, y), 1);
  check("hypot", (float)x, (float)y, true, td_hypotf((float)x, (float)y), hypotl((float)x, (float)y), 1);
  check("copysign", x, y, false, td_copysign(x, y), copysignl(x, y), 0);
}

// The second side has any size, or about that of the first.
DEFINE_TEST(angles_and_lengths) {
  for (int n = 0; n < COUNT_OF(specials) * COUNT_OF(specials); n++)
    check_sides(specials[n / COUNT_OF(specials)], specials[n % COUNT_OF(specials)]);
  uint64_t seed = 1;
  for (int n = 0; n < 300000; n++) {
    const double x = draw(&seed, n % 2), y = draw(&seed, n % 2);
    check_sides(x, n % 3 ? x * random_between(&seed, -4, 4) : y);
  }
  assert_true(td_copysign(2, -(double)NAN) == 2 && td_copysignf(-2, -NAN) == 2);
}

DEFINE_TEST(exact_results_are_exact) {
  for (int n = 0; n <= 22; n++)
    assert_true(td_log10(pow(10, n)) == n && td_cbrt(n * n * n) == n && td_pow(n * n, 0.5) == n &&
                td_pow(2, -n) == ldexp(1, -n) && td_hypot(3 * n, -4 * n) == 5 * n);
  assert_true(td_to_word(td_one_nan(-(double)NAN)) == 0x7ff8000000000000 &&
              td_to_wordf(td_one_nanf(-NAN)) == 0x7fc00000);
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(functions_of_one_number), TEST(powers), TEST(angles_and_lengths),
                                     TEST(exact_results_are_exact)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
