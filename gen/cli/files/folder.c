// The inputs and outputs of tendril run, as a folder of .npy files.
#include "cli/run.h"
#include "run/call.h"

static const char *path_of(struct arena *arena, const char *folder, const char *name) {
  return path_join(arena, folder, arena_printf(arena, "%s.npy", name));
}

static bool find_field(struct job *job, const char *name, struct input_file *file) {
  struct arena *arena = &job->context->arena;
  if (!job->invocation->input_path)
    return report_error(job->context, NULL, "name its folder with --in DIR", "the kernel '%s' reads %s.npy",
                        job->kernel->name, name);
  file->path = path_of(arena, job->invocation->input_path, name);
  const char *centers = path_of(arena, job->invocation->input_path, "z_c");
  if (!file->argument && !file_exists(file->path) && file_exists(centers) && !job->kernel->graph.has_halo[AXIS_Z]) {
    file->path = centers;
    file->location.on[AXIS_Z] = 'c';
  }
  if (!file_exists(file->path))
    return report_error(job->context, NULL,
                        !equal(name, "z_f") ? "save the field there with numpy.save"
                        : file->argument    ? "save the nz + 1 face heights there"
                                         : "save the nz + 1 face heights there, or those of the nz centers in z_c.npy",
                        "the kernel '%s' reads '%s', but there is no %s", job->kernel->name, name, file->path);
  struct npy_encoding *encoding = file->source = NEW(arena, struct npy_encoding, 1);
  if (!npy_read_header(job->context, file->path, &file->array, encoding))
    return false;
  file->element_size = encoding->size;
  file->storage.along[AXIS_Z].is_reversed = job->kernel->options.is_top_down;
  for (int n = 0; encoding->fortran_order && n < TD_MAX_AXES; n++)
    file->storage.order[n] = TD_MAX_AXES - 1 - n;
  return true;
}

static bool read_tile(void *input, const struct tile *tile, void *values) {
  const struct input_file *file = input;
  const struct npy_encoding *encoding = file->source;
  long long first = 0;
  for (const int *axis = file->storage.order; axis < file->storage.order + TD_MAX_AXES; axis++)
    first = first * file->storage.along[*axis].length + tile->start[*axis];
  return npy_read_values(file->job->context, file->path, *encoding, first, tile_points(tile), values);
}

static bool load(struct input_file *file, const td_array *field, const long long origin[AXIS_COUNT]) {
  return load_tiles(file, field, origin, read_tile);
}

static bool start_record(struct job *job, double *heights) {
  const struct input_file *file = heights ? &job->files.items[job->files.count - 1] : NULL;
  return !file || file->location.on[AXIS_Z] == 'f' ||
         place_levels(job, file->path, heights, NEW(&job->record_arena, double, job->problem.cells[AXIS_Z] + 1),
                      FACES_UNKNOWN);
}

const struct reader folder_reader = {
    .find_field = find_field, .arrange = find_sizes, .start_record = start_record, .load = load};

struct output_stream {
  FILE *stream;
  size_t element_size;
};

static bool write_tile(void *file, const struct tile *tile, void *values) {
  const struct output_stream *output = file;
  return fwrite(values, output->element_size, (size_t)tile_points(tile), output->stream) == (size_t)tile_points(tile);
}

static bool write_field(struct job *job, const struct argument *argument, const td_array *field) {
  struct arena *arena = &job->context->arena;
  struct stored_array storage = plain_storage();
  storage.along[AXIS_Z].is_reversed = job->kernel->options.is_top_down;
  struct npy array = {0};
  for (int axis = 0; axis < AXIS_COUNT + field->rank; axis++) {
    storage.along[axis].length = td_extent(field, axis);
    if (axis >= AXIS_COUNT || is_in_file(job->left_out, argument->location, (enum axis)axis))
      array.shape[array.rank++] = td_extent(field, axis);
  }
  const char *path = path_of(arena, job->invocation->output_path, argument->name);
  const char *temporary = start_draft(job->context, &job->drafts, path);
  if (!temporary)
    return false;
  struct output_stream output = {fopen(temporary, "wb"), td_element_size(field->field.precision)};
  const struct text header = npy_header(arena, &array, field->field.precision);
  const bool written = output.stream && fwrite(header.bytes, header.length, 1, output.stream) &&
                       store_field(field, &storage, write_tile, &output);
  return (output.stream && fclose(output.stream) == 0 && written) || report_unwritten(job->context, path);
}

static bool write_record(struct job *job, const td_array *fields) {
  const struct interface *interface = &job->kernel->interface;
  for (int n = 0; n < interface->arguments.count; n++)
    if (is_written(&interface->arguments.items[n]) && !write_field(job, &interface->arguments.items[n], &fields[n]))
      return false;
  return true;
}

const struct writer folder_writer = {.write_record = write_record};
