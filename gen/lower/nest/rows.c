// The head of a row of a CPU's tile: the pointers through which its vectors reach fields and scratch, and the scalars
// that they share. Each is added when a statement of the loop first asks for it.
#include "kernel/formats.h"
#include "lower/nest/lines.h"

#include <stdlib.h>

// What a cursor follows. Loads that differ only a little along the line share one.
struct access {
  const struct value *value;
  const char *use;
  struct offset offset;
  int before, after; // the slots that are read beside each one
};

struct pointer {
  const struct expression *variable;
  struct access *access; // NULL in scratch
};

static int margin_of(const struct nest *nest, int place, enum side side) {
  const struct box box = row_of(nest)->loop->box;
  return side == SIDE_LOW ? -box.low[nest->plan->order[place]] : box.high[nest->plan->order[place]];
}

// Its variable is NULL if it is new.
static struct pointer *pointer_called(struct nest *nest, const char *name) {
  void **known = map_at_name(&row_of(nest)->pointers, name);
  return *known = *known ? *known : NEW(nest->arena, struct pointer, 1);
}

static const char *name_of(struct nest *nest, const char *stem, const char *kind, struct offset offset) {
  return at_offset(nest->arena, nest->plan, arena_printf(nest->arena, "td_%s_%s", stem, kind), offset);
}

static const struct expression *at_slot(struct nest *nest, const struct expression *line, int by) {
  return make_plus(nest->arena, make_operation(nest->arena, OP_ADD, line, nest->slot, NULL), by);
}

static const struct expression *in_scratch(struct nest *nest, const char *stem, const char *kind, struct offset offset,
                                           const struct expression *line) {
  const int by = offset.by[nest->plan->order[0]];
  offset.by[nest->plan->order[0]] = 0;
  const char *name = name_of(nest, stem, kind, offset);
  struct pointer *pointer = pointer_called(nest, name);
  if (!pointer->variable) {
    pointer->variable = new_variable(nest, name);
    add_let(nest, &row_of(nest)->head, FORM(POINTER, FORM(REAL)), pointer->variable, line);
  }
  return at_slot(nest, pointer->variable, by);
}

// A value that is the same in every row has just the first.
static const struct expression *in_plane_at(struct nest *nest, const struct value *value, struct offset offset) {
  const enum axis rows = nest->plan->order[1], serial = nest->plan->order[2];
  const struct expression *row = value->varies >> rows & 1 ? index_at(nest, rows, offset) : FORM(TILE_PART, "first[1]");
  return in_scratch(nest, value->name, "plane", offset,
                    has_window(nest->plan, value) ? FORM(WINDOW_PLANE, value->storage, planes_of(nest->plan, value),
                                                         index_at(nest, serial, offset), row)
                                                  : FORM(PLANE, value->storage, row));
}

const struct expression *in_plane(struct nest *nest, const struct value *value) {
  return in_plane_at(nest, value, (struct offset){0});
}

static const struct expression *at_level(struct nest *nest, const char *stem, const char *kind,
                                         const struct expression *column, struct offset offset) {
  return in_scratch(
      nest, stem, kind, offset,
      FORM(LEVEL_PLANE, column, index_at(nest, AXIS_Z, offset), index_at(nest, nest->plan->order[1], offset)));
}

const struct expression *in_column(struct nest *nest, const struct value *column) {
  return at_level(nest, column->name, "kept", variable_of(nest, column), (struct offset){0});
}

// To a line of the value's field.
static const struct expression *line_pointer(struct nest *nest, const struct value *value, const char *qualifier) {
  return FORM(POINTER, FORM(WORD, arena_printf(nest->arena, "%s%s", qualifier, item_name(nest->kernel, value->field))));
}

static const struct expression *add_cursor(struct nest *nest, struct access access) {
  struct row *row = row_of(nest);
  PUSH(nest->arena, &row->accesses, arena_copy(nest->arena, &access, sizeof access));
  return FORM(CURSOR, row->cursors, row->accesses.count - 1);
}

static const struct expression *follow(struct nest *nest, const struct access *access) {
  const struct options *options = &nest->kernel->options;
  const struct offset offset = access->offset;
  return FORM(FOLLOW, row_of(nest)->walk, member_of(nest, access->value), access->use,
              LIST_OF(FORM(INTEGER, offset.by[column_axis(options)]), FORM(INTEGER, offset.by[row_axis(options)]),
                      offset.anchor ? index_at(nest, AXIS_Z, offset) : FORM(INTEGER, offset.by[AXIS_Z])),
              access->before, access->after, truth(offset.anchor));
}

static void **leader_of(struct nest *nest, const struct value *load) {
  return map_at_name(&((struct lines *)nest->own)->leaders,
                     arena_printf(nest->arena, "%d %s", load->stage, load->field));
}

static bool is_ahead_of(const struct nest *nest, const struct value *load, const struct value *other) {
  for (int place = AXIS_COUNT - 1; place >= 0; place--) {
    const enum axis axis = layout_axis(&nest->kernel->options, place);
    const int direction = axis == nest->plan->order[2] ? direction_of(&nest->plan->stages.items[load->stage]) : 1;
    if (load->offset.by[axis] != other->offset.by[axis])
      return (load->offset.by[axis] - other->offset.by[axis]) * direction > 0;
  }
  return false;
}

// A field that lacks an axis stays in the cache by itself.
static bool is_streamed_in(const struct nest *nest, const struct value *value) {
  return is_full_size(nest->kernel, value) && !value->offset.anchor && !value->total &&
         nest->plan->stages.items[value->stage].kind == STAGE_PASS && !nest->plan->is_transposed;
}

void find_leaders(struct nest *nest) {
  const struct values values = nest->kernel->program.values;
  for (int n = 0; n < values.count; n++) {
    struct value *load = values.items[n];
    if (load->kind != VALUE_LOAD || !is_streamed_in(nest, load))
      continue;
    void **leader = leader_of(nest, load);
    *leader = *leader && !is_ahead_of(nest, load, *leader) ? *leader : load;
  }
}

static void add_prefetch(struct nest *nest, struct access access) {
  const struct expression *ahead = new_variable(nest, arena_printf(nest->arena, "td_%s_later%s", access.value->field,
                                                                   access.value->kind == VALUE_STORE ? "_out" : ""));
  add_let(nest, &row_of(nest)->head, line_pointer(nest, access.value, "const "), ahead, add_cursor(nest, access));
  add_call(nest, &row_of(nest)->prefetches, FORM(PREFETCH_SLOT, at_slot(nest, ahead, 0), "0"));
}

// Going up, what comes later mostly lies further on in memory. That needs no cursor of its own, unless a line that
// wraps is a copy.
static void prefetch_line(struct nest *nest, const struct value *value, struct offset offset,
                          const struct expression *line) {
  if (is_strided(nest->kernel, value->field))
    return;
  const bool is_copied = value->kind == VALUE_LOAD && nest->plan->graph.periodic[nest->plan->order[0]];
  if (is_copied || nest->plan->stages.items[value->stage].start == SIDE_HIGH) {
    add_prefetch(nest, (struct access){value, "PREFETCH_LINE", offset, 0, 0});
    return;
  }
  add_call(nest, &row_of(nest)->prefetches, FORM(PREFETCH_SLOT, at_slot(nest, line, 0), "TD_AHEAD"));
  add_call(nest, &row_of(nest)->page_prefetches, FORM(PREFETCH_SLOT, line, "TD_PAGE_AHEAD"));
}

void prefetch_next_tile(struct nest *nest, const struct value *value) {
  if (value->kind == VALUE_LOAD || value->access != TD_IN_PLACE)
    add_prefetch(nest, (struct access){value, .use = "PREFETCH_TILE"});
}

static const struct expression *in_field(struct nest *nest, const struct value *load) {
  struct offset offset = load->offset;
  int *along = &offset.by[nest->plan->order[0]];
  const int by = abs(*along) <= FARTHEST_BUFFERED ? *along : 0;
  *along -= by;
  const char *name =
      offset.anchor ? arena_printf(nest->arena, "td_%s_end", load->name) : name_of(nest, load->field, "line", offset);
  struct pointer *pointer = pointer_called(nest, name);
  if (!pointer->variable) {
    struct row *row = row_of(nest);
    pointer->variable = new_variable(nest, name);
    add_let(nest, &row->head, line_pointer(nest, load, "const "), pointer->variable,
            add_cursor(nest, (struct access){load, "READ_LINE", offset, 0, 0}));
    pointer->access = row->accesses.items[row->accesses.count - 1];
  }
  pointer->access->before = max_int(pointer->access->before, -by);
  pointer->access->after = max_int(pointer->access->after, by);
  if (*leader_of(nest, load) == load) {
    *leader_of(nest, load) = NULL;
    prefetch_line(nest, load, offset, pointer->variable);
  }
  return at_slot(nest, pointer->variable, by);
}

static const struct expression *vector_at(struct nest *nest, const struct value *value,
                                          const struct expression *place) {
  return FORM(GET_VECTOR, value->is_test ? "_test" : "", place);
}

static const struct expression *read_field(struct nest *nest, const struct value *load) {
  if (is_transposed(nest->kernel, load))
    return vector_at(nest, load, at_level(nest, load->field, "line", FORM(INTEGER, load->member), load->offset));
  if (load->varies >> nest->plan->order[0] & 1)
    return FORM(LOAD_VECTOR, type_suffix(nest, load->field), in_field(nest, load));
  const struct expression *cursor = add_cursor(nest, (struct access){load, "READ_POINT", load->offset, 0, 0}),
                          *number = from_item(nest, load->field,
                                              FORM(NUMBER_AT, item_name(nest->kernel, load->field), cursor));
  return load->is_vector ? FORM(SPREAD, "", number) : number;
}

const struct expression *line_read(struct nest *nest, const struct value *value) {
  if (value->kind == VALUE_LOAD)
    return read_field(nest, value);
  const struct value *source = value->kind == VALUE_NEIGHBOUR ? value->args[0] : value;
  if (source != value && source->is_array)
    return vector_at(nest, source, in_plane_at(nest, source, value->offset));
  struct offset offset = value->offset;
  offset.by[AXIS_Z] = source->offset.by[AXIS_Z];
  const struct value *column = source->args[0];
  return vector_at(nest, source, at_level(nest, column->name, "kept", variable_of(nest, column), offset));
}

static void want_scalar(struct nest *nest, const struct value *value) {
  struct lines *own = nest->own;
  if (own->wanted_by[value->id] != own->rows && !is_uniform(value))
    PUSH(nest->arena, &own->row.scalars, (struct value *)value);
  own->wanted_by[value->id] = own->rows;
}

const struct expression *line_element(struct nest *nest, const struct value *value) {
  if (!value->is_vector)
    want_scalar(nest, value);
  if (!value->is_vector || value->is_trivial || value->within || (value->loop && value->loop == row_of(nest)->number))
    return NULL;
  return value->is_array ? vector_at(nest, value, in_plane(nest, value)) : line_read(nest, value);
}

void add_put(struct nest *nest, const struct expression *place, const struct value *value, struct statements *out) {
  add_call(nest, out, FORM(PUT_VECTOR, value->is_test ? "_test" : "", place, vector_of(nest, value)));
}

// What a store's guard asks: of the row, of the indices along the line, and of each lane.
struct guard {
  const struct expression *wanted, *first, *end, *mask;
};

static void add_clause(struct nest *nest, const struct value *test, struct guard *guard) {
  struct arena *arena = nest->arena;
  if (test->kind == VALUE_OPERATION && test->op == OP_AND) {
    add_clause(nest, test->args[0], guard);
    add_clause(nest, test->args[1], guard);
  } else if (!test->is_vector) {
    const struct expression *holds = use_of(nest, test);
    guard->wanted = guard->wanted ? make_operation(arena, OP_AND, guard->wanted, holds, NULL) : holds;
  } else if (test->kind != VALUE_PLACE || test->op == OP_NE) {
    const struct expression *holds = use_of(nest, test);
    guard->mask = guard->mask ? vector_call(nest, "and", LIST_OF(guard->mask, holds)) : holds;
  } else {
    const struct expression *bound = place_bound(nest, test);
    const struct expression *first = make_plus(arena, bound, test->op == OP_GT),
                            *end = make_plus(arena, bound, test->op != OP_LT);
    if (test->op != OP_LT && test->op != OP_LE)
      guard->first = guard->first ? FORM(GREATEST, guard->first, first) : first;
    if (test->op != OP_GT && test->op != OP_GE)
      guard->end = guard->end ? FORM(LEAST, guard->end, end) : end;
  }
}

void bind_line_store(struct nest *nest, const struct value *store, struct statements *out) {
  const struct offset here = {0};
  if (is_transposed(nest->kernel, store)) {
    add_put(nest, at_level(nest, store->field, "result", FORM(INTEGER, store->member), here), store->args[0], out);
    return;
  }
  struct guard guard = {0};
  if (store->arg_count > 1)
    add_clause(nest, store->args[1], &guard);
  struct row *row = row_of(nest);
  const struct expression *step = nest->index[nest->plan->order[2]], *wanted = guard.wanted;
  if (nest->kernel->program.depths[store->stage]) { // the first steps only fill windows
    const bool is_upward = nest->plan->stages.items[store->stage].start == SIDE_LOW;
    const struct expression *owns = make_operation(nest->arena, is_upward ? OP_GE : OP_LT, step,
                                                   FORM(TILE_PART, is_upward ? "first[2]" : "end[2]"), NULL);
    wanted = wanted ? make_operation(nest->arena, OP_AND, owns, wanted, NULL) : owns;
  }
  wanted = wanted ? wanted : FORM(WORD, "true");
  const struct expression *target = new_variable(nest, name_of(nest, store->field, "target", here)),
                          *value = vector_of(nest, store->args[0]);
  add_let(nest, &row->targets, FORM(WORD, "const td_target"), target,
          FORM(TARGET, store->total ? FORM(INTEGER, 1) : FORM(STRIDE, member_of(nest, store)),
               guard.first ? guard.first : FORM(INTEGER, 0), guard.end ? guard.end : FORM(WORD, "TD_NO_END")));
  const struct expression *bin = store->total ? bin_of(nest, store) : NULL;
  if (bin) {
    const struct expression *counts = FORM(SPREAD, "_test", wanted);
    counts = guard.mask ? vector_call(nest, "and", LIST_OF(guard.mask, counts)) : counts;
    add_call(nest, out,
             FORM(ADD_LANES_TO_BINS, member_of(nest, store), bin, (int)nest->plan->order[0], counts, target, nest->slot,
                  value));
    return;
  }
  if (store->total) {
    const struct expression *terms = variable_of(nest, store);
    struct statements adding = {0};
    add_let(nest, &row->head, FORM(POINTER, FORM(REAL)), terms, FORM(SPARE, row->spares++));
    add_call(nest, out,
             FORM(PUT_TERM, terms, total_name(store->total), nest->slot,
                  guard.mask ? guard.mask : FORM(SPREAD, "_test", FORM(WORD, "true")), value));
    add_call(nest, &adding, FORM(ADD_TERMS, member_of(nest, store), total_name(store->total), terms, target));
    add_if(nest, &row->ending, wanted, adding, (struct statements){0});
    return;
  }
  const struct expression *line = variable_of(nest, store),
                          *output = new_variable(nest, name_of(nest, store->field, "output", here));
  add_let(nest, &row->head, line_pointer(nest, store, ""), line,
          add_cursor(nest, (struct access){store, .use = "WRITE_LINE"}));
  add_let(nest, &row->head, FORM(WORD, "const td_output"), output,
          FORM(OUTPUT, target, line, FORM(SPARE, row->spares++), wanted));
  if (is_streamed_in(nest, store) && store->access != TD_IN_PLACE)
    prefetch_line(nest, store, here, line);
  const char *suffix = type_suffix(nest, store->field);
  add_call(nest, out,
           guard.mask ? FORM(STORE_LANES, suffix, output, target, nest->slot, guard.mask, value)
                      : FORM(STORE_VECTOR, suffix, output, nest->slot, value));
  if (!guard.mask)
    add_call(nest, &row->ending,
             *suffix ? FORM(FINISH_ITEMS, item_name(nest->kernel, store->field), output, target)
                     : FORM(FINISH_LINE, output, target));
}

static const char *numbered(struct nest *nest, const char *stem) {
  return arena_printf(nest->arena, "td_%s_%d", stem, ((struct lines *)nest->own)->rows);
}

void start_row(struct nest *nest, const struct loop *loop, int stage) {
  struct lines *own = nest->own;
  own->rows++;
  own->row = (struct row){loop,
                          loop->values.count ? loop->values.items[0]->loop : 0,
                          stage,
                          0,
                          numbered(nest, "cursors"),
                          numbered(nest, "walk"),
                          new_variable(nest, numbered(nest, "slots")),
                          .pointers.arena = nest->arena};
}

static int compare_ids(const void *a, const void *b) {
  return (*(struct value *const *)a)->id - (*(struct value *const *)b)->id;
}

static void bind_scalars(struct nest *nest, struct statements *out) {
  struct values *scalars = &row_of(nest)->scalars;
  for (int n = 0; n < scalars->count; n++)
    for (int a = 0; a < scalars->items[n]->arg_count; a++)
      want_scalar(nest, scalars->items[n]->args[a]);
  if (scalars->count)
    qsort(scalars->items, (size_t)scalars->count, sizeof(struct value *), compare_ids);
  bind_values(nest, *scalars, out);
}

static void start_walk(struct nest *nest, const struct expression *rows, struct statements *setup,
                       struct statements *head) {
  const struct row *row = row_of(nest);
  const struct stage *stage = &nest->plan->stages.items[row->stage];
  struct statements cursors = {0};
  add_call(nest, &((struct lines *)nest->own)->walks,
           FORM(CURSORS, row->walk, row->cursors, row->accesses.count, row->spares));
  for (int n = 0; n < row->accesses.count; n++)
    add_call(nest, &cursors, follow(nest, row->accesses.items[n]));
  add_if(nest, setup,
         FORM(START_WALK, row->walk, row->slots, rows, nest->kernel->program.depths[row->stage], direction_of(stage)),
         cursors, (struct statements){0});
  add_call(nest, head,
           FORM(ENTER_ROW, row->walk, row->cursors, row->accesses.count, nest->index[nest->plan->order[1]],
                stage->kind == STAGE_PASS ? nest->index[nest->plan->order[2]] : FORM(TILE_PART, "first[2]")));
}

// A tile of one row, with no margin, needs no loop.
static void add_rows(struct nest *nest, const struct expression *rows, struct statements body, struct statements *out) {
  const enum axis axis = nest->plan->order[1];
  if (nest->plan->along[axis].extent != 1 || margin_of(nest, 1, SIDE_LOW) || margin_of(nest, 1, SIDE_HIGH)) {
    add_loop(nest, out, FORM(EACH_ROW, binding_of(nest, FORM_BINDING, nest->index[axis]), rows), body, NULL);
    return;
  }
  struct statements block = {0};
  add_let(nest, &block, FORM(INDEX), nest->index[axis], FORM(TILE_PART, "first[1]"));
  add_all(nest, &block, body);
  add_loop(nest, out, FORM(BLOCK), block, NULL);
}

void finish_row(struct nest *nest, struct statements statements, struct statements *setup, struct statements *out) {
  struct lines *own = nest->own;
  const struct row *row = &own->row;
  const struct expression *span = FORM(WORD, "const td_span"), *rows = new_variable(nest, numbered(nest, "rows"));
  struct statements scalars = {0}, head = {0};
  bind_scalars(nest, &scalars);
  add_let(nest, setup, span, row->slots, FORM(SLOTS, margin_of(nest, 0, SIDE_LOW), margin_of(nest, 0, SIDE_HIGH)));
  add_let(nest, setup, span, rows, FORM(ROWS, margin_of(nest, 1, SIDE_LOW), margin_of(nest, 1, SIDE_HIGH)));
  add_all(nest, setup, row->targets);
  if (row->accesses.count)
    start_walk(nest, rows, setup, &head);
  own->spares = max_int(own->spares, row->spares + row->accesses.count);
  add_all(nest, &head, scalars);
  add_all(nest, &head, row->head);
  add_vector_loops(nest, statements, &head);
  if (row->page_prefetches.count)
    add_if(nest, &head, FORM(TILE_PART, "prefetches_pages"), row->page_prefetches, (struct statements){0});
  add_all(nest, &head, row->ending);
  add_rows(nest, rows, head, out);
}
