// Prints a program's steps as the body of a CUDA kernel.
#include "emit/emit.h"
#include "plan/identifiers.h"

enum { INDENT = 2 };

struct body {
  struct arena *arena;
  const struct compiled *kernel;
  struct text out;
  int indent;                  // of a step
  struct text windows, slides; // a march declares its windows before its loop, and slides them at the end
  unsigned mentioned;
  const struct value **occupants; // of each array in shared memory: the latest buffer
};

static void declare_window(struct body *body, const struct value *put) {
  const struct compiled *kernel = body->kernel;
  text_printf(&body->windows, "  %s %s[%d] = {};\n", real_type(kernel), put->name,
              kernel->program.demands.margin + kernel->plan.slots);
  text_printf(&body->slides, "    tile.slide(%s);\n", put->name);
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
      (body->kernel->plan.marches ? declare_window : declare_buffer)(body, value);
    else if (is_carried(value))
      text_add_item(value->is_test ? &tests : &reals, ", ",
                    arena_printf(body->arena, "%s[%d]", value->name, body->kernel->plan.slots));
  }
  if (reals.length)
    add_code(&body->out, body->indent, arena_printf(body->arena, "%s %s;", real_type(body->kernel), reals.bytes));
  if (tests.length)
    add_code(&body->out, body->indent, arena_printf(body->arena, "bool %s;", tests.bytes));
}

static void print_store(struct printer *printer, const struct value *store, struct text *out, int indent) {
  struct text *line = &printer->text;
  text_printf(line, "args.%s.store_if(tile.owns[s]%s", member_identifier(line->arena, store->field),
              store->arg_count > 1 ? " && " : "");
  if (store->arg_count > 1)
    print_operand(printer, store->args[1], BINDS_AND);
  text_add(line, ", ");
  print_definition(printer, store);
  text_add(line, ", ");
  print_operand(printer, store->args[0], BINDS_CHOICE);
  text_add(line, ")");
  end_statement(printer, out, indent);
}

static const char *index_from(struct arena *arena, enum axis axis, const char *source) {
  return arena_printf(arena, "%c = tile.%s", "ijk"[axis], source);
}

static void print_loop(struct body *body, struct values statements) {
  const struct compiled *kernel = body->kernel;
  struct printer printer = {.text.arena = body->arena, .kernel = kernel};
  struct text inside = {.arena = body->arena};
  for (int n = 0; n < statements.count; n++)
    (statements.items[n]->kind == VALUE_STORE ? print_store : print_binding)(&printer, statements.items[n], &inside,
                                                                             body->indent + INDENT);
  body->mentioned |= printer.mentioned;

  const char *definitions[MENTIONS_PLACE + 1] = {
      [AXIS_Z] = "k = tile.k[s]",
      [MENTIONS_PLACE] = arena_printf(body->arena, "t = tile.place(s, %d)", kernel->program.demands.margin)};
  if (!kernel->plan.marches)
    definitions[column_axis(&kernel->options)] = index_from(body->arena, column_axis(&kernel->options), "column[s]");
  text_add(&body->out, ends_with(text_string(&body->out), "{\n") ? "" : "\n");
  add_comment(&body->out, body->indent, describe_step(body->arena, kernel, statements));
  declare_storage(body, statements);
  add_code(&body->out, body->indent, "TD_EACH_SLOT(s) {");
  declare_mentioned(&body->out, body->indent + INDENT, printer.mentioned, definitions);
  text_add(&body->out, inside.bytes);
  add_code(&body->out, body->indent, "}");
}

static void print_steps(struct body *body) {
  const struct program *program = &body->kernel->program;
  text_add(&body->out, body->kernel->plan.marches ? "\n  do {\n" : "");
  for (int s = 1; s < program->steps.count; s++) {
    if (program->steps.items[s].barrier_before)
      add_code(&body->out, body->indent, "__syncthreads();");
    if (program->steps.items[s].statements.count)
      print_loop(body, program->steps.items[s].statements);
  }
  if (body->kernel->plan.marches)
    text_printf(&body->out, "%s%s  } while (tile.climb());\n", body->slides.length ? "\n" : "",
                text_string(&body->slides));
}

const char *emit_cuda_body(struct arena *arena, const struct compiled *kernel) {
  struct body body = {.arena = arena,
                      .kernel = kernel,
                      .out.arena = arena,
                      .indent = kernel->plan.marches ? 2 * INDENT : INDENT,
                      .windows.arena = arena,
                      .slides.arena = arena,
                      .occupants = NEW(arena, const struct value *, kernel->program.demands.storages)};
  print_steps(&body);

  const char *definitions[MENTIONS_PLACE + 1] = {[MENTIONS_CELLS + AXIS_X] = "nx = args.td_domain.nx",
                                                 [MENTIONS_CELLS + AXIS_Y] = "ny = args.td_domain.ny",
                                                 [MENTIONS_CELLS + AXIS_Z] = "nz = args.td_domain.nz"};
  definitions[row_axis(&kernel->options)] = index_from(arena, row_axis(&kernel->options), "row");
  if (kernel->plan.marches)
    definitions[column_axis(&kernel->options)] = index_from(arena, column_axis(&kernel->options), "column");
  struct text whole = {.arena = arena};
  text_printf(&whole, "  %s%s_tile tile(args.td_domain);\n", kernel->plan.marches ? "" : "const ", kernel->name);
  declare_mentioned(&whole, INDENT, body.mentioned, definitions);

  struct printer printer = {.text.arena = arena, .kernel = kernel};
  const struct values uniform = kernel->program.steps.items[0].statements;
  for (int n = 0; n < uniform.count; n++)
    print_binding(&printer, uniform.items[n], &whole, INDENT);
  text_printf(&whole, "%s%s", text_string(&body.windows), text_string(&body.out));
  return text_string(&whole);
}
