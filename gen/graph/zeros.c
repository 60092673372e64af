#include "graph/zeros.h"

#include "graph/rewrite.h"

#include <math.h>

// What is known of a value at all its points. A divisor is finite and not 0.
enum size { SIZE_UNKNOWN, SIZE_FINITE, SIZE_DIVISOR };

struct folder {
  struct builder builder;
  enum size *sizes; // by old node
};

static enum size size_of_input(const struct graph *graph, const struct node *node) {
  const struct input *input = node->input;
  if (!is_geometry(node))
    return input->format.type == STORED_I32 || input->format.type == STORED_U8 ? SIZE_FINITE : SIZE_UNKNOWN;
  if (graph->heights_vary && is_vertical_geometry(node)) // on land they may hold anything
    return SIZE_UNKNOWN;
  return input->measure == MEASURE_SPACING || input->measure == MEASURE_INVERSE_SPACING ? SIZE_DIVISOR : SIZE_FINITE;
}

// A shift may give any value beyond a wall, so its size is unknown.
static enum size size_of(const struct folder *folder, const struct node *node) {
  enum size least = SIZE_DIVISOR;
  for (int n = node->op == OP_WHERE; n < node->arg_count; n++)
    least = (enum size)min_int((int)least, (int)folder->sizes[node->args[n]->id]);
  switch (node->op) {
  case OP_CONSTANT: {
    const double number = folder->builder.graph.is_single ? (float)node->constant : node->constant;
    return !isfinite(number) ? SIZE_UNKNOWN : number == 0 ? SIZE_FINITE : SIZE_DIVISOR;
  }
  case OP_INPUT:
    return size_of_input(&folder->builder.graph, node);
  case OP_DIV:
    return folder->sizes[node->args[1]->id] == SIZE_DIVISOR ? least : SIZE_UNKNOWN;
  case OP_BROADCAST:
  case OP_NEG:
  case OP_MUL:
  case OP_WHERE:
    return least;
  case OP_ADD:
  case OP_SUB:
  case OP_INDEX:
  case OP_ORDINAL:
  case OP_SIZE:
    return least ? SIZE_FINITE : SIZE_UNKNOWN;
  default:
    return SIZE_UNKNOWN;
  }
}

// Whether the node is the constant 0, perhaps inside broadcasts and the results of make_probed.
static bool is_zero(const struct node *node) {
  while (node->op == OP_BROADCAST ||
         (node->op == OP_WHERE && node->args[0]->op == OP_CONSTANT && node->args[0]->constant != 0))
    node = node->args[node->op == OP_WHERE];
  return equals_number(node, 0);
}

static bool are_zero(const struct node *node, int first) {
  for (int n = first; n < node->arg_count; n++)
    if (!is_zero(node->args[n]))
      return false;
  return true;
}

// A simpler form of a derived node that has 0 as an operand, or NULL.
static struct node *without_zeros(struct builder *builder, const struct node *node) {
  struct node *const *args = node->args;
  switch (node->op) {
  case OP_ADD:
  case OP_SUB:
    return is_zero(args[1])     ? args[0]
           : !is_zero(args[0])  ? NULL
           : node->op == OP_ADD ? args[1]
                                : make_pointwise(builder, OP_NEG, args[1], NULL, NULL);
  case OP_WHERE:
    return args[0]->op != OP_CONSTANT && are_zero(node, 1) ? make_number(builder, 0) : NULL;
  case OP_PICK:
  case OP_AT:
    return is_zero(indexed_by(node)) ? make_number(builder, 0) : NULL;
  case OP_NEG:
  case OP_SHIFT:
  case OP_PIECEWISE:
  case OP_DEFINED_OR:
  case OP_SOUND:
  case OP_END:
  case OP_PREFIX:
  case OP_REDUCE:
  case OP_FOLD:
    return !is_test(node) && are_zero(node, 0) ? make_number(builder, 0) : NULL;
  default:
    return NULL;
  }
}

static struct node *fold_node(void *pass, struct original original, struct node *copy) {
  struct folder *folder = pass;
  struct builder *builder = &folder->builder;
  const struct node *node = original.node;
  folder->sizes[node->id] = size_of(folder, node);
  struct node *same = copy->op == OP_CHAIN && is_zero(copy->args[0]) ? copy->args[0]
                      : copy->is_derived                             ? without_zeros(builder, copy)
                                                                     : NULL;
  if (same)
    return make_like(builder, same->arg_count ? offer_label(same, node->label) : same, node);
  if (copy->op == OP_CHAIN && (folder->sizes[node->args[1]->id] || folder->sizes[node->args[0]->id] == SIZE_DIVISOR))
    copy->op = OP_MUL;
  return add_copy(builder, copy);
}

struct graph fold_zeros(struct arena *arena, const struct graph *graph) {
  bool has_any = false;
  for (int id = 0; id < graph->nodes.count; id++)
    has_any |= graph->nodes.items[id]->is_derived || graph->nodes.items[id]->op == OP_CHAIN;
  if (!has_any)
    return *graph;
  struct arena scratch = {0};
  struct folder folder = {start_graph(&scratch, graph), NEW(&scratch, enum size, graph->nodes.count)};
  rewrite_graph(&folder.builder, graph, (struct rewrite){.pass = &folder, .rule = fold_node});
  const struct graph result = prune_graph(arena, &folder.builder.graph);
  arena_release(&scratch);
  return result;
}
