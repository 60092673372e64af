// Reductions over the domain on the GPU. Include device.cuh, not this.
//
// A thread reduces its own slots, a warp its threads, and one thread of the warp adds to a share in global memory. A
// last small kernel merges the shares.
#ifndef TENDRIL_TOTALS_CUH
#define TENDRIL_TOTALS_CUH

#include <tendril/math/exact.h>

namespace td {

constexpr int total_shares = 128;

TD_INLINE unsigned long long *own_share(td_total *shares) {
  return shares[(blockIdx.x + blockIdx.y) % total_shares].words;
}

TD_UNUSED static TD_OUT_OF_LINE void deposit(unsigned long long *share, double number) {
  const td_addend addend = td_addend_of(number);
  TD_UNROLL for (int n = 0; n < 3; n++) {
    if (addend.words[n])
      atomic_add(share + addend.first + n, addend.words[n]);
  }
}

// A sum that keeps some axes takes each term by itself. The threads of a warp may have one bin, so they differ in
// share.
TD_INLINE void add_to_bin(td_bins bins, bool wanted, int bin, double number) {
  if (wanted)
    deposit(bins.shares[ptrdiff_t(bin) * bins.share_count + (blockIdx.x + blockIdx.y + threadIdx.x) % bins.share_count]
                .words,
            number);
}

template <class To, class From> TD_INLINE To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <td_fold Fold> struct total {
  unsigned long long key = 0;
  unsigned short_key = 0; // the same for floats, in one register

  TD_INLINE void add_if(td_total *, bool wanted, float number) {
    const unsigned bits = bits_as<unsigned>(Fold == TD_MIN ? -number : number);
    const unsigned own = number != number ? ~0u : bits ^ (unsigned(int(bits) >> 31) | 1u << 31);
    short_key = wanted && own > short_key ? own : short_key;
  }

  TD_INLINE void add_if(td_total *, bool wanted, double number) {
    key = td_merge_words(Fold, key, wanted ? td_key_of(Fold, number) : 0);
  }

  TD_INLINE void hand_in(td_total *shares) {
    const double extreme = bits_as<float>(short_key >> 31 ? short_key ^ 1u << 31 : ~short_key);
    add_if(shares, short_key != 0, Fold == TD_MIN ? -extreme : extreme);
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      key = td_merge_words(Fold, key, from_higher_lane(key, distance));
    if (threadIdx.x % warp_size == 0)
      atomic_max(own_share(shares), key);
  }
};

// Two doubles hold most partial sums exactly. What they cannot hold goes straight to the share.
template <> struct total<TD_SUM> {
  double high = 0, low = 0;
  double run = 0; // of floats

  // One double holds a long run of floats exactly, unless their sizes differ greatly.
  TD_INLINE void add_if(td_total *shares, bool wanted, float number) {
    const double old = run, term = wanted ? number : 0;
    run = old + term;
    if (!((run - old == term) & (run - term == old))) {
      add_if(shares, true, old);
      run = term;
    }
  }

  TD_INLINE void add_if(td_total *shares, bool wanted, double number) {
    number = wanted ? number : 0;
    const bool is_modest = fabs(number) < 0x1p990; // so that no sum overflows
    const double rest = absorb(low, absorb(high, is_modest ? number : 0));
    // There is just one branch, and it is seldom taken, so the threads of a warp stay together. A branch after each
    // absorb would be a little faster for one total, but several times slower for a dozen.
    if (!is_modest || rest != 0)
      deposit(own_share(shares), is_modest ? rest : number);
  }

  TD_INLINE void hand_in(td_total *shares) {
    if (run != 0)
      add_if(shares, true, run);
    TD_ROLLED for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      const double other_high = from_higher_lane(high, distance), other_low = from_higher_lane(low, distance);
      add_if(shares, int(threadIdx.x % warp_size) < distance, other_high);
      add_if(shares, int(threadIdx.x % warp_size) < distance, other_low);
    }
    if (threadIdx.x % warp_size == 0) {
      deposit(own_share(shares), high);
      deposit(own_share(shares), low);
    }
  }

private:
  // Knuth's two-sum: adds, and returns the error of that.
  static TD_INLINE double absorb(double &sum, double number) {
    const double old = sum;
    sum = unfused_sum(old, number);
    const double taken = sum - old;
    return (old - (sum - taken)) + unfused_sum(number, -taken);
  }
};

// A block for each output.
struct merge_params {
  static constexpr int most_outputs = 16;
  td_total *shares; // of the first output; those of the others follow
  td_precision precision;
  bool is_partial;
  td_fold folds[most_outputs];
  td_precision types[most_outputs];
  void *results[most_outputs];
};

template <int Shares> __global__ void merge_shares(const merge_params args) {
  td_total *const merged = static_cast<td_total *>(dynamic_shared());
  const td_total *const shares = args.shares + blockIdx.x * Shares;
  const td_fold fold = args.folds[blockIdx.x];
  void *const result = args.results[blockIdx.x];
  unsigned long long word = 0;
  TD_UNROLL for (int share = 0; share < Shares; share++) {
    word = td_merge_words(fold, word, shares[share].words[threadIdx.x]);
  }
  (args.is_partial ? static_cast<td_total *>(result) : merged)->words[threadIdx.x] = word;
  __syncthreads();
  if (threadIdx.x == 0 && !args.is_partial)
    td_write_total(merged, fold, args.precision, args.types[blockIdx.x], result);
}

// A block for each bin of one output.
struct bins_params {
  td_bins bins;
  td_field field;
  td_precision precision;
  bool is_partial;
};

template <td_fold Fold> __global__ void merge_bins(const bins_params args) {
  td_total *const merged = static_cast<td_total *>(dynamic_shared());
  const td_total *const shares = args.bins.shares + size_t(blockIdx.x) * args.bins.share_count;
  unsigned long long word = 0;
  for (int share = 0; share < args.bins.share_count; share++)
    word = td_merge_words(Fold, word, shares[share].words[threadIdx.x]);
  (args.is_partial ? static_cast<td_total *>(args.field.data) + blockIdx.x : merged)->words[threadIdx.x] = word;
  __syncthreads();
  if (threadIdx.x == 0 && !args.is_partial)
    td_write_total(merged, Fold, args.precision, args.field.precision, td_place_of_bin(&args.field, blockIdx.x));
}

inline td_status open_totals(const td_call *call, td_total_output *outputs, int count, td_stream stream) {
  void *memory = nullptr;
  const td_status status =
      td_scratch_take(call->kernel, &memory, td_place_shares(outputs, count, total_shares, nullptr), true, stream);
  td_place_shares(outputs, count, total_shares, memory);
  return status;
}

// Writes the outputs, unless the status says that the launch failed.
template <int Shares = total_shares, td_fold Sum = TD_SUM>
td_status close_totals(const td_call *call, const td_total_output *outputs, int count, td_stream stream,
                       td_status status) {
  const td_kernel &info = *call->kernel;
  for (int next = 0; next < count && status == TD_OK;) {
    const td_total_output &first = outputs[next];
    if (const unsigned bins = unsigned(td_bin_count(first.field)); bins != 1) {
      const bins_params params = {td_bins_with(&first, Shares), *first.field, info.precision, call->is_partial};
      status =
          bins ? launch_blocks(info, merge_bins<Sum>, {bins, 1, TD_WORDS, sizeof(td_total)}, params, stream) : TD_OK;
      next++;
      continue;
    }
    merge_params params = {first.shares, info.precision, call->is_partial, {}, {}, {}};
    unsigned blocks = 0;
    for (; blocks < merge_params::most_outputs && next < count && td_bin_count(outputs[next].field) == 1;
         blocks++, next++) {
      params.folds[blocks] = outputs[next].fold;
      params.types[blocks] = outputs[next].field->precision;
      params.results[blocks] = outputs[next].field->data;
    }
    status = launch_blocks(info, merge_shares<Shares>, {blocks, 1, TD_WORDS, sizeof(td_total)}, params, stream);
  }
  td_scratch_return(&info, outputs[0].shares, stream);
  return status;
}

} // namespace td

inline td_bins td_bins_of(const td_total_output *output) { return td_bins_with(output, td::total_shares); }

#endif
