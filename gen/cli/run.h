// The types and functions that the source files of `tendril run` share.
//
// A data file is indexed (x, y, z) over the axes that its field varies along, and then by its dimensions. All the files
// of a run may leave out y, or both x and y. Readers and writers count levels from the ground, whichever way the
// kernel's fields go.
#ifndef TENDRIL_RUN_H
#define TENDRIL_RUN_H

#include "check/problem.h"
#include "cli/cli.h"
#include "cli/files/drafts.h"
#include "cli/files/npy.h"
#include "cli/files/tiles.h"

#define RECIPES "docs/models.md has recipes"

struct job;

// A .npy file, or a variable of a NetCDF file.
struct input_file {
  struct job *job;
  const char *path;
  struct location location;
  const struct argument *argument; // NULL for the grid's heights
  struct npy array;
  struct stored_array storage;
  const char *axis_names[TD_MAX_AXES]; // the file's names for its axes; NULL for an axis that it lacks
  int element_size;
  void *source; // the reader's own data
};

// A format that --in can name. Its functions are listed in the order in which they are called. Each returns false after
// an error. A format may leave those that it does not need NULL.
struct reader {
  bool (*open)(struct job *job, const struct script *script);

  // Whether the file has the scalar, so that each record will set its value. Here false is not an error.
  bool (*find_scalar)(struct job *job, const char *name, double *value);

  // Sets the file's source. It may leave that NULL for the grid's z_f, if the heights can come from elsewhere.
  bool (*find_field)(struct job *job, const char *name, struct input_file *file);

  // Finds the records and the sizes.
  bool (*arrange)(struct job *job);

  // Sets the record's scalars and geometry. `heights` has the values of the file of the grid's heights, or is NULL if
  // there is no such file.
  bool (*start_record)(struct job *job, double *heights);

  bool (*load)(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT]);
  void (*close)(struct job *job);
};

// A format that --out can name. It writes to the job's drafts.
struct writer {
  bool (*write_record)(struct job *job, const td_array *fields); // there is a field for each argument
  bool (*close)(struct job *job, bool ok);
};

extern const struct reader folder_reader, netcdf_reader;
extern const struct writer folder_writer, netcdf_writer;

struct job {
  struct context *context;
  const struct invocation *invocation;
  const struct compilation *compilation;
  const struct compiled *kernel;
  const struct loaded *loaded; // NULL until the first call
  const struct reader *reader;
  const struct writer *writer;
  struct problem problem; // of its arguments, only the scalars have values
  LIST(struct input_file) files;
  int left_out;                                 // the axes that the files leave out: 0 for none, 1 for y, 2 for x and y
  const char *size_source[AXIS_COUNT];          // for messages: what fixed the cells along each axis, or NULL
  const char *extent_source[TD_MAX_DIMENSIONS]; // for messages: what fixed the size of each dimension, or NULL
  enum faces faces[AXIS_COUNT];                 // which faces are stored in the files that lack some
  const struct draft *drafts;

  struct netcdf_input *netcdf;          // NULL unless --in is a NetCDF file
  struct netcdf_output *output;         // NULL until a record is written to a NetCDF file
  long long first_record, record_count; // the kernel runs once for each of these records
  long long record;                     // the record that is running
  struct arena record_arena;            // holds that record's outputs and heights
};

static inline bool is_left_out(int left_out, enum axis axis) {
  return axis == AXIS_Y ? left_out >= 1 : axis == AXIS_X && left_out == 2;
}
static inline bool is_in_file(int left_out, struct location location, enum axis axis) {
  return location.on[axis] != '-' && !is_left_out(left_out, axis);
}

static inline struct format format_of(const struct input_file *file) {
  return file->argument ? file->argument->format : (struct format){0};
}

// run.c: reads what --in and --scalar give for a kernel, from the first record.
bool read_problem(struct context *context, const struct invocation *invocation, const struct compilation *compilation,
                  const struct compiled *kernel, struct problem *problem);

// run_sizes.c: finds the axes that the files leave out, the cells along each axis, the sizes of the dimensions, and
// which points each file has.
bool find_sizes(struct job *job);

// run_heights.c: gives the problem these centers and faces. On entry, z_f has only the faces that `known` names, and
// the function fills in the others.
bool place_levels(struct job *job, const char *source, const double *z_c, double *z_f, enum faces known);

// run_slabs.c: computes the record's outputs. `outputs` has an element for each argument.
bool run_in_slabs(struct job *job, const td_array *outputs);

// run_record.c

// Advice for heights that go the other way than the kernel's levels do.
const char *fix_for_order(const struct job *job);

// Whether the kernel would notice if the axis were reversed, or were exchanged for another.
bool is_directed(const struct compiled *kernel, enum axis axis);

// Whether the kernel reads any of the geometry inputs in a list such as "dz_c inv_dz_c".
bool reads_geometry(const struct compiled *kernel, const char *names);

// Calls load_field, and passes the file to `read`. Reports an error if the file has a number that the field cannot
// hold.
bool load_tiles(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT], tile_mover *read);

// Reads the inputs of the slab whose first cell is at `origin` into the fields, and runs the kernel on them.
bool load_and_call(struct job *job, const struct problem *slab, const long long origin[AXIS_COUNT],
                   const td_array *fields);

// Gives the job's problem the geometry and all the inputs of the record, in memory that outlasts the job.
bool read_record(struct job *job);

// Reads the job's record, runs the kernel on it, and writes the outputs.
bool run_record(struct job *job);

#endif
