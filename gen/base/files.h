// Reads whole files, and writes a set of files so that a failure or a signal leaves none of them changed.
#ifndef TENDRIL_FILES_H
#define TENDRIL_FILES_H

#include "base/diag.h"
#include "base/interrupt.h"

struct file {
  const char *path;
  const char *bytes; // read_file adds a NUL after them
  size_t size;
};

struct files {
  struct file *items;
  int count, capacity;
};

static inline struct file text_file(const char *path, const char *text) {
  return (struct file){path, text, strlen(text)};
}

enum { LARGEST_BUILD_FILE = 1 << 30 }; // the most bytes of generated code, or of a compiler's output

// On failure, returns false and sets errno. EFBIG means that the file is larger than the limit.
bool read_file(struct arena *arena, const char *path, size_t limit, struct file *file);

// Creates the folders, writes every file under a temporary name, and only then renames them. A file that already has
// the same bytes is not touched, so that builds do not repeat work.
bool write_files(struct context *context, const struct file *files, int count);

// Works as mkdir -p does. On failure, returns false and sets errno.
bool make_folders(struct arena *arena, const char *path);

bool file_exists(const char *path);
bool is_same_file(const char *a, const char *b);
const char *path_join(struct arena *arena, const char *folder, const char *name);
const char *path_folder(struct arena *arena, const char *path); // "" for a bare name
const char *path_name(const char *path);

// The files under gen/lua, templates and runtime/include are compiled into the program. embed.c writes this table.
extern const struct file embedded_files[];
extern const int embedded_file_count;

// The embedded file with this name, which must exist. A header's name is such as "include/tendril/kernel.h", and any
// other file's name has no folder.
const struct file *embedded_file(const char *name);

#endif
