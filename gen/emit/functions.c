// Prints the functions that a file's kernels call, each before its first caller. Launches share one whose text is the
// same. Of several that want one name, the first keeps it, and that of a later kernel has the kernel's name added.
#include "emit/emit.h"
#include "kernel/identifiers.h"

struct library {
  struct text *out;
  const char *prefix;
  const struct compiled *kernel, *launch; // whose statements are being read
  struct map seen;                        // by the address of a definition
  struct map names;                       // by a function's stem and text
  struct map owners;                      // by name: the kernel that first had it
};

static const char *free_name(struct library *library, const char *stem) {
  struct arena *arena = library->out->arena;
  char *wish = arena_printf(arena, "%s%s", library->prefix, stem);
  for (char *c = wish; *c; c++) // an operator's name may be any text
    *c = (char)(is_word_character(*c) ? *c : '_');
  const struct compiled *owner = map_find_name(&library->owners, wish);
  if (owner && owner != library->kernel)
    wish = arena_printf(arena, "%s_in_%s", wish, library->kernel->name);
  const char *name = wish;
  for (int n = 2; map_find_name(&library->owners, name); n++)
    name = ends_in_digit(wish) ? arena_printf(arena, "%s_version%d", wish, n) : numbered_identifier(arena, wish, n);
  *map_at_name(&library->owners, name) = (void *)library->kernel;
  return name;
}

static void add_called(struct library *library, struct statements statements);

static void add_function(struct library *library, const struct definition *definition) {
  struct arena *arena = library->out->arena;
  const struct compiled *launch = library->launch;
  void **seen = map_at_pointer(&library->seen, definition);
  if (*seen)
    return;
  *seen = library;
  add_called(library, definition->body);
  const char *type = emit_expression(arena, launch, definition->type),
             *parameters = emit_expression(arena, launch, definition->parameters),
             *body = emit_statements(arena, launch, definition->body, true, INDENT);
  const char **name = (const char **)map_at_name(
      &library->names, arena_printf(arena, "%s %s(%s) %s", type, definition->stem, parameters, body));
  if (!*name) {
    *name = free_name(library, definition->stem);
    text_add(library->out, "\n");
    add_code(library->out, 0,
             arena_printf(arena, "%s %s %s(%s) {",
                          launch->options.target->language == LANGUAGE_C ? "TD_ALWAYS" : "static TD_INLINE", type,
                          *name, *parameters ? parameters : "void"));
    text_printf(library->out, "%s}\n", body);
  }
  definition->name->word = *name;
}

static void add_called_in(struct library *library, const struct expression *expression) {
  for (int n = 0; expression && n < expression->count; n++)
    add_called_in(library, expression->operands[n]);
  if (expression && expression->definition)
    add_function(library, expression->definition);
}

static void add_called(struct library *library, struct statements statements) {
  for (int n = 0; n < statements.count; n++) {
    add_called_in(library, statements.items[n].from);
    add_called(library, statements.items[n].body);
    add_called(library, statements.items[n].otherwise);
  }
}

static bool has_prefixed_name(struct values values) {
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->name && starts_with(values.items[n]->name, "fn_"))
      return true;
  return false;
}

// Whether a name that comes from the script could be taken for that of a function.
static bool takes_prefix(const struct compiled *kernel) {
  bool takes = equal(kernel->name, "fn") || starts_with(kernel->name, "fn_");
  for (int n = 0; n < launch_count(kernel); n++) {
    const struct program *program = &first_launch(kernel)[n].program;
    takes |= has_prefixed_name(program->values);
    for (int f = 0; f < program->functions.count; f++)
      takes |= has_prefixed_name(program->functions.items[f]->parameters) ||
               has_prefixed_name(program->functions.items[f]->body) ||
               has_prefixed_name(program->functions.items[f]->pointers);
  }
  return takes;
}

void add_functions(struct text *out, const struct compiled *kernels, int count) {
  struct arena *arena = out->arena;
  struct library library = {out, "fn_", .seen.arena = arena, .names.arena = arena, .owners.arena = arena};
  for (int k = 0; k < count; k++)
    library.prefix = takes_prefix(&kernels[k]) ? "td_fn_" : library.prefix;
  for (library.kernel = kernels; library.kernel < kernels + count; library.kernel++) {
    for (int n = 0; n < launch_count(library.kernel); n++) {
      library.launch = &first_launch(library.kernel)[n];
      add_called(&library, library.launch->code.body);
    }
  }
}
