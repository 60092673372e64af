// Tries the shapes that may suit a plan whose threads have patches, and keeps the one with the lowest price.
#include "plan/patches.h"
#include "plan/price.h"

// The ways to run a thread's points that have been measured to be best for some kind of kernel.
enum kind { KIND_BOX, KIND_SWEEP, KIND_LANES, KIND_SHARED };

static const struct manner {
  enum kind kind;
  int threads, across, ahead, blocks;
  int least_bytes, most_bytes; // of each field, in a thread's points
} manners[] = {
    {KIND_BOX, 256, .most_bytes = 16},
    {KIND_BOX, 128, .blocks = 1, .least_bytes = 32, .most_bytes = 128},
    {KIND_SWEEP, 128, .most_bytes = 32},
    {KIND_SWEEP, 128, .blocks = 1, .most_bytes = 32},
    {KIND_SWEEP, 128, .blocks = 4, .most_bytes = 32},
    {KIND_SWEEP, 128, .blocks = 3, .most_bytes = 32},
    {KIND_SWEEP, 128, .ahead = 1, .most_bytes = 16},
    {KIND_SWEEP, 128, .ahead = 1, .blocks = 1, .most_bytes = 32},
    {KIND_SWEEP, 128, .ahead = 1, .blocks = 4, .most_bytes = 32},
    {KIND_SWEEP, 128, .ahead = 1, .blocks = 3, .most_bytes = 32},
    {KIND_LANES, 128, .ahead = 1, .most_bytes = 32},
    {KIND_LANES, 128, .ahead = 1, .blocks = 4, .most_bytes = 32},
    {KIND_LANES, 128, .ahead = 1, .blocks = 3, .most_bytes = 32},
    {KIND_SHARED, 256, .ahead = 1, .blocks = 2, .most_bytes = 16},
    {KIND_SHARED, 256, .across = 16, .ahead = 1, .blocks = 2, .most_bytes = 16},
    {KIND_SHARED, 256, .ahead = 1, .most_bytes = 16},
    {KIND_SHARED, 256, .across = 16, .ahead = 1, .most_bytes = 16},
    {KIND_SHARED, 512, .ahead = 1, .most_bytes = 16},
    {KIND_SHARED, 512, .across = 16, .ahead = 1, .most_bytes = 16},
};

// Where the start of a stretch costs more than memory loses by long ones.
enum { LONG_STRETCH = 128 };

static bool suits(const struct compiled *kernel, const struct manner *manner, const int points[AXIS_COUNT]) {
  const struct demands *demands = &kernel->program.demands;
  const enum kind kind = serial_axis(&kernel->plan) == AXIS_COUNT                         ? KIND_BOX
                         : kernel->plan.along[kernel->plan.order[0]].mapping == MAP_LANES ? KIND_LANES
                         : demands->storages                                              ? KIND_SHARED
                                                                                          : KIND_SWEEP;
  const int bytes = points[0] * points[1] * points[2] * demands->item_size;
  // A block that is made narrow gets more rows for its overlap, but each row should still be a line of the cache.
  const bool may_be_narrow =
      overlap_at(kernel, 1) && manner->across * points[0] * demands->item_size >= kernel->options.target->line_bytes;
  return kind == manner->kind && bytes >= manner->least_bytes && bytes <= manner->most_bytes &&
         (!manner->across || may_be_narrow);
}

// The most points of a thread along an axis. A grid may have only one row, unless a stencil crosses the rows. One that
// is swept in whole columns has few enough threads already, and a kernel that checks itself should be quick to compile.
static int most_points(const struct compiled *kernel, int place) {
  const struct plan *plan = &kernel->plan;
  const enum axis axis = plan->order[place];
  if (streams(plan) || kernel->options.debug || kernel->interface.domain.on[axis] == '-')
    return 1;
  if (place == 0)
    return widest_load(kernel);
  if (serial_axis(plan) != AXIS_COUNT)
    return place == 2 || is_shifted(kernel, 1) ? 4 : 1;
  if (!is_shifted(kernel, place) && axis == row_axis(&kernel->options))
    return 1;
  return place == 2 ? 2 : kernel->program.demands.totals ? 8 : 4;
}

static void try_points(struct compiled *kernel, const int points[AXIS_COUNT], struct search *search) {
  const int stretches = serial_axis(&kernel->plan) != AXIS_COUNT && !streams(&kernel->plan) ? 2 : 1;
  struct tally tally;
  bool is_counted = false;
  for (int n = 0; n < COUNT_OF(manners) * stretches; n++) {
    const struct manner *manner = &manners[n / stretches];
    const struct pin shape = {.threads = manner->threads,
                              .points = {points[0], points[1], points[2]},
                              .details = {[DETAIL_ACROSS] = manner->across,
                                          [DETAIL_AHEAD] = manner->ahead,
                                          [DETAIL_STRETCH] = n % stretches * LONG_STRETCH,
                                          [DETAIL_BLOCKS] = manner->blocks}};
    if (!suits(kernel, manner, points) || take_shape(kernel, &shape))
      continue;
    tally = is_counted ? tally : tally_of(kernel);
    is_counted = true;
    const struct price price = price_of_tally(kernel, &tally);
    if (search->time == 0 || is_faster(price.time, search->time))
      *search = (struct search){shape, price.time};
  }
}

// Along the first axis, a thread of a box has one vector, and one of a sweep may have a part of one. A sweep
// takes several rows or several planes, but not both.
struct search search_shapes(struct compiled *kernel) {
  struct search search = {{.threads = 128, .points = {1, 1, 1}}, 0};
  const bool is_box = serial_axis(&kernel->plan) == AXIS_COUNT;
  const int width = most_points(kernel, 0);
  for (int a = width; a >= 1; a = is_box ? 0 : a / 2)
    for (int b = 1; b <= most_points(kernel, 1); b *= 2)
      for (int c = 1; c <= most_points(kernel, 2) && (c == 1 || b <= (is_box ? 2 : 1)); c *= 2)
        try_points(kernel, (const int[]){a, b, c}, &search);
  return search;
}
