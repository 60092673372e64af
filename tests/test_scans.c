// Collectives as scans: the reference must give the same bits for a graph before and after.
#include "support.h"

#include "check/reference.h"
#include "check/verify.h"
#include "graph/check.h"
#include "graph/dump.h"
#include "graph/scans.h"

#include <math.h>
#include <stdlib.h>

static int count_op(const struct graph *graph, enum op op) {
  int count = 0;
  for (int id = 0; id < graph->nodes.count; id++)
    count += graph->nodes.items[id]->op == op;
  return count;
}

static int count_collectives(const struct graph *graph) {
  return count_op(graph, OP_REDUCE) + count_op(graph, OP_PREFIX) + count_op(graph, OP_SOLVE);
}

static struct array *results_of(const struct compiled *kernel, const struct graph *graph,
                                const struct problem *problem) {
  struct compiled runnable = *kernel;
  runnable.written = *graph;
  struct array *results = initial_results(ARENA, kernel, problem);
  assert_true(reference_run(&runnable, problem, 0, results));
  return results;
}

// Returns how many of the numbers were finite.
static long long compare_at(const struct compiled *kernel, const struct graph *scans, int nz, enum fields fields) {
  const long long cells[] = {max_int(kernel->walls.least_cells[AXIS_X], 3),
                             max_int(kernel->walls.least_cells[AXIS_Y], 2), nz};
  const struct problem problem = random_problem(ARENA, kernel, cells, fields, &(uint64_t){(uint64_t)nz});
  const struct array *before = results_of(kernel, &kernel->graph, &problem),
                     *after = results_of(kernel, scans, &problem);
  long long finite = 0;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    for (long long at = 0; before[n].values && at < array_size(&before[n]); at++) {
      const double wanted = before[n].values[at], found = after[n].values[at];
      if (isnan(wanted) ? !isnan(found) : found != wanted || !signbit(found) != !signbit(wanted))
        fail_with("%s at %d levels gives %a, not %a:\n%s", kernel->name, nz, found, wanted, dump_graph(ARENA, scans));
      finite += isfinite(wanted) != 0;
    }
  }
  return finite;
}

static void compare_walls(const struct graph *graph, const struct graph *scans) {
  struct walls before, after;
  if (!check_walls(&context, graph, &before) || !check_walls(&context, scans, &after))
    fail_with("an output is undefined");
  assert_int_equal(after.least_cells[AXIS_Z], before.least_cells[AXIS_Z]);
  for (int n = 0; n < scans->output_count; n++)
    assert_true(points_equal(after.unwritten[n][AXIS_Z], before.unwritten[n][AXIS_Z]));
}

static struct graph check_kernel(const struct compiled *kernel) {
  const struct graph *graph = &kernel->graph, scans = collectives_as_scans(ARENA, graph);
  const char *fault = graph_fault(ARENA, &scans);
  if (fault)
    fail_with("%s in:\n%s", fault, dump_graph(ARENA, &scans));
  assert_true(count_collectives(graph) > 0 && count_collectives(&scans) == 0);
  assert_int_equal(count_op(&scans, OP_SCAN),
                   count_op(graph, OP_SCAN) + count_collectives(graph) + count_op(graph, OP_SOLVE));
  compare_walls(graph, &scans);
  const int least = kernel->walls.least_cells[AXIS_Z];
  const long long finite = compare_at(kernel, &scans, least, FIELDS_POSITIVE) +
                           compare_at(kernel, &scans, least + 1, FIELDS_SIGNED_WITH_ZEROS) +
                           compare_at(kernel, &scans, least + 8, FIELDS_SIGNED_WITH_ZEROS);
  assert_true(finite > 0);
  return scans;
}

static struct graph check_expression(const char *expression, const char *setting) {
  return check_kernel(&compile_expression(expression, setting)->kernels.items[0]);
}

DEFINE_TEST(each_collective_keeps_its_bits) {
  static const char *const expressions[] = {
      "column_sum(q)",
      "column_sum(w) * q",
      "column_sum(-0.0 * abs(q))",
      "column_min(q) + column_max(w)",
      "column_min(0 * q)",
      "column_max(0 * q)",
      "column_max(sqrt(q))",
      "column_min(p) + integral(q)",
      "cumulative_integral(q, s)",
      "cumulative_integral(-0.0 * abs(p))",
      "interior(cumulative_integral(shift(q, 1)))",
      "interior(x.shift(column_sum(q), 1))",
      "domain_sum(q - column_sum(q * column_max(q)))",
      "solve_tridiagonal(a, 4 + abs(b), c, q, { dominant = true })",
      "solve_tridiagonal(shift(f, -1), 4, shift(g, 1), s, { dominant = true })",
      "solve_tridiagonal(1, 3 + dz_c, 1, p, { dominant = true })",
      "scan_down(column_sum(q), function(m) return m * 0.5 + column_min(a) * b end)",
      "iterate(3, q, function(m) return m / 2 + interp(cumulative_integral(m)) / column_sum(abs(m) + 1) end)",
      "iterate(s + 1, q, function(m) return solve_tridiagonal(a, 4 + abs(m), c, m, { dominant = true }) end)",
      "iterate(2, q, function(m) return iterate(2, a, function(n) return column_sum(m) + column_max(n) * n end) end)",
  };
  static const char *const settings[] = {"precision=f64", "precision=f32", "heights=field"};
  for (int n = 0; n < COUNT_OF(expressions) * COUNT_OF(settings); n++)
    check_expression(expressions[n / COUNT_OF(settings)], settings[n % COUNT_OF(settings)]);
}

DEFINE_TEST(the_deepest_nest_has_room) {
  const char *script =
      "local function nest(n, e) return n == 0 and e + column_sum(e) or "
      "iterate(1, e, function(m) return nest(n - 1, m) end) end kernel 'k' { out = nest(%d, center 'q') }";
  const struct graph scans = check_kernel(&compile(format(script, MAX_NESTING), NULL)->kernels.items[0]);
  for (int id = 0; id < scans.nodes.count; id++)
    if (scans.nodes.items[id]->op == OP_SCAN)
      assert_int_equal(scans.nodes.items[id]->own->depth, MAX_NESTING);
}

DEFINE_TEST(a_solve_divides_as_its_kernel_does) {
  const char *solve = "solve_tridiagonal(a, 4, c, q, { dominant = true })";
  const struct graph ieee = check_expression(solve, NULL), fast = check_expression(solve, "division=fast");
  assert_true(count_op(&ieee, OP_DIV) == 1 && count_op(&ieee, OP_FAST_DIV) == 0);
  assert_true(count_op(&fast, OP_DIV) == 0 && count_op(&fast, OP_FAST_DIV) == 1);
}

DEFINE_TEST(new_nodes_have_names_and_lines) {
  const char *script = "local q = center 'q'\nlocal mass = column_sum(q)\nkernel 'k' { out = q / mass }";
  const struct graph scans = check_kernel(&compile(script, NULL)->kernels.items[0]);
  const char *dump = dump_graph(ARENA, &scans);
  assert_contains(dump, "# mass_so_far, test.lua:2\n");
  assert_contains(dump, "at the top  # mass, test.lua:2\n");
  const struct node *quotient = scans.outputs[0].node;
  for (int id = 0; id < quotient->id; id++)
    if (scans.nodes.items[id]->arg_count)
      assert_in_range(scans.nodes.items[id]->birth, quotient->args[0]->birth + 1, quotient->birth - 1);
}

DEFINE_TEST(random_kernels_keep_their_bits) {
  struct script_request request = {.path = format("%s/random_kernels.lua", getenv("TENDRIL_TEST_DATA"))};
  PUSH(ARENA, &request.settings, (struct setting){"count", "150"});
  struct compilation compilation;
  assert_true(compile_script(&context, &request, NULL, &compilation));
  int checked = 0;
  for (int n = 0; n < compilation.kernels.count; n++) {
    const struct compiled *kernel = &compilation.kernels.items[n];
    if (has_walls(&kernel->graph, AXIS_Z) && count_collectives(&kernel->graph)) {
      check_kernel(kernel);
      checked++;
    }
  }
  print_message("%d kernels have collectives\n", checked);
  assert_true(checked >= 15);
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(each_collective_keeps_its_bits), TEST(the_deepest_nest_has_room),
                                     TEST(a_solve_divides_as_its_kernel_does), TEST(new_nodes_have_names_and_lines),
                                     TEST(random_kernels_keep_their_bits)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
