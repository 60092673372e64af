// Marks the values with dimensions that must be stored in temporary fields, as if the script had given them to
// `materialize`. Any other value that is indexed, or reduced along a dimension, is computed again for each index at
// which it is needed.
#include "graph/build.h"
#include "graph/folds.h"
#include "plan/planner.h"

#include <math.h>

// Estimates of how many times over a value is computed, and the limit above which it is stored.
enum {
  FOR_A_LACKING_DIMENSION = 16, // a fold's result whose reader has a dimension that the result lacks
  FOR_AN_INDEXED_FOLD = 4,
  MOST_REPEATS = 48, // one product with a matrix stores nothing, but a chain of such products does
};

// The dimensions along which a node in a scan's step reads its nth operand at indices that only the step knows.
static dimension_set indexed_in_step(const struct node *node, int n) {
  bool is_known_late = node->op == OP_FOLD;
  for (int index = 0; index < n && is_indexing(node); index++)
    is_known_late |= is_scanned(node->args[index]);
  return is_known_late ? crossed_dimensions(node, n) : 0;
}

// A scan's step has only one level, so it cannot run an operation on whole columns for each index. The results of such
// operations are stored.
static void mark_scanned(const struct graph *graph) {
  struct arena scratch = {0};
  const dimension_set *in_columns = dimensions_in_columns(&scratch, graph);
  dimension_set *indexed = NEW(&scratch, dimension_set, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    struct node *node = graph->nodes.items[id];
    if (!node->scope && (indexed[id] & in_columns[id]))
      offer_mark(node, node->site);
    for (int n = 0; n < node->arg_count && (is_scanned(node) || (node->scope && indexed[id])); n++)
      indexed[node->args[n]->id] |= indexed[id] | (is_scanned(node) ? indexed_in_step(node, n) : 0);
  }
  arena_release(&scratch);
}

// Whether a fold, or any indexing, leads to a node through values that all have dimensions.
struct history {
  bool has_fold, has_indexing;
};

static const struct history *find_histories(struct arena *arena, const struct graph *graph) {
  struct history *histories = NEW(arena, struct history, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    struct history own = {node->op == OP_FOLD, node->op == OP_FOLD || (is_indexing(node) && node->over)};
    for (int n = 0; n < node->arg_count; n++) {
      own.has_fold |= histories[node->args[n]->id].has_fold;
      own.has_indexing |= histories[node->args[n]->id].has_indexing;
    }
    histories[id] = node->dimensions && !node->mark ? own : (struct history){0};
  }
  return histories;
}

static bool has_fixed_indices(const struct node *node) {
  for (int n = 0; n < node->arg_count - 1; n++)
    if (node->args[n]->op != OP_CONSTANT)
      return false;
  return true;
}

// Repeats multiply along a chain of picks and folds, so the cost would grow exponentially unless some values were
// stored.
static void mark_repeated(const struct graph *graph) {
  struct arena scratch = {0};
  const struct history *histories = find_histories(&scratch, graph);
  double *in_place = NEW(&scratch, double, graph->nodes.count), *picked = NEW(&scratch, double, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    struct node *node = graph->nodes.items[id];
    double repeats = node->dimensions ? fmax(in_place[id] + picked[id], 1) : 1;
    if (repeats > MOST_REPEATS && histories[id].has_indexing && can_be_temporary(node))
      offer_mark(node, node->site);
    repeats = node->mark ? 1 : repeats;
    for (int n = 0; n < node->arg_count; n++) {
      const struct node *arg = node->args[n];
      const bool has_fold = histories[arg->id].has_fold, lacks = node->dimensions & ~arg->dimensions;
      if (!is_indexing(node) || !crossed_dimensions(node, n))
        in_place[arg->id] = fmax(in_place[arg->id], repeats * (has_fold && lacks ? FOR_A_LACKING_DIMENSION : 1));
      else if (!has_fixed_indices(node))
        picked[arg->id] += repeats * (has_fold ? FOR_AN_INDEXED_FOLD : 1);
    }
  }
  arena_release(&scratch);
}

void mark_indexed(const struct graph *graph) {
  mark_scanned(graph);
  mark_repeated(graph);
}
