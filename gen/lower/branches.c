// Moves costly work that only one arm of a choice needs into a branch. This changes no result, since the arm that is
// not chosen was never used.
//
// A value's guard is the list of tests that hold at all its uses. Choices with the same test share a guard, and so
// share a branch. A guard whose values cost little is dropped. Then each loop's values are reordered: a guarded value
// waits until a choice needs it, so the values of one guard stand together. One guard may still need several branches,
// if one of its values depends on a choice that uses another.
#include "lower/passes.h"

enum {
  WORTH_A_BRANCH = 24, // the least cost of an arm, in instructions
  DEEPEST = 6,         // the deepest nesting of branches
};

struct guard {
  struct guard *parent;
  struct value *test;
  bool holds;
  int depth, cost;
  struct values waiting; // the values under this guard, or a guard inside it, that are not yet placed
};

// One arm of a branch. A NULL arm stands for the body of the loop, outside any branch.
struct arm {
  const struct arm *parent;
  struct branch *branch;
  int depth;
};

struct note {
  struct guard *guard; // NULL if the value has no guard
  bool is_used, is_held;
  const struct arm *arm;        // the arm that computes the value
  const struct arm *choices[2]; // for a choice: the arms that read its second and third operands
  const struct arm *outermost;  // the outermost arm that computes the value and ends before a use; or NULL
};

struct brancher {
  struct arena *arena, *scratch;
  const struct plan *plan;
  struct map guards;  // by parent, test, outcome and loop
  struct note *notes; // by value
};

static int depth_of(const struct guard *guard) { return guard ? guard->depth : 0; }

static struct guard *common_guard(struct guard *a, struct guard *b) {
  while (a != b)
    depth_of(a) > depth_of(b) ? (a = a->parent) : (b = b->parent);
  return a;
}

// Whether a choice's test is a negation whose operand the branch can test instead. If an earlier loop computed the
// negation, its operand may no longer be at hand.
static bool is_negated(const struct value *choice) {
  const struct value *test = choice->args[0];
  return test->kind == VALUE_OPERATION && test->op == OP_NOT && (test->is_trivial || test->loop == choice->loop);
}

static struct value *test_of(const struct value *choice) {
  return is_negated(choice) ? choice->args[0]->args[0] : choice->args[0];
}

struct value *arm_of(const struct value *choice, bool holds) {
  return choice->args[holds != is_negated(choice) ? 1 : 2];
}

// The guard under which a value needs one of its operands. The usual formula that a wall piece replaces gets no guard,
// since nearly every slot needs it.
static struct guard *guard_of_use(struct brancher *brancher, const struct value *user, int operand) {
  struct guard *outer = brancher->notes[user->id].guard;
  if (user->kind != VALUE_OPERATION || user->op != OP_WHERE || operand == 0 || depth_of(outer) == DEEPEST ||
      user->args[1] == user->args[2])
    return outer;
  struct value *test = user->args[0];
  if (test->kind == VALUE_CONSTANT ||
      (is_place_test(test) && (operand == 2 || !brancher->plan->along[test->axis].has_rare_walls)))
    return outer;
  const struct guard guard = {outer, test_of(user), arm_of(user, true) == user->args[operand],
                              .depth = depth_of(outer) + 1};
  for (const struct guard *around = outer; around; around = around->parent)
    if (around->test == guard.test)
      return outer;
  const uintptr_t key[] = {(uintptr_t)outer, (uintptr_t)guard.test, guard.holds, (uintptr_t)user->loop};
  void **known = map_at(&brancher->guards, key, sizeof key);
  return *known = *known ? *known : arena_copy(brancher->scratch, &guard, sizeof guard);
}

static bool can_move(const struct value *value) {
  const bool is_work = value->kind == VALUE_OPERATION || value->kind == VALUE_GET || value->kind == VALUE_GATHER ||
                       value->kind == VALUE_PICK || value->kind == VALUE_RESULT || value->kind == VALUE_BLOCK;
  return is_work && !value->is_statement && !is_whole(value) && !is_effect(value);
}

// A loop runs its body several times, so it is always worth a branch.
static int work_in(const struct value *value) {
  return value->kind == VALUE_BLOCK ? WORTH_A_BRANCH : value_cost(value);
}

static struct guard *worthwhile(struct guard *guard) {
  while (guard && guard->cost < WORTH_A_BRANCH)
    guard = guard->parent;
  return guard;
}

static void find_guards(struct brancher *brancher, struct values values) {
  for (int n = values.count - 1; n >= 0; n--) {
    const struct value *value = values.items[n];
    struct note *own = &brancher->notes[value->id];
    own->guard = can_move(value) ? own->guard : NULL;
    for (struct guard *guard = own->guard; guard; guard = guard->parent)
      guard->cost += work_in(value);
    for (int a = 0; a < value->arg_count; a++) {
      struct note *note = &brancher->notes[value->args[a]->id];
      if (value->args[a]->loop != value->loop)
        continue;
      note->guard = note->is_used ? common_guard(note->guard, guard_of_use(brancher, value, a))
                                  : guard_of_use(brancher, value, a);
      note->is_used = true;
    }
  }
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n], *source = value->kind == VALUE_RESULT ? value->args[0] : value;
    brancher->notes[value->id].guard = worthwhile(brancher->notes[source->id].guard);
  }
}

// The guard just inside `outer` that the value is under, or NULL.
static struct guard *inner_guard(const struct brancher *brancher, const struct value *value,
                                 const struct guard *outer) {
  struct guard *guard = brancher->notes[value->id].guard;
  while (guard && guard->parent != outer)
    guard = guard->parent;
  return guard;
}

// The guard whose waiting values one arm of a choice needs, or NULL.
static struct guard *awaited(const struct brancher *brancher, const struct value *value, bool holds) {
  if (value->kind != VALUE_OPERATION || value->op != OP_WHERE || arm_of(value, holds)->loop != value->loop)
    return NULL;
  struct guard *guard = inner_guard(brancher, arm_of(value, holds), brancher->notes[value->id].guard);
  return guard && guard->waiting.count && guard->test == test_of(value) ? guard : NULL;
}

static struct values arrange(struct brancher *brancher, struct values values, const struct guard *guard,
                             const struct arm *arm);

// Makes one branch for all the held choices that have the same test as the first.
static void add_branch(struct brancher *brancher, struct values held, const struct arm *outer) {
  struct branch *branch = NEW(brancher->arena, struct branch, 1);
  struct guard *guards[2] = {0};
  branch->test = test_of(held.items[0]);
  for (int n = 0; n < held.count; n++) {
    struct value *choice = held.items[n];
    if (test_of(choice) != branch->test)
      continue;
    PUSH(brancher->arena, &branch->choices, choice);
    choice->branch = branch;
    choice->is_statement = true;
    for (int holds = 0; holds < 2; holds++)
      guards[holds] = guards[holds] ? guards[holds] : awaited(brancher, choice, holds);
  }
  for (int holds = 0; holds < 2; holds++) {
    const struct arm *arm = outer;
    if (guards[holds]) {
      const struct values waiting = guards[holds]->waiting;
      arm = arena_copy(brancher->scratch, &(struct arm){outer, branch, guards[holds]->depth}, sizeof *arm);
      guards[holds]->waiting = (struct values){0};
      branch->has_arm[holds] = true;
      branch->arms[holds] = arrange(brancher, waiting, guards[holds], arm);
    }
    for (int n = 0; n < branch->choices.count; n++)
      brancher->notes[branch->choices.items[n]->id].choices[holds != is_negated(branch->choices.items[n]) ? 0 : 1] =
          arm;
  }
}

// Puts the held choices into branches. In the ordered list, the first choice of each branch stands for the whole
// branch.
static void release(struct brancher *brancher, struct values *held, const struct arm *arm, struct values *ordered) {
  for (int n = 0; n < held->count; n++) {
    brancher->notes[held->items[n]->id].is_held = false;
    if (held->items[n]->branch)
      continue;
    add_branch(brancher, (struct values){held->items + n, held->count - n, 0}, arm);
    PUSH(brancher->arena, ordered, held->items[n]);
  }
  held->count = 0;
}

// Orders the values of one arm. A choice that needs a branch is held back until another value reads it, so that later
// choices with the same test can share that branch.
static struct values arrange(struct brancher *brancher, struct values values, const struct guard *guard,
                             const struct arm *arm) {
  enum { MOST_HELD = 32 };
  struct values ordered = {0}, held = {0};
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    struct note *own = &brancher->notes[value->id];
    for (int a = 0; a < value->arg_count; a++)
      if (brancher->notes[value->args[a]->id].is_held || held.count == MOST_HELD ||
          (value->args[a]->kind == VALUE_NEIGHBOUR && brancher->notes[value->args[a]->args[0]->id].is_held))
        release(brancher, &held, arm, &ordered);
    struct guard *inner = inner_guard(brancher, value, guard);
    own->arm = own->choices[0] = own->choices[1] = arm;
    own->is_held = !inner && (awaited(brancher, value, true) || awaited(brancher, value, false));
    if (inner)
      PUSH(brancher->scratch, &inner->waiting, value);
    else
      PUSH(brancher->arena, own->is_held ? &held : &ordered, value);
  }
  release(brancher, &held, arm, &ordered);
  return ordered;
}

static void note_use(struct brancher *brancher, const struct value *value, const struct arm *user) {
  struct note *note = &brancher->notes[value->id];
  for (const struct arm *own = note->arm; own; own = own->parent) {
    while (user && user->depth > own->depth)
      user = user->parent;
    if (own != user && (!note->outermost || own->depth < note->outermost->depth))
      note->outermost = own;
  }
}

static void find_exports(struct brancher *brancher, struct values values) {
  for (int n = values.count - 1; n >= 0; n--) {
    struct value *value = values.items[n];
    const struct note *own = &brancher->notes[value->id];
    if (value->branch && value->branch->test->loop == value->loop)
      note_use(brancher, value->branch->test, own->arm);
    for (int a = 0; a < value->arg_count; a++)
      if (value->args[a]->loop == value->loop)
        note_use(brancher, value->args[a], value->branch && a > 0 ? own->choices[a - 1] : own->arm);
  }
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    const struct arm *outermost = brancher->notes[value->id].outermost;
    value->is_statement |= value->is_exported = outermost != NULL;
    if (outermost)
      PUSH(brancher->arena, &outermost->branch->exports, value);
  }
}

static void branch_steps(struct brancher *brancher, struct steps steps) {
  for (int s = 1; s < steps.count; s++) {
    for (struct loop *loop = steps.items[s].loops.items; loop < steps.items[s].loops.items + steps.items[s].loops.count;
         loop++) {
      const struct values values = loop->values;
      for (int n = 0; n < values.count; n++)
        if (values.items[n]->kind == VALUE_BLOCK)
          branch_steps(brancher, values.items[n]->block->steps);
      find_guards(brancher, values);
      loop->values = arrange(brancher, values, NULL, NULL);
      find_exports(brancher, values);
    }
  }
}

void find_branches(struct arena *arena, const struct plan *plan, struct program *program) {
  struct arena scratch = {0};
  struct brancher brancher = {
      arena, &scratch, plan, {.arena = &scratch}, NEW(&scratch, struct note, count_ids(program->values))};
  for (int stage = 0; stage < plan->stages.count; stage++)
    branch_steps(&brancher, program->stages[stage]);
  arena_release(&scratch);
}
