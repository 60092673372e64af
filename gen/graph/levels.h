// For a launch whose columns go on into the halo along z: keeps the ends, sums and extremes of a column to the levels
// of the domain. It assumes that indices still count from the first of those, and changes no bits.
#ifndef TENDRIL_LEVELS_H
#define TENDRIL_LEVELS_H

#include "graph/graph.h"

bool reads_ends_of_columns(const struct graph *graph);

// `extra` has the levels below the domain, and those above it.
struct graph keep_to_own_levels(struct arena *arena, const struct graph *graph, const int extra[2]);

#endif
