#include "run/bench.h"

#include "check/reference.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 7, PATTERN_LENGTH = 1000003 };

// Long enough that starting and waiting for a batch cost a thousandth of it.
static const double BATCH_MS = 10;

// Of the process, as the loaded modules and the GPU's context are.
static struct timing_state {
  enum timing_mode mode;
  double copy_gbs[DEVICE_REFERENCE + 1]; // 0 unless it is remembered
} process;

void set_timing_mode(enum timing_mode mode) { process = (struct timing_state){.mode = mode}; }

long long compulsory_bytes(const struct compiled *kernel, const long long cells[AXIS_COUNT]) {
  long long points = 0;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const struct array shape =
        argument_shape(kernel, &(struct problem){.cells = {cells[0], cells[1], cells[2]}}, argument);
    points += argument->role == TD_SCALAR ? 0 : array_size(&shape) * (is_read(argument) + is_written(argument));
  }
  return points * number_size(kernel->options.arithmetic);
}

struct work {
  td_status (*start)(const void *job);
  const void *job;
  td_memory memory;
};

static td_status time_batch(struct work work, int calls, double *ms) {
  struct timespec start, end;
  td_status status = finish(work.memory);
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int call = 0; call < calls && status == TD_OK; call++)
    status = work.start(work.job);
  if (status == TD_OK)
    status = finish(work.memory);
  clock_gettime(CLOCK_MONOTONIC, &end);
  *ms = ((double)(end.tv_sec - start.tv_sec) * 1e3 + (double)(end.tv_nsec - start.tv_nsec) / 1e6) / calls;
  return status;
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static td_status time_work(struct work work, double *ms) {
  td_status status = time_batch(work, 1, ms);
  int calls = 1;
  while (status == TD_OK && (status = time_batch(work, calls, ms)) == TD_OK && *ms * calls < BATCH_MS &&
         calls < 1 << 20)
    calls *= 2;
  double times[BATCHES] = {*ms};
  const int batches = *ms > 1000 ? 1 : BATCHES;
  for (int batch = 1; batch < batches && status == TD_OK; batch++)
    status = time_batch(work, calls, &times[batch]);
  qsort(times, (size_t)batches, sizeof *times, compare_doubles);
  *ms = times[batches / 2];
  return status;
}

// Repeats a run of random numbers through a dense field. Zeros would flatter both the memory and the arithmetic.
static td_status fill(const td_field *field, uint64_t seed, double low, double high) {
  const long long count = field->extent[AXIS_X] * field->extent[AXIS_Y] * field->extent[AXIS_Z];
  const size_t size = element_size(field->precision);
  struct arena scratch = {0};
  long long done = count < PATTERN_LENGTH ? count : PATTERN_LENGTH;
  const td_field pattern = flat_view(arena_alloc(&scratch, (size_t)done, size), done, field->precision, TD_HOST);
  for (long long at = 0; at < done; at++)
    put_element(&pattern, at, random_between(&seed, low, high));
  td_field head = flat_view(field->data, done, field->precision, field->memory);
  td_status status = td_field_copy(&head, &pattern, NULL);
  for (; done < count && status == TD_OK; done += head.extent[AXIS_Z]) {
    head.extent[AXIS_Z] = done < count - done ? done : count - done;
    const td_field tail =
        flat_view((char *)field->data + (size_t)done * size, head.extent[AXIS_Z], field->precision, field->memory);
    status = td_field_copy(&tail, &head, NULL);
  }
  if (status == TD_OK)
    status = finish(field->memory);
  arena_release(&scratch);
  return status;
}

// Each level is one above the last, and the top of a periodic column comes after them all.
static td_status fill_rising(const td_field *field, double start) {
  struct arena scratch = {0};
  td_field levels = flat_view(arena_alloc(&scratch, (size_t)field->extent[AXIS_Z], sizeof(double)),
                              field->extent[AXIS_Z], field->precision, TD_HOST);
  for (long long k = 0; k < field->extent[AXIS_Z]; k++)
    put_element(&levels, k, start + (double)k);
  td_field host = *field;
  host.memory = TD_HOST;
  host.data = arena_alloc(&scratch, (size_t)(field->extent[AXIS_X] * field->extent[AXIS_Y] * field->extent[AXIS_Z]),
                          element_size(field->precision));
  memcpy(levels.extent, field->extent, sizeof levels.extent); // with strides of 0, it repeats
  td_status status = td_field_copy(&host, &levels, NULL);
  if (status == TD_OK)
    status = td_field_copy(field, &host, NULL);
  if (status == TD_OK)
    status = finish(field->memory);
  arena_release(&scratch);
  return status;
}

static td_status start_kernel(const void *job) {
  const struct bench_fields *fields = job;
  return td_invoke(fields->info, fields->grid, fields->args, NULL);
}

static void *argument_at(const struct bench_fields *fields, int n) {
  return fields->args + fields->info->arguments[n].offset;
}

// Face fields are usually velocities or fluxes, so they get both signs, which makes upwind choices diverge.
static td_status fill_argument(const struct bench_fields *fields, long long nz, int n) {
  td_field whole = *(td_field *)argument_at(fields, n); // with its halo
  whole.data = whole.allocation;
  FOR_EACH_AXIS (axis) {
    whole.extent[axis] += whole.halo[axis][SIDE_LOW] + whole.halo[axis][SIDE_HIGH];
  }
  memset(whole.halo, 0, sizeof whole.halo);
  const struct compiled *kernel = fields->kernel;
  const struct argument *argument = &kernel->interface.arguments.items[n];
  if (is_heights(kernel, argument) || is_top_height(kernel, argument) || starts_with(argument->location.on, "--"))
    return fill_rising(&whole, is_top_height(kernel, argument) ? (double)nz + 1 : 1);
  const bool is_face = strchr(argument->location.on, 'f');
  return fill(&whole, (uint64_t)n, is_face ? -1 : 1, is_face ? 1 : 2);
}

static td_status make_argument(const struct bench_fields *fields, long long nz, int n) {
  const td_kernel *info = fields->info;
  const td_argument *argument = &info->arguments[n];
  if (argument->role == TD_SCALAR) {
    *(double *)argument_at(fields, n) = 0.3;
    return TD_OK;
  }
  const td_status status =
      td_field_create(argument_at(fields, n), fields->grid, argument->location, info->precision, info->memory);
  return status != TD_OK || argument->role == TD_OUTPUT ? status : fill_argument(fields, nz, n);
}

void release_fields(struct bench_fields *fields) {
  for (int n = 0; fields->info && n < fields->info->argument_count; n++)
    if (fields->info->arguments[n].role != TD_SCALAR)
      td_field_destroy(argument_at(fields, n));
  td_grid_destroy(fields->grid);
  arena_release(&fields->arena);
  *fields = (struct bench_fields){0};
}

static td_status make_fields(const struct loaded *loaded, const long long cells[AXIS_COUNT],
                             struct bench_fields *fields) {
  release_fields(fields);
  const td_kernel *info = loaded->info;
  *fields = (struct bench_fields){.kernel = loaded->kernel, .info = info};
  fields->args = NEW(&fields->arena, char, info->args_size);
  struct problem problem = {.cells = {cells[AXIS_X], cells[AXIS_Y], cells[AXIS_Z]}};
  randomise_geometry(&fields->arena, &(uint64_t){0}, &problem);
  const td_grid_spec spec = grid_spec_of(loaded->kernel, &problem, info->memory);
  td_status status = td_grid_create(&fields->grid, &spec);
  for (int n = 0; n < info->argument_count && status == TD_OK; n++)
    status = make_argument(fields, cells[AXIS_Z], n);
  fields->kernel = status == TD_OK ? fields->kernel : NULL;
  return status;
}

static td_status reuse_fields(const struct loaded *loaded, long long nz, struct bench_fields *fields) {
  fields->info = loaded->info;
  td_status status = TD_OK;
  for (int n = 0; n < fields->info->argument_count && status == TD_OK; n++) {
    const struct argument *argument = &loaded->kernel->interface.arguments.items[n];
    if (is_read(argument) && is_written(argument))
      status = fill_argument(fields, nz, n);
  }
  return status;
}

static td_status time_compiled(const struct loaded *loaded, const long long cells[AXIS_COUNT],
                               struct bench_fields *fields, double *ms) {
  const td_status status = fields->kernel == loaded->kernel ? reuse_fields(loaded, cells[AXIS_Z], fields)
                                                            : make_fields(loaded, cells, fields);
  return status != TD_OK ? status : time_work((struct work){start_kernel, fields, loaded->info->memory}, ms);
}

struct reference_job {
  const struct compiled *kernel;
  struct problem problem;
  struct array *results;
};

static td_status start_reference(const void *job) {
  const struct reference_job *run = job;
  reference_run(run->kernel, &run->problem, 0, run->results);
  return TD_OK;
}

static td_status time_reference(const struct compiled *kernel, const long long cells[AXIS_COUNT], double *ms) {
  struct arena scratch = {0};
  struct reference_job job = {kernel, random_problem(&scratch, kernel, cells, FIELDS_POSITIVE, &(uint64_t){0}), NULL};
  job.results = initial_results(&scratch, kernel, &job.problem);
  const td_status status = time_work((struct work){start_reference, &job, TD_HOST}, ms);
  arena_release(&scratch);
  return status;
}

bool time_kernel(struct context *context, const struct loaded *loaded, const long long cells[AXIS_COUNT],
                 struct bench_fields *fields, double *ms) {
  *ms = NAN;
  return process.mode == TIMING_NOTHING ||
         check_status(context, loaded->info ? time_compiled(loaded, cells, fields, ms)
                                            : time_reference(loaded->kernel, cells, ms));
}

struct copy_job {
  td_field to, from;
  td_status (*vector_copy)(void *to, const void *from, size_t bytes);
};

static td_status start_copy(const void *job) {
  const struct copy_job *copy = job;
  return td_field_copy(&copy->to, &copy->from, NULL);
}

static td_status start_vector_copy(const void *job) {
  const struct copy_job *copy = job;
  return copy->vector_copy(copy->to.data, copy->from.data, (size_t)copy->to.extent[AXIS_Z] * sizeof(double));
}

static bool measure_copy(struct context *context, enum device device, double *gbs) {
  const td_memory memory = device == DEVICE_CUDA ? TD_DEVICE : TD_HOST;
  const long long count = device == DEVICE_CUDA ? 1 << 27 : 1 << 26; // 2 GiB of traffic, or 1 on the host
  struct copy_job job = {0};
  if (device == DEVICE_CUDA || device == DEVICE_CPU) {
    void *module =
        load_module(context, device, embedded_file(device == DEVICE_CPU ? "copy.c" : "copy.cu")->bytes, NULL);
    if (!module)
      return false;
    void *function = dlsym(module, "vector_copy");
    memcpy(&job.vector_copy, &function, sizeof function);
  }
  *gbs = NAN;
  if (process.mode == TIMING_NOTHING)
    return true;
  double plain_ms = 0, vector_ms = 0;
  td_status status = create_flat(&job.from, count, TD_F64, memory);
  if (status == TD_OK)
    status = create_flat(&job.to, count, TD_F64, memory);
  if (status == TD_OK)
    status = fill(&job.from, 0, 1, 2);
  if (status == TD_OK)
    status = time_work((struct work){start_copy, &job, memory}, &plain_ms);
  if (status == TD_OK && job.vector_copy)
    status = time_work((struct work){start_vector_copy, &job, memory}, &vector_ms);
  td_field_destroy(&job.from);
  td_field_destroy(&job.to);
  *gbs = 2.0 * (double)count * sizeof(double) / 1e6 / (vector_ms > 0 && vector_ms < plain_ms ? vector_ms : plain_ms);
  return check_status(context, status);
}

bool time_copy(struct context *context, enum device device, double *gbs) {
  *gbs = process.copy_gbs[device];
  if (*gbs == 0 && !measure_copy(context, device, gbs))
    return false;
  process.copy_gbs[device] = process.mode == TIMING_ALL ? 0 : *gbs;
  return true;
}
