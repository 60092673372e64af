// A graph as text, for people who work on the generator.
#ifndef TENDRIL_DUMP_H
#define TENDRIL_DUMP_H

#include "graph/graph.h"

// A line for the options, one for each node, and one for each output. A node's line is such as
//
//   %5: real ccf = shift %3, along z by -0.5, in scope 2  # grad_q, heat.lua:7
//
// where %5 is its id, and the comment has its label and its line of the script. A damaged graph can be dumped too.
const char *dump_graph(struct arena *arena, const struct graph *graph);

// One node's line, without the newline.
const char *dump_node(struct arena *arena, const struct node *node);

#endif
