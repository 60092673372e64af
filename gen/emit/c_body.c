// Prints a program's steps as the body of a kernel for the CPU. A load is a pointer to a line of the array, a carried
// value or a buffer is a line of scratch, and a step is one loop. Results wait in scratch until the line is finished,
// since an output may be the same array as an input.
#include "emit/emit.h"
#include "plan/identifiers.h"

enum { IN_LINE = 4, IN_LOOP = 6 };

struct body {
  struct arena *arena;
  const struct compiled *kernel;
  struct printer printer;
  struct text scratch, steps, stores;
  int lines;
};

static void take_line(struct body *body, const char *type, const char *name) {
  text_printf(&body->scratch, "  %s *const %s = td_scratch(&tile, *shape, %d);\n", type, name, body->lines++);
}

static void print_load(struct body *body, const struct value *load) {
  const struct compiled *kernel = body->kernel;
  const char *real = real_type(kernel), *member = member_identifier(body->arena, load->field);
  const int *by = load->offset.by;
  const char *offset = arena_printf(body->arena, "%d, %d, %s%d", by[column_axis(&kernel->options)], by[row_axis(&kernel->options)],
                                    load->offset.anchor == ANCHOR_BOTTOM ? "td_to_bottom(&tile) + "
                                    : load->offset.anchor == ANCHOR_TOP  ? "td_to_top(&tile) + "
                                                                         : "",
                                    by[AXIS_Z]);
  const char *code =
      is_line(kernel, load)
          ? arena_printf(body->arena, "const %s *const %s = td_line(&tile, shape, &args.%s, %s, %d);", real, load->name,
                         member, offset, body->lines++)
          : arena_printf(body->arena, "const %s %s = *(const %s *)td_point(&tile, *shape, &args.%s, %s);", real,
                         load->name, real, member, offset);
  add_code(&body->steps, IN_LINE, code);
}

// td_store keeps to the points that a field has. Only interior() leaves out more, and a total has no field.
static bool is_masked(const struct compiled *kernel, const struct value *store) {
  const struct points *unwritten = kernel->walls.unwritten[find_argument(&kernel->interface, store->field)->output];
  return store->total ? store->arg_count > 1 : unwritten[AXIS_X].count || unwritten[AXIS_Y].count || unwritten[AXIS_Z].count;
}

static const char *mask_of(const struct body *body, const struct value *store) {
  return is_masked(body->kernel, store) ? arena_printf(body->arena, "td_wanted_%s", store->field) : NULL;
}

static void declare_store(struct body *body, const struct value *store) {
  const char *mask = mask_of(body, store);
  take_line(body, real_type(body->kernel), store->name);
  if (mask)
    take_line(body, "bool", mask);
  const char *member = member_identifier(body->arena, store->field);
  if (store->total)
    text_printf(&body->stores, "    td_add_line(&tile, *shape, args.%s, %s, ", member, total_name(store->total));
  else
    text_printf(&body->stores, "    td_store(&tile, *shape, &args.%s, ", member);
  text_printf(&body->stores, "%s, %s);\n", store->name, mask ? mask : "NULL");
}

static void print_store(struct body *body, const struct value *store, struct text *loop) {
  const char *const lines[] = {store->name, mask_of(body, store)};
  for (int n = 0; n < COUNT_OF(lines) && lines[n]; n++) {
    text_printf(&body->printer.text, "%s[s] = ", lines[n]);
    print_operand(&body->printer, store->args[n], BINDS_CHOICE);
    end_statement(&body->printer, loop, IN_LOOP);
  }
}

// A window's lines take turns, so the pointers to them change from level to level.
static void declare_buffer(struct body *body, const struct value *put) {
  const struct compiled *kernel = body->kernel;
  if (!kernel->plan.marches) {
    take_line(body, real_type(kernel), put->name);
    return;
  }
  struct text lines = {.arena = body->arena};
  for (int depth = 0; depth <= kernel->program.demands.margin; depth++)
    text_add_item(&lines, ", ", arena_printf(body->arena, "td_window(&tile, *shape, %d, %d)", body->lines, depth));
  add_code(&body->steps, IN_LINE,
           arena_printf(body->arena, "%s *const %s[] = {%s};", real_type(kernel), put->name, lines.bytes));
  body->lines += kernel->program.demands.margin + 1;
}

static const char *index_of(const struct body *body, enum axis axis) {
  const struct options *options = &body->kernel->options;
  const char *place = axis == AXIS_Z ? "TD_LEVEL" : axis == column_axis(options) ? "TD_COLUMN" : "TD_ROW";
  return arena_printf(body->arena, "%c = tile.at[%s]%s", "ijk"[axis], place,
                      axis == line_axis(body->kernel) ? " + s" : "");
}

// What a step's statements need far from the walls, and how far that is.
struct inner {
  struct map needed; // by name
  bool has_pieces;
  int low, high; // no piece applies for low <= k < nz - high
};

static void note_wall_test(struct inner *inner, const struct value *test) {
  for (int n = 0; n < test->arg_count; n++)
    note_wall_test(inner, test->args[n]);
  if (test->kind == VALUE_PLACE && test->bound.from_cells)
    inner->high = max_int(inner->high, -test->bound.offset);
  else if (test->kind == VALUE_PLACE)
    inner->low = max_int(inner->low, test->bound.offset + 1);
}

static void note_operands(struct inner *inner, const struct value *value) {
  if (is_wall_choice(value)) {
    inner->has_pieces = true;
    note_wall_test(inner, value->args[0]);
  }
  for (int n = is_wall_choice(value) ? 2 : 0; n < value->arg_count; n++) {
    if (value->args[n]->name)
      *map_at_name(&inner->needed, value->args[n]->name) = value->args[n];
    else
      note_operands(inner, value->args[n]);
  }
}

static bool is_needed(const struct inner *inner, const struct value *statement) {
  return statement->kind == VALUE_PUT || statement->kind == VALUE_STORE || is_carried(statement) ||
         map_find_name(&inner->needed, statement->name);
}

// With `inner`, only what that needs.
static void print_loop(struct body *body, const char *heading, struct values statements, const struct inner *inner) {
  struct text loop = {.arena = body->arena};
  const unsigned earlier = body->printer.mentioned;
  body->printer.mentioned = 0;
  body->printer.is_inner = inner != NULL;
  for (int n = 0; n < statements.count; n++) {
    if (statements.items[n]->kind == VALUE_STORE)
      print_store(body, statements.items[n], &loop);
    else if (!inner || is_needed(inner, statements.items[n]))
      print_binding(&body->printer, statements.items[n], &loop, IN_LOOP);
  }
  text_printf(&body->steps, "    %s(s) {\n", heading);
  declare_mentioned(
      &body->steps, IN_LOOP, body->printer.mentioned,
      (const char * [MENTIONS_PLACE + 1]){index_of(body, AXIS_X), index_of(body, AXIS_Y), index_of(body, AXIS_Z)});
  text_printf(&body->steps, "%s    }\n", text_string(&loop));
  body->printer.mentioned |= earlier;
  body->printer.is_inner = false;
}

// A step with pieces is printed twice. Most slots then skip both the pieces and the choices between them.
static void print_step(struct body *body, struct values statements) {
  const bool loads = statements.items[0]->kind == VALUE_LOAD;
  text_add(&body->steps, body->steps.length ? "\n" : "");
  add_comment(&body->steps, IN_LINE, loads ? "Find the inputs." : describe_step(body->arena, body->kernel, statements));
  for (int n = 0; n < statements.count; n++) {
    const struct value *value = statements.items[n];
    if (value->kind == VALUE_LOAD)
      print_load(body, value);
    else if (value->kind == VALUE_PUT)
      declare_buffer(body, value);
    else if (value->kind == VALUE_STORE)
      declare_store(body, value);
    else if (is_carried(value))
      take_line(body, value->is_test ? "bool" : real_type(body->kernel), value->name);
  }
  if (loads)
    return;
  struct inner inner = {.needed.arena = body->arena};
  for (int n = statements.count - 1; n >= 0; n--)
    if (is_needed(&inner, statements.items[n]))
      note_operands(&inner, statements.items[n]);
  if (inner.has_pieces) {
    text_printf(&body->steps, "    td_find_inner(&tile, *shape, %d, %d);\n", inner.low, inner.high);
    print_loop(body, "TD_EACH_INNER_SLOT", statements, &inner);
  }
  print_loop(body, inner.has_pieces ? "TD_EACH_OUTER_SLOT" : "TD_EACH_SLOT", statements, NULL);
}

const char *emit_c_body(struct arena *arena, const struct compiled *kernel, struct scratch_use *use) {
  const struct program *program = &kernel->program;
  struct body body = {.arena = arena,
                      .kernel = kernel,
                      .printer = {.text.arena = arena, .kernel = kernel},
                      .scratch.arena = arena,
                      .steps.arena = arena,
                      .stores.arena = arena};
  for (int s = 1; s < program->steps.count; s++)
    if (program->steps.items[s].statements.count)
      print_step(&body, program->steps.items[s].statements);

  struct text whole = {.arena = arena};
  text_printf(&whole, "  const td_tile_shape *const shape = &%s_tile;\n", kernel->name);
  declare_mentioned(
      &whole, INDENT, body.printer.mentioned,
      (const char * [MENTIONS_PLACE + 1]){[MENTIONS_CELLS] = "nx = tile.nx", "ny = tile.ny", "nz = tile.nz"});
  for (int n = 0; n < program->steps.items[0].statements.count; n++)
    print_binding(&body.printer, program->steps.items[0].statements.items[n], &whole, INDENT);
  text_printf(&whole, "%s\n  while (td_next_line(&tile, *shape)) {\n%s%s  }\n", text_string(&body.scratch),
              text_string(&body.steps), text_string(&body.stores));
  use->arrays = body.lines;
  return text_string(&whole);
}
