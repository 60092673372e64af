// The front end: runs a Lua script and returns the kernels that it declared. Lua appears nowhere outside this folder.
#ifndef TENDRIL_SCRIPT_H
#define TENDRIL_SCRIPT_H

#include "kernel/derivative_set.h"
#include "kernel/options.h"

// These limits protect against accidents. They do not make a sandbox.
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
  bool is_on_stdin; // the script comes from stdin, and `path` only names it
  bool for_cpu;
  bool defers_plans; // the caller will call plan_kernels itself
  bool is_compared;  // another script is compared with it, and may be the one that has a --set option
  // For `verify --derivatives`: only whole derivative sets are compiled. If no kernel has derivatives, every kernel
  // gets them.
  bool wants_sets;
  const char *only;  // the one kernel that is wanted, or NULL; compile_script sets it
  const char *plans; // the file of frozen plans, or "none"; NULL for the one beside the script
  bool plans_afresh; // the planner ignores that file
  struct strings include_folders;
  struct settings settings; // a later setting overrides an earlier one
};

// A top-level statement of a user's file, by its number in that file's outline.
struct top_statement {
  const struct source *source;
  int number;
};

struct loaded_source {
  const struct source *source;
  const char *module; // the name that require was given; NULL for the script itself
};

// A call of `require` that loaded, or found, a user's module.
struct import {
  struct top_statement by;
  const struct source *module;
};

struct kernel {
  const char *name;
  const struct site *site;
  struct top_statement statement; // the statement that was running when the kernel got its outputs
  struct options options;
  struct output *outputs; // in the order of their names
  int output_count;
  const struct derivative_set *set; // the derivative set that it belongs to, or NULL
  enum set_role role;               // its role in that set
};

struct script {
  LIST(struct kernel) kernels;
  LIST(const struct dimension *) dimensions; // by number
  struct strings scalars, fields;            // the names of all declared scalars and fields
  struct strings options;                    // the names declared with option()
  struct strings option_values;              // each value of those options once, such as `order = 5`
  LIST(struct loaded_source) sources;        // the user's files, each after the modules that it requires
  LIST(struct import) imports;
  struct strings files; // the paths of the files that were read
  uint64_t digest;      // a hash of those files' contents
};

bool script_run(struct context *context, const struct script_request *request, struct script *script);

// Refuses a --set that names neither an option of kernels nor an option of either script.
bool check_settings(struct context *context, const struct script_request *request, const struct script *script,
                    const struct script *other);

#endif
