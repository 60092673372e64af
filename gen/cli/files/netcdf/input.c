// The inputs of tendril run, from the variables of a NetCDF file, one record at a time.
#include "cli/files/netcdf/input.h"

#include "graph/heights.h"

#include <math.h>

const struct binding *binding_at(const struct job *job, enum axis axis, char staggering) {
  const struct binding *binding = job->netcdf->bindings;
  while (binding && !(binding->along[axis] && binding->location.on[axis] == staggering))
    binding = binding->next;
  return binding;
}

static const struct variable *variable_for(const struct job *job, const char *name) {
  const char *other = find_setting(&job->invocation->variables, name);
  return find_variable(&job->netcdf->dataset, other ? other : name);
}

static const char *suggest_variable(const struct job *job, const char *name) {
  const struct dataset *dataset = &job->netcdf->dataset;
  const int most = 20;
  struct text names = {.arena = &job->context->arena};
  for (int n = 0; n < dataset->variables_end - dataset->variables && n <= most; n++)
    text_add_item(&names, ", ", n < most ? dataset->variables[n].name : "...");
  return !names.length ? "put the variables in the file's root group"
                       : arena_printf(names.arena, "add --var %s=VARIABLE, with one of: %s", name, names.bytes);
}

static bool open_input(struct job *job, const struct script *script) {
  struct netcdf_input *input = job->netcdf = NEW(&job->context->arena, struct netcdf_input, 1);
  const struct settings *flags = &job->invocation->variables;
  if (!open_dataset(job->context, job->invocation->input_path, &input->dataset))
    return false;
  for (int n = 0; n < flags->count; n++) {
    const struct setting flag = flags->items[n];
    const struct argument *argument = find_argument(&job->kernel->interface, flag.key);
    if (!(argument && is_read(argument)) && !has_word("z_f z_c dx dy x0 y0", flag.key) &&
        !has_string(script->scalars, flag.key))
      return report_error(job->context, NULL, "write the script's name first, and then the file's",
                          "--var %s=%s: the kernel '%s' reads no '%s'", flag.key, flag.value, job->kernel->name,
                          flag.key);
    if (!find_variable(&input->dataset, flag.value))
      return report_error(job->context, NULL, suggest_variable(job, flag.key), "--var %s=%s: %s has no variable '%s'",
                          flag.key, flag.value, input->dataset.path, flag.value);
  }
  const struct variable *heights = variable_for(job, HEIGHTS_NAME);
  const char *kind = heights ? attribute_text(heights, "long_name") : "";
  input->heights = equal(kind, POINT_NUMBERS) || equal(kind, FROM_LEVELS) ? NULL : heights;
  input->centers =
      find_setting(flags, "z_c") && !find_argument(&job->kernel->interface, "z_c") ? variable_for(job, "z_c") : NULL;
  int long_dimensions = 0;
  for (int n = 0; input->centers && n < input->centers->rank; n++)
    long_dimensions += input->centers->dimensions[n]->length > 1;
  return long_dimensions < 2 ||
         report_error(job->context, NULL, "declare heights that vary as a field zc, and write diff(q) / diff(zc)",
                      "--var z_c needs one height for each level, but names %s", variable_text(input->centers));
}

static struct binding *add_binding(const struct job *job, struct binding binding) {
  struct binding **last = &job->netcdf->bindings;
  while (*last)
    last = &(*last)->next;
  return *last = arena_copy(&job->context->arena, &binding, sizeof binding);
}

static bool find_scalar(struct job *job, const char *name, double *value) {
  const struct variable *variable = variable_for(job, name);
  return variable && add_binding(job, (struct binding){NULL, name, NOWHERE, variable, .scalar = value});
}

static bool find_field(struct job *job, const char *name, struct input_file *file) {
  const char *path = job->netcdf->dataset.path;
  const struct variable *variable = equal(name, HEIGHTS_NAME) ? job->netcdf->heights : variable_for(job, name);
  if (!variable)
    return !file->argument ||
           report_error(job->context, NULL, suggest_variable(job, name),
                        "the kernel '%s' reads '%s', but %s has no such variable", job->kernel->name, name, path);
  file->path = arena_printf(&job->context->arena, "%s in %s", variable_text(variable), path);
  file->element_size = is_numeric_type(variable->type) ? type_size(variable->type) : 1;
  file->source = add_binding(
      job, (struct binding){NULL, name, file->location, variable, format_of(file), .file = job->files.count});
  return !equal(name, HEIGHTS_NAME) ||
         check_length(variable, "the face heights", "give heights, or give each operator spacing = ... (" RECIPES ")");
}

// Fills in a variable's shape and storage. A file may leave out y, or both x and y. If x alone is missing, it gets one
// point.
static void describe_storage(const struct job *job, struct input_file *file) {
  struct binding *binding = file->source;
  const struct variable *variable = binding->variable;
  const int left_out = !job->netcdf->lacks[AXIS_Y] ? 0 : job->netcdf->lacks[AXIS_X] ? 2 : 1;
  size_t chunks[NC_MAX_VAR_DIMS] = {0};
  int placed = 0, storage = NC_CONTIGUOUS;
  nc_inq_var_chunking(variable->dataset->id, variable->id, &storage, chunks);
  binding->chunk_bytes = storage == NC_CHUNKED ? (size_t)file->element_size : 0;
  FOR_EACH_AXIS (axis) {
    if (is_in_file(left_out, binding->location, axis))
      file->array.shape[file->array.rank++] = binding->along[axis] ? binding->along[axis]->length : 1;
  }
  for (int n = 0; n < binding->format.rank; n++)
    file->array.shape[file->array.rank++] = binding->along[AXIS_COUNT + n]->length;
  for (int axis = 0; axis < TD_MAX_AXES; axis++)
    if (!binding->along[axis])
      file->storage.order[placed++] = axis;
  for (int n = 0; n < variable->rank; n++) {
    const struct file_dimension *dimension = variable->dimensions[n];
    binding->chunk_bytes *= chunks[n];
    const int axis = axis_along(binding->along, dimension);
    if (axis < 0 || file->axis_names[axis])
      continue;
    file->storage.order[placed++] = axis;
    file->axis_names[axis] = dimension->name;
    file->storage.along[axis] =
        (struct stored_axis){.period = dimension->repeated ? dimension->length - dimension->repeated : 0,
                             .chunk = storage == NC_CHUNKED ? (long long)chunks[n] : 0,
                             .is_reversed = dimension->direction < 0};
  }
}

static bool choose_records(struct job *job) {
  const struct invocation *invocation = job->invocation;
  const struct file_dimension *time = job->netcdf->time;
  const char *path = job->netcdf->dataset.path;
  if (!time)
    return !invocation->time ||
           report_error(job->context, NULL, "leave it out, or name the dimension, with --dim NAME=time",
                        "--time %lld: no input in %s has a time axis", invocation->time, path);
  if (time->length == 0)
    return report_failure(job->context, "%s has no records along '%s'", path, time->name);
  if (invocation->time >= time->length)
    return report_failure(job->context, "--time %lld: the records along '%s' in %s are numbered from 0 to %lld",
                          invocation->time, time->name, path, time->length - 1);
  job->first_record = invocation->time;
  job->record_count = invocation->has_time || invocation->request.wants_sets ? 1 : time->length;
  return job->record_count == 1 || invocation->writes_netcdf ||
         report_error(
             job->context, NULL, "pick one with --time N, counting from 0, or write them all, with --out FILE.nc",
             "%s has %lld records along the time axis '%s', but .npy files hold one", path, time->length, time->name);
}

static bool arrange(struct job *job) {
  struct problem *problem = &job->problem;
  if (!find_axes(job) || !choose_records(job))
    return false;
  adopt_counterparts(job);
  FOR_EACH_AXIS (axis) {
    if (!find_direction(job, axis))
      return false;
    find_places(job, axis);
  }
  for (int n = 0; n < job->files.count; n++)
    describe_storage(job, &job->files.items[n]);
  const unsigned uses = job->kernel->interface.uses;
  return find_sizes(job) && (!(uses & TD_USES_DX) || measure_axis(job, AXIS_X, &problem->dx, &problem->x0)) &&
         (!(uses & TD_USES_DY) || measure_axis(job, AXIS_Y, &problem->dy, &problem->y0));
}

// Reads a tile of a variable in the job's current record. If `tile` is NULL, it reads one number.
static bool read_box(const struct job *job, const struct binding *binding, const struct tile *tile, double *values) {
  size_t start[NC_MAX_VAR_DIMS] = {0}, count[NC_MAX_VAR_DIMS] = {0};
  for (int n = 0; n < binding->variable->rank; n++) {
    const struct file_dimension *dimension = binding->variable->dimensions[n];
    const int axis = tile ? axis_along(binding->along, dimension) : -1;
    start[n] = (size_t)(axis >= 0 ? tile->start[axis] : dimension == job->netcdf->time ? job->record : 0);
    count[n] = axis >= 0 ? (size_t)tile->count[axis] : 1;
  }
  return read_values(binding->variable, start, count, values);
}

// The values of z_f are converted to heights in metres.
static bool read_tile(void *input, const struct tile *tile, void *bytes) {
  const struct input_file *file = input;
  const struct binding *binding = file->source;
  double *values = bytes;
  if (!read_box(file->job, binding, tile, values))
    return false;
  if (equal(binding->name, HEIGHTS_NAME) && binding->along[AXIS_Z])
    for (long long at = 0; at < tile_points(tile); at++)
      values[at] = values[at] * binding->along[AXIS_Z]->sense * binding->variable->factor + 0.0;
  return true;
}

// Tiles are read chunk by chunk, so libnetcdf's cache needs room for only one chunk. The cache is emptied afterwards,
// unless it may hold the next record.
static bool load(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT]) {
  const struct binding *binding = file->source;
  const struct job *job = file->job;
  const int id = job->netcdf->dataset.id;
  if (binding->chunk_bytes && (job->record_count == 1 || binding->chunk_bytes > 1 << 22))
    nc_set_var_chunk_cache(id, binding->variable->id, binding->chunk_bytes, 1, 1);
  const bool ok = load_tiles(file, field, origin, read_tile);
  if (binding->chunk_bytes && job->record_count == 1)
    nc_set_var_chunk_cache(id, binding->variable->id, 1, 1, 1);
  return ok;
}

// Distances are converted to metres and durations to seconds, since xarray writes a duration in whichever unit makes it
// a whole number.
static bool read_scalar(const struct job *job, const struct binding *binding) {
  const struct variable *variable = binding->variable;
  const char *path = job->netcdf->dataset.path;
  const char *fix = arena_printf(&job->context->arena, "add --scalar %s=VALUE", binding->name);
  const bool is_geometry = has_word("dx dy x0 y0", binding->name), is_time = variable->quantity == DURATION;
  const double week = 7 * 86400;
  double value = NAN;
  if (!read_box(job, binding, NULL, &value) || (is_geometry && !check_length(variable, "a distance", fix)))
    return false;
  *binding->scalar = is_geometry || is_time ? value * variable->factor : value;
  if (isnan(value))
    return report_error(job->context, NULL, fix, "%s: the scalar '%s' has no value", path, variable->name);
  if (has_word("dx dy", binding->name) && value <= 0)
    return report_error(job->context, NULL, fix, "%s: '%s' is %g, but a spacing must be positive", path, variable->name,
                        value);
  return !is_time || variable->factor == 1 || (variable->factor <= week && !strstr(variable->units, " since ")) ||
         report_error(job->context, NULL, fix, "%s: the scalar '%s' is in %s, whose seconds depend on a calendar", path,
                      variable->name, variable->units);
}

static bool start_record(struct job *job, double *z_f) {
  for (const struct binding *binding = job->netcdf->bindings; binding; binding = binding->next)
    if (binding->scalar && !read_scalar(job, binding))
      return false;
  return !(job->kernel->interface.uses & TD_USES_HEIGHTS) || find_heights(job, z_f);
}

static void close_input(struct job *job) {
  if (job->netcdf && job->netcdf->dataset.is_open)
    nc_close(job->netcdf->dataset.id);
}

const struct reader netcdf_reader = {open_input, find_scalar, find_field, arrange, start_record, load, close_input};
