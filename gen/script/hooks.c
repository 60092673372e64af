// The calls that instrument.c adds to a script.
#include "script/state.h"

int hook_truth(lua_State *L) {
  lua_settop(L, 1);
  const struct handle *handle = to_handle(L, 1);
  if (!handle || !handle->node->is_test)
    return 1;
  if (handle->node->op != OP_CONSTANT)
    fail(L,
         "choose point by point with where(test, a, b), and combine tests with &, | and ~; to pick one of two tests by "
         "a Lua value, use if",
         "a test differs from point to point, so Lua's own if, while, and, or and not cannot use it");
  lua_pushboolean(L, handle->node->constant != 0);
  return 1;
}

int hook_equal(lua_State *L) {
  lua_settop(L, 2);
  if ((to_handle(L, 1) && lua_type(L, 2) == LUA_TNUMBER) || (to_handle(L, 2) && lua_type(L, 1) == LUA_TNUMBER))
    fail(L, "write eq(a, b) or ne(a, b), as in where(eq(q, 0), a, b)",
         "Lua's == and ~= cannot compare an expression with a number point by point");
  lua_pushboolean(L, lua_compare(L, 1, 2, LUA_OPEQ));
  return 1;
}

// A name from further out beats one from inside a helper, and any of the user's beats the library's.
int hook_name(lua_State *L) {
  const struct handle *handle = to_handle(L, 2);
  lua_Debug frame;
  if (!handle || !lua_getstack(L, 1, &frame) || !lua_getinfo(L, "S", &frame))
    return 0;
  struct state *state = state_of(L);
  const struct source *source = map_find_name(&state->sources, frame.source);
  int depth = 2;
  while (depth < OPERATOR_RANK - 1 && lua_getstack(L, depth, &frame))
    depth++;
  struct label label = {luaL_checkstring(L, 1), source && source->is_library ? LIBRARY_RANK + depth : depth};
  if (label_beats(label, handle->node->label)) {
    label.text = keep_string(state, label.text);
    handle->node->label = label;
  }
  return 0;
}
