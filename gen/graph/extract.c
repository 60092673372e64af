#include "graph/extract.h"

#include "graph/rewrite.h"
#include "graph/zeros.h"

struct extraction {
  struct context *context;
  struct builder builder;
  bool refused;
};

enum { ALL_OPERANDS = -1 };

static bool has_no_walls(const struct graph *graph, const struct node *node) {
  return node->op == OP_PIECEWISE && !has_walls(graph, node->axis);
}

static bool option_holds(const struct graph *graph, const struct node *node) {
  const bool holds[] = {[IF_SINGLE] = graph->is_single,
                        [IF_REPRODUCIBLE] = graph->is_reproducible,
                        [IF_FAST_DIVISION] = graph->divides_fast,
                        [IF_HEIGHTS_VARY] = graph->heights_vary,
                        [IF_WALLS] = has_walls(graph, node->axis),
                        [IF_HALO] = graph->has_halo[node->axis]};
  return holds[node->by];
}

// The one operand that the node reduces to under this kernel's options, or ALL_OPERANDS.
static int sole_operand(const struct graph *graph, const struct node *node) {
  if (node->op == OP_BY_OPTION)
    return !option_holds(graph, node);
  return has_no_walls(graph, node) || node->op == OP_LINEARIZED || node->op == OP_SOLVED ? 0 : ALL_OPERANDS;
}

static const char *lack_of_walls(const struct graph *graph, enum axis axis) {
  return graph->periodic[axis] ? "is periodic" : "has a halo";
}

// An operator without advice about walls takes no boundary conditions. Its wall pieces are its own, so they draw no
// warning.
static void warn_of_condition(struct context *context, const struct graph *graph, const struct node *node) {
  if (node->is_quiet || !node->site || !node->site->in_library || !node->site->op || !node->site->op->advice)
    return;
  const struct site call = site_of_call(node->site);
  report_warning(context, &call, "remove it, unless this line also serves a bounded kernel",
                 "the boundary condition of %s is ignored, because %c %s", node->site->op->name,
                 axis_letter(node->axis), lack_of_walls(graph, node->axis));
}

static bool refuse_recurrence(struct context *context, const struct graph *graph, const struct node *node) {
  if (node->op == OP_AT && graph->has_halo[AXIS_Z])
    return !report_error(context, node->site, "use it in a kernel whose z is bounded or periodic",
                         "%s cannot index z, because z has a halo", node->site->op ? node->site->op->name : "at");
  if (node->op != OP_SCAN && node->op != OP_PREFIX && node->op != OP_SOLVE)
    return false;
  const char *scan = node->side == SIDE_LOW ? "scan_up" : "scan_down";
  return !report_error(
      context, node->site, "use it in a kernel whose z is bounded", "%s needs a wall to start from, but z %s",
      node->site->op && node->site->op_place == 0 ? node->site->op->name : scan, lack_of_walls(graph, AXIS_Z));
}

// A recurrence is refused on the way down the graph, so that the error names the outermost one, and no warnings come
// from inside it.
static int choose_operand(void *pass, struct original reader, int n) {
  struct extraction *extraction = pass;
  const struct graph *graph = &extraction->builder.graph;
  if (!extraction->refused && !has_walls(graph, AXIS_Z))
    extraction->refused = refuse_recurrence(extraction->context, graph, reader.node);
  const int sole = sole_operand(graph, reader.node);
  return sole == ALL_OPERANDS || sole == n ? 0 : LEFT_OUT;
}

// A shift along an axis that its operand lacks does nothing, unless the operand depends on heights that differ between
// columns.
static bool is_idle_shift(const struct graph *graph, const struct node *node) {
  return node->op == OP_SHIFT && node->location.on[node->axis] == '-' &&
         !(graph->heights_vary && node->args[0]->has_heights);
}

static struct node *extract_node(void *pass, struct original original, struct node *copy) {
  struct extraction *extraction = pass;
  const struct graph *graph = &extraction->builder.graph;
  if (has_no_walls(graph, original.node) && !extraction->refused)
    warn_of_condition(extraction->context, graph, original.node);
  if (copy->shares_heights && graph->heights_vary)
    report_error(extraction->context, copy->site, "give y the axes x and y with broadcast, inside any domain_sum",
                 "y of this vjp seems the same in all columns, but is not, because the heights are a field");
  const int sole = is_idle_shift(graph, copy) ? 0 : sole_operand(graph, copy);
  if (sole != ALL_OPERANDS) {
    copy->axis = copy->op == OP_BY_OPTION ? AXIS_X : copy->axis;
    copy->op = OP_BROADCAST;
    copy->over = original.node->dimensions;
    copy->half_cells = 0;
    copy->args += sole;
    copy->arg_count = 1;
  }
  return add_copy(&extraction->builder, copy);
}

struct graph graph_extract(struct context *context, const struct output *outputs, int output_count,
                           const struct graph *like) {
  struct extraction extraction = {.context = context, .builder = start_graph(&context->arena, like)};
  const struct graph script = with_outputs(like, outputs, output_count);
  rewrite_graph(&extraction.builder, &script, (struct rewrite){&extraction, extract_node, choose_operand});
  return fold_zeros(&context->arena, &extraction.builder.graph);
}
