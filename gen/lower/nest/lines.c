// The frame in which the CPU sweeps tiles of lines, a vector at a time. planes.c has dealt the values to its loops, and
// rows.c gives each loop its pointers.
#include "lower/nest/lines.h"
#include "kernel/formats.h"

// Each lane has its own count, but those past the end of the line must not prolong the loop.
static const struct expression *has_turns(struct nest *nest, const struct value *loop, const struct value *count) {
  return vector_call(nest, "and",
                     LIST_OF(FORM(WITHIN, ((struct lines *)nest->own)->row.slots, nest->slot),
                             make_operation(nest->arena, OP_LE, to_real(nest, variable_of(nest, loop)),
                                            vector_of(nest, count), NULL)));
}

static const struct expression *after_turn(struct nest *nest, const struct value *loop, const struct value *state,
                                           const struct value *next) {
  return vector_choice(nest, has_turns(nest, loop, turn_count(loop)), false, vector_of(nest, next),
                       use_of(nest, state));
}

static void bind_point_loop(struct nest *nest, const struct value *loop, struct statements *out) {
  const struct block *block = loop->block;
  const bool varies = block->count->is_vector;
  struct statements body = {0};
  for (const struct member *member = block->members; member < block->members + block->member_count; member++)
    add_let(nest, out, FORM(UNUSED_VECTOR), variable_of(nest, member->state), vector_of(nest, member->initial));
  bind_body(nest, block, &body);
  for (const struct member *member = block->members; member < block->members + block->member_count; member++)
    if (member->next != member->state)
      add_assignment(nest, &body, variable_of(nest, member->state),
                     varies ? after_turn(nest, loop, member->state, member->next) : vector_of(nest, member->next));
  add_turns(nest, out, loop,
            last_turn(loop)->is_vector ? FORM(ANY_LANE, has_turns(nest, loop, last_turn(loop))) : has_turn(nest, loop),
            body);
}

static bool is_live(const struct value *state) { return state && state->kind == VALUE_STATE && state->uses; }

static bool bind(struct nest *nest, const struct value *value, struct statements *out) {
  if (value->kind == VALUE_STORE)
    bind_line_store(nest, value, out);
  else if (value->kind == VALUE_KEEP)
    add_put(nest, in_column(nest, value->args[1]), value->args[0], out);
  else if (value->kind == VALUE_COLUMN) // a loop swaps its own
    add_let(nest, out, value->block ? FORM(WORD, "int") : FORM(INDEX), variable_of(nest, value),
            definition_of(nest, value));
  else if (value->kind == VALUE_BLOCK)
    bind_point_loop(nest, value, out);
  else if (value->kind != VALUE_CARRY)
    return false;
  for (int n = 0; value->kind == VALUE_CARRY && n < value->arg_count; n++)
    if (is_live(value->block->members[n].state))
      add_put(nest, in_plane(nest, value->block->members[n].state), value->args[n], out);
  return true;
}

static const struct loop own_points = {0};

static const struct step *loops_of(const struct nest *nest, int stage) {
  const struct steps steps = nest->kernel->program.stages[stage];
  return &steps.items[steps.count - 1];
}

// The first pass spreads the prefetches for the next tile's transposed fields over its steps.
static void prefetch_fills(struct nest *nest, int stage) {
  const struct program *program = &nest->kernel->program;
  struct lines *own = nest->own;
  if (nest->plan->stages.items[stage].kind != STAGE_PASS || own->has_prefetched_fills)
    return;
  own->has_prefetched_fills = true;
  for (int n = 0; n < program->fills.count; n++)
    prefetch_next_tile(nest, program->fills.items[n]->value);
}

static void bind_loop(struct nest *nest, const struct loop *loop, int stage, struct statements *setup,
                      struct statements *out) {
  struct statements body = {0};
  start_row(nest, loop, stage);
  prefetch_fills(nest, stage);
  for (int n = 0; n < loop->values.count; n++) {
    const struct values one = {&loop->values.items[n], 1, 1}, bound = all_of(nest->arena, one);
    bind_values(nest, one, &body);
    for (int b = 0; b < bound.count; b++)
      if (bound.items[b]->is_array)
        add_put(nest, in_plane(nest, bound.items[b]), bound.items[b], &body);
  }
  add_note(nest, out, describe_step(nest, all_of(nest->arena, loop->values)));
  finish_row(nest, body, setup, out);
}

static void bind_loops(struct nest *nest, int stage, struct statements *setup, struct statements *out) {
  const struct step *step = loops_of(nest, stage);
  for (int n = 0; n < step->loops.count; n++)
    if (step->loops.items[n].values.count)
      bind_loop(nest, &step->loops.items[n], stage, setup, out);
}

static void bind_pass(struct nest *nest, int stage, struct statements *out) {
  const bool is_upward = nest->plan->stages.items[stage].start == SIDE_LOW;
  const enum axis axis = serial_axis(nest->plan);
  struct statements body = {0};
  add_note(nest, out,
           arena_printf(nest->arena, "Sweep from the %s to the %s.", wall_name(&nest->plan->graph, axis, !is_upward),
                        wall_name(&nest->plan->graph, axis, is_upward)));
  bind_loops(nest, stage, out, &body);
  add_loop(nest, out,
           FORM(STEPS, is_upward ? "UPWARD" : "DOWNWARD", binding_of(nest, FORM_BINDING, nest->index[axis]),
                nest->kernel->program.depths[stage]),
           body, NULL);
}

// The one value of a stage that opens or closes a loop over whole columns.
static const struct value *value_of_stage(const struct nest *nest, int stage) {
  return loops_of(nest, stage)->loops.items[0].values.items[0];
}

static void count_turns(struct nest *nest, const struct expression *most, const struct value *count,
                        struct statements *out) {
  add_assignment(
      nest, out, most,
      FORM(MOST_TURNS, most, FORM(WITHIN, ((struct lines *)nest->own)->row.slots, nest->slot), vector_of(nest, count)));
}

// Gives the states their initial values, and finds how many turns the tile needs.
static void open_loop(struct nest *nest, const struct value *loop, const struct expression *most,
                      struct statements *out) {
  struct statements body = {0};
  start_row(nest, &own_points, loop->stage);
  for (int n = 0; n < loop->block->member_count; n++)
    if (is_live(loop->block->members[n].state))
      add_put(nest, in_plane(nest, loop->block->members[n].state), loop->args[n], &body);
  count_turns(nest, most, loop->block->last_turn ? loop->args[loop->block->last_turn] : turn_count(loop), &body);
  add_note(nest, out, "Iterate. A column that has had all its turns keeps its states, until the others have too.");
  add_let(nest, out, FORM(REAL), most, FORM(INTEGER, 0));
  finish_row(nest, body, out, out);
}

static void close_loop(struct nest *nest, const struct value *loop, const struct value *carry,
                       const struct expression *most, struct statements *out) {
  struct statements body = {0};
  start_row(nest, &own_points, carry->stage);
  add_note(nest, out, "Go on to the next turn.");
  if (loop->block->last_turn) {
    add_assignment(nest, out, most, FORM(INTEGER, 0));
    count_turns(nest, most, carry->args[loop->block->last_turn], &body);
  }
  for (int n = 0; n < carry->arg_count; n++) {
    const struct value *state = carry->block->members[n].state, *next = carry->args[n];
    if (state->kind == VALUE_COLUMN) {
      add_call(nest, out, FORM(SWAP_COLUMNS, variable_of(nest, state), variable_of(nest, next)));
      add_call(nest, &body,
               FORM(UNDO_TURN, variable_of(nest, state), variable_of(nest, next), nest->index[nest->plan->order[1]],
                    nest->slot, has_turns(nest, loop, turn_count(loop))));
    } else if (is_live(state) && state != next) {
      add_call(nest, &body, FORM(PUT_VECTOR, "", in_plane(nest, state), after_turn(nest, loop, state, next)));
    }
  }
  finish_row(nest, body, out, out);
}

// Binds stages until one closes a loop, and returns that one.
static int bind_stages(struct nest *nest, int stage, struct statements *out) {
  const struct plan *plan = nest->plan;
  for (; stage < plan->stages.count && plan->stages.items[stage].kind != STAGE_CLOSE; stage++) {
    if (plan->stages.items[stage].kind == STAGE_PASS) {
      bind_pass(nest, stage, out);
    } else if (plan->stages.items[stage].kind == STAGE_ONCE) {
      bind_loops(nest, stage, out, out);
    } else if (!loops_of(nest, stage)->values.count) { // it feeds only a wall piece that is never chosen
      stage = stage_of(plan, plan->stages.items[stage].loop, STAGE_CLOSE);
    } else {
      const struct value *loop = value_of_stage(nest, stage);
      const struct expression *turn = variable_of(nest, loop),
                              *most = new_variable(nest, arena_printf(nest->arena, "td_last_%s", loop->name));
      struct statements body = {0};
      open_loop(nest, loop, most, out);
      stage = bind_stages(nest, stage + 1, &body);
      close_loop(nest, loop, value_of_stage(nest, stage), most, &body);
      add_turns(nest, out, loop, make_operation(nest->arena, OP_LE, turn, most, NULL), body);
    }
  }
  return stage;
}

static void bind_fills(struct nest *nest, enum value_kind kind, struct statements *out) {
  const struct program *program = &nest->kernel->program;
  const enum axis *order = nest->plan->order;
  add_note(nest, out, kind == VALUE_LOAD ? "Turn the inputs, so that columns are adjacent." : "Turn the outputs back.");
  for (int n = 0; n < program->fills.count; n++) {
    const struct value *value = program->fills.items[n]->value;
    const struct box box = program->fills.items[n]->box;
    const char *any = is_converted(nest->kernel, value->field) || is_strided(nest->kernel, value->field) ? "_any" : "";
    if (value->kind == kind)
      add_call(nest, out,
               kind == VALUE_STORE ? FORM(DRAIN_TILE, any, member_of(nest, value), value->member)
                                   : FORM(FILL_TILE, any, member_of(nest, value), value->member, -box.low[order[0]],
                                          box.high[order[0]], -box.low[order[1]], box.high[order[1]]));
  }
}

static const char *role_of(const struct nest *nest, int place) {
  const enum axis axis = nest->plan->order[place];
  return axis == AXIS_Z ? "TD_LEVEL" : axis == column_axis(&nest->kernel->options) ? "TD_COLUMN" : "TD_ROW";
}

static const char *ends_of(const struct nest *nest, int place) {
  const enum axis axis = nest->plan->order[place];
  return nest->plan->graph.periodic[axis] ? "p" : nest->plan->graph.has_halo[axis] ? "h" : "b";
}

// The planes of fields that a later step reads again.
static int count_cached(const struct nest *nest) {
  const struct values values = nest->kernel->program.values;
  struct map planes = {.arena = nest->arena};
  int count = 0;
  for (int n = 0; n < values.count && !nest->plan->is_transposed; n++) {
    struct value *load = values.items[n];
    if (load->kind != VALUE_LOAD || !(load->varies >> nest->plan->order[0] & 1))
      continue;
    void **plane = map_at_name_and(&planes, load->field, &load->offset.by[serial_axis(nest->plan)], sizeof(int));
    count += !*plane;
    *plane = load;
  }
  return count;
}

// A line of a field must be long enough for memory to stream it. One of a transposed copy need only keep the core busy.
static int shortest_line(const struct nest *nest) {
  enum { FIELD_BYTES = 2048, COPY_BYTES = 256 };
  const struct demands *demands = &nest->kernel->program.demands;
  return (nest->plan->is_transposed ? COPY_BYTES : FIELD_BYTES) / demands->element_size +
         4 * overlap_along(demands, nest->plan->order[0]);
}

static bool has_wider_items(const struct compiled *kernel) {
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    if (argument_size(kernel, &kernel->interface.arguments.items[n]) > kernel->program.demands.element_size)
      return true;
  return false;
}

static const struct expression *shape_of(struct nest *nest) {
  const struct plan *plan = nest->plan;
  const struct program *program = &nest->kernel->program;
  const int *across = program->demands.reach[plan->order[0]], *rows = program->demands.reach[plan->order[1]];
  return FORM(LINE_SHAPE, role_of(nest, 0), role_of(nest, 1), role_of(nest, 2), ends_of(nest, 0), ends_of(nest, 1),
              ends_of(nest, 2), truth(streams(plan)), truth(plan->along[AXIS_Z].has_faces),
              FORM(TILE_BOUNDS, shortest_line(nest), plan->along[plan->order[0]].extent, plan->least_rows,
                   plan->along[plan->order[1]].extent, across[SIDE_LOW], across[SIDE_HIGH], rows[SIDE_LOW],
                   rows[SIDE_HIGH], program->depths[1]),
              program->demands.storages, program->demands.columns, ((struct lines *)nest->own)->spares,
              count_cached(nest), has_wider_items(nest->kernel) ? " .has_wider_items = true," : "");
}

static void build(struct nest *nest, struct code *code) {
  struct lines *own = nest->own = NEW(nest->arena, struct lines, 1);
  struct statements tile = {0};
  *own = (struct lines){.wanted_by = NEW(nest->arena, int, count_ids(nest->kernel->program.values)),
                        .leaders.arena = nest->arena};
  find_leaders(nest);
  add_call(nest, &code->body, FORM(OWN_SHAPE));
  add_call(nest, &code->body, FORM(OWN_FIELDS));
  bind_cpu_start(nest, code);
  bind_fills(nest, VALUE_LOAD, &tile);
  bind_stages(nest, 0, &tile);
  bind_fills(nest, VALUE_STORE, &tile);
  add_all(nest, &code->body, own->walks);
  add_note(nest, &code->body, "Take the tiles of this thread in turn.");
  add_loop(nest, &code->body, FORM(EACH_TILE), tile, NULL);
  code->tile_type = "tile";
  code->tile = shape_of(nest);
  code->launch = FORM(RUN, "tiles");
  list_parameters(nest, code);
}

const struct frame lines_frame = {build, line_element, line_read, bind, NULL, NULL};
