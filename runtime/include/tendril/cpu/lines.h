// How a kernel for the CPU walks its domain. Include cpu.h, not this.
//
// Vectors lie along the first axis, rows follow one another along the second, and the third is serial. A tile has a few
// rows, each of which is one line of points, and it sweeps a stretch of the serial axis. At each step a few loops run
// over the tile, or a little beyond it, and leave the values that later loops need in planes of scratch. A window is
// several planes that are used in turn, and a column has a plane for each level.
#ifndef TENDRIL_CPU_LINES_H
#define TENDRIL_CPU_LINES_H

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_STEPS_UPWARD(index, depth) for (int index = tile.first[2] - (depth); index < tile.end[2]; index++)
#define TD_STEPS_DOWNWARD(index, depth) for (int index = tile.end[2] - 1 + (depth); index >= tile.first[2]; index--)
#define TD_EACH_ROW(index, rows) for (int index = rows.first; index < rows.end; index++)
#define TD_LANES (TD_VECTOR_BYTES / shape->size)
#define TD_VECTORS_BETWEEN(s, from, to) for (ptrdiff_t s = from; s < to; s = td_hidden(s + TD_LANES))
#define TD_EACH_VECTOR(s, slots) TD_VECTORS_BETWEEN(s, slots.first, slots.end)
#define TD_EACH_PAIR(s, from, to) for (ptrdiff_t s = from; s < to; s = td_hidden(s + TD_LANES + TD_LANES))
// NOLINTEND(bugprone-macro-parentheses)

enum { TD_COLUMN, TD_ROW, TD_LEVEL };

// The bytes in a cache line; and how many slots from its own a loop may read through one plane or pointer.
enum { TD_CACHE_LINE = 64, TD_FARTHEST = 16 };

// What the generator decided. It is a constant of each kernel, so every test of it compiles away.
typedef struct td_tile_shape {
  int axes[3];                 // TD_COLUMN, TD_ROW and TD_LEVEL, in the order above
  int size;                    // the bytes of a number
  int shortest, longest;       // the limits on the slots in a line
  int least_rows, most_rows;   // the limits on the rows in a tile
  int margins[2][2];           // a plane's extra slots before and after a line, and its extra rows
  int depth;                   // the most steps that fill windows before a stretch
  int planes, columns, spares; // how many of each the scratch has; a spare takes a copy of a field's line
  int cached;                  // how many planes of fields should also stay in the cache
  bool whole, faces;           // the serial axis is z, and is not cut; it has a step for the top face
  bool has_wider_items;        // a field's elements are twice as large as a number, and so are those of spares
  char ends[3];                // for each axis: 'b' bounded, 'p' periodic, 'h' halo
} td_tile_shape;

typedef struct td_span {
  int first, end;
} td_span;

TD_ALWAYS int td_length(td_span span) { return span.end - span.first; }

// One thread's share of a call, and the tile that it is on.
typedef struct td_tile {
  int first[3], end[3];
  int points[3], cells[3]; // the size of the domain
  int extent[3];           // the size of every tile but the last along each axis
  int nx, ny, nz;
  ptrdiff_t pitch, plane; // the slots of scratch from one row to the next, and from one plane to the next
  long long next, last;   // the thread's range of tiles, which are numbered along the first axis first
  bool prefetches_slots, prefetches_pages;
  int thread;
  char *scratch; // the first slot of the first plane
} td_tile;

// Hides how a counter grows. Compilers would give each pointer a counter of its own, for which there are no registers.
TD_ALWAYS ptrdiff_t td_hidden(ptrdiff_t s) {
  __asm__("" : "+r"(s));
  return s;
}

TD_ALWAYS int td_parts(int whole, int part) { return (whole - 1) / part + 1; }
TD_ALWAYS int td_round_up(int count, int unit) { return (count + unit - 1) / unit * unit; }
TD_ALWAYS int td_tiles_along(const td_tile *tile, int axis) { return td_parts(tile->points[axis], tile->extent[axis]); }

TD_INLINE long long td_count_tiles(const td_tile *tile) {
  return (long long)td_tiles_along(tile, 0) * td_tiles_along(tile, 1) * td_tiles_along(tile, 2);
}

TD_ALWAYS bool td_next_tile(td_tile *tile) {
  long long place = tile->next;
  for (int axis = 0; axis < 3 && tile->next < tile->last; axis++) {
    const int tiles = td_tiles_along(tile, axis);
    tile->first[axis] = (int)(place % tiles) * tile->extent[axis];
    tile->end[axis] = tile->first[axis] + td_least(tile->extent[axis], tile->points[axis] - tile->first[axis]);
    place /= tiles;
  }
  return tile->next++ < tile->last;
}

// The tile's indices along one of its first two axes, with more on each side. Nothing beyond a wall is needed.
TD_ALWAYS td_span td_grow(const td_tile *tile, const td_tile_shape *shape, int axis, int before, int after) {
  const td_span span = {tile->first[axis] - before, tile->end[axis] + after};
  return shape->ends[axis] != 'b' ? span
                                  : (td_span){before && span.first < 0 ? 0 : span.first,
                                              after ? td_least(span.end, tile->cells[axis] + 1) : span.end};
}

// As td_grow for the first axis, but counted from the tile's first slot.
TD_ALWAYS td_span td_slots(const td_tile *tile, const td_tile_shape *shape, int before, int after) {
  const td_span span = td_grow(tile, shape, 0, before, after);
  return (td_span){span.first - tile->first[0], span.end - tile->first[0]};
}

// Scratch

TD_ALWAYS void *td_plane(const td_tile *tile, const td_tile_shape *shape, ptrdiff_t plane, int row) {
  return tile->scratch + (plane * tile->plane + (row - tile->first[1]) * tile->pitch) * shape->size;
}

// A row of the plane that has this step, of a window that is `count` planes from `first` on.
TD_ALWAYS void *td_in_window(const td_tile *tile, const td_tile_shape *shape, int first, unsigned count, int step,
                             int row) {
  return td_plane(tile, shape, first + (int)(((unsigned)step + (1U << 30)) % count), row);
}

// A column has one more plane than there are faces, which stands for any level beyond the walls.
TD_ALWAYS ptrdiff_t td_planes_before(const td_tile *tile, const td_tile_shape *shape, int column) {
  return shape->planes + column * ((ptrdiff_t)tile->nz + 2);
}

TD_ALWAYS void *td_level(const td_tile *tile, const td_tile_shape *shape, int column, int level, int row) {
  const int kept = (unsigned)level <= (unsigned)tile->nz ? level : tile->nz + 1;
  return td_plane(tile, shape, td_planes_before(tile, shape, column) + kept, row);
}

TD_INLINE void td_swap_columns(int *a, int *b) {
  const int first = *a;
  *a = *b;
  *b = first;
}

TD_ALWAYS ptrdiff_t td_spare_slots(const td_tile *tile) { return tile->pitch + (ptrdiff_t)2 * TD_FARTHEST; }
TD_ALWAYS int td_spare_size(const td_tile_shape *shape) {
  return shape->has_wider_items ? 2 * shape->size : shape->size;
}

// The address in a spare that stands for the tile's first slot.
TD_ALWAYS void *td_spare(const td_tile *tile, const td_tile_shape *shape, int spare) {
  return (char *)td_plane(tile, shape, td_planes_before(tile, shape, shape->columns), tile->first[1]) +
         (spare * td_spare_slots(tile) + TD_FARTHEST) * td_spare_size(shape);
}

// Gives planes their size. It is an odd number of the cache's lines, so that their slots do not all meet in one set.
TD_INLINE void td_lay_out(td_tile *tile, const td_tile_shape *shape) {
  const int line = TD_CACHE_LINE / shape->size, before = shape->margins[0][0], after = shape->margins[0][1];
  const int overrun = before ? TD_VECTOR_BYTES / shape->size - 1 : 0; // if a loop starts in mid-vector
  tile->pitch = td_round_up(td_round_up(before, line) + tile->extent[0] + after + overrun, line);
  tile->plane = (tile->pitch / line * (shape->margins[1][0] + tile->extent[1] + shape->margins[1][1]) | 1) * line;
}

// What a loop reads at points that nothing needs may lie this far before the first plane, or after the last.
TD_INLINE size_t td_slack_bytes(const td_tile *tile, const td_tile_shape *shape) {
  const int rows = shape->margins[1][0] + shape->margins[1][1];
  return (size_t)((rows * tile->pitch + TD_FARTHEST) * shape->size);
}

TD_INLINE size_t td_scratch_bytes(const td_tile *tile, const td_tile_shape *shape) {
  const ptrdiff_t planes = td_planes_before(tile, shape, shape->columns) * tile->plane * shape->size;
  return (size_t)(planes + shape->spares * td_spare_slots(tile) * td_spare_size(shape)) +
         2 * td_slack_bytes(tile, shape);
}

TD_INLINE void td_give_scratch(td_tile *tile, const td_tile_shape *shape, char *scratch) {
  const int before = td_round_up(shape->margins[0][0], TD_CACHE_LINE / shape->size);
  tile->scratch = scratch + td_slack_bytes(tile, shape) + (shape->margins[1][0] * tile->pitch + before) * shape->size;
}

// The size of tiles

// Gives tiles equal extents along an axis, of at most about so many points.
TD_OUT_OF_LINE void td_cut_axis(td_tile *tile, const td_tile_shape *shape, int axis, int most) {
  const int extent = td_parts(tile->points[axis], td_parts(tile->points[axis], most));
  tile->extent[axis] = axis ? extent : td_round_up(extent, TD_CACHE_LINE / shape->size);
  td_lay_out(tile, shape);
}

// Takes rows away, and then shortens the line, until the tile's planes fit in so many bytes.
TD_INLINE void td_fit_tile(td_tile *tile, const td_tile_shape *shape, ptrdiff_t bytes, int least_rows, int shortest) {
  const ptrdiff_t planes = td_planes_before(tile, shape, shape->columns) + shape->cached;
  while (planes * tile->plane * shape->size > bytes && tile->extent[1] > least_rows)
    td_cut_axis(tile, shape, 1, tile->extent[1] * 3 / 4 > least_rows ? tile->extent[1] * 3 / 4 : least_rows);
  while (planes * tile->plane * shape->size > bytes &&
         tile->extent[0] >= 3 * shortest / 2 + TD_CACHE_LINE / shape->size)
    td_cut_axis(tile, shape, 0, tile->extent[0] / 2);
}

// A field that no cache holds gains from a prefetch for each vector. On a smaller domain those only take time, but one
// for each long line has the next page's address translated early.
TD_INLINE void td_choose_prefetches(td_tile *tile, const td_tile_shape *shape) {
  enum { LARGE_BYTES = 4 << 20, LONG_BYTES = 512 };
  tile->prefetches_slots = (double)tile->points[0] * tile->points[1] * tile->points[2] * shape->size > LARGE_BYTES;
  tile->prefetches_pages = !tile->prefetches_slots && tile->extent[0] * shape->size >= LONG_BYTES;
}

// Cuts the domain into enough tiles for the threads. They are small enough to stay in the second-level cache, unless
// that would leave them mostly margin.
TD_INLINE td_tile td_cut_domain(const td_call *call, const td_tile_shape *shape, int threads) {
  enum { CACHE_BYTES = 256 << 10, MOST_BYTES = 16 << 20 };
  const int points[] = {call->columns, call->rows, shape->whole ? call->cells[2] + shape->faces : call->levels};
  const int cells[] = {call->cells[call->column_axis], call->cells[call->row_axis], call->cells[2]};
  const int line = TD_CACHE_LINE / shape->size;
  td_tile tile = {.nx = call->cells[0], .ny = call->cells[1], .nz = call->cells[2]};
  for (int axis = 0; axis < 3; axis++) {
    tile.extent[axis] = tile.points[axis] = points[shape->axes[axis]];
    tile.cells[axis] = cells[shape->axes[axis]];
  }
  td_cut_axis(&tile, shape, 0, shape->longest);
  td_cut_axis(&tile, shape, 1, shape->most_rows);
  td_fit_tile(&tile, shape, CACHE_BYTES, shape->least_rows, shape->shortest);
  td_fit_tile(&tile, shape, MOST_BYTES, 1, line);
  // Stretches come first, and are enough if they can be: threads that divide a short line write to the same cache
  // lines.
  if (threads > 1 && !shape->whole && td_count_tiles(&tile) < 8LL * threads) {
    const int stretches = threads * td_parts(4, (int)td_count_tiles(&tile));
    td_cut_axis(&tile, shape, 2,
                td_parts(tile.points[2], td_least(stretches, tile.points[2] / (8 + 4 * shape->depth) + 1)));
  }
  for (int axis = 1; axis >= 0 && threads > 1; axis--)
    while (td_count_tiles(&tile) < 4LL * threads && tile.extent[axis] >= 2 * (axis ? shape->least_rows : 2 * line))
      td_cut_axis(&tile, shape, axis, tile.extent[axis] / 2);
  td_choose_prefetches(&tile, shape);
  return tile;
}

#endif
