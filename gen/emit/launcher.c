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
      text_printf(&rows, "      {%s, &%s%s, NULL},\n", total_name(total), is_slice ? "" : "args->",
                  is_slice ? slice_name(arena, argument) : member_identifier(arena, argument->name));
  }
  return text_string(&rows);
}

// The arguments that opening and closing the totals have in common.
static const char *totals_call(struct arena *arena, const struct compiled *kernel, const char *verb) {
  return arena_printf(
      arena, is_c(kernel) ? "td_%s_totals(&%s_info, outputs, %d" : "td::%s_totals(%s_info, outputs, %d, stream", verb,
      kernel->name, kernel->interface.totals);
}

static const char *before_parameters(struct arena *arena, const struct compiled *kernel) {
  struct text out = {.arena = arena};
  if (is_c(kernel) && kernel->options.arithmetic.reproducible)
    text_printf(&out, "  if ((status = td_check_arithmetic(&%s_info)) != TD_OK)\n    return status;\n", kernel->name);
  text_add(&out, emit_statements(arena, kernel, kernel->code.slices, false, INDENT));
  if (kernel->interface.totals)
    text_printf(&out, "  td_total_output outputs[] = {\n%s  };\n  if ((status = %s)) != TD_OK)\n    return status;\n",
                list_totals(arena, kernel), totals_call(arena, kernel, "open"));
  text_add(&out, emit_statements(arena, kernel, kernel->code.setup, false, INDENT));
  return text_string(&out);
}

static bool takes_turns(const struct compiled *kernel) {
  return kernel->interface.dimensions && !deals_indices(kernel);
}

static const char *after_parameters(struct arena *arena, const struct compiled *kernel) {
  struct text out = {.arena = arena};
  if (kernel->code.scalars.count)
    text_printf(&out, "  td::work_out<%s_params>(params, [](auto &args) {\n%s  });\n", kernel->name,
                emit_statements(arena, kernel, kernel->code.launcher, true, 2 * INDENT));
  const char *launch = emit_expression(arena, kernel, kernel->code.launch);
  const char *ending = takes_turns(kernel) ? "status =" : "return";
  if (!kernel->interface.totals) {
    add_code(&out, INDENT, arena_printf(arena, "%s %s;", ending, launch));
    return out.bytes;
  }
  text_add(&out, "  if (!call.empty)\n");
  add_code(&out, 2 * INDENT, arena_printf(arena, "status = %s;", launch));
  text_printf(&out, "  %s %s, %scall, status);\n", ending, totals_call(arena, kernel, "close"),
              is_c(kernel) ? "&" : "");
  return out.bytes;
}

// All that follows the checks of the call.
static const char *emit_work(struct arena *arena, const struct compiled *kernel, const char *values) {
  const char *work =
      arena_printf(arena, "%s  %s%s%s_params params = {\n%s%s  };\n%s", before_parameters(arena, kernel),
                   kernel->code.scalars.count ? "" : "const ", is_c(kernel) ? "struct " : "", kernel->name,
                   is_c(kernel) ? "" : "      {},\n", values, after_parameters(arena, kernel));
  if (!takes_turns(kernel))
    return work;
  struct text loop = {.arena = arena};
  text_add(&loop, "  do { // for each index of the outputs\n");
  for (const char *line = work; *line; line += strcspn(line, "\n") + 1)
    text_printf(&loop, "  %.*s\n", (int)strcspn(line, "\n"), line);
  text_add(&loop, "  } while (status == TD_OK && td_next_index(&call));\n  return status;\n");
  return loop.bytes;
}

void add_launch(struct text *out, const struct compiled *kernel) {
  struct arena *arena = out->arena;
  const struct code *code = &kernel->code;
  struct text members = {.arena = arena}, values = {.arena = arena};
  text_add(&members, emit_statements(arena, kernel, code->members, false, INDENT));
  for (int n = 0; n < code->values.count; n++)
    text_printf(&values, "      %s,\n", emit_expression(arena, kernel, code->values.items[n]));
  if (code->scalars.count) {
    text_printf(&members, "  struct {\n%s  } td_scalars; // what the launcher works out\n",
                emit_statements(arena, kernel, code->scalars, true, 2 * INDENT));
    text_add(&values, "      {},\n");
  }
  fill_template(out, arena_printf(arena, "kernel%s.in", kernel->options.target->extension),
                (struct blank[]){
                    {"name", kernel->name},
                    {"range", range_of(arena, kernel)},
                    {"args", arguments_type(arena, kernel)},
                    {"description", emit_preamble(arena, kernel)},
                    {"template", code->variants ? arena_printf(arena, "template <%s>\n", code->variants) : ""},
                    {"mark", kernel->options.arithmetic.reproducible ? "TD_REPRODUCIBLE\n" : ""},
                    {"tile", code->tile_type},
                    {"shape", emit_expression(arena, kernel, code->tile)},
                    {"bounds", emit_expression(arena, kernel, code->bounds)},
                    {"types", emit_statements(arena, kernel, code->types, false, INDENT)},
                    {"domain", emit_expression(arena, kernel, code->domain)},
                    {"members", text_string(&members)},
                    {"const", deals_indices(kernel) ? "" : "const "},
                    {"work", emit_work(arena, kernel, text_string(&values))},
                    {"skips", !kernel->interface.totals ? " || call.empty"
                              : takes_turns(kernel)     ? " || call.lacks_indices"
                                                        : ""},
                    {"body", emit_statements(arena, kernel, code->body, true, INDENT)},
                    {"info", emit_info(arena, kernel)},
                    {0},
                });
}
