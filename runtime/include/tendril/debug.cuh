// What CUDA kernels with the debug option need besides device.cuh: the two operations with which the checker finds the
// cause of a NaN or an infinity (see gen/graph/causes.h), and arrays that check each index.
#ifndef TENDRIL_DEBUG_CUH
#define TENDRIL_DEBUG_CUH

#include <stdio.h>
#include <tendril/device.cuh>

// The key of a value says which operation first made it not finite. It is infinite if the value is finite. Otherwise it
// is the key `given` by the operands, or this operation's `own` if they are all finite.
template <class Real> TD_EITHER Real td_key(Real value, Real given, Real own) {
  return fabs(value) < td::infinity<Real> ? td::infinity<Real> : given < td::infinity<Real> ? given : own;
}

// One step in answering a td_question, whose parts are a cause and two indices. If this part is not yet `known`, the
// answer is the point's `own`. If the two are equal, it is the answer to the `next` part.
template <class Real> TD_EITHER Real td_answer(Real own, Real known, Real next) {
  return own == known ? next : known == td::infinity<Real> ? own : Real(TD_OTHER_CAUSE);
}

namespace td {
namespace { // each generated file has its own record

// The first access outside a field.
struct stray {
  unsigned long long count;
  const char *field; // the field's name, a string in the host's memory
  int line, index[3];
};

TD_DEVICE_VARIABLE stray first_stray;

// The line of an access. It is a line of the script, because the generated code has #line directives.
struct caller {
  int line;
};

// The range of indices that a field declares, halo included, with the three axes in a given order.
struct limits {
  const char *name;
  int axes[3], first[3], end[3];

  limits(const td_call &call, const td_field &field, const char *field_name, int first_axis)
      : name(field_name), axes{first_axis, 1 - first_axis, 2} {
    for (int n = 0; n < 3; n++) {
      first[n] = -field.halo[axes[n]][0];
      end[n] = int(field.extent[axes[n]]) + field.halo[axes[n]][1];
    }
    if (call.has_joined_rows)
      end[first_axis != call.column_axis] *= end[first_axis == call.column_axis];
  }

  TD_INLINE bool hold(int along_first, int along_second, int level, int line) const {
    const int index[] = {along_first, along_second, level};
    bool is_inside = true;
    TD_UNROLL for (int n = 0; n < 3; n++) is_inside = is_inside && index[n] >= first[n] && index[n] < end[n];
    if (!is_inside && atomic_add(&first_stray.count, 1) == 0) {
      first_stray.field = name, first_stray.line = line;
      TD_UNROLL for (int n = 0; n < 3; n++) first_stray.index[axes[n]] = index[n];
    }
    return is_inside;
  }
};

// guarded_field and guarded wrap a field and an array, and check each index. A stray load gives 0, and a stray store
// does nothing.
template <class Field> struct guarded_field : Field {
  limits declared;

  template <class Call>
  guarded_field(Call &setup, const td_field &field, const char *name)
      : Field(setup, field), declared(setup.call, field, name, 0) {}

  TD_INLINE bool holds(int i, int j, int k, int line) const { return declared.hold(i, j, k, line); }
};

template <class Array> struct guarded : Array {
  using Real = typename Array::real;
  limits declared;

  guarded(const td_call *call, const td_field &field, const char *name)
      : Array(call, field), declared(*call, field, name, call->column_axis) {}

  TD_INLINE Real operator()(int column, int row, int level = 0, caller from = {__builtin_LINE()}) const {
    return declared.hold(column, row, level, from.line) ? Array::operator()(column, row, level) : 0;
  }
  TD_INLINE Real operator()(int level, caller from = {__builtin_LINE()}) const { return (*this)(0, 0, level, from); }
  TD_INLINE Real operator()(const position &at, caller from = {__builtin_LINE()}) const {
    return (*this)(at.column, at.row, at.k, from);
  }

  template <bool ToShared> TD_INLINE void fetch(const position &at, Real *to, caller from = {__builtin_LINE()}) const {
    *to = (*this)(at, from);
  }

  TD_INLINE void store_if(bool wanted, int column, int row, int level, Real value,
                          caller from = {__builtin_LINE()}) const {
    Array::store_if(wanted && declared.hold(column, row, level, from.line), column, row, level, value);
  }
  TD_INLINE void store_if(bool wanted, const position &at, Real value, caller from = {__builtin_LINE()}) const {
    store_if(wanted, at.column, at.row, at.k, value, from);
  }
  TD_INLINE void store(const point &s, Real value, caller from = {__builtin_LINE()}) const {
    store_if(s.is_owned, s, value, from);
  }
  TD_INLINE void store_center(const point &s, Real value, caller from = {__builtin_LINE()}) const {
    store_if(s.is_owned && s.k < s.nz, s, value, from);
  }
};

// Returns an error if the finished call made a stray access, and otherwise the call's own status. A stray access
// replaces an error from the checker, since it may be the cause of that error.
inline td_status report_strays(const td_kernel &info, td_status status) {
  stray found = {};
  if ((status != TD_OK && status != TD_ERROR_CHECK) || !take_variable(first_stray, found) || !found.count)
    return status;
  char reason[256];
  snprintf(reason, sizeof reason, "line %d reaches outside '%s', at (%d, %d, %d)", found.line, found.field,
           found.index[0], found.index[1], found.index[2]);
  return td_call_fail(&info, TD_ERROR_CHECK, reason);
}

} // namespace
} // namespace td

#endif
