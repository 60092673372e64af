// Sizes of a domain that lie on both sides of every limit of a launch's shape.
#ifndef TENDRIL_SIZES_H
#define TENDRIL_SIZES_H

#include "kernel/kernel.h"

enum { AWKWARD_SIZES = 12 };

// The nth of those sizes. `launch` is the kernel itself, or one of its launches.
void awkward_size(const struct compiled *kernel, const struct compiled *launch, int n, long long cells[AXIS_COUNT]);

// The nth size for the dimension that has this place among a kernel's dimensions. It is never 0.
int awkward_extent(int n, int place);

#endif
