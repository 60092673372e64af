#include "run/toolchain.h"

#include <dlfcn.h>
#include <tendril/kernel.h>

enum { LONGEST_LOG = 4000 };

// The variable may hold a path with spaces, or a program and its first arguments, such as "ccache g++".
static struct strings find_compiler(struct arena *arena, const char *variable_name, const char *usual_names) {
  struct strings command = {0}, names = {0};
  const char *chosen = environment_variable(variable_name);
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

static bool start_compiler(struct context *context, const char *cache, struct strings command, const struct file *files,
                           int count, struct outcome *outcome) {
  add_words(&context->arena, &command, "-o module");
  return start_with_files(context, cache, command, files, count, outcome);
}

static bool wait_for_compiler(struct context *context, struct outcome *outcome) {
  return wait_for_program(context, outcome) &&
         (outcome->status == 0 || report_failure(context, "%s failed on the generated code:\n%.*s", outcome->program,
                                                 LONGEST_LOG, outcome->log));
}

// Loading a module that was linked with fast-math makes the processor flush subnormal numbers, which the reference must
// not do. So the floating-point environment is restored afterwards.
static void *open_module(const char *path) {
  const bool was_default = td_use_default_arithmetic(true);
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  td_use_default_arithmetic(was_default);
  return module;
}

// The loader maps a library without checking it, and a damaged library kills the process. So the cache entry is read,
// and its checksum tested, first.
struct build start_build(struct context *context, struct strings command, const struct file *files, int count) {
  struct arena scratch = {0};
  struct build build = {.entry = cache_entry_for(&context->arena, command, files, count, ".so")};
  build.module = read_cache_entry(&scratch, &build.entry, &(struct file){0}) ? open_module(build.entry.path) : NULL;
  build.is_compiling =
      !build.module && start_compiler(context, build.entry.folder, command, files, count, &build.compiler);
  arena_release(&scratch);
  return build;
}

void *finish_build(struct context *context, struct build *build) {
  struct arena scratch = {0};
  if (build->is_compiling && wait_for_compiler(context, &build->compiler)) {
    const char *built = path_join(&scratch, build->compiler.folder, "module");
    build->module = open_module(move_to_cache(&scratch, built, &build->entry) ? build->entry.path : built);
    if (!build->module)
      report_failure(context, "cannot load the compiled kernels: %s", dlerror());
  }
  build->is_compiling = false;
  remove_tree(build->compiler.folder);
  arena_release(&scratch);
  return build->module;
}

const char *build_into_cache(struct context *context, struct strings command, const struct file *files, int count) {
  struct arena *arena = &context->arena;
  const struct cache_entry entry = cache_entry_for(arena, command, files, count, ".so");
  if (!entry.path || read_cache_entry(arena, &entry, &(struct file){0}))
    return entry.path;
  struct outcome outcome;
  const bool is_kept = start_compiler(context, entry.folder, command, files, count, &outcome) &&
                       wait_for_compiler(context, &outcome) &&
                       move_to_cache(arena, path_join(arena, outcome.folder, "module"), &entry);
  remove_tree(outcome.folder);
  return is_kept ? entry.path : NULL;
}

const char *build_for_log(struct context *context, struct strings command, const struct file *files, int count) {
  struct arena *arena = &context->arena;
  const struct cache_entry entry = cache_entry_for(arena, command, files, count, ".log");
  struct file log;
  if (read_cache_entry(arena, &entry, &log))
    return log.bytes;
  struct outcome outcome;
  const bool ok =
      start_compiler(context, entry.folder, command, files, count, &outcome) && wait_for_compiler(context, &outcome);
  if (ok)
    move_to_cache(arena, path_join(arena, outcome.folder, "log"), &entry);
  remove_tree(outcome.folder);
  return ok ? outcome.log : NULL;
}
