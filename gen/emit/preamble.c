// The comment that opens a kernel: its formula, its fields, its cost, and its schedule.
#include "emit/emit.h"
#include "plan/cost.h"

static const char *plural(int count) { return count == 1 ? "" : "s"; }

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

// "K (ccf), q (ccc; halo: 2 west), dt"
static const char *list_arguments(struct arena *arena, const struct compiled *kernel, bool read, bool written) {
  struct text list = {.arena = arena};
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument own = in_whole_grid(kernel, kernel->interface.arguments.items[n]), *argument = &own;
    if (is_read(argument) == read && is_written(argument) == written)
      text_add_item(&list, ", ",
                    argument->role == TD_SCALAR
                        ? argument->name
                        : arena_printf(arena, "%s (%s%s%s%s%s%s)", argument->name, argument->location.on,
                                       argument->format.rank ? ", " : "", list_dimensions(arena, argument->format),
                                       argument->format.type ? ", " : "",
                                       argument->format.type ? stored_type_name(argument->format.type) : "",
                                       describe_halo(arena, kernel, argument)));
  }
  return text_string(&list);
}

const char *emit_preamble(struct arena *arena, const struct compiled *kernel) {
  struct text out = {.arena = arena};
  const struct cost cost = cost_of(kernel);
  add_comment(&out, 0, kernel->name);
  text_add(&out, kernel->formula.count ? "//\n" : "");
  for (int n = 0; n < kernel->formula.count; n++) {
    const char *line = kernel->formula.items[n];
    add_hanging_comment(&out, 0, arena_printf(arena, "  %.*s", (int)strspn(line, " "), line), line + strspn(line, " "));
  }
  text_add(&out, "//\n");
  add_row(&out, "Reads", list_arguments(arena, kernel, true, false));
  add_row(&out, "Updates", list_arguments(arena, kernel, true, true));
  add_row(&out, "Writes", list_arguments(arena, kernel, false, true));
  add_row(&out, "Cost",
          arena_printf(arena, "%d load%s, %d store%s, %d bytes, %d flop%s and %d division%s a point", cost.loads,
                       plural(cost.loads), cost.stores, plural(cost.stores), cost.bytes, cost.flops, plural(cost.flops),
                       cost.divisions, plural(cost.divisions)));
  add_row(&out, "Schedule",
          kernel->parts.count
              ? arena_printf(arena, "%d launches, because %s", kernel->parts.count, kernel->split_reason)
              : arena_printf(arena, "%s, because %s", schedule_word(kernel), kernel->plan.reason));
  return text_string(&out);
}
