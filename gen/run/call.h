// Calls a loaded kernel on a problem, through the runtime, just as a host would.
#ifndef TENDRIL_CALL_H
#define TENDRIL_CALL_H

#include "check/problem.h"
#include "run/device.h"
#include "run/fence.h"

// Writes the outputs into `results`, from initial_results. With padding, each array gets spare elements around its
// lines and planes, and it is an error if the kernel changes one of them, or an input.
bool call_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem, int padding,
                 struct array *results);

// Where a call's arrays lie. Only those in host memory can be fenced.
struct array_placement {
  int padding;
  enum fenced_end fenced;
};

// The same. With a fence, it is also an error if the kernel reads or writes beyond that end of an array, or of one of
// the grid's profiles.
bool call_placed(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct array_placement placement, struct array *results);

// A view without data, whose elements are consecutive in the kernel's layout. The shape is an argument's.
td_array dense_view(const struct compiled *kernel, const struct array *shape, td_memory memory);

// The same, with data on the host.
td_array dense_array(struct arena *arena, const struct compiled *kernel, const struct array *shape);

// Gives a dense view data of its own, for td_array_destroy to free.
td_status allocate_dense(td_array *view);

// Stores NaN in the points of a host array, and of its halo.
void clear_array(const td_array *array);

// Calls the kernel on such arrays, one for each argument but the scalars, which are the problem's. A kernel that runs
// on the CPU works on them directly, so they may also be parts of larger arrays.
//
// On a slab, a reduction over the domain writes a whole td_total at each index. A fault that debug finds there gives
// false but no error, since the slab's ends may have caused it.
bool call_on_fields(struct context *context, const struct loaded *loaded, const struct problem *problem,
                    const td_array *fields);

// Reports the runtime's message unless the status is TD_OK.
bool check_status(struct context *context, td_status status);

// Waits for the device, if the memory is there.
td_status finish(td_memory memory);

// A view of consecutive elements.
td_field flat_view(void *data, long long count, td_precision precision, td_memory memory);

// A field of so many consecutive elements. td_field_destroy frees it.
td_status create_flat(td_field *field, long long count, td_precision precision, td_memory memory);

static inline size_t element_size(td_precision type) { return type == TD_F64 ? 8 : type == TD_U8 ? 1 : 4; }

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
