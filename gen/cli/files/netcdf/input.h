// How the variables of a NetCDF file become a kernel's inputs. The functions are grouped by the file that defines them.
#ifndef TENDRIL_NETCDF_INPUT_H
#define TENDRIL_NETCDF_INPUT_H

#include "cli/files/netcdf/dataset.h"
#include "cli/run.h"

// The long_names of coordinates that tendril made up for an output file. When it reads that file, it must not take such
// a coordinate for z_f.
#define POINT_NUMBERS "number of the point"
#define FROM_LEVELS "place of the point, from the levels"

// A binding is an input of the kernel, together with the variable that holds it.
struct binding {
  struct binding *next;
  const char *name;
  struct location location;
  const struct variable *variable;
  struct format format;
  struct file_dimension *along[TD_MAX_AXES]; // the file's dimension for each axis and dimension of the field, or NULL
  int file;                                  // for a field: its index among the job's files
  size_t chunk_bytes;                        // for a field that is stored in chunks: the size of one
  double *scalar;                            // for a scalar: where its value goes
};

struct netcdf_input {
  struct dataset dataset;
  struct binding *bindings;
  struct file_dimension *time;    // NULL if no input has a time axis
  bool lacks[AXIS_COUNT];         // fields vary along the axis, but no variable has a dimension for it
  int direction[AXIS_COUNT];      // the direction in which to store a dimension that the file lacks
  const struct variable *heights; // z_f, even if the kernel does not read it; or NULL
  const struct variable *centers; // what --var z_c names, or NULL
};

// The axis or the dimension of a field that lies along a file's dimension, or -1.
static inline int axis_along(struct file_dimension *const along[TD_MAX_AXES], const struct file_dimension *dimension) {
  int axis = TD_MAX_AXES - 1;
  while (axis >= 0 && along[axis] != dimension)
    axis--;
  return axis;
}

static inline struct stored_axis stored_along(const struct job *job, const struct binding *binding, enum axis axis) {
  return job->files.items[binding->file].storage.along[axis];
}

// input.c: the first binding that has a dimension for the centers ('c') or the faces ('f') of an axis; or NULL.
const struct binding *binding_at(const struct job *job, enum axis axis, char staggering);

// axes.c: gives each dimension its role, and each binding its dimensions.
bool find_axes(struct job *job);

// counterparts.c

// The script's dimension of that name, or NULL.
const struct dimension *script_dimension(const struct job *job, const char *name);

// Finds the file's dimension for each dimension of an input: the one that --dim names, or else the one of the same
// name.
bool bind_counterparts(const struct job *job);

// Does that for the dimensions that only outputs have, and gives them their sizes. Call it after find_axes.
void adopt_counterparts(struct job *job);

// order.c: gives each dimension along the axis its coordinate and its direction.
bool find_direction(struct job *job, enum axis axis);

// places.c

// The position of a dimension's kth point, counted from the west, south or bottom. It is in degrees or metres, or is
// minus the pressure in pascals.
double place_at(const struct file_dimension *dimension, long long k);

// How far rounding may have moved a value of this size.
double rounding_of(const struct variable *variable, double size);

// Finds from their coordinates which faces of the cells of `centers` the dimension `faces` has.
enum faces faces_between(const struct file_dimension *centers, const struct file_dimension *faces);

// Finds longitudes that repeat, and which side of its cell each face is on. Warns of inputs that are not where the
// script says.
void find_places(struct job *job, enum axis axis);

// Takes the spacing and the origin along x or y from a coordinate, unless they are given. Call it after find_sizes.
bool measure_axis(struct job *job, enum axis axis, double *spacing, double *origin);

// heights.c: gives the problem the heights that z_f lacks. z_f may be NULL.
bool find_heights(struct job *job, double *z_f);

#endif
