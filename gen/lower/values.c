// Turns nodes into values. The value of a node at an offset comes from a patch, a window or a buffer if the plan gave
// it one, and is otherwise built again from its operands at that offset. Each (node, point) is built once. Loads are
// clamped, not guarded, so any value may be computed at any slot: an undefined point holds rubbish that no store
// selects.
#include "lower/lowering.h"

#include <stdlib.h>

struct value *add_value(struct lowering *lowering, struct value value) {
  value.id = lowering->values.count;
  value.args = arena_copy(lowering->arena, value.args, (size_t)value.arg_count * sizeof(struct value *));
  const bool has_own_rank = value.kind == VALUE_GET || value.kind == VALUE_COLLECTIVE || value.kind == VALUE_RESULT;
  for (int n = 0; n < value.arg_count; n++) {
    const struct value *arg = value.args[n];
    if (arg->within && (!value.within || arg->within->depth > value.within->depth))
      value.within = arg->within;
    if (!has_own_rank && arg->rank > value.rank && !(is_buffer(arg) && value.kind != VALUE_STORE))
      value.rank = arg->rank;
    value.varies |= arg->varies;
    value.stage = max_int(value.stage, arg->stage);
  }
  const enum stage_kind kind = lowering->plan->stages.items[value.stage].kind;
  const bool is_swept_loop = value.block && value.block->kind == BLOCK_SWEPT_LOOP;
  value.stage += (kind == STAGE_OPEN || kind == STAGE_CLOSE) && !is_swept_loop; // only the loop itself is in those
  if (lowering->plan->stages.items[value.stage].kind == STAGE_ONCE && serial_axis(lowering->plan) != AXIS_COUNT)
    value.varies &= ~(1U << serial_axis(lowering->plan));
  value.is_trivial |= value.kind <= VALUE_NEIGHBOUR;
  struct value *copy = arena_copy(lowering->arena, &value, sizeof value);
  PUSH(lowering->arena, &lowering->values, copy);
  return copy;
}

struct value *add_operation(struct lowering *lowering, enum op op, struct value *a, struct value *b, struct value *c) {
  return add_value(lowering, (struct value){.kind = VALUE_OPERATION,
                                            .op = op,
                                            .is_test = op == OP_WHERE ? b && b->is_test : op_gives_test(op),
                                            .arg_count = op_arity(op),
                                            .args = (struct value *[]){a, b, c}});
}

static struct value *add_of(struct lowering *lowering, enum value_kind kind, struct value *value, enum rank rank) {
  return add_value(
      lowering, (struct value){.kind = kind, .rank = rank, .is_test = value->is_test, .arg_count = 1, .args = &value});
}

struct value *add_own_copy(struct lowering *lowering, struct value *value, enum rank rank) {
  return add_of(lowering, VALUE_COPY, value, rank);
}

enum rank column_rank(const struct lowering *lowering) {
  return shares_columns(lowering->plan) ? RANK_COLUMN : RANK_SLOT;
}

static enum rank rank_at(const struct lowering *lowering, const struct node *node, struct offset offset) {
  return node->location.on[AXIS_Z] == '-' || offset.anchor ? column_rank(lowering) : RANK_SLOT;
}

static unsigned variation_at(const struct lowering *lowering, const struct node *node, struct offset offset) {
  return lowering->plan->varies[node->id] & ~(offset.anchor ? 1U << AXIS_Z : 0);
}

void **entry_for(struct map *map, const struct node *node, struct point at) {
  const struct request request = {node->id, at};
  return map_at(map, &request, sizeof request);
}

struct value *read_node(struct lowering *lowering, const struct node *node, struct point at) {
  const struct plan *plan = lowering->plan;
  FOR_EACH_AXIS (axis) {
    at.offset.by[axis] = varies_along(plan, node, axis) ? at.offset.by[axis] : 0;
  }
  at.offset.anchor = varies_along(plan, node, AXIS_Z) ? at.offset.anchor : ANCHOR_SLOT;
  at.stage = variation_at(lowering, node, at.offset) >> serial_axis(plan) & 1 ? at.stage : 0;
  struct value *value = *entry_for(&lowering->built, node, at);
  if (!value)
    PUSH(lowering->scratch, &lowering->pending, (struct request){node->id, at});
  return value;
}

struct point end_point(const struct lowering *lowering, const struct node *node, enum side side, struct point from) {
  from.offset.anchor = side == SIDE_LOW ? ANCHOR_BOTTOM : ANCHOR_TOP;
  from.offset.by[AXIS_Z] =
      side == SIDE_LOW ? 0 : (int)graph_points(&lowering->plan->graph, node->location, AXIS_Z, 0) - 1;
  return from;
}

// If a local takes the field's name, the load can go by the script's other name for it, which is that of its origin.
static struct label label_of_load(struct arena *arena, const struct node *input) {
  return (struct label){name_at_index(arena, input->input->name, input->member), LOAD_RANK,
                        .origin = is_variable(input->label) ? input->label.origin : NULL};
}

static struct value *build_input(struct lowering *lowering, const struct node *node, struct point at,
                                 enum value_kind kind) {
  const struct argument *argument = find_argument(&lowering->kernel->interface, node->input->name);
  if (same_location(node->location, NOWHERE))
    return add_value(lowering, (struct value){.kind = VALUE_SCALAR, .field = node->input->name});
  // A loop over lanes would copy a profile to every column of a chunk.
  const bool is_trivial = lowering->plan->along[AXIS_Z].mapping == MAP_LOOPS && kind == VALUE_LOAD &&
                          rank_at(lowering, node, at.offset) == RANK_SLOT && (!argument || argument->role == TD_INPUT);
  return add_value(
      lowering, (struct value){.kind = kind,
                               .rank = rank_at(lowering, node, at.offset),
                               .is_trivial = is_trivial,
                               .varies = variation_at(lowering, node, at.offset),
                               .stage = at.stage,
                               .field = node->input->name,
                               .copy = node->member,
                               .location = node->location,
                               .access = argument ? argument->role : TD_INPUT,
                               .offset = at.offset,
                               .label = kind == VALUE_LOAD ? label_of_load(lowering->arena, node) : (struct label){0},
                               .label_offset = at.offset});
}

// A table that has none of the grid's axes is read wherever its indices are known.
static struct value *build_gather(struct lowering *lowering, const struct node *node, struct point at) {
  const struct input *table = node->table;
  struct value *indices[TD_MAX_RANK + 1];
  const int waiting = lowering->pending.count;
  for (int n = 0; n < node->arg_count; n++)
    indices[n] = read_node(lowering, node->args[n], at);
  if (lowering->pending.count > waiting)
    return NULL;
  struct value gather = {.kind = VALUE_GATHER,
                         .field = table->name,
                         .location = node->arg_count > table->format.rank ? moved_to(table->location, AXIS_Z, '-')
                                                                          : table->location,
                         .offset = at.offset,
                         .label = {table->name, .rank = POINTWISE_RANK},
                         .arg_count = node->arg_count,
                         .args = indices};
  FOR_EACH_AXIS (axis) {
    gather.offset.by[axis] += node->moved[axis];
    gather.varies |= gather.location.on[axis] == '-' ? 0 : variation_at(lowering, node, at.offset) & 1U << axis;
  }
  gather.rank = gather.varies >> AXIS_Z & 1               ? RANK_SLOT
                : same_location(gather.location, NOWHERE) ? RANK_UNIFORM
                                                          : column_rank(lowering);
  gather.stage = gather.varies >> serial_axis(lowering->plan) & 1 ? at.stage : 0;
  return add_value(lowering, gather);
}

// A buffer holds one column of a node, so each horizontal offset has its own.
static struct value *buffer_of(struct lowering *lowering, const struct node *node, struct offset offset) {
  const struct point home = {.offset.by = {offset.by[AXIS_X], offset.by[AXIS_Y], 0}};
  struct value **buffer = (struct value **)entry_for(&lowering->buffers, node, home);
  if (!*buffer && lowering->plan->storage[node->id] == STORAGE_STAGED)
    *buffer = build_input(lowering, node, home, VALUE_FETCH);
  struct value *own = *buffer ? NULL : read_node(lowering, node, home);
  if (own)
    *buffer = add_of(lowering, VALUE_PUT, own, RANK_SLOT);
  return *buffer;
}

static struct value *build_pick(struct lowering *lowering, const struct node *node, struct point at) {
  struct value *args[] = {buffer_of(lowering, indexed_by(node), at.offset), read_node(lowering, level_index(node), at)};
  if (!args[0] || !args[1])
    return NULL;
  return add_value(lowering, (struct value){.kind = VALUE_PICK,
                                            .rank = RANK_COLUMN,
                                            .is_test = is_test(node),
                                            .location = indexed_by(node)->location,
                                            .arg_count = 2,
                                            .args = args});
}

static struct value *build_get(struct lowering *lowering, const struct node *node, struct point at) {
  const struct offset offset = at.offset;
  struct value *buffer = buffer_of(lowering, node, offset);
  if (!buffer)
    return NULL;
  const bool is_input = buffer->kind == VALUE_FETCH;
  return add_value(lowering,
                   (struct value){.kind = VALUE_GET,
                                  .rank = rank_at(lowering, node, offset),
                                  .is_test = is_test(node),
                                  .arg_count = 1,
                                  .args = &buffer,
                                  .location = node->location,
                                  .offset = {{0, 0, offset.by[AXIS_Z]}, offset.anchor},
                                  .label = is_input ? label_of_load(lowering->arena, node) : (struct label){0},
                                  .label_offset = offset});
}

// Only a block that owns whole columns has their ends in its buffers. An input's are as quickly loaded.
static bool comes_from_buffer(const struct plan *plan, const struct node *node, struct offset offset) {
  const enum storage storage = plan->storage[node->id];
  if (offset.anchor)
    return storage == STORAGE_SHARED && shares_columns(plan);
  return storage == STORAGE_SHARED ? offset.by[AXIS_Z] != 0 : storage == STORAGE_STAGED;
}

// An index has no storage of its own, so it gets a copy.
static struct value *add_neighbour(struct lowering *lowering, struct value *value, enum axis axis, int by) {
  if (!value || !by || !(value->varies >> axis & 1))
    return value;
  struct offset offset = value->kind == VALUE_NEIGHBOUR ? value->offset : (struct offset){0};
  value = value->kind == VALUE_NEIGHBOUR ? value->args[0]
          : value->is_trivial            ? add_own_copy(lowering, value, RANK_SLOT)
                                         : value;
  offset.by[axis] += by;
  struct value *neighbour = add_of(lowering, VALUE_NEIGHBOUR, value, RANK_SLOT);
  neighbour->offset = offset;
  return neighbour;
}

static struct value *build_shift(struct lowering *lowering, const struct node *node, struct point at) {
  const int by = shift_offset(node);
  if (lowering->plan->along[node->axis].in_registers && abs(by) <= FARTHEST_IN_REGISTERS &&
      !(node->axis == AXIS_Z && at.offset.anchor))
    return add_neighbour(lowering, read_node(lowering, node->args[0], at), node->axis, by);
  at.offset.by[node->axis] += by;
  return read_node(lowering, node->args[0], at);
}

static struct value *build_pointwise(struct lowering *lowering, const struct node *node, struct point at) {
  struct value *args[3] = {0};
  const int waiting = lowering->pending.count;
  for (int n = 0; n < node->arg_count; n++)
    args[n] = read_node(lowering, node->args[n], at);
  return lowering->pending.count > waiting ? NULL : add_operation(lowering, node->op, args[0], args[1], args[2]);
}

// From its operands.
static struct value *compute(struct lowering *lowering, const struct node *node, struct point at) {
  switch (node->op) {
  case OP_CONSTANT:
    return add_value(lowering, (struct value){.kind = VALUE_CONSTANT,
                                              .constant = node->constant,
                                              .spelling = node->spelling,
                                              .is_test = is_test(node)});
  case OP_INPUT:
    return build_input(lowering, node, at, VALUE_LOAD);
  case OP_GATHER:
    return build_gather(lowering, node, at);
  case OP_AT:
    return build_pick(lowering, node, at);
  case OP_SIZE:
  case OP_ORDINAL:
    return add_value(lowering, (struct value){.kind = node->op == OP_SIZE ? VALUE_SIZE : VALUE_ORDINAL,
                                              .dimension = node->dimension,
                                              .copy = node->member});
  case OP_INDEX:
    return add_value(lowering, (struct value){.kind = VALUE_INDEX,
                                              .rank = rank_at(lowering, node, at.offset),
                                              .varies = variation_at(lowering, node, at.offset),
                                              .stage = at.stage,
                                              .axis = node->axis,
                                              .offset = at.offset});
  case OP_BROADCAST:
    return read_node(lowering, node->args[0], at);
  case OP_SHIFT:
    return build_shift(lowering, node, at);
  case OP_END:
    return read_node(lowering, node->args[0], end_point(lowering, node->args[0], node->side, at));
  case OP_PIECEWISE:
    return build_piecewise(lowering, node, at);
  case OP_REDUCE:
  case OP_PREFIX:
  case OP_SOLVE:
    return build_collective(lowering, node, at);
  case OP_STATE:
    return build_state(lowering, node, at);
  case OP_SCAN:
  case OP_LOOP:
    return build_block(lowering, node, at);
  case OP_RESULT:
    return build_result(lowering, node, at);
  default:
    return build_pointwise(lowering, node, at);
  }
}

// The offset along the serial axis at which a pass computes the node for this point. A scan's results go with it.
static int lead_of(const struct plan *plan, const struct node *node, struct point at) {
  const struct stage *pass = &plan->stages.items[at.stage];
  const enum axis axis = serial_axis(plan);
  const int source = node->op == OP_RESULT && node->args[0]->op == OP_SCAN ? node->args[0]->id : node->id;
  if (axis == AXIS_COUNT || (axis == AXIS_Z && at.offset.anchor))
    return 0;
  return pass->kind == STAGE_PASS && pass->has_window[source] ? pass->lead[source] : at.offset.by[axis];
}

// Whether a CPU's tile has the node in a plane, at a point near enough.
static bool is_in_plane(const struct plan *plan, const struct node *node, struct offset offset) {
  const int farthest = max_int(abs(offset.by[plan->order[0]]), abs(offset.by[plan->order[1]]));
  return plan->has_plane && plan->has_plane[node->id] && !offset.anchor && farthest && farthest <= FARTHEST_BUFFERED;
}

static struct value *read_plane(struct lowering *lowering, const struct node *node, struct point at) {
  const enum axis along = lowering->plan->order[0], rows = lowering->plan->order[1];
  const struct offset offset = at.offset;
  at.offset.by[along] = at.offset.by[rows] = 0;
  return add_neighbour(lowering, add_neighbour(lowering, read_node(lowering, node, at), along, offset.by[along]), rows,
                       offset.by[rows]);
}

// NULL if an operand has to be built first.
static struct value *build(struct lowering *lowering, const struct node *node, struct point at) {
  const struct plan *plan = lowering->plan;
  const enum axis serial = serial_axis(plan);
  // Under a far shift, a point beyond the wall may be needed, which a block that ends at the wall has no thread for.
  const bool is_far = at.offset.anchor || at.offset.by[plan->order[0]];
  if (plan->storage[node->id] == STORAGE_EXCHANGED && !at.is_own && !is_far) {
    at.is_own = true;
    struct value *own = read_node(lowering, node, at);
    return own && (own->varies & exchanged_axes(plan)) ? add_of(lowering, VALUE_EXCHANGE, own, RANK_SLOT) : own;
  }
  if (is_in_plane(plan, node, at.offset))
    return read_plane(lowering, node, at);
  const int lead = lead_of(plan, node, at);
  if (serial != AXIS_COUNT && at.offset.by[serial] != lead && !(serial == AXIS_Z && at.offset.anchor)) {
    const int by = at.offset.by[serial] - lead;
    at.offset.by[serial] = lead;
    return add_neighbour(lowering, read_node(lowering, node, at), serial, by);
  }
  at.is_own = false;
  const int first_new = lowering->values.count;
  struct value *value = is_streamed(lowering, node, at)            ? build_streamed(lowering, node, at)
                        : comes_from_buffer(plan, node, at.offset) ? build_get(lowering, node, at)
                                                                   : compute(lowering, node, at);
  if (value && value->id >= first_new && value->kind != VALUE_NEIGHBOUR)
    value->lead = lead;
  return value;
}

static bool is_here(struct offset offset) {
  return !offset.by[AXIS_X] && !offset.by[AXIS_Y] && !offset.by[AXIS_Z] && !offset.anchor;
}

// A neighbour from a buffer is better called q_m1 than by the library's name for it.
static void pass_label(const struct node *node, struct offset offset, struct value *value) {
  if (value->kind == VALUE_NEIGHBOUR || value->kind == VALUE_EXCHANGE || value->kind == VALUE_CONSTANT)
    return;
  const bool is_neighbour = value->kind == VALUE_GET || value->kind == VALUE_LOAD || value->kind == VALUE_RECALL;
  const bool moves = node->op == OP_SHIFT || node->op == OP_END;
  if (is_neighbour && (!moves || !is_here(offset) || is_here(value->offset) || !is_variable(node->label)))
    return;
  if (node->label.text && (is_neighbour || label_beats(node->label, value->label))) {
    value->label = node->label;
    value->label_offset = offset;
  }
}

// A load or a neighbour belongs to the line that first uses it.
static void pass_origin(const struct node *node, struct offset offset, struct value *value) {
  if (value->site || node->input || !node->site)
    return;
  value->site = node->site;
  value->birth = node->birth;
  value->origins = node->origins, value->view = node->view, value->point = offset;
  for (int n = 0; n < value->arg_count; n++)
    pass_origin(node, offset, value->args[n]);
}

static struct value *read_output(struct lowering *lowering, const struct node *output, struct point at) {
  read_node(lowering, output, at);
  while (lowering->pending.count && lowering->values.count <= MAX_VALUES) {
    const struct request request = lowering->pending.items[lowering->pending.count - 1];
    const struct node *node = lowering->plan->graph.nodes.items[request.node];
    struct value **place = (struct value **)entry_for(&lowering->built, node, request.at);
    if (!*place && (*place = build(lowering, node, request.at))) {
      pass_label(node, request.at.offset, *place);
      pass_origin(node, request.at.offset, *place);
    }
    if (*place)
      lowering->pending.count--;
  }
  return lowering->pending.count ? NULL : read_node(lowering, output, at);
}

static bool add_store(struct lowering *lowering, int n) {
  const struct plan *plan = lowering->plan;
  const struct output *output = &plan->graph.outputs[n];
  int stage = plan->store_stage[n];
  struct value *result = read_output(lowering, output->node, (struct point){.stage = stage}),
               *guard = store_guard(lowering, n);
  if (!result)
    return false;
  if (plan->is_staged && !output->total && output->node->location.on[AXIS_Z] != '-') {
    result = streams(plan) ? add_kept(lowering, result, stage) : add_of(lowering, VALUE_PUT, result, RANK_SLOT);
    result->label = (struct label){streams(plan) ? output->name : NULL, .rank = LOAD_RANK};
    stage = plan->stages.count - 1;
  }
  add_value(lowering, (struct value){.kind = VALUE_STORE,
                                     .rank = rank_at(lowering, output->node, (struct offset){0}),
                                     .varies = ALL_AXES,
                                     .stage = stage,
                                     .field = output->name,
                                     .copy = n / lowering->kernel->graph.output_count,
                                     .location = output->node->location,
                                     .access = find_argument(&lowering->kernel->interface, output->name)->role,
                                     .total = output->total,
                                     .site = output->site,
                                     .arg_count = guard ? 2 : 1,
                                     .args = (struct value *[]){result, guard}});
  return true;
}

bool lower_values(struct arena *arena, const struct compiled *kernel, struct values *values) {
  struct arena scratch = {0};
  struct lowering lowering = {.arena = arena,
                              .scratch = &scratch,
                              .kernel = kernel,
                              .plan = &kernel->plan,
                              .built.arena = &scratch,
                              .buffers.arena = &scratch,
                              .blocks.arena = &scratch,
                              .groups = groups_of_states(&scratch, &kernel->plan.graph)};
  bool fits = true;
  for (int n = 0; n < kernel->plan.graph.output_count && fits; n++)
    fits = add_store(&lowering, n);
  arena_release(&scratch);
  *values = lowering.values;
  return fits;
}
