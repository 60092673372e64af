// Writes all that an output file holds besides the outputs: coordinates and attributes. The input's coordinates are
// copied as they are stored.
#include "cli/files/netcdf/output.h"

#include <math.h>

int define_variable(const struct job *job, const char *name, int type, int rank,
                    struct file_dimension *const *dimensions, int *id) {
  int *ids = NEW(&job->context->arena, int, rank), status = NC_NOERR;
  for (int n = 0; n < rank && !status; n++) {
    struct file_dimension *dimension = dimensions[n];
    if (!dimension->is_defined)
      status =
          nc_def_dim(job->output->id, dimension->name,
                     dimension == job->output->time && dimension->is_unlimited ? NC_UNLIMITED : (size_t)dimension->kept,
                     &dimension->output_id);
    dimension->is_defined = true;
    ids[n] = dimension->output_id;
  }
  return status ? status : nc_def_var(job->output->id, name, type, rank, ids, id);
}

static int put_text(const struct job *job, int id, const char *name, const char *text) {
  return *text ? nc_put_att_text(job->output->id, id, name, strlen(text), text) : NC_NOERR;
}

// NetCDF-4 refuses a _FillValue of another type than its variable's, which old files have.
static int copy_attribute(const struct job *job, const struct variable *from, const char *name, int to) {
  const int type = find_attribute(from, name).type;
  return !type || type > NC_STRING || (equal(name, "_FillValue") && type != from->type)
             ? NC_NOERR
             : nc_copy_att(from->dataset->id, from->id, name, job->output->id, to);
}

static int copy_attributes(const struct job *job, const struct variable *from, int to) {
  int status = NC_NOERR;
  for (int n = 0; n < from->attribute_count && !status; n++) {
    char name[NC_MAX_NAME + 1] = "";
    status = nc_inq_attname(from->dataset->id, from->id, n, name);
    if (!status && (to != NC_GLOBAL || (*name != '_' && !equal(name, "coordinates"))))
      status = copy_attribute(job, from, name, to);
  }
  return status;
}

// Coordinates that are copied from the input file

static bool can_keep(const struct job *job, const struct variable *variable) {
  const struct argument *argument = find_argument(&job->kernel->interface, variable->name);
  return variable->type <= NC_STRING && !(argument && is_written(argument));
}

// Copies the part of a variable whose first `fixed` indices are those in `to`. A large part is copied in steps, so that
// it needs little memory.
static int copy_values(const struct job *job, const struct variable *variable, int id, size_t *to, int fixed) {
  size_t from[NC_MAX_VAR_DIMS] = {0}, count[NC_MAX_VAR_DIMS] = {0}, size = 1;
  for (int n = 0; n < variable->rank; n++) {
    to[n] = n < fixed ? to[n] : 0;
    from[n] = (size_t)variable->dimensions[n]->start + to[n];
    size *= count[n] = n < fixed ? 1 : (size_t)variable->dimensions[n]->kept;
  }
  int status = NC_NOERR;
  if (size == 0 || (size > 1 << 18 && fixed + 1 < variable->rank && size / count[fixed] > 1 << 6)) {
    for (to[fixed] = 0; size && to[fixed] < count[fixed] && !status; to[fixed]++)
      status = copy_values(job, variable, id, to, fixed + 1);
    return status;
  }
  struct arena scratch = {0};
  void *values = arena_alloc(&scratch, size, (size_t)type_size(variable->type));
  status = nc_get_vara(variable->dataset->id, variable->id, from, count, values);
  status = status ? status : nc_put_vara(job->output->id, id, to, count, values);
  if (variable->type == NC_STRING)
    nc_free_string(size, values);
  arena_release(&scratch);
  return status;
}

// Copies the coordinates, the variables that attributes refer to, and any text that labels the records.
static int copy_variables(const struct job *job) {
  const struct netcdf_input *input = job->netcdf;
  const struct dataset *dataset = &input->dataset;
  struct arena *arena = &job->context->arena;
  const char *mappings = all_attribute_text(dataset, "grid_mapping");
  const char *links =
      arena_printf(arena, "%s %s %s %s", mappings, all_attribute_text(dataset, "bounds"),
                   all_attribute_text(dataset, "climatology"), all_attribute_text(dataset, "formula_terms"));
  int status = NC_NOERR, id = 0;
  for (const struct variable *variable = dataset->variables; variable < dataset->variables_end && !status; variable++) {
    const bool is_label = variable->type == NC_CHAR && variable->rank == 2 && variable->dimensions[0] == input->time;
    if (!can_keep(job, variable) ||
        !(variable->is_coordinate || variable == input->heights || variable == input->centers || is_label ||
          has_word(links, variable->name) || has_word(mappings, arena_printf(arena, "%s:", variable->name))))
      continue;
    status = define_variable(job, variable->name, variable->type, variable->rank, variable->dimensions, &id);
    status = status ? status : copy_attributes(job, variable, id);
    status = status ? status : copy_values(job, variable, id, (size_t[NC_MAX_VAR_DIMS]){0}, 0);
  }
  return status;
}

static bool fits_within(const struct variable *coordinate, const struct output_variable *variable) {
  int found = coordinate->type == NC_CHAR; // a text's last dimension runs over its letters
  for (int n = 0; n < coordinate->rank; n++)
    for (int w = 0; w < variable->dimensions.count; w++)
      found += variable->dimensions.items[w] == coordinate->dimensions[n];
  return found >= coordinate->rank;
}

// The names of the auxiliary coordinates, which are those not named after a dimension. It lists those that fit the
// output, or all of them if `variable` is NULL.
static const char *list_coordinates(const struct job *job, const struct output_variable *variable) {
  const struct dataset *dataset = &job->netcdf->dataset;
  struct text names = {.arena = &job->context->arena};
  for (const struct variable *other = dataset->variables; other < dataset->variables_end; other++)
    if (other->is_coordinate && !find_dimension(dataset, other->name) && can_keep(job, other) &&
        (!variable || fits_within(other, variable)))
      text_add_item(&names, " ", other->name);
  return text_string(&names);
}

// The output's grid_mapping attribute. In the form "crs: x y", each coordinate must be one of the output's, which may
// be staggered differently from the input.
static const char *grid_mapping_of(const struct job *job, const struct output_variable *variable) {
  const char *text = attribute_text(variable->model->variable, "grid_mapping"), *mapping = NULL;
  struct text words = {.arena = &job->context->arena};
  if (!strchr(text, ':'))
    return find_variable(&job->netcdf->dataset, text) ? text : "";
  for (size_t length; (length = strcspn(text += strspn(text, " "), " ")) > 0; text += length) {
    const char *word = arena_string(words.arena, text, length);
    const struct variable *named = find_variable(&job->netcdf->dataset, word);
    const enum role role = named && named->rank == 1 ? named->dimensions[0]->role : ROLE_UNKNOWN;
    const struct file_dimension *other = role < ROLE_Z ? variable->along[role] : NULL;
    const bool is_added = other && !find_dimension(&job->netcdf->dataset, other->name);
    const bool fits = named && fits_within(named, variable);
    mapping = ends_with(word, ":") ? word : mapping;
    if (!fits && !(other && (other->coordinate || is_added)))
      continue;
    if (mapping)
      text_add_item(&words, " ", mapping);
    text_add_item(&words, " ", fits ? word : other->coordinate ? other->coordinate->name : other->name);
    mapping = NULL;
  }
  return text_string(&words);
}

int describe_output(const struct job *job, const struct output_variable *variable) {
  const char *const names[] = {"units", "long_name", "standard_name"};
  if (!variable->model)
    return NC_NOERR;
  const struct variable *model = variable->model->variable;
  const bool is_same = equal(variable->model->name, variable->argument->name) && model != job->netcdf->heights;
  int status = put_text(job, variable->id, "coordinates", list_coordinates(job, variable));
  status = status ? status : put_text(job, variable->id, "grid_mapping", grid_mapping_of(job, variable));
  for (int n = 0; is_same && n < COUNT_OF(names) && !status; n++)
    status = copy_attribute(job, model, names[n], variable->id);
  return status;
}

// Coordinates for new dimensions

// One point of a new dimension's coordinate.
struct tick {
  double value;
  const char *units, *standard_name, *long_name;
};

// The coordinate of point k of a new dimension. Along z it is the kernel's height, if that is the same in every record.
// Along x and y it is interpolated from the input's coordinate, or for .npy files follows from the spacing. Failing
// that, it is the number of the point.
static struct tick place_of(const struct job *job, enum axis axis, bool is_face, long long k) {
  const struct netcdf_input *input = job->netcdf;
  const struct problem *problem = &job->problem;
  const double *z_f = problem->z_f, cells = (double)k + (is_face ? 0 : 0.5);
  if (axis == AXIS_Z && z_f && !(input && input->heights && has_dimension(input->heights, input->time))) {
    const bool is_pressure = input && input->centers && input->centers->quantity == PRESSURE;
    const double z = is_face ? z_f[k] : problem->z_c ? problem->z_c[k] : (z_f[k] + z_f[k + 1]) / 2;
    return (struct tick){is_pressure ? 0 - z : z, is_pressure ? "Pa" : "m", "", problem->z_c ? FROM_LEVELS : ""};
  }
  if (axis != AXIS_Z && !input && job->kernel->interface.uses & (axis == AXIS_X ? TD_USES_DX : TD_USES_DY))
    return (struct tick){axis == AXIS_X ? problem->x0 + cells * problem->dx : problem->y0 + cells * problem->dy, "m",
                         "", ""};
  const struct binding *binding = input && axis != AXIS_Z ? binding_at(job, axis, is_face ? 'c' : 'f') : NULL;
  const struct file_dimension *known = binding ? binding->along[axis] : NULL;
  if (!known || !known->order)
    return (struct tick){(double)k, "1", "", POINT_NUMBERS};
  const struct variable *coordinate = known->coordinate;
  const double at = cells - (is_face ? 0.5 : 0) - (double)stored_along(job, binding, axis).first;
  const long long n = (long long)fmin(fmax(at, 0), (double)known->length - 2);
  const double place = place_at(known, n) + (at - (double)n) * (place_at(known, n + 1) - place_at(known, n));
  const double most = axis == AXIS_Y && coordinate->quantity == ANGLE ? 90 : INFINITY; // a latitude stops at the poles
  return (struct tick){fmax(fmin(place, most), -most) / coordinate->factor,
                       *coordinate->units ? coordinate->units : "1",
                       k ? "" : attribute_text(coordinate, "standard_name"), ""};
}

// A coordinate of mere point numbers is written only if the dimension is stored backward, so that the file still shows
// that.
static int write_added(const struct job *job, struct file_dimension *added, bool is_face) {
  const enum axis axis = (enum axis)added->role;
  const bool is_reversed = is_written_backward(job, axis);
  const struct tick first = place_of(job, axis, is_face, 0);
  if (equal(first.long_name, POINT_NUMBERS) && !is_reversed)
    return NC_NOERR;
  double *values = NEW(&job->context->arena, double, added->kept);
  for (long long k = 0; k < added->kept; k++)
    values[is_reversed ? added->kept - 1 - k : k] = place_of(job, axis, is_face, k).value;
  const char *positive = axis != AXIS_Z ? "" : equal(first.units, "Pa") ? "down" : "up";
  const char *names[] = {"axis", "units", "positive", "standard_name", "long_name"};
  const char *texts[] = {(const char *[]){"X", "Y", "Z"}[axis], first.units, positive, first.standard_name,
                         first.long_name};
  int id = 0, status = define_variable(job, added->name, NC_DOUBLE, 1, &added, &id);
  for (int n = 0; n < COUNT_OF(names) && !status; n++)
    status = put_text(job, id, names[n], texts[n]);
  return status ? status : nc_put_var_double(job->output->id, id, values);
}

int write_coordinates(const struct job *job) {
  int status = NC_NOERR;
  for (int n = 0; n < MOST_ADDED && !status; n++)
    status = job->output->added[n].kept ? write_added(job, &job->output->added[n], n % 2) : NC_NOERR;
  if (!job->netcdf)
    return status ? status : put_text(job, NC_GLOBAL, "Conventions", "CF-1.8");
  status = status ? status : copy_attributes(job, &job->netcdf->dataset.global, NC_GLOBAL);
  status = status ? status : put_text(job, NC_GLOBAL, "coordinates", list_coordinates(job, NULL));
  return status ? status : copy_variables(job);
}
