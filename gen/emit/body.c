// Prints a program's steps as the body of a CUDA kernel.
#include "emit/emit.h"
#include "plan/identifiers.h"

enum { INDENT = 2, MOST_NAMED = 6 };

struct body {
  struct arena *arena;
  const struct compiled *kernel;
  struct text out;
  unsigned mentioned;
  const struct value **occupants; // of each array in shared memory: the latest buffer
};

static const char *type_of(const struct body *body, const struct value *value) {
  return value->is_test ? "bool" : real_type(body->kernel);
}

// "a, b and c": what the puts, or the stores, among the statements write. NULL if there are none.
static const char *list_names(struct arena *arena, struct values statements, enum value_kind kind) {
  struct strings names = {0};
  for (int n = 0; n < statements.count; n++) {
    const struct value *value = statements.items[n];
    if (value->kind == kind)
      PUSH(arena, &names,
           kind == VALUE_STORE    ? value->field
           : value->args[0]->name ? value->args[0]->name
                                  : value->name);
  }
  struct text list = {.arena = arena};
  for (int n = 0; n < names.count && n < MOST_NAMED; n++)
    text_add_item(&list, n == names.count - 1 ? " and " : ", ", names.items[n]);
  if (names.count > MOST_NAMED)
    text_printf(&list, " and %d more", names.count - MOST_NAMED);
  return names.count ? text_string(&list) : NULL;
}

static const char *describe_step(struct arena *arena, struct values statements) {
  const char *shared = list_names(arena, statements, VALUE_PUT), *stored = list_names(arena, statements, VALUE_STORE);
  if (statements.items[0]->kind == VALUE_LOAD)
    return "Issue the loads together.";
  if (shared && stored)
    return arena_printf(arena, "Store %s, and share %s with the neighbouring slots.", stored, shared);
  if (shared)
    return arena_printf(arena, "Share %s with the neighbouring slots.", shared);
  return stored ? arena_printf(arena, "Store %s.", stored) : "Keep what later steps need.";
}

static void declare_buffer(struct body *body, const struct value *put) {
  const struct compiled *kernel = body->kernel;
  const struct value **occupant = &body->occupants[put->storage];
  if (*occupant)
    text_printf(&body->out, "  %s *const %s = %s; // which is no longer read\n", real_type(kernel), put->name,
                (*occupant)->name);
  else
    text_printf(&body->out, "  __shared__ %s %s[%d];\n", real_type(kernel), put->name,
                kernel->plan.threads * kernel->plan.slots + 2 * kernel->program.demands.margin);
  *occupant = put;
}

static void declare_storage(struct body *body, struct values statements) {
  struct text reals = {.arena = body->arena}, tests = {.arena = body->arena};
  for (int n = 0; n < statements.count; n++) {
    const struct value *value = statements.items[n];
    if (value->kind == VALUE_PUT)
      declare_buffer(body, value);
    else if (is_carried(value))
      text_add_item(value->is_test ? &tests : &reals, ", ",
                    arena_printf(body->arena, "%s[%d]", value->name, body->kernel->plan.slots));
  }
  if (reals.length)
    add_code(&body->out, INDENT, arena_printf(body->arena, "%s %s;", real_type(body->kernel), reals.bytes));
  if (tests.length)
    add_code(&body->out, INDENT, arena_printf(body->arena, "bool %s;", tests.bytes));
}

static void print_statement(const struct body *body, struct printer *printer, const struct value *value,
                            struct text *out, int indent) {
  struct text *line = &printer->text;
  if (value->kind == VALUE_STORE) {
    text_printf(line, "args.%s.store_if(tile.owns[s]%s", member_identifier(body->arena, value->field),
                value->arg_count > 1 ? " && " : "");
    if (value->arg_count > 1)
      print_operand(printer, value->args[1], BINDS_AND);
    text_add(line, ", ");
    print_definition(printer, value);
    text_add(line, ", ");
    print_operand(printer, value->args[0], BINDS_CHOICE);
    text_add(line, ")");
  } else if (value->kind == VALUE_PUT) {
    print_definition(printer, value);
    text_add(line, " = ");
    print_operand(printer, value->args[0], BINDS_CHOICE);
  } else {
    if (is_carried(value))
      text_printf(line, "%s[s] = ", value->name);
    else
      text_printf(line, "const %s %s = ", type_of(body, value), value->name);
    print_definition(printer, value);
  }
  add_code(out, indent, arena_printf(body->arena, "%s;", line->bytes));
  line->length = 0;
}

// One declaration of those variables that the text mentions. Each has its definition, by MENTIONS bit.
static void declare_mentioned(struct text *out, int indent, unsigned mentioned,
                              const char *const definitions[MENTIONS_PLACE + 1]) {
  struct text list = {.arena = out->arena};
  for (int bit = 0; bit <= MENTIONS_PLACE; bit++)
    if (definitions[bit] && (mentioned & 1U << bit))
      text_add_item(&list, ", ", definitions[bit]);
  if (list.length)
    text_printf(out, "%*sconst int %s;\n", indent, "", list.bytes);
}

static void print_loop(struct body *body, struct values statements) {
  struct printer printer = {.text.arena = body->arena, .kernel = body->kernel};
  struct text inside = {.arena = body->arena};
  for (int n = 0; n < statements.count; n++)
    print_statement(body, &printer, statements.items[n], &inside, 2 * INDENT);
  body->mentioned |= printer.mentioned;

  text_add(&body->out, "\n");
  add_comment(&body->out, INDENT, describe_step(body->arena, statements));
  declare_storage(body, statements);
  text_add(&body->out, "  TD_EACH_SLOT(s) {\n");
  const char *place = arena_printf(body->arena, "t = tile.place(s, %d)", body->kernel->program.demands.margin);
  declare_mentioned(&body->out, 2 * INDENT, printer.mentioned,
                    (const char *[]){[AXIS_X] = "i = tile.i[s]", [AXIS_Z] = "k = tile.k[s]", [MENTIONS_PLACE] = place});
  text_printf(&body->out, "%s  }\n", inside.bytes);
}

const char *emit_body(struct arena *arena, const struct compiled *kernel) {
  const struct program *program = &kernel->program;
  struct body body = {.arena = arena,
                      .kernel = kernel,
                      .out.arena = arena,
                      .occupants = NEW(arena, const struct value *, program->demands.storages)};
  struct printer printer = {.text.arena = arena, .kernel = kernel};
  const struct values uniform = program->steps.items[0].statements;
  for (int n = 0; n < uniform.count; n++)
    print_statement(&body, &printer, uniform.items[n], &body.out, INDENT);
  for (int s = 1; s < program->steps.count; s++) {
    if (program->steps.items[s].barrier_before)
      text_add(&body.out, "  __syncthreads();\n");
    if (program->steps.items[s].statements.count)
      print_loop(&body, program->steps.items[s].statements);
  }

  struct text whole = {.arena = arena};
  declare_mentioned(&whole, INDENT, body.mentioned,
                    (const char * [MENTIONS_PLACE + 1]){[AXIS_Y] = "j = tile.j",
                                                        [MENTIONS_CELLS + AXIS_X] = "nx = args.td_domain.nx",
                                                        [MENTIONS_CELLS + AXIS_Y] = "ny = args.td_domain.ny",
                                                        [MENTIONS_CELLS + AXIS_Z] = "nz = args.td_domain.nz"});
  text_add(&whole, text_string(&body.out));
  return text_string(&whole);
}
