#include "run/bench.h"

#include "check/reference.h"
#include "core/internal.h"
#include "run/process.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 7, PATTERN_LENGTH = 1000003, MOST_COPY_MIB = 8192 };

// A batch is long enough that starting it and waiting for it cost a thousandth of its time.
static const double BATCH_MS = 10;

// This state belongs to the whole process, as the loaded modules and the GPU's context do.
static struct timing_state {
  enum timing_mode mode;
  double copy_gbs[DEVICE_REFERENCE + 1]; // by device: the remembered speed of the copy, or 0
} process;

void set_timing_mode(enum timing_mode mode) { process = (struct timing_state){.mode = mode}; }

long long compulsory_bytes(const struct compiled *kernel, const struct problem *problem) {
  long long bytes = 0;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    const struct array shape = argument_shape(kernel, problem, argument);
    const long long size = argument->role == TD_SCALAR ? 0 : (long long)td_element_size(type_of(kernel, argument));
    bytes += array_size(&shape) * size * (is_read(argument) + is_written(argument));
  }
  return bytes;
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

static double median_of(double *times, int count) {
  qsort(times, (size_t)count, sizeof *times, compare_doubles);
  return times[count / 2];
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
  *ms = median_of(times, batches);
  return status;
}

// Fills a flat view with a repeated run of random numbers. Zeros would flatter both the memory and the arithmetic.
static td_status fill(const td_field *field, uint64_t seed, const double range[2]) {
  const long long count = field->extent[AXIS_Z];
  const size_t size = td_element_size(field->precision);
  struct arena scratch = {0};
  long long done = count < PATTERN_LENGTH ? count : PATTERN_LENGTH;
  const td_field pattern = flat_view(arena_alloc(&scratch, (size_t)done, size), done, field->precision, TD_HOST);
  for (long long at = 0; at < done; at++)
    put_element(&pattern, at, random_in(&seed, range, field->precision));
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

// Fills a field of heights, so that each level is 1 higher than the level below it. The top of a periodic column starts
// above them all.
static td_status fill_rising(const td_field *flat, long long levels, long long stride, double start, bool is_top_down) {
  struct arena scratch = {0};
  const long long count = flat->extent[AXIS_Z];
  const td_field host = flat_view(arena_alloc(&scratch, (size_t)count, td_element_size(flat->precision)), count,
                                  flat->precision, TD_HOST);
  for (long long at = 0; at < count; at++)
    put_element(&host, at, start + (double)(is_top_down ? levels - 1 - at / stride % levels : at / stride % levels));
  td_status status = td_field_copy(flat, &host, NULL);
  if (status == TD_OK)
    status = finish(flat->memory);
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

// An argument's shape as a host would make it, with the grid's halo. Its dimensions lie where the kernel's layout puts
// them.
static struct array shape_on_grid(const struct bench_fields *fields, const struct problem *problem,
                                  const struct argument *argument) {
  struct argument wider = *argument;
  td_field plain = {0};
  td_field_describe(&plain, "bench", fields->grid, argument->location.on, fields->info->precision,
                    fields->info->memory);
  memcpy(wider.halo, plain.halo, sizeof wider.halo);
  return argument_shape(fields->kernel, problem, &wider);
}

// Face fields are usually velocities or fluxes, so they get both signs, which makes upwind choices diverge.
static td_status fill_argument(const struct bench_fields *fields, const struct problem *problem, int n) {
  const struct compiled *kernel = fields->kernel;
  const struct argument *argument = &kernel->interface.arguments.items[n];
  const struct array shape = shape_on_grid(fields, problem, argument);
  const td_field *field = argument_at(fields, n);
  const td_field flat = flat_view(field->allocation, array_size(&shape), field->precision, field->memory);
  double range[2];
  const bool has_range = random_range(kernel, argument, range), is_top = is_top_height(kernel, argument);
  const bool is_profile = !varies_horizontally(argument->location) && argument->location.on[AXIS_Z] != '-';
  if (array_size(&shape) == 0)
    return TD_OK;
  if (is_heights(kernel, argument) || is_top || (is_profile && !has_range))
    return fill_rising(&flat, shape.extent[AXIS_Z], field->stride[AXIS_Z],
                       is_top ? (double)problem->cells[AXIS_Z] + 1 : 1, kernel->options.is_top_down);
  const bool is_face = strchr(argument->location.on, 'f');
  return fill(&flat, (uint64_t)n, has_range ? range : (const double[]){is_face ? -1 : 1, is_face ? 1 : 2});
}

static td_status make_argument(const struct bench_fields *fields, const struct problem *problem, int n) {
  const struct argument *argument = &fields->kernel->interface.arguments.items[n];
  if (argument->role == TD_SCALAR) {
    *(double *)argument_at(fields, n) = argument->range ? argument->range[0] / 2 + argument->range[1] / 2 : 0.3;
    return TD_OK;
  }
  const struct array shape = shape_on_grid(fields, problem, argument);
  td_array view = dense_view(fields->kernel, &shape, fields->info->memory);
  const td_status status = allocate_dense(&view);
  td_set_view(&fields->info->arguments[n], fields->args, &view);
  return status != TD_OK || argument->role == TD_OUTPUT ? status : fill_argument(fields, problem, n);
}

void release_fields(struct bench_fields *fields) {
  for (int n = 0; fields->info && n < fields->info->argument_count; n++)
    if (fields->info->arguments[n].role != TD_SCALAR)
      td_field_destroy(argument_at(fields, n));
  td_grid_destroy(fields->grid);
  arena_release(&fields->arena);
  *fields = (struct bench_fields){0};
}

static td_status make_fields(const struct loaded *loaded, const struct problem *problem, struct bench_fields *fields) {
  release_fields(fields);
  const td_kernel *info = loaded->info;
  *fields = (struct bench_fields){.kernel = loaded->kernel, .info = info};
  fields->args = NEW(&fields->arena, char, info->args_size);
  struct problem placed = *problem;
  randomise_geometry(&fields->arena, &(uint64_t){0}, &placed);
  const td_grid_spec spec = grid_spec_of(&fields->arena, loaded->kernel, &placed, info->memory);
  td_status status = td_grid_create(&fields->grid, &spec);
  for (int n = 0; n < info->argument_count && status == TD_OK; n++)
    status = make_argument(fields, problem, n);
  fields->kernel = status == TD_OK ? fields->kernel : NULL;
  return status;
}

// Gives the fields that the kernel updates in place their first values again.
static td_status refill(const struct bench_fields *fields, const struct problem *problem) {
  td_status status = TD_OK;
  for (int n = 0; n < fields->info->argument_count && status == TD_OK; n++)
    if (fields->kernel->interface.arguments.items[n].role == TD_IN_PLACE)
      status = fill_argument(fields, problem, n);
  return status;
}

// Looks for an infinity or a NaN in the start of a field that is updated in place.
static td_status find_blow_up(struct bench_fields *fields, const struct problem *problem, int n) {
  const struct array shape = shape_on_grid(fields, problem, &fields->kernel->interface.arguments.items[n]);
  const td_field *field = argument_at(fields, n);
  const long long count = array_size(&shape) < PATTERN_LENGTH ? array_size(&shape) : PATTERN_LENGTH;
  struct arena scratch = {0};
  const td_field start = flat_view(field->allocation, count, field->precision, field->memory),
                 host = flat_view(arena_alloc(&scratch, (size_t)count, td_element_size(field->precision)), count,
                                  field->precision, TD_HOST);
  td_status status = td_field_copy(&host, &start, NULL);
  if (status == TD_OK)
    status = finish(field->memory);
  for (long long at = 0; at < count && status == TD_OK; at++)
    fields->blew_up |= !isfinite(get_element(&host, at));
  arena_release(&scratch);
  return status;
}

// A step that is repeated on random fields may blow up, and a GPU's division takes several times as long for a NaN. So
// such a kernel is timed again, a call at a time, on fresh fields. Its batches have then served as the warm-up.
static td_status time_compiled(const struct loaded *loaded, const struct problem *problem, struct bench_fields *fields,
                               double *ms) {
  const struct work work = {start_kernel, fields, loaded->info->memory};
  const bool is_reused = fields->kernel == loaded->kernel;
  if (is_reused)
    fields->info = loaded->info;
  td_status status = is_reused ? refill(fields, problem) : make_fields(loaded, problem, fields);
  if (status == TD_OK)
    status = time_work(work, ms);
  for (int n = 0; n < loaded->info->argument_count && status == TD_OK; n++)
    if (loaded->kernel->interface.arguments.items[n].role == TD_IN_PLACE)
      status = find_blow_up(fields, problem, n);
  double times[BATCHES] = {0};
  for (int call = 0; call < BATCHES && fields->blew_up && status == TD_OK; call++)
    if ((status = refill(fields, problem)) == TD_OK)
      status = time_batch(work, 1, &times[call]);
  *ms = fields->blew_up ? median_of(times, BATCHES) : *ms;
  return status;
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

static td_status time_reference(const struct compiled *kernel, const struct problem *problem, double *ms) {
  struct arena scratch = {0};
  struct reference_job job = {kernel, *problem, NULL};
  randomise_problem(&scratch, kernel, FIELDS_POSITIVE, &(uint64_t){0}, &job.problem);
  job.results = initial_results(&scratch, kernel, &job.problem);
  const td_status status = time_work((struct work){start_reference, &job, TD_HOST}, ms);
  arena_release(&scratch);
  return status;
}

bool time_kernel(struct context *context, const struct loaded *loaded, const struct problem *problem,
                 struct bench_fields *fields, double *ms) {
  *ms = NAN;
  return process.mode == TIMING_NOTHING ||
         check_status(context, loaded->info ? time_compiled(loaded, problem, fields, ms)
                                            : time_reference(loaded->kernel, problem, ms));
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

// Finds how many numbers each of the copy's two arrays has. They must be too large for any cache.
static bool size_copy(struct context *context, enum device device, long long *count) {
  const char *given = environment_variable("TENDRIL_COPY_MIB");
  char *rest = NULL;
  const long long mebibytes = given ? strtoll(given, &rest, 10) : device == DEVICE_CUDA ? 1024 : 512;
  if ((rest && *rest) || mebibytes < 1 || mebibytes > MOST_COPY_MIB)
    return report_failure(context, "TENDRIL_COPY_MIB must be a whole number from 1 to %d, not '%s'", MOST_COPY_MIB,
                          given);
  *count = (mebibytes << 20) / (long long)sizeof(double);
  return true;
}

static bool measure_copy(struct context *context, enum device device, double *gbs) {
  const td_memory memory = device == DEVICE_CUDA ? TD_DEVICE : TD_HOST;
  long long count = 0;
  if (!size_copy(context, device, &count))
    return false;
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
    status = fill(&job.from, 0, (const double[]){1, 2});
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
