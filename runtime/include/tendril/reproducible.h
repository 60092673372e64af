// The header that generated C includes if it has a reproducible kernel: cpu.h, and the arithmetic that keeps a compiler
// from changing how results are rounded.
#ifndef TENDRIL_REPRODUCIBLE_H
#define TENDRIL_REPRODUCIBLE_H

#include <tendril/math/ieee.h>

// GCC rewrites a + a as a product. Fused into a multiply-add, that product would not overflow where the sum should, so
// TD_REPRODUCIBLE marks a kernel to fuse nothing. Before GCC 12 such an attribute would stop all inlining, so there a
// pragma covers the whole file.
#if !defined(TD_IS_GCC)
#define TD_REPRODUCIBLE
#elif __GNUC__ >= 12
#define TD_REPRODUCIBLE __attribute__((optimize("fp-contract=off")))
#else
#define TD_REPRODUCIBLE
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "no-math-errno")
#endif

#include <tendril/cpu.h>
#include <tendril/math/portable.h>

// A product that is rounded before anything is added to it. The macro adds -0, which changes no number and gives the
// same result whether or not that addition is fused. TD_UNFUSED reads the -0 from memory, so that the compiler cannot
// drop the addition.
#ifdef __FP_FAST_FMA
#define td_mul(a, b) __builtin_fma(a, b, td_minus_zero)
#define td_mulf(a, b) __builtin_fmaf(a, b, td_minus_zero)
#else
#define td_mul(a, b) ((a) * (b) + td_minus_zero)
#define td_mulf td_mul
#endif

// A quotient needs the same guard: the compiler rewrites it as a product if the divisor is a power of two.
#define td_div(a, b) ((a) / (b) + td_minus_zero)
#define td_divf td_div

// GCC folds a minus into a fused multiply-add, which can change the sign of a zero.
#define td_neg(a) (td_minus_zero - (a))
#define td_negf td_neg

// The guarded product, and the portable functions, for vectors. Each function is a loop over the lanes, which the
// compiler may vectorise.
#define td_vmul(a, b) ((a) * (b) + td_minus_zero)
#define td_vmulf td_vmul

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_PORTABLE_VECTOR(real, f, name, parameters, ...)                                                             \
  TD_OUT_OF_LINE td_vec##f td_vportable_##name##f parameters {                                                         \
    real results[td_vector_length##f];                                                                                 \
    TD_VECTORISE for (int n = 0; n < td_vector_length##f; n++) results[n] = td_##name##f(__VA_ARGS__);                 \
    return td_load##f(results);                                                                                        \
  }
#define TD_PORTABLE_VECTORS(real, f)                                                                                   \
  TD_PORTABLE_VECTOR(real, f, cbrt, (td_vec##f a), a[n])                                                               \
  TD_PORTABLE_VECTOR(real, f, exp, (td_vec##f a), a[n])                                                                \
  TD_PORTABLE_VECTOR(real, f, expm1, (td_vec##f a), a[n])                                                              \
  TD_PORTABLE_VECTOR(real, f, log, (td_vec##f a), a[n])                                                                \
  TD_PORTABLE_VECTOR(real, f, log10, (td_vec##f a), a[n])                                                              \
  TD_PORTABLE_VECTOR(real, f, log1p, (td_vec##f a), a[n])                                                              \
  TD_PORTABLE_VECTOR(real, f, atan, (td_vec##f a), a[n])                                                               \
  TD_PORTABLE_VECTOR(real, f, sinh, (td_vec##f a), a[n])                                                               \
  TD_PORTABLE_VECTOR(real, f, cosh, (td_vec##f a), a[n])                                                               \
  TD_PORTABLE_VECTOR(real, f, tanh, (td_vec##f a), a[n])                                                               \
  TD_PORTABLE_VECTOR(real, f, pow, (td_vec##f a, td_vec##f b), a[n], b[n])                                             \
  TD_PORTABLE_VECTOR(real, f, atan2, (td_vec##f a, td_vec##f b), a[n], b[n])                                           \
  TD_PORTABLE_VECTOR(real, f, hypot, (td_vec##f a, td_vec##f b), a[n], b[n])                                           \
  TD_PORTABLE_VECTOR(real, f, copysign, (td_vec##f a, td_vec##f b), a[n], b[n])                                        \
  TD_ALWAYS td_vec##f td_vone_nan##f(td_vec##f a) {                                                                    \
    return td_vwhere##f(a != a, td_spread##f(td_one_nan##f((real)NAN)), a);                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
TD_PORTABLE_VECTORS(double, )
TD_PORTABLE_VECTORS(float, f)

#define TD_UNFUSED(real)                                                                                               \
  const volatile real td_stored_zero = -(real)0;                                                                       \
  TD_UNUSED const real td_minus_zero = td_stored_zero

// Tests at run time that the arithmetic follows IEEE 754. A test at compile time is not enough: not every compiler has
// a macro for each part of fast-math, and on some processors the C library cannot turn off the flushing of subnormals.
TD_INLINE td_status td_check_arithmetic(const td_kernel *info) {
  static const volatile double numbers[] = {1, 0x1p-60, 0x1p-1074, -0.0, 49, NAN, INFINITY};
  const double one = numbers[0], tiny = numbers[1], least = numbers[2], zero = numbers[3], many = numbers[4];
  const volatile double results[] = {(one + tiny) - one, least + least, zero + 0.0, many / 49};
  const double not_a_number = numbers[5], infinity = numbers[6];
  const volatile bool has_specials = not_a_number != not_a_number && isinf(infinity) && infinity + one == INFINITY;
  const volatile double differences[] = {not_a_number - not_a_number, infinity - infinity};
  if (has_specials && td_to_word(differences[0]) && td_to_word(differences[1]) && results[0] == 0 &&
      td_to_word(results[1]) == 2 && td_to_word(results[2]) == 0 && results[3] == 1)
    return TD_OK;
  return td_call_fail(
      info, TD_ERROR_ARITHMETIC,
      "it is reproducible, but was compiled with a part of fast-math, or the processor flushes subnormal "
      "numbers");
}

#endif
