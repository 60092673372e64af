// What the names in a user's file hold. The registry has each local's latest value, under the token that declares it.
#include "script/state.h"

void note_local(lua_State *L, const struct source *source, lua_Integer declaration, int index) {
  if (!source->outline || declaration <= 0 || declaration >= source->outline->tokens.count)
    return;
  lua_pushvalue(L, index);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &source->outline->tokens.items[declaration]);
}

int push_path(lua_State *L, const struct source *source, struct run path) {
  const struct token *tokens = source->outline->tokens.items;
  const int declaration = tokens[path.first].declaration;
  int type = declaration ? lua_rawgetp(L, LUA_REGISTRYINDEX, &tokens[declaration])
                         : lua_getfield(L, LUA_REGISTRYINDEX, USER_GLOBALS);
  for (int n = path.first + (declaration ? 2 : 0); n <= path.last; n += 2) {
    if (type != LUA_TTABLE) {
      lua_pop(L, 1);
      lua_pushnil(L);
      return LUA_TNIL;
    }
    lua_pushlstring(L, tokens[n].start, (size_t)tokens[n].length);
    type = lua_rawget(L, -2);
    lua_remove(L, -2);
  }
  return type;
}

const char *suggest_member(lua_State *L, struct place place, const char *member) {
  struct state *state = state_of(L);
  const struct tokens tokens = place.source->outline->tokens;
  for (int at = (int)(first_on_line(tokens, place.line) - tokens.items);
       at < tokens.count - 1 && tokens.items[at].line == place.line; at++) {
    int first = at;
    while (first >= 2 && token_is(&tokens.items[first - 1], "."))
      first -= 2;
    if (first == at || tokens.items[at].length != (int)strlen(member) || !starts_with(tokens.items[at].start, member))
      continue;
    if (push_path(L, place.source, (struct run){first, at - 2}) != LUA_TTABLE) {
      lua_pop(L, 1);
      continue;
    }
    struct strings names = {0};
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      if (lua_type(L, -2) == LUA_TSTRING)
        PUSH(state->arena, &names, keep_string(state, lua_tostring(L, -2)));
    const char *fallback = NULL;
    if (to_dimension(L, -1))
      fallback = "a dimension n has index, size, sum, min and max: a mean is n.sum(f) / n.size, and a neighbour is "
                 "at(f, { [n] = n.index + 1 })";
    else if (has_string(names, "shift") && has_word("sum min max", member))
      fallback =
          arena_printf(state->arena, "write column_%s(f) along z, or domain_%s(f) over the grid", member, member);
    lua_pop(L, 1);
    return did_you_mean(state->arena, member, names, fallback);
  }
  return NULL;
}
