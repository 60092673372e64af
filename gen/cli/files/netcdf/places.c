// What coordinates say about where points are, once their directions are known.
#include "cli/files/netcdf/input.h"

#include <float.h>
#include <math.h>

double place_at(const struct file_dimension *dimension, long long k) {
  const double value = dimension->values[dimension->direction > 0 ? k : dimension->length - 1 - k];
  return value * dimension->sense * fabs(dimension->coordinate->factor) + 0.0;
}

static bool are_comparable(const struct file_dimension *a, const struct file_dimension *b) {
  return a != b && a->values && b->values && (a->order || a->length == 1) && (b->order || b->length == 1) &&
         a->direction && b->direction &&
         (a->coordinate->quantity == b->coordinate->quantity || a->coordinate->quantity <= UNREADABLE ||
          b->coordinate->quantity <= UNREADABLE);
}

// Where there are n + 1 faces, a center may coincide with a face, as it does where both are just numbered.
enum faces faces_between(const struct file_dimension *centers, const struct file_dimension *faces) {
  const long long cells = centers->length - centers->repeated, count = faces->length - faces->repeated;
  for (enum faces kind = FACES_ALL; kind <= FACES_INNER && are_comparable(centers, faces); kind++) {
    bool fits = count == cells + 1 - lacks_first_face(kind) - lacks_last_face(kind);
    for (long long n = 0, f = lacks_first_face(kind); fits && n < count; n++, f++) {
      const double above = f > 0 ? place_at(faces, n) - place_at(centers, f - 1) : 1;
      const double below = f < cells ? place_at(centers, f) - place_at(faces, n) : 1;
      fits = kind == FACES_ALL ? above >= 0 && below >= 0 : above > 0 && below > 0;
    }
    if (fits)
      return kind;
  }
  return FACES_UNKNOWN;
}

// Counts the longitudes at the end that repeat the first ones, 360 degrees further on. Files for plotting have those,
// and so do files with a model's own halo. On a curved grid, the first row decides.
static void find_repeats(const struct variable *longitudes, struct file_dimension *dimension) {
  const double *values = dimension->length > 2 ? read_line(longitudes, dimension) : NULL;
  const double turn = 360 / fabs(longitudes->factor);
  double covered = 0;
  for (long long k = 1; values && k < dimension->length && !dimension->repeated; k++) {
    covered += remainder(values[k] - values[k - 1], turn);
    if (fabs(fabs(covered) - turn) < 0.01 * fabs(remainder(values[1] - values[0], turn)))
      dimension->repeated = dimension->length - k;
  }
}

static const struct variable *longitudes_along(const struct dataset *dataset, const struct file_dimension *dimension) {
  if (dimension->coordinate && is_longitude(dimension->coordinate))
    return dimension->coordinate;
  for (const struct variable *other = dataset->variables; other < dataset->variables_end; other++)
    if (other->rank > 1 && has_dimension(other, dimension) && is_numeric_type(other->type) && is_longitude(other) &&
        role_of_variable(other) == ROLE_X)
      return other;
  return NULL;
}

// Finds which side of its cell each stored face is on. A periodic axis has as many faces as centers, so no mismatch of
// sizes will show that the side is unknown, and this warns instead.
static void find_side(struct job *job, enum axis axis) {
  const struct binding *centers = binding_at(job, axis, 'c'), *faces = binding_at(job, axis, 'f');
  const struct interface *interface = &job->kernel->interface;
  if (!faces)
    return;
  const enum faces side = centers ? faces_between(centers->along[axis], faces->along[axis]) : FACES_UNKNOWN;
  if (job->faces[axis] && side > FACES_ALL && side != job->faces[axis])
    report_warning(job->context, NULL, "leave that axis out of --faces, unless the coordinates are wrong",
                   "%s: --faces says %s, but the coordinates '%s' and '%s' say %s", job->netcdf->dataset.path,
                   faces_name(axis, job->faces[axis]), centers->along[axis]->coordinate->name,
                   faces->along[axis]->coordinate->name, faces_name(axis, side));
  if (job->faces[axis])
    return;
  job->faces[axis] = side == FACES_ALL || job->kernel->graph.has_halo[axis] ? FACES_UNKNOWN : side;
  bool has_centers = false;
  for (int n = 0; n < interface->arguments.count; n++)
    has_centers |= interface->arguments.items[n].location.on[axis] == 'c';
  const char *low = faces_name(axis, FACES_LOW), letter = axis_letter(axis);
  if (!side && job->kernel->graph.periodic[axis] && interface->is_shifted[axis] && has_centers &&
      faces->variable != job->netcdf->heights && (centers || !faces->along[axis]->order))
    report_warning(job->context, NULL,
                   arena_printf(&job->context->arena, "add --faces %c=%s or --faces %c=%s (" RECIPES ")", letter, low,
                                letter, faces_name(axis, FACES_HIGH)),
                   "%s: nothing says on which side of its cell each face of '%s' lies; it is taken as the %s",
                   job->netcdf->dataset.path, faces->variable->name, low);
}

// Warns if two dimensions of the same length have different coordinates, although the script puts their fields at the
// same points.
static void compare_places(const struct job *job, const struct file_dimension *a, const struct file_dimension *b) {
  if (!a->values || !b->values || a == b || a->length != b->length || a->length < 2 ||
      a->coordinate == job->netcdf->heights || b->coordinate == job->netcdf->heights)
    return;
  // One of the two may be f32.
  const double tolerance = 1e-5 * fmax(fabs(place_at(a, 0)), fabs(place_at(a, a->length - 1)));
  for (long long k = 0; k < a->length; k++)
    if (fabs(place_at(a, k) - place_at(b, k)) > tolerance) {
      report_warning(job->context, NULL, "declare one at another location, or interpolate it first",
                     "%s: the coordinates '%s' and '%s' differ, but the kernel takes them as the same points along %c",
                     job->netcdf->dataset.path, a->coordinate->name, b->coordinate->name,
                     axis_letter((enum axis)a->role));
      return;
    }
}

void find_places(struct job *job, enum axis axis) {
  const struct dataset *dataset = &job->netcdf->dataset;
  const bool wraps = axis == AXIS_X && job->kernel->graph.periodic[axis];
  for (struct file_dimension *dimension = dataset->dimensions; wraps && dimension < dataset->dimensions_end;
       dimension++) {
    const struct variable *longitudes = dimension->role == ROLE_X ? longitudes_along(dataset, dimension) : NULL;
    if (longitudes)
      find_repeats(longitudes, dimension);
  }
  find_side(job, axis);
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
    if (binding->along[axis])
      compare_places(job, binding_at(job, axis, binding->location.on[axis])->along[axis], binding->along[axis]);
}

// Finds a coordinate's spacing. Returns NULL, or why it gives none. Degrees, or the numbers of the points, would give a
// plausible but wrong spacing.
static const char *find_flaw(const struct file_dimension *dimension, double *step, double *error) {
  const long long last = dimension->length - 1;
  if (dimension->coordinate->quantity != LENGTH || last < 1)
    return last < 1 ? "has too few points" : "does not have the units m, or those of another length";
  const double start = place_at(dimension, 0), end = place_at(dimension, last);
  *step = (end - start) / (double)last;
  *error = rounding_of(dimension->coordinate, fmax(fabs(start), fabs(end))) + 1e-12 * *step;
  for (long long k = 0; k <= last; k++)
    if (!(fabs(place_at(dimension, k) - start - (double)k * *step) <= *error) || *step == 0)
      return "is not evenly spaced";
  return *error > 1e-4 * (end - start) ? "has too few digits to give it" : NULL;
}

double rounding_of(const struct variable *variable, double size) {
  return 4 * (variable->type == NC_FLOAT ? FLT_EPSILON : DBL_EPSILON) * fabs(size);
}

static bool is_given(const struct job *job, const char *name) {
  bool found = find_setting(&job->invocation->scalars, name);
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
    found |= binding->scalar && equal(binding->name, name);
  return found;
}

// The origin is taken from the coordinate only if the spacing is too.
bool measure_axis(struct job *job, enum axis axis, double *spacing, double *origin) {
  struct arena *arena = &job->context->arena;
  const char *spacing_name = axis == AXIS_X ? "dx" : "dy", *origin_name = axis == AXIS_X ? "x0" : "y0";
  const char *path = job->netcdf->dataset.path, *name = NULL, *flaw = "";
  double step = 0, start = 0, error = 0;
  for (const struct binding *binding = job->netcdf->bindings; binding && flaw; binding = binding->next) {
    const struct file_dimension *dimension = binding->along[axis];
    if (!dimension || !dimension->values)
      continue;
    name = dimension->coordinate->name;
    flaw = find_flaw(dimension, &step, &error);
    const double cells = (double)stored_along(job, binding, axis).first + (binding->location.on[axis] == 'c' ? 0.5 : 0);
    start = place_at(dimension, 0) - cells * step;
  }
  if (!is_given(job, spacing_name)) {
    *spacing = step;
    *origin = is_given(job, origin_name) ? *origin : start;
    return !flaw || report_error(job->context, NULL,
                                 arena_printf(arena, "add --scalar %s=VALUE, or give each operator spacing = ... (%s)",
                                              spacing_name, RECIPES),
                                 "the kernel '%s' needs the scalar '%s'; %s has no such variable, and %s",
                                 job->kernel->name, spacing_name, path,
                                 name ? arena_printf(arena, "its coordinate '%s' %s", name, flaw)
                                      : "no coordinate that gives it");
  }
  if (!flaw && fabs(start) > error && reads_geometry(job->kernel, origin_name) && !is_given(job, origin_name))
    report_warning(job->context, NULL, arena_printf(arena, "add --scalar %s=%.17g", origin_name, start),
                   "%s is 0, but the coordinate '%s' of %s starts at another place", origin_name, name, path);
  return true;
}
