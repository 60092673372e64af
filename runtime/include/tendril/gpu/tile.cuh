// The flat tile, and what it shares with blocks that own whole columns. Include device.cuh, not this.
#ifndef TENDRIL_TILE_CUH
#define TENDRIL_TILE_CUH

namespace td {

// What every launch tells its threads.
struct extents {
  int nx, ny, nz;
  int first_row, last_column;
};

// CUDA allows fewer rows of blocks than a grid may have rows, so a call may take several launches. The shape's rows, if
// not 0, are a stricter limit, and there is then scratch for only so many blocks.
template <class Params>
td_status launch_rows(void (*kernel)(Params), const td_call *call, long long blocks, launch_shape shape, Params &params,
                      td_stream stream) {
  constexpr int most_blocks = 2147483647;
  const bool has_scratch = shape.rows;
  const int most_rows = shape.rows ? int(shape.rows) : 65535;
  if (blocks > most_blocks)
    return td_call_fail(call->kernel, TD_ERROR_GRID, "a row of the grid has too many points for one launch");
  static_cast<extents &>(params.td_domain) = {call->cells[0], call->cells[1], call->cells[2], 0, call->columns - 1};
  shape.columns = unsigned(blocks);
  td_status status = TD_OK;
  for (int &row = params.td_domain.first_row; row < call->rows && status == TD_OK; row += most_rows) {
    shape.rows = call->rows - row < most_rows ? call->rows - row : most_rows;
    status = launch_groups(*call->kernel, kernel, shape, params, stream, has_scratch ? blocks : most_blocks);
  }
  return status;
}

enum column_kind {
  centers,  // a slot for each center
  faces,    // a slot for each face, which also holds the center above it
  periodic, // a slot for each level, and copies from the other end for stencils to read
  flat,     // one slot: nothing varies with height
};

// A block's run of Threads * Slots consecutive slots, whatever nz is; thread t has slots t, t + Threads, and so on.
// Results depend on Below slots beneath them and Above over them, so tiles overlap, and each slot has one owner.
template <int Threads, int Slots, column_kind Kind, int Margin = 0, int Below = 0, int Above = 0> struct tile {
  static constexpr int slots = Slots, size = Threads * Slots, advance = size - Below - Above;

  // It has spare elements at each end, for reads that stray.
  template <class Real> using buffer = td::buffer<Real, Real[size + 2 * Margin]>;

  // A row is cut into slots, `period` to a column.
  struct domain : extents {
    int period;
    int column_step, level_step;   // from one of a thread's slots to its next
    unsigned long long reciprocal; // (2^64 - 1) / period
  };

  int column[Slots], row, k[Slots]; // always a valid column, so that loads need no guard
  bool owns[Slots];
  int nz;

  TD_INLINE explicit tile(const domain &d, unsigned block = blockIdx.x) : row(d.first_row + int(blockIdx.y)), nz(d.nz) {
    const int t = int(threadIdx.x);
    const unsigned long long first = static_cast<unsigned long long>(block) * advance + t;
    int across = int(high_product(first + 1, d.reciprocal));
    int level = int(unsigned(first) - unsigned(across) * unsigned(d.period));
    TD_UNROLL for (int s = 0; s < Slots; s++) {
      const bool in_lower_overlap = s * Threads < Below && t < Below - s * Threads && block > 0;
      const bool in_upper_overlap = (s + 1) * Threads > size - Above && t >= size - Above - s * Threads;
      const bool is_copy = Kind == periodic && unsigned(level - Below) >= unsigned(d.nz);
      owns[s] = across <= d.last_column && !in_lower_overlap && !in_upper_overlap && !is_copy;
      column[s] = min(across, d.last_column);
      k[s] = Kind == periodic ? td_wrap(level - Below, d.nz) : level;
      across += d.column_step;
      level += d.level_step;
      if (level >= d.period) {
        across++;
        level -= d.period;
      }
    }
  }

  TD_INLINE point point_of(int s = 0) const {
    return {{column[s], row, k[s]}, s, Margin + s * Threads + int(threadIdx.x), owns[s], nz, Kind == faces};
  }

  template <class Params>
  static td_status launch(void (*kernel)(Params), const td_call *call, td_stream stream, Params params) {
    const int nz = call->cells[2];
    const int period = Kind == flat ? 1 : Kind == faces ? nz + 1 : Kind == periodic ? Below + nz + Above : nz;
    const long long slots_in_row = static_cast<long long>(call->columns) * period;
    const long long blocks = slots_in_row <= Below ? 1 : (slots_in_row - Below - 1) / advance + 1;
    params.td_domain = {{}, period, Threads / period, Threads % period, ~0ull / period};
    return launch_rows(kernel, call, blocks, {0, 0, Threads, 0}, params, stream);
  }
};

} // namespace td

#endif
