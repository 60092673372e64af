// A host's build may give fast-math flags to every file. This header makes the code after it follow IEEE 754 all the
// same, or warns that it cannot. cpu.h and device.cuh include it before they define anything.
#ifndef TENDRIL_IEEE_H
#define TENDRIL_IEEE_H

// math.h comes before the pragmas, so that it still declares the vector functions that fast-math asks for.
#include <math.h>

#if defined(__GNUC__) && !defined(__clang__) && !defined(__INTEL_COMPILER) && !defined(__NVCOMPILER)
#define TD_IS_GCC
#endif

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__)
#define TD_HAS_FAST_MATH // GCC's pragma clears the compiler's own macros

#if defined(__CUDA_ARCH__)
// The macros describe the flags of nvcc's host compiler, which does not compile the device's code.
#elif defined(TD_IS_GCC)
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 1675 // nvcc does not know the pragma, but hands it on
#endif
// Before GCC 12, the pragma resets some flags of the command line. So it repeats the two that speed depends on:
// no-trapping-math and no-math-errno.
#pragma GCC optimize("no-unsafe-math-optimizations", "no-finite-math-only", "no-associative-math")
#pragma GCC optimize("no-reciprocal-math", "signed-zeros", "no-trapping-math", "no-math-errno")
#else
#ifdef __clang__
// The pragma is not enough: in some releases of Clang the flags still apply to arguments, or to square roots.
#pragma float_control(precise, on)
#endif
#warning "-ffast-math or -Ofast may drop a kernel's tests for NaN, and reorder its arithmetic; add -fno-fast-math"
#endif
#endif

// Clang, and GCC before 12, have no macro for some parts of fast-math. So td_warn_of_fast_math asks the optimiser: it
// can fold one of these tests to a constant only under fast-math, and then the compiler warns of the call. The function
// is compiled, but never called.
#if !defined(TD_HAS_FAST_MATH) && !defined(__cplusplus) && __has_attribute(warning)
__attribute__((noinline, unused,
               warning("a part of fast-math may drop a kernel's tests for NaN, or reorder its arithmetic; add "
                       "-fno-fast-math"))) static void
td_fast_math_is_on(void) {
  __asm__ volatile("");
}

__attribute__((used)) static void td_warn_of_fast_math(double x) {
  const union {
    double number;
    long long bits;
  } pairs[][2] = {{{x * 3 * 5}, {x * 15}}, {{x / 3}, {x * (1.0 / 3)}}, {{x + 0.0}, {x}}};
  const int tests[] = {x != x, fabs(x) == INFINITY, pairs[0][0].bits == pairs[0][1].bits,
                       pairs[1][0].bits == pairs[1][1].bits, pairs[2][0].bits == pairs[2][1].bits};
  if (__builtin_constant_p(tests[0]) || __builtin_constant_p(tests[1]) || __builtin_constant_p(tests[2]) ||
      __builtin_constant_p(tests[3]) || __builtin_constant_p(tests[4]))
    td_fast_math_is_on();
}
#endif

#endif
