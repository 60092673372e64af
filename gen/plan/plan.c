#include "plan/plan.h"

#include <limits.h>
#include <stdlib.h>

enum {
  CHEAP = 8,              // instructions
  DEEPEST_RECOMPUTED = 4, // nested shifts of a profile or in a wall piece; more would grow the code quadratically
};

// The axes along which a node's value really changes, as bits.
static unsigned *find_variation(struct arena *arena, const struct graph *graph) {
  unsigned *varies = NEW(arena, unsigned, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      varies[id] |= varies[node->args[n]->id];
    const bool is_source = node->arg_count == 0 || node->op == OP_STATE || node->op == OP_RESULT || node->needs_column;
    FOR_EACH_AXIS (axis) {
      if ((is_source && node->location.on[axis] != '-') || (node->op == OP_PIECEWISE && node->axis == axis))
        varies[id] |= 1U << axis;
    }
    if (node->op == OP_STATE) // each column that reads a scan or a loop gets all of its states
      varies[id] |= 1U << AXIS_X | 1U << AXIS_Y;
    if (node->location.on[AXIS_Z] == '-')
      varies[id] &= ~(1U << AXIS_Z);
  }
  return varies;
}

static bool varies_in_z(const struct plan *plan, const struct node *node) {
  return plan->varies[node->id] & 1U << AXIS_Z;
}

static bool is_profile(const struct plan *plan, const struct node *node) {
  return plan->varies[node->id] == 1U << AXIS_Z;
}

static bool shifts_levels(const struct plan *plan, const struct node *node) {
  return node->op == OP_SHIFT && node->axis == AXIS_Z && shift_offset(node) != 0 && varies_in_z(plan, node);
}

// The nodes that the outputs need away from the walls too.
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

// A stencil node is one that something reads at a shifted place. Each gets a buffer, except that a profile is in the
// cache already, and that what only a wall piece shifts is needed too rarely. On the CPU every input is in the cache.
static void buffer_stencil_nodes(struct arena *arena, const struct graph *graph, bool for_cpu, struct plan *plan) {
  const bool *inner = find_inner_nodes(arena, graph);
  int *recomputed = NEW(arena, int, graph->nodes.count); // nested shifts since the last buffer
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      recomputed[id] = max_int(recomputed[id], recomputed[node->args[n]->id]);
    if (!shifts_levels(plan, node))
      continue;
    const int stencil = node->args[0]->id;
    const bool pays = !(for_cpu && node->args[0]->input) && inner[id] && !is_profile(plan, node->args[0]) &&
                      abs(shift_offset(node)) <= FARTHEST_BUFFERED;
    if (plan->storage[stencil] == STORAGE_INLINE && (pays || recomputed[stencil] >= DEEPEST_RECOMPUTED)) {
      plan->storage[stencil] = STORAGE_SHARED;
      plan->buffer_count++;
      recomputed[stencil] = 0;
    }
    recomputed[id] = recomputed[stencil] + (plan->storage[stencil] == STORAGE_INLINE);
  }
}

// A march computes each node once, at the highest offset that anything reads it at. One that is also read lower down
// gets a window, unless it is a profile or, on the CPU and in a sheet, any input, which costs less to load again.
static void window_stencil_nodes(struct arena *arena, const struct graph *graph, bool reloads, struct plan *plan) {
  struct run *reads = NEW(arena, struct run, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    reads[id] = (struct run){INT_MAX, INT_MIN};
  for (int n = 0; n < graph->output_count; n++)
    reads[graph->outputs[n].node->id] = (struct run){0, 0};
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    if (reads[id].first > reads[id].last || node->op == OP_END) // what is read at an end is computed there
      continue;
    struct run computed = varies_in_z(plan, node) ? reads[id] : (struct run){0, 0};
    const bool is_free = node->op == OP_SHIFT || node->op == OP_BROADCAST || node->scope || is_group(node) ||
                         (node->arg_count == 0 && (reloads || is_profile(plan, node)));
    if (!is_free && computed.first < computed.last && computed.last - computed.first <= FARTHEST_BUFFERED) {
      plan->storage[id] = STORAGE_WINDOW;
      plan->lead[id] = computed.first = computed.last;
      plan->buffer_count++;
    }
    const int offset = shifts_levels(plan, node) ? shift_offset(node) : 0;
    for (int n = 0; n < node->arg_count; n++) {
      struct run *of_arg = &reads[node->args[n]->id];
      *of_arg =
          (struct run){min_int(of_arg->first, computed.first + offset), max_int(of_arg->last, computed.last + offset)};
    }
  }
}

static int node_cost(const struct node *node) {
  return (int)node->op < POINTWISE_OP_COUNT ? planned_cost(node->op, node->args[node->arg_count - 1]->op == OP_CONSTANT)
                                            : 0;
}

// Whether the node has values only at a thread's own slots, and cannot be computed again elsewhere.
static bool is_pinned(const struct node *node, const struct node *const *groups) {
  const struct node *source = node->op == OP_RESULT ? node->args[0] : node->op == OP_STATE ? groups[node->id] : node;
  return source->needs_column && !is_group(node) && node->location.on[AXIS_Z] != '-';
}

static bool is_constant_profile(const struct interface *interface, const struct plan *plan, const struct node *input) {
  const struct argument *argument = find_argument(interface, input->input->name);
  return is_profile(plan, input) && (!argument || argument->role == TD_INPUT);
}

// A thread has consecutive levels, so a cheap formula of the inputs costs less to repeat than to share.
static void buffer_column_nodes(struct arena *arena, const struct graph *graph, const struct interface *interface,
                                struct plan *plan) {
  const struct node *const *groups = groups_of_states(arena, graph);
  int *cost = NEW(arena, int, graph->nodes.count); // from the inputs
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    cost[id] = node_cost(node) + (node->op == OP_SHIFT || node->op == OP_PIECEWISE);
    for (int n = 0; n < node->arg_count; n++)
      cost[id] = min_int(cost[id] + (varies_in_z(plan, node->args[n]) ? cost[node->args[n]->id] : 0), CHEAP + 1);
    if (node->op == OP_STATE || node->op == OP_RESULT || node->needs_column)
      cost[id] = CHEAP + 1;
    if (is_pinned(node, groups))
      plan->storage[id] = STORAGE_SHARED;
    if (plan->stages && node->input && varies_in_z(plan, node) && !is_constant_profile(interface, plan, node))
      plan->storage[id] = STORAGE_STAGED;
    const struct node *moved = shifts_levels(plan, node) || node->op == OP_END ? node->args[0] : NULL;
    if (moved && varies_in_z(plan, moved) && cost[moved->id] > CHEAP && !graph->has_halo[AXIS_Z])
      plan->storage[moved->id] = STORAGE_SHARED;
  }
  for (int id = 0; id < graph->nodes.count; id++)
    plan->buffer_count += plan->storage[id] != STORAGE_INLINE;
}

// What a node reads in a nearby column, if a sheet could hold that; or NULL.
static const struct node *read_beside(const struct plan *plan, const struct node *node) {
  enum { FARTHEST = 2 };
  const bool is_near =
      node->op == OP_SHIFT && node->axis != AXIS_Z && shift_offset(node) != 0 && abs(shift_offset(node)) <= FARTHEST;
  return is_near && varies_in_z(plan, node->args[0]) ? node->args[0] : NULL;
}

// Once there is a barrier, cheaper values are worth passing it too. Those that feed a shared value, or are fed by one,
// would need a second, and those along another axis a wider overlap.
static void share_cheaper_nodes(struct arena *arena, const struct graph *graph, const int *cost, const bool *axes,
                                struct plan *plan) {
  bool *is_fed = NEW(arena, bool, graph->nodes.count), *feeds = NEW(arena, bool, graph->nodes.count),
       *is_wanted = NEW(arena, bool, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    for (int n = 0; n < graph->nodes.items[id]->arg_count; n++) {
      const struct node *arg = graph->nodes.items[id]->args[n];
      is_fed[id] |= is_fed[arg->id] || plan->in_sheet[arg->id];
    }
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id], *moved = read_beside(plan, node);
    plan->in_sheet[id] |= is_wanted[id] && cost[id] > CHEAP && !is_fed[id] && !feeds[id];
    if (moved && axes[node->axis])
      is_wanted[moved->id] = true;
    for (int n = 0; n < node->arg_count; n++)
      feeds[node->args[n]->id] |= feeds[id] || plan->in_sheet[id];
  }
}

// A costly value that other columns read is worth a buffer and a barrier. Returns whether there is one.
static bool find_sheet_nodes(struct arena *arena, const struct graph *graph, struct plan *plan) {
  enum { COSTLY = 40 };
  int *cost = NEW(arena, int, graph->nodes.count); // since the inputs, or the last such value
  bool axes[AXIS_COUNT] = {0};
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id], *moved = read_beside(plan, node);
    if (moved && cost[moved->id] > COSTLY)
      plan->in_sheet[moved->id] = axes[node->axis] = true;
    cost[id] = node_cost(node);
    for (int n = 0; n < (node->op == OP_PIECEWISE ? 1 : node->arg_count); n++)
      cost[id] = min_int(cost[id] + (plan->in_sheet[node->args[n]->id] ? 0 : cost[node->args[n]->id]), COSTLY + 1);
  }
  share_cheaper_nodes(arena, graph, cost, axes, plan);
  return axes[AXIS_X] || axes[AXIS_Y];
}

// Why a block must own whole columns, or NULL.
static const char *need_for_columns(struct arena *arena, const struct graph *graph, const struct interface *interface) {
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    if (node->needs_column)
      return arena_printf(arena, "a %s needs whole columns",
                          node->op == OP_SOLVE  ? "solve"
                          : node->op == OP_SCAN ? "scan"
                          : node->op == OP_LOOP ? "loop"
                                                : "reduction");
  }
  return interface->moved_in_place
             ? arena_printf(arena, "%s is updated in place, and read at other levels", interface->moved_in_place)
             : NULL;
}

// Neighbouring threads must read neighbouring addresses: levels in a tile, and columns in a march.
static bool columns_are_adjacent(const struct interface *interface, const struct options *options) {
  int fastest = 0;
  while (fastest < AXIS_COUNT - 1 && !interface->has_axis[layout_axis(options, fastest)])
    fastest++;
  return layout_axis(options, fastest) != AXIS_Z;
}

static enum column_kind choose_columns(const struct graph *graph, const struct interface *interface,
                                       const struct plan *plan) {
  if (interface->domain.on[AXIS_Z] == '-' && !plan->owns_columns)
    return COLUMN_FLAT;
  if (graph->periodic[AXIS_Z])
    return plan->buffer_count && !plan->owns_columns ? COLUMN_PERIODIC : COLUMN_CENTERS;
  bool faces = interface->domain.on[AXIS_Z] == 'f';
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    faces |= (plan->storage[id] == STORAGE_SHARED || plan->storage[id] == STORAGE_STAGED) &&
             node->location.on[AXIS_Z] == 'f';
    faces |= node->op == OP_REDUCE && node->args[0]->location.on[AXIS_Z] == 'f';
  }
  return faces ? COLUMN_FACES : COLUMN_CENTERS;
}

static void order_axes(const struct interface *interface, const struct options *options, struct plan *plan) {
  const bool has_levels = interface->domain.on[AXIS_Z] != '-';
  for (int place = 0, count = 0; place < AXIS_COUNT; place++)
    if (has_levels || layout_axis(options, place) != AXIS_Z)
      plan->order[count++] = layout_axis(options, place);
  plan->order[AXIS_COUNT - 1] = has_levels ? plan->order[AXIS_COUNT - 1] : AXIS_Z;
}

// Only in f32 has a thread registers for enough rows, and only for a small graph. Its shape decides the rest.
static bool may_suit_a_ribbon(const struct graph *graph, const struct options *options) {
  enum { MOST_NODES = 2000 };
  return options->arithmetic.single && graph->nodes.count <= MOST_NODES;
}

static void choose_schedule(struct arena *arena, const struct graph *graph, const struct interface *interface,
                            const struct options *options, struct plan *plan) {
  const enum schedule wish = options->schedule;
  const bool has_levels = interface->domain.on[AXIS_Z] != '-', adjacent = columns_are_adjacent(interface, options);
  const bool is_horizontal = interface->is_shifted[AXIS_X] || interface->is_shifted[AXIS_Y];
  const bool wants_sheet = wish == SCHEDULE_SHEET || wish == SCHEDULE_RIBBON;
  plan->reason = need_for_columns(arena, graph, interface);
  plan->needs_columns = plan->reason != NULL;
  plan->owns_columns = plan->needs_columns || (wish == SCHEDULE_COLUMNS && has_levels);
  if (plan->owns_columns) {
    plan->schedule = SCHEDULE_COLUMNS;
    plan->stages = (options->for_cpu || !adjacent) && !graph->has_halo[AXIS_Z];
  } else if (!options->for_cpu && has_levels && (wants_sheet || (wish == SCHEDULE_AUTO && adjacent)) &&
             (find_sheet_nodes(arena, graph, plan) || wants_sheet)) {
    plan->schedule = wants_sheet ? wish : may_suit_a_ribbon(graph, options) ? SCHEDULE_RIBBON : SCHEDULE_SHEET;
    plan->reason = wish == SCHEDULE_AUTO ? "neighbouring columns need the same costly values" : NULL;
    plan->marches = true;
  } else if (!options->for_cpu && (wish == SCHEDULE_BOX || (wish == SCHEDULE_AUTO && is_horizontal))) {
    plan->schedule = SCHEDULE_BOX;
    plan->reason = wish == SCHEDULE_AUTO ? "it has horizontal stencils" : NULL;
    order_axes(interface, options, plan);
  } else {
    plan->marches = options->for_cpu ? !has_levels || adjacent
                                     : has_levels && (wish == SCHEDULE_MARCH || (wish != SCHEDULE_TILE && adjacent));
    plan->schedule = wish == SCHEDULE_INLINE ? wish : plan->marches ? SCHEDULE_MARCH : SCHEDULE_TILE;
  }
  if (!plan->reason)
    plan->reason = plan->schedule == wish ? "the schedule option asks for it"
                   : !has_levels          ? "no output has levels"
                   : adjacent             ? "columns are adjacent in memory"
                                          : "levels are adjacent in memory";
}

struct plan plan_storage(struct arena *arena, const struct graph *graph, const struct interface *interface,
                         const struct options *options) {
  struct plan plan = {.storage = NEW(arena, enum storage, graph->nodes.count),
                      .in_sheet = NEW(arena, bool, graph->nodes.count),
                      .lead = NEW(arena, int, graph->nodes.count),
                      .varies = find_variation(arena, graph)};
  choose_schedule(arena, graph, interface, options, &plan);
  if (plan.schedule == SCHEDULE_TILE && !graph->has_halo[AXIS_Z]) // a buffer has no slots for a halo
    buffer_stencil_nodes(arena, graph, options->for_cpu, &plan);
  if (plan.schedule == SCHEDULE_MARCH || is_sheet_or_ribbon(&plan))
    window_stencil_nodes(arena, graph, options->for_cpu || is_sheet_or_ribbon(&plan), &plan);
  if (plan.schedule == SCHEDULE_COLUMNS)
    buffer_column_nodes(arena, graph, interface, &plan);
  plan.columns = choose_columns(graph, interface, &plan);
  return plan;
}
