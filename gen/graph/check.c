// Each function ending in _fault says what is wrong with a node, or returns NULL. It may assume that the earlier nodes
// are sound, and that this node has passed the checks that come before it in node_fault.
#include "graph/check.h"

#include "graph/dump.h"

static bool is_in_graph(const struct graph *graph, const struct node *node) {
  return node && node->id >= 0 && node->id < graph->nodes.count && graph->nodes.items[node->id] == node;
}

static bool has_right_arity(const struct node *node) {
  if (node->op == OP_PIECEWISE)
    return node->arg_count > 1 && piece_count(node, SIDE_LOW) >= 0 && piece_count(node, SIDE_HIGH) >= 0 &&
           max_int(piece_count(node, SIDE_LOW), piece_count(node, SIDE_HIGH)) <= MAX_PIECES;
  if (node->op == OP_GATHER)
    return node->table && node->arg_count > 0 && (unsigned)(node->arg_count - node->table->format.rank) <= 1;
  if (is_indexing(node))
    return node->arg_count > 1 && node->arg_count == count_of(node->over) + (node->op == OP_AT) + 1;
  if (is_group(node))
    return node->arg_count >= 2 && node->arg_count % 2 == (node->op == OP_LOOP);
  return node->arg_count == op_arity(node->op);
}

static const char *operands_fault(const struct graph *graph, const struct node *node) {
  if ((unsigned)node->op >= OP_COUNT || node->op == OP_BY_OPTION || node->op == OP_LINEARIZED || node->op == OP_SOLVED)
    return "has an operation that no kernel may have";
  if (!has_right_arity(node))
    return "has the wrong number of operands";
  for (int n = 0; n < node->arg_count; n++) {
    if (!is_in_graph(graph, node->args[n]))
      return "has an operand that is not in the graph";
    if (node->args[n]->id >= node->id)
      return "does not follow its operands";
    if (is_group(node->args[n]) != (node->op == OP_RESULT))
      return node->op == OP_RESULT ? "is not the result of a scan or a loop" : "takes a scan or a loop as a value";
  }
  return NULL;
}

static const char *details_fault(const struct graph *graph, const struct node *node) {
  if ((unsigned)node->axis >= AXIS_COUNT || (unsigned)node->side > SIDE_HIGH)
    return "has no valid axis or side";
  if (op_reading(node->op) != READS_OWN_POINT && node->op != OP_SHIFT && node->axis != AXIS_Z)
    return "is not along z";
  const bool needs_walls =
      node->op == OP_PIECEWISE || node->op == OP_SCAN || node->op == OP_PREFIX || node->op == OP_SOLVE;
  if (needs_walls && !has_walls(graph, node->axis))
    return "needs walls that its axis lacks";
  if ((node->op == OP_INPUT) != (node->input != NULL))
    return node->input ? "has an input, but is not one" : "does not say which input it is";
  if ((node->op == OP_REDUCE || node->op == OP_FOLD) && node->fold != OP_ADD && node->fold != OP_MIN &&
      node->fold != OP_MAX)
    return "is not a sum, a minimum or a maximum";
  if ((node->op == OP_ORDINAL || node->op == OP_SIZE || node->op == OP_FOLD) != (node->dimension != NULL))
    return "has a dimension that it should not, or lacks one that it should have";
  if (node->arg_count && (crossed_dimensions(node, node->arg_count - 1) & ~indexed_by(node)->dimensions))
    return "reads along a dimension that its operand lacks";
  if (node->op == OP_LOOP && (node->member < 0 || node->member >= state_count(node)))
    return "has a last turn that is none of its states";
  if (node->op == OP_RESULT && (node->member < 0 || node->member >= state_count(node->args[0])))
    return "is the result of a state that does not exist";
  return NULL;
}

static const char *type_fault(const struct node *node) {
  const bool takes_any = node->op == OP_CONSTANT || node->op == OP_AT || op_hands_on(node->op);
  const enum type type = is_pointwise(node->op) ? op_result_type(node->op) : takes_any ? node->type : TYPE_REAL;
  if (node->type != type || (unsigned)type >= TYPE_COUNT)
    return "has the wrong type";
  for (int n = 0; n < node->arg_count; n++)
    if (node->args[n]->type != (is_pointwise(node->op) ? op_operand_type(node->op, n)
                                : reading_of(node, n, AXIS_Z) != reading_along(node, AXIS_Z) ? TYPE_REAL
                                                                                             : type))
      return "has an operand of the wrong type";
  return NULL;
}

static bool has_levels(const struct node *node) { return node->location.on[AXIS_Z] != '-'; }

// The states of a loop may have different locations, so this checks each state, and not the group's own location.
static bool states_agree(const struct node *group) {
  for (int n = 0; n < state_count(group); n++) {
    const struct node *state = group->args[n];
    if (!fits_location(next_state(group, n)->location, state->location) ||
        (next_state(group, n)->dimensions & ~state->dimensions) ||
        (group->op == OP_SCAN && state->location.on[AXIS_Z] != group->location.on[AXIS_Z]))
      return false;
  }
  return group->op == OP_SCAN ? has_levels(group) : !has_levels(loop_count(group));
}

static bool has_right_location(const struct node *node) {
  struct location operands = NOWHERE;
  bool all_fit = true;
  for (int n = 0; n < node->arg_count; n++) {
    const bool loses_levels = node->op == OP_AT && n == node->arg_count - 1;
    const struct location location =
        loses_levels ? moved_to(node->args[n]->location, AXIS_Z, '-') : node->args[n]->location;
    operands = join_locations(operands, location);
    all_fit &= fits_location(location, node->location) && (!loses_levels || has_levels(node->args[n]));
  }
  const struct location own = node->location;
  switch (node->op) {
  case OP_INPUT:
    return same_location(own, node->input->location);
  case OP_DEMAND:
    return same_location(own, NOWHERE);
  case OP_INDEX:
    return own.on[node->axis] != '-';
  case OP_BROADCAST:
  case OP_GATHER:
  case OP_STATE:
    return all_fit;
  case OP_PIECEWISE:
  case OP_SOLVE:
    return all_fit && own.on[node->axis] != '-';
  case OP_SHIFT:
    return same_location(own, shifted_location(operands, node->axis, node->half_cells));
  case OP_END:
  case OP_REDUCE:
    return operands.on[AXIS_Z] != '-' && same_location(own, moved_to(operands, AXIS_Z, '-'));
  case OP_PREFIX:
    return operands.on[AXIS_Z] == 'c' && same_location(own, moved_to(operands, AXIS_Z, 'f'));
  case OP_SCAN:
  case OP_LOOP:
    return states_agree(node);
  case OP_RESULT:
    return same_location(own, node->args[0]->args[node->member]->location);
  default:
    return all_fit && same_location(own, operands);
  }
}

static const char *location_fault(const struct node *node) {
  struct location parsed;
  if (node->location.on[AXIS_COUNT] || !parse_location(node->location.on, &parsed))
    return "has no valid location";
  return has_right_location(node) ? NULL : "has a location that does not follow from its operands";
}

static const char *own_scope_fault(const struct graph *graph, const struct node *node) {
  const struct scope *own = node->own;
  if ((own != NULL) != (node->op == OP_STATE || is_group(node)))
    return own ? "has a scope of its own, but is no state, scan or loop" : "lacks a scope of its own";
  if (!own)
    return NULL;
  if (own->depth != (own->parent ? own->parent->depth + 1 : 0) || own->depth >= MAX_SCOPE_DEPTH)
    return "has a scope at the wrong depth";
  if (own->number > graph->last_scope)
    return "has a scope whose number is still free";
  if (is_group(node) && own->is_scan != (node->op == OP_SCAN))
    return "has the wrong kind of scope";
  for (int n = 0; is_group(node) && n < state_count(node); n++)
    if (node->args[n]->op != OP_STATE || node->args[n]->own != own || node->args[n]->member != n)
      return "does not begin with its own states, in order";
  return NULL;
}

// Whether `inner` is `outer` or is nested in it. A NULL scope stands for the whole kernel.
static bool is_within(const struct scope *inner, const struct scope *outer) {
  while (inner && inner != outer)
    inner = inner->parent;
  return inner == outer;
}

// The scope in which the node's nth operand must be known. An initial value and a count are needed before the first
// turn, so outside the scan or the loop.
static const struct scope *scope_of_use(const struct node *node, int n) {
  if (!node->own)
    return node->scope;
  return is_group(node) && n < 2 * state_count(node) ? node->own : node->own->parent;
}

static const char *dependence_fault(const struct node *node) {
  struct node derived = *node;
  derive_dependence(&derived);
  if (derived.scope != node->scope || derived.carried != node->carried || derived.mixed != node->mixed ||
      derived.has_heights != node->has_heights || derived.needs_column != node->needs_column ||
      derived.dimensions != node->dimensions)
    return "has changed since it was added";
  for (int n = 0; n < node->arg_count; n++)
    if (!is_within(scope_of_use(node, n), node->args[n]->scope))
      return "uses a value outside its scan or loop";
  if (is_scanned(node->op == OP_AT ? indexed_by(node) : node) && reading_along(node, AXIS_Z) != READS_OWN_POINT)
    return "reads other levels of what a scan carries";
  if (node->scope && node->op == OP_SHIFT && node->axis != AXIS_Z)
    return "reads other columns of what a scan or a loop carries";
  return NULL;
}

static const char *node_fault(const struct graph *graph, int id) {
  const struct node *node = graph->nodes.items[id];
  const char *fault = node->id == id ? operands_fault(graph, node) : "has an id that is not its index";
  fault = fault ? fault : details_fault(graph, node);
  fault = fault ? fault : own_scope_fault(graph, node);
  fault = fault ? fault : type_fault(node);
  fault = fault ? fault : location_fault(node);
  return fault ? fault : dependence_fault(node);
}

static const char *output_fault(const struct graph *graph, const struct output *output) {
  if (!is_in_graph(graph, output->node))
    return "is not in the graph";
  if (is_group(output->node) || output->node->type != TYPE_REAL)
    return "is not a real";
  return output->node->scope ? "depends on a state" : NULL;
}

static const char *at_node(struct arena *arena, const struct node *node, const char *fault) {
  return arena_printf(arena, "a node %s: %s", fault, dump_node(arena, node));
}

// Finds the faults that only a node's readers show: a node that is unused, or a state that is not in exactly one group.
static const char *use_fault(struct arena *arena, const struct graph *graph) {
  struct arena scratch = {0};
  struct use {
    bool is_read;
    int groups; // how many scans and loops have the node as a state
  } *uses = NEW(&scratch, struct use, graph->nodes.count);
  for (int n = 0; n < graph->output_count; n++)
    uses[graph->outputs[n].node->id].is_read = true;
  const char *fault = NULL;
  for (int id = graph->nodes.count - 1; id >= 0 && !fault; id--) {
    const struct node *node = graph->nodes.items[id];
    if (!uses[id].is_read)
      fault = at_node(arena, node, "is not used");
    else if (node->op == OP_STATE && uses[id].groups != 1)
      fault = at_node(arena, node, "is not the state of exactly one scan or loop");
    for (int n = 0; n < node->arg_count; n++) {
      uses[node->args[n]->id].is_read = true;
      uses[node->args[n]->id].groups += is_group(node) && n < state_count(node);
    }
  }
  arena_release(&scratch);
  return fault;
}

const char *graph_fault(struct arena *arena, const struct graph *graph) {
  for (int id = 0; id < graph->nodes.count; id++) {
    const char *fault = node_fault(graph, id);
    if (fault)
      return at_node(arena, graph->nodes.items[id], fault);
  }
  for (int n = 0; n < graph->output_count; n++) {
    const char *fault = output_fault(graph, &graph->outputs[n]);
    if (fault)
      return arena_printf(arena, "the output '%s' %s", graph->outputs[n].name, fault);
  }
  return graph->output_count ? use_fault(arena, graph) : "there are no outputs";
}

bool check_graph(struct context *context, const struct graph *graph, const char *kernel, const char *pass) {
  const char *fault = graph_fault(&context->arena, graph);
  return !fault || report_bug(context, "in the kernel '%s' after %s, %s", kernel, pass, fault);
}
