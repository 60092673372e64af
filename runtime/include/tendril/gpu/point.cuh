// A thread's points in the flat tile and in blocks that own whole columns. Include device.cuh, not this.
#ifndef TENDRIL_POINT_CUH
#define TENDRIL_POINT_CUH

namespace td {

// Where a field is read or written.
struct position {
  int column, row, k;
};

// One of a thread's slots. It is also the index of that slot in the thread's own arrays.
struct point : position {
  int slot;
  int place;     // in a buffer
  bool is_owned; // this thread stores its results
  int nz;
  int excess; // the most levels by which any of the tile's slots lies above the top center

  TD_INLINE operator int() const { return slot; }

  // The center or the face so many levels up, or the nearest one that exists. So loads need no guard.
  TD_INLINE position center(int up = 0) const { return nearest(up, 0); }
  TD_INLINE position face(int up = 0) const { return nearest(up, 1); }

private:
  TD_INLINE position nearest(int up, int faces) const {
    const int level = up + excess > faces ? min(k + up, nz - 1 + faces) : k + up;
    return {column, row, up < 0 ? max(level, 0) : level};
  }
};

// Values that the threads of a block share. `Storage` is an array, or a pointer into one.
template <class Real, class Storage = Real *> struct buffer {
  Storage values;

  TD_INLINE Real &operator[](const point &s) { return values[s.place]; }
  TD_INLINE Real &operator[](int place) { return values[place]; }
  TD_INLINE Real operator()(const point &s, int up) const { return values[s.place + up]; }
};

} // namespace td

// These run a statement for each of a thread's points, and for the number of each.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_EACH_SLOT(s) TD_EACH_NUMBER(td_n) if (const td::point s = tile.point_of(td_n); true)
#define TD_EACH_NUMBER(n) TD_UNROLL for (int n = 0; n < tile.slots; n++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
