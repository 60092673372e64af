// Cuts a grid along x and y into a part for each rank.
#include "ranks/ranks.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CALLER "td_grid_create_mpi"

// Chooses the numbers of ranks along x and y that put the fewest points on the cuts, if possible with no part narrower
// than the halo. In a tie it makes more cuts along y, which is seldom the unit-stride axis.
static td_status choose_counts(struct td_ranks *ranks, const td_grid *whole, const int wanted[2]) {
  const int size = ranks->transport->size;
  double least = INFINITY;
  bool best_is_narrow = true;
  for (int x = 1; x <= size; x++) {
    const int count[] = {x, size / x};
    bool fits = size % x == 0, is_narrow = false;
    double cuts = 0;
    for (int axis = 0; axis < 2; axis++) {
      fits &= !wanted[axis] || wanted[axis] == count[axis];
      if (count[axis] == 1)
        continue;
      fits &= count[axis] <= whole->cells[axis];
      is_narrow |= whole->cells[axis] / count[axis] < whole->halo[axis];
      cuts += (count[axis] - (whole->topology[axis] != TD_PERIODIC)) * (double)whole->cells[1 - axis];
    }
    if (fits && (is_narrow == best_is_narrow ? cuts < least : best_is_narrow)) {
      least = cuts;
      best_is_narrow = is_narrow;
      memcpy(ranks->count, count, sizeof count);
    }
  }
  if (isinf(least) && (wanted[0] || wanted[1]))
    return td_fail(TD_ERROR_ARGUMENT,
                   CALLER ": a split of {%d, %d} does not give each of %d ranks a part of %" PRId64 " by %" PRId64
                          " columns",
                   wanted[0], wanted[1], size, whole->cells[0], whole->cells[1]);
  if (isinf(least))
    return td_fail(TD_ERROR_GRID, CALLER ": %" PRId64 " by %" PRId64 " columns cannot be cut into %d parts",
                   whole->cells[0], whole->cells[1], size);
  assert(ranks->count[0] > 0);
  for (int axis = 0; axis < 2; axis++)
    ranks->place[axis] = td_place_of_rank(ranks, ranks->transport->rank, axis);
  return TD_OK;
}

static td_status cut_axis(struct td_ranks *ranks, int axis, int64_t whole, const int64_t *cells) {
  const int count = ranks->count[axis];
  int64_t *starts = ranks->starts[axis] = calloc((size_t)count + 1, sizeof *starts);
  if (!starts)
    return td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a grid");
  for (int n = 0; n < count; n++) {
    if (cells && (cells[n] < (whole > 0) || cells[n] > whole))
      return td_fail(TD_ERROR_ARGUMENT,
                     CALLER ": part %d along %c has %" PRId64 " cells, but must have from 1 to %" PRId64, n, "xy"[axis],
                     cells[n], whole);
    starts[n + 1] = starts[n] + (cells ? cells[n] : whole / count + (n < whole % count));
    if (n == 0 || starts[n + 1] - starts[n] < ranks->narrowest[axis])
      ranks->narrowest[axis] = starts[n + 1] - starts[n];
  }
  if (starts[count] != whole)
    return td_fail(TD_ERROR_ARGUMENT, CALLER ": the parts along %c have %" PRId64 " cells, but n%c is %" PRId64,
                   "xy"[axis], starts[count], "xy"[axis], whole);
  return TD_OK;
}

static td_status cut(struct td_ranks *ranks, const td_grid *whole, const int wanted[2], const int64_t *const cells[2]) {
  for (int axis = 0; axis < 2; axis++)
    if (cells[axis] && !wanted[axis])
      return td_fail(TD_ERROR_ARGUMENT, CALLER ": the split lists cells along %c, but not how many ranks", "xy"[axis]);
  td_status status = choose_counts(ranks, whole, wanted);
  for (int axis = 0; axis < 2 && status == TD_OK; axis++)
    status = cut_axis(ranks, axis, whole->cells[axis], cells[axis]);
  return status;
}

static unsigned long long mixed(unsigned long long hash, int64_t number) {
  hash = (hash ^ (unsigned long long)number) * 0x100000001b3;
  return hash ^ hash >> 32; // without this, two changes of sign would cancel
}

static unsigned long long mixed_real(unsigned long long hash, double number) {
  int64_t bits = 0;
  if (number != 0)
    memcpy(&bits, &number, sizeof bits);
  return mixed(hash, bits);
}

// Checks that all ranks described the same grid. Ranks that disagree on the shape would pass messages of the wrong
// size. Ranks that disagree on the geometry, for example by giving the origins of their own parts, would compute wrong
// numbers.
static td_status check_same(const struct td_ranks *ranks, const td_grid_spec *whole) {
  unsigned long long shape = mixed(mixed(mixed(mixed(1, whole->nz), whole->x), whole->y), whole->z);
  for (int axis = 0; axis < 2; axis++)
    for (int n = 0; n <= ranks->count[axis]; n++)
      shape = mixed(shape, ranks->starts[axis][n]);
  unsigned long long geometry =
      mixed_real(mixed_real(mixed_real(mixed_real(1, whole->dx), whole->dy), whole->x0), whole->y0);
  for (int64_t f = 0; whole->z_f && f <= whole->nz; f++)
    geometry = mixed_real(geometry, whole->z_f[f]);
  unsigned long long words[] = {shape, ~shape, geometry, ~geometry};
  const td_status status = td_transport_check(ranks->transport->merge(ranks->transport, words, 4, false));
  if (status != TD_OK || (words[0] == ~words[1] && words[2] == ~words[3]))
    return status;
  return td_fail(TD_ERROR_RANKS, CALLER ": the ranks gave different %s; each must describe the whole grid",
                 words[0] != ~words[1] ? "sizes, topologies or splits" : "dx, dy, x0, y0 or z_f");
}

static void keep_own_part(td_grid *grid, struct td_ranks *ranks) {
  grid->ranks = ranks;
  for (int axis = 0; axis < 2; axis++) {
    const int64_t *start = &ranks->starts[axis][ranks->place[axis]];
    td_keep_cells(grid, axis, start[0], start[1] - start[0]);
  }
}

td_status td_grid_create_split(td_grid **grid, const td_grid_spec *whole, td_transport *transport, const int wanted[2],
                               const int64_t *const cells[2], td_status status) {
  td_grid *made = NULL;
  struct td_ranks *ranks = calloc(1, sizeof *ranks);
  if (grid)
    *grid = NULL;
  if (!grid || !whole || !ranks) {
    status = ranks ? td_fail(TD_ERROR_ARGUMENT, CALLER ": %s is NULL", grid ? "whole" : "grid")
                   : td_fail(TD_ERROR_OUT_OF_MEMORY, "cannot allocate a grid");
    const td_status agreed = td_agree(transport, status, CALLER);
    transport->destroy(transport);
    free(ranks);
    return agreed;
  }
  ranks->transport = transport;
  if (status == TD_OK)
    status = td_grid_create(&made, whole);
  status = td_agree(transport, status != TD_OK ? status : cut(ranks, made, wanted, cells), CALLER);
  assert(status != TD_OK || (ranks->starts[0] && ranks->starts[1]));
  if (status == TD_OK)
    status = check_same(ranks, whole);
  if (status == TD_OK && transport->size > 1)
    keep_own_part(made, ranks);
  else
    td_ranks_destroy(ranks);
  if (status != TD_OK)
    td_grid_destroy(made);
  *grid = status == TD_OK ? made : NULL;
  return status;
}

void td_ranks_destroy(struct td_ranks *ranks) {
  if (!ranks)
    return;
  td_mailboxes_release(ranks);
  ranks->transport->destroy(ranks->transport);
  free(ranks->starts[0]);
  free(ranks->starts[1]);
  free(ranks);
}

int td_neighbour(const td_grid *grid, const int step[2]) {
  const struct td_ranks *ranks = grid->ranks;
  int place[2];
  for (int axis = 0; axis < 2; axis++) {
    const int count = ranks->count[axis];
    place[axis] = ranks->place[axis] + step[axis];
    if (grid->topology[axis] == TD_PERIODIC && count > 1)
      place[axis] = (place[axis] % count + count) % count;
    if (place[axis] < 0 || place[axis] >= count)
      return -1;
  }
  return place[1] * ranks->count[0] + place[0];
}

td_status td_grid_part(const td_grid *grid, td_part *part) {
  if (!grid || !part)
    return td_fail(TD_ERROR_ARGUMENT, "td_grid_part: %s is NULL", grid ? "part" : "grid");
  const struct td_ranks *ranks = grid->ranks;
  *part = (td_part){.rank = ranks ? ranks->transport->rank : 0,
                    .size = ranks ? ranks->transport->size : 1,
                    .ranks = {ranks ? ranks->count[0] : 1, ranks ? ranks->count[1] : 1},
                    .first = {grid->window.first[0], grid->window.first[1], 0}};
  memcpy(part->cells, grid->cells, sizeof part->cells);
  return TD_OK;
}
