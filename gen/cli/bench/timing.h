// tendril bench, by the file that defines each part.
#ifndef TENDRIL_TIMING_H
#define TENDRIL_TIMING_H

#include "cli/cli.h"

enum stage_of_candidate {
  CANDIDATE_PROPOSED,
  CANDIDATE_DROPPED, // its option does not suit the kernel, or gives the code of an earlier one
  CANDIDATE_PLANNED,
  CANDIDATE_COMPILING,
  CANDIDATE_LOADED,
  CANDIDATE_TIMED,
  CANDIDATE_FAILED,
};

// One way to run a kernel: as it stands, which is its own candidate, or with one more option.
struct candidate {
  struct loaded loaded;  // the kernel there is always as it stands, and the code is the candidate's
  struct setting option; // the own candidate has no key
  const struct candidate *own;
  enum stage_of_candidate stage;
  struct strings schedules; // of each launch
  double ms;

  // Only for tuning.
  struct context *context; // holds its text, and what is said of it
  const char *source;
  struct file header;
  uint64_t code_hash;
  struct build build;
  bool was_disturbed; // compilers ran while it was timed
};

struct timings {
  const struct invocation *invocation;
  struct problem problem; // the cells and the sizes that it gives
  td_device_info hardware;
  double copy_gbs;
  struct candidate *items; // those of a kernel are together, and its own is first
  int count, capacity;
};

// candidates.c

// Adds each kernel's own candidate, and with --tune the others that are worth trying.
void propose_candidates(struct arena *arena, const struct compilation *compilation, struct timings *timings);

// Generates the code of a proposed candidate, or drops it, or finds that it fails.
void plan_candidate(const struct invocation *invocation, struct candidate *candidate);

// report.c

// "schedule=box", or "as it stands".
const char *option_text(struct arena *arena, const struct candidate *candidate);

// What the command prints, of the candidates that have been timed or have failed.
const char *timing_report(struct arena *arena, const struct timings *timings, bool is_complete);

// tuning.c

// Compiles and times the candidates, and prints their report, even if a signal ends the process first.
bool tune(struct context *context, struct timings *timings);

#endif
