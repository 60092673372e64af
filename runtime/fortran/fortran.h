// What the modules in fortran/ need besides the public headers. Only they call these.
#ifndef TENDRIL_RUNTIME_FORTRAN_H
#define TENDRIL_RUNTIME_FORTRAN_H

#include <tendril/kernel.h>

// An array is absent if it is not allocated or associated, and misplaced if the compiler gives no true address for it.
typedef enum td_fortran_state {
  TD_FORTRAN_IN_PLACE,
  TD_FORTRAN_ABSENT,
  TD_FORTRAN_MISPLACED,
  TD_FORTRAN_OTHER_TYPE,
  TD_FORTRAN_OTHER_RANK, // too great, or of assumed size
} td_fortran_state;

// An array, as standard Fortran can describe it.
typedef struct td_fortran_array {
  int rank;
  td_precision precision; // any, if a plain array has no elements
  td_fortran_state state;
  int64_t size[3 + TD_MAX_RANK];
  char *first;                 // its first element; NULL if it has none
  char *next[3 + TD_MAX_RANK]; // the second along each dimension; NULL if there is none
} td_fortran_array;

// Makes a view of the array, whose dimensions run along `axes`. Its halos are the margins: a pair for each dimension.
// A Fortran constructor has no status, so a mistake gives a view that every function refuses.
void td_fortran_describe(td_field *field, const td_fortran_array *array, const char *axes, td_memory memory,
                         const int64_t *margins, int pairs);

td_status td_fortran_fail(td_status status, const char *message);
td_memory td_fortran_memory(const td_kernel *kernel);

// A call is started, given each argument in the kernel's order, and finished. That runs the kernel, or returns the
// first failure, and frees the call. Without memory the call is NULL, which the others accept.
typedef struct td_fortran_call td_fortran_call;
typedef td_status (*td_fortran_function)(const td_grid *grid, const void *args, td_stream stream);

td_fortran_call *td_fortran_start(const td_kernel *kernel, const td_grid *grid);
void td_fortran_add_scalar(td_fortran_call *call, const char *name, double value);
void td_fortran_add_view(td_fortran_call *call, const char *name, const td_array *view); // a td_field has rank 0

// Takes a whole array, and finds the domain in it from the grid. `axes` names its dimensions: x, y, z, and digits from
// 1 for those of the argument. The array may leave out y.
void td_fortran_add_array(td_fortran_call *call, const char *name, const char *axes, const td_fortran_array *array);

// gfortran passes a component of an array, as in cells%q, to a class(*) argument with wrong addresses. Its C descriptor
// still tells the true size and distance of the elements. This takes that of the next array, so that it can be refused.
void td_fortran_inspect(td_fortran_call *call, const void *descriptor);

td_status td_fortran_finish(td_fortran_call *call, td_fortran_function function, td_stream stream);

// views.c, for calls.c

#pragma GCC visibility push(hidden)

// All of the array, with no halo. `axes` must suit its rank.
td_array td_fortran_view(const td_fortran_array *array, const char *axes, td_memory memory);

// Gives the view the domain that the grid implies.
td_status td_fortran_fit(td_array *view, const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                         const char *axes);

#pragma GCC visibility pop

// In libtendril-mpi, for tendril_mpi.f90: td_grid_create_mpi_f, where `status` is that of the module's own checks.
struct td_split;
td_status td_fortran_create_mpi(td_grid **grid, const td_grid_spec *whole, int communicator,
                                const struct td_split *split, td_status status);

#endif
