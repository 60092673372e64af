// The machines that plans are made for: their limits, and the costs from which gen/plan/price.c estimates a time.
#ifndef TENDRIL_TARGET_H
#define TENDRIL_TARGET_H

#include <stdbool.h>

enum language { LANGUAGE_CUDA, LANGUAGE_C };

// The registers that a thread is estimated to take: a fixed number, `thread`, and so many for each thing that its tally
// counts. `branch` and `work` multiply the square roots of their counts.
struct register_costs {
  double thread, held, live, offset, access, branch, work;
  double in_turn; // the fraction of the short-lived registers that the planes of one step can share
};

// The costs of a thread of the schedule `columns`, which has one piece of a column.
struct piece_costs {
  struct register_costs registers;
  // `solver` is the extra registers for each slot of a solve. `needed` is the fraction of the estimated registers that
  // the thread cannot do without.
  double solver, needed;
  double thread;                // starting the thread
  double access, fetch, buffer; // a load or a store: direct, staged, and in shared memory
  double solve, sum, turn;      // each slot of a solve; each piece of a column sum or extreme; each piece of a scan
  double turns_in_warp;         // the most turns that a warp takes at a scan, as it has several pieces of a column

  // Fractions that are added to the time of memory traffic. `staged` and `strided` grow with the size of a piece, for
  // fields that are staged and fields that are not. `beside` is for each number that is loaded from another column.
  double staged, strided, beside;

  // How long a warp waits, in this order: for loads; for each instruction that it issues; for each piece of a solve, of
  // a sum and of a scan; and for each instruction of a scan's arithmetic.
  double memory_wait, issue_wait, solve_wait, sum_wait, turn_wait, scan_wait;
};

// What gen/plan/price.c charges. The unit is an issue slot, which is the time of one instruction in one lane. The
// numbers are fitted to timings, so each also covers the work that comes with it, such as the address of a load.
struct costs {
  double byte;                        // the issue slots that pass while memory moves one byte
  double operation, double_operation; // an instruction that planned_cost counts, in f32 and in f64
  double branch, double_select;       // extra for a division, a root or a function; and for a choice in f64
  double spill, deep_spill;           // for each spilled register, and for the square of their number
  double addend, total;               // adding a point to a domain total, and handing in a thread's total

  // The remaining costs, except `pieces`, are for the threads of a sweep or a box.
  double access, box_access;          // a load or a store, in a sweep and in a box
  double wrapped_offset, halo_offset; // factors on the cost of an offset, where the plane is periodic or has a halo
  double offset, squeezed_offset;     // each offset in the plane, at each step; and extra if no register holds it
  double line;                        // extra for each cache line that a warp's load or store touches
  double prefetch, loop;              // at each step: the prefetch of one field, and the loop itself
  double exchange, shuffle;           // a value from another thread, through shared memory or within a warp
  double move;                        // moving one register of a window
  double thread, once, early;         // starting the thread; an instruction outside its steps; one that fills a window
  double long_step;                   // the fraction of extra work in a step that is too long for the instruction cache
  double uneven;                      // the fraction of extra work where vectors of four numbers lie along z
  double ragged;                      // the fraction that is wasted where blocks cut columns into runs of single floats

  // Fractions that are added to the time of memory traffic.
  double in_flight, prefetched; // for a cache that is full of bytes on their way, and of prefetched bytes
  double sweep;                 // for any sweep, since its blocks drift apart in memory
  double step, narrow;          // for a sweep that takes one plane at a time, and for one whose loads are narrow
  double refill;                // for the planes that a stretch along z loads again
  double level_drift, drift;    // for a long stretch along z, and along another axis
  double turntable;             // for a sweep whose fields are staged
  double misaligned;            // where thread blocks overlap, for a block whose row is one cache line
  double reload;                // the fraction of a number's traffic that is added when a sweep loads it again

  // How long a warp waits, in issue slots.
  double memory_wait, cache_wait;     // for the loads of a step, from memory and from the cache
  double load_wait, box_load_wait;    // for each load that a sweep, or a box, issues late
  double barrier_wait, lockstep_wait; // for each thread of the block: at a barrier, and for a load between barriers
  double start_wait;                  // at the warp's start
  double issue_wait, double_wait;     // for each instruction that it issues, and extra in f64
  double lone_wait;                   // extra for each instruction, if the thread has no other point to work on

  // Three estimates of a thread's registers: what the assembler takes if it spreads out the loads of a step, what it
  // takes if it issues them together, and what it cannot do without.
  struct register_costs spread, together, needed;

  struct piece_costs pieces;
};

struct target {
  enum language language;
  const char *extension; // the file extension of generated code

  // A GPU runs blocks of threads, each of which branches by itself. A CPU runs loops that must vectorise.
  bool has_blocks;
  int lanes;                    // the threads in a warp
  int most_threads;             // the most threads in a block
  int shared_bytes;             // the most shared memory that a block may declare
  int most_shared_bytes;        // the most shared memory that a block may ask for at its launch
  int parameter_bytes;          // the most bytes in a launch's parameters; 0 for no limit
  int registers;                // the most registers of one thread
  int multiprocessor_registers; // the registers that all the threads of a multiprocessor share
  int busy_threads;             // the fewest threads that keep a multiprocessor busy
  int widest_load, line_bytes;  // the bytes of the widest vector load, and of a cache line
  int schedulers_lanes;         // the lanes that a multiprocessor issues to at a time
  int cache_share;              // the bytes of the second-level cache that hold data for one multiprocessor
  double slot_picoseconds;      // the time of one issue slot, when all lanes of the machine are busy
  double launch_picoseconds;    // the fixed time of a launch
  struct costs costs;
};

// The GPU has an H100's costs and its most shared memory. Its other limits hold for every GPU that CUDA 13 supports.
extern const struct target gpu_target, cpu_target;

#endif
