// Everything that generated kernels say in NVIDIA's own words. emulate.hpp gives the same names for the CPU.
#ifndef TENDRIL_CUDA_CUH
#define TENDRIL_CUDA_CUH

#include <cuda_runtime.h>
#include <tendril/kernel.h>

#define TD_INLINE __device__ __forceinline__
#define TD_KERNEL_MEMORY TD_DEVICE

// Least and greatest, with a NaN in either operand propagated. Against a constant b, the general form is one test.
template <class Real> TD_INLINE Real td_min(Real a, Real b) { return a >= b || b != b ? b : a; }
template <class Real> TD_INLINE Real td_max(Real a, Real b) { return a <= b || b != b ? b : a; }

#if __CUDA_ARCH__ >= 800
TD_INLINE float td_min(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

TD_INLINE float td_max(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#endif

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

namespace td {

TD_INLINE unsigned long long high_product(unsigned long long a, unsigned long long b) { return __umul64hi(a, b); }

// Hides how an address in global memory was found, so that the compiler adds offsets to it as they are written.
TD_INLINE char *sealed(char *address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

// Under an `if`, the compiler would move the address and the last arithmetic into a branch, slot after slot.
TD_INLINE void predicated_store(bool wanted, float *address, float value) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.f32 [%1], %2; }" ::"r"(int(wanted)), "l"(address),
               "f"(value)
               : "memory");
}

TD_INLINE void predicated_store(bool wanted, double *address, double value) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.f64 [%1], %2; }" ::"r"(int(wanted)), "l"(address),
               "d"(value)
               : "memory");
}

// The memory that an array may touch. Only the emulator checks it.
struct bounds {
  bounds() = default;
  bounds(const void *, size_t) {}
  template <class Real> TD_INLINE Real *checked(Real *address) const { return address; }
};

template <class Params>
td_status launch_blocks(const td_kernel &info, void (*kernel)(Params), unsigned columns, unsigned rows, int threads,
                        const Params &params, td_stream stream) {
  void *arguments[] = {const_cast<Params *>(&params)};
  const cudaError_t error = cudaLaunchKernel(reinterpret_cast<const void *>(kernel), dim3(columns, rows), dim3(threads),
                                             arguments, 0, stream);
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
