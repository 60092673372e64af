// The types and functions of `tendril bench`, grouped by the file that defines them.
#ifndef TENDRIL_TIMING_H
#define TENDRIL_TIMING_H

#include "cli/cli.h"

enum stage_of_candidate {
  CANDIDATE_PROPOSED,
  CANDIDATE_DROPPED, // its option does not suit the kernel, or gives an earlier candidate's code
  CANDIDATE_PLANNED,
  CANDIDATE_COMPILING,
  CANDIDATE_LOADED,
  CANDIDATE_TIMED,
  CANDIDATE_FAILED,
};

// One way to run a kernel. A kernel's own candidate is the kernel as the script has it. Each other candidate adds one
// option.
struct candidate {
  struct loaded loaded;  // its `kernel` is always the script's own, and its `info` is the candidate's code
  struct setting option; // the key is NULL for a kernel's own candidate
  const struct candidate *own;
  enum stage_of_candidate stage;
  struct strings schedules; // the pin of each launch
  double ms;

  // Only for tuning.
  struct context *context; // holds the candidate's code and messages
  const char *source;
  struct file header;
  uint64_t code_hash;
  struct build build;
  bool was_disturbed; // compilers ran while it was timed
};

struct timings {
  const struct invocation *invocation;
  struct problem problem; // the invocation's cells and extents
  td_device_info hardware;
  double copy_gbs;
  struct candidate *items; // a kernel's candidates are consecutive, and its own comes first
  int count, capacity;
};

// candidates.c

// Adds each kernel's own candidate, and with --tune the others that are worth trying.
void propose_candidates(struct arena *arena, const struct compilation *compilation, struct timings *timings);

// Generates the code of a proposed candidate. The candidate ends up planned, dropped or failed.
void plan_candidate(const struct invocation *invocation, struct candidate *candidate);

// report.c

// "schedule=box", or "as it stands".
const char *option_text(struct arena *arena, const struct candidate *candidate);

// The command's output, for the candidates that have been timed or have failed so far.
const char *timing_report(struct arena *arena, const struct timings *timings, bool is_complete);

// tuning.c

// Compiles and times the candidates, and prints their report, even if a signal ends the process first.
bool tune(struct context *context, struct timings *timings);

#endif
