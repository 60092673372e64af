// Fields, as kernels read and write them. Include device.cuh, not this.
#ifndef TENDRIL_ARRAY_CUH
#define TENDRIL_ARRAY_CUH

namespace td {

// What has unit stride: a column's levels, or a row's columns.
enum unit_stride { levels_adjacent, columns_adjacent };

// The distance along the other of those two. A step between columns must be a 32-bit factor, to take one instruction.
template <unit_stride Unit> struct inner_step { using type = long long; };
template <> struct inner_step<levels_adjacent> { using type = unsigned; };

// A point is given as (column, row, level). An address takes two wide multiply-adds, and is right however large the
// array is.
template <class Real, unit_stride Unit> struct array : bounds {
  char *data;
  long long row_bytes;
  typename inner_step<Unit>::type inner_bytes;

  array(const td_call &call, const td_field &field)
      : bounds{field.data, span(field)}, data(static_cast<char *>(field.data)), row_bytes(bytes(field, call.row_axis)),
        inner_bytes(decltype(inner_bytes)(Unit == levels_adjacent ? field.stride[call.column_axis] * sizeof(Real)
                                                                  : bytes(field, 2))) {}

  // One of the grid's profiles.
  array(const td_call &call, td_profile profile)
      : bounds{call.profile[profile], (call.cells[2] + 1 + TD_PROFILE_SLACK) * sizeof(Real)},
        data(static_cast<char *>(const_cast<void *>(call.profile[profile]))), row_bytes(0), inner_bytes(0) {}

protected:
  TD_INLINE Real *address(unsigned column, unsigned row, unsigned level) const {
    char *const start = sealed(data + row * row_bytes);
    if (Unit == levels_adjacent)
      return reinterpret_cast<Real *>(sealed(start + size_t(column) * inner_bytes)) + level;
    return reinterpret_cast<Real *>(sealed(start + column * sizeof(Real)) + level * inner_bytes);
  }

private:
  static long long bytes(const td_field &field, int axis) {
    return field.extent[axis] > 1 ? field.stride[axis] * static_cast<long long>(sizeof(Real)) : 0;
  }

  static size_t span(const td_field &field) {
    size_t total = sizeof(Real);
    for (int axis = 0; axis < 3; axis++)
      total += (field.extent[axis] - 1) * bytes(field, axis);
    return total;
  }
};

// The loads are plain ones. The assembler would move read-only loads down past the barriers.
template <class Real, unit_stride Unit = levels_adjacent> struct input : array<Real, Unit> {
  using array<Real, Unit>::array;
  TD_INLINE Real operator()(int column, int row, int level) const {
    return *this->checked(this->address(column, row, level));
  }
  // Starts a copy to a buffer, which finish_fetches() waits for.
  template <bool ToShared> TD_INLINE void fetch(int column, int row, int level, Real *to) const {
    if (ToShared)
      copy_to_shared(to, this->checked(this->address(column, row, level)));
    else
      *to = (*this)(column, row, level);
  }
  TD_INLINE Real operator()(int column, int row) const { return (*this)(column, row, 0); }
  TD_INLINE Real operator()(int level) const {
    const size_t level_bytes = Unit == levels_adjacent ? sizeof(Real) : this->inner_bytes;
    return *this->checked(reinterpret_cast<Real *>(this->data + unsigned(level) * level_bytes));
  }
};

template <class Real, unit_stride Unit = levels_adjacent> struct output : input<Real, Unit> {
  using input<Real, Unit>::input;
  TD_INLINE void store_if(bool wanted, int column, int row, int level, Real value) const {
    Real *const point = this->address(column, row, level);
    predicated_store(wanted, wanted ? this->checked(point) : point, value);
  }
};

} // namespace td

#endif
