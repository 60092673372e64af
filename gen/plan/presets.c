// Maps a kernel's axes onto the machine. Each value of the option `schedule` has one or more rows, called presets, in
// the table here. "auto" tries several.
#include "plan/planner.h"

#include "graph/scans.h"

enum serial { SERIAL_NONE, SERIAL_Z, SERIAL_SLOWEST };

// The costs, in instructions, from which a value may be exchanged between threads.
enum { LOW_COST = 4, SOME_COST = 12, HIGH_COST = 41 };

static const struct preset {
  enum schedule schedule;
  enum mapping first; // the mapping of the axis that neighbouring threads lie along; MAP_PIECES is always z's
  enum serial serial;
  int least_exchanged;
  bool reloads;
  const char *reason; // why "auto" would choose this preset, or NULL if it never does
} presets[] = {
    {SCHEDULE_TILE, MAP_FLAT, .reason = "levels are adjacent in memory"},
    {SCHEDULE_COLUMNS, MAP_PIECES, .reason = "the levels of a column can work together"},
    {SCHEDULE_SWEEP, MAP_THREADS, SERIAL_SLOWEST,
     .reason = "a thread can carry what it has loaded from plane to plane"},
    {SCHEDULE_SWEEP, MAP_THREADS, SERIAL_SLOWEST, .reloads = true,
     .reason = "a thread can carry what it has computed from plane to plane"},
    {SCHEDULE_SWEEP, MAP_LANES, SERIAL_SLOWEST, HIGH_COST, .reason = "neighbouring lanes need the same costly values"},
    {SCHEDULE_SWEEP, MAP_LANES, SERIAL_SLOWEST, SOME_COST, .reason = "neighbouring lanes need the same values"},

    {SCHEDULE_SWEEP, MAP_THREADS, SERIAL_SLOWEST, HIGH_COST,
     .reason = "neighbouring threads need the same costly values"},
    {SCHEDULE_SWEEP, MAP_THREADS, SERIAL_SLOWEST, SOME_COST, .reason = "neighbouring threads need the same values"},
    {SCHEDULE_SWEEP, MAP_THREADS, SERIAL_SLOWEST, LOW_COST,
     .reason = "neighbouring threads need many of the same values"},
    {SCHEDULE_SWEEP, MAP_THREADS, SERIAL_SLOWEST, HIGH_COST, .reloads = true,
     .reason = "neighbouring threads need the same costly values, and have no room to carry inputs"},
    {SCHEDULE_BOX, MAP_THREADS, .reason = "its stencils are light, so many short threads serve memory best"},
    {SCHEDULE_MARCH, MAP_THREADS, .serial = SERIAL_Z},
    {SCHEDULE_SHEET, MAP_THREADS, SERIAL_Z, HIGH_COST, .reloads = true},
    {SCHEDULE_RIBBON, MAP_LANES, SERIAL_Z, .least_exchanged = HIGH_COST},
    {SCHEDULE_INLINE, .first = MAP_FLAT},
    {SCHEDULE_INLINE, MAP_THREADS, .serial = SERIAL_Z},
};

// Why a block or a thread must own whole columns, or NULL.
static const char *need_for_columns(struct arena *arena, const struct compiled *kernel) {
  for (int id = 0; id < kernel->resolved.nodes.count; id++) {
    const struct node *node = kernel->resolved.nodes.items[id];
    if (node->needs_column)
      return arena_printf(arena, "a %s needs whole columns",
                          node->op == OP_SOLVE  ? "solve"
                          : node->op == OP_SCAN ? "scan"
                          : node->op == OP_AT   ? "computed level"
                          : node->op == OP_LOOP ? "loop"
                                                : "reduction");
  }
  const char *field = kernel->interface.moved_in_place;
  return field ? arena_printf(arena, "%s is updated in place, and read at other levels", field) : NULL;
}

// Whether neighbouring columns are neighbours in memory, among the axes that the kernel has.
bool columns_are_adjacent(const struct compiled *kernel) {
  int fastest = 0;
  while (fastest < AXIS_COUNT - 1 && !kernel->interface.has_axis[layout_axis(&kernel->options, fastest)])
    fastest++;
  return layout_axis(&kernel->options, fastest) != AXIS_Z;
}

bool picks_levels(const struct compiled *kernel) {
  for (int id = 0; id < kernel->resolved.nodes.count; id++)
    if (kernel->resolved.nodes.items[id]->op == OP_AT)
      return true;
  return false;
}

bool is_present(const struct compiled *kernel, enum axis axis) { return kernel->interface.domain.on[axis] != '-'; }

// Orders the plan's axes as the layout does, but with the axes that the kernel lacks after the others, and `last` at
// the very end.
static void order_axes(const struct compiled *kernel, enum axis last, struct plan *plan) {
  for (int turn = 0, count = 0; turn < 2 * AXIS_COUNT; turn++) {
    const enum axis axis = layout_axis(&kernel->options, turn % AXIS_COUNT);
    if (axis != last && is_present(kernel, axis) == (turn < AXIS_COUNT))
      plan->order[count++] = axis;
  }
  plan->order[AXIS_COUNT - 1] = last == AXIS_COUNT ? plan->order[AXIS_COUNT - 1] : last;
}

// Chooses a sweep's serial axis: the slowest axis that a stencil crosses, since windows gain nothing along any other.
// If no stencil crosses one, it avoids the axis of the rows, because a grid of independent columns has only one row.
// Returns AXIS_COUNT if no axis is left.
static enum axis slowest_axis(const struct compiled *kernel) {
  struct plan plan;
  order_axes(kernel, AXIS_COUNT, &plan);
  for (int place = AXIS_COUNT - 1; place > 0; place--)
    if (is_present(kernel, plan.order[place]) && kernel->interface.is_shifted[plan.order[place]])
      return plan.order[place];
  const enum axis other = plan.order[0] == AXIS_Z ? plan.order[1] : AXIS_Z;
  return is_present(kernel, other) ? other : AXIS_COUNT;
}

struct plan new_plan(const struct compiled *kernel, enum axis first, enum axis second, enum axis third) {
  struct plan plan = {.graph = kernel->resolved, .order = {first, second, third}, .width = 1};
  FOR_EACH_AXIS (axis) {
    plan.along[axis] = (struct axis_plan){.unroll = 1, .narrow_unroll = 1, .has_rare_walls = axis != AXIS_Z};
  }
  return plan;
}

struct plan whole_columns(const struct compiled *kernel, enum mapping columns, enum mapping levels) {
  const struct options *options = &kernel->options;
  struct plan plan = new_plan(kernel, column_axis(options), row_axis(options), AXIS_Z);
  plan.along[column_axis(options)].mapping = columns;
  plan.along[AXIS_Z].mapping = levels;
  plan.along[AXIS_Z].is_whole = true;
  plan.is_staged = (columns == MAP_VECTOR || !columns_are_adjacent(kernel)) && !options->has_halo[AXIS_Z];
  return plan;
}

static struct plan runs_of_levels(const struct compiled *kernel, enum mapping mapping) {
  struct plan plan = new_plan(kernel, AXIS_Z, column_axis(&kernel->options), row_axis(&kernel->options));
  plan.along[AXIS_Z].mapping = mapping;
  plan.along[plan.order[1]].mapping = mapping == MAP_FLAT ? MAP_FLAT : MAP_OUTER;
  return plan;
}

// Returns NULL, or why the kernel cannot have the preset.
static const char *plan_patches(struct arena *arena, const struct compiled *kernel, const struct preset *preset,
                                const struct pin *pin, const char *need, struct plan *plan) {
  const enum axis serial = preset->serial == SERIAL_NONE        ? AXIS_COUNT
                           : pin->along                         ? (enum axis)(pin->along - 'x')
                           : need || preset->serial == SERIAL_Z ? AXIS_Z
                                                                : slowest_axis(kernel);
  if (need && serial != AXIS_Z)
    return need;
  if (picks_levels(kernel))
    return "it reads a column at computed levels, which a block must hold for it";
  if (need && !has_walls(&kernel->graph, AXIS_Z))
    return arena_printf(arena, "%s, and z has no walls to start from", need);
  if (!need && preset->serial != SERIAL_NONE && (serial == AXIS_COUNT || !is_present(kernel, serial)))
    return "its outputs have no axis to sweep along";
  *plan = new_plan(kernel, AXIS_X, AXIS_Y, AXIS_Z);
  order_axes(kernel, serial, plan);
  const bool has_details = pin->threads && (pin->schedule == SCHEDULE_SWEEP || pin->schedule == SCHEDULE_BOX);
  plan->least_exchanged = serial == AXIS_COUNT ? 0 : has_details ? pin->details[DETAIL_SHARE] : preset->least_exchanged;
  plan->reloads = has_details ? pin->details[DETAIL_RELOAD] : preset->reloads;
  FOR_EACH_AXIS (axis) {
    plan->along[axis].mapping = axis == serial ? MAP_SERIAL : MAP_THREADS;
    plan->along[axis].in_registers = axis != serial && preset->schedule != SCHEDULE_INLINE;
    plan->along[axis].has_rare_walls = axis != AXIS_Z || axis != plan->order[0];
  }
  if (has_details ? pin->details[DETAIL_LANES] : preset->first == MAP_LANES)
    plan->along[plan->order[0]].mapping = MAP_LANES;
  if (!need)
    return NULL;
  plan->along[AXIS_Z].is_whole = true;
  plan->is_staged = levels_are_adjacent(&kernel->options) && !kernel->options.debug;
  return NULL;
}

static const char *apply(struct arena *arena, const struct compiled *kernel, const struct preset *preset,
                         const struct pin *pin, const char *need, struct plan *plan) {
  if (preset->schedule == SCHEDULE_INLINE && need)
    return need;
  if (preset->first == MAP_PIECES) {
    *plan = whole_columns(kernel, MAP_THREADS, MAP_PIECES);
    return need || is_present(kernel, AXIS_Z) ? NULL : "no output has levels";
  }
  if (preset->first == MAP_FLAT) {
    *plan = runs_of_levels(kernel, MAP_FLAT);
    return need;
  }
  return plan_patches(arena, kernel, preset, pin, need, plan);
}

static bool crosses_only_planes(const struct compiled *kernel) {
  struct plan plan;
  order_axes(kernel, AXIS_COUNT, &plan);
  const bool *is_shifted = kernel->interface.is_shifted;
  return is_shifted[plan.order[2]] && !is_shifted[plan.order[0]] && !is_shifted[plan.order[1]] &&
         slowest_axis(kernel) != AXIS_COUNT;
}

// A flat tile suits only kernels in which no stencil crosses from column to column, and pieces only kernels that need
// whole columns. Lanes are not tried along z, since a column is too short to fill warps that overlap. A box is not
// tried for a stencil that crosses only planes, since it would load each plane again.
static bool is_worth_trying(const struct compiled *kernel, const struct preset *preset, const struct pin *pin,
                            bool need) {
  const bool has_runs = !is_present(kernel, AXIS_Z) || !columns_are_adjacent(kernel);
  if (pin->schedule == SCHEDULE_INLINE)
    return preset->schedule == SCHEDULE_INLINE && has_runs == (preset->first == MAP_FLAT);
  if (pin->schedule != SCHEDULE_AUTO)
    return preset->schedule == pin->schedule;
  if (preset->first == MAP_FLAT)
    return preset->reason && has_runs && !kernel->interface.is_shifted[AXIS_X] && !kernel->interface.is_shifted[AXIS_Y];
  if (need && preset->least_exchanged && !kernel->interface.is_shifted[AXIS_X] && !kernel->interface.is_shifted[AXIS_Y])
    return false;
  if (preset->first == MAP_LANES && !columns_are_adjacent(kernel))
    return false;
  if ((preset->schedule == SCHEDULE_BOX && crosses_only_planes(kernel)) || (preset->reloads && need))
    return false;
  return preset->reason && (need || preset->first != MAP_PIECES);
}

struct plans list_plans(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                        const char **refusal) {
  const char *need = need_for_columns(arena, kernel);
  if (!kernel->options.target->has_blocks)
    return list_cpu_plans(arena, kernel, pin, need);
  struct plans plans = {0};
  struct graph scans = {0};
  for (const struct preset *preset = presets; preset < presets + COUNT_OF(presets) && !(pin->threads && plans.count);
       preset++) {
    struct plan plan;
    if (!is_worth_trying(kernel, preset, pin, need) || (*refusal = apply(arena, kernel, preset, pin, need, &plan)))
      continue;
    if (streams(&plan))
      plan.graph = scans = scans.nodes.count ? scans : collectives_as_scans(arena, &kernel->resolved);
    plan.preset = plan.pin.schedule = preset->schedule;
    plan.recomputes = preset->schedule == SCHEDULE_INLINE;
    plan.reason = pin->schedule != SCHEDULE_AUTO ? "the schedule option asks for it"
                  : need && streams(&plan)       ? arena_printf(arena, "%s, and a thread can take one through", need)
                  : need                         ? need
                  : preset->first == MAP_FLAT && !is_present(kernel, AXIS_Z) ? "no output has levels"
                                                                             : preset->reason;
    PUSH(arena, &plans, plan);
  }
  return plans;
}
