// Puts a short formula into words, such as minus_f or g_times_dt, for a value that needs a variable and has no name.
#include "graph/origins.h"
#include "lower/passes.h"

enum { LONGEST_DESCRIPTION = 32 };

static bool is_literal(const struct value *value) { return value->kind == VALUE_CONSTANT && !value->label.text; }

// What one operand is called, or NULL. The digits of a coefficient stay out of names, so an edit renames nothing.
static const char *word_for(const struct value *value) {
  if (value->kind == VALUE_SCALAR)
    return value->field + (*value->field == '_');
  if (is_literal(value))
    return value->constant == 1 ? "one" : value->constant == 0 ? "zero" : NULL;
  return value->label.rank < LAST_RANK ? value->label.text : NULL;
}

// Any point of a stencil goes by the name of its field.
static const struct value *unshifted(const struct value *value) {
  return value->kind == VALUE_NEIGHBOUR ? unshifted(value->args[0]) : value;
}

static const char *joined(struct arena *arena, const char *first, const char *second) {
  return first && second ? arena_printf(arena, "%s_%s", first, second) : NULL;
}

static const char *verb_of(enum op op) {
  switch (op) {
  case OP_ADD:
    return "plus";
  case OP_SUB:
    return "minus";
  case OP_MUL:
    return "times";
  case OP_DIV:
  case OP_FAST_DIV:
    return "over";
  case OP_LT:
    return "below";
  case OP_GT:
    return "exceeds";
  case OP_AND:
    return "and";
  case OP_OR:
    return "or";
  default:
    return NULL;
  }
}

static const char *describe(struct arena *arena, const struct value *value, int depth);

static const char *describe_operation(struct arena *arena, const struct value *value, int depth) {
  const struct value *a = value->args[0], *b = value->args[value->arg_count - 1];
  const bool divides = value->op == OP_DIV || value->op == OP_FAST_DIV || value->op == OP_SCALE;
  if (value->arg_count == 1)
    return joined(arena,
                  value->op == OP_NEG   ? "minus"
                  : value->op == OP_NOT ? "not"
                                        : op_table[value->op].name,
                  describe(arena, a, 0));
  if (value->op == OP_MUL && a == b)
    return joined(arena, describe(arena, a, 0), "squared");
  if (divides && is_literal(a))
    return joined(arena,
                  a->constant == 1    ? "inverse"
                  : a->constant == -1 ? "minus_inverse"
                                      : "scaled_inverse",
                  describe(arena, b, 0));
  if ((value->op == OP_MUL && is_literal(a)) || ((value->op == OP_MUL || divides) && is_literal(b)))
    return joined(arena, "scaled", describe(arena, is_literal(b) ? a : b, depth - 1));
  if (a->label.rank == FUNCTION_RANK && a->label.text && a->label.text == b->label.text)
    return NULL; // upwind_minus_upwind would read as 0
  return joined(arena, joined(arena, describe(arena, a, 0), verb_of(value->op)), describe(arena, b, 0));
}

static const char *describe(struct arena *arena, const struct value *value, int depth) {
  const char *word = word_for(unshifted(value));
  return word || depth == 0 || value->kind != VALUE_OPERATION ? word : describe_operation(arena, value, depth);
}

// A field that the script has given other values at the walls.
static const char *describe_piecewise(struct arena *arena, const struct value *value) {
  const struct node *node = value->origins ? value->origins->origin->node : NULL;
  if (!node || node->op != OP_PIECEWISE)
    return NULL;
  node = without_shifts(node->args[0]);
  return joined(arena, "piecewise",
                node->input                ? node->input->name
                : is_variable(node->label) ? node->label.text
                                           : NULL);
}

const char *describe_formula(struct arena *arena, const struct value *value) {
  if (value->kind != VALUE_OPERATION)
    return value->kind == VALUE_CALL && value->results.count == 1 ? value->function->name : NULL;
  const char *words = value->op == OP_WHERE ? describe_piecewise(arena, value) : describe_operation(arena, value, 2);
  return words && strlen(words) <= LONGEST_DESCRIPTION ? words : NULL;
}
