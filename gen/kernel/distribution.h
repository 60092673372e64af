// What a kernel with the option `distributed` needs on a grid that is split over ranks. The runtime runs such a kernel
// on rectangles of columns, each a td_window, whose sides the kernel takes for walls.
#ifndef TENDRIL_DISTRIBUTION_H
#define TENDRIL_DISTRIBUTION_H

#include "kernel/interface.h"

struct distribution {
  int margin[2];     // along x and y: how far a rectangle's sides must be from any point that is stored
  bool is_masked[2]; // along x and y: a rectangle may have points that the kernel must not store
  bool has_index;    // the formulas use the index of a column along x or y
  LIST(td_border) borders;
};

const struct distribution *plan_distribution(struct arena *arena, const struct graph *graph, const struct walls *walls,
                                             const struct interface *interface);

#endif
