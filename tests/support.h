// What the suites share: a context for each test, and short ways to compile, run and inspect a script.
#ifndef TENDRIL_TESTS_SUPPORT_H
#define TENDRIL_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "run/call.h"

// A context that is fresh for every test that TEST() lists.
extern struct context context;
#define ARENA (&context.arena)

int set_up(void **state);
int tear_down(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define DEFINE_TEST(name) static void name(void **state __attribute__((unused)))

// Fails the test with a message, and tells the static analyser that it does not return.
_Noreturn void fail_with(const char *format, ...) PRINTF_LIKE(1);

// The device that a suite's first argument names. Where it cannot run, the suite ends as skipped.
enum device device_from_arguments(int argc, char **argv);
extern bool compiles_for_cpu; // whether that device is the CPU back end

// A problem with random inputs and geometry. Its free dimensions have the sizes 3, 4, 5 and so on.
struct problem random_problem(struct arena *arena, const struct compiled *kernel, const long long cells[AXIS_COUNT],
                              enum fields fields, uint64_t *seed);

const char *format(const char *pattern, ...) PRINTF_LIKE(1);
void assert_contains(const char *text, const char *part);
void expect_status(td_status found, td_status wanted, const char *message); // and the latest error has the message
void succeed(td_status status);
int count_occurrences(const char *text, const char *part);
// The text with the first `old` replaced. There must be one.
const char *replaced(const char *text, const char *old, const char *replacement);

// Declares the fields that short scripts use, on one line: centers a, b, c, q and rho, faces f, g and w, the surface s,
// the profile p and the scalar dt; and the tables of conditions E, G, O1 and Z.
extern const char PRELUDE[];

// Compiles a script under the name test.lua. `setting` is KEY=VALUE, or NULL.
bool try_compile(const char *text, const char *setting, struct compilation *compilation);
const struct compilation *compile(const char *text, const char *setting);

// Compiles the kernel "k" { out = EXPRESSION }, after the prelude.
const struct compilation *compile_expression(const char *expression, const char *setting);

const struct loaded *load(const struct compilation *compilation, enum device device);

// Loads this text in place of the compilation's own source.
const struct loaded *load_text(const struct compilation *compilation, enum device device, const char *source);

// The statements of a launch, as they are printed.
const char *body_text(const struct compiled *launch);

// A problem of one column, with heights if they are given. set_size and then set_input fill it in. Values
// are in the order of a struct array: the levels fastest, and then the dimensions from the first.
struct problem column_problem(const struct compiled *kernel, int nz, const double *z_f);
void set_size(const struct compiled *kernel, struct problem *problem, const char *dimension, long long size);
void set_input(const struct compiled *kernel, struct problem *problem, const char *name, const double *values);

// Calls the kernel, and gives one of its outputs.
struct array run_for(const struct loaded *loaded, const struct problem *problem, const char *output);

// Compares an array with the expected values. The tolerance is absolute, and a NaN equals a NaN.
void assert_values(struct array found, const double *expected, long long count, double tolerance);
#define ASSERT_VALUES(found, ...)                                                                                      \
  assert_values(found, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})), 0)

// Verifies each kernel as `tendril verify` does. It also fails if an output had no point that was compared.
void assert_verified(const struct compilation *compilation, enum device device);

// A path in a folder that lasts as long as the test.
const char *scratch_path(const char *name);
const char *write_scratch(const char *name, const char *text);
const char *read_whole(const char *path);

const char *example_path(const char *name); // of examples/NAME.lua

#endif
