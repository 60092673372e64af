#include "graph/masks.h"

static bool is_unmoved(const struct node *operand, const struct node *test) {
  for (; test->op == OP_SHIFT; test = test->args[0])
    if (operand->location.on[test->axis] != '-')
      return false;
  return true;
}

// Whether the bound, such as a depth, varies over the grid but lacks an axis that the shared operand, such as z_c, has.
static bool has_fewer_points(const struct node *bound, const struct node *shared) {
  bool lacks_axis = false;
  FOR_EACH_AXIS (axis) {
    lacks_axis |= bound->location.on[axis] == '-' && shared->location.on[axis] != '-';
  }
  return lacks_axis && !same_location(bound->location, NOWHERE);
}

// The nth operand of the comparison, shifted as the test shifts that comparison.
static struct node *moved_operand(struct builder *builder, const struct node *test, int n) {
  return test->op == OP_SHIFT
             ? make_shift(builder, moved_operand(builder, test->args[0], n), test->axis, test->half_cells)
             : test->args[n];
}

struct node *joined_comparison(struct builder *builder, struct node *first, struct node *second) {
  const struct node *a = without_shifts(first), *b = without_shifts(second);
  const bool is_less = a->op == OP_LT || a->op == OP_LE;
  if (a->op != b->op || !(is_less || a->op == OP_GT || a->op == OP_GE))
    return NULL;
  for (int bound = 0; bound < 2; bound++) {
    struct node *shared = a->args[!bound], *operands[] = {shared, shared};
    if (shared != b->args[!bound] || !is_unmoved(shared, first) || !is_unmoved(shared, second) ||
        !has_fewer_points(a->args[bound], shared) || !has_fewer_points(b->args[bound], shared))
      continue;
    struct node *one = moved_operand(builder, first, bound), *other = moved_operand(builder, second, bound);
    operands[bound] = make_pointwise(builder, is_less == bound ? OP_MIN : OP_MAX, one, other, NULL);
    return make_pointwise(builder, a->op, operands[0], operands[1], NULL);
  }
  return NULL;
}

// The one node of which it is the least or the greatest, over some points; or else NULL.
static const struct node *extreme_of(const struct node *node, int depth) {
  node = without_shifts(node);
  if (node->op != OP_MIN && node->op != OP_MAX)
    return node;
  const struct node *first = depth ? extreme_of(node->args[0], depth - 1) : NULL;
  return first && first == extreme_of(node->args[1], depth - 1) ? first : NULL;
}

void label_extremes(struct arena *arena, const struct node *comparison, struct label test) {
  enum { DEEPEST_EXTREME = 8 };
  for (int n = 0; n < comparison->arg_count && test.text; n++) {
    struct node *extreme = comparison->args[n];
    const struct node *field = extreme->label.text ? NULL : extreme_of(extreme, DEEPEST_EXTREME);
    if (!field || field == without_shifts(extreme))
      continue;
    const char *word = declared_name(field) ? declared_name(field) : "threshold";
    extreme->label = (struct label){arena_printf(arena, "%s_%s", test.text, word), .rank = POINTWISE_RANK};
  }
}
