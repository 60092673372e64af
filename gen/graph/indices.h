// Takes the dimensions out of a launch's graph, so that the planner and the lowering need not know of them.
//
// A thread computes the outputs at a few indices, such as three tracers. Each of those indices gets its own copy of the
// nodes that depend on it, and they share the other nodes. A fold becomes a loop around all that depends on its
// dimension, so nothing is stored for each index. An index is passed down the graph to the inputs, which become
// gathers. A computed level is passed down too if that is cheap. Otherwise it stays as an OP_AT of the whole column.
#ifndef TENDRIL_INDICES_H
#define TENDRIL_INDICES_H

#include "graph/graph.h"

// All the outputs must have the same dimensions. A thread takes `copies` indices along the first of those, and the
// resolved graph has all the outputs of one copy, then all those of the next. If the outputs have no dimensions,
// `copies` goes to folds_as_loops instead. The `member` of an input or an index says which copy it belongs to. Errors
// are reported to the context.
bool resolve_indices(struct context *context, const struct graph *graph, int copies, struct graph *resolved);

#endif
