// What the files of the reference interpreter share.
#ifndef TENDRIL_INTERPRETER_H
#define TENDRIL_INTERPRETER_H

#include "check/problem.h"

#include <math.h>

// A node's values. Outside scans and loops, the memory is freed as soon as the node's last reader has run. An empty
// dimension has one index here. The values at that index mean nothing, but it shows where the node is undefined.
struct slab {
  struct arena memory;
  struct array array;
  long long stride[AXIS_COUNT];       // 0 along an axis that the node lacks
  unsigned char *undefined;           // a bit for each axis whose wall is to blame
  unsigned char *undefined_in_column; // by column: those bits for all its levels together
  double largest;                     // the largest magnitude of its values; only with jitter
  double terms;                       // the same for the terms that were added to give it, which may cancel
  bool has_input;                     // the node depends on an input
  bool has_fraction;                  // some value so far is not a small whole number
  int readers;
};

struct nodes {
  const struct node **items;
  int count, capacity;
};

struct running_loops {
  double turns; // the product of their counts; 0 outside all loops
  bool is_long; // one of them is long, by the problem's loop_limit
};

struct interpreter {
  const struct compiled *kernel;
  const struct problem *problem;
  struct slab *slabs;          // by node
  struct nodes *bodies;        // by the node of a scan or a loop: the nodes of its body
  long long cells[AXIS_COUNT]; // an axis with a halo is computed as a longer one,
  int margin[AXIS_COUNT];      // with this many more cells at each end
  uint64_t jitter;
  long long level;                    // the one level that is being computed, or ALL_LEVELS
  long long index[TD_MAX_DIMENSIONS]; // of the point that is being computed, by dimension
  struct running_loops loops;
  bool gave_up;
};

enum { ALL_LEVELS = -1 };

struct sample {
  double value;
  unsigned undefined;
};

static inline long long column_of(const struct slab *slab, const long long point[AXIS_COUNT]) {
  const long long *extent = slab->array.extent;
  return (extent[AXIS_Y] > 1 ? point[AXIS_Y] : 0) * extent[AXIS_X] + (extent[AXIS_X] > 1 ? point[AXIS_X] : 0);
}

// reference.c

// The shape of a node's slab.
struct array shape_of(const struct interpreter *run, const struct node *node);

// These read and write a point at the present indices. A node that does not vary along an axis has the same value at
// every point along it.
struct sample sample(const struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]);
void put_sample(const struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT],
                struct sample sample);

// Performs one of the rounded operations that make up a node.
double operate(struct interpreter *run, const struct node *node, enum op op, double a, double b);

// The nearest whole number, if jitter alone may explain the difference; otherwise the number itself.
double without_jitter(const struct interpreter *run, double number);

// open_slab gives the node its memory, unless it has some. run_node computes the node, at the present level or at all
// levels.
struct slab *open_slab(struct interpreter *run, const struct node *node);
void run_node(struct interpreter *run, const struct node *node);

// Steps the present indices through those of a slab's or an argument's dimensions, and leaves them at 0.
bool next_index(struct interpreter *run, const struct array *array);
#define FOR_EACH_INDEX(run, array)                                                                                     \
  for (bool more_indices = slice_count(array) > 0; more_indices; more_indices = next_index(run, array))

// Steps through a node's points, at the present level or at all levels. Start from first_point.
bool first_point(const struct interpreter *run, const struct node *node, long long point[AXIS_COUNT]);
bool next_point(const struct interpreter *run, const struct node *node, long long point[AXIS_COUNT]);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_POINT_OF_SLICE(run, node, point)                                                                      \
  for (long long point[AXIS_COUNT], more = first_point(run, node, point); more; more = next_point(run, node, point))
#define FOR_EACH_POINT(run, node, point)                                                                               \
  FOR_EACH_INDEX (run, &(run)->slabs[(node)->id].array)                                                                \
    FOR_EACH_POINT_OF_SLICE (run, node, point)
// NOLINTEND(bugprone-macro-parentheses)

// reference_dimensions.c

struct sample folded(struct interpreter *run, const struct node *fold, const long long point[AXIS_COUNT]);
struct sample indexed(struct interpreter *run, const struct node *node, const long long point[AXIS_COUNT]);

// reference_columns.c

void run_collective(struct interpreter *run, const struct node *node);
void run_scan(struct interpreter *run, const struct node *scan);
void run_loop(struct interpreter *run, const struct node *loop);

// reference_totals.c: the sum, minimum or maximum of the terms. A sum is rounded only once.
double total_of(const double *terms, long long count, enum total total, bool single);

#endif
