// Where the planner cuts a kernel into launches, and that the parts are right on the device that the argument names.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"
#include "graph/rewrite.h"
#include "plan/divisions.h"
#include "plan/planner.h"
#include "plan/price.h"

static enum device device;

static const char VELOCITIES[] = "local u, v = field('u', 'fcc'), field('v', 'cfc') ";

static const struct compilation *compiled(const char *script, const char *setting) {
  return compile(format("%s %s %s", PRELUDE, VELOCITIES, script), setting);
}

static const struct compiled *planned(const char *script, const char *setting) {
  return &compiled(script, setting)->kernels.items[0];
}

static const struct compiled *verified(const char *script, const char *setting) {
  const struct loaded *loaded = load(compiled(script, setting), device);
  if (!verify_kernel(&context, loaded, &(struct verification){.cells = (const long long[]){9, 7, 5}}))
    fail_with("this differs:\n%s", script);
  return loaded->kernel;
}

static int count_nodes(const struct compiled *kernel, enum op op) {
  int count = 0;
  for (int n = 0; n < launch_count(kernel); n++)
    for (int id = 0; id < first_launch(kernel)[n].graph.nodes.count; id++)
      count += first_launch(kernel)[n].graph.nodes.items[id]->op == op;
  return count;
}

// Each takes a vertical solve, and then a horizontal divergence of it.
static const char *substeps(int count, const char *topology) {
  return format("local e = q for _ = 1, %d do u, v = u - 0.1 * x.grad(e), v - 0.1 * y.grad(e) "
                "e = solve_tridiagonal(-a * a, 1 + 2 * a * a, -a * a, e - 0.1 * (x.div(u) + y.div(v))) end "
                "kernel('k', { x = '%s', y = '%s' }) { e_new = e, u_new = u, v_new = v }",
                count, topology, topology);
}

DEFINE_TEST(what_is_near_its_least_time_stays_one_launch) {
  static const char *const scripts[] = {
      "kernel 'k' { one = a + b, other = c * q }", // though the two have nothing in common
      "kernel 'k' { out = interior(x.diff(x.diff(y.diff(y.diff(q))))) }",
      "kernel('k', { x = 'periodic' }) { out = x.shift(a * b, 100) - x.shift(a * b, -100) }",
      "kernel 'k' { out = solve_tridiagonal(a, 4, b, q, { dominant = true }) }",
  };
  for (int n = 0; n < 2 * COUNT_OF(scripts); n++)
    if (planned(scripts[n / 2], n % 2 ? "layout=xyz" : NULL)->parts.count)
      fail_with("this was cut:\n%s", scripts[n / 2]);
}

DEFINE_TEST(a_scan_that_many_columns_read_is_computed_once) {
  const char *script = "local weight = scan_down(0, function(above) return 0.5 * above + exp(a * b) end) "
                       "kernel('k', { x = 'halo', y = 'periodic' }) { "
                       "out = x.div(x.weno(u, weight)) + y.div(y.weno(v, weight)) }";
  for (int n = 0; n < 2; n++) {
    const struct compiled *kernel = verified(script, n ? "layout=xyz" : NULL);
    assert_true(kernel->parts.count > 1);
    assert_false(kernel->parts.items[0].interface.is_shifted[AXIS_X]);
    assert_int_equal(count_nodes(kernel, OP_SCAN), 1);
  }
  assert_int_equal(planned(script, "fuse=all")->parts.count, 0);
}

DEFINE_TEST(a_later_launch_loads_an_output_in_place_of_a_temporary) {
  const char *script = "local weight = scan_down(0, function(above) return 0.5 * above + exp(a * b) end) "
                       "kernel('k', { x = 'periodic', y = 'periodic' }) { "
                       "weight = weight, out = x.div(x.weno(u, weight)) + y.div(y.weno(v, weight)) }";
  const struct compiled *kernel = verified(script, NULL);
  const struct argument *loaded = find_argument(&kernel->parts.items[1].interface, "weight");
  assert_true(loaded && !is_written(loaded));

  // One that is updated in place has the name of its old values, which the second launch reads too.
  kernel = verified(replaced(replaced(script, "weight = weight,", "c = weight,"), "out = ", "out = c + "), NULL);
  assert_true(kernel->parts.count > 1 && kernel->temporaries.count > 0);
}

DEFINE_TEST(substeps_are_cut_apart_on_any_grid) {
  for (int n = 0; n < 2; n++) {
    const struct compiled *kernel = verified(substeps(5, n ? "halo" : "periodic"), n ? "layout=xyz" : NULL);
    assert_true(kernel->parts.count > 2);
    assert_int_equal(count_nodes(kernel, OP_SCAN), count_nodes(planned(substeps(1, "halo"), NULL), OP_SCAN) * 5);
  }
}

DEFINE_TEST(the_source_grows_in_proportion_to_the_substeps) {
  const size_t few = strlen(emit_source(ARENA, compiled(substeps(10, "periodic"), NULL)));
  assert_in_range(strlen(emit_source(ARENA, compiled(substeps(40, "periodic"), NULL))), 3 * few, 5 * few);
  assert_in_range(strlen(emit_source(ARENA, compiled(substeps(10, "halo"), NULL))), few / 2, 2 * few);
}

DEFINE_TEST(checks_add_at_most_three_times_the_source) {
  const char *scripts[] = {
      substeps(2, "periodic"),
      "local q = center 'q' for _ = 1, 8 do q = q + 0.1 * (x.div(x.grad(q)) + y.div(y.grad(q))) end "
      "kernel('k', { x = 'periodic', y = 'periodic' }) { out = q }"};
  for (int n = 0; n < COUNT_OF(scripts); n++) {
    const size_t plain = strlen(emit_source(ARENA, compiled(scripts[n], NULL)));
    assert_in_range(strlen(emit_source(ARENA, compiled(scripts[n], "debug=true"))), 2 * plain, 4 * plain);
  }
}

DEFINE_TEST(a_cut_is_taken_only_if_it_is_estimated_to_be_faster) {
  const char *script = substeps(2, "periodic");
  const struct compiled *cut = planned(script, NULL), *whole = planned(script, "fuse=all");
  assert_true(cut->parts.count > 1 && cut->rival_ratio > 1);
  assert_true(estimated_ms(cut, USUAL_GRID) < estimated_ms(whole, USUAL_GRID));
}

DEFINE_TEST(each_launch_may_have_a_pin) {
  if (compiles_for_cpu)
    skip();
  const char *script = substeps(2, "halo");
  const struct compiled *unpinned = planned(script, NULL);
  struct text pins = {.arena = ARENA};
  for (int n = 0; n < unpinned->parts.count; n++)
    text_add_item(&pins, " + ", n == 1 ? "columns:256x2x4" : "auto");
  const struct compiled *kernel = verified(script, format("schedule=%s", pins.bytes));
  assert_int_equal(kernel->parts.count, unpinned->parts.count);
  assert_string_equal(pin_text(ARENA, &kernel->parts.items[1].plan.pin), "columns:256x2x4");
  assert_string_equal(pin_text(ARENA, &kernel->parts.items[0].plan.pin),
                      pin_text(ARENA, &unpinned->parts.items[0].plan.pin));
  assert_int_equal(context.messages.length, 0);

  planned("kernel 'k' { out = a + b }", "schedule=box + tile");
  assert_contains(text_string(&context.messages), "the schedule option is for 2 launches, but 'k' has 1");
  struct compilation refused;
  assert_false(try_compile("kernel 'k' { out = center 'a' }", "schedule=box + ", &refused));
}

// The operations that are passed, where each tanh is late, and computing any other node again has that weight.
static const char *narrows_of(const char *expression, int eagerness) {
  const struct compiled *kernel = planned(format("kernel('k', { fuse = 'all' }) { out = %s }", expression), NULL);
  const struct graph graph = prune_graph(ARENA, &kernel->graph);
  const int count = graph.nodes.count;
  int *worth = NEW(ARENA, int, count);
  bool *is_late = NEW(ARENA, bool, count);
  for (int id = 0; id < count; id++) {
    const struct node *node = graph.nodes.items[id];
    worth[id] = node->input ? NUMBER_COST : eagerness * node_cost(node);
    is_late[id] = node->op == OP_TANH;
    for (int n = 0; n < node->arg_count; n++)
      is_late[id] |= is_late[node->args[n]->id];
  }
  const bool *is_passed = find_narrows(ARENA, &(struct splitter){&context, &kernel->interface, .is_trial = true},
                                       &graph, worth, is_late, 0);
  struct text passed = {.arena = ARENA};
  for (int id = 0; id < count; id++)
    if (is_passed[id])
      text_add_item(&passed, " ", op_name(graph.nodes.items[id]->op));
  return text_string(&passed);
}

// A temporary costs a store and a load, and an input just a load.
DEFINE_TEST(the_narrows_pass_the_least) {
  assert_string_equal(narrows_of("tanh(a + 1)", 1), "");
  assert_string_equal(narrows_of("tanh(a * b + c)", 1), "+");
  assert_string_equal(narrows_of("tanh(sin(a * b + c)) * tanh(cos(a * b + c))", 0), "+");
  assert_string_equal(narrows_of("tanh(sin(a * b + c)) * tanh(cos(a * b + c))", 10), "sin cos");
  assert_string_equal(narrows_of("tanh(where(gt(a * b, c * q), rho, 0))", 1), "where");
  assert_string_equal(narrows_of("where(gt(a * b * c, 0), tanh(q), 0)", 1), "*"); // a test is no field
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {TEST(what_is_near_its_least_time_stays_one_launch),
                                     TEST(a_scan_that_many_columns_read_is_computed_once),
                                     TEST(a_later_launch_loads_an_output_in_place_of_a_temporary),
                                     TEST(substeps_are_cut_apart_on_any_grid),
                                     TEST(the_source_grows_in_proportion_to_the_substeps),
                                     TEST(checks_add_at_most_three_times_the_source),
                                     TEST(a_cut_is_taken_only_if_it_is_estimated_to_be_faster),
                                     TEST(each_launch_may_have_a_pin),
                                     TEST(the_narrows_pass_the_least)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
