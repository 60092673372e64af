// power = "fast": rewrites a ^ b as exp(b * log(a)), or as products and a square root.
//
// This changes rounding. The pass works on the graph as it was written, so the reference computes the same formulas.
// The simplifier later lets all the powers of one base share one logarithm. docs/language.md has the error bounds and
// the exceptions.
#ifndef TENDRIL_POWERS_H
#define TENDRIL_POWERS_H

#include "graph/graph.h"

// The inputs, the locations and the undefined points stay as they are.
struct graph expand_powers(struct arena *arena, const struct graph *graph);

#endif
