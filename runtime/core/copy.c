// Copies between arrays, in as few and as long runs of bytes as their strides allow.
#include "core/internal.h"

#include <inttypes.h>

// A copy as nested loops around a run of bytes that is contiguous in both arrays.
struct loops {
  size_t run;
  int depth;
  size_t count[TD_MAX_AXES], to_pitch[TD_MAX_AXES], from_pitch[TD_MAX_AXES]; // innermost first
  td_memory to_memory, from_memory;
};

static struct loops plan_loops(const td_array *to, const td_array *from) {
  const size_t size = td_element_size(to->field.precision);
  struct loops loops = {.run = size, .count = {1}, .to_memory = to->field.memory, .from_memory = from->field.memory};
  int order[TD_MAX_AXES];
  const int axes = td_axes_by_stride(to, order);
  for (int n = 0; n < axes; n++) {
    const int axis = order[n], last = loops.depth - 1;
    const size_t extent = (size_t)td_extent(to, axis);
    const size_t to_pitch = (size_t)td_stride(to, axis) * size, from_pitch = (size_t)td_stride(from, axis) * size;
    if (last < 0 && to_pitch == loops.run && from_pitch == loops.run) {
      loops.run *= extent;
    } else if (last >= 0 && to_pitch == loops.count[last] * loops.to_pitch[last] &&
               from_pitch == loops.count[last] * loops.from_pitch[last]) {
      loops.count[last] *= extent;
    } else {
      loops.count[loops.depth] = extent;
      loops.to_pitch[loops.depth] = to_pitch;
      loops.from_pitch[loops.depth++] = from_pitch;
    }
  }
  return loops;
}

static td_status run_loops(const struct loops *loops, int depth, char *to, char *from, td_stream stream) {
  if (depth <= 1)
    return td_copy_rows((td_rows){to, loops->to_pitch[0], loops->to_memory},
                        (td_rows){from, loops->from_pitch[0], loops->from_memory}, loops->run, loops->count[0], stream);
  const int outer = depth - 1;
  td_status status = TD_OK;
  for (size_t n = 0; n < loops->count[outer] && status == TD_OK; n++)
    status = run_loops(loops, outer, to + n * loops->to_pitch[outer], from + n * loops->from_pitch[outer], stream);
  return status;
}

static td_status copy_directly(const td_array *to, const td_array *from, td_stream stream) {
  const struct loops loops = plan_loops(to, from);
  return run_loops(&loops, loops.depth, to->field.data, from->field.data, stream);
}

// Copies between host and device arrays whose layouts differ. The GPU's copy engines are slow on single numbers, so the
// host transposes the data, in a staging array that has the device array's order.
static td_status copy_transposing(const td_array *to, const td_array *from, td_stream stream) {
  td_array staging = to->field.memory == TD_DEVICE ? *to : *from;
  int order[TD_MAX_AXES];
  const int axes = td_axes_by_stride(&staging, order);
  int64_t count = 1;
  for (int n = 0; n < axes; n++) {
    *(order[n] < 3 ? &staging.field.stride[order[n]] : &staging.stride[order[n] - 3]) = count;
    count *= td_extent(&staging, order[n]);
  }
  staging.field.memory = TD_HOST;
  td_status status = td_allocate(&staging.field.data, (size_t)count * td_element_size(to->field.precision), TD_HOST);
  if (status == TD_OK)
    status = td_stream_synchronize(stream);
  if (status == TD_OK)
    status = copy_directly(&staging, from, stream);
  if (status == TD_OK)
    status = td_stream_synchronize(stream);
  if (status == TD_OK)
    status = copy_directly(to, &staging, stream);
  if (status == TD_OK)
    status = td_stream_synchronize(stream);
  td_release(staging.field.data, TD_HOST);
  return status;
}

td_status td_check_alike(const char *caller, const char *a_name, const td_array *a, const char *b_name,
                         const td_array *b) {
  if (a->field.precision != b->field.precision)
    return td_fail(TD_ERROR_PRECISION, "%s: '%s' is %s, but '%s' is %s", caller, a_name,
                   td_precision_name(a->field.precision), b_name, td_precision_name(b->field.precision));
  if (a->rank != b->rank)
    return td_fail(TD_ERROR_SHAPE, "%s: '%s' has a rank of %d, but '%s' has %d", caller, a_name, a->rank, b_name,
                   b->rank);
  for (int n = 0; n < a->rank; n++)
    if (a->extent[n] != b->extent[n])
      return td_fail(TD_ERROR_SHAPE, "%s: '%s' has %" PRId64 " points along dimension %d, but '%s' has %" PRId64,
                     caller, a_name, a->extent[n], n + 1, b_name, b->extent[n]);
  return TD_OK;
}

static td_status check_copy(const char *caller, const td_array *to, const td_array *from) {
  td_status status = td_array_validate(to, caller, "to");
  if (status == TD_OK)
    status = td_array_validate(from, caller, "from");
  if (status == TD_OK)
    status = td_check_alike(caller, "to", to, "from", from);
  for (int axis = 0; axis < 3 && status == TD_OK; axis++)
    if (td_extent(to, axis) != td_extent(from, axis))
      return td_fail(TD_ERROR_SHAPE, "%s: 'to' has %" PRId64 " points along %c, but 'from' has %" PRId64, caller,
                     td_extent(to, axis), "xyz"[axis], td_extent(from, axis));
  return status;
}

// Whether there is nothing to copy. The views must already include their halos.
static bool is_idle(const td_array *to, const td_array *from) {
  return td_array_is_empty(to) || td_same_points(to, from);
}

// Checks a copy, and grows both views to include the halo that they have in common. A field with no points of its own
// may still have a halo, unless it has no data.
static td_status prepare(const char *caller, td_array *to, td_array *from) {
  td_status status = check_copy(caller, to, from);
  if (status != TD_OK)
    return status;
  const bool was_empty = td_field_is_empty(&to->field);
  int common[3][2] = {{0}};
  for (int n = 0; n < 6 && to->field.data && from->field.data; n++) {
    const int to_halo = to->field.halo[n / 2][n % 2], from_halo = from->field.halo[n / 2][n % 2];
    common[n / 2][n % 2] = to_halo < from_halo ? to_halo : from_halo;
  }
  to->field = td_grown(&to->field, (const int(*)[2])common);
  from->field = td_grown(&from->field, (const int(*)[2])common);
  if (was_empty)
    status = check_copy(caller, to, from);
  if (status != TD_OK || is_idle(to, from))
    return status;
  if (td_overlaps_itself(to))
    return td_fail(TD_ERROR_OVERLAP, "%s: the strides of 'to' make its points overlap", caller);
  if (td_may_overlap(to, from))
    return td_fail(TD_ERROR_OVERLAP, "%s: 'to' overlaps 'from'", caller);
  return TD_OK;
}

static td_status run_copy(const td_array *to, const td_array *from, td_stream stream) {
  if (is_idle(to, from))
    return TD_OK;
  const struct loops loops = plan_loops(to, from);
  const bool transposes =
      loops.to_memory != loops.from_memory && loops.run == td_element_size(to->field.precision) && loops.depth > 1;
  return (transposes ? copy_transposing : copy_directly)(to, from, stream);
}

td_status td_copy_now(td_array to, td_array from, td_stream stream) {
  const td_status status = prepare(to.rank ? "td_array_copy" : "td_field_copy", &to, &from);
  return status != TD_OK ? status : run_copy(&to, &from, stream);
}

static td_status record_or_copy(const char *caller, const td_array *to, const td_array *from, td_stream stream) {
  td_array views[2] = {{.rank = 0}, {.rank = 0}};
  if (to && from) {
    views[0] = *to;
    views[1] = *from;
  }
  const td_status status = to && from ? prepare(caller, &views[0], &views[1])
                                      : td_fail(TD_ERROR_ARGUMENT, "%s: '%s' is NULL", caller, to ? "from" : "to");
  if (td_is_recording())
    return td_record_copy(status, views);
  return status != TD_OK ? status : run_copy(&views[0], &views[1], stream);
}

td_status td_array_copy(const td_array *to, const td_array *from, td_stream stream) {
  return record_or_copy("td_array_copy", to, from, stream);
}

td_status td_field_copy(const td_field *to, const td_field *from, td_stream stream) {
  return record_or_copy("td_field_copy", TD_AS_ARRAY(to), TD_AS_ARRAY(from), stream);
}
