#include "graph/walls.h"

// One axis of a graph, at one size.
struct line {
  struct arena *arena;
  const struct graph *graph;
  enum axis axis;
  int cells;
};

static int point_count(const struct line *line, const struct node *node) {
  return (int)graph_points(line->graph, node->location, line->axis, line->cells);
}

static bool is_along(const struct line *line, const struct node *node, enum op op) {
  return node->op == op && node->axis == line->axis;
}

// The point that a piece is meant for. It lies outside the axis if that is short.
static int point_of_piece(const struct node *node, int arg, int count) {
  return arg <= node->low_pieces ? arg - 1 : count - (arg - node->low_pieces);
}

static bool piece_applies(const struct node *node, int arg, int count) {
  const int point = point_of_piece(node, arg, count);
  return point >= 0 && point < count && piece_at(node, point, count) == arg;
}

// The part of a set at which a piecewise takes one of its operands.
static struct points served_by(const struct line *line, const struct node *node, int arg, struct points set) {
  const int count = point_count(line, node), point = point_of_piece(node, arg, count);
  if (arg == 0)
    return points_moved(line->arena, set, 0, piece_count(node, SIDE_LOW), count - 1 - piece_count(node, SIDE_HIGH));
  return piece_applies(node, arg, count) ? points_moved(line->arena, set, 0, point, point) : (struct points){0};
}

static struct points undefined_in(const struct line *line, const struct node *node, const struct points *undefined) {
  struct arena *arena = line->arena;
  if (is_along(line, node, OP_SHIFT)) {
    const int offset = shift_offset(node), last = point_count(line, node) - 1;
    const struct points beyond =
        points_union(arena, points_run(arena, 0, min_int(-offset - 1, last)),
                     points_run(arena, max_int(point_count(line, node->args[0]) - offset, 0), last));
    return points_union(arena, beyond, points_moved(arena, undefined[node->args[0]->id], -offset, 0, last));
  }
  struct points set = {0};
  for (int n = 0; n < node->arg_count; n++) {
    const struct points in_arg = undefined[node->args[n]->id];
    set = points_union(arena, set, is_along(line, node, OP_PIECEWISE) ? served_by(line, node, n, in_arg) : in_arg);
  }
  return set;
}

static struct points *undefined_points(const struct line *line) {
  struct points *undefined = NEW(line->arena, struct points, line->graph->nodes.count);
  for (int id = 0; id < line->graph->nodes.count; id++)
    undefined[id] = undefined_in(line, line->graph->nodes.items[id], undefined);
  return undefined;
}

// The size from which an axis behaves like the endless one on which the sets were found.
static int settled_size(const struct line *endless, const struct points *sets) {
  int depth = 0;
  for (int id = 0; id < endless->graph->nodes.count; id++) {
    const struct node *node = endless->graph->nodes.items[id];
    depth = max_int(depth, points_depth(sets[id], point_count(endless, node)));
    if (is_along(endless, node, OP_PIECEWISE))
      depth = max_int(depth, max_int(piece_count(node, SIDE_LOW), piece_count(node, SIDE_HIGH)));
  }
  return 2 * depth + 2;
}

// Follows an undefined point back to the shift that read beyond the wall.
static const struct node *find_culprit(const struct line *line, const struct points *undefined, const struct node *node,
                                       int point) {
  for (;;) {
    int arg = 0;
    if (is_along(line, node, OP_SHIFT)) {
      point += shift_offset(node);
      if (point < 0 || point >= point_count(line, node->args[0]))
        return node;
    } else if (is_along(line, node, OP_PIECEWISE)) {
      arg = piece_at(node, point, point_count(line, node));
    } else {
      while (!points_contain(undefined[node->args[arg]->id], point))
        arg++;
    }
    node = node->args[arg];
  }
}

static bool same_call(const struct site *a, const struct site *b) {
  const struct place first = a->places[a->op_place], second = b->places[b->op_place];
  return a->op == b->op && first.source == second.source && first.line == second.line;
}

static const char *advice_for(struct arena *arena, const struct operator_info *op, const char *side) {
  const char *advice = op && op->advice ? op->advice : "define the points at the SIDE with piecewise";
  struct text fix = {.arena = arena};
  for (const char *mark; (mark = strstr(advice, "SIDE")); advice = mark + strlen("SIDE")) {
    text_add_bytes(&fix, advice, (size_t)(mark - advice));
    text_add(&fix, side);
  }
  text_printf(&fix, "%s; or wrap the output in interior() to leave such points unwritten", advice);
  return text_string(&fix);
}

static bool report_undefined(struct context *context, const struct line *line, const struct points *undefined,
                             const struct output *output) {
  const struct points set = undefined[output->node->id];
  const int first = set.runs[0].first, last = set.runs[set.count - 1].last;
  const enum side side = first < ENDLESS / 2 ? SIDE_LOW : SIDE_HIGH;
  const struct site *site = find_culprit(line, undefined, output->node, side == SIDE_LOW ? first : last)->site;
  const bool both = side == SIDE_LOW && last > ENDLESS / 2 &&
                    same_call(site, find_culprit(line, undefined, output->node, last)->site);
  const char *wall = side_name(line->axis, side);
  const char *walls = both ? arena_printf(&context->arena, "%s and %s walls", wall, side_name(line->axis, SIDE_HIGH))
                           : arena_printf(&context->arena, "%s wall", wall);
  const struct site call = site_of_call(site);
  return report_error(context, &call, advice_for(&context->arena, site->op, wall),
                      "%s reads beyond the %s, so the output '%s' is undefined there",
                      site->op ? site->op->name : "shift", walls, output->name);
}

// What a set on the endless axis becomes on a real one, if each part stays with its wall.
static struct points fitted(const struct line *line, struct points endless, int count) {
  return points_union(line->arena, points_moved(line->arena, endless, 0, 0, count - 1),
                      points_moved(line->arena, endless, line->cells - ENDLESS, 0, count - 1));
}

static bool is_sound_at(const struct graph *graph, const struct walls *walls, enum axis axis, int cells) {
  struct arena scratch = {0};
  const struct line line = {&scratch, graph, axis, cells};
  const struct points *undefined = undefined_points(&line);
  bool sound = true;
  for (int n = 0; n < graph->output_count && sound; n++) {
    const struct node *node = graph->outputs[n].node;
    sound = points_equal(undefined[node->id], fitted(&line, walls->unwritten[n][axis], point_count(&line, node)));
  }
  arena_release(&scratch);
  return sound;
}

static bool has_pieces(const struct graph *graph, enum axis axis) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->op == OP_PIECEWISE && graph->nodes.items[id]->axis == axis)
      return true;
  return false;
}

static bool check_axis(struct context *context, const struct line *endless, struct walls *walls) {
  const struct graph *graph = endless->graph;
  const struct points *undefined = undefined_points(endless);
  for (int n = 0; n < graph->output_count; n++) {
    const struct points set = undefined[graph->outputs[n].node->id];
    if (set.count && !graph->outputs[n].interior)
      return report_undefined(context, endless, undefined, &graph->outputs[n]);
    walls->unwritten[n][endless->axis] = points_moved(&context->arena, set, 0, 0, ENDLESS);
  }
  // Only a piece can let one wall's formula meet the other wall.
  int least = has_pieces(graph, endless->axis) ? settled_size(endless, undefined) : 1;
  while (least > 1 && is_sound_at(graph, walls, endless->axis, least - 1))
    least--;
  walls->least_cells[endless->axis] = least;
  return true;
}

static bool check_reach(struct context *context, const struct line *line) {
  int(*reach)[2] = arena_alloc(line->arena, (size_t)line->graph->nodes.count, sizeof *reach);
  int most[2] = {0, 0};
  for (int id = 0; id < line->graph->nodes.count; id++) {
    const struct node *node = line->graph->nodes.items[id];
    const int offset = is_along(line, node, OP_SHIFT) ? shift_offset(node) : 0;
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
  return true;
}

bool check_walls(struct context *context, const struct graph *graph, struct walls *walls) {
  walls->unwritten = arena_alloc(&context->arena, (size_t)graph->output_count, sizeof *walls->unwritten);
  bool ok = true;
  FOR_EACH_AXIS (axis) {
    struct arena scratch = {0};
    const struct line endless = {&scratch, graph, axis, ENDLESS};
    walls->least_cells[axis] = 1;
    ok = ok && check_reach(context, &endless) && (graph->periodic[axis] || check_axis(context, &endless, walls));
    arena_release(&scratch);
  }
  return ok;
}

// Walks from the outputs to the inputs, and marks the pieces that serve a needed point.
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
