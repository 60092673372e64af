// Maps a kernel's axes onto the loops of a CPU, and limits the size of its tiles. Vectors lie along the unit-stride
// axis, or across the columns if each column must be taken whole. Of the other two axes, one is serial, and the other
// has the rows of a tile.
#include "plan/planner.h"

#include "graph/scans.h"

enum { LONGEST_LINE_BYTES = 8 << 10, MOST_ROWS = 64 };

static int place_in_layout(const struct compiled *kernel, enum axis axis) {
  return (int)(strchr(kernel->options.layout, axis_letter(axis)) - kernel->options.layout);
}

static bool is_crossed(const struct compiled *kernel, enum axis axis) {
  return is_present(kernel, axis) && kernel->interface.is_shifted[axis];
}

static struct plan plan_lines(const struct compiled *kernel, enum axis vectors, enum axis serial) {
  struct plan plan = new_plan(kernel, vectors, AXIS_X + AXIS_Y + AXIS_Z - vectors - serial, serial);
  plan.along[vectors].mapping = MAP_VECTOR;
  plan.along[serial].mapping = MAP_SERIAL;
  plan.along[AXIS_Z].has_rare_walls = true;
  plan.reloads = true;
  plan.pin.schedule = vectors == AXIS_Z ? SCHEDULE_TILE : SCHEDULE_MARCH;
  return plan;
}

// Plans a kernel that needs whole columns: as lines if it can, and otherwise as chunks, which can run any scan or loop.
static struct plan plan_columns(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                                const char *need) {
  if (pin->schedule != SCHEDULE_COLUMNS && has_walls(&kernel->graph, AXIS_Z) && !picks_levels(kernel)) {
    struct plan plan = plan_lines(kernel, column_axis(&kernel->options), AXIS_Z);
    plan.along[AXIS_Z].is_whole = true;
    plan.is_transposed = levels_are_adjacent(&kernel->options);
    plan.graph = collectives_as_scans(arena, &kernel->resolved);
    plan.reason = need;
    struct arena scratch = {0};
    struct plan trial = plan;
    const bool can = plan_storage(&scratch, kernel, &trial);
    arena_release(&scratch);
    if (can)
      return plan;
  }
  struct plan plan = whole_columns(kernel, MAP_VECTOR, MAP_LOOPS);
  plan.reason = need ? need : "the schedule option asks for it";
  plan.pin.schedule = SCHEDULE_COLUMNS;
  return plan;
}

// Windows gain nothing along an axis that no stencil crosses. If stencils cross both of the slower axes, there is a
// plan for each, and the price decides.
struct plans list_cpu_plans(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                            const char *need) {
  const struct options *options = &kernel->options;
  const bool has_levels = is_present(kernel, AXIS_Z), adjacent = columns_are_adjacent(kernel);
  struct plans plans = {0};
  if (need || (pin->schedule == SCHEDULE_COLUMNS && has_levels)) {
    PUSH(arena, &plans, plan_columns(arena, kernel, pin, need));
    return plans;
  }
  const enum axis vectors = !has_levels || adjacent ? column_axis(options) : AXIS_Z;
  const enum axis first = row_axis(options), second = vectors == AXIS_Z ? column_axis(options) : AXIS_Z;
  const enum axis slower = place_in_layout(kernel, first) > place_in_layout(kernel, second) ? first : second,
                  faster = slower == first ? second : first;
  const bool prefers_slower = is_crossed(kernel, slower) || !is_present(kernel, faster);
  const bool is_frozen = pin->is_frozen && pin->along && pin->along != axis_letter(vectors);
  if (is_frozen ? pin->along == axis_letter(slower) : prefers_slower)
    PUSH(arena, &plans, plan_lines(kernel, vectors, slower));
  if (is_frozen ? pin->along == axis_letter(faster) : !prefers_slower || is_crossed(kernel, faster))
    PUSH(arena, &plans, plan_lines(kernel, vectors, faster));
  for (struct plan *plan = plans.items; plan < plans.items + plans.count; plan++) {
    plan->recomputes = pin->schedule == SCHEDULE_INLINE;
    plan->pin.schedule = plan->recomputes ? SCHEDULE_INLINE : plan->pin.schedule;
    plan->reason = !has_levels ? "no output has levels"
                   : adjacent  ? "columns are adjacent in memory"
                               : "levels are adjacent in memory";
  }
  return plans;
}

// Sets how many rows a tile has. Rows that are adjacent in memory make one longer run. Other rows are worth taking
// together only for the values that they share.
static void bound_rows(struct compiled *kernel) {
  struct plan *plan = &kernel->plan;
  const enum axis rows = plan->order[1];
  const int margin = overlap_along(&kernel->program.demands, rows);
  const bool are_near = place_in_layout(kernel, rows) < place_in_layout(kernel, plan->order[2]) && !streams(plan);
  plan->least_rows = margin ? 4 * margin : are_near && is_crossed(kernel, rows) ? 4 : 1;
  plan->along[rows].extent = are_near || margin ? max_int(MOST_ROWS, plan->least_rows) : 1;
}

// On the CPU, a pin's threads times its slots give the length of the longest line.
bool shape_for_cpu(struct compiled *kernel, const struct pin *pin) {
  struct plan *plan = &kernel->plan;
  if (shares_columns(plan)) {
    plan->threads = plan->pin.slots = plan->pin.width = 1;
    plan->shape_reason = "a chunk is as wide as lets its scratch stay in the cache";
    return true;
  }
  const int pinned = pin->slots ? pin->slots : pin->points[0] * pin->points[1] * pin->points[2];
  plan->threads = pin->threads ? pin->threads : 128;
  plan->pin.slots = min_int(pinned ? pinned : LONGEST_LINE_BYTES / 128 / kernel->program.demands.element_size, 16);
  plan->along[plan->order[0]].extent = plan->threads * plan->pin.slots;
  plan->shape_reason = "a line of 8 KB is a long enough run for memory";
  bound_rows(kernel);
  return true;
}
