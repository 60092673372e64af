// Everything known about one kernel.
#ifndef TENDRIL_GEN_KERNEL_H
#define TENDRIL_GEN_KERNEL_H

#include "graph/causes.h"
#include "kernel/derivative_set.h"
#include "kernel/distribution.h"
#include "lower/program.h"
#include "lower/statements.h"

// A field that passes from one part to later ones.
struct temporary {
  const char *name;
  struct location location;
  struct format format;
  int part, argument; // the first writes it, as the second
  int array;          // the first temporary that has the same memory
};

// A plan that was priced, but not taken.
struct rival {
  struct pin pin;
  double time; // as a price's
};

struct rivals {
  struct rival *items;
  int count, capacity;
};

struct compiled {
  const char *name;
  const struct site *site;
  struct options options;
  struct graph written;  // as the script wrote it, for the reference interpreter
  struct graph graph;    // simplified
  struct graph resolved; // of a launch: without dimensions
  int copies;            // the indices that a thread takes together: of the outputs, or else of a fold
  struct walls walls;
  struct interface interface;
  const struct distribution *distribution; // NULL without that option
  const struct derivative_set *set;        // that it belongs to, or NULL
  enum set_role role;                      // in that

  // One launch has a plan, its values, and their statements. Several are parts, each of which is one launch.
  struct plan plan;
  struct program program;
  struct code code;
  struct rivals rivals; // the best of each other mapping, from the cheapest
  LIST(struct compiled) parts;
  LIST(struct temporary) temporaries;
  const char *split_reason;
  double rival_ratio;      // how much longer one launch would take, or the best cut if it is one; 0 if none was priced
  const char *whole_name;  // of a part: the kernel that it belongs to
  const char *public_name; // of one that no host calls: the kernel that it serves
  struct strings formula;  // the script's lines

  // Of a part. Along an axis with a halo, its grid is so many cells larger on each side than the kernel's. The halos of
  // its arguments count from there, so one is negative where a field stops short, and loads must keep within that.
  const struct interface *whole; // the kernel's
  int growth[AXIS_COUNT][2];

  // With the debug option, a call runs these two. The rest of this struct then describes the second.
  struct compiled *checker, *runner;
  struct causes causes;
};

// The launch that is all of a kernel, or its first.
static inline const struct compiled *first_launch(const struct compiled *kernel) {
  return kernel->parts.count ? &kernel->parts.items[0] : kernel;
}

static inline int launch_count(const struct compiled *kernel) { return max_int(kernel->parts.count, 1); }

// Whether one launch covers all the indices of its outputs. Otherwise the launcher takes them in turn.
static inline bool deals_indices(const struct compiled *launch) {
  return launch->interface.dimensions && launch->options.target->has_blocks && !launch->interface.totals;
}

static inline int output_copies(const struct compiled *launch) { return deals_indices(launch) ? launch->copies : 1; }

static inline bool is_temporary(const struct compiled *launch, const char *field) {
  return launch->whole && !find_argument(launch->whole, field);
}

// Whether its stores along an axis keep to the window's own points. A temporary fills the whole window.
static inline bool is_masked(const struct compiled *kernel, const struct output *output, enum axis axis) {
  return kernel->distribution && axis != AXIS_Z && kernel->distribution->is_masked[axis] &&
         output->node->location.on[axis] != '-' && !is_temporary(kernel, output->name);
}

// The halo that is enough for all its fields, or -1 if no grid calls for one along that axis.
static inline int needed_halo(const struct compiled *kernel, enum axis axis) {
  return kernel->graph.has_halo[axis] ? widest_halo(kernel->whole ? kernel->whole : &kernel->interface, axis)
         : kernel->distribution && axis != AXIS_Z ? kernel->distribution->margin[axis]
                                                  : -1;
}

#endif
