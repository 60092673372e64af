// One case of a verification: random fields of one size, on the reference and on the device.
#ifndef TENDRIL_TRIAL_H
#define TENDRIL_TRIAL_H

#include "check/verify.h"

enum trial_result {
  TRIAL_PASSED,
  TRIAL_FAILED,   // the reason has been reported
  TRIAL_TOO_LONG, // the reference gave up on a loop
  TRIAL_REFUSED,  // the checks of the debug option refused the fields
};

// `sized` need only have its cells and sizes. The trial draws its fields from the verification's seed, and adds to the
// verification's errors and evidence.
enum trial_result run_trial(struct context *context, const struct loaded *loaded, const struct problem *sized,
                            enum fields fields, struct verification *verification);

#endif
