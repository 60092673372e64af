// Reads of an array at computed indices. Include cpu.h, not this.
//
// A read takes an index for each dimension, and then perhaps a level. No index reaches outside the array, and an empty
// one gives NaN.
#ifndef TENDRIL_CPU_TABLE_H
#define TENDRIL_CPU_TABLE_H

// The index, rounded down, if it is from 0 to the last. Otherwise one that is.
TD_ALWAYS int td_index_within(double index, int last) { return index > 0 ? index < last ? (int)index : last : 0; }

// The distance to a point, which must be one that the field has.
TD_ALWAYS int64_t td_point(const td_table *table, int i, int j, int k) {
  return i * table->point_bytes[0] + j * table->point_bytes[1] + k * table->point_bytes[2];
}

// The same along one axis, from any index. It wraps at `period`, unless that is 0.
TD_ALWAYS int64_t td_nearest_point(const td_table *table, int axis, int index, int period) {
  return (period ? td_wrap(index, period) : td_between(index, table->first_point[axis], table->last_point[axis])) *
         table->point_bytes[axis];
}

// In the vector form, the lanes have the points from `first` on along the axis, or all have the same if that is -1.
// Its loop stays rolled: unrolled, a few dozen reads take GCC minutes to compile.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_GATHERS(real, f)                                                                                            \
  TD_ALWAYS real td_gather##f(const td_table *table, td_precision type, int64_t bytes, int count,                      \
                              const real *indices) {                                                                   \
    for (int n = 0; n < count; n++)                                                                                    \
      bytes += td_index_within(indices[n], table->last[n]) * table->index_bytes[n];                                    \
    return (real)(table->data ? td_read_number(type, table->data + bytes) : NAN);                                      \
  }                                                                                                                    \
                                                                                                                       \
  TD_ALWAYS td_vec##f td_vgather##f(const td_table *table, td_precision type, int64_t bytes, int axis, int first,      \
                                    int period, int count, const td_vec##f *indices) {                                 \
    td_vec##f values = {0};                                                                                            \
    _Pragma("GCC unroll 1") for (int lane = 0; lane < td_vector_length##f; lane++) {                                   \
      real own[TD_MAX_RANK + 1];                                                                                       \
      for (int n = 0; n < count; n++)                                                                                  \
        own[n] = indices[n][lane];                                                                                     \
      const int64_t along = axis < 0 ? 0 : td_nearest_point(table, axis, first + lane, period);                        \
      values[lane] = td_gather##f(table, type, bytes + along, count, own);                                             \
    }                                                                                                                  \
    return values;                                                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
TD_GATHERS(double, )
TD_GATHERS(float, f)

#endif
