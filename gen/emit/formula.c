// Prints values as C expressions, with the author's grouping and no more brackets than that needs.
#include "emit/emit.h"
#include "plan/identifiers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *real_type(const struct compiled *kernel) { return kernel->options.arithmetic.single ? "float" : "double"; }

enum axis line_axis(const struct compiled *kernel) {
  return kernel->plan.marches ? column_axis(&kernel->options) : AXIS_Z;
}

bool is_line(const struct compiled *kernel, const struct value *load) {
  return load->location.on[line_axis(kernel)] != '-';
}

static bool is_c(const struct printer *printer) { return printer->kernel->options.for_cpu; }

// The shortest decimal that reads back as the same number.
static void print_constant(struct printer *printer, double constant) {
  const bool single = printer->kernel->options.arithmetic.single;
  if (!isfinite(constant) && is_c(printer)) {
    text_printf(&printer->text, "%s(%s)%s", constant < 0 ? "-" : "", real_type(printer->kernel),
                isnan(constant) ? "NAN" : "INFINITY");
    return;
  }
  if (!isfinite(constant)) {
    text_printf(&printer->text, "%std::%s<%s>", constant < 0 ? "-" : "", isnan(constant) ? "not_a_number" : "infinity",
                real_type(printer->kernel));
    return;
  }
  char digits[32];
  const bool is_plain_integer = constant == floor(constant) && fabs(constant) < 1e6;
  for (int count = is_plain_integer ? 6 : 1; count <= 17; count++) {
    snprintf(digits, sizeof digits, "%.*g", count, constant);
    if (single ? strtof(digits, NULL) == (float)constant : strtod(digits, NULL) == constant)
      break;
  }
  text_printf(&printer->text, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", single ? "f" : "");
}

static void print_sum(struct printer *printer, const char *variable, int offset) {
  text_add(&printer->text, variable);
  if (offset)
    text_printf(&printer->text, " %c %d", offset < 0 ? '-' : '+', abs(offset));
}

static void print_index(struct printer *printer, enum axis axis, int offset) {
  static const char *const names[] = {"i", "j", "k"};
  printer->mentioned |= 1U << axis;
  print_sum(printer, names[axis], offset);
}

static void print_cells(struct printer *printer, enum axis axis, int offset) {
  static const char *const names[] = {"nx", "ny", "nz"};
  printer->mentioned |= 1U << (MENTIONS_CELLS + axis);
  print_sum(printer, names[axis], offset);
}

// The index of a point near the slot, brought inside a field that has the given letter on the axis.
static void print_safe_index(struct printer *printer, enum axis axis, char letter, int offset) {
  const struct compiled *kernel = printer->kernel;
  const bool periodic = kernel->graph.periodic[axis];
  const bool slots_are_faces =
      axis == AXIS_Z ? kernel->plan.columns == COLUMN_FACES : kernel->interface.domain.on[axis] == 'f';
  const bool strays = axis == AXIS_Z && (kernel->plan.marches || is_c(printer)); // slots run past both ends
  const bool may_underrun = offset < (strays ? kernel->program.below : 0);
  const bool may_overrun = strays || offset + slots_are_faces > (letter == 'f');
  if (periodic ? offset == 0 && !strays : !may_underrun && !may_overrun) {
    print_index(printer, axis, offset);
    return;
  }
  text_add(&printer->text, periodic ? "td_wrap(" : !may_underrun ? "min(" : may_overrun ? "td_nearest(" : "max(");
  print_index(printer, axis, offset);
  text_add(&printer->text, ", ");
  if (periodic || may_overrun)
    print_cells(printer, axis, periodic || letter == 'f' ? 0 : -1);
  else
    text_add(&printer->text, "0");
  text_add(&printer->text, ")");
}

// A profile is loaded at (level), a surface at (column, row), and any other field at (column, row, level). A store
// takes all three.
static void print_indices(struct printer *printer, const struct value *value) {
  const char *on = value->location.on;
  const bool is_load = value->kind == VALUE_LOAD;
  const enum axis order[] = {column_axis(&printer->kernel->options), row_axis(&printer->kernel->options), AXIS_Z};
  const int first = is_load && on[AXIS_X] == '-' && on[AXIS_Y] == '-' ? 2 : 0,
            last = is_load && on[AXIS_Z] == '-' ? 1 : 2;
  for (int n = first; n <= last; n++) {
    const enum axis axis = order[n];
    text_add(&printer->text, n > first ? ", " : "");
    if (on[axis] == '-')
      text_add(&printer->text, "0");
    else if (is_load)
      print_safe_index(printer, axis, on[axis], axis == AXIS_Z ? value->offset : 0);
    else
      print_index(printer, axis, 0);
  }
}

static void print_buffer_element(struct printer *printer, const struct value *put, int offset) {
  if (is_c(printer) && printer->kernel->plan.marches) {
    text_printf(&printer->text, "%s[%d][s]", put->name, -offset);
    return;
  }
  printer->mentioned |= 1U << MENTIONS_PLACE;
  text_printf(&printer->text, "%s[", put->name);
  print_sum(printer, is_c(printer) ? "s" : "t", offset);
  text_add(&printer->text, "]");
}

static bool is_guarded_division(const struct printer *printer, const struct value *value) {
  return value->op == OP_DIV && !value->args[0]->is_uniform && !is_c(printer);
}

static enum precedence precedence_of(const struct printer *printer, const struct value *value) {
  if (value->name)
    return BINDS_CALL;
  if (printer->is_inner && is_wall_choice(value))
    return precedence_of(printer, value->args[2]);
  if (value->kind == VALUE_OPERATION)
    return is_guarded_division(printer, value) ? BINDS_CALL : op_table[value->op].precedence;
  if (value->kind == VALUE_PLACE)
    return BINDS_COMPARISON;
  return value->kind == VALUE_CONSTANT && signbit(value->constant) ? BINDS_PREFIX : BINDS_CALL;
}

static void print_operation(struct printer *printer, const struct value *value) {
  const struct op_info *info = &op_table[value->op];
  struct text *out = &printer->text;
  if (info->precedence == BINDS_CALL || is_guarded_division(printer, value)) {
    text_printf(out, "%s%s(", value->op == OP_DIV ? "td_div" : info->spelling,
                is_c(printer) && printer->kernel->options.arithmetic.single ? "f" : "");
    for (int n = 0; n < value->arg_count; n++) {
      print_operand(printer, value->args[n], BINDS_CHOICE);
      text_add(out, n + 1 < value->arg_count ? ", " : ")");
    }
  } else if (info->precedence == BINDS_PREFIX) {
    text_add(out, info->spelling);
    print_operand(printer, value->args[0], BINDS_CALL);
  } else if (info->precedence == BINDS_CHOICE) {
    print_operand(printer, value->args[0], BINDS_OR);
    text_add(out, " ? ");
    print_operand(printer, value->args[1], BINDS_OR);
    text_add(out, " : ");
    print_operand(printer, value->args[2], BINDS_CHOICE);
  } else {
    // Compilers warn of a bare && inside ||.
    const bool is_or = value->op == OP_OR;
    print_operand(printer, value->args[0],
                  is_or && precedence_of(printer, value->args[0]) == BINDS_AND ? BINDS_COMPARISON : info->precedence);
    text_printf(out, " %s ", info->spelling);
    print_operand(printer, value->args[1], is_or ? BINDS_COMPARISON : info->precedence + 1);
  }
}

void print_definition(struct printer *printer, const struct value *value) {
  struct text *out = &printer->text;
  if (printer->is_inner && is_wall_choice(value)) {
    print_operand(printer, value->args[2], BINDS_CHOICE);
    return;
  }
  switch (value->kind) {
  case VALUE_CONSTANT:
    if (value->is_test)
      text_add(out, value->constant != 0 ? "true" : "false");
    else
      print_constant(printer, value->constant);
    break;
  case VALUE_SCALAR:
    text_printf(out, "args.%s", member_identifier(out->arena, value->field));
    break;
  case VALUE_INDEX:
    text_printf(out, is_c(printer) ? "(%s)(" : "%s(", real_type(printer->kernel));
    if (printer->kernel->graph.periodic[value->axis])
      print_safe_index(printer, value->axis, 'c', value->offset);
    else
      print_index(printer, value->axis, value->offset);
    text_add(out, ")");
    break;
  case VALUE_PLACE:
    print_index(printer, value->axis, 0);
    text_printf(out, " %s ", op_table[value->op].spelling);
    if (value->bound.from_cells)
      print_cells(printer, value->axis, value->bound.offset);
    else
      text_printf(out, "%d", value->bound.offset);
    break;
  case VALUE_LOAD:
    text_printf(out, "args.%s(", member_identifier(out->arena, value->field));
    print_indices(printer, value);
    text_add(out, ")");
    break;
  case VALUE_STORE:
    print_indices(printer, value);
    break;
  case VALUE_OPERATION:
    print_operation(printer, value);
    break;
  case VALUE_PUT:
    print_buffer_element(printer, value, 0);
    break;
  case VALUE_GET:
    print_buffer_element(printer, value->args[0], value->offset);
    text_add(out, value->is_test ? " != 0" : "");
    break;
  }
}

void print_operand(struct printer *printer, const struct value *value, enum precedence least) {
  if (value->name) {
    const bool is_one_number = is_c(printer) && value->kind == VALUE_LOAD && !is_line(printer->kernel, value);
    text_printf(&printer->text, "%s%s", value->name, is_carried(value) && !is_one_number ? "[s]" : "");
    return;
  }
  const bool brackets = precedence_of(printer, value) < least;
  text_add(&printer->text, brackets ? "(" : "");
  print_definition(printer, value);
  text_add(&printer->text, brackets ? ")" : "");
}
