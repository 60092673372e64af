// How a loop over a tile finds its lines of fields. Include cpu.h, not this.
//
// Lines may be as short as one vector, so there is no time to work out each address for each row. A walk has a cursor
// for each line, and moves and checks all of those together, as vectors.
//
// Points beyond a wall are undefined, so whatever lies there in memory will do, as long as it is within the array. Only
// at the array's ends, and where an axis wraps, must a cursor be led elsewhere, or to a copy of its line.
#ifndef TENDRIL_CPU_WALK_H
#define TENDRIL_CPU_WALK_H

typedef enum td_use {
  TD_READ_LINE,
  TD_READ_POINT, // one point, which serves the whole line
  TD_WRITE_LINE,
  TD_PREFETCH_LINE, // the line of a later step
  TD_PREFETCH_TILE, // the next tile, whose columns follow this one's in memory
} td_use;

typedef struct td_access {
  const td_view *array;
  td_use use;
  int by[3];         // the columns, rows and levels from the loop's own point
  int before, after; // the slots that are read beside each one
  bool is_at_end;    // its level is by[TD_LEVEL] itself
} td_access;

enum { TD_AHEAD = 1024, TD_PAGE_AHEAD = 6144 }; // the bytes by which prefetches lead

enum { TD_CURSORS = TD_VECTOR_BYTES / sizeof(int64_t) };
typedef int64_t td_addresses __attribute__((vector_size(TD_VECTOR_BYTES)));

typedef struct td_cursors {
  td_addresses line;            // the addresses for this row
  td_addresses next;            // those for the next row, unless a cursor must be led elsewhere
  td_addresses start;           // those for the first row
  td_addresses to_row, to_step; // the bytes to the next row, and from the last row to the next step's first
  td_addresses lowest, highest; // between these addresses, a cursor need not be led elsewhere
  td_access accesses[TD_CURSORS];
} td_cursors;

typedef struct td_walk {
  td_tile tile; // the present tile, or an earlier one that differs only in its rows
  const td_tile_shape *shape;
  td_cursors *cursors;
  int spare; // the number of the first cursor's spare; each cursor has its own
  td_span slots, rows;
  int step, direction;  // the first step, and 1 or -1
  int count;            // how many cursors it has
  td_span unwrapped[2]; // the rows and the steps at which no cursor wraps
} td_walk;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_WALK(walk, name, count, first_spare)                                                                        \
  td_cursors name[((count) + TD_CURSORS - 1) / TD_CURSORS] = {0};                                                      \
  td_walk walk = {.shape = shape, .cursors = name, .spare = first_spare}
// NOLINTEND(bugprone-macro-parentheses)

// Gives true if the walk needs its cursors, from td_follow. It keeps those of its last tile, if this one differs only
// in the index of its first row.
TD_ALWAYS bool td_start_walk(td_walk *walk, const td_tile *tile, td_span slots, td_span rows, int depth,
                             int direction) {
  const int step = direction > 0 ? tile->first[2] - depth : tile->end[2] - 1 + depth;
  const bool is_alike = walk->count && walk->tile.first[0] == tile->first[0] && walk->step == step &&
                        walk->rows.end - walk->rows.first == rows.end - rows.first;
  const int64_t moved = rows.first - walk->rows.first;
  for (td_cursors *cursors = walk->cursors; is_alike && (cursors - walk->cursors) * TD_CURSORS < walk->count; cursors++)
    cursors->next = cursors->start += moved * cursors->to_row;
  walk->rows = rows;
  if (!is_alike)
    *walk = (td_walk){*tile, walk->shape, walk->cursors, walk->spare, slots,
                      rows,  step,        direction,     0,           {{INT_MIN, INT_MAX}, {INT_MIN, INT_MAX}}};
  return !is_alike;
}

// Whether the access goes with the tile along one of the tile's axes.
TD_INLINE bool td_moves(const td_tile_shape *shape, const td_access *access, int place) {
  const int axis = shape->axes[place];
  return place == 0
             ? access->use != TD_READ_POINT
             : !(axis == TD_LEVEL && access->is_at_end) && access->array->first[axis] < access->array->last[axis];
}

// Finds the column, row and level that the access reaches from the tile's first slot.
TD_INLINE void td_locate_access(const td_walk *walk, const td_access *access, int row, int step, int at[3]) {
  const int own[] = {walk->tile.first[0], row, step};
  for (int place = 0; place < 3; place++) {
    const int axis = walk->shape->axes[place];
    at[axis] = td_moves(walk->shape, access, place)    ? own[place] + access->by[axis]
               : axis == TD_LEVEL && access->is_at_end ? access->by[axis]
                                                       : access->array->first[axis];
  }
}

// The offsets in the array at which the access can read in place. There may be none.
TD_INLINE void td_find_room(const td_walk *walk, const td_access *access, int64_t room[2]) {
  const td_view *const array = access->array;
  room[0] = array->lowest;
  room[1] = array->span - 1;
  if (access->use == TD_READ_POINT)
    return;
  const int along = walk->shape->axes[0], first = walk->tile.first[0] + access->by[along];
  const td_span read = {walk->slots.first - access->before, walk->slots.end + access->after};
  const int overrun = (walk->slots.first - walk->slots.end) & (TD_VECTOR_BYTES / walk->shape->size - 1);
  const bool wraps = walk->shape->ends[0] == 'p' && (first + read.first < 0 || first + read.end > array->points[along]);
  room[0] -= read.first;
  room[1] = wraps || array->stride[along] != 1 ? room[0] - 1 : array->span - read.end - overrun;
}

// How far ahead to prefetch, in elements: further along a long run of memory, or else in a later step.
TD_INLINE int64_t td_distance_ahead(const td_walk *walk, const td_view *array, const int64_t strides[2]) {
  const td_tile *const tile = &walk->tile;
  const int ahead = TD_AHEAD / array->size;
  const bool rows_follow = tile->extent[0] >= tile->points[0] && strides[0] < llabs(strides[1]);
  const int run = tile->extent[0] * (rows_follow ? tile->extent[1] : 1);
  return run >= 4 * ahead ? ahead : td_parts(ahead, tile->extent[0] * tile->extent[1]) * strides[1];
}

// Gives the walk its next cursor.
TD_OUT_OF_LINE void td_follow(td_walk *walk, const td_view *array, td_use use, int columns, int rows, int levels,
                              int before, int after, bool is_at_end) {
  const td_tile_shape *const shape = walk->shape;
  for (int place = 0; place < 3 && is_at_end; place++)
    if (shape->axes[place] == TD_LEVEL && shape->ends[place] == 'p')
      levels = td_wrap(levels, array->points[TD_LEVEL]);
  const td_access access = {array, use, {columns, rows, levels}, before, after, is_at_end};
  const bool reads = access.use == TD_READ_LINE || access.use == TD_READ_POINT;
  int at[3];
  int64_t strides[2], room[2];
  td_locate_access(walk, &access, walk->rows.first, walk->step, at);
  for (int n = 0; n < 2; n++) {
    const int axis = shape->axes[n + 1];
    strides[n] = td_moves(shape, &access, n + 1) ? array->stride[axis] : 0;
    if (reads && shape->ends[n + 1] == 'p' && strides[n])
      walk->unwrapped[n] = (td_span){td_greatest(walk->unwrapped[n].first, -access.by[axis]),
                                     td_least(walk->unwrapped[n].end, array->points[axis] - access.by[axis])};
  }
  strides[1] *= walk->direction;
  if (access.use == TD_PREFETCH_TILE) {
    at[TD_COLUMN] += walk->tile.extent[0];
    at[TD_LEVEL] = 0;
    strides[1] = walk->tile.extent[0];
  }
  const int64_t offset =
      td_offset(array, at) + (access.use == TD_PREFETCH_LINE ? td_distance_ahead(walk, array, strides) : 0);
  const int64_t data = (int64_t)(uintptr_t)array->data, anywhere = INT64_C(1) << 62;
  td_find_room(walk, &access, room);
  td_cursors *const cursors = &walk->cursors[walk->count / TD_CURSORS];
  const int n = walk->count++ % TD_CURSORS;
  cursors->accesses[n] = access;
  cursors->next[n] = cursors->start[n] = data + offset * array->size;
  cursors->to_row[n] = strides[0] * array->size;
  cursors->to_step[n] = (strides[1] - (walk->rows.end - 1 - walk->rows.first) * strides[0]) * array->size;
  cursors->lowest[n] = data + (reads ? room[0] * array->size : -anywhere);
  cursors->highest[n] = data + (reads ? room[1] * array->size : anywhere);
}

// Copies the slots that an access reads, from the nearest points that exist, or round a periodic axis.
TD_INLINE char *td_copy_slots(const td_walk *walk, const td_access *access, int at[3], char *to) {
  const td_view *const array = access->array;
  const int along = walk->shape->axes[0], first = at[along], end = walk->slots.end + access->after;
  const bool wraps = walk->shape->ends[0] == 'p';
  const int last = wraps ? array->points[along] - 1 : array->last[along];
  const ptrdiff_t size = array->size;
  for (int s = walk->slots.first - access->before, run; s < end; s += run) {
    const int index = wraps ? td_wrap(first + s, last + 1) : first + s;
    at[along] = td_inside(array, along, index);
    run = index == at[along] && array->stride[along] == 1 ? td_least(end - s, last + 1 - index) : 1;
    memcpy(to + s * size, array->data + td_offset(array, at) * size, (size_t)(run * size));
  }
  return to;
}

TD_INLINE char *td_lead(const td_walk *walk, const td_access *access, int row, int step, int spare) {
  const td_tile_shape *const shape = walk->shape;
  const td_view *const array = access->array;
  int at[3];
  int64_t room[2];
  td_locate_access(walk, access, row, step, at);
  for (int place = access->use == TD_READ_LINE; place < 3; place++) {
    const int axis = shape->axes[place];
    at[axis] = shape->ends[place] == 'p' ? td_wrap(at[axis], array->points[axis]) : td_inside(array, axis, at[axis]);
  }
  td_find_room(walk, access, room);
  const int64_t offset = td_offset(array, at);
  return offset >= room[0] && offset <= room[1] ? array->data + offset * array->size
                                                : td_copy_slots(walk, access, at, td_spare(&walk->tile, shape, spare));
}

TD_OUT_OF_LINE void td_lead_strays(const td_walk *walk, int row, int step, bool wraps) {
  for (int cursor = 0; cursor < walk->count; cursor++) {
    td_cursors *const cursors = &walk->cursors[cursor / TD_CURSORS];
    const int n = cursor % TD_CURSORS;
    const td_access *const access = &cursors->accesses[n];
    if (cursors->line[n] < cursors->lowest[n] || cursors->line[n] > cursors->highest[n] ||
        (wraps && (access->use == TD_READ_LINE || access->use == TD_READ_POINT)))
      cursors->line[n] = (int64_t)(uintptr_t)td_lead(walk, access, row, step, walk->spare + cursor);
  }
}

// Moves `count` cursors to the row. Rows must come in order, and so must steps.
TD_ALWAYS void td_enter_row(const td_walk *walk, const td_tile_shape *shape, td_cursors *all, int count, int row,
                            int step) {
  const bool is_last = row == walk->rows.end - 1;
  td_addresses strays = {0};
  _Pragma("GCC unroll 8") for (int n = 0; n < td_parts(count, TD_CURSORS); n++) {
    td_cursors *const cursors = &all[n];
    const td_addresses line = cursors->line = cursors->next;
    cursors->next = line + *(is_last ? &cursors->to_step : &cursors->to_row);
    strays |= (line - cursors->lowest) | (cursors->highest - line);
  }
  const bool wraps = (shape->ends[1] == 'p' && (row < walk->unwrapped[0].first || row >= walk->unwrapped[0].end)) ||
                     (shape->ends[2] == 'p' && (step < walk->unwrapped[1].first || step >= walk->unwrapped[1].end));
  if (__builtin_expect(wraps || td_any((td_mask)(strays >> 63)), 0))
    td_lead_strays(walk, row, step, wraps);
}

TD_ALWAYS void *td_cursor(const td_cursors *cursors, int n) {
  return (void *)(uintptr_t)cursors[n / TD_CURSORS].line[n % TD_CURSORS]; // NOLINT(performance-no-int-to-ptr)
}

// Short lines of many fields are too irregular for the processor's own prefetcher.
TD_ALWAYS void td_prefetch(const void *slot, int bytes_ahead) { __builtin_prefetch((const char *)slot + bytes_ahead); }

#endif
