// One rank's share of a problem that every rank has in full.
#ifndef TENDRIL_TESTS_SHARE_H
#define TENDRIL_TESTS_SHARE_H

#include "support.h"

#include <tendril/mpi.h>

struct share {
  const struct loaded *loaded;
  td_grid *grid;
  td_part part;
  char *args;
};

// The fields have the halos that the header asks for. Those hold NaNs, unless they are beyond the whole domain.
struct share open_share(const struct loaded *loaded, const struct problem *problem, MPI_Comm communicator,
                        const td_split *split);
void close_share(struct share *share);

td_field *field_named(const struct share *share, const char *name);

// The rank's points of each output must have the bits of `expected`, and no halo of an output may have been written.
void assert_results(const struct share *share, const struct array *expected);

// The points in a field's halo that are not NaN.
int count_filled_halo(const struct share *share, const char *name);

#endif
