// Divides a kernel's graph between several launches. A value that passes from one to a later one is a temporary field.
#ifndef TENDRIL_SPLIT_H
#define TENDRIL_SPLIT_H

#include "kernel/interface.h"

struct graphs {
  struct graph *items; // in the order in which they must run
  int count, capacity;
};

// Start one with the kernel's interface, and `names` in the context's arena.
struct splitter {
  struct context *context;
  const struct interface *interface;
  struct map names; // of the temporaries so far
};

// After the node's label, and unlike any other name in the kernel.
const char *temporary_name(struct splitter *splitter, const struct node *node);

// Each gives no graphs if it cannot divide this one.

// One for each stencil node, and a last one for the outputs.
struct graphs split_at_stencils(struct splitter *splitter, const struct graph *graph);

// Two, each with half the outputs. Both compute what the halves have in common.
struct graphs split_outputs(struct splitter *splitter, const struct graph *graph);

// Two, each with about half the nodes.
struct graphs split_nodes(struct splitter *splitter, const struct graph *graph);

#endif
