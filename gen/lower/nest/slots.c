// The frames in which a GPU thread has a list of slots: the flat tile, and whole columns in pieces.
#include "kernel/formats.h"
#include "lower/nest/nest.h"

static bool in_pieces(const struct nest *nest) { return nest->plan->along[AXIS_Z].mapping == MAP_PIECES; }
static enum axis across(const struct nest *nest) { return column_axis(&nest->kernel->options); }

// A column that is too tall for the chip has more slots than its plan says.
static bool has_one_slot(const struct nest *nest) { return !in_pieces(nest) && slot_count(nest->plan) == 1; }

static const struct expression *element(struct nest *nest, const struct value *value) {
  return is_buffer(value) || (value->is_array && !has_one_slot(nest))
             ? FORM(ELEMENT, variable_of(nest, value), nest->slot)
             : NULL;
}

// The td::position that has the level of a load or a store, in the slot's own column; or NULL if td::point has none.
static const struct expression *level_of(struct nest *nest, const struct value *value) {
  const struct argument *argument = find_argument(&nest->kernel->interface, value->field);
  const int by = value->offset.by[AXIS_Z];
  if (value->location.on[AXIS_Z] == '-' || value->offset.anchor)
    return NULL;
  if ((value->kind == VALUE_STORE ? index_at(nest, AXIS_Z, value->offset) : field_index(nest, value, AXIS_Z)) ==
      nest->index[AXIS_Z])
    return nest->slot;
  const bool has_halo = argument ? argument->halo[AXIS_Z][SIDE_LOW] || argument->halo[AXIS_Z][SIDE_HIGH]
                                 : nest->plan->graph.has_halo[AXIS_Z];
  if (has_halo || nest->plan->graph.periodic[AXIS_Z] || value->kind == VALUE_STORE)
    return NULL;
  return FORM(NEAR_LEVEL, nest->slot, value->location.on[AXIS_Z] == 'c' ? "center" : "face",
              LIST_OF(by ? FORM(INTEGER, by) : NULL));
}

// A position, if one says it all; else a list of indices, as from indices_of.
static const struct expression *position_of(struct nest *nest, const struct value *value, bool is_short) {
  const struct expression *indices = indices_of(nest, value, is_short), *level = level_of(nest, value);
  if (!level)
    return indices;
  if (indices->count == AXIS_COUNT && indices->operands[0] == nest->index[across(nest)] &&
      indices->operands[1] == nest->index[row_axis(&nest->kernel->options)])
    return level;
  indices->operands[indices->count - 1] = FORM(OF_POINT, level, "k");
  return indices;
}

// Whether td::columns can read a field without a clamp, which lets a thread's loads merge into wide ones. Only the
// grid's own profiles go on past the top.
static bool stays_in_slack(const struct nest *nest, const struct value *load) {
  const int by = load->offset.by[AXIS_Z];
  return in_pieces(nest) && has_walls(&nest->plan->graph, AXIS_Z) && !load->offset.anchor && by >= 0 &&
         by + slot_count(nest->plan) <= TD_PROFILE_SLACK && !find_argument(&nest->kernel->interface, load->field);
}

static const struct expression *read(struct nest *nest, const struct value *value) {
  const int by = value->offset.by[AXIS_Z];
  if (value->kind == VALUE_PICK)
    return FORM(ELEMENT, variable_of(nest, value->args[0]), FORM(FOR_SLOT, "place_of", picked_level(nest, value)));
  if (value->kind == VALUE_LOAD)
    return stays_in_slack(nest, value) ? FORM(PROFILE, member_of(nest, value), make_plus(nest->arena, nest->slot, by))
                                       : FORM(LOAD, member_of(nest, value), position_of(nest, value, true));
  const struct expression *buffer = variable_of(nest, value->args[0]);
  if (is_read_by_margin(nest->kernel, value))
    return by ? FORM(IN_BUFFER, buffer, nest->slot, by) : FORM(ELEMENT, buffer, nest->slot);
  return FORM(ELEMENT, buffer,
              FORM(FOR_SLOT, "place_of", safe_index(nest, AXIS_Z, value->location.on[AXIS_Z], value->offset)));
}

static bool tests_for_center(const struct value *guard) {
  return guard->kind == VALUE_PLACE && guard->axis == AXIS_Z && guard->op == OP_LT && !guard->tests_cells &&
         guard->bound.from_cells && guard->bound.offset == 0;
}

static void bind_store(struct nest *nest, const struct value *store, struct statements *out) {
  const struct expression *owns = store->rank == RANK_COLUMN && !is_staged_store(store)
                                      ? FORM(TILE_PART, "leads")
                                      : FORM(OF_POINT, nest->slot, "is_owned");
  if (store->total) {
    bind_total(nest, store, owns, out);
    return;
  }
  const struct expression *position = position_of(nest, store, false), *result = use_of(nest, store->args[0]);
  const bool is_guarded = store->arg_count > 1;
  add_call(nest, out,
           position == nest->slot && (!is_guarded || tests_for_center(store->args[1]))
               ? FORM(STORE_AT, member_of(nest, store), is_guarded ? "_center" : "", position, result)
               : FORM(STORE, member_of(nest, store), guard_of(nest, store, owns), position, result));
}

static bool bind(struct nest *nest, const struct value *value, struct statements *out) {
  if (value->kind == VALUE_FETCH) {
    const struct expression *position = position_of(nest, value, false);
    add_call(nest, out,
             FORM(FETCH, member_of(nest, value), position->form == FORM_LIST ? FORM(POSITION, position) : position,
                  element(nest, value)));
  } else if (value->kind == VALUE_STORE) {
    bind_store(nest, value, out);
  }
  return value->kind == VALUE_FETCH || value->kind == VALUE_STORE;
}

// The frame's state has, for each array in shared memory, the latest buffer in it. Those that take over an array
// follow the others.
static void declare_buffers(struct nest *nest, struct values values, struct statements *out) {
  const struct value **occupants = nest->own;
  struct statements heirs = {0};
  for (int n = 0; n < values.count; n++) {
    const struct value *buffer = values.items[n];
    if (!is_buffer(buffer))
      continue;
    const struct expression *name = variable_of(nest, buffer);
    if (in_pieces(nest)) {
      add_let(nest, out, FORM(BUFFER), name,
              FORM(FOR_SLOT, "buffer",
                   LIST_OF(FORM(INTEGER, buffer->storage), buffer->lag ? FORM(LAG, buffer->lag) : NULL)));
    } else if (occupants[buffer->storage]) {
      add_let(nest, &heirs, FORM(AUTO), FORM(ALIAS, name), variable_of(nest, occupants[buffer->storage]));
      heirs.items[heirs.count - 1].note = "Reuse free memory.";
    } else {
      add_let(nest, out, FORM(SHARED), name, NULL);
      occupants[buffer->storage] = buffer;
    }
  }
  add_all(nest, out, heirs);
}

static void declare_array(struct nest *nest, const struct value *value, struct statements *out) {
  if (!value->is_array || has_one_slot(nest))
    return;
  if (in_pieces(nest))
    add_let(nest, out, FORM(PER_SLOT), FORM(OF_TILE, variable_of(nest, value)), NULL);
  else
    add_let(nest, out, type_of(nest, value),
            FORM(ELEMENT, variable_of(nest, value), FORM(INTEGER, slot_count(nest->plan))), NULL);
}

static void add_column_index(struct nest *nest, struct statements *out) {
  add_let(nest, out, FORM(INDEX), nest->index[across(nest)], FORM(OF_POINT, nest->slot, "column"));
}

static struct statements begin_loop(struct nest *nest) {
  struct statements body = {0};
  if (!in_pieces(nest) && !has_one_slot(nest))
    add_column_index(nest, &body);
  return body;
}

static void end_loop(struct nest *nest, struct statements body, struct statements *out) {
  if (has_one_slot(nest))
    add_all(nest, out, body);
  else
    add_loop(nest, out, FORM(EACH_SLOT, binding_of(nest, FORM_BINDING, nest->slot)), body, NULL);
}

// A loop of the tile's, in which neighbouring threads take neighbouring levels.
static void bind_staged(struct nest *nest, const char *function, struct values values, struct statements *out) {
  struct statements body = {0};
  add_column_index(nest, &body);
  bind_values(nest, values, &body);
  add_loop(nest, out, FORM(IN_MEMORY_ORDER, function, binding_of(nest, FORM_BINDING, nest->slot)), body,
           FORM(END_OF_CALL));
}

static void bind_section(struct nest *nest, const struct loop *loop, struct statements *out) {
  const struct values values = all_of(nest->arena, loop->values);
  add_note(nest, out, describe_step(nest, values));
  declare_buffers(nest, values, out);
  for (int n = 0; n < values.count; n++)
    declare_array(nest, values.items[n], out);
  if (loop->section == SECTION_COLUMN) {
    bind_values(nest, loop->values, out);
  } else if (loop->section == SECTION_SLOTS) {
    struct statements body = begin_loop(nest);
    bind_values(nest, loop->values, &body);
    end_loop(nest, body, out);
  } else {
    struct values whole = {0}, lagging = {0};
    for (int n = 0; n < loop->values.count; n++)
      PUSH(nest->arena, loop->values.items[n]->lag ? &lagging : &whole, loop->values.items[n]);
    bind_staged(nest, "in_memory_order", whole, out);
    bind_staged(nest, "in_first_column", lagging, out);
  }
}

static void bind_collective(struct nest *nest, const struct value *value, struct statements *out) {
  static const char *const folds[] = {[OP_ADD] = "sum", [OP_MIN] = "min", [OP_MAX] = "max"};
  const bool is_upward = value->start == SIDE_LOW;
  const char *order = is_reproducible(nest) ? "_in_order" : "";
  const char *fold = value->fold == OP_ADD && *order && !is_upward ? "sum_downward" : folds[value->fold];
  const struct expression *operands = operands_of(nest, value), *result = variable_of(nest, value);
  declare_array(nest, value, out);
  if (value->op == OP_REDUCE)
    add_let(nest, out, FORM(FIXED_REAL), result, FORM(FOLD, fold, order, operands));
  else
    add_call(nest, out,
             value->op == OP_PREFIX ? FORM(SUM_BEFORE, is_upward ? "below" : "above", order, operands, result)
                                    : FORM(SOLVE, operands, result));
}

static void declare_results(struct nest *nest, const struct block *scan, struct statements *out) {
  for (const struct member *member = scan->members; member < scan->members + scan->member_count; member++) {
    if (member->donor) {
      add_let(nest, out, FORM(AUTO), FORM(ALIAS, variable_of(nest, member->result)), variable_of(nest, member->donor));
      out->items[out->count - 1].note = "which the scan overwrites";
    } else if (member->result && member->result->uses) {
      declare_array(nest, member->result, out);
    }
  }
}

static bool joins_previous(const struct value *value) {
  return value->kind == VALUE_RESULT || (value->kind == VALUE_BLOCK && value->block->joins_previous);
}

// The first of the values is a scan. It takes along those that join it.
static void bind_scans(struct nest *nest, struct values values, struct statements *out) {
  const struct block *first = values.items[0]->block;
  struct expressions states = {0}, initials = {0};
  struct statements body = begin_loop(nest);
  for (int n = 0; n < values.count && (n == 0 || joins_previous(values.items[n])); n++) {
    const struct block *scan = values.items[n]->block;
    if (values.items[n]->kind == VALUE_RESULT)
      continue;
    declare_results(nest, scan, out);
    for (const struct member *member = scan->members; member < scan->members + scan->member_count; member++) {
      PUSH(nest->arena, &states, FORM(SCAN_STATE, binding_of(nest, FORM_BINDING, variable_of(nest, member->state))));
      PUSH(nest->arena, &initials, use_of(nest, member->initial));
    }
    bind_scan_step(nest, scan, &body);
  }
  add_loop(nest, out,
           FORM(SCAN, first->start == SIDE_LOW ? "increasing_k" : "decreasing_k", level_count(nest, first->location),
                binding_of(nest, FORM_BINDING, nest->slot), make_list(nest->arena, states.items, states.count)),
           body, FORM(END_OF_SCAN, make_list(nest->arena, initials.items, initials.count)));
}

static void bind_loop_states(struct nest *nest, const struct block *loop, bool initial, struct statements *out) {
  struct statements body = begin_loop(nest);
  bind_states(nest, loop, RANK_SLOT, initial, &body);
  end_loop(nest, body, out);
  bind_states(nest, loop, RANK_COLUMN, initial, out);
}

static void bind_steps(struct nest *nest, struct steps steps, struct statements *out);

static void bind_column_loop(struct nest *nest, const struct value *value, struct statements *out) {
  const struct block *loop = value->block;
  struct statements body = {0}, updates = {0};
  for (int n = 0; n < loop->member_count; n++)
    declare_array(nest, loop->members[n].state, out);
  bind_loop_states(nest, loop, true, out);
  bind_steps(nest, loop->steps, &body);
  bind_loop_states(nest, loop, false, &updates);
  add_note(nest, &body, "Go on to the next turn.");
  add_if(nest, &body, has_turn(nest, value), updates, (struct statements){0});
  add_turns(nest, out, value, FORM(ANY_THREAD, has_turn(nest, value)), body);
}

// Binds the first of the values, unless it has gone with a block before it.
static void bind_whole(struct nest *nest, struct values values, struct statements *out) {
  const struct value *value = values.items[0];
  if (joins_previous(value))
    return;
  add_note(nest, out, describe_whole(nest, value));
  if (value->kind == VALUE_COLLECTIVE)
    bind_collective(nest, value, out);
  else if (value->block->kind == BLOCK_SCAN)
    bind_scans(nest, values, out);
  else
    bind_column_loop(nest, value, out);
}

static void bind_steps(struct nest *nest, struct steps steps, struct statements *out) {
  for (const struct step *step = steps.items + 1; step < steps.items + steps.count; step++) {
    const struct loop *first = step->loops.items, *loop = first, *end = first + step->loops.count;
    if (step->barrier_before)
      add_barrier(nest, out);
    for (; loop < end && loop->section != SECTION_WHOLE; loop++)
      bind_section(nest, loop, out);
    if (first < end && first->section == SECTION_FETCHES)
      add_call(nest, out, FORM(FINISH_FETCHES));
    for (int n = 0; loop < end && n < loop->values.count; n++)
      bind_whole(nest, (struct values){loop->values.items + n, loop->values.count - n, 0}, out);
  }
}

static const char *column_kind(const struct nest *nest) {
  const struct plan *plan = nest->plan;
  return plan->along[AXIS_Z].has_faces                        ? "faces"
         : in_pieces(nest)                                    ? "centers"
         : nest->kernel->interface.domain.on[AXIS_Z] == '-'   ? "flat"
         : plan->graph.periodic[AXIS_Z] && plan->buffer_count ? "periodic"
                                                              : "centers";
}

static void build_body(struct nest *nest, struct code *code) {
  const struct compiled *kernel = nest->kernel;
  struct statements steps = {0}, *out = &code->body;
  nest->own = NEW(nest->arena, const struct value *, kernel->program.demands.storages);
  nest->index[AXIS_Z] = FORM(OF_POINT, nest->slot, "k");
  add_call(nest, out,
           in_pieces(nest) ? FORM(TILE, "", "<OnChip>", own_block(nest)) : FORM(TILE, "const ", "", own_block(nest)));
  if (has_one_slot(nest)) {
    add_let(nest, out, FORM(POINT), nest->slot, FORM(FOR_SLOT, "point_of", LIST_OF(NULL)));
    add_column_index(nest, out);
  }
  for (enum axis axis = AXIS_X; axis < AXIS_Z; axis++)
    if (axis != across(nest) || in_pieces(nest))
      add_let(nest, out, FORM(INDEX), nest->index[axis], FORM(TILE_PART, axis == across(nest) ? "column" : "row"));
  FOR_EACH_AXIS (axis) {
    if (axis == AXIS_Z)
      nest->cells[axis] = FORM(TILE_PART, "nz");
    else
      add_let(nest, out, FORM(INDEX), nest->cells[axis], FORM(CELLS, letter_of(axis)));
  }
  bind_uniform(nest, code, out);
  bind_steps(nest, kernel->program.stages[0], &steps);
  add_all(nest, out, nest->totals);
  add_all(nest, out, steps);
  add_all(nest, out, nest->endings);
  code->bounds = FORM(INTEGER, nest->plan->threads);
  list_parameters(nest, code);
}

static void build_flat(struct nest *nest, struct code *code) {
  const struct demands *demands = &nest->kernel->program.demands;
  build_body(nest, code);
  code->domain = FORM(FLAT_DOMAIN);
  code->tile = FORM(FLAT_TILE, nest->plan->threads, slot_count(nest->plan), column_kind(nest),
                    SETTINGS({"margin", demands->margin}, {"below", demands->reach[AXIS_Z][SIDE_LOW]},
                             {"above", demands->reach[AXIS_Z][SIDE_HIGH]}));
  code->launch = FORM(LAUNCH_FLAT);
}

static void build_pieces(struct nest *nest, struct code *code) {
  const struct demands *demands = &nest->kernel->program.demands;
  build_body(nest, code);
  code->variants = "bool OnChip";
  code->domain = FORM(WORD, "td::column_domain");
  code->tile = FORM(COLUMN_TILE, column_kind(nest), nest->plan->threads, slot_count(nest->plan),
                    nest->plan->along[across(nest)].extent, demands->arrays,
                    SETTINGS({"cells", demands->cells ? demands->cells | 1 : 0}, {"buffers", demands->storages},
                             {"margin", demands->margin}, {"lag", demands->lag}));
  code->launch = FORM(LAUNCH_COLUMNS);
}

static const struct expression *array_type(struct nest *nest, const struct argument *argument,
                                           struct location location) {
  const struct options *options = &nest->kernel->options;
  (void)location;
  if (!argument)
    return FORM(ARRAY, "input", FORM(REAL),
                options->has_halo[AXIS_Z] ? ", td::levels_adjacent, 0, 0, TD_PROFILE_HALO" : "", "");
  const int before[] = {argument->halo[column_axis(options)][SIDE_LOW], argument->halo[row_axis(options)][SIDE_LOW],
                        argument->halo[AXIS_Z][SIDE_LOW]};
  const char *halo = before[0] || before[1] || before[2]
                         ? arena_printf(nest->arena, ", /*before*/ %d, %d, %d", before[0], before[1], before[2])
                         : "";
  const char *unit = is_strided(nest->kernel, argument->name) ? ", td::any_strides"
                     : !levels_are_adjacent(options)          ? ", td::columns_adjacent"
                     : *halo                                  ? ", td::levels_adjacent"
                                                              : "";
  const struct expression *number =
      is_converted(nest->kernel, argument->name) ? FORM(STORED, item_name(nest->kernel, argument->name)) : FORM(REAL);
  return FORM(ARRAY, is_written(argument) ? "output" : "input", number, unit, halo);
}

const struct frame flat_frame = {build_flat, element, read, bind, array_type, "call"},
                   pieces_frame = {build_pieces, element, read, bind, array_type, "call"};
