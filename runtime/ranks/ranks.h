// Parts of a grid, which are split over ranks or are the boxes of a host, by the file that defines each function.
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
  int count[2], place[2];         // along x and y
  int64_t *starts[2];             // the first cell of each rank along the axis, and then the cells of all
  int64_t narrowest[2];           // the fewest cells that a rank has
  struct td_mailbox mailboxes[2]; // by the memory space of the kernels
  void *event;                    // after the GPU's latest use of its mailbox
};

// Ranks count along x first.
static inline int td_place_of_rank(const struct td_ranks *ranks, int rank, int axis) {
  return axis ? rank / ranks->count[0] : rank % ranks->count[0];
}

// partition.c

void td_ranks_destroy(struct td_ranks *ranks);

// The rank that is so many steps away along x and y, or -1. An axis that is not split has no neighbours.
int td_neighbour(const td_grid *grid, const int step[2]);

static inline bool td_has_neighbour(const td_grid *grid, int axis, int side) {
  return td_cells_beyond(grid, axis, side) > 0;
}

// box.c

// Gives the box's own view of each argument that is a field of the outer grid.
td_status td_narrow_to_box(const td_kernel *kernel, const td_grid *grid, void *args);

// agree.c

// As td_grid_agree. The ranks must also be doing the same thing, which `task` names.
td_status td_agree(td_transport *transport, td_status status, const char *task);

// Enters the transport. A thread that may not use it has no way to tell the other ranks of its failure.
td_status td_transport_enter(td_transport *transport, const char *task);

// Takes what a transport returned.
td_status td_transport_check(const char *failure);

// exchange.c: the borders of one call. It packs, starts and finishes in that order, and has no state of its own.

struct td_exchange {
  const td_kernel *kernel;
  const td_grid *grid;
  const void *args;
  td_stream stream;
};

int td_widest_border(const td_distribution *distribution, int axis);

td_status td_exchange_reserve(const struct td_exchange *exchange);
td_status td_exchange_pack(const struct td_exchange *exchange);

// Neighbours are waiting, so both pass messages even if the status so far is a failure. They return the first one.
td_status td_exchange_start(const struct td_exchange *exchange, td_status status);
td_status td_exchange_finish(const struct td_exchange *exchange, td_status status);

void td_mailboxes_release(struct td_ranks *ranks);

// reduce.c: a call's reductions. `own_args` are a copy of the caller's, for the kernel.

// Whether the results must pass through the host, which then waits for them.
bool td_needs_partials(const td_kernel *kernel, const td_grid *grid, const void *args);

// Checks the outputs that take the digits of a sum, and lets each look like an ordinary one to the other checks.
td_status td_check_digits(const td_kernel *kernel, const td_grid *grid, const void *args, void *own_args);

struct td_partials {
  void *memory, *fetched; // where the kernel runs, and on the host
  size_t bytes;
};

// Gives the reductions scratch for their partial results. It must be released even after a failure.
td_status td_partials_open(struct td_partials *partials, const td_kernel *kernel, void *own_args, td_stream stream);
td_status td_partials_fetch(const struct td_partials *partials, const td_kernel *kernel, td_stream stream);

// Merges those of all the ranks, which must all have fetched theirs, and writes the caller's outputs.
td_status td_partials_finish(const struct td_partials *partials, const struct td_exchange *call);
void td_partials_release(struct td_partials *partials, const td_kernel *kernel, td_stream stream);

// windows.c

// The argument, with all the halo that a field needs for it on this part. Takes any grid.
td_argument td_needs_on_part(const td_kernel *kernel, const td_grid *grid, const td_argument *argument);

// On a split grid, every rank gets the same status.
td_status td_check_on_part(const td_kernel *kernel, const td_grid *grid, const void *args);
td_status td_call_on_part(const td_kernel *kernel, const td_grid *grid, const void *args, td_stream stream);

#pragma GCC visibility pop

#endif
