// Works out the heights of a column where z_f does not give them all. The faces come from the bounds of the levels, or
// from a coordinate of their own, or else lie halfway between the levels.
#include "cli/files/netcdf/input.h"

#include <math.h>

static bool read_bounds(const struct file_dimension *levels, const struct variable *bounds, double *z_f) {
  const struct dataset *dataset = bounds->dataset;
  const long long count = levels->length;
  const double factor = levels->sense * levels->coordinate->factor;
  double *pairs = NEW(&dataset->context->arena, double, 2 * count);
  if (!read_values(bounds, (const size_t[]){0, 0}, (const size_t[]){(size_t)count, 2}, pairs))
    return false;
  for (long long k = 0; k < count; k++) {
    const long long level = levels->direction > 0 ? k : count - 1 - k;
    const double a = factor * pairs[2 * level] + 0.0, b = factor * pairs[2 * level + 1] + 0.0, low = a < b ? a : b;
    if (k > 0 && !(fabs(low - z_f[k]) <= rounding_of(bounds, fabs(a) + fabs(b))))
      return report_error(dataset->context, NULL, "add a variable z_f with the nz + 1 face heights",
                          "%s: the bounds '%s' leave a gap or overlap at level %lld", dataset->path, bounds->name,
                          level);
    z_f[k] = low;
    z_f[k + 1] = a < b ? b : a;
  }
  return true;
}

static bool report_no_heights(const struct job *job) {
  struct arena *arena = &job->context->arena;
  const struct binding *binding = binding_at(job, AXIS_Z, 'c');
  const struct variable *levels = binding ? binding->along[AXIS_Z]->coordinate : NULL;
  const char *fix = "name the face heights with --var z_f=VARIABLE, or those of the centers with --var z_c=VARIABLE";
  const bool has_halo = job->kernel->graph.has_halo[AXIS_Z], is_pressure = levels && levels->quantity == PRESSURE;
  if (is_pressure && !has_halo)
    fix = arena_printf(arena, "add --var z_c=%s to take z as minus the pressure, in Pa; or %s", levels->name, fix);
  const char *flaw = has_halo ? "have a halo" : is_pressure ? "are pressures" : "do not have units of length";
  return report_error(job->context, NULL, arena_printf(arena, "%s (" RECIPES ")", fix),
                      "the kernel '%s' needs heights, but %s has no face heights z_f, and %s", job->kernel->name,
                      job->netcdf->dataset.path,
                      levels ? arena_printf(arena, "its levels '%s' %s", levels->name, flaw)
                             : "no levels with a coordinate");
}

// A coordinate with formula_terms is a height only where the other terms, such as the terrain, are zero.
static bool check_terms(const struct job *job, const struct variable *coordinate) {
  const struct dataset *dataset = coordinate->dataset;
  const char *terms = attribute_text(coordinate, "formula_terms");
  if (!*terms || coordinate == job->netcdf->centers)
    return true;
  const char *fix = arena_printf(&job->context->arena,
                                 "add --var z_c=%s to take it as it is, or compute the heights in the script (%s)",
                                 coordinate->name, RECIPES);
  for (const struct variable *term = dataset->variables; term < dataset->variables_end; term++)
    if (term->rank > 1 && has_word(terms, term->name))
      return report_error(job->context, NULL, fix,
                          "%s: '%s' is not a height: by its formula_terms, heights vary with '%s'", dataset->path,
                          coordinate->name, term->name);
  report_warning(job->context, NULL, fix, "%s: '%s' is taken as the height, and its formula_terms, \"%s\", are ignored",
                 dataset->path, coordinate->name, terms);
  return true;
}

// Copies into z_f the coordinate of a dimension that holds the faces of these levels, and returns which faces those
// are. If `levels` is NULL, it looks for the faces of an input.
static enum faces read_faces(const struct job *job, const struct file_dimension *levels, double *z_f) {
  const struct dataset *dataset = &job->netcdf->dataset;
  for (const struct file_dimension *other = dataset->dimensions; other < dataset->dimensions_end; other++) {
    if (other->role != ROLE_Z || !other->order ||
        other->coordinate->quantity != (levels ? levels->coordinate->quantity : LENGTH))
      continue;
    const bool is_whole = other->is_bound && other->length == job->problem.cells[AXIS_Z] + 1;
    const enum faces faces = levels ? faces_between(levels, other) : is_whole ? FACES_ALL : FACES_UNKNOWN;
    for (long long n = 0; faces && n < other->length; n++)
      z_f[n + lacks_first_face(faces)] = place_at(other, n);
    if (faces)
      return levels || check_terms(job, other->coordinate) ? faces : FACES_UNKNOWN;
  }
  return FACES_UNKNOWN;
}

static bool gives_levels(const struct job *job, const struct file_dimension *along) {
  const struct variable *named = job->netcdf->centers;
  return along && along->values && along->length == job->problem.cells[AXIS_Z] &&
         (named ? along->coordinate == named : along->coordinate->quantity == LENGTH);
}

// The dimension of the levels, if its coordinate is a length or is the variable that --var z_c names. Otherwise NULL,
// perhaps after an error.
static const struct file_dimension *find_levels(const struct job *job) {
  const struct variable *named = job->netcdf->centers;
  const struct file_dimension *levels = NULL;
  for (const struct binding *binding = job->netcdf->bindings; binding && !levels; binding = binding->next)
    if (binding->location.on[AXIS_Z] == 'c' && gives_levels(job, binding->along[AXIS_Z]))
      levels = binding->along[AXIS_Z];
  // An input that has only some of the faces needs the levels too, even if no input is at centers.
  const struct dataset *dataset = &job->netcdf->dataset;
  const struct binding *faces = job->faces[AXIS_Z] ? binding_at(job, AXIS_Z, 'f') : NULL;
  for (const struct file_dimension *other = dataset->dimensions; faces && !levels && other < dataset->dimensions_end;
       other++)
    if (gives_levels(job, other) && other->role == ROLE_Z &&
        faces_between(other, faces->along[AXIS_Z]) == job->faces[AXIS_Z])
      levels = other;
  if (named && !levels)
    report_failure(job->context, "%s: --var z_c names %s, which is not along the levels of an input at centers",
                   named->dataset->path, variable_text(named));
  else if (named && named->quantity != PRESSURE)
    check_length(named, "the heights of the centers", "name heights or pressures");
  return levels;
}

// Where z_f or bounds give every face, the centers are halfway between, unless --var z_c says otherwise.
bool find_heights(struct job *job, double *z_f) {
  const long long nz = job->problem.cells[AXIS_Z];
  const struct file_dimension *levels = find_levels(job);
  enum faces known = !z_f                                                         ? FACES_UNKNOWN
                     : job->files.items[job->files.count - 1].array.shape[0] > nz ? FACES_ALL
                                                                                  : job->faces[AXIS_Z];
  if (job->context->errors || (!z_f && levels && !check_terms(job, levels->coordinate)))
    return false;
  job->problem.z_f = z_f = z_f ? z_f : NEW(&job->record_arena, double, nz + 1);
  const struct variable *bounds =
      levels && !known ? find_variable(&job->netcdf->dataset, attribute_text(levels->coordinate, "bounds")) : NULL;
  if (bounds && bounds->rank == 2 && bounds->dimensions[0] == levels && bounds->dimensions[1]->length == 2) {
    known = FACES_ALL;
    if (!read_bounds(levels, bounds, z_f))
      return false;
  }
  if (known == FACES_ALL && !job->netcdf->centers)
    return true;
  known = known ? known : read_faces(job, levels, z_f);
  if (!levels || job->kernel->graph.has_halo[AXIS_Z])
    return known == FACES_ALL || (!job->context->errors && report_no_heights(job));
  double *z_c = NEW(&job->record_arena, double, nz);
  for (long long k = 0; k < nz; k++)
    z_c[k] = place_at(levels, k);
  if (!place_levels(job, variable_text(levels->coordinate), z_c, z_f, known))
    return false;
  const char *name = levels->coordinate->name;
  if (!known && !job->netcdf->centers && reads_geometry(job->kernel, "z_f dz_c inv_dz_c"))
    report_warning(job->context, NULL,
                   arena_printf(&job->record_arena, "add --var z_c=%s if that will do, or --var z_f=VARIABLE", name),
                   "%s has no face heights, so the faces are put halfway between the levels of '%s'",
                   job->netcdf->dataset.path, name);
  return true;
}
