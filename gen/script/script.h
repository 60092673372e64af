// The front end: runs a Lua script and returns the kernels that it declared. Lua appears nowhere outside this folder.
#ifndef TENDRIL_SCRIPT_H
#define TENDRIL_SCRIPT_H

#include "kernel/derivative_set.h"
#include "kernel/options.h"

// Protection from accidents, not a sandbox.
enum {
  MAX_SCRIPT_BYTES = 16 << 20,
  MAX_SCRIPT_SECONDS = 5,
  MAX_SCRIPT_MEGABYTES = 512,
  MAX_NODES = 1000000,
  MAX_NAME_LENGTH = 128,
};

// KEY=VALUE from the command line.
struct setting {
  const char *key, *value;
};

struct settings {
  struct setting *items;
  int count, capacity;
};

// The last value given for the key, or NULL.
const char *find_setting(const struct settings *settings, const char *key);

struct script_request {
  const char *path;
  const char *text; // NULL to read the file
  bool is_on_stdin; // and the path only names it
  bool for_cpu;
  bool defers_plans; // to plan_kernels
  bool is_compared;  // with another script, which may be the one that has an option
  bool wants_sets;   // if no kernel has derivatives, each gets them; and only sets are compiled, and those whole
  const char *only;  // the one kernel that is wanted, or NULL; compile_script sets it
  struct strings include_folders;
  struct settings settings; // a later one overrides an earlier
};

// A statement of a user's file that is inside no other, by its number in the outline.
struct top_statement {
  const struct source *source;
  int number;
};

struct loaded_source {
  const struct source *source;
  const char *module; // the name that require was given; NULL for the script itself
};

// A call of require that gave a module of the user's.
struct import {
  struct top_statement by;
  const struct source *module;
};

struct kernel {
  const char *name;
  const struct site *site;
  struct top_statement statement; // that was running when it got its outputs
  struct options options;
  struct output *outputs; // in the order of their names
  int output_count;
  const struct derivative_set *set; // that it belongs to, or NULL
  enum set_role role;               // in that
};

struct script {
  LIST(struct kernel) kernels;
  LIST(const struct dimension *) dimensions; // by number
  struct strings scalars, fields;            // every declared one
  struct strings options;                    // declared with option()
  struct strings option_values;              // of those, each once, as in `order = 5`
  LIST(struct loaded_source) sources;        // the user's, each after those that it requires
  LIST(struct import) imports;
  struct strings files; // that were read
  uint64_t digest;      // of what those held
};

bool script_run(struct context *context, const struct script_request *request, struct script *script);

// Refuses a --set that is an option of neither script, nor of kernels.
bool check_settings(struct context *context, const struct script_request *request, const struct script *script,
                    const struct script *other);

#endif
