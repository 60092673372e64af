// Divides a kernel's graph between several launches. A value that passes from one to a later one is a temporary field.
#ifndef TENDRIL_SPLIT_H
#define TENDRIL_SPLIT_H

#include "kernel/interface.h"

struct graphs {
  struct graph *items; // in the order in which they must run
  int count, capacity;
};

struct outputs {
  struct output *items;
  int count, capacity;
};

// Start one with the kernel's interface, and `names` in the context's arena.
struct splitter {
  struct context *context;
  const struct interface *interface;
  struct map names; // of the temporaries so far
  bool is_trial;    // its parts are only to be priced, so it takes no names
};

// A field holds numbers at points, and nothing that a scan or a loop is still working on.
bool can_be_temporary(const struct node *node);

// By node: an output from which a later launch can load it, or NULL.
const struct output **readable_outputs(struct arena *arena, const struct splitter *splitter, const struct graph *graph);

// Copies the graph, and gives its outputs. A node that has a list is read from a field, and the output that stores it
// joins the list. The field is the node's stand-in, or else a new temporary. Both arrays are by node; `stand_ins` may
// be NULL.
const struct output *cut_graph(struct splitter *splitter, const struct graph *graph, struct outputs **lists,
                               const struct output **stand_ins);

// Adds the graph of just these outputs.
void add_part(struct splitter *splitter, struct graphs *parts, const struct graph *whole, const struct output *outputs,
              int count);

// One for each stencil node, and a last one for the outputs. None if it has no stencil node.
struct graphs split_at_stencils(struct splitter *splitter, const struct graph *graph);

// The second has the outputs whose nodes are late, and loads the nodes that are passed. Both arrays are by node.
struct graphs split_in_two(struct splitter *splitter, const struct graph *graph, const bool *is_passed,
                           const bool *is_late);

// Parts each graph so that all the outputs of a part have the same dimensions.
struct graphs split_by_dimensions(struct splitter *splitter, struct graphs graphs);

#endif
