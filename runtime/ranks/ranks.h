// Functions for a part of a grid, which is either one rank's share or a host's box. They are grouped by the file that
// defines them.
#ifndef TENDRIL_RUNTIME_RANKS_H
#define TENDRIL_RUNTIME_RANKS_H

#include "core/internal.h"
#include "ranks/transport.h"

#pragma GCC visibility push(hidden)

// Room for the borders that are sent and received. It grows, and is kept for later calls.
struct td_mailbox {
  char *bytes;
  size_t size;
};

struct td_ranks {
  td_transport *transport;
  int count[2], place[2];         // along x and y: the number of ranks, and this rank's position among them
  int64_t *starts[2];             // along x and y: the first cell of each rank, and then the total number of cells
  int64_t narrowest[2];           // the fewest cells that a rank has
  struct td_mailbox mailboxes[2]; // by the memory space of the kernels
  void *event;                    // after the GPU's latest use of its mailbox
};

// A rank's position along x or y. Ranks are numbered along x first.
static inline int td_place_of_rank(const struct td_ranks *ranks, int rank, int axis) {
  return axis ? rank / ranks->count[0] : rank % ranks->count[0];
}

// partition.c

void td_ranks_destroy(struct td_ranks *ranks);

// The rank that is so many steps away along x and y, or -1 if there is none. An axis that is not split has no
// neighbours.
int td_neighbour(const td_grid *grid, const int step[2]);

static inline bool td_has_neighbour(const td_grid *grid, int axis, int side) {
  return td_cells_beyond(grid, axis, side) > 0;
}

// box.c

// In `args`, narrows each field of the outer grid to the box's own points.
td_status td_narrow_to_box(const td_kernel *kernel, const td_grid *grid, void *args);

// agree.c

// Works as td_grid_agree does, and also fails unless every rank passed the same `task`.
td_status td_agree(td_transport *transport, td_status status, const char *task);

// Enters the transport. If this thread may not use the transport, it fails without being able to tell the other ranks.
td_status td_transport_enter(td_transport *transport, const char *task);

// Turns what a function of the transport returned into a status.
td_status td_transport_check(const char *failure);

// exchange.c: the halo exchange of one call. Call td_exchange_reserve, _pack, _start and _finish in that order.

struct td_exchange {
  const td_kernel *kernel;
  const td_grid *grid;
  const void *args;
  td_stream stream;
};

int td_widest_border(const td_distribution *distribution, int axis);

td_status td_exchange_reserve(const struct td_exchange *exchange);
td_status td_exchange_pack(const struct td_exchange *exchange);

// The neighbours are waiting, so both functions pass their messages even if `status` is a failure. Each returns the
// first failure.
td_status td_exchange_start(const struct td_exchange *exchange, td_status status);
td_status td_exchange_finish(const struct td_exchange *exchange, td_status status);

void td_mailboxes_release(struct td_ranks *ranks);

// reduce.c: the reductions of a call. `own_args` is a copy of the caller's arguments, which is passed to the kernel.

// Whether the call's reductions must pass through host memory as partial results, so that the call waits for them.
bool td_needs_partials(const td_kernel *kernel, const td_grid *grid, const void *args);

// Checks the outputs that take the digits of a sum. In `own_args`, makes each look like an ordinary output, so that the
// other checks accept it.
td_status td_check_digits(const td_kernel *kernel, const td_grid *grid, const void *args, void *own_args);

struct td_partials {
  void *memory, *fetched; // the partial results where the kernel runs, and their copy in host memory
  size_t bytes;
};

// Points the reductions at scratch for their partial results. Call td_partials_release even after a failure.
td_status td_partials_open(struct td_partials *partials, const td_kernel *kernel, void *own_args, td_stream stream);
td_status td_partials_fetch(const struct td_partials *partials, const td_kernel *kernel, td_stream stream);

// Merges the partial results of all ranks, and writes the caller's outputs. Every rank must have fetched its results.
td_status td_partials_finish(const struct td_partials *partials, const struct td_exchange *call);
void td_partials_release(struct td_partials *partials, const td_kernel *kernel, td_stream stream);

// windows.c

// A copy of the argument whose halo includes all that a call on this part needs. The grid may also be a whole one.
td_argument td_needs_on_part(const td_kernel *kernel, const td_grid *grid, const td_argument *argument);

// On a split grid, every rank gets the same status.
td_status td_check_on_part(const td_kernel *kernel, const td_grid *grid, const void *args);
td_status td_call_on_part(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

#pragma GCC visibility pop

#endif
