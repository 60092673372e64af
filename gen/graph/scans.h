// Rewrites the sums, extremes, prefix sums and dominant solves of columns as scans, for a plan that climbs each column.
#ifndef TENDRIL_SCANS_H
#define TENDRIL_SCANS_H

#include "graph/build.h"

// Takes a simplified graph whose z has walls, and gives one with no OP_REDUCE, OP_PREFIX or OP_SOLVE. The reference
// gives both the same bits, and they have the same undefined points. A graph that has none of those comes back itself.
struct graph collectives_as_scans(struct arena *arena, const struct graph *graph);

// The two scans that solve_tridiagonal makes when there is no promise of dominance, within the scope of an OP_SOLVE.
// Its a is 0 at the bottom, and its c at the top.
struct node *solve_as_scans(struct builder *builder, const struct node *solve);

#endif
