#include "graph/build.h"

#include <assert.h>

struct builder start_graph(struct arena *arena, const struct graph *like) {
  return (struct builder){.arena = arena, .graph = graph_like(like), .merged.arena = arena};
}

// Returns the graph's node that equals this one, adding it if there is none. b + a finds a + b, and the operands keep
// the order of whichever came first.
static struct node *merge(struct builder *builder, const struct node *node) {
  enum { FIXED = 15 };
  uint64_t small[FIXED + 3] = {0};
  uint64_t *key = node->arg_count <= 3 ? small : NEW(builder->arena, uint64_t, FIXED + node->arg_count);
  key[0] = (uint64_t)node->op << 8 | node->type;
  if (node->op == OP_BY_OPTION || node->op == OP_SOLVED || node->op == OP_DEMAND)
    key[0] |= ((uint64_t)node->by << 2 | (uint64_t)node->is_dominant << 1 | node->is_interior) << 32;
  memcpy(&key[1], node->location.on, sizeof node->location.on);
  memcpy(&key[2], &node->constant, sizeof node->constant);
  const struct spelling *spelling = node->spelling;
  key[3] = spelling ? (uintptr_t)(spelling->name ? spelling->name : spelling->origin) : (uintptr_t)node->input;
  key[4] = (uint64_t)node->fold << 8 | (uint64_t)node->side << 4 | node->axis;
  key[5] = (uint64_t)node->half_cells;
  key[6] = (uint64_t)node->low_pieces;
  memcpy(&key[7], node->idle_pieces, sizeof node->idle_pieces);
  key[9] = (uint64_t)(node->own ? node->own->number : 0) << 32 | (uint64_t)node->member;
  key[10] = node->over;
  key[11] = (uint64_t)(node->dimension ? node->dimension->number : 0) << 1 | node->is_trusted;
  key[12] = (uintptr_t)node->table;
  memcpy(&key[13], node->moved, sizeof node->moved);
  const bool swap = is_commutative(node->op) && node->args[0]->id > node->args[1]->id;
  for (int n = 0; n < node->arg_count; n++)
    key[FIXED + n] = (uint64_t)node->args[swap ? 1 - n : n]->id;
  void **known = map_at(&builder->merged, key, (size_t)(FIXED + node->arg_count) * sizeof *key);
  if (!*known)
    *known = graph_add(builder->arena, &builder->graph, node);
  struct node *same = *known;
  if (node->birth < same->birth && node->site) {
    same->birth = node->birth;
    same->site = node->site;
  }
  return same;
}

struct node *add_copy(struct builder *builder, const struct node *node) {
  return builder->merges ? merge(builder, node) : graph_add(builder->arena, &builder->graph, node);
}

struct node *make_node(struct builder *builder, struct node node) {
  node.site = builder->site;
  node.birth = builder->birth;
  node.origins = builder->derives ? NULL : builder->origins;
  node.is_derived = builder->derives;
  return add_copy(builder, &node);
}

struct node *make_number(struct builder *builder, double number) {
  return merge(
      builder,
      &(struct node){.op = OP_CONSTANT, .location = NOWHERE, .constant = number, .is_derived = builder->derives});
}

struct node *make_truth(struct builder *builder, bool holds) {
  return merge(builder, &(struct node){.op = OP_CONSTANT, .type = TYPE_TEST, .location = NOWHERE, .constant = holds});
}

struct node *make_cell_count(struct builder *builder, enum axis axis) {
  const struct input *size = find_geometry((const char *[]){"_nx", "_ny", "_nz"}[axis]);
  return make_node(builder, (struct node){.op = OP_INPUT, .location = NOWHERE, .input = size});
}

struct node *make_input(struct builder *builder, const char *name, struct location location, struct format format) {
  struct input *input = NEW(builder->arena, struct input, 1);
  *input = (struct input){.name = name,
                          .kind = same_location(location, NOWHERE) && !format.rank ? INPUT_SCALAR : INPUT_FIELD,
                          .location = location,
                          .site = builder->site,
                          .format = format};
  return make_node(builder,
                   (struct node){.op = OP_INPUT, .location = location, .input = input, .over = dimensions_in(format)});
}

struct node *make_index(struct builder *builder, enum axis axis, char staggering) {
  return make_node(builder,
                   (struct node){.op = OP_INDEX, .location = moved_to(NOWHERE, axis, staggering), .axis = axis});
}

struct node *make_joined(struct builder *builder, struct node node, int count) {
  node.location = NOWHERE;
  for (int n = 0; n < count; n++)
    node.location = join_locations(node.location, node.args[n]->location);
  return make_node(builder, node);
}

struct node *make_pointwise(struct builder *builder, enum op op, struct node *a, struct node *b, struct node *c) {
  struct node *args[] = {a, b, c};
  const int count = c ? 3 : b ? 2 : 1;
  assert(count == op_arity(op));
  return make_joined(builder, (struct node){.op = op, .type = op_result_type(op), .arg_count = count, .args = args},
                     count);
}

struct node *make_binary(struct builder *builder, enum op op, struct node *a, struct node *b) {
  return make_pointwise(builder, op, a, b, NULL);
}

struct node *make_choice(struct builder *builder, struct node *test, struct node *chosen, struct node *otherwise) {
  if (!is_test(chosen))
    return make_pointwise(builder, OP_WHERE, test, chosen, otherwise);
  otherwise = make_pointwise(builder, OP_AND, make_pointwise(builder, OP_NOT, test, NULL, NULL), otherwise, NULL);
  return make_pointwise(builder, OP_OR, make_pointwise(builder, OP_AND, test, chosen, NULL), otherwise, NULL);
}

struct node *make_size(struct builder *builder, const struct dimension *dimension) {
  return make_node(builder, (struct node){.op = OP_SIZE, .location = NOWHERE, .dimension = dimension});
}

struct node *make_ordinal(struct builder *builder, const struct dimension *dimension) {
  return make_node(
      builder, (struct node){.op = OP_ORDINAL, .location = NOWHERE, .dimension = dimension, .over = set_of(dimension)});
}

struct node *make_at(struct builder *builder, struct node *value, struct node *level) {
  return make_node(builder,
                   (struct node){.op = OP_AT,
                                 .type = value->type,
                                 .location = join_locations(level->location, moved_to(value->location, AXIS_Z, '-')),
                                 .axis = AXIS_Z,
                                 .is_trusted = true,
                                 .arg_count = 2,
                                 .args = (struct node *[]){level, value}});
}

// Makes a node with one operand, and gives it that operand's type.
static struct node *make_unary(struct builder *builder, struct node node, struct node *value,
                               struct location location) {
  node.type = value->type;
  node.location = location;
  node.arg_count = 1;
  node.args = &value;
  return make_node(builder, node);
}

struct node *make_broadcast(struct builder *builder, struct node *value, struct location location) {
  return same_location(value->location, location)
             ? value
             : make_unary(builder, (struct node){.op = OP_BROADCAST}, value, location);
}

struct node *make_spread(struct builder *builder, struct node *value, dimension_set dimensions) {
  const struct node spread = {.op = OP_BROADCAST, .over = dimensions & ~value->dimensions};
  return spread.over ? make_unary(builder, spread, value, value->location) : value;
}

struct node *make_like(struct builder *builder, struct node *value, const struct node *model) {
  return make_spread(builder, make_broadcast(builder, value, join_locations(value->location, model->location)),
                     model->dimensions);
}

struct node *make_fold(struct builder *builder, struct node *value, const struct dimension *dimension, enum op fold) {
  return make_unary(builder,
                    (struct node){.op = OP_FOLD, .fold = fold, .dimension = dimension, .over = set_of(dimension)},
                    value, value->location);
}

struct node *make_shift(struct builder *builder, struct node *value, enum axis axis, int half_cells) {
  return make_unary(builder, (struct node){.op = OP_SHIFT, .axis = axis, .half_cells = half_cells}, value,
                    shifted_location(value->location, axis, half_cells));
}

struct node *make_piecewise(struct builder *builder, struct node *inner, enum axis axis, struct node *low,
                            struct node *high) {
  struct node *args[3] = {inner};
  struct node node = {
      .op = OP_PIECEWISE, .type = inner->type, .arg_count = 1, .args = args, .axis = axis, .low_pieces = low != NULL};
  if (low)
    args[node.arg_count++] = low;
  if (high)
    args[node.arg_count++] = high;
  return make_joined(builder, node, node.arg_count);
}

struct node *make_end(struct builder *builder, struct node *value, enum side side) {
  return make_unary(builder, (struct node){.op = OP_END, .axis = AXIS_Z, .side = side}, value,
                    moved_to(value->location, AXIS_Z, '-'));
}

struct node *make_reduction(struct builder *builder, struct node *value, enum op fold) {
  const enum side ground = builder->graph.is_mirrored ? SIDE_HIGH : SIDE_LOW;
  return make_unary(builder, (struct node){.op = OP_REDUCE, .axis = AXIS_Z, .side = ground, .fold = fold}, value,
                    moved_to(value->location, AXIS_Z, '-'));
}

struct scope *make_scope(struct builder *builder, const struct scope *parent, bool is_scan) {
  struct scope *scope = NEW(builder->arena, struct scope, 1);
  *scope = (struct scope){.number = ++builder->graph.last_scope,
                          .depth = parent ? parent->depth + 1 : 0,
                          .parent = parent,
                          .is_scan = is_scan};
  assert(scope->depth < MAX_SCOPE_DEPTH);
  return scope;
}

struct node *make_state(struct builder *builder, const struct scope *scope, int member, struct node *initial,
                        struct label label) {
  return make_unary(builder, (struct node){.op = OP_STATE, .own = scope, .member = member, .label = label}, initial,
                    initial->location);
}

// `turns` is NULL for a scan.
static struct node *make_group(struct builder *builder, struct node group, int count, struct node *const *states,
                               struct node *const *nexts, struct node *turns) {
  group.arg_count = 2 * count + (turns != NULL);
  group.args = NEW(builder->arena, struct node *, 2 * count + 1);
  group.own = states[0]->own;
  for (int n = 0; n < count; n++) {
    group.args[n] = states[n];
    group.args[count + n] = nexts[n];
  }
  group.args[count + count] = turns;
  return make_joined(builder, group, count);
}

struct node *make_scan(struct builder *builder, enum side start, int count, struct node *const *states,
                       struct node *const *nexts) {
  return make_group(builder, (struct node){.op = OP_SCAN, .axis = AXIS_Z, .side = start}, count, states, nexts, NULL);
}

struct node *make_loop(struct builder *builder, int count, struct node *const *states, struct node *const *nexts,
                       struct node *turns) {
  return make_group(builder, (struct node){.op = OP_LOOP}, count, states, nexts, turns);
}

struct node *make_result(struct builder *builder, struct node *group, int member) {
  const struct node *state = group->args[member];
  return make_node(builder, (struct node){.op = OP_RESULT,
                                          .type = state->type,
                                          .location = state->location,
                                          .arg_count = 1,
                                          .args = &group,
                                          .member = member});
}

struct node *offer_label(struct node *node, struct label label) {
  if (label_beats(label, node->label))
    node->label = label;
  return node;
}

struct node *offer_mark(struct node *node, const struct site *site) {
  struct node *value = node;
  while (site && (value->op == OP_SHIFT || value->op == OP_BROADCAST))
    value = value->args[0];
  if (!value->mark && value->arg_count && !same_location(value->location, NOWHERE))
    value->mark = site;
  return node;
}
