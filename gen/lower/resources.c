// Finds what a program needs once it has been cut into steps: barriers, shared memory and registers.
#include "lower/passes.h"
#include "plan/cost.h"

#include <assert.h>
#include <stdlib.h>

enum { SOLVE_CELLS = 7, SOLVE_ARRAYS = 2 }; // what td::solve_dominant takes

struct hazards find_hazards(struct arena *arena, struct values values) {
  struct hazards hazards = {.by_field.arena = arena, .by_location.arena = arena};
  for (int n = 0; n < values.count; n++) {
    struct value *load = values.items[n];
    if (load->kind == VALUE_STORE || (load->access != TD_IN_PLACE && load->access != TD_POINT_INPUT))
      continue;
    void **last = load->access == TD_IN_PLACE ? map_at_name(&hazards.by_field, load->field)
                                              : map_at_name(&hazards.by_location, load->location.on);
    if (!*last || ((struct value *)*last)->step < load->step)
      *last = load;
  }
  return hazards;
}

int first_safe_step(const struct hazards *hazards, const struct value *store) {
  const struct value *own = map_find_name(&hazards->by_field, store->field);
  const struct value *other = store->total ? NULL : map_find_name(&hazards->by_location, store->location.on);
  return max_int(own ? own->step + 1 : 0, other ? other->step + 1 : 0);
}

struct allocator {
  struct arena *arena;
  const struct plan *plan;
  enum axis across; // the axis along which a block's columns lie
  struct demands *demands;
  struct hazards hazards;
  int most_buffers;
  int base;            // the arrays below this number belong to an enclosing loop
  LIST(int) last_read; // by array: the last step that reads it
  int barrier;         // the latest step that has a barrier before it
};

static int first_read_before(const struct allocator *allocator, int step) {
  int storage = 0;
  while (storage < allocator->last_read.count && allocator->last_read.items[storage] >= step)
    storage++;
  return storage;
}

// Gives a buffer an array of shared memory. A barrier must come between the last read of a buffer and the reuse of its
// array.
static void allocate(struct allocator *allocator, struct value *buffer) {
  int storage = first_read_before(allocator, allocator->barrier);
  const int count = allocator->last_read.count;
  if (storage == count && count >= allocator->most_buffers && first_read_before(allocator, buffer->step) < count) {
    allocator->barrier = buffer->step;
    storage = first_read_before(allocator, buffer->step);
  }
  assert(storage >= 0 && storage <= count);
  if (storage < count)
    allocator->last_read.items[storage] = buffer->last_step;
  else
    PUSH(allocator->arena, &allocator->last_read, buffer->last_step);
  buffer->storage = allocator->base + storage;
  allocator->demands->storages = max_int(allocator->demands->storages, buffer->storage + 1);
}

// The fetch among these values that reads the same field one column further on, or NULL.
static struct value *next_column(const struct allocator *allocator, struct values values, const struct value *fetch) {
  const bool can_lag = allocator->plan->along[AXIS_Z].mapping == MAP_PIECES; // a CPU's chunk has no column to spare
  struct offset next = fetch->offset;
  next.by[allocator->across]++;
  for (int n = 0; n < values.count && fetch->kind == VALUE_FETCH && can_lag; n++) {
    struct value *other = values.items[n];
    if (other->kind == VALUE_FETCH && other->copy == fetch->copy &&
        !memcmp(other->offset.by, next.by, sizeof next.by) && equal(other->field, fetch->field))
      return other;
  }
  return NULL;
}

// The columns of a block are neighbours, so fetches of one field from neighbouring columns share the array of the last
// of those fetches. Returns that last fetch, and sets `lag` to the number of columns up to it.
static struct value *find_lag(const struct allocator *allocator, struct values values, struct value *fetch) {
  struct value *last = fetch;
  fetch->lag = 0;
  for (struct value *next; (next = next_column(allocator, values, last)); last = next)
    fetch->lag++;
  return last;
}

static void allocate_step(struct allocator *allocator, struct values values) {
  struct value **owners = NEW(allocator->arena, struct value *, values.count);
  for (int n = 0; n < values.count; n++) {
    owners[n] = find_lag(allocator, values, values.items[n]);
    owners[n]->last_step = max_int(owners[n]->last_step, values.items[n]->last_step);
    allocator->demands->lag = max_int(allocator->demands->lag, values.items[n]->lag);
  }
  for (int n = 0; n < values.count; n++)
    if (is_buffer(values.items[n]) && !values.items[n]->lag)
      allocate(allocator, values.items[n]);
  for (int n = 0; n < values.count; n++)
    values.items[n]->storage = owners[n]->storage;
}

// The step after the last step that other threads must have finished before this value is computed, or 0.
static int awaited_step(const struct allocator *allocator, const struct value *value) {
  int awaited = 0;
  for (int n = 0; (value->kind == VALUE_PICK || value->kind == VALUE_BLOCK) && n < value->arg_count; n++)
    if (is_buffer(value->args[n]) && value->args[n]->within == value->within)
      awaited = max_int(awaited, value->args[n]->step + 1);
  if (value->kind == VALUE_GET || is_staged_store(value))
    return max_int(value->args[0]->step + 1,
                   value->kind == VALUE_STORE ? first_safe_step(&allocator->hazards, value) : 0);
  return value->kind == VALUE_STORE && shares_columns(allocator->plan) ? first_safe_step(&allocator->hazards, value)
                                                                       : awaited;
}

static void place_barriers(struct allocator *allocator, struct steps steps);

// A loop's own buffers get arrays above those that are still to be read after the loop.
static void place_loop_barriers(const struct allocator *outer, const struct value *loop) {
  struct allocator inner = {outer->arena,   outer->plan,         outer->across,      outer->demands,
                            outer->hazards, outer->most_buffers, .base = outer->base};
  for (int storage = 0; storage < outer->last_read.count; storage++)
    if (outer->last_read.items[storage] > loop->step)
      inner.base = outer->base + storage + 1;
  place_barriers(&inner, loop->block->steps);
}

// An operation on whole columns has a barrier of its own, which serves the steps before it too.
static void place_barriers(struct allocator *allocator, struct steps steps) {
  for (int s = 1; s < steps.count; s++) {
    const struct values values = steps.items[s].values;
    const int earlier = allocator->barrier;
    for (int n = 0; n < values.count; n++)
      if (awaited_step(allocator, values.items[n]) > allocator->barrier)
        allocator->barrier = s;
    allocate_step(allocator, values);
    steps.items[s].barrier_before = allocator->barrier != earlier;
    for (int n = 0; n < values.count; n++) {
      if (values.items[n]->kind == VALUE_BLOCK && values.items[n]->block->kind == BLOCK_COLUMN_LOOP)
        place_loop_barriers(allocator, values.items[n]);
      if (is_whole(values.items[n]))
        allocator->barrier = s + 1;
    }
  }
}

static int most_carried(struct arena *arena, const struct plan *plan, struct steps steps);

// How many values a loop over whole columns keeps for each slot while it runs.
static int carried_inside(struct arena *arena, const struct plan *plan, const struct value *value) {
  return value->kind == VALUE_BLOCK && value->block->kind == BLOCK_COLUMN_LOOP
             ? most_carried(arena, plan, value->block->steps)
             : 0;
}

// The most values that a slot keeps in registers at once. A state counts for the whole loop, and stands for its result
// afterwards. In a piece of a column, a load at another level is not counted, since it is usually another slot's load.
static int most_carried(struct arena *arena, const struct plan *plan, struct steps steps) {
  int *change = NEW(arena, int, steps.count + 1), most = 0, live = 0;
  for (int s = 0; s < steps.count; s++) {
    int inside = 0;
    for (int n = 0; n < steps.items[s].values.count; n++) {
      const struct value *value = steps.items[s].values.items[n];
      inside = max_int(inside, carried_inside(arena, plan, value));
      const bool is_repeat = shares_columns(plan) && value->kind == VALUE_LOAD && value->offset.by[AXIS_Z] != 0;
      if ((is_carried(value) && !is_repeat) || (is_alias(value) && value->rank == RANK_SLOT)) {
        change[s]++;
        change[value->kind == VALUE_STATE ? steps.count : value->last_step]--;
      }
    }
    most = max_int(most, live + inside);
    live += change[s];
    most = max_int(most, live);
  }
  return most;
}

// All the exchanges of a step pass one barrier.
static void count_exchanges(struct steps steps, struct demands *demands) {
  for (int s = 0; s < steps.count; s++) {
    int exchanges = 0;
    for (int n = 0; n < steps.items[s].values.count; n++)
      exchanges += steps.items[s].values.items[n]->kind == VALUE_EXCHANGE;
    demands->storages = max_int(demands->storages, exchanges);
    demands->barriers += exchanges > 0;
  }
}

static bool is_operand_of(const struct value *user, const struct value *value) {
  for (int n = 0; n < user->arg_count; n++)
    if (user->args[n] == value)
      return true;
  return false;
}

static bool can_donate(const struct value *scan, struct values step, const struct value *value) {
  bool can = is_carried(value) && value->within == scan->within && value->kind != VALUE_STATE &&
             value->last_step == scan->step;
  for (int n = 0; can && n < step.count; n++)
    can = step.items[n] == scan || !is_whole(step.items[n]) || !is_operand_of(step.items[n], value);
  for (int m = 0; can && m < scan->block->member_count; m++)
    can = scan->block->members[m].next != value;
  return can;
}

// Lets the results of a scan overwrite operands that nothing else needs. nvcc cannot see that each thread has just one
// turn at a scan, so it would keep both in registers, which about halves the speed of Thomas's algorithm in f64.
static void find_donors(const struct program *program, const struct value *scan) {
  const struct values step = (scan->within ? scan->within->steps : program->stages[0]).items[scan->step].values;
  for (int m = 0, a = 0; m < scan->block->member_count; m++) {
    struct member *member = &scan->block->members[m];
    for (member->donor = NULL; member->result && member->result->uses && !member->donor && a < scan->arg_count; a++)
      member->donor = can_donate(scan, step, scan->args[a]) ? scan->args[a] : NULL;
  }
}

// Scans of one step that go the same way are joined, so that the pieces of a column take turns only once for all of
// them. Their states must fit in the cells of shared memory that a solve would take.
static void join_scans(struct steps steps, struct demands *demands) {
  for (int s = 0; s < steps.count; s++) {
    const struct block *previous = NULL;
    for (int n = 0, states = 0; n < steps.items[s].values.count; n++) {
      const struct value *value = steps.items[s].values.items[n];
      if (!is_whole(value) || value->kind == VALUE_RESULT)
        continue;
      struct block *scan = value->kind == VALUE_BLOCK && value->block->kind == BLOCK_SCAN ? value->block : NULL;
      if (scan) {
        scan->joins_previous = previous && previous->start == scan->start &&
                               previous->location.on[AXIS_Z] == scan->location.on[AXIS_Z] &&
                               states + scan->member_count <= SOLVE_CELLS;
        states = scan->joins_previous * states + scan->member_count;
        demands->cells = max_int(demands->cells, states);
        demands->scans += !scan->joins_previous;
      } else if (value->kind == VALUE_BLOCK) {
        join_scans(value->block->steps, demands);
      }
      previous = scan;
    }
  }
}

static void add_demands(const struct compiled *kernel, const struct value *value, struct demands *demands) {
  if (value->kind == VALUE_GET && is_read_by_margin(kernel, value))
    demands->margin = max_int(demands->margin, abs(value->offset.by[AXIS_Z]));
  if (value->kind == VALUE_OPERATION && !is_uniform(value)) {
    demands->flops += op_table[value->op].flops;
    demands->cost += value_cost(value);
    demands->branches += value_cost(value) >= op_cost(OP_DIV);
    demands->serial_cost +=
        value->within && value->within->is_scanned && shares_columns(&kernel->plan) ? value_cost(value) : 0;
  }
  const bool solves = value->kind == VALUE_COLLECTIVE && value->op == OP_SOLVE;
  if (value->kind == VALUE_COLLECTIVE) {
    demands->collectives++;
    demands->flops += solves ? 17 : value->op == OP_PREFIX ? 2 : 1;
    demands->cells = max_int(demands->cells, solves ? SOLVE_CELLS : 1);
  }
  demands->solves += solves;
  demands->divisions += !is_uniform(value) && (value->op == OP_DIV || value->op == OP_FAST_DIV || solves);
  demands->columns += value->kind == VALUE_COLUMN;
  demands->arrays += is_carried(value) + (solves ? SOLVE_ARRAYS : 0);
}

bool is_read_by_margin(const struct compiled *kernel, const struct value *get) {
  const int distance = abs(get->offset.by[AXIS_Z]);
  return !shares_columns(&kernel->plan) ||
         (!get->offset.anchor && (kernel->graph.periodic[AXIS_Z] ? distance == 0 : distance <= FARTHEST_BUFFERED));
}

void find_resources(struct arena *scratch, const struct compiled *kernel, struct program *program, int most_buffers) {
  const struct plan *plan = &kernel->plan;
  struct demands *demands = &program->demands, fresh = {.element_size = number_size(kernel->options.arithmetic),
                                                        .item_size = usual_item_size(kernel),
                                                        .arguments = kernel->interface.arguments.count,
                                                        .totals = kernel->interface.totals};
  memcpy(fresh.reach, demands->reach, sizeof fresh.reach);
  *demands = fresh;
  struct allocator allocator = {.arena = scratch,
                                .plan = plan,
                                .across = column_axis(&kernel->options),
                                .demands = demands,
                                .hazards = find_hazards(scratch, program->values),
                                .most_buffers = most_buffers};
  for (int stage = 0; stage < plan->stages.count; stage++) {
    demands->carried = max_int(demands->carried, most_carried(scratch, plan, program->stages[stage]));
    join_scans(program->stages[stage], demands);
    if (!has_patches(plan))
      place_barriers(&allocator, program->stages[stage]);
    else if (plan->along[plan->order[0]].mapping != MAP_LANES)
      count_exchanges(program->stages[stage], demands);
  }
  for (int n = 0; n < program->values.count; n++) {
    const struct value *value = program->values.items[n];
    add_demands(kernel, value, demands);
    if (value->kind == VALUE_BLOCK && value->block->kind == BLOCK_SCAN)
      find_donors(program, value);
  }
}
