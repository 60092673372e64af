// tendril run: a kernel on a folder of .npy files. A file is indexed (x, y, z) over the axes that its field varies
// along; y, or x and y, may be left out of all of them.
#include "cli/cli.h"
#include "cli/npy.h"
#include "exec/call.h"

#include <math.h>
#include <stdlib.h>

struct input_file {
  const char *path;
  struct location location;
  struct npy data;
  const struct argument *argument; // NULL for the grid's z_f
  long long extent[AXIS_COUNT],
      skipped[AXIS_COUNT]; // its points along each axis, and those before the first that is read
};

struct job {
  struct context *context;
  const struct invocation *invocation;
  const struct compiled *kernel;
  struct problem problem;
  LIST(struct input_file) files;
  int left_out;                        // 0, 1 for y, or 2 for x and y
  const char *size_source[AXIS_COUNT]; // what fixed the cells along each axis, or NULL
};

static bool is_left_out(int left_out, enum axis axis) {
  return axis == AXIS_Y ? left_out >= 1 : axis == AXIS_X && left_out == 2;
}
static bool is_in_file(int left_out, struct location location, enum axis axis) {
  return location.on[axis] != '-' && !is_left_out(left_out, axis);
}

static int rank_of(int left_out, struct location location) {
  return is_in_file(left_out, location, AXIS_X) + is_in_file(left_out, location, AXIS_Y) +
         is_in_file(left_out, location, AXIS_Z);
}

static const char *path_of(struct arena *arena, const char *folder, const char *name) {
  return path_join(arena, folder, arena_printf(arena, "%s.npy", name));
}

static bool read_input(struct job *job, const char *name, struct location location, const struct argument *argument) {
  struct arena *arena = &job->context->arena;
  if (!job->invocation->input_folder)
    return report_error(job->context, NULL, "name its folder with --in DIR", "the kernel '%s' reads %s.npy",
                        job->kernel->name, name);
  struct input_file file = {
      path_of(arena, job->invocation->input_folder, name), location, {0}, argument, {1, 1, 1}, {0}};
  if (!file_exists(file.path))
    return report_error(job->context, NULL,
                        !equal(name, "z_f") ? "save the field there with numpy.save"
                                            : "save the nz + 1 face heights there",
                        "the kernel '%s' reads '%s', but there is no %s", job->kernel->name, name, file.path);
  if (!npy_read(job->context, file.path, &file.data))
    return false;
  PUSH(arena, &job->files, file);
  return true;
}

// Scalars

// Leaves the value alone if the scalar is neither given nor required.
static bool read_scalar(struct job *job, const char *name, bool required, double *value) {
  const char *text = find_setting(&job->invocation->scalars, name);
  if (!text)
    return !required ||
           report_error(job->context, NULL, arena_printf(&job->context->arena, "add --scalar %s=VALUE", name),
                        "the kernel '%s' needs the scalar '%s'", job->kernel->name, name);
  char *end;
  *value = strtod(text, &end);
  return (end > text && !*end) || report_error(job->context, NULL, "write a number such as 60 or 1.5e-3",
                                               "--scalar %s=%s is not a number", name, text);
}

static bool check_scalar_names(struct job *job, const struct script *script) {
  struct arena *arena = &job->context->arena;
  struct strings known = {0};
  for (int n = 0; n < 4 + script->scalars.count; n++)
    PUSH(arena, &known, n < 4 ? (const char *[]){"dx", "dy", "x0", "y0"}[n] : script->scalars.items[n - 4]);
  for (int n = 0; n < job->invocation->scalars.count; n++) {
    const char *name = job->invocation->scalars.items[n].key;
    if (!has_string(known, name))
      return report_error(job->context, NULL,
                          did_you_mean(arena, name, known, "declare it with scalar, or leave it out"),
                          "the script has no scalar '%s'", name);
  }
  return true;
}

static bool read_spacing(struct job *job, const char *name, unsigned use, double *spacing) {
  if (!(job->kernel->interface.uses & use))
    return true;
  return read_scalar(job, name, true, spacing) &&
         (*spacing > 0 || report_failure(job->context, "--scalar %s=%g: a spacing must be positive", name, *spacing));
}

static bool read_inputs(struct job *job) {
  const struct interface *interface = &job->kernel->interface;
  struct problem *problem = &job->problem;
  problem->arguments = NEW(&job->context->arena, struct array, interface->arguments.count);
  bool ok = read_spacing(job, "dx", TD_USES_DX, &problem->dx) && read_spacing(job, "dy", TD_USES_DY, &problem->dy) &&
            read_scalar(job, "x0", false, &problem->x0) && read_scalar(job, "y0", false, &problem->y0);
  for (int n = 0; n < interface->arguments.count && ok; n++) {
    const struct argument *argument = &interface->arguments.items[n];
    if (argument->role == TD_SCALAR) {
      problem->arguments[n] = (struct array){.extent = {1, 1, 1}, .values = NEW(&job->context->arena, double, 1)};
      ok = read_scalar(job, argument->name, true, problem->arguments[n].values);
    } else if (is_read(argument) && !is_top_height(job->kernel, argument)) {
      ok = read_input(job, argument->name, argument->location, argument);
    }
  }
  return ok && (!(interface->uses & TD_USES_HEIGHTS) || read_input(job, "z_f", (struct location){"--f"}, NULL));
}

// Sizes

static bool has_rank(const struct input_file *file, int left_out) {
  const int rank = rank_of(left_out, file->location);
  return file->data.rank == rank || (rank == 0 && file->data.rank == 1 && file->data.shape[0] == 1);
}

static const char *axes_text(struct arena *arena, int left_out, struct location location) {
  struct text axes = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    if (is_in_file(left_out, location, axis))
      text_add_item(&axes, ", ", arena_printf(arena, "%c", axis_letter(axis)));
  }
  return arena_printf(arena, "(%s)", text_string(&axes));
}

// The fewest axes whose absence explains the rank of every file. If none do, blames a file that the best guess misses.
static bool find_left_out(struct job *job) {
  int most = -1;
  for (int left_out = 0; left_out <= 2; left_out++) {
    int explained = 0;
    for (int n = 0; n < job->files.count; n++)
      explained += has_rank(&job->files.items[n], left_out);
    job->left_out = explained > most ? left_out : job->left_out;
    most = max_int(most, explained);
  }
  struct arena *arena = &job->context->arena;
  for (const struct input_file *file = job->files.items; file && file < job->files.items + job->files.count; file++)
    if (!has_rank(file, job->left_out))
      return report_error(job->context, NULL,
                          !file->argument && file->data.rank > rank_of(job->left_out, file->location)
                              ? "for heights that differ between columns, set the option heights = \"field\""
                              : "index every file (x, y, z), or leave y, or x and y, out of all of them",
                          "%s has shape %s, but this \"%s\" field needs the axes %s", file->path,
                          npy_shape_text(arena, &file->data), file->location.on,
                          axes_text(arena, job->left_out, file->location));
  return true;
}

static int halo_of(const struct input_file *file, enum axis axis, enum side side) {
  return file->argument ? file->argument->halo[axis][side] : 0;
}

// A file may have just the halo that the kernel reads, or a wider one that is the same on both sides.
static bool fit_halo(struct job *job, struct input_file *file, enum axis axis, long long inside) {
  const int low = halo_of(file, axis, SIDE_LOW), high = halo_of(file, axis, SIDE_HIGH);
  const long long spare = file->extent[axis] - inside;
  if (spare != low + high && spare % 2 == 0 && spare / 2 >= max_int(low, high))
    file->skipped[axis] = spare / 2 - low;
  else if (spare != low + high)
    return report_error(job->context, NULL,
                        "save it with that halo; if every file has one, give the cells with --size NX,NY,NZ",
                        "%s has %lld points along %c, but needs %lld: %s gives n%c = %lld, and the kernel reads a halo "
                        "of %d before and %d after",
                        file->path, file->extent[axis], axis_letter(axis), inside + low + high, job->size_source[axis],
                        axis_letter(axis), job->problem.cells[axis], low, high);
  return true;
}

static bool take_size(struct job *job, struct input_file *file, enum axis axis) {
  const bool is_z_f = axis == AXIS_Z && (!file->argument || is_heights(job->kernel, file->argument));
  const bool has_extra_face = is_z_f || (file->location.on[axis] == 'f' && !job->kernel->graph.periodic[axis]);
  const long long points = file->extent[axis],
                  fewest = has_extra_face + halo_of(file, axis, SIDE_LOW) + halo_of(file, axis, SIDE_HIGH);
  long long *cells = &job->problem.cells[axis];
  if (!job->size_source[axis] && points >= fewest) {
    job->size_source[axis] = file->path;
    *cells = points - fewest;
  }
  if (!job->size_source[axis])
    return report_failure(job->context, "%s has %lld points along %c, but even an empty axis needs %lld, for its %s",
                          file->path, points, axis_letter(axis), fewest, fewest > has_extra_face ? "halo" : "one face");
  if (job->kernel->graph.has_halo[axis] && file->argument)
    return fit_halo(job, file, axis, *cells + has_extra_face);
  if (points == *cells + has_extra_face)
    return true;
  return report_error(job->context, NULL,
                      "a bounded axis of n cells has n + 1 faces, and a periodic one n; z_f always has nz + 1 heights",
                      "%s has shape %s, with %lld points along %c, but %lld were expected, since %s gives n%c = %lld",
                      file->path, npy_shape_text(&job->context->arena, &file->data), points, axis_letter(axis),
                      *cells + has_extra_face, job->size_source[axis], axis_letter(axis), *cells);
}

// Files that need no halo go first, since they leave no doubt about the size.
static bool take_sizes(struct job *job, bool with_halos) {
  for (int n = 0; n < job->files.count; n++) {
    struct input_file *file = &job->files.items[n];
    const long long *points = file->data.shape;
    FOR_EACH_AXIS (axis) {
      if (!is_in_file(job->left_out, file->location, axis))
        continue;
      file->extent[axis] = *points++;
      if (with_halos == (halo_of(file, axis, SIDE_LOW) || halo_of(file, axis, SIDE_HIGH)) &&
          !take_size(job, file, axis))
        return false;
    }
  }
  return true;
}

static bool find_size(struct job *job) {
  FOR_EACH_AXIS (axis) {
    const bool given = job->invocation->has_size, left_out = is_left_out(job->left_out, axis);
    job->problem.cells[axis] = given ? job->invocation->size[axis] : 1;
    job->size_source[axis] = given ? "--size" : left_out ? "the rank of the files" : NULL;
    for (int n = 0; left_out && n < job->kernel->interface.arguments.count; n++) {
      const struct argument *argument = &job->kernel->interface.arguments.items[n];
      if (argument_shape(job->kernel, job->problem.cells, argument).extent[axis] != 1)
        return report_error(job->context, NULL, "index every file (x, y, z)",
                            "the files leave out %c, but '%s' has more than one point along it", axis_letter(axis),
                            argument->name);
    }
  }
  if (!take_sizes(job, false) || !take_sizes(job, true))
    return false;
  FOR_EACH_AXIS (axis) {
    if (!job->size_source[axis] && job->kernel->interface.has_axis[axis])
      return report_error(job->context, NULL, "add --size NX,NY,NZ", "no input of '%s' gives the size along %c",
                          job->kernel->name, axis_letter(axis));
  }
  return check_cells(job->context, job->kernel, job->problem.cells);
}

// Files have y between x and z, and arrays have it outermost.
static long long file_index(const long long extent[AXIS_COUNT], const long long point[AXIS_COUNT],
                            const long long skipped[AXIS_COUNT]) {
  long long index = 0;
  FOR_EACH_AXIS (axis) {
    index = index * extent[axis] + point[axis] + skipped[axis];
  }
  return index;
}

static void fill_argument(struct job *job, const struct argument *argument, const struct input_file *file,
                          long long first_level) {
  struct array *array = &job->problem.arguments[argument - job->kernel->interface.arguments.items];
  *array = argument_shape(job->kernel, job->problem.cells, argument);
  array->values = NEW(&job->context->arena, double, array_size(array));
  long long point[AXIS_COUNT] = {0}, skipped[AXIS_COUNT] = {0, 0, first_level};
  FOR_EACH_AXIS (axis) {
    skipped[axis] += file->skipped[axis] + halo_of(file, axis, SIDE_LOW) - argument->halo[axis][SIDE_LOW];
  }
  for (long long at = 0; at < array_size(array); at++, array_advance(array, point))
    array->values[at] = file->data.values[file_index(file->extent, point, skipped)];
}

static bool check_heights(struct job *job, const struct input_file *file) {
  const long long faces = file->extent[AXIS_Z], rows = file->extent[AXIS_Y];
  for (long long at = 0; at < npy_size(&file->data); at++) {
    const double *height = &file->data.values[at];
    if (!isfinite(*height) || (at % faces && *height <= height[-1]))
      return report_failure(
          job->context,
          "%s: the face heights must be finite and increase, but face %lld of column (%lld, %lld) is at %g", file->path,
          at % faces, at / faces / rows, at / faces % rows, *height);
  }
  return true;
}

// A periodic kernel takes the last of each column's heights as an argument of its own. The runtime checks the rest of
// the geometry, for the reference too.
static bool fill_problem(struct job *job) {
  const struct interface *interface = &job->kernel->interface;
  const char *heights = NULL;
  for (const struct input_file *file = job->files.items; file && file < job->files.items + job->files.count; file++) {
    if (!file->argument) {
      job->problem.z_f = file->data.values;
      heights = file->path;
      continue;
    }
    fill_argument(job, file->argument, file, 0);
    if (is_heights(job->kernel, file->argument) && !check_heights(job, file))
      return false;
    for (int n = 0; is_heights(job->kernel, file->argument) && n < interface->arguments.count; n++)
      if (is_top_height(job->kernel, &interface->arguments.items[n]))
        fill_argument(job, &interface->arguments.items[n], file, job->problem.cells[AXIS_Z]);
  }
  td_grid *grid;
  const td_grid_spec spec = grid_spec_of(job->kernel, &job->problem, TD_HOST);
  const td_status status = td_grid_create(&grid, &spec);
  td_grid_destroy(grid);
  const bool blames_heights = heights && strstr(td_last_error(), "z_f");
  return status == TD_OK ||
         report_failure(job->context, "%s: %s", blames_heights ? heights : "--scalar", td_last_error());
}

static bool write_outputs(struct job *job, const struct array *results) {
  struct arena *arena = &job->context->arena;
  LIST(struct file) files = {0};
  for (int n = 0; n < job->kernel->interface.arguments.count; n++) {
    const struct argument *argument = &job->kernel->interface.arguments.items[n];
    if (!is_written(argument))
      continue;
    const struct array inside = array_shape(job->kernel, job->problem.cells, argument->location);
    struct npy data = {.values = NEW(arena, double, array_size(&inside))};
    FOR_EACH_AXIS (axis) {
      if (is_in_file(job->left_out, argument->location, axis))
        data.shape[data.rank++] = inside.extent[axis];
    }
    long long point[AXIS_COUNT] = {0};
    for (long long at = 0; at < array_size(&inside); at++, array_advance(&inside, point)) {
      const long long held[] = {point[AXIS_X], point[AXIS_Y], point[AXIS_Z] + argument->halo[AXIS_Z][SIDE_LOW]};
      data.values[file_index(inside.extent, point, (const long long[AXIS_COUNT]){0})] =
          results[n].values[array_index(&results[n], held)];
    }
    const char *path = path_of(arena, job->invocation->output_folder, argument->name);
    if (problem_is_empty(job->kernel, job->problem.cells) && array_size(&results[n]) > 0 &&
        !job->kernel->graph.outputs[argument->output].total)
      report_warning(job->context, NULL, "remember that a bounded axis has one face more than it has cells",
                     "the domain of %lld x %lld x %lld cells is empty, so no point of %s was computed",
                     job->problem.cells[AXIS_X], job->problem.cells[AXIS_Y], job->problem.cells[AXIS_Z], path);
    PUSH(arena, &files, npy_format(arena, path, &data, job->kernel->options.arithmetic.single));
  }
  return write_files(job->context, files.items, files.count);
}

static bool check_not_netcdf(struct context *context, const char *path) {
  return !path || !ends_with(path, ".nc") ||
         report_error(context, NULL, "use a folder of .npy files",
                      "%s: this version of tendril cannot read or write NetCDF", path);
}

bool command_run(struct context *context, const struct invocation *invocation, const struct compilation *compilation) {
  struct job job = {.context = context, .invocation = invocation, .kernel = &compilation->kernels.items[0]};

  if (!check_not_netcdf(context, invocation->input_folder) || !check_not_netcdf(context, invocation->output_folder) ||
      !check_scalar_names(&job, &compilation->script) || !read_inputs(&job) || !find_left_out(&job) ||
      !find_size(&job) || !fill_problem(&job))
    return false;
  const struct loaded *loaded = load_kernels(context, compilation, invocation->device, invocation->generated_folder);
  struct array *results = initial_results(&context->arena, job.kernel, &job.problem);
  return loaded && call_kernel(context, loaded, &job.problem, 0, results) && write_outputs(&job, results);
}
