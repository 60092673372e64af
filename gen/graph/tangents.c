// Builds the tangent of each node from the tangents of its operands.
//
// A scan or a loop is copied, with the tangents as further states. Every node that depends on it is copied too, since a
// kernel would otherwise run the old scan or loop as well. Such a copy is a *twin*, and stands for its original in
// later derivatives.
#include "graph/derivation.h"

struct tangent {
  bool has_twin;
  struct node *twin, *change;
  struct node *seed; // for an x: the tangent that was given
  int *members;      // for a scan or a loop: by state, the index of its tangent's state, or 0
};

struct pass {
  struct derivation *derivation;
  struct map scopes;
};

static struct tangent *tangent_of(struct derivation *derivation, const struct node *node) {
  struct activity *activity = activity_of(derivation, node);
  return activity->own ? activity->own : (activity->own = NEW(derivation->scratch, struct tangent, 1));
}

static bool has_tangent_state(struct derivation *derivation, const struct node *group, int member) {
  return tangent_of(derivation, group)->members && tangent_of(derivation, group)->members[member];
}

// Marks the members of scans and loops that need a tangent, and numbers their new states.
static void find_members(struct derivation *derivation) {
  for (int n = 0; n < derivation->nodes.count; n++) {
    const struct node *node = derivation->nodes.items[n];
    const struct node *group = node->op == OP_RESULT  ? node->args[0]
                               : node->op == OP_STATE ? group_of(derivation, node->own)
                                                      : NULL;
    if (!group || !is_active(derivation, node))
      continue;
    if (!is_active(derivation, group->args[node->member]) && !is_active(derivation, next_state(group, node->member)))
      continue; // a result that is itself an x
    struct tangent *own = tangent_of(derivation, group);
    own->members = own->members ? own->members : NEW(derivation->scratch, int, state_count(group));
    own->members[node->member] = 1;
    own->has_twin = true;
  }
  for (int n = 0; n < derivation->nodes.count; n++) {
    const struct node *group = derivation->nodes.items[n];
    int *members = tangent_of(derivation, group)->members;
    for (int member = 0, next = state_count(group); members && member < state_count(group); member++)
      members[member] = members[member] ? next++ : 0;
  }
}

static void find_twins(struct derivation *derivation) {
  for (bool grew = true; grew;) {
    grew = false;
    for (int n = 0; n < derivation->nodes.count; n++) {
      const struct node *node = derivation->nodes.items[n];
      const struct node *group = node->op == OP_STATE ? group_of(derivation, node->own) : NULL;
      bool has_twin = group && tangent_of(derivation, group)->has_twin;
      for (int arg = 0; arg < node->arg_count; arg++)
        has_twin |= tangent_of(derivation, node->args[arg])->has_twin && (group || node->op != OP_STATE);
      grew |= has_twin && !tangent_of(derivation, node)->has_twin;
      tangent_of(derivation, node)->has_twin |= has_twin;
    }
  }
}

static struct node *twin_of(struct derivation *derivation, struct node *node) {
  struct node *twin = tangent_of(derivation, node)->twin;
  return twin ? twin : node;
}

// The node's tangent, with the axes and dimensions of the model, even if the tangent is 0.
static struct node *full_change(struct derivation *derivation, const struct node *node, const struct node *model) {
  return make_like(derivation->builder, or_zero(derivation->builder, tangent_of(derivation, node)->change), model);
}

// Sets the operands of the twin of a scan or a loop: the states, the tangents' states, the next values of both, and a
// loop's count.
static void add_tangent_states(struct derivation *derivation, const struct node *group, struct node *copy) {
  const int count = state_count(group);
  struct node_list args = {0};
  for (int half = 0; half < 2; half++) {
    struct node *const *own = group->args + (ptrdiff_t)half * count;
    for (int member = 0; member < count; member++)
      PUSH(derivation->scratch, &args, twin_of(derivation, own[member]));
    for (int member = 0; member < count; member++)
      if (has_tangent_state(derivation, group, member))
        PUSH(derivation->scratch, &args, full_change(derivation, own[member], group->args[member]));
  }
  if (group->op == OP_LOOP)
    PUSH(derivation->scratch, &args, twin_of(derivation, loop_count(group)));
  copy->args = args.items, copy->arg_count = args.count;
}

static struct node *make_twin(struct pass *pass, const struct node *node) {
  struct derivation *derivation = pass->derivation;
  struct node copy = *node;
  copy.stands_for = node->stands_for ? node->stands_for : node;
  copy.args = NEW(derivation->scratch, struct node *, node->arg_count);
  for (int n = 0; n < node->arg_count; n++)
    copy.args[n] = twin_of(derivation, node->args[n]);
  if (is_group(node))
    add_tangent_states(derivation, node, &copy);
  return add_twin(derivation, &pass->scopes, derivation->scope, &copy);
}

// For a pointwise node or a solve: the sum of each operand's tangent times its slope.
static struct node *sum_of_slopes(struct derivation *derivation, const struct node *node, struct node *twin) {
  struct builder *builder = derivation->builder;
  struct node *sum = NULL;
  for (int n = 0; n < node->arg_count; n++) {
    struct node *change = has_slope(node, n) ? tangent_of(derivation, node->args[n])->change : NULL;
    if (change)
      sum = add_changes(builder, sum,
                        node->op == OP_SOLVED ? apply_slope(builder, change, residual_slope(builder, twin, n))
                                              : through_slope(derivation, twin, n, change));
  }
  return sum;
}

static struct node *of_extreme(struct derivation *derivation, const struct node *node, struct node *twin) {
  struct builder *builder = derivation->builder;
  struct node *share, *ties = test_tie(builder, twin, &share), sum = *twin;
  struct node *terms =
      make_choice(builder, ties, full_change(derivation, node->args[0], node->args[0]), make_number(builder, 0));
  sum.fold = OP_ADD;
  return apply_slope(builder, make_same(builder, &sum, &terms), share);
}

// The tangent of an operation that is linear in its differentiable operands is the same operation on their tangents.
static struct node *of_linear(struct derivation *derivation, const struct node *node, const struct node *twin) {
  struct node **args = NEW(derivation->scratch, struct node *, node->arg_count);
  for (int n = 0; n < node->arg_count; n++)
    args[n] = has_slope(node, n) ? full_change(derivation, node->args[n], node->args[n]) : twin->args[n];
  if (node->op == OP_DEFINED_OR)
    args[0] = make_probed(derivation->builder, args[0], twin->args[0]);
  return make_same(derivation->builder, twin, args);
}

static bool has_changed_operand(struct derivation *derivation, const struct node *node) {
  for (int n = 0; n < node->arg_count; n++)
    if (has_slope(node, n) && tangent_of(derivation, node->args[n])->change)
      return true;
  return false;
}

static struct node *of_member(struct derivation *derivation, const struct node *node, const struct node *twin) {
  const struct node *group = node->op == OP_RESULT ? node->args[0] : group_of(derivation, node->own);
  if (!group || !has_tangent_state(derivation, group, node->member))
    return NULL;
  const int member = tangent_of(derivation, group)->members[node->member];
  if (node->op == OP_RESULT)
    return make_result(derivation->builder, twin->args[0], member);
  return make_state(derivation->builder, twin->own, member, full_change(derivation, node->args[0], node),
                    (struct label){0});
}

// The scope that a twin is made in.
static const struct scope *scope_around(const struct derivation *derivation, const struct node *twin) {
  return twin->scope && !twin->scope->is_open ? twin->scope : derivation->scope;
}

static struct node *from_operands(struct derivation *derivation, const struct node *node, struct node *twin) {
  if (node->op == OP_STATE || node->op == OP_RESULT)
    return of_member(derivation, node, twin);
  if (!is_active(derivation, node) || !has_changed_operand(derivation, node))
    return NULL;
  if (node->op == OP_BROADCAST || node->op == OP_LINEARIZED)
    return tangent_of(derivation, node->args[node->arg_count - 1])->change;
  if ((node->op == OP_REDUCE || node->op == OP_FOLD) && node->fold != OP_ADD)
    return of_extreme(derivation, node, twin);
  if (!is_pointwise(node->op) && node->op != OP_SOLVED)
    return of_linear(derivation, node, twin);
  struct node *sum = sum_of_slopes(derivation, node, twin);
  return sum && node->op == OP_SOLVED ? solve_change(derivation, scope_around(derivation, twin), twin, sum, false)
                                      : sum;
}

void derive_tangents(struct derivation *derivation) {
  struct builder *builder = derivation->builder;
  const struct site *site = builder->site;
  struct pass pass = {derivation, {.arena = derivation->scratch}};
  find_activity(derivation, false, true);
  find_members(derivation);
  find_twins(derivation);
  for (const struct operand *x = derivation->xs.items; x < derivation->xs.items + derivation->xs.count; x++)
    tangent_of(derivation, x->node)->seed = add_changes(builder, tangent_of(derivation, x->node)->seed, x->change);
  for (int n = 0; n < derivation->nodes.count && !derivation->refusal; n++) {
    struct node *node = derivation->nodes.items[n];
    struct tangent *own = tangent_of(derivation, node);
    const struct operand *x = activity_of(derivation, node)->variable;
    builder->site = node->site, builder->birth = node->birth;
    own->twin = own->has_twin ? make_twin(&pass, node) : NULL;
    struct node *change = from_operands(derivation, node, twin_of(derivation, node));
    change = x ? add_changes(builder, change, tangent_of(derivation, x->node)->seed) : change;
    own->change = change ? name_change(derivation, change, node, "tl") : NULL;
  }
  builder->site = site, builder->birth = builder->graph.nodes.count;
  for (struct operand *y = derivation->ys.items; y < derivation->ys.items + derivation->ys.count; y++)
    y->change = make_probed(builder, full_change(derivation, y->node, y->node), y->node);
}
