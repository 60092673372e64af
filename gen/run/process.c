#include "run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 }; // a shell's exit statuses

const char *environment_variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static void split(struct arena *arena, struct strings *list, const char *text, const char *separators) {
  for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
    const size_t length = strcspn(text, separators);
    PUSH(arena, list, arena_string(arena, text, length));
    text += length;
  }
}

void add_words(struct arena *arena, struct strings *command, const char *words) { split(arena, command, words, " "); }

const char *absolute_path(struct arena *arena, const char *path) {
  char folder[4096];
  return path[0] == '/' || !getcwd(folder, sizeof folder) ? path : path_join(arena, folder, path);
}

const char *find_program(struct arena *arena, const char *name) {
  struct strings folders = {0};
  if (strchr(name, '/'))
    PUSH(arena, &folders, "");
  else
    split(arena, &folders, environment_variable("PATH") ? environment_variable("PATH") : "/usr/bin", ":");
  for (int n = 0; n < folders.count; n++)
    if (access(path_join(arena, folders.items[n], name), X_OK) == 0)
      return absolute_path(arena, path_join(arena, folders.items[n], name));
  return NULL;
}

// Starts a program in a folder, and returns 0 or an errno. The program leads a process group, so that everything it
// starts can be stopped with it. A shell changes to the folder, which posix_spawn cannot do before glibc 2.29. What
// that shell prints as it starts, for example when our own folder has been removed, stays out of the log.
static int start_in(struct arena *arena, const char *folder, struct strings command, pid_t *child) {
  const char *const shell[] = {"/bin/sh", "-c", "cd \"$1\" && shift && export TMPDIR=. && exec \"$@\" >log 2>&1", "sh",
                               folder};
  const char **words = NEW(arena, const char *, COUNT_OF(shell) + command.count + 1);
  memcpy(words, shell, sizeof shell);
  memcpy(words + COUNT_OF(shell), command.items, (size_t)command.count * sizeof *words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const sigset_t earlier = hold_interruptions();
  posix_spawnattr_setsigmask(&attributes, &earlier);
  const int error = posix_spawn(child, words[0], &actions, &attributes, (char *const *)words, environ);
  if (!error)
    mark_running_group(*child);
  allow_interruptions(&earlier);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

bool start_with_files(struct context *context, const char *parent, struct strings command, const struct file *files,
                      int count, struct outcome *outcome) {
  struct arena *arena = &context->arena;
  parent = parent                           ? parent
           : environment_variable("TMPDIR") ? absolute_path(arena, environment_variable("TMPDIR"))
                                            : "/tmp";
  const sigset_t earlier = hold_interruptions();
  *outcome = (struct outcome){-1, "", mkdtemp(arena_printf(arena, "%s/tendril-XXXXXX", parent)), command.items[0], 0};
  if (outcome->folder)
    mark_temporary_tree(outcome->folder);
  allow_interruptions(&earlier);
  if (!outcome->folder)
    return report_failure(context, "cannot make a folder in %s: %s", parent, strerror(errno));
  struct file *placed = arena_copy(arena, files, (size_t)count * sizeof *files);
  for (int n = 0; n < count; n++)
    placed[n].path = path_join(arena, outcome->folder, files[n].path);
  if (!write_files(context, placed, count))
    return false;
  const int error = start_in(arena, outcome->folder, command, &outcome->process);
  return !error || report_failure(context, "cannot run %s: %s", outcome->program, strerror(error));
}

bool has_ended(const struct outcome *outcome) {
  siginfo_t ended = {0};
  return waitid(P_PID, (id_t)outcome->process, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

bool wait_for_program(struct context *context, struct outcome *outcome) {
  struct arena *arena = &context->arena;
  int status = -1;
  while (waitpid(outcome->process, &status, 0) < 0 && errno == EINTR)
    continue;
  unmark_running_group(outcome->process);
  struct file log;
  outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  outcome->log = read_file(arena, path_join(arena, outcome->folder, "log"), LARGEST_BUILD_FILE, &log) ? log.bytes : "";
  return (outcome->status != NOT_EXECUTABLE && outcome->status != NOT_FOUND) ||
         report_failure(context, "cannot run %s:\n%.1000s", outcome->program, outcome->log);
}

bool run_with_files(struct context *context, const char *parent, struct strings command, const struct file *files,
                    int count, struct outcome *outcome) {
  return start_with_files(context, parent, command, files, count, outcome) && wait_for_program(context, outcome);
}
