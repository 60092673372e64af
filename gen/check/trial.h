// One case of a verification: random fields of one size, on the reference and on the device.
#ifndef TENDRIL_TRIAL_H
#define TENDRIL_TRIAL_H

#include "check/verify.h"

enum trial_result {
  TRIAL_PASSED,
  TRIAL_FAILED,   // and the reason has been reported
  TRIAL_TOO_LONG, // the reference gave up on a loop
  TRIAL_REFUSED,  // by the checks of the debug option
};

// The problem has only its cells and sizes. Draws from the verification's seed, and adds to its errors and its
// evidence.
enum trial_result run_trial(struct context *context, const struct loaded *loaded, const struct problem *sized,
                            enum fields fields, struct verification *verification);

#endif
