// The kernel that `tendril bench` times beside the driver's own copy: 16 bytes a thread.
#include <tendril/device.cuh>

struct copy_params {
  float4 *to;
  const float4 *from;
};

constexpr int copy_threads = 256;

static __global__ void __launch_bounds__(copy_threads) copy_kernel(const copy_params args) {
  const size_t n = size_t(blockIdx.x) * copy_threads + threadIdx.x;
  args.to[n] = args.from[n];
}

// The size must be a multiple of 4096 bytes.
extern "C" td_status vector_copy(void *to, const void *from, size_t bytes) {
  td_kernel info = {};
  info.name = "copy";
  const copy_params params = {static_cast<float4 *>(to), static_cast<const float4 *>(from)};
  const unsigned blocks = unsigned(bytes / sizeof(float4) / copy_threads);
  return td::launch_blocks(info, copy_kernel, {blocks, 1, copy_threads, 0}, params, nullptr);
}
