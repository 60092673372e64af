// Maps a kernel's axes onto the loops of a CPU, and chooses their lengths.
#include "plan/planner.h"

// The CPU's loops follow from the layout. Of the names, only two make a difference to them.
static struct plan plan_loops(const struct compiled *kernel, const struct pin *pin, const char *need) {
  const struct options *options = &kernel->options;
  const bool has_levels = is_present(kernel, AXIS_Z), adjacent = columns_are_adjacent(kernel);
  struct plan plan = runs_of_levels(kernel, MAP_VECTOR);
  if (need || (pin->schedule == SCHEDULE_COLUMNS && has_levels)) {
    plan = whole_columns(kernel, MAP_VECTOR, MAP_LOOPS);
    plan.reason = need ? need : "the schedule option asks for it";
    plan.pin.schedule = SCHEDULE_COLUMNS;
    return plan;
  }
  if (!has_levels || adjacent) {
    plan = new_plan(kernel, column_axis(options), row_axis(options), AXIS_Z);
    plan.along[plan.order[0]].mapping = MAP_VECTOR;
    plan.along[AXIS_Z].mapping = MAP_SERIAL;
  }
  FOR_EACH_AXIS (axis) {
    plan.along[axis].has_rare_walls = false; // they are peeled
  }
  plan.reloads = true;
  plan.recomputes = pin->schedule == SCHEDULE_INLINE;
  plan.pin.schedule = plan.recomputes ? SCHEDULE_INLINE : plan.order[0] == AXIS_Z ? SCHEDULE_TILE : SCHEDULE_MARCH;
  plan.reason = !has_levels ? "no output has levels"
                : adjacent  ? "columns are adjacent in memory"
                            : "levels are adjacent in memory";
  return plan;
}

struct plans list_cpu_plans(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                            const char *need) {
  struct plans plans = {0};
  PUSH(arena, &plans, plan_loops(kernel, pin, need));
  return plans;
}

// On the CPU, threads times slots is the length of a line.
static bool shape_lines(struct plan *plan, const struct pin *pin, const struct demands *demands) {
  const int overlap = overlap_along(demands, AXIS_Z);
  const int pinned = pin->slots ? pin->slots : pin->points[0] * pin->points[1] * pin->points[2];
  const int slots = pinned ? pinned : max_int(64 / demands->element_size, overlap / 32 + 1);
  plan->threads = pin->threads ? pin->threads : 128;
  plan->along[plan->order[0]].unroll = plan->pin.slots = slots;
  plan->shape_reason = "a line of 8 KB is a long enough run for memory";
  return plan->threads * slots > overlap;
}

bool shape_for_cpu(struct compiled *kernel, const struct pin *pin) {
  struct plan *plan = &kernel->plan;
  if (!shares_columns(plan))
    return shape_lines(plan, pin, &kernel->program.demands);
  plan->threads = plan->pin.slots = plan->pin.width = 1;
  plan->shape_reason = "a chunk is as wide as lets its scratch stay in the cache";
  return true;
}
