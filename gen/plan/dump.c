// A plan as text, and the check that it is sound.
#include "plan/cost.h"
#include "plan/planner.h"
#include "plan/price.h"

static const char *mapping_name(enum mapping mapping) {
  static const char *const names[] = {"outer", "flat", "pieces", "threads", "lanes", "serial", "vector", "loops"};
  return names[mapping];
}

static void dump_price(struct text *out, const struct compiled *launch) {
  const struct price price = price_of(launch);
  const struct demands *demands = &launch->program.demands;
  text_printf(out, "  price: time %.2f, memory %.2f, instructions %.2f, waiting %.2f, registers %d\n", price.time,
              price.memory, price.instructions, price.waiting, price.registers);
  text_printf(out,
              "  demands: bytes %d, cost %d, serial %d, carried %d, storages %d, barriers %d, columns %d, collectives "
              "%d, totals %d, depth %d",
              traffic_of(launch).bytes, demands->cost, demands->serial_cost, demands->carried, demands->storages,
              demands->barriers, demands->columns, demands->collectives, demands->totals, pass_depth(launch));
  for (int place = 0; place < AXIS_COUNT; place++)
    text_printf(out, ", overlap%d %d", place + 1, overlap_along(demands, launch->plan.order[place]));
  text_add(out, "\n");
  const struct tally tally = workload_of(launch).tally;
  text_printf(out,
              "  tally: work %.1f, once %.1f, accesses %.1f, branches %.1f, exchanges %.1f, moves %.1f, streamed %.1f, "
              "held %d, live "
              "%d, offsets %d\n",
              tally.work, tally.once, tally.accesses, tally.branches, tally.exchanges, tally.moves, tally.streamed,
              tally.held, tally.live, tally.offsets);
}

const char *dump_plan(struct arena *arena, const struct compiled *launch) {
  const struct plan *plan = &launch->plan;
  static const char *const storages[] = {"inline", "shared", "exchanged", "kept", "staged"};
  static const char *const stages[] = {"once", "pass", "open a loop", "close a loop"};
  struct text out = {.arena = arena};
  text_printf(&out, "  %s: %d threads, loads of %d\n", pin_text(arena, &plan->pin), plan->threads, plan->width);
  if (launch->options.target->has_blocks)
    dump_price(&out, launch);
  for (int place = 0; place < AXIS_COUNT; place++) {
    const struct axis_plan *along = &plan->along[plan->order[place]];
    text_printf(&out, "  %c: %s, unroll %d or %d, extent %d%s%s%s%s\n", axis_letter(plan->order[place]),
                mapping_name(along->mapping), along->unroll, along->narrow_unroll, along->extent,
                launch->interface.is_shifted[plan->order[place]] ? ", shifted" : "", along->is_whole ? ", whole" : "",
                along->in_registers ? ", in registers" : "",
                along->is_spread   ? ", spread"
                : along->is_folded ? ", folded"
                                   : "");
  }
  for (int id = 0; id < plan->graph.nodes.count; id++)
    if (plan->storage[id] != STORAGE_INLINE)
      text_printf(&out, "  n%d: %s\n", id, storages[plan->storage[id]]);
  for (int n = 0; n < plan->stages.count; n++) {
    const struct stage *stage = &plan->stages.items[n];
    text_printf(&out, "  stage %d: %s%s\n", n, stages[stage->kind],
                stage->kind != STAGE_PASS  ? ""
                : stage->start == SIDE_LOW ? " upward"
                                           : " downward");
    for (int id = 0; stage->has_window && id < plan->graph.nodes.count; id++)
      if (stage->has_window[id])
        text_printf(&out, "    n%d: window, computed at %d\n", id, stage->lead[id]);
  }
  return text_string(&out);
}

static const char *node_fault(const struct plan *plan, const struct node *node) {
  const enum storage storage = plan->storage[node->id];
  if (node->needs_column && !plan->along[AXIS_Z].is_whole)
    return "a node needs whole columns, but z is not whole";
  if (storage == STORAGE_SHARED && has_patches(plan))
    return "a node has a buffer, but threads have patches";
  if (storage == STORAGE_EXCHANGED && !plan->along[plan->order[0]].in_registers)
    return "a node is exchanged, but has no patch to go in";
  if (storage == STORAGE_KEPT && plan->stages.items[plan->home[node->id]].kind != STAGE_PASS)
    return "a node is kept, but no pass computes it";
  return NULL;
}

const char *plan_fault(const struct plan *plan) {
  int depth = 0;
  for (int n = 0; n < plan->stages.count && depth >= 0; n++)
    depth += (plan->stages.items[n].kind == STAGE_OPEN) - (plan->stages.items[n].kind == STAGE_CLOSE);
  if (depth)
    return "its loops do not close";
  if ((1U << plan->order[0] | 1U << plan->order[1] | 1U << plan->order[2]) != ALL_AXES)
    return "it does not have each axis once";
  if (plan->width < 1 || plan->along[plan->order[0]].unroll % plan->width)
    return "a thread does not have whole vectors";
  FOR_EACH_AXIS (axis) {
    const struct axis_plan *along = &plan->along[axis];
    if (along->unroll < 1 || along->narrow_unroll < 1 ||
        (along->mapping == MAP_SERIAL && along->is_whole && along->unroll > 1))
      return "an axis has the wrong number of points";
  }
  const char *fault = NULL;
  for (int id = 0; id < plan->graph.nodes.count && !fault; id++)
    fault = node_fault(plan, plan->graph.nodes.items[id]);
  return fault;
}
