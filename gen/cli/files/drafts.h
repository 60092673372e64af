// Output files that are too large to hold in memory. Each is written as a draft, under a temporary name, and all are
// renamed together at the end. A failure or a signal leaves no file and no new folder behind.
#ifndef TENDRIL_DRAFTS_H
#define TENDRIL_DRAFTS_H

#include "base/files.h"

struct draft {
  const struct draft *next;
  const char *path;
  const char *target; // the path, or the file that it is a link to
  const char *temporary;
};

// Creates an empty draft, adds it to the list, and returns its absolute path. Returns NULL after an error.
const char *start_draft(struct context *context, const struct draft **drafts, const char *path);

// Renames the drafts to their real paths if `keep` is true, and otherwise removes them. Returns whether they were kept.
// A file that already has the same bytes is not touched.
bool finish_drafts(struct context *context, const struct draft *drafts, bool keep);

// Reports errno, and returns false.
bool report_unwritten(struct context *context, const char *path);

#endif
