// The calls that instrument.c adds to a script, to catch mistakes and to see which statements run.
//
// A call of C takes far longer than a test in Lua. So the script skips a call that would tell us nothing, by testing
// three variables. `follows` is is_followed, and `top` is the top-level statement that is running. `ran[n]` is the one
// that was running when statement n of the file last called `run`. That stays nil within a function or a loop
// for as long as the script is followed, so that the same test can guard `enter` and `turn`.
#include "script/state.h"

// All files share `follows` and `top`, which are the upvalues of this function in the registry.
#define SHARED "tendril.shared"
enum { FOLLOWS = 1, TOP };

static void set_shared(lua_State *L, int upvalue) {
  lua_getfield(L, LUA_REGISTRYINDEX, SHARED);
  lua_insert(L, -2);
  lua_setupvalue(L, -2, upvalue);
  lua_pop(L, 1);
}

// truth(value) stands for every value that Lua tests.
static int hook_truth(lua_State *L) {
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

// equal(a, b) stands for a == b.
static int hook_equal(lua_State *L) {
  lua_settop(L, 2);
  const struct handle *a = to_handle(L, 1), *b = to_handle(L, 2);
  const bool with_number = (a && lua_type(L, 2) == LUA_TNUMBER) || (b && lua_type(L, 1) == LUA_TNUMBER);
  const bool just_made = a && b && a != b && (is_just_made(L, a->node) || is_just_made(L, b->node));
  if (with_number || just_made)
    fail(L, "write eq(a, b) or ne(a, b), as in where(eq(q, 0), a, b)", "Lua's == and ~= cannot compare point by point");
  lua_pushboolean(L, lua_compare(L, 1, 2, LUA_OPEQ));
  return 1;
}

// output("name", value) stands for an output of a kernel.
static int hook_output(lua_State *L) {
  lua_settop(L, 2);
  if (lua_isnil(L, 2))
    report_warning(state_of(L)->context, current_site(L), "check the spelling, and that a helper returns its result",
                   "the output '%s' is nil, so the kernel leaves it out", luaL_checkstring(L, 1));
  return 1;
}

const struct top_statement *running_statement(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, SHARED);
  lua_getupvalue(L, -1, TOP);
  const struct top_statement *running = lua_touserdata(L, -1);
  lua_pop(L, 2);
  return running;
}

void set_running_statement(lua_State *L, const struct top_statement *statement) {
  lua_pushlightuserdata(L, (void *)statement);
  set_shared(L, TOP);
}

// run(number) starts a statement. Its second upvalue is `ran`.
static int hook_run(lua_State *L) {
  const struct source *source = source_of_hook(L);
  const lua_Integer number = luaL_checkinteger(L, 1);
  if (!source || number < 0 || number >= source->outline->statements.count)
    return 0;
  struct lua_statement *statement = &source->outline->statements.items[number];
  const struct top_statement own = {source, (int)number};
  const struct top_statement *top =
      statement->parent < 0 ? arena_copy(state_of(L)->arena, &own, sizeof own) : running_statement(L);
  statement->is_unrun = false;
  if (statement->parent >= 0 && statement->has_effect)
    top->source->outline->statements.items[top->number].had_effects = true;
  if (statement->parent >= 0 && is_followed(L))
    return 0;
  lua_pushlightuserdata(L, (void *)top);
  lua_rawseti(L, lua_upvalueindex(2), number);
  return 0;
}

void bind_hooks(lua_State *L, const struct source *source) {
  static const lua_CFunction hooks[] = {hook_truth, hook_equal,  hook_output, hook_name, hook_entry,
                                        hook_enter, hook_result, hook_turn,   hook_run};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_createtable(L, source && !source->is_library ? source->outline->statements.count : 0, 0);
  const int ran = lua_gettop(L);
  for (int n = 0; n < COUNT_OF(hooks); n++) {
    lua_pushlightuserdata(L, (void *)source);
    lua_pushvalue(L, ran);
    lua_pushcclosure(L, hooks[n], 2);
  }
  lua_call(L, 1 + COUNT_OF(hooks), 1);
  lua_getfield(L, LUA_REGISTRYINDEX, SHARED);
  const char *name;
  for (int n = 1; (name = lua_getupvalue(L, -2, n)); n++) {
    lua_pop(L, 1);
    if (has_word("__tendril_follows __tendril_top", name))
      lua_upvaluejoin(L, -2, n, -1, equal(name, "__tendril_top") ? TOP : FOLLOWS);
  }
  lua_pop(L, 1);
}

void stop_following(lua_State *L) {
  lua_pushboolean(L, false);
  set_shared(L, FOLLOWS);
}

void open_hooks(lua_State *L) {
  compile_text(L, "local follows, top = true, nil return function() return follows, top end", "=?", "");
  lua_call(L, 0, 1);
  lua_setfield(L, LUA_REGISTRYINDEX, SHARED);
}
