// The types and functions of the command line, grouped by the file that defines them.
#ifndef TENDRIL_CLI_H
#define TENDRIL_CLI_H

#include "check/problem.h"
#include "run/device.h"

#include <stdio.h>

enum exit_status { EXIT_OK, EXIT_FAULT, EXIT_USAGE, EXIT_BUG };

// Which faces of n cells a file stores: all n + 1, the face before each center, the face after each center, or the
// n - 1 faces between centers.
enum faces { FACES_UNKNOWN, FACES_ALL, FACES_LOW, FACES_HIGH, FACES_INNER };

static inline int lacks_first_face(enum faces faces) { return faces == FACES_HIGH || faces == FACES_INNER; }
static inline int lacks_last_face(enum faces faces) { return faces == FACES_LOW || faces == FACES_INNER; }

// flag_values.c: the word that --faces uses for FACES_LOW, FACES_HIGH or FACES_INNER along an axis.
const char *faces_name(enum axis axis, enum faces faces);

// flags.c

struct invocation {
  const struct command *command; // NULL with --help or --version alone
  bool help, version, json, markdown, dot, dump, check, fortran, tune, has_size, has_time;
  struct script_request request;
  const char *kernel, *output_path, *input_path, *depfile, *generated_folder;
  bool reads_netcdf, writes_netcdf; // --in and --out name NetCDF files, and not folders
  const char *second_script, *drawing, *architecture, *digest, *xla_folder;
  enum device device;
  long long size[AXIS_COUNT];
  struct settings scalars, dimensions, variables, named_extents;
  long long extents[TD_MAX_DIMENSIONS]; // --extent by dimension, or TD_ANY_SIZE; set once the script has run
  long long time;
  int level_direction; // 1 for bottom-up, -1 for top-down, or 0 if not given
  enum faces faces[AXIS_COUNT];
  long long seed;
  FILE *out, *errors; // `errors` is for progress; diagnostics are collected in the context
};

struct command {
  const char *name, *usage, *summary; // the help leaves out a command that has no summary
  const char *flags, *required;       // the flags that it takes and that it needs, separated by spaces
  bool (*run)(struct context *context, const struct invocation *invocation, const struct compilation *compilation);
};

bool parse_command_line(struct context *context, int argc, const char *const *argv, struct invocation *invocation);
void print_help(FILE *out, const struct command *command);

// extents.c

// Fills in the invocation's `extents` from its `named_extents`.
bool find_extents(struct context *context, const struct compilation *compilation, struct invocation *invocation);

// A problem with only the invocation's cells and extents. An extent that was not given is TD_ANY_SIZE.
struct problem problem_of(const struct invocation *invocation);

// The flag that the kernel still needs, such as "--extent g=SIZE"; or NULL.
const char *missing_extents(struct arena *arena, const struct invocation *invocation, const struct compiled *kernel);

// The kernel's dimensions as a JSON list of objects. A size that neither the script nor the problem gives is null.
const char *json_dimensions(struct arena *arena, const struct compiled *kernel, const struct problem *problem);

// commands.c

extern const struct command commands[];
extern const int command_count;

// The whole program. Diagnostics go to `errors`.
enum exit_status run_command_line(int argc, const char *const *argv, FILE *out, FILE *errors);

bool command_check(struct context *context, const struct invocation *invocation, const struct compilation *compilation);

// verify.c

bool command_verify(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation);

// verify_derivatives.c: what command_verify does with --derivatives.

bool verify_sets(struct context *context, const struct invocation *invocation, const struct compilation *compilation);

// freeze.c

bool command_freeze(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation);

// If the script has a file of plans, warns of each kernel that the file lacks.
void warn_of_unfrozen(struct context *context, const struct compilation *compilation);

// python_json.c

const char *json_text(struct arena *arena, const char *text); // a JSON string in quotes, or null
const char *digest_text(struct arena *arena, const struct script *script);
const char *describe_for_python(struct arena *arena, const struct invocation *invocation,
                                const struct compilation *compilation);

// python.c: answers without running the script, if the cache has all that --digest and --kernel ask for.

bool answer_from_note(struct context *context, const struct invocation *invocation);

// python.c: prints the path in the cache of what --xla compiles, as JSON; null if no cache can keep it.
bool build_xla_handler(struct context *context, const struct invocation *invocation);

// batch.c: the flags are those after --batch

enum exit_status run_batch(int flag_count, const char *const *flags, FILE *requests, FILE *replies, FILE *errors);

// generate.c, explain.c, diff.c, run.c, python.c and bench/timing.c

bool command_gen(struct context *context, const struct invocation *invocation, const struct compilation *compilation);
bool command_explain(struct context *context, const struct invocation *invocation,
                     const struct compilation *compilation);
bool command_diff(struct context *context, const struct invocation *invocation, const struct compilation *compilation);
bool command_run(struct context *context, const struct invocation *invocation, const struct compilation *compilation);
bool command_python(struct context *context, const struct invocation *invocation,
                    const struct compilation *compilation);
bool command_bench(struct context *context, const struct invocation *invocation, const struct compilation *compilation);

// explain.c: the kernel's derivative set and its role in that set, as a JSON object; or null.
const char *json_derivative_set(struct arena *arena, const struct compiled *kernel);

#endif
