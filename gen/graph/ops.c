#include "graph/ops.h"

#include <tgmath.h>

const struct op_info op_table[POINTWISE_OP_COUNT] = {
#define X(enumerator, name, signature, spelling, binds, flops, value) {name, signature, spelling, BINDS_##binds, flops},
    POINTWISE_OPS(X)
#undef X
};

bool op_gives_test(enum op op) { return op_table[op].signature[op_arity(op) + 1] == 't'; }

// <tgmath.h> picks the function for the operands' type.
#define X(enumerator, name, signature, spelling, binds, flops, value)                                                  \
  case OP_##enumerator:                                                                                                \
    return (value);

// NOLINTBEGIN(bugprone-branch-clone,bugprone-narrowing-conversions)
static double evaluate_double(enum op op, double a, double b, double c) {
  switch (op) {
    POINTWISE_OPS(X)
  default:
    return NAN;
  }
}

static float evaluate_single(enum op op, float a, float b, float c) {
  switch (op) {
    POINTWISE_OPS(X)
  default:
    return NAN;
  }
}
// NOLINTEND(bugprone-branch-clone,bugprone-narrowing-conversions)

double op_evaluate(enum op op, bool single, double first, double second, double third) {
  return single ? evaluate_single(op, (float)first, (float)second, (float)third)
                : evaluate_double(op, first, second, third);
}
