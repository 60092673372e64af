// Quotes the script for the comments of generated code.
#ifndef TENDRIL_QUOTE_H
#define TENDRIL_QUOTE_H

#include "kernel/kernel.h"
#include "script/script.h"

struct quote {
  struct strings lines; // those that the kernels depend on, besides their own, in the order in which each file has them
  bool has_gap;         // here or in a kernel's formula, three dots stand for statements that did not run
};

// Gives each kernel, as its formula, the statement that declares it and no other, and returns the rest of the quote.
// Only comments that start with --- are quoted.
struct quote quote_script(struct arena *arena, const struct script *script, struct compiled *kernels, int count);

#endif
