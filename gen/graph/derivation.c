// What tangents and adjoints share: finding the nodes that need a derivative, and copying nodes.
#include "graph/derivation.h"

#include "base/files.h"

#include <limits.h>

struct activity *activity_of(struct derivation *derivation, const struct node *node) {
  void **activity = map_at(&derivation->activities, &node->id, sizeof node->id);
  return *activity ? *activity : (*activity = NEW(derivation->scratch, struct activity, 1));
}

bool is_active(struct derivation *derivation, const struct node *node) {
  const struct activity *activity = activity_of(derivation, node);
  return activity->is_varied && activity->is_wanted;
}

struct node *group_of(const struct derivation *derivation, const struct scope *scope) {
  return scope ? map_find(&derivation->groups, &scope->number, sizeof scope->number) : NULL;
}

static void note_group(struct derivation *derivation, struct node *node) {
  if (is_group(node))
    *map_at(&derivation->groups, &node->own->number, sizeof(int)) = node;
}

void rewrite_from(struct derivation *derivation, struct node **nodes, int count, struct rewrite rewrite) {
  struct builder *builder = derivation->builder;
  const struct site *site = builder->site;
  struct output *outputs = NEW(derivation->scratch, struct output, count);
  for (int n = 0; n < count; n++)
    outputs[n].node = nodes[n];
  const struct graph graph = with_outputs(&builder->graph, outputs, count);
  rewrite_graph(builder, &graph, rewrite);
  for (int n = 0; n < count; n++)
    nodes[n] = builder->graph.outputs[n].node;
  builder->site = site;
  builder->birth = builder->graph.nodes.count;
}

// Activity

struct survey {
  struct derivation *derivation;
  int eldest; // the least id of an x
};

// A node that is older than every x cannot depend on one, unless it is in a scan or a loop that does.
static int skip_elders(void *pass, struct original reader, int n) {
  const struct node *operand = reader.node->args[n];
  const bool is_enclosed = operand->scope && !operand->scope->is_open;
  const bool is_independent = reader.node->op == OP_STATE && reader.node->own->is_open;
  return is_independent || (operand->id < ((struct survey *)pass)->eldest && !is_enclosed) ? LEFT_OUT : 0;
}

static struct node *list_node(void *pass, struct original original, struct node *copy) {
  (void)copy;
  struct derivation *derivation = ((struct survey *)pass)->derivation;
  struct node *node = (struct node *)original.node;
  struct activity *activity = activity_of(derivation, node);
  if (node->stands_for) {
    const struct activity *of_original = activity_of(derivation, node->stands_for);
    activity->variable = of_original->variable;
    activity->is_varied = of_original->variable && of_original->is_varied;
  }
  if (activity->variable)
    activity->variable->is_reached = true;
  note_group(derivation, node);
  PUSH(derivation->scratch, &derivation->nodes, node);
  return node;
}

// The nth of the nodes whose change can change this node, or NULL if that one cannot. A state depends on its initial
// value and on its next value. A result depends on its state's next value, and in a loop, which may take no turns, on
// the state too.
static const struct node *nth_influence(const struct derivation *derivation, const struct node *node, int n) {
  if (node->op != OP_STATE && node->op != OP_RESULT)
    return n < node->arg_count && !is_group(node) && has_slope(node, n) ? node->args[n] : NULL;
  const struct node *group = node->op == OP_RESULT ? node->args[0] : group_of(derivation, node->own);
  if (!group || last_turn_of(group) == group->args[node->member])
    return NULL;
  if (n == 1)
    return next_state(group, node->member);
  return node->op == OP_STATE ? node->args[0] : group->op == OP_LOOP ? group->args[node->member] : NULL;
}

// Spreads is_varied forward and is_wanted backward. Returns whether a mark changed: each call may carry the marks
// through only one more state.
static bool spread_activity(struct derivation *derivation) {
  bool grew = false;
  const int count = derivation->nodes.count;
  for (int step = 0; step < 2 * count; step++) {
    const struct node *node = derivation->nodes.items[step < count ? step : 2 * count - 1 - step];
    struct activity *own = activity_of(derivation, node);
    for (int n = 0; n < max_int(node->arg_count, 2); n++) {
      const struct node *source = nth_influence(derivation, node, n);
      struct activity *other = source ? activity_of(derivation, source) : NULL;
      if (!other)
        continue;
      grew |= (other->is_varied && !own->is_varied) || (own->is_wanted && !other->is_wanted);
      own->is_varied |= other->is_varied;
      other->is_wanted |= own->is_wanted;
    }
  }
  return grew;
}

void find_activity(struct derivation *derivation, bool varies_all, bool wants_all) {
  struct survey survey = {derivation, INT_MAX};
  derivation->activities.arena = derivation->groups.arena = derivation->scratch;
  for (struct operand *x = derivation->xs.items; x < derivation->xs.items + derivation->xs.count; x++) {
    struct activity *activity = activity_of(derivation, x->node);
    activity->variable = activity->variable ? activity->variable : x;
    activity->is_varied |= varies_all || x->change;
    survey.eldest = min_int(survey.eldest, x->node->id);
  }
  struct node **roots = NEW(derivation->scratch, struct node *, derivation->ys.count);
  for (int n = 0; n < derivation->ys.count; n++) {
    roots[n] = derivation->ys.items[n].node;
    activity_of(derivation, roots[n])->is_wanted |= wants_all || derivation->ys.items[n].change;
  }
  rewrite_from(derivation, roots, derivation->ys.count, (struct rewrite){&survey, list_node, skip_elders});
  for (struct operand *x = derivation->xs.items; x < derivation->xs.items + derivation->xs.count; x++)
    x->is_reached = activity_of(derivation, x->node)->variable->is_reached;
  while (spread_activity(derivation))
    continue;
}

// Refusals

struct node *refuse(struct derivation *derivation, const char *fix, const char *format, ...) {
  if (derivation->refusal)
    return NULL;
  va_list arguments;
  va_start(arguments, format);
  derivation->refusal = arena_vprintf(derivation->builder->arena, format, arguments);
  va_end(arguments);
  derivation->fix = fix;
  return NULL;
}

const char *describe_place(struct derivation *derivation, const char *what, const struct node *node) {
  const struct site *site = node->site;
  if (!site || !site->count)
    return what;
  return arena_printf(derivation->builder->arena, "%s on line %d of %s",
                      site->in_library && site->op && site->op_place == 0 ? site->op->name : what, site->places[0].line,
                      path_name(site->places[0].source->path));
}

// Nodes

struct node *through_slope(struct derivation *derivation, struct node *node, int n, struct node *change) {
  struct node *slope = make_slope(derivation->builder, node, n);
  if (!slope)
    return refuse(derivation, "wrap it in frozen(), or give it a derivative with linearized_as",
                  "%s cannot be differentiated", describe_place(derivation, op_name(node->op), node));
  return (derivation->is_adjoint ? apply_slope_in_arm : apply_slope)(derivation->builder, change, slope);
}

struct node *make_same(struct builder *builder, const struct node *node, struct node **args) {
  struct node same = *node;
  same.args = args;
  same.label = (struct label){0}, same.mark = NULL, same.stands_for = NULL;
  same.is_quiet = true;
  for (int n = 0; n < node->arg_count; n++)
    for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
      if (!has_axis(&same, axis) && !has_axis(node->args[n], axis))
        same.location.on[axis] = args[n]->location.on[axis];
  return make_node(builder, same);
}

struct node *test_tie(struct builder *builder, struct node *extreme, struct node **share) {
  struct node *ties = make_binary(builder, OP_EQ, extreme->args[0], extreme), sum = *extreme;
  struct node *ones = make_choice(builder, ties, make_number(builder, 1), make_number(builder, 0));
  sum.fold = OP_ADD;
  *share = make_binary(builder, OP_DIV, make_number(builder, 1), make_same(builder, &sum, &ones));
  return ties;
}

struct node *name_change(struct derivation *derivation, struct node *change, const struct node *node,
                         const char *suffix) {
  struct builder *builder = derivation->builder;
  if (node->mark && !change->scope) {
    const struct node marked = {.op = OP_BROADCAST,
                                .location = change->location,
                                .arg_count = 1,
                                .args = &change,
                                .site = node->site,
                                .mark = node->mark,
                                .birth = builder->birth,
                                .is_derived = true};
    change = graph_add(builder->arena, &builder->graph, &marked);
  }
  const struct label label = node->input ? (struct label){node->input->name, .rank = 1} : node->label;
  if (label.text && change->is_derived && change->arg_count && label_beats(label, change->label))
    change->label = (struct label){arena_printf(builder->arena, "%s_%s", label.text, suffix), label.rank, label.origin,
                                   label.counters};
  return change;
}

// Scans and loops

struct scope *open_scope(struct derivation *derivation, const struct scope *parent, bool is_scan) {
  if (parent && parent->depth + 1 >= MAX_NESTING) {
    refuse(derivation,
           "nest fewer of them, or freeze an inner loop and give its result a derivative with linearized_as",
           "the scans and loops of this derivative would be nested deeper than the limit of %d", MAX_NESTING);
    parent = NULL;
  }
  return make_scope(derivation->builder, parent, is_scan);
}

struct node *add_state(struct builder *builder, struct scope *scope, struct node_list *states, struct node *initial,
                       struct label label) {
  scope->dimensions |= initial->dimensions;
  struct node *state = make_state(builder, scope, states->count, initial, label);
  PUSH(builder->arena, states, state);
  return state;
}

struct node *add_twin(struct derivation *derivation, struct map *scopes, const struct scope *outer, struct node *copy) {
  struct builder *builder = derivation->builder;
  struct scope **image = copy->own ? (struct scope **)map_at(scopes, &copy->own->number, sizeof(int)) : NULL;
  if (image && !*image) {
    const struct scope *around = group_of(derivation, copy->own)->scope;
    const struct scope *parent = around ? map_find(scopes, &around->number, sizeof(int)) : NULL;
    *image = open_scope(derivation, parent ? parent : outer, copy->own->is_scan);
    (*image)->dimensions = copy->own->dimensions, (*image)->extra_work = copy->own->extra_work;
  }
  copy->own = image ? *image : NULL;
  struct node *twin = graph_add(builder->arena, &builder->graph, copy);
  note_group(derivation, twin);
  return twin;
}
