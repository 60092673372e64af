// Reductions over the domain are exact, and so the same in any order, on the device that the argument names.
#include "support.h"

#include <float.h>
#include <math.h>

static enum device device;

enum { POINTS = 6000 };

static const struct loaded *load_totals(const char *options) {
  return load(
      compile(format("%s kernel('k', { %s }) { sum = domain_sum(q), least = domain_min(q), most = domain_max(q) }",
                     PRELUDE, options),
              NULL),
      device);
}

static double total(const struct loaded *loaded, const char *name, const double *values, int nx, int ny, int nz) {
  struct problem problem = column_problem(loaded->kernel, nz, NULL);
  problem.cells[AXIS_X] = nx;
  problem.cells[AXIS_Y] = ny;
  set_input(loaded->kernel, &problem, "q", values);
  return run_for(loaded, &problem, name).values[0];
}

struct sum {
  double terms[4], expected;
};

static void check_sums(const char *options, const struct sum *sums, int count) {
  const struct loaded *loaded = load_totals(options);
  for (int n = 0; n < count; n++) {
    for (int nx = 1; nx <= 4; nx *= 4) {
      const double found = total(loaded, "sum", sums[n].terms, nx, 1, 4 / nx);
      if (isnan(sums[n].expected) ? !isnan(found) : found != sums[n].expected)
        fail_with("sum %d is %a, not %a", n, found, sums[n].expected);
    }
  }
}

DEFINE_TEST(a_sum_is_rounded_once) {
  static const struct sum doubles[] = {
      {{1e300, 1, -1e300, 1e-300}, 1},
      {{1, 0x1p-53}, 1}, // ties go to even
      {{1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51},
      {{1, 0x1p-53, 0x1p-1074}, 1 + 0x1p-52},
      {{-1, -0x1p-53, -0x1p-600}, -1 - 0x1p-52},
      {{1, -0x1p-54, -0x1p-600}, 1 - 0x1p-53},
      {{0x1p-1074, 0x1p-1073, 5, -5}, 0x3p-1074},
      {{DBL_MAX, DBL_MAX, -DBL_MAX, 0}, DBL_MAX},
      {{DBL_MAX, DBL_MAX}, INFINITY},
      {{1, -INFINITY, 2}, -INFINITY},
      {{INFINITY, -INFINITY}, NAN},
      {{1, 2, NAN}, NAN},
  };
  check_sums("", doubles, COUNT_OF(doubles));
  static const struct sum floats[] = {
      {{1, 0x1p-24, 0x1p-100}, 1 + 0x1p-23}, // by way of a double, it would be a tie
      {{1, 0x1p-24}, 1},
      {{0x1p-149, 0x1p100, -0x1p100}, 0x1p-149},
      {{FLT_MAX, FLT_MAX}, INFINITY},
  };
  check_sums("precision = 'f32', layout = 'xyz'", floats, COUNT_OF(floats));
}

// Pairs that cancel, of every size, and one small number.
DEFINE_TEST(order_and_shape_do_not_matter) {
  static const char *const options[] = {"", "layout = 'xyz'", "schedule = 'columns'",
                                        "layout = 'yzx', schedule = 'columns:32x2'"};
  static const int shapes[][3] = {{1, 1, POINTS}, {POINTS, 1, 1}, {20, 30, 10}, {3, 16, 125}};
  double *values = NEW(ARENA, double, POINTS);
  uint64_t seed = 1;
  for (int n = 0; n < POINTS - 2; n += 2)
    values[n + 1] = -(values[n] = ldexp(random_between(&seed, 0.5, 1), (int)(random_bits(&seed) % 2000) - 1000));
  values[POINTS - 1] = 0.1;
  values[0] = -(values[1] = DBL_MAX);
  for (int n = 0; n < COUNT_OF(options); n++) {
    const struct loaded *loaded = load_totals(options[n]);
    for (int s = 0; s < COUNT_OF(shapes); s++) {
      for (int at = POINTS - 1; at > 0; at--) {
        double *other = &values[random_bits(&seed) % (uint64_t)(at + 1)], kept = *other;
        *other = values[at];
        values[at] = kept;
      }
      assert_true(total(loaded, "sum", values, shapes[s][0], shapes[s][1], shapes[s][2]) == 0.1);
      assert_true(total(loaded, "least", values, shapes[s][0], shapes[s][1], shapes[s][2]) == -DBL_MAX);
      assert_true(total(loaded, "most", values, shapes[s][0], shapes[s][1], shapes[s][2]) == DBL_MAX);
    }
  }
}

DEFINE_TEST(extremes_propagate_nan) {
  const struct loaded *loaded = load_totals("");
  assert_true(isnan(total(loaded, "least", (const double[]){1, -NAN, -INFINITY}, 3, 1, 1)));
  assert_true(isnan(total(loaded, "most", (const double[]){1, NAN, INFINITY}, 1, 1, 3)));
  assert_true(total(loaded, "most", (const double[]){-3, -2, -INFINITY}, 1, 3, 1) == -2);
}

DEFINE_TEST(an_empty_domain_has_totals) {
  const struct loaded *loaded = load_totals("");
  assert_true(total(loaded, "sum", (const double[]){0}, 0, 2, 2) == 0);
  assert_true(total(loaded, "least", (const double[]){0}, 2, 2, 0) == INFINITY);
  assert_true(total(loaded, "most", (const double[]){0}, 2, 0, 2) == -INFINITY);
}

DEFINE_TEST(a_kernel_may_have_many_totals) {
  const char *script =
      "local all = {} for n = 1, 19 do all['t' .. n] = (n % 2 == 0 and domain_sum or domain_max)(n * q) "
      "end kernel 'k' (all)";
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, script), NULL), device);
  for (int n = 1; n <= 19; n++)
    assert_true(total(loaded, format("t%d", n), (const double[]){1, 4, 2}, 3, 1, 1) == (n % 2 ? 4 : 7) * n);
}

// What domain_sum(f, kept) must be, from the field f itself. Its terms are whole numbers, so any order gives their sum.
static void assert_kept_sum(struct array found, struct array field) {
  double *expected = NEW(ARENA, double, array_size(&found));
  long long point[AXIS_COUNT] = {0};
  for (long long at = 0; at < array_size(&field); at++, array_advance(&field, point)) {
    long long kept[AXIS_COUNT];
    FOR_EACH_AXIS (axis) {
      kept[axis] = found.extent[axis] > 1 ? point[axis] : 0;
    }
    expected[at / slice_size(&field) * slice_size(&found) + array_index(&found, kept)] +=
        isnan(field.values[at]) ? 0 : field.values[at];
  }
  assert_values(found, expected, array_size(&found), 0);
}

DEFINE_TEST(a_sum_may_keep_axes) {
  static const char *const frames[][2] = {
      {"", "shift(whole, 1)"},
      {"layout = 'xyz', levels = 'top_down', precision = 'f32'", "x.shift(cumulative_sum(whole), 1)"},
      {"z = 'periodic', debug = true", "column_sum(whole) + whole * dimension('n', 2).index"},
      {"x = 'halo', z = 'halo'", "whole + 0 * x.shift(shift(materialize(2 * a), 1), -1)"}};
  static const char *const kept[] = {"--z", "c--", "-cz", "cc-", "c-z", "---"};
  struct text script = {.arena = ARENA};
  text_printf(&script, "%s local whole = floor(9 * q)", PRELUDE);
  for (int n = 0; n < COUNT_OF(frames); n++) {
    text_printf(&script, " local e = interior(%s) kernel('k%d', { %s }) { field = e", frames[n][1], n, frames[n][0]);
    for (int sum = 0; sum < COUNT_OF(kept); sum++)
      text_printf(&script, ", sum%d = domain_sum(e, (('%s'):gsub('z', staggering(e))))", sum, kept[sum]);
    text_add(&script, " }");
  }
  const struct loaded *loaded = load(compile(script.bytes, NULL), device);
  static const long long sizes[][AXIS_COUNT] = {{2, 1, 2}, {37, 3, 70}, {300, 2, 61}};
  for (int n = 0; n < COUNT_OF(frames) * COUNT_OF(sizes); n++) {
    const struct loaded *own = &loaded[n / COUNT_OF(sizes)];
    const struct problem problem =
        random_problem(ARENA, own->kernel, sizes[n % COUNT_OF(sizes)], FIELDS_POSITIVE, &(uint64_t){1});
    struct array *results = initial_results(ARENA, own->kernel, &problem);
    assert_true(call_kernel(&context, own, &problem, 1, results));
    const struct array *field = &results[own->kernel->interface.arguments.count - COUNT_OF(kept) - 1];
    for (int sum = 0; sum < COUNT_OF(kept); sum++)
      assert_kept_sum(field[1 + sum], *field);
  }
  const struct problem empty =
      random_problem(ARENA, loaded->kernel, (long long[]){0, 2, 3}, FIELDS_POSITIVE, &(uint64_t){1});
  ASSERT_VALUES(run_for(loaded, &empty, "sum0"), 0, 0, 0);
}

DEFINE_TEST(sums_that_lie_apart_can_be_added) {
  const struct loaded *loaded = load(
      compile(
          format("%s local u, area = field('u', 'fc-'), floor(9 * dz_c) "
                 "local apart = { faces = floor(9 * u), cells = floor(9 * q), levels = floor(9 * p), heights = area } "
                 "for _, heights in ipairs { 'uniform', 'field' } do local all, sum = {}, domain_sum(0 * dt) "
                 "  for name, e in pairs(apart) do all[name], sum = domain_sum(e), domain_sum(e) - sum end "
                 "  all.sum = sum kernel(heights, { heights = heights == 'field' and heights or nil })(all) end",
                 PRELUDE),
          NULL),
      device);
  for (int n = 0; n < 2; n++) {
    const struct problem problem =
        random_problem(ARENA, loaded[n].kernel, (long long[]){5, 3, 4}, FIELDS_POSITIVE, &(uint64_t){1});
    double sum = 0;
    static const char *const names[] = {"cells", "faces", "heights", "levels"};
    for (int term = 0; term < COUNT_OF(names); term++)
      sum = run_for(&loaded[n], &problem, names[term]).values[0] - sum;
    ASSERT_VALUES(run_for(&loaded[n], &problem, "sum"), sum);
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(a_sum_is_rounded_once),           TEST(order_and_shape_do_not_matter),
                                     TEST(extremes_propagate_nan),          TEST(an_empty_domain_has_totals),
                                     TEST(a_kernel_may_have_many_totals),   TEST(a_sum_may_keep_axes),
                                     TEST(sums_that_lie_apart_can_be_added)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
