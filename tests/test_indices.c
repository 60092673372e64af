// What dimensions, `at` and the storage types mean, in numbers that were worked out by hand.
#include "support.h"

#include <math.h>

static enum device device;

// One column of three levels. The dimension n has two indices, and m three; both are counted at run time.
static const char DECLARATIONS[] =
    "local n, m = dimension 'n', dimension 'm' "
    "local q, r = field('q', 'ccc', { dims = { n } }), field('r', 'ccc', { dims = { n } }) "
    "local t, turns, a, i = array('t', m, n), array('turns', n), center 'a', center 'i' "
    "local two = dimension('two', 2) local p = a * (two.index + 1) ";

struct bench {
  const struct loaded *loaded;
  struct problem problem;
};

static void give(struct bench *bench, const char *name, const double *values) {
  set_input(bench->loaded->kernel, &bench->problem, name, values);
}

static struct bench prepare(const char *outputs, long long n, const char *setting) {
  struct bench bench = {.loaded =
                            load(compile(format("%s kernel 'k' { %s }", DECLARATIONS, outputs), setting), device)};
  bench.problem = column_problem(bench.loaded->kernel, 3, NULL);
  set_size(bench.loaded->kernel, &bench.problem, "n", n);
  set_size(bench.loaded->kernel, &bench.problem, "m", 3);
  give(&bench, "q", (double[]){1, 2, 3, 10, 20, 30});
  give(&bench, "r", (double[]){1, NAN, 3, 4, 5, NAN});
  give(&bench, "t", (double[]){100, 101, 102, 200, 201, 202});
  give(&bench, "turns", (double[]){1, 3});
  give(&bench, "a", (double[]){5, 6, 7});
  give(&bench, "i", (double[]){2.9, 0, 1.5});
  return bench;
}

#define EXPECT(bench, output, ...) ASSERT_VALUES(run_for((bench).loaded, &(bench).problem, output), __VA_ARGS__)

DEFINE_TEST(operands_combine_by_name) {
  struct bench bench = prepare("sum = q + a, swapped = t, kept = stored(t, { dims = { m, n } }), "
                               "counted = a + 10 * n.index + 100 * m.size, totals = domain_sum(q), "
                               "columns = column_sum(q), last = lookup(turns, { [n] = scalar 'far' }) * a",
                               2, NULL);
  give(&bench, "far", (double[]){9});
  EXPECT(bench, "sum", 6, 8, 10, 15, 26, 37);
  EXPECT(bench, "swapped", 100, 200, 101, 201, 102, 202);
  EXPECT(bench, "kept", 100, 101, 102, 200, 201, 202);
  EXPECT(bench, "counted", 305, 306, 307, 315, 316, 317);
  EXPECT(bench, "totals", 6, 60);
  EXPECT(bench, "columns", 6, 60);
  EXPECT(bench, "last", 15, 18, 21);
}

static const char FOLDS[] = "sum = n.sum(q), least = n.min(r), most = n.max(r), share = q / n.sum(q) * 11, "
                            "both = a + m.sum(n.sum(t))";

DEFINE_TEST(folds_remove_a_dimension) {
  struct bench bench = prepare(FOLDS, 2, NULL);
  EXPECT(bench, "sum", 11, 22, 33);
  EXPECT(bench, "least", 1, NAN, NAN);
  EXPECT(bench, "most", 4, NAN, NAN);
  EXPECT(bench, "both", 911, 912, 913);
  assert_values(run_for(bench.loaded, &bench.problem, "share"), (double[]){1, 1, 1, 10, 10, 10}, 6, 1e-14);
}

DEFINE_TEST(an_empty_dimension_gives_what_a_fold_starts_from) {
  struct bench bench = prepare(FOLDS, 0, NULL);
  EXPECT(bench, "sum", 0, 0, 0);
  EXPECT(bench, "least", INFINITY, INFINITY, INFINITY);
  EXPECT(bench, "most", -INFINITY, -INFINITY, -INFINITY);
  EXPECT(bench, "both", 5, 6, 7);
  bench = prepare("inner = interior(n.sum(grad(q)) + 1), first = at(q, { [n] = 0 }), "
                  "between = lookup(where(gt(a, 0), 1, q), { [n] = a })",
                  0, NULL);
  bench.problem.z_f = (double[]){0, 1, 2, 3};
  EXPECT(bench, "inner", NAN, 1, 1, NAN);
  EXPECT(bench, "first", NAN, NAN, NAN);
  EXPECT(bench, "between", NAN, NAN, NAN);
}

DEFINE_TEST(a_reproducible_sum_goes_in_the_order_of_the_indices) {
  struct bench bench = prepare("sum = m.sum(t)", 2, "reproducible=true");
  give(&bench, "t", (double[]){1, 1e17, -1e17, 1e17, -1e17, 1});
  EXPECT(bench, "sum", 0, 1);
}

DEFINE_TEST(an_index_is_rounded_down_and_gives_nan_outside) {
  struct bench bench =
      prepare("row = at(t, { [m] = i }), level = at(q, { [z] = i }), next = at(q, { [n] = n.index + 1 }), "
              "all = at(q, { [n] = 1, [z] = i }), ground = at(q, { [z] = turns })",
              2, NULL);
  EXPECT(bench, "row", 102, 100, 101, 202, 200, 201);
  EXPECT(bench, "level", 3, 1, 2, 30, 10, 20);
  EXPECT(bench, "next", 10, 20, 30, NAN, NAN, NAN);
  EXPECT(bench, "all", 30, 10, 20);
  EXPECT(bench, "ground", 2, NAN);
  give(&bench, "i", (double[]){-0.5, 3, NAN});
  EXPECT(bench, "row", NAN, NAN, NAN, NAN, NAN, NAN);
  EXPECT(bench, "all", NAN, NAN, NAN);
  give(&bench, "i", (double[]){1e300, -0.0, -INFINITY});
  EXPECT(bench, "row", NAN, 100, NAN, NAN, 200, NAN);
  EXPECT(bench, "all", NAN, 10, NAN);
}

DEFINE_TEST(each_index_has_its_own_scan_and_loop) {
  struct bench bench = prepare("climbed = scan_up(0, function(s) return s + q end), "
                               "mixed = (scan_up({ 0, 0 }, function(s, b) return s + b * q, b + a end)), "
                               "folded = scan_up(1, function(s) return n.sum(s * q) end), "
                               "walked = scan_up(0, function(s) return at(floor(i), { [z] = s + 0 * a }) end), "
                               "doubled = iterate(turns, a, function(s) return 2 * s end), "
                               "chased = iterate(2, i, function(s) return at(i, { [z] = s }) end)",
                               2, NULL);
  EXPECT(bench, "climbed", 1, 3, 6, 10, 30, 60);
  EXPECT(bench, "mixed", 0, 10, 43, 0, 100, 430);
  EXPECT(bench, "folded", 11, 242, 7986);
  EXPECT(bench, "walked", 2, 1, 0);
  EXPECT(bench, "doubled", 10, 12, 14, 40, 48, 56);
  EXPECT(bench, "chased", 0, 1.5, 2.9);
}

DEFINE_TEST(a_state_can_be_read_at_other_indices) {
  struct bench bench = prepare(
      "shared = iterate(2, p, function(s) return s + two.sum(s) end), "
      "swapped = scan_up(two.index, function(s) return at(s, { [two] = 1 - two.index }) + p end), "
      "named = scan_up({ s = two.index }, function(b) return { s = b.s + two.max(b.s), seen = b.s * a } end).seen, "
      "stopped = iterate(9, p, function(s) return s + two.min(s) end, { stop = function(s) return gt(two.sum(s), 40) "
      "end }), "
      "uneven = iterate(9, p, function(s) return s + two.min(s) end, { stop = function(s) return gt(s, 20) end }), "
      "late = (iterate(2, { 0, p }, function(s, b) return s + b, b + two.sum(b) + two.sum(s + 0 * b) end)), "
      "nested = iterate(2, p, function(s) return iterate(2, s, function(b) return b + two.min(b) end) end), "
      "columns = iterate(1, p, function(s) return s + two.sum(column_sum(s)) end), "
      "chained = (function(s) for _ = 1, 7 do s = s + at(s, { [n] = 1 - n.index }) end return s end)(q), "
      "stored = scan_up(0, function(s) return a + n.max(s * column_sum(q)) end)",
      2, NULL);
  EXPECT(bench, "shared", 65, 78, 91, 70, 84, 98);
  EXPECT(bench, "swapped", 6, 16, 25, 10, 18, 30);
  EXPECT(bench, "named", 0, 6, 21, 5, 12, 28);
  EXPECT(bench, "stopped", 20, 24, 28, 25, 30, 35);
  EXPECT(bench, "uneven", 40, 24, 28, 25, 30, 21);
  EXPECT(bench, "late", 25, 30, 35, 35, 42, 49);
  EXPECT(bench, "nested", 80, 96, 112, 85, 102, 119);
  EXPECT(bench, "columns", 59, 60, 61, 64, 66, 68);
  EXPECT(bench, "chained", 704, 1408, 2112, 704, 1408, 2112);
  EXPECT(bench, "stored", 5, 306, 18367);
}

DEFINE_TEST(a_store_rounds_to_even_and_marks_what_is_out_of_range) {
  struct bench bench = prepare("whole = stored(q, { type = 'i32' }), byte = stored(q, { type = 'u8' }), "
                               "single = stored(a, { type = 'f32' }), loaded = field('s', 'ccc', { type = 'f32' }) * 1",
                               2, NULL);
  give(&bench, "s", (double[]){0.1, 1e39, 3});
  give(&bench, "q", (double[]){0.5, 1.5, 2.5, -0.5, -0.6, 254.5});
  EXPECT(bench, "whole", 0, 2, 2, 0, -1, 254);
  EXPECT(bench, "byte", 0, 2, 2, 0, 255, 254);
  give(&bench, "q", (double[]){NAN, 2147483647.4, 2147483647.5, -2147483647, INFINITY, 256});
  EXPECT(bench, "whole", INT32_MIN, INT32_MAX, INT32_MIN, -INT32_MAX, INT32_MIN, 256);
  EXPECT(bench, "byte", 255, 255, 255, 255, 255, 255);
  give(&bench, "a", (double[]){0.1, 1e39, 1 + 0x1p-24});
  EXPECT(bench, "single", 0.1F, INFINITY, 1);
  EXPECT(bench, "loaded", 0.1F, INFINITY, 3);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(operands_combine_by_name),
      TEST(folds_remove_a_dimension),
      TEST(an_empty_dimension_gives_what_a_fold_starts_from),
      TEST(a_reproducible_sum_goes_in_the_order_of_the_indices),
      TEST(an_index_is_rounded_down_and_gives_nan_outside),
      TEST(each_index_has_its_own_scan_and_loop),
      TEST(a_state_can_be_read_at_other_indices),
      TEST(a_store_rounds_to_even_and_marks_what_is_out_of_range),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
