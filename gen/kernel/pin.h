// The value of the schedule option: the name of a preset, and perhaps a shape.
#ifndef TENDRIL_PIN_H
#define TENDRIL_PIN_H

#include "graph/graph.h"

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
  DETAIL_LANES,   // 1 if they do that within a warp, not through shared memory
  DETAIL_RELOAD,  // 1 if a field is loaded again for each plane that reads it, not kept in a window
  DETAIL_ACROSS,  // the threads of a block along the first axis
  DETAIL_AHEAD,   // how many steps ahead it prefetches
  DETAIL_STRETCH, // the most planes that a thread sweeps
  DETAIL_BLOCKS,  // that the assembler must leave room for on a multiprocessor
  DETAIL_COUNT
};

struct pin {
  enum schedule schedule;
  int threads;            // of a block; 0 leaves the whole shape to the planner
  int slots, width;       // of a thread, and the columns of a block; in all but a sweep and a box
  int points[AXIS_COUNT]; // of a thread, in those two
  char along;             // the letter of a sweep's serial axis, or 0
  int indices;            // of the outputs' first dimension, that a thread has; 0 leaves that to the planner
  int details[DETAIL_COUNT];
};

const char *schedule_name(enum schedule schedule);

// `shape` is what follows the colon, or NULL. Gives NULL, or else how to write a valid one.
const char *parse_pin(struct arena *arena, const char *name, const char *shape, struct pin *pin);

const char *pin_text(struct arena *arena, const struct pin *pin);

// The value of the schedule option that gives each launch one of these pins.
const char *join_pins(struct arena *arena, struct strings pins);

#endif
