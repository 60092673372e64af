// Turns the script's names into identifiers that C, C++ and CUDA all accept.
#ifndef TENDRIL_IDENTIFIERS_H
#define TENDRIL_IDENTIFIERS_H

#include "base/text.h"

// Each returns the name itself, or the name and a '_' if the language or its libraries have taken it: int becomes int_.
const char *member_identifier(struct arena *arena, const char *name);
const char *function_identifier(struct arena *arena, const char *name);

// The identifier for a variable inside a kernel. The name may be any text.
const char *local_identifier(struct arena *arena, const char *name);

// A variant of an identifier, such as flux_2. It adds no second underscore to int_, since C++ reserves those.
const char *numbered_identifier(struct arena *arena, const char *stem, int number);

// Whether a system header may define the identifier as a macro. Generated code undefines such names.
bool may_be_macro(const char *identifier);

// Whether it is a macro of <stdint.h>, such as SIZE_MAX. Every generated header includes that file.
bool is_integer_limit(const char *identifier);

#endif
