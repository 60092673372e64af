// The primitives that operators are written in: shift, piecewise, broadcast, location, interior, materialize and
// operator.
#include "script/state.h"

#include <math.h>

struct location check_location(lua_State *L, int index, const char *function) {
  struct location location;
  const char *fix = "give a letter for each of x, y and z: c for centers, f for faces, - for neither, as in \"ccf\"";
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, fix, "%s needs a location, but was given %s", function, describe_value(L, index));
  if (!parse_location(lua_tostring(L, index), &location))
    fail(L, fix, "\"%s\" is not a location", lua_tostring(L, index));
  return location;
}

static enum axis check_axis(lua_State *L, int index) {
  static const char *const names[] = {"x", "y", "z", NULL};
  return (enum axis)luaL_checkoption(L, index, NULL, names);
}

// shift(axis, f, n)
static int shift(lua_State *L) {
  const enum axis axis = check_axis(L, 1);
  struct node *operand = check_node(L, 2, "argument 1 of shift");
  const char *fix = "use a whole number to stay at centers or faces, or a half, such as 1/2, to go between them";
  if (lua_type(L, 3) != LUA_TNUMBER)
    fail(L, fix, "the distance of a shift must be a plain number, but is %s", describe_value(L, 3));
  const double half_cells = 2 * lua_tonumber(L, 3);
  if (half_cells != floor(half_cells))
    fail(L, fix, "cannot shift by %g", half_cells / 2);
  if (fabs(half_cells) > 2 * MAX_REACH)
    fail(L, "use a shorter stencil", "a shift by %g is beyond the limit of %d points", half_cells / 2, MAX_REACH);
  if (half_cells != 0)
    check_not_carried(L, operand, axis, "shift");
  if (half_cells == 0 || (operand->location.on[axis] == '-' && (axis == AXIS_Z || !operand->has_heights))) {
    lua_pushvalue(L, 2);
    return 1;
  }
  push_node(L, add_node(L, (struct node){.op = OP_SHIFT,
                                         .location = shifted_location(operand->location, axis, (int)half_cells),
                                         .type = operand->type,
                                         .arg_count = 1,
                                         .args = &operand,
                                         .axis = axis,
                                         .half_cells = (int)half_cells}));
  return 1;
}

// Appends the list's pieces to the operands, and returns how many there were.
static int add_pieces(lua_State *L, int list, const char *side, struct node **args, int *count) {
  const lua_Unsigned length = lua_rawlen(L, list);
  if (length > MAX_PIECES)
    fail(L, "use where() on the level number instead", "piecewise takes at most %d points at the %s", MAX_PIECES, side);
  for (int n = 1; n <= (int)length; n++) {
    char role[48];
    snprintf(role, sizeof role, "piece %d at the %s", n, side);
    const bool keeps = lua_rawgeti(L, list, n) == LUA_TBOOLEAN && !lua_toboolean(L, -1);
    args[*count] = keeps ? args[0] : check_node(L, lua_gettop(L), role);
    if (args[(*count)++]->type != args[0]->type)
      fail(L,
           is_test(args[0]) ? "give a test, such as gt(q, 0); true holds everywhere, and eq(0, 1) nowhere"
                            : "turn the test into a number with where(test, 1, 0)",
           "piecewise is given %s, but %s is %s", is_test(args[0]) ? "a test" : "a number", role,
           is_test(args[0]) ? "a number" : "a test");
    if (keeps && n == (int)length && is_test(args[0]))
      report_warning(state_of(L)->context, current_site(L),
                     "for a test that holds nowhere, write eq(0, 1); or give shift or set_boundary a value(false)",
                     "false as %s keeps that point of the test as it is, and does not make it false", role);
    lua_pop(L, 1);
  }
  return (int)length;
}

// piecewise(axis, f, low_list, high_list [, is_quiet])
static int piecewise(lua_State *L) {
  struct node *args[1 + 2 * MAX_PIECES];
  struct node node = {.op = OP_PIECEWISE, .axis = check_axis(L, 1), .args = args, .arg_count = 1};
  luaL_checktype(L, 3, LUA_TTABLE);
  luaL_checktype(L, 4, LUA_TTABLE);
  node.is_quiet = lua_toboolean(L, 5);
  args[0] = check_node(L, 2, "argument 1 of piecewise");
  node.low_pieces = add_pieces(L, 3, side_name(node.axis, SIDE_LOW), args, &node.arg_count);
  add_pieces(L, 4, side_name(node.axis, SIDE_HIGH), args, &node.arg_count);
  if (node.arg_count == 1) {
    lua_pushvalue(L, 2);
    return 1;
  }
  node.type = args[0]->type;
  node.location = check_join(L, args, node.arg_count, "piecewise");
  if (node.location.on[node.axis] == '-') {
    state_of(L)->lacks_levels = node.axis == AXIS_Z;
    fail(L, "give it one with broadcast, as in broadcast(0, \"--f\")",
         "piecewise needs a value at centers or faces along %c, but nothing here has such a location",
         axis_letter(node.axis));
  }
  push_node(L, add_node(L, node));
  return 1;
}

static int broadcast(lua_State *L) {
  warn_of_surplus(L, "broadcast", 2, NULL);
  struct node *operand = check_node(L, 1, "argument 1 of broadcast");
  const struct location location = check_location(L, 2, "broadcast");
  if (!same_location(join_locations(operand->location, location), location))
    fail(L, "broadcast only fills in a '-'; use interp to go between centers and faces",
         "cannot broadcast a value at \"%s\" to \"%s\"", operand->location.on, location.on);
  if (same_location(operand->location, location))
    lua_pushvalue(L, 1);
  else
    push_node(
        L,
        add_node(
            L, (struct node){
                   .op = OP_BROADCAST, .location = location, .type = operand->type, .arg_count = 1, .args = &operand}));
  return 1;
}

// by_precision { f32 = a, f64 = b }
static int by_precision(lua_State *L) {
  warn_of_surplus(L, "by_precision", 1, NULL);
  if (!lua_istable(L, 1))
    fail(L, "write by_precision { f32 = 1e-6, f64 = 1e-14 }", "by_precision takes a table, but was given %s",
         describe_value(L, 1));
  struct node *args[2];
  for (int n = 0; n < 2; n++) {
    lua_getfield(L, 1, n ? "f64" : "f32");
    args[n] = check_node(L, lua_gettop(L), n ? "f64 in by_precision" : "f32 in by_precision");
  }
  if (args[0]->type != args[1]->type)
    fail(L, "turn the test into a number with where(test, 1, 0)", "by_precision mixes a test with a number");
  push_node(L, add_node(L, (struct node){.op = OP_BY_OPTION,
                                         .by = IF_SINGLE,
                                         .location = check_join(L, args, 2, "by_precision"),
                                         .type = args[0]->type,
                                         .arg_count = 2,
                                         .args = args}));
  return 1;
}

// if_option("reproducible" or "fast division", a, b), for the Lua library, is a if the kernel has that option and
// otherwise b. Both must be at one location.
static int if_option(lua_State *L) {
  static const char *const names[] = {"reproducible", "fast division", NULL};
  const enum deciding_option by = luaL_checkoption(L, 1, NULL, names) ? IF_FAST_DIVISION : IF_REPRODUCIBLE;
  struct node *args[] = {check_node(L, 2, "a choice"), check_node(L, 3, "a choice")};
  push_node(
      L, add_node(L, (struct node){
                         .op = OP_BY_OPTION, .by = by, .location = args[0]->location, .arg_count = 2, .args = args}));
  return 1;
}

static int location(lua_State *L) {
  warn_of_surplus(L, "location", 1, NULL);
  const struct handle *handle = to_handle(L, 1);
  const struct node *node = handle ? handle->node : check_node(L, 1, "the argument of location");
  lua_pushstring(L, handle && handle->total ? handle->kept.on : node->location.on);
  return 1;
}

static int interior(lua_State *L) {
  warn_of_surplus(L, "interior", 1, NULL);
  const struct handle *handle = to_handle(L, 1);
  push_node(L, handle && !handle->total ? handle->node : check_node(L, 1, "the argument of interior"));
  to_handle(L, -1)->format = handle ? handle->format : NULL;
  to_handle(L, -1)->interior = true;
  return 1;
}

// For the Lua library. The mark goes on a new node that changes no value.
static int materialize(lua_State *L) {
  struct node *value = check_node(L, 1, "the argument of materialize");
  const char *group = value->scope && value->scope->is_scan ? "a scan" : "iterate";
  if (value->scope)
    fail(L, arena_printf(state_of(L)->arena, "materialize what %s takes, or what it returns", group),
         "materialize cannot store a value that depends on the state of %s", group);
  struct node *marked =
      add_node(L, (struct node){.op = OP_BROADCAST, .location = value->location, .arg_count = 1, .args = &value});
  marked->mark = marked->site;
  push_node(L, marked);
  return 1;
}

// index(axis, location) is a field of the points' indices along the axis.
static int point_index(lua_State *L) {
  push_node(L, add_node(L, (struct node){
                               .op = OP_INDEX, .axis = check_axis(L, 1), .location = check_location(L, 2, "index")}));
  return 1;
}

// Calls the function in the second upvalue, whose name is `name`. In a tail call such as `return shift(q, 1)`, Lua
// drops the caller's line from the stack unless the called function is in C. So library functions are wrapped in the C
// functions that call this one.
static int call_named(lua_State *L, const char *name, const char *fix_for_surplus) {
  lua_Debug function;
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_getinfo(L, ">u", &function);
  if (name && !function.isvararg)
    warn_of_surplus(L, name, function.nparams, fix_for_surplus);
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static bool has_table_after_parameters(lua_State *L) {
  lua_Debug function;
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_getinfo(L, ">u", &function);
  return lua_istable(L, function.nparams + 1);
}

static int call_pinned(lua_State *L) {
  if (lua_isnil(L, lua_upvalueindex(4)) || !has_table_after_parameters(L))
    return call_named(L, lua_tostring(L, lua_upvalueindex(1)), lua_tostring(L, lua_upvalueindex(3)));
  lua_pushvalue(L, lua_upvalueindex(4));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

// pinned(function [, name [, fix [, with_table]]]), for the Lua library, wraps a function so that its errors always
// find the caller's line. If it has a name, surplus arguments draw a warning with that fix. If the first surplus
// argument is a table, `with_table` is called instead.
static int make_pinned(lua_State *L) {
  lua_settop(L, 4);
  lua_pushvalue(L, 2);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 3);
  lua_pushvalue(L, 4);
  lua_pushcclosure(L, call_pinned, 4);
  return 1;
}

int call_operator(lua_State *L) {
  const struct operator_info *op = lua_touserdata(L, lua_upvalueindex(1));
  const struct operator_call call = begin_operator(L, op->name);
  call_named(L, op->name, NULL);
  end_operator(L, call);
  return lua_gettop(L);
}

// operator(name, function [, advice])
static int make_operator(lua_State *L) {
  warn_of_surplus(L, "operator", 3, NULL);
  struct state *state = state_of(L);
  if (lua_type(L, 1) != LUA_TSTRING || !lua_isfunction(L, 2))
    fail(L, "write operator(\"name\", function(q) ... end)", "operator takes a name and a function");
  const struct operator_info op = {keep_string(state, lua_tostring(L, 1)),
                                   lua_isnoneornil(L, 3) ? NULL : keep_string(state, luaL_checkstring(L, 3)), NULL};
  lua_pushlightuserdata(L, arena_copy(state->arena, &op, sizeof op));
  lua_pushvalue(L, 2);
  lua_pushcclosure(L, call_operator, 2);
  return 1;
}

// For the library: note_operator(operator, sentences)
static int note_operator(lua_State *L) {
  const char *note = keep_string(state_of(L), luaL_checkstring(L, 2));
  luaL_argcheck(L, lua_tocfunction(L, 1) == call_operator, 1, "not an operator");
  lua_getupvalue(L, 1, 1);
  ((struct operator_info *)lua_touserdata(L, -1))->note = note;
  return 0;
}

void open_stencils(lua_State *L) {
  static const luaL_Reg functions[] = {{"shift", shift},
                                       {"piecewise", piecewise},
                                       {"broadcast", broadcast},
                                       {"by_precision", by_precision},
                                       {"location", location},
                                       {"interior", interior},
                                       {"index", point_index},
                                       {"operator", make_operator},
                                       {"note_operator", note_operator},
                                       {"pinned", make_pinned},
                                       {"if_option", if_option},
                                       {"materialize", materialize},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
