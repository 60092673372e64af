// Along an axis with a halo, a stencil reads its operand beyond the domain. So the operand's term is nonzero in the
// halo: it has an overhang. If the operand has that axis, the overhang is dropped. If it lacks the axis, as a scalar
// does, the overhang belongs in its sum.
#include "graph/adjoints.h"

static struct overhang *overhang_in_table(struct adjoint *adjoint, const struct node *node) {
  return &adjoint->overhangs.items[node->id - adjoint->first_id];
}

// A chain is 0 wherever its first operand is, so its second operand adds no overhang.
static struct overhang find_overhang(struct adjoint *adjoint, const struct node *node) {
  struct overhang own = {0};
  for (int n = 0; n < (node->op == OP_CHAIN ? 1 : node->arg_count); n++) {
    const struct node *operand = node->args[n];
    const struct overhang known =
        operand->id < adjoint->first_id ? (struct overhang){0} : *overhang_in_table(adjoint, operand);
    for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
      if (!has_axis(node, axis) || reads_from_end(node, axis))
        continue;
      const int offset = offset_along(node, axis);
      const int fewer_points =
          node->op == OP_SHIFT ? (operand->location.on[axis] == 'f') - (node->location.on[axis] == 'f') : 0;
      own.beyond[axis][SIDE_LOW] = max_int(own.beyond[axis][SIDE_LOW], known.beyond[axis][SIDE_LOW] + offset);
      own.beyond[axis][SIDE_HIGH] =
          max_int(own.beyond[axis][SIDE_HIGH], known.beyond[axis][SIDE_HIGH] - offset + fewer_points);
    }
  }
  return own;
}

static struct overhang *overhang_of(struct adjoint *adjoint, const struct node *node) {
  const struct graph *graph = &adjoint->derivation->builder->graph;
  while (adjoint->first_id + adjoint->overhangs.count <= node->id) {
    const struct overhang next =
        find_overhang(adjoint, graph->nodes.items[adjoint->first_id + adjoint->overhangs.count]);
    PUSH(adjoint->derivation->scratch, &adjoint->overhangs, next);
  }
  return overhang_in_table(adjoint, node);
}

static struct node *make_last_index(struct builder *builder, enum axis axis, char staggering) {
  struct node *cells = make_cell_count(builder, axis);
  return staggering == 'f' ? cells : make_binary(builder, OP_SUB, cells, make_number(builder, 1));
}

struct node *keep_to_domain(struct builder *builder, struct node *value, enum axis axis, char staggering) {
  struct node *zero = make_number(builder, 0), *index = make_index(builder, axis, staggering);
  struct node *is_below = make_binary(builder, OP_LE, index, make_last_index(builder, axis, staggering));
  struct node *is_inside = make_binary(builder, OP_AND, make_binary(builder, OP_GE, index, zero), is_below);
  return make_by_option(builder, IF_HALO, axis, make_choice(builder, is_inside, value, zero), value);
}

struct node *fold_overhang(struct adjoint *adjoint, struct node *term, enum axis axis) {
  struct builder *builder = adjoint->derivation->builder;
  const struct overhang overhang = term->id < adjoint->first_id ? (struct overhang){0} : *overhang_of(adjoint, term);
  const char staggering = term->location.on[axis];
  struct node *sum = term;
  for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++) {
    struct node *beyond = NULL;
    for (int distance = 1; distance <= overhang.beyond[axis][side]; distance++)
      beyond = add_changes(builder, beyond,
                           make_shift(builder, term, axis, side == SIDE_LOW ? -2 * distance : 2 * distance));
    if (!beyond)
      continue;
    struct node *end = side == SIDE_LOW ? make_number(builder, 0) : make_last_index(builder, axis, staggering);
    struct node *is_end = make_binary(builder, OP_EQ, make_index(builder, axis, staggering), end);
    sum = add_changes(builder, sum, choose_change(builder, is_end, beyond, NULL));
  }
  if (sum == term)
    return term;
  adjoint->folded_axes |= 1U << axis;
  sum = make_by_option(builder, IF_HALO, axis, keep_to_domain(builder, or_zero(builder, sum), axis, staggering), term);
  memset(overhang_of(adjoint, sum)->beyond[axis], 0, sizeof overhang.beyond[axis]);
  return sum;
}
