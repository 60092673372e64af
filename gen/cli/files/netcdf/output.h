// How a kernel's outputs become the variables of a NetCDF file. The functions are grouped by the file that defines
// them.
#ifndef TENDRIL_NETCDF_OUTPUT_H
#define TENDRIL_NETCDF_OUTPUT_H

#include "cli/files/netcdf/input.h"

struct output_variable {
  const struct job *job;
  const struct argument *argument;
  const struct binding *model; // the input whose layout it follows, or NULL
  LIST(struct file_dimension *) dimensions;
  struct file_dimension *along[TD_MAX_AXES]; // as in a binding
  struct stored_array storage;
  int id;
};

enum { MOST_ADDED = 2 * AXIS_COUNT };

struct netcdf_output {
  int id;
  bool is_open;
  struct file_dimension added[MOST_ADDED]; // new dimensions for each axis's centers and faces; unnamed until used
  // The file's dimension for each of the script's, once an output has it.
  struct file_dimension *counterparts[TD_MAX_DIMENSIONS];
  struct file_dimension *time; // the input's time dimension, or NULL
  LIST(struct output_variable) variables;
};

// layout.c: gives each output its dimensions.
bool lay_out_outputs(struct job *job);

// coordinates.c: these return libnetcdf's status.

// Defines the variable, and any of its dimensions that are not yet defined.
int define_variable(const struct job *job, const char *name, int type, int rank,
                    struct file_dimension *const *dimensions, int *id);

// Writes the input's coordinates and global attributes, and coordinates for the new dimensions.
int write_coordinates(const struct job *job);

// Gives an output the attributes that tie it to its coordinates. An output that is updated in place also keeps its
// input's units and names.
int describe_output(const struct job *job, const struct output_variable *variable);

// Whether a dimension that no input has is stored from its high end.
static inline bool is_written_backward(const struct job *job, enum axis axis) {
  return job->netcdf ? job->netcdf->direction[axis] < 0 : axis == AXIS_Z && job->kernel->options.is_top_down;
}

#endif
