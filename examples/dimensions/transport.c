// Usage: transport [TRACERS]
// A wind carries waves of tracer once around a periodic slice, while they mix vertically. It fails unless each tracer
// keeps its mass, and ends near the exact solution.
#include "transport.h"
#include "../host.h"

#include <math.h>

enum { NX = 40, NZ = 24, STEPS = 100 };

static const double PI = 3.14159265358979323846;
static const double WIND = 1, DIFFUSIVITY = 0.02; // the slice is 1 wide and 1 high

static double z_f[NZ + 1], u[NZ][NX], K[NZ + 1][NX];

static double exact(int tracer, int i, int k, double time) {
  const double wave = sin(2 * PI * ((i + 0.5) / NX - WIND * time) + tracer) * cos(PI * (k + 0.5) / NZ);
  return 2 + tracer + wave * exp(-DIFFUSIVITY * PI * PI * time);
}

// The three stages of Wicker and Skamarock (2002), and then the mixing.
static void step(const td_grid *grid, advect_args wind, td_field diffusivity, td_array q[3], double dt) {
  wind.q_start = q[0];
  for (int stage = 0; stage < 3; stage++) {
    wind.q = q[stage];
    wind.q_next = q[stage == 1 ? 2 : 1];
    wind.dt = dt / (3 - stage);
    check(advect(grid, &wind, NULL));
  }
  q[0] = q[1];
  q[1] = wind.q_start;
  check(mix(grid, &(mix_args){.q = q[0], .K = diffusivity, .dt = dt}, NULL));
}

int main(int argc, char **argv) {
  const int64_t tracers = argc > 1 ? strtol(argv[1], NULL, 10) : 5;
  double(*values)[NZ][NX] = tracers > 0 ? calloc((size_t)tracers, sizeof *values) : NULL;
  double *masses = values ? calloc((size_t)tracers, 2 * sizeof *masses) : NULL;
  if (!masses) {
    fprintf(stderr, "transport: the number of tracers must be at least 1, and they must fit in memory\n");
    free(values);
    return 1;
  }
  for (int k = 0; k <= NZ; k++) {
    z_f[k] = (double)k / NZ;
    for (int i = 0; i < NX; i++)
      K[k][i] = DIFFUSIVITY;
  }
  for (int k = 0; k < NZ; k++) {
    for (int i = 0; i < NX; i++) {
      u[k][i] = WIND;
      for (int n = 0; n < tracers; n++)
        values[n][k][i] = exact(n, i, k, 0);
    }
  }

  struct model model = open_model(
      &advect_info, (td_grid_spec){.nx = NX, .ny = 1, .nz = NZ, .x = TD_PERIODIC, .dx = 1.0 / NX, .z_f = z_f});
  td_array q[3];
  for (int n = 0; n < 3; n++)
    q[n] = new_array(&model, "ccc", 1, &tracers, values);
  const advect_args wind = {.u = new_field(&model, "fcc", u), .w = new_field(&model, "ccf", NULL)};
  const td_field diffusivity = new_field(&model, "ccf", K);
  const td_array mass = new_array(&model, "---", 1, &tracers, NULL);

  check(weigh(model.grid, &(weigh_args){.q = q[0], .mass = mass}, NULL));
  fetch(&model, "---", mass, masses);
  for (int n = 0; n < STEPS; n++)
    step(model.grid, wind, diffusivity, q, 1.0 / STEPS);
  check(weigh(model.grid, &(weigh_args){.q = q[0], .mass = mass}, NULL));
  fetch(&model, "---", mass, masses + tracers);
  fetch(&model, "ccc", q[0], values);
  close_model(&model);

  double error = 0, drift = 0;
  for (int n = 0; n < tracers; n++) {
    drift = worse(drift, masses[tracers + n] / masses[n] - 1);
    for (int k = 0; k < NZ; k++)
      for (int i = 0; i < NX; i++)
        error = worse(error, values[n][k][i] - exact(n, i, k, 1));
  }
  printf("%d tracers; largest error: %.1e; relative change of mass: %.0e\n", (int)tracers, error, drift);
  free(values);
  free(masses);
  return !(error < 1e-3 && drift < 1e-14);
}
