// Vectors, as GCC and Clang have them, and the language's functions on those. Include cpu.h, not this.
//
// Every point of a line goes through the same instructions, so a result does not depend on where a vector begins.
// The names for float end in f. The functions are in vector_functions.h, once for both precisions.
#ifndef TENDRIL_CPU_VECTORS_H
#define TENDRIL_CPU_VECTORS_H

// Operations that C has no operator for are single instructions. <immintrin.h> has those too, but takes longer to
// compile than most kernels.
#if defined(__x86_64__) && defined(__AVX2__)
#define TD_X86(name) "v" name TD_BY_PRECISION("ps ", "pd ")
#define TD_X86_BINARY(name, a, b) __asm__(TD_X86(name) "%2, %1, %0" : "=x"(a) : "x"(a), "x"(b))
#define TD_LIBMVEC_PREFIX "_ZGVdN" TD_BY_PRECISION("8", "4")
#elif defined(__x86_64__)
#define TD_X86(name) name TD_BY_PRECISION("ps ", "pd ")
#define TD_X86_BINARY(name, a, b) __asm__(TD_X86(name) "%1, %0" : "+x"(a) : "x"(b))
#define TD_LIBMVEC_PREFIX "_ZGVbN" TD_BY_PRECISION("4", "2")
#endif

// The C library's functions, a lane at a time.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_EACH_ELEMENT(n) for (int n = 0; n < TD_F(td_vector_length); n++)
#define TD_BY_ELEMENT(kind, name, ...)                                                                                 \
  kind TD_VEC TD_F(td_v##name)(TD_VEC a) {                                                                             \
    TD_EACH_ELEMENT(n) a[n] = __VA_ARGS__(a[n]);                                                                       \
    return a;                                                                                                          \
  }
#define TD_BY_ELEMENTS(kind, name, ...)                                                                                \
  kind TD_VEC TD_F(td_v##name)(TD_VEC a, TD_VEC b) {                                                                   \
    TD_EACH_ELEMENT(n) a[n] = __VA_ARGS__(a[n], b[n]);                                                                 \
    return a;                                                                                                          \
  }
#define TD_SCALAR_1(name) TD_BY_ELEMENT(TD_OUT_OF_LINE, name, TD_F(name))
#define TD_SCALAR_2(name) TD_BY_ELEMENTS(TD_OUT_OF_LINE, name, TD_F(name))

// glibc's own vector functions, by the names that x86-64's vector ABI gives them. -lm brings their library, libmvec.
#define TD_LIBMVEC(name, operands, ...)                                                                                \
  __attribute__((const))                                                                                               \
  TD_VEC TD_F(td_v##name)(__VA_ARGS__) __asm__(TD_LIBMVEC_PREFIX operands #name TD_BY_PRECISION("f", ""));
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__GLIBC__) && defined(__x86_64__)
#define TD_LIBRARY_1(name) TD_LIBMVEC(name, "v_", TD_VEC)
#define TD_LIBRARY_2(name) TD_LIBMVEC(name, "vv_", TD_VEC, TD_VEC)
#else
#define TD_LIBRARY_1 TD_SCALAR_1
#define TD_LIBRARY_2 TD_SCALAR_2
#endif
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 35
#define TD_RECENT_1 TD_LIBRARY_1
#define TD_RECENT_2 TD_LIBRARY_2
#else
#define TD_RECENT_1 TD_SCALAR_1
#define TD_RECENT_2 TD_SCALAR_2
#endif

#define TD_VEC TD_F(td_vec)
#define TD_MASK TD_F(td_mask)

#define TD_REAL double
#define TD_WORD int64_t
#define TD_INDEX double // SSE2 cannot compare integers of this width
#define TD_F(name) name
#define TD_BY_PRECISION(single, twice) twice
#include <tendril/cpu/vector_functions.h>

#define TD_REAL float
#define TD_WORD int32_t
#define TD_INDEX int32_t
#define TD_F(name) name##f
#define TD_BY_PRECISION(single, twice) single
#include <tendril/cpu/vector_functions.h>

#endif
