// Decides where the values of each node are stored, once a plan has its mappings.
#include "plan/planner.h"

#include <stdlib.h>

enum {
  CHEAP = 8, // the most instructions of a value that is cheaper to repeat than to share
  // The most nested shifts that are computed again, in a profile or a wall piece. More would make the code grow
  // quadratically.
  DEEPEST_RECOMPUTED = 4,
};

// By node: whether it is a loop that each level runs for itself. A loop of surfaces that is nested in such a loop
// counts too.
static const bool *find_level_loops(struct arena *arena, const struct graph *graph) {
  bool *is_level_loop = NEW(arena, bool, graph->nodes.count);
  struct map scopes = {.arena = arena}; // the scopes of those loops
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *loop = graph->nodes.items[id];
    if (!is_group(loop) || loop->needs_column)
      continue;
    is_level_loop[id] =
        loop->location.on[AXIS_Z] != '-' || (loop->scope && *map_at(&scopes, &loop->scope->number, sizeof(int)));
    if (is_level_loop[id])
      *map_at(&scopes, &loop->own->number, sizeof(int)) = is_level_loop;
  }
  return is_level_loop;
}

// By node: the axes along which its value really changes, as bits.
static unsigned *find_variation(struct arena *arena, const struct graph *graph) {
  unsigned *varies = NEW(arena, unsigned, graph->nodes.count);
  const struct node *const *groups = groups_of_states(arena, graph);
  const bool *is_level_loop = find_level_loops(arena, graph);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      varies[id] |= varies[node->args[n]->id];
    const bool is_source = node->arg_count == 0 || node->op == OP_STATE || node->op == OP_RESULT ||
                           node->op == OP_GATHER || node->needs_column;
    FOR_EACH_AXIS (axis) {
      if ((is_source && node->location.on[axis] != '-') || (node->op == OP_PIECEWISE && node->axis == axis))
        varies[id] |= 1U << axis;
    }
    if (node->op == OP_STATE) // each column that reads a scan or a loop computes all of its states
      varies[id] |= 1U << AXIS_X | 1U << AXIS_Y;
    const struct node *group = node->op == OP_RESULT ? node->args[0] : groups[id];
    if (group && is_level_loop[group->id]) // so does each level, if every level runs the loop
      varies[id] |= 1U << AXIS_Z;
    else if (node->location.on[AXIS_Z] == '-' && (group || reads_from_end(node, AXIS_Z)))
      varies[id] &= ~(1U << AXIS_Z);
  }
  return varies;
}

int node_cost(const struct node *node) {
  if (node->op == OP_GATHER)
    return gather_cost(node->arg_count);
  return is_pointwise(node->op) ? planned_cost(node->op, node->args[node->arg_count - 1]->op == OP_CONSTANT) : 0;
}

static bool varies_in_z(const struct plan *plan, const struct node *node) { return varies_along(plan, node, AXIS_Z); }

static bool shifts_levels(const struct plan *plan, const struct node *node) {
  return moves_by(plan, node, AXIS_Z) != 0;
}

// By node: whether the outputs need it away from the walls, and not only in wall pieces or at the end of a column.
static bool *find_inner_nodes(struct arena *arena, const struct graph *graph) {
  bool *inner = NEW(arena, bool, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    inner[graph->outputs[n].node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < (node->op == OP_END ? 0 : node->op == OP_PIECEWISE ? 1 : node->arg_count); n++)
      inner[node->args[n]->id] |= inner[id];
  }
  return inner;
}

// A stencil node is a node that is read through a shift. In a flat tile each one gets a buffer, with two exceptions: a
// profile is in the cache already, and a node that only a wall piece shifts is needed too rarely.
static void buffer_stencil_nodes(struct arena *arena, const struct graph *graph, struct plan *plan) {
  const bool *inner = find_inner_nodes(arena, graph);
  int *recomputed = NEW(arena, int, graph->nodes.count); // the nested shifts since the last buffer
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      recomputed[id] = max_int(recomputed[id], recomputed[node->args[n]->id]);
    if (!shifts_levels(plan, node))
      continue;
    const int stencil = node->args[0]->id;
    const bool pays = inner[id] && !is_profile(plan, node->args[0]) && abs(shift_offset(node)) <= FARTHEST_BUFFERED;
    if (plan->storage[stencil] == STORAGE_INLINE && (pays || recomputed[stencil] >= DEEPEST_RECOMPUTED)) {
      plan->storage[stencil] = STORAGE_SHARED;
      recomputed[stencil] = 0;
    }
    recomputed[id] = recomputed[stencil] + (plan->storage[stencil] == STORAGE_INLINE);
  }
}

// Whether the node has values only at a thread's own slots, and cannot be computed again at other levels.
static bool is_pinned(const struct node *node, const struct node *const *groups) {
  const struct node *source = node->op == OP_RESULT ? node->args[0] : node->op == OP_STATE ? groups[node->id] : node;
  return source->needs_column && !is_group(node) && node->op != OP_AT && node->location.on[AXIS_Z] != '-';
}

static bool is_constant_profile(const struct interface *interface, const struct plan *plan, const struct node *input) {
  const struct argument *argument = find_argument(interface, input->input->name);
  return is_profile(plan, input) && (!argument || argument->role == TD_INPUT);
}

// Chooses the buffers of a plan that works on whole columns. A thread has consecutive levels, so a cheap formula of the
// inputs costs less to repeat than to share.
static void buffer_column_nodes(struct arena *arena, const struct graph *graph, const struct interface *interface,
                                struct plan *plan) {
  const struct node *const *groups = groups_of_states(arena, graph);
  int *cost = NEW(arena, int, graph->nodes.count); // counted from the inputs
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    cost[id] = node_cost(node) + (node->op == OP_SHIFT || node->op == OP_PIECEWISE);
    for (int n = 0; n < node->arg_count; n++)
      cost[id] = min_int(cost[id] + (varies_in_z(plan, node->args[n]) ? cost[node->args[n]->id] : 0), CHEAP + 1);
    if (node->op == OP_STATE || node->op == OP_RESULT || node->needs_column)
      cost[id] = CHEAP + 1;
    if (is_pinned(node, groups))
      plan->storage[id] = STORAGE_SHARED;
    if (plan->is_staged && node->input && varies_in_z(plan, node) && !is_constant_profile(interface, plan, node))
      plan->storage[id] = STORAGE_STAGED;
    if (node->op == OP_AT && plan->storage[indexed_by(node)->id] == STORAGE_INLINE)
      plan->storage[indexed_by(node)->id] = STORAGE_SHARED;
    const struct node *moved = shifts_levels(plan, node) || node->op == OP_END ? node->args[0] : NULL;
    if (moved && varies_in_z(plan, moved) && cost[moved->id] > CHEAP && !graph->has_halo[AXIS_Z])
      plan->storage[moved->id] = STORAGE_SHARED;
  }
}

// Whether a node reads its operand at a nearby point that belongs to another thread, so that the operand could be
// exchanged.
static bool reads_beside(const struct plan *plan, const struct node *node) {
  const int offset = node->op == OP_SHIFT ? moves_by(plan, node, node->axis) : 0;
  return offset && abs(offset) <= FARTHEST_IN_REGISTERS && (exchanged_axes(plan) >> node->axis & 1) &&
         varies_along(plan, node, plan->order[2]);
}

static bool is_exchanged(const struct plan *plan, const struct node *node) {
  return plan->storage[node->id] == STORAGE_EXCHANGED;
}

// Once a step has a barrier, cheaper values are worth exchanging at that barrier too. But not a value that feeds an
// exchanged value or is fed by one, which would need a second barrier; and not one that is read along another axis,
// which would need a wider overlap.
static void exchange_cheaper_nodes(struct arena *arena, const int *cost, const bool *axes, struct plan *plan) {
  const struct graph *graph = &plan->graph;
  bool *is_fed = NEW(arena, bool, graph->nodes.count), *feeds = NEW(arena, bool, graph->nodes.count),
       *is_wanted = NEW(arena, bool, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    for (int n = 0; n < graph->nodes.items[id]->arg_count; n++) {
      const struct node *arg = graph->nodes.items[id]->args[n];
      is_fed[id] |= is_fed[arg->id] || is_exchanged(plan, arg);
    }
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    if (is_wanted[id] && cost[id] > CHEAP && !is_fed[id] && !feeds[id])
      plan->storage[id] = STORAGE_EXCHANGED;
    if (reads_beside(plan, node) && axes[node->axis])
      is_wanted[node->args[0]->id] = true;
    for (int n = 0; n < node->arg_count; n++)
      feeds[node->args[n]->id] |= feeds[id] || is_exchanged(plan, node);
  }
}

static void exchange_costly_nodes(struct arena *arena, struct plan *plan) {
  const struct graph *graph = &plan->graph;
  const bool *inner = find_inner_nodes(arena, graph);
  int *cost = NEW(arena, int, graph->nodes.count); // counted from the inputs, or from the last exchanged value
  bool axes[AXIS_COUNT] = {0};
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (reads_beside(plan, node) && inner[id] && cost[node->args[0]->id] >= plan->least_exchanged) {
      plan->storage[node->args[0]->id] = STORAGE_EXCHANGED;
      axes[node->axis] = true;
    }
    cost[id] = node_cost(node);
    for (int n = 0; n < (node->op == OP_PIECEWISE ? 1 : node->arg_count); n++)
      cost[id] = min_int(cost[id] + (is_exchanged(plan, node->args[n]) ? 0 : cost[node->args[n]->id]), ENDLESS);
  }
  exchange_cheaper_nodes(arena, cost, axes, plan);
}

// Values that do not change along the serial axis are computed in a stage before the pass.
static void plan_one_pass(struct arena *arena, struct plan *plan) {
  PUSH(arena, &plan->stages, (struct stage){.kind = STAGE_ONCE});
  if (serial_axis(plan) != AXIS_COUNT)
    PUSH(arena, &plan->stages, (struct stage){.kind = STAGE_PASS});
  for (int n = 0; n < plan->graph.output_count; n++) {
    plan->store_stage[n] = plan->stages.count - 1;
    PUSH(arena, &plan->stages.items[plan->store_stage[n]].roots, plan->graph.outputs[n].node);
  }
}

static bool has_downward_window(const struct plan *plan, int id) {
  for (const struct stage *pass = plan->stages.items; pass < plan->stages.items + plan->stages.count; pass++)
    if (pass->kind == STAGE_PASS && pass->start == SIDE_HIGH && pass->has_window[id])
      return true;
  return false;
}

// Whether the top face needs a slot. It does if an output has that face, or if some value there cannot be computed
// again by other slots.
static bool needs_top_face(const struct compiled *kernel, const struct plan *plan) {
  bool faces = kernel->interface.domain.on[AXIS_Z] == 'f';
  for (int id = 0; id < plan->graph.nodes.count; id++) {
    const struct node *node = plan->graph.nodes.items[id];
    const bool is_stored = plan->storage[id] == STORAGE_SHARED || plan->storage[id] == STORAGE_STAGED;
    faces |=
        (is_stored || (streams(plan) && (plan->home[id] || node->op == OP_STATE || has_downward_window(plan, id)))) &&
        node->location.on[AXIS_Z] == 'f';
    faces |= (node->op == OP_REDUCE || plan->home[id]) && node->arg_count && node->args[0]->location.on[AXIS_Z] == 'f';
  }
  return faces && (plan->along[AXIS_Z].is_whole || kernel->interface.domain.on[AXIS_Z] != '-');
}

bool plan_storage(struct arena *arena, const struct compiled *kernel, struct plan *plan) {
  const struct graph *graph = &plan->graph;
  const int count = graph->nodes.count;
  const enum mapping levels = plan->along[AXIS_Z].mapping;
  plan->storage = NEW(arena, enum storage, count);
  plan->home = NEW(arena, int, count);
  plan->store_stage = NEW(arena, int, graph->output_count);
  plan->varies = find_variation(arena, graph);
  struct arena scratch = {0};
  if (!streams(plan))
    plan_one_pass(arena, plan);
  else if (!plan_passes(arena, kernel, plan))
    return false;
  if (shares_columns(plan))
    buffer_column_nodes(&scratch, graph, &kernel->interface, plan);
  else if (has_lines(plan))
    plan_sharing(arena, plan);
  else if (levels == MAP_FLAT && !plan->recomputes && !graph->has_halo[AXIS_Z])
    buffer_stencil_nodes(&scratch, graph, plan); // not with a halo, for which a buffer has no slots
  else if (plan->least_exchanged && plan->along[plan->order[0]].in_registers)
    exchange_costly_nodes(&scratch, plan);
  for (int stage = 0; stage < plan->stages.count; stage++) {
    struct stage *pass = &plan->stages.items[stage];
    if (pass->kind != STAGE_PASS)
      continue;
    if (plan->recomputes)
      pass->has_window = NEW(arena, bool, count), pass->lead = NEW(arena, int, count);
    else
      find_windows(arena, kernel, plan, stage);
  }
  for (int id = 0; id < count; id++)
    plan->buffer_count += plan->storage[id] == STORAGE_SHARED || plan->storage[id] == STORAGE_STAGED;
  FOR_EACH_AXIS (axis) {
    plan->along[axis].has_faces = !graph->periodic[axis] && (axis == AXIS_Z ? needs_top_face(kernel, plan)
                                                                            : kernel->interface.domain.on[axis] == 'f');
  }
  arena_release(&scratch);
  return true;
}
