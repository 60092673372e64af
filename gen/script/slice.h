// Finds the statements of the user's files that some kernels depend on.
#ifndef TENDRIL_SLICE_H
#define TENDRIL_SLICE_H

#include "script/outline.h"
#include "script/script.h"

struct slice;

// It starts with the statements that changed what others see.
struct slice *open_slice(struct arena *arena, const struct script *script);

// Adds the statement, and all that it depends on.
void slice_statement(struct slice *slice, struct top_statement statement);

// By statement of the script's nth file. One that did not run is in the slice if the one around it is.
const bool *sliced_statements(const struct slice *slice, int file);

#endif
