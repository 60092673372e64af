// A loop of one turn that may stop is a branch. What its body computes without its states would be computed before it,
// and so at every point. This pass moves the work that only the body needs into it, by passing what that work starts
// from through a choice on the loop's last turn. The points that the choice changes are those that keep their states.
#ifndef TENDRIL_GRAPH_BRANCHES_H
#define TENDRIL_GRAPH_BRANCHES_H

#include "graph/graph.h"

// Takes a simplified graph, and gives one.
struct graph fill_branches(struct arena *arena, const struct graph *graph);

#endif
