// Sizes of a domain that lie on both sides of every limit of a launch's shape.
#ifndef TENDRIL_SIZES_H
#define TENDRIL_SIZES_H

#include "kernel/kernel.h"

enum { AWKWARD_SIZES = 12 };

// The nth of them, for a launch that is the kernel or one of its parts.
void awkward_size(const struct compiled *kernel, const struct compiled *launch, int n, long long cells[AXIS_COUNT]);

// The nth size of the dimension that has this place among those of a kernel. It is not 0.
int awkward_extent(int n, int place);

#endif
