// What generated kernels are written in: arrays, tiles of slots, and the language's functions that C lacks.
#ifndef TENDRIL_DEVICE_CUH
#define TENDRIL_DEVICE_CUH

#ifdef TD_EMULATE
#include <tendril/emulate.hpp>
#define TD_UNROLL
#else
#include <tendril/cuda.cuh>
#define TD_UNROLL _Pragma("unroll")
#endif

// Runs a statement for each of the slots that a thread carries.
#define TD_EACH_SLOT(s) TD_UNROLL for (int s = 0; s < tile.slots; s++) // NOLINT(bugprone-macro-parentheses)

template <class Real> TD_INLINE Real td_sign(Real a) { return a > 0 ? Real(1) : a < 0 ? Real(-1) : a; }
template <class Real> TD_INLINE bool td_isnan(Real a) { return a != a; }

// Lua's modulo, which has the sign of b.
template <class Real> TD_INLINE Real td_mod(Real a, Real b) {
  const Real rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Exactly a / b. A zero numerator would send its whole warp down the slow path of an IEEE division, and many fields
// are mostly zero. So we divide 2^-60 instead: that quotient has the right sign, and is infinite or NaN just when
// 0 / b is NaN.
template <class Real> TD_INLINE Real td_div(Real a, Real b) {
  const Real quotient = (a == 0 ? Real(0x1p-60) : a) / b;
  return a == 0 ? a * quotient : quotient;
}

// Level k of a periodic column. The division is reached only where a stencil is wider than the column.
TD_INLINE int td_wrap(int k, int nz) {
  k += k < 0 ? nz : k >= nz ? -nz : 0;
  return unsigned(k) < unsigned(nz) ? k : (k % nz + nz) % nz;
}

namespace td {

template <class Real> constexpr Real infinity = Real(INFINITY);
template <class Real> constexpr Real not_a_number = Real(NAN);

// A field, z fastest. An address takes two wide multiply-adds, and is right however large the array is.
template <class Real> struct array : bounds {
  char *data;
  long long row_bytes;
  unsigned column_bytes;

  array(const td_field &field)
      : bounds{field.data, span(field)}, data(static_cast<char *>(field.data)),
        row_bytes(field.extent[1] > 1 ? field.stride[1] * sizeof(Real) : 0),
        column_bytes(unsigned(field.stride[0] * sizeof(Real))) {}

  // One of the grid's profiles.
  array(const td_call &call, td_profile profile)
      : bounds{call.profile[profile], (call.cells[2] + 1) * sizeof(Real)},
        data(static_cast<char *>(const_cast<void *>(call.profile[profile]))), row_bytes(0), column_bytes(0) {}

protected:
  TD_INLINE Real *address(unsigned i, unsigned j, unsigned k) const {
    return reinterpret_cast<Real *>(sealed(sealed(data + j * row_bytes) + size_t(i) * column_bytes)) + k;
  }

private:
  static size_t span(const td_field &field) {
    size_t elements = 1;
    for (int axis = 0; axis < 3; axis++)
      elements += size_t(field.extent[axis] - 1) * size_t(field.stride[axis]);
    return elements * sizeof(Real);
  }
};

// The loads are plain ones. The assembler would move read-only loads down past the barriers.
template <class Real> struct input : array<Real> {
  using array<Real>::array;
  TD_INLINE Real operator()(int i, int j, int k) const { return *this->checked(this->address(i, j, k)); }
  TD_INLINE Real operator()(int i, int j) const { return (*this)(i, j, 0); }
  TD_INLINE Real operator()(int k) const { return *this->checked(reinterpret_cast<Real *>(this->data) + unsigned(k)); }
};

template <class Real> struct output : input<Real> {
  using input<Real>::input;
  TD_INLINE void store_if(bool wanted, int i, int j, int k, Real value) const {
    Real *const point = this->address(i, j, k);
    predicated_store(wanted, wanted ? this->checked(point) : point, value);
  }
};

// For td_kernel's call.
template <class Args, td_status Function(const td_grid *, const Args *, td_stream)>
td_status call_untyped(const td_grid *grid, const void *args, td_stream stream) {
  return Function(grid, static_cast<const Args *>(args), stream);
}

// What a launch tells its tiles. A row of columns along x is cut into slots, `period` to a column.
struct domain {
  int nx, ny, nz;
  int first_row, last_column, period;
  int column_step, level_step;   // from one of a thread's slots to its next
  unsigned long long reciprocal; // (2^64 - 1) / period
};

enum column_kind {
  centers,  // a slot for each center
  faces,    // a slot for each face, which also holds the center above it
  periodic, // a slot for each level, and copies from the other end for stencils to read
  flat,     // one slot: nothing varies with height
};

// A block's run of Threads * Slots consecutive slots, whatever nz is; thread t has slots t, t + Threads, and so on.
// Results depend on Below slots beneath them and Above over them, so tiles overlap, and each slot has one owner.
template <int Threads, int Slots, int Below, int Above, column_kind Kind> struct tile {
  static constexpr int threads = Threads, slots = Slots, size = Threads * Slots, advance = size - Below - Above;

  int i[Slots], j, k[Slots]; // always a valid column, so that loads need no guard
  bool owns[Slots];

  TD_INLINE explicit tile(const domain &d) : j(d.first_row + int(blockIdx.y)) {
    const int t = int(threadIdx.x);
    const unsigned long long first = static_cast<unsigned long long>(blockIdx.x) * advance + t;
    int column = int(high_product(first + 1, d.reciprocal));
    int level = int(unsigned(first) - unsigned(column) * unsigned(d.period));
    TD_UNROLL for (int s = 0; s < Slots; s++) {
      const bool in_lower_overlap = s * Threads < Below && t < Below - s * Threads && blockIdx.x > 0;
      const bool in_upper_overlap = (s + 1) * Threads > size - Above && t >= size - Above - s * Threads;
      const bool is_copy = Kind == periodic && unsigned(level - Below) >= unsigned(d.nz);
      owns[s] = column <= d.last_column && !in_lower_overlap && !in_upper_overlap && !is_copy;
      i[s] = min(column, d.last_column);
      k[s] = Kind == periodic ? td_wrap(level - Below, d.nz) : level;
      column += d.column_step;
      level += d.level_step;
      if (level >= d.period) {
        column++;
        level -= d.period;
      }
    }
  }

  // Where slot s is in a shared buffer that has `margin` spare elements at each end.
  TD_INLINE int place(int s, int margin) const { return margin + s * Threads + int(threadIdx.x); }

  template <class Params>
  static td_status launch(const td_kernel &info, void (*kernel)(Params), const td_call &call, Params params,
                          td_stream stream) {
    constexpr int most_rows = 65535, most_blocks = 2147483647;
    const int nz = call.cells[2], rows = call.points[1];
    const int period = Kind == flat ? 1 : Kind == faces ? nz + 1 : Kind == periodic ? Below + nz + Above : nz;
    const long long slots_in_row = static_cast<long long>(call.points[0]) * period;
    const long long blocks = slots_in_row <= Below ? 1 : (slots_in_row - Below - 1) / advance + 1;
    if (blocks > most_blocks)
      return td_call_fail(&info, TD_ERROR_GRID, "a row of the grid has too many points for one launch");
    params.td_domain = {call.cells[0],    call.cells[1], nz, 0, call.points[0] - 1, period, Threads / period,
                        Threads % period, ~0ull / period};
    td_status status = TD_OK;
    for (int &row = params.td_domain.first_row; row < rows && status == TD_OK; row += most_rows)
      status = launch_blocks(info, kernel, unsigned(blocks), rows - row < most_rows ? rows - row : most_rows, Threads,
                             params, stream);
    return status;
  }
};

} // namespace td

#endif
