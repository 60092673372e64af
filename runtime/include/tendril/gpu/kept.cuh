// Whole columns that a thread keeps from one pass of a sweep to a later one. Include device.cuh, not this.
//
// They lie in scratch, level by level, with those of neighbouring threads side by side. A column goes by its number.
#ifndef TENDRIL_KEPT_CUH
#define TENDRIL_KEPT_CUH

namespace td {

template <class Tile, class Real = typename Tile::real>
TD_INLINE Real *kept_at(const Tile &tile, int column, int level) {
  constexpr int level_size = Tile::columns * Tile::threads;
  Real *const own =
      static_cast<Real *>(tile.d.scratch) + size_t(blockIdx.x) * tile.d.count[2] * level_size + threadIdx.x;
  return own + static_cast<long long>(max(min(level, tile.d.count[2] - 1), 0)) * level_size +
         within(column, Tile::columns) * Tile::threads;
}

template <class Tile> TD_INLINE void keep(const Tile &tile, int column, typename Tile::real value) {
  predicated_store(tile.early == 0, kept_at(tile, column, tile.k()), value);
}

// The value so many levels from the thread's own.
template <class Tile> TD_INLINE typename Tile::real recall(const Tile &tile, int column, int levels = 0) {
  return *kept_at(tile, column, tile.k() + levels);
}

template <class Tile, class... Int>
TD_INLINE void prefetch_kept(const Tile &tile, int lead, int steps, Int... columns) {
  (prefetch(kept_at(tile, columns, tile.plane_ahead(steps) + lead)), ...);
}

TD_INLINE void swap(int &column, int &other) {
  const int first = column;
  column = other, other = first;
}

// Where levels are adjacent in memory, the threads of a sweep along z would each touch a line of their own. So fields
// pass through kept columns, and on their way in and out through this, a warp's width of levels at a time.
template <class Real, int Threads> struct turntable {
  Real values[Threads][warp_width + 1];
  void *columns[Threads];
  unsigned wanted[Threads]; // a bit for each level
};

struct adjacent {
  TD_INLINE operator int() const { return 1; }
};

// From level to level of a field. It is a constant where it can be.
template <class Field> TD_INLINE auto level_step(const Field &field) {
  if constexpr (Field::unit == 2)
    return adjacent();
  else
    return field.stride[2];
}

template <class Real, int Threads, class Item, class Step>
TD_OUT_OF_LINE void fetch_levels(turntable<Real, Threads> &table, bounds field, Item *column, Step step, int last,
                                 Real *kept, int level_size, int levels) {
  const int lane = int(threadIdx.x % warp_width), warp = int(threadIdx.x) - lane;
  table.columns[threadIdx.x] = column;
  for (int first = 0; first < levels; first += warp_width) {
    sync_warp();
    TD_UNROLL for (int n = warp; n < warp + warp_width; n++) {
      char *const start = sealed(static_cast<char *>(table.columns[n])); // or each load would wait for the last store
      Item *const from = reinterpret_cast<Item *>(start) + min(first + lane, last) * step;
      fetch_to_shared(&table.values[n][lane], field.checked(from));
    }
    finish_fetches();
    sync_warp();
    TD_UNROLL for (int n = 0; n < warp_width; n++) {
      if (first + n < levels)
        kept[size_t(first + n) * level_size] = table.values[threadIdx.x][n];
    }
  }
}

// Copies the column of a field that lies so far from the thread's own.
template <class Tile, class Table, class Field>
TD_INLINE void fetch(const Tile &tile, Table &table, int column, const Field &field, int x = 0, int y = 0) {
  fetch_levels(table, field, tile.template vector_at<1>(field, tile.moved({}, x, y, from_zero{0}))->lanes,
               level_step(field), tile.d.nz + Field::template along<2>::last, kept_at(tile, column, 0),
               Tile::columns * Tile::threads, tile.d.count[2]);
}

template <class Real, int Threads, class Item, class Step>
TD_OUT_OF_LINE void drain_levels(turntable<Real, Threads> &table, bounds field, Item *column, Step step,
                                 unsigned wanted, const Real *kept, int level_size, int levels) {
  const int lane = int(threadIdx.x % warp_width), warp = int(threadIdx.x) - lane;
  sync_warp();
  table.columns[threadIdx.x] = column, table.wanted[threadIdx.x] = wanted;
  TD_UNROLL for (int n = 0; n < warp_width; n++) {
    copy_to_shared(&table.values[threadIdx.x][n], kept + size_t(min(n, levels - 1)) * level_size);
  }
  finish_fetches();
  sync_warp();
  TD_UNROLL for (int n = warp; n < warp + warp_width; n++) {
    if (table.wanted[n] >> lane & 1)
      *field.checked(static_cast<Item *>(table.columns[n]) + lane * step) = as_item<Item>(table.values[n][lane]);
  }
}

// Stores the levels of a kept column for which is_wanted(k) holds.
template <class Tile, class Table, class Field, class Test>
TD_INLINE void drain(const Tile &tile, Table &table, int column, const Field &field, Test is_wanted) {
  auto *const bottom = tile.template vector_at<1>(field, tile.moved({}, 0, 0, from_zero{0}))->lanes;
  TD_ROLLED for (int first = 0; first < tile.d.count[2]; first += warp_width) {
    unsigned wanted = 0;
    TD_ROLLED for (int n = 0; n < min(warp_width, tile.d.count[2] - first); n++) {
      wanted |= unsigned(is_wanted(first + n)) << n;
    }
    drain_levels(table, field, bottom + first * level_step(field), level_step(field), wanted,
                 kept_at(tile, column, first), Tile::columns * Tile::threads, tile.d.count[2] - first);
  }
}

} // namespace td

#endif
