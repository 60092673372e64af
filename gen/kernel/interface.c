#include "kernel/interface.h"

#include "kernel/halos.h"

#include <stdlib.h>

// For a node, some readers that use its value at another point than its own: at another level (`up`), in another column
// (`across`), and at another index of a dimension (`along`). Each is NULL if there is no such reader.
struct movers {
  const struct node *up, *across, *along;
  dimension_set crossed; // the node's dimensions along which it is read at another index
};

static bool moves(const struct node *node, int n, enum axis axis) {
  return reading_of(node, n, axis) != READS_OWN_POINT ||
         (node->args[n]->location.on[axis] == '-' && node->location.on[axis] != '-');
}

static struct movers *find_movers(struct arena *arena, const struct graph *graph) {
  struct movers *movers = NEW(arena, struct movers, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++) {
      const struct node *arg = node->args[n];
      struct movers *of_arg = &movers[arg->id];
      of_arg->up = moves(node, n, AXIS_Z) ? node : of_arg->up ? of_arg->up : movers[id].up;
      of_arg->across = moves(node, n, AXIS_X) || moves(node, n, AXIS_Y) ? node
                       : of_arg->across                                 ? of_arg->across
                                                                        : movers[id].across;
      of_arg->along = crossed_dimensions(node, n) & arg->dimensions ? node : of_arg->along;
      of_arg->crossed |= (crossed_dimensions(node, n) | movers[id].crossed) & arg->dimensions;
      of_arg->along = of_arg->along || !of_arg->crossed ? of_arg->along : movers[id].along;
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
  static const unsigned uses[AXIS_COUNT] = {TD_USES_DX, TD_USES_DY, TD_USES_HEIGHTS};
  return input->measure == MEASURE_ORIGIN || input->measure == MEASURE_SIZE ? 0 : uses[input->axis];
}

// Records what a node needs of the grid. An axis's topology matters wherever there are faces to count or neighbours to
// find.
static void note_grid_use(const struct graph *graph, const struct node *node, struct interface *interface) {
  FOR_EACH_AXIS (axis) {
    const bool crosses = (node->op == OP_SHIFT || node->op == OP_PIECEWISE) && node->axis == axis;
    interface->is_shifted[axis] |= node->op == OP_SHIFT && node->axis == axis;
    interface->has_axis[axis] |= node->location.on[axis] != '-';
    if (axis != AXIS_Z && (crosses || (node->op == OP_INDEX && node->axis == axis)))
      interface->uses |= TD_USES_COLUMN_INDEX;
    if (crosses || node->location.on[axis] == 'f' || (graph->periodic[axis] && node->location.on[axis] != '-'))
      interface->topology[axis] = (char)(graph->periodic[axis] ? 'p' : graph->has_halo[axis] ? 'h' : 'b');
  }

  if (is_geometry(node))
    interface->uses |= use_of_geometry(node->input);
  if (is_vertical_geometry(node) || has_direction(node, AXIS_Z))
    interface->uses |= graph->is_mirrored ? TD_USES_TOP_DOWN : TD_USES_BOTTOM_UP;
}

static bool check_in_place(struct context *context, bool is_single, const struct output *output,
                           const struct node *input, const struct movers *movers) {
  const char *fix = "give the output another name, and pass it an array of its own";
  if (input->input->kind == INPUT_SCALAR)
    return report_error(context, output->site, fix, "the scalar '%s' is passed by value, so it cannot be an output",
                        output->name);
  if (output->kept)
    return report_error(context, output->site, fix, "'%s' is a sum over the domain, so it cannot be updated in place",
                        output->name);
  if (!same_location(input->location, output_location(output)))
    return report_error(context, output->site, fix, "'%s' is at \"%s\" as an input, but at \"%s\" as an output",
                        output->name, input->location.on, output_location(output).on);
  const struct format own = input->input->format;
  if (input->dimensions != output->node->dimensions)
    return report_error(context, output->site, fix, "'%s' has other dimensions as an output than as an input",
                        output->name);
  if ((output->format.type && element_type(output->format.type, is_single) != element_type(own.type, is_single)) ||
      (output->format.rank && memcmp(output->format.dimensions, own.dimensions, sizeof own.dimensions) != 0))
    return report_error(context, output->site, fix,
                        "'%s' is updated in place, so it cannot be stored with another type or order than it has",
                        output->name);
  const struct node *mover = movers->across ? movers->across : movers->crossed ? movers->along : NULL;
  const struct site call = mover && mover->site ? site_of_call(mover->site) : (struct site){0};
  if (mover)
    return report_error(context, &call, fix, "'%s' is updated in place, but is read here %s than the one written",
                        output->name, movers->across ? "in other columns" : "at other indices of a dimension");
  return true;
}

static struct argument argument_for(const struct graph *graph, int n) {
  const struct output *output = &graph->outputs[n];
  struct format format =
      output->format.rank ? output->format : format_with(graph->dimensions, output->node->dimensions);
  format.type = output->format.type;
  return (struct argument){
      .name = output->name, .location = output_location(output), .role = TD_OUTPUT, .output = n, .format = format};
}

static bool add_arguments(struct context *context, const struct graph *graph, struct interface *interface) {
  struct arena *arena = &context->arena;
  const struct movers *movers = find_movers(arena, graph);
  struct map outputs = {.arena = arena};
  for (int n = 0; n < graph->output_count; n++) {
    const struct output *output = &graph->outputs[n];
    PUSH(arena, &interface->arguments, argument_for(graph, n));
    interface->dimensions |= output->node->dimensions;
    interface->totals += output->total != TOTAL_NONE;
    interface->uses |= output->total ? TD_USES_TOTALS : 0;
    *map_at_name(&outputs, output->name) = &graph->outputs[n];
  }
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (!node->input)
      continue;
    const struct output *output = map_find_name(&outputs, node->input->name);
    if (output && is_geometry(node))
      return report_error(context, output->site, "choose another name",
                          "'%s' is the name of part of the grid's geometry, which this kernel reads", output->name);
    const bool is_moved = movers[id].up || movers[id].across;
    const bool is_at_own_index = !movers[id].crossed && node->dimensions == interface->dimensions;
    const td_role role = node->input->kind == INPUT_SCALAR ? TD_SCALAR
                         : is_moved || !is_at_own_index    ? TD_INPUT
                                                           : TD_POINT_INPUT;
    if (output && is_moved)
      interface->moved_in_place = output->name;
    if (is_geometry(node))
      PUSH(arena, &interface->geometry, node->input);
    else if (!output)
      PUSH(arena, &interface->arguments, (struct argument){.name = node->input->name, .output = -1});
    else if (!check_in_place(context, graph->is_single, output, node, &movers[id]))
      return false;
    if (is_geometry(node))
      continue;
    struct argument *argument =
        &interface->arguments.items[output ? output - graph->outputs : interface->arguments.count - 1];
    argument->location = node->location;
    argument->role = output ? TD_IN_PLACE : role;
    argument->format = node->input->format;
    argument->range = node->input->range;
  }
  return true;
}

bool describe_interface(struct context *context, const struct graph *graph, const struct walls *walls,
                        struct interface *interface) {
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
      // even if the shift that left these points undefined has been simplified away.
      if (walls->unwritten[n][axis].count) {
        interface->topology[axis] = 'b';
        interface->uses |= axis == AXIS_Z ? 0 : TD_USES_COLUMN_INDEX;
      }
    }
  }
  find_halos(graph, interface);
  return true;
}

dimension_set find_used_dimensions(const struct graph *graph) {
  dimension_set used = 0;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    used |= node->dimensions | (node->dimension ? set_of(node->dimension) : 0);
  }
  return used;
}

bool check_sizes(struct context *context, const struct graph *graph, const struct interface *interface) {
  dimension_set given = 0;
  for (int n = 0; n < interface->arguments.count; n++)
    given |= dimensions_in(interface->arguments.items[n].format);
  FOR_EACH_DIMENSION (number, graph->used_dimensions) {
    const struct dimension *dimension = graph->dimensions[number];
    if (dimension->size == TD_ANY_SIZE && !(given & set_of(dimension)))
      return report_error(context, dimension->site,
                          arena_printf(&context->arena, "give it one, as in dimension(\"%s\", 16)", dimension->name),
                          "the dimension '%s' needs a size, since no argument of the kernel has it", dimension->name);
    if (graph->is_single && dimension->size > TD_MAX_SINGLE_EXTENT)
      return report_error(context, dimension->site, "use f64, or split it into two dimensions",
                          "the dimension '%s' has the size %d, but f32 can count only to %d", dimension->name,
                          dimension->size, TD_MAX_SINGLE_EXTENT);
  }
  return true;
}
