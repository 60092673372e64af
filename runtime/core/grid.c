// Grids: sizes, topology, and the vertical geometry in both precisions.
#include "ranks/ranks.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// A grid's vertical profiles share one allocation, which holds them all as doubles and then all as floats. Each profile
// is aligned to 16 bytes, and has room for nz + 1 values, with a halo before them and slack after them. A launch on a
// grown grid may load values that lie farther out, without using them, so the allocation has a margin at each end.
enum { MARGIN = TD_MOST_GROWTH };

struct td_sharers {
  atomic_int count;
};

static size_t profile_length(const td_grid *grid) {
  return TD_PROFILE_HALO + ((size_t)grid->cells[2] + TD_PROFILE_SLACK) / 4 * 4 + 4;
}
static size_t profile_values(const td_grid *grid) { return TD_PROFILE_COUNT * profile_length(grid); }

static double *first_profile(const td_grid *grid, td_memory memory) {
  return (double *)grid->profiles[memory] + MARGIN;
}

static td_status allocate_profiles(td_grid *grid, size_t bytes, td_memory memory) {
  const td_status status = td_allocate(&grid->profiles[memory], bytes, memory);
  for (size_t profile = 0; profile < TD_PROFILE_COUNT && status == TD_OK; profile++) {
    const double *doubles = first_profile(grid, memory);
    const float *floats = (const float *)(doubles + profile_values(grid));
    const size_t first = profile * profile_length(grid) + TD_PROFILE_HALO;
    grid->profile[memory][TD_F64][profile] = doubles + first;
    grid->profile[memory][TD_F32][profile] = floats + first;
  }
  return status;
}

int64_t td_grid_points(const td_grid *grid, int axis, char letter) {
  if (letter == '-')
    return 1;
  return grid->cells[axis] + (letter == 'f' && grid->topology[axis] != TD_PERIODIC && !grid->lacks_last_face[axis]);
}

int td_cells_beyond(const td_grid *grid, int axis, int side) {
  const int others = grid->window.whole[axis] - (int)grid->cells[axis], before = grid->window.first[axis];
  return others && grid->topology[axis] == TD_PERIODIC ? INT_MAX : side ? others - before : before;
}

void td_keep_cells(td_grid *grid, int axis, int64_t first, int64_t cells) {
  grid->cells[axis] = cells;
  grid->window.first[axis] = (int)first;
  grid->lacks_last_face[axis] = grid->topology[axis] != TD_PERIODIC && td_cells_beyond(grid, axis, 1);
}

td_grid td_grid_grown(const td_grid *grid, const int growth[3][2]) {
  td_grid grown = *grid;
  for (int axis = 0; axis < 3; axis++)
    grown.cells[axis] += growth[axis][0] + growth[axis][1];
  for (int axis = 0; axis < 2; axis++) {
    grown.window.begin[axis] += growth[axis][0];
    grown.window.end[axis] += grid->window.end[axis] < INT_MAX ? growth[axis][0] : 0;
  }
  for (td_memory memory = 0; memory < 2 && growth[2][0]; memory++)
    for (td_precision precision = 0; precision < 2 && grid->profiles[memory]; precision++)
      for (int n = 0; n < TD_PROFILE_COUNT; n++)
        grown.profile[memory][precision][n] =
            (const char *)grid->profile[memory][precision][n] - (size_t)growth[2][0] * td_element_size(precision);
  return grown;
}

static td_status check_heights(const double *z_f, int64_t nz) {
  const bool falls = z_f[nz] < z_f[0];
  for (int64_t f = 0; f <= nz; f++) {
    if (!isfinite(z_f[f]))
      return td_fail(TD_ERROR_ARGUMENT, "the face heights must be finite, but z_f[%" PRId64 "] is %g", f, z_f[f]);
    if (f > 0 && (falls ? z_f[f] >= z_f[f - 1] : z_f[f] <= z_f[f - 1]))
      return td_fail(TD_ERROR_ARGUMENT,
                     "the face heights must %s, but z_f[%" PRId64 "] = %g follows z_f[%" PRId64 "] = %g",
                     falls ? "decrease throughout, or increase" : "increase", f, z_f[f], f - 1, z_f[f - 1]);
  }
  return TD_OK;
}

static td_status check_spec(const td_grid_spec *spec) {
  const int64_t cells[3] = {spec->nx, spec->ny, spec->nz};
  const td_topology topology[3] = {spec->x, spec->y, spec->z};
  for (int axis = 0; axis < 3; axis++) {
    const int most = axis == 2 ? TD_MAX_LEVELS : TD_MAX_COLUMNS;
    if (cells[axis] < 0 || cells[axis] > most)
      return td_fail(TD_ERROR_ARGUMENT, "n%c is %" PRId64 ", but must be from 0 to %d", "xyz"[axis], cells[axis], most);
    if (topology[axis] != TD_BOUNDED && topology[axis] != TD_PERIODIC && topology[axis] != TD_HALO)
      return td_fail(TD_ERROR_ARGUMENT, "the topology of %c must be TD_BOUNDED, TD_PERIODIC or TD_HALO", "xyz"[axis]);
    if (spec->halo[axis] < 0 || spec->halo[axis] > TD_MAX_LEVELS)
      return td_fail(TD_ERROR_ARGUMENT, "the halo of %c is %d, but must be from 0 to %d", "xyz"[axis],
                     spec -> halo[axis], TD_MAX_LEVELS);
  }
  const char *layout = spec->layout;
  if (layout && (strlen(layout) != 3 || !strchr(layout, 'x') || !strchr(layout, 'y') || !strchr(layout, 'z')))
    return td_fail(TD_ERROR_ARGUMENT, "the layout \"%.16s\" is not an order of x, y and z, such as \"xyz\"", layout);
  if (spec->memory != TD_DEVICE && spec->memory != TD_HOST)
    return td_fail(TD_ERROR_ARGUMENT, "a grid's memory must be TD_DEVICE or TD_HOST");
  if (!isfinite(spec->dx) || !isfinite(spec->dy) || spec->dx < 0 || spec->dy < 0)
    return td_fail(TD_ERROR_ARGUMENT, "dx and dy must be positive and finite, but are %g and %g", spec->dx, spec->dy);
  if (!isfinite(spec->x0) || !isfinite(spec->y0))
    return td_fail(TD_ERROR_ARGUMENT, "x0 and y0 must be finite, but are %g and %g", spec->x0, spec->y0);
  return spec->z_f ? check_heights(spec->z_f, spec->nz) : TD_OK;
}

// Everything is derived in double precision, so that each float is rounded once.
static void derive_profiles(const td_grid *grid, const double *heights, const double *centers) {
  const size_t nz = (size_t)grid->cells[2], length = profile_length(grid);
  double *const start = first_profile(grid, TD_HOST), *const all = start + TD_PROFILE_HALO;
  double *z_c = all + TD_Z_C * length, *dz_c = all + TD_DZ_C * length, *dz_f = all + TD_DZ_F * length;
  const double up = grid->is_top_down ? -1 : 1;
  // A periodic column has no top face, which with top-down levels is the first of the heights.
  const size_t first_face = grid->is_top_down && grid->topology[2] == TD_PERIODIC;
  for (size_t k = 0; k < nz; k++) {
    z_c[k] = centers ? centers[k] : (heights[k] + heights[k + 1]) / 2;
    dz_c[k] = up * (heights[k + 1] - heights[k]);
    all[TD_INV_DZ_C * length + k] = 1 / dz_c[k];
  }
  for (size_t f = 1; f < nz; f++)
    dz_f[f - first_face] = up * (z_c[f] - z_c[f - 1]);
  dz_f[nz] = dz_c[nz - 1];
  dz_f[first_face ? nz - 1 : 0] = grid->topology[2] == TD_PERIODIC ? (dz_c[0] + dz_c[nz - 1]) / 2 : dz_c[0];
  for (size_t f = 0; f <= nz; f++) {
    all[TD_Z_F * length + f] = heights[f < nz ? f + first_face : nz];
    all[TD_INV_DZ_F * length + f] = 1 / dz_f[f];
  }
  for (int profile = 0; profile < TD_PROFILE_COUNT; profile++) {
    double *values = all + profile * length;
    const bool is_height = profile == TD_Z_C || profile == TD_Z_F;
    for (int k = -1; k >= -TD_PROFILE_HALO; k--)
      values[k] = values[0] + (is_height ? up * k * dz_c[0] : 0);
    const size_t last = nz - (profile == TD_Z_C || profile == TD_DZ_C || profile == TD_INV_DZ_C);
    for (size_t k = last + 1; k < length - TD_PROFILE_HALO; k++)
      values[k] = values[last] + (is_height ? up * (double)(k - last) * dz_c[nz - 1] : 0);
  }
  float *rounded = (float *)(start + profile_values(grid));
  for (size_t n = 0; n < profile_values(grid); n++)
    rounded[n] = (float)start[n];
}

static td_status create_profiles(td_grid *grid, const double *heights, const double *centers) {
  const size_t bytes = profile_values(grid) * (sizeof(double) + sizeof(float)) + 2 * sizeof(double) * MARGIN;
  td_status status = allocate_profiles(grid, bytes, TD_HOST);
  if (status != TD_OK)
    return status;
  derive_profiles(grid, heights, centers);
  if (grid->memory == TD_HOST)
    return TD_OK;
  status = allocate_profiles(grid, bytes, TD_DEVICE);
  if (status == TD_OK)
    status = td_copy_rows((td_rows){grid->profiles[TD_DEVICE], 0, TD_DEVICE},
                          (td_rows){grid->profiles[TD_HOST], 0, TD_HOST}, bytes, 1, NULL);
  return status != TD_OK ? status : td_stream_synchronize(NULL);
}

static td_status create_grid(td_grid **grid, const td_grid_spec *spec, const double *z_c) {
  if (!grid || !spec)
    return td_fail(TD_ERROR_ARGUMENT, "td_grid_create: %s is NULL", grid ? "spec" : "grid");
  *grid = NULL;
  td_status status = check_spec(spec);
  if (status != TD_OK)
    return status;
  td_grid *made = malloc(sizeof *made);
  struct td_sharers *sharers = malloc(sizeof *sharers);
  if (!made || !sharers) {
    free(made);
    free(sharers);
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a grid");
  }
  atomic_init(&sharers->count, 1);
  *made = (td_grid){.cells = {spec->nx, spec->ny, spec->nz},
                    .topology = {spec->x, spec->y, spec->z},
                    .halo = {spec->halo[0], spec->halo[1], spec->halo[2]},
                    .dx = spec->dx,
                    .dy = spec->dy,
                    .x0 = spec->x0,
                    .y0 = spec->y0,
                    .memory = spec->memory,
                    .is_top_down = spec->z_f && spec->z_f[spec->nz] < spec->z_f[0],
                    .sharers = sharers,
                    .window = {.end = {INT_MAX, INT_MAX}, .whole = {(int)spec->nx, (int)spec->ny}}};
  memcpy(made->layout, spec->layout ? spec->layout : "zxy", sizeof made->layout);
  if (spec->z_f && spec->nz > 0)
    status = create_profiles(made, spec->z_f, z_c);
  if (status != TD_OK) {
    td_grid_destroy(made);
    return status;
  }
  *grid = made;
  return TD_OK;
}

// The geometry is derived in the default floating-point environment. So it does not depend on the host's rounding mode,
// and does not trap where a float cannot hold a value.
td_status td_grid_with_centers(td_grid **grid, const td_grid_spec *spec, const double *z_c) {
  const bool was_default = td_use_default_arithmetic(true);
  const td_status status = create_grid(grid, spec, z_c);
  td_use_default_arithmetic(was_default);
  return status;
}

td_status td_grid_create(td_grid **grid, const td_grid_spec *spec) { return td_grid_with_centers(grid, spec, NULL); }

static double end_face(double center, double next) {
  const double end = 2 * center - next;
  return (next > center ? center >= 0 && end < 0 : center <= 0 && end > 0) ? 0 : end;
}

void td_place_faces(double *z_f, const double *z_c, int64_t nz, bool inner, bool first, bool last) {
  for (int64_t k = 1; k < nz && inner; k++)
    z_f[k] = (z_c[k - 1] + z_c[k]) / 2;
  if (first)
    z_f[0] = end_face(z_c[0], z_f[1]);
  if (last)
    z_f[nz] = end_face(z_c[nz - 1], z_f[nz - 1]);
}

td_grid *td_grid_share(const td_grid *grid) {
  td_grid *copy = malloc(sizeof *copy);
  if (copy) {
    *copy = *grid;
    atomic_fetch_add(&grid->sharers->count, 1);
  }
  return copy;
}

void td_grid_destroy(td_grid *grid) {
  if (!grid)
    return;
  td_ranks_destroy(grid->ranks);
  if (atomic_fetch_sub(&grid->sharers->count, 1) == 1) {
    td_release(grid->profiles[TD_DEVICE], TD_DEVICE);
    td_release(grid->profiles[TD_HOST], TD_HOST);
    free(grid->sharers);
  }
  free(grid);
}
