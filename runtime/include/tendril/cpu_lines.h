// How a kernel for the CPU walks its domain. Include cpu.h, not this.
//
// It works on lines: runs of points along the unit-stride axis, short enough that all its intermediates stay in the
// cache. Each step is one loop over a line, which the compiler can vectorise. With z fastest, a line is a column or a
// piece of one. Otherwise it is a chunk of columns at one level, and the kernel climbs the chunk with the lines just
// below in windows.
#ifndef TENDRIL_CPU_LINES_H
#define TENDRIL_CPU_LINES_H

// Loops over a line: all of it, the part that td_find_inner found, and the rest.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_EACH_SLOT(s) TD_VECTORISE for (int s = 0; s < tile.length; s++)
#define TD_EACH_INNER_SLOT(s) TD_VECTORISE for (int s = tile.inner_begin; s < tile.inner_end; s++)
#define TD_EACH_OUTER_SLOT(s)                                                                                          \
  for (int td_part = 0, td_begin = 0, td_end = tile.inner_begin; td_part < 2;                                          \
       td_part++, td_begin = tile.inner_end, td_end = tile.length)                                                     \
  TD_VECTORISE for (int s = td_begin; s < td_end; s++)
// NOLINTEND(bugprone-macro-parentheses)

enum { TD_COLUMN, TD_ROW, TD_LEVEL };
enum { TD_VECTOR_BYTES = 64 };

// What the generator decided. It is a constant of each kernel, so every test of it compiles away.
typedef struct td_tile_shape {
  int along;        // TD_LEVEL or TD_COLUMN
  int longest;      // line, a multiple of 16
  int below, above; // the levels that a result depends on, through buffers
  int margin;       // spare elements at each end of a buffer
  int lines;        // of scratch
  int size;         // of a number, in bytes
  bool faces;       // a column has a slot for its top face
  bool periodic[3];
} td_tile_shape;

// One thread's share of a call, and the line that it is on.
typedef struct td_tile {
  int at[3];      // the line's first slot: column, row and level
  int length;     // whole vectors; the slots past the last useful one hold rubbish that nothing stores
  int width; // the columns of a chunk
  int begin, end; // the slots that it owns
  int inner_begin, inner_end;
  int nx, ny, nz;
  int columns, levels;
  int piece, pieces; // of a column, or of a row
  long long tasks;   // pieces still to start
  int thread;
  char *scratch;
} td_tile;

TD_INLINE int td_advance(td_tile_shape shape) {
  return shape.along == TD_LEVEL ? shape.longest - shape.below - shape.above : shape.longest;
}

TD_INLINE void td_set_line(td_tile *tile, td_tile_shape shape, int begin, int end, int useful) {
  const int vector = TD_VECTOR_BYTES / shape.size;
  tile->begin = begin;
  tile->end = end;
  tile->length = (useful + vector - 1) / vector * vector;
}

TD_INLINE bool td_next_of_column(td_tile *tile, td_tile_shape shape) {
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
  const int first = begin - (shape.periodic[TD_LEVEL] ? shape.below : td_least(shape.below, begin));
  const int top = shape.periodic[TD_LEVEL] ? end + shape.above : td_least(end + shape.above, tile->levels);
  tile->at[TD_LEVEL] = first;
  td_set_line(tile, shape, begin - first, end - first, top - first);
  return true;
}

// A chunk starts some levels early, to fill its windows, and owns nothing there.
TD_INLINE bool td_next_of_chunk(td_tile *tile, td_tile_shape shape) {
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
  const int width = tile->width = td_least(shape.longest, tile->columns - tile->at[TD_COLUMN]);
  td_set_line(tile, shape, 0, tile->at[TD_LEVEL] < 0 ? 0 : width, width);
  return true;
}

TD_INLINE bool td_next_line(td_tile *tile, td_tile_shape shape) {
  return shape.along == TD_LEVEL ? td_next_of_column(tile, shape) : td_next_of_chunk(tile, shape);
}

// Finds the slots with low <= k < nz - high, in whole runs of 8. They need no test for a wall.
TD_INLINE void td_find_inner(td_tile *tile, td_tile_shape shape, int low, int high) {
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

// The tile of one thread among several, just before its first line.
TD_INLINE td_tile td_share(const td_call *call, td_tile_shape shape, int thread, int threads) {
  const bool climbs = shape.along == TD_LEVEL;
  td_tile tile = {.nx = call->cells[0], .ny = call->cells[1], .nz = call->cells[2], .columns = call->columns};
  tile.thread = thread;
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

// Scratch

TD_INLINE size_t td_margin_bytes(td_tile_shape shape) {
  return (size_t)(shape.margin * shape.size / TD_VECTOR_BYTES + 1) * TD_VECTOR_BYTES;
}

TD_INLINE size_t td_line_bytes(td_tile_shape shape) {
  return (size_t)shape.longest * (size_t)shape.size + 2 * td_margin_bytes(shape);
}

TD_INLINE void *td_scratch(const td_tile *tile, td_tile_shape shape, int line) {
  return tile->scratch + (size_t)line * td_line_bytes(shape) + td_margin_bytes(shape);
}

// A window is the lines from `first` on: the present level's, and `margin` beneath. This gives one `depth` levels down.
TD_INLINE void *td_window(const td_tile *tile, td_tile_shape shape, int first, int depth) {
  const unsigned count = (unsigned)shape.margin + 1;
  return td_scratch(tile, shape, first + (int)(((unsigned)(tile->at[TD_LEVEL] + shape.below - depth) + count) % count));
}

#endif
