// What a launch says about dimensions: the indices of its outputs, and reads of an array at computed indices.
#include "kernel/formats.h"
#include "kernel/identifiers.h"
#include "lower/nest/nest.h"

static int place_of(const struct nest *nest, const struct dimension *dimension) {
  return place_among(nest->plan->graph.used_dimensions, dimension->number);
}

const char *size_member(struct nest *nest, const struct dimension *dimension) {
  return arena_printf(nest->arena, "td_%s_size", dimension->name);
}

const char *index_member(struct nest *nest, const struct dimension *dimension) {
  return arena_printf(nest->arena, "td_%s_index", dimension->name);
}

const struct expression *size_of(struct nest *nest, const struct dimension *dimension) {
  return dimension->size == TD_ANY_SIZE ? FORM(ARGUMENT, size_member(nest, dimension)) : FORM(INTEGER, dimension->size);
}

const struct expression *of_dimension(struct nest *nest, const char *part, const struct dimension *dimension) {
  return FORM(ELEMENT, FORM(OF_CALL, part), FORM(INTEGER, place_of(nest, dimension)));
}

const struct expression *output_dimensions(struct nest *nest) {
  const struct expression *places[TD_MAX_RANK] = {0};
  const dimension_set own = nest->kernel->interface.dimensions;
  FOR_EACH_DIMENSION (number, own) {
    places[place_among(own, number)] = FORM(INTEGER, place_of(nest, nest->plan->graph.dimensions[number]));
  }
  return make_list(nest->arena, places, TD_MAX_RANK);
}

const struct expression *ordinal_of(struct nest *nest, const struct value *value) {
  if (!deals_indices(nest->kernel))
    return FORM(ARGUMENT, index_member(nest, value->dimension));
  const int place = place_among(nest->kernel->interface.dimensions, value->dimension->number);
  return FORM(OWN_INDEX, value->dimension->name, place, value->copy);
}

// A field that is also loaded keeps its own name for that.
const char *table_member(struct nest *nest, const char *field) {
  return map_find_name(&nest->loaded, field) ? arena_printf(nest->arena, "td_%s_table", field)
                                             : member_identifier(nest->arena, field);
}

// The point of the grid, or NULL if the array has no axis that is not indexed. The index along `skipped` is 0.
static const struct expression *point_of(struct nest *nest, const struct value *gather, enum axis skipped) {
  const struct expression *indices[AXIS_COUNT];
  bool has_any = false;
  FOR_EACH_AXIS (axis) {
    const bool has_axis = gather->location.on[axis] != '-' && axis != skipped;
    indices[axis] = has_axis ? field_index(nest, gather, axis) : FORM(INTEGER, 0);
    has_any |= has_axis;
  }
  return has_any ? make_list(nest->arena, indices, AXIS_COUNT) : NULL;
}

const struct expression *gather_of(struct nest *nest, const struct value *gather) {
  const char *member = table_member(nest, gather->field);
  const struct expression *indices[TD_MAX_RANK + 1];
  for (int n = 0; n < gather->arg_count; n++)
    indices[n] = (gather->is_vector ? vector_of : use_of)(nest, gather->args[n]);
  const struct expression *list = make_list(nest->arena, indices, gather->arg_count);
  const enum axis line = nest->plan->order[0];
  const bool is_along_line =
      gather->is_vector && gather->location.on[line] != '-' && !(line == AXIS_Z && gather->offset.anchor);
  const struct expression *point = point_of(nest, gather, is_along_line ? line : AXIS_COUNT);
  if (nest->kernel->options.target->has_blocks)
    return point ? FORM(GATHER_AT, member, point, list) : FORM(LOAD, member, list);

  const char *type = element_enumerator(field_type(nest->kernel, gather->field));
  const struct expression *distance = point ? FORM(TABLE_POINT, member, point) : FORM(INTEGER, 0),
                          *none = FORM(INTEGER, 0);
  if (!gather->is_vector)
    return FORM(GATHER_ONE, member, type, distance, gather->arg_count, list);
  return FORM(GATHER_VECTOR, member, type, distance, is_along_line ? (int)line : -1,
              is_along_line ? index_at(nest, line, gather->offset) : none,
              is_along_line && nest->plan->graph.periodic[line] ? nest->cells[line] : none, gather->arg_count, list);
}

const struct expression *picked_level(struct nest *nest, const struct value *pick) {
  return FORM(INDEX_WITHIN, use_of(nest, pick->args[1]), make_plus(nest->arena, level_count(nest, pick->location), -1));
}

void find_accesses(struct nest *nest) {
  const struct values values = nest->kernel->program.values;
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->field)
      *map_at_name(values.items[n]->kind == VALUE_GATHER ? &nest->gathered : &nest->loaded, values.items[n]->field) =
          nest;
}

void select_indices(struct nest *nest, struct statements *out) {
  const struct interface *interface = &nest->kernel->interface;
  if (!deals_indices(nest->kernel))
    return;
  add_call(nest, out, FORM(OWN_INDICES));
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    if (argument->format.rank && map_find_name(&nest->loaded, argument->name))
      add_call(nest, out, FORM(SELECT_INDICES, member_identifier(nest->arena, argument->name)));
  }
}
