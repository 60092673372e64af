// Finds compilers, runs them, and keeps what they build.
#ifndef TENDRIL_TOOLCHAIN_H
#define TENDRIL_TOOLCHAIN_H

#include "run/cache.h"
#include "run/process.h"

// Each returns the start of a command line, with the compiler's full path, or an empty list if there is no compiler.
// $NVCC, $CC and $CXX take precedence over the PATH.
struct strings find_nvcc(struct arena *arena);
struct strings find_cc(struct arena *arena);
struct strings find_cxx(struct arena *arena);

// A shared library that is being compiled, or that came from the cache.
struct build {
  struct cache_entry entry;
  struct outcome compiler;
  bool is_compiling;
  void *module; // dlopen's handle
};

// Unless the cache has the result, starts the command with "-o module" added, in a fresh folder that holds the files.
// finish_build must follow, even if the compiler could not start.
struct build start_build(struct context *context, struct strings command, const struct file *files, int count);

// Waits for the compiler, puts the module in the cache, and loads it. Returns NULL after an error.
void *finish_build(struct context *context, struct build *build);

// Runs such a command unless the cache has its result, and returns the path of that, without loading it. NULL after an
// error, or if no cache can keep it.
const char *build_into_cache(struct context *context, struct strings command, const struct file *files, int count);

// Runs a command as start_build does, and returns what the compiler printed, or NULL if it failed.
const char *build_for_log(struct context *context, struct strings command, const struct file *files, int count);

#endif
