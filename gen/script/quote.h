// Quotes the script for the comments of generated code.
#ifndef TENDRIL_QUOTE_H
#define TENDRIL_QUOTE_H

#include "kernel/kernel.h"
#include "script/script.h"

// Gives each kernel, as its formula, the statement that declares it and no other. Returns the other lines that the
// kernels depend on, in the order in which each file has them. Only comments that start with --- are quoted.
struct strings quote_script(struct arena *arena, const struct script *script, struct compiled *kernels, int count);

#endif
