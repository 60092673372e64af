// What one step of a GPU's thread takes, for its plan's shape. A thread that does not sweep has one step.
#ifndef TENDRIL_TALLY_H
#define TENDRIL_TALLY_H

#include "kernel/kernel.h"

// A plan does not know the size of the grid, nor the count of a loop over whole columns, nor every dimension's size.
enum { USUAL_LEVELS = 80, USUAL_ROW = 512, USUAL_TURNS = 5, USUAL_INDICES = 16 };

// The parts of a tally that take registers, and that each pass of a sweep has for itself.
struct pressure {
  double work, accesses, branches;
  int held;
};

struct tally {
  double turns; // of its longest fold. All the rest is for one of those, with its share of the work outside them.
  double steps; // that a pass takes in such a turn: under 1 if it takes several indices at a time

  // In instructions.
  double work;      // of arithmetic
  double once;      // of arithmetic and loads, before or after the steps
  double early;     // of arithmetic and loads, in all the steps that only fill windows
  double accesses;  // loads and stores
  double branches;  // divisions, roots and functions, each of which branches to a slow path
  double selects;   // choices, least and greatest, which take several instructions in f64
  double exchanges; // points that come from other threads, or pass through a buffer
  double moves;     // that slide the windows

  // In numbers for each point. An element of a field counts by its size, against one in the kernel's precision.
  double streamed;   // that pass to or from memory, in all passes and in kept columns
  double beside;     // that are loaded again: by a slot from other columns, or by a sweep for another plane
  double compulsory; // that the arguments have
  int fields;        // the arguments that are read, whatever their size

  // In numbers, but for the offsets, which are ints.
  int held;    // from one step to the next
  int live;    // the most others at a time
  int offsets; // in the plane

  struct pressure busiest; // of a sweep: the most that one pass has. What it only holds for another is cheap to spill

  int levels; // of a column
  int depth;  // how many planes back the windows of a sweep's last pass reach
  int waits;  // the times that a thread with slots waits for loads
};

// The groups of so many indices that a dimension has, or may be expected to have.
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
