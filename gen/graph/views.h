// A view says where resolve_indices wants a node: at which index of each of its dimensions, at which computed level,
// and how far from its reader's point. The view is passed on from a node to its operands as far as it must be, and at
// the latest to the inputs, which are then gathered.
#ifndef TENDRIL_VIEWS_H
#define TENDRIL_VIEWS_H

#include "graph/graph.h"

// All its nodes are the new graph's. It has no padding, since its bytes serve as a key.
struct view {
  dimension_set dimensions;
  struct node *indices[2 * TD_MAX_RANK]; // in the order of those; a reader may pass on more than a node has
  struct node *level;                    // or NULL for its own
  const struct instance *instance;       // of the scan or the loop that the node belongs to, or NULL
  int half_cells[AXIS_COUNT], unused;
};

// One copy of a scan or a loop.
struct instance {
  const struct scope *original;
  const struct scope *scope; // in the new graph
  struct view view;          // of its results; that has the instance which it lies in
};

// The view with another index, or one more.
struct view with_index(struct view view, int dimension, struct node *index);
static inline struct node *index_in(const struct view *view, int dimension) {
  return view->indices[place_among(view->dimensions, dimension)];
}

// Only the parts that concern the node.
struct view view_for(const struct node *node, struct view view);

// Where the node lies in that view.
struct location place_in_view(const struct node *node, const struct view *view);

// The innermost scope that the view's indices depend on, or NULL.
const struct scope *scope_of_view(const struct view *view);

// By node: whether it is so cheap a formula of the inputs that it is better gathered than put in a buffer.
const bool *find_gatherable(struct arena *arena, const struct graph *graph);

// A node is built in the view `inner`. What is built is then shifted, and then read at the level.
struct division_of_view {
  struct view inner;
  int half_cells[AXIS_COUNT];
  struct node *level;
};

struct division_of_view divide_view(const struct graph *graph, const bool *is_gatherable, const struct node *node,
                                    struct view view);

#endif
