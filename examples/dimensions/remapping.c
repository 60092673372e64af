// Restores the layers of a column of which every third has vanished, and lets a shower fall through many layers at
// once. It fails unless the tracers keep their mass, and the rain moves as far as it should.
#include "remapping.h"
#include "../host.h"

#include <math.h>

enum { NZ = 30, TRACERS = 2 };

static double z_f[NZ + 1], h[NZ], share[NZ], q[TRACERS][NZ], rain[NZ], speed[NZ + 1];

static double total(const double *values, const double *weights) {
  double sum = 0;
  for (int k = 0; k < NZ; k++)
    sum += values[k] * weights[k];
  return sum;
}

// The relative change of mass.
static double restore_layers(struct model *model) {
  for (int k = 0; k < NZ; k++) {
    h[k] = k % 3 ? 1 + sin(k) / 2 : 0;
    share[k] = 1 + k;
    q[0][k] = exp(-0.1 * k);
    q[1][k] = k > 10 && k < 20;
  }
  const double before[TRACERS] = {total(q[0], h), total(q[1], h)};
  const restore_args args = {.q = new_array(model, "ccc", 1, (int64_t[]){TRACERS}, q),
                             .h = new_field(model, "ccc", h),
                             .share = new_field(model, "--c", share),
                             .q_new = new_array(model, "ccc", 1, (int64_t[]){TRACERS}, NULL),
                             .h_new = new_field(model, "ccc", NULL)};
  check(restore(model->grid, &args, NULL));
  fetch(model, "ccc", args.q_new, q);
  fetch_field(model, "ccc", args.h_new, h);
  return worse(fabs(total(q[0], h) / before[0] - 1), total(q[1], h) / before[1] - 1);
}

// A shower from 500 to 1,500 m falls 750 m, so a quarter of it lands. Gives the largest error.
static double let_fall(struct model *model) {
  for (int k = 0; k <= NZ; k++)
    speed[k] = 5;
  for (int k = 5; k < 15; k++)
    rain[k] = 1e-3;
  const fall_args args = {.rain = new_field(model, "ccc", rain),
                          .speed = new_field(model, "ccf", speed),
                          .dt = 150,
                          .rain_new = new_field(model, "ccc", NULL),
                          .landed = new_field(model, "cc-", NULL)};
  double landed;
  check(fall(model->grid, &args, NULL));
  fetch_field(model, "ccc", args.rain_new, rain);
  fetch_field(model, "cc-", args.landed, &landed);
  double error = fabs(landed - 0.25);
  for (int k = 0; k < NZ; k++)
    error = worse(error, rain[k] / 1e-3 - (k < 7 ? 1 : k == 7 ? 0.5 : 0));
  return error;
}

int main(void) {
  for (int k = 0; k <= NZ; k++)
    z_f[k] = 100 * k;
  struct model model = open_model(&fall_info, (td_grid_spec){.nx = 1, .ny = 1, .nz = NZ, .z_f = z_f});
  const double drift = restore_layers(&model), error = let_fall(&model);
  close_model(&model);
  printf("relative change of the tracers' mass: %.0e; largest error of the rain: %.0e\n", drift, error);
  return !(drift < 1e-14 && error < 1e-14);
}
