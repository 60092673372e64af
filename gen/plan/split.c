#include "plan/split.h"

#include "graph/rewrite.h"
#include "kernel/identifiers.h"

const char *temporary_name(struct splitter *splitter, const struct node *node) {
  struct arena *arena = &splitter->context->arena;
  const char *stem = local_identifier(arena, node->label.text ? node->label.text : "stage");
  void **requests = map_at_name(&splitter->names, arena_printf(arena, "%s ", stem));
  *requests = *requests ? *requests : NEW(arena, int, 1);
  for (int *number = *requests;;) {
    const char *name = ++*number == 1 ? stem : arena_printf(arena, "%s_%d", stem, *number);
    if (!find_geometry(name) && !map_find_name(&splitter->names, name) && !find_argument(splitter->interface, name))
      return *map_at_name(&splitter->names, name) = (void *)name;
  }
}

// A field holds numbers at points, and nothing that a scan or a loop is still working on.
static bool can_be_temporary(const struct node *node) {
  return node->arg_count > 0 && !is_test(node) && !node->scope && !is_group(node) && node->op != OP_SHIFT &&
         node->op != OP_BROADCAST && !same_location(node->location, NOWHERE);
}

struct outputs {
  struct output *items;
  int count, capacity;
};

struct cutter {
  struct splitter *splitter;
  struct builder builder;
  const bool *is_cut; // by node
  struct outputs outputs;
};

static struct node *cut_node(void *pass, struct original original, struct node *copy) {
  struct cutter *cutter = pass;
  struct builder *builder = &cutter->builder;
  struct node *value = add_copy(builder, copy);
  if (!cutter->is_cut[original.node->id])
    return value;
  const char *name = temporary_name(cutter->splitter, value);
  PUSH(builder->arena, &cutter->outputs, (struct output){.name = name, .node = value, .site = value->site});
  return make_input(builder, name, value->location);
}

// Copies the graph, with each cut node read from a temporary. Gives the temporaries' outputs, and then the graph's own.
static struct outputs cut_graph(struct splitter *splitter, const struct graph *graph, const bool *is_cut) {
  struct arena *arena = &splitter->context->arena;
  struct cutter cutter = {.splitter = splitter, .builder = start_graph(arena, graph), .is_cut = is_cut};
  rewrite_graph(&cutter.builder, graph, (struct rewrite){.pass = &cutter, .rule = cut_node});
  for (int n = 0; n < graph->output_count; n++)
    PUSH(arena, &cutter.outputs, cutter.builder.graph.outputs[n]);
  return cutter.outputs;
}

static void add_part(struct splitter *splitter, struct graphs *parts, const struct graph *whole,
                     const struct output *outputs, int count) {
  struct arena *arena = &splitter->context->arena;
  const struct graph part = with_outputs(whole, outputs, count);
  PUSH(arena, parts, prune_graph(arena, &part));
}

struct graphs split_at_stencils(struct splitter *splitter, const struct graph *graph) {
  bool *is_cut = NEW(&splitter->context->arena, bool, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (node->op == OP_SHIFT && shift_offset(node) != 0 && can_be_temporary(node->args[0]))
      is_cut[node->args[0]->id] = !starts_with(node->location.on, "--"); // a profile is too small to matter
  }
  const struct outputs outputs = cut_graph(splitter, graph, is_cut);
  const int temporaries = outputs.count - graph->output_count;
  struct graphs parts = {0};
  for (int n = 0; temporaries && n <= temporaries; n++)
    add_part(splitter, &parts, graph, &outputs.items[n], n < temporaries ? 1 : graph->output_count);
  return parts;
}

struct graphs split_outputs(struct splitter *splitter, const struct graph *graph) {
  struct graphs parts = {0};
  const int half = graph->output_count / 2;
  if (half) {
    add_part(splitter, &parts, graph, graph->outputs, half);
    add_part(splitter, &parts, graph, graph->outputs + half, graph->output_count - half);
  }
  return parts;
}

// Nodes are in depth-first order, so few of the first half are still wanted in the second. One of those that cannot be
// a temporary is computed again, from operands that can.
struct graphs split_nodes(struct splitter *splitter, const struct graph *graph) {
  struct arena *arena = &splitter->context->arena;
  bool *is_wanted = NEW(arena, bool, graph->nodes.count), *is_cut = NEW(arena, bool, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    is_wanted[graph->outputs[n].node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    is_cut[id] = is_wanted[id] && id < graph->nodes.count / 2 && can_be_temporary(node);
    for (int n = 0; is_wanted[id] && !is_cut[id] && n < node->arg_count; n++)
      is_wanted[node->args[n]->id] = true;
  }
  const struct outputs outputs = cut_graph(splitter, graph, is_cut);
  const int temporaries = outputs.count - graph->output_count;
  struct graphs parts = {0};
  for (int id = 0, n = 0; id < graph->nodes.count && n < temporaries && outputs.items; id++)
    if (is_cut[id]) // the first part cannot read the temporaries that it writes
      outputs.items[n++].node = graph->nodes.items[id];
  if (temporaries) {
    add_part(splitter, &parts, graph, outputs.items, temporaries);
    add_part(splitter, &parts, graph, outputs.items + temporaries, graph->output_count);
  }
  return parts;
}
