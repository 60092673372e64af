#include "graph/levels.h"

#include "graph/rewrite.h"

struct keeper {
  struct builder builder;
  const int *extra;
  bool has_column_loop;
};

bool reads_ends_of_columns(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (reads_from_end(graph->nodes.items[id], AXIS_Z))
      return true;
  return false;
}

static struct node *own_end(struct keeper *keeper, struct node *value, enum side side) {
  const int by = side == SIDE_LOW ? keeper->extra[side] : -keeper->extra[side];
  return make_end(&keeper->builder, by ? make_shift(&keeper->builder, value, AXIS_Z, 2 * by) : value, side);
}

// The sum, minimum or maximum over the levels from one end of the domain to another. The two ends may be the same.
static struct node *fold_between(struct keeper *keeper, struct node *value, enum op fold, enum side from,
                                 enum side to) {
  struct builder *builder = &keeper->builder;
  struct node *k = make_index(builder, AXIS_Z, value->location.on[AXIS_Z]);
  struct node *is_above = make_pointwise(builder, OP_GE, k, own_end(keeper, k, from), NULL);
  struct node *is_below = make_pointwise(builder, OP_LE, k, own_end(keeper, k, to), NULL);
  struct node *is_between = make_pointwise(builder, OP_AND, is_above, is_below, NULL);
  struct node *neutral = make_number(builder, fold == OP_ADD ? -0.0 : empty_fold(fold));
  return make_reduction(builder, make_pointwise(builder, OP_WHERE, is_between, value, neutral), fold);
}

// The result of a loop over whole columns cannot be shifted along an axis with a halo. So in a graph with such a loop,
// a maximum over just one level takes the place of an OP_END.
static struct node *keep_node(void *pass, struct original original, struct node *copy) {
  struct keeper *keeper = pass;
  struct node *image = copy->op == OP_REDUCE     ? fold_between(keeper, copy->args[0], copy->fold, SIDE_LOW, SIDE_HIGH)
                       : copy->op != OP_END      ? add_copy(&keeper->builder, copy)
                       : keeper->has_column_loop ? fold_between(keeper, copy->args[0], OP_MAX, copy->side, copy->side)
                                                 : own_end(keeper, copy->args[0], copy->side);
  return offer_label(image, original.node->label);
}

struct graph keep_to_own_levels(struct arena *arena, const struct graph *graph, const int extra[2]) {
  struct keeper keeper = {.builder = start_graph(arena, graph), .extra = extra};
  keeper.builder.merges = true;
  for (int id = 0; id < graph->nodes.count; id++)
    keeper.has_column_loop |= graph->nodes.items[id]->op == OP_LOOP && graph->nodes.items[id]->needs_column;
  rewrite_graph(&keeper.builder, graph, (struct rewrite){.pass = &keeper, .rule = keep_node});
  return prune_graph(arena, &keeper.builder.graph);
}
