// Keeps a value's bits the same wherever it is computed, if the kernel compares it with its own minimum or maximum.
//
// eq(f, column_max(f)) finds the level of the maximum, and so does the derivative of column_max. A plan may compute f
// once for the maximum and again for the comparison. If the compiler fused a product with a sum in only one of those
// places, then no level would be found. So this pass rounds each product in f before anything is added to it.
#ifndef TENDRIL_TIES_H
#define TENDRIL_TIES_H

#include "graph/graph.h"

// Takes a simplified graph, and returns a simplified graph. That of a reproducible kernel fuses nothing anyway.
struct graph round_before_ties(struct arena *arena, const struct graph *graph);

#endif
