// A loop of one turn with a `stop` test is a branch. But the parts of its body that do not depend on its states would
// be hoisted out of it, and so computed at every point. This pass moves the work that only the body needs back into the
// loop. It does so by passing an operand of that work through a choice on the loop's last turn, which makes the work
// depend on a state. The choice changes only the points that skip the branch, where the work is not used.
#ifndef TENDRIL_GRAPH_BRANCHES_H
#define TENDRIL_GRAPH_BRANCHES_H

#include "graph/graph.h"

// Takes a simplified graph, and returns a simplified graph.
struct graph fill_branches(struct arena *arena, const struct graph *graph);

#endif
