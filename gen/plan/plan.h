// A plan says how each axis is mapped onto the machine, and where the values of each node live. It depends on the
// script and its options alone, knows no operator, and prints no text.
//
// Storage follows from the axis that a read crosses. Along one whose points a thread has in registers, the read is
// of another register, unless the node is exchanged between threads. Along a serial axis it is of a window. Along a
// flat axis, or one in pieces, it is of a buffer in shared memory. Anywhere else the node is computed again.
#ifndef TENDRIL_PLAN_H
#define TENDRIL_PLAN_H

#include "kernel/interface.h"
#include "kernel/options.h"

enum mapping {
  MAP_OUTER,   // a block, or a CPU's outer loop, has one point at a time
  MAP_FLAT,    // a block has a run of slots, which goes on from the top of one column to the bottom of the next
  MAP_PIECES,  // the threads of a block have a piece each of the whole axis
  MAP_THREADS, // a thread has a few points
  MAP_LANES,   // likewise, and the lanes of a warp pass one another values
  MAP_SERIAL,  // a thread steps along it
  MAP_VECTOR,  // the CPU's inner loop
  MAP_LOOPS,   // on the CPU, each step loops over the whole axis
};

struct axis_plan {
  enum mapping mapping;
  int unroll;          // the points of a thread
  int narrow_unroll;   // the same, where loads cannot be wide
  int extent;          // the threads or columns across a block, or the longest stretch; 0 leaves it to the launch
  bool is_whole;       // one block has all of it
  bool in_registers;   // a thread computes, or is given, the nearby points that it reads
  bool is_spread;      // nothing is read along it, so a thread's vectors lie a block's width apart
  bool is_folded;      // the stretches of the serial axis lie side by side along it
  bool has_rare_walls; // few warps meet a wall, so its pieces can stand in a branch
  bool has_faces;      // the last face has a slot
};

enum storage {
  STORAGE_INLINE,    // as the axes have it
  STORAGE_SHARED,    // computed once for each slot, and read at other levels from a buffer in shared memory
  STORAGE_EXCHANGED, // computed at a thread's own points of the plane, and passed to its neighbours
  STORAGE_KEPT,      // computed in one pass of a sweep, and kept in scratch for later ones
  STORAGE_STAGED,    // an input that is first copied to a buffer, so that its loads are in the order of memory
};

enum {
  FARTHEST_BUFFERED = 16,    // a longer shift would waste more of each tile than the buffer saves
  FARTHEST_IN_REGISTERS = 8, // and here leave a patch mostly empty
};

// The stages of a launch run one after another. Between an OPEN and its CLOSE they are the body of a loop.
enum stage_kind { STAGE_ONCE, STAGE_PASS, STAGE_OPEN, STAGE_CLOSE };

struct stage {
  enum stage_kind kind;
  enum side start;                 // of a pass along the serial axis
  const struct node *loop;         // that it opens or closes
  LIST(const struct node *) roots; // what a pass stores, keeps, or takes the end of
  bool *has_window;                // by node, in a pass
  int *lead;                       // by node: the offset at which one with a window is computed
};

struct plan {
  enum schedule preset;              // whose name it goes by
  struct pin pin;                    // the option that gives this plan
  const char *reason, *shape_reason; // why these mappings, and why this shape
  const char *refusal;               // why it is not what the schedule option asks for, or NULL

  struct graph graph;          // the kernel's, as this plan computes it
  enum axis order[AXIS_COUNT]; // from the axis that neighbouring threads lie along
  struct axis_plan along[AXIS_COUNT];
  int threads;         // of a block
  int width;           // the numbers in a wide load
  int least_blocks;    // that the assembler must leave room for on a multiprocessor; 0 leaves it free
  int ahead;           // the steps that prefetches run ahead; 0 for none
  int least_exchanged; // the cost from which a value is exchanged; 0 if none is
  int least_rows;      // of a CPU's tile, unless scratch would be huge
  bool is_transposed;  // a CPU's fields pass through columns of scratch, as its vectors do not lie along memory
  bool unrolls_start;  // the steps that fill the windows are unrolled
  bool reloads;        // inputs get no windows
  bool recomputes;     // nothing gets storage: the baseline
  bool is_staged;      // fields pass through buffers, on their way in and out
  bool fits;           // the shape suits the stencils, and the buffers fit in shared memory

  // By node.
  enum storage *storage;
  unsigned *varies; // a bit for each axis; a broadcast does not, whatever its location says
  int *home;        // the pass that computes a scan, a kept node, or an end that is taken in passing; else 0
  bool *is_costly;  // in a CPU's lines: it is worth a window, where it is read at several steps; else NULL
  bool *has_plane;  // likewise: it is computed once for each point of a tile, and read beside that from scratch
  int buffer_count; // the nodes that are shared or staged

  LIST(struct stage) stages;
  int *store_stage; // by output
};

enum { ALL_AXES = (1 << AXIS_COUNT) - 1 };

// AXIS_COUNT if it has none.
static inline enum axis serial_axis(const struct plan *plan) {
  return plan->along[plan->order[2]].mapping == MAP_SERIAL ? plan->order[2] : AXIS_COUNT;
}

// Whether a thread has a box of points, and not a list of slots.
static inline bool has_patches(const struct plan *plan) { return plan->along[plan->order[1]].mapping == MAP_THREADS; }

// Whether a block works on whole columns together, so that some values belong to a column and not to a slot.
static inline bool shares_columns(const struct plan *plan) {
  return plan->along[AXIS_Z].mapping == MAP_PIECES || plan->along[AXIS_Z].mapping == MAP_LOOPS;
}

// Whether a CPU sweeps tiles of lines.
static inline bool has_lines(const struct plan *plan) {
  return plan->along[plan->order[0]].mapping == MAP_VECTOR && !shares_columns(plan);
}

// Whether a thread takes whole columns through its scans.
static inline bool streams(const struct plan *plan) {
  return plan->along[AXIS_Z].mapping == MAP_SERIAL && plan->along[AXIS_Z].is_whole;
}

static inline int slot_count(const struct plan *plan) {
  return plan->along[AXIS_X].unroll * plan->along[AXIS_Y].unroll * plan->along[AXIS_Z].unroll;
}

// The axes along which threads exchange values, as bits.
static inline unsigned exchanged_axes(const struct plan *plan) {
  return 1U << plan->order[0] | (plan->along[plan->order[0]].mapping == MAP_LANES ? 0 : 1U << plan->order[1]);
}

int stage_of(const struct plan *plan, const struct node *loop, enum stage_kind kind); // that opens or closes it

static inline int direction_of(const struct stage *pass) { return pass->start == SIDE_LOW ? 1 : -1; }

static inline bool varies_along(const struct plan *plan, const struct node *node, enum axis axis) {
  return plan->varies[node->id] >> axis & 1;
}

// How far a node reads its operands along an axis.
static inline int moves_by(const struct plan *plan, const struct node *node, enum axis axis) {
  return varies_along(plan, node, axis) ? offset_along(node, axis) : 0;
}

#endif
