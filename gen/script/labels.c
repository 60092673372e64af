// Gives nodes the names that the script has for them: those of its locals, its tables' keys, its parameters, its
// functions and the operators that it calls. instrument.c adds the calls. Nothing here runs any of the script's code.
#include "script/state.h"

#include <stdio.h>
#include <stdlib.h>

enum {
  DEEPEST_TABLE = 3,
  LEAST_OPERATIONS = 3, // a function with fewer, such as plus(a, b), says nothing about its result
};

// How many calls are open around the script's function that is running, up to a limit.
static int call_depth(lua_State *L) {
  lua_Debug frame;
  int depth = 2;
  while (depth < DEEPEST_LOCAL && lua_getstack(L, depth, &frame))
    depth++;
  return depth;
}

const char *as_key(lua_State *L, int index) {
  if (!lua_istable(L, index))
    return lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : NULL;
  lua_pushliteral(L, "sides");
  const bool is_axis = lua_rawget(L, index) == LUA_TTABLE;
  lua_pushliteral(L, "name");
  const char *name = lua_rawget(L, index) == LUA_TSTRING && is_axis ? lua_tostring(L, -1) : NULL;
  lua_pop(L, 2);
  return name;
}

static struct word word_of(const char *text) {
  struct word word = {0};
  strncat(word.text, text ? text : "", sizeof word.text - 1);
  return word;
}

// The path to an entry, such as cell.ice.q.
static struct word longer(struct word path, const char *key) {
  strncat(path.text, *path.text ? "." : "", sizeof path.text - 1 - strlen(path.text));
  strncat(path.text, key, sizeof path.text - 1 - strlen(path.text));
  return path;
}

static const char *kept_name(struct state *state, struct word word) {
  for (char *dot = word.text; (dot = strchr(dot, '.'));)
    *dot = '_';
  return *word.text ? keep_string(state, word.text) : NULL;
}

// A table's best label. It is not in a weak table of Lua's, which would keep the collector from catching up.
struct table_label {
  struct word path;
  int rank;
};

static struct table_label *label_of_table(lua_State *L, int index) {
  struct birth *birth = birth_of(state_of(L), lua_topointer(L, index));
  birth->label = birth->label ? birth->label : NEW(state_of(L)->arena, struct table_label, 1);
  if (!birth->is_labelled)
    *birth->label = (struct table_label){.rank = LAST_RANK};
  birth->is_labelled = true;
  return birth->label;
}

const char *path_of_table(lua_State *L, int index) {
  const char *path = label_of_table(L, index)->path.text;
  return *path ? keep_string(state_of(L), path) : NULL;
}

static const char *authors_name(const struct node *node) {
  return node->input ? node->input->name : node->label.rank <= PARAMETER_RANK ? node->label.text : NULL;
}

// From a hook's last arguments.
static void read_scope(lua_State *L, int first, struct lua_scope *scope) {
  scope->function = word_of(lua_tostring(L, first));
  scope->key_count = scope->argument_count = 0;
  for (int index = first + 1; index <= lua_gettop(L); index++) {
    const struct handle *handle = to_handle(L, index);
    const char *key = as_key(L, index);
    if (key && scope->key_count < COUNT_OF(scope->keys))
      scope->keys[scope->key_count++] = word_of(key);
    else if (!key && (handle || lua_istable(L, index)) && scope->argument_count < COUNT_OF(scope->arguments))
      scope->arguments[scope->argument_count++] =
          handle ? word_of(declared_name(handle->node)) : label_of_table(L, index)->path;
  }
}

static struct strings kept_names(struct state *state, const struct word *words, int count) {
  struct strings names = {NEW(state->arena, const char *, count), count, count};
  for (int n = 0; n < count; n++)
    names.items[n] = kept_name(state, words[n]);
  return names;
}

// A name that the script is giving.
struct gift {
  struct word path;
  int rank;
  const struct lua_scope *scope;
  int declaration;
  int depth;      // of the tables that lead to the value
  int list_depth; // see struct label_origin
};

// A name from further out beats one from inside a helper. If the two are the same, the value still comes from there.
static void give_to_node(struct state *state, struct node *node, struct gift gift) {
  const bool is_letter = gift.rank == PARAMETER_RANK && !gift.path.text[1]; // which says less than an operator's name
  if (node->label.text && node->label.rank <= (is_letter ? OPERATOR_RANK : gift.rank))
    return;
  if (is_item_over(node->label, gift.rank))
    return;
  const struct lua_scope *scope = gift.scope;
  const struct label_origin origin = {.text = kept_name(state, gift.path),
                                      .function = kept_name(state, scope->function),
                                      .declaration = gift.declaration,
                                      .order = ++state->label_count,
                                      .list_depth = gift.list_depth,
                                      .is_key = gift.depth > 0,
                                      .is_firm = is_firm(node->label),
                                      .keys = kept_names(state, scope->keys, scope->key_count),
                                      .arguments = kept_names(state, scope->arguments, scope->argument_count)};
  const bool is_same = is_variable(node->label) && node->label.origin && node->label.text == origin.text;
  node->label = (struct label){origin.text, gift.rank,
                               is_same ? node->label.origin : arena_copy(state->arena, &origin, sizeof origin),
                               is_same ? node->label.counters : counters_in_force(state)};
}

static void give(lua_State *L, int index, struct gift gift);

// A quick test, which spares a long calculation most of the work of `give`.
static bool takes_name(lua_State *L, int index) {
  const int type = lua_type(L, index);
  return type == LUA_TNUMBER ? is_worth_naming(state_of(L), lua_tonumber(L, index))
                             : type == LUA_TTABLE || type == LUA_TUSERDATA;
}

struct entry {
  struct word path;
  int place; // of its value, in a list
};

static int compare_entries(const void *a, const void *b) {
  return strcmp(((const struct entry *)a)->path.text, ((const struct entry *)b)->path.text);
}

// In the order of the keys, since Lua's own differs from run to run. The items of a list keep the names that they have.
static void give_to_entries(lua_State *L, int table, struct gift gift) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushnil(L);
  const int items = lua_gettop(L); // a list of each key and then its value, once there is one
  int count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (!as_key(L, items + 1) || !takes_name(L, items + 2))
      continue;
    if (!count) {
      lua_newtable(L);
      lua_replace(L, items);
    }
    for (int index = items + 1; index <= items + 2; index++) {
      lua_pushvalue(L, index);
      lua_rawseti(L, items, ++count);
    }
  }
  if (!count) {
    lua_pop(L, 1);
    return;
  }
  struct entry *entries = lua_newuserdatauv(L, (size_t)(count /= 2) * sizeof *entries, 0);
  for (int n = 0; n < count; n++, lua_pop(L, 1)) {
    lua_rawgeti(L, items, 2 * n + 1);
    entries[n] = (struct entry){longer(gift.path, as_key(L, lua_gettop(L))), 2 * n + 2};
  }
  qsort(entries, (size_t)count, sizeof *entries, compare_entries);
  for (int n = 0; n < count; n++, lua_pop(L, 1)) {
    lua_rawgeti(L, items, entries[n].place);
    give(L, lua_gettop(L), (struct gift){entries[n].path, gift.rank, gift.scope, gift.declaration, gift.depth + 1, 0});
  }
  lua_pop(L, 2);
}

// A table's entries are visited only when its own name gets better, so not many times.
static void give(lua_State *L, int index, struct gift gift) {
  const struct handle *handle = to_handle(L, index);
  if (!*gift.path.text || equal(gift.path.text, "_"))
    return;
  if (handle) {
    give_to_node(state_of(L), handle->node, gift);
  } else if (lua_type(L, index) == LUA_TNUMBER && gift.rank <= DEEPEST_LOCAL) {
    note_named_number(state_of(L), gift.path.text, lua_tonumber(L, index));
  } else if (lua_istable(L, index) && gift.depth < DEEPEST_TABLE && !as_key(L, index) &&
             gift.rank < label_of_table(L, index)->rank) {
    *label_of_table(L, index) = (struct table_label){gift.path, gift.rank};
    give_to_entries(L, index, gift);
  }
}

int hook_name(lua_State *L) {
  struct state *state = state_of(L);
  const struct source *source = source_of_hook(L);
  const struct handle *handle = to_handle(L, 2);
  if (handle)
    note_name(state, luaL_checkstring(L, 1), handle->node);
  if (source && source->is_library) {
    const int rank = handle ? LIBRARY_RANK + call_depth(L) : 0;
    if (handle && (!handle->node->label.text || rank < handle->node->label.rank))
      handle->node->label =
          (struct label){keep_string(state, luaL_checkstring(L, 1)), rank, .origin = state->operation};
    return 0;
  }
  if (source)
    note_local(L, source, luaL_checkinteger(L, 3), 2);
  if (!handle && !(is_followed(L) && takes_name(L, 2)))
    return 0;
  struct lua_scope scope;
  read_scope(L, 4, &scope);
  give(L, 2, (struct gift){word_of(luaL_checkstring(L, 1)), call_depth(L), &scope, (int)lua_tointeger(L, 3), 0, 0});
  return 0;
}

int hook_entry(lua_State *L) {
  if (!is_followed(L))
    return 0;
  const int count = (int)luaL_checkinteger(L, 4);
  for (int index = 5; index < 5 + count; index++) {
    if (!lua_istable(L, 2))
      return 0;
    lua_pushvalue(L, index);
    lua_rawget(L, 2);
    lua_replace(L, 2);
  }
  if (!takes_name(L, 2))
    return 0;
  struct word path = word_of(equal(luaL_checkstring(L, 1), "self") ? "" : lua_tostring(L, 1));
  int rank = call_depth(L);
  for (int index = 5; index < 5 + count; index++) {
    // An item of a list goes by its place only if it needs a name.
    const bool is_item = lua_isinteger(L, index) && lua_tointeger(L, index) >= 0;
    if (is_item ? lua_type(L, 2) == LUA_TNUMBER : !as_key(L, index))
      return 0;
    char place[32];
    snprintf(place, sizeof place, LUA_INTEGER_FMT, is_item ? lua_tointeger(L, index) : 0);
    path = longer(path, is_item ? place : as_key(L, index));
    rank = is_item ? FUNCTION_RANK : rank;
  }
  struct lua_scope scope;
  read_scope(L, 5 + count, &scope);
  give(L, 2, (struct gift){path, rank, &scope, (int)lua_tointeger(L, 3), 1, rank == FUNCTION_RANK ? call_depth(L) : 0});
  return 0;
}

int hook_enter(lua_State *L) {
  enum { FIRST_PARAMETER = 4 };
  if (!is_followed(L))
    return 0;
  struct state *state = state_of(L);
  const struct source *source = source_of_hook(L);
  struct lua_scope scope;
  read_scope(L, FIRST_PARAMETER - 1, &scope);
  scope.has_subject = lua_gettop(L) == FIRST_PARAMETER && to_handle(L, FIRST_PARAMETER) && *scope.arguments[0].text;
  scope.first_node = state->graph.nodes.count;
  lua_Debug frame;
  if (lua_getstack(L, 1, &frame) && lua_getinfo(L, "t", &frame) && !frame.istailcall)
    state->calls[call_depth(L)] = scope;
  const char *names = luaL_checkstring(L, 1);
  for (int index = FIRST_PARAMETER; index <= lua_gettop(L); index++) {
    struct word name = word_of(names);
    name.text[strcspn(name.text, ",")] = '\0';
    names += strcspn(names, ",");
    names += *names == ',';
    give(L, index, (struct gift){name, PARAMETER_RANK, &scope, 0, 0, 0});
    if (source && lua_istable(L, index)) // a number is better called what the caller calls it
      note_local(L, source, lua_tointeger(L, 2) + 2 * (lua_Integer)(index - FIRST_PARAMETER), index);
  }
  return 0;
}

static void give_to_result(lua_State *L, int index, const struct lua_scope *call, struct word name) {
  const struct handle *handle = to_handle(L, index);
  if (handle && handle->node->id >= call->first_node + LEAST_OPERATIONS)
    give(L, index, (struct gift){name, FUNCTION_RANK, call, 0, 0, 0});
}

// The result of a function of one named value is called after both, as in flux_of_q. So are the items of a list.
int hook_result(lua_State *L) {
  if (!is_followed(L)) {
    excuse(1e-7); // the script cannot skip this call
    return lua_gettop(L) - 1;
  }
  const struct lua_scope *call = &state_of(L)->calls[min_int(call_depth(L) + 1, DEEPEST_LOCAL)];
  if (lua_gettop(L) != 2 || !equal(call->function.text, luaL_checkstring(L, 1)))
    return lua_gettop(L) - 1;
  give_to_result(L, 2, call, call->has_subject ? longer(call->function, call->arguments[0].text) : call->function);
  const int items = lua_istable(L, 2) ? state_of(L)->graph.nodes.count - call->first_node : 0; // no more can be new
  for (int n = 1; n <= items && lua_rawgeti(L, 2, n) == LUA_TUSERDATA; n++, lua_pop(L, 1))
    give_to_result(L, 3, call, call->function);
  lua_settop(L, 2);
  return 1;
}

// Operators

// An argument may have to be stored, and then it needs a name.
struct operator_call begin_operator(lua_State *L, const char *name) {
  struct state *state = state_of(L);
  const struct node *subject = NULL;
  for (int index = 1; index <= lua_gettop(L); index++) {
    const struct handle *handle = to_handle(L, index);
    if (handle && authors_name(handle->node))
      subject = handle->node;
    else if (handle && !handle->node->label.text)
      handle->node->label = (struct label){arena_printf(state->arena, "%s_arg", name), .rank = LAST_RANK};
  }
  struct label_origin origin = {.text =
                                    subject ? arena_printf(state->arena, "%s_%s", name, authors_name(subject)) : name};
  PUSH(state->arena, &origin.keys, "");
  const struct label_origin *own = subject && !subject->input ? subject->label.origin : NULL;
  for (int n = 0; own && n < own->keys.count; n++)
    PUSH(state->arena, &origin.keys, own->keys.items[n]);
  PUSH(state->arena, &origin.arguments, subject ? authors_name(subject) : NULL);
  origin.order = ++state->label_count;
  const struct operator_call call = {arena_copy(state->arena, &origin, sizeof origin), state->operation,
                                     state->graph.nodes.count};
  state->operation = call.origin;
  return call;
}

void end_operator(lua_State *L, struct operator_call call) {
  struct state *state = state_of(L);
  const char **axis = &call.origin->keys.items[0];
  state->operation = call.outer;
  for (int id = call.first_node; id < state->graph.nodes.count && !**axis; id++) {
    const struct node *node = state->graph.nodes.items[id];
    if (op_reading(node->op) != READS_OWN_POINT || node->op == OP_PIECEWISE)
      *axis = (const char *[]){"x", "y", "z"}[node->axis];
  }
  const struct handle *result = lua_gettop(L) ? to_handle(L, 1) : NULL;
  if (result && result->node->id >= call.first_node &&
      (!result->node->label.text || result->node->label.rank > PARAMETER_RANK))
    result->node->label =
        (struct label){call.origin->text, **axis ? OPERATOR_RANK : POINTWISE_RANK, .origin = call.origin};
}

// For the library

// named(name, f [, is_whole]) is f, with a name that no local of the library's replaces. Unless that is whole, another
// operator's local of the same name comes first.
static int named(lua_State *L) {
  struct state *state = state_of(L);
  const char *name = keep_string(state, luaL_checkstring(L, 1));
  struct node *node = check_node(L, 2, "what is named");
  const int rank = lua_toboolean(L, 3) ? OPERATOR_RANK : LIBRARY_RANK;
  if (!node->label.text || rank < node->label.rank)
    node->label = (struct label){name, rank, .origin = state->operation};
  note_name(state, name, node);
  lua_settop(L, 2);
  return 1;
}

static void push_constant(lua_State *L, const char *name, double number, const char *formula) {
  struct state *state = state_of(L);
  const struct spelling spelling = {.name = keep_string(state, name),
                                    .origin = formula ? keep_string(state, formula) : NULL};
  push_node(L, add_node(L, (struct node){.op = OP_CONSTANT,
                                         .location = NOWHERE,
                                         .constant = number,
                                         .spelling = arena_copy(state->arena, &spelling, sizeof spelling)}));
}

// constant(name, number [, formula]) is an expression for the number, which generated code declares under that name,
// with the formula in a comment.
// constant(name, { f32 = a, f64 = b }) is a table of two such expressions.
static int constant(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  if (!lua_istable(L, 2)) {
    push_constant(L, name, luaL_checknumber(L, 2), luaL_optstring(L, 3, NULL));
    return 1;
  }
  lua_newtable(L);
  for (int is_single = 0; is_single < 2; is_single++, lua_pop(L, 1)) {
    lua_getfield(L, 2, is_single ? "f32" : "f64");
    push_constant(L, name, lua_tonumber(L, -1), NULL);
    lua_setfield(L, -3, is_single ? "f32" : "f64");
  }
  return 1;
}

// name_result(name) says what the result of the running operator is called.
static int name_result(lua_State *L) {
  struct state *state = state_of(L);
  if (state->operation)
    state->operation->text = keep_string(state, luaL_checkstring(L, 1));
  return 0;
}

// name_of(f) is what the script calls f, or nil.
static int name_of(lua_State *L) {
  const struct handle *handle = to_handle(L, 1);
  lua_pushstring(L, handle ? authors_name(handle->node) : NULL);
  return 1;
}

void open_labels(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"named", named}, {"constant", constant}, {"name_of", name_of}, {"name_result", name_result}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
