// Prints the Fortran module: for each kernel, a generic function over arrays and over td_fields. The text depends only
// on the kernels' interfaces, so it is the same for every back end, and a change of formula leaves it alone.
#include "emit/fortran.h"

#include "emit/emit.h"
#include "kernel/identifiers.h"

enum { WIDEST_HEADING = 80 }; // the most columns that an argument's name takes in a comment

static const char *kind_of(const struct compiled *kernel) {
  return kernel->options.arithmetic.single ? "c_float" : "c_double";
}

static td_precision type_stored(const struct compiled *kernel, const struct argument *argument) {
  return element_type(argument->format.type, kernel->options.arithmetic.single);
}

static const char *const KINDS[] = {
    [TD_F64] = "c_double", [TD_F32] = "c_float", [TD_I32] = "c_int32_t", [TD_U8] = "c_int8_t"};

// The axes of an array's dimensions, with digits from 1 for the argument's own, such as "xz1".
static const char *axes_of(struct arena *arena, const struct compiled *kernel, const struct argument *argument,
                           enum calling form) {
  struct text axes = {.arena = arena};
  int order[AXIS_COUNT + TD_MAX_RANK];
  const int count = memory_order(&kernel->options, argument->format, order);
  for (int place = 0; place < count; place++) {
    const int axis =
        same_location(argument->location, NOWHERE) ? place : order[place]; // a table has the script's order
    if (axis >= AXIS_COUNT)
      text_printf(&axes, "%d", axis - AXIS_COUNT + 1);
    else if (argument->location.on[axis] != '-' && (axis != AXIS_Y || form != WITH_SLICES))
      text_printf(&axes, "%c", axis_letter((enum axis)axis));
  }
  return text_string(&axes);
}

// The list of an array's dimensions, such as "(x, z, tracer)" or "(:, :, :)". It is empty for a single number.
static const char *dimensions(struct arena *arena, const struct argument *argument, const char *axes, bool are_named) {
  struct text list = {.arena = arena};
  for (; *axes; axes++)
    text_add_item(&list, ", ",
                  !are_named     ? ":"
                  : *axes >= 'x' ? arena_string(arena, axes, 1)
                                 : argument->format.dimensions[*axes - '1']->name);
  return list.length ? arena_printf(arena, "(%s)", list.bytes) : "";
}

// Whether a kernel also takes slices, which are arrays without a dimension for y. Some array must vary along y, and the
// kernel must work where all arrays are one point wide along y.
static bool has_slices(const struct compiled *kernel) {
  bool varies = false;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct location location = kernel->interface.arguments.items[n].location;
    if (graph_points(&kernel->graph, location, AXIS_Y, 1) > 1)
      return false;
    varies |= location.on[AXIS_Y] != '-';
  }
  const bool needs_halo = kernel->graph.has_halo[AXIS_Y] && widest_halo(&kernel->interface, AXIS_Y);
  return varies && !needs_halo && kernel->walls.least_cells[AXIS_Y] <= 1;
}

static bool has_form(const struct fortran_kernel *names, enum calling form) {
  return names->takes_any == (form == WITH_ANY) && (form != WITH_SLICES || has_slices(names->kernel));
}

// The module's declarations

static const char *declared_as(struct arena *arena, const struct compiled *kernel, const struct argument *argument) {
  return arena_printf(arena, "%s%s", argument->name,
                      dimensions(arena, argument, axes_of(arena, kernel, argument, WITH_ARRAYS), true));
}

static const char *describe_kernel(struct arena *arena, const struct fortran_kernel *names) {
  const struct compiled *kernel = names->kernel;
  const struct interface *interface = &kernel->interface;
  struct text comment = {.arena = arena};
  const char *grid = describe_grid(arena, kernel);
  add_fortran_comment(&comment, INDENT, "",
                      arena_printf(arena, "%s takes arrays of real(%s), or td_fields%s.%s%s%s%s", kernel->name,
                                   kind_of(kernel), names->takes_any ? ", in any mix" : "",
                                   *grid ? " Its grid needs " : "", grid, *grid ? "." : "",
                                   has_slices(kernel) ? " If ny = 1, the arrays may all leave out y." : ""));
  int width = 0;
  for (int n = 0; n < interface->arguments.count; n++)
    width = max_int(width, (int)strlen(declared_as(arena, kernel, &interface->arguments.items[n])));
  width = min_int(width, WIDEST_HEADING);
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    add_fortran_comment(&comment, INDENT,
                        arena_printf(arena, "  %-*.*s  ", width, width, declared_as(arena, kernel, argument)),
                        argument->role == TD_SCALAR ? "scalar" : describe_argument(arena, kernel, argument));
  }
  return text_string(&comment);
}

static const char *list_specifics(struct arena *arena, const struct fortran_kernel *names) {
  struct text list = {.arena = arena}, out = {.arena = arena};
  for (enum calling form = 0; form < CALLING_COUNT; form++)
    if (has_form(names, form))
      text_add_item(&list, ", ", names->specifics[form]);
  add_fortran(&out, 2 * INDENT, "module procedure %s", list.bytes);
  return out.bytes;
}

static const char *list_entities(struct arena *arena, const struct fortran_kernel *names) {
  const struct compiled *kernel = names->kernel;
  struct text out = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    if (needed_halo(kernel, axis) >= 0)
      add_fortran(&out, INDENT, "integer, parameter, public :: %s_halo_%c = %d", kernel->name, axis_letter(axis),
                  needed_halo(kernel, axis));
  }
  add_fortran(&out, INDENT, "procedure(td_kernel), bind(c, name=\"%s\"), public :: %s", names->info, names->info);
  add_fortran(&out, INDENT, "procedure(td_kernel_function), bind(c, name=\"%s\") :: %s",
              function_identifier(arena, kernel->name), names->in_c);
  return out.bytes;
}

static void declare_kernel(struct text *out, const struct fortran_kernel *names) {
  fill_template(out, "kernel.f90.in",
                (struct blank[]){{"name", names->kernel->name},
                                 {"comment", describe_kernel(out->arena, names)},
                                 {"specifics", list_specifics(out->arena, names)},
                                 {"entities", list_entities(out->arena, names)},
                                 {0}});
}

// The functions

// The intent of a dummy argument. An output is inout, because its halo keeps its values, and after a failure the whole
// array does. An input whose halo other ranks fill has no intent: the call writes it, but it may be an expression.
static const char *intent_of(const struct compiled *kernel, const struct argument *argument) {
  if (is_written(argument))
    return "intent(inout), ";
  for (int n = 0; kernel->distribution && n < kernel->distribution->borders.count; n++)
    if (&kernel->interface.arguments.items[kernel->distribution->borders.items[n].argument] == argument)
      return "";
  return "intent(in), ";
}

static void declare_dummy(struct text *out, const struct compiled *kernel, const struct argument *argument,
                          enum calling form) {
  if (argument->role == TD_SCALAR)
    add_fortran(out, 2 * INDENT, "real(%s), intent(in) :: %s", kind_of(kernel), argument->name);
  else if (form == WITH_ANY) // a td_field may be an expression, even as an output
    add_fortran(out, 2 * INDENT, "class(*), %starget :: %s(..)",
                is_written(argument) ? "" : intent_of(kernel, argument), argument->name);
  else if (form == WITH_FIELDS)
    add_fortran(out, 2 * INDENT, "type(%s), intent(in) :: %s", member_type(argument->format), argument->name);
  else
    add_fortran(out, 2 * INDENT, "%s(%s), %starget :: %s%s",
                type_stored(kernel, argument) < TD_I32 ? "real" : "integer", KINDS[type_stored(kernel, argument)],
                intent_of(kernel, argument), argument->name,
                dimensions(out->arena, argument, axes_of(out->arena, kernel, argument, form), false));
}

static void add_argument(struct text *out, const struct fortran_kernel *names, const struct argument *argument,
                         enum calling form) {
  const char *name = argument->name, *axes = axes_of(out->arena, names->kernel, argument, form);
  if (argument->role == TD_SCALAR)
    add_fortran(out, 2 * INDENT, "call %s%%add_scalar(\"%s\", %s)", names->args, name, name);
  else if (form == WITH_FIELDS)
    add_fortran(out, 2 * INDENT, "call %s%%add_described(\"%s\", %s)", names->args, name, name);
  else if (form == WITH_ANY)
    add_fortran(out, 2 * INDENT, "call td_add_any(%s, \"%s\", \"%s\", %s)", names->args, name, axes, name);
  else
    add_fortran(out, 2 * INDENT, "call %s%%add(\"%s\", \"%s\", %s)", names->args, name, axes, name);
}

static bool define_specific(struct context *context, struct text *out, const struct fortran_kernel *names,
                            enum calling form) {
  struct arena *arena = &context->arena;
  const struct compiled *kernel = names->kernel;
  struct text list = {.arena = arena}, heading = list, dummies = list, additions = list;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    text_add_item(&list, ", ", argument->name);
    declare_dummy(&dummies, kernel, argument, form);
    add_argument(&additions, names, argument, form);
  }
  if (add_fortran(&heading, INDENT, "integer function %s(%s, %s, %s) result(%s)", names->specifics[form], names->grid,
                  list.bytes, names->stream, names->status) > MAX_CONTINUATIONS)
    return report_error(context, kernel->site, "shorten their names, or split the work between several kernels",
                        "the %d arguments of '%s' need more than the %d lines that a Fortran statement may have",
                        kernel->interface.arguments.count, kernel->name, MAX_CONTINUATIONS + 1);
  fill_template(out, "function.f90.in",
                (struct blank[]){{"name", names->specifics[form]},
                                 {"heading", heading.bytes},
                                 {"dummies", dummies.bytes},
                                 {"additions", additions.bytes},
                                 {"info", names->info},
                                 {"in_c", names->in_c},
                                 {"grid", names->grid},
                                 {"stream", names->stream},
                                 {"args", names->args},
                                 {"status", names->status},
                                 {0}});
  return true;
}

// The module's use statements. They import only what it needs, since a compiler warns of an unused import.
static const char *list_imports(struct arena *arena, const struct fortran_module *module) {
  bool is_used[COUNT_OF(KINDS)] = {false};
  for (const struct fortran_kernel *names = module->kernels.items;
       names < module->kernels.items + module->kernels.count; names++)
    for (int n = 0; n < names->kernel->interface.arguments.count; n++) {
      const struct argument *argument = &names->kernel->interface.arguments.items[n];
      is_used[type_stored(names->kernel, argument)] |= !names->takes_any || argument->role == TD_SCALAR;
    }
  struct text kinds = {.arena = arena}, out = kinds;
  for (int type = 0; type < COUNT_OF(KINDS); type++)
    if (is_used[type])
      text_add_item(&kinds, ", ", KINDS[type]);
  if (kinds.length)
    add_fortran(&out, INDENT, "use, intrinsic :: iso_c_binding, only: %s", kinds.bytes);
  add_fortran(&out, INDENT,
              "use tendril, only: td_arguments, %s%std_field, td_grid, td_kernel, td_kernel_function, td_stream",
              module->has_formats ? "td_array, " : "", module->takes_any ? "td_c_misplaces, " : "");
  return out.bytes;
}

static void define_add_any(struct text *out) {
  struct text ranks = {.arena = out->arena};
  for (int rank = 0; rank <= AXIS_COUNT + TD_MAX_RANK; rank++)
    text_printf(&ranks, "    rank (%d)\n      call args%%add(name, axes, given)\n", rank);
  fill_template(out, "any.f90.in", (struct blank[]){{"ranks", ranks.bytes}, {0}});
}

const char *emit_fortran(struct context *context, const struct compilation *compilation) {
  struct arena *arena = &context->arena;
  struct fortran_module module;
  if (!name_fortran(context, compilation, &module))
    return NULL;
  struct text out = {.arena = arena}, first_lines = out, declarations = out, functions = out;
  for (int n = 0; n < module.kernels.count; n++) {
    const struct fortran_kernel *names = &module.kernels.items[n];
    declare_kernel(&declarations, names);
    for (enum calling form = 0; form < CALLING_COUNT; form++)
      if (has_form(names, form) && !define_specific(context, &functions, names, form))
        return NULL;
  }
  if (module.takes_any)
    define_add_any(&functions);
  add_fortran_comment(&first_lines, 0, "", banner_words(arena, compilation));
  fill_template(&out, "file.f90.in",
                (struct blank[]){{"banner", first_lines.bytes},
                                 {"module", module.name},
                                 {"imports", list_imports(arena, &module)},
                                 {"declarations", declarations.bytes},
                                 {"functions", functions.bytes},
                                 {0}});
  return text_string(&out);
}
