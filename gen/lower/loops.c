// Assigns the values of each step to loops over a thread's slots.
//
// If a thread has a list of slots, a step has one loop for each of its sections. If it has patches, two values share a
// loop if they are computed at the same points and neither reads the other at an offset in the plane. Each value goes
// in the last loop that suits it. So a value that lacks an axis is computed outside the loop over that axis. A value
// that outlasts its loop becomes an array, unless the thread computes it at just one point.
#include "lower/passes.h"

#include <stdlib.h>

struct entry {
  struct value *value;
  int level; // how many loops must follow the value's own, within the step
  struct key {
    struct box box;
    unsigned axes;
    enum section section;
  } key;
  int place; // the value's position in the step
};

struct dealer {
  struct arena *arena;
  const struct plan *plan;
  struct entry *entries; // by value
  int loops;             // the number of loops so far
};

unsigned unrolled_axes(const struct plan *plan) {
  unsigned axes = 0;
  FOR_EACH_AXIS (axis) {
    axes |= plan->along[axis].unroll > 1 || plan->along[axis].narrow_unroll > 1 ? 1U << axis : 0;
  }
  return axes;
}

bool is_single(const struct plan *plan, const struct value *value) {
  value = value->kind == VALUE_RESULT ? value->args[0] : value;
  return !(value->varies & unrolled_axes(plan)) && same_box(computed_box(plan, value), own_slot.box);
}

static enum section section_for(const struct plan *plan, const struct value *value) {
  return value->kind == VALUE_FETCH || value->kind == VALUE_FILL || (has_patches(plan) && is_load(value))
             ? SECTION_FETCHES
         : is_staged_store(value)     ? SECTION_STAGED_STORES
         : is_whole(value)            ? SECTION_WHOLE
         : value->rank == RANK_COLUMN ? SECTION_COLUMN
                                      : SECTION_SLOTS;
}

// The results of a loop at a point go in the same loop over slots as that loop does.
static struct key key_of(const struct plan *plan, const struct value *value) {
  const struct value *source = value->kind == VALUE_RESULT ? value->args[0] : value;
  struct key key = {.section = value->within && !shares_columns(plan) ? SECTION_SLOTS : section_for(plan, value)};
  if (has_patches(plan) && !value->within && key.section == SECTION_SLOTS) {
    key.box = computed_box(plan, source);
    key.axes = source->varies & unrolled_axes(plan);
  }
  return key;
}

static bool is_beside(const struct plan *plan, const struct value *neighbour) {
  FOR_EACH_AXIS (axis) {
    if (neighbour->offset.by[axis] && axis != serial_axis(plan))
      return true;
  }
  return false;
}

// Makes an operand's loop come no later than its user's. A VALUE_NEIGHBOUR has no statement, so the constraint passes
// on to its operand.
static void precede(struct dealer *dealer, const struct value *operand, const struct value *user) {
  const bool moves = operand->kind == VALUE_NEIGHBOUR && is_beside(dealer->plan, operand);
  operand = operand->kind == VALUE_NEIGHBOUR ? operand->args[0] : operand;
  struct entry *own = &dealer->entries[operand->id];
  const struct entry *later = &dealer->entries[user->id];
  if (operand->stage == user->stage && operand->step == user->step && own->key.section == later->key.section)
    own->level = max_int(own->level, later->level + (moves || memcmp(&own->key, &later->key, sizeof own->key) != 0));
}

static int compare_loops(const struct entry *a, const struct entry *b) {
  return a->key.section != b->key.section ? (int)a->key.section - (int)b->key.section
         : a->level != b->level           ? b->level - a->level
                                          : memcmp(&a->key, &b->key, sizeof a->key);
}

static int compare_entries(const void *a, const void *b) {
  const struct entry *first = a, *second = b;
  return compare_loops(first, second) ? compare_loops(first, second) : first->place - second->place;
}

static void deal_steps(struct dealer *dealer, struct steps steps);

static void deal_step(struct dealer *dealer, struct step *step, bool is_first) {
  const struct values values = step->values;
  struct arena scratch = {0};
  struct entry *sorted = NEW(&scratch, struct entry, values.count);
  int count = 0;
  for (int n = 0; n < values.count; n++)
    dealer->entries[values.items[n]->id] = (struct entry){
        values.items[n], 0, is_first ? (struct key){.axes = 0} : key_of(dealer->plan, values.items[n]), n};
  for (int n = values.count - 1; n >= 0; n--) {
    struct value *value = values.items[n];
    for (int a = 0;
         has_patches(dealer->plan) && !is_first && !value->within && !value->is_trivial && a < value->arg_count; a++)
      precede(dealer, value->args[a], value);
    if (value->kind == VALUE_BLOCK)
      deal_steps(dealer, value->block->steps);
  }
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    sorted[count] = dealer->entries[value->id];
    sorted[count].level = dealer->entries[value->kind == VALUE_RESULT ? value->args[0]->id : value->id].level;
    count += is_first || !value->is_trivial;
  }
  qsort(sorted, (size_t)count, sizeof *sorted, compare_entries);
  for (int n = 0; n < count; n++) {
    if (n == 0 || compare_loops(&sorted[n - 1], &sorted[n])) {
      PUSH(dealer->arena, &step->loops, (struct loop){.section = sorted[n].key.section});
      dealer->loops++;
    }
    sorted[n].value->loop = dealer->loops;
    PUSH(dealer->arena, &step->loops.items[step->loops.count - 1].values, sorted[n].value);
  }
  arena_release(&scratch);
}

static void deal_steps(struct dealer *dealer, struct steps steps) {
  for (int s = 0; s < steps.count; s++)
    deal_step(dealer, &steps.items[s], s == 0);
}

static void note_use(const struct plan *plan, struct value *operand, const struct value *user) {
  const bool is_moved = operand->kind == VALUE_NEIGHBOUR;
  operand = is_moved ? operand->args[0] : operand;
  if (operand->is_trivial || is_uniform(operand) || operand->within != user->within ||
      (!is_moved && operand->loop == user->loop))
    return;
  operand->is_statement = true;
  operand->is_array |=
      has_patches(plan) && !operand->within && operand->kind != VALUE_CARRY && !is_single(plan, operand);
}

void find_loops(struct arena *arena, const struct plan *plan, struct program *program) {
  struct arena scratch = {0};
  struct dealer dealer = {arena, plan, NEW(&scratch, struct entry, count_ids(program->values)), 0};
  for (int stage = 0; stage < plan->stages.count; stage++)
    deal_steps(&dealer, program->stages[stage]);
  for (int n = 0; n < program->values.count; n++) {
    struct value *value = program->values.items[n];
    const bool has_more = !value->is_trivial && !same_box(stored_box(plan, value), computed_box(plan, value));
    value->is_array |= has_more || (!has_patches(plan) && is_carried(value));
    value->is_statement |= value->is_array;
    for (int a = 0; !value->is_trivial && a < value->arg_count; a++)
      note_use(plan, value->args[a], value);
    for (int m = 0; value->kind == VALUE_BLOCK && m < value->block->member_count; m++)
      value->block->members[m].next->is_statement |= !value->block->members[m].next->is_trivial;
  }
  arena_release(&scratch);
}
