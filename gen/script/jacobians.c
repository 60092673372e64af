// The primitives of Jacobians, which implicit.lua joins with a tangent.
#include "graph/bands.h"
#include "graph/derivation.h"
#include "script/state.h"

// seed(x) is a perturbation of 1 at every point of x. jvp treats it as it does any other field.
static int seed(lua_State *L) {
  const struct node *x = check_node(L, 1, "x");
  lua_pushinteger(L, 1);
  struct node *one = check_node(L, lua_gettop(L), "1");
  push_node(
      L, add_node(
             L, (struct node){
                    .op = OP_BROADCAST, .location = x->location, .over = x->dimensions, .arg_count = 1, .args = &one}));
  return 1;
}

static struct handle *handle_in(lua_State *L, int list, int n) {
  lua_rawgeti(L, list, n + 1);
  struct handle *handle = to_handle(L, -1);
  lua_pop(L, 1);
  return handle;
}

// Pushes a list that says, for each row, whether the row is held at the bottom and at the top.
static void push_holds(lua_State *L, const struct bands *found, int count) {
  lua_createtable(L, count, 0);
  for (int row = 0; row < count; row++) {
    lua_createtable(L, 2, 0);
    for (enum side side = SIDE_LOW; side <= SIDE_HIGH; side++) {
      lua_pushboolean(L, found->is_held[row][side]);
      lua_rawseti(L, -2, side + 1);
    }
    lua_rawseti(L, -2, row + 1);
  }
}

// bands(tangents, seed) returns a table of bands for each tangent, and the list from push_holds. If a tangent is not
// banded, it returns nil, that tangent's number, and the reason.
static int bands(lua_State *L) {
  const int count = (int)lua_rawlen(L, 1);
  struct node **tangents = NEW(state_of(L)->arena, struct node *, count);
  for (int row = 0; row < count; row++)
    tangents[row] = handle_in(L, 1, row)->node;
  struct builder builder = open_builder(L);
  hold_watchdog(true);
  const struct bands found = split_bands(&builder, to_handle(L, 2)->node, tangents, count);
  hold_watchdog(false);
  if (found.obstacle) {
    lua_pushnil(L);
    lua_pushinteger(L, found.obstructed_row + 1);
    lua_pushfstring(L, "%s, in %s", found.obstacle_kind,
                    describe_place(&(struct derivation){.builder = &builder}, "the formula", found.obstacle));
    return 3;
  }
  close_builder(L, &builder, "jacobian");
  lua_createtable(L, count, 0);
  for (int row = 0, n = 0; row < count; row++) {
    lua_newtable(L);
    for (; n < found.list.count && found.list.items[n].row == row; n++) {
      lua_pushnumber(L, found.list.items[n].half_cells / 2.0);
      push_derived(L, found.list.items[n].entry)->interior = handle_in(L, 1, row)->interior;
      lua_rawset(L, -3);
    }
    lua_rawseti(L, -2, row + 1);
  }
  push_holds(L, &found, count);
  return 2;
}

// step_result(value, start) returns the value. If the script has used linearized_as since it made `start`, a derivative
// of the value will draw a warning.
static int step_result(lua_State *L) {
  const struct graph *graph = &state_of(L)->graph;
  struct node *result = push_derived(L, check_node(L, 1, "a result"))->node;
  for (int id = to_handle(L, 2)->node->id; id < result->id && !result->is_approximate; id++)
    result->is_approximate = graph->nodes.items[id]->op == OP_LINEARIZED;
  return 1;
}

void open_jacobians(lua_State *L) {
  static const luaL_Reg functions[] = {{"seed", seed}, {"bands", bands}, {"step_result", step_result}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
