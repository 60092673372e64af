// levels = "top_down": reverses z, for a kernel whose arrays have their highest level first. Point n along z becomes
// point last - n, at centers and at faces alike, and the grid's profiles are stored in that order too. After this pass,
// SIDE_LOW is the side of index 0, which is the top. The pass changes no bits, except that a dominant solve eliminates
// in the other direction.
#ifndef TENDRIL_MIRROR_H
#define TENDRIL_MIRROR_H

#include "graph/build.h"
#include "graph/walls.h"

// Takes a simplified graph and its walls, and changes both.
void mirror_levels(struct arena *arena, struct graph *graph, struct walls *walls);

// A shift that reads the value so many half cells physically higher, whether or not the graph is mirrored.
struct node *make_shift_up(struct builder *builder, struct node *value, int half_cells);

#endif
