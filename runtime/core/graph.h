// A recorded step, which graph.c keeps and capture.c turns into a CUDA graph.
#ifndef TENDRIL_RUNTIME_GRAPH_H
#define TENDRIL_RUNTIME_GRAPH_H

#include "core/internal.h"

#pragma GCC visibility push(hidden)

struct td_entry {
  const td_kernel *kernel; // NULL for a copy
  const td_grid *grid;
  void *args;      // the kernel's, or the two arrays of a copy
  bool is_changed; // since it was captured
  void *node;      // in the CUDA graph, if it is just one launch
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
  void *event; // after its latest launch, if it does
};

struct td_capture {
  td_stream stream;
  void *graph, *executable;
};

td_status td_entry_run(const struct td_entry *entry, td_stream stream);

// Whether all of it is work for the GPU that never waits.
bool td_can_capture(const struct td_record *record);

// Captures the record if that has not been done, passes on its changes, and launches it.
td_status td_capture_launch(struct td_capture *capture, struct td_record *record, td_stream stream);
void td_capture_release(struct td_capture *capture);

#pragma GCC visibility pop

#endif
