// The reference interpreter's reductions over the domain. A sum is exact: it is done in binary, with a counter for each
// bit, and rounded only at the end.
#include "check/interpreter.h"

#include <math.h>

enum { LOWEST_BIT = -1074 - 53, BITS = 2300 };

// Multiplies the sum by `sign`, and carries until each counter is 0 or 1. Returns false if the result is negative.
static bool carry(long long *bits, int sign) {
  long long carried = 0;
  for (int n = 0; n < BITS; n++) {
    const long long count = sign * bits[n] + carried;
    bits[n] = count & 1;
    carried = (count - bits[n]) / 2;
  }
  return carried == 0;
}

// Rounds the sum to the nearest number, and to the even one on a tie.
static double round_bits(const long long *bits, bool single) {
  int top = BITS - 1;
  while (top > 0 && !bits[top])
    top--;
  const int last = max_int(top - (single ? 23 : 52), (single ? -149 : -1074) - LOWEST_BIT);
  double kept = 0;
  for (int n = top; n >= last; n--)
    kept = 2 * kept + (double)bits[n];
  bool beyond_half = false;
  for (int n = 0; n < last - 1; n++)
    beyond_half |= bits[n];
  return ldexp(kept + (bits[last - 1] && (beyond_half || bits[last])), last + LOWEST_BIT);
}

static double exact_sum(const double *terms, long long count, bool single) {
  long long bits[BITS] = {0}, copy[BITS];
  double special = 0; // the sum of the infinities and NaNs
  for (long long at = 0; at < count; at++) {
    const double number = terms[at];
    int exponent = 0;
    const long long mantissa = isfinite(number) ? (long long)ldexp(frexp(number, &exponent), 53) : 0;
    bits[exponent - 53 - LOWEST_BIT] += mantissa % (1 << 26);
    bits[exponent - 53 - LOWEST_BIT + 26] += mantissa / (1 << 26);
    special += isfinite(number) ? 0 : number;
  }
  if (special != 0)
    return isnan(special) ? NAN : special;
  memcpy(copy, bits, sizeof bits);
  if (carry(copy, 1))
    return round_bits(copy, single);
  carry(bits, -1);
  return -round_bits(bits, single);
}

double total_of(const double *terms, long long count, enum total total, bool single) {
  if (total == TOTAL_SUM)
    return exact_sum(terms, count, single);
  double extreme = total == TOTAL_MIN ? INFINITY : -INFINITY;
  for (long long at = 0; at < count; at++)
    if (terms[at] != extreme || !signbit(terms[at]) == (total == TOTAL_MAX)) // -0 is below 0
      extreme = op_evaluate(total == TOTAL_MIN ? OP_MIN : OP_MAX, single, extreme, terms[at], 0);
  return extreme;
}
