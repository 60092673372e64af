// Sets of points along one axis, stored as sorted runs. Near a wall a set is only a run or two, however far a stencil
// reaches.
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

// The length of an axis so long that its two walls do not affect each other.
enum { ENDLESS = 1 << 28 };

// The points from `first` to `last`. The set is empty if last < first.
struct points points_run(struct arena *arena, int first, int last);
struct points points_union(struct arena *arena, struct points a, struct points b);

// Adds the offset to each point of the set, and keeps those that land between `first` and `last`.
struct points points_moved(struct arena *arena, struct points set, int offset, int first, int last);

bool points_contain(struct points set, int point);
bool points_equal(struct points a, struct points b);

// The greatest distance from the nearer wall at which a run of the set begins or ends. The axis has `count` points,
// which is ENDLESS or ENDLESS + 1.
int points_depth(struct points set, int count);

#endif
