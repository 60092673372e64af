// Times a kernel, and a copy to compare it with.
#ifndef TENDRIL_BENCH_H
#define TENDRIL_BENCH_H

#include "run/call.h"

// Each input and output once in its own type, and an in-place one twice. So a table counts once, however often it is
// read. Scalars and the grid's geometry count nothing. Here and below, only the problem's cells and sizes matter.
long long compulsory_bytes(const struct compiled *kernel, const struct problem *problem);

// The arguments that a kernel is timed on. They serve each of its plans in turn. All zeros is none.
struct bench_fields {
  const struct compiled *kernel; // NULL if they could not be made
  const td_kernel *info;
  td_grid *grid;
  char *args;
  struct arena arena;
};

// Gives the median of several batches of back-to-back calls, after a warm-up. The fields are replaced unless they are
// this kernel's, and then those that it updates get their first values again.
bool time_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct bench_fields *fields, double *ms);
void release_fields(struct bench_fields *fields);

// In GB/s, read plus written. On a GPU, the faster of the driver's copy and a vector kernel; for the CPU back
// end, of memcpy on one thread and on all.
bool time_copy(struct context *context, enum device device, double *gbs);

// What time_kernel and time_copy do for the rest of the process, which `tendril --batch` changes.
enum timing_mode {
  TIMING_ALL,
  TIMING_ONE_COPY, // a device's copy is timed once, and remembered
  TIMING_NOTHING,  // they compile what they need, leave the device alone, and give NaN
};
void set_timing_mode(enum timing_mode mode);

#endif
