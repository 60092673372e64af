// The functions through which libtendril reaches other ranks. libtendril-mpi supplies them. This header is not
// installed.
#ifndef TENDRIL_RUNTIME_TRANSPORT_H
#define TENDRIL_RUNTIME_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <tendril/tendril.h>

// Each function returns NULL, or why it failed.
typedef struct td_transport {
  int rank, size;
  bool takes_device_memory; // messages may lie in the GPU's memory
  bool all_have_failed;     // the latest td_agree made every rank fail

  // A thread calls `enter` before it uses the other functions, and `leave` afterwards. If `enter` refuses it, the
  // thread must call nothing else.
  const char *(*enter)(struct td_transport *transport);
  void (*leave)(struct td_transport *transport);

  // Starts to send or to receive. Messages between two ranks with one tag keep their order.
  const char *(*post)(struct td_transport *transport, bool sends, int peer, int tag, void *bytes, size_t size);
  const char *(*wait)(struct td_transport *transport); // waits for every posted message

  // Every rank must call these, with host memory. `merge` gives each word its sum over the ranks, or else its maximum.
  const char *(*merge)(struct td_transport *transport, unsigned long long *words, int count, bool sums);
  const char *(*broadcast)(struct td_transport *transport, int from, void *bytes, int size);

  void (*destroy)(struct td_transport *transport); // needs no `enter` before it
} td_transport;

// Makes this rank's part of a grid. It takes ownership of the transport, even if it fails. `ranks` and `cells` are as
// in a td_split, and `status` is the result of this rank's earlier checks.
td_status td_grid_create_split(td_grid **grid, const td_grid_spec *whole, td_transport *transport, const int ranks[2],
                               const int64_t *const cells[2], td_status status);

// Records "td_grid_create_mpi: reason" for td_last_error, and returns the status.
td_status td_transport_fail(td_status status, const char *reason);

#endif
