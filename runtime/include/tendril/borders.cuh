// What CUDA kernels with the distributed option need besides device.cuh: a kernel that packs and unpacks the borders
// that ranks exchange. The GPU's copy engines would be slow, because a border consists of runs of a few numbers.
#ifndef TENDRIL_BORDERS_CUH
#define TENDRIL_BORDERS_CUH

#include <tendril/device.cuh>

namespace td {

constexpr int copy_threads = 256;

// The arguments of copy_points. The lists hold only the axes that have several points: first the grid's axes in the
// order of the layout, and then the array's own dimensions.
template <class Item> struct copy_params {
  static constexpr int most_axes = 3 + TD_MAX_RANK;
  Item *to;
  const Item *from;
  int axes;
  long long count, extent[most_axes], to_stride[most_axes], from_stride[most_axes];
};

template <class Item> __global__ void copy_points(const copy_params<Item> args) {
  long long rest = static_cast<long long>(blockIdx.x) * copy_threads + threadIdx.x, to = 0, from = 0;
  if (rest >= args.count)
    return;
  TD_UNROLL for (int n = 0; n < args.most_axes; n++) {
    if (n < args.axes) {
      const long long outer = n + 1 < args.axes ? rest / args.extent[n] : 0, index = rest - outer * args.extent[n];
      to += index * args.to_stride[n];
      from += index * args.from_stride[n];
      rest = outer;
    }
  }
  args.to[to] = args.from[from];
}

template <class Item>
td_status copy_items(const td_kernel *info, const td_array *to, const td_array *from, td_stream stream) {
  copy_params<Item> params = {
      static_cast<Item *>(to->field.data), static_cast<const Item *>(from->field.data), 0, 1, {}, {}, {}};
  for (int n = 0; n < 3 + to->rank; n++) {
    const int axis = n < 3 ? info->layout[n] - 'x' : n - 3;
    params.extent[params.axes] = n < 3 ? to->field.extent[axis] : to->extent[axis];
    params.to_stride[params.axes] = n < 3 ? to->field.stride[axis] : to->stride[axis];
    params.from_stride[params.axes] = n < 3 ? from->field.stride[axis] : from->stride[axis];
    params.count *= params.extent[params.axes];
    params.axes += params.extent[params.axes] > 1;
  }
  return launch_blocks(*info, copy_points<Item>, {unsigned((params.count - 1) / copy_threads + 1), 1, copy_threads, 0},
                       params, stream);
}

// Copies a border as items of the first listed type that has the size of the field's elements.
template <class Item, class... Others>
td_status copy_border(const td_kernel *info, const td_array *to, const td_array *from, td_stream stream) {
  if constexpr (sizeof...(Others) > 0) {
    if (td_element_size(to->field.precision) != sizeof(Item))
      return copy_border<Others...>(info, to, from, stream);
  }
  return copy_items<Item>(info, to, from, stream);
}

} // namespace td

#endif
