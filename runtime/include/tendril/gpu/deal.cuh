// How a sweep deals its points to blocks and threads. Include device.cuh, not this.
//
// The first two axes of a tile are its plane. A thread has a few points of that, and sweeps along the third axis, or
// has a few points along that too.
#ifndef TENDRIL_DEAL_CUH
#define TENDRIL_DEAL_CUH

namespace td {

enum mapping {
  together, // a thread has neighbouring points
  walled,   // as together, and a block that reaches from wall to wall needs no overlap
  apart,    // a thread's vectors lie a block's width apart
  lanes,    // as together, but each warp has an overlap of its own
  folded,   // a thread has one point, and the stretches of the third axis lie side by side along this one
  serial,   // a thread takes a stretch, a few points at a time
  whole     // a thread takes all the points, one at a time
};

// A thread has Points in the wide variant, and Narrow in the others. Extent is the threads across a block, or 0 for
// whole rows; along a serial axis it is the longest stretch. Before and After points at the
// edges of a block only compute for their neighbours. Faces is 1 if the last face has a slot. Along a Padded axis,
// fields have a halo, so a vector may start before the first point.
template <char Letter, mapping Mapping, int Points, int Narrow, int Extent = 0, int Faces = 0, bool Padded = false,
          int Before = 0, int After = 0>
struct axis {
  template <variant Variant, int Width = 1> struct in {
    // NOLINTNEXTLINE(bugprone-branch-clone): they are equal only in some kernels
    static constexpr int axis = Letter - 'x', points = Variant == wide ? Points : Narrow;
    static constexpr int before = (Before + Width - 1) / Width * Width, after = (After + Width - 1) / Width * Width;
    static constexpr int lost = before + after, extent = Extent, faces = Faces, narrowing = Points / points;
    static constexpr mapping map = Mapping;
    static constexpr bool is_padded = Padded && Width > 1;
  };
};

// Divides a number below 2^31 with one multiplication.
struct divisor {
  unsigned value, factor, shift;

  divisor() = default;
  explicit divisor(long long by) : value(unsigned(by)), shift(31) {
    while ((1LL << (shift - 31)) < by)
      shift++;
    factor = unsigned(((1ULL << shift) - 1) / value + 1);
  }
  TD_INLINE unsigned quotient(unsigned number) const {
    return unsigned(static_cast<unsigned long long>(number) * factor >> shift);
  }
};

struct deal {
  int nx, ny, nz;
  period periods[3];
  int count[3];                          // the points along the tile's axes
  divisor blocks_across, threads_across; // of the plane, and of a block
  unsigned rows_step, threads_step;      // from one row of blocks to the next: so many rows of threads, and threads
  int before, owned;                     // along the first axis, the points of a block
  int phase; // the points before the first at which its vectors start; count[0] has them too
  int stretch;
  divisor folds;                       // the stretches that lie side by side
  unsigned first_block, first_stretch; // of this launch
  void *scratch;
};

template <int Kinds> struct sweep_domain : deal { int strides[Kinds][3]; };

inline long long pieces_of(long long count, long long size) { return (count + size - 1) / size; }

struct blocks {
  long long count; // in the plane
  int threads;     // of each
};

// Threads that share nothing run on from one row into the next, so that none is idle. They take rectangles instead,
// whose rows meet in the cache, where those waste little.
template <class A, class B, int Threads> blocks deal_freely(deal &d) {
  const long long needed = pieces_of(d.count[0], A::points), rows = pieces_of(d.count[1], B::points) * d.folds.value;
  const long long preferred = A::extent * A::narrowing < Threads ? A::extent * A::narrowing : Threads;
  const auto fits = [&](long long across) {
    return pieces_of(needed, across) * across * pieces_of(rows, Threads / across) * (Threads / across) <=
           needed * rows * 17 / 16;
  };
  const bool is_huge = needed * rows >= (1LL << 31) - Threads;
  const long long across = preferred && fits(preferred)                              ? preferred
                           : needed >= 16 * Threads || (is_huge && needed > Threads) ? Threads
                                                                                     : needed;
  d.threads_across = divisor(across);
  d.blocks_across = divisor(pieces_of(needed, across));
  d.owned = int(across) * A::points;
  d.rows_step = unsigned(Threads / across), d.threads_step = is_huge ? 0 : unsigned(Threads % across);
  const int threads = int(d.rows_step * across + d.threads_step);
  return {d.blocks_across.value * pieces_of(across * rows, threads), threads};
}

// Threads that pass values to one another take rectangles, which overlap.
template <class A, class B, int Threads> blocks deal_rectangles(deal &d, int cells) {
  const long long rows = pieces_of(d.count[1] + B::lost, B::points);
  const long long wall_to_wall = pieces_of(cells + 1LL, A::points);
  long long across = A::extent;
  d.before = A::before;
  if (A::map == lanes) {
    across = rows >= Threads / warp_width ? warp_width : Threads;
    d.owned = int(across / warp_width) * (warp_width * A::points - A::lost);
  } else if ((A::map == walled || !A::lost) && wall_to_wall <= 3 * across &&
             Threads / wall_to_wall * B::points > 3 * B::lost) {
    across = A::lost ? wall_to_wall : pieces_of(d.count[0], A::points);
    d.before = 0, d.owned = int(across) * A::points;
  } else {
    const long long few = pieces_of(d.count[0], across * A::points - A::lost);
    across = few > 4 ? across : pieces_of(pieces_of(d.count[0], few) + A::lost, A::points);
    d.owned = int(across) * A::points - A::lost;
  }
  const long long down = Threads / across < rows ? Threads / across : rows;
  d.threads_across = divisor(across);
  d.blocks_across = divisor(pieces_of(d.count[0], d.owned));
  d.rows_step = unsigned(down), d.threads_step = 0;
  return {d.blocks_across.value * pieces_of(d.count[1], down * B::points - B::lost), int(across * down)};
}

// Long stretches spend less on their starts, but a small grid needs short ones, to fill the GPU with threads. A quarter
// of enough threads will do, rather than stretches of less than half the extent.
template <class A, class B, class C> int stretch_of(const deal &d) {
  if (C::map != serial)
    return C::map == whole ? d.count[2] : C::points;
  const long long threads = pieces_of(d.count[0], A::points) * pieces_of(d.count[1], B::points);
  const long long filling = pieces_of(d.count[2], pieces_of(enough_threads(), threads));
  const long long shortest = 8 * filling >= C::extent ? (C::extent + 1) / 2 : (C::extent + 3) / 4;
  const long long longest = filling > C::extent ? C::extent : filling < shortest ? shortest : filling;
  return int(pieces_of(pieces_of(d.count[2], pieces_of(d.count[2], longest)), C::points) * C::points);
}

} // namespace td

#endif
