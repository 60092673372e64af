// Cuts a graph at the values that the script has given to materialize.
//
// Each is computed by the first part that can: the one after all the marked values that it depends on. The last part
// has the kernel's outputs, but for any that is itself a marked value, and so serves in place of a temporary.
#include "graph/build.h"
#include "graph/folds.h"
#include "plan/planner.h"

const struct site *first_mark(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->mark)
      return graph->nodes.items[id]->mark;
  return NULL;
}

// The dimensions along which a step of a scan reads that operand, at indices that only the step knows.
static dimension_set indexed_in_step(const struct node *node, int n) {
  bool is_known_late = node->op == OP_FOLD;
  for (int index = 0; index < n && is_indexing(node); index++)
    is_known_late |= is_scanned(node->args[index]);
  return is_known_late ? crossed_dimensions(node, n) : 0;
}

// A step has one level, so it cannot go through a column for each index.
void mark_indexed_columns(const struct graph *graph) {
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

// Returns the last.
static int find_parts(const struct graph *graph, int *part) {
  int last = 0;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      part[id] = max_int(part[id], part[node->args[n]->id] + (node->args[n]->mark != NULL));
    last = max_int(last, part[id] + (node->mark != NULL));
  }
  return last;
}

struct graphs split_at_marks(struct splitter *splitter, const struct graph *graph) {
  struct arena *arena = &splitter->context->arena;
  int *part = NEW(arena, int, graph->nodes.count);
  const int last = find_parts(graph, part);
  struct outputs *outputs = NEW(arena, struct outputs, last + 1);
  struct outputs **lists = NEW(arena, struct outputs *, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    lists[id] = graph->nodes.items[id]->mark ? &outputs[part[id]] : NULL;
  const struct output **stand_ins = readable_outputs(arena, splitter, graph);
  const struct output *own = cut_graph(splitter, graph, lists, stand_ins);
  for (int n = 0; n < graph->output_count; n++) {
    const int id = graph->outputs[n].node->id;
    if (!lists[id] || stand_ins[id] != &graph->outputs[n])
      PUSH(arena, &outputs[last], own[n]);
  }
  struct graphs parts = {0};
  for (int n = 0; n <= last && outputs[n].count; n++)
    add_part(splitter, &parts, graph, outputs[n].items, outputs[n].count);
  return parts;
}
