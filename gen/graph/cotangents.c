// Sums of the terms of a cotangent, along the axes and dimensions that its node lacks.
#include "graph/adjoints.h"

// If a term is nonzero at more than MOST_END_LEVELS levels, a column sum is cheaper than adding those levels one by
// one.
enum { MOST_END_LEVELS = 8, EVERY_LEVEL = 1 << 20 };

static const struct support EVERYWHERE = {{EVERY_LEVEL, EVERY_LEVEL}};

// Where terms are not 0

static struct support known_support(const struct adjoint *adjoint, const struct node *node) {
  if (equals_number(node, 0))
    return (struct support){0};
  return node->id < adjoint->first_id ? EVERYWHERE : adjoint->supports.items[node->id - adjoint->first_id];
}

static struct support joined_support(const struct adjoint *adjoint, const struct node *node, int first, int end) {
  struct support all = {0};
  for (int n = first; n < end; n++)
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
      all.depth[side] = max_int(all.depth[side], known_support(adjoint, node->args[n]).depth[side]);
  return all;
}

static struct support support_of_pieces(const struct adjoint *adjoint, const struct node *node) {
  struct support support = known_support(adjoint, node->args[0]);
  for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
    for (int distance = support.depth[side]; distance < piece_count(node, side); distance++) {
      const struct support own = known_support(adjoint, piece(node, side, distance));
      support.depth[side] = own.depth[SIDE_LOW] || own.depth[SIDE_HIGH] ? distance + 1 : support.depth[side];
    }
  return support;
}

static struct support support_of_shift(const struct adjoint *adjoint, const struct node *node) {
  struct support support = known_support(adjoint, node->args[0]);
  const int offset = shift_offset(node);
  const int more_points = (node->location.on[AXIS_Z] == 'f') - (node->args[0]->location.on[AXIS_Z] == 'f');
  for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
    if (support.depth[side] && support.depth[side] < EVERY_LEVEL)
      support.depth[side] = max_int(support.depth[side] + (side == SIDE_LOW ? -offset : offset + more_points), 0);
  return support;
}

// Only wall pieces confine a term to the ends of a column. If z has no walls, such a term is 0 everywhere.
static struct support find_support(const struct adjoint *adjoint, const struct node *node) {
  switch (node->op) {
  case OP_SHIFT:
    return node->axis == AXIS_Z ? support_of_shift(adjoint, node) : known_support(adjoint, node->args[0]);
  case OP_PIECEWISE:
    return node->axis == AXIS_Z ? support_of_pieces(adjoint, node) : joined_support(adjoint, node, 0, node->arg_count);
  case OP_WHERE:
    return joined_support(adjoint, node, 1, node->args[0]->op == OP_CONSTANT && node->args[0]->constant != 0 ? 2 : 3);
  case OP_CHAIN:
    return known_support(adjoint, node->args[0]);
  case OP_ADD:
  case OP_SUB:
  case OP_NEG:
  case OP_BROADCAST:
  case OP_SOUND:
  case OP_DEFINED_OR:
  case OP_BY_OPTION:
    return joined_support(adjoint, node, 0, node->arg_count);
  default:
    return EVERYWHERE;
  }
}

static struct support support_of(struct adjoint *adjoint, const struct node *term) {
  const struct graph *graph = &adjoint->derivation->builder->graph;
  while (adjoint->first_id + adjoint->supports.count <= term->id) {
    const struct support next = find_support(adjoint, graph->nodes.items[adjoint->first_id + adjoint->supports.count]);
    PUSH(adjoint->derivation->scratch, &adjoint->supports, next);
  }
  return known_support(adjoint, term);
}

// If a term is nonzero only near the walls, as that of a boundary value is, this returns its column sum as a sum of
// those few levels. It returns any other term unchanged.
static struct node *sum_at_ends(struct sweep *sweep, struct node *term) {
  struct builder *builder = sweep->builder;
  const struct support support = support_of(sweep->adjoint, term);
  if (support.depth[SIDE_LOW] + support.depth[SIDE_HIGH] > MOST_END_LEVELS)
    return term;
  struct node surface = *term, *sum = NULL;
  surface.location.on[AXIS_Z] = '-';
  for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++) {
    if (side == SIDE_HIGH && support.depth[SIDE_LOW]) { // in a short column the two ends overlap
      struct node *k = make_index(builder, AXIS_Z, term->location.on[AXIS_Z]);
      struct node *is_new = make_binary(builder, OP_GE, k, make_number(builder, support.depth[SIDE_LOW]));
      term = make_choice(builder, is_new, term, make_number(builder, 0));
    }
    for (int distance = 0; distance < support.depth[side]; distance++) {
      struct node *level =
          distance ? shift_or_zero(builder, term, AXIS_Z, side == SIDE_LOW ? 2 * distance : -2 * distance) : term;
      sum = add_changes(builder, sum, make_end(builder, level, side));
    }
  }
  return make_like(builder, or_zero(builder, sum), &surface);
}

// Sums

struct node_list merge_terms(struct sweep *sweep, struct node_list terms) {
  struct node_list merged = {0};
  for (int n = 0; n < terms.count; n++) {
    struct node *term = terms.items[n];
    int at = 0;
    while (at < merged.count && !(same_location(merged.items[at]->location, term->location) &&
                                  merged.items[at]->dimensions == term->dimensions))
      at++;
    if (at == merged.count)
      PUSH(sweep->derivation->scratch, &merged, term);
    else
      merged.items[at] =
          make_like(sweep->builder, or_zero(sweep->builder, add_changes(sweep->builder, merged.items[at], term)), term);
  }
  return merged;
}

struct node_list settle_terms(struct sweep *sweep, const struct node *node, struct node_list terms, bool keeps_levels) {
  struct builder *builder = sweep->builder;
  const bool sums_levels = !has_axis(node, AXIS_Z) && !keeps_levels;
  for (int n = 0; n < terms.count && sums_levels; n++)
    if (has_axis(terms.items[n], AXIS_Z))
      terms.items[n] = sum_at_ends(sweep, terms.items[n]);
  terms = merge_terms(sweep, terms);
  for (struct node **term = terms.items; term < terms.items + terms.count; term++) {
    const dimension_set extra = (*term)->dimensions & ~node->dimensions & ~(sweep->carried & (*term)->carried_along);
    FOR_EACH_DIMENSION (number, extra) {
      *term = make_fold(builder, *term, builder->graph.dimensions[number], OP_ADD);
    }
    if (sums_levels && has_axis(*term, AXIS_Z))
      *term = make_reduction(builder, fold_overhang(sweep->adjoint, *term, AXIS_Z), OP_ADD);
  }
  return merge_terms(sweep, terms);
}

// Summands with different locations

struct location common_location(struct location a, struct location b) {
  FOR_EACH_AXIS (axis) {
    if (a.on[axis] == '-' || b.on[axis] == 'f')
      a.on[axis] = b.on[axis];
  }
  return a;
}

static struct node *only_at_first(struct builder *builder, struct node *index, struct node *term) {
  struct node *zero = make_number(builder, 0);
  return make_choice(builder, make_binary(builder, OP_EQ, index, zero), term, zero);
}

// Each center goes to its low face, and the face beyond the last gets 0.
static struct node *move_to_faces(struct builder *builder, struct node *term, enum axis axis) {
  struct node *zero = make_number(builder, 0), *moved = make_shift(builder, term, axis, 1);
  struct node *is_inside = make_binary(builder, OP_LT, make_index(builder, axis, 'f'), make_cell_count(builder, axis));
  struct node *bounded = make_piecewise(builder, moved, axis, NULL, zero);
  bounded->is_quiet = true;
  return make_by_option(builder, IF_HALO, axis, make_choice(builder, is_inside, moved, zero), bounded);
}

// If the heights are a field, a term that depends on them lies at centers along the horizontal axes that it seems to
// lack.
static struct node *move_along(struct builder *builder, struct node *term, enum axis axis, char staggering) {
  if (has_axis(term, axis) || staggering == '-')
    return term->location.on[axis] == staggering ? term : move_to_faces(builder, term, axis);
  struct node *once = only_at_first(builder, make_index(builder, axis, staggering), term);
  if (axis == AXIS_Z || !term->has_heights)
    return once;
  struct node *centers = make_broadcast(builder, term, moved_to(term->location, axis, 'c'));
  return make_by_option(builder, IF_HEIGHTS_VARY, axis, move_along(builder, centers, axis, staggering), once);
}

struct node *move_summand(struct builder *builder, struct node *term, struct location location,
                          dimension_set dimensions) {
  FOR_EACH_AXIS (axis) {
    term = move_along(builder, term, axis, location.on[axis]);
  }
  const dimension_set more = dimensions & ~term->dimensions;
  FOR_EACH_DIMENSION (number, more) {
    term = only_at_first(builder, make_ordinal(builder, builder->graph.dimensions[number]), term);
  }
  return term;
}

struct node *add_summands(struct builder *builder, struct node *a, struct node *b) {
  const struct location location = common_location(a->location, b->location);
  a = move_summand(builder, a, location, 0);
  return make_binary(builder, OP_ADD, a, move_summand(builder, b, location, 0));
}
