// The comments that say what a file computes: the script's lines, and before each kernel its own statement, its
// options, its fields, its cost and its schedule.
#include "emit/emit.h"
#include "kernel/identifiers.h"
#include "plan/cost.h"

enum { LONGEST_QUOTE = 200 };

static void add_row(struct text *out, const char *heading, const char *text) {
  if (*text)
    add_hanging_comment(out, 0, arena_printf(out->arena, "%-10s", heading), text);
}

// A temporary is written over all of a part's grid.
static struct argument in_whole_grid(const struct compiled *kernel, struct argument argument) {
  FOR_EACH_AXIS (axis) {
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH && argument.location.on[axis] != '-'; side++)
      argument.halo[axis][side] += kernel->growth[axis][side];
  }
  return argument;
}

// Such as " (ccc, f32; halo: 2 west)", or " (scalar)".
static const char *describe_kind(struct arena *arena, const struct compiled *kernel, struct argument argument) {
  if (argument.role == TD_SCALAR)
    return " (scalar)";
  argument = in_whole_grid(kernel, argument);
  return arena_printf(arena, " (%s%s%s%s%s%s)", argument.location.on, argument.format.rank ? ", " : "",
                      list_dimensions(arena, argument.format), argument.format.type ? ", " : "",
                      argument.format.type ? stored_type_name(argument.format.type) : "",
                      describe_halo(arena, kernel, &argument));
}

// "K, w (ccf), q (ccc; halo: 2 west), dt (scalar)"
static struct items list_arguments(struct arena *arena, const struct compiled *kernel, bool read, bool written) {
  struct strings kinds = {0};
  struct map names = {.arena = arena}; // by kind
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (is_read(argument) != read || is_written(argument) != written)
      continue;
    const char *kind = describe_kind(arena, kernel, *argument);
    struct strings **alike = (struct strings **)map_at_name(&names, kind);
    if (!*alike) {
      *alike = NEW(arena, struct strings, 1);
      PUSH(arena, &kinds, kind);
    }
    PUSH(arena, *alike, argument->name);
  }
  struct items list = {0};
  for (int k = 0; k < kinds.count; k++) {
    const struct strings *alike = map_find_name(&names, kinds.items[k]);
    for (int n = 0; n < alike->count; n++)
      PUSH(arena, &list,
           (struct item){arena_printf(arena, "%s%s", alike->items[n], n + 1 < alike->count ? "" : kinds.items[k]),
                         alike->items[n]});
  }
  return list;
}

// The list is laid out as code is, and the start of a comment then takes the place of each line's margin.
static void add_list_row(struct text *out, const char *heading, struct items list) {
  struct text lines = {.arena = out->arena};
  if (list.count)
    add_list(&lines, (int)strlen("// Reads "), "    ", list, "");
  for (const char *line = text_string(&lines); *line; line = next_line(line)) {
    const char *words = line + strspn(line, " ");
    text_printf(out, "// %-10s%.*s", line == lines.bytes ? heading : "", (int)(next_line(line) - words), words);
  }
}

// The script's variables and the fields that stand in the formulas for a launch's outputs.
static struct items list_terms(struct arena *arena, const struct graph *graph) {
  bool *is_read = NEW(arena, bool, graph->nodes.count), *is_output = NEW(arena, bool, graph->nodes.count);
  struct map listed = {.arena = arena};
  struct strings names = {0};
  for (int n = 0; n < graph->output_count; n++)
    is_read[graph->outputs[n].node->id] = is_output[graph->outputs[n].node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const struct node *node = graph->nodes.items[id];
    const char *name = is_output[id] && !node->input ? NULL : declared_name(node);
    if (is_read[id] && name && node->op != OP_CONSTANT && !map_find_name(&listed, name))
      PUSH(arena, &names, *map_at_name(&listed, name) = (void *)name);
    for (int n = 0; is_read[id] && !name && n < node->arg_count; n++)
      is_read[node->args[n]->id] = true;
  }
  sort_strings(names);
  struct items list = {0};
  for (int n = 0; n < names.count; n++)
    PUSH(arena, &list, (struct item){local_identifier(arena, names.items[n]), names.items[n]});
  return list;
}

// A byte that could end or extend a comment, or make the file invalid UTF-8, is shown in hexadecimal, as in <5C>.
static const char *as_plain_text(struct arena *arena, const char *text) {
  struct text plain = {.arena = arena};
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c < ' ' || *c > '~' || *c == '\\' || *c == '?')
      text_printf(&plain, "<%02X>", *c);
    else
      text_add_bytes(&plain, (const char *)c, 1);
  }
  return text_string(&plain);
}

// A line of the script stays one line, so that an edit changes only one.
static void add_quote(struct text *out, struct strings lines) {
  text_add(out, lines.count ? "//\n" : "");
  for (int n = 0; n < lines.count; n++) {
    const char *line = as_plain_text(out->arena, lines.items[n]);
    if (strlen(line) <= LONGEST_QUOTE)
      text_printf(out, "//   %s\n", line);
    else
      add_hanging_comment(out, 0, "    ", line + strspn(line, " "));
  }
}

// Of the operators that the kernels use, each once.
static void add_notes(struct text *out, const struct compilation *compilation) {
  struct strings notes = {0};
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct graph *graph = &compilation->kernels.items[n].written;
    for (int id = 0; id < graph->nodes.count; id++) {
      const struct site *site = graph->nodes.items[id]->site;
      if (site && site->op && site->op->note && !has_string(notes, site->op->note))
        PUSH(out->arena, &notes, site->op->note);
    }
  }
  sort_strings(notes);
  for (int n = 0; n < notes.count; n++) {
    text_add(out, n ? "" : out->length ? "//\n" : "\n");
    add_comment(out, 0, notes.items[n]);
  }
}

const char *emit_script_lines(struct arena *arena, const struct compilation *compilation) {
  struct text out = {.arena = arena}, values = {.arena = arena};
  for (int n = 0; n < compilation->script.option_values.count; n++)
    text_add_item(&values, ", ", as_plain_text(arena, compilation->script.option_values.items[n]));
  if (compilation->quote.lines.count)
    text_printf(&out, "\n// The script's lines that the kernels depend on%s\n",
                compilation->quote.has_gap ? ". Statements that did not run are shown as ..." : ":");
  add_quote(&out, compilation->quote.lines);
  if (values.length) {
    text_add(&out, out.length ? "//\n" : "\n");
    add_hanging_comment(&out, 0, "The script's options: ", values.bytes);
  }
  add_notes(&out, compilation);
  return text_string(&out);
}

// As --set takes them. The file's first lines give the defaults of those that are left out.
static const char *list_options(struct arena *arena, const struct options *options) {
  struct text list = {.arena = arena};
  text_printf(&list, "precision=%s layout=%s", options->arithmetic.single ? "f32" : "f64", layout_text(arena, options));
  FOR_EACH_AXIS (axis) {
    text_printf(&list, " %c=%s", axis_letter(axis),
                options->periodic[axis]   ? "periodic"
                : options->has_halo[axis] ? "halo"
                                          : "bounded");
  }
  text_printf(&list, "%s%s%s%s%s%s%s%s%s", options->is_top_down ? " levels=top_down" : "",
              options->heights_vary ? " heights=field" : "", divides_fast(options->arithmetic) ? " division=fast" : "",
              has_fast_powers(options->arithmetic) ? " power=fast" : "",
              options->arithmetic.reproducible ? " reproducible=true" : "",
              options->accumulates ? " accumulate=true" : "", options->distributed ? " distributed=true" : "",
              options->debug ? " debug=true" : "", options->profile ? " profile=true" : "");
  return list.bytes;
}

static const char *title_of(struct arena *arena, const struct compiled *kernel) {
  return kernel->role == ROLE_VALUE
             ? kernel->name
             : arena_printf(arena, "%s, the %s of %s", kernel->name,
                            kernel->role == ROLE_TANGENT ? "tangent" : "adjoint", kernel->set->kernels[ROLE_VALUE]);
}

static const char *describe_cost(struct arena *arena, struct cost cost) {
  const char *divisions =
      cost.divisions ? arena_printf(arena, ", %d division%s", cost.divisions, plural(cost.divisions)) : "";
  return arena_printf(arena, "%d flop%s%s and at least %d bytes a point: %d full-size array%s read, %d written",
                      cost.flops, plural(cost.flops), divisions, cost.bytes, cost.loads, plural(cost.loads),
                      cost.stores);
}

const char *emit_preamble(struct arena *arena, const struct compiled *kernel) {
  struct text out = {.arena = arena};
  add_comment(&out, 0, title_of(arena, kernel));
  add_quote(&out, kernel->formula);
  text_add(&out, "//\n");
  add_row(&out, "Options", kernel->whole_name ? "" : list_options(arena, &kernel->options));
  if (kernel->options.is_top_down && !kernel->whole_name)
    add_row(&out, "Levels",
            "below, k counts from the top, so k - 1 is above k; in the script, k_c and shifts count upward");
  add_list_row(&out, "Reads", list_arguments(arena, kernel, true, false));
  add_list_row(&out, "Updates", list_arguments(arena, kernel, true, true));
  add_list_row(&out, "Writes", list_arguments(arena, kernel, false, true));
  add_list_row(&out, "From", kernel->whole_name ? list_terms(arena, &kernel->graph) : (struct items){0});
  add_row(&out, "Cost", describe_cost(arena, cost_of(kernel)));
  add_row(&out, "Schedule",
          kernel->parts.count
              ? arena_printf(arena, "%d launches, because %s", kernel->parts.count, kernel->split_reason)
              : arena_printf(arena, "%s, because %s", schedule_word(kernel), kernel->plan.reason));
  return text_string(&out);
}
