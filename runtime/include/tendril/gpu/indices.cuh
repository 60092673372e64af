// How a launch covers the indices of its outputs' dimensions. Include device.cuh, not this.
//
// A thread takes a few neighbouring indices of the first dimension, and shares between them all that does not depend on
// it. Those indices, with one of each other dimension, are a group. The blocks that have the same points in different
// groups run one after another, so they find the fields that they share in the second-level cache.
#ifndef TENDRIL_INDICES_CUH
#define TENDRIL_INDICES_CUH

#include <utility>

namespace td {

template <int Count, int Rank> struct indices {
  static constexpr long long most_groups = 1 << 30;

  int last;                                  // index of the first
  divisor sizes[Rank];                       // the first counts groups
  long long count = 1;                       // of groups; more than the most if they are too many
  divisor groups;                            // the same
  unsigned first_block = 0, first_group = 0; // of this launch

  // The dimensions are given by their places in the kernel's list.
  indices(const td_call *call, const int (&dimensions)[Rank]) : last(call->size[dimensions[0]] - 1) {
    for (int n = 0; n < Rank; n++) {
      sizes[n] = divisor(n ? call->size[dimensions[n]] : last / Count + 1);
      count = count > most_groups ? count : count * sizes[n].value;
    }
    groups = divisor(count > most_groups ? 1 : count);
  }

  // What a block has.
  struct own {
    unsigned block; // among those of one group
    int first[Rank], last;

    TD_INLINE explicit own(const indices &all) : last(all.last) {
      unsigned group = all.first_group + blockIdx.x;
      block = all.groups.quotient(group);
      group -= block * all.groups.value;
      block += all.first_block;
      TD_UNROLL for (int n = 0; n < Rank; n++) {
        const unsigned rest = n + 1 < Rank ? all.sizes[n].quotient(group) : 0;
        first[n] = int(group - rest * all.sizes[n].value) * (n ? 1 : Count);
        group = rest;
      }
    }

    // A last group that is short repeats its last index, and so stores the same values again.
    TD_INLINE int operator()(int dimension, int copy = 0) const {
      return dimension || !copy ? first[dimension] : min(first[0] + copy, last);
    }
  };

  TD_INLINE own of_block() const { return own(*this); }
};

template <int Kinds, int Axis, int Width> const td_call *call_of(const sweep_call<Kinds, Axis, Width> &setup) {
  return &setup.call;
}
inline const td_call *call_of(const td_call *call) { return call; }

// Vectors must be aligned at every index.
template <class Field, int Kinds, int Axis, int Width>
void note_stride(sweep_call<Kinds, Axis, Width> &setup, long long stride) {
  setup.are_aligned &= !Field::template has_vectors<Axis> || stride % Width == 0;
}
template <class Field> void note_stride(const td_call *, long long) {}

// A field at each of the Count indices that a thread has, once they have been selected.
template <class Field, int Count, int Rank> struct slices {
  Field fields[Count];
  long long strides[Rank];

  template <class Setup, class... More>
  slices(Setup &setup, const td_array &array, const int (&dimensions)[Rank], More... more)
      : slices(std::make_index_sequence<Count>(), Field(setup, array.field, more...)) {
    for (int n = 0; n < Rank; n++) {
      strides[n] = td_stride_along(call_of(setup), &array, dimensions[n]);
      note_stride<Field>(setup, strides[n]);
    }
  }

  template <class Own> TD_INLINE void select(const Own &indices) {
    TD_UNROLL for (int copy = Count - 1; copy >= 0; copy--) {
      long long elements = 0;
      TD_UNROLL for (int n = 0; n < Rank; n++) elements += indices(n, copy) * strides[n];
      fields[copy] = fields[0]; // so that the compiler sees what they have in common
      fields[copy].advance(elements);
    }
  }

  TD_INLINE const Field &operator[](int copy) const { return fields[copy]; }

private:
  template <size_t... Copies>
  slices(std::index_sequence<Copies...>, const Field &field) : fields{(void(Copies), field)...} {}
};

template <class Params, class = void> constexpr bool has_indices = false;
template <class Params> constexpr bool has_indices<Params, std::void_t<decltype(Params::td_indices)>> = true;

template <class Params> long long count_groups(const Params &params) {
  if constexpr (has_indices<Params>)
    return params.td_indices.groups.value;
  else
    return 1;
}

// Launches the shape's blocks for every group, with no more than so many side by side in one launch.
template <class Params>
td_status launch_groups(const td_kernel &info, void (*kernel)(Params), launch_shape shape, Params &params,
                        td_stream stream, long long most) {
  if constexpr (has_indices<Params>) {
    auto &all = params.td_indices;
    if (all.count > all.most_groups)
      return td_call_fail(&info, TD_ERROR_SHAPE, "its outputs have more than 2^30 indices in all their dimensions");
    const long long blocks = shape.columns * all.count;
    most = most < all.most_groups ? most : all.most_groups;
    td_status status = TD_OK;
    for (long long first = 0; first < blocks && status == TD_OK; first += most) {
      all.first_block = unsigned(first / all.count), all.first_group = unsigned(first % all.count);
      shape.columns = unsigned(blocks - first < most ? blocks - first : most);
      status = launch_blocks(info, kernel, shape, params, stream);
    }
    return status;
  } else {
    return launch_blocks(info, kernel, shape, params, stream);
  }
}

} // namespace td

#endif
