// What kernels with the distributed option need besides device.cuh: the packing of borders. The GPU's copy engines are
// slow on runs of a few numbers, so a kernel does it.
#ifndef TENDRIL_BORDERS_CUH
#define TENDRIL_BORDERS_CUH

#include <tendril/device.cuh>

namespace td {

constexpr int copy_threads = 256;

// The axes are in the order of the layout.
template <class Item> struct copy_params {
  Item *to;
  const Item *from;
  long long count, extent[2], to_stride[3], from_stride[3];
};

template <class Item> __global__ void copy_points(const copy_params<Item> args) {
  const long long n = static_cast<long long>(blockIdx.x) * copy_threads + threadIdx.x;
  const long long a = n % args.extent[0], b = n / args.extent[0] % args.extent[1],
                  c = n / args.extent[0] / args.extent[1];
  if (n < args.count)
    args.to[a * args.to_stride[0] + b * args.to_stride[1] + c * args.to_stride[2]] =
        args.from[a * args.from_stride[0] + b * args.from_stride[1] + c * args.from_stride[2]];
}

template <class Item>
td_status copy_items(const td_kernel *info, const td_field *to, const td_field *from, td_stream stream) {
  copy_params<Item> params = {static_cast<Item *>(to->data), static_cast<const Item *>(from->data), 1, {}, {}, {}};
  for (int n = 0; n < 3; n++) {
    const int axis = info->layout[n] - 'x';
    if (n < 2)
      params.extent[n] = to->extent[axis];
    params.count *= to->extent[axis];
    params.to_stride[n] = to->stride[axis];
    params.from_stride[n] = from->stride[axis];
  }
  return launch_blocks(*info, copy_points<Item>, {unsigned((params.count - 1) / copy_threads + 1), 1, copy_threads, 0},
                       params, stream);
}

// A copy takes the first of these types that has the size of its field's.
template <class Item, class... Others>
td_status copy_border(const td_kernel *info, const td_field *to, const td_field *from, td_stream stream) {
  if constexpr (sizeof...(Others) > 0) {
    if (td_size_of(to->precision) != sizeof(Item))
      return copy_border<Others...>(info, to, from, stream);
  }
  return copy_items<Item>(info, to, from, stream);
}

} // namespace td

#endif
