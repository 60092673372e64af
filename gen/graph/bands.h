// Splits values that are linear in a seed, as tangents are, into their bands along z.
//
// A band is a copy of the value, with 1 in place of each read of the seed at that band's distance, and 0 in place of
// every other read. So this pass needs no rules of differentiation, and a band has the wall pieces of its value.
#ifndef TENDRIL_BANDS_H
#define TENDRIL_BANDS_H

#include "graph/build.h"

struct band {
  int row;        // the index of the value
  int half_cells; // the distance up from the value's point to the seed's
  struct node *entry;
};

struct bands {
  LIST(struct band) list; // the bands that can be nonzero, in order of row, each at its value's location
  bool (*is_held)[2];     // by row and side: a condition sets the value on that wall, so all its bands are 0 there

  // If a value is not banded, the list is empty. See struct dependence.
  int obstructed_row;
  const struct node *obstacle;
  const char *obstacle_kind;
};

// The values are nodes of the builder's graph. The builder should have `merges` and `derives` set. A band has the
// undefined points of its value.
struct bands split_bands(struct builder *builder, const struct node *seed, struct node *const *values, int count);

#endif
