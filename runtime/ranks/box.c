// Grids that are a box of another, for a host that has its own decomposition and fills the halos itself.
#include "ranks/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

#define CALLER "td_grid_create_box"

static td_status check_axis(const td_grid *outer, const td_box *box, int axis) {
  const int64_t first = box->first[axis], cells = box->cells[axis], points = box->array_points[axis];
  const int64_t low = outer->window.first[axis], high = low + outer->cells[axis];
  if (cells < 0)
    return td_fail(TD_ERROR_ARGUMENT, CALLER ": the box has %" PRId64 " cells along %c", cells, "xy"[axis]);
  if (first < low || first > high || cells > high - first)
    return td_fail(TD_ERROR_ARGUMENT,
                   CALLER ": along %c, the box has %" PRId64 " cells from index %" PRId64 ", but the grid has %" PRId64
                          " from %" PRId64 ", counting from 0",
                   "xy"[axis], cells, first, high - low, low);
  const int64_t array_first = box->array_first[axis];
  if (points && (points < 0 || points > INT32_MAX || array_first < INT32_MIN || array_first > first ||
                 array_first + points < first + cells))
    return td_fail(TD_ERROR_ARGUMENT,
                   CALLER ": along %c, the arrays have %" PRId64 " points from index %" PRId64
                          ", which do not hold the box's %" PRId64 " from %" PRId64 ", counting from 0",
                   "xy"[axis], points, array_first, cells, first);
  return TD_OK;
}

td_status td_grid_create_box(td_grid **grid, const td_grid *outer, const td_box *box) {
  if (grid)
    *grid = NULL;
  if (!grid || !outer || !box)
    return td_fail(TD_ERROR_ARGUMENT, CALLER ": %s is NULL", !grid ? "grid" : outer ? "box" : "outer");
  if (outer->ranks)
    return td_fail(TD_ERROR_GRID, CALLER ": the grid is split over ranks; describe the whole with td_grid_create");
  td_status status = check_axis(outer, box, 0);
  if (status != TD_OK || (status = check_axis(outer, box, 1)) != TD_OK)
    return status;
  td_grid *made = td_grid_share(outer);
  if (!made)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a grid");
  made->is_box = true;
  for (int axis = 0; axis < 2; axis++) {
    made->outer[axis] = (struct td_outer){.first = outer->window.first[axis],
                                          .centers = outer->cells[axis],
                                          .faces = td_grid_points(outer, axis, 'f'),
                                          .array_first = box->array_first[axis],
                                          .array_points = box->array_points[axis]};
    td_keep_cells(made, axis, box->first[axis], box->cells[axis]);
  }
  *grid = made;
  return TD_OK;
}

// Narrows a field of the outer grid to the box. A field of any other extent is left alone, for the call's checks to
// judge.
static void narrow(const td_grid *grid, const char *location, td_field *field) {
  for (int axis = 0; axis < 2; axis++) {
    const struct td_outer *outer = &grid->outer[axis];
    if (location[axis] != '-' && field->extent[axis] == (location[axis] == 'c' ? outer->centers : outer->faces))
      td_narrow(field, axis, grid->window.first[axis] - outer->first, td_grid_points(grid, axis, location[axis]));
  }
}

td_status td_narrow_to_box(const td_kernel *kernel, const td_grid *grid, void *args) {
  for (int n = 0; n < kernel->argument_count && !td_domain_is_empty(kernel, grid); n++) {
    const td_argument *argument = &kernel->arguments[n];
    if (argument->role == TD_SCALAR)
      continue;
    const td_array array = td_view_of(argument, args);
    const td_status status = td_array_validate(&array, kernel->name, argument->name);
    if (status != TD_OK)
      return status;
    narrow(grid, argument->location, td_field_of(argument, args));
  }
  return TD_OK;
}
