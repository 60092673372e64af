#include "run/views.h"

#include "core/internal.h"

#include <math.h>

td_field flat_view(void *data, long long count, td_precision precision, td_memory memory) {
  return (td_field){
      .data = data, .extent = {1, 1, count}, .stride = {0, 0, 1}, .precision = precision, .memory = memory};
}

td_status create_flat(td_field *field, long long count, td_precision precision, td_memory memory) {
  td_grid *grid;
  const td_grid_spec rows = {.nx = (count - 1) / 1024 + 1, .ny = 1, .nz = 1024, .memory = TD_HOST};
  td_status status = td_grid_create(&grid, &rows);
  if (status == TD_OK)
    status = td_field_create(field, grid, "ccc", precision, memory);
  td_grid_destroy(grid);
  if (status == TD_OK) {
    void *allocation = field->allocation;
    *field = flat_view(allocation, count, precision, memory);
    field->allocation = allocation;
  }
  return status;
}

td_array view_of_shape(const struct array *shape, td_precision type, td_memory memory) {
  td_array view = {.field = {.precision = type, .memory = memory}, .rank = shape->format.rank};
  memcpy(view.field.halo, shape->halo, sizeof shape->halo);
  FOR_EACH_AXIS (axis) {
    view.field.extent[axis] = shape->extent[axis] - shape->halo[axis][SIDE_LOW] - shape->halo[axis][SIDE_HIGH];
  }
  for (int n = 0; n < view.rank; n++)
    view.extent[n] = shape->size[n];
  return view;
}

struct span lay_out(const struct compiled *kernel, const struct array *shape, struct gaps gaps, td_array *view) {
  int order[TD_MAX_AXES];
  const int axes = memory_order(&kernel->options, shape->format, order), slowest = order[axes - 1];
  if (gaps.interleaves) {
    memmove(&order[3], &order[2], (size_t)(axes - 3) * sizeof *order);
    order[2] = slowest;
  }
  struct span span = {1, 1};
  for (int n = 0; n < axes; n++) {
    const int axis = order[n];
    const int64_t extent = axis < AXIS_COUNT ? shape->extent[axis] : shape->size[axis - AXIS_COUNT];
    *(axis < AXIS_COUNT ? &view->field.stride[axis] : &view->stride[axis - AXIS_COUNT]) = span.all;
    span.used += (extent - 1) * span.all;
    span.all = span.all * extent + gaps.padding + (axis == (int)layout_axis(&kernel->options, 0) ? gaps.in_rows : 0);
  }
  return span;
}

long long place_of(const td_array *view, const struct array *array, long long at, const long long point[AXIS_COUNT]) {
  long long place = 0;
  FOR_EACH_AXIS (axis) {
    place += point[axis] * view->field.stride[axis];
  }
  for (int n = 0; n < view->rank; n++)
    place += slice_index(array, at / slice_size(array), n) * view->stride[n];
  return place;
}

td_array dense_view(const struct compiled *kernel, const struct array *shape, td_memory memory) {
  td_array view = view_of_shape(shape, element_type(shape->format.type, kernel->options.arithmetic.single), memory);
  lay_out(kernel, shape, (struct gaps){0}, &view);
  return view;
}

td_array dense_array(struct arena *arena, const struct compiled *kernel, const struct array *shape) {
  td_array array = dense_view(kernel, shape, TD_HOST);
  void *corner = arena_alloc(arena, td_array_bytes(&array), 1);
  array.field.data = array_size(shape) > 0 ? td_first_point(&array.field, corner) : corner;
  return array;
}

td_status allocate_dense(td_array *view) {
  td_field whole = {0}, *field = &view->field;
  const size_t count = td_array_bytes(view) / td_element_size(field->precision);
  const td_status status = create_flat(&whole, (long long)count + 1, field->precision, field->memory);
  field->allocation = whole.allocation;
  field->data = count ? td_first_point(field, whole.data) : whole.data;
  return status;
}

static void clear_axes(const td_array *array, const int *order, int count, long long start) {
  if (count == 0)
    put_element(&array->field, start, NAN);
  const long long extent = count ? td_extent(array, order[count - 1]) : 0,
                  stride = count ? td_stride(array, order[count - 1]) : 0;
  for (long long n = 0; n < extent; n++)
    count == 1 ? put_element(&array->field, start + n * stride, NAN)
               : clear_axes(array, order, count - 1, start + n * stride);
}

void clear_array(const td_array *array) {
  td_array all = *array;
  all.field = td_grown(&array->field, array->field.halo);
  int order[TD_MAX_AXES];
  if (!td_array_is_empty(&all))
    clear_axes(&all, order, td_axes_by_stride(&all, order), 0);
}
