// What a kernel looks like to its caller: its arguments, and what it asks of the grid.
#ifndef TENDRIL_INTERFACE_H
#define TENDRIL_INTERFACE_H

#include "graph/walls.h"

#include <tendril/kernel.h>

enum { MAX_ARGUMENTS = 1000 };

struct argument {
  const char *name;
  struct location location;
  td_role role;
  int output;              // its index among the graph's outputs, or -1
  int halo[AXIS_COUNT][2]; // the points that are read beyond each side; kernel.h says why it may be negative
  struct format format;    // its element type and all its dimensions
  const double *range;     // as in struct input
};

static inline bool is_read(const struct argument *argument) { return argument->role != TD_OUTPUT; }
static inline bool is_written(const struct argument *argument) { return argument->output >= 0; }

struct interface {
  LIST(struct argument) arguments;     // the inputs and then the outputs, each sorted by name
  LIST(const struct input *) geometry; // the geometry inputs that are read, sorted by name
  dimension_set dimensions;            // the dimensions of the outputs
  struct location domain;              // a location that covers the points of every output
  bool is_shifted[AXIS_COUNT];         // some node is read at another point along the axis
  bool has_axis[AXIS_COUNT];           // some node varies along the axis
  const char *moved_in_place;          // a field that is updated in place but read at other levels, or NULL
  int totals;                          // how many outputs are reductions over the domain
  char topology[AXIS_COUNT + 1];       // as in td_kernel
  unsigned uses;                       // as in td_kernel
};

// Takes the simplified graph. Refuses an in-place field that is read in another column than the one being written,
// and an output with the name of a spacing that is read.
bool describe_interface(struct context *context, const struct graph *graph, const struct walls *walls,
                        struct interface *interface);

// The dimensions that some node has, or whose size some node gives.
dimension_set find_used_dimensions(const struct graph *graph);

// Refuses a dimension whose size neither the script nor an argument gives, or that has more indices than f32 can count
// in an f32 kernel.
bool check_sizes(struct context *context, const struct graph *graph, const struct interface *interface);

int widest_halo(const struct interface *interface, enum axis axis);

const struct argument *find_argument(const struct interface *interface, const char *name);

#endif
