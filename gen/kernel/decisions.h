// What the planner decided for a kernel, in a form that a later version of the kernel can follow.
#ifndef TENDRIL_DECISIONS_H
#define TENDRIL_DECISIONS_H

#include "kernel/pin.h"

// A graph is either one launch, or is cut in two. A cut is followed by the decisions for its first half, and then by
// those for its second. A kernel that `materialize` or its dimensions divide has several graphs, one after another.
struct decision {
  bool is_cut;
  struct strings writes;   // for a cut: the outputs of the first half
  struct strings passes;   // for a cut: the values that the first half stores for the second
  struct pin pin;          // for a launch: its plan, which on the CPU is only "columns" or the serial axis
  const struct site *site; // its line in a file of plans, or NULL
};

struct decisions {
  struct decision *items;
  int count, capacity;
};

// Decisions that the planner must follow.
struct frozen_plan {
  struct decisions decisions;
  const char *fix; // the advice for a kernel that can no longer have this plan
};

#endif
