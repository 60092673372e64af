// The column schedule: a block owns a few whole columns. Include device.cuh, not this.
//
// Each column is cut into pieces of consecutive slots, one for each thread, and neighbouring threads have neighbouring
// columns. On the chip, slots are registers and buffers are shared memory. A column too tall for that gets a block to
// itself, with longer pieces, and both in scratch from the runtime's pool.
#ifndef TENDRIL_COLUMNS_CUH
#define TENDRIL_COLUMNS_CUH

namespace td {

struct column_domain : extents {
  int levels, pieces, slots; // of a column, and of a piece
  int width_bits;            // a block has 2^this columns
  int pitch, buffer_size;    // in elements: from column to column, and from buffer to buffer
  int team, team_columns;    // for staging: so many threads take so many columns
  unsigned reciprocal;       // 2^22 / team, rounded up
  int first_column, blocks_across;
  void *scratch;
  size_t block_scratch; // in elements
};

template <bool OnChip, int Slots> struct slot_count {
  static constexpr int slots = Slots;
  TD_INLINE explicit slot_count(int) {}
};

template <int Slots> struct slot_count<false, Slots> {
  const int slots;
  TD_INLINE explicit slot_count(int count) : slots(count) {}
};

// A thread needs Cells of shared memory to work with the others of its column, and has Arrays of per_slot in all. A
// buffer has room for Lag columns before the block's first.
template <bool OnChip, class Real, column_kind Kind, int Threads, int Slots, int Width, int Arrays, int Cells = 0,
          int Buffers = 0, int Margin = 0, int Lag = 0>
struct columns : slot_count<OnChip, Slots> {
  using real = Real;
  static constexpr bool on_chip = OnChip;
  static constexpr int chip_slots = Slots;

  const column_domain &d;
  int column, row; // always a valid column, so that loads need no guard
  int nz;
  int piece;
  bool leads; // it stores what the whole column has in common

  TD_INLINE explicit columns(const column_domain &domain, unsigned block = blockIdx.x)
      : slot_count<OnChip, Slots>(domain.slots), d(domain), row(d.first_row + int(blockIdx.y)), nz(d.nz),
        piece(int(threadIdx.x >> d.width_bits)), lane(int(threadIdx.x) - (piece << d.width_bits)),
        first_column((d.first_column + int(block)) << d.width_bits), has_column(first_column + lane <= d.last_column) {
    assume(piece >= 0 && piece < Threads && d.pieces > 0);
    column = min(first_column + lane, d.last_column);
    leads = has_column && piece == 0;
    memory =
        OnChip ? static_cast<Real *>(dynamic_shared())
               : static_cast<Real *>(d.scratch) + (size_t(blockIdx.y) * d.blocks_across + blockIdx.x) * d.block_scratch;
    unclaimed = memory + Cells * threads() + size_t(Buffers) * d.buffer_size;
  }

  TD_INLINE int threads() const { return d.pieces << d.width_bits; }
  TD_INLINE int level(int s) const { return piece * this->slots + s; }
  TD_INLINE point point_of(int s) const {
    return {{column, row, level(s)}, s, place_of(level(s)), has_column && level(s) < d.levels, nz, any_excess};
  }

  TD_INLINE td::buffer<Real> buffer(int n, int columns_back = 0) const {
    return {memory + Cells * threads() + ptrdiff_t(n) * d.buffer_size + (Lag - columns_back) * d.pitch + Margin};
  }
  TD_INLINE int place_of(int level) const { return lane * d.pitch + level; }

  // The cells of one piece of this thread's column. Their number is odd, which spreads them over the banks.
  TD_INLINE Real *cells(int of_piece) const { return memory + lane * Cells + of_piece * cell_step(); }
  TD_INLINE int cell_step() const { return Cells << d.width_bits; }

  // One of the grid's profiles, at slot s or above. They are aligned, and go on past the top as far as the slots on the
  // chip do, so a thread's loads merge into wide ones.
  TD_INLINE Real profile(const input<Real> &values, int s) const {
    constexpr int bytes = Slots * sizeof(Real), alignment = bytes % 16 ? bytes & -bytes : 16;
    if (!OnChip)
      return values(min(level(s), d.nz));
    const void *const first = __builtin_assume_aligned(values.data + unsigned(piece) * bytes, alignment);
    return *values.checked(static_cast<const Real *>(first) + s);
  }

  // Calls body(point) for a thread's share of the block's slots, when neighbouring threads
  // take neighbouring levels. Unless the block is narrow, that is one level of a few columns, with no branch between
  // them.
  template <class Body> TD_INLINE void in_memory_order(Body body) const {
    const int team = int(threadIdx.x * d.reciprocal >> 22), first_level = int(threadIdx.x) - team * d.team;
    const auto visit = [&](int lane_of_block, int k) {
      const int across = first_column + lane_of_block;
      body(staged(min(across, d.last_column), k, lane_of_block * d.pitch + k, across <= d.last_column && k < d.levels));
    };
    if (OnChip && d.team_columns == Slots) {
      TD_UNROLL for (int n = 0; n < Slots; n++) visit(team * Slots + n, first_level);
      return;
    }
    TD_ROLLED for (int n = 0; n < d.team_columns; n++) {
      TD_ROLLED for (int k = first_level; k < d.pieces * this->slots; k += d.team) visit(team * d.team_columns + n, k);
    }
  }

  // The same for the first column alone, which is all that a buffer lacks when it is read one column back.
  template <class Body> TD_INLINE void in_first_column(Body body) const {
    TD_ROLLED for (int k = int(threadIdx.x); k < d.pieces * this->slots; k += threads())
        body(staged(first_column, k, k, k < d.levels));
  }

  Real *unclaimed; // the scratch that no per_slot holds

  template <class Params>
  static td_status launch(void (*on_chip_kernel)(Params), void (*tall_kernel)(Params), const td_call *call,
                          td_stream stream, Params params) {
    constexpr int fewest_threads = Slots > 1 ? 128 : 32;
    column_domain &d = params.td_domain;
    const int levels = call->cells[2] + (Kind == faces), pieces = (levels - 1) / Slots + 1;
    int bits = 0;
    while (1 << bits < Width || pieces << bits < fewest_threads)
      bits++;
    for (; bits >= 0; bits--) {
      d = shaped(levels, pieces, Slots, bits);
      const size_t bytes = (size_t(Cells) * (pieces << bits) + size_t(Buffers) * d.buffer_size) * sizeof(Real);
      if (static_cast<long long>(pieces) << bits <= Threads && bytes <= most_shared_bytes() / (bits ? 2 : 1))
        return launch_rows(on_chip_kernel, call, ((call->columns - 1) >> bits) + 1, {0, 0, pieces << bits, bytes},
                           params, stream);
    }
    const int threads = pieces < Threads ? pieces : Threads;
    d = shaped(levels, threads, (levels - 1) / threads + 1, 0);
    return launch_tall(tall_kernel, call, params, stream);
  }

private:
  static constexpr int any_excess = 1 << 20; // the last piece goes on past the top

  int lane, first_column;
  bool has_column;
  Real *memory;

  // A point that belongs to no slot of the thread's.
  TD_INLINE point staged(int of_column, int k, int place, bool is_owned) const {
    return {{of_column, row, k}, 0, place, is_owned, nz, any_excess};
  }

  static column_domain shaped(int levels, int pieces, int slots, int width_bits) {
    column_domain d = {};

    d.levels = levels, d.pieces = pieces, d.slots = slots, d.width_bits = width_bits;
    d.pitch = pieces * slots | 1;
    d.buffer_size = (d.pitch << width_bits) + Lag * d.pitch + 2 * Margin;
    for (d.team_columns = 1 << width_bits; d.team_columns > Slots;)
      d.team_columns /= 2;
    d.team = pieces * d.team_columns;
    d.reciprocal = ((1u << 22) - 1) / d.team + 1;
    return d;
  }

  // As many blocks at a time as fill a GPU, or as a bounded scratch allows.
  template <class Params>
  static td_status launch_tall(void (*kernel)(Params), const td_call *call, Params &params, td_stream stream) {
    constexpr size_t most_blocks = 2048, most_bytes = size_t(1) << 28;
    column_domain &d = params.td_domain;
    d.block_scratch = size_t(Cells + Arrays * size_t(d.slots)) * d.pieces + size_t(Buffers) * d.buffer_size + 1;
    const size_t fitting = most_bytes / sizeof(Real) / d.block_scratch + 1;
    const int blocks = int(fitting < most_blocks ? fitting : most_blocks);
    const int across = d.blocks_across = call->columns < blocks ? call->columns : blocks;
    const int rows = call->rows < blocks / across ? call->rows : blocks / across;
    td_status status =
        td_scratch_take(call->kernel, &d.scratch, d.block_scratch * across * rows * sizeof(Real), false, stream);
    for (int &first = d.first_column; first < call->columns && status == TD_OK; first += across)
      status = launch_rows(kernel, call, call->columns - first < across ? call->columns - first : across,
                           {0, unsigned(rows), d.pieces, 0}, params, stream);
    td_scratch_return(call->kernel, d.scratch, stream);
    return status;
  }
};

// A value for each of a thread's slots.
template <class Tile, bool OnChip = Tile::on_chip> struct per_slot {
  typename Tile::real values[Tile::chip_slots] = {};
  TD_INLINE explicit per_slot(Tile &) {}
  TD_INLINE typename Tile::real &operator[](int s) { return values[s]; }
};

template <class Tile> struct per_slot<Tile, false> {
  Tile &tile;
  typename Tile::real *const values;
  TD_INLINE explicit per_slot(Tile &owner) : tile(owner), values(owner.unclaimed + threadIdx.x) {
    tile.unclaimed += tile.slots * tile.threads();
  }
  per_slot(const per_slot &) = delete;
  TD_INLINE ~per_slot() { tile.unclaimed -= tile.slots * tile.threads(); }
  TD_INLINE typename Tile::real &operator[](int s) { return values[s * tile.threads()]; }
};

} // namespace td

#endif
