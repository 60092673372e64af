// What the files of tendril run share. A file is indexed (x, y, z) over the axes that its field varies along, and
// then by its dimensions; y, or x and y, may be left out of all of them. Readers and writers count levels from the
// ground, whichever way the kernel's fields go.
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
  struct npy array;                // its shape, without values
  struct stored_array storage;
  const char *axis_names[TD_MAX_AXES]; // as the file has them, or NULL for one that it lacks
  int element_size;
  void *source; // the reader's own
};

// A format that --in can name, in the order of the calls. Each returns false after an error. A format leaves out those
// that it has no use for.
struct reader {
  bool (*open)(struct job *job, const struct script *script);

  // Whether each record will set the scalar's value. False is no error.
  bool (*find_scalar)(struct job *job, const char *name, double *value);

  // Sets the file's source, unless it is the grid's z_f and the heights can come from elsewhere.
  bool (*find_field)(struct job *job, const char *name, struct input_file *file);

  // Finds the records and the sizes.
  bool (*arrange)(struct job *job);

  // Sets the scalars and the geometry. `heights` holds the file of the grid's heights, or is NULL if there is none.
  bool (*start_record)(struct job *job, double *heights);

  bool (*load)(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT]);
  void (*close)(struct job *job);
};

// A format that --out can name. It writes to the job's drafts.
struct writer {
  bool (*write_record)(struct job *job, const td_array *fields); // by argument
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
  int left_out;                                 // 0, 1 for y, or 2 for x and y
  const char *size_source[AXIS_COUNT];          // what fixed the cells along each axis, or NULL
  const char *extent_source[TD_MAX_DIMENSIONS]; // the same for each dimension
  enum faces faces[AXIS_COUNT];                 // of the files that do not have them all
  const struct draft *drafts;

  struct netcdf_input *netcdf;          // NULL unless --in is such a file
  struct netcdf_output *output;         // NULL until a record is written to such a file
  long long first_record, record_count; // the kernel runs once for each
  long long record;                     // the one that is running
  struct arena record_arena;            // holds its outputs and heights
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

// run_heights.c: gives the problem these centers and faces. Of the faces, only those that are `known` are set so far.
bool place_levels(struct job *job, const char *source, const double *z_c, double *z_f, enum faces known);

// run_slabs.c: computes the record's outputs, which are by argument.
bool run_in_slabs(struct job *job, const td_array *outputs);

// run_record.c

// What to do about heights that go the other way than the kernel's levels.
const char *fix_for_order(const struct job *job);

// Whether the kernel would notice if the axis were reversed, or were exchanged for another.
bool is_directed(const struct compiled *kernel, enum axis axis);

// Whether it reads any of a list of parts of the geometry, such as "dz_c inv_dz_c".
bool reads_geometry(const struct compiled *kernel, const char *names);

// As load_field, with the file as the mover's own. Reports a number that the field cannot hold.
bool load_tiles(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT], tile_mover *read);

// Reads the inputs of the slab whose first cell is at `origin` into the fields, and runs the kernel on them.
bool load_and_call(struct job *job, const struct problem *slab, const long long origin[AXIS_COUNT],
                   const td_array *fields);

// Gives the job's problem the geometry and all the inputs of the record, in memory that outlasts the job.
bool read_record(struct job *job);

// Reads the job's record, runs the kernel on it, and writes the outputs.
bool run_record(struct job *job);

#endif
