// The functions that the modules in fortran/ need besides the public headers. Nothing else calls them.
#ifndef TENDRIL_RUNTIME_FORTRAN_H
#define TENDRIL_RUNTIME_FORTRAN_H

#include <tendril/kernel.h>

// An array is absent if it is not allocated or associated, and misplaced if the compiler gives no true address for it.
typedef enum td_fortran_state {
  TD_FORTRAN_IN_PLACE,
  TD_FORTRAN_ABSENT,
  TD_FORTRAN_MISPLACED,
  TD_FORTRAN_OTHER_TYPE,
  TD_FORTRAN_OTHER_RANK, // its rank is too great, or it has an assumed size
} td_fortran_state;

// An array, as standard Fortran can describe it.
typedef struct td_fortran_array {
  int rank;
  td_precision precision; // may be anything if a plain array has no elements
  td_fortran_state state;
  int64_t size[3 + TD_MAX_RANK];
  char *first;                 // its first element; NULL if it has none
  char *next[3 + TD_MAX_RANK]; // the second element along each dimension; NULL if there is none
} td_fortran_array;

// Makes a view of the array, whose dimensions run along `axes`. `margins` has a pair of halo widths for each dimension.
// A Fortran constructor cannot return a status, so a mistake gives a view that every function refuses.
void td_fortran_describe(td_field *field, const td_fortran_array *array, const char *axes, td_memory memory,
                         const int64_t *margins, int pairs);

td_status td_fortran_fail(td_status status, const char *message);
td_memory td_fortran_memory(const td_kernel *kernel);

// To call a kernel, start a call, add each argument in the kernel's order, and finish the call. td_fortran_finish runs
// the kernel, or returns the first failure, and frees the call. If there is no memory, td_fortran_start returns NULL,
// which the other functions accept.
typedef struct td_fortran_call td_fortran_call;
typedef td_status (*td_fortran_function)(const td_grid *grid, const void *args, td_stream stream);

td_fortran_call *td_fortran_start(const td_kernel *kernel, const td_grid *grid);
void td_fortran_add_scalar(td_fortran_call *call, const char *name, double value);
void td_fortran_add_view(td_fortran_call *call, const char *name, const td_array *view); // a td_field has rank 0

// Adds a whole array, and finds the domain within it from the grid. `axes` says what each index runs along: x, y, z, or
// a digit from 1 for a dimension of the argument. The array may leave out y.
void td_fortran_add_array(td_fortran_call *call, const char *name, const char *axes, const td_fortran_array *array);

// gfortran gives wrong addresses when it passes a component of an array, as in cells%q, to a class(*) argument. The C
// descriptor still has the true size and distance of the elements. This function notes the descriptor of the next array
// to be added, so that such an array can be refused.
void td_fortran_inspect(td_fortran_call *call, const void *descriptor);

td_status td_fortran_finish(td_fortran_call *call, td_fortran_function function, td_stream stream);

// views.c, for calls.c

#pragma GCC visibility push(hidden)

// A view of the whole array, with no halo. `axes` must suit the array's rank.
td_array td_fortran_view(const td_fortran_array *array, const char *axes, td_memory memory);

// Narrows a view of a whole array to the domain that the grid implies. The rest becomes halo.
td_status td_fortran_fit(td_array *view, const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                         const char *axes);

#pragma GCC visibility pop

// td_grid_create_mpi_f for tendril_mpi.f90, in libtendril-mpi. `status` is the result of that module's own checks.
struct td_split;
td_status td_fortran_create_mpi(td_grid **grid, const td_grid_spec *whole, int communicator,
                                const struct td_split *split, td_status status);

#endif
