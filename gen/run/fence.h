// Puts host arrays between inaccessible pages, called fences, to show where a kernel of the CPU back end reaches
// outside an array.
//
// During a watch, an access to a fence is recorded and then allowed. So the kernel finishes on all its threads, and the
// caller can report the access. A fault anywhere else goes to the earlier signal handler. Only one watch may run at a
// time.
#ifndef TENDRIL_FENCE_H
#define TENDRIL_FENCE_H

#include "base/arena.h"

// An array seldom fills whole pages, so only one of its ends can touch a fence.
enum fenced_end { FENCED_NOWHERE, FENCED_START, FENCED_END };

struct enclosure {
  const char *name; // the array's name in messages
  char *array, *mapping;
  size_t array_bytes, mapping_bytes;
};

struct enclosures {
  struct enclosure *items;
  int count, capacity;
};

// Adds a zeroed array to the list, and returns it. If there is no memory, returns NULL and sets errno.
void *enclose(struct arena *arena, struct enclosures *enclosures, const char *name, size_t bytes, enum fenced_end end);
void release_enclosures(struct enclosures *enclosures);

struct stray {
  const struct enclosure *enclosure; // NULL if no fence was touched
  ptrdiff_t offset;                  // in bytes, from the start of the enclosure's array
};

void start_watch(const struct enclosures *enclosures);
struct stray end_watch(void); // returns the first stray access

#endif
