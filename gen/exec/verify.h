// Compares a kernel on a device with the reference, on random fields.
#ifndef TENDRIL_VERIFY_H
#define TENDRIL_VERIFY_H

#include "exec/call.h"

struct verification {
  uint64_t seed;
  const long long *cells; // the one size to try; NULL for sizes on both sides of every limit of the kernel's tile
  bool exact;             // allow no difference at all, as suits the emulator

  // What was found.
  int sizes;
  double worst_error; // as a fraction of an output's largest value
  long long
      unstable_points; // that differ by more than the tolerance, but where rounding alone moves the reference as far
};

// Reports the first difference, and then returns false.
bool verify_kernel(struct context *context, const struct loaded *loaded, struct verification *verification);

// Random inputs and geometry. Signed fields have either sign and some zeros; others lie between 0.5 and 1.5.
struct problem random_problem(struct arena *arena, const struct compiled *kernel, const long long cells[AXIS_COUNT],
                              bool is_signed, uint64_t *seed);

#endif
