#include "graph/ties.h"

#include "graph/rewrite.h"

struct rounder {
  struct builder builder;
  bool *is_compared; // by old node: it is compared with its extreme, or helps to compute a value that is
  bool *is_product;  // by old node: its last operation may be a multiplication
};

// Looks through the operations that only move a value, such as a shift.
static const struct node *unmoved(const struct node *node) {
  while (node->op == OP_BROADCAST || node->op == OP_SHIFT || node->op == OP_END)
    node = node->args[0];
  return node;
}

static bool is_extreme_of(const struct node *extreme, const struct node *value) {
  return (extreme->op == OP_REDUCE || extreme->op == OP_FOLD) && extreme->fold != OP_ADD &&
         (unmoved(extreme->args[0]) == value || is_extreme_of(unmoved(extreme->args[0]), value));
}

// Returns whether there are any.
static bool find_compared(const struct graph *graph, bool *is_compared) {
  bool has_any = false;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    const bool compares = is_pointwise(node->op) && is_comparison(node->op);
    for (int n = 0; n < node->arg_count; n++)
      has_any |= is_compared[node->args[n]->id] |=
          is_compared[id] || (compares && is_extreme_of(unmoved(node->args[1 - n]), unmoved(node->args[n])));
  }
  return has_any;
}

// A math function of one operand, such as exp, may be inlined. It then begins with sums, and may end with a product.
static bool is_function(const struct node *node) {
  return is_pointwise(node->op) && node->arg_count == 1 && op_table[node->op].is_libm;
}

static bool adds_operands(const struct node *node) {
  return node->op == OP_ADD || node->op == OP_SUB || node->op == OP_PREFIX || is_function(node) ||
         ((node->op == OP_REDUCE || node->op == OP_FOLD) && node->fold == OP_ADD);
}

static bool may_be_product(const struct rounder *rounder, const struct node *node) {
  bool may_be = node->op == OP_MUL || node->op == OP_CHAIN || node->op == OP_FAST_DIV || node->op == OP_STATE ||
                is_function(node);
  const bool passes_on = !is_pointwise(node->op) || node->op == OP_NEG || node->op == OP_WHERE;
  for (int n = 0; passes_on && n < node->arg_count; n++)
    may_be |= rounder->is_product[node->args[n]->id];
  return may_be;
}

static struct node *round_operands(void *pass, struct original original, struct node *copy) {
  struct rounder *rounder = pass;
  const struct node *node = original.node;
  rounder->is_product[node->id] = may_be_product(rounder, node);
  for (int n = 0; rounder->is_compared[node->id] && adds_operands(node) && n < node->arg_count; n++)
    if (rounder->is_product[node->args[n]->id])
      copy->args[n] = make_pointwise(&rounder->builder, OP_ROUNDED, copy->args[n], NULL, NULL);
  return add_copy(&rounder->builder, copy);
}

struct graph round_before_ties(struct arena *arena, const struct graph *graph) {
  struct arena scratch = {0};
  struct rounder rounder = {start_graph(&scratch, graph), NEW(&scratch, bool, graph->nodes.count),
                            NEW(&scratch, bool, graph->nodes.count)};
  struct graph result = *graph;
  if (!graph->is_reproducible && find_compared(graph, rounder.is_compared)) {
    rounder.builder.merges = true;
    rewrite_graph(&rounder.builder, graph, (struct rewrite){.pass = &rounder, .rule = round_operands});
    result = prune_graph(arena, &rounder.builder.graph);
  }
  arena_release(&scratch);
  return result;
}
