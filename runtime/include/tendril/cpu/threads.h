// How a kernel for the CPU shares its work among OpenMP's threads. Include cpu.h, not this.
#ifndef TENDRIL_CPU_THREADS_H
#define TENDRIL_CPU_THREADS_H

#ifdef _OPENMP
#include <omp.h>
#endif

// Inside the host's own parallel region there is only the caller, unless the host allows nested regions.
TD_INLINE int td_most_threads(void) {
#ifdef _OPENMP
  return omp_get_active_level() >= omp_get_max_active_levels()
             ? 1
             : td_least(omp_get_max_threads(), omp_get_thread_limit());
#else
  return 1;
#endif
}

TD_INLINE int td_threads_for(double points, long long tasks) {
  const double worth_sharing = 20000;
  return points < worth_sharing ? 1 : tasks < td_most_threads() ? (int)tasks : td_most_threads();
}

// Does the share of one thread among several.
typedef void td_work(const void *job, int thread, int threads, char *scratch);

// From one thread's scratch to the next. No page has both, or a core's prefetches would take lines that another writes.
TD_INLINE size_t td_share_pitch(size_t bytes) {
  const size_t page = 4096;
  return bytes ? ((bytes - 1) / page + 2) * page : 0;
}

TD_INLINE void td_do_share(td_work *work, const void *job, int thread, int threads, char *scratch, size_t bytes) {
  const bool was_default = td_use_default_arithmetic(true);
  work(job, thread, threads, (char *)memset(scratch + td_share_pitch(bytes) * (size_t)thread, 0, bytes));
  td_use_default_arithmetic(was_default);
}

// Runs the work on as many of those threads as OpenMP grants, each with so many bytes of zeroed scratch, and returns
// when they have finished.
TD_OUT_OF_LINE td_status td_run_on_threads(const td_kernel *info, int threads, size_t bytes, td_work *work,
                                           const void *job) {
  void *memory = NULL;
  const size_t all_bytes = td_share_pitch(bytes) * (size_t)(threads - 1) + bytes;
  const td_status status = td_scratch_take(info, &memory, all_bytes, false, NULL);
  if (status != TD_OK)
    return status;
  char *const scratch = (char *)memory;
  if (threads == 1)
    td_do_share(work, job, 0, 1, scratch, bytes);
#ifdef _OPENMP
  if (threads > 1) {
    // A thread that OpenMP starts now inherits the caller's state, and later runs the host's own loops with it.
    const bool was_default = td_use_default_arithmetic(false);
#pragma omp parallel num_threads(threads)
    td_do_share(work, job, omp_get_thread_num(), omp_get_num_threads(), scratch, bytes);
    td_use_default_arithmetic(was_default);
  }
#endif
  td_scratch_return(info, memory, NULL);
  return TD_OK;
}

#endif
