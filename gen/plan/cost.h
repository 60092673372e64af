// What a kernel costs for each point, by its plan alone.
#ifndef TENDRIL_COST_H
#define TENDRIL_COST_H

#include "kernel/kernel.h"

struct cost {
  int loads, stores; // of full-size arrays: those that have every axis which any argument has
  int bytes;         // of those, which no schedule can avoid
  int stored_bytes;  // the part of that in stores
  int temporaries;   // fields that pass between launches
  int flops, divisions;
  int buffers, windows; // in shared memory or the CPU's scratch, and in registers
  int launches;
};

// The body of a loop counts once, and every wall piece counts.
struct cost cost_of(const struct compiled *kernel);

// The part of that which follows from its arguments: the loads, the stores and the bytes.
struct cost traffic_of(const struct compiled *kernel);

// The size of a float or of a double, whichever is nearer to the mean of those loads and stores.
int usual_item_size(const struct compiled *kernel);

// The axes that a location has, and the most that any argument has.
int rank_of(struct location location);
int full_rank(const struct compiled *kernel);

bool is_window(const struct compiled *launch, const struct value *value);

// The name of a launch's schedule. On the CPU that is "lines" or "chunks".
const char *schedule_word(const struct compiled *launch);

#endif
