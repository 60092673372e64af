// Finds the sizes of the domain and of the dimensions from the shapes of the files, and names the file that does not
// fit.
#include "cli/run.h"

static int rank_of(int left_out, const struct input_file *file) {
  const struct location location = file->location;
  return format_of(file).rank + is_in_file(left_out, location, AXIS_X) + is_in_file(left_out, location, AXIS_Y) +
         is_in_file(left_out, location, AXIS_Z);
}

static bool has_rank(const struct input_file *file, int left_out) {
  const int rank = rank_of(left_out, file);
  return file->array.rank == rank || (rank == 0 && file->array.rank == 1 && file->array.shape[0] == 1);
}

static const char *axes_text(struct arena *arena, int left_out, const struct input_file *file) {
  struct text axes = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    if (is_in_file(left_out, file->location, axis))
      text_add_item(&axes, ", ", arena_printf(arena, "%c", axis_letter(axis)));
  }
  if (format_of(file).rank)
    text_add_item(&axes, ", ", list_dimensions(arena, format_of(file)));
  return arena_printf(arena, "(%s)", text_string(&axes));
}

static bool has_grid_and_dimensions(const struct input_file *file) {
  return format_of(file).rank && !same_location(file->location, NOWHERE);
}

// A .npy file that lacks a dimension has the same rank as a file that leaves out y, so it may be misread. Returns
// advice that says how this file was read, or how another was that could be misread in that way. Returns NULL if no
// file has dimensions.
static const char *explain_axes(const struct job *job, const struct input_file *file) {
  struct arena *arena = &job->context->arena;
  const bool speaks_for_itself = format_of(file).rank && !job->left_out;
  for (int n = 0; n < job->files.count && !speaks_for_itself && !has_grid_and_dimensions(file); n++)
    file = has_grid_and_dimensions(&job->files.items[n]) ? &job->files.items[n] : file;
  if (!format_of(file).rank || job->invocation->reads_netcdf)
    return NULL;
  const bool is_short = rank_of(job->left_out, file) < rank_of(0, file);
  return arena_printf(
      arena, "%s is read as %s%s; give a file its grid axes first, and then all its dimensions in the script's order",
      file->path, axes_text(arena, job->left_out, file),
      !is_short            ? ""
      : job->left_out == 1 ? ", since it has too few axes to have y"
                           : ", since it has too few axes to have x and y");
}

// Finds the fewest axes whose absence explains the rank of every file. If no choice does, reports a file that does not
// fit the best one.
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
      return report_error(
          job->context, NULL,
          !file->argument && file->array.rank > rank_of(job->left_out, file)
              ? "for heights that differ between columns, set the option heights = \"field\""
          : job->kernel->graph.used_dimensions
              ? "index every file (x, y, z) and then by its dimensions, or leave y, or x and y, out of all of them"
              : "index every file (x, y, z), or leave y, or x and y, out of all of them",
          "%s has shape %s, but this \"%s\" field needs the axes %s", file->path, npy_shape_text(arena, &file->array),
          file->location.on, axes_text(arena, job->left_out, file));
  return true;
}

static int halo_of(const struct input_file *file, enum axis axis, enum side side) {
  const bool is_turned = axis == AXIS_Z && file->job->kernel->options.is_top_down;
  return file->argument ? file->argument->halo[axis][is_turned ? other_side(side) : side] : 0;
}

// A file may have just the halo that the kernel reads, or a wider one that is the same on both sides.
static bool fit_halo(struct job *job, struct input_file *file, enum axis axis, long long points, long long inside) {
  const int low = halo_of(file, axis, SIDE_LOW), high = halo_of(file, axis, SIDE_HIGH);
  const long long spare = points - inside;
  if (spare != low + high && spare % 2 == 0 && spare / 2 >= max_int(low, high))
    file->storage.along[axis].first -= spare / 2;
  else if (spare == low + high)
    file->storage.along[axis].first -= low;
  else
    return report_error(job->context, NULL,
                        "save it with that halo; if every file has one, give the cells with --size NX,NY,NZ",
                        "%s has %lld points along %c, but needs %lld: %s gives n%c = %lld, and the kernel reads a halo "
                        "of %d before and %d after",
                        file->path, points, axis_letter(axis), inside + low + high, job->size_source[axis],
                        axis_letter(axis), job->problem.cells[axis], low, high);
  return true;
}

static long long distinct_points(const struct stored_axis *stored) {
  return stored->period ? stored->period : stored->length;
}

// Suggests one --faces flag for all the axes on which some file has one or two faces too few. Returns NULL if that is
// not the trouble.
static const char *suggest_faces(const struct job *job) {
  struct arena *arena = &job->context->arena;
  struct text flag = {.arena = arena};
  FOR_EACH_AXIS (axis) {
    const char *sides = NULL;
    for (int n = 0; n < job->files.count && job->size_source[axis] && !job->faces[axis]; n++) {
      const struct input_file *file = &job->files.items[n];
      const long long spare = distinct_points(&file->storage.along[axis]) - job->problem.cells[axis];
      if (file->location.on[axis] != 'f' || (!file->argument && !job->invocation->reads_netcdf))
        continue;
      if (spare == -1)
        sides = faces_name(axis, FACES_INNER);
      else if (spare == 0 && !job->kernel->graph.periodic[axis])
        sides = arena_printf(arena, "%s|%s", faces_name(axis, FACES_LOW), faces_name(axis, FACES_HIGH));
    }
    if (sides)
      text_add_item(&flag, ",", arena_printf(arena, "%c=%s", axis_letter(axis), sides));
  }
  return flag.length ? arena_printf(arena, "nothing says %s; add --faces %s (" RECIPES ")",
                                    strchr(flag.bytes, '|') ? "on which side of its cell each face lies"
                                                            : "whether only the faces between cells are stored",
                                    flag.bytes)
                     : NULL;
}

// Returns how many faces a file lacks along an axis, and sets where its stored faces go. z_f has nz + 1 heights even on
// a periodic axis.
static int place_faces(const struct job *job, struct input_file *file, enum axis axis, bool wraps) {
  struct stored_axis *stored = &file->storage.along[axis];
  const enum faces faces = job->faces[axis];
  const bool has_all = !wraps && job->size_source[axis] && !job->kernel->graph.has_halo[axis] &&
                       stored->length == job->problem.cells[axis] + 1;
  if (file->location.on[axis] != 'f' || has_all || (!file->argument && !job->invocation->reads_netcdf))
    return 0;
  stored->first = lacks_first_face(faces);
  if (wraps && faces == FACES_HIGH)
    stored->period = distinct_points(stored);
  return wraps ? faces == FACES_INNER : lacks_first_face(faces) + lacks_last_face(faces);
}

static bool take_size(struct job *job, struct input_file *file, enum axis axis) {
  const bool is_z_f = axis == AXIS_Z && (!file->argument || is_heights(job->kernel, file->argument));
  const bool wraps = job->kernel->graph.periodic[axis] && !is_z_f;
  const bool has_extra_face = file->location.on[axis] == 'f' && !wraps;
  const int lacking = place_faces(job, file, axis, wraps);
  const long long points = distinct_points(&file->storage.along[axis]) + lacking,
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
    return fit_halo(job, file, axis, points, *cells + has_extra_face);
  if (points == *cells + has_extra_face)
    return true;
  const char *fix = file->location.on[axis] == 'f' ? suggest_faces(job) : NULL;
  fix = fix ? fix : explain_axes(job, file);
  return report_error(
      job->context, NULL,
      fix ? fix : "a bounded axis of n cells has n + 1 faces, and a periodic one n; z_f always has nz + 1 heights",
      "%s has shape %s, with %lld points along %c, but %lld were expected, since %s gives n%c = %lld", file->path,
      npy_shape_text(&job->context->arena, &file->array), points - lacking, axis_letter(axis),
      *cells + has_extra_face - lacking, job->size_source[axis], axis_letter(axis), *cells);
}

static bool take_extent(struct job *job, const struct input_file *file, int n) {
  const struct dimension *dimension = file->argument->format.dimensions[n];
  const long long length = file->storage.along[AXIS_COUNT + n].length;
  const char **source = &job->extent_source[dimension->number], *fix = explain_axes(job, file);
  if (!*source) {
    *source = file->path;
    job->problem.sizes[dimension->number] = length;
  }
  return length == size_of(&job->problem, dimension) ||
         report_error(job->context, NULL, fix ? fix : "give the dimension one size, or declare two dimensions",
                      "%s has shape %s, with %lld points along the dimension '%s', but %s gives it the size %lld",
                      file->path, npy_shape_text(&job->context->arena, &file->array), length, dimension->name, *source,
                      size_of(&job->problem, dimension));
}

static bool take_extents(struct job *job) {
  const struct graph *graph = &job->kernel->graph;
  FOR_EACH_DIMENSION (number, graph->used_dimensions) {
    if (graph->dimensions[number]->size != TD_ANY_SIZE) {
      job->extent_source[number] = "the script";
    } else if (job->invocation->extents[number] != TD_ANY_SIZE) {
      job->extent_source[number] = "--extent";
      job->problem.sizes[number] = job->invocation->extents[number];
    }
  }
  for (int at = 0; at < job->files.count; at++)
    for (int n = 0; n < format_of(&job->files.items[at]).rank; n++)
      if (!take_extent(job, &job->files.items[at], n))
        return false;
  FOR_EACH_DIMENSION (number, graph->used_dimensions) {
    const char *name = graph->dimensions[number]->name;
    if (!job->extent_source[number])
      return report_error(job->context, NULL, arena_printf(&job->context->arena, "add --extent %s=SIZE", name),
                          "no input of '%s' gives the size of the dimension '%s'", job->kernel->name, name);
  }
  return true;
}

// Assigns the lengths in a file's shape to its axes and dimensions. For a .npy file it also names them.
static void measure_axes(const struct job *job, struct input_file *file) {
  const struct format format = format_of(file);
  const long long *points = file->array.shape;
  for (int axis = 0; axis < AXIS_COUNT + format.rank; axis++) {
    if (axis < AXIS_COUNT && !is_in_file(job->left_out, file->location, (enum axis)axis)) {
      file->storage.along[axis].length = 1;
      continue;
    }
    file->storage.along[axis].length = *points++;
    if (!job->invocation->reads_netcdf)
      file->axis_names[axis] =
          axis < AXIS_COUNT ? (const char *[]){"x", "y", "z"}[axis] : format.dimensions[axis - AXIS_COUNT]->name;
  }
}

// Files at centers leave no doubt about the size, so they are taken first. Then come files at faces, and last files
// with halos.
static bool take_sizes(struct job *job) {
  for (int n = 0; n < job->files.count; n++)
    measure_axes(job, &job->files.items[n]);
  for (int turn = 0; turn < 3; turn++) {
    for (struct input_file *file = job->files.items; file && file < job->files.items + job->files.count; file++) {
      FOR_EACH_AXIS (axis) {
        const bool has_halo = halo_of(file, axis, SIDE_LOW) || halo_of(file, axis, SIDE_HIGH);
        if (is_in_file(job->left_out, file->location, axis) &&
            turn == (has_halo ? 2 : file->location.on[axis] == 'f') && !take_size(job, file, axis))
          return false;
      }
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
      if (argument_shape(job->kernel, &job->problem, argument).extent[axis] != 1)
        return report_error(job->context, NULL,
                            argument->format.rank ? "index every file (x, y, z), and then by its dimensions"
                                                  : "index every file (x, y, z)",
                            "the files leave out %c, but '%s' has more than one point along it", axis_letter(axis),
                            argument->name);
    }
  }
  if (!take_sizes(job) || !take_extents(job))
    return false;
  FOR_EACH_AXIS (axis) {
    if (!job->size_source[axis] && job->kernel->interface.has_axis[axis])
      return report_error(job->context, NULL, "add --size NX,NY,NZ", "no input of '%s' gives the size along %c",
                          job->kernel->name, axis_letter(axis));
  }
  return check_problem(job->context, job->kernel, &job->problem);
}

bool find_sizes(struct job *job) { return find_left_out(job) && find_size(job); }
