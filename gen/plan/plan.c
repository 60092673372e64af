#include "plan/plan.h"

#include <limits.h>
#include <stdlib.h>

enum {
  FARTHEST_BUFFERED = 16,  // a longer shift would waste more of each tile than the buffer saves
  DEEPEST_RECOMPUTED = 4,  // nested shifts of a profile or in a wall piece; more would grow the code quadratically
  SHARED_BYTES = 48 << 10, // what a block may declare on any architecture
  REGISTER_BUDGET = 48,    // for carried values; the rest hold indices and temporaries
  MOST_THREADS = 1024,
};

// The axes along which a node's value really changes, as bits.
static unsigned *find_variation(struct arena *arena, const struct graph *graph) {
  unsigned *varies = NEW(arena, unsigned, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    FOR_EACH_AXIS (axis) {
      if ((node->arg_count == 0 && node->location.on[axis] != '-') || (node->op == OP_PIECEWISE && node->axis == axis))
        varies[id] |= 1U << axis;
    }
    for (int n = 0; n < node->arg_count; n++)
      varies[id] |= varies[node->args[n]->id];
  }
  return varies;
}

// The nodes that the outputs need away from the walls too.
static bool *find_inner(struct arena *arena, const struct graph *graph) {
  bool *inner = NEW(arena, bool, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    inner[graph->outputs[n].node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < (node->op == OP_PIECEWISE ? 1 : node->arg_count); n++)
      inner[node->args[n]->id] |= inner[id];
  }
  return inner;
}

// A stencil node is one that something reads at a shifted place. Each gets a buffer, except that a profile is in the
// cache already, and that what only a wall piece shifts is needed too rarely. On the CPU every input is in the cache.
static void buffer_stencil_nodes(struct arena *arena, const struct graph *graph, const unsigned *varies, bool for_cpu,
                                 struct plan *plan) {
  const bool *inner = find_inner(arena, graph);
  int *recomputed = NEW(arena, int, graph->nodes.count); // nested shifts since the last buffer
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    for (int n = 0; n < node->arg_count; n++)
      recomputed[id] = max_int(recomputed[id], recomputed[node->args[n]->id]);
    if (node->op != OP_SHIFT || shift_offset(node) == 0 || !plan->varies_in_z[id])
      continue;
    const int stencil = node->args[0]->id;
    const bool pays = !(for_cpu && node->args[0]->input) && inner[id] && varies[stencil] != 1U << AXIS_Z &&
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
// gets a window, unless it is a profile or, on the CPU, any input, which costs less to load again.
static void window_stencil_nodes(struct arena *arena, const struct graph *graph, const unsigned *varies, bool for_cpu,
                                 struct plan *plan) {
  struct run *reads = NEW(arena, struct run, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    reads[id] = (struct run){INT_MAX, INT_MIN};
  for (int n = 0; n < graph->output_count; n++)
    reads[graph->outputs[n].node->id] = (struct run){0, 0};
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    struct run computed = plan->varies_in_z[id] ? reads[id] : (struct run){0, 0};
    const bool is_free = node->op == OP_SHIFT || node->op == OP_BROADCAST ||
                         (node->arg_count == 0 && (for_cpu || varies[id] == 1U << AXIS_Z));
    if (!is_free && computed.first < computed.last && computed.last - computed.first <= FARTHEST_BUFFERED) {
      plan->storage[id] = STORAGE_WINDOW;
      plan->lead[id] = computed.first = computed.last;
      plan->buffer_count++;
    }
    const int offset = node->op == OP_SHIFT ? shift_offset(node) : 0;
    for (int n = 0; n < node->arg_count; n++) {
      struct run *of_arg = &reads[node->args[n]->id];
      *of_arg =
          (struct run){min_int(of_arg->first, computed.first + offset), max_int(of_arg->last, computed.last + offset)};
    }
  }
}

// Neighbouring threads must read neighbouring addresses: levels in a tile, and columns in a march.
static bool prefers_march(const struct interface *interface, const struct options *options) {
  int fastest = 0;
  while (fastest < AXIS_COUNT - 1 && interface->domain.on[layout_axis(options, fastest)] == '-')
    fastest++;
  return layout_axis(options, fastest) != AXIS_Z;
}

static enum column_kind choose_columns(const struct graph *graph, const struct interface *interface,
                                       const struct plan *plan) {
  if (interface->domain.on[AXIS_Z] == '-')
    return COLUMN_FLAT;
  if (graph->periodic[AXIS_Z])
    return plan->buffer_count ? COLUMN_PERIODIC : COLUMN_CENTERS;
  bool faces = interface->domain.on[AXIS_Z] == 'f';
  for (int id = 0; id < graph->nodes.count; id++)
    faces |= plan->storage[id] == STORAGE_SHARED && graph->nodes.items[id]->location.on[AXIS_Z] == 'f';
  return faces ? COLUMN_FACES : COLUMN_CENTERS;
}

struct plan plan_storage(struct arena *arena, const struct graph *graph, const struct interface *interface,
                         const struct options *options) {
  const enum schedule wish = options->schedule;
  const bool has_levels = interface->domain.on[AXIS_Z] != '-', by_layout = prefers_march(interface, options);
  const bool marches = options->for_cpu
                           ? !has_levels || by_layout
                           : has_levels && (wish == SCHEDULE_MARCH || (wish != SCHEDULE_TILE && by_layout));
  struct plan plan = {.schedule = wish == SCHEDULE_INLINE ? wish
                                  : marches               ? SCHEDULE_MARCH
                                                          : SCHEDULE_TILE,
                      .marches = marches,

                      .storage = NEW(arena, enum storage, graph->nodes.count),
                      .lead = NEW(arena, int, graph->nodes.count),
                      .varies_in_z = NEW(arena, bool, graph->nodes.count)};
  const unsigned *varies = find_variation(arena, graph);
  for (int id = 0; id < graph->nodes.count; id++)
    plan.varies_in_z[id] = varies[id] & 1U << AXIS_Z;
  if (plan.schedule == SCHEDULE_TILE)
    buffer_stencil_nodes(arena, graph, varies, options->for_cpu, &plan);
  if (plan.schedule == SCHEDULE_MARCH)
    window_stencil_nodes(arena, graph, varies, options->for_cpu, &plan);
  plan.columns = choose_columns(graph, interface, &plan);
  return plan;
}

static bool fits_shared_memory(int size, struct demands demands) {
  return demands.storages * (size + 2 * demands.margin) * demands.element_size <= SHARED_BYTES;
}

// Sixteen bytes of each array to a thread keep enough loads in flight on an H100, even for a kernel that reads one
// array, and half that does for one with dozens. More gains nothing, and a kernel that carries many values does better
// with fewer, as more blocks then fit.
static int preferred_slots(struct demands demands) {
  const int registers_per_slot = demands.carried * demands.element_size / 4;
  int slots = (demands.arguments > 16 ? 8 : 16) / demands.element_size;
  while (slots > 1 && slots * registers_per_slot > REGISTER_BUDGET)
    slots--;
  return slots;
}

// On the CPU, threads times slots is the length of a line. One of 4 KB leaves a dozen in the first-level cache.
static bool plan_lines(struct plan *plan, const struct options *options, struct demands demands) {
  const int overlap = plan->marches ? 0 : demands.overlap;
  plan->threads = options->threads ? options->threads : 128;
  plan->slots = options->threads ? options->slots : max_int(32 / demands.element_size, overlap / 32 + 1);
  return plan->threads * plan->slots > overlap;
}

bool plan_shape(struct plan *plan, const struct options *options, struct demands demands) {
  if (options->for_cpu)
    return plan_lines(plan, options, demands);
  plan->threads = options->threads ? options->threads : plan->marches ? 64 : 128;
  plan->slots = options->threads ? options->slots : preferred_slots(demands);
  if (plan->marches)
    return true;
  if (!options->threads) {
    while (plan->slots > 1 && !fits_shared_memory(plan->threads * plan->slots, demands))
      plan->slots--;
    // A wide stencil needs a long tile, or most of it would be overlap.
    while (plan->threads * plan->slots < 8 * demands.overlap && plan->threads < MOST_THREADS &&
           fits_shared_memory((plan->threads + 32) * plan->slots, demands))
      plan->threads += 32;
    while (plan->threads * plan->slots < 2 * demands.overlap &&
           fits_shared_memory(plan->threads * (plan->slots + 1), demands))
      plan->slots++;
  }
  const int size = plan->threads * plan->slots;
  return fits_shared_memory(size, demands) && size - demands.overlap >= size / 8;
}
