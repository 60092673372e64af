// Orders a kernel's values and cuts them into steps.
//
// Values are taken depth first, and split into groups with a bounded number of loads and buffers; an ordinary kernel
// is a single group. A group issues all its loads, then computes in as few steps as its buffers allow, each value in
// the last step that will do. Buffers are read only within their group, so shared memory stays bounded however large
// the kernel is.
#include "plan/program.h"

#include <stdlib.h>

enum { MOST_LOADS = 16 }; // in one group

struct notes {
  int weight;         // registers needed to compute it, by Sethi and Ullman's count
  bool ordered;       // it has its place in the program
  int group;          // counted from 0
  int deadline;       // the last step that suits its users
  int reach[2];       // in slots, through buffers
  struct values gets; // of a put
};

struct scheduler {
  struct arena *arena, *scratch;
  struct notes *notes; // by value
  struct program program;
  int most_buffers;
  LIST(int) group_ends; // the last step of each
};

// Counts the uses of the values that a store needs, and collects each buffer's readers.
static void count_uses(struct scheduler *scheduler, struct values values) {
  for (int id = 0; id < values.count; id++)
    values.items[id]->uses = values.items[id]->kind == VALUE_STORE;
  for (int id = values.count - 1; id >= 0; id--)
    for (int n = 0; values.items[id]->uses && n < values.items[id]->arg_count; n++)
      values.items[id]->args[n]->uses++;
  for (int id = 0; id < values.count; id++) {
    struct value *value = values.items[id];
    struct notes *notes = &scheduler->notes[id];
    value->is_uniform = value->kind <= VALUE_SCALAR || value->kind == VALUE_OPERATION;
    notes->weight = is_trivial(value) ? 0 : 1;
    for (int n = 0, heaviest = 0; n < value->arg_count; n++) {
      const int weight = scheduler->notes[value->args[n]->id].weight;
      notes->weight = max_int(notes->weight, weight + (weight == heaviest));
      heaviest = max_int(heaviest, weight);
      value->is_uniform &= value->args[n]->is_uniform;
    }
    if (value->kind == VALUE_GET && value->uses)
      PUSH(scheduler->scratch, &scheduler->notes[value->args[0]->id].gets, value);
  }
}

static int compare_offsets(const void *a, const void *b) {
  return (*(struct value *const *)a)->offset - (*(struct value *const *)b)->offset;
}

static void append(struct scheduler *scheduler, struct value *value) {
  struct notes *notes = &scheduler->notes[value->id];
  notes->ordered = true;
  PUSH(scheduler->arena, &scheduler->program.values, value);
  if (notes->gets.count)
    qsort(notes->gets.items, (size_t)notes->gets.count, sizeof(struct value *), compare_offsets);
  for (int n = 0; n < notes->gets.count; n++)
    append(scheduler, notes->gets.items[n]);
}

// The heaviest operand that is not yet ordered, the first among equals. Then a long sum keeps one term live, whichever
// way it leans.
static struct value *next_operand(const struct scheduler *scheduler, const struct value *value) {
  struct value *next = NULL;
  for (int n = 0; n < value->arg_count; n++) {
    const struct notes *notes = &scheduler->notes[value->args[n]->id];
    if (!notes->ordered && (!next || notes->weight > scheduler->notes[next->id].weight))
      next = value->args[n];
  }
  return next;
}

static void order_values(struct scheduler *scheduler, struct values values) {
  struct values stack = {0};
  for (int id = 0; id < values.count; id++) {
    if (values.items[id]->kind == VALUE_STORE)
      PUSH(scheduler->scratch, &stack, values.items[id]);
    while (stack.count) {
      struct value *top = stack.items[stack.count - 1], *operand = next_operand(scheduler, top);
      if (operand) {
        PUSH(scheduler->scratch, &stack, operand);
        continue;
      }
      if (!scheduler->notes[top->id].ordered)
        append(scheduler, top);
      stack.count--;
    }
  }
}

// Gives each value its group and its earliest step. A group's first step holds its loads, those of
// profiles too: a tall column's profiles do not stay in the first-level cache.
static void place_early(struct scheduler *scheduler) {
  int first = 1, last = 2, loads = 0, buffers = 0;
  for (int n = 0; n < scheduler->program.values.count; n++) {
    struct value *value = scheduler->program.values.items[n];
    if ((value->kind == VALUE_LOAD && loads == MOST_LOADS) ||
        (value->kind == VALUE_PUT && buffers == scheduler->most_buffers)) {
      PUSH(scheduler->scratch, &scheduler->group_ends, last);
      first = last + 1;
      last = first + 1;
      loads = buffers = 0;
    }
    loads += value->kind == VALUE_LOAD;
    buffers += value->kind == VALUE_PUT;
    value->step = value->is_uniform || is_trivial(value) ? 0 : value->kind == VALUE_LOAD ? first : first + 1;
    for (int a = 0; a < value->arg_count; a++)
      value->step = max_int(value->step, value->args[a]->step + (value->kind == VALUE_GET));
    last = max_int(last, value->step);
    scheduler->notes[value->id].group = scheduler->group_ends.count;
  }
  PUSH(scheduler->scratch, &scheduler->group_ends, last);
}

// The caller may pass one array as an output and as an input that is read at the same point. So no store may come
// before the load of such an input.
static int first_step_for_stores(struct values values) {
  int first = 0;
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->may_be_overwritten)
      first = max_int(first, values.items[n]->step + 1);
  return first;
}

// Moves each value to the last step that suits its users, within its group.
static void place_late(struct scheduler *scheduler, int first_store_step) {
  const struct values values = scheduler->program.values;
  for (int n = 0; n < values.count; n++) {
    struct notes *notes = &scheduler->notes[values.items[n]->id];
    notes->deadline = scheduler->group_ends.items[notes->group];
    values.items[n]->last_step = 0;
  }
  for (int n = values.count - 1; n >= 0; n--) {
    struct value *value = values.items[n];
    if (value->step > 0 && value->kind != VALUE_LOAD)
      value->step = max_int(scheduler->notes[value->id].deadline, value->kind == VALUE_STORE ? first_store_step : 0);
    for (int a = 0; a < value->arg_count; a++) {
      struct value *arg = value->args[a];
      int *deadline = &scheduler->notes[arg->id].deadline;
      *deadline = min_int(*deadline, value->step - (value->kind == VALUE_GET));
      arg->last_step = max_int(arg->last_step, value->step);
    }
  }
}

static void fill_steps(struct scheduler *scheduler) {
  struct program *program = &scheduler->program;
  while (program->steps.count <= scheduler->group_ends.items[scheduler->group_ends.count - 1])
    PUSH(scheduler->arena, &program->steps, (struct step){0});
  for (int n = 0; n < program->values.count; n++)
    PUSH(scheduler->arena, &program->steps.items[program->values.items[n]->step].statements, program->values.items[n]);
}

// A barrier comes between the writing of a buffer and its reading, and between that and the reuse of its storage.
static void place_barriers(struct scheduler *scheduler) {
  struct program *program = &scheduler->program;
  int *last_read = NEW(scheduler->scratch, int, scheduler->most_buffers), barrier = 0;
  for (int s = 0; s < program->steps.count; s++) {
    const struct values values = program->steps.items[s].statements;
    for (int n = 0; n < values.count; n++)
      if (values.items[n]->kind == VALUE_GET && values.items[n]->args[0]->step >= barrier)
        barrier = s;
    for (int n = 0; n < values.count; n++) {
      struct value *put = values.items[n];
      if (put->kind != VALUE_PUT)
        continue;
      for (put->storage = 0; put->storage < program->demands.storages && last_read[put->storage] >= barrier;) {
        if (++put->storage == scheduler->most_buffers) { // then an earlier group still holds one
          barrier = s;
          put->storage = 0;
        }
      }
      last_read[put->storage] = put->last_step;
      program->demands.storages = max_int(program->demands.storages, put->storage + 1);
    }
    program->steps.items[s].barrier_before = s > 0 && barrier == s;
  }
}

static void measure(struct scheduler *scheduler) {
  struct program *program = &scheduler->program;
  struct demands *demands = &program->demands;
  int *change = NEW(scheduler->scratch, int, program->steps.count);
  for (int n = 0; n < program->values.count; n++) {
    const struct value *value = program->values.items[n];
    int *reach = scheduler->notes[value->id].reach;
    const int offset = value->kind == VALUE_GET ? value->offset : 0;
    for (int a = 0; a < value->arg_count; a++) {
      reach[SIDE_LOW] = max_int(reach[SIDE_LOW], scheduler->notes[value->args[a]->id].reach[SIDE_LOW] - offset);
      reach[SIDE_HIGH] = max_int(reach[SIDE_HIGH], scheduler->notes[value->args[a]->id].reach[SIDE_HIGH] + offset);
    }
    program->below = max_int(program->below, reach[SIDE_LOW]);
    program->above = max_int(program->above, reach[SIDE_HIGH]);
    demands->margin = max_int(demands->margin, abs(offset));
    demands->flops += value->kind == VALUE_OPERATION && !value->is_uniform ? op_table[value->op].flops : 0;
    if (is_carried(value)) {
      change[value->step]++;
      change[value->last_step]--;
    }
  }
  for (int s = 0, live = 0; s < program->steps.count; s++) {
    live += change[s];
    demands->carried = max_int(demands->carried, live);
  }
  demands->overlap = program->below + program->above;
}

struct program schedule_steps(struct arena *arena, const struct compiled *kernel, struct values values,
                              int most_buffers) {
  struct arena scratch = {0};
  struct scheduler scheduler = {.arena = arena,
                                .scratch = &scratch,
                                .notes = NEW(&scratch, struct notes, values.count),
                                .program.demands.element_size = number_size(kernel->options.arithmetic),
                                .program.demands.arguments = kernel->interface.arguments.count,
                                .most_buffers = most_buffers};
  count_uses(&scheduler, values);
  order_values(&scheduler, values);
  place_early(&scheduler);
  place_late(&scheduler, first_step_for_stores(scheduler.program.values));
  fill_steps(&scheduler);
  if (!kernel->plan.marches)
    place_barriers(&scheduler);
  measure(&scheduler);
  arena_release(&scratch);
  return scheduler.program;
}
