// A footprint is the set of offsets at which a value is read, counted from the slot that a store is for. A footprint
// never changes.
#ifndef TENDRIL_FOOTPRINT_H
#define TENDRIL_FOOTPRINT_H

#include "graph/graph.h"

struct box {
  int low[AXIS_COUNT], high[AXIS_COUNT]; // inclusive
};

struct footprint {
  struct box box;
  int count;                 // 0 for a set so large that it is taken to fill its box
  int (*points)[AXIS_COUNT]; // sorted
};

extern const struct footprint own_slot;

static inline bool same_box(struct box a, struct box b) { return !memcmp(&a, &b, sizeof a); }
struct box box_around(struct box a, struct box b);

// The same box, but with only the offset 0 along the axes in the bit mask.
struct box flat_box(struct box box, unsigned axes);

// Each returns an operand itself if that is the answer. NULL is the empty set.
const struct footprint *footprint_union(struct arena *arena, const struct footprint *a, const struct footprint *b);
const struct footprint *footprint_moved(struct arena *arena, const struct footprint *set, const int by[AXIS_COUNT]);
const struct footprint *footprint_flat(struct arena *arena, const struct footprint *set, unsigned axes);

#endif
