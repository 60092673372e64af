// Prints where things are: indices near a slot, tests of its place, and the elements of arrays and buffers.
#include "emit/emit.h"
#include "plan/identifiers.h"

#include <stdlib.h>

static void print_sum(struct printer *printer, const char *variable, int offset) {
  text_add(&printer->text, variable);
  if (offset)
    text_printf(&printer->text, " %c %d", offset < 0 ? '-' : '+', abs(offset));
}

static void print_cells(struct printer *printer, enum axis axis, int offset) {
  static const char *const names[] = {"nx", "ny", "nz"};
  printer->mentioned |= 1U << (MENTIONS_CELLS + axis);
  print_sum(printer, names[axis], offset);
}

void print_index(struct printer *printer, enum axis axis, char letter, struct offset offset) {
  static const char *const names[] = {"i", "j", "k"};
  (void)letter;
  if (axis == AXIS_Z && offset.anchor == ANCHOR_BOTTOM) {
    text_printf(&printer->text, "%d", offset.by[axis]);
  } else if (axis == AXIS_Z && offset.anchor == ANCHOR_TOP) {
    print_cells(printer, axis, offset.by[axis]);
  } else {
    printer->mentioned |= 1U << axis;
    print_sum(printer, names[axis], offset.by[axis]);
  }
}

// Whether an index can fall before the first point of a field, and past its last.
struct risk {
  bool under, over;
};

static struct risk risk_of(const struct printer *printer, enum axis axis, int extra_face, struct offset offset) {
  const struct compiled *kernel = printer->kernel;
  const struct plan *plan = &kernel->plan;
  const int by = offset.by[axis], least = kernel->walls.least_cells[axis];
  if (axis != AXIS_Z)
    return (struct risk){
        by<0, by + (kernel->interface.domain.on[axis] == 'f' && !kernel->graph.periodic[axis])> extra_face};
  if (offset.anchor == ANCHOR_BOTTOM)
    return (struct risk){by < 0, by >= least + extra_face};
  if (offset.anchor == ANCHOR_TOP)
    return (struct risk){least + by < 0, by >= extra_face};
  const bool runs_past_top = plan->marches || is_c(printer) != plan->owns_columns;
  const bool starts_early = runs_past_top && !plan->owns_columns;
  return (struct risk){by < (starts_early ? kernel->program.below : 0),
                       runs_past_top || by + (plan->columns == COLUMN_FACES) > extra_face};
}

void print_safe_index(struct printer *printer, enum axis axis, char letter, struct offset offset) {
  const bool periodic = printer->kernel->graph.periodic[axis];
  const int extra_face = letter == 'f' && !periodic;
  const struct risk risk = risk_of(printer, axis, extra_face, offset);
  if (!risk.under && !risk.over) {
    print_index(printer, axis, letter, offset);
    return;
  }
  const bool both = is_c(printer) || (risk.under && risk.over);
  text_add(&printer->text, periodic ? "td_wrap(" : both ? "td_nearest(" : risk.over ? "min(" : "max(");
  print_index(printer, axis, letter, offset);
  text_add(&printer->text, ", ");
  if (periodic || both || risk.over)
    print_cells(printer, axis, periodic || extra_face ? 0 : -1);
  else
    text_add(&printer->text, "0");
  text_add(&printer->text, ")");
}

void print_level_count(struct printer *printer, struct location location) {
  print_cells(printer, AXIS_Z, (int)graph_points(&printer->kernel->graph, location, AXIS_Z, 0));
}

void print_place_test(struct printer *printer, const struct value *place) {
  if (place->tests_cells)
    print_cells(printer, place->axis, 0);
  else
    print_index(printer, place->axis, 'c', (struct offset){0});
  text_printf(&printer->text, " %s ", op_table[place->op].spelling);
  if (place->bound.from_cells)
    print_cells(printer, place->axis, place->bound.offset);
  else
    text_printf(&printer->text, "%d", place->bound.offset);
}

// Whether td::columns can read it without a clamp: only the grid's own profiles go on past the top.
static bool stays_in_slack(const struct printer *printer, const struct value *load) {
  const struct compiled *kernel = printer->kernel;
  const int by = load->offset.by[AXIS_Z];
  return kernel->plan.owns_columns && !is_c(printer) && !kernel->graph.periodic[AXIS_Z] && !load->offset.anchor &&
         by >= 0 && by + kernel->plan.slots <= TD_PROFILE_SLACK && !find_argument(&kernel->interface, load->field);
}

// On the GPU a profile is loaded at (level), and a surface at (column, row). All else takes (column, row, level).
void print_indices(struct printer *printer, const struct value *value) {
  const char *on = value->location.on;
  const bool is_short = value->kind == VALUE_LOAD && !is_c(printer);
  const enum axis order[] = {column_axis(&printer->kernel->options), row_axis(&printer->kernel->options), AXIS_Z};
  const int first = is_short && on[AXIS_X] == '-' && on[AXIS_Y] == '-' ? 2 : 0,
            last = is_short && on[AXIS_Z] == '-' ? 1 : 2;
  for (int n = first; n <= last; n++) {
    const enum axis axis = order[n];
    text_add(&printer->text, n > first ? ", " : "");
    if (on[axis] == '-')
      text_add(&printer->text, "0");
    else
      (value->kind == VALUE_STORE ? print_index : print_safe_index)(printer, axis, on[axis], value->offset);
  }
}

void print_element(struct printer *printer, const struct value *value) {
  const struct compiled *kernel = printer->kernel;
  const char *member = member_identifier(printer->text.arena, value->field);
  if (stays_in_slack(printer, value)) {
    text_printf(&printer->text, "tile.profile(args.%s, ", member);
    print_sum(printer, "s", value->offset.by[AXIS_Z]);
    text_add(&printer->text, ")");
    return;
  }
  if (is_c(printer))
    text_printf(&printer->text, "%s(%s, args.%s, ", kernel->options.layout[0] == 'z' ? "TD_BY_LEVELS" : "TD_BY_COLUMNS",
                real_type(kernel), member);
  else
    text_printf(&printer->text, "args.%s(", member);
  print_indices(printer, value);
  text_add(&printer->text, ")");
}

void print_buffer_element(struct printer *printer, const struct value *buffer, const struct value *get) {
  const struct compiled *kernel = printer->kernel;
  struct text *out = &printer->text;
  const int by = get ? get->offset.by[AXIS_Z] : 0;
  const bool is_near = !get || is_read_by_margin(kernel, get);
  text_printf(out, "%s[", buffer->name);
  if (is_c(printer) && kernel->plan.marches) {
    text_printf(out, "%d][s", -by);
  } else if (is_near && !(is_c(printer) && kernel->plan.owns_columns && by)) {
    printer->mentioned |= 1U << MENTIONS_PLACE;
    print_sum(printer, is_c(printer) ? "s" : "t", by);
  } else {
    text_add(out, is_c(printer) ? "td_place(&tile, lane, " : "tile.place_of(");
    (is_near ? print_index : print_safe_index)(printer, AXIS_Z, get->location.on[AXIS_Z], get->offset);
    text_add(out, ")");
  }
  text_add(out, "]");
}
