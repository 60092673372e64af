// Operators converge at their order on analytic fields. Each script computes its own error.
#include "support.h"

#include <math.h>

static enum device device;

struct study {
  const char *error; // an expression
  double order;
};

// On a column from 0 to 1. F and its derivative D have period 1.
static const char FUNCTIONS[] =
    "local function F(at) return 2 + sin(2 * pi * at + 1) end "
    "local function D(at) return 2 * pi * cos(2 * pi * at + 1) end "
    "local function on_walls(kind, fn) return { bottom = kind(fn(0)), top = kind(fn(1)) } end "
    "local qc, qf, up, down = F(z_c), F(z_f), broadcast(1, '--f'), broadcast(-1, '--f') "
    "local function interp4(x) return (9 * (shift(x, -1/2) + shift(x, 1/2)) - shift(x, -3/2) - shift(x, 3/2)) / 16 "
    "end ";

static double largest_error(const struct loaded *loaded, int nz, double stretch) {
  double *z_f = NEW(ARENA, double, nz + 1), error = 0;
  for (int f = 0; f <= nz; f++)
    z_f[f] = (double)f / nz + stretch * sin(2 * M_PI * f / nz) / (2 * M_PI);
  const struct problem problem = column_problem(loaded->kernel, nz, z_f);
  const struct array found = run_for(loaded, &problem, "out");
  for (long long k = 0; k < array_size(&found); k++)
    error = isnan(found.values[k]) ? INFINITY : fmax(error, fabs(found.values[k]));
  return error;
}

static void check_orders(const struct study *studies, int count, const char *setting, double stretch) {
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s %s\n", PRELUDE, FUNCTIONS);
  for (int n = 0; n < count; n++)
    text_printf(&script, "kernel 'study_%d' { out = %s }\n", n, studies[n].error);
  const struct loaded *loaded = load(compile(script.bytes, setting), device);
  for (int n = 0; n < count; n++) {
    const double order = log2(largest_error(&loaded[n], 200, stretch) / largest_error(&loaded[n], 400, stretch));
    if (!(fabs(order - studies[n].order) < 0.1))
      fail_with("%s converges at order %g", studies[n].error, order);
  }
}

DEFINE_TEST(on_stretched_columns_with_walls) {
  static const struct study studies[] = {
      {"interp(qf) - qc", 2},
      {"interp(qc, on_walls(value, F)) - qf", 2},
      {"interp(qc, on_walls(gradient, D)) - qf", 2},
      {"interp(qc, E) - qf", 1},
      {"winterp(1 + z_c, qc, on_walls(value, F)) - qf", 2},
      {"grad(qc, on_walls(gradient, D)) - D(z_f)", 2},
      {"grad(qc, on_walls(value, F)) - D(z_f)", 1},
      {"div(qf) - D(z_c)", 2},
      {"div(qf, on_walls(value, F)) - D(z_c)", 2},
      {"div(qf, E) - D(z_c)", 1},
      {"div(qf, { spacing = 2 * dz_c }) - D(z_c) / 2", 2},
      {"curl(qc, 2 * qc, { bottom = vorticity(-2 * D(0), 0), top = vorticity(-2 * D(1), 0) }).x + 2 * D(z_f)", 2},
      {"left_bias(qf) - qc", 1},
      {"upwind1(up, qc, on_walls(value, F)) - qf", 1},
      {"set_boundary(vanleer(down, exp(z_c), 0, 'monotone_local_extrema', both(third_order)) + exp(z_f), Z)", 2},
      {"set_boundary(vanleer(up, exp(z_c), 0, 'monotone_harmonic', both(third_order)) - exp(z_f), Z)", 2},
  };
  check_orders(studies, COUNT_OF(studies), NULL, 0.4);
}

DEFINE_TEST(on_uniform_periodic_columns) {
  static const struct study studies[] = {
      {"div(grad(qc)) + 4 * pi ^ 2 * (qc - 2)", 2},
      {"div(upwind1(down, qc)) + D(z_c)", 1},
      {"div(upwind3(up, qc)) - D(z_c)", 3},
      {"div(upwind3(down, qc)) + D(z_c)", 3},
      {"grad(upwind3(interp(up), qf)) - D(z_f)", 3},
      {"div(vanleer(up, qc, 0, 'algebraic_mean')) - D(z_c)", 2},
      {"interp4(qc) - qf", 4},
  };
  check_orders(studies, COUNT_OF(studies), "z=periodic", 0);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(on_stretched_columns_with_walls), TEST(on_uniform_periodic_columns)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
