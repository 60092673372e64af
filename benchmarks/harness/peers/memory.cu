// Device arrays for memory.py. Work goes to the default stream, and each function returns CUDA's status.
#include <cstdint>
#include <cuda_runtime.h>

struct shape {
  int64_t slow, middle, fast;
};

// The indices of the three axes follow one another.
template <class Word>
__global__ void take_kernel(Word *to, const Word *from, const int64_t *indices, shape to_shape, shape from_shape) {
  const int64_t n = int64_t(blockIdx.x) * blockDim.x + threadIdx.x, row = n / to_shape.fast;
  if (row >= to_shape.slow * to_shape.middle)
    return;
  const int64_t slow = indices[row / to_shape.middle], middle = indices[to_shape.slow + row % to_shape.middle],
                fast = indices[to_shape.slow + to_shape.middle + n % to_shape.fast];
  to[n] = from[(slow * from_shape.middle + middle) * from_shape.fast + fast];
}

template <class Word> static void take_words(void *to, const void *from, const int64_t *indices, shape a, shape b) {
  const unsigned blocks = unsigned((a.slow * a.middle * a.fast + 255) / 256);
  take_kernel<<<blocks, 256>>>(static_cast<Word *>(to), static_cast<const Word *>(from), indices, a, b);
}

extern "C" {

const char *describe_error(cudaError_t status) { return cudaGetErrorString(status); }
cudaError_t open_device() { return cudaFree(nullptr); }
cudaError_t wait_for_device() { return cudaDeviceSynchronize(); }

// Every number starts as a NaN.
cudaError_t allocate(void **address, size_t bytes) {
  const cudaError_t status = cudaMalloc(address, bytes);
  return status == cudaSuccess ? cudaMemset(*address, 0xff, bytes) : status;
}

cudaError_t copy_bytes(void *to, const void *from, size_t bytes) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault);
}

cudaError_t take(void *to, const void *from, const int64_t *indices, const shape *to_shape, const shape *from_shape,
                 int word_size) {
  (word_size == 4 ? take_words<uint32_t> : take_words<uint64_t>)(to, from, indices, *to_shape, *from_shape);
  return cudaGetLastError();
}
}
