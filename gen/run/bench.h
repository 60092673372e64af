// Times a kernel, and a copy to compare it with.
#ifndef TENDRIL_BENCH_H
#define TENDRIL_BENCH_H

#include "run/call.h"

// The bytes that a call must move: each input and output once, in its own type, and an in-place field twice. So a table
// counts once, however often it is read. Scalars and the grid's geometry count nothing. In this file, only the
// problem's cells and sizes matter.
long long compulsory_bytes(const struct compiled *kernel, const struct problem *problem);

// The arguments on which a kernel is timed, which serve each of its plans in turn. Initialise the struct with zeros.
struct bench_fields {
  const struct compiled *kernel; // NULL if the arguments could not be made
  const td_kernel *info;
  td_grid *grid;
  char *args;
  bool blew_up; // repeated calls left an infinity or a NaN in a field that they update
  struct arena arena;
};

// Gives the median time of several batches of back-to-back calls, after a warm-up. If `fields` belongs to another
// kernel, it is replaced. Otherwise the fields that the kernel updates in place get their first values again. If
// those blow up, it gives the median of single calls, each on the first values.
bool time_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct bench_fields *fields, double *ms);
void release_fields(struct bench_fields *fields);

// The speed of a copy in GB/s, counting bytes read and written. On a GPU it is the faster of the driver's copy and a
// kernel of vector loads. For the CPU back end it is the faster of memcpy on one thread and on all threads.
bool time_copy(struct context *context, enum device device, double *gbs);

// How time_kernel and time_copy behave for the rest of the process. `tendril --batch` changes the mode.
enum timing_mode {
  TIMING_ALL,
  TIMING_ONE_COPY, // a device's copy is timed once, and remembered
  TIMING_NOTHING,  // both compile what they need, leave the device alone, and give NaN
};
void set_timing_mode(enum timing_mode mode);

#endif
