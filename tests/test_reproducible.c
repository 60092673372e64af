// Reproducible kernels give the reference's very bits on the device that the argument names, however they are built.
#include "support.h"

#include "check/verify.h"
#include "run/toolchain.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static enum device device;

static const char MIXTURE[] =
    "local x = a * b + c * 0.1 - q / 4 + fast_div(a, b) "
    "kernel 'functions' { out = x + exp(a) * log(abs(b)) + abs(c) ^ q + sqrt(abs(a)) + a % b, nans = log(a), "
    "  hyperbolic = sinh(a) / cosh(b), angles = atan(a) + atan(b, c), length = hypot(a, x), "
    "  signs = copysign(a, b) + copysign(c, log(q)) + copysign(1, 0 * a), "
    "  more = expm1(a) * log10(abs(b)) + log1p(abs(c)) * cbrt(q) + tanh(x), zeros = min(0 * a, 0 * b) * max(0 * c, 0 * "
    "q) } "
    "kernel 'columns' { solved = solve_tridiagonal(a, 500, b, x, { dominant = true }), sum = integral(x), "
    "  below = cumulative_integral(x), zero = column_min(0 * a) * column_max(0 * b), total = domain_sum(x), "
    "  least = domain_min(0 * a) }";

static void check(const char *options, const char *script) {
  const struct compilation *compilation =
      compile(format("%s defaults { reproducible = true, %s } %s", PRELUDE, options, script), NULL);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++) {
    struct verification verification = {0};
    if (!verify_kernel(&context, &loaded[n], &verification) || verification.worst_error != 0 ||
        verification.unstable_points)
      fail_with("with %s, %s has other bits", options, loaded[n].kernel->name);
  }
}

DEFINE_TEST(functions_sums_and_solves) {
  check("precision = 'f64'", MIXTURE);
  check("precision = 'f32', layout = 'xyz', division = 'fast'", MIXTURE);
}

DEFINE_TEST(kessler_and_weno) {
  const char *both = format("do %s end %s", read_whole(example_path("kessler")), read_whole(example_path("weno")));
  check("precision = 'f64'", both);
  check("precision = 'f32', schedule = 'box'", both);
}

// The compiler's own flags come before tendril's.
static void compiler_with(const char *flags) {
  const char *variable = device == DEVICE_CUDA ? "NVCC" : device == DEVICE_CPU ? "CC" : "CXX";
  unsetenv(variable);
  if (flags)
    setenv(variable,
           format("%s %s",
                  (device == DEVICE_CUDA  ? find_nvcc
                   : device == DEVICE_CPU ? find_cc
                                          : find_cxx)(ARENA)
                      .items[0],
                  flags),
           true);
}

DEFINE_TEST(fast_math_is_refused) {
  compiler_with(device == DEVICE_CUDA ? "--use_fast_math" : "-ffast-math");
  const struct loaded *loaded = load_kernels(&context, compile_expression("a * b", "reproducible=true"), device, NULL);
  compiler_with(NULL);
  assert_null(loaded);
  assert_contains(text_string(&context.messages),
                  device == DEVICE_CUDA ? "cannot_be_compiled_with_fast_math" : "cannot be compiled with -ffast-math");
}

// A compiler may turn each of these sums and quotients into a product. Fused with the difference, it would be finite.
DEFINE_TEST(what_overflows_is_not_fused) {
  static const char SCRIPT[] =
      "kernel 'points' { twice = (a + a) - c, swapped = -(c - (a * b + b * a)), chosen = a + where(gt(b, 0), a, q) - "
      "c, "
      "  halved = a / abs(broadcast(-0.5, 'ccc')) - c } "
      "kernel 'columns' { scanned = scan_up(0, function(below) return (a + a) - c + below end) }";
  static const char *const outputs[] = {"twice", "swapped", "chosen", "halved", "scanned"};
  for (int single = 0; single < 2; single++) {
    const char *script = format("%s defaults { precision = '%s' } %s", PRELUDE, single ? "f32" : "f64", SCRIPT);
    const struct loaded *loaded = load(compile(script, "reproducible=true"), device);
    const double large = single ? 0x1p127 : 1e308;
    for (int n = 0; n < COUNT_OF(outputs); n++) {
      const struct loaded *one = &loaded[equal(outputs[n], "scanned")];
      struct problem problem = column_problem(one->kernel, 1, NULL);
      set_input(one->kernel, &problem, "a", &large);
      set_input(one->kernel, &problem, "b", &(double){1});
      set_input(one->kernel, &problem, "c", &large);
      set_input(one->kernel, &problem, "q", &(double){0});
      const double found = run_for(one, &problem, outputs[n]).values[0];
      if (found != INFINITY)
        fail_with("%s is %g", outputs[n], found);
    }
  }
}

// Where the compiler links fast-math's start-up code into the module, loading that would flush the reference's numbers.
DEFINE_TEST(loading_a_module_leaves_the_arithmetic_alone) {
  if (device != DEVICE_CPU)
    skip();
  compiler_with("-ffast-math");
  const struct loaded *loaded = load_kernels(&context, compile_expression("a * b", NULL), device, NULL);
  compiler_with(NULL);
  assert_non_null(loaded);
  const volatile double least_normal = DBL_MIN;
  assert_true(least_normal / 2 > 0);
}

// The hash pins the bits themselves, so that they cannot drift on every device at once, or differ between machines.
DEFINE_TEST(the_bits_are_those_of_every_other_machine) {
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, MIXTURE), "reproducible=true"), device);
  const struct problem problem =
      random_problem(ARENA, loaded->kernel, (long long[]){70, 9, 63}, FIELDS_SIGNED_WITH_ZEROS, &(uint64_t){5});
  uint64_t hash = HASH_START;
  for (int n = 0; n < 3; n++) {
    const struct array found = run_for(loaded, &problem, (const char *[]){"out", "more", "nans"}[n]);
    hash = hash_bytes(hash, found.values, (size_t)array_size(&found) * sizeof *found.values);
  }
  assert_int_equal(hash, 0xab45b1ed097d599b);
}

static uint64_t hash_of_outputs(const struct loaded *loaded) {
  const struct compiled *kernel = loaded->kernel;
  const struct problem problem =
      random_problem(ARENA, kernel, (long long[]){36, 7, 21}, FIELDS_SIGNED_WITH_ZEROS, &(uint64_t){7});
  struct array *results = initial_results(ARENA, kernel, &problem);
  if (!call_kernel(&context, loaded, &problem, 0, results))
    fail_with("%s failed", kernel->name);
  uint64_t hash = HASH_START;
  for (int n = 0; n < kernel->interface.arguments.count; n++)
    if (results[n].values)
      hash = hash_bytes(hash, results[n].values, (size_t)array_size(&results[n]) * sizeof *results[n].values);
  return hash;
}

// The hashes are those of the results of release 0.1.0, which no plan may change.
DEFINE_TEST(every_plan_keeps_the_released_bits) {
  static const char STENCILS[] =
      "local e = exp(tanh(q / dt)) / (2 + p ^ 2) local flux = x.grad(e) * x.interp(a) / (1 + dt ^ 2) "
      "return { out = x.div(flux) + y.div(y.grad(e)) / 3 - div(upwind3(w, q, O1), Z) "
      "  + where(gt(b, 0), log(b) * abs(c) ^ dt, b), total = domain_sum(e) }";
  static const char COLUMNS[] =
      "local x = solve_tridiagonal(tanh(a), 4 + dt ^ 2, tanh(b), q / dt, { dominant = true }) "
      "local fall = scan_down(0, function(above) return where(gt(c, 0), above * exp(-c / 7), above) + x end) "
      "return { out = iterate(3, fall, function(m) return m - column_sum(m) / 64 end), "
      "  below = cumulative_integral(x * p), least = column_min(fall) }";
  static const struct {
    const char *body, *precision, *layout, *schedule;
    uint64_t hash;
  } cases[] = {
      {STENCILS, "f64", "xyz", "sweep:64x2x2x1,along=z,ahead=2", 0x4bd063c9aa7d2b38},
      {STENCILS, "f64", "zxy", "sweep:256x1x2x1,along=y,share=12", 0x4bd063c9aa7d2b38},
      {STENCILS, "f32", "xzy", "sweep:64x4x1x1,along=y,share=12,lanes=1", 0x33b6e12a4d1d3222},
      {COLUMNS, "f64", "xzy", "sweep:32x1x1x1", 0x90a628ea5989f547},
      {COLUMNS, "f32", "zxy", "sweep:32x1x1x1", 0xd2658ec525fdfa49},
      {COLUMNS, "f64", "zxy", "columns:32x4", 0x90a628ea5989f547},
  };
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s defaults { reproducible = true, x = 'periodic', y = 'periodic' }", PRELUDE);
  for (int n = 0; n < COUNT_OF(cases); n++)
    text_printf(&script, " kernel('k%d', { precision = '%s', layout = '%s', schedule = '%s' })((function() %s end)())",
                n, cases[n].precision, cases[n].layout, cases[n].schedule, cases[n].body);
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  assert_true(device == DEVICE_CPU || !strstr(text_string(&context.messages), "cannot have the schedule"));
  for (int n = 0; n < COUNT_OF(cases); n++)
    assert_int_equal(hash_of_outputs(&loaded[n]), cases[n].hash);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(functions_sums_and_solves),
                                     TEST(kessler_and_weno),
                                     TEST(what_overflows_is_not_fused),
                                     TEST(loading_a_module_leaves_the_arithmetic_alone),
                                     TEST(the_bits_are_those_of_every_other_machine),
                                     TEST(every_plan_keeps_the_released_bits),
                                     TEST(fast_math_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
