// The reverse sweep that builds an adjoint, and the transpose of each operation other than scans, loops and indexing.
#include "graph/adjoints.h"

struct cotangent *cotangent_of(struct derivation *derivation, const struct node *node) {
  struct activity *activity = activity_of(derivation, node);
  return activity->own ? activity->own : (activity->own = NEW(derivation->scratch, struct cotangent, 1));
}

void hand_to(struct sweep *sweep, struct node *node, struct node *term) {
  struct derivation *derivation = sweep->derivation;
  if (!term || !is_active(derivation, node))
    return;
  struct cotangent *own = cotangent_of(derivation, node);
  struct node_list *terms = &own->terms;
  if (sweep->is_body && own->sweep != sweep) {
    struct export **export = (struct export **)map_at(&sweep->exported, &node->id, sizeof node->id);
    if (!*export) {
      *export = arena_copy(derivation->scratch, &(struct export){.node = node}, sizeof **export);
      PUSH(derivation->scratch, &sweep->exports, *export);
    }
    terms = &(*export)->terms;
  } else if (own->alias) {
    terms = &cotangent_of(derivation, own->alias)->terms;
  }
  PUSH(derivation->scratch, terms, term);
}

// Transposes

// The term where the probe is defined, and `otherwise` elsewhere.
static struct node *where_defined(struct builder *builder, struct node *probe, struct node *term,
                                  struct node *otherwise) {
  term = make_probed(builder, make_sound(builder, or_zero(builder, term)), probe);
  return make_defined_or(builder, term, or_zero(builder, otherwise));
}

// The term at the points where the node takes that operand, and 0 elsewhere. If one operand is several of the node's
// pieces, its first place gets the whole term, and the others get NULL.
static struct node *where_taken(struct sweep *sweep, const struct node *node, int arg, struct node *term) {
  struct node **args = NEW(sweep->derivation->scratch, struct node *, node->arg_count);
  for (int n = 0; n < node->arg_count; n++) {
    if (n < arg && node->args[n] == node->args[arg])
      return NULL;
    args[n] = node->args[n] == node->args[arg] ? term : make_number(sweep->builder, 0);
  }
  return make_same(sweep->builder, node, args);
}

static struct node *of_shift(struct sweep *sweep, const struct node *node, struct node *term) {
  if (!has_axis(node, node->axis))
    return refuse(sweep->derivation, "give the value a location along that axis with broadcast, and shift that",
                  "vjp cannot pass %s, whose operand varies along %c only through the heights",
                  describe_place(sweep->derivation, "the shift", node), axis_letter(node->axis));
  return shift_or_zero(sweep->builder, term, node->axis, -node->half_cells);
}

static struct node *of_end(struct builder *builder, const struct node *node, struct node *term) {
  struct node *zero = make_number(builder, 0), *k = make_index(builder, AXIS_Z, node->args[0]->location.on[AXIS_Z]);
  struct node *is_end =
      make_binary(builder, OP_EQ, k, node->side == SIDE_LOW ? zero : make_end(builder, k, node->side));
  return make_choice(builder, is_end, term, zero);
}

// The transpose of a prefix sum: each center gets the sum of the terms at the faces beyond it.
static struct node *of_prefix(struct builder *builder, const struct node *node, struct node *term) {
  const int onward = node->side == SIDE_LOW ? 1 : -1;
  struct node reverse = *node, *centers = make_shift(builder, term, AXIS_Z, onward);
  reverse.side = other_side(node->side);
  return make_shift(builder, make_same(builder, &reverse, &centers), AXIS_Z, -onward);
}

// The transpose of a sum, a minimum or a maximum, along z or a dimension.
static struct node *of_fold(struct builder *builder, struct node *node, struct node *term) {
  struct node *share = NULL, *ties = node->fold == OP_ADD ? NULL : test_tie(builder, node, &share);
  term = ties ? make_like(builder, or_zero(builder, apply_slope(builder, term, share)), term) : term;
  term = node->op == OP_REDUCE ? keep_to_domain(builder, term, AXIS_Z, node->args[0]->location.on[AXIS_Z]) : term;
  return ties ? choose_change(builder, ties, term, NULL) : term;
}

// The term of the nth operand. For a solve, `term` is already the solution of the transposed system.
static struct node *term_for(struct sweep *sweep, struct node *node, int n, struct node *term) {
  struct builder *builder = sweep->builder;
  switch (node->op) {
  case OP_BROADCAST:
  case OP_SOUND:
    return term;
  case OP_LINEARIZED: // the derivative may be undefined where the value is not
    return where_defined(builder, node->args[n], term, NULL);
  case OP_DEFINED_OR:
    return where_defined(builder, node->args[0], n ? NULL : term, n ? term : NULL);
  case OP_BY_OPTION:
  case OP_PIECEWISE:
    return where_taken(sweep, node, n, term);
  case OP_SHIFT:
    return of_shift(sweep, node, term);
  case OP_END:
    return of_end(builder, node, term);
  case OP_PREFIX:
    return of_prefix(builder, node, term);
  case OP_REDUCE:
  case OP_FOLD:
    return of_fold(builder, node, term);
  case OP_SOLVED:
    return apply_slope(builder, term, residual_slope(builder, node, n));
  case OP_PICK:
  case OP_AT:
    return scatter(sweep, node, term);
  default:
    return through_slope(sweep->derivation, node, n, term);
  }
}

void transpose(struct sweep *sweep, struct node *node, struct node *term) {
  struct derivation *derivation = sweep->derivation;
  struct builder *builder = sweep->builder;
  if (node->op == OP_RESULT) {
    struct cotangent *group = cotangent_of(derivation, node->args[0]);
    if (!group->of_members)
      group->of_members = NEW(derivation->scratch, struct node_list, state_count(node->args[0]));
    PUSH(derivation->scratch, &group->of_members[node->member], term);
    return;
  }
  if (node->arg_count && (crossed_dimensions(node, node->arg_count - 1) & term->dimensions & ~node->dimensions))
    refuse(derivation, "give every state that dimension, or move this out of the scan or the loop",
           "vjp cannot pass %s, since some states of the scan or the loop around it have the dimension that it removes",
           describe_place(derivation, "the reduction", node));
  if (node->op == OP_SOLVED)
    term = solve_change(derivation, sweep->scope, node, term, true);
  for (int n = 0; n < node->arg_count && !derivation->refusal; n++) {
    struct node *operand = node->args[n];
    struct node *own = has_slope(node, n) && is_active(derivation, operand) ? term_for(sweep, node, n, term) : NULL;
    if (own)
      hand_to(sweep, operand, make_like(builder, make_like(builder, own, operand), term));
  }
}

// The sweep

// Whether no variable of the script can hold the node. That is so if a derivative made it, or if it is an intermediate
// value of one of the library's operators.
static bool is_hidden(const struct node *node) {
  const bool is_named = node->label.text && node->label.rank <= OPERATOR_RANK;
  return node->is_derived || (node->site && node->site->in_library && node->site->op && !is_named);
}

// Finds equal nodes, so that they are transposed once, for the sum of their terms. The simplifier could not merge their
// transposes later, because the terms differ. The first of the equal nodes then replaces the others in slopes, which
// would be wrong if the script made one of them the x of another derivative. So only hidden nodes are merged, and
// shifts, which have no slopes.
static void find_aliases(struct derivation *derivation, struct node_list nodes) {
  struct builder equals = start_graph(derivation->scratch, &derivation->builder->graph);
  struct map images = {.arena = derivation->scratch}, firsts = images; // by old node, and by merged node
  equals.merges = true;
  for (int n = 0; n < nodes.count; n++) {
    struct node *node = nodes.items[n], copy = *node;
    const bool can_merge = is_pointwise(node->op) || node->op == OP_PIECEWISE;
    if ((node->op != OP_SHIFT && !(can_merge && is_hidden(node))) || activity_of(derivation, node)->variable)
      continue;
    copy.args = NEW(derivation->scratch, struct node *, node->arg_count);
    for (int arg = 0; arg < node->arg_count; arg++) {
      void **image = map_at(&images, &node->args[arg]->id, sizeof(int));
      if (node->args[arg]->op == OP_CONSTANT)
        *image = make_number(&equals, node->args[arg]->constant);
      copy.args[arg] = *image = *image ? *image
                                       : graph_add(derivation->scratch, &equals.graph,
                                                   &(struct node){.op = OP_CONSTANT, .location = NOWHERE});
    }
    struct node *image = add_copy(&equals, &copy);
    *map_at(&images, &node->id, sizeof(int)) = is_hidden(node) ? image : NULL;
    void **first = is_active(derivation, node) ? map_at(&firsts, &image->id, sizeof(int)) : NULL;
    if (first && *first)
      cotangent_of(derivation, node)->alias = *first;
    else if (first)
      *first = node;
  }
}

// Whether the node's terms need not be summed along z. A scalar's terms will be summed over the whole domain anyway,
// and leaving z to that sum spares the kernel from working on whole columns.
static bool can_keep_levels(const struct node *node) {
  return same_location(node->location, NOWHERE) &&
         (is_pointwise(node->op) || node->op == OP_INPUT || node->op == OP_BROADCAST);
}

static void visit(struct sweep *sweep, struct node *node) {
  struct derivation *derivation = sweep->derivation;
  struct cotangent *own = cotangent_of(derivation, node);
  sweep->builder->site = node->site, sweep->builder->birth = sweep->builder->graph.nodes.count;
  if (own->of_members)
    reverse_group(sweep, node);
  own->terms = settle_terms(sweep, node, own->terms, can_keep_levels(node));
  for (int n = 0; n < own->terms.count; n++) {
    own->terms.items[n] = name_change(derivation, own->terms.items[n], node, "ad");
    if (node->op != OP_STATE)
      transpose(sweep, node, own->terms.items[n]);
  }
}

void run_sweep(struct sweep *sweep, struct node_list nodes) {
  const struct site *site = sweep->builder->site;
  find_aliases(sweep->derivation, nodes);
  for (int n = nodes.count - 1; n >= 0 && !sweep->derivation->refusal; n--)
    visit(sweep, nodes.items[n]);
  sweep->builder->site = site, sweep->builder->birth = sweep->builder->graph.nodes.count;
}

// The start and the end of the sweep

static struct node *make_demand(struct builder *builder, struct node *value, bool is_interior) {
  return make_node(
      builder,
      (struct node){.op = OP_DEMAND, .location = NOWHERE, .is_interior = is_interior, .arg_count = 1, .args = &value});
}

struct node *make_interior_summand(struct builder *builder, struct node *value) {
  return make_probed(builder, make_defined_or(builder, value, make_number(builder, 0)),
                     make_demand(builder, value, true));
}

// A node that makes the analysis of walls check each y that has a cotangent, and that cotangent. NULL if there is none.
static struct node *make_demands(struct builder *builder, struct operands ys) {
  struct node *demands = NULL;
  for (const struct operand *y = ys.items; y < ys.items + ys.count; y++) {
    struct node *demand =
        y->change ? make_demand(builder, make_probed(builder, y->change, y->node), y->is_interior) : NULL;
    demands = demands && demand ? make_probed(builder, demands, demand) : demand ? demand : demands;
  }
  return demands;
}

// Starts the sweep with the cotangent of one y. The cotangent counts as 0 in the halos along the axes that it lacks,
// and along the axes that have a bit in `own_axes`.
static void seed(struct sweep *sweep, const struct operand *y, unsigned own_axes) {
  struct builder *builder = sweep->builder;
  struct node *term = y->change;
  for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
    if (has_axis(y->node, axis) && (!has_axis(y->change, axis) || (own_axes >> axis & 1)))
      term = keep_to_domain(builder, term, axis, y->node->location.on[axis]);
  term = make_like(builder, term, y->node);
  hand_to(sweep, y->node,
          y->is_interior ? where_defined(builder, make_probed(builder, term, y->node), term, NULL) : term);
}

// Adds up the terms of an x, and of the twins that stand for it, into one value.
static struct node *collect(struct sweep *sweep, const struct node *x, struct node_list terms) {
  bool needs_total = false;
  for (int n = 0; n < terms.count; n++)
    needs_total |= !same_location(moved_to(terms.items[n]->location, AXIS_Z, '-'), moved_to(x->location, AXIS_Z, '-'));
  terms = settle_terms(sweep, x, terms, needs_total);
  struct node *sum = NULL;
  for (int n = 0; n < terms.count; n++) {
    struct node *term = terms.items[n];
    for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
      term = has_axis(x, axis) ? term : fold_overhang(sweep->adjoint, term, axis);
    sum = sum ? add_summands(sweep->builder, sum, term) : term;
  }
  return sum ? make_sound(sweep->builder, sum) : make_like(sweep->builder, make_number(sweep->builder, 0), x);
}

// Gives the xs of the adjoint's derivation their cotangents.
static void sweep_graph(struct adjoint *adjoint, unsigned own_axes) {
  struct derivation *derivation = adjoint->derivation;
  struct sweep sweep = {
      .adjoint = adjoint, .derivation = derivation, .builder = derivation->builder, .scope = derivation->scope};
  find_activity(derivation, true, false);
  const struct operands xs = derivation->xs;
  struct node_list outer = {0}, *found = NEW(derivation->scratch, struct node_list, xs.count);
  for (int n = 0; n < derivation->nodes.count; n++)
    if (!group_of(derivation, derivation->nodes.items[n]->scope))
      PUSH(derivation->scratch, &outer, derivation->nodes.items[n]);
  for (int n = 0; n < derivation->ys.count; n++)
    if (derivation->ys.items[n].change)
      seed(&sweep, &derivation->ys.items[n], own_axes);
  run_sweep(&sweep, outer);
  for (int n = 0; n < outer.count; n++) {
    const struct operand *x = activity_of(derivation, outer.items[n])->variable;
    const struct node_list terms = cotangent_of(derivation, outer.items[n])->terms;
    for (int term = 0; x && term < terms.count; term++)
      PUSH(derivation->scratch, &found[x - xs.items], terms.items[term]);
  }
  for (struct operand *x = xs.items; x < xs.items + xs.count && !derivation->refusal; x++)
    x->change = collect(&sweep, x->node, found[activity_of(derivation, x->node)->variable - xs.items]);
}

static unsigned lacking_axes(const struct node *node) {
  return !has_axis(node, AXIS_X) << AXIS_X | !has_axis(node, AXIS_Y) << AXIS_Y | !has_axis(node, AXIS_Z) << AXIS_Z;
}

// The halo of a cotangent may hold a neighbouring rank's values. An x that is a field needs those values. But an x that
// is summed along the axis must leave them out, since the neighbour's sum counts them. So the xs that are summed along
// exactly `axes` get a second sweep without those halos, whose result is used if one of the axes has a halo.
static void sweep_own_points(struct adjoint *adjoint, unsigned folded_axes, unsigned axes) {
  struct derivation *all = adjoint->derivation;
  struct builder *builder = all->builder;
  struct derivation some = {.builder = builder,
                            .context = all->context,
                            .scratch = all->scratch,
                            .scope = all->scope,
                            .ys = all->ys,
                            .is_adjoint = true};
  LIST(struct operand *) originals = {0};
  for (struct operand *x = all->xs.items; x < all->xs.items + all->xs.count; x++)
    if ((lacking_axes(x->node) & folded_axes) == axes) {
      PUSH(all->scratch, &some.xs, *x);
      PUSH(all->scratch, &originals, x);
    }
  if (!originals.count)
    return;
  adjoint->derivation = &some;
  sweep_graph(adjoint, axes);
  adjoint->derivation = all;
  all->refusal = some.refusal, all->fix = some.fix;
  for (int n = 0; n < originals.count && !some.refusal; n++) {
    struct node **change = &originals.items[n]->change;
    struct node *own = move_summand(builder, some.xs.items[n].change, (*change)->location, 0);
    for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
      *change = axes >> axis & 1 ? make_by_option(builder, IF_HALO, axis, own, *change) : *change;
  }
}

void derive_cotangents(struct derivation *derivation) {
  struct builder *builder = derivation->builder;
  struct adjoint adjoint = {.derivation = derivation, .first_id = builder->graph.nodes.count};
  sweep_graph(&adjoint, 0);
  const unsigned folded_axes = adjoint.folded_axes;
  for (unsigned axes = 1; axes < 1U << AXIS_COUNT && !derivation->refusal; axes++)
    sweep_own_points(&adjoint, folded_axes, axes);
  struct node *demands = derivation->refusal ? NULL : make_demands(builder, derivation->ys);
  for (int n = 0; n < derivation->xs.count && demands; n++)
    derivation->xs.items[n].change = make_probed(builder, derivation->xs.items[n].change, demands);
}
