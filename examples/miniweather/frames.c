// Writes frames of the diagnostics to a NetCDF file, along its unlimited dimension.
#include "host.h"

#ifdef HAVE_NETCDF
#include <netcdf.h>
#include <string.h>

const bool has_netcdf = true;

enum { TIME, Z, X, AXIS_COUNT };

struct description {
  const char *name, *units, *long_name;
};

static const struct description axes[AXIS_COUNT] = {
    [TIME] = {"time", "s", "time since the start"},
    [Z] = {"z", "m", "height"},
    [X] = {"x", "m", "distance"},
};

static const struct description diagnostics[DIAGNOSTIC_COUNT] = {
    [DENSITY] = {"rho", "kg m-3", "density perturbation"},
    [U] = {"u", "m s-1", "horizontal wind"},
    [W] = {"w", "m s-1", "vertical wind"},
    [THETA] = {"theta", "K", "potential temperature perturbation"},
};

static struct {
  int id, axes[AXIS_COUNT], diagnostics[DIAGNOSTIC_COUNT], mass, energy;
  size_t extents[AXIS_COUNT], frames;
  int status; // the first failure; later ones are ignored
} file;

static void note(int status) { file.status = file.status == NC_NOERR ? status : file.status; }

static bool is_well(void) { return file.status == NC_NOERR || draft_fail(NETCDF, nc_strerror(file.status)); }

static void put_text(int variable, const char *name, const char *text) {
  note(nc_put_att_text(file.id, variable, name, strlen(text), text));
}

static int define(struct description description, int rank, const int *dimensions) {
  int variable = 0;
  note(nc_def_var(file.id, description.name, NC_DOUBLE, rank, dimensions, &variable));
  put_text(variable, "units", description.units);
  put_text(variable, "long_name", description.long_name);
  return variable;
}

static void put_centers(int axis, double length) {
  for (size_t n = 0; n < file.extents[axis]; n++) {
    const double center = ((double)n + 0.5) * (length / (double)file.extents[axis]);
    note(nc_put_var1_double(file.id, file.axes[axis], &n, &center));
  }
}

bool frames_start(const struct options *options) {
  int dimensions[AXIS_COUNT], old_fill;
  file.extents[TIME] = 1, file.extents[Z] = (size_t)options->nz, file.extents[X] = (size_t)options->nx;
  note(nc_create(draft_path(NETCDF), NC_CLOBBER | NC_64BIT_OFFSET, &file.id));
  if (!is_well())
    return false;
  note(nc_set_fill(file.id, NC_NOFILL, &old_fill));
  for (int axis = 0; axis < AXIS_COUNT; axis++) {
    note(nc_def_dim(file.id, axes[axis].name, axis == TIME ? NC_UNLIMITED : file.extents[axis], &dimensions[axis]));
    file.axes[axis] = define(axes[axis], 1, &dimensions[axis]);
  }
  put_text(file.axes[X], "axis", "X");
  put_text(file.axes[Z], "axis", "Z");
  put_text(file.axes[Z], "positive", "up");
  for (int n = 0; n < DIAGNOSTIC_COUNT; n++)
    file.diagnostics[n] = define(diagnostics[n], AXIS_COUNT, dimensions);
  file.mass = define((struct description){"mass", "kg m-1", "total mass"}, 1, &dimensions[TIME]);
  file.energy = define((struct description){"energy", "J m-1", "miniWeather's total energy"}, 1, &dimensions[TIME]);
  put_text(NC_GLOBAL, "source", "tendril's miniWeather");
  put_text(NC_GLOBAL, "case", options->scenario->name);
  note(nc_enddef(file.id));
  put_centers(X, WIDTH);
  put_centers(Z, HEIGHT);
  return is_well();
}

bool frames_add(double time, const double *values, struct totals sums) {
  const size_t start[AXIS_COUNT] = {[TIME] = file.frames++}, cells = file.extents[Z] * file.extents[X];
  note(nc_put_var1_double(file.id, file.axes[TIME], start, &time));
  for (int n = 0; n < DIAGNOSTIC_COUNT; n++)
    note(nc_put_vara_double(file.id, file.diagnostics[n], start, file.extents, values + n * cells));
  note(nc_put_var1_double(file.id, file.mass, start, &sums.mass));
  note(nc_put_var1_double(file.id, file.energy, start, &sums.energy));
  return is_well();
}

bool frames_finish(void) {
  note(nc_close(file.id));
  return is_well();
}
#else
const bool has_netcdf = false;

bool frames_finish(void) { return draft_fail(NETCDF, "this program was built without libnetcdf"); }

bool frames_start(const struct options *options) {
  (void)options;
  return frames_finish();
}

bool frames_add(double time, const double *values, struct totals sums) {
  (void)time, (void)values, (void)sums;
  return frames_finish();
}
#endif
