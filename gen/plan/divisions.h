// The places where a graph might be cut in two launches.
#ifndef TENDRIL_DIVISIONS_H
#define TENDRIL_DIVISIONS_H

#include "plan/split.h"

// Both arrays are by node.
struct cut {
  const bool *is_passed; // the first launch stores the node, and the second loads it
  const bool *is_late;   // only the second launch has the node; the first stores each output that is not late
};

struct cuts {
  struct cut *items;
  int count, capacity;
};

// divisions.c: at most `most` different cuts, the most promising first. `is_deep` is the result of nests_deeply.
struct cuts propose_cuts(struct arena *arena, const struct splitter *splitter, const struct graph *graph, bool is_deep,
                         int most);

// Whether stencils nest so deep that one launch would spend most of its time at the edges of its blocks, or on scans of
// other columns. Such a graph takes long even to plan.
bool nests_deeply(const struct graph *graph);

// narrows.c: returns, by node, whether the first launch passes it to the second. The choice minimises the cost of
// passing values plus that of computing values in both launches. `worth` gives, by node, the instructions that are
// saved if the second launch neither computes nor loads it. Only nodes with the dimensions `passed` can be passed, so
// that each half is one launch, and no fold stores its terms.
const bool *find_narrows(struct arena *arena, const struct splitter *splitter, const struct graph *graph,
                         const int *worth, const bool *is_late, dimension_set passed);

// About what a load or a store of a full-size field costs, in instructions.
enum { NUMBER_COST = 48 };

// The most axes that any node has.
int graph_rank(const struct graph *graph);

#endif
