// The functions of vectors.h, in the precision that its macros give. Include cpu.h, not this.

enum { TD_F(td_vector_length) = TD_VECTOR_BYTES / sizeof(TD_REAL) };

typedef TD_REAL TD_VEC __attribute__((vector_size(TD_VECTOR_BYTES)));
typedef TD_WORD TD_MASK __attribute__((vector_size(TD_VECTOR_BYTES))); // a test: each lane is all ones, or 0
typedef TD_INDEX TD_F(td_indices) __attribute__((vector_size(TD_VECTOR_BYTES)));
typedef TD_REAL TD_F(td_unaligned) __attribute__((vector_size(TD_VECTOR_BYTES), aligned(sizeof(TD_REAL))));

// Planes hold integers, so that a compiler knows that putting a value there changes no field.
typedef TD_WORD TD_F(td_in_plane) __attribute__((vector_size(TD_VECTOR_BYTES), aligned(sizeof(TD_REAL))));

TD_ALWAYS TD_MASK TD_F(td_get_test)(const TD_REAL *from) { return *(const TD_F(td_in_plane) *)from; }
TD_ALWAYS void TD_F(td_put_test)(TD_REAL *to, TD_MASK test) { *(TD_F(td_in_plane) *)to = test; }
TD_ALWAYS TD_VEC TD_F(td_get)(const TD_REAL *from) { return (TD_VEC)TD_F(td_get_test)(from); }
TD_ALWAYS void TD_F(td_put)(TD_REAL *to, TD_VEC value) { TD_F(td_put_test)(to, (TD_MASK)value); }

TD_ALWAYS TD_VEC TD_F(td_spread)(TD_REAL number) { return number - (TD_VEC){0}; }
TD_ALWAYS TD_MASK TD_F(td_spread_test)(bool holds) { return (TD_MASK){0} - (TD_WORD)holds; }

// The index of each lane, less that of the first, and a number to compare those with.
TD_ALWAYS TD_F(td_indices) TD_F(td_lanes)(void) {
  static const TD_INDEX counting[] = {0, 1, 2, 3, 4, 5, 6, 7};
  TD_F(td_indices) lanes;
  memcpy(&lanes, counting, sizeof lanes);
  return lanes;
}
TD_ALWAYS TD_INDEX TD_F(td_lane_of)(int first, int index) { return (TD_INDEX)(index - first); }

// Whether any lane of the vector that begins at `first` has that index, or one that is no greater, or no less.
TD_ALWAYS bool TD_F(td_meets)(int first, int index) {
  return __builtin_expect((unsigned)(index - first) < TD_F(td_vector_length), 0);
}
TD_ALWAYS bool TD_F(td_starts_by)(int first, int index) { return __builtin_expect(first <= index, 0); }
TD_ALWAYS bool TD_F(td_reaches)(int first, int index) {
  return __builtin_expect(first + TD_F(td_vector_length) > index, 0);
}

// The indices from `first` on, as reals. They wrap at `period`, then count from `origin` and wrap at `whole`, where
// those are not 0.
TD_ALWAYS TD_VEC TD_F(td_vindex)(int first, int period, int origin, int whole) {
  TD_VEC indices = {0};
  TD_EACH_ELEMENT(n) {
    const int index = origin + (period ? td_wrap(first + n, period) : first + n);
    indices[n] = (TD_REAL)(whole ? td_wrap(index, whole) : index);
  }
  return indices;
}

TD_ALWAYS TD_MASK TD_F(td_vand)(TD_MASK a, TD_MASK b) { return a & b; }
TD_ALWAYS TD_MASK TD_F(td_vor)(TD_MASK a, TD_MASK b) { return a | b; }
TD_ALWAYS TD_MASK TD_F(td_vnot)(TD_MASK a) { return ~a; }
TD_ALWAYS TD_MASK TD_F(td_visnan)(TD_VEC a) { return a != a; }
TD_ALWAYS TD_MASK TD_F(td_vwhere_test)(TD_MASK test, TD_MASK a, TD_MASK b) { return (test & a) | (~test & b); }
TD_ALWAYS TD_VEC TD_F(td_vwhere)(TD_MASK test, TD_VEC a, TD_VEC b) {
  return (TD_VEC)TD_F(td_vwhere_test)(test, (TD_MASK)a, (TD_MASK)b);
}

// The same for the test of a wall. Few vectors are near one, so the others can skip both the test and the piece.
TD_ALWAYS TD_VEC TD_F(td_vwhere_near)(bool is_near, TD_MASK test, TD_VEC piece, TD_VEC inner) {
  return is_near ? TD_F(td_vwhere)(test, piece, inner) : inner;
}

// In the vector that begins at `first`, these take the piece in the lane with that index, or in those with either.
TD_ALWAYS TD_VEC TD_F(td_vwhere_at)(int first, int index, TD_VEC piece, TD_VEC inner) {
  return TD_F(td_vwhere_near)(TD_F(td_meets)(first, index), TD_F(td_lanes)() == TD_F(td_lane_of)(first, index), piece,
                              inner);
}
TD_ALWAYS TD_VEC TD_F(td_vwhere_at_either)(int first, int low, int high, TD_VEC piece, TD_VEC inner) {
  const TD_MASK test =
      TD_F(td_vor)(TD_F(td_lanes)() == TD_F(td_lane_of)(first, low), TD_F(td_lanes)() == TD_F(td_lane_of)(first, high));
  return TD_F(td_vwhere_near)(TD_F(td_meets)(first, low) || TD_F(td_meets)(first, high), test, piece, inner);
}

TD_ALWAYS TD_VEC TD_F(td_vfast_div)(TD_VEC a, TD_VEC b) { return a / b; }
TD_ALWAYS TD_VEC TD_F(td_vchain)(TD_VEC d, TD_VEC p) { return d * (TD_VEC)((TD_MASK)p & (d != 0)); }
TD_ALWAYS TD_VEC TD_F(td_vrounded)(TD_VEC a) { return a + 0; }
TD_ALWAYS TD_VEC TD_F(td_vfabs)(TD_VEC a) { return (TD_VEC)((TD_MASK)a & ~(TD_MASK)TD_F(td_spread)(-(TD_REAL)0)); }
TD_ALWAYS TD_VEC TD_F(td_vcopysign)(TD_VEC a, TD_VEC b) {
  return TD_F(td_vwhere)((TD_MASK)TD_F(td_spread)(-(TD_REAL)0), b, a);
}
TD_ALWAYS TD_VEC TD_F(td_vsquare)(TD_VEC a) { return a * a; }

TD_ALWAYS TD_VEC TD_F(td_vsign)(TD_VEC a) {
  return TD_F(td_vwhere)(a > 0, TD_F(td_spread)(1), TD_F(td_vwhere)(a < 0, TD_F(td_spread)(-1), a));
}

// For the checker of debug, as in debug.cuh.
TD_ALWAYS TD_VEC TD_F(td_vkey)(TD_VEC value, TD_VEC given, TD_VEC own) {
  const TD_VEC none = TD_F(td_spread)(INFINITY);
  return TD_F(td_vwhere)(TD_F(td_vfabs)(value) < none, none, TD_F(td_vwhere)(given < none, given, own));
}
TD_ALWAYS TD_VEC TD_F(td_vanswer)(TD_VEC own, TD_VEC known, TD_VEC next) {
  const TD_VEC otherwise = TD_F(td_vwhere)(known == (TD_REAL)INFINITY, own, TD_F(td_spread)(TD_OTHER_CAUSE));
  return TD_F(td_vwhere)(own == known, next, otherwise);
}

#ifdef TD_X86
TD_ALWAYS bool TD_F(td_any)(TD_MASK test) {
  int signs;
  __asm__(TD_X86("movmsk") "%1, %0" : "=r"(signs) : "x"(test));
  return signs != 0;
}

// The instructions give b if either is a NaN. A lane of all ones is a NaN too.
TD_ALWAYS TD_VEC TD_F(td_vmin)(TD_VEC a, TD_VEC b) {
  const TD_MASK is_nan = a != a;
  TD_X86_BINARY("min", a, b);
  return (TD_VEC)((TD_MASK)a | is_nan);
}
TD_ALWAYS TD_VEC TD_F(td_vmax)(TD_VEC a, TD_VEC b) {
  const TD_MASK is_nan = a != a;
  TD_X86_BINARY("max", a, b);
  return (TD_VEC)((TD_MASK)a | is_nan);
}

TD_ALWAYS TD_VEC TD_F(td_vsqrt)(TD_VEC a) {
  __asm__(TD_X86("sqrt") "%0, %0" : "+x"(a));
  return a;
}
#else
TD_ALWAYS bool TD_F(td_any)(TD_MASK test) {
  TD_WORD any = 0;
  TD_EACH_ELEMENT(n) any |= test[n];
  return any != 0;
}
TD_ALWAYS TD_VEC TD_F(td_vmin)(TD_VEC a, TD_VEC b) { return TD_F(td_vwhere)((a >= b) | (b != b), b, a); }
TD_ALWAYS TD_VEC TD_F(td_vmax)(TD_VEC a, TD_VEC b) { return TD_F(td_vwhere)((a <= b) | (b != b), b, a); }
TD_BY_ELEMENT(TD_ALWAYS, sqrt, TD_F(sqrt))
#endif

TD_BY_ELEMENT(TD_ALWAYS, floor, TD_F(floor))
TD_BY_ELEMENT(TD_ALWAYS, ceil, TD_F(ceil))
TD_BY_ELEMENTS(TD_OUT_OF_LINE, mod, TD_F(td_mod))
TD_SCALAR_1(tgamma)

TD_LIBRARY_1(exp)
TD_LIBRARY_1(log)
TD_LIBRARY_2(pow)
TD_LIBRARY_1(sin)
TD_LIBRARY_1(cos)

TD_RECENT_1(cbrt)
TD_RECENT_1(expm1)
TD_RECENT_1(log10)
TD_RECENT_1(log1p)
TD_RECENT_1(tan)
TD_RECENT_1(asin)
TD_RECENT_1(acos)
TD_RECENT_1(atan)
TD_RECENT_2(atan2)
TD_RECENT_2(hypot)
TD_RECENT_1(sinh)
TD_RECENT_1(cosh)
TD_RECENT_1(tanh)
TD_RECENT_1(erf)

TD_BY_ELEMENT(TD_ALWAYS, rint, TD_F(rint))

// The whole numbers that td_to_i32 and td_to_u8 give.
TD_ALWAYS TD_VEC TD_F(td_vto_i32)(TD_VEC a) {
  const TD_MASK fits = TD_F(td_vfabs)(a) < (TD_REAL)TD_I32_BELOW;
  return TD_F(td_vrint)(TD_F(td_vwhere)(fits, a, TD_F(td_spread)((TD_REAL)INT32_MIN)));
}
TD_ALWAYS TD_VEC TD_F(td_vto_u8)(TD_VEC a) {
  const TD_MASK fits = (a >= (TD_REAL)TD_U8_FROM) & (a < (TD_REAL)TD_U8_BELOW);
  return TD_F(td_vrint)(TD_F(td_vwhere)(fits, a, TD_F(td_spread)(UINT8_MAX)));
}

// Loads and stores of fields: in the kernel's precision, in the other one, and of integers.
#define TD_ITEM TD_REAL
#define TD_BY_WAY TD_REAL
#define TD_OF(name) TD_F(name)
#define TD_ROUNDED
#include <tendril/cpu/vector_items.h>

#define TD_ITEM TD_BY_PRECISION(double, float)
#define TD_BY_WAY TD_REAL
#define TD_OF(name) TD_BY_PRECISION(name##_f64f, name##_f32)
#define TD_ROUNDED
#include <tendril/cpu/vector_items.h>

#define TD_ITEM int32_t
#define TD_BY_WAY int32_t
#define TD_OF(name) TD_F(name##_i32)
#define TD_ROUNDED TD_F(td_vto_i32)
#include <tendril/cpu/vector_items.h>

#define TD_ITEM uint8_t
#define TD_BY_WAY int32_t
#define TD_OF(name) TD_F(name##_u8)
#define TD_ROUNDED TD_F(td_vto_u8)
#include <tendril/cpu/vector_items.h>

TD_ALWAYS TD_MASK TD_F(td_within)(td_span span, int s) {
  return (TD_F(td_lanes)() >= TD_F(td_lane_of)(s, span.first)) & (TD_F(td_lanes)() < TD_F(td_lane_of)(s, span.end));
}

TD_INLINE TD_REAL TD_F(td_most_turns)(TD_REAL most, TD_MASK wanted, TD_VEC counts) {
  TD_EACH_ELEMENT(n) most = wanted[n] && counts[n] > most ? counts[n] : most;
  return most;
}

// After a loop has swapped two columns, gives the lanes that had no turn their old values back.
TD_ALWAYS void TD_F(td_undo_turn)(const td_tile *tile, const td_tile_shape *shape, int column, int old, int row, int s,
                                  TD_MASK had_turn) {
  for (int level = 0; level <= tile->nz && TD_F(td_any)(~had_turn); level++) {
    TD_REAL *const state = (TD_REAL *)td_level(tile, shape, column, level, row) + s;
    const TD_VEC before = TD_F(td_get)((TD_REAL *)td_level(tile, shape, old, level, row) + s);
    TD_F(td_put)(state, TD_F(td_vwhere)(had_turn, TD_F(td_get)(state), before));
  }
}

#include <tendril/cpu/vector_totals.h>

#undef TD_REAL
#undef TD_WORD
#undef TD_INDEX
#undef TD_F
#undef TD_BY_PRECISION
