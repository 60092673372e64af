// The calls that instrument.c adds to a script to catch mistakes.
#include "script/state.h"

int hook_truth(lua_State *L) {
  lua_settop(L, 1);
  const struct handle *handle = to_handle(L, 1);
  if (!handle || !is_test(handle->node))
    return 1;
  if (handle->node->op != OP_CONSTANT)
    fail(L,
         "choose point by point with where(test, a, b), and combine tests with &, | and ~; to pick one of two tests by "
         "a Lua value, use if",
         "a test differs from point to point, so Lua's own if, while, and, or and not cannot use it");
  lua_pushboolean(L, handle->node->constant != 0);
  return 1;
}

// An expression made on this very line is no other Lua value, so comparing it can only have been meant for its points.
static bool is_just_made(lua_State *L, const struct node *node) {
  return node->id == state_of(L)->graph.nodes.count - 1 && node->arg_count > 0 && !is_variable(node->label) &&
         node->site->places[0].line == current_site(L)->places[0].line;
}

int hook_equal(lua_State *L) {
  lua_settop(L, 2);
  const struct handle *a = to_handle(L, 1), *b = to_handle(L, 2);
  const bool with_number = (a && lua_type(L, 2) == LUA_TNUMBER) || (b && lua_type(L, 1) == LUA_TNUMBER);
  const bool just_made = a && b && a != b && (is_just_made(L, a->node) || is_just_made(L, b->node));
  if (with_number || just_made)
    fail(L, "write eq(a, b) or ne(a, b), as in where(eq(q, 0), a, b)", "Lua's == and ~= cannot compare point by point");
  lua_pushboolean(L, lua_compare(L, 1, 2, LUA_OPEQ));
  return 1;
}

int hook_output(lua_State *L) {
  lua_settop(L, 2);
  if (lua_isnil(L, 2))
    report_warning(state_of(L)->context, current_site(L), "check the spelling, and that a helper returns its result",
                   "the output '%s' is nil, so the kernel leaves it out", luaL_checkstring(L, 1));
  return 1;
}

int hook_run(lua_State *L) {
  const struct source *source = lua_touserdata(L, lua_upvalueindex(1));
  const lua_Integer number = luaL_checkinteger(L, 1);
  if (!source || number < 0 || number >= source->outline->statements.count)
    return 0;
  struct lua_statement *statement = &source->outline->statements.items[number];
  statement->is_unrun = false;
  struct top_statement *running = &state_of(L)->running;
  if (statement->parent < 0)
    *running = (struct top_statement){source, (int)number};
  else if (statement->has_effect)
    running->source->outline->statements.items[running->number].had_effects = true;
  return 0;
}
