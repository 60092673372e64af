// A pin is a value of the option `schedule`: the name of a schedule and perhaps a shape, as in "tile:256x2".
#ifndef TENDRIL_PIN_H
#define TENDRIL_PIN_H

#include "graph/graph.h"
#include "kernel/target.h"

enum schedule {
  SCHEDULE_AUTO,
  SCHEDULE_TILE,
  SCHEDULE_MARCH,
  SCHEDULE_INLINE,
  SCHEDULE_COLUMNS,
  SCHEDULE_BOX,
  SCHEDULE_SHEET,
  SCHEDULE_RIBBON,
  SCHEDULE_SWEEP
};

// What may follow the shape of a sweep or a box, as in "sweep:128x2x2x1,ahead=2". Each is 0 unless it is given.
enum detail {
  DETAIL_SHARE,   // threads pass one another the values that cost at least so many instructions
  DETAIL_LANES,   // 1 if they pass those values within a warp, and not through shared memory
  DETAIL_RELOAD,  // 1 if a field is loaded again for each plane that reads it, not kept in a window
  DETAIL_ACROSS,  // the threads of a block along the first axis
  DETAIL_AHEAD,   // how many steps ahead a sweep prefetches
  DETAIL_STRETCH, // the most planes that a thread sweeps
  DETAIL_BLOCKS,  // the thread blocks that must fit on a multiprocessor
  DETAIL_COUNT
};

struct pin {
  enum schedule schedule;
  int threads;            // the threads in a block; 0 leaves the whole shape to the planner
  int slots, width;       // except in a sweep or a box: a thread's slots, and a block's columns
  int points[AXIS_COUNT]; // in a sweep or a box: a thread's points along each axis, in the plan's order
  char along;             // the letter of a sweep's serial axis, or 0
  int indices;            // a thread's indices of the outputs' first dimension; 0 leaves them to the planner
  int details[DETAIL_COUNT];
  bool is_frozen; // it comes from a file of plans, so the CPU obeys `along` too
};

const char *schedule_name(enum schedule schedule);

// `shape` is the text after the colon, or NULL. Returns NULL on success, and otherwise advice on how to write a pin.
const char *parse_pin(struct arena *arena, const char *name, const char *shape, struct pin *pin);

const char *pin_text(struct arena *arena, const struct pin *pin);

// A launch's plan in a file of plans. For a GPU that is the pin, and for the CPU "chunks" or such as "lines,along=y".
const char *launch_text(struct arena *arena, const struct pin *pin, const struct target *target);

// The value of the schedule option that gives each launch one of these pins.
const char *join_pins(struct arena *arena, struct strings pins);

#endif
