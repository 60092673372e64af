// Prints a kernel's td_kernel, which tells the runtime what to check, and the function that a host calls.
#include "emit/emit.h"
#include "kernel/formats.h"
#include "kernel/identifiers.h"

const char *arguments_type(struct arena *arena, const struct compiled *kernel) {
  return kernel->whole_name ? arena_printf(arena, "%s_fields", kernel->whole_name)
                            : arena_printf(arena, "%s_args", kernel->name);
}

const char *list_halo(struct arena *arena, const int halo[AXIS_COUNT][2]) {
  struct text list = {.arena = arena};
  bool has_one = false;
  FOR_EACH_AXIS (axis) {
    has_one |= halo[axis][SIDE_LOW] || halo[axis][SIDE_HIGH];
    text_add_item(&list, ", ", arena_printf(arena, "{%d, %d}", halo[axis][SIDE_LOW], halo[axis][SIDE_HIGH]));
  }
  return has_one ? arena_printf(arena, "{%s}", list.bytes) : "TD_NO_HALO";
}

const char *list_format(struct arena *arena, const struct graph *graph, struct format format, bool has_any_strides) {
  struct text places = {.arena = arena};
  for (int n = 0; n < format.rank; n++)
    text_add_item(&places, ", ",
                  arena_printf(arena, "%d", place_among(graph->used_dimensions, format.dimensions[n]->number)));
  const char *type = element_enumerator(element_type(format.type, graph->is_single));
  return format.rank ? arena_printf(arena, "%s, %d, {%s}, %s", type, format.rank, places.bytes, truth(has_any_strides))
                     : arena_printf(arena, "%s, TD_NO_DIMENSIONS", type);
}

static const char *emit_dimensions(struct arena *arena, const struct compiled *kernel) {
  struct text rows = {.arena = arena};
  FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
    const struct dimension *dimension = kernel->graph.dimensions[number];
    text_printf(&rows, "    {\"%s\", %s},\n", dimension->name,
                dimension->size == TD_ANY_SIZE ? "TD_ANY_SIZE" : arena_printf(arena, "%d", dimension->size));
  }
  return rows.length ? arena_printf(arena, "static const td_dimension td_%s_dimensions[] = {\n%s};\n\n", kernel->name,
                                    rows.bytes)
                     : "";
}

static const char *list_least(struct arena *arena, const struct compiled *kernel) {
  struct text list = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    text_add_item(&list, ", ",
                  arena_printf(arena, "%d", kernel->interface.has_axis[axis] ? kernel->walls.least_cells[axis] : 0));
  }
  return list.bytes;
}

static const char *list_least_for(struct arena *arena, const struct walls *walls) {
  struct text list = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    text_add_item(&list, ", ", walls->least_for[axis] ? c_string(arena, walls->least_for[axis]) : "NULL");
  }
  return list.bytes;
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
    text_printf(&rows, "    {\"%s\", \"%s\", %s, offsetof(%s, %s), %s, %s},\n", argument->name, argument->location.on,
                roles[argument->role], arguments_type(arena, kernel), member_identifier(arena, argument->name),
                list_halo(arena, argument->halo),
                list_format(arena, &kernel->graph, argument->format, is_strided(kernel, argument->name)));
  }
  return text_string(&rows);
}

static const char *list_uses(struct arena *arena, unsigned uses) {
  static const char *const names[] = {"TD_USES_HEIGHTS", "TD_USES_DX",     "TD_USES_DY",        "TD_USES_COLUMN_INDEX",
                                      "TD_USES_TOTALS",  "TD_USES_CHECKS", "TD_USES_BOTTOM_UP", "TD_USES_TOP_DOWN"};
  struct text list = {.arena = arena};
  for (int bit = 0; bit < COUNT_OF(names); bit++)
    if (uses & 1U << bit)
      text_add_item(&list, " | ", names[bit]);
  return uses ? list.bytes : "0";
}

static void add_borders(struct text *out, const struct compiled *kernel) {
  text_printf(
      out,
      "// What it reads of other ranks' parts, by the width along x and y.\nstatic const td_border %s_borders[] = {",
      kernel->name);
  for (int n = 0; n < kernel->distribution->borders.count; n++) {
    const td_border *border = &kernel->distribution->borders.items[n];
    text_printf(out, "\n    {/*%s*/ %d, {%d, %d}},", kernel->interface.arguments.items[border->argument].name,
                border->argument, border->width[AXIS_X], border->width[AXIS_Y]);
  }
  text_add(out, "\n};\n\n");
}

static void add_reductions(struct text *out, const struct compiled *kernel) {
  text_printf(out, "static const td_reduction %s_reductions[] = {", kernel->name);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const struct output *output = is_written(argument) ? &kernel->graph.outputs[argument->output] : NULL;
    if (output && output->total)
      text_printf(out, "\n    {/*%s*/ %d, %s, \"%s\"},", argument->name, n, total_name(output->total),
                  output->node->location.on);
  }
  text_add(out, "\n};\n\n");
}

// One type for each size that the borders' elements have.
static const char *border_types(struct arena *arena, const struct compiled *kernel) {
  struct text list = {.arena = arena};
  for (int n = 0, sizes = 0; n < kernel->distribution->borders.count; n++) {
    const char *field = kernel->interface.arguments.items[kernel->distribution->borders.items[n].argument].name;
    if (!(sizes & item_size(kernel, field)))
      text_add_item(&list, ", ", item_name(kernel, field));
    sizes |= item_size(kernel, field);
  }
  return list.bytes;
}

static const char *emit_distribution(struct arena *arena, const struct compiled *kernel) {
  const struct distribution *distribution = kernel->distribution;
  const int borders = distribution->borders.count, totals = kernel->interface.totals;
  struct text out = {.arena = arena};
  if (borders)
    add_borders(&out, kernel);
  if (totals)
    add_reductions(&out, kernel);
  text_printf(&out,
              "static const td_distribution %s_distribution = {\n    /*margin*/ {%d, %d}, %s, %d, %s, %d, %s,\n};\n\n",
              kernel->name, distribution->margin[AXIS_X], distribution->margin[AXIS_Y],
              borders ? arena_printf(arena, "%s_borders", kernel->name) : "NULL", borders,
              totals ? arena_printf(arena, "%s_reductions", kernel->name) : "NULL", totals,
              borders && kernel->options.target->has_blocks
                  ? arena_printf(arena, "td::copy_border<%s>", border_types(arena, kernel))
                  : "NULL");
  return text_string(&out);
}

const char *emit_info(struct arena *arena, const struct compiled *kernel) {
  const struct interface *interface = &kernel->interface;
  const bool is_distributed = kernel->distribution && !kernel->whole_name;
  const int dimensions = count_of(kernel->graph.used_dimensions);
  struct text out = {.arena = arena};
  fill_template(&out, "info.in",
                (struct blank[]){
                    {"name", kernel->name},
                    {"public_name", kernel->public_name ? kernel->public_name : kernel->name},
                    {"tables", arena_printf(arena, "%s%s", emit_dimensions(arena, kernel),
                                            is_distributed ? emit_distribution(arena, kernel) : "")},
                    {"dimensions",
                     dimensions ? arena_printf(arena, "td_%s_dimensions, %d", kernel->name, dimensions) : "NULL, 0"},
                    {"distribution", is_distributed ? arena_printf(arena, "&%s_distribution", kernel->name) : "NULL"},
                    {"args", arguments_type(arena, kernel)},
                    {"arguments", list_arguments(arena, kernel)},
                    {"argument_count", arena_printf(arena, "%d", interface->arguments.count)},
                    {"precision", kernel->options.arithmetic.single ? "TD_F32" : "TD_F64"},
                    {"memory", kernel->options.target->memory},
                    {"layout", kernel->options.layout},
                    {"domain", interface->domain.on},
                    {"topology", interface->topology},
                    {"least", list_least(arena, kernel)},
                    {"least_for", list_least_for(arena, &kernel->walls)},
                    {"uses", list_uses(arena, interface->uses | (kernel->checker ? TD_USES_CHECKS : 0))},
                    {0},
                });
  if (!kernel->public_name)
    fill_template(
        &out, "function.in",
        (struct blank[]){{"name", kernel->name}, {"function", function_identifier(arena, kernel->name)}, {0}});
  return text_string(&out);
}
