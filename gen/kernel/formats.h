// How the fields of a launch lie in memory: their types, and whether they have unit stride. A field goes by its name.
// The grid's profiles and the temporaries are plain: they have the kernel's precision, and unit stride.
#ifndef TENDRIL_FORMATS_H
#define TENDRIL_FORMATS_H

#include "kernel/kernel.h"

td_precision field_type(const struct compiled *launch, const char *field);

// Whether that is not the kernel's precision.
bool is_converted(const struct compiled *launch, const char *field);

// Of an element: its name in C, and its bytes.
const char *item_name(const struct compiled *launch, const char *field);
int item_size(const struct compiled *launch, const char *field);
int argument_size(const struct compiled *launch, const struct argument *argument);

// Whether the layout puts one of its dimensions before all the axes of the grid, which then have any strides.
bool is_strided(const struct compiled *launch, const char *field);

#endif
