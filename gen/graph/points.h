// Sets of points along one axis, as sorted runs. Near a wall a set is a run or two, however far a stencil reaches.
#ifndef TENDRIL_POINTS_H
#define TENDRIL_POINTS_H

#include "base/arena.h"

struct run {
  int first, last; // inclusive
};

// Runs neither touch nor overlap. A set never changes, so sets share their runs.
struct points {
  const struct run *runs;
  int count;
};

// An axis so long that its two walls know nothing of each other.
enum { ENDLESS = 1 << 28 };

// Empty if last < first.
struct points points_run(struct arena *arena, int first, int last);
struct points points_union(struct arena *arena, struct points a, struct points b);

// The points of the set, moved by the offset, that land in first..last.
struct points points_moved(struct arena *arena, struct points set, int offset, int first, int last);

bool points_contain(struct points set, int point);
bool points_equal(struct points a, struct points b);

// On an axis of `count` points, ENDLESS or one more: how far from the nearer wall the set still has an edge.
int points_depth(struct points set, int count);

#endif
