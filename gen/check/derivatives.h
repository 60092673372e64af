// Tests a kernel together with its tangent and its adjoint. The adjoint must be the transpose of the tangent, and the
// tangent must be the derivative of the value.
#ifndef TENDRIL_CHECK_DERIVATIVES_H
#define TENDRIL_CHECK_DERIVATIVES_H

#include "run/call.h"

struct loaded_set {
  const struct loaded *kernels[ROLE_COUNT];

  // A copy of the value kernel, with each input that any of the three kernels reads, the widest of their halos, and the
  // greatest of their least sizes. It only describes the state, and cannot be called.
  struct compiled reader;
};

// Finds the tangent and the adjoint of the kernel `value` among `count` loaded kernels.
struct loaded_set gather_set(struct arena *arena, const struct loaded *value, const struct loaded *all, int count);

enum { TAYLOR_STEPS = 5 };

struct dot_product_findings {
  int cases;          // the cases that agreed, and whose tangent was not 0
  int unstable_cases; // the cases beyond the tolerance, in which rounding alone moves the sums as far
  int infinite_cases; // the cases whose adjoint was not finite
  double tolerance, worst_error;
};

// These count points of outputs, over all cases.
struct taylor_findings {
  long long agreed;     // the differences agree with the tangent, which is not 0
  long long kinks;      // the slopes on the two sides differ, or one is not finite
  long long unresolved; // rounding or curvature hides the slope at every step
  double worst_error;   // among the points that agreed, each at its best step
  double steps[TAYLOR_STEPS];
  double remainders[TAYLOR_STEPS]; // by step: the sum of |y(x + h dx) - y(x) - h dy| over the tangent's size
  LIST(double) orders;             // the order at which the remainder falls, at each point where it exceeds rounding
};

struct derivative_check {
  uint64_t seed;
  const long long *cells;      // the one size to try; NULL for several, from the least
  const long long *extents;    // by dimension: the size, or TD_ANY_SIZE; NULL leaves them all free
  const struct problem *state; // the inputs of the set's `reader`; NULL for random states
  int cases;                   // how many random states to try, or more if they compare nothing; 0 for the default
  bool skips_taylor;           // verify_derivatives also sets it, if the set is not exact

  // What was found.
  int skipped;          // cases whose loops were too long, or that the checks of the debug option refused
  long long not_finite; // points of outputs that were left out, since their value or tangent was not finite
  struct dot_product_findings dot_product;
  struct taylor_findings taylor;
  bool compared_nothing; // the check failed because it compared nothing
};

// Reports the first fault, or that a test could compare nothing, and then returns false.
bool verify_derivatives(struct context *context, const struct loaded_set *loaded, struct derivative_check *check);

// The median of the orders. It is NaN if too few points have an order, as when the kernel is linear.
double taylor_order(struct taylor_findings *findings);

#endif
