// libtendril-mpi: grids that are split over the ranks of a communicator.
#ifndef TENDRIL_MPI_H
#define TENDRIL_MPI_H

#include <mpi.h>
#include <tendril/tendril.h>

#ifdef __cplusplus
extern "C" {
#endif

// How a grid is divided among ranks along x and y. A struct of zeros leaves that to the library.
typedef struct td_split {
  int ranks[2];            // the number of ranks along each axis; 0 lets the library choose
  const int64_t *cells[2]; // the cells of each rank along the axis, in order; NULL divides them as evenly as possible
} td_split;

// Makes this rank's part of a grid. Every rank of the communicator must pass the same description of the whole grid.
// `split` may be NULL. The grid holds a duplicate of the communicator, so every rank must destroy its grid before
// MPI_Finalize.
//
// A kernel call on the grid calls MPI. A thread that MPI's thread level does not allow to do so gets TD_ERROR_RANKS.
td_status td_grid_create_mpi(td_grid **grid, const td_grid_spec *whole, MPI_Comm communicator, const td_split *split);

// Works as td_grid_create_mpi does, for a communicator that is a Fortran integer.
td_status td_grid_create_mpi_f(td_grid **grid, const td_grid_spec *whole, int communicator, const td_split *split);

#ifdef __cplusplus
}
#endif

#endif
