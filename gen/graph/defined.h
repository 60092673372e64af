// Turns each defined_or into wall pieces, or into tests of a point's place where no pieces are right at every size.
//
// It assumes that the walls have been checked, and is the first step of the simplifier. The reference does without it,
// since it knows of each point whether that is defined.
#ifndef TENDRIL_DEFINED_H
#define TENDRIL_DEFINED_H

#include "graph/walls.h"

// The result has no OP_DEFINED_OR or OP_SOUND. A graph that has none comes back itself.
struct graph resolve_defined(struct arena *arena, const struct graph *graph, const struct walls *walls);

#endif
