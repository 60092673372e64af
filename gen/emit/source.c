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
  const int buffers = kernel->plan.buffer_count;
  add_comment(&out, 0,
              arena_printf(arena, "%s: computes %s%s%s, in %d flop%s a point.", kernel->name, written.bytes,
                           read.length ? " from " : "", text_string(&read), demands->flops, plural(demands->flops)));
  if (kernel->plan.schedule == SCHEDULE_INLINE)
    add_comment(&out, 0, "Inline schedule: each point computes all that it needs from the inputs.");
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

static const char *upper_case(struct arena *arena, const char *name) {
  char *upper = arena_string(arena, name, strlen(name));
  for (char *c = upper; *c; c++)
    if (*c >= 'a' && *c <= 'z')
      *c = (char)(*c - 'a' + 'A');
  return upper;
}

// The members of the kernel's parameters, and in the same order what the launcher gives them.
struct parameters {
  struct text members, values;
};

static void add_parameter(struct parameters *parameters, const char *type, const char *name, const char *value) {
  text_printf(&parameters->members, "  %s %s;\n", type, name);
  text_printf(&parameters->values, "      %s,\n", value);
}

static void add_scalar(struct parameters *parameters, const struct compiled *kernel, const char *name,
                       const char *owner) {
  const char *format = kernel->options.for_cpu ? "(%s)%s%s" : "%s(%s%s)";
  add_parameter(parameters, real_type(kernel), name,
                arena_printf(parameters->values.arena, format, real_type(kernel), owner, name));
}

static struct parameters list_parameters(struct arena *arena, const struct compiled *kernel) {
  struct parameters parameters = {.members.arena = arena, .values.arena = arena};
  const bool cpu = kernel->options.for_cpu;
  const char *real = real_type(kernel), *unit = kernel->options.layout[0] == 'z' ? "" : ", td::columns_adjacent";
  for (int n = 0; n < kernel->interface.geometry.count; n++) {
    const struct input *part = kernel->interface.geometry.items[n];
    if (same_location(part->location, NOWHERE))
      add_scalar(&parameters, kernel, part->name, "call.");
    else
      add_parameter(&parameters, cpu ? "td_array" : arena_printf(arena, "td::input<%s>", real), part->name,
                    arena_printf(arena, cpu ? "td_array_of_profile(&call, TD_%s)" : "{call, TD_%s}",
                                 upper_case(arena, part->name)));
  }
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const char *member = member_identifier(arena, argument->name), *kind = is_written(argument) ? "output" : "input";
    if (argument->role == TD_SCALAR)
      add_scalar(&parameters, kernel, member, "args->");
    else
      add_parameter(&parameters, cpu ? "td_array" : arena_printf(arena, "td::%s<%s%s>", kind, real, unit), member,
                    arena_printf(arena, cpu ? "td_array_of(&call, &args->%s)" : "{call, args->%s}", member));
  }
  return parameters;
}

static const char *list_arguments(struct arena *arena, const struct compiled *kernel) {
  static const char *const roles[] = {[TD_INPUT] = "TD_INPUT",
                                      [TD_POINT_INPUT] = "TD_POINT_INPUT",
                                      [TD_OUTPUT] = "TD_OUTPUT",
                                      [TD_IN_PLACE] = "TD_IN_PLACE",
                                      [TD_SCALAR] = "TD_SCALAR"};
  struct text rows = {.arena = arena};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    text_printf(&rows, "    {\"%s\", \"%s\", %s, offsetof(%s_args, %s)},\n", argument->name, argument->location.on,
                roles[argument->role], kernel->name, member_identifier(arena, argument->name));
  }
  return text_string(&rows);
}

static const char *list_uses(struct arena *arena, unsigned uses) {
  static const char *const names[] = {"TD_USES_HEIGHTS", "TD_USES_DX", "TD_USES_DY", "TD_USES_COLUMN_INDEX"};
  struct text list = {.arena = arena};
  for (int bit = 0; bit < COUNT_OF(names); bit++)
    if (uses & 1U << bit)
      text_add_item(&list, " | ", names[bit]);
  return uses ? list.bytes : "0";
}

static const char *tile_type(struct arena *arena, const struct compiled *kernel) {
  static const char *const column_kinds[] = {"centers", "faces", "periodic", "flat"};
  const struct plan *plan = &kernel->plan;
  const char *shape = arena_printf(arena, "/*threads*/ %d, /*slots*/ %d, /*below*/ %d", plan->threads, plan->slots,
                                   kernel->program.below);
  if (plan->marches)
    return arena_printf(arena, "td::march<%s>", shape);
  return arena_printf(arena, "td::tile<%s, /*above*/ %d, td::%s>", shape, kernel->program.above,
                      column_kinds[plan->columns]);
}

// A march has no barrier to hold its loads together. Unless it is told that one block to a multiprocessor will do, the
// assembler saves registers by issuing them one by one.
static const char *launch_bounds(struct arena *arena, const struct plan *plan) {
  return arena_printf(arena, "%d%s", plan->threads, plan->marches ? ", 1" : "");
}

static const char *line_shape(struct arena *arena, const struct compiled *kernel, int lines) {
  const struct program *program = &kernel->program;
  return arena_printf(arena,
                      "    .along = %s, .longest = %d, .below = %d, .above = %d, .margin = %d,\n"
                      "    .lines = %d, .size = sizeof(%s), .faces = %s, .periodic = %s,\n",
                      kernel->plan.marches ? "TD_COLUMN" : "TD_LEVEL", kernel->plan.threads * kernel->plan.slots,
                      program->below, program->above, program->demands.margin, lines, real_type(kernel),
                      kernel->plan.columns == COLUMN_FACES ? "true" : "false",
                      kernel->graph.periodic[AXIS_Z] && kernel->plan.columns != COLUMN_FLAT ? "true" : "false");
}

static const char *runtime_info(struct arena *arena, const struct compiled *kernel) {
  const bool cpu = kernel->options.for_cpu;
  const char *name = kernel->name;
  struct text out = {.arena = arena};
  fill_template(
      &out, "info.in",
      (struct blank[]){
          {"name", name},
          {"arguments", list_arguments(arena, kernel)},
          {"argument_count", arena_printf(arena, "%d", kernel->interface.arguments.count)},
          {"precision", kernel->options.arithmetic.single ? "TD_F32" : "TD_F64"},
          {"memory", cpu ? "TD_HOST" : "TD_KERNEL_MEMORY"},
          {"layout", kernel->options.layout},
          {"domain", kernel->interface.domain.on},
          {"topology", kernel->interface.topology},
          {"least_nz", arena_printf(arena, "%d", kernel->walls.least_cells[AXIS_Z])},
          {"uses", list_uses(arena, kernel->interface.uses)},
          {"call", cpu ? arena_printf(arena, "%s_call", name)
                       : arena_printf(arena, "td::call_untyped<%s_args, %s>", name, function_identifier(arena, name))},
          {0},
      });
  return text_string(&out);
}

static void add_kernel(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  const bool cpu = kernel->options.for_cpu;
  const struct parameters parameters = list_parameters(arena, kernel);
  int lines = 0;
  const char *body = cpu ? emit_c_body(arena, kernel, &lines) : emit_cuda_body(arena, kernel);
  fill_template(out, cpu ? "kernel.c.in" : "kernel.cu.in",
                (struct blank[]){
                    {"name", kernel->name},
                    {"function", function_identifier(arena, kernel->name)},
                    {"description", describe_kernel(arena, kernel)},
                    {"shape", cpu ? line_shape(arena, kernel, lines) : tile_type(arena, kernel)},
                    {"bounds", launch_bounds(arena, &kernel->plan)},
                    {"members", parameters.members.bytes},
                    {"values", parameters.values.bytes},
                    {"body", body},
                    {"info", runtime_info(arena, kernel)},
                    {0},
                });
}

static void undefine(struct text *out, struct map *done, const char *identifier) {
  if (!identifier || !may_be_macro(identifier) || map_find_name(done, identifier))
    return;
  *map_at_name(done, identifier) = out;
  text_printf(out, "%s#undef %s\n",
              out->length ? "" : "\n// The script's names, which system headers may have taken.\n", identifier);
}

static const char *list_undefines(struct arena *arena, const struct compilation *compilation) {
  struct text out = {.arena = arena};
  struct map done = {.arena = arena};
  for (int k = 0; k < compilation->kernels.count; k++) {
    const struct compiled *kernel = &compilation->kernels.items[k];
    undefine(&out, &done, kernel->name);
    for (int n = 0; n < kernel->interface.arguments.count; n++)
      undefine(&out, &done, kernel->interface.arguments.items[n].name);
    for (int n = 0; n < kernel->program.values.count; n++)
      undefine(&out, &done, kernel->program.values.items[n]->name);
  }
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
    add_kernel(&out, &compilation->kernels.items[n]);
  return text_string(&out);
}
