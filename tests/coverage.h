// Counts what the launches of a random suite have, so that the suite cannot quietly stop reaching something.
#ifndef TENDRIL_TESTS_COVERAGE_H
#define TENDRIL_TESTS_COVERAGE_H

#include "support.h"

enum { MAPPING_COUNT = MAP_LOOPS + 1, STORAGE_COUNT = STORAGE_STAGED + 1 };

// A feature is a mapping, or one of these.
enum {
  FEATURE_STORAGE = MAPPING_COUNT, // plus the storage
  FEATURE_WINDOW = FEATURE_STORAGE + STORAGE_COUNT,
  FEATURE_WIDE_LOAD,
  FEATURE_WALL_IN_LOOP,
  FEATURE_WALL_IN_SCAN,
  FEATURE_GROWTH,                                       // plus the axis: it fills the halo of a temporary
  FEATURE_CHECKED_GROWTH = FEATURE_GROWTH + AXIS_COUNT, // plus the axis: the checker of debug fills such a halo
  FEATURE_PLANE,
  FEATURE_TRANSPOSED,
  FEATURE_ROW_MARGINS,
  FEATURE_VECTOR_BRANCH,
  FEATURE_COUNT
};

struct coverage {
  int launches[FEATURE_COUNT]; // that have each feature
};

// For the features of plans, on a GPU only a launch whose shape is pinned counts, since the planner's own choices
// follow its prices.
void add_coverage(struct coverage *coverage, const struct compiled *kernel);

// Prints the counts. Fails if the target can have a feature that no launch has, unless `excused` names it.
void assert_coverage(const struct coverage *coverage, bool for_cpu, const char *excused);

#endif
