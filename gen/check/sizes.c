#include "check/sizes.h"

struct size {
  int columns, rows, nz;
};

static struct size awkward_for_tile(const struct compiled *kernel, int n) {
  const struct plan *plan = &kernel->plan;
  const int least = kernel->walls.least_cells[AXIS_Z], overlap = overlap_along(&kernel->program.demands, AXIS_Z);
  const int spare = plan->along[AXIS_Z].has_faces ? 1 : plan->graph.periodic[AXIS_Z] ? overlap : 0; // slots a column
  const int size = plan->threads * slot_count(plan), one_tile = size - kernel->program.demands.reach[AXIS_Z][SIDE_HIGH];
  const struct size sizes[AWKWARD_SIZES] = {
      {1, 1, least},
      {one_tile / (least + spare) + 1, 2, least}, // the last column falls across the end of a tile
      {3, 2, least + 1},
      {2 * size / (least + 2 + spare), 1, least + 2},
      {9, 2, 63},
      {5, 1, plan->threads - spare - 1}, // a thread's next slot is in the same column, or the next
      {3, 1, plan->threads - spare},
      {2, 2, plan->threads - spare + 1},
      {1, 1, one_tile - spare}, // the top is the last slot that a tile owns, or just beyond
      {1, 2, one_tile - spare + 1},
      {2, 1, size - overlap - spare}, // every tile starts a column
      {2, 1, 2 * size + 3},
  };
  return sizes[n];
}

// Sizes for a sweep along z.
static struct size awkward_for_climb(const struct compiled *kernel, int n) {
  const struct plan *plan = &kernel->plan;
  const int least = kernel->walls.least_cells[AXIS_Z], slots = plan->along[AXIS_Z].unroll;
  const int threads = plan->threads * plan->along[plan->order[0]].unroll; // the columns of a block or a line
  // The shortest stretch that the launcher makes, or else the levels that pass through shared memory at a time.
  const int stretch = !has_patches(plan) ? 8 + 4 * kernel->program.depths[0]
                      : streams(plan)    ? 16
                                         : min_int(plan->along[AXIS_Z].extent, 64);
  const struct size sizes[AWKWARD_SIZES] = {
      {1, 1, least},
      {threads - 1, 1, least}, // a row ends just inside a block, with it, or just beyond
      {threads, 2, least + 1},
      {threads + 1, 2, least + 2},
      {3, 2, least + 3}, // the top falls on each of a thread's slots
      {2, 3, least + slots},
      {2 * threads + 3, 1, least + slots + 1},
      {9, 2, 63},
      {2, 1, 2 * stretch - 2}, // one stretch, or two, or several uneven ones
      {1, 2, 2 * stretch - 1},
      {threads + 1, 1, 2 * stretch},
      {2, 1, 5 * stretch + 3},
  };
  return sizes[n];
}

static struct size awkward_for_columns(const struct compiled *kernel, int n) {
  const struct plan *plan = &kernel->plan;
  const int least = kernel->walls.least_cells[AXIS_Z], spare = plan->along[AXIS_Z].has_faces;
  const int width = plan->along[plan->order[0]].extent;
  const int tallest =
      plan->along[AXIS_Z].mapping == MAP_LOOPS ? 1000 : plan->threads * slot_count(plan) - spare; // on the chip
  const struct size sizes[AWKWARD_SIZES] = {
      {1, 1, least},
      {131, 2, least}, // more columns than any block has
      {width + 1, 1, least + 1},
      {3, 2, slot_count(plan) - spare}, // the top is a thread's last slot, or its first
      {2, 3, slot_count(plan) - spare + 1},
      {2 * width + 1, 1, 3 * slot_count(plan) + 1},
      {width - 1, 1, 5 * slot_count(plan) - spare},
      {9, 2, 63},
      {3, 1, 137},
      {3, 1, tallest / 2 + 1}, // a block has room for one column
      {1, 1, tallest},
      {1, 2, tallest + 1},
  };
  return sizes[n];
}

// Sizes along the axes of the layout, the fastest first. An even size along that axis allows wide loads.
static void awkward_for_three_axes(const struct compiled *kernel, int n, long long cells[AXIS_COUNT]) {
  static const int sizes[AWKWARD_SIZES][AXIS_COUNT] = {{1, 1, 1},   {2, 2, 2},  {4, 3, 1},   {3, 4, 5},
                                                       {8, 1, 9},   {12, 9, 4}, {63, 5, 2},  {1, 70, 3},
                                                       {132, 9, 2}, {2, 3, 67}, {64, 20, 5}, {1030, 2, 1}};
  for (int place = 0; place < AXIS_COUNT; place++)
    cells[layout_axis(&kernel->options, place)] = sizes[n][place];
}

// For a sweep that is not along z: a block's edge falls inside the plane, and the serial axis is cut into stretches.
static void awkward_for_patches(const struct compiled *launch, int n, long long cells[AXIS_COUNT]) {
  const struct plan *plan = &launch->plan;
  const struct axis_plan *first = &plan->along[plan->order[0]], *second = &plan->along[plan->order[1]];
  const int across = first->extent ? first->extent : plan->threads,
            stretch = min_int(plan->along[plan->order[2]].extent, 16);
  const int sizes[][AXIS_COUNT] = {{across * first->unroll + 4, 2, 2},
                                   {5, plan->threads / 4 * second->unroll + 1, 3},
                                   {3, 2, 2 * stretch + 1},
                                   {(3 * across + 2) * first->unroll, 1, 2}};
  for (int place = 0; place < AXIS_COUNT; place++)
    cells[plan->order[place]] = sizes[n % COUNT_OF(sizes)][place];
}

// For a CPU's lines: a line ends inside a vector or at its end, and the domain spans several tiles along either of a
// tile's axes.
static void awkward_for_lines(const struct plan *plan, int n, long long cells[AXIS_COUNT]) {
  const int longest = plan->along[plan->order[0]].extent, rows = plan->along[plan->order[1]].extent;
  const int sizes[AWKWARD_SIZES][AXIS_COUNT] = {{1, 1, 1},  {2, 2, 2},   {3, 4, 5},        {8, 1, 9},
                                                {12, 9, 4}, {63, 5, 2},  {9, 2, 63},       {3, 1, 137},
                                                {33, 3, 7}, {16, 20, 3}, {5, rows + 2, 3}, {longest + 3, 2, 2}};
  for (int place = 0; place < AXIS_COUNT; place++)
    cells[plan->order[place]] = sizes[n][place];
}

void awkward_size(const struct compiled *kernel, const struct compiled *launch, int n, long long cells[AXIS_COUNT]) {
  const struct plan *plan = &launch->plan;
  const struct size size = (shares_columns(plan)          ? awkward_for_columns
                            : serial_axis(plan) == AXIS_Z ? awkward_for_climb
                                                          : awkward_for_tile)(launch, n);
  cells[AXIS_Z] = size.nz;
  cells[column_axis(&kernel->options)] = size.columns;
  cells[row_axis(&kernel->options)] = size.rows;
  const bool is_horizontal = kernel->interface.is_shifted[AXIS_X] || kernel->interface.is_shifted[AXIS_Y];
  if (has_lines(plan))
    awkward_for_lines(plan, n, cells);
  else if (has_patches(plan) && (is_horizontal || serial_axis(plan) != AXIS_Z) && n % 3 == 2)
    awkward_for_patches(launch, n / 3, cells);
  else if ((has_patches(plan) && serial_axis(plan) != AXIS_Z) || (is_horizontal && n % 2))
    awkward_for_three_axes(kernel, n, cells);
  FOR_EACH_AXIS (axis) {
    cells[axis] = cells[axis] < kernel->walls.least_cells[axis] ? kernel->walls.least_cells[axis] : cells[axis];
  }
}

// The sizes allow for threads that take 2, 3, 4 or 8 indices at a time, and for a warp of 32. A kernel's first few
// dimensions all get different sizes.
int awkward_extent(int n, int place) {
  static const int sizes[AWKWARD_SIZES] = {5, 1, 7, 2, 35, 4, 13, 3, 8, 6, 11, 9};
  return sizes[(n + 5 * place) % AWKWARD_SIZES];
}
