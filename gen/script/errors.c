// Finds the user's lines on the Lua stack, and turns any Lua error into a diagnostic at those lines.
#include "script/state.h"

#include <stdlib.h>

enum { FRAMES_SEARCHED = 40 };

// An error must be a string, because a script may catch it, print it, or raise it again within a longer message. So its
// fix is a further line of that string, which starts with this mark.
static const char FIX_MARK[] = "\nfix: ";

static const char NIL_MEMBER[] = "a nil value (field '";

const char *keep_string(struct state *state, const char *string) {
  void **kept = map_at_name(&state->names, string);
  if (!*kept)
    *kept = arena_string(state->arena, string, strlen(string));
  return *kept;
}

// The operator that a stack frame runs, if the frame is a wrapper that operator() made; otherwise NULL.
static const struct operator_info *operator_of(lua_State *L, lua_Debug *frame) {
  const struct operator_info *op = NULL;
  const int top = lua_gettop(L);
  lua_getinfo(L, "f", frame);
  if (lua_tocfunction(L, -1) == call_operator && lua_getupvalue(L, -1, 1))
    op = lua_touserdata(L, -1);
  lua_settop(L, top);
  return op;
}

static bool same_site(const struct site *a, const struct site *b) {
  bool same = a->count == b->count && a->op == b->op && a->op_place == b->op_place && a->in_library == b->in_library;
  for (int n = 0; same && n < a->count; n++)
    same = a->places[n].source == b->places[n].source && a->places[n].line == b->places[n].line;
  return same;
}

const struct site *current_site(lua_State *L) {
  struct state *state = state_of(L);
  struct site site = {0};
  const struct operator_info *called = NULL;
  lua_Debug frame;
  for (int level = 0; level < FRAMES_SEARCHED && site.count < SITE_DEPTH && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (equal(frame.what, "C")) {
      const struct operator_info *op = operator_of(L, &frame);
      called = op ? op : called;
      continue;
    }
    const struct place place = {map_find_name(&state->sources, frame.source), frame.currentline};
    if (!place.source || place.source->is_library) {
      site.in_library |= site.count == 0;
      continue;
    }
    const struct place *inner = site.count ? &site.places[site.count - 1] : NULL;
    if (!inner || inner->source != place.source || inner->line != place.line)
      site.places[site.count++] = place;
    if (called && !site.op) {
      site.op = called;
      site.op_place = site.count - 1;
    }
  }
  if (!site.count && state->standing_site)
    site = *state->standing_site;
  if (!state->latest_site || !same_site(&site, state->latest_site))
    state->latest_site = arena_copy(state->arena, &site, sizeof site);
  return state->latest_site;
}

void fail(lua_State *L, const char *fix, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vprintf(state_of(L)->arena, format, arguments);
  va_end(arguments);
  lua_pushfstring(L, "%s%s%s", message, fix ? FIX_MARK : "", fix ? fix : "");
  lua_error(L);
  abort(); // lua_error does not return, but is not declared so
}

void fail_in_text(lua_State *L, const char *chunk, int line, const char *fix, const char *message) {
  struct state *state = state_of(L);
  state->text_error = (struct text_error){keep_string(state, message), keep_string(state, chunk), line};
  fail(L, fix, "%s", message);
}

void warn_of_surplus(lua_State *L, const char *function, int most, const char *fix) {
  int given = lua_gettop(L);
  while (given > most && lua_isnil(L, given))
    given--;
  const struct site *site = given > most ? current_site(L) : NULL;
  if (site && !site->in_library)
    report_warning(state_of(L)->context, site, fix ? fix : "remove them, or check where the brackets close",
                   "%s takes %d argument%s, but was given %d; the others are ignored", function, most, plural(most),
                   given);
}

const char *describe_value(lua_State *L, int index) {
  const struct handle *handle = to_handle(L, index);
  if (handle)
    return is_test(handle->node) ? "a test" : "an expression";
  if (lua_isnoneornil(L, index))
    return "nil";
  if (luaL_getmetafield(L, index, "__name") == LUA_TNIL)
    lua_pushstring(L, luaL_typename(L, index));
  const char *description = arena_printf(state_of(L)->arena, "a %s", lua_tostring(L, -1));
  lua_pop(L, 1);
  return description;
}

// Lua starts a message with the position of some frame, such as the caller's for error(message, 2). This removes that
// position from the message. If the position is in the user's code, it becomes the first place of the site.
static const char *take_position(lua_State *L, const char *message, struct site *site) {
  lua_Debug frame;
  for (int level = 1; level < FRAMES_SEARCHED && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    const char *position = arena_printf(state_of(L)->arena, "%s:%d: ", frame.short_src, frame.currentline);
    if (!starts_with(message, position))
      continue;
    const struct source *source = map_find_name(&state_of(L)->sources, frame.source);
    for (site->op_place = site->count - 1; site->op_place > 0; site->op_place--)
      if (site->places[site->op_place].source == source && site->places[site->op_place].line == frame.currentline)
        break;
    if (site->count)
      *site = site_of_call(site);
    return message + strlen(position);
  }
  return message;
}

int note_error(lua_State *L) {
  struct state *state = state_of(L);
  const char *message = lua_tostring(L, 1);
  if (!message && luaL_callmeta(L, 1, "__tostring"))
    message = lua_tostring(L, -1);
  if (!message)
    message = arena_printf(state->arena, "the script raised %s as an error", describe_value(L, 1));
  struct site site = *current_site(L);
  message = take_position(L, message, &site);
  const char *member = strstr(message, NIL_MEMBER), *fix = NULL;
  if (member && site.count) {
    member += strlen(NIL_MEMBER);
    fix = suggest_member(L, site.places[0], arena_string(state->arena, member, strcspn(member, "'")));
  }
  lua_pushfstring(L, "%s%s%s", message, fix ? FIX_MARK : "", fix ? fix : "");
  state->error_site = arena_copy(state->arena, &site, sizeof site);
  return 1;
}

// Advice for errors that Lua itself raises, which only their wording identifies.
static const char *guess_fix(const char *message) {
  static const char *const guesses[][2] = {
      {"bad 'for'", "Lua's loops run while the kernel is generated: for a count that is known later, use iterate"},
      {"number expected, got tendril expression",
       "Lua's math library takes only numbers: write sqrt(q), not math.sqrt(q)"},
      {"stack overflow", "look for a function that calls itself without end"},
      {"a nil value", "check the spelling, and that the value is set before this line"},
      {"a tendril expression value",
       "an expression has no parts, and cannot be called: read a neighbour with shift(q, 1), or an entry with "
       "at(q, { [n] = 1 })"},
      {"a dimension value", DIMENSION_AS_NUMBER_FIX},
      {"a condition value", "a condition goes in an operator's last table: { bottom = value(0) }"},
  };
  for (int n = 0; n < COUNT_OF(guesses); n++)
    if (strstr(message, guesses[n][0]))
      return guesses[n][1];
  return NULL;
}

// If the error is the one that fail_in_text raised, which the script may have caught and raised again, its place goes
// first in the site.
static void add_place_in_text(struct state *state, const char *message, struct site *site) {
  const struct text_error error = state->text_error;
  const struct source *source =
      error.message && strstr(message, error.message) ? map_find_name(&state->sources, error.chunk) : NULL;
  if (!source)
    return;
  site->count = min_int(site->count + 1, SITE_DEPTH);
  memmove(site->places + 1, site->places, (SITE_DEPTH - 1) * sizeof *site->places);
  site->places[0] = (struct place){source, error.line};
}

void report_lua_error(struct state *state, const char *message) {
  struct site site = state->error_site ? *state->error_site : (struct site){0};
  add_place_in_text(state, message, &site);
  const char *mark = strstr(message, FIX_MARK);
  const char *fix = mark ? mark + strlen(FIX_MARK) : guess_fix(message);
  report_error(state->context, &site, fix, "%.*s", (int)(mark ? (size_t)(mark - message) : strlen(message)), message);
}

// For the library: fail(fix, message) raises an error.
static int fail_for_library(lua_State *L) { fail(L, luaL_checkstring(L, 1), "%s", luaL_checkstring(L, 2)); }

// For the library: suggest(word, candidates, fallback) gives "did you mean ...?" or the fallback.
static int suggest(lua_State *L) {
  struct state *state = state_of(L);
  struct strings candidates = {0};
  luaL_checktype(L, 2, LUA_TTABLE);
  for (int n = 1; lua_rawgeti(L, 2, n) == LUA_TSTRING; n++, lua_pop(L, 1))
    PUSH(state->arena, &candidates, keep_string(state, lua_tostring(L, -1)));
  lua_pushstring(L, did_you_mean(state->arena, luaL_checkstring(L, 1), candidates, luaL_checkstring(L, 3)));
  return 1;
}

// For the library: the names of the locals in scope in the user's functions that are running.
static int list_locals(lua_State *L) {
  lua_newtable(L);
  lua_Debug frame;
  for (int level = 1; level < FRAMES_SEARCHED && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "S", &frame);
    const struct source *source = map_find_name(&state_of(L)->sources, frame.source);
    const char *name;
    for (int n = 1; source && !source->is_library && (name = lua_getlocal(L, &frame, n)); n++) {
      lua_pop(L, 1);
      lua_pushstring(L, name);
      lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
  }
  return 1;
}

void open_suggestions(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"fail", fail_for_library}, {"suggest", suggest}, {"locals", list_locals}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
