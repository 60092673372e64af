// Counts the features that a random suite's launches have, so that the suite cannot stop covering one unnoticed.
#ifndef TENDRIL_TESTS_COVERAGE_H
#define TENDRIL_TESTS_COVERAGE_H

#include "support.h"

enum { MAPPING_COUNT = MAP_LOOPS + 1, STORAGE_COUNT = STORAGE_STAGED + 1 };

// A feature is a mapping, or one of the following.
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
  int launches[FEATURE_COUNT]; // the number of launches that have each feature
};

// Counts the features of a kernel's launches. On a GPU, a feature of the plan counts only if the launch's shape is
// pinned, since the planner's own choices change with its prices.
void add_coverage(struct coverage *coverage, const struct compiled *kernel);

// Prints the counts. Fails if the target can have a feature that no launch has, unless `excused` names it.
void assert_coverage(const struct coverage *coverage, bool for_cpu, const char *excused);

#endif
