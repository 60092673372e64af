// Finds what a step's statements need away from some walls, where no piece of those applies.
#include "emit/emit.h"

static void note_wall_test(struct inner *inner, struct value *test) {
  for (int n = 0; n < test->arg_count; n++)
    note_wall_test(inner, test->args[n]);
  struct values *walls = &inner->walls[test->axis];
  bool is_new = test->kind == VALUE_PLACE;
  for (int n = 0; is_new && n < walls->count; n++)
    is_new = walls->items[n]->bound.from_cells != test->bound.from_cells ||
             walls->items[n]->bound.offset != test->bound.offset;
  if (is_new)
    PUSH(inner->needed.arena, walls, test);
}

static void note_operands(struct inner *inner, const struct value *value) {
  const bool skips = is_wall_choice(value, inner->axes);
  if (skips)
    note_wall_test(inner, value->args[0]);
  for (int n = skips ? 2 : 0; n < value->arg_count; n++) {
    if (value->args[n]->name)
      *map_at_name(&inner->needed, value->args[n]->name) = value->args[n];
    else
      note_operands(inner, value->args[n]);
  }
}

bool is_needed(const struct inner *inner, const struct value *statement) {
  return statement->kind == VALUE_PUT || statement->kind == VALUE_STORE || is_carried(statement) ||
         map_find_name(&inner->needed, statement->name);
}

struct inner find_inner(struct arena *arena, struct values statements, unsigned axes) {
  struct inner inner = {.axes = axes, .needed.arena = arena};
  for (int n = statements.count - 1; n >= 0; n--)
    if (is_needed(&inner, statements.items[n]))
      note_operands(&inner, statements.items[n]);
  return inner;
}

// All that is known of a statement's uses so far.
struct uses {
  int choice; // the place of the one whose pieces have them all, or -1
};

// Notes the uses of statements that a value's text makes, and returns the cost of the rest of it.
static int note_uses(struct map *usages, const struct value *value, int choice) {
  if (!value->name) {
    int cost = value_cost(value);
    for (int n = 0; n < value->arg_count; n++)
      cost += note_uses(usages, value->args[n], choice);
    return cost;
  }
  struct uses **usage = (struct uses **)map_at_name(usages, value->name);
  if (!*usage)
    *usage = arena_copy(usages->arena, &(struct uses){choice}, sizeof **usage);
  (*usage)->choice = (*usage)->choice == choice ? choice : -1;
  return 0;
}

struct branches find_branches(struct arena *arena, struct values statements) {
  enum { WORTH_A_BRANCH = 24 }; // instructions
  struct map usages = {.arena = arena};
  int *choices = NEW(arena, int, statements.count), *costs = NEW(arena, int, statements.count);
  for (int n = statements.count - 1; n >= 0; n--) {
    const struct value *value = statements.items[n], *rest = value;
    const struct uses *usage = value->name ? map_find_name(&usages, value->name) : NULL;
    // All the threads of a ribbon must read it together.
    const bool is_own_get = value->kind == VALUE_GET && !value->args[0]->in_sheet;
    const bool can_move = (value->kind == VALUE_OPERATION || is_own_get) && !is_carried(value);
    const int choice = choices[n] = usage && can_move ? usage->choice : -1;
    if (choice < 0 && !value->is_test && is_wall_choice(value, ALL_AXES)) {
      for (; rest == value || is_further_choice(rest, value); rest = rest->args[2])
        costs[n] += note_uses(&usages, rest->args[1], n);
      note_uses(&usages, rest, -1);
      continue;
    }
    int cost = value_cost(value);
    for (int a = 0; a < value->arg_count; a++)
      cost += note_uses(&usages, value->args[a], choice);
    if (choice >= 0)
      costs[choice] += cost;
  }
  const struct branches branches = {NEW(arena, struct values, statements.count), NEW(arena, bool, statements.count)};
  for (int n = 0; n < statements.count; n++) {
    branches.is_piece[n] = choices[n] >= 0 && costs[choices[n]] >= WORTH_A_BRANCH;
    if (branches.is_piece[n])
      PUSH(arena, &branches.pieces[choices[n]], statements.items[n]);
  }
  return branches;
}
