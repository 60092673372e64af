// Turns each fold, which is a sum, minimum or maximum along a dimension, into a loop. The loop counts the indices, and
// picks the fold's operand at each. Folds that can run together share a loop, and so share their work.
#ifndef TENDRIL_FOLDS_H
#define TENDRIL_FOLDS_H

#include "graph/graph.h"

// The nodes that depend on the dimension are not yet inside the loop: resolve_indices, this pass's only user, moves
// them there. An innermost loop over whole columns takes `copies` indices in each turn, so that they share its passes
// through memory.
struct graph folds_as_loops(struct arena *arena, const struct graph *graph, int copies);

// By node: those of its dimensions that have passed through an operation on whole columns.
dimension_set *dimensions_in_columns(struct arena *arena, const struct graph *graph);

#endif
