// Views of the caller's arrays, and fields that own theirs.
#include "core/internal.h"

#include <limits.h>
#include <string.h>

td_field td_grown(const td_field *field, const int halo[3][2]) {
  td_field grown = *field;
  int64_t corner = 0;
  for (int axis = 0; axis < 3; axis++) {
    corner += halo[axis][0] * field->stride[axis];
    for (int side = 0; side < 2; side++) {
      grown.extent[axis] += halo[axis][side];
      grown.halo[axis][side] -= halo[axis][side];
    }
  }
  grown.data =
      corner && field->data ? (char *)field->data - corner * (int64_t)td_element_size(field->precision) : field->data;
  return grown;
}

static int at_most_int(int64_t count) { return count < INT_MAX ? (int)count : INT_MAX; }

void td_narrow(td_field *field, int axis, int64_t first, int64_t count) {
  if (field->data)
    field->data = (char *)field->data + first * field->stride[axis] * (int64_t)td_element_size(field->precision);
  field->halo[axis][0] = at_most_int(field->halo[axis][0] + first);
  field->halo[axis][1] = at_most_int(field->halo[axis][1] + field->extent[axis] - first - count);
  field->extent[axis] = count;
}

static int64_t with_halo(const td_field *field, int axis) {
  return field->extent[axis] + field->halo[axis][0] + field->halo[axis][1];
}

void td_make_dense(td_field *field, const char *layout) {
  int64_t stride = 1;
  for (int n = 0; n < 3; n++) {
    field->stride[layout[n] - 'x'] = stride;
    stride *= with_halo(field, layout[n] - 'x');
  }
}

size_t td_dense_bytes(const td_field *field) {
  return (size_t)(with_halo(field, 0) * with_halo(field, 1) * with_halo(field, 2)) * td_element_size(field->precision);
}

td_status td_view_validate(const td_field *field, double span, bool is_empty, const char *caller, const char *name) {
  if ((unsigned)field->precision > TD_U8)
    return td_fail(TD_ERROR_ARGUMENT, "%s: '%s' has a precision that is not TD_F64, TD_F32, TD_I32 or TD_U8", caller,
                   name);
  if (field->memory != TD_DEVICE && field->memory != TD_HOST)
    return td_fail(TD_ERROR_ARGUMENT, "%s: '%s' has a memory space that is neither TD_DEVICE nor TD_HOST", caller,
                   name);
  for (int axis = 0; axis < 3; axis++) {
    if (field->extent[axis] < 0) {
      const td_status status = td_explain_mistake(field, caller, name);
      return status != TD_OK
                 ? status
                 : td_fail(TD_ERROR_SHAPE, "%s: '%s' has a negative extent along %c", caller, name, "xyz"[axis]);
    }
    if (field->halo[axis][0] < 0 || field->halo[axis][1] < 0)
      return td_fail(TD_ERROR_SHAPE, "%s: '%s' has a negative halo along %c", caller, name, "xyz"[axis]);
    const double points = (double)field->extent[axis] + field->halo[axis][0] + field->halo[axis][1];
    if (points < 2)
      continue;
    if (field->stride[axis] < 0)
      return td_fail(TD_ERROR_LAYOUT, "%s: '%s' has a negative stride along %c", caller, name, "xyz"[axis]);
    span += points * (double)field->stride[axis];
  }
  if (is_empty || td_field_is_empty(field))
    return TD_OK;
  if (span > TD_MAX_SPAN)
    return td_fail(TD_ERROR_LAYOUT, "%s: '%s' spans more memory than can be addressed", caller, name);
  if (!field->data)
    return td_fail(TD_ERROR_ARGUMENT, "%s: '%s' has no data: its pointer is NULL", caller, name);
  if ((uintptr_t)field->data & (td_element_size(field->precision) - 1))
    return td_fail(TD_ERROR_LAYOUT, "%s: '%s' is not aligned for %s numbers", caller, name,
                   td_precision_name(field->precision));
  return TD_OK;
}

void td_give_shape(td_field *field, const td_grid *grid, const char *location) {
  for (int axis = 0; axis < 3; axis++) {
    field->extent[axis] = td_grid_points(grid, axis, location[axis]);
    field->halo[axis][0] = field->halo[axis][1] = location[axis] == '-' ? 0 : grid->halo[axis];
    field->halo[axis][1] += location[axis] == 'f' && grid->lacks_last_face[axis];
    if (axis < 2 && location[axis] != '-' && grid->outer[axis].array_points) {
      const int64_t before = grid->window.first[axis] - grid->outer[axis].array_first;
      field->halo[axis][0] = (int)before;
      field->halo[axis][1] = (int)(grid->outer[axis].array_points - before - field->extent[axis]);
    }
  }
}

td_status td_field_describe(td_field *field, const char *caller, const td_grid *grid, const char *location,
                            td_precision precision, td_memory memory) {
  if (!field)
    return td_fail(TD_ERROR_ARGUMENT, "%s: field is NULL", caller);
  *field = (td_field){0};
  if (!grid || !location)
    return td_fail(TD_ERROR_ARGUMENT, "%s: %s is NULL", caller, grid ? "location" : "grid");
  if (strlen(location) != 3 || strspn(location, "cf-") != 3)
    return td_fail(TD_ERROR_ARGUMENT, "%s: the location \"%s\" is not three of 'c', 'f' and '-', such as \"ccf\"",
                   caller, location);
  td_field dense = {.precision = precision, .memory = memory};
  td_status status = td_field_validate(&dense, caller, "field");
  if (status != TD_OK)
    return status;
  td_give_shape(&dense, grid, location);
  for (int axis = 0; axis < 2; axis++)
    if (dense.halo[axis][1] < 0)
      return td_fail(TD_ERROR_SHAPE,
                     "%s: the box's array_points along %c leave no room for the last face of a \"%s\" field", caller,
                     "xy"[axis], location);
  const double points = (double)with_halo(&dense, 0) * (double)with_halo(&dense, 1) * (double)with_halo(&dense, 2);
  if (points > TD_MAX_SPAN)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "%s: the field would span more memory than can be addressed", caller);
  td_make_dense(&dense, grid->layout);
  *field = dense;
  return TD_OK;
}

void *td_first_point(const td_field *field, void *corner) {
  int64_t offset = 0;
  for (int axis = 0; axis < 3; axis++)
    offset += field->halo[axis][0] * field->stride[axis];
  return corner ? (char *)corner + offset * (int64_t)td_element_size(field->precision) : NULL;
}

td_status td_field_view(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                        td_memory memory, void *data) {
  td_status status = td_field_describe(field, "td_field_view", grid, location, precision, memory);
  if (status != TD_OK)
    return status;
  field->data = td_first_point(field, data);
  return td_field_validate(field, "td_field_view", "field");
}

td_status td_field_create(td_field *field, const td_grid *grid, const char *location, td_precision precision,
                          td_memory memory) {
  td_status status = td_field_describe(field, "td_field_create", grid, location, precision, memory);
  if (status != TD_OK || td_field_is_empty(field))
    return status;
  status = td_allocate(&field->allocation, td_dense_bytes(field), memory);
  field->data = td_first_point(field, field->allocation);
  return status;
}

void td_field_destroy(td_field *field) {
  if (!field)
    return;
  if (!td_record_keeps(field, td_release))
    td_release(field->allocation, field->memory);
  *field = (td_field){0};
}
