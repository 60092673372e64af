// `tendril verify` must compare something before it agrees, and must see a kernel of the CPU back end stray.
#include "command_line.h"

#include "check/verify.h"

static enum device device;

static void write_kernel(const char *options, const char *outputs) {
  write_scratch("k.lua", format("%s\nkernel('k', { %s }) { %s }\n", PRELUDE, options, outputs));
}

static void expect_verify(const char *flags, int status, const char *message) {
  expect(format("verify k.lua --device %s %s", device_name(device), flags), status, message);
}

static void expect_nothing_compared(const char *flags, const char *reason) {
  expect_verify(flags, 1, format("k.lua:2: error: nothing of the kernel 'k' was compared: %s", reason));
  assert_string_equal(out, format("k: FAILED on %s, because nothing was compared\n", device_name(device)));
}

// The code of one kernel, held against the script of another.
static void expect_difference(const char *outputs, const char *old, const char *replacement) {
  write_kernel("", replaced(outputs, old, replacement));
  expect(format("gen k.lua -o made --backend %s", device == DEVICE_CPU ? "cpu" : "cuda"), 0, "");
  write_kernel("", outputs);
  expect_verify("--generated made", 1, "'out' differs from the reference");
}

DEFINE_TEST(a_long_loop_is_compared) {
  const char *newton = "out = iterate(30 + ceil(column_max(abs(a))), a, function(x) return 0.5 * (x + 2 / x) end)";
  write_kernel("", newton);
  expect_verify("", 0, "agrees with the reference at 12 sizes");
  assert_null(strstr(out, "skipped"));
  expect_difference(newton, "2 / x", "3 / x");
}

// Smaller scalars do not shorten this loop, and in f32 they would hide its step.
DEFINE_TEST(every_turn_of_a_long_loop_counts) {
  const char *steps = "out = iterate(40 + ceil(abs(s)), a, function(x) return x + dt end)";
  write_kernel("", replaced(steps, "40", "41"));
  expect(format("gen k.lua -o made --set precision=f32 --backend %s", device == DEVICE_CPU ? "cpu" : "cuda"), 0, "");
  write_kernel("", steps);
  expect_verify("--generated made --set precision=f32 --size 2,1,3", 1, "'out' differs from the reference");
}

DEFINE_TEST(a_very_long_loop_gets_smaller_sizes) {
  if (device != DEVICE_CPU)
    skip();
  // Only tall columns ask for many turns, which keeps this test short.
  write_kernel("", "out = iterate(where(gt(column_max(k_c + 0 * a), 100), 90000, 2), a, "
                   "function(x) return (x + b) / 2 + c * 1e-3 end)");
  expect_verify("", 0, "agrees with the reference at 12 sizes");
  assert_contains(out, "made smaller, whose loops are long");
  expect_nothing_compared("--size 50,2,200", "in every case its loops would run too long");
  assert_contains(errors, "give a smaller --size");
}

DEFINE_TEST(loops_too_long_at_any_size_fail) {
  write_kernel("", "out = iterate(3000 + min(abs(s), 9), a, function(x) "
                   "return iterate(3000, x, function(y) return ((y + b) / 2 + c) / 2 + sin(y) end) end)");
  expect_nothing_compared("", "in every case its loops would run too long");
  write_kernel("", "out = scan_up(0, function(below) "
                   "return iterate(90000 + min(abs(s), 9), below, function(x) return (x + b) / 2 end) end)");
  expect_nothing_compared("--size 9,9,9", "in every case its loops would run too long");
}

DEFINE_TEST(cases_that_debug_refuses_do_not_count) {
  write_kernel("debug = true", "out = log(-1 - abs(a))");
  expect_nothing_compared("--size 2,1,3", "the debug checks refused the random fields of every case");
  write_kernel("debug = true", "out = log(a)");
  expect_verify("--size 4,2,5", 0, "agrees with the reference at 1 size;");
  assert_contains(out, "the debug checks refused the random fields of 1");
}

DEFINE_TEST(an_empty_domain_has_only_its_totals) {
  write_kernel("", "out = 2 * a");
  expect_nothing_compared("--size 0,2,3", "the domain is empty");
  write_kernel("", "out = 2 * a, least = domain_min(a)");
  expect_verify("--size 0,2,3", 0, "; 'out' was not compared\n");
  assert_null(strstr(out, "'least'"));
}

DEFINE_TEST(unwritten_points_do_not_count) {
  write_kernel("", "a = interior(shift(a, 1) + shift(a, -1))"); // in place, so they are finite
  expect_nothing_compared("--size 3,2,2", "no point of any output was written");
  expect_verify("--size 3,2,3", 0, "agrees");
  write_kernel("", "a = min(a, 1e9)"); // written, though never changed
  expect_verify("--size 3,2,2", 0, "agrees");
}

DEFINE_TEST(points_that_are_not_finite_do_not_count) {
  write_kernel("", "out = log(-1 - abs(a))");
  expect_nothing_compared("--size 3,2,2", "no point of any output was a finite number");
  write_kernel("", "out = log(-1 - abs(a)), twice = 2 * a");
  expect_verify("--size 3,2,2", 0, "; 'out' was not compared\n");
  assert_contains(errors, "warning: no point of 'out' was a finite number");
}

DEFINE_TEST(other_magnitudes_are_tried_before_failing) {
  const char *pressure = "out = log(a - 1000)";
  write_kernel("", pressure);
  expect_verify("", 0, "agrees");
  assert_string_equal(errors, "");
  expect_difference(pressure, "1000", "2000");
}

// A kernel that is right, but then touches one element more.
static struct {
  td_kernel real;
  int argument;    // or -1 for the grid's z_c
  long long reach; // elements after the last if positive, and else before the first
  bool writes;
  bool only_if_padded;
} straying;

static volatile double *stray_address(const td_grid *grid, const void *args) {
  if (straying.argument < 0) {
    td_call call;
    succeed(td_call_prepare(&call, &straying.real, grid, args));
    const long long edge = straying.reach > 0 ? call.cells[AXIS_Z] + TD_PROFILE_SLACK : -TD_PROFILE_HALO;
    return (double *)call.profile[TD_Z_C] + edge + straying.reach;
  }
  const td_field *field = (const td_field *)((const char *)args + straying.real.arguments[straying.argument].offset);
  long long last = 0;
  FOR_EACH_AXIS (axis) {
    last += (field->extent[axis] - 1) * field->stride[axis];
  }
  const bool is_dense = last + 1 == field->extent[AXIS_X] * field->extent[AXIS_Y] * field->extent[AXIS_Z];
  return (double *)field->data +
         (straying.only_if_padded && is_dense ? 0 : (straying.reach > 0) * last + straying.reach);
}

static td_status launch_and_stray(const td_grid *grid, const void *args, td_stream stream) {
  const td_status status = straying.real.launch(grid, args, stream);
  volatile double *address = stray_address(grid, args);
  if (straying.writes)
    *address = 0;
  else
    (void)*address;
  return status;
}

static void expect_stray(const struct loaded *loaded, const char *message) {
  straying.real = *loaded->info;
  td_kernel info = straying.real;
  info.launch = launch_and_stray;
  struct context own;
  context_init(&own);
  const bool agreed = verify_kernel(&own, &(struct loaded){loaded->kernel, DEVICE_CPU, &info},
                                    &(struct verification){.cells = (long long[]){3, 2, 5}});
  const char *messages = format("%s", text_string(&own.messages));
  context_release(&own);
  assert_false(agreed);
  assert_contains(messages, format("k reads or writes outside %s", message));
}

DEFINE_TEST(an_access_beyond_either_end_is_named) {
  if (device != DEVICE_CPU)
    skip();
  const struct loaded *loaded = load(compile_expression("q * z_c", NULL), device);
  assert_true(verify_kernel(&context, loaded, &(struct verification){0}));
  static const struct {
    int argument;
    long long reach;
    const char *message;
  } strays[] = {
      {0, 1, "'q' at size 3,2,5: 1 element after its last"},
      {0, -1, "'q' at size 3,2,5: 1 element before its first"},
      {0, 5000, "'q' at size 3,2,5: 5000 elements after its last"},
      {1, 1, "'out' at size 3,2,5: 1 element after its last"},
      {1, -2, "'out' at size 3,2,5: 2 elements before its first"},
      {-1, 1, "the grid's z_c at size 3,2,5: 1 element after its last"},
      {-1, -1, "the grid's z_c at size 3,2,5: 1 element before its first"},
  };
  for (int n = 0; n < 3 * COUNT_OF(strays); n++) {
    straying.argument = strays[n / 3].argument;
    straying.reach = strays[n / 3].reach;
    straying.writes = n % 3 == 1;
    straying.only_if_padded = n % 3 == 2;
    expect_stray(loaded, strays[n / 3].message);
  }
}

// What the clamp guards is replaced at the wall, so the results are right without it.
DEFINE_TEST(a_removed_clamp_is_caught) {
  if (device != DEVICE_CPU)
    skip();
  write_kernel("layout = 'xyz'", "out = column_sum(x.interp(x.grad(q, { west = gradient(0), east = gradient(0) })))");
  expect("gen k.lua -o made --backend cpu", 0, "");
  expect_verify("--generated made", 0, "agrees");
  const char *header = "#include <tendril/cpu.h>\n";
  const char *unclamped =
      "#define td_enter_row(walk, ...) td_enter_row(&(td_walk){.rows = (walk)->rows}, __VA_ARGS__)\n";
  write_scratch("made/k.c", replaced(read_whole("made/k.c"), header, format("%s%s", header, unclamped)));
  expect_verify("--generated made", 1, "k reads or writes outside 'q'");
  assert_string_equal(out, "k: FAILED on cpu\n");
  expect_verify("--generated made --size 40,30,50", 1, "k reads or writes outside 'q'"); // on several threads
}

// A kernel that is wrong only at one size of n.
static const char *wrong_at(const char *size) {
  return format("out = dimension('n').sum(field('r', 'ccc', { dims = { dimension 'n' } })) + "
                "where(eq(dimension('n').size, %s), 1, 0)",
                size);
}

DEFINE_TEST(a_dimension_is_tried_at_several_sizes) {
  const char *const sizes[] = {"0", "1", "35"};
  for (int n = 0; n < COUNT_OF(sizes); n++) {
    expect_difference(wrong_at(sizes[n]), "1, 0)", "2, 0)");
    assert_contains(errors, format(" with n = %s:", sizes[n]));
  }
  expect_verify("--generated made --extent n=34", 0, "agrees with the reference at 12 sizes");
  expect_verify("--generated made --extent n=35 --size 2,1,3", 1, "at (0, 0, 0) of size 2,1,3 with n = 35:");
}

DEFINE_TEST(a_difference_has_its_index) {
  expect_difference("out = a + where(eq(dimension('n', 4).index, 2), 1, 0)", "1, 0)", "2, 0)");
  assert_contains(errors, "at (0, 0, 0, n = 2) of size");
}

DEFINE_TEST(indices_come_from_their_range) {
  const char *outputs = "out = at(array('t', dimension('n', 9)), "
                        "{ [dimension('n', 9)] = floor(field('i', 'ccc', { range = { -1000, -992 } })) + 1000 })";
  write_kernel("", replaced(outputs, ", { range = { -1000, -992 } }", ""));
  expect_verify("", 1, "no point of any output was a finite number");
  write_kernel("", outputs);
  expect_verify("", 0, "agrees with the reference at 12 sizes");
  expect_difference(outputs, "+ 1000", "+ 999");
}

DEFINE_TEST(integer_fields_get_whole_numbers_in_range) {
  const struct compilation *compilation = compile_expression(
      "field('i', 'ccc', { type = 'i32', range = { -2.5, 3.5 } }) + field('m', 'ccc', { type = 'u8' }) + "
      "field('u', 'ccc', { type = 'u8', range = { 253, 1e9 } })",
      NULL);
  const struct problem problem = random_problem(ARENA, compilation->kernels.items, (long long[]){9, 9, 9},
                                                FIELDS_SIGNED_WITH_ZEROS, &(uint64_t){0});
  const int least[] = {-2, 0, 253}, counts[] = {6, 3, 3};
  for (int n = 0; n < COUNT_OF(least); n++) {
    unsigned seen = 0;
    for (long long at = 0; at < array_size(&problem.arguments[n]); at++) {
      const double step = problem.arguments[n].values[at] - least[n];
      assert_true(step >= 0 && step < counts[n] && step == (int)step);
      seen |= 1U << (int)step;
    }
    assert_int_equal(seen, (1U << counts[n]) - 1);
  }
}

// Every value lies at the edge of a step, so the least error changes what is stored. The sum gives the emulator a
// tolerance too.
DEFINE_TEST(a_rounded_output_may_differ_only_at_the_edge_of_a_step) {
  const char *outputs =
      "out = stored(column_sum(floor(4 * a) * 0) + 2.5 + 1e-14 * s * s / (s * s + 1), { type = 'u8' })";
  write_kernel("", replaced(outputs, "+ 1e-14", "- 1e-14"));
  expect(format("gen k.lua -o made --backend %s", device == DEVICE_CPU ? "cpu" : "cuda"), 0, "");
  write_kernel("", outputs);
  expect_verify("--generated made", 0, "agrees with the reference at 12 sizes");
  expect_difference(replaced(outputs, "1e-14", "1e-9"), "+ 1e-9", "- 1e-9");
  expect_difference("out = stored(a * b, { type = 'f32' })", "a * b", "a * b * (1 + 1e-7)");
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(a_long_loop_is_compared),
      TEST(every_turn_of_a_long_loop_counts),
      TEST(a_very_long_loop_gets_smaller_sizes),
      TEST(loops_too_long_at_any_size_fail),
      TEST(cases_that_debug_refuses_do_not_count),
      TEST(an_empty_domain_has_only_its_totals),
      TEST(unwritten_points_do_not_count),
      TEST(points_that_are_not_finite_do_not_count),
      TEST(other_magnitudes_are_tried_before_failing),
      TEST(an_access_beyond_either_end_is_named),
      TEST(a_removed_clamp_is_caught),
      TEST(a_dimension_is_tried_at_several_sizes),
      TEST(a_difference_has_its_index),
      TEST(indices_come_from_their_range),
      TEST(integer_fields_get_whole_numbers_in_range),
      TEST(a_rounded_output_may_differ_only_at_the_edge_of_a_step),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
