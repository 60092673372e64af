// What diff says of a kernel whose plan has changed.
#ifndef TENDRIL_PLAN_CHANGE_H
#define TENDRIL_PLAN_CHANGE_H

#include "cli/cli.h"
#include "cli/facts.h"

struct plan_version {
  const struct script_request *request;
  const struct compiled *kernel;
};

// In each pair the old comes first.
struct plan_change {
  const char *plans[2];
  const char *cause;           // "options", "misfit", "frozen" or "estimates"
  const char *reason, *remedy; // the second is NULL if the old plan cannot be kept
  double ms[2][2];             // by plan, and then by version of the kernel; NaN where the plan does not fit
  struct facts demands[2];     // of each version, with the old plan
};

// NULL if the plans are the same.
const struct plan_change *find_plan_change(struct arena *arena, const struct plan_version versions[2]);

void add_plan_change(struct text *out, const struct plan_change *change, bool is_markdown);
const char *json_plan_change(struct arena *arena, const struct plan_change *change);

#endif
