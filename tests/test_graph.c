// The rewriter, the dump and the verifier of graphs.
#include "support.h"

#include "graph/check.h"
#include "graph/dump.h"
#include "graph/rewrite.h"

static struct graph graph_of(const char *expression) {
  return compile_expression(expression, NULL)->kernels.items[0].graph;
}

static struct node *first(const struct graph *graph, enum op op) {
  for (int id = 0; id < graph->nodes.count; id++)
    if (graph->nodes.items[id]->op == op)
      return graph->nodes.items[id];
  fail_with("no %s in:\n%s", op_name(op), dump_graph(ARENA, graph));
}

DEFINE_TEST(a_dump_shows_every_node) {
  const char *script = "local q = center 'q'\n"
                       "local below = piecewise(shift(q, -1), { bottom = { 0.1 } })\n"
                       "local sums = scan_down(0, function(above) return above + below end)\n"
                       "kernel('k', { x = 'periodic' }) {\n"
                       "  most = domain_max(where(gt(column_min(sums), dx), k_c, at_top(q))) }";
  assert_string_equal(dump_graph(ARENA, &compile(script, NULL)->kernels.items[0].graph),
                      "graph in f64, x periodic, y bounded, z bounded\n"
                      "%0: real --- = constant 0\n"
                      "%1: real ccc = broadcast %0  # test.lua:3\n"
                      "%2: real ccc = state %1, member 0, in scope 2  # above, test.lua:3\n"
                      "%3: real ccc = input q  # q, test.lua:1\n"
                      "%4: real ccc = shift %3, along z by -1  # test.lua:2\n"
                      "%5: real --- = constant 0.1\n"
                      "%6: real ccc = piecewise %4 %5, with 1 at the bottom and 0 at the top  # below, test.lua:2\n"
                      "%7: real ccc = + %2 %6, in scope 2  # test.lua:3\n"
                      "%8: group ccc = scan %2 %7, from the top, closes scope 2  # test.lua:3\n"
                      "%9: real ccc = result %8, member 0  # sums, test.lua:3\n"
                      "%10: real cc- = reduce %9, by min  # column_min_sums, test.lua:5\n"
                      "%11: real --- = input dx, of the grid\n"
                      "%12: test cc- = gt %10 %11  # test.lua:5\n"
                      "%13: real --c = index along z\n"
                      "%14: real cc- = end %3, at the top  # at_top_q, test.lua:5\n"
                      "%15: real ccc = where %12 %13 %14  # domain_max_arg, test.lua:5\n"
                      "output most = domain_max %15\n");
}

// It has one node of most kinds. Its only sum is in the scan, and its only product in the loop.
static const char *const SOUND =
    "where(lt(a, column_sum(b)), scan_up(0, function(m) return m + q end), "
    "iterate(2, c, function(m) return m * interp(w) end)) - piecewise(k_c, { top = { s } })";

static void expect_fault(const struct graph *graph, const char *words) {
  const char *fault = graph_fault(ARENA, graph), *dump = dump_graph(ARENA, graph);
  if (!fault || !strstr(fault, words))
    fail_with("expected '%s', but found '%s' in:\n%s", words, fault ? fault : "no fault", dump);
}

// The statement may use `graph`, and `node`, which is its first of that operation.
#define DAMAGE(operation, statement, words)                                                                            \
  do {                                                                                                                 \
    struct graph damaged = graph_of(SOUND), *graph = &damaged;                                                         \
    struct node *node = first(graph, operation);                                                                       \
    assert_null(graph_fault(ARENA, graph));                                                                            \
    statement;                                                                                                         \
    expect_fault(graph, words);                                                                                        \
  } while (0)

// So that only the damage is wrong, and not what follows from it.
static void set_operand(struct node *node, int n, struct node *operand) {
  node->args[n] = operand;
  derive_dependence(node);
}

static struct scope *own_scope(const struct node *node) { return (struct scope *)node->own; }

DEFINE_TEST(damaged_operands_are_noticed) {
  DAMAGE(OP_LT, node->id++, "id that is not its index");
  DAMAGE(OP_LT, node->op = OP_BY_OPTION, "operation that no kernel may have");
  DAMAGE(OP_LT, node->op = OP_COUNT, "operation that no kernel may have");
  DAMAGE(OP_LT, node->arg_count--, "wrong number of operands");
  DAMAGE(OP_LOOP, node->arg_count--, "wrong number of operands");
  DAMAGE(OP_PIECEWISE, node->low_pieces = 2, "wrong number of operands");
  DAMAGE(OP_LT, node->args[0] = NULL, "operand that is not in the graph");
  DAMAGE(OP_LT, node->args[0] = arena_copy(ARENA, node->args[0], sizeof *node), "operand that is not in the graph");
  DAMAGE(OP_LT, node->args[0] = node, "does not follow its operands");
  DAMAGE(OP_WHERE, node->args[1] = first(graph, OP_SCAN), "takes a scan or a loop as a value");
  DAMAGE(OP_RESULT, node->args[0] = first(graph, OP_INPUT), "not the result of a scan or a loop");
  DAMAGE(OP_WHERE, node->args[1] = first(graph, OP_INPUT), "is not used");
}

DEFINE_TEST(damaged_details_are_noticed) {
  DAMAGE(OP_SHIFT, node->axis = AXIS_COUNT, "no valid axis");
  DAMAGE(OP_REDUCE, node->axis = AXIS_X, "not along z");
  DAMAGE(OP_REDUCE, node->fold = OP_MUL, "not a sum, a minimum or a maximum");
  DAMAGE(OP_SCAN, graph->periodic[node->axis] = true, "needs walls");
  DAMAGE(OP_INPUT, node->input = NULL, "does not say which input");
  DAMAGE(OP_RESULT, node->member = 1, "state that does not exist");
}

DEFINE_TEST(damaged_types_and_locations_are_noticed) {
  DAMAGE(OP_LT, node->type = TYPE_REAL, "has the wrong type");
  DAMAGE(OP_INPUT, node->type = TYPE_TEST, "has the wrong type");
  DAMAGE(OP_WHERE, node->args[0] = node->args[1], "operand of the wrong type");
  DAMAGE(OP_PIECEWISE, node->args[1] = first(graph, OP_LT), "operand of the wrong type");
  DAMAGE(OP_LT, node->location.on[AXIS_Y] = 'x', "no valid location");
  DAMAGE(OP_SHIFT, node->half_cells++, "location that does not follow");
  DAMAGE(OP_SCAN, node->location.on[AXIS_Z] = 'f', "location that does not follow");
  static const enum op located[] = {OP_INPUT,     OP_CONSTANT, OP_INDEX, OP_LT,    OP_SHIFT,
                                    OP_PIECEWISE, OP_REDUCE,   OP_STATE, OP_RESULT};
  for (int n = 0; n < COUNT_OF(located); n++)
    DAMAGE(located[n], node->location.on[AXIS_Z] = node->location.on[AXIS_Z] == '-' ? 'c' : '-',
           format("location that does not follow from its operands: %%%d:", node->id));
}

static void read_state(const struct graph *graph, struct node *shift, enum axis axis) {
  *shift = (struct node){.id = shift->id,
                         .op = OP_SHIFT,
                         .location = {"ccc"},
                         .arg_count = 1,
                         .args = shift->args,
                         .axis = axis,
                         .half_cells = 2};
  set_operand(shift, 0, first(graph, OP_STATE));
}

DEFINE_TEST(damaged_scopes_are_noticed) {
  DAMAGE(OP_STATE, node->own = NULL, "lacks a scope of its own");
  DAMAGE(OP_STATE, node->member = 1, "does not begin with its own states");
  DAMAGE(OP_SCAN, node->own = arena_copy(ARENA, node->own, sizeof *node->own), "does not begin with its own states");
  DAMAGE(OP_SCAN, own_scope(node)->depth = 1, "wrong depth");
  DAMAGE(OP_SCAN, own_scope(node)->is_scan = false, "wrong kind of scope");
  DAMAGE(OP_SCAN, graph->last_scope = node->own->number - 1, "number is still free");
  DAMAGE(OP_ADD, node->scope = NULL, "has changed since it was added");
  DAMAGE(OP_REDUCE, node->needs_column = false, "has changed since it was added");
  DAMAGE(OP_LOOP, set_operand(node, 1, first(graph, OP_ADD)), "outside its scan or loop");
  DAMAGE(OP_SHIFT, read_state(graph, node, AXIS_Z), "reads other levels");
  DAMAGE(OP_SHIFT, read_state(graph, node, AXIS_X), "reads other columns");
}

DEFINE_TEST(damaged_outputs_are_noticed) {
  DAMAGE(OP_LT, graph->outputs[0].node = node, "the output 'out' is not a real");
  DAMAGE(OP_ADD, graph->outputs[0].node = node, "the output 'out' depends on a state");
  DAMAGE(OP_SUB, graph->nodes.count = node->id, "the output 'out' is not in the graph");
  DAMAGE(OP_SUB, graph->output_count -= node == graph->outputs[0].node, "no outputs");
}

DEFINE_TEST(two_scans_cannot_share_a_state) {
  struct graph graph = graph_of("scan_up(0, function(m) return m + q end)");
  struct builder builder = {.arena = ARENA, .graph = graph};
  struct node *twin = make_result(&builder, add_copy(&builder, first(&graph, OP_SCAN)), 0);
  graph.outputs[0].node = make_pointwise(&builder, OP_MUL, graph.outputs[0].node, twin, NULL);
  expect_fault(&builder.graph, "not the state of exactly one scan or loop");
}

DEFINE_TEST(a_fault_is_reported_as_a_bug) {
  const struct graph graph = graph_of("a + b");
  assert_true(check_graph(&context, &graph, "k", "a pass") && !context.found_bug);
  first(&graph, OP_ADD)->type = TYPE_TEST;
  assert_false(check_graph(&context, &graph, "k", "a pass"));
  assert_true(context.found_bug);
  assert_contains(
      text_string(&context.messages),
      "tendril: internal error: in the kernel 'k' after a pass, a node has the wrong type: %2: test ccc = + %0 %1");
}

struct counter {
  struct builder builder;
  int visits;
};

static struct node *count_visit(void *pass, struct original original, struct node *copy) {
  struct counter *counter = pass;
  (void)original;
  counter->visits++;
  return add_copy(&counter->builder, copy);
}

static int operand_place(void *pass, struct original reader, int n) { return (void)pass, (void)reader, n; }

// Each sum reads the one before it twice, so a walk of the tree would never end, and a recursive one would overflow.
DEFINE_TEST(a_deep_graph_is_visited_once_for_each_variant) {
  enum { DEPTH = 200000 };
  struct builder builder = start_graph(ARENA, &(struct graph){0});
  struct output output = {.name = "out",
                          .node = make_input(&builder, "q", (struct location){"ccc"}, (struct format){0})};
  for (int n = 0; n < DEPTH; n++)
    output.node = make_pointwise(&builder, OP_ADD, output.node, output.node, NULL);
  const struct graph graph = with_outputs(&builder.graph, &output, 1);
  for (int variants = 1; variants <= 2; variants++) {
    struct counter counter = {.builder = start_graph(ARENA, &graph)};
    rewrite_graph(&counter.builder, &graph,
                  (struct rewrite){&counter, count_visit, variants == 2 ? operand_place : NULL});
    assert_int_equal(counter.visits, variants * DEPTH + 1);
    assert_null(graph_fault(ARENA, &counter.builder.graph));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(a_dump_shows_every_node),
                                     TEST(damaged_operands_are_noticed),
                                     TEST(damaged_details_are_noticed),
                                     TEST(damaged_types_and_locations_are_noticed),
                                     TEST(damaged_scopes_are_noticed),
                                     TEST(damaged_outputs_are_noticed),
                                     TEST(two_scans_cannot_share_a_state),
                                     TEST(a_fault_is_reported_as_a_bug),
                                     TEST(a_deep_graph_is_visited_once_for_each_variant)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
