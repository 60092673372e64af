// The runtime on the GPUs of fake.h, whose folder must be in LD_LIBRARY_PATH. The tests depend on their order.
#include "support.h"

#include "fake.h"
#include "fortran/fortran.h"

#include <dlfcn.h>
#include <pthread.h>

enum { NX = 3, NZ = 5, SCRATCH_BYTES = 4096 };

static struct fake *fake;

struct args {
  td_field q;
};

static const td_kernel on_gpu, on_cpu;

// Adds 1 to its first point, by way of zeroed scratch.
static td_status add_one(const td_kernel *kernel, const struct args *args, td_stream stream) {
  void *scratch = NULL;
  const td_status status = td_scratch_take(kernel, &scratch, SCRATCH_BYTES, true, stream);
  if (status != TD_OK)
    return status;
  *(double *)args->q.data += *(double *)scratch + 1;
  if (kernel->memory == TD_DEVICE)
    fake->is_busy = true;
  td_scratch_return(kernel, scratch, stream);
  return TD_OK;
}

static td_status launch_on_gpu(const td_grid *grid, const void *args, td_stream stream) {
  return (void)grid, add_one(&on_gpu, args, stream);
}

static td_status launch_on_cpu(const td_grid *grid, const void *args, td_stream stream) {
  return (void)grid, add_one(&on_cpu, args, stream);
}

static const td_argument Q = {.name = "q", .location = "ccc", .role = TD_IN_PLACE};

#define KERNEL(space, function)                                                                                        \
  {                                                                                                                    \
    .interface = TD_INTERFACE, .name = "add", .memory = (space), .layout = "zxy", .domain = "ccc", .topology = "---",  \
    .arguments = &Q, .argument_count = 1, .args_size = sizeof(struct args), .launch = (function)                       \
  }

static const td_kernel on_gpu = KERNEL(TD_DEVICE, launch_on_gpu), on_cpu = KERNEL(TD_HOST, launch_on_cpu);

struct model {
  const td_kernel *kernel;
  td_grid *grid;
  struct args args;
  td_graph *graph; // of one call
};

static td_status call(const struct model *model, td_stream stream) {
  return td_invoke(model->kernel, model->grid, &model->args, stream);
}

static struct model open_model(const td_kernel *kernel) {
  struct model model = {.kernel = kernel};
  const td_grid_spec spec = {
      .nx = NX, .ny = 1, .nz = NZ, .z_f = (double[]){0, 1, 2, 3, 4, 5}, .memory = kernel->memory};
  succeed(td_grid_create(&model.grid, &spec));
  succeed(td_field_create(&model.args.q, model.grid, "ccc", TD_F64, kernel->memory));
  succeed(td_graph_create(&model.graph));
  succeed(td_graph_begin(model.graph));
  succeed(call(&model, NULL));
  succeed(td_graph_end(model.graph));
  return model;
}

static struct model open_model_on(int gpu) {
  succeed(td_device_select(gpu));
  return open_model(&on_gpu);
}

static void close_model(struct model *model) {
  succeed(td_stream_synchronize(NULL));
  td_graph_destroy(model->graph);
  td_field_destroy(&model->args.q);
  td_grid_destroy(model->grid);
}

static void expect_pool(int64_t wanted_taken, int64_t wanted_held) {
  int64_t taken = -1, held = -1;
  succeed(td_pool_query(&taken, &held));
  assert_int_equal(taken, wanted_taken);
  assert_int_equal(held, wanted_held);
}

static void run_on_cpu(void) {
  struct model model = open_model(&on_cpu);
  td_field pooled;
  td_memory memory;
  const char *summary;
  td_timers_start();
  succeed(call(&model, NULL));
  succeed(td_graph_launch(model.graph, NULL));
  td_timers_stop();
  succeed(td_timers_summary(&summary));
  succeed(td_pool_take(&pooled, model.grid, "ccc", TD_F64, TD_HOST, NULL));
  succeed(td_field_copy(&pooled, &model.args.q, NULL));
  succeed(td_field_gather(&pooled, &model.args.q, model.grid, "ccc", NULL));
  succeed(td_locate(pooled.data, &memory));
  assert_true(*(double *)pooled.data == 2 && memory == TD_HOST);
  td_pool_return(&pooled, NULL);
  td_stream_destroy(NULL);
  close_model(&model);
}

static int searches;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags) {
  searches++;
  return __real_dlopen(name, flags);
}
// NOLINTEND(bugprone-reserved-identifier)

DEFINE_TEST(a_cpu_program_opens_no_gpu) {
  run_on_cpu();
  run_on_cpu();
  assert_int_equal(searches, 1);
  assert_null(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));

  void *library = dlopen("libcuda.so.1", RTLD_LAZY); // as an MPI may
  assert_non_null(library);
  assert_non_null(fake = dlsym(library, "fake"));
  run_on_cpu();
  td_device_info info;
  int count = 0;
  succeed(td_device_count(&count));
  succeed(td_device_query(&info));
  assert_string_equal(info.name, "Fake 0");
  succeed(td_pool_trim());
  expect_pool(0, 0);
  for (int gpu = 0; gpu < GPU_COUNT; gpu++)
    assert_false(fake->is_open[gpu]);
}

static void *synchronize(void *status) {
  *(td_status *)status = td_stream_synchronize(NULL);
  return NULL;
}

// Whether a new thread, which has no context, waits for the default stream.
static bool new_thread_waits(void) {
  pthread_t thread;
  td_status status = TD_ERROR_CHECK;
  fake->is_busy = true;
  assert_int_equal(pthread_create(&thread, NULL, synchronize, &status), 0);
  pthread_join(thread, NULL);
  succeed(status);
  return !fake->is_busy;
}

DEFINE_TEST(a_thread_waits_for_the_first_gpu_only_if_that_is_open) {
  succeed(td_device_select(GPU_WITHOUT_POOLS));
  assert_false(new_thread_waits());
  succeed(td_stream_synchronize(NULL));
  assert_false(fake->is_busy || fake->is_open[ORDINARY_GPU]);
  succeed(td_device_select(ORDINARY_GPU));
  assert_true(new_thread_waits());
}

DEFINE_TEST(the_pool_counts_and_trims_the_scratch_of_a_graph) {
  struct model model = open_model_on(ORDINARY_GPU);
  succeed(td_graph_launch(model.graph, NULL));
  assert_true(fake->launches == 1 && fake->pooled == 0);
  expect_pool(0, SCRATCH_BYTES);
  succeed(call(&model, NULL));
  expect_pool(0, 2 * SCRATCH_BYTES);
  succeed(td_pool_trim());
  expect_pool(0, 0);
  assert_true(fake->in_graphs == 0 && fake->pooled == 0);
  close_model(&model);
}

DEFINE_TEST(a_gpu_without_pools_has_scratch) {
  struct model model = open_model_on(GPU_WITHOUT_POOLS);
  const size_t before = fake->plain;
  succeed(call(&model, NULL));
  succeed(td_graph_launch(model.graph, NULL));
  assert_true(*(double *)model.args.q.data == 2);
  td_field pooled;
  succeed(td_pool_take(&pooled, model.grid, "ccc", TD_F64, TD_DEVICE, NULL));
  succeed(td_pool_trim());
  expect_pool(NX * NZ * 8, NX * NZ * 8);
  td_pool_return(&pooled, NULL);
  expect_pool(0, 0);
  assert_true(fake->plain == before && fake->early_frees == 0);

  td_stream stream;
  succeed(td_stream_create(&stream));
  fake->is_capturing = true; // by the host
  expect_status(call(&model, stream), TD_ERROR_DEVICE, "add: this GPU has no memory pools");
  fake->is_capturing = false;
  close_model(&model);
}

DEFINE_TEST(a_copy_works_with_a_pitch_that_the_driver_refuses) {
  struct model model = open_model_on(ORDINARY_GPU), other = open_model(&on_gpu);
  td_field to = other.args.q, from = model.args.q;
  for (int n = 0; n < NX * NZ; n++)
    ((double *)from.data)[n] = n + 1;
  to.extent[2] = from.extent[2] = 2;
  to.stride[0] = 3;
  succeed(td_field_copy(&to, &from, NULL));
  assert_int_equal(fake->refused_copies, 1);
  assert_memory_equal(to.data, ((double[NX *NZ]){1, 2, 0, 6, 7, 0, 11, 12}), sizeof(double[NX * NZ]));
  close_model(&model);
  close_model(&other);
}

static td_status invoke_on_gpu(const td_grid *grid, const void *args, td_stream stream) {
  return td_invoke(&on_gpu, grid, args, stream);
}

// As the module calls it.
static td_status call_from_fortran(const struct model *model, const td_field *q, bool is_plain_array) {
  td_fortran_call *fortran = td_fortran_start(&on_gpu, model->grid);
  if (is_plain_array)
    td_fortran_add_array(fortran, "q", "zxy", &(td_fortran_array){.rank = 2, .size = {NZ, NX}, .first = q->data});
  else
    td_fortran_add_view(fortran, "q", &(td_array){.field = *q});
  return td_fortran_finish(fortran, invoke_on_gpu, NULL);
}

DEFINE_TEST(fortran_passes_host_arrays_to_a_gpu_that_reads_them) {
  double array[NX * NZ] = {0};
  td_field q;
  struct model model = open_model_on(ORDINARY_GPU);
  succeed(td_field_view(&q, model.grid, "ccc", TD_F64, TD_DEVICE, array));
  expect_status(call_from_fortran(&model, &q, true), TD_ERROR_MEMORY_SPACE, "add: 'q' is in host memory");
  close_model(&model);

  model = open_model_on(GPU_THAT_READS_THE_HOST);
  succeed(call_from_fortran(&model, &q, true));
  assert_true(array[0] == 1 && !fake->is_busy); // the array may have been a copy
  succeed(call_from_fortran(&model, &q, false));
  assert_true(array[0] == 2 && fake->is_busy);
  succeed(call_from_fortran(&model, &model.args.q, true));
  assert_true(fake->is_busy);

  succeed(td_graph_begin(model.graph));
  succeed(call_from_fortran(&model, &q, false));
  expect_status(call_from_fortran(&model, &q, true), TD_ERROR_MEMORY_SPACE, "may be a temporary copy");
  expect_status(td_graph_end(model.graph), TD_ERROR_MEMORY_SPACE, "may be a temporary copy");
  close_model(&model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_cpu_program_opens_no_gpu),
      TEST(a_thread_waits_for_the_first_gpu_only_if_that_is_open),
      TEST(the_pool_counts_and_trims_the_scratch_of_a_graph),
      TEST(a_gpu_without_pools_has_scratch),
      TEST(a_copy_works_with_a_pitch_that_the_driver_refuses),
      TEST(fortran_passes_host_arrays_to_a_gpu_that_reads_them),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
