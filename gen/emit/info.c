// Prints a kernel's td_kernel, which tells the runtime what to check.
#include "emit/emit.h"
#include "plan/identifiers.h"

const char *arguments_type(struct arena *arena, const struct compiled *kernel) {
  return kernel->whole_name ? arena_printf(arena, "%s_fields", kernel->whole_name)
                            : arena_printf(arena, "%s_args", kernel->name);
}

static const char *list_halo(struct arena *arena, const struct argument *argument) {
  struct text list = {.arena = arena};
  bool has_one = false;
  FOR_EACH_AXIS (axis) {
    has_one |= argument->halo[axis][SIDE_LOW] || argument->halo[axis][SIDE_HIGH];
    text_add_item(&list, ", ",
                  arena_printf(arena, "{%d, %d}", argument->halo[axis][SIDE_LOW], argument->halo[axis][SIDE_HIGH]));
  }
  return has_one ? arena_printf(arena, "{%s}", list.bytes) : "TD_NO_HALO";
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
    text_printf(&rows, "    {\"%s\", \"%s\", %s, offsetof(%s, %s), %s},\n", argument->name, argument->location.on,
                roles[argument->role], arguments_type(arena, kernel), member_identifier(arena, argument->name),
                list_halo(arena, argument));
  }
  return text_string(&rows);
}

static const char *list_uses(struct arena *arena, unsigned uses) {
  static const char *const names[] = {"TD_USES_HEIGHTS", "TD_USES_DX", "TD_USES_DY", "TD_USES_COLUMN_INDEX",
                                      "TD_USES_TOTALS"};
  struct text list = {.arena = arena};
  for (int bit = 0; bit < COUNT_OF(names); bit++)
    if (uses & 1U << bit)
      text_add_item(&list, " | ", names[bit]);
  return uses ? list.bytes : "0";
}

const char *emit_info(struct arena *arena, const struct compiled *kernel) {
  const struct interface *interface = &kernel->interface;
  struct text out = {.arena = arena};
  fill_template(&out, "info.in",
                (struct blank[]){
                    {"name", kernel->name},
                    {"public_name", kernel->public_name ? kernel->public_name : kernel->name},
                    {"function", function_identifier(arena, kernel->name)},
                    {"args", arguments_type(arena, kernel)},
                    {"arguments", list_arguments(arena, kernel)},
                    {"argument_count", arena_printf(arena, "%d", interface->arguments.count)},
                    {"precision", kernel->options.arithmetic.single ? "TD_F32" : "TD_F64"},
                    {"memory", kernel->options.for_cpu ? "TD_HOST" : "TD_KERNEL_MEMORY"},
                    {"layout", kernel->options.layout},
                    {"domain", interface->domain.on},
                    {"topology", interface->topology},
                    {"least", list_least(arena, kernel)},
                    {"least_for", list_least_for(arena, &kernel->walls)},
                    {"uses", list_uses(arena, interface->uses)},
                    {0},
                });
  return text_string(&out);
}
