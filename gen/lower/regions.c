// Finds the offsets at which each value is read, working from the stores back to the loads.
//
// A thread computes a value at all of those offsets, with two exceptions. Along the serial axis it keeps the older
// planes in a window, and an exchanged value comes from other threads. So a pass must begin early enough to fill its
// windows. And thread blocks must overlap by the greatest distance that a value travels, through exchanges or buffers,
// to reach a stored slot. A reader that needs nothing from other threads is given the value from before the exchange,
// so that it need not wait for the barrier.
#include "lower/passes.h"

struct finder {
  struct arena *arena;
  const struct plan *plan;
  struct box *reach; // by value: the offsets of its readers, summed along every path from a store
};

static unsigned serial_bit(const struct plan *plan) { return (1U << serial_axis(plan)) & ALL_AXES; }

// The axes along which a value is computed only at a thread's own points, as bits.
static unsigned own_axes(const struct plan *plan, const struct value *value) {
  if (value->kind == VALUE_NEIGHBOUR)
    return 0;
  return serial_bit(plan) | (value->kind == VALUE_EXCHANGE ? exchanged_axes(plan) : 0);
}

// A loop computes all its results wherever any of them is read.
struct box computed_box(const struct plan *plan, const struct value *value) {
  value = value->kind == VALUE_RESULT ? value->args[0] : value;
  return flat_box(value->reads->box, own_axes(plan, value));
}

struct box stored_box(const struct plan *plan, const struct value *value) {
  return box_around(value->reads->box, computed_box(plan, value));
}

bool has_window(const struct plan *plan, const struct value *value) {
  return !same_box(value->reads->box, flat_box(value->reads->box, serial_bit(plan)));
}

// What a user asks of its operands.
struct need {
  const struct footprint *points;
  struct box reach;
  int depth;
};

static void pass_need(struct finder *finder, struct value **operand, struct need need) {
  const struct box box = need.points->box;
  if ((*operand)->kind == VALUE_EXCHANGE && same_box(flat_box(box, exchanged_axes(finder->plan)), box))
    *operand = (*operand)->args[0];
  struct value *value = *operand;
  struct box *reach = &finder->reach[value->id];
  const unsigned idle = value->within ? 0 : ALL_AXES & ~value->varies;
  *reach = value->reads ? box_around(*reach, need.reach) : need.reach;
  value->reads = footprint_union(finder->arena, value->reads, footprint_flat(finder->arena, need.points, idle));
  value->depth = max_int(value->depth, need.depth);
}

static struct need need_of(struct finder *finder, const struct value *value) {
  const struct plan *plan = finder->plan;
  const struct stage *stage = &plan->stages.items[value->stage];
  struct need need = {footprint_flat(finder->arena, value->reads, own_axes(plan, value)), finder->reach[value->id],
                      value->depth};
  if (value->kind == VALUE_NEIGHBOUR) {
    need.points = footprint_moved(finder->arena, need.points, value->offset.by);
    need.depth -= serial_bit(plan) ? value->offset.by[serial_axis(plan)] * direction_of(stage) : 0;
  }
  FOR_EACH_AXIS (axis) {
    const int by = value->kind == VALUE_NEIGHBOUR || value->kind == VALUE_GET ? value->offset.by[axis] : 0;
    need.reach.low[axis] += by, need.reach.high[axis] += by;
  }
  return need;
}

static void pass_needs(struct finder *finder, struct value *value) {
  const struct need need = need_of(finder, value);
  for (int n = 0; n < value->arg_count; n++)
    pass_need(finder, &value->args[n], need);
  if (value->kind != VALUE_BLOCK || value->block->kind == BLOCK_SWEPT_LOOP)
    return;
  if (value->block->count)
    pass_need(finder, &value->block->count, need);
  for (int n = 0; n < value->block->member_count; n++) {
    pass_need(finder, &value->block->members[n].state, need);
    pass_need(finder, &value->block->members[n].initial, need);
    pass_need(finder, &value->block->members[n].next, need);
  }
}

// A whole column has nothing before its first level, so there only a value's lead makes a pass begin early.
static void note_demands(const struct finder *finder, struct value *value, struct program *program) {
  const struct plan *plan = finder->plan;
  const struct stage *stage = &plan->stages.items[value->stage];
  const struct box reach = finder->reach[value->id];
  if (stage->kind == STAGE_PASS && !value->is_trivial) {
    const int lead = value->lead * direction_of(stage);
    int *depth = &program->depths[value->stage];
    value->depth = streams(plan) ? ENDLESS : value->depth;
    *depth = max_int(*depth, !streams(plan)                                          ? value->depth
                             : has_window(plan, value) || value->kind == VALUE_CARRY ? lead
                                                                                     : 0);
  }
  const unsigned shared = value->kind == VALUE_EXCHANGE                       ? exchanged_axes(plan)
                          : value->kind == VALUE_PUT && !shares_columns(plan) ? 1U << AXIS_Z
                                                                              : 0;
  FOR_EACH_AXIS (axis) {
    int *overlap = program->demands.reach[axis];
    overlap[SIDE_LOW] = max_int(overlap[SIDE_LOW], shared >> axis & 1 ? -reach.low[axis] : 0);
    overlap[SIDE_HIGH] = max_int(overlap[SIDE_HIGH], shared >> axis & 1 ? reach.high[axis] : 0);
  }
}

void find_regions(struct arena *arena, const struct plan *plan, struct values values, struct program *program) {
  struct arena scratch = {0};
  struct finder finder = {arena, plan, NEW(&scratch, struct box, values.count)};
  *program = (struct program){.depths = NEW(arena, int, plan->stages.count)};
  for (int id = values.count - 1; id >= 0; id--) {
    struct value *value = values.items[id];
    value->reads = is_effect(value) ? &own_slot : value->reads;
    if (!value->reads)
      continue;
    pass_needs(&finder, value);
    note_demands(&finder, value, program);
  }
  arena_release(&scratch);
}
