// Turns each sum, minimum or maximum along a dimension into a loop, which counts the indices and picks its operand at
// each. Those that can run together share a loop, and so share their work.
#ifndef TENDRIL_FOLDS_H
#define TENDRIL_FOLDS_H

#include "graph/graph.h"

// What depends on the dimension is not yet in the loop: resolve_indices, which is this pass's only user, moves it
// there.
// An innermost loop over whole columns takes `copies` indices in each turn, which then share its passes through memory.
struct graph folds_as_loops(struct arena *arena, const struct graph *graph, int copies);

// By id: those of a node's dimensions that have passed through an operation on whole columns.
dimension_set *dimensions_in_columns(struct arena *arena, const struct graph *graph);

#endif
