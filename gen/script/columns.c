// The primitives of whole columns: scopes with their scans and loops, reductions, and solves. The operators in
// column.lua and recurrence.lua check what users give them.
#include "script/state.h"

void check_not_carried(lua_State *L, const struct node *operand, enum axis axis, const char *what) {
  if (!operand->scope)
    return;
  const struct site *site = current_site(L);
  what = site->in_library && site->op && site->op_place == 0 ? site->op->name : what;
  if (is_scanned(operand))
    fail(L, "apply it to what the scan returns; to reach further back, carry the older value as another state",
         "%s cannot take a value that a scan carries, which the step has at one level only", what);
  if (axis != AXIS_Z)
    fail(L, "call the kernel in a loop of the host's instead",
         "%s cannot read a state of iterate along %c, since each column has its own loop", what, axis_letter(axis));
}

void check_in_scope(lua_State *L, const struct node *node, const char *role) {
  if (node->scope && !node->scope->is_open)
    fail(L, "return it as a state, or compute it again from the results; the function may be called more than once",
         "%s depends on a value that %s carries, but is used outside it", role,
         node->scope->is_scan ? "the step of a scan" : "the body of iterate");
}

static struct node *node_in_list(lua_State *L, int list, int n, const char *role) {
  lua_rawgeti(L, list, n + 1);
  struct node *node = check_node(L, lua_gettop(L), role);
  lua_pop(L, 1);
  return node;
}

// A state is called as the function calls it: after its parameter, or after its key in the table that is its first.
static struct label state_label(lua_State *L, int function, int keys, int n) {
  const bool is_keyed = lua_istable(L, keys);
  lua_pushvalue(L, function);
  const char *parameter = lua_isfunction(L, -1) ? lua_getlocal(L, NULL, is_keyed ? 1 : n + 1) : NULL;
  struct text name = {.arena = state_of(L)->arena};
  text_add(&name, parameter && !equal(parameter, "_") ? parameter : "");
  if (is_keyed && lua_rawgeti(L, keys, n + 1) == LUA_TSTRING)
    text_add_item(&name, "_", lua_tostring(L, -1));
  lua_pop(L, 1 + is_keyed);
  return name.length ? (struct label){name.bytes, .rank = 1} : (struct label){"state", .rank = LAST_RANK};
}

// enter(is_scan, initial_values, function, names or nil) opens a scope, and returns the list of its states.
static int enter(lua_State *L) {
  struct state *state = state_of(L);
  const struct scope *parent = state->scope;
  lua_settop(L, 4);
  const bool is_scan = lua_toboolean(L, 1);
  const int count = (int)lua_rawlen(L, 2);
  if (parent && parent->depth + 1 == MAX_NESTING)
    fail(L, "nest fewer of them", "scans and loops are nested deeper than the limit of %d", MAX_NESTING);
  if (count > MAX_STATES)
    fail(L, "split it into several", "%d states are more than the limit of %d", count, MAX_STATES);
  struct scope *scope = NEW(state->arena, struct scope, 1);
  *scope = (struct scope){.number = ++state->graph.last_scope,
                          .depth = parent ? parent->depth + 1 : 0,
                          .parent = parent,
                          .is_scan = is_scan,
                          .is_open = true};
  lua_createtable(L, count, 0);
  for (int n = 0; n < count; n++) {
    struct node *initial = node_in_list(L, 2, n, "an initial value");
    scope->dimensions |= initial->dimensions;
    push_node(L, add_node(L, (struct node){.op = OP_STATE,
                                           .location = initial->location,
                                           .arg_count = 1,
                                           .args = &initial,
                                           .own = scope,
                                           .member = n,
                                           .label = state_label(L, 3, 4, n)}));
    lua_rawseti(L, -2, n + 1);
  }
  state->scope = scope;
  return 1;
}

static int leave(lua_State *L) {
  struct state *state = state_of(L);
  state->scope->is_open = false;
  state->scope = (struct scope *)state->scope->parent;
  return 0;
}

// finish(states, next_values, "bottom" or "top" or count, stops) makes a scan or a loop of the open scope, and returns
// the list of its results. If it stops, its last state is its last turn.
static int finish(lua_State *L) {
  const struct scope *scope = state_of(L)->scope;
  const int count = (int)lua_rawlen(L, 1);
  struct node *args[2 * MAX_STATES + 1];
  struct node group = {.op = scope->is_scan ? OP_SCAN : OP_LOOP, .location = NOWHERE, .args = args, .own = scope};
  for (int n = 0; n < count; n++) {
    args[n] = node_in_list(L, 1, n, "a state");
    args[count + n] = node_in_list(L, 2, n, "a result");
    group.location = join_locations(group.location, args[n]->location);
  }
  group.arg_count = 2 * count;
  if (scope->is_scan) {
    group.axis = AXIS_Z;
    group.side = equal(lua_tostring(L, 3), "top") ? SIDE_HIGH : SIDE_LOW;
  } else {
    args[group.arg_count++] = check_node(L, 3, "the count of iterate");
    group.member = lua_toboolean(L, 4) ? count - 1 : 0;
    if (group.member > 0)
      args[group.member]->label = (struct label){"last_turn", .rank = 1};
  }
  struct node *made = add_node(L, group);
  if (made->needs_column)
    check_not_carried(L, made, AXIS_Z, scope->is_scan ? "a scan" : "a loop that couples levels");
  lua_createtable(L, count, 0);
  for (int n = 0; n < count; n++) {
    push_node(
        L,
        add_node(L, (struct node){
                        .op = OP_RESULT, .location = args[n]->location, .arg_count = 1, .args = &made, .member = n}));
    lua_rawseti(L, -2, n + 1);
  }
  return 1;
}

// The node's operands are the arguments, which all have one location. The result differs from it along z.
static int push_along_z(lua_State *L, struct node node, int operands, char letter) {
  struct node *args[4];
  for (int n = 0; n < operands; n++) {
    args[n] = check_node(L, n + 1, "an argument");
    check_not_carried(L, args[n], AXIS_Z, "an operator");
  }
  node.args = args;
  node.arg_count = operands;
  node.axis = AXIS_Z;
  node.location = args[0]->location;
  if (letter)
    node.location.on[AXIS_Z] = letter;
  push_node(L, add_node(L, node));
  return 1;
}

// at_end(f, is_top)
static int at_end(lua_State *L) {
  return push_along_z(L, (struct node){.op = OP_END, .side = lua_toboolean(L, 2) ? SIDE_HIGH : SIDE_LOW}, 1, '-');
}

static const char *const fold_names[] = {"sum", "min", "max", NULL};

enum op check_fold(lua_State *L, int index) {
  static const enum op folds[] = {OP_ADD, OP_MIN, OP_MAX};
  return folds[luaL_checkoption(L, index, NULL, fold_names)];
}

// reduce(f, fold)
static int reduce(lua_State *L) {
  return push_along_z(L, (struct node){.op = OP_REDUCE, .fold = check_fold(L, 2)}, 1, '-');
}

// prefix(f, is_from_top)
static int prefix(lua_State *L) {
  return push_along_z(L, (struct node){.op = OP_PREFIX, .side = lua_toboolean(L, 2) ? SIDE_HIGH : SIDE_LOW}, 1, 'f');
}

static int solve(lua_State *L) { return push_along_z(L, (struct node){.op = OP_SOLVE}, 4, 0); }

// join(what, ...): where a pointwise combination of the values would lie.
static int join(lua_State *L) {
  struct node *args[4];
  const int count = min_int(lua_gettop(L) - 1, COUNT_OF(args));
  for (int n = 0; n < count; n++)
    args[n] = check_node(L, n + 2, "an argument");
  const struct location location = check_join(L, args, count, luaL_checkstring(L, 1));
  lua_pushstring(L, location.on);
  return 1;
}

// lacks_levels(boolean) says whether the error about to be raised is that a value does not vary along z, which another
// location for a state might cure. It returns what was said before.
static int lacks_levels(lua_State *L) {
  const bool said = lua_toboolean(L, 1);
  lua_pushboolean(L, state_of(L)->lacks_levels);
  state_of(L)->lacks_levels = said;
  return 1;
}

// couples_levels(result) says whether its loop works on whole columns, and whether anything that its body made does.
static int couples_levels(lua_State *L) {
  const struct node *loop = check_node(L, 1, "a result")->args[0];
  bool has_any = false;
  for (int id = loop->args[0]->id; id < loop->id; id++)
    has_any |= state_of(L)->graph.nodes.items[id]->needs_column;
  lua_pushboolean(L, loop->needs_column);
  lua_pushboolean(L, has_any);
  return 2;
}

// depth(value) counts the scopes that it must be computed in, and depth() those that are open.
static int depth(lua_State *L) {
  const struct scope *scope = lua_isnone(L, 1) ? state_of(L)->scope : check_node(L, 1, "a value")->scope;
  lua_pushinteger(L, scope ? scope->depth + 1 : 0);
  return 1;
}

// checks_count(choice) marks a new `where` as the check of iterate's count, and returns it.
static int checks_count(lua_State *L) {
  check_node(L, 1, "a choice")->checks_count = true;
  return 1;
}

void open_columns(lua_State *L) {
  static const luaL_Reg functions[] = {{"enter", enter},
                                       {"leave", leave},
                                       {"finish", finish},
                                       {"at_end", at_end},
                                       {"reduce", reduce},
                                       {"prefix", prefix},
                                       {"solve", solve},
                                       {"join", join},
                                       {"lacks_levels", lacks_levels},
                                       {"depth", depth},
                                       {"checks_count", checks_count},
                                       {"couples_levels", couples_levels},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_pushinteger(L, MAX_TURNS);
  lua_setfield(L, -2, "max_turns");
  lua_pushinteger(L, MAX_STATES);
  lua_setfield(L, -2, "max_states");
}
