// The copy that `tendril bench` times beside a kernel of the CPU back end: memcpy, on the same threads.
#include <tendril/cpu.h>

td_status vector_copy(void *to, const void *from, size_t bytes) {
#pragma omp parallel
  {
    const size_t share = bytes / (size_t)omp_get_num_threads(), start = share * (size_t)omp_get_thread_num();
    const bool is_last = omp_get_thread_num() == omp_get_num_threads() - 1;
    memcpy((char *)to + start, (const char *)from + start, is_last ? bytes - start : share);
  }
  return TD_OK;
}
