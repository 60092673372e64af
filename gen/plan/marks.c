// Cuts a graph at the values that the script has given to materialize.
//
// Each is computed by the first part that can: the one after all the marked values that it depends on. The last part
// has the kernel's outputs, but for any that is itself a marked value, and so serves in place of a temporary.
#include "graph/rewrite.h"
#include "plan/planner.h"

struct outputs {
  struct output *items;
  int count, capacity;
};

struct cutter {
  struct splitter *splitter;
  struct builder builder;
  int *part;                      // by node: the first that can compute it
  const struct output **stand_in; // by node: the kernel's output that holds it, or NULL
  struct outputs *outputs;        // by part
};

const struct site *first_mark(const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->mark)
      return graph->nodes.items[id]->mark;
  return NULL;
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

// The name of a field that is updated in place means its old values.
static bool can_stand_in(const struct splitter *splitter, const struct output *output) {
  return output->node->mark && !output->total && !output->interior &&
         find_argument(splitter->interface, output->name)->role == TD_OUTPUT;
}

static struct node *cut_node(void *pass, struct original original, struct node *copy) {
  struct cutter *cutter = pass;
  struct builder *builder = &cutter->builder;
  struct node *value = add_copy(builder, copy);
  if (!value->mark)
    return value;
  const struct output *stand_in = cutter->stand_in[original.node->id];
  const struct output output = {.name = stand_in ? stand_in->name : temporary_name(cutter->splitter, value),
                                .node = value,
                                .site = stand_in ? stand_in->site : value->mark};
  PUSH(builder->arena, &cutter->outputs[cutter->part[original.node->id]], output);
  return make_input(builder, output.name, value->location);
}

struct graphs split_at_marks(struct splitter *splitter, const struct graph *graph) {
  struct arena *arena = &splitter->context->arena;
  struct cutter cutter = {.splitter = splitter,
                          .builder = start_graph(arena, graph),
                          .part = NEW(arena, int, graph->nodes.count),
                          .stand_in = NEW(arena, const struct output *, graph->nodes.count)};
  const int last = find_parts(graph, cutter.part);
  cutter.outputs = NEW(arena, struct outputs, last + 1);
  for (const struct output *output = graph->outputs; output < graph->outputs + graph->output_count; output++)
    if (can_stand_in(splitter, output))
      cutter.stand_in[output->node->id] = output;
  rewrite_graph(&cutter.builder, graph, (struct rewrite){.pass = &cutter, .rule = cut_node});
  for (int n = 0; n < graph->output_count; n++)
    if (cutter.stand_in[graph->outputs[n].node->id] != &graph->outputs[n])
      PUSH(arena, &cutter.outputs[last], cutter.builder.graph.outputs[n]);
  struct graphs parts = {0};
  for (int n = 0; n <= last && cutter.outputs[n].count; n++) {
    const struct graph part = with_outputs(graph, cutter.outputs[n].items, cutter.outputs[n].count);
    PUSH(arena, &parts, prune_graph(arena, &part));
  }
  return parts;
}
