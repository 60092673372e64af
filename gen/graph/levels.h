// A launch that fills the halo of a temporary field along z has columns that go on beyond the domain. This pass keeps
// the ends, sums and extremes of such columns to the domain's own levels. It assumes that index 0 is still the domain's
// first level, and it changes no bits.
#ifndef TENDRIL_LEVELS_H
#define TENDRIL_LEVELS_H

#include "graph/graph.h"

bool reads_ends_of_columns(const struct graph *graph);

// `extra` gives the numbers of levels below the domain and above it.
struct graph keep_to_own_levels(struct arena *arena, const struct graph *graph, const int extra[2]);

#endif
