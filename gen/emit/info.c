// Prints a kernel's td_kernel, which tells the runtime what to check, and the function that a host calls.
#include "emit/emit.h"
#include "kernel/formats.h"
#include "kernel/identifiers.h"

const char *arguments_type(struct arena *arena, const struct compiled *kernel) {
  return kernel->whole_name ? arena_printf(arena, "%s_fields", kernel->whole_name)
                            : arena_printf(arena, "%s_args", kernel->name);
}

static bool has_halo(const int halo[AXIS_COUNT][2]) {
  return memcmp(halo, (const int[AXIS_COUNT][2]){{0}}, sizeof(int[AXIS_COUNT][2])) != 0;
}

const char *list_halo(struct arena *arena, const int halo[AXIS_COUNT][2]) {
  struct text list = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    text_add_item(&list, ", ", arena_printf(arena, "{%d, %d}", halo[axis][SIDE_LOW], halo[axis][SIDE_HIGH]));
  }
  return has_halo(halo) ? arena_printf(arena, "{%s}", list.bytes) : "TD_NO_HALO";
}

// The members of a td_argument that follow its type.
static const char *list_dimensions_of(struct arena *arena, const struct compiled *kernel,
                                      const struct argument *argument) {
  const struct format format = argument->format;
  struct text places = {.arena = arena};
  for (int n = 0; n < format.rank; n++)
    text_add_item(&places, ", ",
                  arena_printf(arena, "%d", place_among(kernel->graph.used_dimensions, format.dimensions[n]->number)));
  return format.rank ? arena_printf(arena, ", %d, {%s}, %s", format.rank, places.bytes,
                                    truth(is_strided(kernel, argument->name)))
                     : "";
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

// The enumerator of each role, and the macro for rows that have it.
static const struct {
  const char *enumerator, *rows;
} roles[] = {[TD_INPUT] = {"TD_INPUT", "TD_INPUTS"},
             [TD_POINT_INPUT] = {"TD_POINT_INPUT", "TD_POINT_INPUTS"},
             [TD_OUTPUT] = {"TD_OUTPUT", "TD_OUTPUTS"},
             [TD_IN_PLACE] = {"TD_IN_PLACE", "TD_UPDATES"},
             [TD_SCALAR] = {"TD_SCALAR", "TD_SCALARS"}};

static const char *type_enumerator(const struct compiled *kernel, const struct argument *argument) {
  return element_enumerator(element_type(argument->format.type, kernel->graph.is_single));
}

// Whether one of those macros can describe it.
static bool is_plain(struct arena *arena, const struct argument *argument) {
  return !argument->format.rank && !has_halo(argument->halo) &&
         equal(member_identifier(arena, argument->name), argument->name);
}

static bool are_alike(const struct argument *a, const struct argument *b) {
  return a->role == b->role && same_location(a->location, b->location) && a->format.type == b->format.type;
}

// The rows of the table of arguments, which end the call of a macro. Neighbours that differ only in their names share
// a row.
static const char *list_arguments(struct arena *arena, const struct compiled *kernel) {
  enum { MOST_IN_ROW = 8 };
  const char *args = arguments_type(arena, kernel);
  const struct argument *first = kernel->interface.arguments.items, *end = first + kernel->interface.arguments.count;
  struct text rows = {.arena = arena};
  for (const struct argument *next; first < end; first = next) {
    struct text row = {.arena = arena};
    if (is_plain(arena, first)) {
      const char *location = first->role == TD_SCALAR ? "" : arena_printf(arena, "\"%s\", ", first->location.on);
      text_printf(&row, "%s(%s, %s%s", roles[first->role].rows, args, location, type_enumerator(kernel, first));
      for (next = first; next < end && next - first < MOST_IN_ROW && are_alike(first, next) && is_plain(arena, next);
           next++)
        text_printf(&row, ", %s", next->name);
      text_add(&row, ")");
    } else {
      text_printf(&row, "{\"%s\", \"%s\", %s, offsetof(%s, %s), %s, %s%s}", first->name, first->location.on,
                  roles[first->role].enumerator, args, member_identifier(arena, first->name),
                  list_halo(arena, first->halo), type_enumerator(kernel, first),
                  list_dimensions_of(arena, kernel, first));
      next = first + 1;
    }
    text_add(&row, next < end ? "," : ");");
    add_code(&rows, 2 * INDENT, row.bytes);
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
  struct text members = {.arena = arena};
  text_printf(&members, "/*margin*/ {%d, %d}", distribution->margin[AXIS_X], distribution->margin[AXIS_Y]);
  if (borders || totals)
    text_printf(&members, ", %s, %d, %s, %d", borders ? arena_printf(arena, "%s_borders", kernel->name) : "NULL",
                borders, totals ? arena_printf(arena, "%s_reductions", kernel->name) : "NULL", totals);
  if (borders && kernel->options.target->has_blocks)
    text_printf(&members, ", td::copy_border<%s>", border_types(arena, kernel));
  add_code(&out, 0,
           arena_printf(arena, "static const td_distribution %s_distribution = {%s};", kernel->name, members.bytes));
  return arena_printf(arena, "%s\n", out.bytes);
}

static bool is_distributed(const struct compiled *kernel) { return kernel->distribution && !kernel->whole_name; }

// The members of its td_kernel from the precision on, as far as the last that is not 0.
static const char *list_needs(struct arena *arena, const struct compiled *kernel) {
  const struct interface *interface = &kernel->interface;
  const char *const *least_for = kernel->walls.least_for;
  const int dimensions = count_of(kernel->graph.used_dimensions);
  struct text out = {.arena = arena};
  text_printf(&out, "%s, /*layout*/ \"%s\", /*domain*/ \"%s\", /*topology*/ \"%s\", %s, /*least cells*/ {%s}",
              kernel->options.arithmetic.single ? "TD_F32" : "TD_F64", kernel->options.layout, interface->domain.on,
              interface->topology, list_uses(arena, interface->uses | (kernel->checker ? TD_USES_CHECKS : 0)),
              list_least(arena, kernel));
  if (least_for[AXIS_X] || least_for[AXIS_Y] || least_for[AXIS_Z] || is_distributed(kernel) || dimensions)
    text_printf(&out, ", /*for*/ {%s}", list_least_for(arena, &kernel->walls));
  if (is_distributed(kernel))
    text_printf(&out, ", &%s_distribution", kernel->name);
  if (dimensions)
    text_printf(&out, ", %std_%s_dimensions, %d", is_distributed(kernel) ? "" : "/*distribution*/ NULL, ", kernel->name,
                dimensions);
  return out.bytes;
}

// TD_KERNEL serves a kernel of one launch whose function has its name. Any other spells out the parts of that.
const char *emit_info(struct arena *arena, const struct compiled *kernel) {
  const char *name = kernel->name, *function = function_identifier(arena, name), *args = arguments_type(arena, kernel);
  const bool is_one_launch = !kernel->checker && !kernel->parts.count;
  const bool is_usual = is_one_launch && !kernel->public_name && equal(function, name);
  const char *entry = arena_printf(arena, is_one_launch ? "td_%s_entry" : "%s_launch", name);
  struct text out = {.arena = arena};
  text_add(&out, emit_dimensions(arena, kernel));
  text_add(&out, is_distributed(kernel) ? emit_distribution(arena, kernel) : "");
  if (is_one_launch && !is_usual)
    add_code(&out, 0, arena_printf(arena, "TD_ENTRY(%s, %s_info, %s, %s_launch)", entry, name, args, name));
  const char *opening = is_usual ? arena_printf(arena, "TD_KERNEL(%s", name)
                                 : arena_printf(arena, "TD_INFO(%s_info, \"%s\", %s, %s", name,
                                                kernel->public_name ? kernel->public_name : name, args, entry);
  add_code(&out, 0, arena_printf(arena, "%s, TD_NEEDS(%s),", opening, list_needs(arena, kernel)));
  text_add(&out, list_arguments(arena, kernel));
  if (!is_usual && !kernel->public_name)
    fill_template(&out, "function.in", (struct blank[]){{"name", name}, {"function", function}, {0}});
  return out.bytes;
}
