// Generated kernels, called as a host calls them, on the device that the argument names.
#include "support.h"

#include "check/verify.h"

#include <sys/mman.h>

enum { NX = 3, NZ = 4, CENTERS = NX * NZ, ROOM = 64 };

static enum device device;

// out = a + (f[k + 1] - f[k]) / dz, and needs nz >= 2.
struct args {
  td_field a, f, out;
};

struct host {
  const td_kernel *kernel;
  td_grid *grid;
  td_field whole; // element n starts as n * n
  struct args args;
};

static td_grid *make_grid(td_grid_spec spec) {
  td_grid *grid;
  assert_int_equal(td_grid_create(&grid, &spec), TD_OK);
  return grid;
}

static const double HEIGHTS[] = {0, 1, 2, 3, 4};

static td_field view_at(const struct host *host, const char *location, int start) {
  td_field view;
  assert_int_equal(
      td_field_view(&view, host->grid, location, TD_F64, host->kernel->memory, (double *)host->whole.data + start),
      TD_OK);
  return view;
}

static struct host start_host(void) {
  struct host host = {
      .kernel = load(compile_expression("piecewise(a, { bottom = { a + 0 * shift(dz_c, 1) } }) + div(f)", NULL), device)
                    ->info};
  host.grid = make_grid((td_grid_spec){.nx = NX, .ny = 1, .nz = NZ, .z_f = HEIGHTS, .memory = host.kernel->memory});
  double squares[ROOM];
  for (int n = 0; n < ROOM; n++)
    squares[n] = n * n;
  const td_field source = flat_view(squares, ROOM, TD_F64, TD_HOST);
  assert_int_equal(create_flat(&host.whole, ROOM, TD_F64, host.kernel->memory), TD_OK);
  assert_int_equal(td_field_copy(&host.whole, &source, NULL), TD_OK);
  host.args = (struct args){view_at(&host, "ccc", 0), view_at(&host, "ccf", 16), view_at(&host, "ccc", 32)};
  return host;
}

static const double *fetch(const td_field *field) {
  td_field copy = flat_view(NEW(ARENA, double, field->extent[2]), field->extent[2], field->precision, TD_HOST);
  assert_int_equal(td_field_copy(&copy, field, NULL), TD_OK);
  assert_int_equal(finish(field->memory), TD_OK);
  return copy.data;
}

static void stop_host(struct host *host) {
  td_field_destroy(&host->whole);
  td_grid_destroy(host->grid);
}

static void refuse(const struct host *host, const td_grid *grid, struct args args, td_status wanted,
                   const char *message) {
  assert_int_equal(td_invoke(host->kernel, grid, &args, NULL), wanted);
  assert_contains(td_last_error(), message);
  const double *values = fetch(&host->whole);
  for (int n = 0; n < ROOM; n++)
    assert_true(values[n] == n * n);
}

#define REFUSE_WITH(change, status, message)                                                                           \
  do {                                                                                                                 \
    struct args args = host.args;                                                                                      \
    args.change; /* NOLINT(bugprone-macro-parentheses) */                                                              \
    refuse(&host, host.grid, args, status, message);                                                                   \
  } while (0)

DEFINE_TEST(a_wrong_field_is_refused_and_nothing_is_written) {
  struct host host = start_host();
  REFUSE_WITH(f = host.args.a, TD_ERROR_SHAPE, "k: 'f' has 4 points along z, but a \"ccf\" field on this grid has 5");
  REFUSE_WITH(out.extent[0] = 2, TD_ERROR_SHAPE, "'out' has 2 points along x");
  REFUSE_WITH(a.precision = TD_F32, TD_ERROR_PRECISION, "'a' is f32, but the kernel is f64");
  REFUSE_WITH(a.memory = host.kernel->memory == TD_HOST ? TD_DEVICE : TD_HOST, TD_ERROR_MEMORY_SPACE, "'a' is in");
  REFUSE_WITH(a = (td_field){0}, TD_ERROR_ARGUMENT, "'a' was not given");
  REFUSE_WITH(a.data = NULL, TD_ERROR_ARGUMENT, "'a' has no data");
  REFUSE_WITH(a.stride[2] = 3, TD_ERROR_LAYOUT, "stride of 3 along z");
  REFUSE_WITH(a.stride[0] = -4, TD_ERROR_LAYOUT, "negative stride");
  REFUSE_WITH(a.stride[0] = 1 << 29, TD_ERROR_LAYOUT, "4 GiB");
  REFUSE_WITH(out.stride[0] = 3, TD_ERROR_OVERLAP, "make its points overlap");
  REFUSE_WITH(out = view_at(&host, "ccc", 1), TD_ERROR_OVERLAP, "'out' overlaps 'a'");
  REFUSE_WITH(out = view_at(&host, "ccc", 30), TD_ERROR_OVERLAP, "'out' overlaps 'f'");
  refuse(&host, NULL, host.args, TD_ERROR_ARGUMENT, "grid is NULL");
  stop_host(&host);
}

// As a Fortran host has them: q(0:nx+1, ny, nz), of which the kernel gets the inner columns.
DEFINE_TEST(a_sub_view_with_x_fastest) {
  struct host host = start_host();
  const td_kernel *kernel = load(compile_expression("interior(shift(a, 1) - a)", "layout=xyz"), device)->info;
  td_grid *larger = make_grid((td_grid_spec){.nx = 4, .ny = 2, .nz = 3, .layout = "xyz"});
  td_grid *grid = make_grid((td_grid_spec){.nx = 2, .ny = 2, .nz = 3});
  td_field fields[2];
  for (int n = 0; n < 2; n++)
    assert_int_equal(td_field_view(&fields[n], grid, "ccc", TD_F64, kernel->memory, (double *)host.whole.data + 32 * n),
                     TD_OK);
  assert_int_equal(td_invoke(kernel, grid, fields, NULL), TD_ERROR_LAYOUT);
  assert_contains(td_last_error(), "'a' has a stride of 3 along x, but the layout \"xyz\" needs 1");
  for (int n = 0; n < 2; n++) {
    assert_int_equal(
        td_field_view(&fields[n], larger, "ccc", TD_F64, kernel->memory, (double *)host.whole.data + 32 * n + 1),
        TD_OK);
    fields[n].extent[0] = 2;
  }
  assert_int_equal(td_invoke(kernel, grid, fields, NULL), TD_OK);
  const double *values = fetch(&host.whole);
  for (int n = 0; n < ROOM; n++) {
    const bool written = n >= 32 && n < 48 && (n % 4 == 1 || n % 4 == 2);
    assert_true(values[n] == (written ? (n - 24) * (n - 24) - (n - 32) * (n - 32) : n * n));
  }
  td_grid_destroy(larger);
  td_grid_destroy(grid);
  stop_host(&host);
}

DEFINE_TEST(a_sum_of_600_fields) {
  const char *script = "local sum = 0 for n = 1, 600 do sum = sum + center('q' .. n) end kernel 'k' { out = sum }";
  const struct loaded *loaded = load(compile(script, NULL), device);
  assert_true(verify_kernel(&context, loaded, &(struct verification){.cells = (long long[]){3, 2, 70}}));
}

DEFINE_TEST(halos_and_least_sizes_are_checked) {
  const char *script = "kernel('k', { y = 'halo' }) { out = y.shift(center 'q', 2) + x.interp(x.interp(center 'q', { "
                       "west = value(0), east = value(0) })) "
                       "+ x.piecewise(center 'q', { west = { x.shift(center 'q', 2) } }) }";
  const td_kernel *kernel = load(compile(script, NULL), device)->info;
  for (int halo = 1; halo <= 2; halo++) {
    td_grid *grid =
        make_grid((td_grid_spec){.nx = 3, .ny = 2, .nz = 1, .y = TD_HALO, .halo = {0, halo, 0}, .memory = TD_HOST});
    td_field fields[2];
    for (int n = 0; n < 2; n++)
      assert_int_equal(td_field_create(&fields[n], grid, "ccc", TD_F64, kernel->memory), TD_OK);
    assert_int_equal(td_invoke(kernel, grid, fields, NULL), halo == 2 ? TD_OK : TD_ERROR_SHAPE);
    assert_int_equal(finish(kernel->memory), TD_OK);
    if (halo == 1)
      assert_contains(td_last_error(), "'q' has a halo of 1 before and 1 after along y, but the kernel needs 0 and 2");

    td_field in_halo[2] = {fields[0], fields[0]};
    in_halo[1].data = (double *)fields[0].data + 2 * fields[0].stride[1];
    assert_int_equal(td_invoke(kernel, grid, in_halo, NULL), halo == 2 ? TD_ERROR_OVERLAP : TD_ERROR_SHAPE);

    td_grid *narrow = make_grid((td_grid_spec){.nx = 2, .ny = 2, .nz = 1, .y = TD_HALO, .memory = TD_HOST});
    assert_int_equal(td_invoke(kernel, narrow, fields, NULL), TD_ERROR_GRID);
    assert_contains(td_last_error(), "nx = 2, but the kernel needs at least 3");
    td_grid_destroy(narrow);
    td_grid_destroy(grid);
    td_field_destroy(&fields[0]);
    td_field_destroy(&fields[1]);
  }
}

DEFINE_TEST(a_wrong_grid_is_refused) {
  struct host host = start_host();
  const td_memory memory = host.kernel->memory;
  td_grid *grids[] = {
      make_grid((td_grid_spec){.nx = NX, .ny = 1, .nz = NZ, .z = TD_PERIODIC, .z_f = HEIGHTS, .memory = memory}),
      make_grid((td_grid_spec){.nx = NX, .ny = 1, .nz = 1, .z_f = HEIGHTS, .memory = memory}),
      make_grid((td_grid_spec){.nx = NX, .ny = 1, .nz = NZ, .memory = memory})};
  const char *const messages[] = {"generated for a bounded z", "needs at least 2 levels for 'out'", "without z_f"};
  for (int n = 0; n < COUNT_OF(grids); n++) {
    refuse(&host, grids[n], host.args, TD_ERROR_GRID, messages[n]);
    td_grid_destroy(grids[n]);
  }
  stop_host(&host);
}

DEFINE_TEST(an_empty_domain_needs_no_launch) {
  struct host host = start_host();
  for (int axis = 0; axis < 3; axis++) {
    td_grid *grid = make_grid((td_grid_spec){.nx = axis != 0, .ny = axis != 1, .nz = axis != 2 ? NZ : 0});
    assert_int_equal(td_invoke(host.kernel, grid, &(struct args){0}, NULL), TD_OK);
    td_grid_destroy(grid);
  }
  stop_host(&host);
}

DEFINE_TEST(an_output_may_be_an_input_read_at_the_same_point) {
  struct host host = start_host();
  host.args.out = host.args.a;
  assert_int_equal(td_invoke(host.kernel, host.grid, &host.args, NULL), TD_OK);
  const double *values = fetch(&host.whole);
  for (int n = 0; n < CENTERS; n++) {
    const int face = 16 + n + n / NZ;
    assert_true(values[n] == n * n + 2 * face + 1);
  }
  const td_kernel *stencil = load(compile_expression("interior(shift(a, 1))", NULL), device)->info;
  assert_int_equal(td_invoke(stencil, host.grid, (td_field[]){host.args.a, host.args.a}, NULL), TD_ERROR_OVERLAP);
  assert_contains(td_last_error(), "read at other points");
  stop_host(&host);
}

// A sweep has `rising` in its first pass, and reads a in its second. Its third pass only has the end of a scan to use.
DEFINE_TEST(an_output_that_is_an_input_waits_for_the_last_pass_that_reads) {
  struct host host = start_host();
  const char *script = "local a, b = center 'a', center 'b'\n"
                       "local rising = scan_up(0, function(sum) return sum + b end)\n"
                       "local falling = scan_down(0, function(sum) return sum + rising end)\n"
                       "kernel('k', { layout = 'xyz', schedule = 'sweep' }) {\n"
                       "  one = rising, two = falling + a, whole = at_bottom(falling) }";
  const td_kernel *kernel = load(compile(script, NULL), device)->info;
  td_grid *grid = make_grid((td_grid_spec){.nx = 1, .ny = 1, .nz = 2, .layout = "xyz", .memory = kernel->memory});
  static const int starts[] = {2, 4, 2, 6, 8}; // so a is 4 and 9, b is 16 and 25, and `one` is a
  td_field fields[COUNT_OF(starts)];
  for (int n = 0; n < COUNT_OF(starts); n++)
    succeed(td_field_view(&fields[n], grid, kernel->arguments[n].location, TD_F64, kernel->memory,
                          (double *)host.whole.data + starts[n]));
  succeed(td_invoke(kernel, grid, fields, NULL));
  const double *values = fetch(&host.whole), expected[] = {16, 41, 16, 25, 57 + 4, 41 + 9, 57};
  assert_memory_equal(values + 2, expected, sizeof expected);
  td_grid_destroy(grid);
  stop_host(&host);
}

// The kernel takes its loads in several groups. Each field becomes its neighbour's old value.
DEFINE_TEST(every_read_in_place_sees_old_values) {
  const struct loaded *loaded =
      load(compile("local outputs = {} for n = 0, 39 do outputs['q' .. n] = center('q' .. (n + 1) % 40) end "
                   "outputs.smooth = interior(interp(center 'other')) kernel 'k' (outputs)",
                   NULL),
           device);
  assert_true(verify_kernel(&context, loaded, &(struct verification){0}));
}

DEFINE_TEST(long_chains_are_right) {
  const struct compilation *compilation = compile(
      format("%s local e, m = q, tanh(q) / 100 for n = 1, 30 do e = e + div(grad(e, G)) / 32 end "
             "for n = 1, 60 do m = m * m + m end "
             "kernel 'chain' { out = e } kernel 'squares' { out = m } "
             "for n = 1, %d do e = (shift(e, -1) + shift(e, 1)) / 2 end kernel('wide', { z = 'periodic' }) { out = e }",
             PRELUDE, device == DEVICE_CPU ? 100 : 450), // GCC takes a minute over the longer one
      NULL);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++)
    if (!verify_kernel(&context, &loaded[n], &(struct verification){.cells = (long long[]){2, 1, 1500}}))
      fail_with("a chain differs");
}

DEFINE_TEST(tall_columns_and_many_rows) {
  const struct loaded *loaded =
      load(compile_expression("div(upwind3(w, q, O1), Z) + y_c", "schedule=tile:32x1"), device);
  const long long sizes[][3] = {{3, 1, 5000}, {1, 1, 70001}, {1, device == DEVICE_CUDA ? 140000 : 300, 3}};
  for (int n = 0; n < COUNT_OF(sizes); n++)
    if (!verify_kernel(&context, loaded, &(struct verification){.cells = sizes[n]}))
      fail_with("size %d differs", n);
}

// On the CPU, threads share the levels of a slice.
DEFINE_TEST(a_slice_is_cut_into_stretches) {
  const char *script = format("%s kernel('k', { layout = 'xyz' }) { out = div(upwind3(w, q, O1), Z), "
                              "ground = 2 * s, sum = domain_sum(grad(a, G)), b = b + 1 }",
                              PRELUDE);
  if (!verify_kernel(&context, load(compile(script, NULL), device),
                     &(struct verification){.cells = (long long[]){210, 1, 101}}))
    fail_with("the slice differs");
}

// Large enough that the CPU back end shares the work between threads, and prefetches its inputs.
DEFINE_TEST(large_arrays) {
  if (device == DEVICE_EMULATE)
    skip();
  const char *const layouts[] = {"layout=zxy", "layout=xyz"};
  for (int n = 0; n < COUNT_OF(layouts); n++) {
    const struct loaded *loaded = load(compile_expression("diff(f)", layouts[n]), device);
    struct arena scratch = {0};
    const struct problem problem =
        random_problem(&scratch, loaded->kernel, (long long[]){1031, 67, 63}, FIELDS_POSITIVE, &(uint64_t){0});
    struct array *results = initial_results(&scratch, loaded->kernel, &problem);
    assert_true(call_kernel(&context, loaded, &problem, n, results));
    const double *f = problem.arguments[0].values;
    for (long long at = 0; at < array_size(&results[1]); at++)
      if (results[1].values[at] != f[at + at / 63 + 1] - f[at + at / 63])
        fail_with("point %lld is wrong with %s", at, layouts[n]);
    arena_release(&scratch);
  }
}

// Columns far apart, so that offsets pass 2^31 and 2^32 elements while few pages are touched.
DEFINE_TEST(offsets_past_two_to_the_31) {
  const long long stride = 500000000, count = 10 * stride;
  const td_kernel *kernel = load(compile_expression("interp(interp(q, E))", "precision=f32"), device)->info;
  td_field whole = flat_view(MAP_FAILED, count, TD_F32, TD_HOST);
  if (kernel->memory == TD_HOST)
    whole.data =
        mmap(NULL, (size_t)count * 4, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (kernel->memory == TD_HOST ? whole.data == MAP_FAILED : create_flat(&whole, count, TD_F32, TD_DEVICE) != TD_OK)
    skip();
  for (int nx = 5; nx <= 10; nx += 5) {
    td_grid *grid = make_grid((td_grid_spec){.nx = nx, .ny = 10 / nx, .nz = 2});
    float values[10][2];
    td_field near, far[2];
    assert_int_equal(td_field_view(&near, grid, "ccc", TD_F32, TD_HOST, values), TD_OK);
    for (int n = 0; n < 2; n++)
      far[n] = (td_field){.data = (float *)whole.data + 8 * n + nx,
                          .extent = {nx, 10 / nx, 2},
                          .stride = {stride, nx * stride + 1, 1},
                          .precision = TD_F32,
                          .memory = whole.memory};
    for (int column = 0; column < 10; column++) {
      values[column][0] = (float)column;
      values[column][1] = (float)column + 4;
    }
    assert_int_equal(td_field_copy(&far[0], &near, NULL), TD_OK);
    assert_int_equal(td_invoke(kernel, grid, far, NULL), TD_OK);
    assert_int_equal(td_field_copy(&near, &far[1], NULL), TD_OK);
    assert_int_equal(finish(whole.memory), TD_OK);
    for (int column = 0; column < 10; column++)
      assert_true(values[column][0] == (float)column + 1 && values[column][1] == (float)column + 3);
    td_grid_destroy(grid);
  }
  if (kernel->memory == TD_HOST)
    munmap(whole.data, (size_t)count * 4);
  td_field_destroy(&whole);
}

// A dense row of more than 2^32 slots, which only a GPU gets through in time.
DEFINE_TEST(slots_past_two_to_the_32) {
  const long long nx = 70000000, nz = 63;
  if (device != DEVICE_CUDA)
    skip();
  const struct loaded *loaded =
      load(compile("kernel 'fill' { q = broadcast(k_c + x_c % 7, 'ccc') } "
                   "kernel 'k' { out = interior(diff(center 'q') + shift(center 'q', 1 / 2)) }",
                   "precision=f32"),
           device);
  td_grid *grid = make_grid((td_grid_spec){.nx = nx, .ny = 1, .nz = nz, .dx = 1});
  td_field fields[2] = {0};
  const bool fits = td_field_create(&fields[0], grid, "ccc", TD_F32, TD_DEVICE) == TD_OK &&
                    td_field_create(&fields[1], grid, "ccf", TD_F32, TD_DEVICE) == TD_OK;
  for (int n = 0; n < 2 && fits; n++)
    assert_int_equal(td_invoke(loaded[n].info, grid, fields, NULL), TD_OK);
  for (long long column = nx - 1; fits && column >= 0; column -= 999983) {
    const td_field q = flat_view((float *)fields[0].data + column * nz, nz, TD_F32, TD_DEVICE);
    const td_field out = flat_view((float *)fields[1].data + column * (nz + 1), nz, TD_F32, TD_DEVICE);
    const float *given = (const float *)fetch(&q), *found = (const float *)fetch(&out);
    for (int k = 1; k < nz; k++)
      assert_true(given[k] == given[0] + (float)k && found[k] == given[k] + 1);
  }
  td_field_destroy(&fields[0]);
  td_field_destroy(&fields[1]);
  td_grid_destroy(grid);
  if (!fits)
    skip();
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(a_wrong_field_is_refused_and_nothing_is_written),
      TEST(a_sub_view_with_x_fastest),
      TEST(a_sum_of_600_fields),
      TEST(a_wrong_grid_is_refused),
      TEST(halos_and_least_sizes_are_checked),
      TEST(an_empty_domain_needs_no_launch),
      TEST(an_output_may_be_an_input_read_at_the_same_point),
      TEST(an_output_that_is_an_input_waits_for_the_last_pass_that_reads),
      TEST(every_read_in_place_sees_old_values),
      TEST(long_chains_are_right),
      TEST(tall_columns_and_many_rows),
      TEST(a_slice_is_cut_into_stretches),
      TEST(large_arrays),
      TEST(offsets_past_two_to_the_31),
      TEST(slots_past_two_to_the_32),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
