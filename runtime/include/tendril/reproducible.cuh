// What reproducible CUDA kernels need besides device.cuh: reductions and running sums over a column that combine the
// levels in a fixed order.
#ifndef TENDRIL_REPRODUCIBLE_CUH
#define TENDRIL_REPRODUCIBLE_CUH

#include <tendril/device.cuh>
#include <tendril/math/portable.h>

// GCC would rewrite a + a as a product, and fuse that into a multiply-add. The emulator need not be fast, so it is
// compiled with no fusing at all.
#if defined(TD_EMULATE) && defined(TD_IS_GCC)
#pragma GCC optimize("fp-contract=off")
#endif

namespace td {

// Adds a column's values level by level, and returns the sum to every thread of the column.
template <direction Direction, class Tile, class Real = typename Tile::real>
TD_INLINE Real sum_in_order(Tile &tile, int levels, per_slot<Tile> &values) {
  scan<Direction>(
      tile, levels, [&](int s, Real &sum) { sum = tile.level(s) < levels ? sum + values[s] : sum; }, Real(0));
  const Real result = tile.cells(0)[0];
  __syncthreads();
  return result;
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_sum_in_order(Tile &tile, int levels, per_slot<Tile> &values) {
  return sum_in_order<increasing_k>(tile, levels, values);
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_sum_downward_in_order(Tile &tile, int levels, per_slot<Tile> &values) {
  return sum_in_order<decreasing_k>(tile, levels, values);
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_min_in_order(Tile &tile, int levels, per_slot<Tile> &values) {
  return fold_pieces(tile, levels, values, tile.d.pieces, Real(INFINITY),
                     [](Real a, Real b) { return td_min<>(a, b); });
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_max_in_order(Tile &tile, int levels, per_slot<Tile> &values) {
  return fold_pieces(tile, levels, values, tile.d.pieces, -Real(INFINITY),
                     [](Real a, Real b) { return td_max<>(a, b); });
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE void sum_below_in_order(Tile &tile, int levels, per_slot<Tile> &values, per_slot<Tile> &sums) {
  scan<increasing_k>(
      tile, levels,
      [&](int s, Real &sum) {
        sums[s] = sum;
        sum += values[s];
      },
      Real(0));
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE void sum_above_in_order(Tile &tile, int levels, per_slot<Tile> &values, per_slot<Tile> &sums) {
  TD_EACH_NUMBER(s) { sums[s] = 0; }
  scan<decreasing_k>(
      tile, levels, [&](int s, Real &sum) { sums[s] = sum += values[s]; }, Real(0));
}

} // namespace td

#endif
