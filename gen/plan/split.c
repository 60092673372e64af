#include "plan/split.h"

#include "graph/rewrite.h"
#include "kernel/identifiers.h"

// By id: the output, or the script's variable, whose formula each node is a part of.
static const char **find_purposes(struct arena *arena, const struct graph *graph) {
  const char **purposes = NEW(arena, const char *, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    purposes[graph->outputs[n].node->id] = graph->outputs[n].name;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    const char *own = is_variable(node->label) ? node->label.text : purposes[id];
    for (int n = 0; own && n < node->arg_count; n++)
      purposes[node->args[n]->id] = own;
  }
  return purposes;
}

// A name for a temporary field. It is made from the node's label, or else from its purpose, and differs from every
// other name in the kernel.
static const char *temporary_name(struct splitter *splitter, const struct node *node, const char *purpose) {
  struct arena *arena = &splitter->context->arena;
  purpose = purpose ? purpose : "result";
  const char *stem = local_identifier(arena, node->label.text              ? node->label.text
                                             : ends_with(purpose, "_term") ? purpose
                                                                           : arena_printf(arena, "%s_term", purpose));
  void **requests = map_at_name(&splitter->counters, stem);
  *requests = *requests ? *requests : NEW(arena, int, 1);
  struct taken_name taken = {.counter = *requests, .earlier = *(int *)*requests};
  for (int *number = *requests;;) {
    const char *name = ++*number == 1 ? stem : numbered_identifier(arena, stem, *number);
    if (!find_geometry(name) && !map_find_name(&splitter->names, name) && !find_argument(splitter->interface, name)) {
      taken.slot = map_at_name(&splitter->names, name);
      PUSH(arena, &splitter->taken, taken);
      return *taken.slot = (void *)name;
    }
  }
}

void release_names(struct splitter *splitter, int kept) {
  while (splitter->taken.count > kept) {
    const struct taken_name taken = splitter->taken.items[--splitter->taken.count];
    *taken.slot = NULL;
    *taken.counter = taken.earlier;
  }
}

bool can_be_temporary(const struct node *node) {
  return node->arg_count > 0 && !is_test(node) && !node->scope && !is_group(node) && node->op != OP_SHIFT &&
         node->op != OP_BROADCAST && !same_location(node->location, NOWHERE);
}

struct cutter {
  struct splitter *splitter;
  struct builder builder;
  struct outputs **lists;
  const struct output **stand_ins;
  const char **purposes;
};

static struct node *cut_node(void *pass, struct original original, struct node *copy) {
  struct cutter *cutter = pass;
  struct builder *builder = &cutter->builder;
  struct node *value = add_copy(builder, copy);
  struct outputs *list = cutter->lists[original.node->id];
  if (!list)
    return value;
  const struct output *stand_in = cutter->stand_ins ? cutter->stand_ins[original.node->id] : NULL;
  const char *name =
      stand_in ? stand_in->name : temporary_name(cutter->splitter, value, cutter->purposes[original.node->id]);
  const struct site *site = stand_in ? stand_in->site : value->mark ? value->mark : value->site;
  PUSH(builder->arena, list, (struct output){.name = name, .node = value, .site = site});
  return make_input(builder, name, value->location, format_with(builder->graph.dimensions, value->dimensions));
}

const struct output *cut_graph(struct splitter *splitter, const struct graph *graph, struct outputs **lists,
                               const struct output **stand_ins) {
  struct arena *arena = &splitter->context->arena;
  struct cutter cutter = {splitter, start_graph(arena, graph), lists, stand_ins, find_purposes(arena, graph)};
  rewrite_graph(&cutter.builder, graph, (struct rewrite){.pass = &cutter, .rule = cut_node});
  return cutter.builder.graph.outputs;
}

void add_part(struct splitter *splitter, struct graphs *parts, const struct graph *whole, const struct output *outputs,
              int count) {
  struct arena *arena = &splitter->context->arena;
  const struct graph part = with_outputs(whole, outputs, count);
  PUSH(arena, parts, prune_graph(arena, &part));
}

struct graphs split_at_stencils(struct splitter *splitter, const struct graph *graph) {
  struct outputs temporaries = {0}, **lists = NEW(&splitter->context->arena, struct outputs *, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (node->op == OP_SHIFT && shift_offset(node) != 0 && can_be_temporary(node->args[0]))
      // A profile is too small to store.
      lists[node->args[0]->id] = varies_horizontally(node->location) ? &temporaries : NULL;
  }
  const struct output *own = cut_graph(splitter, graph, lists, NULL);
  struct graphs parts = {0};
  for (int n = 0; n < temporaries.count; n++)
    add_part(splitter, &parts, graph, &temporaries.items[n], 1);
  if (parts.count)
    add_part(splitter, &parts, graph, own, graph->output_count);
  return parts;
}

// Some outputs cannot stand in for a temporary field. One that is updated in place has the same name as its old values,
// an interior() lacks some points, and one with a format from `stored` may have been rounded.
const struct output **readable_outputs(struct arena *arena, const struct splitter *splitter,
                                       const struct graph *graph) {
  const struct output **outputs = NEW(arena, const struct output *, graph->nodes.count);
  for (const struct output *output = graph->outputs; output < graph->outputs + graph->output_count; output++) {
    const struct argument *argument = find_argument(splitter->interface, output->name);
    const bool is_plain = output->format.type == STORED_REAL && !output->format.rank;
    if (is_plain && !output->total && !output->interior && (!argument || argument->role == TD_OUTPUT))
      outputs[output->node->id] = output;
  }
  return outputs;
}

struct reader {
  struct builder builder;
  const char **fields; // by node: the field that it is loaded from, or NULL
};

static int skip_passed(void *pass, struct original original, int n) {
  return (void)n, ((struct reader *)pass)->fields[original.node->id] ? LEFT_OUT : 0;
}

static struct node *load_passed(void *pass, struct original original, struct node *copy) {
  struct reader *reader = pass;
  const char *field = reader->fields[original.node->id];
  return field ? make_input(&reader->builder, field, copy->location,
                            format_with(reader->builder.graph.dimensions, copy->dimensions))
               : add_copy(&reader->builder, copy);
}

struct graphs split_in_two(struct splitter *splitter, const struct graph *graph, const bool *is_passed,
                           const bool *is_late) {
  struct arena *arena = &splitter->context->arena;
  const struct output **readable = readable_outputs(arena, splitter, graph);
  struct reader reader = {start_graph(arena, graph), NEW(arena, const char *, graph->nodes.count)};
  const char **purposes = splitter->is_trial ? NULL : find_purposes(arena, graph);
  struct outputs first = {0}, second = {0};
  for (int n = 0; n < graph->output_count; n++)
    PUSH(arena, is_late[graph->outputs[n].node->id] ? &second : &first, graph->outputs[n]);
  for (int id = 0; id < graph->nodes.count; id++) {
    struct node *node = graph->nodes.items[id];
    if (!is_passed[id])
      continue;
    reader.fields[id] = readable[id] ? readable[id]->name
                        : purposes   ? temporary_name(splitter, node, purposes[id])
                                     : arena_printf(arena, "_trial_%d", id);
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

// Outputs with more dimensions go first, because an output with fewer may overwrite a field that the others read.
struct graphs split_by_dimensions(struct splitter *splitter, struct graphs graphs) {
  struct arena *arena = &splitter->context->arena;
  struct graphs parts = {0};
  for (const struct graph *graph = graphs.items; graph < graphs.items + graphs.count; graph++) {
    struct outputs rest = {arena_copy(arena, graph->outputs, (size_t)graph->output_count * sizeof *graph->outputs),
                           graph->output_count, 0};
    while (rest.count) {
      dimension_set most = 0;
      for (int n = 0; n < rest.count; n++)
        most = count_of(rest.items[n].node->dimensions) > count_of(most) ? rest.items[n].node->dimensions : most;
      struct outputs alike = {0}, others = {0};
      for (int n = 0; n < rest.count; n++) {
        struct outputs *list = rest.items[n].node->dimensions == most ? &alike : &others;
        PUSH(arena, list, rest.items[n]);
      }
      if (alike.count == graph->output_count)
        PUSH(arena, &parts, *graph);
      else
        add_part(splitter, &parts, graph, alike.items, alike.count);
      rest = others;
    }
  }
  return parts;
}
