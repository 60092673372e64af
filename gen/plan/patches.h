// What patches.c and search.c share. A place counts the axes in the order of the plan.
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

// Fills in the plan from a shape. Gives NULL, or why that does not fit.
const char *take_shape(struct compiled *kernel, const struct pin *shape);

struct search {
  struct pin best;
  double time; // 0 until a shape fits
};

// Leaves the plan with the last shape that it tried.
struct search search_shapes(struct compiled *kernel);

#endif
