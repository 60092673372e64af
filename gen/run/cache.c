#include "run/cache.h"

#include "run/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// Part of every key, so that releases whose entries differ in form can share a cache.
static const char entry_format[] = "bytes, checksum";

static const char *cache_folder(struct arena *arena) {
  const char *folder = environment_variable("TENDRIL_CACHE");
  if (!folder && environment_variable("XDG_CACHE_HOME"))
    folder = path_join(arena, environment_variable("XDG_CACHE_HOME"), "tendril");
  if (!folder && environment_variable("HOME"))
    folder = path_join(arena, environment_variable("HOME"), ".cache/tendril");
  return folder && make_folders(arena, folder) && access(folder, W_OK) == 0 ? absolute_path(arena, folder) : NULL;
}

static uint64_t hash_string(uint64_t hash, const char *string) { return hash_bytes(hash, string, strlen(string) + 1); }

// The host name is part of the key, because the machines of a cluster share a home folder but may differ in their
// processors.
static uint64_t hash_build(struct strings command, const struct file *files, int count) {
  struct stat compiler = {0};
  stat(command.items[0], &compiler);
  char host[256] = {0};
  gethostname(host, sizeof host - 1);
  uint64_t hash = hash_string(hash_string(HASH_START, entry_format), host);
  hash = hash_bytes(hash, &compiler.st_mtime, sizeof compiler.st_mtime);
  for (int n = 0; n < command.count; n++)
    hash = hash_string(hash, command.items[n]);
  for (int n = 0; n < count; n++)
    hash = hash_bytes(hash_string(hash, files[n].path), files[n].bytes, files[n].size);
  return hash;
}

struct cache_entry cache_entry_for(struct arena *arena, struct strings command, const struct file *files, int count,
                                   const char *extension) {
  struct cache_entry entry = {cache_folder(arena), NULL, hash_build(command, files, count)};
  if (entry.folder)
    entry.path = arena_printf(arena, "%s/%016" PRIx64 "%s", entry.folder, entry.key, extension);
  return entry;
}

bool read_cache_entry(struct arena *arena, const struct cache_entry *entry, struct file *content) {
  struct stat status;
  uint64_t checksum;
  struct file whole;
  if (!entry->path || stat(entry->path, &status) != 0 || !S_ISREG(status.st_mode) ||
      !read_file(arena, entry->path, LARGEST_BUILD_FILE, &whole) || whole.size < sizeof checksum)
    return false;
  const size_t size = whole.size - sizeof checksum;
  memcpy(&checksum, whole.bytes + size, sizeof checksum);
  *content = (struct file){entry->path, arena_string(arena, whole.bytes, size), size};
  return checksum == hash_bytes(entry->key, whole.bytes, size);
}

bool move_to_cache(struct arena *arena, const char *path, const struct cache_entry *entry) {
  struct file content;
  FILE *stream = entry->path && read_file(arena, path, LARGEST_BUILD_FILE, &content) ? fopen(path, "ab") : NULL;
  if (!stream)
    return false;
  const uint64_t checksum = hash_bytes(entry->key, content.bytes, content.size);
  const bool written = fwrite(&checksum, sizeof checksum, 1, stream) == 1;
  if (fclose(stream) != 0 || !written)
    return false;
  if (rename(path, entry->path) == 0)
    return true;
  if (errno == EISDIR)
    remove_tree(entry->path);
  return rename(path, entry->path) == 0;
}
