// Every case of data/column, which is ClimaCore's output, on the device that the argument names.
#include "support.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CASES = 77, MOST_NUMBERS = 64 };

static enum device device;

static const char *line_after(const char *text, const char *start) {
  const char *at = strstr(text, start);
  if (!at)
    fail_with("no '%s' in:\n%s", start, text);
  at += strlen(start);
  return arena_string(ARENA, at, strcspn(at, "\n"));
}

static double *read_row(const char *text, const char *name, int *count) {
  double *numbers = NEW(ARENA, double, MOST_NUMBERS);
  char *rest = (char *)line_after(text, format("\n%s ", name));
  for (*count = 0; *rest && *count < MOST_NUMBERS;)
    numbers[(*count)++] = strtod(rest, &rest);
  return numbers;
}

// Cases give one name several locations, so a field is declared as NAME_KIND.
static void add_kernel(struct text *script, int number, const char *text) {
  char name[32], kind[32];
  int length;
  text_add(script, "do\n");
  for (const char *rest = line_after(text, "# fields:"); sscanf(rest, " %31[^=]=%31s%n", name, kind, &length) == 2;
       rest += length)
    text_printf(script, "local %s = %s '%s_%s'\n", name, kind, name, kind);
  text_printf(script, "kernel('case_%d', { z = '%s' }) { out = %s }\nend\n", number, line_after(text, "# grid: "),
              line_after(text, "# expr: "));
}

static double error_of_case(const struct loaded *loaded, const char *text) {
  const struct compiled *kernel = loaded->kernel;
  int count;
  const double *z_f = read_row(text, "z_f", &count);
  struct problem problem = column_problem(kernel, count - 1, z_f);
  for (int n = 0; n < kernel->interface.arguments.count - 1; n++) {
    const char *name = kernel->interface.arguments.items[n].name;
    set_input(kernel, &problem, name,
              read_row(text, arena_string(ARENA, name, (size_t)(strrchr(name, '_') - name)), &count));
  }
  const struct array found = run_for(loaded, &problem, "out");
  const double *expected = read_row(text, "expect", &count);
  assert_int_equal(array_size(&found), count);
  double error = 0, scale = 0;
  for (int k = 0; k < count; k++) {
    error = isnan(found.values[k]) ? INFINITY : fmax(error, fabs(found.values[k] - expected[k]));
    scale = fmax(scale, fabs(expected[k]));
  }
  return error / scale;
}

static void check_cases(const char *options, double tolerance) {
  glob_t paths;
  assert_int_equal(glob(format("%s/column/*.txt", getenv("TENDRIL_TEST_DATA")), 0, NULL, &paths), 0);
  assert_int_equal(paths.gl_pathc, CASES);
  const char *names[CASES], *texts[CASES];
  struct text script = {.arena = ARENA};
  text_printf(&script, "defaults { %s }\n", options);
  for (int n = 0; n < CASES; n++) {
    names[n] = format("%s", path_name(paths.gl_pathv[n]));
    add_kernel(&script, n, texts[n] = read_whole(paths.gl_pathv[n]));
  }
  globfree(&paths);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  double worst = 0;
  for (int n = 0; n < CASES; n++) {
    const double error = error_of_case(&loaded[n], texts[n]);
    if (error > tolerance)
      fail_with("%s is off by %g", names[n], error);
    worst = fmax(worst, error);
  }
  print_message("%d cases on %s; worst error %.1e\n", CASES, device_name(device), worst);
}

DEFINE_TEST(tile_f64) { check_cases("", 1e-12); }
DEFINE_TEST(tile_f32) { check_cases("precision = 'f32'", 1e-4); }
DEFINE_TEST(inline_f32) { check_cases("schedule = 'inline', precision = 'f32'", 1e-4); }

DEFINE_TEST(march_f64) { check_cases("layout = 'xyz'", 1e-12); }
DEFINE_TEST(march_f32) { check_cases("layout = 'yzx', precision = 'f32'", 1e-4); }

DEFINE_TEST(columns_f64) { check_cases("schedule = 'columns', layout = 'xzy'", 1e-12); }
DEFINE_TEST(unfused_f64) { check_cases("fuse = 'none'", 1e-12); }

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(tile_f64),  TEST(tile_f32),    TEST(inline_f32), TEST(march_f64),
                                     TEST(march_f32), TEST(columns_f64), TEST(unfused_f64)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
