#include "base/files.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool read_file(struct arena *arena, const char *path, size_t limit, struct file *file) {
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return false;
  struct stat status;
  const size_t expected = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
  struct text text = {.arena = arena, .capacity = (expected > limit ? 0 : expected) + 1};
  text.bytes = NEW(arena, char, text.capacity);
  char chunk[1 << 14];
  for (size_t got; expected <= limit && text.length <= limit && (got = fread(chunk, 1, sizeof chunk, stream)) > 0;)
    text_add_bytes(&text, chunk, got);
  const int error = expected > limit || text.length > limit ? EFBIG : ferror(stream) ? errno : 0;
  fclose(stream);
  *file = (struct file){path, text.bytes, text.length};
  errno = error;
  return !error;
}

bool file_exists(const char *path) { return access(path, F_OK) == 0; }

const char *path_join(struct arena *arena, const char *folder, const char *name) {
  return arena_printf(arena, "%s%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/", name);
}

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_folder(struct arena *arena, const char *path) {
  return arena_string(arena, path, (size_t)(path_name(path) - path));
}

// Works as make_folders does. Unless `made` is NULL, also lists the new folders there and marks them as temporary.
static bool make_and_list_folders(struct arena *arena, const char *path, struct strings *made) {
  const sigset_t earlier = hold_interruptions();
  bool ok = true;
  for (size_t end = 1, length = strlen(path); end <= length && ok; end++) {
    if (end < length && path[end] != '/')
      continue;
    const char *folder = arena_string(arena, path, end);
    if (mkdir(folder, 0777) != 0) {
      ok = errno == EEXIST;
    } else if (made) {
      mark_temporary(folder);
      PUSH(arena, made, folder);
    }
  }
  allow_interruptions(&earlier);
  return ok;
}

bool make_folders(struct arena *arena, const char *path) { return make_and_list_folders(arena, path, NULL); }

static bool is_unchanged(const struct file *file) {
  struct stat status;
  if (stat(file->path, &status) != 0 || (size_t)status.st_size != file->size)
    return false;
  struct arena scratch = {0};
  struct file old;
  const bool same = read_file(&scratch, file->path, file->size, &old) && old.size == file->size &&
                    memcmp(old.bytes, file->bytes, old.size) == 0;
  arena_release(&scratch);
  return same;
}

// Writes a file under its temporary name. If the real path is a folder, it fails now, because the rename would fail
// only after other files had been replaced.
static bool write_temporary(struct arena *arena, const struct file *file, const char *temporary, struct strings *made) {
  struct stat status;
  const bool exists = stat(file->path, &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    return false;
  }
  if (!make_and_list_folders(arena, path_folder(arena, file->path), made))
    return false;
  mark_temporary(temporary);
  FILE *stream = fopen(temporary, "wb");
  if (!stream)
    return false;
  if (exists)
    fchmod(fileno(stream), status.st_mode & 0777); // may fail, since some file systems have no modes
  const bool written = fwrite(file->bytes, 1, file->size, stream) == file->size;
  return fclose(stream) == 0 && written;
}

// Whether the path is a device or a pipe, such as /dev/stdout. The rename would replace such a file, not write to it.
static bool is_special(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// The file that a symbolic link points to. Writing replaces that file, and keeps the link.
static const char *past_links(struct arena *arena, const char *path) {
  char target[PATH_MAX];
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && realpath(path, target)
             ? arena_printf(arena, "%s", target)
             : path;
}

bool write_files(struct context *context, const struct file *files, int count) {
  struct arena *arena = &context->arena;
  const char **temporaries = NEW(arena, const char *, count);
  struct strings made = {0};
  bool ok = true;
  for (int n = 0; n < count && ok; n++) {
    if (is_special(files[n].path)) {
      ok = report_failure(context, "cannot write %s: it is not an ordinary file", files[n].path);
    } else if (!is_unchanged(&files[n])) {
      temporaries[n] = arena_printf(arena, "%s.%ld.%d.tmp", past_links(arena, files[n].path), (long)getpid(), n);
      if (!write_temporary(arena, &files[n], temporaries[n], &made))
        ok = report_failure(context, "cannot write %s: %s", files[n].path, strerror(errno));
    }
  }
  const sigset_t earlier = hold_interruptions();
  for (int n = 0; n < count; n++) {
    if (!temporaries[n])
      continue;
    if (ok && rename(temporaries[n], past_links(arena, files[n].path)) != 0)
      ok = report_failure(context, "cannot replace %s: %s", files[n].path, strerror(errno));
    if (!ok)
      remove(temporaries[n]);
    unmark_temporary(temporaries[n]);
  }
  for (int n = made.count - 1; n >= 0; n--) {
    if (!ok)
      rmdir(made.items[n]);
    unmark_temporary(made.items[n]);
  }
  allow_interruptions(&earlier);
  return ok;
}

const struct file *embedded_file(const char *name) {
  const struct file *file = embedded_files;
  while (!equal(file->path, name)) {
    file++;
    assert(file < embedded_files + embedded_file_count);
  }
  return file;
}
