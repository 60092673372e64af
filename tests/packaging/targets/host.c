// Prints what the kernel makes of 3.
#include "scale.h"

#include <stdio.h>

int main(void) {
  double q = 3, scaled = 0;
  td_grid *grid = NULL;
  multiply_args args;
  const int failed = td_grid_create(&grid, &(td_grid_spec){.nx = 1, .ny = 1, .nz = 1, .memory = TD_HOST}) ||
                     td_field_view(&args.q, grid, "ccc", TD_F64, TD_HOST, &q) ||
                     td_field_view(&args.scaled, grid, "ccc", TD_F64, TD_HOST, &scaled) || multiply(grid, &args, NULL);
  td_grid_destroy(grid);
  if (failed)
    fprintf(stderr, "%s\n", td_last_error());
  printf("%g\n", scaled);
  return failed;
}
