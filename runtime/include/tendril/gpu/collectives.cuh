// What the threads of a column do together. Include device.cuh, not this.
//
// All the threads of the block must make each call, which ends with a barrier. `levels` is how many the operands have.
#ifndef TENDRIL_COLLECTIVES_CUH
#define TENDRIL_COLLECTIVES_CUH

namespace td {

// Folds each piece, and then the pieces from `first` up to `end` in order.
template <class Tile, class Real, class Fold>
TD_INLINE Real fold_pieces(Tile &tile, int levels, per_slot<Tile> &values, int end, Real neutral, Fold fold,
                           int first = 0) {
  Real result = neutral;
  TD_EACH_NUMBER(s) { result = fold(result, tile.level(s) < levels ? values[s] : neutral); }
  tile.cells(tile.piece)[0] = result;
  __syncthreads();
  result = neutral;
  TD_ROLLED for (int piece = first; piece < end; piece++) result = fold(result, tile.cells(piece)[0]);
  __syncthreads();
  return result;
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_sum(Tile &tile, int levels, per_slot<Tile> &values) {
  return fold_pieces(tile, levels, values, tile.d.pieces, Real(0), [](Real a, Real b) { return a + b; });
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_min(Tile &tile, int levels, per_slot<Tile> &values) {
  return fold_pieces(tile, levels, values, tile.d.pieces, Real(INFINITY), [](Real a, Real b) { return td_min(a, b); });
}

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real column_max(Tile &tile, int levels, per_slot<Tile> &values) {
  return fold_pieces(tile, levels, values, tile.d.pieces, -Real(INFINITY), [](Real a, Real b) { return td_max(a, b); });
}

// It groups its terms as column_sum does, so the two agree at the top.
template <class Tile> TD_INLINE void sum_below(Tile &tile, int levels, per_slot<Tile> &values, per_slot<Tile> &sums) {
  using Real = typename Tile::real;
  const Real below = fold_pieces(tile, levels, values, tile.piece, Real(0), [](Real a, Real b) { return a + b; });
  Real own = 0;
  TD_EACH_NUMBER(s) {
    sums[s] = below + own;
    own += tile.level(s) < levels ? values[s] : 0;
  }
}

template <class Tile> TD_INLINE void sum_above(Tile &tile, int levels, per_slot<Tile> &values, per_slot<Tile> &sums) {
  using Real = typename Tile::real;
  const Real above = fold_pieces(
      tile, levels, values, tile.d.pieces, Real(0), [](Real a, Real b) { return a + b; }, tile.piece + 1);
  Real own = 0;
  TD_EACH_NUMBER(n) {
    const int s = tile.slots - 1 - n;
    own += tile.level(s) < levels ? values[s] : 0;
    sums[s] = above + own;
  }
}

// The pieces take turns, and pass the states on through shared memory. So the order is that of a plain loop.
template <direction Direction, class Tile, class Step, class... Reals>
TD_INLINE void scan(Tile &tile, int levels, Step step, Reals... states) {
  typename Tile::real *const passed = tile.cells(0);
  const int my_turn = Direction == increasing_k ? tile.piece : tile.d.pieces - 1 - tile.piece;
  TD_ROLLED for (int turn = 0; turn < tile.d.pieces; turn++) {
    if (turn == my_turn) {
      int read = 0, written = 0;
      if (turn > 0)
        ((states = passed[read++]), ...);
      TD_EACH_NUMBER(n) {
        const int s = Direction == increasing_k ? n : tile.slots - 1 - n;
        if (Direction == increasing_k || tile.level(s) < levels) // nothing reads what lies above the top
          step(tile.point_of(s), states...);
      }
      ((passed[written++] = states), ...);
    }
    __syncthreads();
  }
}

// Solves a x[k-1] + b x[k] + c x[k+1] = d by partitioning, which is stable if the matrix is diagonally dominant.
//
// Let R be the last unknown of a piece, and L that of the piece below. Elimination turns each other row into
// x[k] + left L + upper x[k+1] = rest. The last rows, with the first of the piece above put in, are then a small
// tridiagonal system in the R's, which one thread of the column solves.
template <class Tile>
TD_INLINE void solve_dominant(Tile &tile, int levels, per_slot<Tile> &a, per_slot<Tile> &b, per_slot<Tile> &c,
                              per_slot<Tile> &d, per_slot<Tile> &x) {
  using Real = typename Tile::real;
  enum { A, B, C, D, FIRST_LEFT, FIRST_RIGHT, FIRST_REST };
  per_slot<Tile> left(tile), upper(tile);
  const int last = tile.slots - 1;
  Real *const own = tile.cells(tile.piece);

  TD_EACH_NUMBER(s) {
    const bool exists = tile.level(s) < levels;
    const Real lower = exists ? a[s] : 0, middle = exists ? b[s] : 1, rest = exists ? d[s] : 0;
    const Real pivot = s ? middle - lower * upper[s - 1] : middle;
    left[s] = s ? -lower * left[s - 1] : lower;
    upper[s] = exists ? c[s] : 0;
    x[s] = s ? rest - lower * x[s - 1] : rest;
    if (s < last) {
      const Real inverse = td_reciprocal(pivot);
      left[s] *= inverse, upper[s] *= inverse, x[s] *= inverse;
    } else {
      own[A] = left[s], own[B] = pivot, own[C] = upper[s], own[D] = x[s];
    }
  }
  Real first_left = 0, first_right = -1, first_rest = 0; // x + first_left L + first_right R = first_rest
  TD_UNROLL for (int s = last - 1; s >= 0; s--) {
    first_left = s == last - 1 ? left[s] : left[s] - upper[s] * first_left;
    first_rest = s == last - 1 ? x[s] : x[s] - upper[s] * first_rest;
    first_right = -upper[s] * first_right;
  }
  own[FIRST_LEFT] = first_left, own[FIRST_RIGHT] = first_right, own[FIRST_REST] = first_rest;
  __syncthreads();

  if (tile.piece == 0) {
    const int top = tile.d.pieces - 1, step = tile.cell_step();
    Real *row = own;
    Real factor = 0, rest = 0, lower = row[A], middle = row[B], right = row[C], known = row[D];
    for (int piece = 0; piece < top; piece++, row += step) {
      const Real *const above = row + step;
      const Real next_lower = above[A], next_middle = above[B], next_right = above[C], next_known = above[D];
      const Real inverse = td_reciprocal(middle - right * above[FIRST_LEFT] - lower * factor);
      rest = (known - right * above[FIRST_REST] - lower * rest) * inverse;
      factor = -right * above[FIRST_RIGHT] * inverse;
      row[C] = factor, row[D] = rest;
      lower = next_lower, middle = next_middle, right = next_right, known = next_known;
    }
    Real solution = row[D] = (known - lower * rest) * td_reciprocal(middle - lower * factor);
    for (int piece = top - 1; piece >= 0; piece--) {
      row -= step;
      solution = rest - factor * solution;
      if (piece > 0)
        factor = row[C - step], rest = row[D - step];
      row[D] = solution;
    }
  }
  __syncthreads();

  const Real below = tile.piece ? tile.cells(tile.piece - 1)[D] : 0;
  x[last] = own[D];
  __syncthreads();
  TD_UNROLL for (int s = last - 1; s >= 0; s--) x[s] = x[s] - left[s] * below - upper[s] * x[s + 1];
}

} // namespace td

#endif
