// Runs the kernel on one record, which is one time of a NetCDF file, or a whole folder of .npy files. Inputs go from
// their files straight into the fields that the kernel reads.
#include "cli/run.h"

#include "run/call.h"

#include <math.h>

static const long long NO_OFFSET[AXIS_COUNT] = {0};

bool is_directed(const struct compiled *kernel, enum axis axis) {
  const unsigned geometry[] = {TD_USES_DX, TD_USES_DY, TD_USES_HEIGHTS};
  bool found = kernel->interface.is_shifted[axis] || kernel->interface.uses & geometry[axis];
  for (int n = 0; n < kernel->graph.nodes.count && !found; n++)
    found = has_direction(kernel->graph.nodes.items[n], axis);
  return found;
}

bool reads_geometry(const struct compiled *kernel, const char *names) {
  for (int n = 0; n < kernel->interface.geometry.count; n++)
    if (has_word(names, kernel->interface.geometry.items[n]->name))
      return true;
  return false;
}

const char *fix_for_order(const struct job *job) {
  return job->invocation->reads_netcdf ? "if the file's levels go the other way, say so with --levels"
         : job->kernel->options.is_top_down
             ? "if level 0 is the lowest, give the kernel the option levels = \"bottom_up\""
             : "if level 0 is the highest, give the kernel the option levels = \"top_down\"";
}

// A view of one of the kernel's fields in which level 0 is the lowest.
static td_array upright(const struct job *job, td_array array) {
  td_field *field = &array.field;
  if (!job->kernel->options.is_top_down || !field->data || field->extent[AXIS_Z] == 0)
    return array;
  const int above = field->halo[AXIS_Z][SIDE_LOW];
  const size_t last = (size_t)((field->extent[AXIS_Z] - 1) * field->stride[AXIS_Z]);
  field->data = (char *)field->data + last * td_element_size(field->precision);
  field->stride[AXIS_Z] *= -1;
  field->halo[AXIS_Z][SIDE_LOW] = field->halo[AXIS_Z][SIDE_HIGH];
  field->halo[AXIS_Z][SIDE_HIGH] = above;
  return array;
}

static bool check_grid(struct job *job, const td_grid_spec *spec, const char *source) {
  td_grid *grid;
  const td_status status = td_grid_create(&grid, spec);
  td_grid_destroy(grid);
  return status == TD_OK || report_failure(job->context, "%s: %s", source, td_last_error());
}

// Reads the record's geometry, and has the runtime check it, even if the device is the reference.
static bool set_geometry(struct job *job) {
  const long long faces = job->problem.cells[AXIS_Z] + 1;
  struct input_file *last = job->files.count ? &job->files.items[job->files.count - 1] : NULL;
  struct input_file *heights = last && !last->argument ? last : NULL;
  double *z_f = heights ? NEW(&job->record_arena, double, faces) : NULL;
  const td_array field = {.field = flat_view(z_f, faces, TD_F64, TD_HOST)};
  job->problem.z_f = z_f;
  if ((heights && !job->reader->load(heights, &field, NO_OFFSET)) || !job->reader->start_record(job, z_f))
    return false;
  const td_grid_spec spec = grid_spec_of(&job->record_arena, job->kernel, &job->problem, TD_HOST);
  td_grid_spec horizontal = spec;
  horizontal.z_f = NULL;
  const char *source = heights ? heights->path : job->invocation->input_path;
  if (!check_grid(job, &horizontal, "--scalar") || !check_grid(job, &spec, source))
    return false;
  if (spec.z_f && job->problem.z_f[faces - 1] < job->problem.z_f[0])
    return report_error(job->context, NULL, fix_for_order(job), "%s: the face heights must %s, but go from %g to %g",
                        source, job->kernel->options.is_top_down ? "decrease" : "increase", spec.z_f[0],
                        spec.z_f[faces - 1]);
  return true;
}

// Checks that the heights of each column increase. `top` has the last height of each column, or has no data if `field`
// includes that height.
static bool check_heights(const struct input_file *file, const td_field *field, const td_field *top,
                          const long long origin[AXIS_COUNT]) {
  const int64_t *stride = field->stride, levels = field->extent[AXIS_Z];
  const int(*halo)[2] = field->halo;
  const bool is_top_down = file->job->kernel->options.is_top_down;
  for (long long i = -halo[AXIS_X][SIDE_LOW]; i < field->extent[AXIS_X] + halo[AXIS_X][SIDE_HIGH]; i++)
    for (long long j = -halo[AXIS_Y][SIDE_LOW]; j < field->extent[AXIS_Y] + halo[AXIS_Y][SIDE_HIGH]; j++) {
      const bool has_top = top->data && i >= 0 && i < top->extent[AXIS_X] && j >= 0 && j < top->extent[AXIS_Y];
      double below = -INFINITY;
      for (long long k = -halo[AXIS_Z][SIDE_LOW]; k < levels + halo[AXIS_Z][SIDE_HIGH] + has_top; k++) {
        const double height = has_top && k == levels
                                  ? get_element(top, i * top->stride[AXIS_X] + j * top->stride[AXIS_Y])
                                  : get_element(field, i * stride[AXIS_X] + j * stride[AXIS_Y] + k * stride[AXIS_Z]);
        if (!isfinite(height) || height <= below)
          return report_error(
              file->job->context, NULL, height < below ? fix_for_order(file->job) : NULL,
              "%s: the face heights must be finite and %s, but face %lld of column (%lld, %lld) is at %g", file->path,
              is_top_down ? "decrease" : "increase", is_top_down ? file->job->problem.cells[AXIS_Z] - k : k,
              origin[AXIS_X] + i, origin[AXIS_Y] + j, height);
        below = height;
      }
    }
  return true;
}

bool load_tiles(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT], tile_mover *read) {
  struct misfit misfit = {0};
  const bool ok = load_field(field, origin, &file->storage, read, file, &misfit);
  if (!misfit.is_found)
    return ok;
  struct arena *arena = &file->job->context->arena;
  struct text place = {.arena = arena};
  for (int axis = 0; axis < TD_MAX_AXES; axis++)
    if (file->axis_names[axis])
      text_printf(&place, "%s %s = %lld", place.length ? "," : " at", file->axis_names[axis], misfit.index[axis]);
  const td_precision type = field->field.precision;
  const char *value = !isnan(misfit.value)                  ? arena_printf(arena, "%.17g", misfit.value)
                      : file->job->invocation->reads_netcdf ? "a missing value"
                                                            : "NaN";
  return report_error(file->job->context, NULL,
                      isnan(misfit.value) ? "put a number there, such as 0; or declare the field without a type"
                                          : "correct the file, or declare the field with another type",
                      "%s holds %s%s, but the %s field '%s' needs whole numbers from %.0f to %.0f", file->path, value,
                      text_string(&place), stored_type_name(file->argument->format.type), file->argument->name,
                      least_of(type), greatest_of(type));
}

// Loads a field that may start before index 0 of a periodic axis. Those points come from the other end of the axis.
static bool load_wrapped(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT]) {
  const struct job *job = file->job;
  long long wrapped[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    wrapped[axis] = origin[axis] + (origin[axis] < 0 ? job->problem.cells[axis] : 0);
  }
  return job->reader->load(file, field, origin) &&
         (!memcmp(wrapped, origin, sizeof wrapped) || job->reader->load(file, field, wrapped));
}

// Loads every input. In a periodic kernel, the last height of each column goes to a separate argument.
static bool load_inputs(struct job *job, const td_array *fields, const long long origin[AXIS_COUNT]) {
  const struct argument *arguments = job->kernel->interface.arguments.items;
  for (struct input_file *file = job->files.items; file && file < job->files.items + job->files.count; file++) {
    if (!file->argument)
      continue;
    const td_array view = upright(job, fields[file->argument - arguments]), *field = &view;
    long long corner[AXIS_COUNT];
    FOR_EACH_AXIS (axis) {
      corner[axis] = file->location.on[axis] == '-' ? 0 : origin[axis];
    }
    clear_array(&fields[file->argument - arguments]);
    if (!load_wrapped(file, field, corner))
      return false;
    if (!is_heights(job->kernel, file->argument))
      continue;
    td_array top = {0};
    for (int n = 0; n < job->kernel->interface.arguments.count; n++)
      top = is_top_height(job->kernel, &arguments[n]) ? fields[n] : top;
    corner[AXIS_Z] = job->problem.cells[AXIS_Z];
    if ((top.field.data && !load_wrapped(file, &top, corner)) ||
        !check_heights(file, &field->field, &top.field, origin))
      return false;
  }
  return true;
}

// Outputs take no physical memory until they are cleared, so they are cleared after the inputs are read. The kernel is
// compiled only once the first inputs have passed their checks.
bool load_and_call(struct job *job, const struct problem *slab, const long long origin[AXIS_COUNT],
                   const td_array *fields) {
  const struct invocation *invocation = job->invocation;
  if (!load_inputs(job, fields, origin))
    return false;
  for (int n = 0; n < job->kernel->interface.arguments.count; n++)
    if (!is_read(&job->kernel->interface.arguments.items[n]))
      clear_array(&fields[n]);
  if (!job->loaded)
    job->loaded = load_kernels(job->context, job->compilation, invocation->device, invocation->generated_folder);
  return job->loaded && call_on_fields(job->context, job->loaded, slab, fields);
}

static const double *kept_heights(const struct job *job, const double *heights, long long count) {
  return heights ? arena_copy(&job->context->arena, heights, (size_t)count * sizeof *heights) : NULL;
}

bool read_record(struct job *job) {
  const struct interface *interface = &job->kernel->interface;
  struct problem *problem = &job->problem;
  td_array *fields = NEW(&job->record_arena, td_array, interface->arguments.count);
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct array shape = argument_shape(job->kernel, problem, &interface->arguments.items[n]);
    fields[n] = dense_array(&job->record_arena, job->kernel, &shape);
  }
  if (!set_geometry(job) || !load_inputs(job, fields, NO_OFFSET))
    return false;
  problem->z_f = kept_heights(job, problem->z_f, problem->cells[AXIS_Z] + 1);
  problem->z_c = kept_heights(job, problem->z_c, problem->cells[AXIS_Z]);
  take_fields(&job->context->arena, job->kernel, fields, problem);
  return true;
}

static void warn_if_empty(const struct job *job, const struct argument *argument, const struct array *shape) {
  const long long *cells = job->problem.cells;
  if (problem_is_empty(job->kernel, cells) && array_size(shape) > 0 &&
      !job->kernel->graph.outputs[argument->output].total)
    report_warning(job->context, NULL, "remember that a bounded axis has one face more than it has cells",
                   "the domain of %lld x %lld x %lld cells is empty, so no point of '%s' was computed", cells[AXIS_X],
                   cells[AXIS_Y], cells[AXIS_Z], argument->name);
}

bool run_record(struct job *job) {
  const struct interface *interface = &job->kernel->interface;
  if (!set_geometry(job))
    return false;
  td_array *outputs = NEW(&job->record_arena, td_array, interface->arguments.count);
  for (int n = 0; n < interface->arguments.count; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    if (!is_written(argument))
      continue;
    const struct array shape = argument_shape(job->kernel, &job->problem, argument);
    outputs[n] = dense_array(&job->record_arena, job->kernel, &shape);
    warn_if_empty(job, argument, &shape);
  }
  if (!run_in_slabs(job, outputs))
    return false;
  for (int n = 0; n < interface->arguments.count; n++)
    outputs[n] = upright(job, outputs[n]);
  return job->writer->write_record(job, outputs);
}
