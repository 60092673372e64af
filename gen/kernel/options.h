// The options of a kernel, and the one table of their names and values.
#ifndef TENDRIL_OPTIONS_H
#define TENDRIL_OPTIONS_H

#include "graph/simplify.h"
#include "kernel/pin.h"
#include "kernel/target.h"

enum fuse { FUSE_AUTO, FUSE_ALL, FUSE_NONE };

enum budget { BUDGET_REGISTERS, BUDGET_SPILLS, BUDGET_BYTES, BUDGET_COUNT };
enum { NO_BUDGET = -1 };

// The Fortran standard that a kernel's Fortran function needs.
enum fortran { FORTRAN_AUTO, FORTRAN_2008, FORTRAN_2018 };

struct options {
  char layout[AXIS_COUNT + 1]; // the letters of the axes, the fastest in memory first
  // The axes and dimensions that the layout option names, the fastest first. It is empty if the option names no
  // dimension.
  struct strings order;
  const struct target *target; // from the command line, not from the script
  struct arithmetic arithmetic;
  bool periodic[AXIS_COUNT], has_halo[AXIS_COUNT];
  bool heights_vary; // the heights of the levels differ between columns
  bool is_top_down;  // index 0 along z is the highest level
  bool debug, profile, distributed;
  enum fortran fortran;
  bool differentiates, accumulates;
  struct strings differentiated_by; // the inputs to differentiate by; empty for all that can be
  bool has_precision, has_layout;   // the script or --set gave these options
  bool is_checker;                  // this is the checker that `debug` adds, and not the script's own kernel
  int budget[BUDGET_COUNT];
  enum fuse fuse;
  struct pin pin;
  LIST(struct pin) launch_pins; // a pin for each launch that the planner's cuts leave; may be empty
};

#define DEFAULT_OPTIONS                                                                                                \
  ((struct options){.layout = "zxy", .target = &gpu_target, .budget = {NO_BUDGET, NO_BUDGET, NO_BUDGET}})

// Whether generated code maps its lines to the script's, and marks its calls for profilers.
static inline bool is_traced(const struct options *options) { return options->debug || options->profile; }

static inline enum axis layout_axis(const struct options *options, int place) {
  return (enum axis)(options->layout[place] - 'x');
}

// The layout as --set takes it, such as "zxy" or "g,z,x,y".
const char *layout_text(struct arena *arena, const struct options *options);

// The position of an axis or a dimension in the layout, from 0 for the fastest. A dimension that the layout does not
// name comes last.
int place_in_order(const struct options *options, const char *name);

// Lists an argument's axes and dimensions, the fastest first, and returns their number. AXIS_COUNT + n stands for the
// argument's nth dimension.
int memory_order(const struct options *options, struct format format, int order[AXIS_COUNT + TD_MAX_RANK]);

// The dimensions of an array that are faster in memory than some axis of the grid.
dimension_set interleaved_dimensions(const struct options *options, struct format format);

// Whether z is the fastest axis in memory.
static inline bool levels_are_adjacent(const struct options *options) { return layout_axis(options, 0) == AXIS_Z; }

// Columns stand side by side along the first horizontal axis of the layout, and rows of them along the other.
static inline enum axis column_axis(const struct options *options) {
  return layout_axis(options, levels_are_adjacent(options));
}
static inline enum axis row_axis(const struct options *options) {
  return column_axis(options) == AXIS_X ? AXIS_Y : AXIS_X;
}

// Why an option was refused, and how to mend it. `message` is NULL if the option was accepted.
struct refusal {
  const char *message, *fix;
};

struct strings option_names(struct arena *arena);
bool is_option(const char *name);
struct refusal set_option(struct arena *arena, struct options *options, const char *name, const char *value);

#endif
