// What a plan for a GPU is expected to cost.
#ifndef TENDRIL_PRICE_H
#define TENDRIL_PRICE_H

#include "plan/tally.h"

struct price {
  int registers;       // that a thread needs
  int wanted;          // that it takes, if there is room to issue its loads together
  bool spills;         // many of them
  double instructions; // in issue slots, for each point that is stored
  double time;         // likewise, with the memory and the waiting
};

struct price price_of(const struct compiled *kernel);

// The same for a plan with patches, whose tally is known. That depends only on the points of a thread.
struct price price_of_patches(const struct compiled *kernel, const struct tally *tally);

// price_cpu.c: the time of one thread of a CPU, in picoseconds for each point that is stored.
double cpu_picoseconds(const struct compiled *launch);

// How many planes back the windows of a sweep's last pass reach.
static inline int pass_depth(const struct compiled *kernel) {
  return kernel->program.depths[kernel->plan.stages.count - 1];
}

// The points of a block along its first axis that only compute for their neighbours. They are whole vectors.
static inline int lost_points(const struct demands *demands, const struct plan *plan) {
  const int *reach = demands->reach[plan->order[0]], width = plan->width;
  return ((reach[SIDE_LOW] + width - 1) / width + (reach[SIDE_HIGH] + width - 1) / width) * width;
}

#endif
