// Counts what one step of a thread computes, loads and holds.
#include "plan/tally.h"

#include "kernel/formats.h"
#include "lower/passes.h"
#include "plan/cost.h"

#include <math.h>

enum { MOST_CELLS = 4096, UNREAD = -ENDLESS };

// The counts for one value in one step.
struct count {
  int points;  // the points at which it is computed or loaded
  int loads;   // the load instructions for those points, if it is a field
  int held;    // the numbers that are held from the step before
  int offsets; // the offsets within the plane at which it is loaded
};

// A box around all the points at which a thread reads a value. Along a serial axis the box is one cell thick, and each
// cell records the first and last plane that is read there.
struct grid {
  int low[AXIS_COUNT], size[AXIS_COUNT];
  struct run *planes; // counted in the direction of the pass
};

static void mark(struct grid *grid, const struct plan *plan, const int unroll[AXIS_COUNT], const int point[AXIS_COUNT],
                 int plane) {
  const enum axis a = plan->order[0], b = plan->order[1], c = plan->order[2];
  const int first = plan->along[c].mapping == MAP_SERIAL ? 0 : point[c] - grid->low[c];
  for (int along_c = first; along_c < first + unroll[c]; along_c++)
    for (int along_b = point[b] - grid->low[b]; along_b < point[b] - grid->low[b] + unroll[b]; along_b++)
      for (int along_a = point[a] - grid->low[a]; along_a < point[a] - grid->low[a] + unroll[a]; along_a++) {
        struct run *run = &grid->planes[(along_c * grid->size[b] + along_b) * grid->size[a] + along_a];
        *run = run->last == UNREAD ? (struct run){plane, plane}
                                   : (struct run){min_int(run->first, plane), max_int(run->last, plane)};
      }
}

static int floor_of(int number, int size) { return (number - (number < 0 ? size - 1 : 0)) / size; }

// A field is loaded at each point in the first plane that reads it. Any other value is computed in the newest plane.
static struct count count_value(const struct plan *plan, const struct value *value, int width) {
  const struct footprint *reads = value->reads;
  const enum axis serial = serial_axis(plan), a = plan->order[0];
  const int direction = direction_of(&plan->stages.items[value->stage]);
  const int planes =
      serial != AXIS_COUNT && (value->within || (value->varies >> serial & 1)) ? plan->along[serial].unroll : 1;
  struct grid grid;
  int unroll[AXIS_COUNT];
  long long cells = 1;
  FOR_EACH_AXIS (axis) {
    unroll[axis] = axis != serial && (value->within || (value->varies >> axis & 1)) ? plan->along[axis].unroll : 1;
    grid.low[axis] = reads->box.low[axis];
    cells *= grid.size[axis] = axis == serial ? 1 : reads->box.high[axis] - reads->box.low[axis] + unroll[axis];
  }
  if (!reads->count || cells > MOST_CELLS) {
    const int points = (int)(cells < ENDLESS / 1024 ? cells : ENDLESS / 1024);
    const int depth = serial == AXIS_COUNT ? 0 : reads->box.high[serial] - reads->box.low[serial];
    return (struct count){points * planes, points * planes, points * depth, points};
  }
  struct run runs[cells];
  grid.planes = runs;
  for (int n = 0; n < cells; n++)
    grid.planes[n].last = UNREAD;
  for (int n = 0; n < reads->count; n++)
    mark(&grid, plan, unroll, reads->points[n], serial == AXIS_COUNT ? 0 : reads->points[n][serial] * direction);
  struct count count = {0};
  for (int n = 0; n < cells; n++) {
    const int along = grid.low[a] + n % grid.size[a];
    if (grid.planes[n].last == UNREAD)
      continue;
    const bool shares_load =
        n % grid.size[a] && grid.planes[n - 1].last != UNREAD && floor_of(along, width) == floor_of(along - 1, width);
    count.points += planes;

    count.loads += shares_load ? 0 : planes;
    count.offsets += !shares_load && n < grid.size[a] * grid.size[plan->order[1]];
    count.held += (value->kind == VALUE_LOAD ? grid.planes[n].last : 0) - grid.planes[n].first;
  }
  return count;
}

// How many numbers one load of the value takes. This follows td::field::has_vectors. A host's row of faces has one
// point too many for vectors, and the grid's profiles have halos of their own.
static int width_of(const struct compiled *kernel, const struct value *value) {
  const struct plan *plan = &kernel->plan;
  const enum axis axis = plan->order[0];
  const bool is_padded = plan->graph.has_halo[axis] && value->field && is_temporary(kernel, value->field);
  return (value->location.on[axis] == 'f' && !plan->graph.periodic[axis] && !is_padded) ||
                 is_strided(kernel, value->field) || (!value->field && plan->graph.has_halo[axis])
             ? 1
             : plan->width;
}

struct counter {
  const struct compiled *kernel;
  struct tally tally;
  struct map kinds;  // by location: the most offsets of any field that has the location
  struct map passed; // by stage and field: whether the field has been counted as streamed
  int *change;       // by place in the program: the change in how many numbers are live
};

double usual_groups(const struct dimension *dimension, int copies) {
  return dimension->size == TD_ANY_SIZE ? (USUAL_INDICES + (copies - 1) / 2.0) / copies
                                        : max_int((dimension->size + copies - 1) / copies, 1);
}

// The product of the turns of all the folds that a scope lies in.
static double turns_of_folds(const struct scope *scope) {
  double turns = 1;
  for (; scope; scope = scope->parent)
    turns *= scope->folded ? usual_groups(scope->folded, scope->copies) : 1;
  return turns;
}

static double most_turns_of_folds(const struct plan *plan) {
  double most = 1;
  for (int id = 0; id < plan->graph.nodes.count; id++)
    most = fmax(most, turns_of_folds(plan->graph.nodes.items[id]->own));
  return most;
}

// How often a value is computed, for each turn of the tally.
static double turns_of(const struct plan *plan, const struct value *value, const struct tally *tally) {
  const struct scope *open[MAX_SCOPE_DEPTH + 1] = {0};
  int depth = 0;
  for (const struct stage *stage = plan->stages.items; stage < plan->stages.items + value->stage; stage++) {
    depth -= stage->kind == STAGE_CLOSE;
    if (stage->kind == STAGE_OPEN)
      open[++depth] = stage->loop->own;
  }
  bool iterates = value->within && value->within->kind == BLOCK_COLUMN_LOOP && !value->within->scope->folded;
  for (int n = 1; n <= depth; n++)
    iterates |= !open[n]->folded;
  const double folds = fmax(turns_of_folds(open[depth]), turns_of_folds(value->within ? value->within->scope : NULL));
  return (iterates ? USUAL_TURNS : 1) * folds / tally->turns;
}

// A field that all the indices of a launch have in common comes from the second-level cache, which costs less.
static double share_of_memory(const struct compiled *kernel, const char *field) {
  static const double CACHED = 0.4;
  const struct argument *argument = find_argument(&kernel->interface, field);
  return argument && deals_indices(kernel) && (kernel->interface.dimensions & ~dimensions_in(argument->format)) ? CACHED
                                                                                                                : 1;
}

// The numbers for each point that a value moves to or from memory. Only a pass's first read of a field counts, since
// the others hit the cache. Nothing stays in the cache from one pass to the next.
static double count_streamed(struct counter *counter, const struct value *value) {
  const struct compiled *kernel = counter->kernel;
  const double numbers =
      value->field ? (double)item_size(kernel, value->field) / kernel->program.demands.element_size : 0;
  if (value->kind == VALUE_FILL || is_staged_store(value))
    return 1 + numbers;
  if (value->kind == VALUE_RECALL || value->kind == VALUE_KEEP)
    return 1;
  if (!value->field || value->total || rank_of(value->location) < full_rank(kernel))
    return 0;
  const int key[] = {value->stage, (int)value->kind, value->copy};
  void **seen = map_at_name_and(&counter->passed, value->field, key, sizeof key);
  const bool is_new = !*seen;
  *seen = counter;
  counter->tally.beside += numbers * (!is_new && value->kind == VALUE_LOAD && !value->offset.anchor);
  return numbers * is_new * share_of_memory(kernel, value->field);
}

static void add_access(struct counter *counter, const struct value *value, struct count count, double share) {
  struct tally *tally = &counter->tally;
  tally->accesses += count.loads * share;
  if (share < 1 || !value->field || serial_axis(&counter->kernel->plan) == AXIS_COUNT)
    return;
  int **most = (int **)map_at_name(&counter->kinds, value->location.on);
  *most = *most ? *most : NEW(counter->kinds.arena, int, 1);
  tally->offsets += max_int(count.offsets - **most, 0);
  **most = max_int(count.offsets, **most);
}

static void add_work(const struct value *value, double points, struct tally *tally) {
  const bool is_operation = value->kind == VALUE_OPERATION && !value->is_gate;
  tally->work += points * (value->total ? op_cost(OP_DIV) : value_cost(value));
  tally->branches += points * (value_cost(value) >= op_cost(OP_DIV));
  tally->selects += points * is_operation * (value->op == OP_MIN || value->op == OP_MAX ? 2 : value->op == OP_WHERE);
}

// How many steps before the start of a stretch compute the value. If those steps are not unrolled, they all run the
// same code, and so compute every such value.
static int early_steps(const struct compiled *kernel, const struct value *value) {
  const struct plan *plan = &kernel->plan;
  const struct axis_plan *third = &plan->along[plan->order[2]];
  if (third->is_whole || plan->stages.items[value->stage].kind != STAGE_PASS || value->depth <= 0)
    return 0;
  return ((plan->unrolls_start ? value->depth : pass_depth(kernel)) + third->unroll - 1) / third->unroll;
}

// Adds a value to the tally, and returns how many numbers it makes live. A value that outlasts its stage counts as held
// throughout, and not as live.
static int add_value(struct counter *counter, const struct value *value, bool outlasts_stage) {
  const struct plan *plan = &counter->kernel->plan;
  struct tally *tally = &counter->tally;
  const bool is_access = value->kind == VALUE_LOAD || (value->kind == VALUE_STORE && !value->total);
  const struct count count = count_value(plan, value, is_access ? width_of(counter->kernel, value) : 1);
  const bool is_once = serial_axis(plan) != AXIS_COUNT && plan->stages.items[value->stage].kind != STAGE_PASS;
  const double share = is_once ? 0 : turns_of(plan, value, tally);
  tally->once += is_once * (count.points * value_cost(value) + (is_access ? count.loads : 0));
  tally->early += early_steps(counter->kernel, value) * (count.points * value_cost(value) + is_access * count.loads);
  add_work(value, share * count.points, tally);
  tally->steps = fmax(tally->steps, fmin(share, 1));
  tally->moves += count.held;
  tally->held += count.held + (outlasts_stage || (value->kind == VALUE_STATE && !value->within) ? count.points : 0) +
                 (value->total && serial_axis(plan) != AXIS_COUNT ? 3 : 0);
  if (value->kind == VALUE_EXCHANGE)
    tally->exchanges += share * max_int(count.points - slot_count(plan), 1);
  if (is_access || value->kind == VALUE_RECALL || value->kind == VALUE_KEEP)
    add_access(counter, value, count, share);
  tally->streamed += count_streamed(counter, value) * turns_of(plan, value, tally);
  return outlasts_stage || value->kind == VALUE_STATE || is_effect(value) ? 0 : count.points;
}

// Adds one value's part of the tally to the pressure of its own stage. What it holds is also added to the other stages
// that read it.
static void add_pressure(struct pressure *stages, int own, uint64_t readers, struct pressure before,
                         struct pressure after) {
  stages[own].work += after.work - before.work;
  stages[own].accesses += after.accesses - before.accesses;
  stages[own].branches += after.branches - before.branches;
  for (readers |= UINT64_C(1) << own; readers; readers &= readers - 1)
    stages[__builtin_ctzll(readers)].held += after.held - before.held;
}

static struct pressure busiest_pass(const struct plan *plan, const struct pressure *stages) {
  struct pressure most = {0};
  for (int n = 0; n < plan->stages.count; n++)
    if (plan->stages.items[n].kind == STAGE_PASS)
      most = (struct pressure){fmax(most.work, stages[n].work), fmax(most.accesses, stages[n].accesses),
                               fmax(most.branches, stages[n].branches), max_int(most.held, stages[n].held)};
  return most;
}

static struct tally tally_of_patches(const struct compiled *kernel) {
  const struct values values = kernel->program.values;
  struct arena scratch = {0};
  struct counter counter = {kernel,
                            {.turns = most_turns_of_folds(&kernel->plan)},
                            .kinds.arena = &scratch,
                            .passed.arena = &scratch,
                            .change = NEW(&scratch, int, values.count + 1)};
  struct pressure *stages = NEW(&scratch, struct pressure, kernel->plan.stages.count);
  struct use {
    int last;
    bool is_moved;
    uint64_t readers; // a bit for each other stage that reads it
  } *uses = NEW(&scratch, struct use, count_ids(values));
  for (int n = 0; n < values.count; n++) {
    for (int a = 0; !values.items[n]->is_trivial && a < values.items[n]->arg_count; a++) {
      const struct value *arg = values.items[n]->args[a], *source = arg->kind == VALUE_NEIGHBOUR ? arg->args[0] : arg;
      uses[source->id].last = n;
      uses[source->id].is_moved |= source != arg || source->step != values.items[n]->step;
      if (!values.items[n]->within && source->stage != values.items[n]->stage)
        uses[source->id].readers |= UINT64_C(1) << values.items[n]->stage;
    }
  }
  for (int n = 0, group = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    const struct use use = uses[value->id];
    if (value->is_trivial || is_uniform(value))
      continue;
    const struct pressure before = pressure_of(&counter.tally);
    const int points = add_value(&counter, value, use.readers != 0);
    add_pressure(stages, value->stage, use.readers, before, pressure_of(&counter.tally));
    group =
        value->stage == values.items[group]->stage && !(is_load(value) && value->step > values.items[group]->step + 1)
            ? group
            : n;
    const int live = use.is_moved || is_load(value) ? points : min_int(points, 1);
    counter.change[is_load(value) ? group : n] += live;
    counter.change[max_int(use.last, n)] -= live;
  }
  for (int n = 0, live = 0; n < values.count; n++)
    counter.tally.live = max_int(counter.tally.live, live += counter.change[n]);
  counter.tally.busiest = streams(&kernel->plan) ? busiest_pass(&kernel->plan, stages) : pressure_of(&counter.tally);
  arena_release(&scratch);
  return counter.tally;
}

// In a piece of a column, a value at another level counts once. The thread's other slots already have it at all the
// other points.
static struct tally tally_of_slots(const struct compiled *kernel) {
  const struct plan *plan = &kernel->plan;
  const struct values values = kernel->program.values;
  struct tally tally = {.turns = most_turns_of_folds(plan), .live = kernel->program.demands.carried * slot_count(plan)};
  for (int n = 0, latest_load = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    if (value->lag)
      continue;
    const bool is_repeat = shares_columns(plan) && value->offset.by[AXIS_Z];
    const int points = is_uniform(value) ? 0 : value->rank == RANK_COLUMN || is_repeat ? 1 : slot_count(plan);
    add_work(value, points * turns_of(plan, value, &tally), &tally);
    tally.accesses += points * (is_load(value) || value->kind == VALUE_STORE) / tally.turns;
    tally.exchanges += points * (value->kind == VALUE_PUT || value->kind == VALUE_GET);
    if (!is_load(value))
      continue;
    tally.beside += !is_repeat && (value->offset.by[AXIS_X] || value->offset.by[AXIS_Y]);
    tally.waits += value->step > latest_load;
    latest_load = max_int(latest_load, value->step);
  }
  return tally;
}

// The numbers that a thread with slots moves to or from memory. It accesses each field once for each of its indices.
static double streamed_by_slots(const struct compiled *kernel, double turns) {
  double streamed = 0;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const double share = share_of_memory(kernel, argument->name);
    const bool is_folded = dimensions_in(argument->format) & ~kernel->interface.dimensions;
    if (rank_of(argument->location) == full_rank(kernel))
      streamed += (is_read(argument) + is_written(argument)) * (share < 1 ? share : output_copies(kernel)) *
                  argument_size(kernel, argument) / (is_folded ? 1 : turns);
  }
  return streamed / kernel->program.demands.element_size;
}

// The further traffic of a thread's second and later indices.
static struct cost traffic_of_copies(const struct compiled *kernel) {
  struct cost more = {0};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const bool is_repeated =
        rank_of(argument->location) == full_rank(kernel) && share_of_memory(kernel, argument->name) == 1;
    const int copies = is_repeated ? output_copies(kernel) - 1 : 0;
    more.loads += copies * is_read(argument);
    more.bytes += copies * (is_read(argument) + is_written(argument)) * argument_size(kernel, argument);
  }
  return more;
}

struct tally tally_of(const struct compiled *kernel) {
  const struct cost traffic = traffic_of(kernel), more = traffic_of_copies(kernel);
  struct tally tally = has_patches(&kernel->plan) ? tally_of_patches(kernel) : tally_of_slots(kernel);
  tally.fields = traffic.loads + more.loads;
  tally.compulsory = (double)(traffic.bytes + more.bytes) / kernel->program.demands.element_size;
  tally.streamed = has_patches(&kernel->plan) ? tally.streamed : streamed_by_slots(kernel, tally.turns);
  tally.depth = pass_depth(kernel), tally.levels = USUAL_LEVELS;
  return tally;
}
