// What happens near walls: which points are undefined, which are needed, and how small a domain may be.
//
// Each analysis runs first on an endless axis. That shows how far from a wall anything special happens. Any axis more
// than twice that long behaves like the endless one, and the few shorter ones are tried one by one, so the answers are
// exact for every size.
#ifndef TENDRIL_WALLS_H
#define TENDRIL_WALLS_H

#include "graph/graph.h"
#include "graph/points.h"

// How far nested shifts may carry a value, in points, adding up both directions.
enum { MAX_REACH = 1000 };

struct walls {
  int least_cells[AXIS_COUNT];            // from this size on, every output is defined
  const char *least_for[AXIS_COUNT];      // an output that is not defined one cell below that, or NULL
  int reach[AXIS_COUNT];                  // the farthest that nested shifts go, one way
  struct points (*unwritten)[AXIS_COUNT]; // for each output, on an endless axis; empty unless it is an interior()
};

// Reports an undefined point that reaches an output, at the line of the operator that left it undefined.
bool check_walls(struct context *context, const struct graph *graph, struct walls *walls);

// For each piecewise, by node and operand: whether it gives a point that an output depends on, at some allowed size.
// The first operand is always counted as needed.
bool **needed_pieces(struct arena *arena, const struct graph *graph, const struct walls *walls);

#endif
