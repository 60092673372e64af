#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"
#include "run/toolchain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

struct context context;
static char *scratch_folder;
bool compiles_for_cpu;

const char PRELUDE[] = "local a, b, c, q, rho = center 'a', center 'b', center 'c', center 'q', center 'rho' "
                       "local f, g, w, s, p, dt = face 'f', face 'g', face 'w', surface 's', profile 'p', scalar 'dt' "
                       "local function both(x) return { bottom = x, top = x } end "
                       "local E, G, O1, Z = both(extrapolate), both(gradient(0)), both(first_order), both(value(0)) ";

// Nearly all memory comes from an arena, so a deep record of who allocated it would be slow and say little. The leak
// checker's guess at the size of a loaded library's thread-local block can crash it, and clang's OpenMP has one.
const char *__asan_default_options(void) { // NOLINT(bugprone-reserved-identifier)
  return "malloc_context_size=2:intercept_tls_get_addr=0";
}

int set_up(void **state) {
  (void)state;
  context_init(&context);
  scratch_folder = NULL;
  return 0;
}

int tear_down(void **state) {
  (void)state;
  if (scratch_folder)
    remove_tree(scratch_folder);
  context_release(&context);
  return 0;
}

void fail_with(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  fprintf(stderr, "%s\n%s", arena_vprintf(ARENA, pattern, arguments), text_string(&context.messages));
  va_end(arguments);
  fail();
  abort();
}

enum device device_from_arguments(int argc, char **argv) {
  enum device device = DEVICE_CUDA;
  while (device < DEVICE_REFERENCE && !equal(device_name(device), argc > 1 ? argv[1] : "emulate"))
    device++;
  compiles_for_cpu = device == DEVICE_CPU;
  struct arena scratch = {0};
  const char *reason = device == DEVICE_EMULATE && !find_cxx(&scratch).count ? "there is no C++ compiler" : NULL;
  if (reason || (device == DEVICE_CUDA && !cuda_is_usable(&scratch, &reason)))
    printf("Skipped: %s\n", reason);
  arena_release(&scratch);
  if (reason)
    exit(EXIT_SKIPPED);
  return device;
}

struct problem random_problem(struct arena *arena, const struct compiled *kernel, const long long cells[AXIS_COUNT],
                              enum fields fields, uint64_t *seed) {
  struct problem problem = {.cells = {cells[AXIS_X], cells[AXIS_Y], cells[AXIS_Z]}};
  const dimension_set set = free_dimensions(kernel);
  FOR_EACH_DIMENSION (number, set) {
    problem.sizes[number] = 3 + place_among(set, number);
  }
  randomise_problem(arena, kernel, fields, seed, &problem);
  return problem;
}

const char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const char *text = arena_vprintf(ARENA, pattern, arguments);
  va_end(arguments);
  return text;
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    fail_with("'%s' is not in:\n%s", part, text);
}

void expect_status(td_status found, td_status wanted, const char *message) {
  if (found != wanted || !strstr(td_last_error(), message))
    fail_with("got '%s' (%s), not '%s' (%s)", td_status_name(found), td_last_error(), td_status_name(wanted), message);
}

void succeed(td_status status) { expect_status(status, TD_OK, ""); }

int count_occurrences(const char *text, const char *part) {
  int count = 0;
  for (const char *at = text; (at = strstr(at, part)); at++)
    count++;
  return count;
}

const char *replaced(const char *text, const char *old, const char *replacement) {
  const char *at = strstr(text, old);
  if (!at)
    fail_with("no '%s' in the text", old);
  return format("%.*s%s%s", (int)(at - text), text, replacement, at + strlen(old));
}

bool try_compile(const char *text, const char *setting, struct compilation *compilation) {
  struct script_request request = {.path = "test.lua", .text = text, .for_cpu = compiles_for_cpu};
  PUSH(ARENA, &request.include_folders, path_folder(ARENA, example_path("any"))); // for the examples' modules
  if (setting) {
    const size_t length = strcspn(setting, "=");
    PUSH(ARENA, &request.settings, (struct setting){arena_string(ARENA, setting, length), setting + length + 1});
  }
  return compile_script(&context, &request, NULL, compilation);
}

const struct compilation *compile(const char *text, const char *setting) {
  struct compilation *compilation = NEW(ARENA, struct compilation, 1);
  if (!try_compile(text, setting, compilation))
    fail_with("this did not compile:\n%.2000s", text);
  return compilation;
}

const struct compilation *compile_expression(const char *expression, const char *setting) {
  return compile(format("%s kernel 'k' { out = %s }", PRELUDE, expression), setting);
}

const struct loaded *load(const struct compilation *compilation, enum device device) {
  const struct loaded *loaded = load_kernels(&context, compilation, device, NULL);
  if (!loaded)
    fail_with("the kernels did not load");
  return loaded;
}

const struct loaded *load_text(const struct compilation *compilation, enum device device, const char *source) {
  write_scratch(format("%s%s", compilation->stem, source_extension(compilation)), source);
  write_scratch(format("%s.h", compilation->stem), emit_header(ARENA, compilation));
  const struct loaded *loaded = load_kernels(&context, compilation, device, scratch_path(""));
  if (!loaded)
    fail_with("the changed kernels did not load");
  return loaded;
}

const char *body_text(const struct compiled *launch) {
  return emit_statements(ARENA, launch, launch->code.body, true, INDENT);
}

struct problem column_problem(const struct compiled *kernel, int nz, const double *z_f) {
  return (struct problem){
      .cells = {1, 1, nz}, .z_f = z_f, .arguments = NEW(ARENA, struct array, kernel->interface.arguments.count)};
}

void set_size(const struct compiled *kernel, struct problem *problem, const char *dimension, long long size) {
  FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
    if (equal(kernel->graph.dimensions[number]->name, dimension))
      problem->sizes[number] = size;
  }
}

void set_input(const struct compiled *kernel, struct problem *problem, const char *name, const double *values) {
  const struct argument *argument = find_argument(&kernel->interface, name);
  if (!argument)
    return; // no output depends on it
  struct array *array = &problem->arguments[argument - kernel->interface.arguments.items];
  *array = argument_shape(kernel, problem, argument);
  array->values = arena_copy(ARENA, values, (size_t)array_size(array) * sizeof *values);
}

struct array run_for(const struct loaded *loaded, const struct problem *problem, const char *output) {
  const struct compiled *kernel = loaded->kernel;
  struct array *results = initial_results(ARENA, kernel, problem);
  if (!check_problem(&context, kernel, problem) || !call_kernel(&context, loaded, problem, 1, results))
    fail_with("%s failed", kernel->name);
  return results[find_argument(&kernel->interface, output) - kernel->interface.arguments.items];
}

void assert_values(struct array found, const double *expected, long long count, double tolerance) {
  if (array_size(&found) != count)
    fail_with("there are %lld values, not %lld", array_size(&found), count);
  for (long long at = 0; at < count; at++) {
    const double value = found.values[at];
    if (value != expected[at] && !(isnan(value) && isnan(expected[at])) && !(fabs(value - expected[at]) <= tolerance))
      fail_with("value %lld is %.17g, not %.17g", at, value, expected[at]);
  }
}

void assert_verified(const struct compilation *compilation, enum device device) {
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct interface *interface = &loaded[n].kernel->interface;
    struct verification verification = {0};
    if (!verify_kernel(&context, &loaded[n], &verification))
      fail_with("%s differs from the reference", loaded[n].kernel->name);
    for (int at = 0; at < interface->arguments.count; at++)
      if (is_written(&interface->arguments.items[at]) && verification.evidence[at] != EVIDENCE_AGREED)
        fail_with("'%s' of %s was not compared", interface->arguments.items[at].name, loaded[n].kernel->name);
  }
}

const char *scratch_path(const char *name) {
  if (!scratch_folder)
    scratch_folder = mkdtemp(arena_printf(ARENA, "/tmp/tendril-test-XXXXXX"));
  assert_non_null(scratch_folder);
  return path_join(ARENA, scratch_folder, name);
}

const char *write_scratch(const char *name, const char *text) {
  const struct file file = text_file(scratch_path(name), text);
  assert_true(write_files(&context, &file, 1));
  return file.path;
}

const char *read_whole(const char *path) {
  struct file file;
  if (!read_file(ARENA, path, 1 << 28, &file))
    fail_with("cannot read %s", path);
  return file.bytes;
}

const char *example_path(const char *name) {
  return format("%s/../../examples/%s.lua", getenv("TENDRIL_TEST_DATA"), name);
}
