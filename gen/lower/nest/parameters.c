// The members of a launch's parameters, and the values that the launcher gives them.
#include "kernel/identifiers.h"
#include "lower/nest/nest.h"

static const char *upper_case(struct arena *arena, const char *name) {
  char *upper = arena_string(arena, name, strlen(name));
  for (char *c = upper; *c; c++)
    if (*c >= 'a' && *c <= 'z')
      *c = (char)(*c - 'a' + 'A');
  return upper;
}

static void add_member(struct nest *nest, struct code *code, const struct expression *type, const char *name,
                       const struct expression *value) {
  add_let(nest, &code->members, type, new_variable(nest, name), NULL);
  PUSH(nest->arena, &code->values, value);
}

static void add_scalar(struct nest *nest, struct code *code, const char *name, const struct expression *given) {
  add_member(nest, code, FORM(REAL), name, to_real(nest, given));
}

static const struct expression *array_type(struct nest *nest, const struct argument *argument, struct location location,
                                           struct code *code) {
  return nest->frame->array_type ? nest->frame->array_type(nest, argument, location, code) : FORM(WORD, "td_view");
}

// A launch may have a window of a split grid, or more levels than the call, and its rows may be joined.
static const struct expression *whole_size(struct nest *nest, enum axis axis) {
  if (axis != AXIS_Z)
    return FORM(OF_CALL, axis == AXIS_X ? "window.whole[0]" : "window.whole[1]");
  const int added = nest->kernel->growth[axis][SIDE_LOW] + nest->kernel->growth[axis][SIDE_HIGH];
  const struct expression *levels = FORM(OF_CALL, "cells[2]");
  return added ? make_operation(nest->arena, OP_SUB, levels, FORM(INTEGER, added), NULL) : levels;
}

static void add_geometry(struct nest *nest, struct code *code, const struct input *part) {
  if (same_location(part->location, NOWHERE)) {
    add_scalar(nest, code, part->name,
               part->measure == MEASURE_SIZE ? whole_size(nest, part->axis) : FORM(OF_CALL, part->name));
    return;
  }
  const char *profile = upper_case(nest->arena, part->name);
  add_member(nest, code, array_type(nest, NULL, part->location, code), part->name,
             nest->frame->call ? FORM(MAKE_PROFILE, nest->frame->call, profile) : FORM(ARRAY_OF_PROFILE, profile));
}

static void add_field(struct nest *nest, struct code *code, const struct argument *argument, const char *member) {
  const struct expression *type = array_type(nest, argument, argument->location, code);
  if (!nest->frame->call)
    add_member(nest, code, type, member, FORM(ARRAY_OF, member));
  else if (nest->kernel->options.debug)
    add_member(nest, code, FORM(GUARDED, has_patches(nest->plan) ? "_field" : "", type), member,
               FORM(MAKE_GUARDED, nest->frame->call, member, argument->name));
  else
    add_member(nest, code, type, member, FORM(MAKE_ARRAY, nest->frame->call, member));
}

void list_parameters(struct nest *nest, struct code *code) {
  const struct compiled *kernel = nest->kernel;
  const struct distribution *distribution = kernel->distribution;
  if (distribution && (distribution->has_index || distribution->is_masked[AXIS_X] || distribution->is_masked[AXIS_Y]))
    add_member(nest, code, FORM(WORD, "td_window"), "td_own", FORM(OF_CALL, "window"));
  for (int n = 0; n < kernel->interface.geometry.count; n++)
    add_geometry(nest, code, kernel->interface.geometry.items[n]);
  for (int n = 0, count = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const char *member = member_identifier(nest->arena, argument->name);
    if (is_written(argument) && kernel->graph.outputs[argument->output].total)
      add_member(nest, code, FORM(WORD, "td_total *"), member, FORM(SHARES, count++));
    else if (argument->role == TD_SCALAR)
      add_scalar(nest, code, member, FORM(GIVEN, member));
    else
      add_field(nest, code, argument, member);
  }
}
