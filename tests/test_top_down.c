// levels = "top_down", on the device that the argument names. The expected values come from the bottom-up kernel, run
// by the reference on arrays that the test itself turns over.
#include "support.h"

#include "check/reference.h"

#include <math.h>

static enum device device;

static struct array turned(struct array array) {
  const double *given = array.values;
  const long long levels = array.extent[AXIS_Z];
  const int below = array.halo[AXIS_Z][SIDE_LOW];
  array.halo[AXIS_Z][SIDE_LOW] = array.halo[AXIS_Z][SIDE_HIGH];
  array.halo[AXIS_Z][SIDE_HIGH] = below;
  array.values = given ? NEW(ARENA, double, array_size(&array)) : NULL;
  for (long long at = 0; given && at < array_size(&array); at++)
    array.values[at] = given[at - at % levels + levels - 1 - at % levels];
  return array;
}

// The reference would turn the arrays back, so it is given the mirrored graph.
static void run_top_down(const struct loaded *loaded, const struct problem *problem, struct array *results) {
  struct compiled mirrored = *loaded->kernel;
  mirrored.written = mirrored.graph;
  assert_true(device == DEVICE_REFERENCE ? reference_run(&mirrored, problem, 0, results)
                                         : call_kernel(&context, loaded, problem, 1, results));
}

// Returns how many of the numbers were finite.
static long long compare_at(const struct compiled *upright, const struct loaded *top_down, int nz) {
  const long long cells[] = {max_int(upright->walls.least_cells[AXIS_X], 5),
                             max_int(upright->walls.least_cells[AXIS_Y], 2), nz};
  const int count = upright->interface.arguments.count;
  const struct problem problem = random_problem(ARENA, upright, cells, FIELDS_POSITIVE, &(uint64_t){(uint64_t)nz});
  struct problem image = problem;
  image.arguments = NEW(ARENA, struct array, count);
  for (int n = 0; n < count; n++)
    image.arguments[n] = turned(problem.arguments[n]);
  struct array *expected = initial_results(ARENA, upright, &problem),
               *found = initial_results(ARENA, top_down->kernel, &image);
  assert_true(reference_run(upright, &problem, 0, expected));
  run_top_down(top_down, &image, found);
  long long finite = 0;
  for (int n = 0; n < count; n++) {
    const struct array wanted = turned(expected[n]);
    for (long long at = 0; wanted.values && at < array_size(&wanted); at++) {
      const double a = wanted.values[at], b = found[n].values[at];
      if (isnan(a) ? !isnan(b) : a != b || !signbit(a) != !signbit(b))
        fail_with("at %d levels, point %lld of %s of %s is %a, not %a", nz, at,
                  upright->interface.arguments.items[n].name, upright->name, b, a);
      finite += isfinite(a) != 0;
    }
  }
  return finite;
}

static void compare(const char *script) {
  const char *text = format("defaults { reproducible = true } %s", script);
  const struct compilation *upright = compile(text, "levels=bottom_up");
  const struct loaded *top_down = load(compile(text, "levels=top_down"), device);
  for (int n = 0; n < upright->kernels.count; n++) {
    const struct compiled *kernel = &upright->kernels.items[n];
    const int least = max_int(kernel->walls.least_cells[AXIS_Z], 1);
    long long finite = 0;
    for (const int *more = (const int[]){0, 1, 2, 40, -1}; *more >= 0; more++)
      finite += compare_at(kernel, &top_down[n], least + *more);
    assert_true(finite > 0);
  }
}

DEFINE_TEST(the_examples_give_mirror_images) {
  static const char *const names[] = {"tracer", "implicit", "kessler", "radiation", "weno", "real/acoustic"};
  struct text script = {.arena = ARENA};
  for (int n = 0; n < COUNT_OF(names); n++)
    text_printf(&script, "do %s end\n", read_whole(example_path(names[n])));
  compare(script.bytes);
}

#define GEOMETRY                                                                                                       \
  "centers = z_c + 3 * dz_c + 5 * inv_dz_c + k_c * q + (nz - 1 - k_c) * b, faces = z_f + 3 * dz_f + 5 * inv_dz_f + "   \
  "k_f * w + (nz - k_f) * g, "
#define ENDS "ends = at_top(q) - 2 * at_bottom(w) + 3 * at_top(w), sums = integral(q) + column_sum(w), "
#define STENCILS "near = shift(q, 1) - 2 * shift(w, -3 / 2) + shift(z_c, 2), far = shift(q, 1 / 2) + shift(dz_f, -1), "

DEFINE_TEST(each_operation_gives_its_mirror_image) {
  static const char COLUMNS[] =
      GEOMETRY ENDS "tie = piecewise(q, { bottom = { 1, false, 3 }, top = { 4, 5 } }), "
                    "part = interior(shift(q, 2) + shift(w, -1 / 2)), a = a + interp(grad(a, G)), "
                    "below = cumulative_integral(q, s), above = cumulative_sum(q, { from = 'top' }), "
                    "rain = scan_down(q, function(m) return m / 3 + q end), "
                    "solved = solve_tridiagonal(b, 4, c, q, { dominant = true })";
  static const char *const kernels[][2] = {
      {"schedule = 'columns:32x2'", COLUMNS},
      {"schedule = 'sweep', layout = 'xyz', precision = 'f32', heights = 'field'", COLUMNS},
      {"z = 'periodic'", GEOMETRY ENDS STENCILS},
      {"z = 'periodic', heights = 'field', layout = 'yxz'", GEOMETRY STENCILS},
      {"z = 'periodic', layout = 'xzy'", "wrapped = at_bottom(shift(q, -2)) + at_top(shift(q, 1))"},
      {"z = 'halo', layout = 'xzy'", GEOMETRY ENDS STENCILS},
      {"z = 'halo', x = 'halo', heights = 'field'",
       "out = x.shift(shift(materialize(k_c * q / dz_c + column_sum(a) + at_top(b)), -1), 1)"},
  };
  struct text script = {.arena = ARENA};
  text_add(&script, PRELUDE);
  for (int n = 0; n < COUNT_OF(kernels); n++)
    text_printf(&script, "kernel('k%d', { %s }) { %s }\n", n, kernels[n][0], kernels[n][1]);
  compare(script.bytes);
}

DEFINE_TEST(computed_levels_count_from_the_ground) {
  compare(format("%s local t = field('t', 'ccc', { dims = { dimension('tracer', 3) } })\n"
                 "local outputs = { level = at(q, { [z] = 3 * s - 2 }), faces = at(w, { [z] = k_c + 3 * a - 2 }), "
                 "first = at(exp(shift(w, 1 / 2)) * k_c, { [z] = 0 }), tracers = at(t, { [z] = k_f - s }) }\n"
                 "kernel 'k'(outputs) kernel('wrapped', { z = 'periodic' })(outputs)\n"
                 "kernel 'library' { middle = interpolate(q, z_c, at_bottom(z_c) + s), found = search(z_f, z, 3 * a), "
                 "moved = remap(q, z_f, z_f - s) }",
                 PRELUDE));
}

DEFINE_TEST(a_grid_must_go_the_way_of_a_kernel_that_would_notice) {
  if (device == DEVICE_REFERENCE || device == DEVICE_CUDA)
    skip();
  const struct loaded *loaded =
      load(compile("local p = profile 'p' kernel 'up' { out = at_top(p) + p } kernel 'either' { out = 2 * p }\n"
                   "kernel('down', { levels = 'top_down' }) { out = p * z_c }",
                   NULL),
           device);
  double p[] = {1, 2}, out[] = {0, 0};
  td_field fields[2];
  td_grid *rising, *falling;
  succeed(td_grid_create(&rising, &(td_grid_spec){1, 1, 2, .z_f = (double[]){0, 2, 6}, .memory = TD_HOST}));
  succeed(td_grid_create(&falling, &(td_grid_spec){1, 1, 2, .z_f = (double[]){6, 2, 0}, .memory = TD_HOST}));
  succeed(td_field_view(&fields[0], rising, "--c", TD_F64, TD_HOST, p));
  succeed(td_field_view(&fields[1], rising, "--c", TD_F64, TD_HOST, out));
  expect_status(td_invoke(loaded[0].info, falling, fields, NULL), TD_ERROR_GRID,
                "up: the grid's z_f decreases, but the kernel lacks the option levels = \"top_down\"");
  expect_status(td_invoke(loaded[2].info, rising, fields, NULL), TD_ERROR_GRID,
                "down: the grid's z_f increases, but the kernel has the option levels = \"top_down\"");
  assert_true(out[0] == 0 && out[1] == 0);
  succeed(td_invoke(loaded[1].info, falling, fields, NULL));
  succeed(td_invoke(loaded[2].info, falling, fields, NULL));
  assert_true(out[0] == 4 && out[1] == 2);
  td_grid_destroy(rising);
  td_grid_destroy(falling);
  expect_status(td_grid_create(&falling, &(td_grid_spec){1, 1, 2, .z_f = (double[]){6, 7, 0}, .memory = TD_HOST}),
                TD_ERROR_ARGUMENT, "must decrease throughout, or increase, but z_f[1] = 7 follows");
}

static void expect_fault(const struct loaded *loaded, const double *q, const double *z_f, const char *message) {
  struct problem problem = column_problem(loaded->kernel, 3, NULL);
  set_input(loaded->kernel, &problem, "q", q);
  set_input(loaded->kernel, &problem, "z_f", z_f);
  set_input(loaded->kernel, &problem, "z_f_top", (const double[]){9});
  context.messages = (struct text){.arena = ARENA};
  assert_int_equal(call_kernel(&context, loaded, &problem, 0, initial_results(ARENA, loaded->kernel, &problem)),
                   !message);
  assert_contains(text_string(&context.messages), message ? message : "");
}

DEFINE_TEST(debug_gives_the_index_in_the_array) {
  const struct loaded *loaded = load(
      compile("defaults { debug = true, levels = 'top_down', heights = 'field' } local out = log(center 'q') * dz_c "
              "kernel 'k' { out = out } kernel('wrapped', { z = 'periodic' }) { out = out }",
              NULL),
      device);
  const double sound[] = {1, 2, 3}, falling[] = {6, 3, 1, 0};
  for (int n = 0; n < 2; n++) {
    expect_fault(&loaded[n], sound, falling, NULL);
    expect_fault(&loaded[n], (const double[]){-1, 2, 3}, falling,
                 "log gives a NaN or an infinity, at (i, j, k) = (0, 0, 0)");
    expect_fault(&loaded[n], sound, (const double[]){6, 3, 4, 0},
                 format("has levels = 'top_down', but the heights 'z_f' increase, at (i, j, k) = (0, 0, %d)", 1 + n));
  }
  expect_fault(&loaded[1], sound, (const double[]){10, 3, 1}, "to 'z_f_top', at (i, j, k) = (0, 0, 0)");
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(the_examples_give_mirror_images), TEST(each_operation_gives_its_mirror_image),

                                     TEST(computed_levels_count_from_the_ground),
                                     TEST(a_grid_must_go_the_way_of_a_kernel_that_would_notice),
                                     TEST(debug_gives_the_index_in_the_array)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
