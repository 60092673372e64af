// The machines that plans are made for.
#ifndef TENDRIL_TARGET_H
#define TENDRIL_TARGET_H

#include <stdbool.h>

enum language { LANGUAGE_CUDA, LANGUAGE_C };

// The registers of a thread: for itself, and for each of what its tally counts. `work` is for the root of that.
struct register_costs {
  double thread, held, live, offset, access, branch, work;
  double in_turn; // the share of those that the planes of one step do not need at the same time
};

// Of a thread that has a piece of a column.
struct piece_costs {
  struct register_costs registers;
  double solver, needed;        // more registers for each slot of a solve; the share of all that it cannot do without
  double thread;                // its start
  double access, fetch, buffer; // a load or a store; the same in the order of memory; and one in shared memory
  double solve, sum, turn;      // each slot of a solve; each piece of a sum or an extreme, and of a scan
  double turns_in_warp;         // that a warp takes at a scan, since it has several pieces of a column

  // Shares that are added to the time of memory: for the size of a piece, where fields are staged and where not; and
  // for each number that is loaded from another column.
  double staged, strided, beside;

  // How long a warp waits: for loads; for each slot that it issues; for each piece of a solve, a sum and a scan; and
  // for each slot of a scan's work.
  double memory_wait, issue_wait, solve_wait, sum_wait, turn_wait, scan_wait;
};

// What gen/plan/price.c charges, in issue slots of one lane. They are fitted to timings, so each also stands for what
// comes with it, such as the address of a load.
struct costs {
  double byte;                        // that passes while memory moves one
  double operation, double_operation; // an instruction that planned_cost counts, in f32 and in f64
  double branch, double_select;       // more, for a division, a root or a function; and for a choice in f64
  double spill, deep_spill;           // for a register that does not fit, and for the square of their number
  double addend, total;               // adding a point to a total, and handing in a thread's

  // The rest are for a thread with patches.
  double access, box_access;          // a load or a store, in a sweep and in a box
  double wrapped_offset, halo_offset; // factors on an offset in the plane, where that is periodic or has a halo
  double offset, squeezed_offset;     // such an offset at each step; and more, if no register holds it
  double line;                        // more, for each line of the cache that a warp touches
  double prefetch, loop;              // of each step
  double exchange, shuffle;           // a value from another thread, through shared memory or within a warp
  double move;                        // a register of a window
  double thread, once, early;         // its start, each instruction before its first step, and each that fills a window
  double long_step; // the share of work that is added in a step too long for the cache of instructions
  double uneven;    // the share of work that is added where vectors of four lie along z
  double ragged;    // the share that is wasted where blocks cut columns into runs of single floats

  // Shares that are added to the time of memory: for a cache full of bytes in flight, and of prefetched ones; for a
  // sweep, whose blocks drift apart in memory; for one that takes a plane at a time, or has narrow loads; for the
  // planes that a stretch along z loads again, for a long one along z and along another axis; and for staging.
  double in_flight, prefetched, sweep, step, narrow, refill, level_drift, drift, turntable;
  double misaligned; // the share that is added where blocks overlap, and a row of one is a single line of the cache
  double reload;     // the share of a number that is added where a sweep loads it again

  // How long a warp waits: for a step's loads, from memory or from the cache; for each that a sweep or a box issues
  // late; at a barrier, and for each load between barriers, for each thread of the block; at its start; and for each
  // slot that it issues, and more in f64, or if it has no other point to work on.
  double memory_wait, cache_wait, load_wait, box_load_wait, barrier_wait, lockstep_wait, start_wait, issue_wait,
      double_wait, lone_wait;

  // What the assembler takes if it spreads the loads of a step out, or issues them together; and cannot do without.
  struct register_costs spread, together, needed;

  struct piece_costs pieces;
};

struct target {
  enum language language;
  const char *extension; // of its source files
  const char *memory;    // the td_memory of its fields

  // A GPU runs blocks of threads, each of which branches by itself. A CPU runs loops that must vectorise.
  bool has_blocks;
  int lanes;                    // the threads of a warp
  int most_threads;             // of a block
  int shared_bytes;             // that a block may declare
  int most_shared_bytes;        // that it may ask for at its launch
  int parameter_bytes;          // of a launch; 0 for no limit
  int registers;                // of a thread
  int multiprocessor_registers; // which all its threads share
  int busy_threads;             // the fewest that keep a multiprocessor busy
  int widest_load, line_bytes;  // in bytes; a line is the caches'
  int schedulers_lanes;         // the lanes that a multiprocessor issues to at a time
  int cache_share;              // the bytes of the second-level cache that hold data for one multiprocessor
  double slot_picoseconds;      // of an issue slot of one lane, when all are busy
  double launch_picoseconds;    // that a launch adds
  struct costs costs;
};

// The GPU has an H100's costs and its most shared memory. Its other limits hold for every GPU that CUDA 13 supports.
extern const struct target gpu_target, cpu_target;

#endif
