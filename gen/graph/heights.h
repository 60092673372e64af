// heights = "field": the face heights are an ordinary input, and the rest of the vertical geometry is derived from it.
#ifndef TENDRIL_HEIGHTS_H
#define TENDRIL_HEIGHTS_H

#include "graph/graph.h"

// The arguments that hold them. A periodic column has no top face, so its last height is a surface of its own.
#define HEIGHTS_NAME "z_f"
#define TOP_HEIGHT_NAME "z_f_top"

// Replaces the geometry's profiles. An expression that varies between columns only through them is copied for each
// horizontal location that it meets; as an output, it is at centers.
bool localise_heights(struct context *context, struct graph *graph);

#endif
