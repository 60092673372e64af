#include "kernel/halos.h"

static int is_at_faces(const struct node *node, enum axis axis) { return node->location.on[axis] == 'f'; }

static struct span span_of_operand(const struct node *node, int n, enum axis axis, struct span span) {
  if (reads_from_end(node, axis))
    return (struct span){{0, 0}};
  const int offset = offset_along(node, axis);
  return (struct span){{span.beyond[SIDE_LOW] - offset,
                        span.beyond[SIDE_HIGH] + offset + is_at_faces(node, axis) - is_at_faces(node->args[n], axis)}};
}

struct span *find_spans(struct arena *arena, const struct graph *graph, enum axis axis, const struct span *of_outputs) {
  struct span *spans = NEW(arena, struct span, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    spans[id] = NO_SPAN;
  for (int n = 0; n < graph->output_count; n++) {
    struct span *span = &spans[graph->outputs[n].node->id];
    *span = joined_spans(*span, of_outputs ? of_outputs[n] : (struct span){{0, 0}});
  }
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      spans[node->args[n]->id] = joined_spans(spans[node->args[n]->id], span_of_operand(node, n, axis, spans[id]));
  }
  return spans;
}

void find_halos(const struct graph *graph, struct interface *interface) {
  struct arena scratch = {0};
  FOR_EACH_AXIS (axis) {
    const struct span *spans = graph->has_halo[axis] ? find_spans(&scratch, graph, axis, NULL) : NULL;
    for (int id = 0; spans && id < graph->nodes.count; id++) {
      const struct node *node = graph->nodes.items[id];
      if (!node->input || is_geometry(node) || node->location.on[axis] == '-')
        continue;
      struct argument *argument = (struct argument *)find_argument(interface, node->input->name);
      for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
        argument->halo[axis][side] = max_int(spans[id].beyond[side], 0);
    }
  }
  arena_release(&scratch);
}

static const struct node *first_reader(const struct graph *graph, const struct node *node) {
  for (int id = node->id; id < graph->nodes.count; id++)
    for (int n = 0; n < graph->nodes.items[id]->arg_count; n++)
      if (graph->nodes.items[id]->args[n] == node)
        return graph->nodes.items[id];
  return node;
}

static bool check_geometry(struct context *context, const struct graph *graph) {
  const struct span *spans = find_spans(&context->arena, graph, AXIS_Z, NULL);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    const int farthest = max_int(spans[id].beyond[SIDE_LOW], spans[id].beyond[SIDE_HIGH]);
    if (is_vertical_geometry(node) && farthest > TD_PROFILE_HALO)
      return report_error(context, first_reader(graph, node)->site, "pass it as a profile of your own, with its halo",
                          "%s is read %d levels beyond the domain, but the grid's geometry goes on for only %d",
                          node->input->name, farthest, TD_PROFILE_HALO);
  }
  return true;
}

// A loop over whole columns computes its states and results only at the column's own levels. So where z has a halo,
// nothing that depends on them may be shifted along z.
static bool check_loops(struct context *context, const struct graph *graph) {
  const struct node **groups = groups_of_states(&context->arena, graph);
  bool *is_confined = NEW(&context->arena, bool, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    is_confined[id] = node->op == OP_STATE ? groups[id]->needs_column : node->op == OP_LOOP && node->needs_column;
    for (int n = 0; n < node->arg_count; n++)
      is_confined[id] |= is_confined[node->args[n]->id];
    is_confined[id] &= node->location.on[AXIS_Z] != '-';
    if (is_confined[id] && node->op == OP_SHIFT && node->axis == AXIS_Z)
      return report_error(
          context, node->site, "use it in a kernel whose z is bounded or periodic",
          "%s shifts what iterate computes for whole columns, but z has a halo, which it does not compute",
          node->is_derived ? "the derivative of this" : "this");
  }
  return true;
}

bool check_halos(struct context *context, const struct graph *graph) {
  return !graph->has_halo[AXIS_Z] || (check_geometry(context, graph) && check_loops(context, graph));
}

int widest_halo(const struct interface *interface, enum axis axis) {
  int widest = 0;
  for (int n = 0; n < interface->arguments.count; n++)
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
      widest = max_int(widest, interface->arguments.items[n].halo[axis][side]);
  return widest;
}
