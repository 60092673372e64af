// A kernel's work is cut into as many shares as there are threads to do it, wherever the host calls it.
#include <tendril/cpu.h>

#include <stdio.h>

enum { MOST = 128 };

typedef struct tally {
  int *done; // by share
  int *shares;
} tally;

static void count(const void *job, int thread, int threads, char *scratch TD_UNUSED) {
  const tally *const own = job;
  own->done[thread]++;
  if (thread == 0)
    *own->shares = threads;
}

static void expect_shares(const char *where, int asked, int wanted) {
  static const td_kernel kernel = {.name = "teams", .memory = TD_HOST};
  int done[MOST] = {0}, shares = 0;
  bool is_right = td_run_on_threads(&kernel, asked, TD_CACHE_LINE, count, &(tally){done, &shares}) == TD_OK;
  for (int n = 0; n < MOST; n++)
    is_right &= done[n] == (n < wanted);
  if (!is_right || shares != wanted) {
    fprintf(stderr, "%s: %d shares, where each of %d should be done once\n", where, shares, wanted);
    exit(1);
  }
}

static void expect_threads(const char *where, int wanted) {
  const int planned = td_threads_for(1e9, MOST);
  if (planned != wanted) {
    fprintf(stderr, "%s: it plans for %d threads, not %d\n", where, planned, wanted);
    exit(1);
  }
  expect_shares(where, planned, wanted);
}

int main(void) {
  omp_set_dynamic(0);
  omp_set_max_active_levels(1);
  omp_set_num_threads(3);
  expect_threads("outside any region", 3);
#pragma omp parallel num_threads(1)
  expect_threads("in a region of one thread", 3);

  omp_set_num_threads(MOST);
#pragma omp parallel num_threads(2)
  {
    expect_threads("in the host's region", 1);
    expect_shares("with fewer threads than were asked for", MOST, 1);
  }

  omp_set_max_active_levels(2);
  omp_set_num_threads(3);
#pragma omp parallel num_threads(2)
  expect_threads("in a region that allows nested ones", 3);
}
