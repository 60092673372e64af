// The long-wave fluxes of a few columns, with 128 spectral points. It fails unless each column has a greenhouse effect,
// and its heating accounts for what its ends gain and lose.
#include "sky_inputs.h"

#include <math.h>
#include <stdbool.h>

enum { COLUMNS = 9, LEVELS = 60, POINTS = 128 };

static double up[LEVELS + 1][COLUMNS], down[LEVELS + 1][COLUMNS], heating[LEVELS][COLUMNS], mass[LEVELS][COLUMNS];

int main(void) {
  struct model model = open_model(&longwave_info, (td_grid_spec){.nx = COLUMNS, .ny = 1, .nz = LEVELS});
  const longwave_args args = make_sky(&model, POINTS);
  check(longwave(model.grid, &args, NULL));
  fetch_field(&model, "ccf", args.up, up);
  fetch_field(&model, "ccf", args.down, down);
  fetch_field(&model, "ccc", args.heating, heating);
  fetch_field(&model, "ccc", args.mass, mass);
  close_model(&model);

  bool is_right = true;
  printf("W/m2:   to space   from the ground   to the ground   heating of the air\n");
  for (int i = 0; i < COLUMNS; i++) {
    double gained = 0;
    for (int k = 0; k < LEVELS; k++)
      gained += 1004 * mass[k][i] * heating[k][i];
    printf("%16.1f %17.1f %15.1f %20.1f\n", up[LEVELS][i], up[0][i], down[0][i], gained);
    is_right &= 0 < up[LEVELS][i] && up[LEVELS][i] < up[0][i];
    is_right &= fabs(gained - (up[0][i] - down[0][i] - up[LEVELS][i])) < 1e-9;
  }
  return !is_right;
}
