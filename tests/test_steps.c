// What a host steps with: graphs, timers, the pool, and several threads; on the device that the argument names.
#include "support.h"

#include "../runtime/device/libcuda.h"
#include "../runtime/fortran/fortran.h"

#include <pthread.h>

enum { NX = 40, NZ = 5, POINTS = NX * NZ, THREADS = 4, STEPS = 25 };

static enum device device;

static const char SCRIPT[] = "local q, dt = center 'q', scalar 'dt'\n"
                             "kernel 'add' { q = q + dt }\n"
                             "kernel('twice', { fuse = 'none' }) { q = interp(interp(2 * q + dt, "
                             "{ bottom = extrapolate, top = extrapolate })) }\n"
                             "kernel 'weigh' { sum = domain_sum(q * dt) }\n"
                             "kernel('root', { debug = true }) { q = sqrt(q + dt) }\n";
enum { ADD, TWICE, WEIGH, ROOT };

// Every kernel's arguments begin so.
struct args {
  double dt;
  td_field q, sum;
};

struct model {
  const struct loaded *kernels;
  td_memory memory;
  td_grid *grid;
  td_stream stream;
  td_field q, sum;
};

// With fields and a stream of its own.
static struct model sibling_of(struct model model) {
  succeed(model.memory == TD_DEVICE ? td_stream_create(&model.stream) : TD_OK);
  succeed(td_field_create(&model.q, model.grid, "ccc", TD_F64, model.memory));
  succeed(td_field_create(&model.sum, model.grid, "---", TD_F64, model.memory));
  return model;
}

static struct model open_model(void) {
  struct model model = {.kernels = load(compile(SCRIPT, NULL), device)};
  model.memory = model.kernels->info->memory;
  succeed(td_grid_create(&model.grid, &(td_grid_spec){.nx = NX, .ny = 1, .nz = NZ, .memory = model.memory}));
  return sibling_of(model);
}

static void close_sibling(struct model *model) {
  td_field_destroy(&model->q);
  td_field_destroy(&model->sum);
  td_stream_destroy(model->stream);
}

static void close_model(struct model *model) {
  close_sibling(model);
  td_grid_destroy(model->grid);
}

static td_status call(const struct model *model, int kernel, double dt) {
  return td_invoke(model->kernels[kernel].info, model->grid, &(struct args){dt, model->q, model->sum}, model->stream);
}

static double first_value(const struct model *model, td_field field) {
  double number = -1;
  const td_field host = flat_view(&number, 1, TD_F64, TD_HOST);
  field.extent[0] = field.extent[2] = 1;
  succeed(td_field_copy(&host, &field, model->stream));
  succeed(model->stream ? td_stream_synchronize(model->stream) : TD_OK);
  return number;
}

static td_graph *begin_graph(void) {
  td_graph *graph;
  succeed(td_graph_create(&graph));
  succeed(td_graph_begin(graph));
  return graph;
}

DEFINE_TEST(a_graph_replays_with_another_dt) {
  struct model model = open_model();
  td_graph *graph = begin_graph();
  for (int n = 0; n < 20; n++)
    succeed(call(&model, ADD, 1));
  succeed(td_graph_end(graph));
  assert_true(first_value(&model, model.q) == 0);
  double expected = 0;
  for (int step = 0; step < 6; step++) {
    const int dt = 1 + step / 2;
    succeed(td_graph_set_scalar(graph, "dt", dt));
    succeed(td_graph_launch(graph, model.stream));
    expected += 20 * dt;
  }
  assert_true(first_value(&model, model.q) == expected);
  td_graph_destroy(graph);
  close_model(&model);
}

DEFINE_TEST(a_graph_holds_copies_sums_and_split_kernels) {
  struct model model = open_model(), other = sibling_of(model);
  td_graph *graph = begin_graph();
  succeed(call(&model, ADD, 1));
  succeed(call(&model, TWICE, 1));
  succeed(call(&model, WEIGH, 1));
  succeed(td_field_copy(&other.q, &model.q, NULL));
  succeed(td_graph_end(graph));
  double q = 0;
  for (int dt = 1; dt < 5; dt++) {
    succeed(td_graph_set_scalar(graph, "dt", dt));
    succeed(td_graph_launch(graph, model.stream));
    q = 2 * (q + dt) + dt;
    assert_true(first_value(&model, model.sum) == POINTS * q * dt);
    assert_true(first_value(&model, other.q) == q);
  }
  succeed(td_graph_begin(graph));
  succeed(call(&model, ADD, -q));
  succeed(call(&model, ROOT, 4));
  succeed(td_graph_end(graph));
  expect_status(td_graph_set_scalar(graph, "dt", 1), TD_ERROR_ARGUMENT, "and in root as 4");
  succeed(td_graph_launch(graph, model.stream));
  assert_true(first_value(&model, model.q) == 2);
  expect_status(td_graph_launch(graph, model.stream), TD_ERROR_CHECK, "test.lua:5: root");
  td_graph_destroy(graph);
  close_sibling(&other);
  close_model(&model);
}

// Later fields would take the place of any that had been freed.
DEFINE_TEST(a_graph_keeps_what_is_given_back_while_it_is_recorded) {
  struct model model = open_model(), borrowed = model;
  td_field owned, later[4];
  td_graph *graph = begin_graph();
  succeed(td_pool_take(&borrowed.q, model.grid, "ccc", TD_F64, model.memory, model.stream));
  succeed(td_field_create(&owned, model.grid, "ccc", TD_F64, model.memory));
  succeed(td_field_copy(&borrowed.q, &model.q, model.stream));
  succeed(call(&borrowed, ADD, 1));
  succeed(td_field_copy(&owned, &borrowed.q, model.stream));
  succeed(td_field_copy(&model.q, &owned, model.stream));
  const void *const recorded[] = {borrowed.q.data, owned.data};
  td_pool_return(&borrowed.q, model.stream);
  td_field_destroy(&owned);
  succeed(td_graph_end(graph));
  for (int n = 0; n < COUNT_OF(later); n++) {
    succeed(n % 2 ? td_field_create(&later[n], model.grid, "ccc", TD_F64, model.memory)
                  : td_pool_take(&later[n], model.grid, "ccc", TD_F64, model.memory, model.stream));
    assert_true(later[n].data != recorded[0] && later[n].data != recorded[1]);
    succeed(td_graph_launch(graph, model.stream));
  }
  td_graph_destroy(graph);
  assert_true(first_value(&model, model.q) == COUNT_OF(later));
  for (int n = 0; n < COUNT_OF(later); n += 2) {
    td_pool_return(&later[n], model.stream);
    td_field_destroy(&later[n + 1]);
  }
  close_model(&model);
}

DEFINE_TEST(a_failed_record_leaves_the_graph_as_it_was) {
  struct model model = open_model(), wrong = model;
  wrong.q.extent[2]--;
  td_graph *graph;
  succeed(td_graph_create(&graph));
  expect_status(td_graph_launch(graph, NULL), TD_ERROR_ARGUMENT, "has not been recorded");
  expect_status(td_graph_end(graph), TD_ERROR_ARGUMENT, "not recording");
  succeed(td_graph_begin(graph));
  expect_status(td_graph_begin(graph), TD_ERROR_ARGUMENT, "already being recorded");
  succeed(call(&model, ADD, 3));
  succeed(td_graph_end(graph));
  expect_status(td_graph_set_scalar(graph, "tau", 1), TD_ERROR_ARGUMENT, "no recorded kernel has a scalar 'tau'");

  succeed(td_graph_begin(graph));
  expect_status(call(&wrong, ADD, 1), TD_ERROR_SHAPE, "add: 'q' has 4 points along z");
  succeed(call(&model, ADD, 100));
  expect_status(td_graph_launch(graph, NULL), TD_ERROR_ARGUMENT, "call td_graph_end first");
  expect_status(td_graph_end(graph), TD_ERROR_SHAPE, "add: 'q' has 4 points along z");
  succeed(td_graph_launch(graph, model.stream));
  assert_true(first_value(&model, model.q) == 3);
  td_graph_destroy(graph);
  close_model(&model);
}

DEFINE_TEST(timers_count_calls_and_bytes) {
  struct model model = open_model();
  td_graph *graph = begin_graph();
  succeed(call(&model, ADD, 1));
  succeed(td_graph_end(graph));
  td_timers_start();
  succeed(call(&model, TWICE, 1));
  td_timers_start();
  succeed(call(&model, ADD, 1));
  succeed(td_graph_launch(graph, model.stream));
  succeed(call(&model, WEIGH, 1));
  td_timers_stop();
  succeed(call(&model, ADD, 1));

  td_timer timers[3], slowest;
  int count = 0;
  succeed(td_timers_read(timers, 3, &count));
  assert_int_equal(count, 2);
  assert_true(timers[0].seconds >= timers[1].seconds && timers[1].seconds > 0);
  const td_timer *add = &timers[!equal(timers[0].kernel, "add")], *weigh = &timers[equal(timers[0].kernel, "add")];
  assert_true(add->calls == 2 && add->bytes == 2 * 2 * 8 * POINTS && weigh->calls == 1 &&
              weigh->bytes == 8 * (POINTS + 1));
  succeed(td_timers_read(&slowest, 1, &count));
  assert_string_equal(slowest.kernel, timers[0].kernel);
  const char *summary;
  succeed(td_timers_summary(&summary));
  assert_contains(summary, "GB/s\n");
  assert_contains(summary, "\nadd             2 ");
  td_graph_destroy(graph);
  close_model(&model);
}

DEFINE_TEST(the_pool_reuses_memory) {
  struct model model = open_model(), borrowed = model;
  int64_t taken = 0, held = 0, first_held = 0;
  for (int round = 1; round <= 50; round++) {
    succeed(td_pool_take(&borrowed.q, model.grid, "ccc", TD_F64, model.memory, model.stream));
    succeed(td_field_copy(&borrowed.q, &model.q, model.stream));
    succeed(call(&borrowed, ADD, 1));
    succeed(td_field_copy(&model.q, &borrowed.q, model.stream));
    succeed(model.memory == TD_DEVICE && round == 1 ? td_pool_query(&taken, &first_held) : TD_OK);
    td_pool_return(&borrowed.q, model.stream);
    assert_null(borrowed.q.data);
  }
  assert_true(first_value(&model, model.q) == 50);
  expect_status(td_pool_take(&borrowed.q, model.grid, "cc", TD_F64, model.memory, NULL), TD_ERROR_ARGUMENT,
                "td_pool_take: the location");
  if (model.memory == TD_DEVICE) {
    assert_true(taken >= POINTS * (int64_t)sizeof(double));
    succeed(td_pool_query(&taken, &held));
    assert_int_equal(taken, 0);
    assert_int_equal(held, first_held);
    succeed(td_pool_trim());
    succeed(td_pool_query(&taken, &held));
    assert_int_equal(held, 0);
  }
  close_model(&model);
}

DEFINE_TEST(the_pool_counts_and_trims_the_scratch_of_a_graph) {
  if (device != DEVICE_CUDA)
    skip();
  struct model model = open_model();
  int64_t taken = 0, held = 0;
  td_graph *graph = begin_graph();
  succeed(call(&model, ADD, 1));
  succeed(call(&model, WEIGH, 1));
  succeed(td_graph_end(graph));
  succeed(td_pool_trim());
  for (int round = 1; round <= 2; round++) {
    succeed(td_graph_launch(graph, model.stream));
    assert_true(first_value(&model, model.sum) == POINTS * round);
    succeed(td_pool_query(&taken, &held));
    assert_true(taken == 0 && held > 0);
    if (round == 2)
      td_graph_destroy(graph);
    succeed(td_pool_trim());
    succeed(td_pool_query(&taken, &held));
    assert_int_equal(held, 0);
  }
  close_model(&model);
}

static struct td_driver real_driver;

static int deny_pools(int *value, int attribute, int gpu) {
  *value = 0;
  return attribute == CU_HAS_POOLS ? 0 : real_driver.cuDeviceGetAttribute(value, attribute, gpu);
}

static int restore_driver(void **state) {
  if (real_driver.cuInit)
    td_driver = real_driver;
  return tear_down(state);
}

// The real GPU, which is made to say that it has none.
DEFINE_TEST(a_gpu_without_pools_runs_sums_and_graphs) {
  if (device != DEVICE_CUDA)
    skip();
  struct model model = open_model(), borrowed = model;
  real_driver = td_driver;
  td_driver.cuDeviceGetAttribute = deny_pools;
  td_driver.cuMemAllocFromPoolAsync = NULL;
  td_graph *graph = begin_graph();
  succeed(call(&model, TWICE, 1));
  succeed(call(&model, WEIGH, 1));
  succeed(td_graph_end(graph));
  succeed(td_graph_launch(graph, model.stream));
  succeed(td_graph_launch(graph, model.stream));
  assert_true(first_value(&model, model.sum) == 3 * POINTS);
  int64_t taken = 0, held = 0;
  succeed(td_pool_take(&borrowed.q, model.grid, "ccc", TD_F64, TD_DEVICE, model.stream));
  succeed(td_pool_query(&taken, &held));
  assert_int_equal(taken, POINTS * sizeof(double));
  td_pool_return(&borrowed.q, model.stream);
  succeed(td_pool_query(&taken, &held));
  assert_true(taken == 0 && held == 0);
  td_graph_destroy(graph);
  close_model(&model);
}

static const td_kernel *fortran_kernel;

static td_status invoke_for_fortran(const td_grid *grid, const void *args, td_stream stream) {
  return td_invoke(fortran_kernel, grid, args, stream);
}

// As the module calls a kernel with a plain array. The call has finished when it returns.
DEFINE_TEST(fortran_passes_a_host_array_only_to_a_gpu_that_reads_it) {
  if (device != DEVICE_CUDA)
    skip();
  struct model model = open_model();
  double *array = NEW(ARENA, double, POINTS);
  td_part part;
  int reads_host = 0;
  succeed(td_grid_part(model.grid, &part));
  const int64_t nx = part.cells[0], ny = part.cells[1], nz = part.cells[2];
  const td_fortran_array q = {
      .rank = 3, .size = {nz, nx, ny}, .first = (char *)array}; // dense, with no neighbours noted
  assert_int_equal(td_driver.cuDeviceGetAttribute(&reads_host, CU_READS_HOST_MEMORY, 0), 0);
  print_message("This GPU %s the host's memory.\n", reads_host ? "reads" : "does not read");
  td_fortran_call *fortran = td_fortran_start(fortran_kernel = model.kernels[ADD].info, model.grid);
  td_fortran_add_scalar(fortran, "dt", 3);
  td_fortran_add_array(fortran, "q", "zxy", &q);
  assert_int_equal(td_fortran_finish(fortran, invoke_for_fortran, model.stream),
                   reads_host ? TD_OK : TD_ERROR_MEMORY_SPACE);
  assert_true(array[0] == (reads_host ? 3 : 0) && array[POINTS - 1] == array[0]);
  close_model(&model);
}

struct worker {
  struct model model;
  double dt;
  td_status status;
};

// Every other thread records and replays, while the rest call.
static void *work(void *argument) {
  struct worker *worker = argument;
  const bool records = (int)worker->dt % 2;
  td_graph *graph = NULL;
  td_status status = td_graph_create(&graph);
  for (int step = 0; step < STEPS && status == TD_OK; step++) {
    status = records ? td_graph_begin(graph) : TD_OK;
    status = status != TD_OK ? status : call(&worker->model, ADD, worker->dt);
    status = status != TD_OK ? status : call(&worker->model, WEIGH, 1);
    status = status != TD_OK || !records ? status : td_graph_end(graph);
    status = status != TD_OK || !records ? status : td_graph_launch(graph, worker->model.stream);
  }
  td_graph_destroy(graph);
  worker->status = status;
  return NULL;
}

DEFINE_TEST(threads_call_at_once_on_their_own_streams) {
  struct model model = open_model();
  for (int timed = 0; timed < 2; timed++) {
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int n = 0; n < THREADS; n++)
      workers[n] = (struct worker){sibling_of(model), n + 1, TD_OK};
    (timed ? td_timers_start : td_timers_stop)();
    for (int n = 0; n < THREADS; n++)
      assert_int_equal(pthread_create(&threads[n], NULL, work, &workers[n]), 0);
    for (int n = 0; n < THREADS; n++) {
      pthread_join(threads[n], NULL);
      assert_int_equal(workers[n].status, TD_OK);
      assert_true(first_value(&workers[n].model, workers[n].model.sum) == POINTS * STEPS * workers[n].dt);
    }
    for (int n = 0; n < THREADS; n++)
      close_sibling(&workers[n].model);
  }
  td_timers_stop();
  td_timer timers[2];
  int count = 0;
  succeed(td_timers_read(timers, 2, &count));
  assert_true(count == 2 && timers[0].calls == (int64_t)THREADS * STEPS && timers[1].calls == timers[0].calls);
  close_model(&model);
}

DEFINE_TEST(a_kernel_of_another_release_is_refused) {
  struct model model = open_model();
  td_kernel old = *model.kernels[ADD].info;
  old.interface--;
  expect_status(td_invoke(&old, model.grid, &(struct args){1, model.q, model.sum}, NULL), TD_ERROR_VERSION,
                format("add: it was generated for interface %d, but libtendril %s has", old.interface, td_version()));
  close_model(&model);
}

DEFINE_TEST(an_address_is_on_the_host_or_the_device) {
  struct model model = open_model();
  td_memory memory;
  succeed(td_locate(model.q.data, &memory));
  assert_int_equal(memory, model.memory);
  succeed(td_locate(&memory, &memory));
  assert_int_equal(memory, TD_HOST);
  if (model.memory == TD_DEVICE) {
    int count = 0;
    succeed(td_device_count(&count));
    expect_status(td_device_select(count), TD_ERROR_ARGUMENT, "there is no GPU");
    succeed(td_device_select(0));
  }
  close_model(&model);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(a_graph_replays_with_another_dt),
      TEST(a_graph_holds_copies_sums_and_split_kernels),
      TEST(a_graph_keeps_what_is_given_back_while_it_is_recorded),
      TEST(a_failed_record_leaves_the_graph_as_it_was),
      TEST(timers_count_calls_and_bytes),
      TEST(the_pool_reuses_memory),
      TEST(the_pool_counts_and_trims_the_scratch_of_a_graph),
      cmocka_unit_test_setup_teardown(a_gpu_without_pools_runs_sums_and_graphs, set_up, restore_driver),
      TEST(threads_call_at_once_on_their_own_streams),
      TEST(a_kernel_of_another_release_is_refused),
      TEST(an_address_is_on_the_host_or_the_device),
      TEST(fortran_passes_a_host_array_only_to_a_gpu_that_reads_it), // last: a fault would spoil the context
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
