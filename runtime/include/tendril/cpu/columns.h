// How a kernel for the CPU works on whole columns. Include cpu.h, not this.
//
// It takes a chunk of columns at a time, each a lane. An array of scratch has a row of lanes for each level.
#ifndef TENDRIL_CPU_COLUMNS_H
#define TENDRIL_CPU_COLUMNS_H

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_LANE_BY_LANE(lane) for (int lane = 0; lane < tile.lanes; lane++)
#define TD_EACH_LANE(lane) TD_VECTORISE TD_LANE_BY_LANE(lane)
#define TD_UPWARD(k, count) for (int k = 0; k < (count); k++)
#define TD_DOWNWARD(k, count) for (int k = (count)-1; k >= 0; k--)
#define TD_EACH_LEVEL(k) TD_UPWARD(k, tile.levels)

// An element of a field whose levels are adjacent, or whose columns are, or that has any strides.
#define TD_BY_LEVELS(real, array, column, row, level)                                                                  \
  ((real *)array.data)[(column)*array.stride[TD_COLUMN] + (row)*array.stride[TD_ROW] + (level)]
#define TD_BY_COLUMNS(real, array, column, row, level)                                                                 \
  ((real *)array.data)[(column) + (row)*array.stride[TD_ROW] + (level)*array.stride[TD_LEVEL]]
#define TD_BY_STRIDES(real, array, column, row, level)                                                                 \
  TD_BY_COLUMNS(real, array, (column)*array.stride[TD_COLUMN], row, level)
// NOLINTEND(bugprone-macro-parentheses)

// What the generator decided.
typedef struct td_chunk_shape {
  int arrays, rows; // how many arrays and single rows the scratch has
  int margin;       // spare rows at each end of an array
  int size;         // the bytes of a number
  bool faces;       // a column has a slot for its top face
} td_chunk_shape;

// One thread's share of a call, and the chunk that it is on.
typedef struct td_chunk {
  int column, row, lanes; // the first column, and how many there are
  int width;              // the most lanes, and the distance from level to level
  int nx, ny, nz, columns, levels;
  long long next, end; // chunks, counted along the rows
  int thread;
  td_chunk_shape shape;
  char *scratch;
} td_chunk;

TD_INLINE bool td_next_chunk(td_chunk *tile) {
  const int in_row = (tile->columns - 1) / tile->width + 1;
  tile->row = (int)(tile->next / in_row);
  tile->column = (int)(tile->next % in_row) * tile->width;
  tile->lanes = td_least(tile->width, tile->columns - tile->column);
  return tile->next++ < tile->end;
}

TD_INLINE int td_place(const td_chunk *tile, int lane, int level) { return level * tile->width + lane; }

TD_INLINE size_t td_rows_before(const td_chunk *tile, int array) {
  return (size_t)tile->shape.rows + (size_t)array * (size_t)((tile->levels + 2 * tile->shape.margin) | 1);
}

TD_INLINE void *td_chunk_row(const td_chunk *tile, size_t row) {
  return tile->scratch + row * (size_t)(tile->width * tile->shape.size);
}

TD_INLINE void *td_chunk_array(const td_chunk *tile, int array) {
  return td_chunk_row(tile, td_rows_before(tile, array) + (size_t)tile->shape.margin);
}

typedef struct td_chunk_job {
  void (*kernel)(const void *, td_chunk);
  const void *params;
  td_chunk first;
  long long chunks;
} td_chunk_job;

TD_INLINE void td_work_on_chunks(const void *data, int thread, int threads, char *scratch) {
  const td_chunk_job *const job = (const td_chunk_job *)data;
  td_chunk tile = job->first;
  tile.thread = thread;
  tile.next = job->chunks * thread / threads;
  tile.end = job->chunks * (thread + 1) / threads;
  tile.scratch = scratch;
  job->kernel(job->params, tile);
}

// Chunks are as wide as lets their scratch stay in the second-level cache, but a whole vector if the row has one.
TD_OUT_OF_LINE td_status td_run_chunks(const td_kernel *info, void (*kernel)(const void *, td_chunk),
                                       const td_call *call, td_chunk_shape shape, const void *params) {
  const size_t cache_bytes = 256 << 10;
  td_chunk first = {.nx = call->cells[0], .ny = call->cells[1], .nz = call->cells[2], .columns = call->columns};
  first.levels = first.nz + shape.faces;
  first.shape = shape;
  const size_t lane_bytes = td_rows_before(&first, shape.arrays) * (size_t)shape.size;
  for (first.width = 256 / shape.size; first.width * shape.size > TD_CACHE_LINE;) {
    if (lane_bytes * (size_t)first.width <= cache_bytes)
      break;
    first.width /= 2;
  }
  first.width = td_least(first.width, call->columns);
  const long long chunks = (long long)((call->columns - 1) / first.width + 1) * call->rows;
  const int threads = td_threads_for((double)chunks * first.width * first.levels, chunks);
  const size_t bytes = (lane_bytes * (size_t)first.width / TD_CACHE_LINE + 1) * TD_CACHE_LINE;
  const td_chunk_job job = {kernel, params, first, chunks};
  return td_run_on_threads(info, threads, bytes, td_work_on_chunks, &job);
}

// Operations on whole columns, in the order of a plain loop. Those for float end in f.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_FOLD(name, real, EACH_LEVEL, neutral, folded)                                                               \
  TD_INLINE void name(const td_chunk *chunk, int levels, const real *values, real *into) {                             \
    const td_chunk tile = *chunk;                                                                                      \
    TD_EACH_LANE(lane) { into[lane] = neutral; }                                                                       \
    EACH_LEVEL(k, levels) TD_EACH_LANE(lane) {                                                                         \
      const real a = into[lane], b = values[td_place(&tile, lane, k)];                                                 \
      into[lane] = folded;                                                                                             \
    }                                                                                                                  \
  }

#define TD_COLUMN_FUNCTIONS(real, f)                                                                                   \
  TD_FOLD(td_column_sum##f, real, TD_UPWARD, 0, a + b)                                                                 \
  TD_FOLD(td_column_sum_downward##f, real, TD_DOWNWARD, 0, a + b)                                                      \
  TD_FOLD(td_column_min##f, real, TD_UPWARD, (real)INFINITY, td_min##f(a, b))                                          \
  TD_FOLD(td_column_max##f, real, TD_UPWARD, -(real)INFINITY, td_max##f(a, b))                                         \
                                                                                                                       \
  TD_INLINE void td_sum_below##f(const td_chunk *chunk, int levels, const real *values, real *sums) {                  \
    const td_chunk tile = *chunk;                                                                                      \
    TD_EACH_LANE(lane) { sums[lane] = 0; }                                                                             \
    TD_UPWARD(k, levels) TD_EACH_LANE(lane) {                                                                          \
      const int s = td_place(&tile, lane, k);                                                                          \
      sums[s + tile.width] = sums[s] + values[s];                                                                      \
    }                                                                                                                  \
  }                                                                                                                    \
                                                                                                                       \
  TD_INLINE void td_sum_above##f(const td_chunk *chunk, int levels, const real *values, real *sums) {                  \
    const td_chunk tile = *chunk;                                                                                      \
    TD_EACH_LANE(lane) { sums[td_place(&tile, lane, levels)] = 0; }                                                    \
    TD_DOWNWARD(k, levels) TD_EACH_LANE(lane) {                                                                        \
      const int s = td_place(&tile, lane, k);                                                                          \
      sums[s] = sums[s + tile.width] + values[s];                                                                      \
    }                                                                                                                  \
  }                                                                                                                    \
                                                                                                                       \
  TD_INLINE void td_solve##f(const td_chunk *chunk, int levels, const real *a, const real *b, const real *c,           \
                             const real *d, real *factors, real *x) {                                                  \
    const td_chunk tile = *chunk;                                                                                      \
    TD_EACH_LANE(lane) {                                                                                               \
      const real inverse = 1 / b[lane];                                                                                \
      factors[lane] = inverse * c[lane];                                                                               \
      x[lane] = inverse * d[lane];                                                                                     \
    }                                                                                                                  \
    TD_UPWARD(k, levels - 1) TD_EACH_LANE(lane) {                                                                      \
      const int below = td_place(&tile, lane, k), s = below + tile.width;                                              \
      const real inverse = 1 / (b[s] - a[s] * factors[below]);                                                         \
      factors[s] = inverse * c[s];                                                                                     \
      x[s] = inverse * (d[s] - a[s] * x[below]);                                                                       \
    }                                                                                                                  \
    TD_DOWNWARD(k, levels - 1) TD_EACH_LANE(lane) {                                                                    \
      const int s = td_place(&tile, lane, k);                                                                          \
      x[s] -= factors[s] * x[s + tile.width];                                                                          \
    }                                                                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
TD_COLUMN_FUNCTIONS(double, )
TD_COLUMN_FUNCTIONS(float, f)

#endif
