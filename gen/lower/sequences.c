// Keeps track of where each value stands and what uses it, while functions.c replaces values by calls. At the end it
// puts the lists of the program's loops and branches in their new order, without the values that nothing needs any
// more.
#include "lower/outlining.h"

#include <stdlib.h>

static void add_member(struct outliner *outliner, const struct activation *call, struct value *value) {
  struct arena *scratch = outliner->scratch;
  struct values **members = (struct values **)map_at_pointer(&outliner->members, call);
  if (!*members) {
    *members = NEW(scratch, struct values, 1);
    struct round **round = (struct round **)map_at_pointer(&outliner->rounds_by_routine, call->routine);
    if (!*round) {
      *round = arena_copy(scratch, &(struct round){call->routine, {0}, call->depth, call->first}, sizeof **round);
      PUSH(scratch, &outliner->rounds, *round);
    }
    PUSH(scratch, &(*round)->calls, call);
  }
  if (!(*members)->count || (*members)->items[(*members)->count - 1] != value)
    PUSH(scratch, *members, value);
}

static void note_uses(struct outliner *outliner, struct value *user) {
  for (int a = 0; a < user->arg_count; a++)
    PUSH(outliner->scratch, &standing_of(outliner, without_neighbour(user->args[a]))->users, user);
}

// Whether the value must stay outside any function. A swept scan's state must be read before it gets its next value,
// and a CPU's choice of wall pieces must stay where peel.c can find it.
static bool must_stay(const struct compiled *kernel, const struct value *value) {
  for (int a = 0; a < value->arg_count; a++)
    if (is_swept_state(without_neighbour(value->args[a])))
      return true;
  return value->is_trivial || value->is_gate || value->branch || is_uniform(value) ||
         (has_lines(&kernel->plan) && value->op == OP_WHERE && value->arg_count && is_place_test(value->args[0]));
}

static void release(struct value *value) {
  if (--value->uses == 0 && value->kind == VALUE_OPERATION)
    for (int a = 0; a < value->arg_count; a++)
      release(value->args[a]);
}

void set_operands(struct outliner *outliner, struct value *value, struct values operands) {
  const struct value before = *value;
  value->args = operands.items, value->arg_count = operands.count;
  for (int a = 0; a < operands.count; a++)
    operands.items[a]->uses++;
  for (int a = 0; a < before.arg_count; a++)
    release(before.args[a]);
  note_uses(outliner, value);
}

// A gate that got no branch is of no use, so it becomes the choice that it guards.
static void open_gate(struct outliner *outliner, struct value *gate) {
  const struct value *choice = gate->args[1];
  if (gate->branch || choice->branch || choice->is_statement || choice->uses > 1 ||
      standing_of(outliner, choice)->sequence != standing_of(outliner, gate)->sequence)
    return;
  gate->is_gate = false;
  set_operands(outliner, gate, (struct values){choice->args, choice->arg_count, 0});
}

static void add_steps(struct outliner *outliner, struct steps steps);

// A negated test stays outside any function, since arm_of reads it to tell which arm of a choice is which.
static void add_branch(struct outliner *outliner, struct value *first) {
  struct branch *branch = first->branch;
  const struct standing standing = *standing_of(outliner, first);
  for (int n = 0; n < branch->choices.count; n++) {
    struct value *choice = branch->choices.items[n];
    standing_of(outliner, choice)->sequence = standing.sequence;
    standing_of(outliner, choice)->place = standing.place;
    standing_of(outliner, choice)->is_fixed = true;
    standing_of(outliner, choice->args[0])->is_fixed |= choice->args[0] != branch->test;
  }
  for (int holds = 0; holds < 2; holds++)
    add_sequence(outliner, (struct sequence){&branch->arms[holds], standing.sequence, .choice = first});
}

void add_sequence(struct outliner *outliner, struct sequence shape) {
  struct sequence *sequence = arena_copy(outliner->scratch, &shape, sizeof shape);
  PUSH(outliner->scratch, &outliner->sequences, sequence);
  for (int n = 0; n < shape.values->count; n++) {
    struct value *value = shape.values->items[n];
    struct standing *standing = standing_of(outliner, value);
    standing->sequence = sequence, standing->place = n;
    if (value->is_gate)
      open_gate(outliner, value);
    standing->is_fixed |= must_stay(outliner->kernel, value);
    if (value->branch)
      add_branch(outliner, value);
    if (value->kind == VALUE_BLOCK)
      add_steps(outliner, value->block->steps);
    for (int o = 0; value->kind == VALUE_OPERATION && value->origins && o < value->origins->count; o++)
      for (const struct activation *call = value->origins->items[o]->activation; call; call = call->caller)
        add_member(outliner, call, value);
  }
}

static void add_steps(struct outliner *outliner, struct steps steps) {
  for (int s = 1; s < steps.count; s++)
    for (int n = 0; n < steps.items[s].loops.count; n++)
      add_sequence(outliner, (struct sequence){.values = &steps.items[s].loops.items[n].values});
}

void read_sequences(struct outliner *outliner) {
  const struct values values = outliner->program->values;
  for (int id = count_ids(values); id > 0; id--)
    PUSH(outliner->scratch, &outliner->standings, (struct standing){0});
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->kind != VALUE_NEIGHBOUR)
      note_uses(outliner, values.items[n]);
  for (int stage = 0; stage < outliner->kernel->plan.stages.count; stage++)
    add_steps(outliner, outliner->program->stages[stage]);
}

struct placed {
  struct value *value;
  double place;
};

static int compare_places(const void *a, const void *b) {
  const struct placed *first = a, *second = b;
  if (first->place != second->place)
    return first->place < second->place ? -1 : 1;
  const int order = (first->value->kind == VALUE_RETURNED) - (second->value->kind == VALUE_RETURNED);
  return order ? order : first->value->id - second->value->id;
}

static bool is_removed(const struct value *value) { return value->kind == VALUE_OPERATION && !value->uses; }

// Sorts a sequence by place, and drops the values that nothing uses. A read that only a call needs is then written
// among the call's arguments.
static void tidy_sequence(const struct outliner *outliner, const struct sequence *sequence) {
  struct values *values = sequence->values;
  struct placed *placed = NEW(outliner->scratch, struct placed, values->count);
  int count = 0;
  for (int n = 0; n < values->count; n++) {
    struct value *value = values->items[n];
    if (!is_removed(value))
      placed[count++] = (struct placed){value, standing_of(outliner, value)->place};
    for (int a = 0; value->function && a < value->arg_count; a++) {
      struct value *read = value->args[a];
      read->is_trivial |= (read->kind == VALUE_GET || read->kind == VALUE_GATHER) && read->uses == 1 &&
                          !read->is_statement && standing_of(outliner, read)->sequence == sequence;
    }
  }
  qsort(placed, (size_t)count, sizeof *placed, compare_places);
  for (values->count = 0; values->count < count; values->count++)
    values->items[values->count] = placed[values->count].value;
}

// Lists a value after its operands. The ids no longer give that order, since a call keeps the id of its first result.
static void add_in_order(struct arena *arena, struct value *root, bool *is_listed, struct values *ordered) {
  struct values stack = {0};
  PUSH(arena, &stack, root);
  while (stack.count) {
    struct value *top = stack.items[stack.count - 1];
    const int before = stack.count;
    for (int a = top->arg_count - 1; a >= 0 && !is_listed[top->id]; a--)
      if (!is_listed[top->args[a]->id])
        PUSH(arena, &stack, top->args[a]);
    if (stack.count > before)
      continue;
    if (!is_listed[top->id])
      ordered->items[ordered->count++] = top;
    is_listed[top->id] = true;
    stack.count--;
  }
}

void write_sequences(struct outliner *outliner) {
  const struct values values = outliner->program->values;
  struct values ordered = {NEW(outliner->arena, struct value *, values.count), 0, values.count};
  bool *is_listed = NEW(outliner->scratch, bool, outliner->standings.count);
  for (int n = 0; n < outliner->sequences.count; n++)
    tidy_sequence(outliner, outliner->sequences.items[n]);
  for (int n = 0; n < values.count; n++)
    if (!is_removed(values.items[n]))
      add_in_order(outliner->scratch, values.items[n], is_listed, &ordered);
  outliner->program->values = ordered;
}
