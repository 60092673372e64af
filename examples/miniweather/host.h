// The host of miniweather.lua, by source file. A function that returns false has said why on stderr.
#ifndef MINIWEATHER_HOST_H
#define MINIWEATHER_HOST_H

#include <stdbool.h>
#include <tendril/tendril.h>

enum { WIDTH = 20000, HEIGHT = 10000 };        // of the domain, in metres
enum { LEAST_CELLS = 4, MOST_CELLS = 100000 }; // along each axis

// options.c: the command line

struct bubble {
  double amplitude;             // K
  double z, x_radius, z_radius; // m
};

struct scenario {
  const char *name;
  int bubble_count;
  struct bubble bubbles[2];
};

enum output { NETCDF, PNG, NPY, OUTPUT_COUNT };

struct options {
  const struct scenario *scenario;
  int nx, nz, steps, frames;
  double dt, end_time;             // s; the last step is cut to end on time
  const char *paths[OUTPUT_COUNT]; // NULL where none is wanted
  bool wants_help;
};

bool options_parse(struct options *options, int argc, char **argv);
void options_print_help(void);

// ranks.c: MPI, or else the one process

void ranks_start(void);
void ranks_stop(void);
int ranks_count(void);
bool ranks_is_first(void);
bool ranks_agree(bool ok); // whether `ok` is true on all ranks
td_status ranks_create_grid(td_grid **grid, const td_grid_spec *whole);

// On the first rank, which speaks for all, prints a line to stderr. Returns false.
bool fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// model.c: the fields and the calls of the kernels. Every rank makes each call, and all get the same status.

enum { RHO, RHO_U, RHO_W, RHO_THETA, COMPONENT_COUNT }; // the state
enum { DENSITY, U, W, THETA, DIAGNOSTIC_COUNT };        // the first and last are departures from the background
enum { D_C, D_F, P_F, BEYOND1, BEYOND2, MASS, ENERGY, OTHER_COUNT };
enum { STAGE_COUNT = 3 };

struct totals {
  double mass, energy;
};

struct model {
  int nx, nz, steps;
  double dt;
  td_device_info device;
  td_grid *grid;
  td_stream stream;
  td_field states[STAGE_COUNT][COMPONENT_COUNT]; // what each stage reads; the first is the state between sweeps
  td_field others[OTHER_COUNT];
  td_graph *whole_steps[2]; // of dt: x first, and z first
};

// Destroy the model even if creating it failed.
td_status model_create(struct model *model, const struct options *options);
void model_destroy(struct model *model);

// This may only start the step. model_wait returns when all have ended.
td_status model_step(struct model *model, double dt);
td_status model_wait(const struct model *model);

td_status model_totals(const struct model *model, struct totals *sums);

// These fill values[field][k][i] on the first rank. The others pass NULL.
td_status model_gather_state(const struct model *model, double *values);
td_status model_gather_diagnostics(const struct model *model, double *values);

// drafts.c: outputs are written under temporary names, and get their own names only when all are complete

// Makes an empty draft for each path. An interrupt removes them.
bool drafts_create(const char *const paths[OUTPUT_COUNT]);
const char *draft_path(enum output output);
bool drafts_publish(void);
void drafts_remove(void);

// Says that an output cannot be written, and returns false.
bool draft_fail(enum output output, const char *reason);

// frames.c, picture.c and npy.c: NetCDF, PNG and NumPy. Each writes to its draft.

extern const bool has_netcdf, has_png;

bool frames_start(const struct options *options);
bool frames_add(double time, const double *diagnostics, struct totals sums);
bool frames_finish(void);

// `scale` is the departure that has the brightest colour.
bool picture_draw(const double *theta, int nx, int nz, double *scale);

bool npy_save(const double *state, int nx, int nz);

#endif
