#include "graph/walls.h"

#include "graph/blame.h"

static bool check_output(struct context *context, const struct line *endless, const struct undefined *undefined,
                         const struct output *output) {
  const struct points set = undefined->sets[output->node->id];
  const bool pervades = is_pervasive(endless, undefined, output->node);
  if (!pervades && (set.count == 0 || output->interior))
    return true;
  return report_undefined(context, endless, undefined, output->node,
                          arena_printf(&context->arena, "the output '%s' is undefined%s", output->name,
                                       output->total ? ""
                                       : pervades    ? " throughout the column"
                                                     : " there"),
                          pervades        ? ""
                          : output->total ? "; or reduce over the interior(), which leaves such points out"
                                          : "; or wrap the output in interior() to leave such points unwritten");
}

static bool check_demand(struct context *context, const struct line *endless, const struct undefined *undefined,
                         const struct node *demand) {
  const struct node *value = demand->args[0];
  const struct points set = undefined->sets[value->id];
  const bool pervades = is_pervasive(endless, undefined, value);
  return (!pervades && (set.count == 0 || demand->is_interior)) ||
         report_undefined(context, endless, undefined, value,
                          pervades ? "an argument of vjp is undefined throughout the column"
                                   : "an argument of vjp is undefined there",
                          pervades ? "" : "; or give vjp the interior(), to leave such points out");
}

// Maps a set from the endless axis to a real one, keeping each point at its distance from the nearer wall.
static struct points fitted(const struct line *line, struct points endless, int count) {
  return points_union(line->arena, points_moved(line->arena, endless, 0, 0, count - 1),
                      points_moved(line->arena, endless, line->cells - ENDLESS, 0, count - 1));
}

static bool keeps_pattern(const struct line *line, const struct points *sets, const struct points *endless,
                          const struct node *node) {
  return points_equal(sets[node->id], fitted(line, endless[node->id], point_count(line, node)));
}

// The name of an output whose undefined points at this size differ from those on the endless axis, or NULL. If it is
// the operand of an OP_DEMAND that differs, the first output is named.
static const char *unsound_at(const struct graph *graph, const struct points *endless, enum axis axis, int cells) {
  struct arena scratch = {0};
  const struct line line = {&scratch, graph, axis, cells};
  const struct undefined undefined = find_undefined(&line);
  const char *unsound = NULL;
  for (int n = 0; n < graph->output_count && !unsound; n++)
    if (undefined.spreading || !keeps_pattern(&line, undefined.sets, endless, graph->outputs[n].node))
      unsound = graph->outputs[n].name;
  for (int id = 0; id < graph->nodes.count && !unsound; id++)
    if (graph->nodes.items[id]->op == OP_DEMAND &&
        !keeps_pattern(&line, undefined.sets, endless, graph->nodes.items[id]->args[0]))
      unsound = graph->outputs[0].name;
  arena_release(&scratch);
  return unsound;
}

static bool has_pieces(const struct graph *graph, enum axis axis) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->op == OP_PIECEWISE && graph->nodes.items[id]->axis == axis)
      return true;
  return false;
}

static bool has_ends(const struct graph *graph, enum axis axis) {
  for (int id = 0; id < graph->nodes.count; id++)
    if ((graph->nodes.items[id]->op == OP_END || graph->nodes.items[id]->op == OP_SCAN) &&
        graph->nodes.items[id]->axis == axis)
      return true;
  return false;
}

static bool check_axis(struct context *context, const struct line *endless, struct walls *walls) {
  const struct graph *graph = endless->graph;
  const struct undefined undefined = find_undefined(endless);
  if (undefined.spreading)
    return report_undefined(context, endless, &undefined, undefined.spreading,
                            "more of a state of iterate is undefined after every turn", "");
  for (int n = 0; n < graph->output_count; n++) {
    if (!check_output(context, endless, &undefined, &graph->outputs[n]))
      return false;
    walls->unwritten[n][endless->axis] =
        points_moved(&context->arena, undefined.sets[graph->outputs[n].node->id], 0, 0, ENDLESS);
  }
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->op == OP_DEMAND && !check_demand(context, endless, &undefined, graph->nodes.items[id]))
      return false;
  // The formulas of the two walls can meet only through a wall piece, or through a node that reads one end of a column.
  const bool walls_meet = has_pieces(graph, endless->axis) || has_ends(graph, endless->axis);
  int least = walls_meet ? settled_size(endless, undefined.sets) : 1;
  while (least > 1 && !(walls->least_for[endless->axis] = unsound_at(graph, undefined.sets, endless->axis, least - 1)))
    least--;
  walls->least_cells[endless->axis] = least;
  return true;
}

static bool check_reach(struct context *context, const struct line *line, struct walls *walls) {
  int(*reach)[2] = arena_alloc(line->arena, (size_t)line->graph->nodes.count, sizeof *reach);
  int most[2] = {0, 0};
  for (int id = 0; id < line->graph->nodes.count; id++) {
    const struct node *node = line->graph->nodes.items[id];
    const int offset = offset_along(node, line->axis);
    for (int n = 0; n < node->arg_count; n++) {
      reach[id][SIDE_LOW] = max_int(reach[id][SIDE_LOW], reach[node->args[n]->id][SIDE_LOW] + max_int(-offset, 0));
      reach[id][SIDE_HIGH] = max_int(reach[id][SIDE_HIGH], reach[node->args[n]->id][SIDE_HIGH] + max_int(offset, 0));
    }
    most[SIDE_LOW] = max_int(most[SIDE_LOW], reach[id][SIDE_LOW]);
    most[SIDE_HIGH] = max_int(most[SIDE_HIGH], reach[id][SIDE_HIGH]);
    if (most[SIDE_LOW] + most[SIDE_HIGH] > MAX_REACH)
      return report_error(context, node->site, "split the work between several kernels",
                          "nested stencils span more than the limit of %d points along %c", MAX_REACH,
                          axis_letter(line->axis));
  }
  walls->reach[line->axis] = max_int(most[SIDE_LOW], most[SIDE_HIGH]);
  return true;
}

bool check_walls(struct context *context, const struct graph *graph, struct walls *walls) {
  walls->unwritten = arena_alloc(&context->arena, (size_t)graph->output_count, sizeof *walls->unwritten);
  bool ok = true;
  FOR_EACH_AXIS (axis) {
    struct arena scratch = {0};
    const struct line endless = {&scratch, graph, axis, ENDLESS};
    walls->least_cells[axis] = 1;
    ok = ok && check_reach(context, &endless, walls) &&
         (!has_walls(graph, axis) || check_axis(context, &endless, walls));
    arena_release(&scratch);
  }
  return ok;
}

// Walks from the outputs to the inputs, and returns the needed points of each node. Marks the wall pieces that give a
// needed point.
static struct points *needed_points(const struct line *line, const struct walls *walls, bool **needed) {
  const struct graph *graph = line->graph;
  struct arena *arena = line->arena;
  struct points *sets = NEW(arena, struct points, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++) {
    const struct node *node = graph->outputs[n].node;
    const int count = point_count(line, node);
    const struct points unwritten = fitted(line, walls->unwritten[n][line->axis], count);
    for (int gap = 0, first = 0; gap <= unwritten.count; gap++) {
      const int last = gap < unwritten.count ? unwritten.runs[gap].first - 1 : count - 1;
      sets[node->id] = points_union(arena, sets[node->id], points_run(arena, first, last));
      first = gap < unwritten.count ? unwritten.runs[gap].last + 1 : count;
    }
  }
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++) {
      struct points set = sets[id];
      if (is_along(line, node, OP_SHIFT))
        set = points_moved(arena, set, shift_offset(node), 0, point_count(line, node->args[0]) - 1);
      if (is_along(line, node, OP_PIECEWISE)) {
        set = served_by(line, node, n, set);
        needed[id][n] |= set.count > 0;
      }
      if (is_along(line, node, OP_END))
        set = points_run(arena, end_point(line, node->args[0], node->side), end_point(line, node->args[0], node->side));
      if (node->needs_column || is_group(node))
        set = all_points(line, node->args[n]);
      if (node->args[n]->location.on[line->axis] != '-')
        sets[node->args[n]->id] = points_union(arena, sets[node->args[n]->id], set);
    }
  }
  return sets;
}

bool **needed_pieces(struct arena *arena, const struct graph *graph, const struct walls *walls) {
  bool **needed = NEW(arena, bool *, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    if (graph->nodes.items[id]->op == OP_PIECEWISE) {
      needed[id] = NEW(arena, bool, graph->nodes.items[id]->arg_count);
      needed[id][0] = true;
    }
  }
  FOR_EACH_AXIS (axis) {
    if (!has_pieces(graph, axis))
      continue;
    struct arena scratch = {0};
    struct line line = {&scratch, graph, axis, ENDLESS};
    const int settled = settled_size(&line, needed_points(&line, walls, needed));
    for (line.cells = walls->least_cells[axis]; line.cells < settled; line.cells++) {
      arena_release(&scratch);
      needed_points(&line, walls, needed);
    }
    arena_release(&scratch);
  }
  return needed;
}
