// A `struct view` says where resolve_indices needs a node: at which index of each of its dimensions, at which computed
// level, and how far from its reader's point. It has nothing to do with a host's view of an array. A node passes its
// view on to its operands as far as it must. At the latest the view reaches the inputs, which then become gathers.
#ifndef TENDRIL_VIEWS_H
#define TENDRIL_VIEWS_H

#include "graph/graph.h"

// Every node in a view belongs to the new graph. The struct has no padding, since its bytes serve as a key.
struct view {
  dimension_set dimensions;
  struct node *indices[2 * TD_MAX_RANK]; // an index for each of `dimensions`; a reader may pass on more than a node has
  struct node *level;                    // the computed level, or NULL for the node's own level
  const struct instance *instance;       // the copy of the scan or the loop that the node belongs to, or NULL
  int half_cells[AXIS_COUNT], unused;
};

// One copy of a scan or a loop.
struct instance {
  const struct scope *original;
  const struct scope *scope; // the copy's scope in the new graph
  struct view view;          // the view of its results, whose `instance` is the enclosing copy
};

// The view with this index along the dimension, which is added if the view lacks it.
struct view with_index(struct view view, int dimension, struct node *index);
static inline struct node *index_in(const struct view *view, int dimension) {
  return view->indices[place_among(view->dimensions, dimension)];
}

// The view without the dimensions, axes and instances that the node lacks.
struct view view_for(const struct node *node, struct view view);

// The location of the node in that view.
struct location place_in_view(const struct node *node, const struct view *view);

// The innermost scope that the view's indices depend on, or NULL.
const struct scope *scope_of_view(const struct view *view);

// By node: whether the node is so cheap a formula of the inputs that gathering those is better than putting the node in
// a buffer.
const bool *find_gatherable(struct arena *arena, const struct graph *graph);

// A view in three steps: build the node in the view `inner`, shift the result by `half_cells`, and read that at
// `level`.
struct division_of_view {
  struct view inner;
  int half_cells[AXIS_COUNT];
  struct node *level;
};

struct division_of_view divide_view(const struct graph *graph, const bool *is_gatherable, const struct node *node,
                                    struct view view);

#endif
