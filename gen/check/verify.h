// Compares a kernel on a device with the reference, on random fields.
#ifndef TENDRIL_VERIFY_H
#define TENDRIL_VERIFY_H

#include "run/call.h"

enum { SPREAD_ALLOWED = 4 }; // an error of up to so many times the spread from rounding is no failure

// What the points of an output have shown, from the least to the most. Only the last counts as a comparison.
enum evidence {
  EVIDENCE_NONE,       // none was written
  EVIDENCE_NOT_FINITE, // in the reference
  EVIDENCE_UNSTABLE,   // beyond the tolerance, but rounding alone moves the reference as far
  EVIDENCE_AGREED,
};

struct verification {
  uint64_t seed;
  const long long *cells;   // the one size to try; NULL for sizes on both sides of every limit of the kernel's tile
  const long long *extents; // by dimension: the one size to try, or TD_ANY_SIZE for several. NULL is that for all.

  // What was found.
  int sizes;                 // at which the device ran and was compared
  double worst_error;        // as a fraction of an output's largest value
  int shrunk;                // cases that ran at a smaller size, because of their long loops
  int skipped;               // cases whose loops were too long even so
  int refused;               // cases in which the checks of the debug option found a fault
  long long unstable_points; // over all runs
  enum evidence *evidence;   // by argument
  bool compared_nothing;     // which is why it failed
};

// The emulator must give the reference's very numbers; the back ends fuse multiply-adds, and get a tolerance. Reports
// the first difference, or that no output could be compared, and then returns false. Warns of each output that could
// not be compared when others were.
bool verify_kernel(struct context *context, const struct loaded *loaded, struct verification *verification);

#endif
