// heights = "field", on the device that the argument names. The expected values come from the same kernel with
// heights = "profile", run by the reference on one column at a time.
#include "support.h"

#include <math.h>

static enum device device;

enum { NX = 3, NZ = 4 };

static const double HEIGHTS[NX][NZ + 1] = {{0, 1, 3, 7, 15}, {4, 5, 7, 8, 10}, {-2, 0, 1, 5, 6}};
static const double VALUES[NZ + 1] = {1, 3, 2, 7, 4};

// `u` has the same values in every column.
static struct array run(const char *expression, const char *options, enum device on, const double *z_f) {
  const struct loaded *loaded =
      load(compile(format("%s kernel('k', { %s }) { out = %s }", PRELUDE, options, expression), NULL), on);
  const struct compiled *kernel = loaded->kernel;
  struct problem problem = column_problem(kernel, NZ, z_f);
  problem.cells[AXIS_X] = NX;
  const int faces = kernel->graph.periodic[AXIS_Z] ? NZ : NZ + 1;
  double heights[NX * (NZ + 1)], u[(NX + 1) * NZ];
  for (int at = 0; at < NX * faces; at++)
    heights[at] = HEIGHTS[at / faces][at % faces];
  for (int at = 0; at < COUNT_OF(u); at++)
    u[at] = VALUES[at % NZ];
  set_input(kernel, &problem, "z_f", heights);
  set_input(kernel, &problem, "z_f_top", (const double[]){HEIGHTS[0][NZ], HEIGHTS[1][NZ], HEIGHTS[2][NZ]});
  set_input(kernel, &problem, "u", u);
  return run_for(loaded, &problem, "out");
}

// Column i has the mean of the heights of columns `west[i]` and `east[i]`.
static void check(const char *expression, const char *options, int columns, const int *west, const int *east) {
  const struct array found = run(expression, format("heights = 'field', %s", options), device, NULL);
  assert_int_equal(found.extent[AXIS_X], columns);
  for (int i = 0; i < columns; i++) {
    double z_f[NZ + 1];
    for (int k = 0; k <= NZ; k++)
      z_f[k] = (HEIGHTS[west[i]][k] + HEIGHTS[east[i]][k]) / 2;
    const struct array expected = run(expression, options, DEVICE_REFERENCE, z_f);
    assert_int_equal(found.extent[AXIS_Z], expected.extent[AXIS_Z]);
    for (int k = 0; k < expected.extent[AXIS_Z]; k++)
      if (!(fabs(found.values[i * found.extent[AXIS_Z] + k] - expected.values[k]) <=
            1e-13 * (1 + fabs(expected.values[k]))))
        fail_with("with %s, %s differs at (%d, %d)", options, expression, i, k);
  }
}

static const char CENTERS[] = "z_c + 10 * dz_c + 100 * inv_dz_c + interp(z_f * dz_f + inv_dz_f)";

DEFINE_TEST(each_column_has_its_own) {
  const int own[] = {0, 1, 2};
  check(CENTERS, "", NX, own, own);
  check(CENTERS, "z = 'periodic', layout = 'xyz'", NX, own, own);
  check("cumulative_integral(center 'u') + grad(center 'u', G)", "layout = 'yxz'", NX, own, own);
  check("integral(center 'u')", "z = 'periodic'", NX, own, own);
  check("scan_up(0, function(below) return below + dz_f end)", "", NX, own, own);
}

DEFINE_TEST(a_face_has_the_mean_of_its_columns) {
  const char *mixed = format("field('u', 'fcc') * exp(-(%s) / 100) + div(grad(field('u', 'fcc'), G))", CENTERS);
  check(mixed, "", NX + 1, (const int[]){0, 0, 1, 2}, (const int[]){0, 1, 2, 2});
  check(mixed, "layout = 'xyz', x = 'periodic'", NX, (const int[]){2, 0, 1}, (const int[]){0, 1, 2});
  check("integral(field('u', 'fcc')) / column_sum(dz_c)", "layout = 'xzy'", NX + 1, (const int[]){0, 0, 1, 2},
        (const int[]){0, 1, 2, 2});
}

DEFINE_TEST(a_shift_reaches_the_heights_of_other_columns) {
  static const char periodic[] = "heights = 'field', x = 'periodic'";
  const struct array next = run("x.shift(z_f, 1)", periodic, device, NULL);
  const struct array rise = run("broadcast(0, 'fcf') + x.shift(z_f, 0.5) - x.shift(z_f, -0.5)", periodic, device, NULL);
  const struct array level = run("x.shift(z_f, 0.5)", "", device, HEIGHTS[0]);
  for (int i = 0; i < NX; i++) {
    for (int k = 0; k <= NZ; k++) {
      assert_true(next.values[i * (NZ + 1) + k] == HEIGHTS[(i + 1) % NX][k]);
      assert_true(rise.values[i * (NZ + 1) + k] == HEIGHTS[i][k] - HEIGHTS[(i + NX - 1) % NX][k]);
      assert_true(level.values[k] == HEIGHTS[0][k]);
    }
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(each_column_has_its_own), TEST(a_shift_reaches_the_heights_of_other_columns),
                                     TEST(a_face_has_the_mean_of_its_columns)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
