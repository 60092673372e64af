// How the fields of a launch lie in memory: their element types, and whether they have unit stride. Each function takes
// a field's name. The grid's profiles and the temporary fields always have the kernel's precision and unit stride.
#ifndef TENDRIL_FORMATS_H
#define TENDRIL_FORMATS_H

#include "kernel/kernel.h"

td_precision field_type(const struct compiled *launch, const char *field);

// Whether the field's type differs from the kernel's precision.
bool is_converted(const struct compiled *launch, const char *field);

// The C type of a field's elements, and their size in bytes.
const char *item_name(const struct compiled *launch, const char *field);
int item_size(const struct compiled *launch, const char *field);
int argument_size(const struct compiled *launch, const struct argument *argument);

// Whether the layout makes one of the field's dimensions faster than every axis, so that no axis has unit stride.
bool is_strided(const struct compiled *launch, const char *field);

#endif
