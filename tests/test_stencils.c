// The three-dimensional examples against published codes and closed forms, on the device that the argument names.
#include "support.h"
#include "whole_npy.h"

#include "check/verify.h"

#include <math.h>
#include <stdlib.h>

static enum device device;

static const struct loaded *load_example(const char *name, const char *first, const char *second) {
  struct script_request request = {.path = example_path(name), .for_cpu = compiles_for_cpu};
  for (const char *setting = first; setting; setting = setting == first ? second : NULL)
    PUSH(ARENA, &request.settings,
         (struct setting){arena_string(ARENA, setting, strcspn(setting, "=")), strchr(setting, '=') + 1});
  struct compilation *compilation = NEW(ARENA, struct compilation, 1);
  if (!compile_script(&context, &request, NULL, compilation))
    fail_with("%s did not compile", name);
  return load(compilation, device);
}

// The files are indexed [k, j, i].
static struct array read_gold(const char *name) {
  struct whole_npy data;
  assert_true(npy_read(&context, format("%s/%s.npy", getenv("TENDRIL_TEST_DATA"), name), &data));
  struct array array = {.extent = {data.shape[2], data.shape[1], data.shape[0]},
                        .values = NEW(ARENA, double, whole_npy_size(&data))};
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(&array); at++, array_advance(&array, point))
    array.values[at] = data.values[(point[AXIS_Z] * data.shape[1] + point[AXIS_Y]) * data.shape[2] + point[AXIS_X]];
  return array;
}

static void compare(struct array found, struct array expected, double tolerance) {
  assert_memory_equal(found.extent, expected.extent, sizeof found.extent);
  double error = 0, scale = 0;
  for (long long at = 0; at < array_size(&found); at++) {
    if (isnan(found.values[at]) != isnan(expected.values[at]))
      fail_with("point %lld is %g, not %g", at, found.values[at], expected.values[at]);
    error = fmax(error, fabs(found.values[at] - expected.values[at]));
    scale = fmax(scale, fabs(expected.values[at]));
  }
  if (error > tolerance * scale)
    fail_with("off by %g", error / scale);
}

// Each input is the file PREFIX + its name.
static struct problem gold_problem(const struct compiled *kernel, const char *prefix, struct array expected) {
  struct problem problem = column_problem(kernel, 0, NULL);
  memcpy(problem.cells, expected.extent, sizeof problem.cells);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    if (is_read(argument))
      set_input(kernel, &problem, argument->name, read_gold(format("%s%s", prefix, argument->name)).values);
  }
  return problem;
}

static const char *const layouts[] = {"layout=xyz", "layout=zxy", "layout=yzx"};

DEFINE_TEST(hdiff) {
  for (int n = 0; n < COUNT_OF(layouts); n++) {
    const struct loaded *loaded = load_example("hdiff", layouts[n], NULL);
    const struct problem problem = gold_problem(loaded->kernel, "hdiff/", read_gold("hdiff/out"));
    compare(run_for(loaded, &problem, "out"), read_gold("hdiff/out"), 1e-14);
  }
}

DEFINE_TEST(vadv) {
  for (int n = 0; n < 4; n++) {
    const char *prefix = n % 2 ? "vadv/dominant_" : "vadv/random_";
    const struct loaded *loaded = load_example("vadv", layouts[n / 2], n % 2 ? "dominant=true" : NULL);
    const struct array expected = read_gold(format("%sout", prefix));
    const struct problem problem = gold_problem(loaded->kernel, prefix, expected);
    compare(run_for(loaded, &problem, "s"), expected, n % 2 ? 1e-13 : 1e-11);
  }
}

// The tracer is multiplied by the scale, and then has the mean added.
static struct array advect(const struct loaded *loaded, double scale, double mean) {
  static const double z_f[] = {0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6};
  struct problem problem = gold_problem(loaded->kernel, "weno/ppb_", read_gold("weno/ppb_c"));
  problem.z_f = z_f;
  problem.dx = 1;
  problem.dy = 2;
  for (long long at = 0; at < array_size(&problem.arguments[0]); at++)
    problem.arguments[0].values[at] = (float)mean == 0 ? scale * problem.arguments[0].values[at]
                                                       : (float)(scale * problem.arguments[0].values[at] + mean);
  return run_for(loaded, &problem, "G");
}

DEFINE_TEST(weno_of_every_order) {
  for (int order = 3; order <= 9; order += 2)
    compare(advect(load_example("weno", format("order=%d", order), layouts[order / 2 % 3]), 1, 0),
            read_gold(format("weno/ppb_tend%d", order)), 1e-10);
}

DEFINE_TEST(weno_in_single_precision_neither_overflows_nor_cancels) {
  const struct loaded *single = load_example("weno", "precision=f32", NULL),
                      *exact = load_example("weno", "division=ieee", NULL);
  compare(advect(single, 1, 1e5), advect(exact, 1, 1e5), 1e-6);
  compare(advect(single, 1e12, 1e12), advect(exact, 1e12, 1e12), 1e-5);
}

DEFINE_TEST(ribbons_agree_with_the_reference) {
  if (device != DEVICE_CUDA && device != DEVICE_EMULATE)
    skip(); // only CUDA has schedules
  const struct compilation *compilation =
      compile(read_whole(format("%s/ribbons.lua", getenv("TENDRIL_TEST_DATA"))), NULL);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++) {
    assert_int_equal(loaded[n].kernel->plan.preset, SCHEDULE_RIBBON);
    assert_int_equal(loaded[n].kernel->plan.along[loaded[n].kernel->plan.order[0]].mapping, MAP_LANES);
    assert_true(verify_kernel(&context, &loaded[n], &(struct verification){0}));
  }
}

enum { NX = 12, NY = 9, NZ = 7 };

// u is a sum, or a product, of one function of each index; the boundary of the result is unwritten.
static void check_closed_form(const struct loaded *loaded, bool is_heat) {
  const int cells[] = {NX, NY, NZ};
  struct problem problem = column_problem(loaded->kernel, NZ, NULL);
  problem.cells[AXIS_X] = NX;
  problem.cells[AXIS_Y] = NY;
  struct array expected = {.extent = {NX, NY, NZ}, .values = NEW(ARENA, double, NX *NY *NZ)};
  double u[NX * NY * NZ], C[NX * NY * NZ], factor = 1;
  FOR_EACH_AXIS (axis) {
    const double inverse = pow(cells[axis] - 1, 2);
    set_input(loaded->kernel, &problem, format("inv_h%c2", axis_letter(axis)), &inverse);
    factor -= 4 * 1e-3 * 2 * 0.5 * pow(sin(M_PI / 2 / (cells[axis] - 1)), 2) * inverse;
  }
  long long point[AXIS_COUNT] = {0};
  for (int at = 0; at < NX * NY * NZ; at++, array_advance(&expected, point)) {
    bool is_inside = true;
    u[at] = is_heat;
    C[at] = 0.5;
    FOR_EACH_AXIS (axis) {
      const double h = 1.0 / (cells[axis] - 1), position = (double)point[axis] * h;
      u[at] = is_heat ? u[at] * sin(M_PI * position) : u[at] + position * (position - cells[axis] * h) / 2;
      is_inside &= point[axis] > 0 && point[axis] < cells[axis] - 1;
    }
    expected.values[at] = !is_inside ? NAN : is_heat ? factor * u[at] : 3;
  }
  set_input(loaded->kernel, &problem, is_heat ? "T" : "u", u);
  set_input(loaded->kernel, &problem, "C", C);
  set_input(loaded->kernel, &problem, "dt", (const double[]){1e-3});
  set_input(loaded->kernel, &problem, "lambda", (const double[]){2});
  compare(run_for(loaded, &problem, is_heat ? "T_new" : "f"), expected, 1e-12);
}

DEFINE_TEST(laplacian_and_heat) {
  for (int n = 0; n < COUNT_OF(layouts); n++) {
    const struct loaded *loaded = load_example("diffusion", layouts[n], NULL);
    check_closed_form(&loaded[0], false);
    check_closed_form(&loaded[1], true);
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(hdiff),
                                     TEST(vadv),
                                     TEST(weno_of_every_order),
                                     TEST(weno_in_single_precision_neither_overflows_nor_cancels),
                                     TEST(ribbons_agree_with_the_reference),
                                     TEST(laplacian_and_heat)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
