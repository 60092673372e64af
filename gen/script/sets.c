// Adds the tangent and the adjoint of each kernel that is to have them, once the script has run. kernel_sets.lua builds
// their outputs, with the help of the functions here.
#include "script/state.h"

// For the library

// declared(value) returns the name of a declared field or scalar, and its stored type if it has one. It returns nothing
// for any other value.
static int declared(lua_State *L) {
  const struct handle *handle = to_handle(L, 1);
  if (!handle || handle->total || handle->interior || handle->format || !handle->node->input ||
      is_geometry(handle->node))
    return 0;
  lua_pushstring(L, handle->node->input->name);
  lua_pushstring(L, stored_type_name(handle->node->input->format.type));
  return 2;
}

// formula(output) is the value inside an interior() or a stored().
static int formula(lua_State *L) {
  push_node(L, to_handle(L, 1)->node);
  return 1;
}

// reads(values) returns the fields and scalars that a table's values depend on, keyed by name; and whether the
// derivatives of those values are exact.
static int reads(lua_State *L) {
  const struct graph *graph = &state_of(L)->graph;
  bool *is_read = memset(lua_newuserdatauv(L, (size_t)graph->nodes.count, 0), 0, (size_t)graph->nodes.count);
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1))
    if (to_handle(L, -1))
      is_read[to_handle(L, -1)->node->id] = true;
  bool is_exact = true;
  lua_newtable(L);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    struct node *node = graph->nodes.items[id];
    if (!is_read[id])
      continue;
    for (int n = 0; n < node->arg_count && node->op != OP_DEMAND; n++)
      is_read[node->args[n]->id] = true;
    is_exact &= node->op != OP_LINEARIZED;
    if (node->op == OP_INPUT && !is_geometry(node)) {
      push_node(L, node);
      lua_setfield(L, -2, node->input->name);
    }
  }
  lua_pushboolean(L, is_exact);
  return 2;
}

// attempt(f, ...) returns the result of f, or nil and the error. Warnings from f are dropped.
static int attempt(lua_State *L) {
  struct state *state = state_of(L);
  struct context quiet, *loud = state->context;
  context_init(&quiet);
  state->context = &quiet;
  const int status = lua_pcall(L, lua_gettop(L) - 1, 1, 0);
  state->context = loud;
  context_release(&quiet);
  if (status == LUA_ERRMEM || (status != LUA_OK && state->graph.nodes.count >= MAX_NODES))
    lua_error(L);
  if (status == LUA_OK)
    return 1;
  lua_pushnil(L);
  lua_insert(L, -2);
  return 2;
}

void open_sets(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"declared", declared}, {"formula", formula}, {"reads", reads}, {"attempt", attempt}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}

// After the script

// The kernel's options, with the --set flags that concern derivatives. apply_settings runs later, since it must also
// reach the kernels that are added here, and it reports any value that is refused.
static struct options options_in_force(struct state *state, const struct kernel *kernel) {
  static const char *const keys[] = {"derivatives", "accumulate", "heights"};
  struct options options = kernel->options;
  for (int n = 0; n < COUNT_OF(keys); n++) {
    const char *value = find_setting(&state->request->settings, keys[n]);
    if (value && !has_string(state->script->options, keys[n]))
      set_option(state->arena, &options, keys[n], value);
  }
  return options;
}

// If the heights differ between columns, an output that depends on them has x and y. This broadcasts such outputs, so
// that their cotangents have x and y too.
static void widen_outputs(lua_State *L, int outputs) {
  for (lua_pushnil(L); lua_next(L, outputs); lua_pop(L, 1)) {
    struct handle handle = *to_handle(L, -1);
    struct node *value = handle.node;
    const struct location location = join_locations(value->location, (struct location){"cc-"});
    if (!value->has_heights || same_location(location, value->location))
      continue;
    handle.node = add_node(L, (struct node){.op = OP_BROADCAST, .location = location, .arg_count = 1, .args = &value});
    lua_pushvalue(L, -2);
    push_node(L, handle.node);
    *to_handle(L, -1) = handle;
    lua_rawset(L, outputs);
  }
}

static void push_request(lua_State *L, const struct kernel *kernel, const struct options *options) {
  lua_newtable(L);
  lua_pushstring(L, kernel->name);
  lua_setfield(L, -2, "name");
  push_outputs(L, kernel->name);
  if (options->heights_vary)
    widen_outputs(L, lua_gettop(L));
  lua_setfield(L, -2, "outputs");
  lua_pushboolean(L, options->accumulates);
  lua_setfield(L, -2, "accumulates");
  lua_pushboolean(L, !options->differentiates);
  lua_setfield(L, -2, "is_implied");
  lua_newtable(L);
  for (int n = 0; n < options->differentiated_by.count; n++) {
    const char *name = options->differentiated_by.items[n];
    const struct input *input = push_declared(L, name);
    if (!input || input->kind == INPUT_GEOMETRY)
      fail(L, "name only the script's own fields and scalars",
           "the option derivatives lists '%s', but the script declares no such input", name);
    lua_setfield(L, -2, name);
  }
  lua_setfield(L, -2, "by");
}

static struct differentiated_list read_list(lua_State *L, int index) {
  static const char *const keys[ROLE_COUNT] = {"name", "tangent", "adjoint"};
  struct differentiated_list list = {0};
  for (int n = 1; n <= (int)lua_rawlen(L, index); n++, lua_pop(L, 2)) {
    struct differentiated item = {0};
    lua_rawgeti(L, index, n);
    for (enum set_role role = ROLE_VALUE; role < ROLE_COUNT; role++, lua_pop(L, 1)) {
      lua_getfield(L, -1, keys[role]);
      item.names[role] = keep_string(state_of(L), lua_tostring(L, -1));
    }
    lua_getfield(L, -1, "accumulates");
    item.accumulates = lua_toboolean(L, -1);
    PUSH(state_of(L)->arena, &list, item);
  }
  return list;
}

// A pin and a budget were chosen for the value kernel, and need not suit its derivatives.
static struct options options_for_derivatives(struct options options) {
  const struct options plain = DEFAULT_OPTIONS;
  options.pin = plain.pin;
  options.launch_pins.count = 0;
  memcpy(options.budget, plain.budget, sizeof options.budget);
  return options;
}

// Adds the derivatives of the script's last kernel so far. They go directly after it.
static void add_set(lua_State *L, const struct options *options) {
  struct state *state = state_of(L);
  const int first = state->script->kernels.count - 1, top = lua_gettop(L);
  state->standing_site = state->script->kernels.items[first].site;
  require_module(L, "tendril.kernel_sets");
  lua_getfield(L, -1, "derive");
  push_request(L, &state->script->kernels.items[first], options);
  lua_call(L, 1, 3);
  if (lua_istable(L, top + 2)) {
    struct kernel *kernels = &state->script->kernels.items[first];
    struct derivative_set *set = NEW(state->arena, struct derivative_set, 1);
    set->inputs = read_list(L, top + 2);
    set->outputs = read_list(L, top + 3);
    set->is_exact = lua_toboolean(L, top + 4);
    for (enum set_role role = ROLE_VALUE; role < ROLE_COUNT; role++) {
      set->kernels[role] = kernels[role].name;
      kernels[role].set = set;
      kernels[role].role = role;
      kernels[role].statement = kernels->statement;
      kernels[role].options = role == ROLE_VALUE ? kernels->options : options_for_derivatives(kernels->options);
    }
  }
  lua_settop(L, top);
}

void add_sets(lua_State *L) {
  struct state *state = state_of(L);
  const struct script_request *request = state->request;
  const struct script plain = *state->script;
  bool has_sets = false;
  for (int n = 0; n < plain.kernels.count; n++)
    has_sets |= options_in_force(state, &plain.kernels.items[n]).differentiates;
  memset(&state->script->kernels, 0, sizeof state->script->kernels);
  for (int n = 0; n < plain.kernels.count; n++) {
    const struct kernel *kernel = &plain.kernels.items[n];
    const struct options options = options_in_force(state, kernel);
    const bool is_implied = request->wants_sets && (request->only ? equal(request->only, kernel->name) : !has_sets);
    PUSH(state->arena, &state->script->kernels, *kernel);
    // The names of a kernel's derivatives begin with its own. This test only spares work; compile.c picks the kernels.
    if (is_implied || (options.differentiates && (!request->only || starts_with(request->only, kernel->name))))
      add_set(L, &options);
  }
}
