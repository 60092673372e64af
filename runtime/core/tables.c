// Describes an argument for a launch that reads it at computed indices, or at several indices of the outputs.
#include "core/internal.h"

int64_t td_stride_along(const td_call *call, const td_array *array, int dimension) {
  const td_argument *argument = td_argument_at(call, array);
  for (int n = 0; n < argument->rank; n++)
    if (argument->dimensions[n] == dimension && array->extent[n] > 1)
      return array->stride[n];
  return 0;
}

// Fills in the table's x, y and z. Along an axis with one point the host may have given any stride, so the table gets
// 0.
static void add_points(td_table *table, const td_call *call, const td_field *field) {
  const bool is_joined = call->has_joined_rows && field->extent[call->row_axis] > 1;
  for (int axis = 0; axis < 3; axis++) {
    const int points = is_joined && axis < 2 ? call->cells[axis] : (int)field->extent[axis];
    const int first = table->first_point[axis] = -field->halo[axis][0];
    const int last = table->last_point[axis] = points - 1 + field->halo[axis][1];
    table->point_bytes[axis] = first || last ? field->stride[axis] * (int64_t)td_element_size(field->precision) : 0;
    table->lowest += first * table->point_bytes[axis];
    table->span += last * table->point_bytes[axis];
  }
}

td_table td_table_of(const td_call *call, const void *argument) {
  const int rank = td_argument_at(call, argument)->rank;
  const td_field *field = argument;
  const td_array *array = argument;
  const int64_t size = (int64_t)td_element_size(field->precision);
  if (call->empty) // the arguments of an empty call have not been checked
    return (td_table){0};
  for (int n = 0; n < rank; n++)
    if (array->extent[n] == 0)
      return (td_table){0};
  td_table table = {.data = field->data, .span = size};
  add_points(&table, call, field);
  for (int n = 0; n < rank; n++) {
    table.last[n] = (int)array->extent[n] - 1;
    table.index_bytes[n] = table.last[n] ? array->stride[n] * size : 0;
    table.span += table.last[n] * table.index_bytes[n];
  }
  table.last[rank] = (int)field->extent[2] - 1;
  table.index_bytes[rank] = table.point_bytes[2];
  return table;
}

td_table td_table_of_profile(const td_call *call, td_profile profile) {
  const int64_t size = (int64_t)td_element_size(call->kernel->precision);
  const int nz = call->cells[2];
  return (td_table){.data = call->profile[profile], .index_bytes = {size}, .last = {nz}, .span = (nz + 1) * size};
}
