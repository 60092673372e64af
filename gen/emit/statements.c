// The statements and comments that are the same in CUDA and in C.
#include "emit/emit.h"

enum { MOST_NAMED = 6 };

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

const char *describe_step(struct arena *arena, const struct compiled *kernel, struct values statements) {
  const char *readers = kernel->plan.marches ? "the slots above" : "the neighbouring slots";
  const char *shared = list_names(arena, statements, VALUE_PUT), *stored = list_names(arena, statements, VALUE_STORE);
  if (statements.items[0]->kind == VALUE_LOAD)
    return "Issue the loads together.";
  if (shared && stored)
    return arena_printf(arena, "Store %s, and share %s with %s.", stored, shared, readers);
  if (shared)
    return arena_printf(arena, "Share %s with %s.", shared, readers);
  return stored ? arena_printf(arena, "Store %s.", stored) : "Keep what later steps need.";
}

void end_statement(struct printer *printer, struct text *out, int indent) {
  text_add(&printer->text, ";");
  add_code(out, indent, printer->text.bytes);
  printer->text.length = 0;
}

void print_binding(struct printer *printer, const struct value *value, struct text *out, int indent) {
  struct text *line = &printer->text;
  if (value->kind == VALUE_PUT) {
    print_definition(printer, value);
    text_add(line, " = ");
    print_operand(printer, value->args[0], BINDS_CHOICE);
  } else {
    if (is_carried(value))
      text_printf(line, "%s[s] = ", value->name);
    else
      text_printf(line, "const %s %s = ", value->is_test ? "bool" : real_type(printer->kernel), value->name);
    print_definition(printer, value);
  }
  end_statement(printer, out, indent);
}

void declare_mentioned(struct text *out, int indent, unsigned mentioned,
                       const char *const definitions[MENTIONS_PLACE + 1]) {
  struct text list = {.arena = out->arena};
  for (int bit = 0; bit <= MENTIONS_PLACE; bit++)
    if (definitions[bit] && (mentioned & 1U << bit))
      text_add_item(&list, ", ", definitions[bit]);
  if (list.length)
    text_printf(out, "%*sconst int %s;\n", indent, "", list.bytes);
}
