// The march and the sheet, in which threads climb columns. Include device.cuh, not this.
#ifndef TENDRIL_CLIMB_CUH
#define TENDRIL_CLIMB_CUH

namespace td {

// Where columns are too few to fill a GPU, each is cut into stretches, which different blocks climb.
struct climb_domain : extents {
  period x, y;
  int levels, stretch, last_row;
  unsigned blocks_across;

  TD_INLINE int first_level() const { return int(blockIdx.x / blocks_across) * stretch; }
  TD_INLINE int end_level() const { return min(first_level() + stretch, levels); }
};

// A block owns so many columns of so many rows, and climbs at least `shortest` levels if the column has them.
template <class Params>
td_status launch_climb(const td_kernel &info, void (*kernel)(Params), td_call call, Params &params, td_stream stream,
                       int threads, int columns, int rows, int shortest) {
  const long long enough_blocks = (1 << 20) / threads;
  const int last_row = call.rows - 1;
  call.rows = last_row / rows + 1;
  const long long across = (call.columns - 1) / columns + 1;
  const long long wanted = (enough_blocks - 1) / (across * call.rows) + 1, possible = call.levels / shortest;
  const int stretch = int((call.levels - 1) / (possible < 1 ? 1 : wanted < possible ? wanted : possible) + 1);
  params.td_domain = {{},       period(call.cells[0]), period(call.cells[1]), call.levels, stretch,
                      last_row, unsigned(across)};
  return launch_rows(info, kernel, call, across * ((call.levels - 1) / stretch + 1), {0, 0, threads, 0}, params,
                     stream);
}

// A thread climbs one column, Slots levels at a time, with the levels just below in windows of registers. It starts
// Below levels early, to fill them; so k may lie outside the column, where no slot is owned.
template <int Threads, int Slots, int Margin, int Below> struct march {
  static constexpr int slots = Slots;
  template <class Real> using window = Real[Margin + Slots];
  using domain = climb_domain;

  const domain &d;
  int column, row, k[Slots];
  bool owns[Slots];

  TD_INLINE explicit march(const domain &of_launch)
      : d(of_launch), row(d.first_row + int(blockIdx.y)), begin(d.first_level()), end(d.end_level()) {
    const int across = int(blockIdx.x % d.blocks_across * Threads + threadIdx.x);
    column = min(across, d.last_column);
    has_column = across <= d.last_column;
    move_to(begin - Below);
  }

  // Takes the next slots, if there are any.
  TD_INLINE bool climb() {
    move_to(k[0] + Slots);
    return k[0] < end;
  }

  // Where slot s is in a window, which also holds Margin levels beneath the slots.
  TD_INLINE int place(int s) const { return Margin + s; }

  template <class Real> TD_INLINE void slide(window<Real> &values) const {
    TD_UNROLL for (int n = 0; n < Margin; n++) values[n] = values[n + Slots];
  }

  template <class Params>
  static td_status launch(const td_kernel &info, void (*kernel)(Params), const td_call &call, Params params,
                          td_stream stream) {
    return launch_climb(info, kernel, call, params, stream, Threads, Threads, 1, 32 + 8 * Below);
  }

private:
  int begin, end;
  bool has_column;

  TD_INLINE void move_to(int first) {
    TD_UNROLL for (int s = 0; s < Slots; s++) {
      k[s] = first + s;
      owns[s] = has_column && k[s] >= begin && k[s] < end;
    }
  }
};

// A block climbs a rectangle of columns a level at a time, and shares values within the level. A thread has a slot in
// each of Slots neighbouring rows. The columns at the edges only compute for their neighbours, and may lie outside the
// domain. As in a march, the climb starts Below levels early.
template <int Threads, int Slots, int Margin, int Below, int Width, int ColumnsBefore, int ColumnsAfter, int RowsBefore,
          int RowsAfter>
struct sheet {
  static constexpr int slots = Slots;
  static constexpr int columns = Width - ColumnsBefore - ColumnsAfter,
                       rows = Threads / Width * Slots - RowsBefore - RowsAfter;
  static constexpr int rim = (RowsBefore + RowsAfter) * Width + ColumnsBefore + ColumnsAfter;
  static constexpr int half = Threads * Slots + 2 * rim, buffer_size = 2 * half;
  template <class Real> using window = Real[Slots][Margin + 1];
  using domain = climb_domain;

  const domain &d;
  lane_index<1> column;

  TD_INLINE explicit sheet(const domain &of_launch)
      : d(of_launch), begin(d.first_level()), end(d.end_level()), k(begin - Below) {
    const int across = int(threadIdx.x % Width) - ColumnsBefore;
    along = int(threadIdx.x / Width) * Slots - RowsBefore;
    column = {int(blockIdx.x % d.blocks_across) * columns + across, 0};
    first_row = (d.first_row + int(blockIdx.y)) * rows + along;
    first_place = rim + (along + RowsBefore) * Width + across + ColumnsBefore;
    has_column = unsigned(across) < columns && column <= d.last_column;
  }

  TD_INLINE int row(int s) const { return first_row + s; }
  TD_INLINE int level(int) const { return k; }
  TD_INLINE bool owns(int s) const {
    return has_column && unsigned(along + s) < rows && row(s) <= d.last_row && k >= begin;
  }

  // Where the slot so many columns and rows from slot s is in a shared buffer.
  TD_INLINE int beside(int s, int by_columns, int by_rows) const {
    return first_place + by_columns + (s + by_rows) * Width;
  }

  TD_INLINE int place(int) const { return Margin; }

  template <class Real> TD_INLINE void slide(window<Real> &values) const {
    TD_UNROLL for (int s = 0; s < Slots; s++) TD_UNROLL for (int n = 0; n < Margin; n++) values[s][n] =
        values[s][n + 1];
  }

  // Levels take the two halves of each buffer in turn, so that none has to end with a barrier.
  TD_INLINE bool climb() {
    first_place += first_place < half ? half : -half;
    return ++k < end;
  }

  template <class Params>
  static td_status launch(const td_kernel &info, void (*kernel)(Params), const td_call &call, Params params,
                          td_stream stream) {
    if (td_level_span(&info, call.args) >> 32)
      return td_call_fail(
          &info, TD_ERROR_LAYOUT,
          "one level of a field spans 2^32 numbers or more, which is too many for a sheet: use schedule = \"box\"");
    return launch_climb(info, kernel, call, params, stream, Threads, columns, rows, 8 + 4 * Below);
  }

private:
  int begin, end, k, along, first_row, first_place;
  bool has_column;
};

} // namespace td

#endif
