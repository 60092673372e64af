// Compares a kernel on a device with the reference, on random fields.
#ifndef TENDRIL_VERIFY_H
#define TENDRIL_VERIFY_H

#include "run/call.h"

enum { SPREAD_ALLOWED = 4 }; // an error of up to this many times the spread from rounding is no failure

// What the points of an output have shown, from the weakest evidence to the strongest. Only the last counts as a
// comparison.
enum evidence {
  EVIDENCE_NONE,       // no point was written
  EVIDENCE_NOT_FINITE, // the reference's values are not finite
  EVIDENCE_UNSTABLE,   // beyond the tolerance, but rounding alone moves the reference as far
  EVIDENCE_AGREED,
};

struct verification {
  uint64_t seed;
  const long long *cells;   // the one size to try; NULL for sizes on both sides of every limit of the kernel's tile
  const long long *extents; // by dimension: the one size to try, or TD_ANY_SIZE for several; NULL varies them all

  // What was found.
  int sizes;                 // how many sizes the device ran at and was compared at
  double worst_error;        // as a fraction of an output's largest value
  int shrunk;                // cases that ran at a smaller size, because of their long loops
  int skipped;               // cases whose loops were too long even so
  int refused;               // cases in which the checks of the debug option found a fault
  long long unstable_points; // over all runs
  enum evidence *evidence;   // by argument
  bool compared_nothing;     // the verification failed because it compared nothing
};

// The emulator must give exactly the reference's numbers, unless it may sum in another order. The back ends fuse
// multiplications with additions, so they get a tolerance, unless the kernel is reproducible. Reports the first
// difference, or that no output could be compared, and then returns false. Warns of each output that could not be
// compared when others were.
bool verify_kernel(struct context *context, const struct loaded *loaded, struct verification *verification);

#endif
