// Says which operations a reproducible kernel may have, and evaluates the functions whose results differ between one
// libm and another.
#include "graph/ops.h"

#define TD_ANYWHERE static inline
#include <tendril/math/portable.h>

#define PORTABLE_FUNCTIONS(X)                                                                                          \
  X(CBRT, cbrt)                                                                                                        \
  X(EXP, exp)                                                                                                          \
  X(EXPM1, expm1)                                                                                                      \
  X(LOG, log)                                                                                                          \
  X(LOG10, log10)                                                                                                      \
  X(LOG1P, log1p)                                                                                                      \
  X(ATAN, atan)                                                                                                        \
  X(SINH, sinh)                                                                                                        \
  X(COSH, cosh)                                                                                                        \
  X(TANH, tanh)
#define PORTABLE_FUNCTIONS_OF_TWO(X) X(POW, pow) X(ATAN2, atan2) X(HYPOT, hypot) X(COPYSIGN, copysign)

enum portability op_portability(enum op op) {
  switch (op) {
#define X(enumerator, function) case OP_##enumerator:
    PORTABLE_FUNCTIONS(X)
    PORTABLE_FUNCTIONS_OF_TWO(X)
#undef X
    return PORTABLE_BY_FUNCTION;
  default:
    return op_table[op].is_libm ? NOT_PORTABLE : PORTABLE_AS_IT_IS;
  }
}

double op_evaluate_portably(enum op op, bool single, double first, double second) {
  switch (op) {
#define X(enumerator, function)                                                                                        \
  case OP_##enumerator:                                                                                                \
    return single ? td_##function##f((float)first) : td_##function(first);
    PORTABLE_FUNCTIONS(X)
#undef X
#define X(enumerator, function)                                                                                        \
  case OP_##enumerator:                                                                                                \
    return single ? td_##function##f((float)first, (float)second) : td_##function(first, second);
    PORTABLE_FUNCTIONS_OF_TWO(X)
#undef X
  default:
    return NAN;
  }
}
