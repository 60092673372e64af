// Indices near a slot, with the clamps or wraps that keep them inside an array, and tests of a slot's place.
#include "lower/nest/nest.h"

#include <stdlib.h>

static const struct expression *cells_plus(struct nest *nest, enum axis axis, int offset) {
  return make_plus(nest->arena, nest->cells[axis], offset);
}

const struct expression *index_at(struct nest *nest, enum axis axis, struct offset offset) {
  const enum anchor anchor = axis == AXIS_Z ? offset.anchor : ANCHOR_SLOT;
  return anchor == ANCHOR_BOTTOM ? FORM(INTEGER, offset.by[axis])
         : anchor == ANCHOR_TOP  ? cells_plus(nest, axis, offset.by[axis])
                                 : make_plus(nest->arena, nest->index[axis], offset.by[axis]);
}

// Whether slots may lie beyond the end of the axis, to fill a thread or a vector.
static bool runs_past_end(const struct plan *plan, enum axis axis) {
  const enum mapping mapping = plan->along[axis].mapping;
  return has_patches(plan) || has_lines(plan) || mapping == MAP_SERIAL || mapping == MAP_PIECES;
}

// Whether an index can fall before the first point of a field, and past its last.
struct risk {
  bool under, over;
};

// The field has points from -before to the number of cells - 1 + after.
static struct risk risk_of(const struct nest *nest, enum axis axis, int before, int after, struct offset offset) {
  const int by = offset.by[axis], least = nest->kernel->walls.least_cells[axis];
  if (axis == AXIS_Z && offset.anchor == ANCHOR_BOTTOM)
    return (struct risk){by < -before, by >= least + after};
  if (axis == AXIS_Z && offset.anchor == ANCHOR_TOP)
    return (struct risk){least + by < -before, by >= after};
  return (struct risk){by < -before || has_lines(nest->plan) || has_patches(nest->plan),
                       runs_past_end(nest->plan, axis) || by + nest->plan->along[axis].has_faces > after};
}

static const struct expression *index_within(struct nest *nest, enum axis axis, char letter, const int halo[2],
                                             struct offset offset) {
  const bool periodic = nest->plan->graph.periodic[axis];
  const int before = halo[SIDE_LOW], after = halo[SIDE_HIGH] + (letter == 'f' && !periodic);
  const struct expression *index = index_at(nest, axis, offset), *last = cells_plus(nest, axis, after - 1);
  const struct risk risk = risk_of(nest, axis, before, after, offset);
  if (!risk.under && !risk.over)
    return index;
  const bool is_cuda = nest->kernel->options.target->language == LANGUAGE_CUDA;
  if (periodic && is_cuda && axis != AXIS_Z && !runs_past_end(nest->plan, axis) && abs(offset.by[axis]) == 1)
    return FORM(WRAP_ONCE, index, nest->cells[axis]); // it has no branch to part one load from the next
  if (periodic)
    return FORM(WRAP, index, nest->cells[axis]);
  if (risk.under != risk.over && is_cuda) // C has no min
    return risk.over ? FORM(AT_MOST, index, last) : FORM(AT_LEAST, index, -before);
  return before ? FORM(BETWEEN, index, -before, last) : FORM(NEAREST, index, last);
}

const struct expression *safe_index(struct nest *nest, enum axis axis, char letter, struct offset offset) {
  return index_within(nest, axis, letter, (const int[]){0, 0}, offset);
}

const struct expression *whole_index(struct nest *nest, enum axis axis, struct offset offset) {
  const bool periodic = nest->plan->graph.periodic[axis];
  offset.by[axis] -= nest->kernel->growth[axis][SIDE_LOW];
  const struct expression *index = periodic ? safe_index(nest, axis, 'c', offset) : index_at(nest, axis, offset);
  if (!nest->kernel->distribution || axis == AXIS_Z)
    return index;
  index = make_operation(nest->arena, OP_ADD, FORM(WINDOW_PART, "first", axis), index, NULL);
  return periodic ? FORM(WRAP, index, FORM(WINDOW_PART, "whole", axis)) : index;
}

const struct expression *level_count(struct nest *nest, struct location location) {
  return cells_plus(nest, AXIS_Z, (int)graph_points(&nest->plan->graph, location, AXIS_Z, 0));
}

const struct expression *place_bound(struct nest *nest, const struct value *place) {
  return place->tests_window       ? FORM(WINDOW_PART, place->bound.from_cells ? "end" : "begin", place->axis)
         : place->bound.from_cells ? cells_plus(nest, place->axis, place->bound.offset)
                                   : FORM(INTEGER, place->bound.offset);
}

const struct expression *place_test(struct nest *nest, const struct value *place) {
  return make_operation(nest->arena, place->op, (place->tests_cells ? nest->cells : nest->index)[place->axis],
                        place_bound(nest, place), NULL);
}

const struct expression *field_index(struct nest *nest, const struct value *value, enum axis axis) {
  const struct argument *argument = find_argument(&nest->kernel->interface, value->field);
  const int extrapolated = nest->plan->graph.has_halo[AXIS_Z] ? TD_PROFILE_HALO : 0,
            of_geometry[] = {extrapolated, extrapolated};
  return index_within(nest, axis, value->location.on[axis], argument ? argument->halo[axis] : of_geometry,
                      value->offset);
}

const struct expression *indices_of(struct nest *nest, const struct value *value, bool is_short) {
  const struct options *options = &nest->kernel->options;
  const char *on = value->location.on;
  const enum axis order[] = {column_axis(options), row_axis(options), AXIS_Z};
  const int first = is_short && on[AXIS_X] == '-' && on[AXIS_Y] == '-' ? 2 : 0,
            last = is_short && on[AXIS_Z] == '-' ? 1 : 2;
  const struct expression *indices[AXIS_COUNT] = {0};
  for (int n = first; n <= last; n++) {
    const enum axis axis = order[n];
    indices[n] = on[axis] == '-'              ? FORM(INTEGER, 0)
                 : value->kind == VALUE_STORE ? index_at(nest, axis, value->offset)
                                              : field_index(nest, value, axis);
  }
  return make_list(nest->arena, indices, AXIS_COUNT);
}
