#include "graph/defined.h"

#include "graph/rewrite.h"
#include "graph/undefined.h"

// The points along one axis at which a defined_or takes its fallback.
struct gap {
  struct points endless;
  int depth[2];     // by side: how many wall pieces would cover those points
  bool needs_tests; // pieces would be wrong at some size
  LIST(struct odd_size {
    int cells;
    struct points points;
  })
  odd_sizes; // the sizes at which the points differ from those of the endless axis
};

struct resolver {
  struct builder builder;
  struct gap **gaps; // by node, and then by axis
};

// The point on an axis of that many cells that is as far from its wall as `point` is on the endless axis.
static int near_its_wall(int point, int cells) { return point < ENDLESS / 2 ? point : point - ENDLESS + cells; }

static void note_endless(const struct line *line, const struct node *node, struct points set, struct gap *gap) {
  gap->endless = points_moved(line->arena, set, 0, 0, ENDLESS);
  for (const struct run *run = set.runs; run < set.runs + set.count; run++) {
    if (run->first < ENDLESS / 2)
      gap->depth[SIDE_LOW] = run->last + 1;
    else
      gap->depth[SIDE_HIGH] = max_int(gap->depth[SIDE_HIGH], point_count(line, node) - run->first);
  }
  gap->needs_tests = max_int(gap->depth[SIDE_LOW], gap->depth[SIDE_HIGH]) > MAX_PIECES || !has_axis(node, line->axis);
}

// Whether the wall piece at that distance from a wall is the fallback.
static bool is_filled(const struct gap *gap, int endless_count, enum side side, int distance) {
  return points_contain(gap->endless, side == SIDE_LOW ? distance : endless_count - 1 - distance);
}

// Whether wall pieces give the fallback at all the points of the set. On a short axis they may not: a piece that keeps
// the value can hide a piece of the other wall that is the fallback.
static bool pieces_give(const struct line *line, const struct node *node, const struct gap *gap, struct points set) {
  const int count = point_count(line, node), low = gap->depth[SIDE_LOW];
  const struct node pieces = {.arg_count = 1 + low + gap->depth[SIDE_HIGH], .low_pieces = low};
  for (const struct run *run = set.runs; run < set.runs + set.count; run++)
    for (int point = run->first; point <= run->last; point++) {
      const int arg = piece_at(&pieces, point, count);
      if (!is_filled(gap, count - line->cells + ENDLESS, arg > low ? SIDE_HIGH : SIDE_LOW,
                     arg - 1 - (arg > low ? low : 0)))
        return false;
    }
  return true;
}

static void note_size(struct arena *arena, const struct line *line, const struct node *node, struct points set,
                      struct gap *gap) {
  struct points expected = {0};
  for (const struct run *run = gap->endless.runs; run < gap->endless.runs + gap->endless.count; run++) {
    const int first = max_int(near_its_wall(run->first, line->cells), 0);
    const int last = min_int(near_its_wall(run->last, line->cells), point_count(line, node) - 1);
    expected = points_union(line->arena, expected, points_run(line->arena, first, last));
  }
  if (!points_equal(set, expected))
    PUSH(arena, &gap->odd_sizes, (struct odd_size){line->cells, points_moved(arena, set, 0, 0, ENDLESS)});
  gap->needs_tests = gap->needs_tests || gap->odd_sizes.count || !pieces_give(line, node, gap, set);
}

static void find_gaps(struct arena *arena, const struct graph *graph, enum axis axis, int least, struct gap **gaps) {
  struct line line = {arena, graph, axis, ENDLESS};
  struct undefined undefined = find_undefined(&line);
  const int settled = settled_size(&line, undefined.sets);
  for (int id = 0; id < graph->nodes.count; id++)
    if (gaps[id])
      note_endless(&line, graph->nodes.items[id], replaced_points(&line, &undefined, graph->nodes.items[id]),
                   &gaps[id][axis]);
  for (int cells = least; cells < settled; cells++) {
    struct arena scratch = {0};
    line = (struct line){&scratch, graph, axis, cells};
    undefined = find_undefined(&line);
    for (int id = 0; id < graph->nodes.count; id++)
      if (gaps[id])
        note_size(arena, &line, graph->nodes.items[id], replaced_points(&line, &undefined, graph->nodes.items[id]),
                  &gaps[id][axis]);
    arena_release(&scratch);
  }
}

static struct node *fill_by_pieces(struct builder *builder, const struct node *node, const struct gap *gap,
                                   enum axis axis, struct node *value) {
  struct node *args[1 + 2 * MAX_PIECES] = {value};
  struct node pieces = {.op = OP_PIECEWISE,
                        .location = node->location,
                        .axis = axis,
                        .low_pieces = gap->depth[SIDE_LOW],
                        .arg_count = 1,
                        .args = args};
  const int count = (int)graph_points(&builder->graph, node->location, axis, ENDLESS);
  for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
    for (int distance = 0; distance < gap->depth[side]; distance++)
      args[pieces.arg_count++] = is_filled(gap, count, side, distance) ? node->args[1] : value;
  return make_node(builder, pieces);
}

static struct node *make_point(struct builder *builder, enum axis axis, int point) {
  struct node *number = make_number(builder, near_its_wall(point, 0));
  return point < ENDLESS / 2 ? number : make_binary(builder, OP_ADD, make_cell_count(builder, axis), number);
}

static struct node *test_points(struct builder *builder, const struct node *node, enum axis axis, struct points set) {
  struct node *test = make_truth(builder, set.count && !has_axis(node, axis));
  for (int n = 0; n < set.count && has_axis(node, axis); n++) {
    struct node *index = make_index(builder, axis, node->location.on[axis]);
    struct node *from = make_binary(builder, OP_GE, index, make_point(builder, axis, set.runs[n].first));
    struct node *within = make_binary(builder, OP_AND, from,
                                      make_binary(builder, OP_LE, index, make_point(builder, axis, set.runs[n].last)));
    test = n ? make_binary(builder, OP_OR, test, within) : within;
  }
  return test;
}

static struct node *fill_by_tests(struct builder *builder, const struct node *node, const struct gap *gap,
                                  enum axis axis, struct node *value) {
  struct node *test = test_points(builder, node, axis, gap->endless);
  for (const struct odd_size *odd = gap->odd_sizes.items; odd < gap->odd_sizes.items + gap->odd_sizes.count; odd++) {
    struct node *is_that_size =
        make_binary(builder, OP_EQ, make_cell_count(builder, axis), make_number(builder, odd->cells));
    test = make_choice(builder, is_that_size, test_points(builder, node, axis, odd->points), test);
  }
  return make_choice(builder, test, node->args[1], value);
}

static struct node *resolve_node(void *pass, struct original original, struct node *copy) {
  struct resolver *resolver = pass;
  const struct gap *gaps = resolver->gaps[original.node->id];
  for (enum axis axis = AXIS_X; axis < AXIS_COUNT && gaps; axis++)
    if (gaps[axis].endless.count || gaps[axis].odd_sizes.count)
      copy->args[0] = (gaps[axis].needs_tests ? fill_by_tests : fill_by_pieces)(&resolver->builder, copy, &gaps[axis],
                                                                                axis, copy->args[0]);
  if (gaps || copy->op == OP_SOUND)
    copy->op = OP_BROADCAST, copy->arg_count = 1, copy->over = original.node->dimensions;
  return add_copy(&resolver->builder, copy);
}

struct graph resolve_defined(struct arena *arena, const struct graph *graph, const struct walls *walls) {
  bool has_any = false;
  for (int id = 0; id < graph->nodes.count; id++)
    has_any |= graph->nodes.items[id]->op == OP_DEFINED_OR || graph->nodes.items[id]->op == OP_SOUND;
  if (!has_any)
    return *graph;
  struct arena scratch = {0};
  struct resolver resolver = {start_graph(arena, graph), NEW(&scratch, struct gap *, graph->nodes.count)};
  for (int id = 0; id < graph->nodes.count; id++)
    resolver.gaps[id] = graph->nodes.items[id]->op == OP_DEFINED_OR ? NEW(&scratch, struct gap, AXIS_COUNT) : NULL;
  FOR_EACH_AXIS (axis) {
    if (has_walls(graph, axis))
      find_gaps(&scratch, graph, axis, walls->least_cells[axis], resolver.gaps);
  }
  rewrite_graph(&resolver.builder, graph, (struct rewrite){.pass = &resolver, .rule = resolve_node});
  arena_release(&scratch);
  return resolver.builder.graph;
}
