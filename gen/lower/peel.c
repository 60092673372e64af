// Copies the statements of a CPU's loop for the rows that are at no wall. It looks inside loops and branches too, so
// that a piece is found wherever the script put it.
#include "lower/statements.h"

struct peeler {
  struct arena *arena;
  struct values *tests;
};

static void note_test(struct peeler *peeler, const struct value *test) {
  for (int n = 0; n < test->arg_count; n++)
    note_test(peeler, test->args[n]);
  bool is_new = test->kind == VALUE_PLACE;
  for (int n = 0; is_new && n < peeler->tests->count; n++) {
    const struct value *known = peeler->tests->items[n];
    is_new = known->axis != test->axis || known->op != test->op || known->tests_cells != test->tests_cells ||
             known->bound.from_cells != test->bound.from_cells || known->bound.offset != test->bound.offset;
  }
  if (is_new)
    PUSH(peeler->arena, peeler->tests, (struct value *)test);
}

static const struct expression *peel_expression(struct peeler *peeler, const struct expression *expression) {
  if (!expression || !expression->count)
    return expression;
  if (expression->form == FORM_ROW_CHOICE && expression->value) {
    note_test(peeler, expression->value);
    return peel_expression(peeler, expression->operands[2]);
  }
  struct expression *copy = arena_copy(peeler->arena, expression, sizeof *copy);
  copy->operands = NEW(peeler->arena, const struct expression *, copy->count);
  for (int n = 0; n < copy->count; n++)
    copy->operands[n] = peel_expression(peeler, expression->operands[n]);
  return copy;
}

static struct statements peel_list(struct peeler *peeler, struct statements statements) {
  struct statements copy = {0};
  for (int n = 0; n < statements.count; n++) {
    struct statement statement = statements.items[n];
    if (statement.wall_test) { // only its pieces have an arm
      note_test(peeler, statement.wall_test);
      continue;
    }
    statement.from = peel_expression(peeler, statement.from);
    statement.body = peel_list(peeler, statement.body);
    statement.otherwise = peel_list(peeler, statement.otherwise);
    PUSH(peeler->arena, &copy, statement);
  }
  return copy;
}

struct statements peel(struct arena *arena, struct statements statements, struct values *tests) {
  return peel_list(&(struct peeler){arena, tests}, statements);
}
