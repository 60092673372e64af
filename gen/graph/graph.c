#include "graph/graph.h"

const char *side_name(enum axis axis, enum side side) {
  static const char *const names[AXIS_COUNT][2] = {{"west", "east"}, {"south", "north"}, {"bottom", "top"}};
  return names[axis][side];
}

bool parse_location(const char *string, struct location *location) {
  if (strlen(string) != AXIS_COUNT || strspn(string, "cf-") != AXIS_COUNT)
    return false;
  memcpy(location->on, string, sizeof location->on);
  return true;
}

struct location join_locations(struct location a, struct location b) {
  FOR_EACH_AXIS (axis) {
    if (a.on[axis] == '-')
      a.on[axis] = b.on[axis];
  }
  return a;
}

struct location shifted_location(struct location location, enum axis axis, int half_cells) {
  if (half_cells % 2 == 0 || location.on[axis] == '-')
    return location;
  return moved_to(location, axis, location.on[axis] == 'c' ? 'f' : 'c');
}

enum axis clashing_axis(struct location a, struct location b) {
  FOR_EACH_AXIS (axis) {
    if (a.on[axis] != b.on[axis] && a.on[axis] != '-' && b.on[axis] != '-')
      return axis;
  }
  return AXIS_COUNT;
}

const struct input *find_geometry(const char *name) {
  static const struct input parts[] = {
      {"x0", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_ORIGIN, .axis = AXIS_X},
      {"dx", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_SPACING, .axis = AXIS_X},
      {"inv_dx", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_INVERSE_SPACING, .axis = AXIS_X},
      {"y0", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_ORIGIN, .axis = AXIS_Y},
      {"dy", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_SPACING, .axis = AXIS_Y},
      {"inv_dy", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_INVERSE_SPACING, .axis = AXIS_Y},
      {"z_c", INPUT_GEOMETRY, {"--c"}, NULL, MEASURE_POSITION, .axis = AXIS_Z},
      {"z_f", INPUT_GEOMETRY, {"--f"}, NULL, MEASURE_POSITION, .axis = AXIS_Z},
      {"dz_c", INPUT_GEOMETRY, {"--c"}, NULL, MEASURE_SPACING, .axis = AXIS_Z},
      {"dz_f", INPUT_GEOMETRY, {"--f"}, NULL, MEASURE_SPACING, .axis = AXIS_Z},
      {"inv_dz_c", INPUT_GEOMETRY, {"--c"}, NULL, MEASURE_INVERSE_SPACING, .axis = AXIS_Z},
      {"inv_dz_f", INPUT_GEOMETRY, {"--f"}, NULL, MEASURE_INVERSE_SPACING, .axis = AXIS_Z},
      // A script may call a field nx, but no name of its own starts with _.
      {"_nx", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_SIZE, .axis = AXIS_X},
      {"_ny", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_SIZE, .axis = AXIS_Y},
      {"_nz", INPUT_GEOMETRY, {"---"}, NULL, MEASURE_SIZE, .axis = AXIS_Z},
  };
  for (int n = 0; n < COUNT_OF(parts); n++)
    if (equal(parts[n].name, name))
      return &parts[n];
  return NULL;
}

int points_shifted(char result, int half_cells) {
  return half_cells % 2 == 0 ? half_cells / 2 : (result == 'f' ? half_cells - 1 : half_cells + 1) / 2;
}

int shift_offset(const struct node *shift) {
  return points_shifted(shift->location.on[shift->axis], shift->half_cells);
}

int piece_count(const struct node *piecewise, enum side side) {
  return side == SIDE_LOW ? piecewise->low_pieces : piecewise->arg_count - 1 - piecewise->low_pieces;
}

struct node *piece(const struct node *piecewise, enum side side, int distance) {
  return piecewise->args[1 + (side == SIDE_LOW ? 0 : piecewise->low_pieces) + distance];
}

int piece_at(const struct node *piecewise, long long n, long long count) {
  const long long from_high = count - 1 - n;
  const bool low = n < piece_count(piecewise, SIDE_LOW), high = from_high < piece_count(piecewise, SIDE_HIGH);
  if (low && (!high || n < from_high || (n == from_high && piecewise->side == SIDE_LOW)))
    return 1 + (int)n;
  return high ? 1 + piecewise->low_pieces + (int)from_high : 0;
}

long long graph_points(const struct graph *graph, struct location location, enum axis axis, long long cells) {
  return location.on[axis] == '-' ? 1 : cells + (location.on[axis] == 'f' && !graph->periodic[axis]);
}

const struct node **groups_of_states(struct arena *arena, const struct graph *graph) {
  const struct node **groups = NEW(arena, const struct node *, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    for (int n = 0; is_group(graph->nodes.items[id]) && n < state_count(graph->nodes.items[id]); n++)
      groups[graph->nodes.items[id]->args[n]->id] = graph->nodes.items[id];
  return groups;
}

// The counter of a fold is the same at every level, and so suits any loop.
static bool states_differ_in_z(const struct node *loop) {
  const int first = loop->own && loop->own->folded;
  for (int n = first + 1; n < state_count(loop); n++)
    if ((loop->args[n]->location.on[AXIS_Z] == '-') != (loop->args[first]->location.on[AXIS_Z] == '-'))
      return true;
  return false;
}

bool is_scanned(const struct node *node) {
  for (const struct scope *scope = node->scope; scope; scope = scope->parent)
    if (scope->is_scan && (node->carried >> scope->depth & 1))
      return true;
  return false;
}

// An index takes the place of the dimension that it is for.
static void derive_dimensions(struct node *node) {
  const bool adds = node->op == OP_INPUT || node->op == OP_ORDINAL || node->op == OP_BROADCAST;
  node->dimensions = adds ? node->over : 0;
  node->entangled = node->carried_along = 0;
  for (int n = 0; n < node->arg_count; n++) {
    const struct node *arg = node->op == OP_RESULT ? node->args[0]->args[node->member] : node->args[n];
    node->dimensions |= arg->dimensions & ~crossed_dimensions(node, n);
    node->entangled |= arg->entangled & ~crossed_dimensions(node, n);
    node->carried_along |= node->args[n]->carried_along;
  }
  FOR_EACH_DIMENSION (number, is_indexing(node) ? node->over & indexed_by(node)->entangled : 0) {
    node->entangled |= node->args[place_among(node->over, number)]->dimensions;
  }
  if (node->op == OP_STATE || (node->op != OP_AT && op_reading(node->op) != READS_OWN_POINT))
    node->entangled = node->dimensions;
  dimension_set of_states = 0;
  for (const struct scope *scope = node->scope; scope; scope = scope->parent)
    of_states |= scope->dimensions;
  node->carried_along = node->op == OP_STATE ? node->dimensions : node->carried_along & of_states;
}

void derive_dependence(struct node *node) {
  const unsigned own = node->own ? 1U << node->own->depth : 0;
  unsigned carried = 0, mixed = 0;
  const struct scope *scope = node->own;
  node->has_heights = is_vertical_geometry(node);
  for (int n = 0; n < node->arg_count; n++) {
    const struct node *arg = node->args[n];
    carried |= arg->carried;
    mixed |= arg->mixed;
    node->has_heights |= arg->has_heights;
    if (arg->scope && (!scope || arg->scope->depth > scope->depth))
      scope = arg->scope;
  }
  carried = node->op == OP_STATE ? carried | own : carried & ~own;
  while (scope && !(carried >> scope->depth & 1))
    scope = scope->parent;
  node->scope = scope;
  node->carried = (uint16_t)carried;
  const enum reading reading = op_reading(node->op);
  node->needs_column = node->op == OP_LOOP ? (mixed & own) || (states_differ_in_z(node) && !is_scanned(node))
                                           : reading == READS_BEFORE || reading == READS_ALL;
  const unsigned moved = node->op == OP_AT                                  ? indexed_by(node)->carried
                         : node->needs_column || reading != READS_OWN_POINT ? carried
                                                                            : 0;
  node->mixed = (uint16_t)((mixed | moved) & carried);
  derive_dimensions(node);
  if (node->op == OP_DEMAND)
    node->has_heights = false, node->dimensions = node->entangled = node->carried_along = 0;
}

struct node *graph_add(struct arena *arena, struct graph *graph, const struct node *node) {
  struct node *copy = arena_copy(arena, node, sizeof *node);
  copy->args = arena_copy(arena, node->args, (size_t)node->arg_count * sizeof(struct node *));
  copy->id = graph->nodes.count;
  derive_dependence(copy);
  graph->last_scope = max_int(graph->last_scope, node->own ? node->own->number : 0);
  PUSH(arena, &graph->nodes, copy);
  return copy;
}
