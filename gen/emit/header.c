// Prints the C header: for each kernel, a struct of named arguments and a function.
#include "emit/emit.h"
#include "kernel/identifiers.h"

static const char *describe_role(td_role role) {
  static const char *const roles[] = {[TD_INPUT] = "input",
                                      [TD_POINT_INPUT] = "input, read only at the point written",
                                      [TD_OUTPUT] = "output",
                                      [TD_IN_PLACE] = "updated in place"};
  return roles[role];
}

const char *describe_halo(struct arena *arena, const struct compiled *kernel, const struct argument *argument) {
  struct text sides = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++)
      if (argument->halo[axis][side])
        text_add_item(&sides, ", ",
                      arena_printf(arena, "%d %s", argument->halo[axis][side], wall_name(&kernel->graph, axis, side)));
  }
  return sides.length ? arena_printf(arena, "; halo: %s", sides.bytes) : "";
}

// The widest halo along each axis, as constants that a host can size its arrays with.
static const char *list_halos(struct arena *arena, const struct compiled *kernel) {
  struct text list = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    if (needed_halo(kernel, axis) >= 0)
      text_add_item(&list, ", ",
                    arena_printf(arena, "%s_halo_%c = %d", kernel->name, axis_letter(axis), needed_halo(kernel, axis)));
  }
  return list.length ? code_lines(arena, 0, arena_printf(arena, "enum { %s };", list.bytes)) : "";
}

const char *member_type(struct format format) { return format.rank ? "td_array" : "td_field"; }

const char *describe_format(struct arena *arena, struct format format) {
  return arena_printf(arena, "%s%s", format.rank ? arena_printf(arena, "(%s) ", list_dimensions(arena, format)) : "",
                      format.type ? arena_printf(arena, "%s ", stored_type_name(format.type)) : "");
}

const char *describe_argument(struct arena *arena, const struct compiled *kernel, const struct argument *argument) {
  static const char *const totals[] = {"", ": a sum", ": a minimum", ": a maximum"};
  const struct output *output = is_written(argument) ? &kernel->graph.outputs[argument->output] : NULL;
  return arena_printf(arena, "\"%s\" %s%s%s%s%s", argument->location.on, describe_format(arena, argument->format),
                      describe_role(argument->role), totals[output ? output->total : 0],
                      output && output->interior ? ", in the interior only" : "",
                      describe_halo(arena, kernel, argument));
}

const char *list_members(struct arena *arena, const struct compiled *kernel) {
  const struct interface *interface = &kernel->interface;
  struct text members = {.arena = arena};
  int width = 0;
  for (int n = 0; n < interface->arguments.count; n++)
    width = max_int(width, (int)strlen(member_identifier(arena, interface->arguments.items[n].name)));
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    const char *member = member_identifier(arena, argument->name);
    if (argument->role == TD_SCALAR)
      text_printf(&members, "  double %s;\n", member);
    else
      text_printf(&members, "  %s %s;%*s // %s\n", member_type(argument->format), member, width - (int)strlen(member),
                  "", describe_argument(arena, kernel, argument));
  }
  return text_string(&members);
}

const char *describe_grid(struct arena *arena, const struct compiled *kernel) {
  const struct interface *interface = &kernel->interface;
  struct text needs = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    if (interface->topology[axis] != '-')
      text_add_item(&needs, ", ",
                    arena_printf(arena, "a %s %c",
                                 interface->topology[axis] == 'p'   ? "periodic"
                                 : interface->topology[axis] == 'h' ? "halo in"
                                                                    : "bounded",
                                 axis_letter(axis)));
  }
  FOR_EACH_AXIS (axis) {
    if (kernel->walls.least_cells[axis] > 1)
      text_add_item(&needs, ", ", arena_printf(arena, "n%c >= %d", axis_letter(axis), kernel->walls.least_cells[axis]));
  }
  static const struct {
    unsigned use;
    const char *name;
  } parts[] = {{TD_USES_HEIGHTS, "z_f"}, {TD_USES_DX, "dx"}, {TD_USES_DY, "dy"}};
  for (int n = 0; n < COUNT_OF(parts); n++)
    if (interface->uses & parts[n].use)
      text_add_item(&needs, ", ", parts[n].name);
  return text_string(&needs);
}

static const char *describe_needs(struct arena *arena, const struct compiled *kernel) {
  struct text comment = {.arena = arena};
  const char *grid = describe_grid(arena, kernel);
  const struct options *options = &kernel->options;
  const char *order = options->order.count
                          ? arena_printf(arena, "in the order %s from the", layout_text(arena, options))
                          : arena_string(arena, options->layout, 1);
  add_comment(&comment, 0,
              arena_printf(arena, "%s takes fields of %s, %s fastest%s.%s%s%s", kernel->name, real_type(options), order,
                           options->is_top_down ? ", with the highest level first" : "",
                           *grid ? " Its grid needs " : "", grid, *grid ? "." : ""));
  return text_string(&comment);
}

static void undefine_limit(struct text *out, const char *name) {
  if (is_integer_limit(name))
    text_printf(out, "\n#undef %s // the script has this name\n", name);
}

const char *emit_header(struct arena *arena, const struct compilation *compilation) {
  struct text kernels = {.arena = arena}, out = {.arena = arena};
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct compiled *kernel = &compilation->kernels.items[n];
    const char *function = function_identifier(arena, kernel->name);
    undefine_limit(&kernels, kernel->name);
    for (int argument = 0; argument < kernel->interface.arguments.count; argument++)
      undefine_limit(&kernels, kernel->interface.arguments.items[argument].name);
    struct text prototype = {.arena = arena};
    add_code(&prototype, 0,
             arena_printf(arena, "td_status %s(const td_grid *grid, const %s_args *args, td_stream stream);", function,
                          kernel->name));
    fill_template(&kernels, "kernel.h.in",
                  (struct blank[]){{"name", kernel->name},
                                   {"needs", describe_needs(arena, kernel)},
                                   {"members", list_members(arena, kernel)},
                                   {"halos", list_halos(arena, kernel)},
                                   {"prototype", prototype.bytes},
                                   {0}});
  }
  fill_template(&out, "file.h.in",
                (struct blank[]){{"banner", banner(arena, compilation)},
                                 {"interface", arena_printf(arena, "%d", TD_INTERFACE)},
                                 {"kernels", kernels.bytes},
                                 {0}});
  return text_string(&out);
}
