// Arrays with dimensions and fields of each type, as a host makes them and passes them, on the device of the argument.
#include "support.h"

#include "../runtime/core/internal.h"

static enum device device;
static td_memory memory;

enum { NX = 3, NY = 2, NZ = 4, POINTS = NX * NY * NZ, N = 3, ROOM = 512 };

static td_grid *make_grid(td_grid_spec spec) {
  td_grid *grid;
  succeed(td_grid_create(&grid, &spec));
  return grid;
}

DEFINE_TEST(views_and_owned_arrays) {
  td_grid *grid = make_grid((td_grid_spec){.nx = NX, .ny = NY, .nz = NZ, .layout = "xyz", .halo = {1}});
  for (td_precision type = TD_F64; type <= TD_U8; type++) {
    enum { SLICE = (NX + 2) * NY * NZ, COUNT = SLICE * 2 * N };
    const int64_t extent[] = {2, N};
    const td_field sent = flat_view(NEW(ARENA, double, COUNT), COUNT, type, TD_HOST);
    const td_field back = flat_view(NEW(ARENA, double, COUNT), COUNT, type, TD_HOST);
    for (int n = 0; n < COUNT; n++)
      put_element(&sent, n, n + 1);
    td_array path[4];
    succeed(td_array_view(&path[0], grid, "ccc", type, TD_HOST, sent.data, 2, extent));
    succeed(td_array_create(&path[1], grid, "ccc", type, memory, 2, extent));
    succeed(td_pool_take_array(&path[2], grid, "ccc", type, memory, 2, extent, NULL));
    succeed(td_array_view(&path[3], grid, "ccc", type, TD_HOST, back.data, 2, extent));
    assert_true(path[0].stride[0] == SLICE && path[0].stride[1] == 2LL * SLICE);
    assert_ptr_equal(path[0].field.data, (char *)sent.data + td_element_size(type));
    path[2].stride[0] *= N, path[2].stride[1] /= 2; // the other way round
    for (int n = 1; n < COUNT_OF(path); n++)
      succeed(td_array_copy(&path[n], &path[n - 1], NULL));
    succeed(finish(memory));
    assert_memory_equal(back.data, sent.data, COUNT * td_element_size(type));
    td_array_destroy(&path[1]);
    td_pool_return_array(&path[2], NULL);
    assert_true(path[1].rank == 0 && path[2].rank == 0);
  }
  td_grid_destroy(grid);
}

DEFINE_TEST(an_array_checks_its_description) {
  td_grid *grid = make_grid((td_grid_spec){.nx = NX, .ny = NY, .nz = NZ});
  const int64_t huge[] = {TD_MAX_EXTENT, TD_MAX_EXTENT, TD_MAX_EXTENT, 1, 1, 1, 1};
  double data[2 * POINTS];
  td_array a, b;
  expect_status(td_array_create(&a, grid, "ccc", TD_F64, memory, 7, huge), TD_ERROR_SHAPE, "a rank of 7");
  expect_status(td_array_create(&a, grid, "ccc", TD_F64, memory, 3, huge), TD_ERROR_OUT_OF_MEMORY, "more memory");
  expect_status(td_array_create(&a, grid, "ccc", TD_F64, memory, 1, NULL), TD_ERROR_ARGUMENT, "extent is NULL");
  expect_status(td_array_create(&a, grid, "ccc", TD_F64, memory, 1, (int64_t[]){-1}), TD_ERROR_SHAPE, "extent of -1");
  expect_status(td_array_create(&a, grid, "ccc", TD_U8 + 1, memory, 0, NULL), TD_ERROR_ARGUMENT, "TD_I32 or TD_U8");
  expect_status(td_array_view(&a, grid, "ccc", TD_F64, TD_HOST, NULL, 1, (int64_t[]){1}), TD_ERROR_ARGUMENT, "no data");
  succeed(td_array_view(&a, grid, "ccc", TD_F64, TD_HOST, NULL, 2, (int64_t[]){TD_MAX_EXTENT, 0}));
  succeed(td_array_create(&b, grid, "ccc", TD_F64, memory, 2, a.extent));
  succeed(td_array_copy(&a, &b, NULL));
  succeed(td_array_view(&b, grid, "ccc", TD_F64, TD_HOST, data, 2, (int64_t[]){2, 1}));
  expect_status(td_array_copy(&a, &b, NULL), TD_ERROR_SHAPE, "points along dimension 1, but 'from' has 2");
  b.rank = 1;
  expect_status(td_array_copy(&a, &b, NULL), TD_ERROR_SHAPE, "'to' has a rank of 2, but 'from' has 1");
  td_grid_destroy(grid);
}

// Up to two dimensions, and nested axes in a random order, with gaps.
static td_array random_array(uint64_t *seed, td_precision type, void *data) {
  td_array array = {.field = flat_view(data, 1, type, TD_HOST), .rank = (int)(random_bits(seed) % 3)};
  const int axes = 3 + array.rank, first = (int)(random_bits(seed) % (uint64_t)axes);
  int64_t stride = 1 + (int64_t)(random_bits(seed) % 3);
  for (int n = 0; n < axes; n++) {
    const int axis = (first + n) % axes;
    const int64_t extent = 1 + (int64_t)(random_bits(seed) % 2);
    *(axis < 3 ? &array.field.extent[axis] : &array.extent[axis - 3]) = extent;
    *(axis < 3 ? &array.field.stride[axis] : &array.stride[axis - 3]) = stride;
    stride = stride * extent + (int64_t)(random_bits(seed) % 3);
  }
  return array;
}

static void mark_bytes(const td_array *array, int axis, unsigned char *at, unsigned char bit) {
  const int64_t size = (int64_t)td_element_size(array->field.precision);
  for (int n = 0; axis == 3 + array->rank && n < size; n++)
    at[n] |= bit;
  for (int n = 0; axis < 3 + array->rank && n < (axis < 3 ? array->field.extent[axis] : array->extent[axis - 3]); n++)
    mark_bytes(array, axis + 1, at + n * size * (axis < 3 ? array->field.stride[axis] : array->stride[axis - 3]), bit);
}

DEFINE_TEST(overlap_is_exact_for_any_types_and_strides) {
  int meetings = 0;
  for (uint64_t round = 0, seed = 0; round < 4000; round++) {
    _Alignas(8) unsigned char bytes[4096] = {0};
    const td_precision types[] = {(td_precision)(round % 4), (td_precision)(round / 4 % 4)};
    const td_array a = random_array(&seed, types[0], bytes + 64);
    const td_array b = random_array(&seed, types[1], bytes + random_bits(&seed) % 24 * td_element_size(types[1]) + 32);
    mark_bytes(&a, 0, a.field.data, 1);
    mark_bytes(&b, 0, b.field.data, 2);
    const bool meet = memchr(bytes, 3, sizeof bytes) != NULL;
    assert_true(td_may_overlap(&a, &b) == meet && td_may_overlap(&b, &a) == meet);
    meetings += meet;
  }
  assert_in_range(meetings, 1000, 3000);
}

static const char SCRIPT[] =
    "local n, m = dimension 'n', dimension('m', 2)\n"
    "local q, r = field('q', 'ccc', { dims = { n } }), field('r', 'ccc', { dims = { n } })\n"
    "local wet, s = field('wet', 'ccc', { type = 'u8' }), scalar 's'\n"
    "defaults { layout = 'xyz' }\n"
    "kernel 'scale' { out = s * q * m.sum(array('k', n, m)) + wet }\n"
    "kernel('single', { precision = 'f32' }) { out = field('one', '---', { dims = { n } }) + 1 }\n"
    "kernel 'swap' { a = field('b', 'ccc', { dims = { m, n } }) + field('a', 'ccc', { dims = { n, m } }) }\n"
    "local kept = materialize(s * r)\n"
    "kernel 'stages' { r = kept, out = interp(interp(kept + r, { bottom = value(0), top = value(0) })),\n"
    "  each = domain_sum(kept), all = n.sum(q) + center 'c' }\n";
enum { SCALE, SINGLE, SWAP, STAGES };

struct scale_args {
  td_array k, q;
  double s;
  td_field wet;
  td_array out;
};

struct host {
  const struct loaded *kernels;
  td_grid *grid;
  td_field whole; // element n starts as n
};

static double *element(const struct host *host, int n) { return (double *)host->whole.data + n; }

static void reset(const struct host *host) {
  double numbers[ROOM];
  for (int n = 0; n < ROOM; n++)
    numbers[n] = n;
  const td_field source = flat_view(numbers, ROOM, TD_F64, TD_HOST);
  succeed(td_field_copy(&host->whole, &source, NULL));
  succeed(finish(memory));
}

static struct host start_host(void) {
  struct host host = {.kernels = load(compile(SCRIPT, NULL), device)};
  host.grid = make_grid((td_grid_spec){.nx = NX, .ny = NY, .nz = NZ, .layout = "xyz", .memory = memory});
  succeed(create_flat(&host.whole, ROOM, TD_F64, memory));
  reset(&host);
  return host;
}

static void stop_host(struct host *host) {
  td_field_destroy(&host->whole);
  td_grid_destroy(host->grid);
}

static td_array view_at(const struct host *host, const char *location, int start, int64_t first, int64_t second) {
  td_array view;
  succeed(td_array_view(&view, host->grid, location, TD_F64, memory, element(host, start), second ? 2 : 1,
                        (int64_t[]){first, second}));
  return view;
}

// The values of an array, with x fastest and the dimensions last.
static const double *fetch(const td_array *array) {
  td_array copy = *array;
  int64_t stride = 1;
  for (int axis = 0; axis < 3 + array->rank; axis++) {
    *(axis < 3 ? &copy.field.stride[axis] : &copy.stride[axis - 3]) = stride;
    stride *= axis < 3 ? copy.field.extent[axis] : copy.extent[axis - 3];
  }
  copy.field.data = NEW(ARENA, double, stride);
  copy.field.memory = TD_HOST;
  succeed(td_array_copy(&copy, array, NULL));
  succeed(finish(memory));
  return copy.field.data;
}

// The mask is the bytes of the first three elements.
static struct scale_args scale_args(const struct host *host) {
  struct scale_args args = {
      view_at(host, "---", 4, N, 2), view_at(host, "ccc", 16, N, 0), 2, {0}, view_at(host, "ccc", 256, N, 0)};
  succeed(td_field_view(&args.wet, host->grid, "ccc", TD_U8, memory, element(host, 0)));
  return args;
}

static void refuse(const struct host *host, int kernel, const void *args, td_status wanted, const char *message) {
  expect_status(td_invoke(host->kernels[kernel].info, host->grid, args, NULL), wanted, message);
  const double *values = fetch(&(td_array){.field = host->whole});
  for (int n = 0; n < ROOM; n++)
    assert_true(values[n] == n);
}

#define REFUSE_WITH(change, status, message)                                                                           \
  do {                                                                                                                 \
    struct scale_args args = scale_args(&host);                                                                        \
    args.change; /* NOLINT(bugprone-macro-parentheses) */                                                              \
    refuse(&host, SCALE, &args, status, message);                                                                      \
  } while (0)

DEFINE_TEST(a_wrong_array_is_refused_and_nothing_is_written) {
  struct host host = start_host();
  REFUSE_WITH(q = (td_array){.rank = 0}, TD_ERROR_ARGUMENT, "scale: the argument 'q' was not given");
  REFUSE_WITH(k.rank = 1, TD_ERROR_SHAPE, "'k' has a rank of 1, but the kernel needs 2, for (n, m)");
  REFUSE_WITH(q.rank = 1000, TD_ERROR_SHAPE, "'q' has a rank of 1000");
  REFUSE_WITH(q.extent[0] = 2, TD_ERROR_SHAPE, "'q' has 2 points along 'n', but 'k' has 3");
  REFUSE_WITH(out.extent[0] = 0, TD_ERROR_SHAPE, "'out' has 0 points along 'n', but 'k' has 3");
  REFUSE_WITH(k.extent[1] = 1, TD_ERROR_SHAPE, "'k' has 1 points along 'm', but the script gives it 2");
  REFUSE_WITH(k.extent[0] = -1, TD_ERROR_SHAPE, "'k' has -1 points along 'n'");
  REFUSE_WITH(k.extent[0] = (1LL << 32) + N, TD_ERROR_SHAPE, "takes from 0 to 2000000000");
  REFUSE_WITH(q.stride[0] = -POINTS, TD_ERROR_LAYOUT, "dimension 1 of 'q' has a negative stride");
  REFUSE_WITH(k.stride[1] = INT64_MAX, TD_ERROR_LAYOUT, "'k' spans more memory");
  REFUSE_WITH(k.stride[1] = 1LL << 32, TD_ERROR_LAYOUT, "the table 'k' spans more than the limit of 2^32 numbers");
  REFUSE_WITH(q.field.data = NULL, TD_ERROR_ARGUMENT, "'q' has no data");
  REFUSE_WITH(q.field.precision = TD_I32, TD_ERROR_PRECISION, "'q' is i32, but the kernel is f64");
  REFUSE_WITH(wet.precision = TD_F64, TD_ERROR_PRECISION, "'wet' is f64, but the script stores it as u8");
  REFUSE_WITH(out.stride[0] = POINTS - 1, TD_ERROR_OVERLAP, "'out' make its points overlap");
  REFUSE_WITH(out.stride[0] = 0, TD_ERROR_OVERLAP, "'out' make its points overlap");
  REFUSE_WITH(out = view_at(&host, "ccc", 16 + N * POINTS - 1, N, 0), TD_ERROR_OVERLAP, "'out' overlaps 'q'");
  REFUSE_WITH(wet.data = (char *)element(&host, 256) - POINTS + 1, TD_ERROR_OVERLAP, "'out' overlaps 'wet'");
  REFUSE_WITH(wet.data = element(&host, 256), TD_ERROR_OVERLAP, "'out' overlaps 'wet'");
  REFUSE_WITH(k.stride[1] = 256 + 2 * POINTS, TD_ERROR_OVERLAP, "'out' overlaps 'k'");
  REFUSE_WITH(q = args.out; args.q.stride[0]++, TD_ERROR_OVERLAP, "'out' overlaps 'q'");

  td_array pair[2] = {view_at(&host, "---", 0, 1, 0), view_at(&host, "---", 1, 1, 0)};
  for (int n = 0; n < 2; n++)
    pair[n].field.precision = TD_F32, pair[n].extent[0] = TD_MAX_SINGLE_EXTENT + 1;
  refuse(&host, SINGLE, pair, TD_ERROR_SHAPE, "an f32 kernel takes from 0 to 16777216");
  pair[0] = pair[1] = view_at(&host, "ccc", 0, 2, 2); // b(m, n) is not a(n, m)
  refuse(&host, SWAP, pair, TD_ERROR_OVERLAP, "'a' is the same array as 'b', which is read at other points");
  stop_host(&host);
}

static void expect_scaled(const struct host *host, const struct scale_args *args, td_graph *graph) {
  reset(host);
  const double *q = fetch(&args->q), *k = fetch(&args->k);
  unsigned char wet[POINTS];
  memcpy(wet, (double[]){0, 1, 2}, sizeof wet);
  succeed(graph ? td_graph_launch(graph, NULL) : td_invoke(host->kernels[SCALE].info, host->grid, args, NULL));
  const double *out = fetch(&args->out);
  for (int at = 0; at < N * POINTS; at++)
    assert_true(out[at] == args->s * q[at] * (k[at / POINTS] + k[N + at / POINTS]) + wet[at % POINTS]);
}

DEFINE_TEST(every_honest_layout_is_taken) {
  struct host host = start_host();
  struct scale_args args = scale_args(&host);
  expect_scaled(&host, &args, NULL);
  args.k.stride[0] = 0, args.k.stride[1] = 5; // a table may have any strides
  args.out = args.q;
  expect_scaled(&host, &args, NULL);

  // One array of blocks along y, with the slices of q and of out in turn inside each.
  args.q.field.stride[2] = NX;
  args.q.stride[0] = 2LL * NX * NZ;
  args.q.field.stride[1] = N * args.q.stride[0];
  args.out = args.q;
  args.out.field.data = element(&host, 16 + NX * NZ);
  expect_scaled(&host, &args, NULL);

  // The same, with all of q and then all of out in each block, and the dimension inside z.
  args.q.stride[0] = NX;
  args.q.field.stride[2] = (int64_t)NX * N;
  args.out.stride[0] = (int64_t)NX * NZ;
  args.out.field.data = element(&host, 16 + NX * NZ * N);
  expect_scaled(&host, &args, NULL);
  stop_host(&host);
}

struct stages_args {
  td_field c;
  td_array q;
  double s;
  td_field all;
  td_array each, out, r;
};

static struct stages_args stages_args(const struct host *host, int64_t size) {
  return (struct stages_args){.c = view_at(host, "ccc", 0, 1, 0).field,
                              .q = view_at(host, "ccc", 330, size, 0),
                              .s = 2,
                              .all = view_at(host, "ccc", 32, 1, 0).field,
                              .each = view_at(host, "---", 64, size, 0),
                              .out = view_at(host, "ccc", 128, size, 0),
                              .r = view_at(host, "ccc", 256, size, 0)};
}

// The later launches read the values that r had before the first.
static void expect_stages(const struct stages_args *args) {
  const double *r = fetch(&args->r), *out = fetch(&args->out), *each = fetch(&args->each);
  const double *all = fetch(&(td_array){.field = args->all});
  for (int at = 0; at < N * POINTS; at++) {
    const int level = at % POINTS / (NX * NY), point = at % POINTS, first = 256 + at - point;
    assert_true(r[at] == args->s * (256 + at));
    assert_true(level == 0 || level == NZ - 1 || out[at] == (args->s + 1) * (256 + at));
    assert_true(each[at / POINTS] == args->s * POINTS * (first + (POINTS - 1) / 2.0));
    assert_true(all[point] == N * (330 + point + POINTS) + point);
  }
}

DEFINE_TEST(launches_pass_arrays_and_may_have_nothing_to_do) {
  struct host host = start_host();
  assert_true(host.kernels[STAGES].kernel->parts.count > 1);
  struct stages_args args = stages_args(&host, N);
  succeed(td_invoke(host.kernels[STAGES].info, host.grid, &args, NULL));
  expect_stages(&args);

  reset(&host);
  args = stages_args(&host, 0);
  args.q.field.data = args.r.field.data = args.out.field.data = NULL;
  succeed(td_invoke(host.kernels[STAGES].info, host.grid, &args, NULL));
  const double *values = fetch(&(td_array){.field = host.whole});
  for (int n = 0; n < ROOM; n++)
    assert_true(values[n] == (n >= 32 && n < 32 + POINTS ? n - 32 : n));

  td_grid *empty = make_grid((td_grid_spec){.nx = 0, .ny = NY, .nz = NZ});
  args = (struct stages_args){.each = view_at(&host, "---", 64, N, 0)};
  succeed(td_invoke(host.kernels[STAGES].info, empty, &args, NULL));
  assert_memory_equal(fetch(&args.each), (double[N]){0}, N * sizeof(double));
  td_grid_destroy(empty);
  stop_host(&host);
}

DEFINE_TEST(graphs_and_timers_take_arrays) {
  struct host host = start_host();
  struct scale_args scale = scale_args(&host);
  struct stages_args stages = stages_args(&host, N);
  const td_array copy = view_at(&host, "ccc", 420, N, 0);
  td_graph *graphs[2];
  for (int n = 0; n < 2; n++) {
    succeed(td_graph_create(&graphs[n]));
    succeed(td_graph_begin(graphs[n]));
    succeed(td_invoke(host.kernels[n ? STAGES : SCALE].info, host.grid, n ? (void *)&stages : &scale, NULL));
    succeed(td_array_copy(&copy, &stages.r, NULL));
    succeed(td_graph_end(graphs[n]));
  }
  for (int s = 2; s <= 4; s++) {
    for (int n = 0; n < 2; n++)
      succeed(td_graph_set_scalar(graphs[n], "s", scale.s = stages.s = s));
    expect_scaled(&host, &scale, graphs[0]);
    reset(&host);
    succeed(td_graph_launch(graphs[1], NULL));
    expect_stages(&stages);
    assert_memory_equal(fetch(&copy), fetch(&stages.r), sizeof(double) * N * POINTS);
  }
  td_graph_destroy(graphs[0]);
  td_graph_destroy(graphs[1]);

  td_timer timer;
  int count = 0;
  td_timers_start();
  expect_scaled(&host, &scale, NULL);
  td_timers_stop();
  succeed(td_timers_read(&timer, 1, &count));
  assert_true(count == 1 && timer.bytes == 8 * (2 * N * POINTS + 2 * N) + POINTS);
  stop_host(&host);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  memory = device == DEVICE_CUDA ? TD_DEVICE : TD_HOST;
  const struct CMUnitTest tests[] = {
      TEST(views_and_owned_arrays),
      TEST(an_array_checks_its_description),
      TEST(overlap_is_exact_for_any_types_and_strides),
      TEST(a_wrong_array_is_refused_and_nothing_is_written),
      TEST(every_honest_layout_is_taken),
      TEST(launches_pass_arrays_and_may_have_nothing_to_do),
      TEST(graphs_and_timers_take_arrays),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
