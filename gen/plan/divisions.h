// The places where a graph might be cut in two launches.
#ifndef TENDRIL_DIVISIONS_H
#define TENDRIL_DIVISIONS_H

#include "plan/split.h"

// By node.
struct cut {
  const bool *is_passed; // the first launch stores it, and the second loads it
  const bool *is_late;   // only the second launch can have it; any other output is the first's
};

struct cuts {
  struct cut *items;
  int count, capacity;
};

// divisions.c: up to so many different cuts, the likeliest first. `is_deep` is what nests_deeply says.
struct cuts propose_cuts(struct arena *arena, const struct splitter *splitter, const struct graph *graph, bool is_deep,
                         int most);

// Whether stencils nest so deep that one launch would spend most of its time at the edges of its blocks, or on scans of
// other columns. Such a graph takes long even to plan.
bool nests_deeply(const struct graph *graph);

// narrows.c: what to pass, so that the least is spent on that and on computing values in both launches. By node,
// `worth` is the instructions that are saved if the second launch neither computes nor loads it.
// All that is passed has the same dimensions, so that each half is one launch, and a fold stores no terms.
const bool *find_narrows(struct arena *arena, const struct splitter *splitter, const struct graph *graph,
                         const int *worth, const bool *is_late, dimension_set passed);

// About what a load or a store of a full-size field costs, in instructions.
enum { NUMBER_COST = 48 };

// The most axes that any node has.
int graph_rank(const struct graph *graph);

#endif
