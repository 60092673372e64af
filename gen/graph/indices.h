// Takes the dimensions out of a launch's graph, so that the planner and the lowering need not know of them.
//
// A thread computes the outputs at a few indices, which its launch deals to it. Each gets a copy of what depends on
// them, and they share the rest. A fold becomes a loop around all that depends on its dimension, so nothing is stored
// for each index. An index is passed on to the inputs, which become gathers. A computed level is passed on too if that
// is cheap, and is otherwise left as an OP_AT of the whole column.
#ifndef TENDRIL_INDICES_H
#define TENDRIL_INDICES_H

#include "graph/graph.h"

// All the outputs must have the same dimensions. The copies differ along the first of those, and their outputs follow
// one another. If the outputs have none, the copies are those of folds_as_loops. The `member` of an input or an index
// says which copy it belongs to. Reports to the context.
bool resolve_indices(struct context *context, const struct graph *graph, int copies, struct graph *resolved);

#endif
