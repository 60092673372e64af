// Finds whether two views share memory. Interleaved views, such as two variables of one [column][variable][level]
// array, share none, although their address ranges overlap.
#include "core/internal.h"

int td_axes_by_stride(const td_array *array, int order[TD_MAX_AXES]) {
  int count = 0;
  for (int axis = 0; axis < 3 + array->rank; axis++) {
    if (td_extent(array, axis) < 2)
      continue;
    int place = count++;
    for (; place > 0 && td_stride(array, order[place - 1]) > td_stride(array, axis); place--)
      order[place] = order[place - 1];
    order[place] = axis;
  }
  return count;
}

bool td_same_points(const td_array *a, const td_array *b) {
  if (a->field.data != b->field.data || a->field.precision != b->field.precision || a->rank != b->rank)
    return false;
  for (int axis = 0; axis < 3 + a->rank; axis++)
    if (td_extent(a, axis) != td_extent(b, axis) ||
        (td_extent(a, axis) > 1 && td_stride(a, axis) != td_stride(b, axis)))
      return false;
  return true;
}

bool td_overlaps_itself(const td_array *array) {
  int order[TD_MAX_AXES];
  const int count = td_axes_by_stride(array, order);
  int64_t inner_span = 0;
  for (int n = 0; n < count; n++) {
    if (td_stride(array, order[n]) <= inner_span)
      return true;
    inner_span += (td_extent(array, order[n]) - 1) * td_stride(array, order[n]);
  }
  return false;
}

// Two views overlap if the distance between their origins, in bytes, is a sum of steps: ahead along the axes of the
// first view, and back along the axes of the second. The bytes of an element count as one more axis, and axes with
// equal strides count as one axis.
struct lattice {
  struct lattice_axis {
    int64_t stride, back, ahead;
  } axes[2 * TD_MAX_AXES + 1]; // sorted by stride
  int count;
  int tries_left;
};

// The search gives up after so many steps, and reports an overlap. The axes of real arrays are nested, so they leave
// only two or three steps to try along each axis.
enum { MOST_TRIES = 1 << 16 };

static void add_axis(struct lattice *lattice, int64_t stride, int64_t steps, bool is_ahead) {
  int place = 0;
  while (place < lattice->count && lattice->axes[place].stride < stride)
    place++;
  if (place == lattice->count || lattice->axes[place].stride != stride) {
    for (int n = lattice->count++; n > place; n--)
      lattice->axes[n] = lattice->axes[n - 1];
    lattice->axes[place] = (struct lattice_axis){.stride = stride};
  }
  *(is_ahead ? &lattice->axes[place].ahead : &lattice->axes[place].back) += steps;
}

static void add_view(struct lattice *lattice, const td_array *array, bool is_ahead) {
  const int64_t size = (int64_t)td_element_size(array->field.precision);
  add_axis(lattice, 1, size - 1, is_ahead);
  for (int axis = 0; axis < 3 + array->rank; axis++)
    if (td_extent(array, axis) > 1 && td_stride(array, axis) > 0)
      add_axis(lattice, td_stride(array, axis) * size, td_extent(array, axis) - 1, is_ahead);
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

static bool may_reach(struct lattice *lattice, int count, int64_t distance) {
  if (count == 0)
    return distance == 0;
  const struct lattice_axis *outer = &lattice->axes[count - 1];
  int64_t inner_back = 0, inner_ahead = 0;
  for (const struct lattice_axis *axis = lattice->axes; axis < outer; axis++) {
    inner_back += axis->back * axis->stride;
    inner_ahead += axis->ahead * axis->stride;
  }
  const int64_t first = -floor_divide(inner_ahead - distance, outer->stride),
                last = floor_divide(distance + inner_back, outer->stride);
  for (int64_t step = first < -outer->back ? -outer->back : first; step <= last && step <= outer->ahead; step++)
    if (--lattice->tries_left < 0 || may_reach(lattice, count - 1, distance - step * outer->stride))
      return true;
  return false;
}

bool td_may_overlap(const td_array *a, const td_array *b) {
  const uintptr_t from = (uintptr_t)a->field.data, to = (uintptr_t)b->field.data;
  if ((to > from ? to - from : from - to) > (uint64_t)(TD_MAX_SPAN * sizeof(double)))
    return false;
  struct lattice lattice = {.tries_left = MOST_TRIES};
  add_view(&lattice, a, true);
  add_view(&lattice, b, false);
  return may_reach(&lattice, lattice.count, (int64_t)(to - from));
}
