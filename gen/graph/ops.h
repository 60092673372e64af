// The operations of the graph. A pointwise operation, such as exp, is one row of POINTWISE_OPS, from which the Lua
// binding, the reference interpreter, the cost count, the derivatives and the printer all work. Any other operation,
// such as a shift, is structural, and its row of STRUCTURAL_OPS says how it reads its operands.
#ifndef TENDRIL_OPS_H
#define TENDRIL_OPS_H

#include <stdbool.h>

// What a node holds at each point: a real in the kernel's precision, or a test, which is true or false.
enum type { TYPE_REAL, TYPE_TEST, TYPE_COUNT };

const char *type_name(enum type type);

// How tightly an operation binds in C, loosest first.
enum precedence {
  BINDS_CHOICE,
  BINDS_OR,
  BINDS_AND,
  BINDS_COMPARISON,
  BINDS_SUM,
  BINDS_PRODUCT,
  BINDS_PREFIX,
  BINDS_CALL,
};

// X(enumerator, name in Lua, signature, spelling in C, precedence, flops, cost, is_libm, value of a, b and c, slopes)
// A signature lists the operands and then the result, each by the initial of its type. The cost is roughly a count of
// instructions. is_libm marks the functions that the math library approximates, whose last bits differ between one
// library and another. The slopes are the partial derivatives by each operand, as formulas of the operands and the
// result y; see slopes.h. They are NULL if the operation has none.
#define POINTWISE_OPS(X)                                                                                               \
  X(ADD, "+", "rr:r", "+", SUM, 1, 1, false, a + b, "1; 1")                                                            \
  X(SUB, "-", "rr:r", "-", SUM, 1, 1, false, a - b, "1; -1")                                                           \
  X(MUL, "*", "rr:r", "*", PRODUCT, 1, 1, false, (a) * (b), "b; a")                                                    \
  X(CHAIN, "chain", "rr:r", "td_chain", CALL, 1, 2, false, a == 0 ? a : (a) * (b), "b; where(eq(a, 0), 0, a)")         \
  X(DIV, "/", "rr:r", "/", PRODUCT, 1, 10, false, a / b, "1 / b; -(y * (1 / b))")                                      \
  X(SCALE, "/", "rr:r", "/", PRODUCT, 1, 1, false, a / b, NULL) /* by a power of two, so it costs a product */         \
  X(ONE_NAN, "one NaN", "r:r", "td_one_nan", CALL, 0, 1, false, isnan(a) ? NAN : a, NULL)                              \
  X(ROUNDED, "rounded value", "r:r", "td_rounded", CALL, 0, 1, false, a, NULL) /* see ties.h */                        \
  X(POW, "^", "rr:r", "pow", CALL, 1, 100, true, pow(a, b),                                                            \
    "where(eq(a, 0), 0, b * (y / a)); where(eq(a, 0), 0, y * log(a))")                                                 \
  X(MOD, "%", "rr:r", "td_mod", CALL, 1, 30, false,                                                                    \
    fmod(a, b) != 0 && (fmod(a, b) < 0) != (b < 0) ? fmod(a, b) + b : fmod(a, b), "1; (y - a) / b")                    \
  X(NEG, "-", "r:r", "-", PREFIX, 0, 1, false, -a, "-1")                                                               \
  X(FAST_DIV, "fast_div", "rr:r", "td_fast_div", CALL, 1, 3, false, a / b, "fast_div(1, b); -(y * fast_div(1, b))")    \
  X(ABS, "abs", "r:r", "fabs", CALL, 0, 1, false, fabs(a), "where(gt(a, 0), 1, where(lt(a, 0), -1, 0))")               \
  X(SIGN, "sign", "r:r", "td_sign", CALL, 0, 1, false, a > 0 ? 1 : a < 0 ? -1 : a, "0")                                \
  X(COPYSIGN, "copysign", "rr:r", "copysign", CALL, 0, 1, false, copysign(a, b), "sign(a) * sign(y); 0")               \
  X(SQRT, "sqrt", "r:r", "sqrt", CALL, 1, 10, false, sqrt(a), "where(eq(a, 0), 0, 0.5 / y)")                           \
  X(CBRT, "cbrt", "r:r", "cbrt", CALL, 1, 30, true, cbrt(a), "where(eq(a, 0), 0, 1 / (3 * y * y))")                    \
  X(HYPOT, "hypot", "rr:r", "hypot", CALL, 1, 30, true, hypot(a, b),                                                   \
    "where(eq(y, 0), 0, a / y); where(eq(y, 0), 0, b / y)")                                                            \
  X(EXP, "exp", "r:r", "exp", CALL, 1, 30, true, exp(a), "y")                                                          \
  X(EXPM1, "expm1", "r:r", "expm1", CALL, 1, 30, true, expm1(a), "exp(a)")                                             \
  X(LOG, "log", "r:r", "log", CALL, 1, 30, true, log(a), "1 / a")                                                      \
  X(LOG10, "log10", "r:r", "log10", CALL, 1, 30, true, log10(a), "0.4342944819032518 / a")                             \
  X(LOG1P, "log1p", "r:r", "log1p", CALL, 1, 30, true, log1p(a), "1 / (1 + a)")                                        \
  X(SIN, "sin", "r:r", "sin", CALL, 1, 30, true, sin(a), "cos(a)")                                                     \
  X(COS, "cos", "r:r", "cos", CALL, 1, 30, true, cos(a), "-sin(a)")                                                    \
  X(TAN, "tan", "r:r", "tan", CALL, 1, 30, true, tan(a), "1 + y * y")                                                  \
  X(ASIN, "asin", "r:r", "asin", CALL, 1, 30, true, asin(a), "where(eq(abs(a), 1), 0, 1 / sqrt((1 - a) * (1 + a)))")   \
  X(ACOS, "acos", "r:r", "acos", CALL, 1, 30, true, acos(a), "-where(eq(abs(a), 1), 0, 1 / sqrt((1 - a) * (1 + a)))")  \
  X(ATAN, "atan", "r:r", "atan", CALL, 1, 30, true, atan(a), "1 / (1 + a * a)")                                        \
  X(ATAN2, "atan2", "rr:r", "atan2", CALL, 1, 30, true, atan2(a, b),                                                   \
    "where(eq(a * a + b * b, 0), 0, b / (a * a + b * b)); -where(eq(a * a + b * b, 0), 0, a / (a * a + b * b))")       \
  X(SINH, "sinh", "r:r", "sinh", CALL, 1, 30, true, sinh(a), "cosh(a)")                                                \
  X(COSH, "cosh", "r:r", "cosh", CALL, 1, 30, true, cosh(a), "sinh(a)")                                                \
  X(TANH, "tanh", "r:r", "tanh", CALL, 1, 30, true, tanh(a), "1 - y * y")                                              \
  X(ERF, "erf", "r:r", "erf", CALL, 1, 30, true, erf(a), "1.1283791670955126 * exp(-(a * a))")                         \
  X(GAMMA, "gamma", "r:r", "tgamma", CALL, 1, 100, true, tgamma(a), NULL)                                              \
  X(FLOOR, "floor", "r:r", "floor", CALL, 1, 1, false, floor(a), "0")                                                  \
  X(CEIL, "ceil", "r:r", "ceil", CALL, 1, 1, false, ceil(a), "0")                                                      \
  X(MIN, "min", "rr:r", "td_min", CALL, 1, 1, false, a >= b || isnan(b) ? b : a,                                       \
    "where(lt(a, b), 1, where(eq(a, b), 0.5, 0)); where(lt(a, b), 0, where(eq(a, b), 0.5, 1))")                        \
  X(MAX, "max", "rr:r", "td_max", CALL, 1, 1, false, a <= b || isnan(b) ? b : a,                                       \
    "where(gt(a, b), 1, where(eq(a, b), 0.5, 0)); where(gt(a, b), 0, where(eq(a, b), 0.5, 1))")                        \
  X(LT, "lt", "rr:t", "<", COMPARISON, 0, 1, false, a < b, "0; 0")                                                     \
  X(LE, "le", "rr:t", "<=", COMPARISON, 0, 1, false, a <= b, "0; 0")                                                   \
  X(GT, "gt", "rr:t", ">", COMPARISON, 0, 1, false, a > b, "0; 0")                                                     \
  X(GE, "ge", "rr:t", ">=", COMPARISON, 0, 1, false, a >= b, "0; 0")                                                   \
  X(EQ, "eq", "rr:t", "==", COMPARISON, 0, 1, false, a == b, "0; 0")                                                   \
  X(NE, "ne", "rr:t", "!=", COMPARISON, 0, 1, false, a != b, "0; 0")                                                   \
  X(ISNAN, "isnan", "r:t", "td_isnan", CALL, 0, 1, false, isnan(a) != 0, "0")                                          \
  X(AND, "&", "tt:t", "&&", AND, 0, 1, false, a != 0 && b != 0, "0; 0")                                                \
  X(OR, "|", "tt:t", "||", OR, 0, 1, false, a != 0 || b != 0, "0; 0")                                                  \
  X(NOT, "~", "t:t", "!", PREFIX, 0, 1, false, a == 0, "0")                                                            \
  /* causes.h explains these two. */                                                                                   \
  X(KEY, "key of", "rrr:r", "td_key", CALL, 0, 3, false, isfinite(a) ? INFINITY : isfinite(b) ? b : c, NULL)           \
  X(ANSWER, "answer to", "rrr:r", "td_answer", CALL, 0, 3, false, a == b ? c : isinf(b) ? a : TD_OTHER_CAUSE, NULL)    \
  X(WHERE, "where", "trr:r", "?", CHOICE, 0, 1, false, a != 0 ? b : c, "0; where(a, 1, 0); where(a, 0, 1)")

// Which points of its operands a node reads, along the node's own axis. Along the other axes it reads its own point.
enum reading {
  READS_OWN_POINT,
  READS_NEIGHBOUR, // the point at a fixed distance
  READS_END,       // the first point or the last
  READS_BEFORE,    // all the points between its own and the side that it starts from
  READS_ALL,
};

enum { ANY_ARITY = -1 };

// The other operations: X(enumerator, name, arity, reading, whether it only hands on its operands' values)
#define STRUCTURAL_OPS(X)                                                                                              \
  X(INPUT, "input", 0, OWN_POINT, false)                /* a field, a scalar, or a part of the grid's geometry */      \
  X(CONSTANT, "constant", 0, OWN_POINT, false)          /* a number, or a test between numbers */                      \
  X(INDEX, "index", 0, OWN_POINT, false)                /* the number of the point along an axis, from 0 */            \
  X(ORDINAL, "ordinal", 0, OWN_POINT, false)            /* the index along a dimension, from 0 */                      \
  X(SIZE, "size", 0, OWN_POINT, false)                  /* the size of a dimension */                                  \
  X(BROADCAST, "broadcast", 1, OWN_POINT, true)         /* its operand, repeated along more axes or dimensions */      \
  X(FOLD, "fold", 1, OWN_POINT, false)                  /* the sum, least or greatest along a dimension */             \
  X(PICK, "pick", ANY_ARITY, OWN_POINT, false)          /* its last operand, at an index along some dimensions */      \
  X(AT, "at", ANY_ARITY, ALL, false)                    /* as PICK, with a level as the last index */                  \
  X(GATHER, "gather", ANY_ARITY, OWN_POINT, false)      /* in a plan: an input, at these indices and maybe a level */  \
  X(SHIFT, "shift", 1, NEIGHBOUR, true)                 /* its operand, some half cells along an axis */               \
  X(PIECEWISE, "piecewise", ANY_ARITY, OWN_POINT, true) /* its first operand, with the others as wall pieces */        \
  X(BY_OPTION, "by_option", 2, OWN_POINT, true)         /* in a script: one or the other, by a kernel's option */      \
  X(LINEARIZED, "linearized_as", 2, OWN_POINT, false)   /* in a script: the first, with the second's derivative */     \
  X(SOLVED, "solved", 5, OWN_POINT, false)         /* in a script: the first, which solves the system of the rest */   \
  X(DEFINED_OR, "defined_or", 2, OWN_POINT, false) /* the first where that is defined, and else the second */          \
  X(SOUND, "sound", 1, OWN_POINT, true)            /* its operand, whose undefined points hold the right value */      \
  X(DEMAND, "demand", 1, OWN_POINT, false)         /* 0, but its operand must be as defined as an output */            \
  X(END, "end", 1, END, true)                      /* the first or last level of its operand */                        \
  X(REDUCE, "reduce", 1, ALL, false)               /* the sum, least or greatest of each column */                     \
  X(PREFIX, "prefix", 1, BEFORE, false)            /* at each face, the sum of the centers before */                   \
  X(SOLVE, "solve", 4, ALL, false)                 /* solves the diagonally dominant system a, b, c, d */              \
  X(STATE, "state", 1, OWN_POINT, false)           /* what a scan or a loop carries, starting as its operand */        \
  X(SCAN, "scan", ANY_ARITY, ALL, false)           /* has no value; takes states, then their next values */            \
  X(LOOP, "loop", ANY_ARITY, OWN_POINT, false)     /* as SCAN, with the count as its last operand */                   \
  X(RESULT, "result", 1, OWN_POINT, false)         /* the result of one state of a scan or a loop */

enum op {
#define X(enumerator, ...) OP_##enumerator,
  POINTWISE_OPS(X) STRUCTURAL_OPS(X)
#undef X
      OP_COUNT
};

enum { POINTWISE_OP_COUNT = OP_INPUT };

static inline bool is_pointwise(enum op op) { return (int)op < POINTWISE_OP_COUNT; }

// These four take any operation.
const char *op_name(enum op op);
int op_arity(enum op op);
enum reading op_reading(enum op op);
bool op_hands_on(enum op op);

// The remaining functions take only pointwise operations.

struct op_info {
  const char *name, *signature, *spelling;
  enum precedence precedence;
  int flops, cost;
  bool is_libm;
  const char *slopes;
};

extern const struct op_info op_table[POINTWISE_OP_COUNT];

enum type op_operand_type(enum op op, int n);
enum type op_result_type(enum op op);
static inline bool op_gives_test(enum op op) { return op_result_type(op) == TYPE_TEST; }

static inline bool is_comparison(enum op op) {
  return op_arity(op) == 2 && op_gives_test(op) && op_operand_type(op, 0) == TYPE_REAL;
}

static inline bool is_commutative(enum op op) {
  return op == OP_ADD || op == OP_MUL || op == OP_EQ || op == OP_NE || op == OP_AND || op == OP_OR;
}

// The sum, minimum or maximum of no terms. `fold` is OP_ADD, OP_MIN or OP_MAX.
double empty_fold(enum op fold);

static inline int op_cost(enum op op) { return op_table[op].cost; }

// The cost that the planner uses. A plan must not change when a coefficient does, so a division by any constant counts
// as a division by a power of two.
static inline int planned_cost(enum op op, bool ends_in_constant) {
  return op_cost(ends_in_constant && (op == OP_DIV || op == OP_FAST_DIV) ? OP_SCALE : op);
}

// The cost of a read at that many computed indices.
static inline int gather_cost(int indices) { return indices < 3 ? 3 + 2 * indices : 9; }

// How a reproducible kernel computes an operation: as any kernel does, by a function of tendril/math/portable.h, or not
// at all.
enum portability { PORTABLE_AS_IT_IS, PORTABLE_BY_FUNCTION, NOT_PORTABLE };
enum portability op_portability(enum op op);
double op_evaluate_portably(enum op op, bool single, double first, double second);

// Evaluates a pointwise operation in single or double precision. A test is 1 or 0.
double op_evaluate(enum op op, bool single, double first, double second, double third);

#endif
