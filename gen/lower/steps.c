// Orders a kernel's values and cuts them into steps.
//
// Values are taken depth first, and split into groups with a bounded number of loads and buffers; an ordinary kernel is
// a single group. A group first issues all its loads, so that their latencies overlap. That includes profiles: loading
// those where they are used would save registers, but is slower on tall columns. The group then computes in as few
// steps as its buffers allow, each value in the last step that will do. Buffers are read only within their group, so
// shared memory stays bounded however large the kernel is.
//
// A scan or a loop is one value to its surroundings, and the values inside it get steps in the same way.
#include "lower/passes.h"

#include <stdlib.h>

// The most loads in one group. A sweep allows more, because another group may cost it a barrier, and its slots have
// many loads in common.
enum { MOST_LOADS = 16, MOST_SWEPT_LOADS = 32 };

struct notes {
  int weight;              // the registers needed to compute the value, by Sethi and Ullman's count
  bool ordered;            // it has its place in the program
  bool escapes;            // a later stage uses it
  int group;               // counted from 0
  int deadline;            // the last step that suits its users
  struct values followers; // the values that read this buffer, or the results of this scan or loop
};

// These are the same for every scan and loop of a kernel.
struct limits {
  int most_loads, most_buffers; // in one group
};

// A scheduler works on the values of one scan or loop, or on those values of a stage that are in none.
struct scheduler {
  struct arena *arena, *scratch;
  struct notes *notes; // by value
  struct limits limits;
  const struct block *block;
  int stage;
  struct values ordered;
  LIST(int) group_ends; // the last step of each group
};

static void count_uses(struct values values) {
  for (int id = 0; id < values.count; id++)
    values.items[id]->uses = is_effect(values.items[id]);
  for (int id = values.count - 1; id >= 0; id--) {
    const struct value *value = values.items[id];
    for (int n = 0; value->uses && n < value->arg_count; n++)
      value->args[n]->uses++;
    for (int n = 0; value->uses && value->kind == VALUE_BLOCK && !is_effect(value) && n < value->block->member_count;
         n++)
      value->block->members[n].next->uses++;
  }
}

static void take_notes(struct arena *scratch, struct notes *all, struct values values) {
  for (int id = 0; id < values.count; id++) {
    struct value *value = values.items[id];
    all[id].weight = value->is_trivial ? 0 : 1;
    for (int n = 0, heaviest = 0; n < value->arg_count; n++) {
      const int weight = all[value->args[n]->id].weight;
      all[id].weight = max_int(all[id].weight, weight + (weight == heaviest));
      heaviest = max_int(heaviest, weight);
      all[value->args[n]->id].escapes |= value->uses && !value->within && value->args[n]->stage != value->stage;
    }
    if ((value->kind == VALUE_GET || value->kind == VALUE_RESULT) && value->uses)
      PUSH(scratch, &all[value->args[0]->id].followers, value);
  }
}

static int compare_followers(const void *a, const void *b) {
  const struct value *first = *(struct value *const *)a, *second = *(struct value *const *)b;
  if (first->offset.anchor != second->offset.anchor)
    return (int)first->offset.anchor - (int)second->offset.anchor;
  return first->offset.by[AXIS_Z] - second->offset.by[AXIS_Z] + first->member - second->member;
}

static void append(struct scheduler *scheduler, struct value *value) {
  struct notes *notes = &scheduler->notes[value->id];
  notes->ordered = true;
  PUSH(scheduler->arena, &scheduler->ordered, value);
  if (notes->followers.count)
    qsort(notes->followers.items, (size_t)notes->followers.count, sizeof(struct value *), compare_followers);
  for (int n = 0; n < notes->followers.count; n++)
    append(scheduler, notes->followers.items[n]);
}

static bool is_own(const struct scheduler *scheduler, const struct value *value) {
  return value->within == scheduler->block && (scheduler->block || value->stage == scheduler->stage);
}

static bool awaits_order(const struct scheduler *scheduler, const struct value *value) {
  return is_own(scheduler, value) && !scheduler->notes[value->id].ordered;
}

// The heaviest operand that is not yet ordered, and the first of equals. In that order a long sum keeps only one term
// live, whichever way it is bracketed.
static struct value *next_operand(const struct scheduler *scheduler, const struct value *value) {
  struct value *next = NULL;
  for (int n = 0; n < value->arg_count; n++)
    if (awaits_order(scheduler, value->args[n]) &&
        (!next || scheduler->notes[value->args[n]->id].weight > scheduler->notes[next->id].weight))
      next = value->args[n];
  return next;
}

static void order_from(struct scheduler *scheduler, struct value *root) {
  struct values stack = {0};
  PUSH(scheduler->scratch, &stack, root);
  while (stack.count) {
    struct value *top = stack.items[stack.count - 1];
    const bool awaits = awaits_order(scheduler, top);
    if (awaits && (top->kind == VALUE_BLOCK || top->kind == VALUE_CARRY)) { // these may have thousands of operands
      const int before = stack.count;
      for (int n = top->arg_count - 1; n >= 0; n--)
        if (awaits_order(scheduler, top->args[n]))
          PUSH(scheduler->scratch, &stack, top->args[n]);
      if (stack.count > before)
        continue;
    }
    struct value *operand = awaits ? next_operand(scheduler, top) : NULL;
    if (operand) {
      PUSH(scheduler->scratch, &stack, operand);
      continue;
    }
    if (awaits)
      append(scheduler, top);
    stack.count--;
  }
}

// How many steps must pass between an operand and its user.
static int delay(const struct value *arg, const struct value *value) {
  return value->kind != VALUE_RESULT &&
         (is_buffer(arg) || arg->kind == VALUE_EXCHANGE || is_whole(arg) || is_whole(value));
}

static bool needs_no_step(const struct value *value) {
  return (value->is_trivial || is_uniform(value) || value->kind == VALUE_STATE) && !is_effect(value);
}

// Gives each value its group and its earliest step. A group's first step holds all its loads. That includes loads of
// profiles, since a tall column's profiles do not stay in the first-level cache.
static void place_early(struct scheduler *scheduler) {
  int first = 1, last = 2, loads = 0, buffers = 0;
  for (int n = 0; n < scheduler->ordered.count; n++) {
    struct value *value = scheduler->ordered.items[n];
    if ((is_load(value) && loads == scheduler->limits.most_loads) ||
        (is_buffer(value) && buffers == scheduler->limits.most_buffers)) {
      PUSH(scheduler->scratch, &scheduler->group_ends, last);
      first = last + 1;
      last = first + 1;
      loads = buffers = 0;
    }
    loads += is_load(value);
    buffers += is_buffer(value);
    value->step = needs_no_step(value) ? 0 : is_load(value) ? first : first + 1;
    for (int a = 0; a < value->arg_count; a++)
      if (is_own(scheduler, value->args[a]))
        value->step = max_int(value->step, value->args[a]->step + delay(value->args[a], value));
    last = max_int(last, value->step);
    scheduler->notes[value->id].group = scheduler->group_ends.count;
  }
  PUSH(scheduler->scratch, &scheduler->group_ends, last);
}

// Moves each value to the last step that suits its users, within its group.
static void place_late(struct scheduler *scheduler) {
  const struct values values = scheduler->ordered;
  const struct hazards hazards = find_hazards(scheduler->scratch, values);
  for (int n = 0; n < values.count; n++) {
    struct notes *notes = &scheduler->notes[values.items[n]->id];
    notes->deadline = scheduler->group_ends.items[notes->group];
    values.items[n]->last_step = 0;
  }
  for (int n = values.count - 1; n >= 0; n--) {
    struct value *value = values.items[n];
    const struct notes *notes = &scheduler->notes[value->id];
    if (value->step > 0 && !is_load(value))
      value->step = max_int(notes->deadline, value->kind == VALUE_STORE ? first_safe_step(&hazards, value) : 0);
    for (int r = 0; value->kind == VALUE_BLOCK && r < notes->followers.count; r++)
      notes->followers.items[r]->step = value->step;
    for (int a = 0; a < value->arg_count; a++) {
      struct value *arg = value->args[a];
      if (!is_own(scheduler, arg))
        continue;
      int *deadline = &scheduler->notes[arg->id].deadline;
      *deadline = min_int(*deadline, value->step - delay(arg, value));
      // A scan or a loop may read a buffer to its very end, after its own barriers.
      arg->last_step = max_int(arg->last_step, value->step + (is_buffer(arg) && is_whole(value)));
    }
  }
}

static struct steps cut_into_steps(struct scheduler *scheduler) {
  struct steps steps = {0};
  place_early(scheduler);
  place_late(scheduler);
  steps.count = steps.capacity = scheduler->group_ends.items[scheduler->group_ends.count - 1] + 1;
  steps.items = NEW(scheduler->arena, struct step, steps.count);
  for (int n = 0; n < scheduler->ordered.count; n++)
    PUSH(scheduler->arena, &steps.items[scheduler->ordered.items[n]->step].values, scheduler->ordered.items[n]);
  return steps;
}

// Adds the ordered values to the program. The values inside a scan or a loop go just before that scan or loop.
static void schedule_blocks(const struct scheduler *outer, struct program *program) {
  for (int n = 0; n < outer->ordered.count; n++) {
    struct block *block = outer->ordered.items[n]->block;
    if (outer->ordered.items[n]->kind == VALUE_BLOCK && block->kind != BLOCK_SWEPT_LOOP) {
      struct scheduler inner = {.arena = outer->arena,
                                .scratch = outer->scratch,
                                .notes = outer->notes,
                                .limits = outer->limits,
                                .block = block};
      for (int m = 0; m < block->member_count; m++)
        order_from(&inner, block->members[m].state);
      for (int m = 0; m < block->member_count; m++)
        order_from(&inner, block->members[m].next);
      block->steps = cut_into_steps(&inner);
      for (int m = 0; block->kind == BLOCK_COLUMN_LOOP && m < block->member_count; m++)
        if (block->members[m].next->within == block)
          block->members[m].next->last_step = block->steps.count; // the states are updated after the last step
      schedule_blocks(&inner, program);
    }
    PUSH(outer->arena, &program->values, outer->ordered.items[n]);
  }
}

void schedule_steps(struct arena *arena, const struct compiled *kernel, struct values values, int most_buffers,
                    struct program *program) {
  const struct plan *plan = &kernel->plan;
  struct arena scratch = {0};
  struct notes *notes = NEW(&scratch, struct notes, values.count);
  count_uses(values);
  take_notes(&scratch, notes, values);
  program->values = (struct values){0};
  program->stages = NEW(arena, struct steps, plan->stages.count);
  for (int stage = 0; stage < plan->stages.count; stage++) {
    struct scheduler scheduler = {.arena = arena,
                                  .scratch = &scratch,
                                  .notes = notes,
                                  .limits = {has_patches(plan) ? MOST_SWEPT_LOADS : MOST_LOADS, most_buffers},
                                  .stage = stage};
    for (int id = 0; id < values.count; id++)
      if (is_effect(values.items[id]) || notes[id].escapes)
        order_from(&scheduler, values.items[id]);
    program->stages[stage] = cut_into_steps(&scheduler);
    schedule_blocks(&scheduler, program);
  }
  find_resources(&scratch, kernel, program, most_buffers);
  if (has_lines(plan))
    find_planes(arena, kernel, program);
  arena_release(&scratch);
}
