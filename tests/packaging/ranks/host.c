// Splits a grid over the ranks, and prints the columns along x that this one gets.
#include <stdio.h>
#include <tendril/mpi.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const td_grid_spec whole = {.nx = 4, .ny = 3, .nz = 2, .memory = TD_HOST};
  td_grid *grid = NULL;
  td_part part;
  const int failed = td_grid_create_mpi(&grid, &whole, MPI_COMM_WORLD, NULL) || td_grid_part(grid, &part);
  if (failed)
    fprintf(stderr, "%s\n", td_last_error());
  else
    printf("%d\n", (int)part.cells[0]);
  td_grid_destroy(grid);
  MPI_Finalize();
  return failed;
}
