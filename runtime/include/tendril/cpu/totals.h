// Reductions over the domain on the CPU. Each thread has a share of its own. Include cpu.h, not this.
#ifndef TENDRIL_CPU_TOTALS_H
#define TENDRIL_CPU_TOTALS_H

#include <tendril/math/exact.h>

enum { TD_BATCH = 256 }; // the most terms of a line that are added at a time

TD_INLINE void td_add_to(td_total *share, td_fold fold, double number) {
  if (fold != TD_SUM) {
    share->words[0] = td_merge_words(fold, share->words[0], td_key_of(fold, number));
    return;
  }
  const td_addend addend = td_addend_of(number);
  for (int n = 0; n < 3; n++)
    share->words[addend.first + n] += addend.words[n];
}

TD_INLINE td_bins td_bins_of(const td_total_output *output) { return td_bins_with(output, (size_t)td_most_threads()); }

// If there are many bins, several threads use one share of a bin, so the additions are atomic.
TD_INLINE void td_add_to_bin(td_bins bins, int thread, int bin, double number) {
  td_total *const share = bins.shares + (ptrdiff_t)bin * bins.share_count + thread % bins.share_count;
  const td_addend addend = td_addend_of(number);
  for (int n = 0; n < 3; n++)
    if (addend.words[n])
      __atomic_fetch_add(&share->words[addend.first + n], addend.words[n], __ATOMIC_RELAXED);
}

TD_INLINE td_status td_open_totals(const td_call *call, td_total_output *outputs, int count) {
  const size_t most = (size_t)td_most_threads();
  void *memory = NULL;
  const td_status status =
      td_scratch_take(call->kernel, &memory, td_place_shares(outputs, count, most, NULL), true, NULL);
  td_place_shares(outputs, count, most, memory);
  return status;
}

TD_INLINE void td_write_bins(const td_kernel *info, const td_total_output *output, bool is_partial) {
  const td_field *field = output->field;
  const int share_count = td_bins_of(output).share_count;
  for (size_t bin = 0; bin < td_bin_count(field); bin++) {
    td_total *const shares = output->shares + bin * (size_t)share_count;
    for (int share = 1; share < share_count; share++)
      for (int word = 0; word < TD_WORDS; word++)
        shares->words[word] = td_merge_words(output->fold, shares->words[word], shares[share].words[word]);
    if (is_partial)
      memcpy((td_total *)field->data + bin, shares, sizeof *shares);
    else
      td_write_total(shares, output->fold, info->precision, field->precision, td_place_of_bin(field, (int64_t)bin));
  }
}

// Writes the outputs, unless the status says that the kernel failed.
TD_INLINE td_status td_close_totals(const td_call *call, const td_total_output *outputs, int count, td_status status) {
  for (int n = 0; n < count && status == TD_OK; n++)
    td_write_bins(call->kernel, &outputs[n], call->is_partial);
  td_scratch_return(call->kernel, outputs[0].shares, NULL);
  return status;
}

#endif
