// Which levels of a field each node reads, in a graph that is linear in that field: the seed.
#ifndef TENDRIL_TERMS_H
#define TENDRIL_TERMS_H

#include "graph/graph.h"
#include "graph/points.h"

#define END_OBSTACLE "at_bottom or at_top, outside a condition of that wall"

// What a level is counted from. A read through at_bottom or at_top is counted from its wall. It gets a distance from
// the reader's own point only in a piece of that wall, whose point is known.
enum origin { FROM_LOW_WALL = SIDE_LOW, FROM_HIGH_WALL = SIDE_HIGH, FROM_OWN_POINT };

struct level {
  enum origin origin;
  int half_cells; // upward
};

struct term {
  struct level level;
  const struct node *end; // which made it count from a wall
  struct points points;   // that may read that level
  bool is_served;         // some point does, at some size
};

struct dependence {
  bool is_affected; // it depends on the seed, or on any state of a loop that does
  LIST(struct term *) terms;

  // A node on the way from the seed that couples more than nearby levels, and what that is, as in "a scan".
  const struct node *obstacle;
  const char *obstacle_kind;
};

struct terms {
  struct arena *arena;
  const struct graph *graph;
  const struct node *seed;
  int node_count;           // of the graph, when they were found
  struct dependence *nodes; // from the seed's id on
  struct map by_level;      // a node's term
  struct map groups;        // by the address of their scope
};

struct terms find_terms(struct arena *arena, const struct graph *graph, const struct node *seed);

const struct dependence *dependence_of(const struct terms *terms, const struct node *node);
bool reads_level(const struct terms *terms, const struct node *node, struct level level);

// Whether the scope's loop depends on the seed. The scope may be NULL.
bool is_affected_scope(const struct terms *terms, const struct scope *scope);

// The point that an OP_END reads; or that a node's nth operand serves, if that is a piece along z. Else the own point.
struct level fixed_point_of(const struct terms *terms, const struct node *node, int n);

#endif
