// Takes out of a derivative what a kernel's options have made idle, such as the cotangents of wall pieces on a periodic
// axis. It also turns each chain whose slope is sure to be finite, or whose change cannot be 0, into a product.
//
// It is the last step of extraction, so the reference sees the result. Only the sign of a zero can change.
#ifndef TENDRIL_ZEROS_H
#define TENDRIL_ZEROS_H

#include "graph/graph.h"

// A graph without derivatives or chains comes back itself.
struct graph fold_zeros(struct arena *arena, const struct graph *graph);

#endif
