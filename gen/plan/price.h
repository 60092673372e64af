// What a plan is expected to cost.
#ifndef TENDRIL_PRICE_H
#define TENDRIL_PRICE_H

#include "plan/tally.h"

// Times are in picoseconds for each point, on a whole H100 or on one thread of a CPU.
struct price {
  int registers;                        // the registers that a GPU thread needs; it spills those beyond its limit
  double memory, instructions, waiting; // the three parts of the time, which partly overlap; 0 on a CPU
  double time;
};

struct price price_of(const struct compiled *launch);

// What a price is found from: a tally for a GPU, and the time itself for a CPU.
struct workload {
  struct tally tally;
  double cpu_time;
};

struct workload workload_of(const struct compiled *launch);

// Counts the work of a final plan once and for all. The lowering then rearranges the values for the reader, into
// branches and functions, which must not change the price.
void keep_workload(struct arena *arena, struct compiled *launch);

// Whether a plan should replace one that was tried before it. Many estimates are within a thousandth of one another,
// and the least edit would reorder those, so the earlier plan keeps its place.
static inline bool is_faster(double time, double earlier_time) { return 1.001 * time < earlier_time; }

// The price on a GPU, from a tally that is already known. A tally depends only on a thread's points, so one serves many
// shapes of block.
struct price price_of_tally(const struct compiled *launch, const struct tally *tally);

// price_cpu.c
double cpu_picoseconds(const struct compiled *launch);

// A lower bound on the time for each point, given the numbers that it loads or stores and its instructions.
double least_picoseconds(const struct options *options, double numbers, double instructions);

// The milliseconds of one launch with that price, on a grid of that size.
double launch_ms(const struct compiled *launch, struct price price, const long long cells[AXIS_COUNT]);

// The milliseconds of all a kernel's launches, on a grid of that size.
double estimated_ms(const struct compiled *kernel, const long long cells[AXIS_COUNT]);

// The grid on which launches with different axes are compared.
#define USUAL_GRID ((const long long[]){USUAL_ROW, USUAL_ROW, USUAL_LEVELS})

// How many of a block's points along its first axis are computed only for their neighbours. Each side is rounded up to
// whole vectors.
static inline int lost_points(const struct demands *demands, const struct plan *plan) {
  const int *reach = demands->reach[plan->order[0]], width = plan->width;
  return ((reach[SIDE_LOW] + width - 1) / width + (reach[SIDE_HIGH] + width - 1) / width) * width;
}

#endif
