// A hash table from strings of bytes to pointers. It cannot be walked, so no output depends on its order.
#ifndef TENDRIL_MAP_H
#define TENDRIL_MAP_H

#include "base/arena.h"

#include <stdint.h>

// Initialise a map as {.arena = arena}.
struct map {
  struct arena *arena;
  struct map_entry **buckets;
  size_t count, bucket_count;
};

// The address of a key's value. A new key is added, with the value NULL. The key is copied, and the address never
// changes.
void **map_at(struct map *map, const void *key, size_t size);
void **map_at_name(struct map *map, const char *name);
void **map_at_pointer(struct map *map, const void *pointer); // the key is the address, not what lies there
void **map_at_name_and(struct map *map, const char *name, const void *rest, size_t size); // a key of two parts

// The key's value, or NULL. It does not add the key.
void *map_find(const struct map *map, const void *key, size_t size);
void *map_find_name(const struct map *map, const char *name);
void *map_find_pointer(const struct map *map, const void *pointer);

// FNV-1a. Start from HASH_START, or from an earlier result to continue it.
#define HASH_START UINT64_C(14695981039346656037)
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
