// The functions of portable.h, in the precision that its macros give. Include portable.h, not this file.
//
// They use only operations that IEEE 754 rounds exactly. Every product is an fma, so no compiler is left a choice of
// what to fuse. expm1 is within 1.5 ULP, tanh within 3, and the others within 1.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_PAIR TD_F(td_pair)
#define TD_FMA(a, b, c) TD_F(fma)(a, b, (TD_REAL)(c))
#define TD_FRACTION_BITS TD_BY_PRECISION(23, 52)
#define TD_BIAS TD_BY_PRECISION(127, 1023)
// NOLINTEND(bugprone-macro-parentheses)

// A number of twice the precision, held as the unevaluated sum high + low.
typedef struct TD_PAIR {
  TD_REAL high, low;
} TD_PAIR;

TD_ANYWHERE TD_WORD TD_F(td_to_word)(TD_REAL number) {
  TD_WORD word;
  memcpy(&word, &number, sizeof word);
  return word;
}

TD_ANYWHERE TD_REAL TD_F(td_from_word)(TD_WORD word) {
  TD_REAL number;
  memcpy(&number, &word, sizeof number);
  return number;
}

// Replaces every NaN by the same one. Machines differ in the bits of their NaNs, so a kernel stores only this one.
TD_ANYWHERE TD_REAL TD_F(td_one_nan)(TD_REAL number) {
  const TD_WORD word = TD_F(td_to_word)(number), infinity = (TD_WORD)(2 * TD_BIAS + 1) << TD_FRACTION_BITS;
  return TD_F(td_from_word)(word << 1 > infinity << 1 ? infinity | infinity >> 1 : word);
}

TD_ANYWHERE TD_REAL TD_F(td_two_to)(int exponent) {
  return TD_F(td_from_word)((TD_WORD)(exponent + TD_BIAS) << TD_FRACTION_BITS);
}

// a + b + rest as a pair, by Knuth's two-sum. The only rounding is in adding `rest`, which must be small.
TD_ANYWHERE TD_PAIR TD_F(td_exact_sum)(TD_REAL a, TD_REAL b, TD_REAL rest) {
  const TD_REAL high = a + b, taken = high - a;
  const TD_PAIR sum = {high, (a - (high - taken)) + (b - taken) + rest};
  return sum;
}

TD_ANYWHERE TD_PAIR TD_F(td_pair_product)(TD_PAIR a, TD_REAL b_high, TD_REAL b_low) {
  const TD_REAL high = TD_FMA(a.high, b_high, 0);
  const TD_PAIR product = {high, TD_FMA(a.high, b_low, TD_FMA(a.low, b_high, TD_FMA(a.high, b_high, -high)))};
  return product;
}

TD_ANYWHERE TD_PAIR TD_F(td_pair_quotient)(TD_PAIR a, TD_PAIR b) {
  const TD_REAL high = a.high / b.high;
  const TD_PAIR quotient = {high, TD_FMA(-high, b.low, TD_FMA(-high, b.high, a.high) + a.low) / b.high};
  return quotient;
}

// The product of a pair and a constant, which is given as the sum of two doubles.
#define TD_TIMES(pair, high, low)                                                                                      \
  TD_F(td_pair_product)(pair, (TD_REAL)(high), (TD_REAL)((high) - (double)(TD_REAL)(high) + (low)))
#define TD_LN2_HIGH 0.6931471805599453
#define TD_LN2_LOW 2.3190468138462996e-17

// e^(x + tail) / 2^n, for the n that brings the result nearest to 1. After that range reduction it is a Taylor series.
TD_ANYWHERE TD_PAIR TD_F(td_exp_near_one)(TD_REAL x, TD_REAL tail, int *n) {
  const TD_REAL inverse_factorials[] = {
      (TD_REAL)(1.0 / 2),       (TD_REAL)(1.0 / 6),        (TD_REAL)(1.0 / 24),        (TD_REAL)(1.0 / 120),
      (TD_REAL)(1.0 / 720),     (TD_REAL)(1.0 / 5040),     (TD_REAL)(1.0 / 40320),     (TD_REAL)(1.0 / 362880),
      (TD_REAL)(1.0 / 3628800), (TD_REAL)(1.0 / 39916800), (TD_REAL)(1.0 / 479001600), (TD_REAL)(1.0 / 6227020800)};
  const TD_REAL whole = TD_F(floor)(TD_FMA(x, (TD_REAL)(1 / TD_LN2_HIGH), (TD_REAL)0.5));
  const TD_REAL ln2_low = (TD_REAL)(TD_LN2_HIGH - (double)(TD_REAL)TD_LN2_HIGH + TD_LN2_LOW);
  const TD_PAIR r = TD_F(td_exact_sum)(TD_FMA(-whole, (TD_REAL)TD_LN2_HIGH, x), TD_FMA(-whole, ln2_low, tail), 0);
  TD_REAL series = inverse_factorials[TD_BY_PRECISION(6, 11)];
  for (int term = TD_BY_PRECISION(5, 10); term >= 0; term--)
    series = TD_FMA(series, r.high, inverse_factorials[term]);
  *n = (int)whole;
  return TD_F(td_exact_sum)(1, r.high, TD_FMA(TD_FMA(r.high, r.high, 0), series, TD_FMA(r.low, r.high, r.low)));
}

TD_ANYWHERE TD_REAL TD_F(td_exp_of_pair)(TD_PAIR x) {
  const TD_REAL limit = TD_BY_PRECISION(110, 750); // beyond which the result is 0 or infinite
  if (!(TD_F(fabs)(x.high) < limit))
    return x.high < 0 ? 0 : x.high + (TD_REAL)INFINITY;
  int n;
  const TD_PAIR near_one = TD_F(td_exp_near_one)(x.high, x.low, &n);
  return TD_FMA(TD_FMA(near_one.high + near_one.low, TD_F(td_two_to)(n / 2), 0), TD_F(td_two_to)(n - n / 2), 0);
}

// ln x for a finite x above 0. With x = 2^n m and s = (m - 1) / (m + 1), ln x = n ln 2 + 2 (s + s^3 / 3 + s^5 / 5 +
// ...).
TD_ANYWHERE TD_PAIR TD_F(td_log_as_pair)(TD_REAL x) {
  const TD_REAL inverse_odds[] = {(TD_REAL)(1.0 / 5),  (TD_REAL)(1.0 / 7),  (TD_REAL)(1.0 / 9),  (TD_REAL)(1.0 / 11),
                                  (TD_REAL)(1.0 / 13), (TD_REAL)(1.0 / 15), (TD_REAL)(1.0 / 17), (TD_REAL)(1.0 / 19),
                                  (TD_REAL)(1.0 / 21), (TD_REAL)(1.0 / 23)};
  const int raised = x < TD_F(td_two_to)(1 - TD_BIAS) ? TD_FRACTION_BITS : 0;
  const TD_WORD least_m = TD_F(td_to_word)((TD_REAL)0.7071067811865476),
                fraction = ((TD_WORD)1 << TD_FRACTION_BITS) - 1;
  const TD_WORD word = TD_F(td_to_word)(TD_FMA(x, TD_F(td_two_to)(raised), 0)) + (TD_F(td_to_word)(1) - least_m);
  const TD_REAL m = TD_F(td_from_word)((word & fraction) + least_m);
  const TD_PAIR n = {(TD_REAL)((int)(word >> TD_FRACTION_BITS) - TD_BIAS - raised), 0};

  const TD_PAIR divisor = TD_F(td_exact_sum)(m, 1, 0);
  const TD_REAL inverse = 1 / divisor.high, quotient = TD_FMA(m - 1, inverse, 0);
  const TD_PAIR s = {quotient,
                     TD_FMA(TD_FMA(-quotient, divisor.low, TD_FMA(-quotient, divisor.high, m - 1)), inverse, 0)};
  const TD_PAIR square = TD_F(td_pair_product)(s, s.high, s.low), one = {1, 0};
  TD_REAL series = inverse_odds[TD_BY_PRECISION(3, 9)];
  for (int term = TD_BY_PRECISION(2, 8); term >= 0; term--)
    series = TD_FMA(series, square.high, inverse_odds[term]);
  const TD_PAIR third = TD_TIMES(one, 1.0 / 3, 1.850371707708594e-17);
  const TD_PAIR factor =
      TD_F(td_exact_sum)(third.high, TD_FMA(series, square.high, 0), TD_FMA(series, square.low, third.low));
  const TD_PAIR rest = TD_F(td_pair_product)(TD_F(td_pair_product)(square, s.high, s.low), factor.high, factor.low);
  const TD_PAIR half = TD_F(td_exact_sum)(s.high, rest.high, s.low + rest.low),
                whole = TD_TIMES(n, TD_LN2_HIGH, TD_LN2_LOW);
  const TD_PAIR sum = TD_F(td_exact_sum)(whole.high, half.high + half.high, whole.low + (half.low + half.low));
  return TD_F(td_exact_sum)(sum.high, sum.low, 0);
}

// The logarithm, to any base, of a number that is not finite or not above 0.
TD_ANYWHERE TD_REAL TD_F(td_log_of_special)(TD_REAL x) {
  return x == 0 ? -(TD_REAL)INFINITY : x < 0 ? (TD_REAL)NAN : x;
}

#define TD_IS_ORDINARY(x) ((x) > 0 && (x) < (TD_REAL)INFINITY)

TD_ANYWHERE TD_REAL TD_F(td_exp)(TD_REAL x) {
  const TD_PAIR pair = {x, 0};
  return TD_F(td_exp_of_pair)(pair);
}

TD_ANYWHERE TD_REAL TD_F(td_expm1)(TD_REAL x) {
  if (!(TD_F(fabs)(x) < 40) || x == 0)
    return x == 0 ? x : TD_F(td_exp)(x) - 1;
  int n;
  const TD_PAIR near_one = TD_F(td_exp_near_one)(x, 0, &n);
  return TD_FMA(TD_F(td_two_to)(n), near_one.low, TD_FMA(TD_F(td_two_to)(n), near_one.high, -1));
}

TD_ANYWHERE TD_REAL TD_F(td_tanh)(TD_REAL x) {
  const TD_REAL size = TD_F(fabs)(x), rise = TD_F(td_expm1)(size + size);
  return TD_F(copysign)(size > 20 ? 1 : rise / (rise + 2), x);
}

// (e^x + sign e^-x) / 2 for an x that is not negative. It does not overflow where only e^x would.
TD_ANYWHERE TD_REAL TD_F(td_hyperbolic)(TD_REAL x, TD_REAL sign) {
  if (!(x < TD_BY_PRECISION(110, 750)))
    return x + (TD_REAL)INFINITY;
  int n;
  const TD_PAIR near_one = TD_F(td_exp_near_one)(x, 0, &n), rising = TD_F(td_exact_sum)(near_one.high, near_one.low, 0);
  const TD_PAIR scale = {n < 40 ? TD_F(copysign)(TD_F(td_two_to)(-2 * n), sign) : 0, 0};
  const TD_PAIR falling = TD_F(td_pair_quotient)(scale, rising);
  const TD_PAIR sum = TD_F(td_exact_sum)(rising.high, falling.high, rising.low + falling.low);
  return TD_FMA(TD_FMA(sum.high + sum.low, TD_F(td_two_to)(n / 2), 0), TD_F(td_two_to)(n - n / 2 - 1), 0);
}

TD_ANYWHERE TD_REAL TD_F(td_sinh)(TD_REAL x) {
  const TD_REAL size = TD_F(fabs)(x), linear = TD_F(td_two_to)(-TD_FRACTION_BITS / 2 - 1);
  return size < linear ? x : TD_F(copysign)(TD_F(td_hyperbolic)(size, -1), x);
}

TD_ANYWHERE TD_REAL TD_F(td_cosh)(TD_REAL x) { return TD_F(td_hyperbolic)(TD_F(fabs)(x), 1); }

TD_ANYWHERE TD_REAL TD_F(td_log)(TD_REAL x) {
  return TD_IS_ORDINARY(x) ? TD_F(td_log_as_pair)(x).high : TD_F(td_log_of_special)(x);
}

TD_ANYWHERE TD_REAL TD_F(td_log10)(TD_REAL x) {
  if (!TD_IS_ORDINARY(x))
    return TD_F(td_log_of_special)(x);
  const TD_PAIR result = TD_TIMES(TD_F(td_log_as_pair)(x), 0.4342944819032518, 1.098319650216765e-17);
  return result.high + result.low;
}

TD_ANYWHERE TD_REAL TD_F(td_log1p)(TD_REAL x) {
  const TD_PAIR sum = TD_F(td_exact_sum)(1, x, 0);
  if (!TD_IS_ORDINARY(sum.high) || sum.high == 1)
    return sum.high == 1 ? x : TD_F(td_log_of_special)(sum.high);
  const TD_PAIR result = TD_F(td_log_as_pair)(sum.high);
  return result.high + (result.low + sum.low / sum.high);
}

TD_ANYWHERE TD_REAL TD_F(td_cbrt)(TD_REAL x) {
  if (!TD_IS_ORDINARY(TD_F(fabs)(x)))
    return x;
  return TD_F(copysign)(
      TD_F(td_exp_of_pair)(TD_TIMES(TD_F(td_log_as_pair)(TD_F(fabs)(x)), 1.0 / 3, 1.850371707708594e-17)), x);
}

// x^y, with the special cases of C's pow.
TD_ANYWHERE TD_REAL TD_F(td_pow)(TD_REAL x, TD_REAL y) {
  const TD_REAL size = TD_F(fabs)(x), half = TD_FMA(y, (TD_REAL)0.5, 0);
  const int is_whole = y == TD_F(floor)(y), is_odd = is_whole && half != TD_F(floor)(half);
  TD_REAL result = 1;
  if (y == 0 || x == 1)
    return 1;
  if (x != x || y != y || (x < 0 && TD_IS_ORDINARY(size) && !is_whole))
    return (TD_REAL)NAN;
  if (!TD_IS_ORDINARY(size))
    result = (size == 0) == (y < 0) ? (TD_REAL)INFINITY : 0;
  else if (size != 1)
    result = TD_F(td_exp_of_pair)(TD_F(td_pair_product)(TD_F(td_log_as_pair)(size), y, 0));
  return is_odd ? TD_F(copysign)(result, x) : result;
}

// Machines differ in the sign of a NaN, so every NaN counts as positive.
TD_ANYWHERE TD_REAL TD_F(td_copysign)(TD_REAL x, TD_REAL y) { return TD_F(copysign)(x, TD_F(td_one_nan)(y)); }

// The exponent of a power of two to scale a number by, so that its square and the square's rounding error are normal.
TD_ANYWHERE int TD_F(td_exponent_to_moderate)(TD_REAL size) {
  const int bound = TD_BY_PRECISION(40, 300), down = TD_BY_PRECISION(80, 700), up = TD_BY_PRECISION(100, 700);
  return size > TD_F(td_two_to)(bound) ? -down : size < TD_F(td_two_to)(-bound) ? up : 0;
}

// sqrt(x^2 + y^2), with the special cases of C's hypot. One step of Newton's method corrects the root.
TD_ANYWHERE TD_REAL TD_F(td_hypot)(TD_REAL x, TD_REAL y) {
  const TD_REAL across = TD_F(fabs)(x), up = TD_F(fabs)(y);
  if (!TD_IS_ORDINARY(across) || !TD_IS_ORDINARY(up))
    return across == (TD_REAL)INFINITY || up == (TD_REAL)INFINITY ? (TD_REAL)INFINITY : across + up;
  const int exponent = TD_F(td_exponent_to_moderate)(across > up ? across : up);
  const TD_PAIR a = {TD_FMA(across, TD_F(td_two_to)(exponent), 0), 0},
                b = {TD_FMA(up, TD_F(td_two_to)(exponent), 0), 0};
  const TD_PAIR first = TD_F(td_pair_product)(a, a.high, 0), second = TD_F(td_pair_product)(b, b.high, 0);
  const TD_PAIR sum = TD_F(td_exact_sum)(first.high, second.high, first.low + second.low);
  const TD_REAL root = TD_F(sqrt)(sum.high), excess = (TD_FMA(-root, root, sum.high) + sum.low) / root;
  return TD_FMA(TD_FMA(excess, (TD_REAL)0.5, root), TD_F(td_two_to)(-exponent), 0);
}

#define TD_QUARTER_PI_HIGH 0.7853981633974483
#define TD_QUARTER_PI_LOW 3.061616997868383e-17

// atan t for t from 0 to 1. With c the nearest of 0, 1/2 and 1, and r = (t - c) / (1 + t c), atan t = atan c + r - r^3
// / 3 + r^5 / 5 - ...
TD_ANYWHERE TD_PAIR TD_F(td_atan_as_pair)(TD_PAIR t) {
  const TD_REAL inverse_odds[] = {(TD_REAL)(1.0 / 3),  (TD_REAL)(1.0 / 5),  (TD_REAL)(1.0 / 7),  (TD_REAL)(1.0 / 9),
                                  (TD_REAL)(1.0 / 11), (TD_REAL)(1.0 / 13), (TD_REAL)(1.0 / 15), (TD_REAL)(1.0 / 17),
                                  (TD_REAL)(1.0 / 19), (TD_REAL)(1.0 / 21), (TD_REAL)(1.0 / 23), (TD_REAL)(1.0 / 25),
                                  (TD_REAL)(1.0 / 27)};
  const TD_PAIR c = {t.high < (TD_REAL)0.25 ? 0 : t.high < (TD_REAL)0.75 ? (TD_REAL)0.5 : 1, 0}, one = {1, 0};
  const TD_PAIR rise = {t.high - c.high, t.low};
  const TD_PAIR r =
      TD_F(td_pair_quotient)(rise, TD_F(td_exact_sum)(1, TD_FMA(t.high, c.high, 0), TD_FMA(t.low, c.high, 0)));
  const TD_REAL step = -TD_FMA(r.high, r.high, 0);
  TD_REAL series = inverse_odds[TD_BY_PRECISION(5, 12)];
  for (int term = TD_BY_PRECISION(4, 11); term >= 0; term--)
    series = TD_FMA(series, step, inverse_odds[term]);
  const TD_PAIR known = c.high == (TD_REAL)0.5 ? TD_TIMES(one, 0.4636476090008061, 2.2698777452961687e-17)
                                               : TD_TIMES(c, TD_QUARTER_PI_HIGH, TD_QUARTER_PI_LOW);
  return TD_F(td_exact_sum)(known.high, r.high, TD_FMA(TD_FMA(series, step, 0), r.high, known.low + r.low));
}

// C's atan2, with its special cases. It first finds the angle from the nearest axis.
TD_ANYWHERE TD_REAL TD_F(td_atan2)(TD_REAL y, TD_REAL x) {
  if (x != x || y != y)
    return (TD_REAL)NAN;
  const TD_REAL across = TD_F(fabs)(x), up = TD_F(fabs)(y);
  const int is_steep = up > across, is_behind = TD_F(copysign)((TD_REAL)1, x) < 0;
  const TD_REAL less = is_steep ? across : up, more = is_steep ? up : across;
  TD_PAIR slope = {(TD_REAL)(less == (TD_REAL)INFINITY), 0};
  if (TD_IS_ORDINARY(more)) { // the remainder of the division must not be subnormal
    const TD_REAL lift = TD_F(td_two_to)(more < 1 ? TD_BIAS - 1 : 0);
    const TD_PAIR top = {TD_FMA(less, lift, 0), 0}, bottom = {TD_FMA(more, lift, 0), 0};
    slope = TD_F(td_pair_quotient)(top, bottom);
  }
  const TD_PAIR angle = TD_F(td_atan_as_pair)(slope), eighths = {(TD_REAL)(is_steep ? 2 : is_behind ? 4 : 0), 0};
  const TD_PAIR axis = TD_TIMES(eighths, TD_QUARTER_PI_HIGH, TD_QUARTER_PI_LOW);
  const TD_REAL turn = is_steep == is_behind ? 1 : -1;
  const TD_PAIR sum = TD_F(td_exact_sum)(axis.high, TD_FMA(turn, angle.high, 0), TD_FMA(turn, angle.low, axis.low));
  return TD_F(copysign)(sum.high + sum.low, y);
}

TD_ANYWHERE TD_REAL TD_F(td_atan)(TD_REAL x) { return TD_F(td_atan2)(x, 1); }

#undef TD_REAL
#undef TD_WORD
#undef TD_F
#undef TD_BY_PRECISION
