// Sets up Lua, with its limits, and runs the script in it.
#include "script/state.h"

#include <lualib.h>
#include <stdlib.h>

enum { INSTRUCTIONS_BETWEEN_CHECKS = 10000 };

// Following a call or a return does not count as the script's time. This is well above what it costs, and what is left
// over is taken back when we stop following.
static const double SECONDS_PER_EVENT = 1e-6;

static void *resize(struct state *state, void *block, size_t old_size, size_t new_size) {
  const size_t others = state->lua_bytes - (block ? old_size : 0);
  if (new_size == 0) {
    free(block);
    state->lua_bytes = others;
    return NULL;
  }
  void *resized = new_size <= ((size_t)MAX_SCRIPT_MEGABYTES << 20) - others ? realloc(block, new_size) : NULL;
  if (resized)
    state->lua_bytes = others + new_size;
  if (resized && !block) // for a new object, Lua passes its type as old_size
    note_birth(state, resized, (int)old_size);
  return resized;
}

static void *allocate(void *user, void *block, size_t old_size, size_t new_size) {
  hold_watchdog(true);
  void *resized = resize(user, block, old_size, new_size);
  hold_watchdog(false);
  return resized;
}

// Without a timer, only a count of instructions can tell us when to look at the clock.
static void set_hook(lua_State *L, lua_Hook hook) {
  const int mask = (is_followed(L) ? LUA_MASKCALL | LUA_MASKRET : 0) | (has_timer() ? 0 : LUA_MASKCOUNT);
  lua_sethook(L, hook, mask, INSTRUCTIONS_BETWEEN_CHECKS);
}

// A line such as t[i] = x spends three quarters of its time on the tests by which it skips our hooks. Other lines do
// enough work of their own to hide those tests.
static bool stores_in_table(struct place place) {
  if (!place.source->outline)
    return false;
  const struct token *token = first_on_line(place.source->outline->tokens, place.line);
  while (token->kind != TOKEN_END && token->line == place.line && !token->is_stored_in)
    token++;
  return token->is_stored_in && token->line == place.line;
}

// Once time is up, every instruction fails, so that the script cannot carry on with pcall. Noting the current site
// gives a place to out-of-memory errors, for which Lua calls no handler.
static void on_event(lua_State *L, lua_Debug *event) {
  if (event->event != LUA_HOOKCOUNT && is_followed(L)) {
    follow_call(L, event);
    extend_deadline(SECONDS_PER_EVENT);
    if (!is_followed(L))
      leave_at_most(MAX_SCRIPT_SECONDS);
    return;
  }
  let_tick(false); // setting a hook visits every frame, so deep in a recursion it could take all the time between ticks
  set_hook(L, on_event);
  let_tick(true);
  const struct site *site = current_site(L);
  if (event->event == LUA_HOOKCOUNT && has_timer() && site->count && !site->in_library &&
      stores_in_table(site->places[0]))
    excuse(0.75 / TICKS_A_SECOND);
  if (!is_late(L))
    return;
  fail(L, "look for a loop that never ends", "the script has run for more than the limit of %d seconds",
       MAX_SCRIPT_SECONDS);
}

// Writes to stderr, since stdout may carry JSON.
static int write_message(lua_State *L) {
  fputs(luaL_checkstring(L, 1), stderr);
  return 0;
}

// Opens no library that reaches files or processes: no io, os, package or debug.
static void open_libraries(lua_State *L) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},       {LUA_COLIBNAME, open_watched_coroutines},
                                       {LUA_TABLIBNAME, luaopen_table}, {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_MATHLIBNAME, luaopen_math}, {LUA_UTF8LIBNAME, luaopen_utf8}};
  for (int n = 0; n < COUNT_OF(libraries); n++) {
    luaL_requiref(L, libraries[n].name, libraries[n].func, true);
    lua_pop(L, 1);
  }
  lua_newtable(L);
  open_expressions(L);
  open_stencils(L);
  open_labels(L);
  open_columns(L);
  open_dimensions(L);
  open_derivatives(L);
  open_jacobians(L);
  open_totals(L);
  open_suggestions(L);
  open_order(L);
  open_activations(L);
  open_declarations(L);
  open_sets(L);
  lua_pushcfunction(L, write_message);
  lua_setfield(L, -2, "write_message");
  open_modules(L);
  require_module(L, "tendril.globals");
  lua_setfield(L, LUA_REGISTRYINDEX, USER_GLOBALS);
}

static int run_protected(lua_State *L) {
  const struct script_request *request = state_of(L)->request;
  open_hooks(L);
  set_hook(L, on_event);
  open_libraries(L);
  const struct source *source = load_script(L, request->path, request->text);
  lua_call(L, 0, 0);
  PUSH(state_of(L)->arena, &state_of(L)->script->sources, (struct loaded_source){source, NULL});
  add_sets(L);
  find_last_uses(state_of(L));
  return 0;
}

static bool run_lua(struct state *state) {
  lua_State *L = lua_newstate(allocate, state);
  if (!L)
    return report_failure(state->context, "cannot start Lua");
  *(struct state **)lua_getextraspace(L) = state;
  lua_pushcfunction(L, note_error);
  lua_pushcfunction(L, run_protected);
  const int result = watched_pcall(L, on_event, MAX_SCRIPT_SECONDS);
  if (result == CALL_HUNG)
    report_error(state->context, current_site(L),
                 "look for a pattern that backtracks, or a count that is far too large",
                 "the script has run for more than the limit of %d seconds", MAX_SCRIPT_SECONDS);
  else if (result == LUA_ERRMEM)
    report_error(state->context, state->latest_site, "look for a table or a string that grows without end",
                 "%s needs more than the limit of %d MB of memory", state->request->path, MAX_SCRIPT_MEGABYTES);
  else if (result != LUA_OK)
    report_lua_error(state, lua_isstring(L, -1) ? lua_tostring(L, -1) : "the script failed");
  lua_close(L);
  return result == LUA_OK;
}

static bool check_kernels(struct state *state) {
  const char *fix = "follow the name with the outputs, as in: kernel \"name\" { out = expression }";
  for (int n = 0; n < state->named_kernels.count; n++) {
    const struct kernel *named = state->named_kernels.items[n];
    if (!map_find_name(&state->kernel_sites, named->name))
      return report_error(state->context, named->site, fix, "the kernel '%s' is never given outputs", named->name);
  }
  if (state->script->kernels.count)
    return true;
  const struct source *source = map_find_name(&state->sources, arena_printf(state->arena, "@%s", state->request->path));
  return report_error(state->context, &(struct site){.places = {{source, 1}}, .count = 1},
                      "add one, as in: kernel \"name\" { out = expression }", "the script declares no kernel");
}

bool script_run(struct context *context, const struct script_request *request, struct script *script) {
  struct arena *arena = &context->arena;
  *script = (struct script){.digest = HASH_START};
  struct state state = {.context = context,
                        .arena = arena,
                        .request = request,
                        .script = script,
                        .defaults = DEFAULT_OPTIONS,
                        .sources.arena = arena,
                        .modules.arena = arena,
                        .option_values.arena = arena,
                        .names.arena = arena,
                        .numbers.arena = arena,
                        .births.arena = arena,
                        .kernel_sites.arena = arena};
  state.defaults.target = request->for_cpu ? &cpu_target : &gpu_target;
  return run_lua(&state) && check_kernels(&state) && apply_settings(&state);
}
