// A plan says how the machine covers each axis of a launch, and where the values of each node are stored. A plan
// depends only on the script and its options. It knows nothing of operators or of generated text.
//
// When a node is read at another point, its storage follows from the axis that the read crosses. If a thread has its
// points along that axis in registers, the read takes another register of the patch, which other threads fill if the
// node is exchanged. Along a serial axis, the read takes a register of a window. Along MAP_FLAT or MAP_PIECES, it takes
// an element of a buffer in shared memory. In any other case the node is computed again.
#ifndef TENDRIL_PLAN_H
#define TENDRIL_PLAN_H

#include "kernel/interface.h"
#include "kernel/options.h"

enum mapping {
  MAP_OUTER,   // a thread block, or a CPU's outer loop, takes one point of the axis at a time
  MAP_FLAT,    // a thread block has consecutive slots, running on from the top of one column into the next
  MAP_PIECES,  // a thread block has the whole axis, and each thread has one piece of it
  MAP_THREADS, // threads lie side by side along the axis, each with a few points
  MAP_LANES,   // as MAP_THREADS, and the lanes of a warp pass one another values by shuffles
  MAP_SERIAL,  // each thread steps along the axis
  MAP_VECTOR,  // the CPU's inner loop, which is vectorised
  MAP_LOOPS,   // on the CPU, each step of the program loops over the whole axis
};

struct axis_plan {
  enum mapping mapping;
  int unroll;          // how many points a thread has along the axis
  int narrow_unroll;   // the unroll of the variant whose loads are scalar
  int extent;          // a block's threads or columns along the axis, or the longest stretch; 0 if set at run time
  bool is_whole;       // one thread block covers the whole axis
  bool in_registers;   // a thread holds in registers the nearby points that it reads
  bool is_spread;      // no stencil crosses the axis, so a thread's vectors lie a block's width apart
  bool is_folded;      // the stretches of the serial axis are laid side by side along this axis
  bool has_rare_walls; // few warps meet a wall, so wall pieces can stand in a branch
  bool has_faces;      // the axis has one more slot than cells, for the last face
};

enum storage {
  STORAGE_INLINE,    // no storage of its own: the mappings of the axes decide
  STORAGE_SHARED,    // computed once for each slot, and read at other levels from a buffer in shared memory
  STORAGE_EXCHANGED, // computed at a thread's own points of the plane, and passed to neighbouring threads
  STORAGE_KEPT,      // computed in one pass of a sweep, and kept in scratch for later ones
  STORAGE_STAGED,    // an input that is first copied to a buffer, so that its loads are in the order of memory
};

// The longest shifts, in points, that a buffer and a patch serve.
enum {
  FARTHEST_BUFFERED = 16,    // a longer shift would waste more of each tile than the buffer saves
  FARTHEST_IN_REGISTERS = 8, // a longer shift would leave a patch mostly empty
};

// The stages of a launch run one after another. A STAGE_PASS steps along the serial axis, and a STAGE_ONCE does not.
// The stages between a STAGE_OPEN and its STAGE_CLOSE are the body of a loop over whole columns.
enum stage_kind { STAGE_ONCE, STAGE_PASS, STAGE_OPEN, STAGE_CLOSE };

struct stage {
  enum stage_kind kind;
  enum side start;                 // the end of the serial axis at which a pass starts
  const struct node *loop;         // the loop that the stage opens or closes
  LIST(const struct node *) roots; // the nodes that a pass stores, keeps in scratch, or takes the last level of
  bool *has_window;                // by node: whether the pass holds the node in a window
  int *lead;                       // by node: the offset along the serial axis at which its window is filled
};

struct plan {
  enum schedule preset;              // the schedule whose name the plan goes by
  struct pin pin;                    // the value of the schedule option that gives this plan
  const char *reason, *shape_reason; // why the planner chose these mappings, and this shape
  const char *refusal;               // why the plan is not the one that the schedule option asks for, or NULL

  struct graph graph;          // the kernel's graph, as this plan computes it
  enum axis order[AXIS_COUNT]; // the axes, starting with the one that neighbouring threads lie along
  struct axis_plan along[AXIS_COUNT];
  int threads;         // the threads in a thread block
  int width;           // how many numbers one vector load takes
  int least_blocks;    // the blocks that must fit on a multiprocessor, for __launch_bounds__; 0 for no bound
  int ahead;           // how many steps ahead a sweep prefetches; 0 for no prefetches
  int least_exchanged; // threads exchange the values that cost at least so many instructions; 0 for no exchange
  int least_rows;      // the fewest rows in a CPU's tile, unless its scratch would be huge
  bool is_transposed;  // a CPU's vectors do not lie along memory, so its fields pass through columns of scratch
  bool unrolls_start;  // the steps that only fill the windows are unrolled
  bool reloads;        // an input is loaded again for each plane that reads it, and gets no window
  bool recomputes;     // no node gets storage; this is the baseline for timings
  bool is_staged;      // fields are loaded and stored through buffers, in the order of memory
  bool fits;           // the shape suits the stencils, and the buffers fit in shared memory

  // By node.
  enum storage *storage;
  unsigned *varies; // a bit for each axis along which the node varies; a broadcast adds none
  int *home;        // the pass that computes a scan, a kept node, or an OP_END that a pass takes on its way; else 0
  bool *is_costly;  // in a CPU's lines: the node is worth a window if several steps read it. NULL in other plans
  bool *has_plane;  // in a CPU's lines: the node is computed once for each point of a tile, into a plane of scratch
  int buffer_count; // how many nodes have STORAGE_SHARED or STORAGE_STAGED

  LIST(struct stage) stages;
  int *store_stage; // by output: the stage that stores it
};

enum { ALL_AXES = (1 << AXIS_COUNT) - 1 };

// The axis that each thread steps along, or AXIS_COUNT if there is none.
static inline enum axis serial_axis(const struct plan *plan) {
  return plan->along[plan->order[2]].mapping == MAP_SERIAL ? plan->order[2] : AXIS_COUNT;
}

// Whether a thread has a rectangular set of points, as in a sweep or a box, and not a list of slots.
static inline bool has_patches(const struct plan *plan) { return plan->along[plan->order[1]].mapping == MAP_THREADS; }

// Whether a thread block works on whole columns together, so that some values belong to a column and not to a slot.
static inline bool shares_columns(const struct plan *plan) {
  return plan->along[AXIS_Z].mapping == MAP_PIECES || plan->along[AXIS_Z].mapping == MAP_LOOPS;
}

// Whether a CPU sweeps tiles of lines.
static inline bool has_lines(const struct plan *plan) {
  return plan->along[plan->order[0]].mapping == MAP_VECTOR && !shares_columns(plan);
}

// Whether one thread steps through each whole column, as a sweep with scans does.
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

// The index of the stage that opens or closes a loop.
int stage_of(const struct plan *plan, const struct node *loop, enum stage_kind kind);

static inline int direction_of(const struct stage *pass) { return pass->start == SIDE_LOW ? 1 : -1; }

static inline bool varies_along(const struct plan *plan, const struct node *node, enum axis axis) {
  return plan->varies[node->id] >> axis & 1;
}

// How far a node reads its operands along an axis.
static inline int moves_by(const struct plan *plan, const struct node *node, enum axis axis) {
  return varies_along(plan, node, axis) ? offset_along(node, axis) : 0;
}

#endif
