// What a kernel costs at each point, counted from its plan without compiling it.
#ifndef TENDRIL_COST_H
#define TENDRIL_COST_H

#include "kernel/kernel.h"

struct cost {
  int loads, stores; // of full-size arrays: those that have every axis which any argument has
  int bytes;         // the bytes of those loads and stores, which no schedule can avoid
  int stored_bytes;  // the part of `bytes` that is stored
  int temporaries;   // fields that pass between launches
  int flops, divisions;
  int buffers, windows; // buffers are in shared memory or a CPU's scratch; windows are in registers
  int launches;
};

// The body of a loop counts once, and every wall piece counts.
struct cost cost_of(const struct compiled *kernel);

// Only the loads, the stores and the bytes, which follow from the kernel's arguments.
struct cost traffic_of(const struct compiled *kernel);

// 4 or 8, whichever is nearer to the mean size in bytes of the kernel's loads and stores.
int usual_item_size(const struct compiled *kernel);

// How many axes a location has, and the most axes that any argument has.
int rank_of(struct location location);
int full_rank(const struct compiled *kernel);

bool is_window(const struct compiled *launch, const struct value *value);

// The name of a launch's schedule. On the CPU that is "lines" or "chunks".
const char *schedule_word(const struct compiled *launch);

#endif
