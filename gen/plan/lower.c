// Turns nodes into values. The value of a node at an offset comes from its buffer if the plan gave it one, and is
// otherwise built again from its operands at that offset. Each (node, offset) is built once. Loads are clamped, not
// guarded, so any value may be computed at any slot: an undefined point holds rubbish that no store selects.
#include "plan/program.h"

#include <assert.h>

struct request {
  int node, offset;
};

struct lowering {
  struct arena *arena, *scratch;
  const struct compiled *kernel;
  struct values values;
  struct map built;             // by request
  struct value **puts;          // by node
  LIST(struct request) pending; // our own stack, since graphs can be deep
};

static struct value *add(struct lowering *lowering, struct value value) {
  value.id = lowering->values.count;
  struct value *copy = arena_copy(lowering->arena, &value, sizeof value);
  PUSH(lowering->arena, &lowering->values, copy);
  return copy;
}

static struct value *add_operation(struct lowering *lowering, enum op op, struct value *a, struct value *b,
                                   struct value *c) {
  const bool is_test = op == OP_WHERE ? b && b->is_test : op_gives_test(op);
  return add(lowering,
             (struct value){
                 .kind = VALUE_OPERATION, .op = op, .is_test = is_test, .arg_count = op_arity(op), .args = {a, b, c}});
}

static struct value *add_place(struct lowering *lowering, enum axis axis, enum op comparison, struct bound bound) {
  return add(lowering,
             (struct value){.kind = VALUE_PLACE, .is_test = true, .axis = axis, .op = comparison, .bound = bound});
}

// The first may be NULL.
static struct value *join_places(struct lowering *lowering, enum op op, struct value *first, struct value *second) {
  if (!first)
    return second;
  struct value *both = add_operation(lowering, op, first, second, NULL);
  both->joins_places = true;
  return both;
}

static struct value **place_of(struct lowering *lowering, struct request request) {
  return (struct value **)map_at(&lowering->built, &request, sizeof request);
}

// The value if it has been built. Otherwise NULL, and it is built before the caller is tried again.
static struct value *read(struct lowering *lowering, const struct node *node, int offset) {
  const struct request request = {node->id, lowering->kernel->plan.varies_in_z[node->id] ? offset : 0};
  struct value *value = *place_of(lowering, request);
  if (!value)
    PUSH(lowering->scratch, &lowering->pending, request);
  return value;
}

// Whether a piece that keeps the first operand can, on a short column, shadow a real piece of the other wall.
static bool shadows(const struct lowering *lowering, const struct node *node, enum side side, int distance) {
  const struct compiled *kernel = lowering->kernel;
  const long long least = graph_points(&kernel->graph, node->location, AXIS_Z, kernel->walls.least_cells[AXIS_Z]);
  const enum side other = side == SIDE_LOW ? SIDE_HIGH : SIDE_LOW;
  for (int far = side == SIDE_LOW ? distance : distance + 1; far < piece_count(node, other); far++)
    if (piece(node, other, far) != node->args[0] && distance + far + 1 >= least)
      return true;
  return false;
}

struct choice {
  struct bound level;
  struct value *value;
};

// The pieces that can apply at some slot, in the order in which they win. Their values may not be built yet.
static int list_choices(struct lowering *lowering, const struct node *node, int offset, struct choice *choices) {
  int count = 0;
  for (int turn = 0; turn < 2 * node->arg_count; turn++) {
    const enum side side = turn % 2 ? SIDE_HIGH : SIDE_LOW;
    const int distance = turn / 2, from_cells = distance + offset + (node->location.on[AXIS_Z] == 'c');
    const bool is_beyond_wall = side == SIDE_LOW ? distance < offset : from_cells < 0; // where only a march has slots
    if (distance >= piece_count(node, side) || (is_beyond_wall && !lowering->kernel->plan.marches))
      continue;
    const bool is_idle = node->idle_pieces[side] >> distance & 1;
    if (is_idle || (piece(node, side, distance) == node->args[0] && !shadows(lowering, node, side, distance)))
      continue;
    const struct bound level =
        side == SIDE_LOW ? (struct bound){false, distance - offset} : (struct bound){true, -from_cells};
    choices[count++] = (struct choice){level, read(lowering, piece(node, side, distance), offset)};
  }
  return count;
}

// A role gives the operation a statement of its own. The choice is then between finished values, which compiles to a
// select; with the formulas inside it, it would be a branch that every warp with a wall takes both ways.
static struct value *with_role(struct value *value, const char *role) {
  if (value->kind == VALUE_OPERATION && !value->role)
    value->role = role;
  return value;
}

static struct value *build_piecewise(struct lowering *lowering, const struct node *node, int offset) {
  struct choice *choices = NEW(lowering->scratch, struct choice, node->arg_count);
  const int waiting = lowering->pending.count, count = list_choices(lowering, node, offset, choices);
  struct value *value = read(lowering, node->args[0], offset);
  if (lowering->pending.count > waiting)
    return NULL;
  for (int end = count, first; end > 0; end = first) {
    for (first = end - 1; first > 0 && choices[first - 1].value == choices[first].value;)
      first--;
    struct value *test = NULL;
    for (int n = first; n < end; n++)
      test = join_places(lowering, OP_OR, test, add_place(lowering, AXIS_Z, OP_EQ, choices[n].level));
    const char *side = side_name(AXIS_Z, choices[first].level.from_cells ? SIDE_HIGH : SIDE_LOW);
    value = add_operation(lowering, OP_WHERE, test, with_role(choices[first].value, side),
                          end == count ? with_role(value, "inner") : value);
  }
  return value;
}

static struct value *build_get(struct lowering *lowering, const struct node *node, int offset) {
  const int lead = lowering->kernel->plan.lead[node->id];
  struct value *own = read(lowering, node, lead), **put = &lowering->puts[node->id];
  if (!own)
    return NULL;
  if (!*put)
    *put = add(lowering, (struct value){.kind = VALUE_PUT, .arg_count = 1, .args = {own}});
  return add(lowering,
             (struct value){
                 .kind = VALUE_GET, .is_test = node->is_test, .arg_count = 1, .args = {*put}, .offset = offset - lead});
}

static struct value *build_pointwise(struct lowering *lowering, const struct node *node, int offset) {
  struct value *args[3] = {0};
  const int waiting = lowering->pending.count;
  for (int n = 0; n < node->arg_count; n++)
    args[n] = read(lowering, node->args[n], offset);
  return lowering->pending.count > waiting ? NULL : add_operation(lowering, node->op, args[0], args[1], args[2]);
}

static struct value *build_input(struct lowering *lowering, const struct node *node, int offset) {
  const struct argument *argument = find_argument(&lowering->kernel->interface, node->input->name);
  return add(lowering, (struct value){.kind = same_location(node->location, NOWHERE) ? VALUE_SCALAR : VALUE_LOAD,
                                      .field = node->input->name,
                                      .location = node->location,
                                      .may_be_overwritten = argument && (argument->role == TD_POINT_INPUT ||
                                                                         argument->role == TD_IN_PLACE),
                                      .offset = offset,
                                      .label = {node->input->name, 0},
                                      .label_offset = offset});
}

// NULL if an operand has to be built first.
static struct value *build(struct lowering *lowering, const struct node *node, int offset) {
  assert((node->op != OP_SHIFT && node->op != OP_PIECEWISE) || node->axis == AXIS_Z);
  const struct plan *plan = &lowering->kernel->plan;
  if (plan->storage[node->id] != STORAGE_INLINE && offset != plan->lead[node->id])
    return build_get(lowering, node, offset);
  switch (node->op) {
  case OP_CONSTANT:
    return add(lowering, (struct value){.kind = VALUE_CONSTANT, .constant = node->constant, .is_test = node->is_test});
  case OP_INPUT:
    return build_input(lowering, node, offset);
  case OP_INDEX:
    return add(lowering, (struct value){.kind = VALUE_INDEX, .axis = node->axis, .offset = offset});
  case OP_BROADCAST:
    return read(lowering, node->args[0], offset);
  case OP_SHIFT:
    return read(lowering, node->args[0], offset + shift_offset(node));
  case OP_PIECEWISE:
    return build_piecewise(lowering, node, offset);
  default:
    return build_pointwise(lowering, node, offset);
  }
}

// A neighbour from a buffer is better called q_m1 than by the library's name for it.
static void pass_label(const struct node *node, int offset, struct value *value) {
  const bool is_neighbour = value->kind == VALUE_GET || value->kind == VALUE_LOAD;
  if (is_neighbour && (node->op != OP_SHIFT || offset != 0 || value->offset == 0 || node->label.rank >= OPERATOR_RANK))
    return;
  if (node->label.text && (is_neighbour || label_beats(node->label, value->label))) {
    value->label = node->label;
    value->label_offset = offset;
  }
}

static struct value *read_output(struct lowering *lowering, const struct node *output) {
  read(lowering, output, 0);
  while (lowering->pending.count && lowering->values.count <= MAX_VALUES) {
    const struct request request = lowering->pending.items[lowering->pending.count - 1];
    const struct node *node = lowering->kernel->graph.nodes.items[request.node];
    struct value **place = place_of(lowering, request);
    if (!*place && (*place = build(lowering, node, request.offset)))
      pass_label(node, request.offset, *place);
    if (*place)
      lowering->pending.count--;
  }
  return lowering->pending.count ? NULL : read(lowering, output, 0);
}

static struct bound bound_of(int endless_point) {
  return endless_point < ENDLESS / 2 ? (struct bound){false, endless_point}
                                     : (struct bound){true, endless_point - ENDLESS};
}

static struct value *test_outside(struct lowering *lowering, enum axis axis, struct run run, int last_point) {
  if (run.first == 0)
    return add_place(lowering, axis, OP_GT, bound_of(run.last));
  if (run.last == last_point)
    return add_place(lowering, axis, OP_LT, bound_of(run.first));
  if (run.first == run.last)
    return add_place(lowering, axis, OP_NE, bound_of(run.first));
  struct value *before = add_place(lowering, axis, OP_LT, bound_of(run.first));
  return join_places(lowering, OP_OR, before, add_place(lowering, axis, OP_GT, bound_of(run.last)));
}

// The test that a slot holds a point of the output which is to be written, or NULL if every slot does.
static struct value *store_guard(struct lowering *lowering, int output) {
  const struct compiled *kernel = lowering->kernel;
  const struct location location = kernel->graph.outputs[output].node->location;
  struct value *guard = NULL;
  FOR_EACH_AXIS (axis) {
    const bool has_faces = axis == AXIS_Z ? kernel->plan.columns == COLUMN_FACES
                                          : kernel->interface.domain.on[axis] == 'f' && !kernel->graph.periodic[axis];
    const struct points unwritten = kernel->walls.unwritten[output][axis];
    const int last_point = (int)graph_points(&kernel->graph, location, axis, ENDLESS) - 1;
    for (int n = 0; n < unwritten.count; n++)
      guard = join_places(lowering, OP_AND, guard, test_outside(lowering, axis, unwritten.runs[n], last_point));
    if (location.on[axis] == '-' && kernel->interface.domain.on[axis] != '-')
      guard = join_places(lowering, OP_AND, guard, add_place(lowering, axis, OP_EQ, (struct bound){false, 0}));
    else if (location.on[axis] == 'c' && has_faces && !points_contain(unwritten, last_point))
      guard = join_places(lowering, OP_AND, guard, add_place(lowering, axis, OP_LT, (struct bound){true, 0}));
  }
  return guard;
}

bool lower_values(struct context *context, const struct compiled *kernel, struct values *values) {
  struct arena scratch = {0};
  struct lowering lowering = {.arena = &context->arena,
                              .scratch = &scratch,
                              .kernel = kernel,
                              .built.arena = &scratch,
                              .puts = NEW(&scratch, struct value *, kernel->graph.nodes.count)};
  bool fits = true;
  for (int n = 0; n < kernel->graph.output_count && fits; n++) {
    const struct output *output = &kernel->graph.outputs[n];
    struct value *result = read_output(&lowering, output->node), *guard = store_guard(&lowering, n);
    add(&lowering, (struct value){.kind = VALUE_STORE,
                                  .field = output->name,
                                  .location = output->node->location,
                                  .arg_count = guard ? 2 : 1,
                                  .args = {result, guard}});
    fits = result != NULL;
  }
  arena_release(&scratch);
  *values = lowering.values;
  return fits || report_error(context, kernel->site, "use the tile schedule, or split the work between several kernels",
                              "the kernel '%s' would need more than the limit of %d values", kernel->name, MAX_VALUES);
}
