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
  const bool is_joined = field->extent[call->row_axis] > call->rows;
  td_array array = {(char *)field->data, {0}, {0}, 1};
  for (int n = 0; n < 3; n++) {
    array.last[n] = !is_joined || n == TD_LEVEL ? (int)field->extent[axes[n]] - 1 : n == TD_ROW ? 0 : call->columns - 1;
    array.stride[n] = array.last[n] ? field->stride[axes[n]] : 1;
    array.span += array.last[n] * array.stride[n];
  }
  return array;
}

TD_INLINE td_array td_array_of_profile(const td_call *call, td_profile profile) {
  return (td_array){
      (char *)call->profile[profile], {0, 0, call->cells[2]}, {1, 1, 1}, call->cells[2] + 1 + TD_PROFILE_SLACK};
}

// The index of the nearest point that exists, or in a periodic column of the point itself.
TD_INLINE int64_t td_index(const td_tile *tile, td_shape shape, const td_array *array, int column, int level) {
  level = td_nearest(shape.periodic ? td_wrap(level, tile->nz) : level, array->last[TD_LEVEL]);
  return td_least(column, array->last[TD_COLUMN]) * array->stride[TD_COLUMN] +
         td_least(tile->at[TD_ROW], array->last[TD_ROW]) * array->stride[TD_ROW] + level * array->stride[TD_LEVEL];
}

// The one value of a field that does not vary along the line, `offset` levels up.
TD_INLINE const void *td_point(const td_tile *tile, td_shape shape, const td_array *array, int offset) {
  return array->data + td_index(tile, shape, array, tile->at[TD_COLUMN], tile->at[TD_LEVEL] + offset) * shape.size;
}

static __attribute__((noinline, unused)) void *td_gather(td_tile tile, const td_shape *shape, const td_array *array,
                                                         int offset, char *line) {
  const bool climbs = shape->along == TD_LEVEL;
  for (int s = 0; s < tile.length; s++) {
    const int64_t index = td_index(&tile, *shape, array, tile.at[TD_COLUMN] + (climbs ? 0 : s),
                                   tile.at[TD_LEVEL] + offset + (climbs ? s : 0));
    if (shape->size == sizeof(float))
      ((float *)line)[s] = ((const float *)array->data)[index];
    else
      ((double *)line)[s] = ((const double *)array->data)[index];
  }
  return line;
}

// A field along the line, `offset` levels up. Points beyond a wall are undefined, so whatever lies there in memory will
// do, as long as it is within the array. Only at the array's ends, and where a column wraps, is the line a copy.
TD_INLINE const void *td_line(const td_tile *tile, const td_shape *shape, const td_array *array, int offset,
                              int spare) {
  const bool climbs = shape->along == TD_LEVEL;
  const int level = tile->at[TD_LEVEL] + offset;
  const int64_t first = td_index(tile, *shape, array, tile->at[TD_COLUMN], climbs ? 0 : level) + (climbs ? level : 0);
  const bool wraps = climbs && shape->periodic && (level < 0 || level + tile->end + shape->above > tile->nz);
  if (array->stride[shape->along] == 1 && !wraps && first >= 0 && first + tile->length <= array->span)
    return array->data + first * shape->size;
  return td_gather(*tile, shape, array, offset, (char *)td_scratch(tile, *shape, spare));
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
TD_INLINE void td_store(const td_tile *tile, td_shape shape, const td_array *array, const void *line,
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
