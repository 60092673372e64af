// The statements of a file, so that generated code can quote those that made a kernel.
#ifndef TENDRIL_OUTLINE_H
#define TENDRIL_OUTLINE_H

#include "graph/graph.h"
#include "graph/points.h"
#include "script/tokens.h"

struct statement {
  int parent;             // the one that it is inside, or -1
  LIST(struct run) parts; // its own tokens, between those of the statements inside it
};

struct outline {
  struct tokens tokens;
  LIST(struct statement) statements;
};

// Finds each statement's parts.
void index_outline(struct arena *arena, struct outline *outline);

// The lines of the user's that made the graph, without comments, in the order in which each file has them.
struct strings quote_formula(struct arena *arena, const struct graph *graph);

#endif
