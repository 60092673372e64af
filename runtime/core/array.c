// Arrays: fields that also have dimensions.
#include "core/internal.h"

#include <inttypes.h>

bool td_has_empty_dimension(const td_array *array) {
  for (int n = 0; n < array->rank; n++)
    if (array->extent[n] == 0)
      return true;
  return false;
}

static td_status check_extents(const char *caller, const char *name, int rank, const int64_t *extent) {
  if (rank < 0 || rank > TD_MAX_RANK)
    return td_fail(TD_ERROR_SHAPE, "%s: '%s' has a rank of %d, but that must be from 0 to %d", caller, name, rank,
                   TD_MAX_RANK);
  if (rank && !extent)
    return td_fail(TD_ERROR_ARGUMENT, "%s: extent is NULL", caller);
  for (int n = 0; n < rank; n++)
    if (extent[n] < 0 || extent[n] > TD_MAX_EXTENT)
      return td_fail(TD_ERROR_SHAPE,
                     "%s: dimension %d of '%s' has an extent of %" PRId64 ", which must be from 0 to %d", caller, n + 1,
                     name, extent[n], TD_MAX_EXTENT);
  return TD_OK;
}

td_status td_array_validate(const td_array *array, const char *caller, const char *name) {
  const td_status status = check_extents(caller, name, array->rank, array->extent);
  if (status != TD_OK)
    return status;
  double span = 0;
  for (int n = 0; n < array->rank; n++) {
    if (array->extent[n] < 2)
      continue;
    if (array->stride[n] < 0)
      return td_fail(TD_ERROR_LAYOUT, "%s: dimension %d of '%s' has a negative stride", caller, n + 1, name);
    span += (double)array->extent[n] * (double)array->stride[n];
  }
  return td_view_validate(&array->field, span, td_has_empty_dimension(array), caller, name);
}

static double count_elements(const td_array *array) {
  double count = 1;
  for (int axis = 0; axis < 3 + array->rank; axis++)
    count *= (double)td_extent(array, axis) +
             (axis < 3 ? (double)array->field.halo[axis][0] + array->field.halo[axis][1] : 0);
  return count;
}

td_status td_stack_slices(td_array *array, const char *caller) {
  const double count = count_elements(array);
  if (count > TD_MAX_SPAN)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "%s: the array would span more memory than can be addressed", caller);
  int64_t stride = count ? (int64_t)(td_dense_bytes(&array->field) / td_element_size(array->field.precision)) : 0;
  for (int n = 0; n < array->rank; n++) {
    array->stride[n] = stride;
    stride *= array->extent[n];
  }
  return TD_OK;
}

td_array td_packed(const td_array *array, const char *layout) {
  td_array packed = *array;
  packed.field.data = packed.field.allocation = NULL;
  td_make_dense(&packed.field, layout);
  td_stack_slices(&packed, "tendril");
  return packed;
}

size_t td_array_bytes(const td_array *array) {
  const double count = count_elements(array);
  return (size_t)(count < TD_MAX_SPAN ? count : TD_MAX_SPAN) * td_element_size(array->field.precision);
}

td_status td_array_describe(td_array *array, const char *caller, const td_grid *grid, const char *location,
                            td_precision precision, td_memory memory, int rank, const int64_t *extent) {
  if (!array)
    return td_fail(TD_ERROR_ARGUMENT, "%s: array is NULL", caller);
  td_array dense = {.rank = rank};
  td_status status = td_field_describe(&dense.field, caller, grid, location, precision, memory);
  if (status == TD_OK)
    status = check_extents(caller, "array", rank, extent);
  for (int n = 0; n < rank && status == TD_OK; n++)
    dense.extent[n] = extent[n];
  if (status == TD_OK)
    status = td_stack_slices(&dense, caller);
  *array = status == TD_OK ? dense : (td_array){0};
  return status;
}

td_status td_array_view(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                        td_memory memory, void *data, int rank, const int64_t *extent) {
  const td_status status = td_array_describe(array, "td_array_view", grid, location, precision, memory, rank, extent);
  if (status != TD_OK)
    return status;
  array->field.data = td_first_point(&array->field, data);
  return td_array_validate(array, "td_array_view", "array");
}

td_status td_array_create(td_array *array, const td_grid *grid, const char *location, td_precision precision,
                          td_memory memory, int rank, const int64_t *extent) {
  td_status status = td_array_describe(array, "td_array_create", grid, location, precision, memory, rank, extent);
  if (status != TD_OK || td_array_is_empty(array))
    return status;
  status = td_allocate(&array->field.allocation, td_array_bytes(array), memory);
  array->field.data = td_first_point(&array->field, array->field.allocation);
  return status;
}

void td_array_destroy(td_array *array) {
  if (!array)
    return;
  td_field_destroy(&array->field);
  *array = (td_array){0};
}
