// The file of a script's frozen plans, which docs/review.md describes.
#ifndef TENDRIL_PLANS_FILE_H
#define TENDRIL_PLANS_FILE_H

#include "builds.h"
#include "kernel/kernel.h"

// The plan of one kernel, for one back end and one set of settings.
struct plans_entry {
  const char *kernel;
  const char *build; // such as "cuda order=7 precision=f32"
  struct decisions decisions;
  const char *comments, *text; // the lines before it, and its own
};

struct plans_file {
  const char *path; // NULL if plans are not to be frozen
  bool exists;
  const char *head, *tail; // the text up to the end of the version's line, and that after the last entry
  LIST(struct plans_entry) entries;
  struct map by_title; // their numbers
};

// That which the request names, or else the one beside the script. NULL for `--plans none`.
const char *plans_path(struct arena *arena, const struct script_request *request);
const char *plans_beside(struct arena *arena, const char *script_path);

// A file that does not exist is read as one without entries. False after an error.
bool read_plans(struct context *context, const char *path, struct plans_file *file);
const char *plans_text(struct arena *arena, const struct plans_file *file);

// NULL if it has none.
struct plans_entry *find_entry(const struct plans_file *file, const char *kernel, const char *build);

// Adds the entry, or replaces its decisions.
void set_entry(struct arena *arena, struct plans_file *file, const char *kernel, const char *build,
               struct decisions decisions);

#endif
