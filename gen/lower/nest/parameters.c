// The members of a launch's parameters, and the values that the launcher gives them.
#include "kernel/formats.h"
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

// `given` is a double.
static void add_scalar(struct nest *nest, struct code *code, const char *name, const struct expression *given) {
  add_member(nest, code, FORM(REAL), name, nest->kernel->options.arithmetic.single ? to_real(nest, given) : given);
}

static const struct expression *array_type(struct nest *nest, const struct argument *argument,
                                           struct location location) {
  return nest->frame->array_type ? nest->frame->array_type(nest, argument, location) : FORM(WORD, "td_view");
}

static void add_table(struct nest *nest, struct code *code, const char *field, struct location location, int rank,
                      const struct expression *table) {
  const char *stored = item_name(nest->kernel, field), *offset = same_location(location, NOWHERE) ? ", unsigned" : "";
  add_member(nest, code, nest->frame->call ? FORM(TABLE, stored, rank, offset) : FORM(WORD, "td_table"),
             table_member(nest, field), table);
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
               part->measure == MEASURE_SIZE ? to_real(nest, whole_size(nest, part->axis)) : FORM(OF_CALL, part->name));
    return;
  }
  const char *profile = upper_case(nest->arena, part->name);
  if (map_find_name(&nest->gathered, part->name))
    add_table(nest, code, part->name, part->location, 0, FORM(TABLE_OF_PROFILE, profile));
  if (map_find_name(&nest->loaded, part->name))
    add_member(nest, code, array_type(nest, NULL, part->location), part->name,
               nest->frame->call ? FORM(MAKE_PROFILE, nest->frame->call, profile) : FORM(ARRAY_OF_PROFILE, profile));
}

const char *slice_name(struct arena *arena, const struct argument *argument) {
  return arena_printf(arena, "td_%s_slice", argument->name);
}

// Where the launcher takes the indices in turn, it slices each array that has dimensions.
static const struct expression *given_field(struct nest *nest, struct code *code, const struct argument *argument,
                                            const char *member) {
  if (!argument->format.rank)
    return FORM(GIVEN, member);
  const struct expression *slice = new_variable(nest, slice_name(nest->arena, argument));
  add_let(nest, &code->slices, FORM(WORD, "const td_field"), slice, FORM(SLICE, member));
  return slice;
}

static void add_field(struct nest *nest, struct code *code, const struct argument *argument, const char *member) {
  const struct compiled *kernel = nest->kernel;
  const struct expression *type = array_type(nest, argument, argument->location);
  if (!nest->frame->call) {
    add_member(nest, code, type, member, FORM(ARRAY_OF, given_field(nest, code, argument, member)));
    return;
  }
  const char *name = kernel->options.debug ? arena_printf(nest->arena, ", \"%s\"", argument->name) : "";
  type = kernel->options.debug ? FORM(GUARDED, has_patches(nest->plan) ? "_field" : "", type) : type;
  if (!argument->format.rank || !deals_indices(kernel)) {
    add_member(nest, code, type, member,
               FORM(MAKE_ARRAY, nest->frame->call, given_field(nest, code, argument, member), name));
    return;
  }
  const dimension_set dealt = kernel->interface.dimensions;
  const int copies = dimensions_in(argument->format) >> first_of(dealt) & 1 ? kernel->copies : 1;
  add_member(nest, code, FORM(SLICES, type, copies, count_of(dealt)), member,
             FORM(MAKE_SLICES, nest->frame->call, member, output_dimensions(nest), name));
}

// A launch that goes into a halo sees its fields grown, but a sum has only the domain's points.
static void add_total(struct nest *nest, struct code *code, const struct argument *argument, const char *member,
                      int number) {
  if (same_location(argument->location, NOWHERE)) {
    given_field(nest, code, argument, member);
    add_member(nest, code, FORM(WORD, "td_total *"), member, FORM(SHARES, number));
    return;
  }
  const struct expression *field = argument->format.rank ? FORM(SLICE, member) : FORM(GIVEN, member);
  FOR_EACH_AXIS (axis) {
    const int *growth = nest->kernel->growth[axis];
    if (argument->location.on[axis] != '-' && (growth[SIDE_LOW] || growth[SIDE_HIGH]))
      field = FORM(SHRUNK, field, (int)axis, growth[SIDE_LOW], growth[SIDE_HIGH]);
  }
  add_let(nest, &code->slices, FORM(WORD, "const td_field"), new_variable(nest, slice_name(nest->arena, argument)),
          field);
  add_member(nest, code, FORM(WORD, "td_bins"), member, FORM(BINS, number));
}

static void add_dimensions(struct nest *nest, struct code *code) {
  const struct compiled *kernel = nest->kernel;
  const struct values values = kernel->program.values;
  dimension_set sized = 0, counted = 0;
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->dimension)
      *(values.items[n]->kind == VALUE_SIZE ? &sized : &counted) |= set_of(values.items[n]->dimension);
  if (deals_indices(kernel))
    add_member(nest, code, FORM(INDICES, kernel->copies, count_of(kernel->interface.dimensions)), "td_indices",
               FORM(MAKE_INDICES, output_dimensions(nest)));
  FOR_EACH_DIMENSION (number, sized | counted) {
    const struct dimension *dimension = kernel->graph.dimensions[number];
    if ((sized & set_of(dimension)) && dimension->size == TD_ANY_SIZE)
      add_member(nest, code, FORM(WORD, "int"), size_member(nest, dimension), of_dimension(nest, "size", dimension));
    if ((counted & set_of(dimension)) && !deals_indices(kernel))
      add_member(nest, code, FORM(WORD, "int"), index_member(nest, dimension), of_dimension(nest, "index", dimension));
  }
}

void list_parameters(struct nest *nest, struct code *code) {
  const struct compiled *kernel = nest->kernel;
  const struct distribution *distribution = kernel->distribution;
  if (distribution && (distribution->has_index || distribution->is_masked[AXIS_X] || distribution->is_masked[AXIS_Y]))
    add_member(nest, code, FORM(WORD, "td_window"), "td_own", FORM(OF_CALL, "window"));
  add_dimensions(nest, code);
  for (int n = 0; n < kernel->interface.geometry.count; n++)
    add_geometry(nest, code, kernel->interface.geometry.items[n]);
  for (int n = 0, count = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const char *member = member_identifier(nest->arena, argument->name);
    if (map_find_name(&nest->gathered, argument->name))
      add_table(nest, code, argument->name, argument->location, argument->format.rank, FORM(TABLE_OF, member));
    if (is_written(argument) && kernel->graph.outputs[argument->output].total) {
      add_total(nest, code, argument, member, count++);
    } else if (argument->role == TD_SCALAR) {
      add_scalar(nest, code, member, FORM(GIVEN, member));
    } else if (map_find_name(&nest->loaded, argument->name)) {
      add_field(nest, code, argument, member);
    }
  }
}

const char *list_settings(struct arena *arena, const struct tile_setting *settings, int count) {
  int end = count;
  while (end && !settings[end - 1].value)
    end--;
  end += end < count && !settings[end].name;
  struct text list = {.arena = arena};
  for (int n = 0; n < end; n++)
    text_printf(&list, ", %s%d", settings[n].name ? arena_printf(arena, "/*%s*/ ", settings[n].name) : "",
                settings[n].value);
  return text_string(&list);
}
