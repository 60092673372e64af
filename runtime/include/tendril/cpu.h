// What generated C is written in. A kernel works on lines: runs of points along the unit-stride axis, short enough
// that all its intermediates stay in the cache. Each step is one loop over a line, which the compiler can vectorise.
//
// With z fastest, a line is a column or a piece of one. Otherwise it is a chunk of columns at one level, and the kernel
// climbs the chunk with the lines just below in windows.
#ifndef TENDRIL_CPU_H
#define TENDRIL_CPU_H

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tendril/kernel.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#ifdef _OPENMP
#include <omp.h>
#define TD_VECTORISE _Pragma("omp simd")
#else
#define TD_VECTORISE
#endif

#define TD_INLINE static inline __attribute__((unused))

// Loops over a line: all of it, the part that td_find_inner found, and the rest.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_EACH_SLOT(s) TD_VECTORISE for (int s = 0; s < tile.length; s++)
#define TD_EACH_INNER_SLOT(s) TD_VECTORISE for (int s = tile.inner_begin; s < tile.inner_end; s++)
#define TD_EACH_OUTER_SLOT(s)                                                                                          \
  for (int td_part = 0, td_begin = 0, td_end = tile.inner_begin; td_part < 2;                                          \
       td_part++, td_begin = tile.inner_end, td_end = tile.length)                                                     \
  TD_VECTORISE for (int s = td_begin; s < td_end; s++)
// NOLINTEND(bugprone-macro-parentheses)

// The language's functions that C lacks. Those for float end in f.
#define TD_FUNCTIONS(real, f)                                                                                          \
  TD_INLINE real td_min##f(real a, real b) { return (a >= b) | (b != b) ? b : a; }                                     \
  TD_INLINE real td_max##f(real a, real b) { return (a <= b) | (b != b) ? b : a; }                                     \
  TD_INLINE real td_sign##f(real a) { return a > 0 ? 1 : a < 0 ? -1 : a; }                                             \
  TD_INLINE bool td_isnan##f(real a) { return a != a; }                                                                \
  TD_INLINE real td_fast_div##f(real a, real b) { return a / b; }                                                      \
  TD_INLINE real td_mod##f(real a, real b) {                                                                           \
    const real rest = fmod##f(a, b);                                                                                   \
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;                                                       \
  }
TD_FUNCTIONS(double, )
TD_FUNCTIONS(float, f)

TD_INLINE int td_least(int a, int b) { return a < b ? a : b; }
TD_INLINE int td_nearest(int n, int last) { return n < 0 ? 0 : td_least(n, last); }
TD_INLINE int td_wrap(int k, int nz) { return (unsigned)k < (unsigned)nz ? k : (k % nz + nz) % nz; }

// Lines

enum { TD_COLUMN, TD_ROW, TD_LEVEL };
enum { TD_VECTOR_BYTES = 64, TD_LARGE_BYTES = 32 << 20 };

// What the generator decided. It is a constant of each kernel, so every test of it compiles away.
typedef struct td_shape {
  int along;        // TD_LEVEL or TD_COLUMN
  int longest;      // line, a multiple of 16
  int below, above; // the levels that a result depends on, through buffers
  int margin;       // spare elements at each end of a buffer
  int lines;        // of scratch
  int size;         // of a number, in bytes
  bool faces;       // a column has a slot for its top face
  bool periodic;
} td_shape;

// One thread's share of a call, and the line that it is on.
typedef struct td_tile {
  int at[3];      // the line's first slot: column, row and level
  int length;     // whole vectors; the slots past the last useful one hold rubbish that nothing stores
  int begin, end; // the slots that it owns
  int inner_begin, inner_end;
  int nx, ny, nz;
  int columns, levels;
  int piece, pieces; // of a column, or of a row
  long long tasks;   // pieces still to start
  char *scratch;
} td_tile;

TD_INLINE int td_advance(td_shape shape) {
  return shape.along == TD_LEVEL ? shape.longest - shape.below - shape.above : shape.longest;
}

TD_INLINE void td_set_line(td_tile *tile, td_shape shape, int begin, int end, int useful) {
  const int vector = TD_VECTOR_BYTES / shape.size;
  tile->begin = begin;
  tile->end = end;
  tile->length = (useful + vector - 1) / vector * vector;
}

TD_INLINE bool td_next_of_column(td_tile *tile, td_shape shape) {
  if (tile->tasks-- <= 0)
    return false;
  if (++tile->piece == tile->pieces) {
    tile->piece = 0;
    if (++tile->at[TD_COLUMN] == tile->columns) {
      tile->at[TD_COLUMN] = 0;
      tile->at[TD_ROW]++;
    }
  }
  const int begin = tile->piece * td_advance(shape), end = td_least(begin + td_advance(shape), tile->levels);
  const int first = begin - (shape.periodic ? shape.below : td_least(shape.below, begin));
  const int top = shape.periodic ? end + shape.above : td_least(end + shape.above, tile->levels);
  tile->at[TD_LEVEL] = first;
  td_set_line(tile, shape, begin - first, end - first, top - first);
  return true;
}

// A chunk starts some levels early, to fill its windows, and owns nothing there.
TD_INLINE bool td_next_of_chunk(td_tile *tile, td_shape shape) {
  if (++tile->at[TD_LEVEL] >= tile->levels) {
    if (tile->tasks-- <= 0)
      return false;
    if (++tile->piece == tile->pieces) {
      tile->piece = 0;
      tile->at[TD_ROW]++;
    }
    tile->at[TD_COLUMN] = tile->piece * shape.longest;
    tile->at[TD_LEVEL] = -shape.below;
  }
  const int width = td_least(shape.longest, tile->columns - tile->at[TD_COLUMN]);
  td_set_line(tile, shape, 0, tile->at[TD_LEVEL] < 0 ? 0 : width, width);
  return true;
}

TD_INLINE bool td_next_line(td_tile *tile, td_shape shape) {
  return shape.along == TD_LEVEL ? td_next_of_column(tile, shape) : td_next_of_chunk(tile, shape);
}

// Finds the slots with low <= k < nz - high, in whole runs of 8. They need no test for a wall.
TD_INLINE void td_find_inner(td_tile *tile, td_shape shape, int low, int high) {
  const int first = low - tile->at[TD_LEVEL], end = tile->nz - high - tile->at[TD_LEVEL];
  if (shape.along == TD_LEVEL) {
    tile->inner_begin = td_nearest(first + 7, tile->length) & ~7;
    tile->inner_end = td_nearest(end, tile->length) & ~7;
  } else {
    tile->inner_begin = 0;
    tile->inner_end = first <= 0 && end > 0 ? tile->length : 0;
  }
  tile->inner_begin = td_least(tile->inner_begin, tile->inner_end);
}

// Scratch

TD_INLINE size_t td_margin_bytes(td_shape shape) {
  return (size_t)(shape.margin * shape.size / TD_VECTOR_BYTES + 1) * TD_VECTOR_BYTES;
}

TD_INLINE size_t td_line_bytes(td_shape shape) {
  return (size_t)shape.longest * (size_t)shape.size + 2 * td_margin_bytes(shape);
}

TD_INLINE void *td_scratch(const td_tile *tile, td_shape shape, int line) {
  return tile->scratch + (size_t)line * td_line_bytes(shape) + td_margin_bytes(shape);
}

// A window is the lines from `first` on: the present level's, and `margin` beneath. This gives one `depth` levels down.
TD_INLINE void *td_window(const td_tile *tile, td_shape shape, int first, int depth) {
  const unsigned count = (unsigned)shape.margin + 1;
  return td_scratch(tile, shape, first + (int)(((unsigned)(tile->at[TD_LEVEL] + shape.below - depth) + count) % count));
}

// Arrays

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

// Calls

// The tile of one thread among several, just before its first line.
TD_INLINE td_tile td_share(const td_call *call, td_shape shape, int thread, int threads) {
  const bool climbs = shape.along == TD_LEVEL;
  td_tile tile = {.nx = call->cells[0], .ny = call->cells[1], .nz = call->cells[2], .columns = call->columns};
  tile.levels = climbs && shape.faces ? call->cells[2] + 1 : call->levels;
  tile.pieces = ((climbs ? tile.levels : call->columns) - 1) / td_advance(shape) + 1;
  const long long in_row = (long long)tile.pieces * (climbs ? call->columns : 1), tasks = in_row * call->rows;
  const long long first = tasks / threads * thread + (thread < tasks % threads ? thread : tasks % threads);
  tile.tasks = tasks / threads + (thread < tasks % threads);
  tile.piece = (int)(first % tile.pieces) - 1;
  tile.at[TD_COLUMN] = (int)(first % in_row / tile.pieces);
  tile.at[TD_ROW] = (int)(first / in_row);
  tile.at[TD_LEVEL] = tile.levels;
  return tile;
}

// Runs the kernel on OpenMP's threads, each with scratch of its own, and returns when they have finished.
TD_INLINE td_status td_run(const td_kernel *info, void (*kernel)(const void *, td_tile), const td_call *call,
                           td_shape shape, const void *params) {
  int threads = 1;
#ifdef _OPENMP
  const double worth_sharing = 20000; // points
  threads = (double)call->columns * call->rows * call->levels < worth_sharing ? 1 : omp_get_max_threads();
#endif
  const size_t bytes = (size_t)shape.lines * td_line_bytes(shape);
  char *const scratch = (char *)aligned_alloc(TD_VECTOR_BYTES, bytes * (size_t)threads);
  if (!scratch)
    return td_call_fail(info, TD_ERROR_OUT_OF_MEMORY, "cannot allocate scratch memory");
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) num_threads(threads)
#endif
  for (int thread = 0; thread < threads; thread++) {
    td_tile tile = td_share(call, shape, thread, threads);
    tile.scratch = (char *)memset(scratch + bytes * (size_t)thread, 0, bytes);
    kernel(params, tile);
    td_finish_writes();
  }
  free(scratch);
  return TD_OK;
}

#endif
