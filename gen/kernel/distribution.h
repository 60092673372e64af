// What a kernel with the distributed option needs on a grid that is split over ranks. See td_window for how it runs.
#ifndef TENDRIL_DISTRIBUTION_H
#define TENDRIL_DISTRIBUTION_H

#include "kernel/interface.h"

struct distribution {
  int margin[2];     // along x and y: how far from a stored point a window's false walls must be
  bool is_masked[2]; // a window may have points that it must not store
  bool has_index;    // it computes with the index of a column
  LIST(td_border) borders;
};

const struct distribution *plan_distribution(struct arena *arena, const struct graph *graph, const struct walls *walls,
                                             const struct interface *interface);

#endif
