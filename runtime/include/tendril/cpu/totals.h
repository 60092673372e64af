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

TD_INLINE td_status td_open_totals(const td_kernel *info, td_total_output *outputs, int count) {
  const size_t shares = (size_t)td_most_threads();
  void *memory = NULL;
  const td_status status = td_scratch_take(info, &memory, sizeof(td_total) * shares * (size_t)count, true, NULL);
  for (int n = 0; n < count && status == TD_OK; n++)
    outputs[n].shares = (td_total *)memory + (size_t)n * shares;
  return status;
}

// Writes the outputs, unless the status says that the kernel failed.
TD_INLINE td_status td_close_totals(const td_kernel *info, const td_total_output *outputs, int count,
                                    const td_call *call, td_status status) {
  for (int n = 0; n < count && status == TD_OK; n++) {
    td_total *const shares = outputs[n].shares;
    for (int share = 1; share < td_most_threads(); share++)
      for (int word = 0; word < TD_WORDS; word++)
        shares->words[word] = td_merge_words(outputs[n].fold, shares->words[word], shares[share].words[word]);
    if (call->is_partial)
      memcpy(outputs[n].field->data, shares, sizeof *shares);
    else
      td_write_total(shares, outputs[n].fold, info->precision, outputs[n].field->precision, outputs[n].field->data);
  }
  td_scratch_return(info, outputs[0].shares, NULL);
  return status;
}

#endif
