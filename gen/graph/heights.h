// heights = "field": the face heights are an ordinary input, and the rest of the vertical geometry is derived from it.
#ifndef TENDRIL_HEIGHTS_H
#define TENDRIL_HEIGHTS_H

#include "graph/graph.h"

// The names of the arguments that hold the heights. A periodic column has no top face, so its last height is a separate
// surface field.
#define HEIGHTS_NAME "z_f"
#define TOP_HEIGHT_NAME "z_f_top"

// Replaces the grid's vertical profiles, such as dz_c, with formulas of the field of heights. An expression that varies
// between columns only through the heights is copied for each horizontal location at which it is used. As an output,
// such an expression is at centers.
bool localise_heights(struct context *context, struct graph *graph);

#endif
