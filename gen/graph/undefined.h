// Finds the undefined points of every node, along one axis with a given number of cells. It can also find the shift
// that is to blame for each such point.
#ifndef TENDRIL_UNDEFINED_H
#define TENDRIL_UNDEFINED_H

#include "graph/graph.h"
#include "graph/points.h"

// One axis of a graph, with a given number of cells.
struct line {
  struct arena *arena;
  const struct graph *graph;
  enum axis axis;
  int cells;
};

static inline int point_count(const struct line *line, const struct node *node) {
  return (int)graph_points(line->graph, node->location, line->axis, line->cells);
}

static inline bool is_along(const struct line *line, const struct node *node, enum op op) {
  return node->op == op && node->axis == line->axis;
}

static inline struct points all_points(const struct line *line, const struct node *node) {
  return points_run(line->arena, 0, point_count(line, node) - 1);
}

static inline int end_point(const struct line *line, const struct node *node, enum side side) {
  return side == SIDE_LOW ? 0 : point_count(line, node) - 1;
}

// The points of a set at which a piecewise takes its operand `arg`.
struct points served_by(const struct line *line, const struct node *node, int arg, struct points set);

// An undefined point of a node, and the point of an operand that makes it so.
struct trail {
  const struct node *node;
  int point;
  const struct trail *next;
};

// A shift, and the wall beyond which it reads.
struct culprit {
  const struct node *shift;
  enum side side;
  const struct trail *trail; // from the point that was asked about to the shift
};

struct undefined {
  struct points *sets;          // by node: its undefined points
  struct carried_sets *carried; // by node: the undefined points that a state inherits from earlier levels or turns
  const struct node **groups;   // by node: the scan or the loop of a state
  const struct node *spreading; // a state of a loop whose undefined points grow with every turn, or NULL
};

struct undefined find_undefined(const struct line *line);

// The number of cells from which an axis behaves like the ENDLESS axis on which the sets were found.
int settled_size(const struct line *endless, const struct points *sets);

// The points at which an OP_DEFINED_OR takes its second operand.
struct points replaced_points(const struct line *line, const struct undefined *undefined, const struct node *node);

// The shift that makes a node undefined at a point. The node must be undefined there.
struct culprit find_culprit(const struct line *line, const struct undefined *undefined, const struct node *node,
                            int point);

#endif
