// Fields, as the flat tile and blocks that own whole columns read and write them. Include device.cuh, not this.
#ifndef TENDRIL_ARRAY_CUH
#define TENDRIL_ARRAY_CUH

namespace td {

// What has unit stride: a column's levels, or a row's columns.
enum unit_stride { levels_adjacent, columns_adjacent };

// The distance along the other of those two. A step between columns must be a 32-bit factor, to take one instruction.
template <unit_stride Unit> struct inner_step { using type = long long; };
template <> struct inner_step<levels_adjacent> { using type = unsigned; };

// A point is given as (column, row, level). An address takes two wide multiply-adds, and is right however large the
// array is. The kernel reads Columns, Rows and Levels of halo before the first point.
template <class Real, unit_stride Unit, int Columns, int Rows, int Levels> struct array : bounds {
  using real = Real;
  char *data; // the corner of that halo
  long long row_bytes;
  typename inner_step<Unit>::type inner_bytes;

  array(const td_call &call, const td_field &field)
      : bounds{corner(call, field), span(call, field)}, data(corner(call, field)),
        row_bytes(bytes(field, call.row_axis)),
        inner_bytes(decltype(inner_bytes)(Unit == levels_adjacent ? field.stride[call.column_axis] * sizeof(Real)
                                                                  : bytes(field, 2))) {}

  // One of the grid's profiles.
  array(const td_call &call, td_profile profile)
      : bounds{corner(call, profile), (Levels + call.cells[2] + 1 + TD_PROFILE_SLACK) * sizeof(Real)},
        data(corner(call, profile)), row_bytes(0), inner_bytes(0) {}

  // Moves to another index of a dimension.
  TD_INLINE void advance(long long elements) {
    const long long distance = elements * static_cast<long long>(sizeof(Real));
    data += distance;
    move_bounds(distance);
  }

protected:
  TD_INLINE Real *address(int column, int row, int level) const {
    char *const start = sealed(data + unsigned(row + Rows) * row_bytes);
    if (Unit == levels_adjacent)
      return reinterpret_cast<Real *>(sealed(start + size_t(unsigned(column + Columns)) * inner_bytes)) +
             unsigned(level + Levels);
    return reinterpret_cast<Real *>(sealed(start + unsigned(column + Columns) * sizeof(Real)) +
                                    unsigned(level + Levels) * inner_bytes);
  }

  // The same, for a thread that takes one level of several columns.
  TD_INLINE Real *in_level(int column, int row, int level) const {
    if (Unit != levels_adjacent)
      return address(column, row, level);
    char *const start = sealed(data + unsigned(row + Rows) * row_bytes + unsigned(level + Levels) * sizeof(Real));
    return reinterpret_cast<Real *>(start + size_t(unsigned(column + Columns)) * inner_bytes);
  }

private:
  static long long bytes(const td_field &field, int axis) {
    return field.extent[axis] + field.halo[axis][0] + field.halo[axis][1] > 1 || field.halo[axis][0] < 0
               ? field.stride[axis] * static_cast<long long>(sizeof(Real))
               : 0;
  }

  static char *corner(const td_call &call, const td_field &field) {
    return static_cast<char *>(field.data) - Columns * bytes(field, call.column_axis) -
           Rows * bytes(field, call.row_axis) - Levels * bytes(field, 2);
  }

  static char *corner(const td_call &call, td_profile profile) {
    return static_cast<char *>(const_cast<void *>(call.profile[profile])) - Levels * sizeof(Real);
  }

  static size_t span(const td_call &call, const td_field &field) {
    size_t total = sizeof(Real) + (static_cast<char *>(field.data) - corner(call, field));
    for (int axis = 0; axis < 3; axis++)
      total += (field.extent[axis] + field.halo[axis][1] - 1) * bytes(field, axis);
    return total;
  }
};

// The loads are plain ones. The assembler would move read-only loads down past the barriers.
template <class Real, unit_stride Unit = levels_adjacent, int Columns = 0, int Rows = 0, int Levels = 0>
struct input : array<Real, Unit, Columns, Rows, Levels> {
  using array<Real, Unit, Columns, Rows, Levels>::array;
  TD_INLINE Real operator()(int column, int row, int level = 0) const {
    return *this->checked(this->address(column, row, level));
  }
  TD_INLINE Real operator()(int level) const {
    const size_t level_bytes = Unit == levels_adjacent ? sizeof(Real) : this->inner_bytes;
    return *this->checked(reinterpret_cast<Real *>(this->data + unsigned(level + Levels) * level_bytes));
  }

  // Starts a copy to a buffer, which finish_fetches() waits for.
  template <bool ToShared> TD_INLINE void fetch(int column, int row, int level, Real *to) const {
    const Real *const from = this->checked(this->in_level(column, row, level));
    if (ToShared)
      copy_to_shared(to, from);
    else
      *to = *from;
  }
};

template <class Real, unit_stride Unit = levels_adjacent, int Columns = 0, int Rows = 0, int Levels = 0>
struct output : input<Real, Unit, Columns, Rows, Levels> {
  using input<Real, Unit, Columns, Rows, Levels>::input;
  TD_INLINE void store_if(bool wanted, int column, int row, int level, Real value) const {
    Real *const point = this->address(column, row, level);
    predicated_store(wanted, wanted ? this->checked(point) : point, value);
  }
};

} // namespace td

#endif
