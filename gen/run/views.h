// The runtime's views of a kernel's arguments: their strides, their memory and their elements.
#ifndef TENDRIL_VIEWS_H
#define TENDRIL_VIEWS_H

#include "check/problem.h"
#include "core/internal.h"

// A view with that shape, but no data or strides.
td_array view_of_shape(const struct array *shape, td_precision type, td_memory memory);

// How an array differs from a dense one.
struct gaps {
  int padding;      // spare elements after all the points along each axis
  int in_rows;      // more spare elements along the grid's fastest axis
  bool interleaves; // its slowest axis comes third instead, as in q(nproma, nlev, n, block)
};

// How many elements an array spans.
struct span {
  int64_t used; // from the first point to the last, if there are any
  int64_t all;  // including the gaps after the last point
};

// Sets the strides of a view, in the order of the kernel's layout.
struct span lay_out(const struct compiled *kernel, const struct array *shape, struct gaps gaps, td_array *view);

// The offset in a view of the array's element number `at`. `point` must be that element's indices along x, y and z.
long long place_of(const td_array *view, const struct array *array, long long at, const long long point[AXIS_COUNT]);

// A view with an argument's shape and no data, which is dense in the kernel's layout.
td_array dense_view(const struct compiled *kernel, const struct array *shape, td_memory memory);

// A dense view with host memory from the arena.
td_array dense_array(struct arena *arena, const struct compiled *kernel, const struct array *shape);

// Gives a dense view data of its own, for td_array_destroy to free.
td_status allocate_dense(td_array *view);

// Stores NaN in the points of a host array, and of its halo.
void clear_array(const td_array *array);

// A view of consecutive elements.
td_field flat_view(void *data, long long count, td_precision precision, td_memory memory);

// Allocates a field of `count` consecutive elements. td_field_destroy frees it.
td_status create_flat(td_field *field, long long count, td_precision precision, td_memory memory);

static inline double get_element(const td_field *host, long long at) {
  switch (host->precision) {
  case TD_F32:
    return ((const float *)host->data)[at];
  case TD_I32:
    return ((const int32_t *)host->data)[at];
  case TD_U8:
    return ((const uint8_t *)host->data)[at];
  default:
    return ((const double *)host->data)[at];
  }
}

// Converts as a kernel's store does.
static inline void put_element(const td_field *host, long long at, double value) {
  if (host->precision == TD_F64)
    ((double *)host->data)[at] = value;
  else if (host->precision == TD_F32)
    ((float *)host->data)[at] = (float)value;
  else if (host->precision == TD_I32)
    ((int32_t *)host->data)[at] = (int32_t)stored_value(TD_I32, value);
  else
    ((uint8_t *)host->data)[at] = (uint8_t)stored_value(TD_U8, value);
}

#endif
