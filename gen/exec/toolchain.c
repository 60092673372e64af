#include "exec/toolchain.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LOG = 4000 };

static const char *variable(const char *name) {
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

static const char *absolute(struct arena *arena, const char *path) {
  char folder[4096];
  return path[0] == '/' || !getcwd(folder, sizeof folder) ? path : path_join(arena, folder, path);
}

static const char *find_program(struct arena *arena, const char *name) {
  struct strings folders = {0};
  if (strchr(name, '/'))
    PUSH(arena, &folders, "");
  else
    split(arena, &folders, variable("PATH") ? variable("PATH") : "/usr/bin", ":");
  for (int n = 0; n < folders.count; n++)
    if (access(path_join(arena, folders.items[n], name), X_OK) == 0)
      return absolute(arena, path_join(arena, folders.items[n], name));
  return NULL;
}

// The variable may hold a path with spaces, or a program and its first arguments, such as "ccache g++".
static struct strings find_compiler(struct arena *arena, const char *variable_name, const char *usual_names) {
  struct strings command = {0}, names = {0};
  const char *chosen = variable(variable_name);
  if (chosen && find_program(arena, chosen))
    PUSH(arena, &command, chosen);
  else if (chosen)
    add_words(arena, &command, chosen);
  else
    add_words(arena, &names, usual_names);
  for (int n = 0; n < names.count && !command.count; n++)
    if (find_program(arena, names.items[n]))
      PUSH(arena, &command, names.items[n]);
  if (command.count && (command.items[0] = find_program(arena, command.items[0])))
    return command;
  return (struct strings){0};
}

struct strings find_nvcc(struct arena *arena) {
  return find_compiler(arena, "NVCC", "nvcc /usr/local/cuda/bin/nvcc");
}
struct strings find_cc(struct arena *arena) {
  return find_compiler(arena, "CC", "cc gcc clang");
}
struct strings find_cxx(struct arena *arena) {
  return find_compiler(arena, "CXX", "c++ g++ clang++");
}

// NULL if there is none that we can write to.
static const char *cache_folder(struct arena *arena) {
  const char *folder = variable("TENDRIL_CACHE");
  if (!folder && variable("XDG_CACHE_HOME"))
    folder = path_join(arena, variable("XDG_CACHE_HOME"), "tendril");
  if (!folder && variable("HOME"))
    folder = path_join(arena, variable("HOME"), ".cache/tendril");
  return folder && make_folders(arena, folder) && access(folder, W_OK) == 0 ? absolute(arena, folder) : NULL;
}

// The machines of a cluster share a home folder, but not a processor, so the host name counts too.
static uint64_t hash_build(struct strings command, const struct file *files, int count) {
  struct stat compiler = {0};
  stat(command.items[0], &compiler);
  char host[256] = {0};
  gethostname(host, sizeof host - 1);
  uint64_t hash = hash_bytes(hash_bytes(HASH_START, host, strlen(host)), &compiler.st_mtime, sizeof compiler.st_mtime);
  for (int n = 0; n < command.count; n++)
    hash = hash_bytes(hash, command.items[n], strlen(command.items[n]) + 1);
  for (int n = 0; n < count; n++)
    hash = hash_bytes(hash_bytes(hash, files[n].path, strlen(files[n].path) + 1), files[n].bytes, files[n].size);
  return hash;
}

// The command sees only our own relative paths. That matters, because nvcc passes its arguments on through a shell.
static bool run_in(struct context *context, const char *folder, struct strings command) {
  struct arena *arena = &context->arena;
  add_words(arena, &command, "-o module.so");
  PUSH(arena, &command, NULL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log", O_WRONLY | O_CREAT, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child;
  const int error = posix_spawn(&child, command.items[0], &actions, NULL, (char *const *)command.items, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    return report_failure(context, "cannot run %s: %s", command.items[0], strerror(error));
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    continue;
  if (status == 0)
    return true;
  struct file log;
  const bool has_log = read_file(arena, path_join(arena, folder, "log"), (size_t)1 << 26, &log);
  return report_failure(context, "%s failed on the generated code:\n%.*s", command.items[0], LONGEST_LOG,
                        has_log ? log.bytes : "");
}

static void *build_in(struct context *context, const char *folder, struct strings command, const struct file *files,
                      int count, const char *cached) {
  struct arena *arena = &context->arena;
  struct file *placed = arena_copy(arena, files, (size_t)count * sizeof *files);
  for (int n = 0; n < count; n++)
    placed[n].path = path_join(arena, folder, files[n].path);
  if (!write_files(context, placed, count) || !run_in(context, folder, command))
    return NULL;
  const char *built = path_join(arena, folder, "module.so");
  void *module = dlopen(cached && rename(built, cached) == 0 ? cached : built, RTLD_NOW | RTLD_LOCAL);
  if (!module)
    report_failure(context, "cannot load the compiled kernels: %s", dlerror());
  return module;
}

void *build_and_load(struct context *context, struct strings command, const struct file *files, int count) {
  struct arena *arena = &context->arena;
  const char *cache = cache_folder(arena);
  const char *cached =
      cache ? arena_printf(arena, "%s/%016" PRIx64 ".so", cache, hash_build(command, files, count)) : NULL;
  void *module = cached ? dlopen(cached, RTLD_NOW | RTLD_LOCAL) : NULL;
  if (module)
    return module;
  const char *parent = cache ? cache : variable("TMPDIR") ? absolute(arena, variable("TMPDIR")) : "/tmp";
  char *folder = arena_printf(arena, "%s/tendril-XXXXXX", parent);
  if (!mkdtemp(folder)) {
    report_failure(context, "cannot make a folder in %s: %s", parent, strerror(errno));
    return NULL;
  }
  module = build_in(context, folder, command, files, count, cached);
  remove_tree(folder);
  return module;
}
