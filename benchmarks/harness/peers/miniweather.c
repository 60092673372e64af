// A step of examples/miniweather, x first, for native.py. It takes its arguments as the kernels of benchmarks/plain do.
#include "miniweather.h"

#include <math.h>
#include <stdlib.h>

typedef struct state {
  td_field rho, rho_u, rho_w, rho_theta;
} state;

#define STAGE(start, from, to)                                                                                         \
  .rho_start = (start).rho, .rho_u_start = (start).rho_u, .rho_w_start = (start).rho_w,                                \
  .rho_theta_start = (start).rho_theta, .rho = (from).rho, .rho_u = (from).rho_u, .rho_w = (from).rho_w,               \
  .rho_theta = (from).rho_theta, .rho_new = (to).rho, .rho_u_new = (to).rho_u, .rho_w_new = (to).rho_w,                \
  .rho_theta_new = (to).rho_theta

static const double width = 20000, height = 10000;
static td_grid *grid;

static td_status make_grid(int nx, int nz) {
  double *z_f = malloc((size_t)(nz + 1) * sizeof *z_f);
  if (!z_f)
    return TD_ERROR_OUT_OF_MEMORY;
  for (int f = 0; f <= nz; f++)
    z_f[f] = f * (height / nz);
  td_grid_spec spec = {.nx = nx, .ny = 1, .nz = nz, .x = TD_PERIODIC, .z_f = z_f, .dx = width / nx};
  spec.layout = stage_x_info.layout;
  spec.memory = stage_x_info.memory;
  const td_status status = td_grid_create(&grid, &spec);
  free(z_f);
  return status;
}

// If it fails, the kernel refuses the field.
static td_field view(const char *location, void *data) {
  td_field field = {0};
  td_field_view(&field, grid, location, stage_x_info.precision, stage_x_info.memory, data);
  return field;
}

static state state_of(void *rho, void *rho_u, void *rho_w, void *rho_theta) {
  return (state){view("c-c", rho), view("c-c", rho_u), view("c-c", rho_w), view("c-c", rho_theta)};
}

int launch(int nx, int ny, int nz, void *q0, void *q1, void *q2, void *q3, void *D_c, void *D_f, void *P_f,
           void *beyond1, void *beyond2, void *new0, void *new1, void *new2, void *new3, void *a0, void *a1, void *a2,
           void *a3, void *b0, void *b1, void *b2, void *b3) {
  (void)ny;
  td_status status = grid ? TD_OK : make_grid(nx, nz);
  const state q = state_of(q0, q1, q2, q3), result = state_of(new0, new1, new2, new3);
  const state a = state_of(a0, a1, a2, a3), b = state_of(b0, b1, b2, b3);
  const state along_x[] = {q, a, b, a}, along_z[] = {a, result, b, result};
  const double dt = fmin(width / nx, height / nz) / 450 * 1.5;
  for (int n = 0; n < 3 && status == TD_OK; n++) {
    const stage_x_args args = {STAGE(q, along_x[n], along_x[n + 1]), .h = dt / (3 - n), .D_c = view("--c", D_c)};
    status = stage_x(grid, &args, NULL);
  }
  for (int n = 0; n < 3 && status == TD_OK; n++) {
    stage_z_args args = {STAGE(a, along_z[n], along_z[n + 1]), .h = dt / (3 - n)};
    args.D_f = view("--f", D_f);
    args.P_f = view("--f", P_f);
    args.beyond1 = view("--c", beyond1);
    args.beyond2 = view("--c", beyond2);
    status = stage_z(grid, &args, NULL);
  }
  return status;
}
