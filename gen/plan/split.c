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

bool can_be_temporary(const struct node *node) {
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

// A field that is updated in place goes by the same name as its old values, and an interior() lacks some points.
const struct output **readable_outputs(struct arena *arena, const struct splitter *splitter,
                                       const struct graph *graph) {
  const struct output **outputs = NEW(arena, const struct output *, graph->nodes.count);
  for (const struct output *output = graph->outputs; output < graph->outputs + graph->output_count; output++) {
    const struct argument *argument = find_argument(splitter->interface, output->name);
    if (!output->total && !output->interior && (!argument || argument->role == TD_OUTPUT))
      outputs[output->node->id] = output;
  }
  return outputs;
}

struct reader {
  struct builder builder;
  const char **fields; // by node: that it is loaded from, or NULL
};

static int skip_passed(void *pass, struct original original, int n) {
  return (void)n, ((struct reader *)pass)->fields[original.node->id] ? LEFT_OUT : 0;
}

static struct node *load_passed(void *pass, struct original original, struct node *copy) {
  struct reader *reader = pass;
  const char *field = reader->fields[original.node->id];
  return field ? make_input(&reader->builder, field, copy->location) : add_copy(&reader->builder, copy);
}

struct graphs split_in_two(struct splitter *splitter, const struct graph *graph, const bool *is_passed,
                           const bool *is_late) {
  struct arena *arena = &splitter->context->arena;
  const struct output **readable = readable_outputs(arena, splitter, graph);
  struct reader reader = {start_graph(arena, graph), NEW(arena, const char *, graph->nodes.count)};
  struct outputs first = {0}, second = {0};
  for (int n = 0; n < graph->output_count; n++)
    PUSH(arena, is_late[graph->outputs[n].node->id] ? &second : &first, graph->outputs[n]);
  for (int id = 0; id < graph->nodes.count; id++) {
    struct node *node = graph->nodes.items[id];
    if (!is_passed[id])
      continue;
    reader.fields[id] = readable[id]         ? readable[id]->name
                        : splitter->is_trial ? arena_printf(arena, "_trial_%d", id)
                                             : temporary_name(splitter, node);
    if (!readable[id])
      PUSH(arena, &first, (struct output){.name = reader.fields[id], .node = node, .site = node->site});
  }
  struct graphs parts = {0};
  const struct graph rest = with_outputs(graph, second.items, second.count);
  add_part(splitter, &parts, graph, first.items, first.count);
  rewrite_graph(&reader.builder, &rest, (struct rewrite){&reader, load_passed, skip_passed});
  PUSH(arena, &parts, reader.builder.graph);
  return parts;
}
