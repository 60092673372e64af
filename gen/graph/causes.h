// Makes the graph of the checker that the option `debug` adds to a kernel. runtime/core/debug.c runs the checker.
//
// Beside each value, the checker computes a key. The key is infinite where the value is finite. Elsewhere it is the
// least key of the operations that made the value a NaN or an infinity. Keys move through the graph as their values do.
// So a NaN that `where` or a wall piece discards is no fault, and every schedule and back end finds the same fault.
//
// OP_KEY(value, given, own) is infinite if the value is finite. Otherwise it is the key `given` by the operands if that
// is finite, or else the operation's `own` key. An own key is the answer to a td_question. OP_ANSWER(a, b, c) builds
// it: it gives a if b, a part of the question, is still unknown, and goes on to c if a equals b.
#ifndef TENDRIL_CAUSES_H
#define TENDRIL_CAUSES_H

#include "graph/walls.h"

#include <tendril/kernel.h>

struct causes {
  td_cause *items;
  int count, capacity;
};

// Takes a simplified graph, and returns a simplified graph. For each output, in the same order, the new graph has the
// minimum of that output's key over the domain. If the heights are a field, whose halo is `heights_halo`, one more
// output finds heights that are out of order. Each domain total that is stored in a narrower type is an output too. The
// extra outputs are also added to `walls`.
struct graph trace_causes(struct arena *arena, const struct graph *graph, const int heights_halo[AXIS_COUNT][2],
                          struct walls *walls, struct causes *causes);

#endif
