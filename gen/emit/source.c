// Prints the .cu or .c file: for each kernel, its parameters, the function that computes it, the one that a host calls,
// and its description for the runtime.
#include "emit/emit.h"
#include "plan/identifiers.h"

static const char *plural(int count) { return count == 1 ? "" : "s"; }

static const char *describe_kernel(struct arena *arena, const struct compiled *kernel) {
  struct text read = {.arena = arena}, written = {.arena = arena}, out = {.arena = arena};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (is_read(argument))
      text_add_item(&read, ", ", argument->name);
    if (is_written(argument))
      text_add_item(&written, ", ", argument->name);
  }
  const struct demands *demands = &kernel->program.demands;
  const int buffers = demands->buffers;
  add_comment(&out, 0,
              arena_printf(arena, "%s: computes %s%s%s, in %d flop%s a point.", kernel->name, written.bytes,
                           read.length ? " from " : "", text_string(&read), demands->flops, plural(demands->flops)));
  if (kernel->plan.schedule == SCHEDULE_INLINE)
    add_comment(&out, 0, "Inline schedule: each point computes all that it needs from the inputs.");
  else if (kernel->plan.schedule == SCHEDULE_BOX)
    add_comment(
        &out, 0,
        arena_printf(arena, "Box schedule, with %d points to a thread: %s.", kernel->plan.slots, kernel->plan.reason));
  else if (kernel->plan.schedule == SCHEDULE_SHEET)
    add_comment(&out, 0,
                arena_printf(arena, "Sheet schedule, with %d buffer%s and windows: %s.", buffers, plural(buffers),
                             kernel->plan.reason));
  else if (kernel->plan.owns_columns)
    add_comment(
        &out, 0,
        arena_printf(arena, "Column schedule, with %d buffer%s: %s.", buffers, plural(buffers), kernel->plan.reason));
  else if (kernel->options.for_cpu)
    add_comment(&out, 0,
                arena_printf(arena, "Lines along %c, with %d buffer%s.", axis_letter(line_axis(kernel)), buffers,
                             plural(buffers)));
  else if (kernel->plan.marches)
    add_comment(&out, 0, arena_printf(arena, "March schedule: %d window%s of registers.", buffers, plural(buffers)));
  else if (demands->storages == 0)
    add_comment(&out, 0, "Tile schedule, with no buffers.");
  else
    add_comment(&out, 0,
                arena_printf(arena, "Tile schedule: %d buffer%s, in %d array%s of shared memory.", buffers,
                             plural(buffers), demands->storages, plural(demands->storages)));
  return text_string(&out);
}

static void add_launch(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  const bool cpu = kernel->options.for_cpu, columns = kernel->plan.owns_columns;
  const bool is_box = kernel->plan.schedule == SCHEDULE_BOX;
  struct scratch_use use = {0};
  const char *body =
      !cpu ? emit_cuda_body(arena, kernel) : (columns ? emit_c_columns : emit_c_body)(arena, kernel, &use);
  const struct launcher launcher = describe_launcher(arena, kernel, use);
  fill_template(out, cpu ? "kernel.c.in" : "kernel.cu.in",
                (struct blank[]){
                    {"name", kernel->name},
                    {"function", function_identifier(arena, kernel->name)},
                    {"linkage", kernel->whole_name ? "static " : ""},
                    {"args", arguments_type(arena, kernel)},
                    {"description", describe_kernel(arena, kernel)},
                    {"domain", columns  ? "td::column_domain"
                               : is_box ? "td::box_domain"
                                        : arena_printf(arena, "%s_tile::domain", kernel->name)},
                    {"template", columns  ? "template <bool OnChip>\n"
                                 : is_box ? "template <int Width>\n"
                                          : ""},
                    {"tile", columns ? "chunk" : "tile"},
                    {"shape", launcher.shape},
                    {"bounds", launcher.bounds},
                    {"members", launcher.members},
                    {"values", launcher.values},
                    {"skips", kernel->interface.totals ? "" : " || call.empty"},
                    {"before", launcher.before},
                    {"launch", launcher.launch},
                    {"body", body},
                    {"info", emit_info(arena, kernel)},
                    {0},
                });
}

static void add_parts(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  struct text description = {.arena = arena}, temporaries = {.arena = arena}, parts = {.arena = arena},
              infos = {.arena = arena};
  for (int n = 0; n < kernel->parts.count; n++)
    text_printf(&infos, "extern const td_kernel %s_info;\n", kernel->parts.items[n].name);
  add_comment(
      &description, 0,
      arena_printf(arena, "%s: %d launches, because %s.", kernel->name, kernel->parts.count, kernel->split_reason));
  for (int n = 0; n < kernel->temporaries.count; n++)
    text_printf(&temporaries, "  td_field %s; // \"%s\" temporary\n",
                member_identifier(arena, kernel->temporaries.items[n].name), kernel->temporaries.items[n].location.on);
  fill_template(
      out, "fields.in",
      (struct blank[]){{"name", kernel->name},
                       {"description", description.bytes},
                       {"declarations", infos.bytes},
                       {"members", arena_printf(arena, "%s%s", list_members(arena, kernel), text_string(&temporaries))},
                       {0}});
  for (int n = 0; n < kernel->parts.count; n++) {
    add_launch(out, &kernel->parts.items[n]);
    text_printf(&parts, "    &%s_info,\n", kernel->parts.items[n].name);
  }
  fill_template(out, "parts.in",
                (struct blank[]){{"name", kernel->name},
                                 {"function", function_identifier(arena, kernel->name)},
                                 {"parts", parts.bytes},
                                 {"count", arena_printf(arena, "%d", kernel->parts.count)},
                                 {"info", emit_info(arena, kernel)},
                                 {0}});
}

static void undefine(struct text *out, struct map *done, const char *identifier) {
  if (!identifier || !may_be_macro(identifier) || map_find_name(done, identifier))
    return;
  *map_at_name(done, identifier) = out;
  text_printf(out, "%s#undef %s\n",
              out->length ? "" : "\n// The script's names, which system headers may have taken.\n", identifier);
}

static void undefine_names(struct text *out, struct map *done, const struct compiled *kernel) {
  undefine(out, done, kernel->name);
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    undefine(out, done, kernel->interface.arguments.items[n].name);
  for (int n = 0; n < kernel->program.values.count; n++)
    undefine(out, done, kernel->program.values.items[n]->name);
  for (int n = 0; n < kernel->parts.count; n++)
    undefine_names(out, done, &kernel->parts.items[n]);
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
  return compilation->kernels.items[0].options.for_cpu ? ".c" : ".cu";
}

const char *emit_source(struct arena *arena, const struct compilation *compilation) {
  struct text out = {.arena = arena};
  fill_template(&out, arena_printf(arena, "file%s.in", source_extension(compilation)),
                (struct blank[]){{"banner", banner(arena, compilation)},
                                 {"undefines", list_undefines(arena, compilation)},
                                 {"header", include_header(arena, compilation)},
                                 {0}});
  for (int n = 0; n < compilation->kernels.count; n++)
    (compilation->kernels.items[n].parts.count ? add_parts : add_launch)(&out, &compilation->kernels.items[n]);
  return text_string(&out);
}
