// Prints one launch: its tile, its parameters, the function that computes it, and the one that starts that.
#include "emit/emit.h"
#include "kernel/identifiers.h"

static bool is_c(const struct compiled *kernel) { return kernel->options.target->language == LANGUAGE_C; }

const char *range_of(struct arena *arena, const struct compiled *kernel) {
  return is_traced(&kernel->options) && !is_c(kernel) ? arena_printf(arena, "  TD_NVTX_RANGE(\"%s\");\n", kernel->name)
                                                      : "";
}

static const char *list_totals(struct arena *arena, const struct compiled *kernel) {
  struct text rows = {.arena = arena};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const enum total total = is_written(argument) ? kernel->graph.outputs[argument->output].total : TOTAL_NONE;
    const bool is_slice = argument->format.rank || !same_location(argument->location, NOWHERE);
    if (total)
      text_add_item(&rows, ", ",
                    arena_printf(arena, "{%s, &%s%s}", total_name(total), is_slice ? "" : "args->",
                                 is_slice ? slice_name(arena, argument) : member_identifier(arena, argument->name)));
  }
  return text_string(&rows);
}

static bool takes_turns(const struct compiled *kernel) {
  return kernel->interface.dimensions && !deals_indices(kernel);
}

// The arguments that opening and closing the totals have in common.
static const char *totals_call(struct arena *arena, const struct compiled *kernel, const char *verb) {
  return arena_printf(arena,
                      is_c(kernel) ? "td_%s_totals(call, outputs, %d" : "td::%s_totals(call, outputs, %d, stream", verb,
                      kernel->interface.totals);
}

static void add_check(struct text *out, int indent, const char *call) {
  add_code(out, indent, arena_printf(out->arena, "if ((status = %s) != TD_OK)", call));
  add_code(out, indent + INDENT, "return status;");
}

static void add_preparations(struct text *out, int indent, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  text_add(out, emit_statements(arena, kernel, kernel->code.slices, false, indent));
  if (kernel->interface.totals) {
    add_code(out, indent, arena_printf(arena, "td_total_output outputs[] = {%s};", list_totals(arena, kernel)));
    add_check(out, indent, arena_printf(arena, "%s)", totals_call(arena, kernel, "open")));
  }
  text_add(out, emit_statements(arena, kernel, kernel->code.setup, false, indent));
}

static void add_start(struct text *out, int indent, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  if (kernel->code.scalars.count) {
    add_code(out, indent, arena_printf(arena, "td::work_out<%s_params>(params, [](auto &args) {", kernel->name));
    text_add(out, emit_statements(arena, kernel, kernel->code.launcher, true, indent + INDENT));
    add_code(out, indent, "});");
  }
  const char *last = arena_printf(arena, "%s, %sparams)", emit_expression(arena, kernel, kernel->code.launch),
                                  is_c(kernel) ? "&" : "");
  if (kernel->interface.totals) {
    add_code(out, indent, "if (!call->empty)");
    add_code(out, indent + INDENT, arena_printf(arena, "status = %s;", last));
    last = arena_printf(arena, "%s, status)", totals_call(arena, kernel, "close"));
  }
  add_code(out, indent, arena_printf(arena, takes_turns(kernel) ? "status = %s;" : "return %s;", last));
}

// The body of the launcher, whose call has been checked. If there is nothing to prepare, it is one statement.
static const char *emit_work(struct arena *arena, const struct compiled *kernel, struct items values) {
  const bool checks_arithmetic = is_c(kernel) && kernel->options.arithmetic.reproducible;
  const int indent = takes_turns(kernel) ? 2 * INDENT : INDENT;
  const struct code *code = &kernel->code;
  struct text out = {.arena = arena};
  if (!is_c(kernel) && !code->setup.count && !code->scalars.count && !kernel->interface.totals) {
    add_list(&out, INDENT, arena_printf(arena, "return %s, {", emit_expression(arena, kernel, code->launch)), values,
             "});");
    return out.bytes;
  }
  if (checks_arithmetic || kernel->interface.totals || takes_turns(kernel))
    add_code(&out, INDENT, "td_status status;");
  if (checks_arithmetic)
    add_check(&out, INDENT, "td_check_arithmetic(call->kernel)");
  text_add(&out, takes_turns(kernel) ? "  do { // for each index of the outputs\n" : "");
  add_preparations(&out, indent, kernel);
  add_list(&out, indent,
           arena_printf(arena, "%s%s%s_params params = {", code->scalars.count ? "" : "const ",
                        is_c(kernel) ? "struct " : "", kernel->name),
           values, "};");
  add_start(&out, indent, kernel);
  text_add(&out, takes_turns(kernel) ? "  } while (status == TD_OK && td_next_index(call));\n  return status;\n" : "");
  return out.bytes;
}

// The members of the parameters that have one type, which share a declaration unless they are pointers.
struct group {
  const char *type;
  struct items names, values;
};

struct parameters {
  struct text members;
  struct items values;
};

static struct parameters list_parameters(struct arena *arena, const struct compiled *kernel) {
  const struct code *code = &kernel->code;
  struct map by_type = {.arena = arena};
  LIST(struct group *) groups = {0};
  for (int n = 0; n < code->members.count; n++) {
    const char *type = emit_expression(arena, kernel, code->members.items[n].type);
    const char *name = declared_by(code->members.items[n].to)->name;
    struct group **group = (struct group **)map_at_name(&by_type, type);
    if (!*group || ends_with(type, "*")) {
      *group = arena_copy(arena, &(struct group){.type = type}, sizeof **group);
      PUSH(arena, &groups, *group);
    }
    PUSH(arena, &(*group)->names, (struct item){name, name});
    PUSH(arena, &(*group)->values, (struct item){emit_expression(arena, kernel, code->values.items[n]), name});
  }
  struct parameters all = {.members.arena = arena};
  if (code->domain)
    PUSH(arena, &all.values, (struct item){"{}", ""});
  for (int n = 0; n < groups.count; n++) {
    const struct group *group = groups.items[n];
    add_list(&all.members, INDENT, arena_printf(arena, ends_with(group->type, "*") ? "%s" : "%s ", group->type),
             group->names, ";");
    for (int v = 0; v < group->values.count; v++)
      PUSH(arena, &all.values, group->values.items[v]);
  }
  if (code->scalars.count)
    text_printf(&all.members, "  struct {\n%s  } td_scalars; // what the launcher works out\n",
                emit_statements(arena, kernel, code->scalars, true, 2 * INDENT));
  return all;
}

// In CUDA, the line that names the type of the tile. A spelling of several lines has broken itself.
static const char *emit_shape(struct arena *arena, const struct compiled *kernel) {
  const char *shape = emit_expression(arena, kernel, kernel->code.tile);
  const char *line = arena_printf(arena, "using %s_tile = %s;", kernel->name, shape);
  return is_c(kernel) ? shape : strchr(shape, '\n') ? arena_printf(arena, "%s\n", line) : code_lines(arena, 0, line);
}

void add_launch(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  const struct code *code = &kernel->code;
  const struct parameters parameters = list_parameters(arena, kernel);
  const char *heading = arena_printf(
      arena, "static __global__ void __launch_bounds__(%s) %s_kernel(%s%s_params args) {",
      emit_expression(arena, kernel, code->bounds), kernel->name, deals_indices(kernel) ? "" : "const ", kernel->name);
  const char *launcher =
      arena_printf(arena, "static td_status %s_launch(td_call *call, const %s *args, %std_stream stream) {",
                   kernel->name, arguments_type(arena, kernel), is_c(kernel) ? "TD_UNUSED " : "");
  fill_template(out, arena_printf(arena, "kernel%s.in", kernel->options.target->extension),
                (struct blank[]){
                    {"name", kernel->name},
                    {"range", range_of(arena, kernel)},
                    {"description", emit_preamble(arena, kernel)},
                    {"template", code->variants ? arena_printf(arena, "template <%s>\n", code->variants) : ""},
                    {"mark", kernel->options.arithmetic.reproducible ? "TD_REPRODUCIBLE\n" : ""},
                    {"tile", code->tile_type},
                    {"shape", emit_shape(arena, kernel)},
                    {"domain", emit_expression(arena, kernel, code->domain)},
                    {"members", parameters.members.bytes},
                    {"heading", code_lines(arena, 0, heading)},
                    {"body", emit_statements(arena, kernel, code->body, true, INDENT)},
                    {"launcher", code_lines(arena, 0, launcher)},
                    {"work", emit_work(arena, kernel, parameters.values)},
                    {"info", emit_info(arena, kernel)},
                    {0},
                });
}
