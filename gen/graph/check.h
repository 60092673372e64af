// Checks what every compiler pass may assume of a kernel's graph. A failure is a bug in the generator, since the front
// end refuses any script that would give such a graph.
#ifndef TENDRIL_GRAPH_CHECK_H
#define TENDRIL_GRAPH_CHECK_H

#include "graph/graph.h"

// Describes the first fault, with its node as dump_node shows it, or returns NULL. It takes linear time.
//
// In a sound graph, each node follows its operands, and some output depends on it. Its operands have the number, the
// types and the locations that its operation takes. Each state belongs to one scan or loop, and nothing outside that
// scan or loop depends on it. The members that graph_add derives are up to date, and no node needs a wall that the
// kernel lacks.
const char *graph_fault(struct arena *arena, const struct graph *graph);

// Reports any fault as a bug. `pass` names the compiler pass that made the graph.
bool check_graph(struct context *context, const struct graph *graph, const char *kernel, const char *pass);

#endif
