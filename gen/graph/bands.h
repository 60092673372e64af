// Splits values that are linear in a seed, as tangents are, into their bands along z.
//
// A band is the value with 1 for each read of the seed at that band's distance, and 0 for every other read. So this
// pass knows no derivatives, and a band has the wall pieces of its value.
#ifndef TENDRIL_BANDS_H
#define TENDRIL_BANDS_H

#include "graph/build.h"

struct band {
  int row;        // which of the values
  int half_cells; // up from the value's point to the seed's
  struct node *entry;
};

struct bands {
  LIST(struct band) list; // those that can be nonzero, by row, each at its value's location
  bool (*is_held)[2];     // by row and side: a condition sets the value on that wall, so all its bands are 0 there

  // If a value is not banded, the list is empty. See struct dependence.
  int obstructed_row;
  const struct node *obstacle;
  const char *obstacle_kind;
};

// The values are nodes of the builder's graph, which should merge and derive. A band has its value's undefined points.
struct bands split_bands(struct builder *builder, const struct node *seed, struct node *const *values, int count);

#endif
