// An array that is read at computed indices. Include device.cuh, not this.
#ifndef TENDRIL_TABLE_CUH
#define TENDRIL_TABLE_CUH

// The index, rounded down, if it is from 0 to the last. Otherwise one that is.
template <class Real> TD_INLINE int td_index_within(Real index, int last) {
  const unsigned whole = unsigned(td::whole_part(index));
  return int(whole < unsigned(last) ? whole : unsigned(last));
}

namespace td {

// It takes an index for each of its Rank dimensions, and then perhaps a level. No index reaches outside the array, and
// an empty one gives NaN.
template <class Real, class Stored, int Rank> struct table : bounds {
  const char *data; // or nullptr
  long long point_bytes[3], index_bytes[Rank + 1];
  int last[Rank + 1];

  table(const td_table &given)
      : bounds(given.data + given.lowest, size_t(given.span - given.lowest)), data(given.data) {
    for (int axis = 0; axis < 3; axis++)
      point_bytes[axis] = given.point_bytes[axis];
    for (int n = 0; n <= Rank; n++)
      index_bytes[n] = given.index_bytes[n], last[n] = given.last[n];
  }

  struct point {
    const table &of;
    long long offset;

    template <class... Index> TD_INLINE Real operator()(Index... index) const {
      const Real indices[] = {Real(index)...};
      const char *address = of.data + offset;
      TD_UNROLL for (int n = int(sizeof...(index)) - 1; n >= 0; n--) {
        address += static_cast<long long>(unsigned(td_index_within(indices[n], of.last[n]))) * of.index_bytes[n];
      }
      return of.data ? Real(*of.checked(reinterpret_cast<const Stored *>(address))) : not_a_number<Real>;
    }
  };

  // The point must be one that the field has.
  TD_INLINE point at(int i, int j, int k) const {
    return {*this, i * point_bytes[0] + j * point_bytes[1] + k * point_bytes[2]};
  }
  template <class... Index> TD_INLINE Real operator()(Index... index) const { return point{*this, 0}(index...); }
};

} // namespace td

#endif
