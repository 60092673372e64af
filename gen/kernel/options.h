// The options of a kernel, and the one table of their names and values.
#ifndef TENDRIL_OPTIONS_H
#define TENDRIL_OPTIONS_H

#include "graph/simplify.h"
#include "kernel/pin.h"
#include "kernel/target.h"

enum fuse { FUSE_AUTO, FUSE_ALL, FUSE_NONE };

enum budget { BUDGET_REGISTERS, BUDGET_SPILLS, BUDGET_BYTES, BUDGET_COUNT };
enum { NO_BUDGET = -1 };

// The standard of a kernel's Fortran function.
enum fortran { FORTRAN_AUTO, FORTRAN_2008, FORTRAN_2018 };

struct options {
  char layout[AXIS_COUNT + 1]; // the axes from the unit-stride one
  struct strings order; // those and the dimensions that the option names, from the fastest; empty if it names none
  const struct target *target; // from the command line, not from the script
  struct arithmetic arithmetic;
  bool periodic[AXIS_COUNT], has_halo[AXIS_COUNT];
  bool heights_vary; // between columns
  bool is_top_down;  // index 0 along z is the highest level
  bool debug, profile, distributed;
  enum fortran fortran;
  bool differentiates, accumulates;
  struct strings differentiated_by; // the names of inputs; none for all that can be
  bool has_precision, has_layout;   // the script or --set chose them
  bool is_checker;                  // this is the checker that debug adds, and not the script's own kernel
  int budget[BUDGET_COUNT];
  enum fuse fuse;
  struct pin pin;
  LIST(struct pin) launch_pins; // one for each launch of the planner's cuts, or none
};

#define DEFAULT_OPTIONS                                                                                                \
  ((struct options){.layout = "zxy", .target = &gpu_target, .budget = {NO_BUDGET, NO_BUDGET, NO_BUDGET}})

// Whether generated code maps its lines to the script's, and marks its calls for profilers.
static inline bool is_traced(const struct options *options) { return options->debug || options->profile; }

static inline enum axis layout_axis(const struct options *options, int place) {
  return (enum axis)(options->layout[place] - 'x');
}

// As --set takes it: "zxy", or "g,z,x,y".
const char *layout_text(struct arena *arena, const struct options *options);

// Of an axis or a dimension, by its name. A dimension that the layout does not name comes after all.
int place_in_order(const struct options *options, const char *name);

// The axes of an argument from the fastest, where AXIS_COUNT + n stands for its nth dimension. Returns how many.
int memory_order(const struct options *options, struct format format, int order[AXIS_COUNT + TD_MAX_RANK]);

// Those of an array's dimensions that are faster than some axis of the grid.
dimension_set interleaved_dimensions(const struct options *options, struct format format);

// Columns stand side by side along the first horizontal axis of the layout, and rows of them along the other.
static inline enum axis column_axis(const struct options *options) {
  return layout_axis(options, options->layout[0] == 'z');
}
static inline enum axis row_axis(const struct options *options) {
  return column_axis(options) == AXIS_X ? AXIS_Y : AXIS_X;
}

// Why something was refused. Without a message, it was not.
struct refusal {
  const char *message, *fix;
};

struct strings option_names(struct arena *arena);
bool is_option(const char *name);
struct refusal set_option(struct arena *arena, struct options *options, const char *name, const char *value);

#endif
