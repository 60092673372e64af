// Takes one kernel's graph out of the nodes that its script made, and applies the kernel's options to it.
#ifndef TENDRIL_EXTRACT_H
#define TENDRIL_EXTRACT_H

#include "graph/graph.h"

// Copies the nodes that the outputs depend on, in an order that depends only on the formulas. Each OP_BY_OPTION becomes
// the operand that the kernel's options choose. On an axis without walls, a piecewise becomes its first operand, a
// boundary condition draws a warning, and a recurrence is an error.
struct graph graph_extract(struct context *context, const struct output *outputs, int output_count,
                           const struct graph *like);

#endif
