// Checks that the names in a script can stand in the generated file.
#ifndef TENDRIL_C_NAMES_H
#define TENDRIL_C_NAMES_H

#include "compile.h"

// `owners` maps each file-scope identifier to the name of the kernel that declares it. Adds this kernel's identifiers,
// and reports an error if another kernel has one of them.
bool check_c_names(struct context *context, const struct compiled *kernel, struct map *owners);

#endif
