// Assigns the values of a CPU's lines to loops over a tile, and gives planes of scratch to the values that outlast
// their loop.
//
// A value that is read at a neighbouring point must be finished first. So it goes in an earlier loop, which runs as far
// beyond the tile as any of its values is needed. Each value goes in the last loop that suits it. Stores come last in
// their loop, since an output may be the same array as an input.
//
// A loop that follows dozens of lines of memory at once defeats the caches. So a kernel with many outputs takes them in
// groups, and each group has its own loops.
//
// Two kinds of value belong to no loop. A value that is the same all along a line is a scalar, which each loop computes
// at the start of a row. And a load from a field, or from a column of scratch, is repeated in each loop that needs it.
#include "lower/passes.h"

#include <stdlib.h>

enum { LINES_OF_GROUP = 8 };

struct note {
  int group;      // the value's group of outputs
  int level;      // how many loops of its group follow its own
  struct box box; // the region around the tile in which it is needed
  int last_loop;  // the last loop that reads it
  bool is_held;   // a load that is not repeated: a store may overwrite it, or its lanes lie far apart
};

struct dealer {
  struct arena *arena, *scratch;
  const struct compiled *kernel;
  const struct plan *plan;
  struct program *program;
  struct note *notes; // by value
  int loops;          // the number of loops so far
};

static bool moves_in_tile(const struct plan *plan, const struct value *value) {
  return value->kind == VALUE_NEIGHBOUR && (value->offset.by[plan->order[0]] || value->offset.by[plan->order[1]]);
}

static bool is_overwritten(const struct value *value) { return value->kind == VALUE_LOAD && value->access != TD_INPUT; }

// The latest group with a load that a store to this field, or at this location, may overwrite. Compare first_safe_step.
static int *hazard_of(struct dealer *dealer, struct map *hazards, const struct value *value, bool by_field) {
  const int key[] = {value->stage, by_field};
  void **group = map_at_name_and(hazards, by_field ? value->field : value->location.on, key, sizeof key);
  return *group = *group ? *group : NEW(dealer->scratch, int, 1);
}

// Values come in the order of the outputs that first need them. A group ends at a store, once it follows LINES_OF_GROUP
// lines of memory.
static void find_groups(struct dealer *dealer) {
  const struct values values = dealer->program->values;
  struct map fields = {.arena = dealer->scratch}, hazards = {.arena = dealer->scratch};
  int group = 0, count = 0;
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    dealer->notes[value->id].group = group;
    if ((value->kind == VALUE_LOAD || value->kind == VALUE_STORE) && is_full_size(dealer->kernel, value)) {
      const int row[] = {group, value->offset.by[dealer->plan->order[1]], value->offset.by[dealer->plan->order[2]]};
      void **known = map_at_name_and(&fields, value->field, row, sizeof row);
      count += !*known;
      *known = value;
    }
    if (is_overwritten(value))
      *hazard_of(dealer, &hazards, value, value->access == TD_IN_PLACE) = group;
    for (int a = 0; a < value->arg_count; a++)
      if (is_overwritten(value->args[a]) && value->args[a]->stage == value->stage)
        dealer->notes[value->args[a]->id].is_held |= dealer->notes[value->args[a]->id].group != group;
    if (value->kind == VALUE_STORE && count >= LINES_OF_GROUP)
      group++, count = 0;
  }
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    int *own = &dealer->notes[value->id].group;
    dealer->notes[value->id].is_held |=
        group && is_overwritten(value) && !(value->varies >> dealer->plan->order[0] & 1);
    if (value->kind == VALUE_STORE && !value->total)
      *own =
          max_int(*own, max_int(*hazard_of(dealer, &hazards, value, true), *hazard_of(dealer, &hazards, value, false)));
  }
}

static void find_vectors(struct dealer *dealer) {
  const struct plan *plan = dealer->plan;
  const struct values values = dealer->program->values;
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (value->kind == VALUE_NEIGHBOUR)
      value->args[0]->is_array |= value->args[0]->kind != VALUE_RECALL || value->offset.by[serial_axis(plan)];
    value->is_array |= value->kind == VALUE_STATE && !value->within;
    dealer->notes[value->id].is_held |=
        value->kind == VALUE_LOAD && value->offset.anchor && (is_overwritten(value) || plan->is_transposed);
    if (value->kind == VALUE_STORE && is_overwritten(value->args[0]))
      dealer->notes[value->args[0]->id].is_held = true;
  }
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    value->is_vector = (value->varies >> plan->order[0] & 1) || value->within || value->is_array || is_effect(value) ||
                       value->block || dealer->notes[value->id].is_held;
    for (int a = 0; a < value->arg_count; a++)
      value->is_vector |= value->args[a]->is_vector;
    value->is_vector &= value->kind != VALUE_COLUMN;
    value->is_statement |= !value->is_vector && !value->is_trivial && !is_uniform(value);
  }
}

static bool needs_loop(const struct dealer *dealer, const struct value *value) {
  const bool reads_memory = value->kind == VALUE_LOAD || value->kind == VALUE_RECALL;
  return value->is_vector && !value->is_trivial && !value->within && value->kind != VALUE_STATE &&
         (!reads_memory || value->is_array || dealer->notes[value->id].is_held);
}

static struct box moved_in_tile(const struct plan *plan, struct box box, const struct value *value) {
  for (int place = 0; place < 2; place++) {
    box.low[plan->order[place]] += value->offset.by[plan->order[place]];
    box.high[plan->order[place]] += value->offset.by[plan->order[place]];
  }
  return box;
}

// A VALUE_NEIGHBOUR has no statement, so it passes the levels of all its users on to its operand, whatever their
// groups. The last loop of a group covers only the tile's own points.
static void find_levels(struct dealer *dealer) {
  const struct plan *plan = dealer->plan;
  const struct values values = dealer->program->values;
  for (int n = values.count - 1; n >= 0; n--) {
    const struct value *value = values.items[n];
    struct note *own = &dealer->notes[value->id];
    if (value->within)
      continue;
    if (value->kind == VALUE_KEEP)
      own->box = dealer->notes[value->args[1]->id].box;
    else if (value->kind != VALUE_COLUMN && !value->block)
      own->box = flat_box(own->box, ~value->varies & 1U << plan->order[1]);
    own->level = max_int(own->level, needs_loop(dealer, value) && !same_box(own->box, own_slot.box));
    const struct box box = value->kind == VALUE_NEIGHBOUR ? moved_in_tile(plan, own->box, value) : own->box;
    for (int a = 0; a < value->arg_count; a++) {
      struct note *note = &dealer->notes[value->args[a]->id];
      note->box = box_around(note->box, box);
      if (value->args[a]->stage == value->stage && (note->group == own->group || value->args[a]->is_trivial))
        note->level = max_int(note->level, own->level + moves_in_tile(plan, value));
    }
  }
}

// Inside a loop at a point, all the values of one step form one `struct loop`.
static void deal_block(struct dealer *dealer, struct block *block) {
  for (struct step *step = block->steps.items + 1; step < block->steps.items + block->steps.count; step++) {
    struct loop loop = {.section = SECTION_SLOTS};
    const int number = ++dealer->loops;
    for (int n = 0; n < step->values.count; n++) {
      struct value *value = step->values.items[n];
      value->loop = number;
      PUSH(dealer->arena, &loop.values, value);
      if (value->kind == VALUE_BLOCK)
        deal_block(dealer, value->block);
    }
    PUSH(dealer->arena, &step->loops, loop);
  }
  for (int m = 0; m < block->member_count; m++)
    block->members[m].next->is_statement |= !block->members[m].next->is_trivial;
}

// The results of a loop at a point have the level of that loop.
static int level_of(const struct dealer *dealer, const struct value *value) {
  return dealer->notes[value->kind == VALUE_RESULT ? value->args[0]->id : value->id].level;
}

// A group's loops go in the stage's last step.
static void deal_group(struct dealer *dealer, struct steps steps, struct values values) {
  struct step *last = &steps.items[steps.count - 1];
  const int first = last->loops.count;
  int levels = 0;
  for (int n = 0; n < values.count; n++)
    levels = max_int(levels, level_of(dealer, values.items[n]) + 1);
  for (int level = 0; level < levels; level++)
    PUSH(dealer->arena, &last->loops, (struct loop){.section = SECTION_SLOTS});
  for (int turn = 0; turn < 2 * values.count; turn++) {
    struct value *value = values.items[turn % values.count];
    if ((value->kind == VALUE_STORE) != (turn >= values.count))
      continue;
    const int place = levels - 1 - level_of(dealer, value);
    struct loop *loop = &last->loops.items[first + place];
    value->loop = dealer->loops + place + 1;
    loop->box = box_around(loop->box, dealer->notes[value->id].box);
    PUSH(dealer->arena, &loop->values, value);
  }
  dealer->loops += levels;
}

static void deal_stages(struct dealer *dealer) {
  const struct values values = dealer->program->values;
  int groups = 1;
  for (int n = 0; n < values.count; n++)
    groups = max_int(groups, dealer->notes[values.items[n]->id].group + 1);
  struct values *lists = NEW(dealer->scratch, struct values, dealer->plan->stages.count * groups);
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (needs_loop(dealer, value))
      PUSH(dealer->scratch, &lists[value->stage * groups + dealer->notes[value->id].group], value);
  }
  for (int n = 0; n < dealer->plan->stages.count * groups; n++)
    deal_group(dealer, dealer->program->stages[n / groups], lists[n]);
}

// A value that another stage reads, or that has a window, keeps its planes for the whole launch.
static void find_lifetimes(struct dealer *dealer) {
  const struct values values = dealer->program->values;
  for (int n = 0; n < values.count; n++) {
    const struct value *user = values.items[n];
    for (int a = 0; user->loop && a < user->arg_count; a++) {
      struct value *value = user->args[a]->kind == VALUE_NEIGHBOUR ? user->args[a]->args[0] : user->args[a];
      const bool lasts = value->stage != user->stage || has_window(dealer->plan, value);
      if (!value->loop || value->kind == VALUE_CARRY)
        continue;
      value->is_array |= value->loop != user->loop;
      value->is_statement |= value->is_array;
      dealer->notes[value->id].last_loop = max_int(dealer->notes[value->id].last_loop, lasts ? ENDLESS : user->loop);
    }
  }
}

int planes_of(const struct plan *plan, const struct value *value) {
  const struct box box = value->reads->box;
  return 1 + max_int(abs(box.low[serial_axis(plan)]), abs(box.high[serial_axis(plan)]));
}

// A plane is free again after the last loop that reads it.
static void allocate_planes(struct dealer *dealer) {
  const struct values values = dealer->program->values;
  struct demands *demands = &dealer->program->demands;
  struct values *born = NEW(dealer->scratch, struct values, dealer->loops + 1),
                *dead = NEW(dealer->scratch, struct values, dealer->loops + 1), unused = {0};
  demands->storages = 0;
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    const int last_loop = dealer->notes[value->id].last_loop;
    if (value->is_array && value->loop && last_loop != ENDLESS) {
      PUSH(dealer->scratch, &born[value->loop], value);
      PUSH(dealer->scratch, &dead[last_loop], value);
    } else if (value->is_array) {
      value->storage = demands->storages;
      demands->storages += planes_of(dealer->plan, value);
    }
  }
  for (int loop = 1; loop <= dealer->loops; loop++) {
    for (int n = 0; n < born[loop].count; n++)
      born[loop].items[n]->storage = unused.count ? unused.items[--unused.count]->storage : demands->storages++;
    for (int n = 0; n < dead[loop].count; n++)
      PUSH(dealer->scratch, &unused, dead[loop].items[n]);
  }
}

bool is_full_size(const struct compiled *kernel, const struct value *value) {
  bool is_full = value->location.on[kernel->plan.order[0]] != '-';
  FOR_EACH_AXIS (axis) {
    is_full &= value->location.on[axis] != '-' || !kernel->interface.has_axis[axis];
  }
  return is_full;
}

// Whether a store writes every point of its field. Only interior() and a td_window's margin leave points out.
static bool is_stored_whole(const struct compiled *kernel, const struct value *store) {
  const int output = find_argument(&kernel->interface, store->field)->output;
  bool is_whole_field = !store->total;
  FOR_EACH_AXIS (axis) {
    is_whole_field &=
        !kernel->walls.unwritten[output][axis].count && !is_masked(kernel, &kernel->graph.outputs[output], axis);
  }
  return is_whole_field;
}

bool is_transposed(const struct compiled *kernel, const struct value *value) {
  const int *by = value->offset.by;
  return kernel->plan.is_transposed && (value->kind == VALUE_LOAD || value->kind == VALUE_STORE) &&
         is_full_size(kernel, value) && !value->offset.anchor &&
         max_int(abs(by[AXIS_X]), abs(by[AXIS_Y])) <= FARTHEST_BUFFERED &&
         (value->kind == VALUE_LOAD || is_stored_whole(kernel, value));
}

// Gives each transposed input and output a column of scratch, after the columns that the passes keep. Also sets the
// overlap, so that planes have room for every loop's region.
static void find_margins(struct dealer *dealer) {
  const struct values values = dealer->program->values;
  struct program *program = dealer->program;
  struct map fills = {.arena = dealer->scratch};
  struct box all = own_slot.box;
  program->demands.columns = 0;
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->kind == VALUE_COLUMN)
      values.items[n]->member = program->demands.columns++;
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    struct box box = dealer->notes[value->id].box;
    all = value->loop ? box_around(all, box) : all;
    if (!is_transposed(dealer->kernel, value))
      continue;
    struct fill *unshared = NULL,
                **fill = value->kind == VALUE_STORE ? &unshared : (struct fill **)map_at_name(&fills, value->field);
    if (!*fill) {
      *fill = arena_copy(dealer->arena, &(struct fill){value, own_slot.box}, sizeof **fill);
      PUSH(dealer->arena, &program->fills, *fill);
      value->member = program->demands.columns++;
    }
    value->member = (*fill)->value->member;
    (*fill)->box = box_around((*fill)->box, moved_in_tile(dealer->plan, box, value));
    all = box_around(all, (*fill)->box);
  }
  FOR_EACH_AXIS (axis) {
    program->demands.reach[axis][SIDE_LOW] = -all.low[axis];
    program->demands.reach[axis][SIDE_HIGH] = all.high[axis];
  }
}

void find_planes(struct arena *arena, const struct compiled *kernel, struct program *program) {
  struct arena scratch = {0};
  const struct values values = program->values;
  struct dealer dealer = {
      arena, &scratch, kernel, &kernel->plan, program, NEW(&scratch, struct note, count_ids(values)), 0};
  find_groups(&dealer);
  find_vectors(&dealer);
  find_levels(&dealer);
  deal_stages(&dealer);
  find_lifetimes(&dealer);
  allocate_planes(&dealer);
  find_margins(&dealer);
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->kind == VALUE_BLOCK && !is_effect(values.items[n]) && !values.items[n]->within)
      deal_block(&dealer, values.items[n]->block);
  arena_release(&scratch);
}
