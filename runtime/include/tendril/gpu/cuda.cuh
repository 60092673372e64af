// Everything that generated kernels say in NVIDIA's own words. emulate.hpp gives the same names for the CPU.
#ifndef TENDRIL_CUDA_CUH
#define TENDRIL_CUDA_CUH

#include <cuda_runtime.h>

// nvcc only warns of these calls of host functions, and then drops all the code around them.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif

#define TD_INLINE __device__ __forceinline__
#define TD_EITHER __host__ __device__ __forceinline__ // the launcher may call it too
#define TD_OUT_OF_LINE __device__ __noinline__
#define TD_ANYWHERE static __host__ __device__ inline
#define TD_DEVICE_VARIABLE __device__
#define TD_KERNEL_MEMORY TD_DEVICE

// Least and greatest, with a NaN in either operand propagated. Against a constant b, the general form is one test.
template <class Real> TD_EITHER Real td_min(Real a, Real b) { return a >= b || b != b ? b : a; }
template <class Real> TD_EITHER Real td_max(Real a, Real b) { return a <= b || b != b ? b : a; }

#if __CUDA_ARCH__ >= 800
TD_EITHER float td_min(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

TD_EITHER float td_max(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

// A product that is never fused with a sum.
TD_INLINE float td_mul(float a, float b) { return __fmul_rn(a, b); }
TD_INLINE double td_mul(double a, double b) { return __dmul_rn(a, b); }

extern "C" __device__ int __nvvm_reflect(const char *); // NOLINT(bugprone-reserved-identifier)

// a / b through the hardware's approximate reciprocal, for a normal b whose reciprocal is normal too.
TD_INLINE float td_fast_div(float a, float b) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
  return a * reciprocal;
}

// The estimate has about 20 good bits. One step of third order, as in Oceananigans' newton_div, cubes its error.
TD_INLINE double td_fast_div(double a, double b) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(b));
  const double error = fma(-b, estimate, 1.0);
  return a * fma(estimate, fma(error, error, error), estimate);
}

// 1 / b, refined to an ulp, for a b in the range of td_fast_div. It has no branch to keep its neighbours waiting.
TD_INLINE double td_reciprocal(double b) { return td_fast_div(1.0, b); }
TD_INLINE float td_reciprocal(float b) {
  const float estimate = td_fast_div(1.0f, b);
  return fma(estimate, fma(-b, estimate, 1.0f), estimate);
}

namespace td {

TD_INLINE unsigned long long high_product(unsigned long long a, unsigned long long b) { return __umul64hi(a, b); }

// Hides how an address in global memory was found, so that the compiler adds offsets to it as they are written.
TD_INLINE char *sealed(char *address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

// What a patch holds until it is written, and an index into one. Only the emulator makes anything of them.
template <class Item> TD_INLINE void unset(Item *, int) {}
TD_INLINE int within(int index, int) { return index; }

// Under an `if`, the compiler would move the address and the last arithmetic into a branch, slot after slot.
#define TD_STORE_IF(store, ...)                                                                                        \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." store "; }" ::"r"(int(wanted)), "l"(to),          \
               __VA_ARGS__                                                                                             \
               : "memory")

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TD_STORES(Item, type, in)                                                                                      \
  TD_INLINE void predicated_store(bool wanted, Item *to, Item value) { TD_STORE_IF(type " [%1], %2", in(+value)); }    \
  TD_INLINE void predicated_store(bool wanted, Item *to, const Item(&values)[2]) {                                     \
    TD_STORE_IF("v2." type " [%1], {%2, %3}", in(+values[0]), in(+values[1]));                                         \
  }
#define TD_STORES_OF_FOUR(Item, type, in)                                                                              \
  TD_STORES(Item, type, in)                                                                                            \
  TD_INLINE void predicated_store(bool wanted, Item *to, const Item(&values)[4]) {                                     \
    TD_STORE_IF("v4." type " [%1], {%2, %3, %4, %5}", in(+values[0]), in(+values[1]), in(+values[2]), in(+values[3])); \
  }
// NOLINTEND(bugprone-macro-parentheses)
TD_STORES(double, "f64", "d")
TD_STORES_OF_FOUR(float, "f32", "f")
TD_STORES_OF_FOUR(int32_t, "s32", "r")
TD_STORES_OF_FOUR(uint8_t, "u8", "r")
#undef TD_STORES_OF_FOUR
#undef TD_STORES
#undef TD_STORE_IF

TD_INLINE void predicated_store(bool wanted, double *to, const double (&values)[4]) {
  const double first[] = {values[0], values[1]}, second[] = {values[2], values[3]};
  predicated_store(wanted, to, first);
  predicated_store(wanted, to + 2, second);
}

// Or the compiler would load just the one that is used here, and the other where that is.
TD_INLINE void keep_together(float &a, float &b) { asm("" : "+f"(a), "+f"(b)); }
TD_INLINE void keep_together(double &a, double &b) { asm("" : "+d"(a), "+d"(b)); }
TD_INLINE void keep_together(int &a, int &b) { asm("" : "+r"(a), "+r"(b)); }

TD_INLINE void prefetch(const void *address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }
TD_INLINE void assume(bool fact) { __builtin_assume(fact); }
TD_INLINE double unfused_sum(double a, double b) { return __dadd_rn(a, b); }
TD_INLINE unsigned long long atomic_add(unsigned long long *word, unsigned long long value) {
  return atomicAdd(word, value);
}
TD_INLINE void atomic_max(unsigned long long *word, unsigned long long value) { atomicMax(word, value); }

// nvcc has no macro for these flags. It does tell the optimiser, which then leaves the assembler a word to refuse.
TD_INLINE void refuse_fast_math() {
#ifdef __CUDACC_DEBUG__
  const bool is_precise = true; // it does not tell it this much
#else
  const bool is_precise = __nvvm_reflect("__CUDA_PREC_DIV") && __nvvm_reflect("__CUDA_PREC_SQRT");
#endif
  if (__nvvm_reflect("__CUDA_FTZ") || !is_precise)
    asm volatile("a_reproducible_kernel_cannot_be_compiled_with_fast_math;");
}

// Reads a TD_DEVICE_VARIABLE, and clears it.
template <class Value> bool take_variable(Value &variable, Value &into) {
  const Value zeros = {};
  return cudaMemcpyFromSymbol(&into, variable, sizeof into) == cudaSuccess &&
         cudaMemcpyToSymbol(variable, &zeros, sizeof zeros) == cudaSuccess;
}

constexpr int warp_size = 32;

// The value of a thread further along the warp, or 0 if the warp ends first.
template <class Value> TD_INLINE Value from_higher_lane(Value value, int distance) {
  const unsigned lanes = min(unsigned(warp_size), blockDim.x - threadIdx.x / warp_size * warp_size);
  value = __shfl_down_sync(~0u >> (warp_size - lanes), value, distance);
  return threadIdx.x % warp_size + distance < lanes ? value : 0;
}

// The same in a full warp, in either direction. The distance wraps around.
template <class Real> TD_INLINE Real from_lane(Real value, int distance) {
  return __shfl_sync(~0u, value, int(threadIdx.x) + distance);
}

TD_INLINE void sync_warp() { __syncwarp(); }

TD_INLINE void *dynamic_shared() {
  extern __shared__ __align__(16) char td_dynamic_shared[];
  return td_dynamic_shared;
}

inline size_t device_attribute(cudaDeviceAttr attribute, size_t otherwise) {
  int device = 0, value = 0;
  if (cudaGetDevice(&device) == cudaSuccess && cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess)
    return size_t(value);
  cudaGetLastError(); // the launch will meet it again
  return otherwise;
}

// Of the current GPU: what one block may have, and the second-level cache.
inline size_t most_shared_bytes() { return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, 48 << 10); }
inline double cache_bytes() { return double(device_attribute(cudaDevAttrL2CacheSize, 1 << 20)); }

inline long long multiprocessors() { return (long long)device_attribute(cudaDevAttrMultiProcessorCount, 1); }

// The threads that keep a GPU busy to the end of a launch.
inline long long enough_threads() { return 1 << 19; }

constexpr size_t scratch_bytes = size_t(32) << 20; // that a sweep may take for each multiprocessor
constexpr long long most_alike_span = 1LL << 31;   // the numbers that a 32-bit offset reaches

// Since sm_80 the copy needs no register, and the thread goes on without waiting.
template <class Real> TD_INLINE void copy_to_shared(Real *to, const Real *from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(unsigned(__cvta_generic_to_shared(to))), "l"(from),
               "n"(sizeof(Real)));
#else
  *to = *from;
#endif
}

TD_INLINE void finish_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Rounded toward 0. A NaN, or a number out of range, gives some int.
TD_INLINE int whole_part(float number) { return __float2int_rz(number); }
TD_INLINE int whole_part(double number) { return __double2int_rz(number); }

// The memory that an array may touch. Only the emulator checks it.
struct bounds {
  bounds() = default;
  bounds(const void *, size_t) {}
  TD_INLINE void move_bounds(long long) {}
  template <class Real> TD_INLINE Real *checked(Real *address) const { return address; }
};

template <class Params>
td_status launch_blocks(const td_kernel &info, void (*kernel)(Params), launch_shape shape, const Params &params,
                        td_stream stream) {
  if (td_graph_takes(&params))
    return TD_OK;
  const void *const function = reinterpret_cast<const void *>(kernel);
  void *arguments[] = {const_cast<Params *>(&params)};
  cudaError_t error = cudaSuccess;
  if (shape.shared_bytes > size_t(48) << 10)
    error = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, int(most_shared_bytes()));
  if (error == cudaSuccess)
    error = cudaLaunchKernel(function, dim3(shape.columns, shape.rows), dim3(shape.threads), arguments,
                             shape.shared_bytes, stream);
  if (error == cudaSuccess)
    return TD_OK;
  cudaGetLastError(); // we report it, so the host must not find it again
  const bool absent =
      error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary;
  if (absent)
    return td_call_fail(&info, TD_ERROR_NO_DEVICE, "there is no GPU, or no NVIDIA driver as new as this CUDA");
  return td_call_fail(&info, TD_ERROR_DEVICE, cudaGetErrorString(error));
}

} // namespace td

#endif
