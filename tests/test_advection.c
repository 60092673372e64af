// The options of shifts, fluxes and solves, for walls, coasts and small tracers, on the device that the argument names.
#include "support.h"

#include <math.h>
#include <stdlib.h>

static enum device device;

enum { LONGEST = 128 };

static const char *data_path(const char *name) { return format("%s/%s", getenv("TENDRIL_TEST_DATA"), name); }

// A line of cells of size 1 along the axis.
static struct problem line_problem(const struct compiled *kernel, enum axis axis, int cells) {
  double *z_f = NEW(ARENA, double, LONGEST + 1);
  for (int k = 0; k <= LONGEST; k++)
    z_f[k] = k;
  struct problem problem = column_problem(kernel, 1, z_f);
  problem.cells[axis] = cells;
  problem.dx = problem.dy = 1;
  return problem;
}

// Shifts

static const int HALF_CELLS[] = {-7, -4, -1, 0, 1, 2, 3};

// Output n shifts the centers or the faces, with value(-1) at one wall and extrapolate at the other.
static void check_shift(const struct loaded *loaded, enum axis axis, int cells, int n) {
  const int from_faces = n % 2, extrapolated_side = n / 2 % 2, half_cells = HALF_CELLS[n / 4];
  const double points[] = {10, 11, 12, 13, 14, 15, 16};
  struct problem problem = line_problem(loaded->kernel, axis, cells);
  set_input(loaded->kernel, &problem, "c", points);
  set_input(loaded->kernel, &problem, "f", points);
  const int to_faces = from_faces != (half_cells % 2 != 0), last = cells - 1 + from_faces;
  double expected[COUNT_OF(points)];
  for (int at = 0; at < cells + to_faces; at++) {
    const int read = (2 * at - to_faces + half_cells + from_faces) / 2, nearest = max_int(min_int(read, last), 0);
    expected[at] = read == nearest || (read > last) == extrapolated_side ? points[nearest] : -1;
  }
  assert_values(run_for(loaded, &problem, format("out%d", n)), expected, cells + to_faces, 0);
}

DEFINE_TEST(conditions_give_what_a_shift_would_leave_undefined) {
  FOR_EACH_AXIS (axis) {
    struct text script = {.arena = ARENA};
    text_printf(&script, "local c, f = field('c', '%s'), field('f', '%s') kernel 'k' {",
                moved_to(NOWHERE, axis, 'c').on, moved_to(NOWHERE, axis, 'f').on);
    for (int n = 0; n < 4 * COUNT_OF(HALF_CELLS); n++)
      text_printf(&script, "out%d = %c.shift(%c, %d / 2, { %s = extrapolate, %s = value(-1) }),", n, axis_letter(axis),
                  "cf"[n % 2], HALF_CELLS[n / 4], side_name(axis, n / 2 % 2), side_name(axis, !(n / 2 % 2)));
    const struct loaded *loaded = load(compile(format("%s }", script.bytes), NULL), device);
    for (int cells = 1; cells <= 6; cells += cells < 3 ? 1 : 3)
      for (int n = 0; n < 4 * COUNT_OF(HALF_CELLS); n++)
        check_shift(loaded, axis, cells, n);
  }
}

// Coasts

// The fields of coasts.lua. The first three are at centers.
static const char *const FIELDS[] = {"q", "guide", "thickness", "w", "face_spacing"};
enum { CENTER_FIELDS = 3 };

struct line {
  int cells;
  double mask[LONGEST], fields[COUNT_OF(FIELDS)][LONGEST];
};

// Each ~ is a wet cell. The dry ones, and the faces beside them, hold NaNs, infinities and zeros.
static struct line line_of(const char *map, bool is_periodic) {
  const double rubbish[] = {NAN, INFINITY, NAN, -INFINITY, 0, 1e300};
  struct line line = {.cells = (int)strlen(map)};
  uint64_t seed = 1;
  for (int at = 0; at <= line.cells; at++) {
    const int before = at ? at - 1 : is_periodic ? line.cells - 1 : 0;
    line.mask[at] = map[at] != '#';
    for (int n = 0; n < COUNT_OF(FIELDS); n++)
      line.fields[n][at] = !line.mask[at] || (n >= CENTER_FIELDS && map[before] == '#')
                               ? rubbish[random_bits(&seed) % COUNT_OF(rubbish)]
                               : random_between(&seed, strchr("qgw", FIELDS[n][0]) ? -1 : 0.5, 1);
  }
  return line;
}

// The cells from `first` on, which may wrap.
static struct array run_stretch(const struct loaded *loaded, enum axis axis, const struct line *line, int first,
                                int cells, const char *output) {
  struct problem problem = line_problem(loaded->kernel, axis, cells);
  for (int n = 0; n < COUNT_OF(FIELDS); n++) {
    double values[LONGEST];
    for (int at = 0; at <= cells; at++)
      values[at] = line->fields[n][first + at - (first + at >= line->cells ? line->cells : 0)];
    set_input(loaded->kernel, &problem, FIELDS[n], values);
  }
  set_input(loaded->kernel, &problem, "mask", line->mask);
  return run_for(loaded, &problem, output);
}

// Stretches that are too short for the plain kernel have formulas of their own.
static void expect_of_short_stretch(const struct line *line, int first, int cells, const char *output,
                                    double *expected) {
  const double *q = line->fields[0] + first, *thickness = line->fields[2] + first, *w = line->fields[3] + first;
  if (equal(output, "solved")) {
    const double lower = 4 + thickness[0], upper = cells == 2 ? 4 + thickness[1] : 1, link = cells == 2 ? w[1] : 0;
    expected[first + 1] = cells == 2 ? (lower * q[1] - link * q[0]) / (lower * upper - link * link) : 0;
    expected[first] = (q[0] - link * expected[first + 1]) / lower;
  } else if (cells == 2) {
    const double mean = (q[0] + q[1]) / 2;
    expected[first + 1] = equal(output, "guided") ? mean : w[1] * (starts_with(output, "weno") ? mean : q[w[1] < 0]);
  }
}

static void check_coasts(const struct loaded *plain, const struct loaded *loaded, enum axis axis, const char *map) {
  const bool is_periodic = loaded->kernel->graph.periodic[axis];
  const struct line line = line_of(map, is_periodic);
  for (int n = 0; n < loaded->kernel->graph.output_count; n++) {
    const char *output = loaded->kernel->graph.outputs[n].name;
    double expected[LONGEST] = {0};
    for (int first = is_periodic ? (int)strspn(map, "~") : 0, cells; first < line.cells; first += cells + 1) {
      cells = (int)strspn(map + first, "~");
      cells += is_periodic && first + cells == line.cells ? (int)strspn(map, "~") : 0;
      if (cells > 0 && cells < 3)
        expect_of_short_stretch(&line, first, cells, output, expected);
      if (cells < 3)
        continue;
      const struct array part = run_stretch(plain, axis, &line, first, cells, output);
      for (int at = 0; at < cells; at++)
        expected[(first + at) % line.cells] = part.values[at];
    }
    const int points = line.cells + (!is_periodic && !equal(output, "solved"));
    assert_values(run_stretch(loaded, axis, &line, 0, line.cells, output), expected, points, 1e-15);
  }
}

DEFINE_TEST(each_stretch_of_water_is_a_line_with_walls) {
  static const char *const maps[] = {"~~~~~~~~~~#~#~~##~~~#~~~~#~~~~~###~~~~~~#~~~~~~~#~~~~~~~~",
                                     "#~~~~~~~~~~~~#",
                                     "~#~~~~~~~~#~~",
                                     "~~#~~~~#~",
                                     "~~~#~~~",
                                     "###"};
  FOR_EACH_AXIS (axis) {
    const struct compilation *compilation =
        compile(read_whole(data_path("coasts.lua")), format("axis=%c", axis_letter(axis)));
    const struct loaded *plain = load(compilation, DEVICE_REFERENCE), *loaded = load(compilation, device);
    for (int n = 0; n < COUNT_OF(maps); n++) {
      check_coasts(plain, &loaded[1], axis, maps[n]);
      check_coasts(plain, &loaded[2], axis, maps[n]);
    }
  }
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning"), 0);
}

// The sea floor is at level 4, and dt counts the levels of ice at the top.
DEFINE_TEST(what_land_holds_never_reaches_the_sea) {
  const char *script = "local wet = ge(k_c, 4) & lt(k_c, nz - dt) local a, c = -left_bias(w), -right_bias(w) "
                       "local walls = { bottom = first_order, top = first_order, wet = wet } "
                       "kernel('k', { debug = true }) { solved = solve_tridiagonal(a, 1 - a - c, c, q, { wet = wet }), "
                       "  dominant = solve_tridiagonal(a, 1 - a - c, c, q, { wet = wet, dominant = true }), "
                       "  third = set_boundary(upwind3(w, q, walls), Z), fifth = weno(w, q, { wet = wet }), "
                       "  at_walls = upwind1(1, q, { bottom = value(7), top = extrapolate, wet = wet }), "
                       "  of_faces = weno(1, f, { wet = wet }) + upwind1(1, f, { wet = wet }) }";
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, script), NULL), device);
  for (int n = 0; n < 6; n++) {
    const int cap = n % 2, top = 10 - cap;
    const double land = (const double[]){0, NAN, INFINITY}[n / 2];
    double q[11], w[11], f[11], in_cells[11], on_faces[11], at_walls[11], of_faces[11];
    for (int k = 0; k <= 10; k++) {
      in_cells[k] = k >= 4 && k < top ? 35 : 0;
      q[k] = in_cells[k] ? 35 : land;
      w[k] = k > 4 && k < top;
      on_faces[k] = 35 * w[k];
      at_walls[k] = k == 10 && !cap ? 35 : on_faces[k];
      f[k] = at_walls[k] ? 2 : land;
      of_faces[k] = k > 4 && k < top - cap ? 4 : 0;
    }
    struct problem problem = line_problem(loaded->kernel, AXIS_Z, 10);
    set_input(loaded->kernel, &problem, "q", q);
    set_input(loaded->kernel, &problem, "w", w);
    set_input(loaded->kernel, &problem, "f", f);
    set_input(loaded->kernel, &problem, "dt", (const double[]){cap});
    const struct {
      const char *output;
      const double *expected;
      int points;
    } results[] = {{"solved", in_cells, 10}, {"dominant", in_cells, 10}, {"third", on_faces, 11},
                   {"fifth", on_faces, 11},  {"at_walls", at_walls, 11}, {"of_faces", of_faces, 10}};
    for (int m = 0; m < COUNT_OF(results); m++)
      assert_values(run_for(loaded, &problem, results[m].output), results[m].expected, results[m].points, 1e-13);
  }
}

// The reference compares in each column, as the script does. Some floors are NaNs.
DEFINE_TEST(a_floor_is_compared_once_for_a_stencil) {
  const char *script = "local outputs, floor = {}, 4 * log(s - 0.6) + 6 "
                       "for n, compare in ipairs { lt, le, gt, ge } do for side = 1, 2 do "
                       "  local wet = ({ compare(k_c, floor), compare(floor, k_c) })[side] "
                       "  local open = x.shift(wet, -1) & wet & y.shift(x.shift(wet, 2), 1) "
                       "  outputs['out' .. n .. side] = where(open, where(open, a, b), where(open, c, q)) end end "
                       "kernel('k', { x = 'periodic', y = 'halo' })(outputs)";
  const struct compilation *compilation = compile(format("%s %s", PRELUDE, script), NULL);
  const struct graph *graph = &compilation->kernels.items[0].graph;
  int tests = 0, choices = 0;
  for (int id = 0; id < graph->nodes.count; id++) {
    tests += is_test(graph->nodes.items[id]);
    choices += graph->nodes.items[id]->op == OP_WHERE;
  }
  assert_true(tests == graph->output_count && choices == graph->output_count);
  if (device != DEVICE_REFERENCE)
    assert_verified(compilation, device);
}

// The generator too needs nz to count the levels of such arrays from the ground.
DEFINE_TEST(a_floor_may_count_from_the_top_of_top_down_arrays) {
  const struct loaded *loaded =
      load(compile_expression("upwind1(-1, q, { wet = lt(nz - k_c, 3), bottom = value(0), top = value(7) })",
                              "levels=top_down"),
           device);
  struct problem problem = column_problem(loaded->kernel, 3, NULL);
  set_input(loaded->kernel, &problem, "q", (const double[]){1, 2, NAN});
  ASSERT_VALUES(run_for(loaded, &problem, "out"), -7, -1, 0, 0);
}

// Limiters and weights

// A block leaves through a face next to the ground, and a thin cell empties into a thicker one.
DEFINE_TEST(vanleer_keeps_a_tracer_above_zero) {
  const char *script = "local function step(options) "
                       "  return q - div(vanleer(w, q, 1, 'monotone_local_extrema', options), Z) end "
                       "kernel('k', { heights = 'field' }) { plain = step(O1), "
                       "  safe = step { bottom = upwind, top = upwind, courant = 'donor' } }";
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, script), NULL), device);
  static const double q[2][10] = {{0, 0, 1, 1, 1}, {0, 0, 0, 0, 0.1, 1, 1}};
  static const double expected[2][10] = {{0, 0.5, 1, 1, 0.5}, {0, 0, 0, 0, 0.001, 0.3592, 1, 0.4608}};
  for (int n = 0; n < 2; n++) {
    double z_f[11] = {0}, w[11];
    for (int k = 0; k <= 10; k++) {
      z_f[k] = k ? z_f[k - 1] + pow(n ? 1.25 : 1, k - 1) : 0;
      w[k] = n ? (k >= 5) * 0.9 * pow(1.25, 4) : -0.5;
    }
    struct problem problem = line_problem(loaded->kernel, AXIS_Z, 10);
    set_input(loaded->kernel, &problem, "q", q[n]);
    set_input(loaded->kernel, &problem, "w", w);
    set_input(loaded->kernel, &problem, "z_f", z_f);
    const struct array plain = run_for(loaded, &problem, "plain"), safe = run_for(loaded, &problem, "safe");
    assert_true(plain.values[n ? 4 : 0] < -1e-3);
    assert_values(safe, expected[n], 10, 1e-14);
    for (int k = 0; k < 10; k++)
      assert_true(safe.values[k] >= 0);
  }
}

static struct array moved_block(const struct loaded *loaded, double size, const char *output) {
  double q[100];
  for (int k = 0; k < 100; k++)
    q[k] = size * (fabs(k - 22.5) < 12);
  struct problem problem = line_problem(loaded->kernel, AXIS_Z, 100);
  set_input(loaded->kernel, &problem, "q", q);
  const struct array moved = run_for(loaded, &problem, output);
  for (int k = 0; k < 100 && size > 0; k++)
    moved.values[k] /= size;
  return moved;
}

DEFINE_TEST(weno_moves_a_small_tracer_as_it_does_a_large_one) {
  const char *script =
      "local function moved(epsilon) "
      "  local function euler(s) return s - 0.4 * diff(weno(1, s, { epsilon = epsilon })) end "
      "  return iterate(100, q, function(s) return s / 3 + 2 / 3 * euler(0.75 * s + 0.25 * euler(euler(s))) end) end "
      "kernel 'scaled' { out = moved(1e-8 * column_max(q) ^ 2) } "
      "kernel('single', { precision = 'f32', division = 'fast' }) { out = moved(1e-8 * column_max(q) ^ 2) } "
      "kernel 'tiny' { out = diff(weno(1, q, { epsilon = 1e-300 })) }";
  const struct loaded *loaded = load(compile(format("%s %s", PRELUDE, script), NULL), device);
  const struct array shape = moved_block(loaded, 1, "out");
  for (int k = 0; k < 100; k++)
    assert_true(shape.values[k] > -1e-4 && shape.values[k] < 1 + 1e-4);
  assert_true(shape.values[62] > 0.999 && shape.values[22] < 1e-3);
  for (int n = 0; n < 2; n++) {
    for (int power = 4; power <= 9; power += 5)
      assert_values(moved_block(&loaded[n], pow(10, -power), "out"), shape.values, 100, n ? 1e-3 : 1e-9);
    assert_values(moved_block(&loaded[n], 0, "out"), (const double[100]){0}, 100, 0);
  }
  assert_values(moved_block(&loaded[2], 1e-6, "out"), (const double[100]){[11] = 1, [35] = -1}, 100, 1e-14);
}

// Heights are positive, so a negative depth is a floor among the levels, or above them all.
static void compare_oceans(const char *option, const char *value) {
  const char *const paths[] = {example_path("real/ocean"), data_path("ocean_by_hand.lua")};
  const struct loaded *loaded[2];
  for (int n = 0; n < 2; n++) {
    struct script_request request = {.path = paths[n]};
    PUSH(ARENA, &request.settings, (struct setting){option, value});
    PUSH(ARENA, &request.settings, (struct setting){"schedule", "box:32x1x1x1"}); // the reference needs no good plan
    PUSH(ARENA, &request.settings, (struct setting){"fuse", "all"});
    struct compilation *compilation = NEW(ARENA, struct compilation, 1);
    assert_true(compile_script(&context, &request, "ocean_all", compilation));
    loaded[n] = load(compilation, DEVICE_REFERENCE);
  }
  uint64_t seed = 1;
  const struct compiled *kernel = loaded[0]->kernel;
  struct problem problem = random_problem(ARENA, kernel, (const long long[]){7, 6, 10}, FIELDS_POSITIVE, &seed);
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    assert_memory_equal(argument->halo, loaded[1]->kernel->interface.arguments.items[n].halo, sizeof argument->halo);
    const struct array array = problem.arguments[n];
    for (long long at = 0; has_word("depth u v w", argument->name) && at < array_size(&array); at++)
      array.values[at] = argument->name[0] != 'd'      ? array.values[at] - 1
                         : random_bits(&seed) % 8 == 0 ? -problem.z_f[random_bits(&seed) % 11]
                                                       : 0;
  }
  struct array *results[2];
  for (int n = 0; n < 2; n++) {
    results[n] = initial_results(ARENA, kernel, &problem);
    assert_true(call_kernel(&context, loaded[n], &problem, 1, results[n]));
  }
  for (int n = 0; n < kernel->graph.output_count; n++) {
    const int output = kernel->interface.arguments.count - 1 - n;
    const struct array expected = results[1][output];
    int dry = 0;
    for (long long at = 0; at < array_size(&expected); at++)
      dry += expected.values[at] == 0;
    assert_in_range(dry, array_size(&expected) / 50, array_size(&expected) / 4);
    assert_values(results[0][output], expected.values, array_size(&expected), 1e-12);
  }
}

DEFINE_TEST(the_ocean_example_equals_one_without_the_options) {
  if (device != DEVICE_REFERENCE)
    skip(); // the tests of the examples compare each device with the reference
  compare_oceans("vorticity", "7");
  compare_oceans("land", "false");
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(conditions_give_what_a_shift_would_leave_undefined),
                                     TEST(each_stretch_of_water_is_a_line_with_walls),
                                     TEST(what_land_holds_never_reaches_the_sea),
                                     TEST(a_floor_is_compared_once_for_a_stencil),
                                     TEST(a_floor_may_count_from_the_top_of_top_down_arrays),
                                     TEST(vanleer_keeps_a_tracer_above_zero),
                                     TEST(weno_moves_a_small_tracer_as_it_does_a_large_one),
                                     TEST(the_ocean_example_equals_one_without_the_options)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
