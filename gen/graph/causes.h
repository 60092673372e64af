// The graph of the checker that the debug option adds to a kernel; runtime/core/debug.c asks it questions.
//
// Beside each value it carries a key: infinite where the value is finite, and otherwise the least key of the operations
// that made it not so. Keys move as their values do. So a NaN that `where` or a wall piece discards is no fault, and
// every schedule and back end finds the same one.
//
// OP_KEY takes a value, the key that its operands give, and the key of its own cause. That is the answer to a
// td_question. OP_ANSWER gives its first operand if its second, a part of the question, is still unknown; and its third
// if those two are equal.
#ifndef TENDRIL_CAUSES_H
#define TENDRIL_CAUSES_H

#include "graph/walls.h"

#include <tendril/kernel.h>

struct causes {
  td_cause *items;
  int count, capacity;
};

// Takes a simplified graph, and gives one. It has a minimum over the domain for each output, in the same order. Where
// the heights are a field, with that halo, one more output finds those that decrease. Each total that is stored in a
// narrower type is an output too. Those outputs are added to the walls.
struct graph trace_causes(struct arena *arena, const struct graph *graph, const int heights_halo[AXIS_COUNT][2],
                          struct walls *walls, struct causes *causes);

#endif
