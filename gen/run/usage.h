// Asks nvcc how many registers, spills and bytes of shared memory each kernel takes, and checks the kernel's budget.
#ifndef TENDRIL_USAGE_H
#define TENDRIL_USAGE_H

#include "compile.h"

// The greatest figures of any launch of a kernel. A launch is compiled in several variants, and only the variant that
// would run counts.
struct usage {
  bool is_known;
  int registers;
  int spills;          // the bytes that a thread stores
  int shared_bytes;    // of static shared memory
  const char *variant; // the variant of the launch with the most registers
};

// Returns a usage for each kernel, or NULL if nvcc fails. No usage is known without nvcc, or on the CPU back end. The
// variant is the one for dense fields of that size. If `size` is NULL, it is the one for a size that suits the plan.
struct usage *measure_usage(struct context *context, const struct compilation *compilation, const char *architecture,
                            const long long *size);

// Runs nvcc only if some budget needs it.
bool check_budgets(struct context *context, const struct compilation *compilation, const char *architecture);

#endif
