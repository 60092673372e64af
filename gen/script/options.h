// The options of a kernel, and the one table of their names and values.
#ifndef TENDRIL_OPTIONS_H
#define TENDRIL_OPTIONS_H

#include "graph/simplify.h"

enum schedule { SCHEDULE_AUTO, SCHEDULE_TILE, SCHEDULE_INLINE };

// All zeros is the default of each.
struct options {
  struct arithmetic arithmetic;
  bool periodic[AXIS_COUNT];
  enum schedule schedule;
  int threads, slots; // of a block and of a thread; 0 leaves them to the planner
};

// Why something was refused. Without a message, it was not.
struct refusal {
  const char *message, *fix;
};

struct strings option_names(struct arena *arena);
bool is_option(const char *name);
struct refusal set_option(struct arena *arena, struct options *options, const char *name, const char *value);

#endif
