// Where levels are adjacent in memory, but vectors lie across the columns, a tile's fields pass through columns of
// scratch. These copy them in and out, in squares of four columns and four levels. Include cpu.h, not this.
#ifndef TENDRIL_CPU_TRANSPOSE_H
#define TENDRIL_CPU_TRANSPOSE_H

enum { TD_SQUARE = 4 };

#ifdef __clang__
#define TD_SHUFFLE(word, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define TD_SHUFFLE(word, a, b, ...) __builtin_shuffle(a, b, (word __attribute__((vector_size(sizeof a)))){__VA_ARGS__})
#endif

// Each precision pairs two rows in the way that is one instruction for it, and then the halves of those pairs.
#define TD_EVENS 0, 4, 2, 6
#define TD_ODDS 1, 5, 3, 7
#define TD_FRONTS 0, 4, 1, 5
#define TD_BACKS 2, 6, 3, 7

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_TRANSPOSE(name, real, word, low, high, first, second)                                                       \
  TD_ALWAYS void name(char *const to[TD_SQUARE], char *const from[TD_SQUARE]) {                                        \
    typedef real row __attribute__((vector_size(TD_SQUARE * sizeof(real)), aligned(sizeof(real)), may_alias));         \
    const row a = *(row *)from[0], b = *(row *)from[1], c = *(row *)from[2], d = *(row *)from[3];                      \
    const row ab_low = TD_SHUFFLE(word, a, b, low), ab_high = TD_SHUFFLE(word, a, b, high);                            \
    const row cd_low = TD_SHUFFLE(word, c, d, low), cd_high = TD_SHUFFLE(word, c, d, high);                            \
    *(row *)to[0] = TD_SHUFFLE(word, ab_low, cd_low, 0, 1, 4, 5);                                                      \
    *(row *)to[first] = TD_SHUFFLE(word, ab_low, cd_low, 2, 3, 6, 7);                                                  \
    *(row *)to[second] = TD_SHUFFLE(word, ab_high, cd_high, 0, 1, 4, 5);                                               \
    *(row *)to[3] = TD_SHUFFLE(word, ab_high, cd_high, 2, 3, 6, 7);                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
TD_TRANSPOSE(td_transpose, double, int64_t, TD_EVENS, TD_ODDS, 2, 1)
TD_TRANSPOSE(td_transposef, float, int32_t, TD_FRONTS, TD_BACKS, 1, 2)

// Between `count` columns of a field, and the slots of a column of scratch from `slots` on.
TD_ALWAYS void td_turn_columns(char *const columns[TD_SQUARE], int count, int levels, char *slots, ptrdiff_t plane,
                               ptrdiff_t size, bool fills) {
  for (int next = 0; next < levels && levels >= TD_SQUARE && count == TD_SQUARE; next += TD_SQUARE) {
    const int level = td_least(next, levels - TD_SQUARE);
    char *field[TD_SQUARE], *scratch[TD_SQUARE];
    for (int n = 0; n < TD_SQUARE; n++) {
      field[n] = columns[n] + level * size;
      scratch[n] = slots + (level + n) * plane * size;
    }
    if (size == sizeof(float))
      td_transposef(fills ? scratch : field, fills ? field : scratch);
    else
      td_transpose(fills ? scratch : field, fills ? field : scratch);
  }
  for (int n = 0; n < count && (levels < TD_SQUARE || count < TD_SQUARE); n++)
    for (int level = 0; level < levels; level++) {
      char *const field = columns[n] + level * size, *const scratch = slots + (level * plane + n) * size;
      memcpy(fills ? scratch : field, fills ? field : scratch, (size_t)size);
    }
}

// The same a number at a time, for a field of any type and any strides.
TD_ALWAYS void td_convert_columns(char *const columns[TD_SQUARE], int count, const td_view *array, char *slots,
                                  ptrdiff_t plane, ptrdiff_t size, bool fills) {
  const td_precision type = array->type, precision = size == sizeof(float) ? TD_F32 : TD_F64;
  const int64_t levels = array->points[TD_LEVEL], step = array->stride[TD_LEVEL] * array->size;
  for (int64_t level = 0; level < levels; level++)
    for (int n = 0; n < count; n++) {
      char *const field = columns[n] + level * step, *const scratch = slots + (level * plane + n) * size;
      union {
        double f64;
        float f32;
      } number; // scratch has no type of its own
      if (fills)
        td_write_number(precision, &number, td_read_number(type, field));
      memcpy(fills ? (void *)scratch : &number, fills ? (void *)&number : scratch, (size_t)size);
      if (!fills)
        td_write_number(type, field, td_read_number(precision, &number));
    }
}

TD_ALWAYS void td_turn_tile(const td_tile *tile, const td_tile_shape *shape, const td_view *array, int column,
                            td_span across, td_span rows, ptrdiff_t size, bool fills, bool is_plain) {
  for (int row = rows.first; row < rows.end; row++) {
    const int from_row = shape->ends[1] == 'p' ? td_wrap(row, array->points[TD_ROW]) : td_inside(array, TD_ROW, row);
    char *const slots = (char *)td_level(tile, shape, column, 0, row);
    for (int next = across.first; next < across.end; next += TD_SQUARE) {
      const int count = td_least(TD_SQUARE, across.end - across.first), first = td_least(next, across.end - count);
      char *columns[TD_SQUARE];
      for (int n = 0; n < TD_SQUARE; n++) {
        const int from = shape->ends[0] == 'p' ? td_wrap(first + n, array->points[TD_COLUMN])
                                               : td_inside(array, TD_COLUMN, first + n);
        columns[n] = array->data + td_offset(array, (const int[]){from, from_row, 0}) * (is_plain ? size : array->size);
      }
      char *const own = slots + (first - tile->first[0]) * size;
      if (is_plain)
        td_turn_columns(columns, count, array->points[TD_LEVEL], own, tile->plane, size, fills);
      else
        td_convert_columns(columns, count, array, own, tile->plane, size, fills);
    }
  }
}

// td_fill copies the tile's columns of a field to scratch, with so many more before and after its line, and its rows.
// td_drain copies back those that the field has. They take a plain field, which has the kernel's precision and adjacent
// levels. Those that end in _any take any other.
#define TD_TURNS(any, is_plain)                                                                                        \
  TD_OUT_OF_LINE void td_fill##any(td_tile tile, const td_tile_shape *shape, const td_view *array, int column,         \
                                   int before, int after, int rows_before, int rows_after) {                           \
    const td_span across = td_grow(&tile, shape, 0, before, after),                                                    \
                  rows = td_grow(&tile, shape, 1, rows_before, rows_after);                                            \
    if (shape->size == sizeof(float))                                                                                  \
      td_turn_tile(&tile, shape, array, column, across, rows, sizeof(float), true, is_plain);                          \
    else                                                                                                               \
      td_turn_tile(&tile, shape, array, column, across, rows, sizeof(double), true, is_plain);                         \
  }                                                                                                                    \
  TD_OUT_OF_LINE void td_drain##any(td_tile tile, const td_tile_shape *shape, const td_view *array, int column) {      \
    const td_span across = {tile.first[0], td_least(tile.end[0], array->points[TD_COLUMN])},                           \
                  rows = {tile.first[1], td_least(tile.end[1], array->points[TD_ROW])};                                \
    if (shape->size == sizeof(float))                                                                                  \
      td_turn_tile(&tile, shape, array, column, across, rows, sizeof(float), false, is_plain);                         \
    else                                                                                                               \
      td_turn_tile(&tile, shape, array, column, across, rows, sizeof(double), false, is_plain);                        \
  }
TD_TURNS(, true)
TD_TURNS(_any, false)

#endif
