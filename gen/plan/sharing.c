// Decides which nodes a CPU's lines compute only once for each point, and then read from scratch at other points. The
// other nodes cost less to compute again than to store and load.
#include "plan/planner.h"

#include "lower/footprint.h"

// The cost from which a node is shared, in instructions. A load counts as one.
enum { WORTH_SHARING = 6 };

// Whether computing the node again would repeat a scan.
static bool ends_scan(const struct node *node) { return node->op == OP_RESULT && node->args[0]->needs_column; }

// A node's cost is counted from the inputs, or from the nearest nodes that will be shared. Wall pieces run too seldom
// to count.
static bool *find_costly(struct arena *arena, struct arena *scratch, const struct plan *plan) {
  const struct graph *graph = &plan->graph;
  bool *is_costly = NEW(arena, bool, graph->nodes.count), *is_moved = NEW(scratch, bool, graph->nodes.count);
  int *cost = NEW(scratch, int, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++)
    if (moves_by(plan, graph->nodes.items[id], graph->nodes.items[id]->axis))
      is_moved[graph->nodes.items[id]->args[0]->id] = true;
  for (int id = 0; id < graph->nodes.count; id++) {
    const struct node *node = graph->nodes.items[id];
    cost[id] = is_group(node) ? WORTH_SHARING : node_cost(node) + (node->input || node->op == OP_PIECEWISE);
    for (int n = 0; n < (node->op == OP_PIECEWISE ? 1 : node->arg_count); n++) {
      const int arg = node->args[n]->id;
      const bool is_at_hand =
          plan->varies[arg] != plan->varies[id] && !varies_along(plan, node->args[n], plan->order[0]);
      cost[id] += is_at_hand && !is_group(node->args[n]) ? 0 : is_moved[arg] && is_costly[arg] ? 1 : cost[arg];
      cost[id] = min_int(cost[id], WORTH_SHARING);
    }
    is_costly[id] = cost[id] >= WORTH_SHARING;
  }
  return is_costly;
}

static bool can_share(const struct node *node) {
  return !node->scope && !is_group(node) && node->op != OP_SHIFT && node->op != OP_BROADCAST;
}

// Walks from the outputs to the inputs, and tracks the offsets in the tile at which each node is read.
void plan_sharing(struct arena *arena, struct plan *plan) {
  const struct graph *graph = &plan->graph;
  const unsigned serial = 1U << serial_axis(plan);
  struct arena scratch = {0};
  struct box *reads = NEW(&scratch, struct box, graph->nodes.count);
  bool *is_read = NEW(&scratch, bool, graph->nodes.count);
  plan->along[AXIS_X].in_registers = plan->along[AXIS_Y].in_registers = false; // only a GPU has patches
  plan->is_costly = find_costly(arena, &scratch, plan);
  plan->has_plane = NEW(arena, bool, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    is_read[graph->outputs[n].node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    plan->is_costly[id] &= is_read[id];
    if (!is_read[id])
      continue;
    struct box box = flat_box(reads[id], serial | (ALL_AXES & ~plan->varies[id]));
    const bool is_repeated = memcmp(box.low, box.high, sizeof box.low) != 0;
    const bool pays = ends_scan(node) ? !same_box(box, own_slot.box) : plan->is_costly[id] && is_repeated;
    plan->has_plane[id] = pays && can_share(node) && !plan->recomputes;
    box = plan->has_plane[id] ? own_slot.box : box;
    FOR_EACH_AXIS (axis) {
      box.low[axis] += moves_by(plan, node, axis);
      box.high[axis] += moves_by(plan, node, axis);
    }
    for (int n = 0; n < (node->op == OP_PIECEWISE ? 1 : node->arg_count); n++) {
      const int arg = node->args[n]->id;
      reads[arg] = is_read[arg] ? box_around(reads[arg], box) : box;
      is_read[arg] = true;
    }
  }
  arena_release(&scratch);
}
