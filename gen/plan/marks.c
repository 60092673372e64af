// Cuts a graph at the values that the script has given to `materialize`.
//
// Each marked value is computed by the first part that can do so, which is the part after all the marked values that it
// depends on. The last part computes the kernel's outputs. An output that is itself a marked value is the exception: it
// is computed earlier, and serves in place of a temporary field.
#include "plan/planner.h"

const struct site *first_mark(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->mark)
      return graph->nodes.items[id]->mark;
  return NULL;
}

// Fills in the part of each node, and returns the number of the last part.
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
