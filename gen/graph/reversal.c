// The adjoints of scans and loops. The body is copied, with the values that its states had at that level or turn. The
// copy is then transposed inside a new scan or loop, which runs in the opposite direction. The terms for nodes outside
// the body leave that scan or loop as further states.
#include "graph/adjoints.h"

enum { MOST_QUIET_TURNS = 16 }; // a longer loop draws a warning

// Copying a body

struct copier {
  struct derivation *derivation;
  const struct node *group;
  struct node *const *states; // the nodes that replace the states of the scan or the loop
  const struct scope *outer;
  struct map scopes;
  struct node_list nodes; // the copies that belong to no inner scan or loop
};

static bool is_in_body(const struct copier *copier, const struct node *node) {
  while (node && node->scope != copier->group->own)
    node = group_of(copier->derivation, node->scope);
  return node != NULL;
}

static bool is_own_state(const struct node *group, const struct node *node) {
  return node->op == OP_STATE && node->own == group->own;
}

static int skip_outside(void *pass, struct original reader, int n) {
  const struct copier *copier = pass;
  return is_in_body(copier, reader.node->args[n]) && !is_own_state(copier->group, reader.node) ? 0 : LEFT_OUT;
}

static void inherit_activity(struct derivation *derivation, const struct node *copy, const struct node *original) {
  const struct activity *known = activity_of(derivation, original);
  *activity_of(derivation, copy) = (struct activity){.is_varied = known->is_varied, .is_wanted = known->is_wanted};
}

static struct node *copy_node(void *pass, struct original original, struct node *copy) {
  struct copier *copier = pass;
  struct derivation *derivation = copier->derivation;
  const struct node *node = original.node;
  if (is_own_state(copier->group, node))
    return copier->states[node->member];
  if (!is_in_body(copier, node))
    return (struct node *)node;
  for (int n = 0; n < node->arg_count; n++)
    copy->args[n] = copy->args[n] ? copy->args[n] : node->args[n];
  copy->birth = derivation->builder->graph.nodes.count, copy->is_derived = true;
  struct node *twin = add_twin(derivation, &copier->scopes, copier->outer, copy);
  inherit_activity(derivation, twin, node);
  if (node->scope == copier->group->own)
    PUSH(derivation->scratch, &copier->nodes, twin);
  return twin;
}

struct body {
  struct node **states, **nexts;
  struct node_list nodes;
};

static struct body copy_body(struct derivation *derivation, const struct scope *outer, const struct node *group,
                             struct node **states) {
  const int count = state_count(group);
  struct copier copier = {derivation, group, states, outer, {.arena = derivation->scratch}, {0}};
  struct node **nexts = arena_copy(derivation->scratch, group->args + count, (size_t)count * sizeof(struct node *));
  rewrite_from(derivation, nexts, count, (struct rewrite){&copier, copy_node, skip_outside});
  return (struct body){states, nexts, copier.nodes};
}

// A new node that has the value and replaces a state in a copied body. It is never merged, so it collects only that
// state's terms.
static struct node *stand_in(struct derivation *derivation, const struct node *state, struct node *value) {
  struct builder *builder = derivation->builder;
  const struct node same = {.op = OP_BROADCAST,
                            .location = state->location,
                            .over = state->dimensions,
                            .arg_count = 1,
                            .args = &value,
                            .site = builder->site,
                            .label = state->label,
                            .birth = builder->birth};
  struct node *own = graph_add(builder->arena, &builder->graph, &same);
  inherit_activity(derivation, own, state);
  return own;
}

// The scan or the loop that goes the other way

struct reversal {
  struct sweep *outer, sweep;
  const struct node *group;
  struct scope *scope;
  struct location place;   // the staggering along x and y that the cotangents of all the states get
  struct node_list *given; // by state: the terms of its result
  struct node_list states, nexts;
  int *members; // by state: the new state that carries its cotangent, or -1
  LIST(struct outlet {
    struct node *node;
    int member;
  })
  outlets; // the new states that hold terms for nodes outside the body
};

static void start_reversal(struct reversal *reversal, struct sweep *outer, const struct node *group) {
  struct derivation *derivation = outer->derivation;
  *reversal = (struct reversal){.outer = outer,
                                .group = group,
                                .place = NOWHERE,
                                .scope = open_scope(derivation, outer->scope, group->op == OP_SCAN),
                                .given = cotangent_of(derivation, group)->of_members,
                                .members = NEW(derivation->scratch, int, state_count(group))};
  reversal->sweep = (struct sweep){.adjoint = outer->adjoint,
                                   .derivation = derivation,
                                   .builder = outer->builder,
                                   .scope = reversal->scope,
                                   .carried = outer->carried,
                                   .is_body = true,
                                   .exported.arena = derivation->scratch};
  for (int member = 0; member < state_count(group); member++) {
    const struct node_list terms = reversal->given[member];
    for (int n = 0; n <= terms.count; n++) {
      const struct node *value = n < terms.count ? terms.items[n] : group->args[member];
      reversal->place = common_location(reversal->place, moved_to(value->location, AXIS_Z, '-'));
      reversal->scope->dimensions |= value->dimensions;
    }
  }
  reversal->sweep.carried |= reversal->scope->dimensions;
}

// Adds a state that keeps its value, until it is given a next one.
static int add_member(struct reversal *reversal, struct node *initial, struct label label) {
  struct node *state = add_state(reversal->sweep.builder, reversal->scope, &reversal->states, initial, label);
  PUSH(reversal->sweep.derivation->scratch, &reversal->nexts, state);
  return state->member;
}

// Adds the terms up into one, which has the axes and dimensions of the model.
static struct node *as_one_term(struct sweep *sweep, struct node_list terms, const struct node *model) {
  struct node *sum = NULL;
  for (int n = 0; n < terms.count; n++) {
    struct node *term = terms.items[n];
    for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
      term = term->location.on[axis] == model->location.on[axis] ? term : fold_overhang(sweep->adjoint, term, axis);
    sum = add_changes(sweep->builder, sum, move_summand(sweep->builder, term, model->location, model->dimensions));
  }
  return make_like(sweep->builder, or_zero(sweep->builder, sum), model);
}

// The cotangents of all the states have the same dimensions, and the same staggering along x and y. So the body need
// not sum along any of those.
static void add_cotangent_states(struct reversal *reversal) {
  const struct node *group = reversal->group;
  struct derivation *derivation = reversal->sweep.derivation;
  const dimension_set dimensions = reversal->scope->dimensions;
  for (int member = 0; member < state_count(group); member++) {
    const struct node *state = group->args[member];
    const struct node model = {.location = join_locations(state->location, reversal->place), .dimensions = dimensions};
    reversal->members[member] = -1;
    if (!is_active(derivation, state))
      continue;
    const struct node_list terms = group->op == OP_LOOP ? reversal->given[member] : (struct node_list){0};
    reversal->members[member] = add_member(reversal, as_one_term(reversal->outer, terms, &model), (struct label){0});
    name_change(derivation, reversal->states.items[reversal->members[member]], state, "ad");
  }
}

// Whether the node is in a scan's step, and reads an array from outside the step at computed indices. Such a read is
// transposed outside the scan, where its term is known in the whole column.
static bool leaves_step(const struct reversal *reversal, const struct node *node) {
  return reversal->group->op == OP_SCAN && is_indexing(node) &&
         cotangent_of(reversal->sweep.derivation, indexed_by(node))->sweep != &reversal->sweep;
}

// Sweeps the body, and gives the cotangent states their next values. If the test `goes_on` is given, they keep their
// values wherever it is false.
static void sweep_body(struct reversal *reversal, struct body body, struct node *goes_on) {
  struct sweep *sweep = &reversal->sweep;
  const int count = state_count(reversal->group);
  struct node_list own = {0};
  for (int member = 0; member < count; member++)
    cotangent_of(sweep->derivation, body.states[member])->sweep = sweep;
  for (int n = 0; n < body.nodes.count; n++)
    if (!leaves_step(reversal, body.nodes.items[n])) {
      cotangent_of(sweep->derivation, body.nodes.items[n])->sweep = sweep;
      PUSH(sweep->derivation->scratch, &own, body.nodes.items[n]);
    }
  for (int member = 0; member < count; member++) {
    for (int n = 0; n < reversal->given[member].count && reversal->group->op == OP_SCAN; n++)
      hand_to(sweep, body.nexts[member], reversal->given[member].items[n]);
    struct node *carried = reversal->members[member] < 0 ? NULL : reversal->states.items[reversal->members[member]];
    hand_to(sweep, body.nexts[member],
            carried && goes_on ? make_choice(sweep->builder, goes_on, carried, make_number(sweep->builder, 0))
                               : carried);
  }
  run_sweep(sweep, own);
  for (int member = 0; member < count; member++) {
    if (reversal->members[member] < 0)
      continue;
    struct node *carried = reversal->states.items[reversal->members[member]], *state = body.states[member];
    struct node *next =
        as_one_term(sweep, settle_terms(sweep, state, cotangent_of(sweep->derivation, state)->terms, false), carried);
    reversal->nexts.items[carried->member] = goes_on ? make_choice(sweep->builder, goes_on, next, carried) : next;
  }
}

// Adds a state for each term that leaves the body. In a scan it holds the term at each level, and in a loop it adds up
// the terms of all the turns.
static void add_outlets(struct reversal *reversal) {
  struct sweep *sweep = &reversal->sweep;
  for (int n = 0; n < sweep->exports.count; n++) {
    struct node *node = sweep->exports.items[n]->node;
    const struct node_list terms = merge_terms(sweep, sweep->exports.items[n]->terms);
    for (struct node *const *term = terms.items; term < terms.items + terms.count; term++) {
      const int member =
          add_member(reversal, make_like(sweep->builder, make_number(sweep->builder, 0), *term), (struct label){0});
      struct node *state = reversal->states.items[member];
      state->label = name_change(sweep->derivation, *term, node, "ad")->label;
      state->label = state->label.text ? state->label : (struct label){"outlet", .rank = OPERATOR_RANK};
      reversal->nexts.items[member] =
          reversal->scope->is_scan ? *term : make_binary(sweep->builder, OP_ADD, state, *term);
      PUSH(sweep->derivation->scratch, &reversal->outlets, (struct outlet){node, member});
    }
  }
}

// Hands the results to the initial values, and to the nodes outside the body.
static void finish_reversal(struct reversal *reversal, struct node *made, struct body body) {
  struct sweep *outer = reversal->outer;
  struct builder *builder = outer->builder;
  const struct node *group = reversal->group;
  for (int member = 0; member < state_count(group); member++) {
    struct node *term = reversal->members[member] < 0 ? NULL : make_result(builder, made, reversal->members[member]);
    if (term && group->op == OP_SCAN) {
      const bool rises = group->side == SIDE_LOW;
      term = make_piecewise(builder, make_number(builder, 0), AXIS_Z, rises ? term : NULL, rises ? NULL : term);
      term->is_quiet = true;
    }
    hand_to(outer, group->args[member]->args[0], term);
  }
  for (const struct outlet *outlet = reversal->outlets.items;
       outlet < reversal->outlets.items + reversal->outlets.count; outlet++) {
    struct node *term = make_result(builder, made, outlet->member);
    if (outlet->node->id > body.states[0]->id) // a read that leaves_step put off
      transpose(outer, outlet->node,
                settle_terms(outer, outlet->node, (struct node_list){&term, 1, 1}, false).items[0]);
    else
      hand_to(outer, outlet->node, term);
  }
}

// Scans

// The state at a level is the result of the level before.
static void reverse_scan(struct sweep *outer, struct node *scan) {
  struct derivation *derivation = outer->derivation;
  struct builder *builder = outer->builder;
  const bool rises = scan->side == SIDE_LOW;
  struct node **states = NEW(derivation->scratch, struct node *, state_count(scan));
  for (int member = 0; member < state_count(scan); member++) {
    struct node *initial = scan->args[member]->args[0];
    struct node *before = make_shift(builder, make_result(builder, scan, member), AXIS_Z, rises ? -2 : 2);
    before = make_piecewise(builder, before, AXIS_Z, rises ? initial : NULL, rises ? NULL : initial);
    before->is_quiet = true;
    states[member] = stand_in(derivation, scan->args[member], before);
  }
  const struct body body = copy_body(derivation, outer->scope, scan, states);
  struct reversal reversal;
  start_reversal(&reversal, outer, scan);
  add_cotangent_states(&reversal);
  sweep_body(&reversal, body, NULL);
  add_outlets(&reversal);
  if (reversal.states.count)
    finish_reversal(
        &reversal,
        make_scan(builder, other_side(scan->side), reversal.states.count, reversal.states.items, reversal.nexts.items),
        body);
}

// Loops

static struct node *less_one(struct builder *builder, struct node *value) {
  return make_binary(builder, OP_SUB, value, make_number(builder, 1));
}

static struct node *is_positive(struct builder *builder, struct node *value) {
  return make_binary(builder, OP_GT, value, make_number(builder, 0));
}

// Makes the loop. If `last_turn` is not 0, the state with that index holds the turn after which the loop stops.
static struct node *close_loop(struct builder *builder, struct node_list states, struct node *const *nexts,
                               struct node *count, int last_turn) {
  struct node *loop = make_loop(builder, states.count, states.items, nexts, count);
  loop->member = last_turn;
  return loop;
}

// Opens a copy of a loop, and returns its next values, in an array with room for two more states.
static struct node **repeat_loop(struct sweep *sweep, const struct node *loop, struct scope **scope,
                                 struct node_list *states) {
  *scope = open_scope(sweep->derivation, sweep->scope, false);
  for (int member = 0; member < state_count(loop); member++)
    add_state(sweep->builder, *scope, states, loop->args[member]->args[0], loop->args[member]->label);
  struct node *const *nexts = copy_body(sweep->derivation, *scope, loop, states->items).nexts;
  return memcpy(NEW(sweep->derivation->scratch, struct node *, states->count + 2), nexts,
                (size_t)states->count * sizeof(struct node *));
}

// How many turns each point of a loop takes. A loop with a `stop` test is run once more to count them.
static struct node *count_turns(struct sweep *sweep, const struct node *loop, bool is_once) {
  struct builder *builder = sweep->builder;
  struct node *count = loop_count(loop), *last = last_turn_of(loop);
  if (!last)
    return count->op == OP_CONSTANT ? count : make_pointwise(builder, OP_FLOOR, count, NULL, NULL);
  if (is_once)
    return last->args[0];
  struct scope *scope;
  struct node_list states = {0};
  struct node **nexts = repeat_loop(sweep, loop, &scope, &states);
  struct node *taken = add_state(builder, scope, &states, make_like(builder, make_number(builder, 0), last),
                                 (struct label){"turns", .rank = OPERATOR_RANK});
  nexts[taken->member] = make_choice(builder, is_positive(builder, states.items[last->member]),
                                     make_binary(builder, OP_ADD, taken, make_number(builder, 1)), taken);
  return make_result(builder, close_loop(builder, states, nexts, count, last->member), taken->member);
}

// A copy of the loop that takes that many turns. A loop's count cannot vary along z, so if `turns` does, a state counts
// it down.
static struct node *run_again(struct sweep *sweep, const struct node *loop, struct node *turns) {
  struct builder *builder = sweep->builder;
  struct scope *scope;
  struct node_list states = {0};
  struct node **nexts = repeat_loop(sweep, loop, &scope, &states);
  if (!has_axis(turns, AXIS_Z))
    return close_loop(builder, states, nexts, turns, 0);
  struct node *left = add_state(builder, scope, &states, turns, (struct label){"turns_to_go", .rank = OPERATOR_RANK});
  nexts[left->member] = less_one(builder, left);
  for (int member = 0; member < states.count; member++)
    nexts[member] = make_choice(builder, is_positive(builder, left), nexts[member], states.items[member]);
  struct node *last = add_state(builder, scope, &states, turns, (struct label){"last_turn", .rank = 1});
  nexts[last->member] = last;
  return close_loop(builder, states, nexts, loop_count(loop), last->member);
}

// Whether each level runs its own loop. The counter of its adjoint then needs levels too, or the adjoint would be a
// loop over whole columns.
static bool is_level_loop(const struct node *loop) {
  for (int member = 0; member < state_count(loop); member++)
    if (loop->args[member]->location.on[AXIS_Z] != loop->location.on[AXIS_Z])
      return false;
  return has_axis(loop, AXIS_Z) && !loop->needs_column;
}

static const char *tell_of_cost(struct derivation *derivation, const struct node *loop) {
  const struct node *count = loop_count(loop);
  const char *place = describe_place(derivation, "iterate", loop);
  const char *turns =
      count->op != OP_CONSTANT || last_turn_of(loop)
          ? "n (n - 1) / 2 more turns for n"
          : arena_printf(derivation->builder->arena, "%.0f more turns", count->constant * (count->constant - 1) / 2);
  const bool is_users = !loop->site || !loop->site->op || loop->site->op_place > 0;
  if (is_users && (count->op != OP_CONSTANT || count->constant > MOST_QUIET_TURNS))
    report_warning(
        derivation->context, loop->site,
        "if the loop finds a root, freeze it and give the root its derivative with linearized_as; if it takes "
        "steps in time, loop in the host and keep the states",
        "the adjoint of this loop recomputes each turn from the start, which takes %s", turns);
  return arena_printf(derivation->builder->arena, "for %s, each turn is recomputed from the start, which takes %s",
                      place, turns);
}

// Closes the loop that goes backward. `taken` is its count, or with `has_last_turn`, the last turn of each point.
static struct node *close_backward(struct reversal *reversal, struct node *taken, bool has_last_turn) {
  struct builder *builder = reversal->sweep.builder;
  struct node *count = loop_count(reversal->group);
  if (!has_last_turn)
    return close_loop(builder, reversal->states, reversal->nexts.items, taken, 0);
  const int last = add_member(reversal, taken, (struct label){"last_turn", .rank = 1});
  struct node *loop = close_loop(builder, reversal->states, reversal->nexts.items, count, last);
  if (!loop->needs_column || !has_axis(taken, AXIS_Z))
    return loop;
  return close_loop(builder, reversal->states, reversal->nexts.items, make_reduction(builder, taken, OP_MAX), 0);
}

static void reverse_loop(struct sweep *outer, struct node *loop) {
  struct derivation *derivation = outer->derivation;
  struct builder *builder = outer->builder;
  const bool is_once = loop_count(loop)->op == OP_CONSTANT && loop_count(loop)->constant <= 1;
  struct node *taken = count_turns(outer, loop, is_once);
  const bool has_last_turn = last_turn_of(loop) && (is_once || has_axis(taken, AXIS_Z));
  struct reversal reversal;
  start_reversal(&reversal, outer, loop);
  add_cotangent_states(&reversal);
  if (!reversal.states.count)
    return;
  reversal.scope->extra_work = is_once ? NULL : tell_of_cost(derivation, loop);
  const struct location levels = is_level_loop(loop) ? moved_to(NOWHERE, AXIS_Z, loop->location.on[AXIS_Z]) : NOWHERE;
  const int counter = add_member(&reversal, make_broadcast(builder, taken, join_locations(taken->location, levels)),
                                 (struct label){"turns_left", .rank = OPERATOR_RANK});
  struct node *left = reversal.states.items[counter], *goes_on = has_last_turn ? is_positive(builder, left) : NULL;
  struct node *earlier = less_one(builder, left), *again = is_once ? NULL : run_again(&reversal.sweep, loop, earlier);
  reversal.nexts.items[counter] = goes_on ? make_choice(builder, goes_on, earlier, left) : earlier;
  struct node **states = NEW(derivation->scratch, struct node *, state_count(loop));
  for (int member = 0; member < state_count(loop); member++)
    states[member] = stand_in(derivation, loop->args[member],
                              again ? make_result(builder, again, member) : loop->args[member]->args[0]);
  const struct body body = copy_body(derivation, reversal.scope, loop, states);
  sweep_body(&reversal, body, goes_on);
  add_outlets(&reversal);
  finish_reversal(&reversal, close_backward(&reversal, taken, has_last_turn), body);
}

void reverse_group(struct sweep *sweep, struct node *group) {
  (group->op == OP_SCAN ? reverse_scan : reverse_loop)(sweep, group);
}
