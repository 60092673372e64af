// levels = "top_down": the graph of a kernel whose arrays have their highest level first. Point n along z becomes point
// last - n, at centers and at faces, and the grid's profiles are stored so too. After this pass a low side is that of
// index 0, which is the top. It changes no bits, but for the order of elimination in a dominant solve.
#ifndef TENDRIL_MIRROR_H
#define TENDRIL_MIRROR_H

#include "graph/build.h"
#include "graph/walls.h"

// Takes a simplified graph with its walls, and changes both.
void mirror_levels(struct arena *arena, struct graph *graph, struct walls *walls);

// The shift along z that reads, in a graph that may be mirrored, what lies so many half cells higher.
struct node *make_shift_up(struct builder *builder, struct node *value, int half_cells);

#endif
