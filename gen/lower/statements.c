#include "lower/statements.h"

const struct form_info form_table[FORM_COUNT] = {
#define X(enumerator, spelling) {#enumerator, spelling},
    FORMS(X)
#undef X
};

static const struct expression *new_expression(struct arena *arena, struct expression expression) {
  expression.operands = arena_copy(arena, expression.operands, (size_t)expression.count * sizeof(struct expression *));
  return arena_copy(arena, &expression, sizeof expression);
}

const struct expression *make_form(struct arena *arena, enum form form, ...) {
  enum { MOST_HOLES = 16 };
  const struct expression *operands[MOST_HOLES] = {0};
  int count = 0;
  va_list arguments;
  va_start(arguments, form);
  for (const char *hole = form_table[form].spelling; *hole; hole++)
    if (is_hole(*hole))
      operands[count++] =
          *hole == '$'   ? va_arg(arguments, const struct expression *)
          : *hole == '#' ? new_expression(arena, (struct expression){FORM_INTEGER, .number = va_arg(arguments, int)})
                         : new_expression(arena, (struct expression){*hole == '%' ? FORM_MEMBER : FORM_WORD,
                                                                     .word = va_arg(arguments, const char *)});
  va_end(arguments);
  return form == FORM_INTEGER || form == FORM_WORD
             ? operands[0]
             : new_expression(arena, (struct expression){form, .count = count, .operands = operands});
}

const struct expression *make_list(struct arena *arena, const struct expression *const *operands, int count) {
  struct expression *list = NEW(arena, struct expression, 1);
  *list = (struct expression){FORM_LIST, .operands = NEW(arena, const struct expression *, count)};
  for (int n = 0; n < count; n++)
    if (operands[n] && (operands[n]->form != FORM_LIST || operands[n]->count))
      list->operands[list->count++] = operands[n];
  return list;
}

const struct expression *make_variable(struct arena *arena, enum form form, struct symbol *variable) {
  return new_expression(arena, (struct expression){form, .variable = variable});
}

const struct expression *make_plus(struct arena *arena, const struct expression *index, int number) {
  return number ? new_expression(arena, (struct expression){FORM_PLUS, 1, &index, .number = number}) : index;
}

const struct expression *make_operation(struct arena *arena, enum op op, const struct expression *a,
                                        const struct expression *b, const struct expression *c) {
  return new_expression(
      arena, (struct expression){FORM_OPERATION, op_arity(op), (const struct expression *[]){a, b, c}, .op = op});
}

const struct expression *with_operand(struct arena *arena, const struct expression *expression, int n,
                                      const struct expression *operand) {
  if (expression->operands[n] == operand)
    return expression;
  struct expression *copy = arena_copy(arena, expression, sizeof *copy);
  copy->operands = arena_copy(arena, copy->operands, (size_t)copy->count * sizeof *copy->operands);
  copy->operands[n] = operand;
  return copy;
}

bool same_expression(const struct expression *a, const struct expression *b) {
  bool is_same = a->form == b->form && a->count == b->count && a->variable == b->variable && a->number == b->number &&
                 a->op == b->op && a->value == b->value && (!a->word || equal(a->word, b->word));
  for (int n = 0; is_same && n < a->count; n++)
    is_same = same_expression(a->operands[n], b->operands[n]);
  return is_same;
}

struct symbol *declared_by(const struct expression *declarator) {
  return declarator->variable ? declarator->variable : declared_by(declarator->operands[0]);
}

int count_statements(struct statements statements) {
  int count = statements.count;
  for (int n = 0; n < statements.count; n++)
    count += count_statements(statements.items[n].body) + count_statements(statements.items[n].otherwise);
  return count;
}

// A function's last statement takes the place of the call.
static int count_called(const struct expression *expression) {
  int count = expression && expression->definition ? expression->definition->size - 1 : 0;
  for (int n = 0; expression && n < expression->count; n++)
    count += count_called(expression->operands[n]);
  return count;
}

int count_inlined(struct statements statements) {
  int count = statements.count;
  for (int n = 0; n < statements.count; n++)
    count += count_called(statements.items[n].from) + count_inlined(statements.items[n].body) +
             count_inlined(statements.items[n].otherwise);
  return count;
}
