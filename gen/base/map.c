#include "base/map.h"

#include <string.h>

struct map_entry {
  struct map_entry *next;
  void *value;
  uint32_t hash, size;
  char key[];
};

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  for (size_t n = 0; n < size; n++)
    hash = (hash ^ ((const unsigned char *)bytes)[n]) * UINT64_C(1099511628211);
  return hash;
}

// Most keys are structs, so this takes a word at a time. The multiplier is 2^64 over the golden ratio.
static uint32_t hash_key(const char *key, size_t size) {
  const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t hash = HASH_START, word;
  for (; size >= sizeof word; key += sizeof word, size -= sizeof word) {
    memcpy(&word, key, sizeof word);
    hash = (hash ^ word) * multiplier;
    hash ^= hash >> 32;
  }
  return (uint32_t)(hash_bytes(hash, key, size) * multiplier >> 32);
}

static struct map_entry *find(const struct map *map, const void *key, size_t size, uint32_t hash) {
  struct map_entry *entry = map->count ? map->buckets[hash & (map->bucket_count - 1)] : NULL;
  while (entry && (entry->hash != hash || entry->size != size || memcmp(entry->key, key, size) != 0))
    entry = entry->next;
  return entry;
}

static void link_entry(struct map *map, struct map_entry *entry) {
  struct map_entry **bucket = &map->buckets[entry->hash & (map->bucket_count - 1)];
  entry->next = *bucket;
  *bucket = entry;
}

static void grow(struct map *map) {
  const struct map old = *map;
  map->bucket_count = old.bucket_count ? 2 * old.bucket_count : 32;
  map->buckets = NEW(map->arena, struct map_entry *, map->bucket_count);
  for (size_t n = 0; n < old.bucket_count; n++) {
    for (struct map_entry *entry = old.buckets[n], *next; entry; entry = next) {
      next = entry->next;
      link_entry(map, entry);
    }
  }
}

void **map_at(struct map *map, const void *key, size_t size) {
  const uint32_t hash = hash_key(key, size);
  struct map_entry *entry = find(map, key, size, hash);
  if (entry)
    return &entry->value;
  if (map->count == map->bucket_count)
    grow(map);
  entry = arena_alloc(map->arena, 1, sizeof *entry + size);
  entry->hash = hash;
  entry->size = (uint32_t)size;
  memcpy(entry->key, key, size);
  link_entry(map, entry);
  map->count++;
  return &entry->value;
}

void **map_at_name(struct map *map, const char *name) { return map_at(map, name, strlen(name)); }

void **map_at_pointer(struct map *map, const void *pointer) { return map_at(map, &pointer, sizeof pointer); }

void **map_at_name_and(struct map *map, const char *name, const void *rest, size_t size) {
  const size_t length = strlen(name) + 1;
  char *key = arena_alloc(map->arena, 1, length + size);
  memcpy(key, name, length);
  memcpy(key + length, rest, size);
  return map_at(map, key, length + size);
}

void *map_find(const struct map *map, const void *key, size_t size) {
  const struct map_entry *entry = find(map, key, size, hash_key(key, size));
  return entry ? entry->value : NULL;
}

void *map_find_name(const struct map *map, const char *name) { return map_find(map, name, strlen(name)); }

void *map_find_pointer(const struct map *map, const void *pointer) { return map_find(map, &pointer, sizeof pointer); }
