// Tests a set of kernels: that the adjoint is the transpose of the tangent, and that the tangent is the derivative of
// the value.
#ifndef TENDRIL_CHECK_DERIVATIVES_H
#define TENDRIL_CHECK_DERIVATIVES_H

#include "run/call.h"

struct loaded_set {
  const struct loaded *kernels[ROLE_COUNT];

  // The value kernel, but with each input that any of the three reads, and the widest of their halos and least sizes.
  // It describes the state, and cannot be called.
  struct compiled reader;
};

// Finds the set of the kernel `value` among `count` loaded ones.
struct loaded_set gather_set(struct arena *arena, const struct loaded *value, const struct loaded *all, int count);

enum { TAYLOR_STEPS = 5 };

struct dot_product_findings {
  int cases;          // that agreed, and had a tangent other than 0
  int unstable_cases; // beyond the tolerance, but rounding alone moves the sums as far
  int infinite_cases; // whose adjoint was not finite
  double tolerance, worst_error;
};

// These count points of outputs, over all cases.
struct taylor_findings {
  long long agreed;     // with a tangent other than 0
  long long kinks;      // the slopes on the two sides differ, or one is not finite
  long long unresolved; // rounding or curvature hides the slope at every step
  double worst_error;   // of those that agreed, each at its best step
  double steps[TAYLOR_STEPS];
  double remainders[TAYLOR_STEPS]; // their sum of |y(x + h dx) - y(x) - h dy|, each as a part of its tangent's size
  LIST(double) orders;             // at which that falls, at each point where it stands clear of rounding
};

struct derivative_check {
  uint64_t seed;
  const long long *cells;      // the one size to try; NULL for several, from the least
  const long long *extents;    // by dimension: the size, or TD_ANY_SIZE. NULL is that for all.
  const struct problem *state; // of the set's reader; NULL for random ones
  int cases;                   // how many random ones to try, unless they show nothing; 0 for the usual number
  bool skips_taylor;           // verify_derivatives also sets it, if the set is not exact

  // What was found.
  int skipped;          // cases whose loops were too long, or that the checks of the debug option refused
  long long not_finite; // points of outputs that were left out, since the value or the tangent was so
  struct dot_product_findings dot_product;
  struct taylor_findings taylor;
  bool compared_nothing; // which is why it failed
};

// Reports the first fault, or that a test could compare nothing, and then returns false.
bool verify_derivatives(struct context *context, const struct loaded_set *loaded, struct derivative_check *check);

// The median of the orders; NaN if too few points have one, as when the kernel is linear.
double taylor_order(struct taylor_findings *findings);

#endif
