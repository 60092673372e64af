// The part of the lowering that tests where a slot is: for the pieces of a piecewise, and for the guard of a store.
#include "lower/lowering.h"

static struct value *add_place(struct lowering *lowering, enum axis axis, enum op comparison, struct bound bound) {
  return add_value(lowering, (struct value){.kind = VALUE_PLACE,
                                            .rank = axis == AXIS_Z ? RANK_SLOT : column_rank(lowering),
                                            .is_test = true,
                                            .varies = 1U << axis,
                                            .stage = axis == serial_axis(lowering->plan) ? lowering->stage : 0,
                                            .axis = axis,
                                            .op = comparison,
                                            .bound = bound});
}

// The first may be NULL.
static struct value *join_places(struct lowering *lowering, enum op op, struct value *first, struct value *second) {
  if (!first)
    return second;
  struct value *both = add_operation(lowering, op, first, second, NULL);
  both->is_trivial = true;
  both->axis = second->axis;
  both->tests_cells = second->tests_cells;
  return both;
}

// Whether a piece that keeps the first operand can, on a short axis, shadow a real piece of the other wall.
static bool shadows(const struct lowering *lowering, const struct node *node, enum side side, int distance) {
  const struct compiled *kernel = lowering->kernel;
  const long long least =
      graph_points(&kernel->graph, node->location, node->axis, kernel->walls.least_cells[node->axis]);
  const enum side other = other_side(side);
  for (int far = side == node->side ? distance : distance + 1; far < piece_count(node, other); far++)
    if (piece(node, other, far) != node->args[0] && distance + far + 1 >= least)
      return true;
  return false;
}

enum chance { NEVER, SOMETIMES, ALWAYS };

// Whether the index that an offset counts from can equal the bound.
static enum chance chance_of(const struct lowering *lowering, enum axis axis, enum anchor anchor, struct bound bound) {
  const struct compiled *kernel = lowering->kernel;
  if (!anchor) {
    const bool is_beyond_wall = bound.from_cells ? bound.offset > 0 : bound.offset < 0;
    const struct axis_plan *along = &lowering->plan->along[axis];
    return is_beyond_wall && along->mapping != MAP_SERIAL && !along->in_registers ? NEVER : SOMETIMES;
  }
  if (bound.from_cells == (anchor == ANCHOR_TOP))
    return bound.offset == 0 ? ALWAYS : NEVER;
  return (bound.from_cells ? -bound.offset : bound.offset) >= kernel->walls.least_cells[AXIS_Z] ? SOMETIMES : NEVER;
}

// At one end of a column, only a short column has a piece of the other.
static struct value *test_equal(struct lowering *lowering, enum axis axis, enum anchor anchor, struct bound bound) {
  if (!anchor)
    return add_place(lowering, axis, OP_EQ, bound);
  struct value *test =
      add_place(lowering, axis, OP_EQ, (struct bound){false, bound.from_cells ? -bound.offset : bound.offset});
  test->tests_cells = true;
  test->rank = column_rank(lowering);
  test->varies = test->stage = 0;
  return test;
}

struct choice {
  struct bound index;
  struct value *value;
};

struct choices {
  struct choice *items; // in the order in which they win
  int count;
  const struct node *otherwise;
};

// The pieces that can apply at some slot. Their values may not be built yet.
static struct choices list_choices(struct lowering *lowering, const struct node *node, struct point at,
                                   enum anchor anchor) {
  struct choices choices = {NEW(lowering->scratch, struct choice, node->arg_count), 0, node->args[0]};
  for (int turn = 0; turn < 2 * node->arg_count; turn++) {
    const enum side side = turn % 2 ? other_side(node->side) : node->side;
    const int distance = turn / 2, by = at.offset.by[node->axis];
    if (distance >= piece_count(node, side) || (node->idle_pieces[side] >> distance & 1) ||
        (piece(node, side, distance) == node->args[0] && !shadows(lowering, node, side, distance)))
      continue;
    const struct bound index = side == SIDE_LOW
                                   ? (struct bound){false, distance - by}
                                   : (struct bound){true, -(distance + by + (node->location.on[node->axis] == 'c'))};
    const enum chance chance = chance_of(lowering, node->axis, anchor, index);
    if (chance == ALWAYS) {
      choices.otherwise = piece(node, side, distance);
      break;
    }
    if (chance == SOMETIMES)
      choices.items[choices.count++] = (struct choice){index, read_node(lowering, piece(node, side, distance), at)};
  }
  return choices;
}

// A role gives the operation a statement of its own. The choice is then between finished values, which compiles to a
// select; with the formulas inside it, it would be a branch that every warp with a wall takes both ways.
static struct value *with_role(struct value *value, const char *role) {
  const bool is_another_wall =
      value->role && !equal(value->role, role) && !equal(value->role, "inner") && !equal(role, "inner");
  if (value->kind == VALUE_OPERATION && (!value->role || is_another_wall))
    value->role = is_another_wall ? "wall" : role;
  return value;
}

// Several pieces may share their work. One test for all their points lets that stand in one branch.
static struct value *add_gate(struct lowering *lowering, const struct node *node, struct choices choices,
                              struct value *chosen, struct value *inner) {
  struct value *near = NULL;
  for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
    for (int n = choices.count - 1; n >= 0; n--)
      if (choices.items[n].index.from_cells == side) {
        near = join_places(lowering, OP_OR, near,
                           add_place(lowering, node->axis, side == SIDE_LOW ? OP_LE : OP_GE, choices.items[n].index));
        break;
      }
  struct value *gate = add_operation(lowering, OP_WHERE, near, chosen, inner);
  gate->is_gate = true;
  return gate;
}

struct value *build_piecewise(struct lowering *lowering, const struct node *node, struct point at) {
  const enum anchor anchor = node->axis == AXIS_Z ? at.offset.anchor : ANCHOR_SLOT;
  const int waiting = lowering->pending.count;
  const struct choices choices = list_choices(lowering, node, at, anchor);
  const struct choice *items = choices.items;
  struct value *const inner = read_node(lowering, choices.otherwise, at), *value = inner;
  if (lowering->pending.count > waiting)
    return NULL;
  lowering->stage = at.stage;
  for (int end = choices.count, first; end > 0; end = first) {
    for (first = end - 1; first > 0 && items[first - 1].value == items[first].value;)
      first--;
    struct value *test = NULL;
    for (int n = first; n < end; n++) {
      test = join_places(lowering, OP_OR, test, test_equal(lowering, node->axis, anchor, items[n].index));
      with_role(items[n].value,
                wall_name(&lowering->plan->graph, node->axis, items[n].index.from_cells ? SIDE_HIGH : SIDE_LOW));
    }
    value = add_operation(lowering, OP_WHERE, test, items[first].value,
                          end == choices.count ? with_role(value, "inner") : value);
  }
  const bool has_several = value != inner && value->args[2] != inner;
  return has_several && !anchor && lowering->plan->along[node->axis].has_rare_walls
             ? add_gate(lowering, node, choices, value, inner)
             : value;
}

struct value *test_end(struct lowering *lowering, const struct node *node, enum side side, struct point at) {
  const int by = at.offset.by[AXIS_Z], last = side == SIDE_HIGH && node->location.on[AXIS_Z] == 'c';
  lowering->stage = at.stage;
  return add_place(lowering, AXIS_Z, OP_EQ, (struct bound){side == SIDE_HIGH, -by - last});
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

static struct value *test_window(struct lowering *lowering, enum axis axis, enum side side) {
  struct value *test =
      add_place(lowering, axis, side == SIDE_LOW ? OP_GE : OP_LT, (struct bound){side == SIDE_HIGH, 0});
  test->tests_window = true;
  return test;
}

struct value *store_guard(struct lowering *lowering, int copy_of_output) {
  const struct compiled *kernel = lowering->kernel;
  const int output = copy_of_output % kernel->graph.output_count;
  const struct location location = kernel->graph.outputs[output].node->location;
  struct value *guard = NULL;
  lowering->stage = lowering->plan->store_stage[copy_of_output];
  FOR_EACH_AXIS (axis) {
    const struct axis_plan *along = &lowering->plan->along[axis];
    const bool has_faces = along->has_faces, has_others = kernel->interface.domain.on[axis] != '-' && !along->is_whole;
    const struct points unwritten = kernel->walls.unwritten[output][axis];
    const int last_point = (int)graph_points(&kernel->graph, location, axis, ENDLESS) - 1;
    for (int n = 0; n < unwritten.count; n++)
      guard = join_places(lowering, OP_AND, guard, test_outside(lowering, axis, unwritten.runs[n], last_point));
    if (location.on[axis] == '-' && has_others)
      guard = join_places(lowering, OP_AND, guard, add_place(lowering, axis, OP_EQ, (struct bound){false, 0}));
    else if (location.on[axis] == 'c' && has_faces && !points_contain(unwritten, last_point))
      guard = join_places(lowering, OP_AND, guard, add_place(lowering, axis, OP_LT, (struct bound){true, 0}));
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH && is_masked(kernel, &kernel->graph.outputs[output], axis);
         side++)
      guard = join_places(lowering, OP_AND, guard, test_window(lowering, axis, side));
  }
  return guard;
}
