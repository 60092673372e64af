// Finds compilers, runs them, and keeps what they build.
#ifndef TENDRIL_TOOLCHAIN_H
#define TENDRIL_TOOLCHAIN_H

#include "run/cache.h"
#include "run/process.h"

// The start of a command line, with the program's full path, or an empty list. $NVCC, $CC and $CXX come first.
struct strings find_nvcc(struct arena *arena);
struct strings find_cc(struct arena *arena);
struct strings find_cxx(struct arena *arena);

// A shared library on its way from a compiler or the cache.
struct build {
  struct cache_entry entry;
  struct outcome compiler;
  bool is_compiling;
  void *module; // dlopen's handle
};

// Starts the command, with "-o module" added, in a fresh folder that holds the files, unless the cache has its result.
// finish_build must follow, even if the compiler could not start.
struct build start_build(struct context *context, struct strings command, const struct file *files, int count);

// Waits for the compiler, keeps what it built in the cache, and loads that. NULL after an error.
void *finish_build(struct context *context, struct build *build);

// Runs such a command unless the cache has its result, and returns the path of that, without loading it. NULL after an
// error, or if no cache can keep it.
const char *build_into_cache(struct context *context, struct strings command, const struct file *files, int count);

// Runs such a command, and returns what the compiler said, or NULL if that failed.
const char *build_for_log(struct context *context, struct strings command, const struct file *files, int count);

#endif
