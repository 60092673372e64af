#include "plan/interface.h"

#include <stdlib.h>

// For each node, a reader that takes it to another point than its own: a shift, or a value that repeats it.
static const struct node **find_movers(struct arena *arena, const struct graph *graph) {
  const struct node **movers = NEW(arena, const struct node *, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++) {
      const struct node *arg = node->args[n];
      if (node->op == OP_SHIFT || !same_location(node->location, arg->location))
        movers[arg->id] = node;
      else if (!movers[arg->id])
        movers[arg->id] = movers[id];
    }
  }
  return movers;
}

static int compare_arguments(const void *a, const void *b) {
  const struct argument *first = a, *second = b;
  return is_written(first) != is_written(second) ? is_written(first) - is_written(second)
                                                 : strcmp(first->name, second->name);
}

static int compare_inputs(const void *a, const void *b) {
  return strcmp((*(const struct input *const *)a)->name, (*(const struct input *const *)b)->name);
}

const struct argument *find_argument(const struct interface *interface, const char *name) {
  for (int n = 0; n < interface->arguments.count; n++)
    if (equal(interface->arguments.items[n].name, name))
      return &interface->arguments.items[n];
  return NULL;
}

static unsigned use_of_geometry(const struct input *input) {
  if (input->location.on[AXIS_Z] != '-')
    return TD_USES_HEIGHTS;
  return ends_with(input->name, "dx") ? TD_USES_DX : ends_with(input->name, "dy") ? TD_USES_DY : 0;
}

// Topology matters wherever there are faces to count, or neighbours to find.
static void note_grid_use(const struct graph *graph, const struct node *node, struct interface *interface) {
  FOR_EACH_AXIS (axis) {
    const bool crosses = (node->op == OP_SHIFT || node->op == OP_PIECEWISE) && node->axis == axis;
    if (crosses || node->location.on[axis] == 'f' || (graph->periodic[axis] && node->location.on[axis] != '-'))
      interface->topology[axis] = graph->periodic[axis] ? 'p' : 'b';
  }
  if (node->op == OP_INDEX && node->axis != AXIS_Z)
    interface->uses |= TD_USES_COLUMN_INDEX;
  if (node->input && node->input->kind == INPUT_GEOMETRY)
    interface->uses |= use_of_geometry(node->input);
}

static bool check_in_place(struct context *context, const struct output *output, const struct node *input,
                           const struct node *mover) {
  const char *fix = "give the output another name, and pass it an array of its own";
  if (input->input->kind == INPUT_SCALAR)
    return report_error(context, output->site, fix, "the scalar '%s' is passed by value, so it cannot be an output",
                        output->name);
  if (!same_location(input->location, output->node->location))
    return report_error(context, output->site, fix, "'%s' is at \"%s\" as an input, but at \"%s\" as an output",
                        output->name, input->location.on, output->node->location.on);
  if (mover)
    return report_error(context, mover->site, fix,
                        "'%s' is updated in place, but is read here at other points than the one written, which this "
                        "version of tendril cannot do",
                        output->name);
  return true;
}

static bool add_arguments(struct context *context, const struct graph *graph, struct interface *interface) {
  struct arena *arena = &context->arena;
  const struct node **movers = find_movers(arena, graph);
  struct map outputs = {.arena = arena};
  for (int n = 0; n < graph->output_count; n++) {
    const struct output *output = &graph->outputs[n];
    PUSH(arena, &interface->arguments, (struct argument){output->name, output->node->location, TD_OUTPUT, n});
    *map_at_name(&outputs, output->name) = &graph->outputs[n];
  }
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (!node->input)
      continue;
    const struct output *output = map_find_name(&outputs, node->input->name);
    const td_role role = node->input->kind == INPUT_SCALAR ? TD_SCALAR : movers[id] ? TD_INPUT : TD_POINT_INPUT;
    if (node->input->kind == INPUT_GEOMETRY)
      PUSH(arena, &interface->geometry, node->input);
    else if (!output)
      PUSH(arena, &interface->arguments, (struct argument){node->input->name, node->location, role, -1});
    else if (check_in_place(context, output, node, movers[id]))
      interface->arguments.items[output - graph->outputs].role = TD_IN_PLACE;
    else
      return false;
  }
  return true;
}

bool describe_interface(struct context *context, const struct graph *graph, struct interface *interface) {
  *interface = (struct interface){.domain = NOWHERE, .topology = "---"};
  if (!add_arguments(context, graph, interface))
    return false;
  if (interface->arguments.count > MAX_ARGUMENTS)
    return report_error(context, graph->outputs[0].site, "split the work between several kernels",
                        "the kernel has %d arguments, which is more than the limit of %d", interface->arguments.count,
                        MAX_ARGUMENTS);
  qsort(interface->arguments.items, (size_t)interface->arguments.count, sizeof(struct argument), compare_arguments);
  if (interface->geometry.count)
    qsort(interface->geometry.items, (size_t)interface->geometry.count, sizeof(struct input *), compare_inputs);

  for (int id = 0; id < graph->nodes.count; id++)
    note_grid_use(graph, graph->nodes.items[id], interface);
  for (int n = 0; n < graph->output_count; n++) {
    FOR_EACH_AXIS (axis) {
      const char letter = graph->outputs[n].node->location.on[axis];
      if (letter == 'f' || interface->domain.on[axis] == '-')
        interface->domain.on[axis] = letter;
    }
  }
  return true;
}
