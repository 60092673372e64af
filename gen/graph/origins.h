// Which call of which Lua function made each node, and what that call named it. The lowering uses this record to print
// a repeated formula once, as a function. The record decides only how generated code reads, never what it computes.
#ifndef TENDRIL_ORIGINS_H
#define TENDRIL_ORIGINS_H

#include "base/map.h"

// A function of the script or of the library, the body of one of the script's loops, or a whole file.
struct routine {
  const char *name; // NULL if it has none
  bool is_library, is_loop;
  int most_nodes; // the most nodes that one of its calls made
};

// A parameter or a local.
struct variable {
  const char *name;
  int order; // how many other variables the call had set before it
};

// A parameter or a loop variable of the script's that holds a small whole number. A loop over other values counts its
// turns under the name of its variable, and one over names or axes has no counter.
struct counter {
  const char *name;
  int value;
  bool is_loop;
  int call_depth;              // the same for all the counters of one call
  const struct counter *outer; // the one before it, in this call or in a caller
};

// One call of a function, or one turn of a loop.
struct activation {
  const struct activation *caller;
  struct routine *routine;
  const char *name;               // the routine's, unless the library has given this call a better one
  bool is_named_by_library;       // the library has named this call with name_call
  int depth;                      // how many callers it has
  int first, end;                 // it made the script's nodes with these ids, itself or through its own calls
  struct map names;               // by the id of a node: the first variable that held the node
  const struct counter *counters; // the innermost, or NULL
};

// One operation that the script ran.
struct origin {
  const struct node *node; // in the script's graph
  const struct activation *activation;
  int last_use; // the id of the last node that takes its value; INT_MAX for an output
};

// A node has several origins if equal nodes were merged into it.
struct origins {
  struct origin *origin; // the one whose order of operands the node has
  struct origin **items; // all of them, in the order in which the script ran them
  int count, capacity;
};

void sort_origins(struct origins *origins);

// The origins that lie within the call. `origins` may be NULL.
struct origins origins_within(const struct origins *origins, const struct activation *call);

// One origin that lies within the call, or NULL.
static inline const struct origin *origin_within(const struct origins *origins, const struct activation *call) {
  return origins_within(origins, call).origin;
}

#endif
