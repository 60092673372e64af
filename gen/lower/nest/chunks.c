// The frame in which the CPU works on a chunk of whole columns, whose values at one level are adjacent in scratch. So
// the inner loop, over the columns, vectorises even inside a scan.
#include "kernel/formats.h"
#include "lower/nest/nest.h"

struct chunks {
  struct statements scratch;
  int arrays, rows; // of that
};

static bool is_row(const struct value *value) {
  const bool is_scanned = value->kind == VALUE_STATE && value->block->kind == BLOCK_SCAN;
  return value->name && !value->is_array && value->kind != VALUE_STORE && value->kind != VALUE_BLOCK &&
         (value->rank == RANK_COLUMN || is_scanned);
}

static const struct expression *element(struct nest *nest, const struct value *value) {
  return is_buffer(value) || value->is_array ? FORM(ELEMENT, variable_of(nest, value), nest->slot)
         : is_row(value)                     ? FORM(ELEMENT, variable_of(nest, value), nest->lane)
                                             : NULL;
}

static void declare(struct nest *nest, const struct value *value) {
  struct chunks *own = nest->own;
  if (element(nest, value))
    add_let(nest, &own->scratch, FORM(POINTER, FORM(REAL)), variable_of(nest, value),
            FORM(CHUNK_SCRATCH, is_row(value) ? "row" : "array",
                 is_buffer(value) ? value->storage
                 : is_row(value)  ? own->rows++
                                  : own->arrays++));
}

static const struct expression *in_field(struct nest *nest, const struct value *value) {
  const char *by = is_strided(nest->kernel, value->field)        ? "STRIDES"
                   : levels_are_adjacent(&nest->kernel->options) ? "LEVELS"
                                                                 : "COLUMNS";
  return FORM(ARRAY_ELEMENT, by, item_name(nest->kernel, value->field), member_of(nest, value),
              indices_of(nest, value, false));
}

static const struct expression *read(struct nest *nest, const struct value *value) {
  if (value->kind == VALUE_PICK)
    return FORM(ELEMENT, variable_of(nest, value->args[0]), FORM(CHUNK_PLACE, nest->lane, picked_level(nest, value)));
  if (value->kind != VALUE_GET)
    return from_item(nest, value->field, in_field(nest, value));
  const bool is_near = is_read_by_margin(nest->kernel, value);
  const struct expression *level = is_near ? index_at(nest, AXIS_Z, value->offset)
                                           : safe_index(nest, AXIS_Z, value->location.on[AXIS_Z], value->offset);
  return FORM(ELEMENT, variable_of(nest, value->args[0]),
              is_near && !value->offset.by[AXIS_Z] ? nest->slot : FORM(CHUNK_PLACE, nest->lane, level));
}

// GCC 12 may give a gather the wrong mask under a guard that is the same in every lane. So each guard also tests the
// lane, in a way that always holds.
static bool bind(struct nest *nest, const struct value *store, struct statements *out) {
  if (store->kind != VALUE_STORE)
    return false;
  struct statements guarded = {0}, *body = store->arg_count > 1 ? &guarded : out;
  const struct expression *bin = store->total ? bin_of(nest, store) : NULL;
  if (bin)
    add_call(nest, body, FORM(ADD_TO_OWN_BIN, member_of(nest, store), bin, use_of(nest, store->args[0])));
  else if (store->total)
    add_call(nest, body,
             FORM(ADD_TO_SHARE, member_of(nest, store), total_name(store->total), use_of(nest, store->args[0])));
  else
    add_assignment(nest, body, in_field(nest, store), to_item(nest, store->field, use_of(nest, store->args[0])));
  const struct expression *in_chunk = make_operation(nest->arena, OP_LT, nest->lane, FORM(TILE_PART, "width"), NULL);
  if (store->arg_count > 1)
    add_if(nest, out, guard_of(nest, store, in_chunk), guarded, (struct statements){0});
  return true;
}

// The heading is a form that takes the lane, and perhaps the level.
static void add_lane_loop(struct nest *nest, enum form form, const struct block *scan, struct statements statements,
                          struct statements *out) {
  const struct expression *lane = binding_of(nest, FORM_BINDING, nest->lane),
                          *level = binding_of(nest, FORM_BINDING, nest->index[AXIS_Z]);
  const struct expression *heading = scan ? FORM(SCANNED_LANES, scan->start == SIDE_LOW ? "UPWARD" : "DOWNWARD", level,
                                                 level_count(nest, scan->location), lane)
                                     : form == FORM_LANES_OF_LEVELS ? FORM(LANES_OF_LEVELS, level, lane)
                                                                    : make_form(nest->arena, form, lane, level);
  struct statements body = {0};
  add_let(nest, &body, FORM(INDEX), nest->index[column_axis(&nest->kernel->options)],
          make_operation(nest->arena, OP_ADD, FORM(TILE_PART, "column"), nest->lane, NULL));
  add_let(nest, &body, FORM(INDEX), nest->slot, FORM(CHUNK_PLACE, nest->lane, nest->index[AXIS_Z]));
  add_all(nest, &body, statements);
  add_loop(nest, out, heading, body, NULL);
}

static void bind_section(struct nest *nest, const struct loop *loop, struct statements *out) {
  bool adds_up = false; // so each column depends on the one before
  for (int n = 0; n < loop->values.count; n++) {
    declare(nest, loop->values.items[n]);
    adds_up |= loop->values.items[n]->total != TOTAL_NONE;
  }
  struct statements body = {0};
  bind_values(nest, loop->values, &body);
  const bool by_levels = loop->section != SECTION_SLOTS && levels_are_adjacent(&nest->kernel->options);
  add_note(nest, out, describe_step(nest, loop->values));
  add_lane_loop(nest,
                loop->section == SECTION_COLUMN ? (adds_up ? FORM_LANE_BY_LANE : FORM_EACH_LANE)
                : adds_up || by_levels          ? FORM_LEVELS_OF_LANES
                                                : FORM_LANES_OF_LEVELS,
                NULL, body, out);
}

static void bind_collective(struct nest *nest, const struct value *value, struct statements *out) {
  const bool is_upward = value->start == SIDE_LOW;
  const char *const folds[] = {
      [OP_ADD] = is_upward ? "column_sum" : "column_sum_downward", [OP_MIN] = "column_min", [OP_MAX] = "column_max"};
  declare(nest, value);
  const struct expression *factors =
      value->op == OP_SOLVE ? FORM(CHUNK_SCRATCH, "array", ((struct chunks *)nest->own)->arrays++) : NULL;
  add_call(nest, out,
           FORM(ON_CHUNK,
                value->op == OP_REDUCE   ? folds[value->fold]
                : value->op == OP_PREFIX ? (is_upward ? "sum_below" : "sum_above")
                                         : "solve",
                LIST_OF(operands_of(nest, value), factors), variable_of(nest, value)));
}

// `test` may be NULL.
static void bind_states_in(struct nest *nest, enum form form, const struct expression *test, const struct block *block,
                           enum rank rank, bool initial, struct statements *out) {
  struct statements assignments = {0}, guarded = {0};
  bind_states(nest, block, rank, initial, &assignments);
  if (test && assignments.count)
    add_if(nest, &guarded, test, assignments, (struct statements){0});
  add_lane_loop(nest, form, NULL, test ? guarded : assignments, out);
}

static void bind_scan(struct nest *nest, const struct block *scan, struct statements *out) {
  for (const struct member *member = scan->members; member < scan->members + scan->member_count; member++) {
    declare(nest, member->state);
    if (member->result && member->result->uses)
      declare(nest, member->result);
  }
  struct statements body = {0};
  bind_states_in(nest, FORM_EACH_LANE, NULL, scan, RANK_SLOT, true, out);
  bind_scan_step(nest, scan, &body);
  add_lane_loop(nest, FORM_SCANNED_LANES, scan, body, out);
}

static void bind_steps(struct nest *nest, struct steps steps, struct statements *out);

static void bind_column_loop(struct nest *nest, const struct value *value, struct statements *out) {
  const struct block *loop = value->block;
  const struct expression *turn = variable_of(nest, value),
                          *most = new_variable(nest, arena_printf(nest->arena, "td_last_%s", value->name));
  struct statements counting = {0}, body = {0};
  for (int n = 0; n < loop->member_count; n++)
    declare(nest, loop->members[n].state);
  bind_states_in(nest, FORM_LANES_OF_LEVELS, NULL, loop, RANK_SLOT, true, out);
  bind_states_in(nest, FORM_EACH_LANE, NULL, loop, RANK_COLUMN, true, out);
  add_let(nest, out, FORM(REAL), most, FORM(INTEGER, 0));
  add_assignment(nest, &counting, most,
                 make_operation(nest->arena, OP_MAX, most, use_of(nest, last_turn(value)), NULL));
  add_lane_loop(nest, FORM_LANE_BY_LANE, NULL, counting, out);
  bind_steps(nest, loop->steps, &body);
  add_note(nest, &body, "Go on to the next turn.");
  bind_states_in(nest, FORM_LANES_OF_LEVELS, has_turn(nest, value), loop, RANK_SLOT, false, &body);
  bind_states_in(nest, FORM_EACH_LANE, has_turn(nest, value), loop, RANK_COLUMN, false, &body);
  if (loop->last_turn) {
    add_assignment(nest, &body, most, FORM(INTEGER, 0));
    add_lane_loop(nest, FORM_LANE_BY_LANE, NULL, counting, &body);
  }
  add_turns(nest, out, value, make_operation(nest->arena, OP_LE, turn, most, NULL), body);
}

static void bind_steps(struct nest *nest, struct steps steps, struct statements *out) {
  for (const struct step *step = steps.items + 1; step < steps.items + steps.count; step++) {
    for (int l = 0; l < step->loops.count; l++) {
      const struct loop *loop = &step->loops.items[l];
      if (loop->section != SECTION_WHOLE)
        bind_section(nest, loop, out);
      for (int n = 0; loop->section == SECTION_WHOLE && n < loop->values.count; n++) {
        const struct value *value = loop->values.items[n];
        if (value->kind == VALUE_RESULT) // which goes with its block
          continue;
        add_note(nest, out, describe_whole(nest, value));
        if (value->kind == VALUE_COLLECTIVE)
          bind_collective(nest, value, out);
        else if (value->block->kind == BLOCK_SCAN)
          bind_scan(nest, value->block, out);
        else
          bind_column_loop(nest, value, out);
      }
    }
  }
}

static void build(struct nest *nest, struct code *code) {
  const struct program *program = &nest->kernel->program;
  struct chunks *own = nest->own = NEW(nest->arena, struct chunks, 1);
  struct statements body = {0};
  own->arrays = program->demands.storages;
  add_let(nest, &body, FORM(INDEX), nest->index[row_axis(&nest->kernel->options)], FORM(TILE_PART, "row"));
  bind_steps(nest, program->stages[0], &body);
  bind_cpu_start(nest, code);
  add_all(nest, &code->body, own->scratch);
  add_note(nest, &code->body, "Take the chunks of this thread in turn.");
  add_loop(nest, &code->body, FORM(EACH_CHUNK), body, NULL);
  code->tile_type = "chunk";
  code->tile =
      FORM(CHUNK_SHAPE, own->arrays, own->rows, program->demands.margin, truth(nest->plan->along[AXIS_Z].has_faces));
  code->launch = FORM(RUN, "chunks");
  list_parameters(nest, code);
}

const struct frame chunks_frame = {build, element, read, bind, NULL, NULL};
