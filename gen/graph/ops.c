#include "graph/ops.h"

#include <string.h>
#include <tendril/kernel.h>
#include <tgmath.h>

const struct op_info op_table[POINTWISE_OP_COUNT] = {
#define X(enumerator, name, signature, spelling, binds, flops, cost, is_libm, value, slopes)                           \
  {name, signature, spelling, BINDS_##binds, flops, cost, is_libm, slopes},
    POINTWISE_OPS(X)
#undef X
};

static const struct structure {
  const char *name;
  int arity;
  enum reading reading;
  bool hands_on;
} structures[OP_COUNT] = {
#define X(enumerator, name, arity, reading, hands_on) [OP_##enumerator] = {name, arity, READS_##reading, hands_on},
    STRUCTURAL_OPS(X)
#undef X
};

const char *op_name(enum op op) { return is_pointwise(op) ? op_table[op].name : structures[op].name; }

int op_arity(enum op op) { return is_pointwise(op) ? (int)strcspn(op_table[op].signature, ":") : structures[op].arity; }

enum reading op_reading(enum op op) { return is_pointwise(op) ? READS_OWN_POINT : structures[op].reading; }
bool op_hands_on(enum op op) { return structures[op].hands_on; }

const char *type_name(enum type type) {
  static const char *const names[TYPE_COUNT] = {[TYPE_REAL] = "real", [TYPE_TEST] = "test"};
  return names[type];
}

static enum type type_of_letter(char letter) { return letter == 't' ? TYPE_TEST : TYPE_REAL; }

enum type op_operand_type(enum op op, int n) { return type_of_letter(op_table[op].signature[n]); }
enum type op_result_type(enum op op) { return type_of_letter(op_table[op].signature[op_arity(op) + 1]); }

double empty_fold(enum op fold) { return fold == OP_ADD ? 0 : fold == OP_MIN ? INFINITY : -INFINITY; }

// <tgmath.h> picks the function for the operands' type.
#define X(enumerator, name, signature, spelling, binds, flops, cost, is_libm, value, slopes)                           \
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
