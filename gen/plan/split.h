// Divides a kernel's graph between several launches, which are called its parts. A value that passes from one part to a
// later one is stored in a temporary field.
#ifndef TENDRIL_SPLIT_H
#define TENDRIL_SPLIT_H

#include "kernel/decisions.h"
#include "kernel/interface.h"

struct graphs {
  struct graph *items; // in the order in which they must run
  int count, capacity;
};

struct outputs {
  struct output *items;
  int count, capacity;
};

// A temporary's name: its place in the splitter's map, and the count of its stem as it was before.
struct taken_name {
  void **slot;
  int *counter, earlier;
};

// Initialise a splitter with the kernel's interface, and with both maps in the context's arena.
struct splitter {
  struct context *context;
  const struct interface *interface;
  struct map names;    // the names of the temporary fields so far
  struct map counters; // by the stem of such names: the last number that it was given
  bool is_trial;       // the parts are only to be priced, so they claim no names
  LIST(struct taken_name) taken;
  struct decisions decisions; // the decisions so far; the launches get their pins last
  const char *misfit;         // why a frozen plan could not be followed
};

// Frees the names that temporaries have claimed, except the first `kept`. A cut that is dropped must leave no trace.
void release_names(struct splitter *splitter, int kept);

// Whether a field can hold the node. It cannot hold a test, a scalar, or a value that depends on the states of a scan
// or a loop.
bool can_be_temporary(const struct node *node);

// By node: an output of the kernel from which a later launch can load the node, or NULL.
const struct output **readable_outputs(struct arena *arena, const struct splitter *splitter, const struct graph *graph);

// Copies the graph with cuts, and returns the copy's outputs. `lists` and `stand_ins` are indexed by node. A node that
// has a list is replaced by a load from a field, and the output that stores the node joins that list. The field is the
// node's stand-in, or else a new temporary field. `stand_ins` may be NULL.
const struct output *cut_graph(struct splitter *splitter, const struct graph *graph, struct outputs **lists,
                               const struct output **stand_ins);

// Adds a part that computes just these outputs.
void add_part(struct splitter *splitter, struct graphs *parts, const struct graph *whole, const struct output *outputs,
              int count);

// A part for each node that is read through a shift, and a last part for the outputs. There are no parts if the graph
// has no such node.
struct graphs split_at_stencils(struct splitter *splitter, const struct graph *graph);

// Makes two parts. The second has the outputs whose nodes are late, and loads the nodes that are passed. Both arrays
// are indexed by node.
struct graphs split_in_two(struct splitter *splitter, const struct graph *graph, const bool *is_passed,
                           const bool *is_late);

// Divides each graph so that all the outputs of a part have the same dimensions.
struct graphs split_by_dimensions(struct splitter *splitter, struct graphs graphs);

#endif
