// Prints the .cu or .c file: for each kernel, its parameters, the function that computes it, the one that launches
// that, and its description for the runtime.
#include "emit/emit.h"
#include "kernel/identifiers.h"

static void add_parts(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  struct text temporaries = {.arena = arena}, parts = {.arena = arena}, infos = {.arena = arena},
              table = {.arena = arena};
  for (int n = 0; n < kernel->parts.count; n++)
    text_printf(&infos, "extern const td_kernel %s_info;\n", kernel->parts.items[n].name);
  for (int n = 0; n < kernel->temporaries.count; n++) {
    const struct temporary *temporary = &kernel->temporaries.items[n];
    text_printf(&temporaries, "  %s %s; // \"%s\" %stemporary\n", member_type(temporary->format),
                member_identifier(arena, temporary->name), temporary->location.on,
                describe_format(arena, temporary->format));
    text_printf(&table, "    {/*%s*/ %d, %d, %d},\n", temporary->name, temporary->part, temporary->argument,
                temporary->array);
  }
  fill_template(
      out, "fields.in",
      (struct blank[]){{"name", kernel->name},
                       {"description", emit_preamble(arena, kernel)},
                       {"declarations", infos.bytes},
                       {"members", arena_printf(arena, "%s%s", list_members(arena, kernel), text_string(&temporaries))},
                       {0}});
  for (int n = 0; n < kernel->parts.count; n++) {
    const struct compiled *part = &kernel->parts.items[n];
    add_launch(out, part);
    text_printf(&parts, "    {&%s_info, %s},\n", part->name, list_halo(arena, part->growth));
  }
  fill_template(
      out, "parts.in",
      (struct blank[]){
          {"name", kernel->name},
          {"range", range_of(arena, kernel)},
          {"parts", parts.bytes},
          {"table", table.length ? arena_printf(arena, "static const td_temporary td_%s_temporaries[] = {\n%s};\n",
                                                kernel->name, table.bytes)
                                 : ""},
          {"temporaries", table.length
                              ? arena_printf(arena, "td_%s_temporaries, %d", kernel->name, kernel->temporaries.count)
                              : "NULL, 0"},
          {"count", arena_printf(arena, "%d", kernel->parts.count)},
          {"info", emit_info(arena, kernel)},
          {0}});
}

static void add_kernel(struct text *out, const struct compiled *kernel);

static void add_checked(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  struct text description = {.arena = arena}, causes = {.arena = arena}, call = {.arena = arena};
  const struct compiled *const stages[] = {kernel->runner, kernel->checker};
  for (int n = 0; n < COUNT_OF(stages); n++) {
    fill_template(out, "args.in",
                  (struct blank[]){{"name", stages[n]->name}, {"members", list_members(arena, stages[n])}, {0}});
    add_kernel(out, stages[n]);
  }
  add_comment(&description, 0,
              arena_printf(arena, "%s runs %s, which may blame one of these. If it finds no fault, %s does the work.",
                           kernel->name, kernel->checker->name, kernel->runner->name));
  for (const td_cause *cause = kernel->causes.items; cause < kernel->causes.items + kernel->causes.count; cause++)
    text_printf(&causes, "    {%s, %d, \"%s\", %s},\n", c_string(arena, cause->file), cause->line, cause->location,
                c_string(arena, cause->what));
  const char *checked = arena_printf(arena, "td_call_checked(&%s_info, &%s_info, %s_causes, grid, args, stream)",
                                     kernel->checker->name, kernel->runner->name, kernel->name);
  text_add(&call, range_of(arena, kernel));
  add_code(&call, INDENT,
           kernel->options.target->language == LANGUAGE_C
               ? arena_printf(arena, "return %s;", checked)
               : arena_printf(arena, "return td::report_strays(%s_info, %s);", kernel->name, checked));
  fill_template(out, "checked.in",
                (struct blank[]){{"name", kernel->name},
                                 {"description", description.bytes},
                                 {"causes", causes.bytes},
                                 {"call", call.bytes},
                                 {"info", emit_info(arena, kernel)},
                                 {0}});
}

static void add_kernel(struct text *out, const struct compiled *kernel) {
  (kernel->checker ? add_checked : kernel->parts.count ? add_parts : add_launch)(out, kernel);
}

const char *emit_kernel(struct arena *arena, const struct compiled *kernel) {
  struct text out = {.arena = arena};
  add_functions(&out, kernel, 1);
  add_kernel(&out, kernel);
  return text_string(&out);
}

// The header of C, or those that only some options need in CUDA.
static const char *list_includes(struct arena *arena, const struct compilation *compilation) {
  struct options any = {0};
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct options *options = &compilation->kernels.items[n].options;
    any.debug |= options->debug;
    any.profile |= is_traced(options);
    any.arithmetic.reproducible |= options->arithmetic.reproducible;
    any.distributed |= options->distributed;
  }
  if (compilation->kernels.items[0].options.target->language == LANGUAGE_C)
    return any.arithmetic.reproducible ? "#include <tendril/reproducible.h>\n" : "#include <tendril/cpu.h>\n";
  return arena_printf(arena, "%s%s%s%s", any.distributed ? "#include <tendril/borders.cuh>\n" : "",
                      any.debug ? "#include <tendril/debug.cuh>\n" : "",
                      any.profile ? "#include <tendril/nvtx.cuh>\n" : "",
                      any.arithmetic.reproducible ? "#include <tendril/reproducible.cuh>\n" : "");
}

static void undefine(struct text *out, struct map *done, const char *identifier) {
  if (!identifier || !may_be_macro(identifier) || map_find_name(done, identifier))
    return;
  *map_at_name(done, identifier) = out;
  text_printf(out, "%s#undef %s\n",
              out->length ? "" : "\n// The script's names, which system headers may have taken.\n", identifier);
}

static void undefine_values(struct text *out, struct map *done, struct values values) {
  for (int n = 0; n < values.count; n++)
    undefine(out, done, values.items[n]->name);
}

static void undefine_names(struct text *out, struct map *done, const struct compiled *kernel) {
  undefine(out, done, kernel->name);
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    undefine(out, done, kernel->interface.arguments.items[n].name);
  undefine_values(out, done, kernel->program.values);
  for (int n = 0; n < kernel->program.functions.count; n++) {
    undefine_values(out, done, kernel->program.functions.items[n]->parameters);
    undefine_values(out, done, kernel->program.functions.items[n]->body);
    undefine_values(out, done, kernel->program.functions.items[n]->pointers);
  }
  for (int n = 0; n < kernel->parts.count; n++)
    undefine_names(out, done, &kernel->parts.items[n]);
  if (kernel->checker)
    undefine_names(out, done, kernel->checker);
}

static const char *list_undefines(struct arena *arena, const struct compilation *compilation) {
  struct text out = {.arena = arena};
  struct map done = {.arena = arena};
  for (int n = 0; n < compilation->kernels.count; n++)
    undefine_names(&out, &done, &compilation->kernels.items[n]);
  return text_string(&out);
}

// An #include has no way to quote some file names. Then the header's text stands in for it.
static const char *include_header(struct arena *arena, const struct compilation *compilation) {
  for (const char *c = compilation->stem; *c; c++)
    if (!is_word_character(*c) && !strchr("+-. ", *c))
      return strstr(emit_header(arena, compilation), "#include");
  return arena_printf(arena, "#include \"%s.h\"\n", compilation->stem);
}

const char *source_extension(const struct compilation *compilation) {
  return compilation->kernels.items[0].options.target->extension;
}

// Notes whether some launch holds its values in patches, and whether some launch does not.
static void note_patches(const struct compiled *kernel, bool has[2]) {
  for (int n = 0; n < kernel->parts.count; n++)
    note_patches(&kernel->parts.items[n], has);
  if (kernel->checker) {
    note_patches(kernel->checker, has);
    note_patches(kernel->runner, has);
  } else if (!kernel->parts.count) {
    has[has_patches(&kernel->plan)] = true;
  }
}

const char *emit_source(struct arena *arena, const struct compilation *compilation) {
  struct text out = {.arena = arena};
  bool patches[2] = {0};
  for (int n = 0; n < compilation->kernels.count; n++)
    note_patches(&compilation->kernels.items[n], patches);
  fill_template(&out, arena_printf(arena, "file%s.in", source_extension(compilation)),
                (struct blank[]){{"banner", banner(arena, compilation)},
                                 {"carried", patches[true] ? "; in a sweep it carries them along one axis" : ""},
                                 {"in_patch", patches[true] ? "q(s, 1, 0, 0) is q one point on along x, " : ""},
                                 {"in_tile", patches[false] ? "or q_tile(s, -1) " : ""},
                                 {"includes", list_includes(arena, compilation)},
                                 {"undefines", list_undefines(arena, compilation)},
                                 {"header", include_header(arena, compilation)},
                                 {0}});
  text_add(&out, emit_script_lines(arena, compilation));
  add_functions(&out, compilation->kernels.items, compilation->kernels.count);
  for (int n = 0; n < compilation->kernels.count; n++)
    add_kernel(&out, &compilation->kernels.items[n]);
  return number_lines(arena, text_string(&out),
                      arena_printf(arena, "%s%s", compilation->stem, source_extension(compilation)));
}
