// Finds which levels of a field, the *seed*, each node reads. The graph must be linear in that field.
#ifndef TENDRIL_TERMS_H
#define TENDRIL_TERMS_H

#include "graph/graph.h"
#include "graph/points.h"

#define END_OBSTACLE "at_bottom or at_top, outside a condition of that wall"

// What a level is counted from. A read through at_bottom or at_top is counted from that wall. It can be counted from
// the reader's own point only inside a piece of the same wall, where that point is known.
enum origin { FROM_LOW_WALL = SIDE_LOW, FROM_HIGH_WALL = SIDE_HIGH, FROM_OWN_POINT };

struct level {
  enum origin origin;
  int half_cells; // upward
};

struct term {
  struct level level;
  const struct node *end; // the OP_END that made the level count from a wall
  struct points points;   // the node's points that may read that level
  bool is_served;         // some point does read it, in a column of some size
};

struct dependence {
  bool is_affected; // it depends on the seed, or on any state of a loop that does
  LIST(struct term *) terms;

  // A node between the seed and this one that couples more than nearby levels, and words for it, such as "a scan".
  const struct node *obstacle;
  const char *obstacle_kind;
};

struct terms {
  struct arena *arena;
  const struct graph *graph;
  const struct node *seed;
  int node_count;           // the size of the graph when the terms were found
  struct dependence *nodes; // by node, from the seed's id on
  struct map by_level;      // from a node and a level to their term
  struct map groups;        // from the address of a scope to its scan or loop
};

struct terms find_terms(struct arena *arena, const struct graph *graph, const struct node *seed);

const struct dependence *dependence_of(const struct terms *terms, const struct node *node);
bool reads_level(const struct terms *terms, const struct node *node, struct level level);

// Whether the scope's loop depends on the seed. The scope may be NULL.
bool is_affected_scope(const struct terms *terms, const struct scope *scope);

// The level that an OP_END reads, or at which a node's nth operand applies if that is a wall piece along z. Otherwise
// the node's own point.
struct level fixed_point_of(const struct terms *terms, const struct node *node, int n);

#endif
