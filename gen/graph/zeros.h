// Removes the parts of a derivative that a kernel's options have made 0, such as the cotangents of wall pieces on a
// periodic axis. It also turns a chain into a plain product if its slope is sure to be finite, or its change cannot be
// 0.
//
// It is the last step of extraction, so the reference sees the result. Only the sign of a zero can change.
#ifndef TENDRIL_ZEROS_H
#define TENDRIL_ZEROS_H

#include "graph/graph.h"

// Returns the same graph if it has no derivatives and no chains.
struct graph fold_zeros(struct arena *arena, const struct graph *graph);

#endif
