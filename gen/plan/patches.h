// The functions that patches.c and search.c share. A `place` is a position in the plan's order of axes: 0, 1 or 2.
#ifndef TENDRIL_PLAN_PATCHES_H
#define TENDRIL_PLAN_PATCHES_H

#include "plan/planner.h"

static inline bool is_shifted(const struct compiled *kernel, int place) {
  const enum axis axis = kernel->plan.order[place];
  return kernel->interface.is_shifted[axis] && kernel->interface.domain.on[axis] != '-';
}

static inline int overlap_at(const struct compiled *kernel, int place) {
  return overlap_along(&kernel->program.demands, kernel->plan.order[place]);
}

int widest_load(const struct compiled *kernel);

// Fills in the plan from a shape. Returns NULL, or why the shape does not fit.
const char *take_shape(struct compiled *kernel, const struct pin *shape);

struct search {
  struct pin best;
  double time; // 0 until a shape fits
};

// Finds the shape with the lowest price. The plan is left with the last shape that was tried, which may be another.
struct search search_shapes(struct compiled *kernel);

#endif
