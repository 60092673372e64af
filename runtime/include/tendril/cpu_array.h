// Fields, as a kernel for the CPU reads and writes them: a line at a time. Include cpu.h, not this.
#ifndef TENDRIL_CPU_ARRAY_H
#define TENDRIL_CPU_ARRAY_H

#include <tendril/cpu_lines.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { TD_LARGE_BYTES = 32 << 20 };

// A field by column, row and level. Strides and span are in elements.
typedef struct td_array {
  char *data;
  int last[3];
  int64_t stride[3], span;
} td_array;

TD_INLINE td_array td_array_of(const td_call *call, const td_field *field) {
  const int axes[3] = {call->column_axis, call->row_axis, 2};
  const bool is_joined = call->has_joined_rows && field->extent[call->row_axis] > 1;
  td_array array = {(char *)field->data, {0}, {0}, 1};
  for (int n = 0; n < 3; n++) {
    array.last[n] = !is_joined || n == TD_LEVEL ? (int)field->extent[axes[n]] - 1 : n == TD_ROW ? 0 : call->columns - 1;
    array.stride[n] = array.last[n] ? field->stride[axes[n]] : 1;
    array.span += array.last[n] * array.stride[n];
  }
  return array;
}

TD_INLINE td_array td_array_of_profile(const td_call *call, td_profile profile) {
  const int last = call->cells[2] - call->is_periodic_in_z;
  return (td_array){
      (char *)call->profile[profile], {0, 0, last}, {1, 1, 1}, call->cells[2] + 1 + TD_PROFILE_SLACK};
}

// The offsets that lead from the line's first slot to level 0, and to level nz.
TD_INLINE int td_to_bottom(const td_tile *tile) { return -tile->at[TD_LEVEL]; }
TD_INLINE int td_to_top(const td_tile *tile) { return tile->nz - tile->at[TD_LEVEL]; }

// Where the nearest point that exists is along one axis, or on a periodic axis the point itself.
TD_INLINE int64_t td_step(td_tile_shape shape, const td_array *array, int axis, int index) {
  return array->stride[axis] * (shape.periodic[axis] ? td_wrap(index, array->last[axis] + 1) : td_nearest(index, array->last[axis]));
}

TD_INLINE int64_t td_index(td_tile_shape shape, const td_array *array, const int at[3]) {
  return td_step(shape, array, TD_COLUMN, at[TD_COLUMN]) + td_step(shape, array, TD_ROW, at[TD_ROW]) +
         td_step(shape, array, TD_LEVEL, at[TD_LEVEL]);
}

// The one value of a field that does not vary along the line, so many columns, rows and levels away.
TD_INLINE const void *td_point(const td_tile *tile, td_tile_shape shape, const td_array *array, int columns, int rows, int levels) {
  const int at[3] = {tile->at[TD_COLUMN] + columns, tile->at[TD_ROW] + rows, tile->at[TD_LEVEL] + levels};
  return array->data + td_index(shape, array, at) * shape.size;
}

static __attribute__((noinline, unused)) void *td_gather(int length, const td_tile_shape *shape, const td_array *array,
                                                         int column, int row, int level, char *line) {
  int at[3] = {column, row, level};
  for (int s = 0; s < length; s++, at[shape->along]++) {
    if (shape->size == sizeof(float))
      ((float *)line)[s] = ((const float *)array->data)[td_index(*shape, array, at)];
    else
      ((double *)line)[s] = ((const double *)array->data)[td_index(*shape, array, at)];
  }
  return line;
}

// A field along the line, so many columns, rows and levels away. Points beyond a wall are undefined, so whatever lies
// there in memory will do, as long as it is within the array. Only at the array's ends, and where the line wraps, is it a
// copy.
TD_INLINE const void *td_line(const td_tile *tile, const td_tile_shape *shape, const td_array *array, int columns, int rows,
                              int levels, int spare) {
  const int along = shape->along, at[3] = {tile->at[TD_COLUMN] + columns, tile->at[TD_ROW] + rows, tile->at[TD_LEVEL] + levels};
  const int64_t first = td_step(*shape, array, TD_ROW, at[TD_ROW]) + at[along] +
                        td_step(*shape, array, TD_LEVEL - along, at[TD_LEVEL - along]);
  const int useful = along == TD_LEVEL ? tile->end + shape->above : tile->width;
  const bool wraps = shape->periodic[along] && (at[along] < 0 || at[along] + useful > array->last[along] + 1);
  if (array->stride[along] == 1 && !wraps && first >= 0 && first + tile->length <= array->span)
    return array->data + first * shape->size;
  return td_gather(tile->length, shape, array, at[TD_COLUMN], at[TD_ROW], at[TD_LEVEL], (char *)td_scratch(tile, *shape, spare));
}

// An ordinary store first reads the memory that it replaces. For an array too large for any cache, that is wasted.
TD_INLINE void td_write(char *to, const char *from, size_t bytes, bool is_large) {
#ifdef __SSE2__
  for (const char *const end = is_large ? from + bytes : from; from < end;) {
    for (; (uintptr_t)to % 16 == 0 && end - from >= 16; to += 16, from += 16)
      _mm_stream_si128((__m128i *)to, _mm_loadu_si128((const __m128i *)from));
    for (int word; from < end && ((uintptr_t)to % 16 || end - from < 16); to += 4, from += 4) {
      memcpy(&word, from, sizeof word);
      _mm_stream_si32((int *)to, word);
    }
  }
  if (is_large)
    return;
#endif
  (void)is_large;
  memcpy(to, from, bytes);
}

TD_INLINE void td_finish_writes(void) {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

// Writes the slots that the line owns and that the field has. `wanted`, if given, leaves out those where it is false.
TD_INLINE void td_store(const td_tile *tile, td_tile_shape shape, const td_array *array, const void *line,
                        const bool *wanted) {
  int64_t first = 0;
  for (int n = 0; n < 3; n++) {
    if (n != shape.along && tile->at[n] > array->last[n])
      return;
    first += tile->at[n] * array->stride[n];
  }
  const int begin = tile->begin, end = td_least(tile->end, array->last[shape.along] + 1 - tile->at[shape.along]);
  const int64_t stride = array->stride[shape.along];
  const size_t size = (size_t)shape.size;
  if (stride == 1 && !wanted && begin < end) {
    td_write(array->data + (first + begin) * shape.size, (const char *)line + begin * size,
             (size_t)(end - begin) * size, array->span * shape.size > TD_LARGE_BYTES);
    return;
  }
  for (int s = begin; s < end; s++)
    if (!wanted || wanted[s])
      memcpy(array->data + (first + s * stride) * shape.size, (const char *)line + s * size, size);
}

#endif
