// Measures the error of fast_div on the GPU, in units in the last place, for divisors of every exponent: from the
// correctly rounded quotient, as NVIDIA's manuals count it, and from the true one. It fails if the first is above 2
// anywhere in the valid range, and shows what happens outside that.
#include <cstdio>
#include <limits>
#include <tendril/device.cuh>

constexpr int threads = 256, blocks = 4096, draws = 16; // for each exponent

// A number from 1 to 2, by SplitMix64.
template <class Real> __device__ Real draw(unsigned long long &seed) {
  unsigned long long bits = seed += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  constexpr int fraction = sizeof(Real) == 4 ? 23 : 52;
  return 1 + ldexp(Real((bits ^ bits >> 31) >> (64 - fraction)), -fraction);
}

// The remainder of a division is exact, so it gives the error against the true quotient. A NaN counts as infinite.
template <class Real> __global__ void measure(int exponent, unsigned *worst) {
  unsigned long long seed = (static_cast<unsigned long long>(exponent) << 32) + blockIdx.x * threads + threadIdx.x;
  seed *= 0xd1342543de82ef95;
  float errors[2] = {};
  for (int n = 0; n < draws; n++) {
    const Real a = draw<Real>(seed), b = draw<Real>(seed), sign = n % 2 ? -1 : 1;
    const Real quotient =
        ldexp(td_fast_div(ldexp(a, exponent / 2), sign * ldexp(b, exponent)), exponent - exponent / 2) * sign;
    const Real unit = ldexp(Real(1), (a < b ? -1 : 0) - (sizeof(Real) == 4 ? 23 : 52));
    const float ulps[2] = {float(fabs(quotient - a / b) / unit), float(fabs(fma(-quotient, b, a) / b / unit))};
    for (int kind = 0; kind < 2; kind++)
      errors[kind] = ulps[kind] == ulps[kind] ? fmaxf(errors[kind], ulps[kind]) : INFINITY;
  }
  for (int kind = 0; kind < 2; kind++)
    atomicMax(&worst[kind], __float_as_uint(errors[kind]));
}

template <class Real> __global__ void divide_one(Real b, double *quotient) { *quotient = td_fast_div(Real(1), b); }

template <class Real> bool report(const char *name, void *scratch) {
  using limits = std::numeric_limits<Real>;
  const int lowest = limits::min_exponent - 1, highest = limits::max_exponent - 3;
  float worst[2] = {};
  memcpy(scratch, worst, sizeof worst);
  for (int exponent = lowest; exponent <= highest; exponent++)
    measure<Real><<<blocks, threads>>>(exponent, static_cast<unsigned *>(scratch));
  const bool ran = cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
  memcpy(worst, scratch, sizeof worst);
  std::printf("%s, 2^%d <= |b| < 2^%d, %d draws at each exponent: at most %g ULP from the rounded quotient, and %.3f "
              "from the true one\n",
              name, lowest, highest + 1, blocks * threads * draws, worst[0], worst[1]);
  for (const Real b : {Real(0), limits::min() / 2, limits::max() / 2, limits::infinity()}) {
    divide_one<<<1, 1>>>(b, static_cast<double *>(scratch));
    cudaDeviceSynchronize();
    std::printf("  fast_div(1, %g) = %g\n", double(b), *static_cast<double *>(scratch));
  }
  return ran && worst[0] <= 2;
}

int main() {
  void *scratch = nullptr;
  if (cudaMallocManaged(&scratch, sizeof(double)) != cudaSuccess) {
    std::fputs("fast_div: there is no GPU to measure\n", stderr);
    return 1;
  }
  const bool single = report<float>("f32", scratch), twice = report<double>("f64", scratch);
  return single && twice ? 0 : 1;
}
