// A state's undefined points depend on those of its next value, so the walk over the graph repeats until no set grows.
#include "graph/undefined.h"

struct carried_sets {
  struct points inherited;
  struct culprit culprit; // the cause of the first undefined points that the state inherited
  int growths;
};

// The point that a wall piece is meant for. On a short axis, that point may lie outside the axis.
static int point_of_piece(const struct node *node, int arg, int count) {
  return arg <= node->low_pieces ? arg - 1 : count - (arg - node->low_pieces);
}

struct points served_by(const struct line *line, const struct node *node, int arg, struct points set) {
  const int count = point_count(line, node), point = point_of_piece(node, arg, count);
  if (arg == 0)
    return points_moved(line->arena, set, 0, piece_count(node, SIDE_LOW), count - 1 - piece_count(node, SIDE_HIGH));
  const bool applies = point >= 0 && point < count && piece_at(node, point, count) == arg;
  return applies ? points_moved(line->arena, set, 0, point, point) : (struct points){0};
}

// The points of a node that a scan from one wall reaches after the first point of the set.
static struct points downstream(const struct line *line, const struct node *node, struct points set, enum side from) {
  if (set.count == 0)
    return set;
  return from == SIDE_LOW ? points_run(line->arena, set.runs[0].first + 1, point_count(line, node) - 1)
                          : points_run(line->arena, 0, set.runs[set.count - 1].last - 1);
}

static bool climbs(const struct line *line, const struct node *group) {
  return group->op == OP_SCAN && line->axis == AXIS_Z;
}

// The points of a node that are undefined through its operand `arg`, given that operand's undefined set.
static struct points through(const struct line *line, const struct node *node, int arg, struct points set) {
  struct arena *arena = line->arena;
  const struct node *operand = node->args[arg];
  const enum reading reading = reading_of(node, arg, line->axis);
  if (reading == READS_NEIGHBOUR) {
    const int offset = shift_offset(node), last = point_count(line, node) - 1;
    const struct points beyond = points_union(arena, points_run(arena, 0, min_int(-offset - 1, last)),
                                              points_run(arena, max_int(point_count(line, operand) - offset, 0), last));
    return points_union(arena, beyond, points_moved(arena, set, -offset, 0, last));
  }
  if (set.count == 0)
    return set;
  if (reading == READS_END)
    return points_run(arena, 0, points_contain(set, end_point(line, operand, node->side)) - 1);
  if (reading == READS_BEFORE) // center n lies on the high side of face n
    return downstream(line, node, points_moved(arena, set, node->side == SIDE_HIGH, 0, ENDLESS), node->side);
  if (reading == READS_ALL || operand->location.on[line->axis] == '-')
    set = all_points(line, node);
  return is_along(line, node, OP_PIECEWISE) ? served_by(line, node, arg, set) : set;
}

struct points replaced_points(const struct line *line, const struct undefined *undefined, const struct node *node) {
  return through(line, node, 0, undefined->sets[node->args[0]->id]);
}

// The index of the first operand whose undefined points spread to the node. OP_DEFINED_OR hides those of operand 0.
static int first_passed(const struct node *node) { return node->op == OP_DEFINED_OR; }

// The points at which a state is undefined through its initial value. A scan reads that value only at its first level.
static struct points from_initial(const struct line *line, const struct undefined *undefined,
                                  const struct node *state) {
  const struct node *group = undefined->groups[state->id];
  const int first = end_point(line, state, group->side);
  const struct points set = undefined->sets[state->args[0]->id];
  return climbs(line, group) ? points_moved(line->arena, set, 0, first, first) : set;
}

static struct points undefined_in(const struct line *line, const struct undefined *undefined, const struct node *node) {
  struct arena *arena = line->arena;
  const struct points *sets = undefined->sets;
  if (node->op == OP_STATE)
    return points_union(arena, from_initial(line, undefined, node), undefined->carried[node->id].inherited);
  if (node->op == OP_RESULT) {
    const struct node *group = node->args[0];
    const struct points next = sets[next_state(group, node->member)->id];
    return group->op == OP_SCAN ? next : points_union(arena, next, sets[group->args[node->member]->id]);
  }
  struct points set = {0};
  if (is_group(node) || node->op == OP_SOUND || node->op == OP_DEMAND)
    return set;
  for (int n = first_passed(node); n < node->arg_count; n++)
    set = points_union(arena, set, through(line, node, n, sets[node->args[n]->id]));
  return set;
}

// Passes the undefined points of each next value on to its state. Returns whether any state's set grew.
static bool carry(const struct line *line, struct undefined *undefined, const struct node *group) {
  bool grew = false;
  for (int n = 0; n < state_count(group); n++) {
    const struct node *state = group->args[n], *next = next_state(group, n);
    struct carried_sets *carried = &undefined->carried[state->id];
    const struct points set = undefined->sets[next->id], old = undefined->sets[state->id];
    const struct points inherited = climbs(line, group) ? downstream(line, state, set, group->side) : set;
    if (points_equal(points_union(line->arena, old, inherited), old))
      continue;
    if (carried->growths++ == 0)
      carried->culprit = find_culprit(line, undefined, next, set.runs[0].first);
    carried->inherited = points_union(line->arena, carried->inherited, inherited);
    if (group->op == OP_LOOP && carried->growths > state_count(group) + 2 * MAX_NESTING)
      undefined->spreading = state;
    grew = true;
  }
  return grew;
}

struct undefined find_undefined(const struct line *line) {
  const struct graph *graph = line->graph;
  struct undefined undefined = {.sets = NEW(line->arena, struct points, graph->nodes.count),
                                .carried = NEW(line->arena, struct carried_sets, graph->nodes.count),
                                .groups = groups_of_states(line->arena, graph)};
  for (bool grew = true; grew && !undefined.spreading;) {
    grew = false;
    for (int id = 0; id < graph->nodes.count; id++) {
      undefined.sets[id] = undefined_in(line, &undefined, graph->nodes.items[id]);
      grew |= is_group(graph->nodes.items[id]) && carry(line, &undefined, graph->nodes.items[id]);
    }
  }
  return undefined;
}

int settled_size(const struct line *endless, const struct points *sets) {
  int depth = 0;
  for (int id = 0; id < endless->graph->nodes.count; id++) {
    const struct node *node = endless->graph->nodes.items[id];
    depth = max_int(depth, points_depth(sets[id], point_count(endless, node)));
    if (is_along(endless, node, OP_PIECEWISE))
      depth = max_int(depth, max_int(piece_count(node, SIDE_LOW), piece_count(node, SIDE_HIGH)));
  }
  return 2 * depth + 2;
}

// Returns the operand that makes a node undefined at a point, and changes `point` to the point of that operand.
static const struct node *blame_operand(const struct line *line, const struct points *sets, const struct node *node,
                                        int *point) {
  if (node->op == OP_RESULT) {
    const struct node *next = next_state(node->args[0], node->member);
    return points_contain(sets[next->id], *point) ? next : node->args[0]->args[node->member];
  }
  int arg = first_passed(node);
  while (!points_contain(through(line, node, arg, sets[node->args[arg]->id]), *point))
    arg++;
  const struct node *operand = node->args[arg];
  if (reading_along(node, line->axis) == READS_END)
    *point = end_point(line, operand, node->side);
  else if (reading_of(node, arg, line->axis) >= READS_END || operand->location.on[line->axis] == '-')
    *point = sets[operand->id].runs[0].first;
  return operand;
}

struct culprit find_culprit(const struct line *line, const struct undefined *undefined, const struct node *node,
                            int point) {
  const struct trail *trail = NULL, **end = &trail;
  for (;;) {
    struct trail *step = arena_copy(line->arena, &(struct trail){node, point, NULL}, sizeof *step);
    *end = step;
    end = &step->next;
    if (is_along(line, node, OP_SHIFT)) {
      point += shift_offset(node);
      if (point < 0 || point >= point_count(line, node->args[0]))
        return (struct culprit){node, point < 0 ? SIDE_LOW : SIDE_HIGH, trail};
      node = node->args[0];
    } else if (node->op == OP_STATE && !points_contain(from_initial(line, undefined, node), point)) {
      const struct culprit inherited = undefined->carried[node->id].culprit;
      *end = inherited.trail;
      return (struct culprit){inherited.shift, inherited.side, trail};
    } else {
      node = blame_operand(line, undefined->sets, node, &point);
    }
  }
}
