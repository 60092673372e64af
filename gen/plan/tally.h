// The work, traffic and registers of one step of a GPU thread, for its plan's shape. A thread that does not sweep has
// one step.
#ifndef TENDRIL_TALLY_H
#define TENDRIL_TALLY_H

#include "kernel/kernel.h"

// The sizes that the planner assumes for the grid, for the count of a loop over whole columns, and for a dimension
// whose size is not declared.
enum { USUAL_LEVELS = 80, USUAL_ROW = 512, USUAL_TURNS = 5, USUAL_INDICES = 16 };

// The parts of a tally that take registers. Each pass of a sweep has its own.
struct pressure {
  double work, accesses, branches;
  int held;
};

struct tally {
  double turns; // the turns of the longest fold. All else is for one turn, with its share of the work outside folds
  double steps; // the steps of a pass in one turn; under 1 if the pass takes several indices at a time

  // In instructions.
  double work;      // arithmetic
  double once;      // arithmetic and loads, before or after the steps
  double early;     // arithmetic and loads, in all the steps that only fill windows
  double accesses;  // loads and stores
  double branches;  // divisions, roots and functions, each of which branches to a slow path
  double selects;   // choices, minima and maxima, which take several instructions in f64
  double exchanges; // points that come from other threads, or pass through a buffer
  double moves;     // copies between registers, which slide the windows

  // In numbers for each point. An element of a field counts as its size divided by that of a number in the kernel's
  // precision.
  double streamed;   // traffic to and from memory, in all passes, including that of kept columns
  double beside;     // repeated loads: by a slot from other columns, or by a sweep for another plane
  double compulsory; // the least traffic, in which each argument is loaded or stored once
  int fields;        // how many arguments are read, whatever their size

  // What a thread has in registers.
  int held;    // the numbers that it holds from one step to the next
  int live;    // the most other numbers that are live at one time
  int offsets; // the int offsets within the plane at which it loads

  // For a sweep, the most that any one pass has. A value that a pass only holds for another pass is cheap to spill, so
  // it does not count.
  struct pressure busiest;

  int levels; // the levels of a column
  int depth;  // how many planes back the windows of a sweep's last pass reach
  int waits;  // how often a thread with slots waits for loads
};

// How many groups of `copies` indices a dimension has, or is expected to have if its size is not declared.
double usual_groups(const struct dimension *dimension, int copies);

static inline struct pressure pressure_of(const struct tally *tally) {
  return (struct pressure){tally->work, tally->accesses, tally->branches, tally->held};
}

struct tally tally_of(const struct compiled *kernel);

// How many planes back the windows of a sweep's last pass reach.
static inline int pass_depth(const struct compiled *kernel) {
  return kernel->program.depths[kernel->plan.stages.count - 1];
}

#endif
