// examples/kessler.lua against DCMIP2016's own output, on the device that the argument names.
#include "support.h"
#include "whole_npy.h"

#include <math.h>
#include <stdlib.h>

enum { LEVELS = 30, COLUMNS = 64, POINTS = LEVELS * COLUMNS, STATES = 4 };

static enum device device;
static const char *const states[STATES] = {"theta", "qv", "qc", "qr"};

// The files have the column fastest, and a problem has the level.
static const double *read_gold(const char *name, int part) {
  struct whole_npy data;
  assert_true(npy_read(&context, format("%s/kessler/%s.npy", getenv("TENDRIL_TEST_DATA"), name), &data));
  if (data.rank == 1)
    return data.values;
  double *values = NEW(ARENA, double, POINTS);
  for (int at = 0; at < POINTS; at++)
    values[at] = data.values[part * POINTS + at % LEVELS * COLUMNS + at / LEVELS];
  return values;
}

static void compare(const struct compiled *kernel, const struct array *results, const char *name,
                    const double *expected, double tolerance) {
  const struct array *found = &results[find_argument(&kernel->interface, name) - kernel->interface.arguments.items];
  double error = 0, scale = 0;
  for (long long at = 0; at < array_size(found); at++) {
    error = isnan(found->values[at]) ? INFINITY : fmax(error, fabs(found->values[at] - expected[at]));
    scale = fmax(scale, fabs(expected[at]));
  }
  if (error > tolerance * scale)
    fail_with("%s is off by %g", name, error / scale);
}

static struct problem gold_problem(const struct compiled *kernel) {
  struct problem problem = column_problem(kernel, LEVELS, NULL);
  problem.cells[AXIS_X] = problem.cells[AXIS_Y] = 8;
  set_input(kernel, &problem, "dt", (const double[]){60});
  set_input(kernel, &problem, "z", read_gold("z", 0));
  set_input(kernel, &problem, "rho", read_gold("rho", 0));
  set_input(kernel, &problem, "exner", read_gold("exner", 0));
  for (int n = 0; n < STATES; n++)
    set_input(kernel, &problem, states[n], read_gold("state_in", n));
  return problem;
}

static void check(const char *options, double after_one, double after_ten) {
  const char *script = read_whole(example_path("kessler"));
  const struct loaded *loaded = load(compile(format("defaults { %s } %s", options, script), NULL), device);
  const struct compiled *kernel = loaded->kernel;
  struct problem problem = gold_problem(kernel);
  for (int calls = 1; calls <= 10; calls++) {
    struct array *results = initial_results(ARENA, kernel, &problem);
    assert_true(call_kernel(&context, loaded, &problem, calls % 2, results));
    for (int n = 0; n < kernel->interface.arguments.count; n++)
      problem.arguments[n] = results[n].values ? results[n] : problem.arguments[n];
    if (calls != 1 && calls != 10)
      continue;
    const double tolerance = calls == 1 ? after_one : after_ten;
    compare(kernel, results, "precip", read_gold(calls == 1 ? "precip" : "precip10", 0), tolerance);
    for (int n = 0; n < STATES; n++)
      compare(kernel, results, states[n], read_gold(calls == 1 ? "state_out" : "state_out10", n), tolerance);
  }
}

DEFINE_TEST(every_layout) {
  static const char *const layouts[] = {"zxy", "zyx", "xyz", "xzy", "yxz", "yzx"};
  for (int n = 0; n < COUNT_OF(layouts); n++)
    check(format("layout = '%s'", layouts[n]), 1e-12, 1e-10);
}

DEFINE_TEST(single_precision) { check("precision = 'f32'", 1e-4, 1e-3); }
DEFINE_TEST(unfused) { check("fuse = 'none', schedule = 'columns:32x4'", 1e-12, 1e-10); }

// Gives the results of one call, with that much rain at every seventh point.
static const struct array *with_trace_of_rain(const struct loaded *loaded, double trace) {
  struct problem problem = gold_problem(loaded->kernel);
  double *rain =
      problem.arguments[find_argument(&loaded->kernel->interface, "qr") - loaded->kernel->interface.arguments.items]
          .values;
  for (int at = 0; at < POINTS; at += 7)
    rain[at] = trace;
  struct array *results = initial_results(ARENA, loaded->kernel, &problem);
  assert_true(call_kernel(&context, loaded, &problem, 0, results));
  return results;
}

DEFINE_TEST(negative_rain_counts_as_none) {
  const struct loaded *loaded = load(compile(read_whole(example_path("kessler")), NULL), device);
  const struct interface *interface = &loaded->kernel->interface;
  const struct array *none = with_trace_of_rain(loaded, 0), *negative = with_trace_of_rain(loaded, -1e-15);
  for (int n = 0; n < interface->arguments.count; n++)
    if (is_written(&interface->arguments.items[n]))
      compare(loaded->kernel, negative, interface->arguments.items[n].name, none[n].values, 0);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(every_layout), TEST(single_precision), TEST(unfused),
                                     TEST(negative_rain_counts_as_none)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
