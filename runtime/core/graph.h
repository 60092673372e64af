// A recorded step, which graph.c keeps and capture.c turns into a CUDA graph.
#ifndef TENDRIL_RUNTIME_GRAPH_H
#define TENDRIL_RUNTIME_GRAPH_H

#include "core/internal.h"

#pragma GCC visibility push(hidden)

struct td_entry {
  const td_kernel *kernel; // NULL for a copy
  const td_grid *grid;
  void *args;      // a copy of the kernel's arguments, or the two arrays of a copy
  bool is_changed; // a scalar has changed since the entry was captured
  void *node;      // the entry's node in the CUDA graph, if the entry is a single launch
};

// Memory that the host gave back during the recording, but that the entries may still use.
struct td_kept {
  struct td_kept *next;
  void *allocation;
  td_memory memory;
  td_releaser *release;
};

struct td_record {
  struct td_entry *entries;
  int count, capacity;
  struct td_kept *kept;
  bool keeps_device_memory;
  void *event; // recorded after the latest launch, if the record keeps device memory
};

struct td_capture {
  td_stream stream;
  void *graph, *executable;
};

td_status td_entry_run(const struct td_entry *entry, td_stream stream);

// Whether a record can become a CUDA graph: all its work must be on the GPU, and none may make the host wait.
bool td_can_capture(const struct td_record *record);

// Launches a record as a CUDA graph. It first captures the record if need be, and passes changed scalars on to the
// graph.
td_status td_capture_launch(struct td_capture *capture, struct td_record *record, td_stream stream);
void td_capture_release(struct td_capture *capture);

#pragma GCC visibility pop

#endif
