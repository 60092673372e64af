// `struct compiled` holds all that the generator knows about one kernel. A kernel of several launches has one more such
// struct for each launch, and those are called its parts.
#ifndef TENDRIL_GEN_KERNEL_H
#define TENDRIL_GEN_KERNEL_H

#include "graph/causes.h"
#include "kernel/decisions.h"
#include "kernel/derivative_set.h"
#include "kernel/distribution.h"
#include "lower/program.h"
#include "lower/statements.h"

// A temporary field, which carries a value from one launch to later ones.
struct temporary {
  const char *name;
  struct location location;
  struct format format;
  int part, argument; // the launch that writes it, and its index among that launch's arguments
  int array;          // the index of the first temporary that uses the same memory
};

// A plan that was priced, but not taken.
struct rival {
  struct pin pin;
  double time; // the estimate, as in struct price
};

struct rivals {
  struct rival *items;
  int count, capacity;
};

struct compiled {
  const char *name;
  const struct site *site;
  struct options options;
  struct graph written;  // the graph as the script wrote it, for the reference interpreter
  struct graph graph;    // the simplified graph
  struct graph resolved; // a launch's graph after resolve_indices, without dimensions
  int copies;            // how many indices a thread takes together: of the outputs, or else of a fold
  struct walls walls;
  struct interface interface;
  const struct distribution *distribution; // NULL without the option `distributed`
  const struct derivative_set *set;        // the derivative set that the kernel belongs to, or NULL
  enum set_role role;                      // the kernel's role in that set

  // A kernel of one launch has a plan, a program and code. A kernel of several launches has parts, each with its own.
  struct plan plan;
  struct program program;
  const struct workload *workload; // the work in the program, once the plan is final; see keep_workload
  struct code code;
  struct rivals rivals; // the best plan of each other mapping, the cheapest first
  LIST(struct compiled) parts;
  LIST(struct temporary) temporaries;
  const char *split_reason;
  // The estimated time of the choice that lost, divided by that of the choice that won. The two choices are a single
  // launch and the best cuts. 0 if the loser was not priced.
  double rival_ratio;
  const char *whole_name;  // for a part: the name of the kernel that it belongs to
  const char *public_name; // for a kernel that the host does not call: the name of the kernel that it serves
  struct strings formula;  // the lines of the statement that declares it, if that declares no other

  const struct frozen_plan *frozen; // the plan that the planner must follow, or NULL
  const char *misfit;               // why the kernel could not have that plan, or NULL
  struct decisions decisions;       // the plan that it has
  const struct compiled *unplanned; // the kernel before it was planned

  // These two members are for a part. Along an axis with a halo, the part's grid is `growth` cells larger on each side
  // than the kernel's. The halos of the part's arguments are counted from the edge of that larger grid. So a field that
  // does not reach the edge has a negative halo, and loads must keep within it.
  const struct interface *whole; // the interface of the whole kernel
  int growth[AXIS_COUNT][2];

  // With the option `debug`, a call runs both the checker and the runner. The rest of this struct describes the runner.
  struct compiled *checker, *runner;
  struct causes causes;
};

// The name by which the host and the script know the kernel that this one is, or serves.
static inline const char *public_name_of(const struct compiled *kernel) {
  return kernel->public_name ? kernel->public_name : kernel->name;
}

// The first launch of a kernel. A kernel of one launch is its own first launch.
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

// Whether the stores of an output along an axis must keep out of a td_window's margin. A temporary field is stored in
// the margin too.
static inline bool is_masked(const struct compiled *kernel, const struct output *output, enum axis axis) {
  return kernel->distribution && axis != AXIS_Z && kernel->distribution->is_masked[axis] &&
         output->node->location.on[axis] != '-' && !is_temporary(kernel, output->name);
}

// The halo along an axis that is enough for all of a kernel's fields, or -1 if no grid calls for a halo there.
static inline int needed_halo(const struct compiled *kernel, enum axis axis) {
  return kernel->graph.has_halo[axis] ? widest_halo(kernel->whole ? kernel->whole : &kernel->interface, axis)
         : kernel->distribution && axis != AXIS_Z ? kernel->distribution->margin[axis]
                                                  : -1;
}

#endif
