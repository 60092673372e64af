// What the files of tendril run share. A file is indexed (x, y, z) over the axes that its field varies along; y, or x
// and y, may be left out of all of them.
#ifndef TENDRIL_RUN_H
#define TENDRIL_RUN_H

#include "cli/cli.h"
#include "cli/npy.h"
#include "exec/problem.h"

struct input_file {
  const char *path;
  struct location location;
  struct npy data;
  const struct argument *argument; // NULL for the grid's z_f
  long long extent[AXIS_COUNT],
      skipped[AXIS_COUNT]; // its points along each axis, and those before the first that is read
};

struct job {
  struct context *context;
  const struct invocation *invocation;
  const struct compiled *kernel;
  struct problem problem;
  LIST(struct input_file) files;
  int left_out;                        // 0, 1 for y, or 2 for x and y
  const char *size_source[AXIS_COUNT]; // what fixed the cells along each axis, or NULL
};

static inline bool is_left_out(int left_out, enum axis axis) {
  return axis == AXIS_Y ? left_out >= 1 : axis == AXIS_X && left_out == 2;
}
static inline bool is_in_file(int left_out, struct location location, enum axis axis) {
  return location.on[axis] != '-' && !is_left_out(left_out, axis);
}

static inline int halo_of(const struct input_file *file, enum axis axis, enum side side) {
  return file->argument ? file->argument->halo[axis][side] : 0;
}

// run_sizes.c: finds the axes that the files leave out, the cells along each axis, and each file's extents.
bool find_sizes(struct job *job);

#endif
