// Runs a kernel on one rank's or one box's share of a problem, and compares the result with that of the whole problem.
#ifndef TENDRIL_TESTS_SHARE_H
#define TENDRIL_TESTS_SHARE_H

#include "support.h"

struct share {
  const struct loaded *loaded;
  const struct problem *problem;
  td_grid *grid;
  td_part part;
  char *args;
};

// A problem with random inputs, which include zeros and both signs.
struct problem make_problem(const struct compiled *kernel, long long nx, long long ny, long long nz);
const struct array *run_unsplit(const struct loaded *loaded, const struct problem *problem);

// Compiles `count` random kernels that are distributed and reproducible, with stencils along all three axes.
const struct compilation *compile_random_boxes(const char *first_seed, const char *count);

// The whole grid, with the halos that the header asks for.
td_grid_spec whole_spec(const struct loaded *loaded, const struct problem *problem);

// Takes ownership of the grid, and makes its fields. The halo points that belong to other parts hold NaNs. With
// `fills_halos`, the inputs instead have there the values that a host would give them.
struct share open_share(const struct loaded *loaded, const struct problem *problem, td_grid *grid, bool fills_halos);
void close_share(struct share *share);

td_field *field_named(const struct share *share, const char *name);

// The values of an argument and its halo, in the order of a struct array.
struct array fetch_argument(const struct share *share, int argument);

// The part's points of each output must have the bits of `expected`, and no halo of an output may have been written.
void assert_results(const struct share *share, const struct array *expected);

bool same_number(double a, double b);

// The number of points in a field's halo that are not NaN.
int count_filled_halo(const struct share *share, const char *name);

#endif
