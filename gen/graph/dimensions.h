// Dimensions, and the formats in which arrays are stored. A dimension is an index, such as the tracer in q(i, j, k, n),
// that has no staggering, walls or stencils.
#ifndef TENDRIL_DIMENSIONS_H
#define TENDRIL_DIMENSIONS_H

#include "base/diag.h"

#include <tendril/kernel.h>

struct dimension {
  const char *name;
  int number; // from 0, in the order in which the script declared them
  int size;   // TD_ANY_SIZE if the arguments of a call give the size
  const struct site *site;
};

// A bit for each dimension, by its number.
typedef uint64_t dimension_set;

static inline dimension_set set_of(const struct dimension *dimension) { return UINT64_C(1) << dimension->number; }
static inline int count_of(dimension_set set) { return __builtin_popcountll(set); }
static inline int first_of(dimension_set set) { return __builtin_ctzll(set); }

// How many dimensions of the set have a lower number than this.
static inline int place_among(dimension_set set, int number) { return count_of(set & ((UINT64_C(1) << number) - 1)); }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_DIMENSION(number, set)                                                                                \
  for (int number = 0; (number) < TD_MAX_DIMENSIONS && (set) >> (number); (number)++)                                  \
    if ((set) >> (number)&1)
// NOLINTEND(bugprone-macro-parentheses)

// The element types that an array may have. Those after STORED_REAL are in the order of td_precision.
enum stored_type { STORED_REAL, STORED_F64, STORED_F32, STORED_I32, STORED_U8, STORED_TYPE_COUNT };

struct format {
  enum stored_type type; // STORED_REAL is the kernel's precision
  int rank;
  const struct dimension *dimensions[TD_MAX_RANK];
};

// The type's name in a script, such as "i32"; NULL for STORED_REAL.
const char *stored_type_name(enum stored_type type);
td_precision element_type(enum stored_type type, bool is_single);

// The type's spellings in generated code, such as "TD_I32" and "int32_t".
const char *element_enumerator(td_precision type);
const char *element_type_name(td_precision type);

dimension_set dimensions_in(struct format format);

// The format that has these dimensions, in the order in which they were declared. `all` lists the script's dimensions
// by number.
struct format format_with(const struct dimension *const *all, dimension_set set);

// The names of a format's dimensions, such as "temp, pres, g".
const char *list_dimensions(struct arena *arena, struct format format);

#endif
