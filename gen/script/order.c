// Orders the keys of a Lua table in the same way on every run, which Lua's own `next` does not. Numbers come first,
// then strings, booleans and expressions, and last tables and functions. Expressions, tables and functions are in the
// order in which they were made.
#include "script/state.h"

#include <stdlib.h>

struct key {
  int kind, place; // `place` is the key's position in the order that Lua gave
  double number;
  lua_Integer whole; // distinguishes integers that round to the same double
  const char *text;
  size_t length;
};

struct birth *birth_of(struct state *state, const void *address) {
  struct birth **birth = (struct birth **)map_at_pointer(&state->births, address);
  return *birth = *birth ? *birth : NEW(state->arena, struct birth, 1);
}

void note_birth(struct state *state, const void *address, int type) {
  if (type != LUA_TTABLE && type != LUA_TFUNCTION)
    return;
  struct birth *birth = birth_of(state, address);
  birth->order = ++state->birth_count;
  birth->is_labelled = false;
}

// It is not known when coroutines and C functions were made, so they compare equal.
static struct key describe_key(lua_State *L, int index) {
  struct key key = {0};
  const int type = lua_type(L, index);
  const struct handle *handle = type == LUA_TUSERDATA ? to_handle(L, index) : NULL;
  if (type == LUA_TNUMBER) {
    key.number = lua_tonumber(L, index);
    key.whole = lua_tointeger(L, index);
  } else if (type == LUA_TSTRING) {
    key.kind = 1;
    key.text = lua_tolstring(L, index, &key.length);
  } else if (type == LUA_TBOOLEAN || handle) {
    key.kind = handle ? 3 : 2;
    key.number = handle ? handle->node->id : lua_toboolean(L, index);
  } else {
    key.kind = 4;
    key.whole = birth_of(state_of(L), lua_topointer(L, index))->order;
  }
  return key;
}

static int compare_keys(const void *first, const void *second) {
  const struct key *a = first, *b = second;
  if (a->kind != b->kind)
    return a->kind - b->kind;
  if (!a->text || !b->text)
    return a->number != b->number ? (a->number > b->number ? 1 : -1) : (a->whole > b->whole) - (a->whole < b->whole);
  const int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
  return order ? order : (a->length > b->length) - (a->length < b->length);
}

// first_key(t) returns the least key of the table.
static int first_key(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  lua_pushnil(L);
  struct key least = {0};
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
    const struct key key = describe_key(L, 3);
    if (lua_isnil(L, 2) || compare_keys(&key, &least) < 0) {
      least = key;
      lua_copy(L, 3, 2);
    }
  }
  return 1;
}

// sort_keys(list) returns a new, sorted list.
static int sort_keys(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const int count = (int)lua_rawlen(L, 1);
  struct key *keys = lua_newuserdatauv(L, (size_t)count * sizeof *keys, 0);
  for (int n = 0; n < count; n++) {
    lua_rawgeti(L, 1, n + 1);
    keys[n] = describe_key(L, -1);
    keys[n].place = n + 1;
    lua_pop(L, 1);
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  lua_createtable(L, count, 0);
  for (int n = 0; n < count; n++) {
    if (n > 0 && compare_keys(&keys[n - 1], &keys[n]) == 0)
      fail(L, "keep them in a list, and use ipairs",
           "keys that are coroutines or built-in functions have no repeatable order");
    lua_rawgeti(L, 1, keys[n].place);
    lua_rawseti(L, -2, n + 1);
  }
  return 1;
}

void open_order(lua_State *L) {
  static const luaL_Reg functions[] = {{"first_key", first_key}, {"sort_keys", sort_keys}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
