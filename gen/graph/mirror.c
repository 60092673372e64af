#include "graph/mirror.h"

#include "graph/rewrite.h"

// The shift that does the same in a mirrored graph. A periodic axis has no top face, so face n is still the physically
// lower face of center n, and now lies on its high side.
static int mirrored_shift(const struct graph *graph, const struct node *operand, int half_cells) {
  const bool is_skewed = graph->periodic[AXIS_Z] && half_cells % 2;
  return -half_cells + (!is_skewed ? 0 : operand->location.on[AXIS_Z] == 'c' ? 2 : -2);
}

struct node *make_shift_up(struct builder *builder, struct node *value, int half_cells) {
  const struct graph *graph = &builder->graph;
  return make_shift(builder, value, AXIS_Z, graph->is_mirrored ? mirrored_shift(graph, value, half_cells) : half_cells);
}

// The index counted from the other end of z, for the points at that location.
static struct node *from_other_end(struct builder *builder, struct node *index, struct location location) {
  struct node *last = make_cell_count(builder, AXIS_Z);
  if (graph_points(&builder->graph, location, AXIS_Z, 0) == 0)
    last = make_pointwise(builder, OP_SUB, last, make_number(builder, 1), NULL);
  return make_pointwise(builder, OP_SUB, last, index, NULL);
}

static void exchange_walls(struct arena *arena, struct node *piecewise) {
  const struct node old = *piecewise;
  piecewise->args = NEW(arena, struct node *, old.arg_count);
  piecewise->args[0] = old.args[0];
  piecewise->low_pieces = piece_count(&old, SIDE_HIGH);
  piecewise->arg_count = 1;
  for (int side = SIDE_HIGH; side >= SIDE_LOW; side--) {
    piecewise->idle_pieces[other_side((enum side)side)] = old.idle_pieces[side];
    for (int distance = 0; distance < piece_count(&old, (enum side)side); distance++)
      piecewise->args[piecewise->arg_count++] = piece(&old, (enum side)side, distance);
  }
}

static struct node *mirror_node(void *pass, struct original original, struct node *copy) {
  struct builder *builder = pass;
  struct node **args = copy->args;
  // Where the script itself counts from the top, as in nz - 1 - k_c, the two reversals cancel.
  if (copy->op == OP_SUB && original.node->args[1]->op == OP_INDEX && args[1]->op == OP_SUB &&
      args[1]->args[0] == args[0])
    return args[1]->args[1];
  if (copy->axis != AXIS_Z)
    return add_copy(builder, copy);
  switch (copy->op) {
  case OP_INDEX:
    copy->label.text = NULL;
    return offer_label(from_other_end(builder, add_copy(builder, copy), copy->location), original.node->label);
  case OP_SHIFT:
    copy->half_cells = mirrored_shift(&builder->graph, args[0], copy->half_cells);
    break;
  case OP_PIECEWISE:
    exchange_walls(builder->arena, copy);
    copy->side = other_side(copy->side);
    break;
  case OP_SOLVE:
    copy->args = (struct node *[]){args[2], args[1], args[0], args[3]};
    return add_copy(builder, copy);
  case OP_AT: {
    struct node *level = level_index(copy);
    level = copy->is_trusted ? level : make_pointwise(builder, OP_FLOOR, level, NULL, NULL);
    args[copy->arg_count - 2] = from_other_end(builder, level, indexed_by(copy)->location);
    break;
  }
  default:
    copy->side = other_side(copy->side);
  }
  return add_copy(builder, copy);
}

static struct points mirrored_points(struct arena *arena, struct points set, int last) {
  struct run *runs = NEW(arena, struct run, set.count);
  for (int n = 0; n < set.count; n++)
    runs[set.count - 1 - n] = (struct run){last - set.runs[n].last, last - set.runs[n].first};
  return (struct points){runs, set.count};
}

void mirror_levels(struct arena *arena, struct graph *graph, struct walls *walls) {
  struct arena scratch = {0};
  struct builder builder = start_graph(&scratch, graph);
  builder.merges = builder.graph.is_mirrored = true;
  rewrite_graph(&builder, graph, (struct rewrite){.pass = &builder, .rule = mirror_node});
  *graph = prune_graph(arena, &builder.graph);
  arena_release(&scratch);
  for (int n = 0; n < graph->output_count; n++) {
    const int last = (int)graph_points(graph, graph->outputs[n].node->location, AXIS_Z, ENDLESS) - 1;
    walls->unwritten[n][AXIS_Z] = mirrored_points(arena, walls->unwritten[n][AXIS_Z], last);
  }
}
