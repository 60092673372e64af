// Turns each defined_or into wall pieces. If no pieces are right at every size, it uses tests of a point's index
// instead.
//
// The walls must have been checked. This is the first step of the simplifier. The reference does not need it, since it
// tracks whether each point is defined.
#ifndef TENDRIL_DEFINED_H
#define TENDRIL_DEFINED_H

#include "graph/walls.h"

// The result has no OP_DEFINED_OR or OP_SOUND. Returns the same graph if it has none.
struct graph resolve_defined(struct arena *arena, const struct graph *graph, const struct walls *walls);

#endif
