// What kernels with the distributed option need besides device.cuh: the packing of borders. The GPU's copy engines are
// slow on runs of a few numbers, so a kernel does it.
#ifndef TENDRIL_BORDERS_CUH
#define TENDRIL_BORDERS_CUH

#include <tendril/device.cuh>

namespace td {

constexpr int copy_threads = 256;

// The axes are in the order of the layout.
template <class Real> struct copy_params {
  Real *to;
  const Real *from;
  long long count, extent[2], to_stride[3], from_stride[3];
};

template <class Real> __global__ void copy_points(const copy_params<Real> args) {
  const long long n = static_cast<long long>(blockIdx.x) * copy_threads + threadIdx.x;
  const long long a = n % args.extent[0], b = n / args.extent[0] % args.extent[1],
                  c = n / args.extent[0] / args.extent[1];
  if (n < args.count)
    args.to[a * args.to_stride[0] + b * args.to_stride[1] + c * args.to_stride[2]] =
        args.from[a * args.from_stride[0] + b * args.from_stride[1] + c * args.from_stride[2]];
}

template <class Real>
td_status copy_border(const td_kernel *info, const td_field *to, const td_field *from, td_stream stream) {
  copy_params<Real> params = {static_cast<Real *>(to->data), static_cast<const Real *>(from->data), 1, {}, {}, {}};
  for (int n = 0; n < 3; n++) {
    const int axis = info->layout[n] - 'x';
    if (n < 2)
      params.extent[n] = to->extent[axis];
    params.count *= to->extent[axis];
    params.to_stride[n] = to->stride[axis];
    params.from_stride[n] = from->stride[axis];
  }
  return launch_blocks(*info, copy_points<Real>, {unsigned((params.count - 1) / copy_threads + 1), 1, copy_threads, 0},
                       params, stream);
}

} // namespace td

#endif
