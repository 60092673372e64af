// A host's own decomposition: test_boxes DEVICE FIRST_SEED COUNT, for that many random kernels.
#include "share.h"

#include <math.h>
#include <stdlib.h>

static enum device device;
static const char *first_seed, *count;

static td_grid *make_whole(const struct loaded *loaded, const struct problem *problem) {
  const td_grid_spec spec = whole_spec(loaded, problem);
  td_grid *grid;
  succeed(td_grid_create(&grid, &spec));
  return grid;
}

static td_grid *make_box(const td_grid *outer, td_box box) {
  td_grid *grid;
  succeed(td_grid_create_box(&grid, outer, &box));
  return grid;
}

// One of four boxes: the domain is cut at that x, and its two halves at different ys.
static td_box quarter(const struct problem *problem, const long long cuts[3], int n) {
  const long long x = cuts[0], y = cuts[1 + n % 2];
  return (td_box){.first = {n % 2 ? x : 0, n / 2 ? y : 0},
                  .cells = {n % 2 ? problem->cells[AXIS_X] - x : x, n / 2 ? problem->cells[AXIS_Y] - y : y}};
}

// The reductions of all the boxes so far, by argument: the digits of sums, and extremes as they are.
struct merged {
  double **numbers;
  struct array *rest; // the expected results, without those
};

static struct merged start_merging(const struct loaded *loaded, const struct array *expected) {
  const td_kernel *info = loaded->info;
  const struct merged merged = {NEW(ARENA, double *, info->argument_count),
                                arena_copy(ARENA, expected, (size_t)info->argument_count * sizeof *expected)};
  for (int n = 0; n < info->distribution->reduction_count; n++) {
    const td_reduction *reduction = &info->distribution->reductions[n];
    const long long length = array_size(&expected[reduction->argument]) * TD_SUM_DIGITS;
    double *numbers = merged.numbers[reduction->argument] = NEW(ARENA, double, length);
    for (long long at = 0; at < length && reduction->fold != TD_SUM; at++)
      numbers[at] = reduction->fold == TD_MIN ? INFINITY : -INFINITY;
    merged.rest[reduction->argument].values = NULL;
  }
  return merged;
}

static double extreme_of(td_fold fold, double a, double b) {
  return isnan(a) || (a == b ? (signbit(a) != 0) == (fold == TD_MIN) : fold == TD_MIN ? a < b : a > b) ? a : b;
}

static void call_and_merge(const struct share *share, const td_grid *box, const struct merged *merged) {
  const td_kernel *info = share->loaded->info;
  const td_distribution *distribution = info->distribution;
  char *args = arena_copy(ARENA, share->args, info->args_size);
  for (int n = 0; n < distribution->reduction_count; n++) {
    const td_argument *output = &info->arguments[distribution->reductions[n].argument];
    if (distribution->reductions[n].fold != TD_SUM)
      continue;
    const long long length = array_size(&merged->rest[distribution->reductions[n].argument]) * TD_SUM_DIGITS;
    *(td_field *)(args + output->offset) = flat_view(NEW(ARENA, double, length), TD_SUM_DIGITS, TD_F64, TD_HOST);
    for (int d = 0; d < output->rank; d++)
      ((td_array *)(args + output->offset))->stride[d] *= TD_SUM_DIGITS;
  }
  succeed(td_invoke(info, box, args, NULL));
  for (int n = 0; n < distribution->reduction_count; n++) {
    const td_reduction *reduction = &distribution->reductions[n];
    const struct array found = fetch_argument(share, reduction->argument);
    const double *digits = ((td_field *)(args + info->arguments[reduction->argument].offset))->data;
    double *numbers = merged->numbers[reduction->argument];
    for (long long at = 0; at < array_size(&found) * (reduction->fold == TD_SUM ? TD_SUM_DIGITS : 1); at++)
      numbers[at] = reduction->fold == TD_SUM ? numbers[at] + digits[at]
                                              : extreme_of(reduction->fold, numbers[at], found.values[at]);
  }
}

static void assert_merged(const td_kernel *info, const struct merged *merged, const struct array *expected) {
  for (int n = 0; n < info->distribution->reduction_count; n++) {
    const td_reduction *reduction = &info->distribution->reductions[n];
    const td_argument *output = &info->arguments[reduction->argument];
    const double *numbers = merged->numbers[reduction->argument], *wanted = expected[reduction->argument].values;
    for (long long at = 0; at < array_size(&expected[reduction->argument]); at++) {
      const double found =
          reduction->fold == TD_SUM ? td_sum_of_digits(numbers + at * TD_SUM_DIGITS, info->precision) : numbers[at];
      if (!same_number(stored_value(output->type, found), wanted[at]))
        fail_with("%s: '%s' is %.17g over the boxes, not %.17g", info->name, output->name, found, wanted[at]);
    }
  }
}

// As with a host's own MPI. Each box outlives the grid that it came from.
static void check_own_arrays(const struct loaded *loaded, const struct problem *problem, const long long cuts[3],
                             const struct array *expected) {
  const struct merged merged = start_merging(loaded, expected);
  for (int n = 0; n < 4; n++) {
    td_grid *whole = make_whole(loaded, problem), *box = make_box(whole, quarter(problem, cuts, n));
    td_grid_destroy(whole);
    struct share share = open_share(loaded, problem, box, true);
    call_and_merge(&share, box, &merged);
    assert_results(&share, merged.rest);
    close_share(&share);
  }
  assert_merged(loaded->info, &merged, expected);
}

// As with tiles. A point that two boxes updated in place would show.
static void check_shared_arrays(const struct loaded *loaded, const struct problem *problem, const long long cuts[3],
                                const struct array *expected) {
  const struct merged merged = start_merging(loaded, expected);
  struct share share = open_share(loaded, problem, make_whole(loaded, problem), true);
  for (int n = 3; n >= 0; n--) {
    td_grid *box = make_box(share.grid, quarter(problem, cuts, n));
    call_and_merge(&share, box, &merged);
    td_grid_destroy(box);
  }
  assert_results(&share, merged.rest);
  assert_merged(loaded->info, &merged, expected);
  close_share(&share);
}

static void check_cuts(const struct loaded *loaded) {
  const int *least = loaded->kernel->walls.least_cells;
  const long long nx = max_int(least[AXIS_X], 19), ny = max_int(least[AXIS_Y], 13);
  const struct problem problem = make_problem(loaded->kernel, nx, ny, max_int(least[AXIS_Z], 3));
  const struct array *expected = run_unsplit(loaded, &problem);
  const long long cuts[][3] = {{11, 4, 8}, {1, ny - 1, 2}, {nx - 2, 1, ny - 2}};
  for (int n = 0; n < COUNT_OF(cuts); n++) {
    check_own_arrays(loaded, &problem, cuts[n], expected);
    check_shared_arrays(loaded, &problem, cuts[n], expected);
  }
  check_shared_arrays(loaded, &problem, (long long[]){7, 0, ny}, expected); // two of the boxes are empty
}

static const struct compilation *compile_parts(void) {
  return compile(read_whole(format("%s/parts.lua", getenv("TENDRIL_TEST_DATA"))), NULL);
}

DEFINE_TEST(four_uneven_boxes_have_the_bits_of_the_whole) {
  const struct compilation *compilation = compile_parts();
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++)
    check_cuts(&loaded[n]);
}

DEFINE_TEST(so_they_have_with_random_kernels) {
  const struct compilation *compilation = compile_random_boxes(first_seed, count);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++)
    check_cuts(&loaded[n]);
}

static const char SMALL[] = "local a, u = center 'a', field('u', 'fcc')\n"
                            "local smooth = x.interp(x.interp(a, { west = value(0), east = value(0) }))\n"
                            "kernel('smooth', { distributed = true }) { out = scalar 's' * smooth }\n"
                            "kernel('sums', { distributed = true }) {\n"
                            "  cells = domain_sum(a), levels = domain_sum(profile 'p') }\n"
                            "kernel('checked', { distributed = true, debug = true }) {\n"
                            "  out = log(where(eq(i_c, 8) & eq(j_c, 7), -1, 1)) + a }\n"
                            "kernel 'columns' { a = a + column_sum(a) }\n"
                            "kernel 'stencil' { out = smooth }\n"
                            "kernel 'faces' { u = 2 * u }\n"
                            "kernel 'total' { sum = domain_sum(a) }\n"
                            "kernel('debugged', { debug = true }) { out = 2 * a }\n";
enum { SMOOTH, SUMS, CHECKED, COLUMNS, STENCIL, FACES, TOTAL, DEBUGGED };

// The fields of a box of 12 by 10 columns.
static struct share open_small(int kernel, td_box box) {
  const struct loaded *loaded = &load(compile(SMALL, NULL), device)[kernel];
  struct problem *problem = NEW(ARENA, struct problem, 1);
  *problem = make_problem(loaded->kernel, 12, 10, 2);
  td_grid *whole = make_whole(loaded, problem);
  const struct share share = open_share(loaded, problem, make_box(whole, box), true);
  td_grid_destroy(whole);
  return share;
}

static td_status call(const struct share *share) {
  return td_invoke(share->loaded->info, share->grid, share->args, NULL);
}

static const td_box ALL = {.cells = {12, 10}}, MIDDLE = {.first = {3, 2}, .cells = {7, 6}};

DEFINE_TEST(tiles_take_the_fields_of_their_patch_and_can_be_recorded) {
  struct share share = open_small(SMOOTH, (td_box){.first = {3, 2}, .cells = {7, 6}, {1, -4}, {13, 15}});
  const td_field *out = field_named(&share, "out");
  assert_memory_equal(out->halo, ((int[3][2]){{2, 4}, {6, 3}, {0, 0}}), sizeof out->halo);
  td_grid *tiles[] = {make_box(share.grid, (td_box){.first = {3, 2}, .cells = {2, 6}}),
                      make_box(share.grid, (td_box){.first = {5, 2}, .cells = {5, 6}})};
  td_graph *graph;
  succeed(td_graph_create(&graph));
  succeed(td_graph_begin(graph));
  double *scale = (double *)field_named(&share, "s");
  const double wanted = *scale;
  *scale = 0;
  for (int n = 0; n < COUNT_OF(tiles); n++)
    succeed(td_invoke(share.loaded->info, tiles[n], share.args, NULL));
  succeed(td_graph_end(graph));
  succeed(td_graph_launch(graph, NULL));
  succeed(td_graph_set_scalar(graph, "s", wanted));
  succeed(td_graph_launch(graph, NULL));
  assert_results(&share, run_unsplit(share.loaded, share.problem));
  td_graph_destroy(graph);
  for (int n = 0; n < COUNT_OF(tiles); n++)
    td_grid_destroy(tiles[n]);
  close_share(&share);
}

DEFINE_TEST(a_plain_sum_is_the_share_of_the_box) {
  struct share share = open_small(SUMS, (td_box){.first = {5, 4}, .cells = {1, 1}});
  succeed(call(&share));
  const double *a = &share.problem->arguments[0].values[(size_t)(4 * 12 + 5) * 2];
  assert_true(fetch_argument(&share, 2).values[0] == a[0] + a[1]);
  assert_true(fetch_argument(&share, 3).values[0] == 0); // the box at the origin has it
  close_share(&share);
  share = open_small(SUMS, (td_box){.cells = {1, 1}});
  succeed(call(&share));
  const double *p = share.problem->arguments[1].values;
  assert_true(fetch_argument(&share, 3).values[0] == p[0] + p[1]);

  td_field *cells = field_named(&share, "cells"), *levels = field_named(&share, "levels");
  const td_field own[] = {*cells, *levels};
  double digits[2 * TD_SUM_DIGITS] = {0};
  *cells = flat_view(digits, TD_SUM_DIGITS, TD_F32, TD_HOST);
  expect_status(call(&share), TD_ERROR_PRECISION, "sums: 'cells' is f32, but the digits of a sum are f64");
  cells->precision = TD_F64;
  *levels = flat_view(digits + TD_SUM_DIGITS - 1, TD_SUM_DIGITS, TD_F64, TD_HOST);
  expect_status(call(&share), TD_ERROR_OVERLAP, "the output 'cells' overlaps 'levels'");
  assert_true(td_sum_of_digits(digits, TD_F64) == 0);
  digits[3] = 0.5;
  assert_true(isnan(td_sum_of_digits(digits, TD_F64)) && isnan(td_sum_of_digits(NULL, TD_F64)));
  *cells = own[0], *levels = own[1];
  close_share(&share);
}

DEFINE_TEST(debug_names_a_point_of_the_whole_grid) {
  struct share share = open_small(CHECKED, MIDDLE);
  expect_status(call(&share), TD_ERROR_CHECK, "(i, j) = (8, 7)");
  close_share(&share);
  share = open_small(CHECKED, (td_box){.first = {3, 2}, .cells = {5, 6}});
  succeed(call(&share));
  close_share(&share);
}

DEFINE_TEST(only_kernels_within_columns_need_no_option) {
  for (int kernel = COLUMNS; kernel <= DEBUGGED; kernel++) {
    struct share share = open_small(kernel, kernel == COLUMNS ? MIDDLE : ALL);
    succeed(call(&share));
    assert_results(&share, run_unsplit(share.loaded, share.problem));
    close_share(&share);
    if (kernel == COLUMNS)
      continue;
    share = open_small(kernel, MIDDLE);
    expect_status(call(&share), TD_ERROR_GRID,
                  format("%s: the grid is a box of a larger one, so the kernel needs the option distributed = true",
                         share.loaded->info->name));
    close_share(&share);
  }
}

DEFINE_TEST(a_box_and_its_fields_are_checked) {
  struct share share = open_small(SMOOTH, MIDDLE);
  td_field *a = field_named(&share, "a");
  a->halo[AXIS_X][0]--;
  expect_status(call(&share), TD_ERROR_SHAPE, "smooth: 'a' has a halo of 0 before and 1 after along x");
  a->extent[AXIS_X]--;
  expect_status(call(&share), TD_ERROR_SHAPE, "'a' has 6 points along x");
  assert_int_equal(count_filled_halo(&share, "out"), -7 * 6 * 2); // none of it was written

  td_grid *grid = share.grid;
  expect_status(td_grid_create_box(&grid, share.grid, &ALL), TD_ERROR_ARGUMENT,
                "along x, the box has 12 cells from index 0, but the grid has 7 from 3");
  assert_null(grid);
  expect_status(td_grid_create_box(&grid, share.grid, &(td_box){.first = {3, 2}, .cells = {1, -1}}), TD_ERROR_ARGUMENT,
                "-1 cells along y");
  expect_status(td_grid_create_box(&grid, share.grid, &(td_box){.first = {3, 2}, .cells = {INT64_MAX, 1}}),
                TD_ERROR_ARGUMENT, "but the grid has 7");
  expect_status(td_grid_create_box(&grid, share.grid, &(td_box){.first = {3, 2}, .cells = {4, 1}, {0, 0}, {6, 0}}),
                TD_ERROR_ARGUMENT, "along x, the arrays have 6 points from index 0");
  expect_status(td_grid_create_box(&grid, NULL, &ALL), TD_ERROR_ARGUMENT, "outer is NULL");
  close_share(&share);

  share = open_small(COLUMNS, (td_box){.cells = {12, 10}, .array_points = {12, 10}});
  td_field faces;
  expect_status(td_field_create(&faces, share.grid, "fcc", TD_F64, TD_HOST), TD_ERROR_SHAPE,
                "no room for the last face");
  close_share(&share);
}

DEFINE_TEST(a_box_scatters_and_gathers_its_own_points) {
  double whole_values[5 * 3] = {0}, own_values[2 * 2];
  td_grid *whole;
  succeed(td_grid_create(&whole, &(td_grid_spec){.nx = 4, .ny = 3, .nz = 1, .layout = "xyz"}));
  td_grid *box = make_box(whole, (td_box){.first = {3, 1}, .cells = {1, 2}});
  td_field all, own;
  succeed(td_field_view(&all, whole, "fcc", TD_F64, TD_HOST, whole_values));
  succeed(td_field_view(&own, box, "fcc", TD_F64, TD_HOST, own_values));
  for (int n = 0; n < COUNT_OF(whole_values); n++)
    whole_values[n] = n;
  succeed(td_field_scatter(&own, &all, box, "fcc", NULL));
  assert_memory_equal(own_values, ((double[]){8, 9, 13, 14}), sizeof own_values);
  own_values[2] = -1;
  succeed(td_field_gather(&all, &own, box, "fcc", NULL));
  assert_true(whole_values[12] == 12 && whole_values[13] == -1);
  td_grid_destroy(box);
  td_grid_destroy(whole);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  first_seed = argc > 2 ? argv[2] : "1";
  count = argc > 3 ? argv[3] : "10";
  const struct CMUnitTest tests[] = {
      TEST(a_box_and_its_fields_are_checked),
      TEST(a_box_scatters_and_gathers_its_own_points),
      TEST(only_kernels_within_columns_need_no_option),
      TEST(tiles_take_the_fields_of_their_patch_and_can_be_recorded),
      TEST(a_plain_sum_is_the_share_of_the_box),
      TEST(debug_names_a_point_of_the_whole_grid),
      TEST(four_uneven_boxes_have_the_bits_of_the_whole),
      TEST(so_they_have_with_random_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
