// Writes each output as a draft under another name, so that a run that fails or is interrupted leaves no partial file.
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct draft {
  const char *final_path;
  char path[PATH_MAX];
  volatile sig_atomic_t exists;
} drafts[OUTPUT_COUNT];

const char *draft_path(enum output output) { return drafts[output].path; }

bool draft_fail(enum output output, const char *reason) {
  return fail("cannot write %s: %s", drafts[output].final_path, reason);
}

void drafts_remove(void) {
  for (enum output output = 0; output < OUTPUT_COUNT; output++) {
    if (drafts[output].exists)
      unlink(drafts[output].path);
    drafts[output].exists = false;
  }
}

static void remove_and_end(int number) {
  drafts_remove();
  raise(number);
}

// Removes the drafts when the signal comes. A signal that is ignored, as under nohup, stays ignored.
static void remove_on(int number) {
  struct sigaction action;
  if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
    sigaction(number, &(struct sigaction){.sa_handler = remove_and_end, .sa_flags = SA_RESETHAND}, NULL);
}

static bool create(enum output output, const char *path) {
  struct draft *draft = &drafts[output];
  struct stat old;
  draft->final_path = path;
  if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
    return draft_fail(output, "it is not a plain file");
  if (snprintf(draft->path, sizeof draft->path, "%s.%ld.draft", path, (long)getpid()) >= (int)sizeof draft->path)
    return draft_fail(output, strerror(ENAMETOOLONG));
  const int file = open(draft->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (file < 0)
    return draft_fail(output, errno == EEXIST ? "another output has that name" : strerror(errno));
  draft->exists = true;
  close(file);
  return true;
}

bool drafts_create(const char *const paths[OUTPUT_COUNT]) {
  remove_on(SIGINT);
  remove_on(SIGTERM);
  remove_on(SIGHUP);
  remove_on(SIGPIPE);
  signal(SIGXFSZ, SIG_IGN); // so that the write fails, as on a full disk
  for (enum output output = 0; output < OUTPUT_COUNT; output++)
    if (paths[output] && !create(output, paths[output]))
      return false;
  return true;
}

bool drafts_publish(void) {
  for (enum output output = 0; output < OUTPUT_COUNT; output++) {
    if (drafts[output].exists && rename(drafts[output].path, drafts[output].final_path) != 0)
      return draft_fail(output, strerror(errno));
    drafts[output].exists = false;
  }
  return true;
}
