// The primitives of jvp and vjp, which work on flat lists. derivatives.lua maps those to and from the user's tables.
#include "graph/derivation.h"
#include "script/state.h"

// Building in the script's graph

struct builder open_builder(lua_State *L) {
  struct state *state = state_of(L);
  struct builder builder = start_graph(state->arena, &state->graph);
  builder.graph = state->graph;
  builder.graph.dimensions = state->script->dimensions.items;
  builder.merges = builder.derives = true;
  builder.site = current_site(L), builder.birth = state->graph.nodes.count;
  return builder;
}

static void check_crossing(lua_State *L, const struct node *node, const char *what) {
  const struct node *value = indexed_by(node);
  FOR_EACH_DIMENSION (number, crossed_dimensions(node, node->arg_count - 1)) {
    const struct dimension *dimension = state_of(L)->script->dimensions.items[number];
    if ((value->carried_along & set_of(dimension)) && !value->scope->is_open)
      fail(L, "index the value outside the loop, or wrap it in frozen()",
           "%s would have to read the states of its loop at other indices of '%s'", what, dimension->name);
    note_coupling(L, value, dimension, what);
    if (is_indexing(node))
      check_index(L, value, dimension, node->args[place_among(node->over, number)]);
  }
}

static void check_derived(lua_State *L, const struct node *node, const char *what) {
  check_limits(L, node);
  if (!node->arg_count)
    return;
  check_crossing(L, node, what);
  const struct node *read = node->op == OP_AT ? indexed_by(node) : node;
  if (is_scanned(read) && reading_along(node, AXIS_Z) != READS_OWN_POINT)
    fail(L, "call it outside the scan; give each state of a loop in a step the levels of the others, with broadcast",
         "%s needs other levels of a value that a scan carries, which the step has at one level only", what);
  if (node->scope && node->op == OP_SHIFT && node->axis != AXIS_Z)
    fail(L, "call it outside the loop, and give all states of a scan or a loop the same x and y with broadcast",
         "%s needs other columns of a value that a scan or a loop carries", what);
}

void close_builder(lua_State *L, const struct builder *builder, const char *what) {
  struct state *state = state_of(L);
  const int first = state->graph.nodes.count;
  state->graph = builder->graph;
  for (int id = first; id < builder->graph.nodes.count; id++)
    check_derived(L, builder->graph.nodes.items[id], what);
}

struct handle *push_derived(lua_State *L, struct node *value) {
  push_node(
      L, add_node(L, (struct node){.op = OP_BROADCAST, .location = value->location, .arg_count = 1, .args = &value}));
  return to_handle(L, -1);
}

// Tangents and adjoints

// The nth entry of a Lua list, counting from 0.
static struct handle entry(lua_State *L, int list, int n) {
  lua_rawgeti(L, list, n + 1);
  const struct handle *given = to_handle(L, -1);
  const struct handle handle =
      given ? *given
            : (struct handle){.node = lua_toboolean(L, -1) ? check_node(L, lua_gettop(L), "a value") : NULL,
                              .kept = NOWHERE};
  lua_pop(L, 1);
  return handle;
}

// `changes` is the stack index of the list of their tangents or cotangents, or 0 if there is none.
static struct operands read_operands(lua_State *L, int list, int changes) {
  struct operands operands = {0};
  for (int n = 0; n < (int)lua_rawlen(L, list); n++) {
    const struct handle own = entry(L, list, n), change = changes ? entry(L, changes, n) : (struct handle){0};
    check_in_scope(L, own.node, "what is differentiated");
    const bool is_zero = change.node && equals_number(change.node, 0);
    PUSH(state_of(L)->arena, &operands,
         (struct operand){own.node, is_zero ? NULL : change.node, own.interior || change.interior, false});
  }
  return operands;
}

static void warn_of_approximations(lua_State *L, struct derivation *derivation) {
  for (int n = 0; n < derivation->nodes.count; n++) {
    const struct node *node = derivation->nodes.items[n];
    if (node->is_approximate && is_active(derivation, node))
      report_warning(derivation->context, current_site(L),
                     "for an exact derivative, take a step whose function has neither",
                     "this derivative is approximate, because the function of %s uses frozen or linearized_as",
                     describe_place(derivation, "implicit_step", node));
  }
}

// The Lua arguments are three lists: the ys, the xs, and the tangents of the xs or the cotangents of the ys. An entry
// of false means none.
static struct derivation derive(lua_State *L, bool is_adjoint) {
  struct state *state = state_of(L);
  struct derivation derivation = {.context = state->context, .scope = state->scope, .is_adjoint = is_adjoint};
  derivation.ys = read_operands(L, 1, is_adjoint ? 3 : 0);
  derivation.xs = read_operands(L, 2, is_adjoint ? 0 : 3);
  struct builder builder = open_builder(L);
  struct arena scratch = {0};
  builder.merged.arena = derivation.scratch = &scratch;
  derivation.builder = &builder;
  hold_watchdog(true);
  (is_adjoint ? derive_cotangents : derive_tangents)(&derivation);
  warn_of_approximations(L, &derivation);
  arena_release(&scratch);
  hold_watchdog(false);
  if (derivation.refusal)
    fail(L, derivation.fix, "%s", derivation.refusal);
  close_builder(L, &builder, is_adjoint ? "vjp" : "jvp");
  return (struct derivation){.ys = derivation.ys, .xs = derivation.xs};
}

static void push_reached(lua_State *L, struct operands xs) {
  lua_createtable(L, xs.count, 0);
  for (int n = 0; n < xs.count; n++) {
    lua_pushboolean(L, xs.items[n].is_reached);
    lua_rawseti(L, -2, n + 1);
  }
}

// jvp(ys, xs, dxs) returns the list of tangents, and a list that says for each x whether any y depends on it. The
// tangent of an interior(), a stored() or a domain sum is of the same kind.
static int jvp(lua_State *L) {
  const struct derivation derivation = derive(L, false);
  lua_createtable(L, derivation.ys.count, 0);
  for (int n = 0; n < derivation.ys.count; n++) {
    struct handle handle = entry(L, 1, n), *result = push_derived(L, derivation.ys.items[n].change);
    handle.node = result->node;
    *result = handle;
    lua_rawseti(L, -2, n + 1);
  }
  push_reached(L, derivation.xs);
  return 2;
}

// Whether a value at that location has x or y where the node does not.
static bool is_wider(struct location location, const struct node *node) {
  return (location.on[AXIS_X] != '-' && !has_axis(node, AXIS_X)) ||
         (location.on[AXIS_Y] != '-' && !has_axis(node, AXIS_Y));
}

// Whether heights that are a field would give y an axis that x lacks. The cotangent of x would then need a sum along
// that axis.
static bool widens_with_heights(const struct operand *y, const struct operand *x) {
  return y->change && y->node->has_heights && x->is_reached && !x->node->has_heights &&
         ((!has_axis(y->node, AXIS_X) && !has_axis(x->node, AXIS_X)) ||
          (!has_axis(y->node, AXIS_Y) && !has_axis(x->node, AXIS_Y)));
}

// vjp(ys, xs, y_bars) returns the list of cotangents, and the same second list as jvp. A cotangent is a domain sum
// whenever the ys would make it one, even if it is 0.
static int vjp(lua_State *L) {
  const struct derivation derivation = derive(L, true);
  lua_createtable(L, derivation.xs.count, 0);
  for (int n = 0; n < derivation.xs.count; n++) {
    const struct operand *x = &derivation.xs.items[n];
    bool is_total = is_wider(x->change->location, x->node);
    for (int y = 0; y < derivation.ys.count; y++)
      is_total |= is_wider(derivation.ys.items[y].node->location, x->node);
    if (is_total && x->change->scope)
      fail(L, "give x all the axes of y; if it is a state, start it from a value that has them, with broadcast",
           "this vjp by a value at \"%s\" is a sum over the domain, which cannot depend on a state",
           x->node->location.on);
    struct handle *result = push_derived(L, x->change);
    for (int y = 0; y < derivation.ys.count; y++)
      result->node->shares_heights |= widens_with_heights(&derivation.ys.items[y], x);
    result->total = is_total ? TOTAL_SUM : TOTAL_NONE;
    result->kept = is_total ? x->node->location : NOWHERE;
    lua_rawseti(L, -2, n + 1);
  }
  push_reached(L, derivation.xs);
  return 2;
}

// output_kind(value), for the Lua library, says what makes a value fit only to be an output. It returns whether the
// value is an interior(); its reduction over the domain, or nil; and the type of a stored(), or nil.
static int output_kind(lua_State *L) {
  const struct handle *given = to_handle(L, 1), handle = given ? *given : (struct handle){0};
  lua_pushboolean(L, handle.interior);
  lua_pushstring(L, (const char *[]){NULL, "domain_sum", "domain_min", "domain_max"}[handle.total]);
  lua_pushstring(L, handle.format ? stored_type_name(handle.format->type) : NULL);
  return 3;
}

// For the library: whether an expression is the index or the size of a dimension.
static int is_index_or_size(lua_State *L) {
  const enum op op = to_handle(L, 1)->node->op;
  lua_pushboolean(L, op == OP_ORDINAL || op == OP_SIZE);
  return 1;
}

// Operations

// Pushes a node whose operands are the Lua function's first arguments.
static int push_joined(lua_State *L, struct node node) {
  struct node *args[5];
  for (int n = 0; n < op_arity(node.op); n++)
    args[node.arg_count++] = check_node(L, n + 1, "an argument");
  node.args = args;
  node.location = check_join(L, args, node.arg_count, op_name(node.op));
  push_node(L, add_node(L, node));
  return 1;
}

static int linearized_as(lua_State *L) { return push_joined(L, (struct node){.op = OP_LINEARIZED}); }
static int defined_or(lua_State *L) { return push_joined(L, (struct node){.op = OP_DEFINED_OR}); }

// solved(x, a, b, c, d, is_dominant) is x, marked as the solution of that tridiagonal system.
static int solved(lua_State *L) {
  return push_joined(L, (struct node){.op = OP_SOLVED, .is_dominant = lua_toboolean(L, 6)});
}

void open_derivatives(lua_State *L) {
  static const luaL_Reg functions[] = {{"jvp", jvp},
                                       {"vjp", vjp},
                                       {"output_kind", output_kind},
                                       {"is_index_or_size", is_index_or_size},
                                       {"linearized_as", linearized_as},
                                       {"defined_or", defined_or},
                                       {"solved", solved},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
