// The file of a script's frozen plans, which docs/review.md describes.
#ifndef TENDRIL_PLANS_FILE_H
#define TENDRIL_PLANS_FILE_H

#include "builds.h"
#include "kernel/kernel.h"

// The plan of one kernel, for one back end and one set of settings.
struct plans_entry {
  const char *kernel;
  const char *build; // such as "cuda order=7 precision=f32"
  const struct target *target;
  struct decisions decisions;
  const char *comments, *text; // the comments before the entry, and the entry's own lines
};

struct plans_file {
  const char *path; // NULL if plans are not to be frozen
  bool exists;
  const char *head, *tail; // the text up to the end of the version's line, and that after the last entry
  LIST(struct plans_entry) entries;
  struct map by_title; // by kernel and build: the index of the entry
};

// The file that the request names, or else the one beside the script. NULL for `--plans none`.
const char *plans_path(struct arena *arena, const struct script_request *request);
const char *plans_beside(struct arena *arena, const char *script_path);

// A file that does not exist is read as one without entries. Returns false after an error.
bool read_plans(struct context *context, const char *path, struct plans_file *file);
const char *plans_text(struct arena *arena, const struct plans_file *file);

// NULL if the file has no such entry.
struct plans_entry *find_entry(const struct plans_file *file, const char *kernel, const char *build);

// Records the kernel's decisions, in a new entry or in place of the old ones.
void set_entry(struct arena *arena, struct plans_file *file, const struct compiled *kernel, const char *build);

#endif
