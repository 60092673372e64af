// The walk with which compiler passes make a new graph from an old one.
//
// It goes depth first from the outputs, on an explicit stack. So it visits only the nodes that the outputs depend on,
// in an order that depends only on the formulas. The pass's rule gives each node's image, which is its counterpart in
// the new graph. A pass that needs several images of one node numbers them, and those numbers are called variants here.
#ifndef TENDRIL_REWRITE_H
#define TENDRIL_REWRITE_H

#include "graph/build.h"

// A node of the old graph, and which of its images is meant. An output's image is variant 0.
struct original {
  const struct node *node;
  int variant;
};

enum { LEFT_OUT = -1 };

struct rewrite {
  void *pass; // the pass's own data, which is the first argument of both functions

  // Returns a node's image. `copy` is the node with its operands replaced by their images. The rule may change the
  // copy, and may add it to the graph or not. The builder already has the node's site and birth. Without a rule, the
  // image is the copy.
  struct node *(*rule)(void *pass, struct original original, struct node *copy);

  // Says which variant of its nth operand an image is made from. Without this function it is variant 0. It is called
  // before the operand is visited. An operand that is LEFT_OUT is not visited, and is NULL in the copy.
  int (*operand_variant)(void *pass, struct original reader, int n);
};

// Adds the images of the outputs to the builder's graph. That graph may also be left with nodes that no output needs.
void rewrite_graph(struct builder *builder, const struct graph *graph, struct rewrite rewrite);

// A copy of the nodes that the outputs depend on, in depth-first order. It shares the old graph's scopes and inputs.
struct graph prune_graph(struct arena *arena, const struct graph *graph);

#endif
