// Runs the text of a generated .cu on the CPU: compile it as C++17 with -DTD_EMULATE, and pass host memory.
//
// It is built to find faults, not to be fast. Each thread is a fibre that runs from one barrier to the next. Shared
// memory starts as NaNs. Neighbouring blocks, and successive launches, run their threads in opposite orders, so that
// two launches show both outcomes of any race. An access outside an array, or a barrier that some threads miss, fails
// the call.
#ifndef TENDRIL_EMULATE_HPP
#define TENDRIL_EMULATE_HPP

#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

#define TD_INLINE inline
#define TD_EITHER inline
#define TD_OUT_OF_LINE inline
#define TD_ANYWHERE static inline
#define TD_DEVICE_VARIABLE
#define TD_KERNEL_MEMORY TD_HOST
// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's and the linker's
#define __global__
#define __launch_bounds__(...)
#define __shared__ static __attribute__((section("td_shared")))
#define __syncthreads() td::emulator::barrier(__LINE__)
#define __syncthreads_or(vote) td::emulator::any(__LINE__, vote)

// The linker marks the ends of the section. Both are null where no kernel has shared memory.
extern "C" char __start_td_shared[] __attribute__((weak, visibility("hidden")));
extern "C" char __stop_td_shared[] __attribute__((weak, visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier)

// Each program or shared object has an emulator of its own, as it has its own section.
#pragma GCC visibility push(hidden)
struct td_index {
  unsigned x, y;
};
inline td_index threadIdx, blockIdx;
#pragma GCC visibility pop

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
template <class Real> Real td_min(Real a, Real b) { return a >= b || b != b ? b : a; }
template <class Real> Real td_max(Real a, Real b) { return a <= b || b != b ? b : a; }
template <class Real> Real td_fast_div(Real a, Real b) { return a / b; }

template <class Real> Real td_mul(Real a, Real b) {
  const volatile Real product = a * b;
  return product;
}
template <class Real> Real td_reciprocal(Real b) { return 1 / b; }

namespace td {
#pragma GCC visibility push(hidden)
namespace emulator {

constexpr size_t stack_bytes = 1 << 20; // only the pages that are touched cost memory
constexpr int end_of_kernel = -1;

// Where a fibre or the scheduler goes on from.
struct place {
  ucontext_t context;
  void *jump[5];
  bool has_jump; // or else the context counts
};

// swapcontext makes a system call, which takes far longer than most threads do between barriers. The compiler's own
// jumps make none, and unlike the C library's they are not intercepted by _FORTIFY_SOURCE or a sanitizer, which would
// take another stack for a corrupt one. They cannot change the processor's shadow stack, where that is in use.
#if defined(TD_IS_GCC) || defined(__x86_64__)
inline bool has_shadow_stack() {
  uintptr_t pointer = 0;
#if defined(__CET__) && __CET__ & 2 && defined(__x86_64__)
  __asm__ volatile("rdsspq %0" : "+r"(pointer)); // does nothing without one
#endif
  return pointer;
}

__attribute__((noinline, no_sanitize_address)) inline void go_to(place &to) {
  if (to.has_jump)
    __builtin_longjmp(to.jump, 1);
  setcontext(&to.context);
}

__attribute__((noinline, no_sanitize_address)) inline void switch_places(place &from, place &to) {
  from.has_jump = !has_shadow_stack();
  if (!from.has_jump)
    swapcontext(&from.context, &to.context);
  else if (!__builtin_setjmp(from.jump))
    go_to(to);
}
#else
inline void go_to(place &to) { setcontext(&to.context); }
inline void switch_places(place &from, place &to) { swapcontext(&from.context, &to.context); }
#endif

struct fibre : place {
  void *stack;
  int waits_at;   // the line of a barrier, or end_of_kernel
  double offered; // to the other threads of its warp
};

// The lock guards all of this, and shared memory.
inline pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
inline struct {
  fibre fibres[1024];
  place scheduler;
  int threads;
  int direction; // in which threads take their turns: 1 or -1
  unsigned launches;
  void (*body)(const void *);
  const void *closure;
  const char *fault;
  bool votes, outcome; // of the barrier that is filling, and of the last
  signed char *dynamic_shared;
  size_t dynamic_bytes;
} state;

// Hands over to the next thread, or after the last one to the scheduler.
inline void barrier(int line) {
  fibre &self = state.fibres[threadIdx.x];
  self.waits_at = line;
  threadIdx.x += state.direction;
  const bool last = threadIdx.x >= unsigned(state.threads);
  switch_places(self, last ? state.scheduler : state.fibres[threadIdx.x]);
}

inline bool any(int line, bool vote) {
  state.votes |= vote;
  barrier(line);
  return state.outcome;
}

// A fibre serves one thread of every block of every launch.
inline void serve() {
  for (;;) {
    state.body(state.closure);
    barrier(end_of_kernel);
  }
}

inline void start_fibre(fibre &thread) {
  const size_t stagger = size_t(&thread - state.fibres) % 64 * 64; // or the stacks' tops would share a few cache lines
  thread.stack = thread.stack ? thread.stack : malloc(stack_bytes);
  if (!thread.stack) {
    state.fault = "the emulator cannot allocate a thread's stack";
    return;
  }
  getcontext(&thread.context);
  thread.context.uc_stack.ss_sp = thread.stack;
  thread.context.uc_stack.ss_size = stack_bytes - stagger;
  makecontext(&thread.context, serve, 0);
  thread.context.uc_stack.ss_size = 0; // or AddressSanitizer would wipe its record of the stack at every switch
  thread.has_jump = false;
  thread.waits_at = end_of_kernel;
}

// Ends the launch from inside a thread, which never resumes.
inline void abandon(const char *fault) {
  state.fault = fault;
  state.fibres[threadIdx.x].waits_at = 0;
  go_to(state.scheduler);
}

inline void run_block() {
  char *const shared = __start_td_shared, *const shared_end = __stop_td_shared;
  if (shared)
    memset(shared, 0xff, shared_end - shared);
  memset(state.dynamic_shared, 0xff, state.dynamic_bytes);
  do {
    state.outcome = state.votes;
    state.votes = false;
    threadIdx.x = state.direction > 0 ? 0 : state.threads - 1;
    switch_places(state.scheduler, state.fibres[threadIdx.x]);
    for (int t = 1; t < state.threads && !state.fault; t++)
      if (state.fibres[t].waits_at != state.fibres[0].waits_at)
        state.fault = "the threads of a block did not all reach the same barrier";
  } while (!state.fault && state.fibres[0].waits_at != end_of_kernel);
}

// Dynamic shared memory lies between two fences, which no thread may write to.
inline bool fences_stand(const signed char *memory, size_t fence_bytes) {
  for (size_t n = 0; n < fence_bytes; n++)
    if (memory[n] != -1 || memory[fence_bytes + state.dynamic_bytes + n] != -1)
      return false;
  return true;
}

inline const char *run_grid(launch_shape shape, void (*body)(const void *), const void *closure) {
  constexpr size_t fence_bytes = 4096;
  const unsigned columns = shape.columns, rows = shape.rows;
  const int threads = shape.threads;
  signed char *const memory = static_cast<signed char *>(malloc(shape.shared_bytes + 2 * fence_bytes));
  if (!memory)
    return "the emulator cannot allocate shared memory";
  memset(memory, 0xff, shape.shared_bytes + 2 * fence_bytes);
  pthread_mutex_lock(&lock);
  state.dynamic_shared = memory + fence_bytes;
  state.dynamic_bytes = shape.shared_bytes;
  state.threads = threads;
  state.body = body;
  state.closure = closure;
  state.fault = nullptr;
  for (int t = 0; t < threads; t++)
    if (state.fibres[t].waits_at != end_of_kernel)
      start_fibre(state.fibres[t]);
  const bool backwards = state.launches++ % 2;
  const size_t blocks = size_t(columns) * rows;
  for (size_t turn = 0; turn < blocks && !state.fault; turn++) {
    const size_t block = backwards ? blocks - 1 - turn : turn;
    blockIdx = {unsigned(block % columns), unsigned(block / columns)};
    state.direction = (block + backwards) % 2 ? -1 : 1;
    run_block();
  }
  const char *fault = fences_stand(memory, fence_bytes) ? state.fault : "a thread wrote outside shared memory";
  pthread_mutex_unlock(&lock);
  free(memory);
  return fault;
}

} // namespace emulator
#pragma GCC visibility pop

inline unsigned long long high_product(unsigned long long a, unsigned long long b) {
  return __extension__(static_cast<unsigned __int128>(a) * b >> 64);
}

inline char *sealed(char *address) { return address; }
template <class Item> void unset(Item *values, int count) {
  for (int n = 0; n < count; n++)
    values[n] = Item(NAN);
}

inline int within(int index, int count) {
  if (unsigned(index) >= unsigned(count))
    emulator::abandon("a thread reached outside a patch, or outside its kept columns");
  return index;
}

template <class Real> void predicated_store(bool wanted, Real *address, Real value) {
  if (wanted)
    *address = value;
}

template <class Real, int Count> void predicated_store(bool wanted, Real *address, const Real (&values)[Count]) {
  if (wanted)
    memcpy(address, values, sizeof values);
}

template <class Real> void keep_together(Real &, Real &) {}
inline void prefetch(const void *) {}
inline void assume(bool fact) {
  if (!fact)
    emulator::abandon("what the compiler was told to assume is false");
}
inline double unfused_sum(double a, double b) { return a + b; }
inline void refuse_fast_math() {} // portable.h does
template <class Value> bool take_variable(Value &variable, Value &into) {
  into = variable, variable = {};
  return true;
}
inline unsigned long long atomic_add(unsigned long long *word, unsigned long long value) {
  return (*word += value) - value;
}
inline void atomic_max(unsigned long long *word, unsigned long long value) { *word = value > *word ? value : *word; }

// Threads meet only at barriers, so each is a warp.
constexpr int warp_size = 1;
template <class Value> Value from_higher_lane(Value, int) { return 0; }

template <class Real> Real from_lane(Real value, int distance) {
  emulator::state.fibres[threadIdx.x].offered = value;
  emulator::barrier(__LINE__);
  const unsigned lane = (threadIdx.x + distance) % warp_width;
  value = Real(emulator::state.fibres[threadIdx.x - threadIdx.x % warp_width + lane].offered);
  emulator::barrier(__LINE__);
  return value;
}

inline void sync_warp(int line = __builtin_LINE()) { emulator::barrier(line); }
inline void *dynamic_shared() { return emulator::state.dynamic_shared; }
inline size_t most_shared_bytes() { return size_t(227) << 10; } // as on an H100
inline double cache_bytes() { return 64 << 10; }                // so small that tests have bands
inline long long multiprocessors() { return 2; }                // and batches
inline long long enough_threads() { return 1 << 12; }
constexpr size_t scratch_bytes = 64 << 10;
constexpr long long most_alike_span = 1LL << 31;
template <class Real> void copy_to_shared(Real *to, const Real *from) { *to = *from; }
inline void finish_fetches() {}
inline int whole_part(double number) { return fabs(number) < 0x1p31 ? int(number) : -1; }

struct bounds {
  const void *start;
  size_t bytes;
  bounds(const void *first, size_t size) : start(first), bytes(size) {}
  void move_bounds(long long distance) { start = static_cast<const char *>(start) + distance; }
  template <class Real> Real *checked(Real *address) const {
    if (reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) > bytes - sizeof(Real) ||
        bytes < sizeof(Real))
      emulator::abandon("a thread reached outside an array");
    if (reinterpret_cast<uintptr_t>(address) % sizeof(Real))
      emulator::abandon("a thread's address was misaligned");
    return address;
  }
};

template <class Params>
td_status launch_blocks(const td_kernel &info, void (*kernel)(Params), launch_shape shape, const Params &params,
                        td_stream) {
  const auto thread = [&] { kernel(params); };
  const auto body = [](const void *closure) { (*static_cast<decltype(&thread)>(closure))(); };
  const char *fault = emulator::run_grid(shape, body, &thread);
  return fault ? td_call_fail(&info, TD_ERROR_DEVICE, fault) : TD_OK;
}

} // namespace td

#endif
