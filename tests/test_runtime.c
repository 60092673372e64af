// Grids, fields and copies, in the memory of the device that the argument names.
#include "support.h"

#include "../runtime/device/libcuda.h"

#include <math.h>

static td_memory memory;

// It comes before anything opens the GPU. The real driver says whether that has happened.
DEFINE_TEST(a_gpu_is_opened_only_for_work) {
  td_device_info info;
  int64_t taken = -1, held = -1;
  if (td_device_query(&info) != TD_OK)
    skip();
  succeed(td_stream_synchronize(NULL));
  succeed(td_pool_trim());
  succeed(td_pool_query(&taken, &held));
  assert_true(taken == 0 && held == 0);
  unsigned flags;
  int is_open = -1;
  assert_int_equal(td_driver.cuDevicePrimaryCtxGetState(0, &flags, &is_open), 0);
  assert_int_equal(is_open, 0);
  succeed(td_device_select(0));
  assert_int_equal(td_driver.cuDevicePrimaryCtxGetState(0, &flags, &is_open), 0);
  assert_int_equal(is_open, 1);
}

DEFINE_TEST(a_grid_checks_its_description) {
  td_grid *grid = NULL;
  expect_status(td_grid_create(&grid, NULL), TD_ERROR_ARGUMENT, "spec is NULL");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.nx = -1}), TD_ERROR_ARGUMENT, "nx is -1");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.nz = TD_MAX_LEVELS + 1}), TD_ERROR_ARGUMENT,
                "from 0 to 1000000");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.dx = -1}), TD_ERROR_ARGUMENT, "dx");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.nz = 2, .z_f = (double[]){0, 1, 1}}), TD_ERROR_ARGUMENT,
                "z_f[2] = 1 follows");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.nz = 2, .z_f = (double[]){2, 1, 3}}), TD_ERROR_ARGUMENT,
                "must increase, but z_f[1] = 1 follows");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.nz = 1, .z_f = (double[]){0, NAN}}), TD_ERROR_ARGUMENT,
                "finite");
  assert_null(grid);
  td_grid_destroy(NULL);
}

DEFINE_TEST(views_and_owned_fields) {
  td_grid *grid;
  assert_int_equal(td_grid_create(&grid, &(td_grid_spec){.nx = 2, .ny = 3, .nz = 4, .y = TD_PERIODIC}), TD_OK);
  float mine[3 * 3 * 5] = {1};
  td_field view, owned;
  expect_status(td_field_view(&view, grid, "cc", TD_F32, TD_HOST, mine), TD_ERROR_ARGUMENT, "location");
  expect_status(td_field_view(&view, grid, "ccc", TD_F32, TD_HOST, NULL), TD_ERROR_ARGUMENT, "no data");
  expect_status(td_field_view(&view, grid, "ccc", TD_F32, TD_HOST, (char *)mine + 1), TD_ERROR_LAYOUT, "aligned");
  assert_int_equal(td_field_view(&view, grid, "fff", TD_F32, TD_HOST, mine), TD_OK);
  assert_memory_equal(view.extent, ((int64_t[]){3, 3, 5}), sizeof view.extent);
  assert_memory_equal(view.stride, ((int64_t[]){5, 15, 1}), sizeof view.stride);

  assert_int_equal(td_field_create(&owned, grid, "fff", TD_F32, memory), TD_OK);
  assert_int_equal(td_field_copy(&view, &owned, NULL), TD_OK);
  assert_int_equal(finish(memory), TD_OK);
  assert_true(mine[0] == 0);
  td_field_destroy(&owned);
  td_field_destroy(&owned);
  td_field_destroy(&view);
  td_grid_destroy(grid);

  assert_int_equal(td_grid_create(&grid, &(td_grid_spec){.nx = TD_MAX_COLUMNS, .ny = TD_MAX_COLUMNS, .nz = 9}), TD_OK);
  expect_status(td_field_create(&owned, grid, "ccc", TD_F64, memory), TD_ERROR_OUT_OF_MEMORY, "more memory");
  td_grid_destroy(grid);
}

// Dense but for some padding, with the axes in a random order.
static td_field random_view(uint64_t *seed, const int64_t extent[3], td_field whole) {
  const int first = (int)(random_bits(seed) % 3), step = 1 + (int)(random_bits(seed) % 2);
  int64_t stride = 1 + (random_bits(seed) % 4 == 0);
  for (int n = 0; n < 3; n++) {
    const int axis = (first + n * step) % 3;
    whole.extent[axis] = extent[axis];
    whole.stride[axis] = stride;
    stride = stride * extent[axis] + (int64_t)(random_bits(seed) % 2);
  }
  return whole;
}

static int64_t offset_of(const td_field *view, int n) {
  const int64_t *extent = view->extent, *stride = view->stride;
  return n % extent[0] * stride[0] + n / extent[0] % extent[1] * stride[1] + n / (extent[0] * extent[1]) * stride[2];
}

DEFINE_TEST(copies_go_between_any_strides) {
  enum { ROOM = 256 };
  td_field spaces[2];
  td_stream stream = NULL;
  assert_int_equal(memory == TD_DEVICE ? td_stream_create(&stream) : TD_OK, TD_OK);
  for (int n = 0; n < 2; n++)
    assert_int_equal(create_flat(&spaces[n], ROOM, TD_F64, memory), TD_OK);
  for (uint64_t round = 0, seed = 0; round < 300; round++) {
    double source[ROOM], target[ROOM] = {0}, total = 0;
    const int64_t extent[3] = {1 + (int64_t)(round % 4), 1 + (int64_t)(round / 4 % 3), 1 + (int64_t)(round / 12 % 4)};
    const td_field path[] = {random_view(&seed, extent, flat_view(source, ROOM, TD_F64, TD_HOST)),
                             random_view(&seed, extent, spaces[0]), random_view(&seed, extent, spaces[1]),
                             random_view(&seed, extent, flat_view(target, ROOM, TD_F64, TD_HOST))};
    for (int n = 0; n < ROOM; n++)
      source[n] = 1 + n + (double)round;
    for (int n = 1; n < COUNT_OF(path); n++)
      assert_int_equal(td_field_copy(&path[n], &path[n - 1], stream), TD_OK);
    assert_int_equal(stream ? td_stream_synchronize(stream) : TD_OK, TD_OK);
    for (int n = 0; n < extent[0] * extent[1] * extent[2]; n++) {
      assert_true(target[offset_of(&path[3], n)] == source[offset_of(&path[0], n)]);
      total += source[offset_of(&path[0], n)];
    }
    for (int n = 0; n < ROOM; n++)
      total -= target[n];
    assert_true(total == 0);
  }
  td_field_destroy(&spaces[0]);
  td_field_destroy(&spaces[1]);
  td_stream_destroy(stream);
}

// Rows of 3 numbers, at pitches that cuMemAllocPitch would never give.
DEFINE_TEST(a_copy_takes_any_pitch) {
  enum { ROWS = 5, WIDEST = 100003 };
  static const int64_t pitches[] = {3, 5, 7, 129, 1025, WIDEST};
  float source[3 * ROWS], target[3 * ROWS];
  td_field spaces[2];
  for (int n = 0; n < 2; n++)
    succeed(create_flat(&spaces[n], ROWS * WIDEST + 1, TD_F32, memory));
  for (int round = 0; round < COUNT_OF(pitches) * COUNT_OF(pitches); round++) {
    const int64_t pitch[] = {3, pitches[round % COUNT_OF(pitches)], pitches[round / COUNT_OF(pitches)], 3};
    void *const data[] = {source, (float *)spaces[0].data + 1, spaces[1].data, target};
    td_field path[4];
    for (int n = 0; n < COUNT_OF(source); n++)
      source[n] = (float)(100 * round + n + 1);
    for (int n = 0; n < COUNT_OF(path); n++) {
      path[n] = (td_field){.data = data[n],
                           .extent = {ROWS, 1, 3},
                           .stride = {pitch[n], 0, 1},
                           .precision = TD_F32,
                           .memory = n % 3 ? memory : TD_HOST};
      succeed(n ? td_field_copy(&path[n], &path[n - 1], NULL) : TD_OK);
    }
    succeed(finish(memory));
    assert_memory_equal(target, source, sizeof source);
  }
  td_field_destroy(&spaces[0]);
  td_field_destroy(&spaces[1]);
}

DEFINE_TEST(a_copy_checks_its_fields) {
  double data[8] = {0};
  const td_field four = flat_view(data, 4, TD_F64, TD_HOST), three = flat_view(data + 4, 3, TD_F64, TD_HOST);
  const td_field single = flat_view(data + 4, 4, TD_F32, TD_HOST), shifted = flat_view(data + 3, 4, TD_F64, TD_HOST);
  expect_status(td_field_copy(&four, &three, NULL), TD_ERROR_SHAPE, "4 points along z");
  expect_status(td_field_copy(&four, &single, NULL), TD_ERROR_PRECISION, "'from' is f32");
  expect_status(td_field_copy(&four, &shifted, NULL), TD_ERROR_OVERLAP, "overlaps");
  expect_status(td_field_copy(&four, NULL, NULL), TD_ERROR_ARGUMENT, "'from' is NULL");
}

// Fields whose own points are the same, or that have none, may still differ in their halos.
DEFINE_TEST(a_copy_never_skips_a_halo) {
  double data[9];
  td_field space;
  const td_field host = flat_view(data, COUNT_OF(data), TD_F64, TD_HOST);
  succeed(create_flat(&space, COUNT_OF(data), TD_F64, memory));
  for (int n = 0; n < COUNT_OF(data); n++)
    data[n] = n;
  succeed(td_field_copy(&space, &host, NULL));
  double *const start = space.data;
  td_field from = {.data = start + 4, .extent = {1, 1, 1}, .stride = {1, 1, 1}, .memory = memory, .halo = {{1, 1}}};
  td_field to = from;
  succeed(td_field_copy(&to, &from, NULL));
  to.stride[0] = 2;
  expect_status(td_field_copy(&to, &from, NULL), TD_ERROR_OVERLAP, "'to' overlaps 'from'");
  to.stride[0] = 0;
  expect_status(td_field_copy(&to, &from, NULL), TD_ERROR_OVERLAP, "make its points overlap");

  from.extent[0] = 0;
  to = from;
  to.data = start + 8;
  succeed(td_field_copy(&to, &from, NULL));
  to.data = NULL; // as td_field_create leaves it
  succeed(td_field_copy(&to, &from, NULL));
  succeed(td_field_copy(&host, &space, NULL));
  succeed(finish(memory));
  assert_memory_equal(data, ((double[]){0, 1, 2, 3, 4, 5, 6, 3, 4}), sizeof data);
  td_field_destroy(&space);
}

DEFINE_TEST(overlap_is_exact_for_equal_strides) {
  double data[512] = {0};
  for (uint64_t round = 0, seed = 0; round < 3000; round++) {
    const td_field larger = random_view(&seed, (int64_t[]){4, 3, 5}, flat_view(data, 1, TD_F64, TD_HOST));
    td_field a = larger, b = larger;
    for (int axis = 0; axis < 3; axis++)
      a.extent[axis] = b.extent[axis] = 1 + (int64_t)(random_bits(&seed) % (uint64_t)larger.extent[axis]);
    const int distance = 1 + (int)(random_bits(&seed) % 60), count = (int)(a.extent[0] * a.extent[1] * a.extent[2]);
    b.data = data + distance;
    bool meet = false;
    for (int m = 0; m < count; m++)
      for (int n = 0; n < count; n++)
        meet |= offset_of(&a, m) == distance + offset_of(&b, n);
    assert_int_equal(round % 2 ? td_field_copy(&a, &b, NULL) : td_field_copy(&b, &a, NULL),
                     meet ? TD_ERROR_OVERLAP : TD_OK);
  }
}

DEFINE_TEST(no_gpu_is_a_clear_status) {
  td_device_info info;
  if (td_device_query(&info) == TD_OK)
    skip();
  td_grid *grid;
  td_stream stream;
  td_field field;
  expect_status(td_stream_create(&stream), TD_ERROR_NO_DEVICE, "NVIDIA driver");
  expect_status(td_grid_create(&grid, &(td_grid_spec){.nz = 1, .z_f = (double[]){0, 1}}), TD_ERROR_NO_DEVICE,
                "NVIDIA driver");
  expect_status(create_flat(&field, 1, TD_F64, TD_DEVICE), TD_ERROR_NO_DEVICE, "NVIDIA driver");
  assert_string_equal(td_status_name(TD_ERROR_NO_DEVICE), "no GPU");
}

int main(int argc, char **argv) {
  const struct CMUnitTest first[] = {TEST(a_gpu_is_opened_only_for_work)};
  if (argc > 1 && equal(argv[1], "cuda") && cmocka_run_group_tests(first, NULL, NULL) != 0)
    return 1;
  memory = device_from_arguments(argc, argv) == DEVICE_CUDA ? TD_DEVICE : TD_HOST;
  const struct CMUnitTest tests[] = {
      TEST(a_grid_checks_its_description),      TEST(views_and_owned_fields),    TEST(copies_go_between_any_strides),
      TEST(a_copy_checks_its_fields),           TEST(a_copy_never_skips_a_halo), TEST(a_copy_takes_any_pitch),
      TEST(overlap_is_exact_for_equal_strides), TEST(no_gpu_is_a_clear_status),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
