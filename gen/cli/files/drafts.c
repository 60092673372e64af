#include "cli/files/drafts.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool report_unwritten(struct context *context, const char *path) {
  return report_failure(context, "cannot write %s: %s", path, strerror(errno));
}

// The temporary file goes in the nearest folder on the path that already exists.
static bool create_draft(struct context *context, const struct draft **drafts, const char *path) {
  struct arena *arena = &context->arena;
  char real[PATH_MAX];
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return report_failure(context, "cannot write %s: it is not an ordinary file", path);
  struct draft draft = {*drafts, path, .target = realpath(path, real) ? arena_printf(arena, "%s", real) : path};
  const char *folder = path_folder(arena, draft.target);
  while (!realpath(*folder ? folder : ".", real)) {
    if (errno != ENOENT || !*folder)
      return report_unwritten(context, path);
    folder = path_folder(arena, arena_string(arena, folder, strlen(folder) - 1));
  }
  draft.temporary = path_join(arena, real, arena_printf(arena, "%.200s.%ld.tmp", path_name(path), (long)getpid()));
  *drafts = arena_copy(arena, &draft, sizeof draft);
  mark_temporary(draft.temporary);
  FILE *stream = fopen(draft.temporary, "wb");
  return (stream && fclose(stream) == 0) || report_unwritten(context, path);
}

const char *start_draft(struct context *context, const struct draft **drafts, const char *path) {
  return create_draft(context, drafts, path) ? (*drafts)->temporary : NULL;
}

static bool is_unchanged(const struct draft *draft) {
  FILE *old = fopen(draft->target, "rb"), *fresh = fopen(draft->temporary, "rb");
  char before[1 << 14], after[sizeof before];
  bool same = old && fresh;
  for (size_t size = 1; same && size > 0;) {
    size = fread(before, 1, sizeof before, old);
    same = fread(after, 1, sizeof after, fresh) == size && memcmp(before, after, size) == 0 && !ferror(old);
  }
  if (old)
    fclose(old);
  if (fresh)
    fclose(fresh);
  return same;
}

static bool replace_target(struct arena *arena, const struct draft *draft) {
  struct stat status;
  if (stat(draft->target, &status) == 0)
    chmod(draft->temporary, status.st_mode & 0777); // may fail, since some file systems have no modes
  return make_folders(arena, path_folder(arena, draft->target)) && rename(draft->temporary, draft->target) == 0;
}

bool finish_drafts(struct context *context, const struct draft *drafts, bool keep) {
  for (const struct draft *draft = drafts; draft; draft = draft->next) {
    if (keep && !is_unchanged(draft) && !replace_target(&context->arena, draft))
      keep = report_unwritten(context, draft->path);
    remove(draft->temporary);
    unmark_temporary(draft->temporary);
  }
  return keep;
}
