// What a plan is expected to cost.
#ifndef TENDRIL_PRICE_H
#define TENDRIL_PRICE_H

#include "plan/tally.h"

// Times are in picoseconds for each point: of a whole H100, or of one thread of a CPU.
struct price {
  int registers;                        // that a GPU's thread needs; beyond its room, it spills
  double memory, instructions, waiting; // each of which overlaps with the others, but not wholly; 0 on a CPU
  double time;
};

struct price price_of(const struct compiled *launch);

// The same for a GPU, where the tally is known. That depends only on the points of a thread.
struct price price_of_tally(const struct compiled *launch, const struct tally *tally);

// price_cpu.c
double cpu_picoseconds(const struct compiled *launch);

// The least that so many numbers and instructions for each point can take.
double least_picoseconds(const struct options *options, double numbers, double instructions);

// Of one launch at that price, on a grid of that size.
double launch_ms(const struct compiled *launch, struct price price, const long long cells[AXIS_COUNT]);

// Of all a kernel's launches, on a grid of that size.
double estimated_ms(const struct compiled *kernel, const long long cells[AXIS_COUNT]);

// The size by which launches with different axes are compared.
#define USUAL_GRID ((const long long[]){USUAL_ROW, USUAL_ROW, USUAL_LEVELS})

// The points of a block along its first axis that only compute for their neighbours. They are whole vectors.
static inline int lost_points(const struct demands *demands, const struct plan *plan) {
  const int *reach = demands->reach[plan->order[0]], width = plan->width;
  return ((reach[SIDE_LOW] + width - 1) / width + (reach[SIDE_HIGH] + width - 1) / width) * width;
}

#endif
