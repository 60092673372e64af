// The header that generated C includes. It defines the language's functions that C lacks, and runs a kernel's tiles on
// threads.
#ifndef TENDRIL_CPU_H
#define TENDRIL_CPU_H

#include <tendril/math/ieee.h>

#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <tendril/info.h>
#include <tendril/kernel.h>
#include <tendril/walls.h>

#ifdef _OPENMP
#define TD_VECTORISE _Pragma("omp simd")
#else
#define TD_VECTORISE
#endif

// The pragmas above are only hints. Clang would warn of each loop that it does not vectorise, such as one that calls
// exp.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#define TD_INLINE static inline __attribute__((unused))
#define TD_OUT_OF_LINE static __attribute__((noinline, unused))        // for code that seldom runs: it compiles faster
#define TD_ALWAYS static inline __attribute__((always_inline, unused)) // however large the kernel has grown
#define TD_UNUSED __attribute__((unused))
#define TD_ANYWHERE TD_INLINE
#define TD_KERNEL_MEMORY TD_HOST

// The language's functions that C lacks. Those for float end in f. td_select is test ? a : b without a branch: GCC
// does not vectorise a loop with a branch whose test is the same for every slot.
#define TD_FUNCTIONS(real, bits, f)                                                                                    \
  TD_INLINE real td_min##f(real a, real b) { return ((a >= b) | (b != b)) ? b : a; }                                   \
  TD_INLINE real td_max##f(real a, real b) { return ((a <= b) | (b != b)) ? b : a; }                                   \
  TD_INLINE real td_square##f(real a) { return a * a; }                                                                \
  TD_INLINE real td_sign##f(real a) { return a > 0 ? 1 : a < 0 ? -1 : a; }                                             \
  TD_INLINE real td_key##f(real value, real given, real own) {                                                         \
    return fabs##f(value) < INFINITY ? INFINITY : given < INFINITY ? given : own;                                      \
  }                                                                                                                    \
  TD_INLINE real td_answer##f(real own, real known, real next) {                                                       \
    return own == known ? next : known == INFINITY ? own : (real)TD_OTHER_CAUSE;                                       \
  }                                                                                                                    \
  TD_INLINE bool td_isnan##f(real a) { return a != a; }                                                                \
  TD_INLINE real td_fast_div##f(real a, real b) { return a / b; }                                                      \
  TD_INLINE real td_select##f(bool test, real a, real b) {                                                             \
    const union {                                                                                                      \
      real number;                                                                                                     \
      bits word;                                                                                                       \
    } first = {a}, second = {b};                                                                                       \
    const union {                                                                                                      \
      bits word;                                                                                                       \
      real number;                                                                                                     \
    } chosen = {(first.word & -(bits)test) | (second.word & ((bits)test - 1))};                                        \
    return chosen.number;                                                                                              \
  }                                                                                                                    \
  TD_INLINE real td_chain##f(real d, real p) { return d * td_select##f(d == 0, 0, p); }                                \
  TD_INLINE real td_rounded##f(real a) { return a + 0; }                                                               \
  TD_INLINE real td_mod##f(real a, real b) {                                                                           \
    const real rest = fmod##f(a, b);                                                                                   \
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;                                                       \
  }
TD_FUNCTIONS(double, uint64_t, )
TD_FUNCTIONS(float, uint32_t, f)

TD_ALWAYS int td_least(int a, int b) { return a < b ? a : b; }
TD_ALWAYS int td_greatest(int a, int b) { return a > b ? a : b; }
TD_ALWAYS int td_nearest(int n, int last) { return n < 0 ? 0 : td_least(n, last); }
TD_ALWAYS int td_between(int n, int first, int last) { return n < first ? first : td_least(n, last); }
TD_ALWAYS int td_wrap(int k, int nz) { return (unsigned)k < (unsigned)nz ? k : (k % nz + nz) % nz; }

#ifdef __AVX2__
#define TD_VECTOR_BYTES 32
#else
#define TD_VECTOR_BYTES 16
#endif

#include <tendril/math/stored.h>

#include <tendril/cpu/array.h>
#include <tendril/cpu/threads.h>

#include <tendril/cpu/columns.h>
#include <tendril/cpu/outputs.h>
#include <tendril/cpu/totals.h>
#include <tendril/cpu/transpose.h>

#include <tendril/cpu/vectors.h>

#include <tendril/cpu/table.h>
#include <tendril/cpu/walk.h>

typedef struct td_tile_job {
  void (*kernel)(const void *, td_tile);
  const void *params;
  const td_tile_shape *shape;
  td_tile first;
} td_tile_job;

TD_INLINE void td_work_on_tiles(const void *data, int thread, int threads, char *scratch) {
  const td_tile_job *const job = (const td_tile_job *)data;
  td_tile tile = job->first;
  tile.thread = thread;
  tile.next = td_count_tiles(&tile) * thread / threads;
  tile.last = td_count_tiles(&tile) * (thread + 1) / threads;
  td_give_scratch(&tile, job->shape, scratch);
  job->kernel(job->params, tile);
}

TD_OUT_OF_LINE td_status td_run_tiles(const td_kernel *info, void (*kernel)(const void *, td_tile), const td_call *call,
                                      td_tile_shape shape, const void *params) {
  const double points = (double)call->columns * call->rows * (shape.whole ? call->cells[2] : call->levels);
  const td_tile_job job = {kernel, params, &shape, td_cut_domain(call, &shape, td_threads_for(points, INT_MAX))};
  return td_run_on_threads(info, td_threads_for(points, td_count_tiles(&job.first)),
                           td_scratch_bytes(&job.first, &shape), td_work_on_tiles, &job);
}

#endif
