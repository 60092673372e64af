// Fields, as a kernel for the CPU sees them. Include cpu.h, not this.
#ifndef TENDRIL_CPU_ARRAY_H
#define TENDRIL_CPU_ARRAY_H

#include <tendril/cpu/lines.h>

// A field by column, row and level. With its halo, its indices go from `first` to `last`, and its elements from
// `lowest` to just before `span`.
typedef struct td_view {
  char *data;
  int first[3], last[3], points[3];
  int64_t stride[3], lowest, span;
  td_precision type;
  int size; // of an element, in bytes
} td_view;

TD_OUT_OF_LINE td_view td_view_for(const td_call *call, const td_field *field) {
  const int axes[3] = {call->column_axis, call->row_axis, 2};
  const bool is_joined = call->has_joined_rows && field->extent[call->row_axis] > 1;
  td_view array = {
      .data = (char *)field->data, .span = 1, .type = field->precision, .size = (int)td_element_size(field->precision)};
  for (int n = 0; n < 3; n++) {
    array.points[n] = !is_joined || n == TD_LEVEL ? (int)field->extent[axes[n]] : n == TD_ROW ? 1 : call->columns;
    array.first[n] = -field->halo[axes[n]][0];
    array.last[n] = array.points[n] - 1 + field->halo[axes[n]][1];
    array.stride[n] = array.last[n] > array.first[n] ? field->stride[axes[n]] : 1;
    array.lowest += array.first[n] * array.stride[n];
    array.span += array.last[n] * array.stride[n];
  }
  return array;
}

TD_INLINE td_view td_view_for_profile(const td_call *call, td_profile profile) {
  const int nz = call->cells[2], points = nz + !call->is_periodic_in_z;
  return (td_view){(char *)call->profile[profile],
                   {0, 0, -TD_PROFILE_HALO},
                   {0, 0, nz + TD_PROFILE_HALO},
                   {1, 1, points},
                   {1, 1, 1},
                   -TD_PROFILE_HALO,
                   nz + 1 + TD_PROFILE_SLACK,
                   call->kernel->precision,
                   (int)td_element_size(call->kernel->precision)};
}

// The offset of the element at a column, a row and a level.
TD_ALWAYS int64_t td_offset(const td_view *array, const int at[3]) {
  return at[TD_COLUMN] * array->stride[TD_COLUMN] + at[TD_ROW] * array->stride[TD_ROW] +
         at[TD_LEVEL] * array->stride[TD_LEVEL];
}

// The nearest index that the field has.
TD_ALWAYS int td_inside(const td_view *array, int axis, int index) {
  return td_between(index, array->first[axis], array->last[axis]);
}

#endif
