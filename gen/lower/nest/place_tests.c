// Gives names to the pairs of comparisons that find a wall.
#include "lower/nest/nest.h"

// Whether the two are `index == a` and `index == cells + b`, for a face that is as far from one wall as from the other.
static const struct expression *wall_test(struct nest *nest, const struct expression *low,
                                          const struct expression *high) {
  if (!is_operation(low, OP_EQ) || !is_operation(high, OP_EQ) || low->operands[1]->form != FORM_INTEGER)
    return NULL;
  const struct expression *index = low->operands[0], *bound = high->operands[1];
  const struct expression *cells = bound->form == FORM_PLUS ? bound->operands[0] : bound;
  const int a = low->operands[1]->number, b = bound->form == FORM_PLUS ? bound->number : 0;
  FOR_EACH_AXIS (axis) {
    if (index != nest->index[axis] || high->operands[0] != index || cells != nest->cells[axis] || (a + b) % 2 || a < b)
      continue;
    const struct expression *face = make_plus(nest->arena, index, -(a + b) / 2);
    return a == b ? FORM(AT_WALL, face, cells) : FORM(IN_FROM_WALL, face, cells, (a - b) / 2);
  }
  return NULL;
}

static const struct expression *name_pairs(struct nest *nest, const struct expression *expression) {
  for (int n = 0; expression && n < expression->count; n++)
    expression = with_operand(nest->arena, expression, n, name_pairs(nest, expression->operands[n]));
  if (!expression || !is_operation(expression, OP_OR))
    return expression;
  const struct expression *left = expression->operands[0];
  const bool is_chain = is_operation(left, OP_OR);
  const struct expression *pair = wall_test(nest, is_chain ? left->operands[1] : left, expression->operands[1]);
  return !pair ? expression : is_chain ? with_operand(nest->arena, left, 1, pair) : pair;
}

void name_place_tests(struct nest *nest, struct statements statements) {
  for (int n = 0; n < statements.count; n++) {
    statements.items[n].from = name_pairs(nest, statements.items[n].from);
    name_place_tests(nest, statements.items[n].body);
    name_place_tests(nest, statements.items[n].otherwise);
  }
}
