// The frame in which a GPU thread has patches of points, and may carry them along a serial axis.
#include "kernel/formats.h"
#include "kernel/identifiers.h"
#include "lower/nest/patches.h"

static const struct expression *slot_or_none(struct nest *nest) { return LIST_OF(((struct sweep *)nest->own)->slot); }

static void add_indices(struct nest *nest, struct statements *out) {
  FOR_EACH_AXIS (axis) {
    add_let(nest, out, FORM(INDEX), nest->index[axis],
            FORM(FOR_SLOT, nest->index[axis]->variable->name, slot_or_none(nest)));
  }
}

static bool has_writer(const struct nest *nest, const struct value *value) {
  return value->kind == VALUE_STORE && !value->total && nest->plan->width > 1;
}

static void bind_store(struct nest *nest, const struct value *store, struct statements *out) {
  const struct expression *slot = ((struct sweep *)nest->own)->slot, *owns = FORM(FOR_SLOT, "owns", slot_or_none(nest));
  if (store->total) {
    bind_total(nest, store, owns, out);
  } else if (is_staged_store(store)) {
    struct statements body = {0};
    add_call(nest, &body, FORM(RETURN, guard_of(nest, store, owns)));
    add_loop(nest, out,
             FORM(DRAIN, variable_of(nest, store->args[0]), member_of(nest, store),
                  binding_of(nest, FORM_PARAMETER, nest->index[AXIS_Z])),
             body, FORM(END_OF_CALL));
  } else if (has_writer(nest, store)) {
    add_call(nest, out,
             FORM(WRITE, variable_of(nest, store),
                  LIST_OF(guard_of(nest, store, owns), slot, use_of(nest, store->args[0]))));
  } else {
    add_call(nest, out,
             FORM(STORE_POINT, LIST_OF(guard_of(nest, store, owns), FORM(ARGUMENT, member_of(nest, store)), slot,
                                       use_of(nest, store->args[0]))));
  }
}

static void bind_carry(struct nest *nest, const struct value *carry, struct statements *out) {
  for (int n = 0; n < carry->arg_count; n++) {
    const struct value *state = carry->block->members[n].state, *next = carry->args[n];
    if (state && state->kind == VALUE_COLUMN)
      add_call(nest, out, FORM(SWAP, variable_of(nest, state), variable_of(nest, next)));
    else if (state && state->uses && state != next)
      add_assignment(nest, out, use_of(nest, state), use_of(nest, next));
  }
}

static bool bind(struct nest *nest, const struct value *value, struct statements *out) {
  if (value->kind == VALUE_STORE)
    bind_store(nest, value, out);
  else if (value->kind == VALUE_LOAD && value->is_array)
    bind_load(nest, value, out);
  else if (value->kind == VALUE_CARRY)
    bind_carry(nest, value, out);
  else if (value->kind == VALUE_COLUMN) // a loop swaps its own
    add_let(nest, out, value->block ? FORM(WORD, "int") : FORM(INDEX), variable_of(nest, value),
            definition_of(nest, value));
  else if (value->kind == VALUE_KEEP)
    add_call(nest, out, FORM(KEEP, variable_of(nest, value->args[1]), use_of(nest, value->args[0])));
  else if (value->kind == VALUE_FILL)
    add_call(nest, out,
             FORM(FILL, LIST_OF(variable_of(nest, value->args[0]), FORM(ARGUMENT, member_of(nest, value)),
                                offset_arguments(nest, value->offset, 2))));
  else
    return false;
  return true;
}

static void bind_loop(struct nest *nest, const struct loop *loop, struct statements *out) {
  struct sweep *own = nest->own;
  const struct values values = all_of(nest->arena, loop->values);
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    if (value->is_array && value->kind != VALUE_LOAD && !has_window(nest->plan, value))
      declare_patch(nest, value, out);
    else if (has_writer(nest, value))
      add_let(nest, out, FORM(WORD, "td::writer"), FORM(WRITER, variable_of(nest, value), member_of(nest, value)),
              NULL);
  }
  if (loop->section != SECTION_SLOTS || is_single(nest->plan, values.items[0])) {
    bind_values(nest, loop->values, out);
    return;
  }
  const struct expression *spans = loop_spans(nest, values.items[0]),
                          *slot = binding_of(nest, FORM_BINDING, nest->slot);
  struct statements body = {0};
  own->slot = nest->slot;
  add_indices(nest, &body);
  bind_values(nest, loop->values, &body);
  own->slot = NULL;
  add_loop(nest, out, spans->count ? FORM(EACH_POINT_IN, LIST_OF(slot, spans)) : FORM(EACH_POINT, slot), body, NULL);
}

static void bind_exchanges(struct nest *nest, struct values values, struct statements *out) {
  const bool has_lanes = nest->plan->along[nest->plan->order[0]].mapping == MAP_LANES;
  struct statements gathers = {0};
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    if (value->kind != VALUE_EXCHANGE)
      continue;
    const struct expression *patch = variable_of(nest, value);
    const int depth = min_int(value->depth, nest->kernel->program.depths[value->stage]);
    add_call(nest, out, has_lanes ? FORM(SHUFFLE, patch, depth) : FORM(SHARE, patch, gathers.count, depth));
    if (!has_lanes)
      add_call(nest, &gathers, FORM(GATHER, patch, gathers.count));
  }
  if (!gathers.count)
    return;
  add_barrier(nest, out);
  add_all(nest, out, gathers);
  add_call(nest, out, FORM(TAKE_TURNS));
}

static void bind_steps(struct nest *nest, struct steps steps, struct statements *out) {
  for (const struct step *step = steps.items + 1; step < steps.items + steps.count; step++) {
    for (int n = 0; n < step->loops.count; n++) {
      const struct loop *loop = &step->loops.items[n];
      if (n == 0 || loop->section != loop[-1].section) {
        struct values section = {0};
        for (int later = n; later < step->loops.count && step->loops.items[later].section == loop->section; later++)
          for (int v = 0; v < step->loops.items[later].values.count; v++)
            PUSH(nest->arena, &section, step->loops.items[later].values.items[v]);
        add_note(nest, out, describe_step(nest, all_of(nest->arena, section)));
      }
      bind_loop(nest, loop, out);
    }
    bind_exchanges(nest, step->values, out);
  }
}

// What varies along the first and the serial axis is met once. A lesser field stays in the cache by itself.
static bool is_worth_prefetching(const struct nest *nest, const struct value *load) {
  unsigned axes = 0;
  FOR_EACH_AXIS (axis) {
    axes |= nest->kernel->interface.has_axis[axis] ? 1U << axis : 0;
  }
  return is_load(load) && (load->varies & axes) == axes;
}

// One for each field, for the plane that its foremost load will reach.
static void add_prefetches(struct nest *nest, int stage, struct statements *out) {
  const struct values values = nest->kernel->program.values;
  const int direction = direction_of(&nest->plan->stages.items[stage]), ahead = nest->plan->ahead;
  struct map places = {.arena = nest->arena};
  LIST(const struct value **) foremost = {0};
  for (int n = 0; n < values.count && ahead; n++) {
    const struct value *load = values.items[n];
    if (load->stage != stage || !is_worth_prefetching(nest, load))
      continue;
    const struct value **place =
        (const struct value **)map_at_name(&places, load->field ? member_of(nest, load) : load->args[0]->name);
    if (!*place)
      PUSH(nest->arena, &foremost, place);
    *place = *place && (*place)->lead * direction >= load->lead * direction ? *place : load;
  }
  add_note(nest, out, "Ask for the planes ahead.");
  struct expressions columns = {0}; // those in a row with one lead share a call
  for (int n = 0; n < foremost.count; n++) {
    const struct value *load = *foremost.items[n], *next = n + 1 < foremost.count ? *foremost.items[n + 1] : NULL;
    if (load->field) {
      add_call(nest, out, FORM(PREFETCH, member_of(nest, load), load->lead, ahead));
      continue;
    }
    PUSH(nest->arena, &columns, variable_of(nest, load->args[0]));
    if (next && !next->field && next->lead == load->lead)
      continue;
    add_call(nest, out, FORM(PREFETCH_KEPT, load->lead, ahead, make_list(nest->arena, columns.items, columns.count)));
    columns.count = 0;
  }
}

static void bind_pass(struct nest *nest, int stage, struct statements *out) {
  const struct program *program = &nest->kernel->program;
  struct statements body = {0};
  struct expressions windows = {0};
  add_note(nest, out, "What one step leaves to the next.");
  for (int n = 0; n < program->values.count; n++) {
    const struct value *value = program->values.items[n];
    const bool is_state = value->kind == VALUE_STATE && !value->within;
    if (value->stage != stage || value->is_trivial || !(is_state || has_window(nest->plan, value)))
      continue;
    if (value->is_array)
      declare_patch(nest, value, out);
    else
      add_let(nest, out, type_of(nest, value), variable_of(nest, value), FORM(INTEGER, 0));
    if (!is_state)
      PUSH(nest->arena, &windows, variable_of(nest, value));
  }
  add_indices(nest, &body);
  add_prefetches(nest, stage, &body);
  bind_steps(nest, program->stages[stage], &body);
  add_note(nest, &body, "Slide the windows.");
  if (windows.count)
    add_call(nest, &body, FORM(SLIDE, make_list(nest->arena, windows.items, windows.count)));
  const bool is_upward = nest->plan->stages.items[stage].start == SIDE_LOW;
  const enum axis axis = serial_axis(nest->plan);
  add_note(nest, out,
           arena_printf(nest->arena, "Sweep from the %s to the %s.", wall_name(&nest->plan->graph, axis, !is_upward),
                        wall_name(&nest->plan->graph, axis, is_upward)));
  add_loop(nest, out,
           FORM(EACH_STEP, is_upward ? "increasing_k" : "decreasing_k", program->depths[stage],
                truth(nest->plan->unrolls_start)),
           body, FORM(END_OF_CALL));
}

// The loop that an OPEN stage holds. NULL if it feeds only a wall piece that is never chosen, and so has no values.
static const struct value *loop_of(struct steps steps) {
  const struct values values = steps.items[steps.count - 1].values;
  return values.count ? values.items[values.count - 1] : NULL;
}

// Binds stages until one closes a loop, and returns that one.
static int bind_stages(struct nest *nest, int stage, struct statements *out) {
  const struct plan *plan = nest->plan;
  for (; stage < plan->stages.count; stage++) {
    const struct steps steps = nest->kernel->program.stages[stage];
    const enum stage_kind kind = plan->stages.items[stage].kind;
    if (kind == STAGE_PASS && steps.items[steps.count - 1].values.count) {
      bind_pass(nest, stage, out);
    } else if (kind == STAGE_OPEN && !loop_of(steps)) {
      stage = stage_of(plan, plan->stages.items[stage].loop, STAGE_CLOSE);
    } else if (kind == STAGE_OPEN) {
      const struct value *loop = loop_of(steps);
      struct statements body = {0};
      add_note(nest, out, "Iterate.");
      for (int n = 0; n < loop->block->member_count; n++) {
        const struct value *state = loop->block->members[n].state;
        if (state->kind == VALUE_STATE && state->uses)
          add_let(nest, out, FORM(REAL), variable_of(nest, state), use_of(nest, loop->args[n]));
      }
      stage = bind_stages(nest, stage + 1, &body);
      add_turns(nest, out, loop, has_turn(nest, loop), body);
    } else if (kind == STAGE_CLOSE) {
      add_note(nest, out, "Go on to the next turn.");
      bind_carry(nest, loop_of(steps), out);
      break;
    } else {
      bind_steps(nest, steps, out);
    }
  }
  return stage;
}

// Whether vectors lie along the axis, and may start in a halo.
static bool is_padded(const struct nest *nest, enum axis axis) {
  return axis == nest->plan->order[0] && nest->plan->width > 1 && nest->plan->graph.has_halo[axis];
}

static const struct expression *axis_of(struct nest *nest, enum axis axis) {
  const struct axis_plan *along = &nest->plan->along[axis];
  const int *reach = nest->kernel->program.demands.reach[axis];
  const char *mapping = along->mapping == MAP_SERIAL  ? (along->is_whole ? "whole" : "serial")
                        : along->mapping == MAP_LANES ? "lanes"
                        : along->is_spread            ? "apart"
                        : along->is_folded            ? "folded"
                        : axis == nest->plan->order[0] && has_walls(&nest->plan->graph, axis) ? "walled"
                                                                                              : "together";
  return FORM(SWEEP_AXIS, letter_of(axis), mapping, along->unroll, along->narrow_unroll,
              SETTINGS({"extent", along->extent}, {"faces", along->has_faces}, {"padded", is_padded(nest, axis)},
                       {"overlap", reach[SIDE_LOW]}, {NULL, reach[SIDE_HIGH]}));
}

// The planes, over all fields, that a tile without a serial axis works on at a time; 0 if it comes back to none.
static int count_planes(const struct nest *nest) {
  const struct values values = nest->kernel->program.values;
  const enum axis axis = nest->plan->order[2];
  int planes = 0, revisited = 0;
  for (int n = 0; n < values.count && serial_axis(nest->plan) == AXIS_COUNT; n++) {
    const struct value *value = values.items[n];
    if ((value->kind == VALUE_LOAD || value->kind == VALUE_STORE) && !strchr(value->location.on, '-')) {
      revisited += value->reads->box.high[axis] - value->reads->box.low[axis];
      planes += nest->plan->along[axis].unroll;
    }
  }
  return revisited ? planes + revisited : 0;
}

static unsigned find_moving_axes(const struct nest *nest) {
  const struct values values = nest->kernel->program.values;
  unsigned axes = unrolled_axes(nest->plan);
  for (int n = 0; n < values.count; n++) {
    const struct box box = computed_box(nest->plan, values.items[n]);
    FOR_EACH_AXIS (axis) {
      axes |= !values.items[n]->is_trivial && (box.low[axis] || box.high[axis]) ? 1U << axis : 0;
    }
  }
  return axes;
}

static void build(struct nest *nest, struct code *code) {
  const struct plan *plan = nest->plan;
  const struct demands *demands = &nest->kernel->program.demands;
  struct sweep *own = nest->own = NEW(nest->arena, struct sweep, 1);
  struct statements stages = {0}, *out = &code->body;
  *own = (struct sweep){.moving_axes = find_moving_axes(nest), .kinds.arena = nest->arena};
  add_call(nest, out, FORM(SWEEP_TYPE));
  add_call(nest, out, FORM(SWEEP, own_block(nest)));
  if (demands->storages)
    add_call(nest, out, FORM(PLANES));
  if (plan->is_staged && demands->columns)
    add_call(nest, out, FORM(TURNTABLE));
  add_indices(nest, out);
  FOR_EACH_AXIS (axis) {
    add_let(nest, out, FORM(INDEX), nest->cells[axis], FORM(CELLS, letter_of(axis)));
  }
  bind_uniform(nest, code, out);
  bind_stages(nest, 0, &stages);
  add_all(nest, out, nest->totals);
  add_all(nest, out, stages);
  add_all(nest, out, nest->endings);

  code->variants = "td::variant Variant";
  code->tile =
      FORM(SWEEP_TILE, plan->threads, plan->width, axis_of(nest, plan->order[0]), axis_of(nest, plan->order[1]),
           axis_of(nest, plan->order[2]),
           SETTINGS({"planes", count_planes(nest)}, {"buffers", demands->storages}, {"columns", demands->columns}));
  code->bounds = plan->least_blocks > 1 ? FORM(SWEEP_BOUNDS, plan->threads, plan->least_blocks)
                 : plan->least_blocks   ? FORM(BOUNDS, plan->threads, 1)
                                        : FORM(INTEGER, plan->threads);
  // A checker is large, and need not be fast, so it has only the variant that is quick to compile.
  code->launch = nest->kernel->options.is_checker
                     ? FORM(LAUNCH_GENERAL)
                     : FORM(LAUNCH_SWEEP, FORM(WIDE_KERNEL, plan->width > 1 ? "wide" : "narrow"));
}

static const struct expression *range_of(struct nest *nest, enum axis axis, char letter, const int halo[2],
                                         bool may_have_vectors) {
  const bool has_vectors = may_have_vectors && is_padded(nest, axis);
  if (letter == '-' || nest->plan->graph.periodic[axis])
    return FORM(WORD, letter == '-' ? "td::absent" : "td::circle");
  if (!has_vectors && !halo[SIDE_LOW] && !halo[SIDE_HIGH])
    return FORM(WORD, letter == 'c' ? "td::at_centers" : "td::at_faces");
  return FORM(RANGE, has_vectors ? "padded" : "range", -halo[SIDE_LOW], halo[SIDE_HIGH] - (letter == 'c'));
}

// Fields with the same location, halo and type are of one kind. Temporaries have other strides than the host's fields,
// and so kinds of their own. So have fields that the layout interleaves with other dimensions.
static const struct expression *array_type(struct nest *nest, const struct argument *argument,
                                           struct location location) {
  struct sweep *own = nest->own;
  struct {
    int halo[AXIS_COUNT][2], is_geometry, is_temporary;
    dimension_set interleaved;
    td_precision type;
    struct location location;
  } key = {.is_geometry = !argument,
           .is_temporary = argument && is_temporary(nest->kernel, argument->name),
           .location = location};
  const char *field = argument ? argument->name : "";
  key.type = field_type(nest->kernel, field);
  key.interleaved =
      argument && !key.is_temporary ? interleaved_dimensions(&nest->kernel->options, argument->format) : 0;
  if (argument)
    memcpy(key.halo, argument->halo, sizeof key.halo);
  else if (nest->plan->graph.has_halo[AXIS_Z])
    key.halo[AXIS_Z][SIDE_LOW] = key.halo[AXIS_Z][SIDE_HIGH] = TD_PROFILE_HALO;
  void **type = map_at(&own->kinds, &key, sizeof key);
  if (*type)
    return *type;
  const struct expression *ranges[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    ranges[axis] = range_of(nest, axis, location.on[axis], key.halo[axis],
                            key.is_temporary || (argument && location.on[axis] == 'c'));
  }
  const struct expression *unit = is_strided(nest->kernel, field)
                                      ? FORM(WORD, "td::no_axis")
                                      : FORM(INTEGER, argument ? layout_axis(&nest->kernel->options, 0) : AXIS_Z);
  return *type = (void *)FORM(KIND, item_name(nest->kernel, field), own->kind_count++, unit,
                              make_list(nest->arena, ranges, AXIS_COUNT));
}

static void build_with_parameters(struct nest *nest, struct code *code) {
  build(nest, code);
  list_parameters(nest, code);
  const int kinds = max_int(((struct sweep *)nest->own)->kind_count, 1);
  code->domain = FORM(SWEEP_DOMAIN, kinds);
  add_call(nest, &code->setup, FORM(SWEEP_CALL, kinds, nest->plan->order[0], nest->plan->width));
}

const struct frame sweep_frame = {build_with_parameters, patch_element, patch_read, bind, array_type, "setup"};
