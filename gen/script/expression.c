// Expressions as Lua values, and the pointwise operations on them.
#include "script/state.h"

#include <math.h>
#include <stdlib.h>

#define EXPRESSION "tendril expression" // the metatable's name, which Lua's own messages use for the type

enum { GREATEST_EXPANDED_POWER = 8 };

struct handle *to_handle(lua_State *L, int index) {
  return luaL_testudata(L, index, EXPRESSION);
}

void push_node(lua_State *L, struct node *node) {
  *(struct handle *)lua_newuserdatauv(L, sizeof(struct handle), 0) = (struct handle){.node = node, .kept = NOWHERE};
  luaL_setmetatable(L, EXPRESSION);
}

void check_limits(lua_State *L, const struct node *node) {
  if (node->id >= MAX_NODES)
    fail(L, "look for a loop without end, or keep a repeated expression in a local",
         "the script has built more than the limit of %d operations", MAX_NODES);
  if (count_of(node->dimensions) > TD_MAX_RANK && !is_group(node))
    fail(L, "reduce or index some of them first", "this value would have the dimensions %s, but the limit is %d",
         describe_dimensions(L, node->dimensions), TD_MAX_RANK);
}

struct node *add_node(lua_State *L, struct node node) {
  struct state *state = state_of(L);
  node.birth = state->graph.nodes.count;
  node.origins = NULL;
  node.site = node.op == OP_CONSTANT ? NULL : current_site(L);
  struct node *added = graph_add(state->arena, &state->graph, &node);
  check_limits(L, added);
  note_origin(state, added);
  return added;
}

static struct node *add_constant(lua_State *L, double value, enum type type) {
  return add_node(L, (struct node){.op = OP_CONSTANT, .location = NOWHERE, .constant = value, .type = type});
}

static bool is_number(lua_State *L, int index) { return lua_type(L, index) == LUA_TNUMBER; }

struct node *check_node(lua_State *L, int index, const char *role) {
  if (is_number(L, index))
    return add_node(L, (struct node){.op = OP_CONSTANT,
                                     .location = NOWHERE,
                                     .constant = lua_tonumber(L, index),
                                     .spelling = find_spelling(L, lua_tonumber(L, index))});
  const struct handle *handle = to_handle(L, index);
  if (!handle)
    fail(L,
         lua_isnoneornil(L, index) ? "check the spelling, and that the value is set before this line"
         : to_dimension(L, index)  ? DIMENSION_AS_NUMBER_FIX
         : lua_isstring(L, index)  ? "declare a field first, as in: local q = center \"q\""
                                   : "pass a field, or an expression of fields",
         "%s must be an expression or a number, but is %s", role, describe_value(L, index));
  if (handle->interior)
    fail(L, "apply interior() last, to the whole output", "%s is an interior(), which can only be an output", role);
  if (handle->format)
    fail(L, "apply stored() last, to the whole output", "%s is a stored(), which can only be an output", role);
  if (handle->total)
    fail(L, "make it an output of one kernel, and a scalar of the next",
         "%s is a reduction over the domain, which can only be an output", role);
  check_in_scope(L, handle->node, role);
  return handle->node;
}

static const char *name_of(const struct node *node) { return node->input ? node->input->name : node->label.text; }

static const char *describe_operand(lua_State *L, const struct node *node, enum axis axis) {
  const char *name = name_of(node);
  return arena_printf(state_of(L)->arena, "a %s (%s%s\"%s\")", node->location.on[axis] == 'c' ? "center" : "face",
                      name ? name : "", name ? ", " : "", node->location.on);
}

static _Noreturn void fail_to_join(lua_State *L, const struct node *a, const struct node *b, const char *what) {
  const enum axis axis = clashing_axis(a->location, b->location);
  const char *center = name_of(a->location.on[axis] == 'c' ? a : b),
             *face = name_of(a->location.on[axis] == 'c' ? b : a);
  const char *prefix = axis == AXIS_X ? "x." : axis == AXIS_Y ? "y." : "";
  const char *fix =
      arena_printf(state_of(L)->arena, "move one of them: %sinterp(%s) is at faces, and %sinterp(%s) at centers%s",
                   prefix, center ? center : "...", prefix, face ? face : "...",
                   a->input || b->input ? "; or correct the location that a field is declared with" : "");
  const struct site *site = current_site(L);
  const bool is_library_formula = site->in_library && site->op && site->op_place == 0;
  fail(L, fix, "%s mixes %s with %s along %c", is_library_formula ? site->op->name : what, describe_operand(L, a, axis),
       describe_operand(L, b, axis), axis_letter(axis));
}

struct location check_join(lua_State *L, struct node *const *operands, int count, const char *what) {
  struct location location = NOWHERE;
  for (int n = 0; n < count; n++) {
    if (clashing_axis(location, operands[n]->location) != AXIS_COUNT)
      for (int earlier = 0; earlier < n; earlier++)
        if (clashing_axis(operands[earlier]->location, operands[n]->location) != AXIS_COUNT)
          fail_to_join(L, operands[earlier], operands[n], what);
    location = join_locations(location, operands[n]->location);
  }
  return location;
}

// The operation's name for a message: exp, or '+'.
static const char *spelled(enum op op, char buffer[16]) {
  snprintf(buffer, 16, is_identifier(op_table[op].name) ? "%s" : "'%s'", op_table[op].name);
  return buffer;
}

static struct node *add_pointwise(lua_State *L, enum op op, struct node **args, int count) {
  char name[16];
  return add_node(L, (struct node){.op = op,
                                   .location = check_join(L, args, count, spelled(op, name)),
                                   .type = op_result_type(op),
                                   .arg_count = count,
                                   .args = args});
}

static struct node *check_operand(lua_State *L, enum op op, int index, enum type type) {
  const bool wants_test = type == TYPE_TEST;
  char name[16], role[64];
  snprintf(role, sizeof role, "%s %d of %s", is_identifier(op_table[op].name) ? "argument" : "operand", index,
           spelled(op, name));
  const struct handle *handle = to_handle(L, index);
  if (wants_test && (!handle || !is_test(handle->node)))
    fail(L,
         lua_isboolean(L, index) ? "Lua's == and ~= do not compare point by point: write eq(a, b) or ne(a, b); to "
                                   "choose by a Lua value, use if"
                                 : "make a test with lt, le, gt, ge, eq, ne or isnan, as in where(gt(q, 0), a, b)",
         "%s must be a test, but is %s", role, describe_value(L, index));
  struct node *node = check_node(L, index, role);
  if (!wants_test && is_test(node))
    fail(L, "mask a value with where(test, value, 0), or turn the test into a number with where(test, 1, 0)",
         "%s must be a number, but is a test", role);
  return node;
}

// base ^ exponent by repeated squaring. The exponent must be at least 1.
static struct node *add_power(lua_State *L, struct node *base, int exponent) {
  if (exponent == 1)
    return base;
  if (exponent % 2)
    return add_pointwise(L, OP_MUL, (struct node *[]){add_power(L, base, exponent - 1), base}, 2);
  struct node *root = add_power(L, base, exponent / 2);
  return add_pointwise(L, OP_MUL, (struct node *[]){root, root}, 2);
}

static bool is_small_integer(const struct node *node) {
  return node->op == OP_CONSTANT && node->constant != 0 && fabs(node->constant) <= GREATEST_EXPANDED_POWER &&
         node->constant == floor(node->constant);
}

// Applies an operation. If all the operands are plain numbers, so is the result, which is computed in double precision
// as the rest of Lua's arithmetic is.
static struct node *apply(lua_State *L, enum op op, struct node **args, int count) {
  double values[3] = {0};
  bool all_constant = true;
  for (int n = 0; n < count; n++) {
    all_constant &= args[n]->op == OP_CONSTANT;
    values[n] = args[n]->constant;
  }
  if (all_constant)
    return add_constant(L, op_evaluate(op, false, values[0], values[1], values[2]), op_result_type(op));
  if (op != OP_POW || count != 2 || !is_small_integer(args[1]))
    return add_pointwise(L, op, args, count);
  struct node *power = add_power(L, args[0], abs((int)values[1]));
  return values[1] > 0 ? power : add_pointwise(L, OP_DIV, (struct node *[]){add_constant(L, 1, TYPE_REAL), power}, 2);
}

// floor and ceil of a number give a Lua integer, as math.floor does. So do abs, sign, min, max and where of integers.
static void push_result(lua_State *L, enum op op, struct node *node) {
  if (node->op != OP_CONSTANT || is_test(node)) {
    push_node(L, node);
    return;
  }
  bool whole = op == OP_ABS || op == OP_SIGN || op == OP_MIN || op == OP_MAX || op == OP_WHERE;
  for (int index = 1; index <= lua_gettop(L); index++)
    whole &= !is_number(L, index) || lua_isinteger(L, index);
  if ((whole || op == OP_FLOOR || op == OP_CEIL) && fabs(node->constant) <= 0x1p53)
    lua_pushinteger(L, (lua_Integer)node->constant);
  else
    lua_pushnumber(L, node->constant);
}

static bool is_test_or_table(lua_State *L, int index) {
  const struct handle *handle = to_handle(L, index);
  return handle ? is_test(handle->node) : lua_isboolean(L, index) || lua_istable(L, index);
}

static int choose_in_library(lua_State *L) {
  check_operand(L, OP_WHERE, 1, TYPE_TEST);
  require_module(L, "tendril.choice");
  lua_insert(L, 1);
  lua_call(L, 3, 1);
  return 1;
}

// The Lua function of a pointwise operation. Its upvalue is the operation.
static int call_pointwise(lua_State *L) {
  const enum op op = (enum op)lua_tointeger(L, lua_upvalueindex(1));
  const struct op_info *info = &op_table[op];
  const int arity = op_arity(op), given = is_identifier(info->name) ? lua_gettop(L) : arity;
  const bool folds = op == OP_MIN || op == OP_MAX;
  if (given < arity || (given > arity && !folds))
    fail(L,
         op == OP_WHERE  ? "write where(test, a, b)"
         : op == OP_SIGN ? "Fortran's sign(a, b) is copysign(a, b)"
                         : "see the list of functions in docs/language.md",
         "%s takes %d%s argument%s, but was given %d", info->name, arity, folds ? " or more" : "", plural(arity),
         given);
  if (op == OP_WHERE && is_test_or_table(L, 2) && is_test_or_table(L, 3))
    return choose_in_library(L);
  if (combine_totals(L, op))
    return 1;
  struct node *args[3] = {0};
  for (int n = 0; n < arity; n++)
    args[n] = check_operand(L, op, n + 1, op_operand_type(op, n));
  struct node *result = apply(L, op, args, arity);
  for (int n = arity; n < given; n++)
    result = apply(L, op, (struct node *[]){result, check_operand(L, op, n + 1, TYPE_REAL)}, 2);
  push_result(L, op, result);
  return 1;
}

// atan(y [, x]), as Lua's own.
static int call_atan(lua_State *L) {
  if (lua_gettop(L) > 2)
    fail(L, "write atan(y) or atan(y, x)", "atan takes 1 or 2 arguments, but was given %d", lua_gettop(L));
  const int count = lua_isnoneornil(L, 2) ? 1 : 2;
  const enum op op = count == 1 ? OP_ATAN : OP_ATAN2;
  struct node *args[2] = {0};
  for (int n = 0; n < count; n++)
    args[n] = check_operand(L, OP_ATAN, n + 1, TYPE_REAL);
  push_result(L, op, apply(L, op, args, count));
  return 1;
}

static int refuse_ordering(lua_State *L) {
  fail(L, "write lt(a, b), le(a, b), gt(a, b) or ge(a, b), as in where(gt(q, 0), a, b)",
       "Lua's <, <=, > and >= cannot compare expressions point by point");
}

static int refuse_floor_division(lua_State *L) { fail(L, "write floor(a / b)", "expressions have no // operator"); }

static int refuse_exclusive_or(lua_State *L) {
  fail(L, "~ goes before one test, as in a & ~b; to compare numbers, write ne(a, b)", "~ cannot join two operands");
}

static int to_string(lua_State *L) {
  const struct node *node = ((struct handle *)luaL_checkudata(L, 1, EXPRESSION))->node;
  lua_pushstring(L, name_of(node) ? name_of(node) : is_test(node) ? "test" : "expression");
  return 1;
}

// inspect(value), for the Lua library, returns the id of an expression's node, and whether it is a test. It returns
// nothing for other values.
static int inspect(lua_State *L) {
  const struct handle *handle = to_handle(L, 1);
  if (!handle)
    return 0;
  lua_pushinteger(L, handle->node->id);
  lua_pushboolean(L, is_test(handle->node));
  return 2;
}

// check_usable(value, role), for the Lua library, refuses a value that can only be an output, or that has escaped from
// its loop or scan.
static int check_usable(lua_State *L) {
  if (to_handle(L, 1))
    check_node(L, 1, luaL_checkstring(L, 2));
  return 0;
}

static void set_pointwise(lua_State *L, const char *key, enum op op) {
  lua_pushinteger(L, op);
  lua_pushcclosure(L, call_pointwise, 1);
  lua_setfield(L, -2, key);
}

void open_expressions(lua_State *L) {
  static const struct {
    const char *event;
    enum op op;
  } metamethods[] = {{"__add", OP_ADD}, {"__sub", OP_SUB},  {"__mul", OP_MUL}, {"__div", OP_DIV},  {"__pow", OP_POW},
                     {"__mod", OP_MOD}, {"__band", OP_AND}, {"__bor", OP_OR},  {"__bnot", OP_NOT}, {"__unm", OP_NEG}};
  static const luaL_Reg others[] = {{"__lt", refuse_ordering},         {"__le", refuse_ordering},
                                    {"__idiv", refuse_floor_division}, {"__bxor", refuse_exclusive_or},
                                    {"__tostring", to_string},         {NULL, NULL}};
  luaL_newmetatable(L, EXPRESSION);
  for (int n = 0; n < COUNT_OF(metamethods); n++)
    set_pointwise(L, metamethods[n].event, metamethods[n].op);
  luaL_setfuncs(L, others, 0);
  lua_pushliteral(L, EXPRESSION);
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);

  lua_newtable(L);
  for (int op = 0; op < POINTWISE_OP_COUNT; op++)
    if (is_identifier(op_table[op].name))
      set_pointwise(L, op_table[op].name, (enum op)op);
  lua_pushcfunction(L, call_atan);
  lua_setfield(L, -2, "atan");
  lua_setfield(L, -2, "pointwise");
  lua_pushcfunction(L, inspect);
  lua_setfield(L, -2, "inspect");
  lua_pushcfunction(L, check_usable);
  lua_setfield(L, -2, "check_usable");
}
