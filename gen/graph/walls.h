// The analysis of walls: which points are undefined, which wall pieces are needed, and how small a domain may be.
//
// Each analysis first runs on an ENDLESS axis, which shows how far from a wall anything special happens. Any axis more
// than twice that long behaves like the endless one. The few shorter sizes are tried one by one, so the answers are
// exact for every size.
#ifndef TENDRIL_WALLS_H
#define TENDRIL_WALLS_H

#include "graph/graph.h"
#include "graph/points.h"

// The most points that nested shifts may span along an axis, both directions together.
enum { MAX_REACH = 1000 };

struct walls {
  int least_cells[AXIS_COUNT];            // every output is defined on a grid of at least this size
  const char *least_for[AXIS_COUNT];      // an output that is undefined with one cell fewer, or NULL
  int reach[AXIS_COUNT];                  // the farthest that nested shifts go in either direction
  struct points (*unwritten)[AXIS_COUNT]; // by output: the points that interior() leaves out, on an endless axis
};

// Fills in `walls`. If an undefined point reaches an output, reports an error at the line of the operator that left it
// undefined.
bool check_walls(struct context *context, const struct graph *graph, struct walls *walls);

// By node and operand, for each piecewise: whether that operand gives a point that an output depends on, at some
// allowed size of the grid. The first operand always counts as needed.
bool **needed_pieces(struct arena *arena, const struct graph *graph, const struct walls *walls);

#endif
