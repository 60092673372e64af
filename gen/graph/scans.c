// Each new scan is nested in the innermost loop whose states its operands depend on. A scan's result at a level is the
// value that its state takes at that level.
#include "graph/scans.h"

#include "graph/rewrite.h"

#include <assert.h>

// The name of the state that builds up to the node, such as mass_so_far.
static struct label running_label(struct builder *builder, const struct node *node, const char *unnamed) {
  const bool is_named = node->label.text && node->label.rank < LIBRARY_RANK;
  return (struct label){arena_printf(builder->arena, "%s_so_far", is_named ? node->label.text : unnamed),
                        is_variable(node->label) ? OPERATOR_RANK : LAST_RANK,
                        .origin = is_named ? node->label.origin : NULL};
}

static struct node *state_from(struct builder *builder, const struct scope *scope, int member, double initial,
                               const struct node *model, struct label label) {
  return make_state(builder, scope, member, make_like(builder, make_number(builder, initial), model), label);
}

// At each level, the sum or extreme of the terms so far. A sum starts from 0, not from its first term, so a sum of
// negative zeros is +0.
static struct node *running_fold(struct builder *builder, const struct node *node, enum op fold, struct node *terms) {
  const char *word = fold == OP_ADD ? "sum" : fold == OP_MIN ? "least" : "greatest";
  struct node *before = state_from(builder, make_scope(builder, node->scope, true), 0, empty_fold(fold), terms,
                                   running_label(builder, node, word));
  struct node *next = make_pointwise(builder, fold, before, terms, NULL);
  return make_result(builder, make_scan(builder, node->side, 1, &before, &next), 0);
}

static struct node *reduction_as_scan(struct builder *builder, const struct node *reduction) {
  return make_end(builder, running_fold(builder, reduction, reduction->fold, reduction->args[0]),
                  other_side(reduction->side));
}

static struct node *named(const char *name, struct node *node) {
  return offer_label(node, (struct label){name, .rank = LIBRARY_RANK});
}

// Each face adds the center before it, and the first face adds 0.
static struct node *prefix_as_scan(struct builder *builder, const struct node *prefix) {
  const bool is_low = prefix->side == SIDE_LOW;
  struct node *center = named("summand", make_shift(builder, prefix->args[0], AXIS_Z, is_low ? -1 : 1));
  struct node *zero = make_number(builder, 0);
  return running_fold(builder, prefix, OP_ADD,
                      make_piecewise(builder, center, AXIS_Z, is_low ? zero : NULL, is_low ? NULL : zero));
}

// a - b * c
static struct node *less_product(struct builder *builder, struct node *a, struct node *b, struct node *c) {
  return make_pointwise(builder, OP_SUB, a, make_pointwise(builder, OP_MUL, b, c, NULL), NULL);
}

// The upward pass of Thomas's algorithm. After it, each row reads x[k] + factor x[k+1] = rest.
static struct node *eliminate(struct builder *builder, const struct node *solve) {
  struct node *a = solve->args[0], *b = solve->args[1], *c = solve->args[2], *d = solve->args[3];
  const struct scope *scope = make_scope(builder, solve->scope, true);
  struct node *factor_below =
      state_from(builder, scope, 0, 0, solve, (struct label){"factor_below", .rank = OPERATOR_RANK});
  struct node *rest_below =
      state_from(builder, scope, 1, 0, solve, (struct label){"rest_below", .rank = OPERATOR_RANK});
  struct node *pivot = less_product(builder, b, a, factor_below);
  const enum op division = builder->graph.divides_fast ? OP_FAST_DIV : OP_DIV;
  struct node *inverse_pivot =
      named("inverse_pivot", make_pointwise(builder, division, make_number(builder, 1), pivot, NULL));
  struct node *factor = make_pointwise(builder, OP_MUL, inverse_pivot, c, NULL);
  struct node *rest = make_pointwise(builder, OP_MUL, inverse_pivot, less_product(builder, d, a, rest_below), NULL);
  return make_scan(builder, SIDE_LOW, 2, (struct node *[]){factor_below, rest_below}, (struct node *[]){factor, rest});
}

struct node *solve_as_scans(struct builder *builder, const struct node *solve) {
  struct node *rows = eliminate(builder, solve);
  struct node *factor = named("factor", make_result(builder, rows, 0)),
              *rest = named("rest", make_result(builder, rows, 1));
  struct node *above = state_from(builder, make_scope(builder, solve->scope, true), 0, 0, solve,
                                  (struct label){"solution_above", .rank = OPERATOR_RANK});
  struct node *next = less_product(builder, rest, factor, above);
  return make_result(builder, make_scan(builder, SIDE_HIGH, 1, &above, &next), 0);
}

static bool is_collective(const struct node *node) { return node->needs_column && !is_group(node); }

static struct node *as_scans(void *pass, struct original original, struct node *copy) {
  struct builder *builder = pass;
  if (!is_collective(original.node))
    return add_copy(builder, copy);
  struct node *image = copy->op == OP_REDUCE   ? reduction_as_scan(builder, copy)
                       : copy->op == OP_PREFIX ? prefix_as_scan(builder, copy)
                                               : solve_as_scans(builder, copy);
  return offer_label(image, copy->label);
}

struct graph collectives_as_scans(struct arena *arena, const struct graph *graph) {
  assert(has_walls(graph, AXIS_Z));
  bool has_any = false;
  for (int id = 0; id < graph->nodes.count; id++)
    has_any |= is_collective(graph->nodes.items[id]);
  if (!has_any)
    return *graph;
  struct builder builder = start_graph(arena, graph);
  builder.merges = true;
  rewrite_graph(&builder, graph, (struct rewrite){.pass = &builder, .rule = as_scans});
  return prune_graph(arena, &builder.graph);
}
