// An array that is read at computed indices. Include device.cuh, not this.
#ifndef TENDRIL_TABLE_CUH
#define TENDRIL_TABLE_CUH

// The index, rounded down, if it is from 0 to the last. Otherwise one that is.
template <class Real> TD_INLINE int td_index_within(Real index, int last) {
  const unsigned whole = unsigned(td::whole_part(index));
  return int(whole < unsigned(last) ? whole : unsigned(last));
}

namespace td {

// What an empty table reads, so that no load needs a guard.
template <class Stored>
static TD_DEVICE_VARIABLE const Stored no_entry = Stored(std::is_floating_point_v<Stored> ? NAN : 0);

// It takes an index for each of its Rank dimensions, and then perhaps a level. No index reaches outside the array, and
// an empty one gives NaN. An Offset can count all its numbers: 32 bits do where it has no axis of the grid.
template <class Real, class Stored, int Rank, class Offset = long long> struct table : bounds {
  const Stored *data; // or nullptr
  Offset point_strides[3], index_strides[Rank + 1];
  int last[Rank + 1];

  table(const td_table &given)
      : bounds(given.data + given.lowest, size_t(given.span - given.lowest)),
        data(reinterpret_cast<const Stored *>(given.data)) {
    for (int axis = 0; axis < 3; axis++)
      point_strides[axis] = Offset(given.point_bytes[axis] / sizeof(Stored));
    for (int n = 0; n <= Rank; n++)
      index_strides[n] = Offset(given.index_bytes[n] / sizeof(Stored)), last[n] = given.last[n];
  }

  struct point {
    const table &of;
    Offset start;

    template <class... Index> TD_INLINE Real operator()(Index... index) const {
      const Real indices[] = {Real(index)...};
      Offset offset = start;
      TD_UNROLL for (int n = 0; n < int(sizeof...(index)); n++) {
        offset += unsigned(td_index_within(indices[n], of.last[n])) * of.index_strides[n];
      }
      const Stored *const entry = offset + (of.data ? of.data : &no_entry<Stored>);
      const Real value = Real(*(of.data ? of.checked(entry) : entry));
      return of.data || std::is_floating_point_v<Stored> ? value : not_a_number<Real>;
    }
  };

  // The point must be one that the field has.
  TD_INLINE point at(int i, int j, int k) const {
    return {*this, i * point_strides[0] + j * point_strides[1] + k * point_strides[2]};
  }
  template <class... Index> TD_INLINE Real operator()(Index... index) const { return point{*this, 0}(index...); }
};

} // namespace td

#endif
