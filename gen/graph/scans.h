// Rewrites the sums, extremes, prefix sums and dominant solves of columns as scans, for a plan in which one thread
// steps through each column.
#ifndef TENDRIL_SCANS_H
#define TENDRIL_SCANS_H

#include "graph/build.h"

// Takes a simplified graph whose z has walls, and returns one with no OP_REDUCE, OP_PREFIX or OP_SOLVE. Both graphs
// give the same bits in the reference, and have the same undefined points. A graph without those operations is returned
// as it is.
struct graph collectives_as_scans(struct arena *arena, const struct graph *graph);

// Rewrites an OP_SOLVE as the two scans that solve_tridiagonal makes for a matrix that is not dominant. The solve's
// lower diagonal must be 0 at the bottom, and its upper diagonal 0 at the top.
struct node *solve_as_scans(struct builder *builder, const struct node *solve);

#endif
