// The cache of what compilers have built. It is in $TENDRIL_CACHE, or else in tendril/ under the user's cache folder.
// An entry ends with a checksum of its key and its bytes, so an entry that was truncated, overwritten or misnamed
// counts as absent.
#ifndef TENDRIL_CACHE_H
#define TENDRIL_CACHE_H

#include "base/files.h"

struct cache_entry {
  const char *folder, *path; // NULL if there is no cache that we can write to
  uint64_t key;
};

// The entry for the result of running that command on those files.
struct cache_entry cache_entry_for(struct arena *arena, struct strings command, const struct file *files, int count,
                                   const char *extension);

// Returns false unless the entry exists and is intact. `content` gets its bytes, without the checksum and followed by a
// NUL.
bool read_cache_entry(struct arena *arena, const struct cache_entry *entry, struct file *content);

// Moves a file that lies under the entry's folder to the entry's path, replacing whatever is there. If that fails, the
// file stays where it is, perhaps with the checksum appended.
bool move_to_cache(struct arena *arena, const char *path, const struct cache_entry *entry);

#endif
