// Decides at which offset along the serial axis a pass computes each node, and which nodes get a window of registers.
// Offsets here count in the direction of the pass.
#include "plan/planner.h"

#include <limits.h>

// Whether the pass loads the node's values from scratch, and so does not compute them.
static bool is_recalled(const struct plan *plan, const struct node *node, int stage, const struct node *const *groups) {
  const enum storage storage = plan->storage[node->id];
  return storage == STORAGE_STAGED || (storage == STORAGE_KEPT && plan->home[node->id] < stage) ||
         is_loop_column(node, groups);
}

// A field that is updated in place must be loaded before it is stored, and a scan cannot be computed again.
static bool needs_window(const struct compiled *kernel, const struct plan *plan, const struct node *node) {
  const struct argument *argument = node->input ? find_argument(&kernel->interface, node->input->name) : NULL;
  return streams(plan) && (node->op == OP_SCAN || (argument && argument->role == TD_IN_PLACE));
}

// An index costs nothing to compute again, and a profile costs little to load again. A test is computed again from its
// operands.
static bool gains_from_window(const struct plan *plan, const struct node *node) {
  if (plan->is_costly && !plan->is_costly[node->id])
    return false;
  if (node->arg_count == 0)
    return node->input && !plan->reloads && !is_profile(plan, node);
  return !is_test(node) && node->op != OP_SHIFT && node->op != OP_BROADCAST && !is_group(node) &&
         !(node->op == OP_RESULT && node->args[0]->op == OP_SCAN);
}

struct finder {
  struct arena *arena;
  const struct compiled *kernel;
  const struct plan *plan;
  const struct node *const *groups;
  int stage;
};

// The windows of one pass. The two arrays are by node.
struct windows {
  bool *has_window;
  int *lead;
  int held; // how many values all the windows hold from one step to the next
};

enum { ANY_LEAD = INT_MAX };

static bool can_have_window(const struct plan *plan, const struct node *node, struct run offsets) {
  const bool is_stateful = node->scope && (!streams(plan) || is_scanned(node));
  return offsets.first < offsets.last && offsets.last - offsets.first <= FARTHEST_BUFFERED && !is_stateful &&
         gains_from_window(plan, node);
}

// A pass computes each node once, at the furthest offset at which it is read. A node that is also read further back
// gets a window. `early` is NULL, or gives by node a further offset at which a derived node should be computed.
static struct windows place_windows(const struct finder *finder, const int *early) {
  const struct plan *plan = finder->plan;
  const struct graph *graph = &plan->graph;
  const enum axis axis = serial_axis(plan);
  const struct stage *pass = &plan->stages.items[finder->stage];
  struct windows windows = {NEW(finder->arena, bool, graph->nodes.count), NEW(finder->arena, int, graph->nodes.count),
                            0};
  struct run *reads = NEW(finder->arena, struct run, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    reads[id] = (struct run){INT_MAX, INT_MIN};
  for (int n = 0; n < pass->roots.count; n++)
    reads[pass->roots.items[n]->id] = (struct run){0, 0};
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    struct run computed = reads[id];
    if (computed.first > computed.last || !varies_along(plan, node, axis) ||
        is_recalled(plan, node, finder->stage, finder->groups))
      continue;
    if (early && early[id] != ANY_LEAD && node->is_derived &&
        can_have_window(plan, node, (struct run){computed.first, early[id]}))
      computed.last = max_int(computed.last, early[id]);
    const bool is_needed = needs_window(finder->kernel, plan, node);
    if (is_needed || can_have_window(plan, node, computed)) {
      windows.held += computed.last - computed.first;
      computed.first = computed.last = node->input && is_needed ? max_int(computed.last, 0) : computed.last;
      windows.has_window[id] = true;
      windows.lead[id] = computed.last * direction_of(pass);
    }
    const int offset = moves_by(plan, node, axis) * direction_of(pass);
    for (int n = 0; n < node->arg_count; n++) {
      struct run *of_arg = &reads[node->args[n]->id];
      *of_arg =
          (struct run){min_int(of_arg->first, computed.first + offset), max_int(of_arg->last, computed.last + offset)};
    }
  }
  return windows;
}

// By node: the furthest offset at which it could be computed from the windows of `late`. A node that depends only on
// loads gets ANY_LEAD, since a load can be at any offset.
static const int *find_early_leads(const struct finder *finder, struct windows late) {
  const struct plan *plan = finder->plan;
  const int direction = direction_of(&plan->stages.items[finder->stage]);
  int *early = NEW(finder->arena, int, plan->graph.nodes.count);
  for (int id = 0; id < plan->graph.nodes.count; id++) {
    const struct node *node = plan->graph.nodes.items[id];
    early[id] = ANY_LEAD;
    for (int n = 0; n < node->arg_count; n++)
      if (early[node->args[n]->id] != ANY_LEAD)
        early[id] = min_int(early[id], early[node->args[n]->id] - moves_by(plan, node, serial_axis(plan)) * direction);
    if (late.has_window[id] && !node->input)
      early[id] = node->is_derived && early[id] != ANY_LEAD && node->op != OP_SCAN
                      ? max_int(early[id], late.lead[id] * direction)
                      : late.lead[id] * direction;
  }
  return early;
}

// The terms of an adjoint share much work, but are read at different offsets. So the windows may be smaller if each
// term is computed as soon as that shared work is, and not as late as its readers allow. This tries both ways.
void find_windows(struct arena *arena, const struct compiled *kernel, struct plan *plan, int stage) {
  struct arena scratch = {0};
  const int count = plan->graph.nodes.count;
  const struct finder finder = {&scratch, kernel, plan, groups_of_states(&scratch, &plan->graph), stage};
  struct windows best = place_windows(&finder, NULL);
  bool has_derived = false;
  for (int id = 0; id < count; id++)
    has_derived |= best.has_window[id] && plan->graph.nodes.items[id]->is_derived;
  if (has_derived) {
    const struct windows early = place_windows(&finder, find_early_leads(&finder, best));
    best = early.held < best.held ? early : best;
  }
  plan->stages.items[stage].has_window = arena_copy(arena, best.has_window, (size_t)count * sizeof *best.has_window);
  plan->stages.items[stage].lead = arena_copy(arena, best.lead, (size_t)count * sizeof *best.lead);
  arena_release(&scratch);
}
