// The primitives with which a script declares its inputs, its own options, and its kernels.
#include "script/state.h"

#include <math.h>
#include <stdlib.h>

#define INPUTS "tendril.inputs"   // in the registry: the expression of each declared name
#define OUTPUTS "tendril.outputs" // in the registry: the table of outputs of each kernel

const char *check_name(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "give the name in quotes", "the name of %s must be a string, but is %s", what, describe_value(L, index));
  size_t length;
  const char *name = lua_tolstring(L, index, &length);
  if (length > MAX_NAME_LENGTH)
    fail(L, "use a shorter one", "the name of %s is longer than the limit of %d characters", what, MAX_NAME_LENGTH);
  if (strlen(name) != length || !is_identifier(name) || name[0] == '_')
    fail(L, "start with a letter, and use only ASCII letters, digits and _", "'%s' cannot be the name of %s in C", name,
         what);
  return keep_string(state_of(L), name);
}

// Inputs

const struct input *push_declared(lua_State *L, const char *name) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, INPUTS);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
  return lua_isnil(L, -1) ? NULL : to_handle(L, -1)->node->input;
}

static void check_not_geometry(lua_State *L, const struct input *input) {
  if (input && input->kind == INPUT_GEOMETRY)
    fail(L, "use the built-in value without declaring it, or choose another name",
         "'%s' is the name of part of the grid's geometry", input->name);
}

static const char *describe_format(struct arena *arena, struct format format) {
  return arena_printf(arena, "%s and %s%s", format.type ? stored_type_name(format.type) : "the kernel's precision",
                      format.rank ? "the dimensions " : "no dimensions", list_dimensions(arena, format));
}

static void push_new_input(lua_State *L, const struct input *input) {
  check_not_dimension(L, input->name);
  push_node(L, add_node(L, (struct node){.op = OP_INPUT,
                                         .location = input->location,
                                         .input = input,
                                         .over = dimensions_in(input->format)}));
}

// Records the expression on top of the stack as the one that this name stands for.
static int share_input(lua_State *L, const char *name) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, INPUTS);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
  return 1;
}

static int push_own_input(lua_State *L, struct input input) {
  struct state *state = state_of(L);
  PUSH(state->arena, input.kind == INPUT_SCALAR ? &state->script->scalars : &state->script->fields, input.name);
  input.site = current_site(L);
  push_new_input(L, arena_copy(state->arena, &input, sizeof input));
  return 1;
}

// Pushes the expression of an input. Declaring the same input again gives the same expression.
static int push_input(lua_State *L, struct input input) {
  struct state *state = state_of(L);
  const struct input *earlier = push_declared(L, input.name);
  check_not_geometry(L, earlier);
  if (earlier && !same_location(earlier->location, input.location))
    fail(L, "give one of them another name", "'%s' is declared at \"%s\" here, but at \"%s\" on line %d of %s",
         input.name, input.location.on, earlier->location.on, earlier->site->places[0].line,
         earlier->site->count ? earlier->site->places[0].source->path : "the script");
  if (earlier && !equal(describe_format(state->arena, earlier->format), describe_format(state->arena, input.format)))
    fail(L, "give one of them another name", "'%s' is declared with %s here, but with %s on line %d", input.name,
         describe_format(state->arena, input.format), describe_format(state->arena, earlier->format),
         earlier->site->places[0].line);
  if (earlier && input.range && !earlier->range)
    ((struct input *)earlier)->range = input.range;
  if (earlier)
    return 1;
  push_own_input(L, input);
  return share_input(L, input.name);
}

// Reads `range = { low, high }` from a field's options. Returns NULL if they have none.
static const double *read_range(lua_State *L, int options, const char *what) {
  if (lua_isnoneornil(L, options) || lua_getfield(L, options, "range") == LUA_TNIL)
    return NULL;
  double *range = NEW(state_of(L)->arena, double, 2);
  const int list = lua_gettop(L);
  bool is_valid = lua_istable(L, list) && lua_rawlen(L, list) == 2;
  for (int n = 0; n < 2 && is_valid; n++) {
    is_valid = lua_rawgeti(L, list, n + 1) == LUA_TNUMBER && isfinite(lua_tonumber(L, -1));
    range[n] = lua_tonumber(L, -1);
  }
  if (!is_valid || range[0] > range[1])
    fail(L, "write range = { low, high }", "the range of %s must be two finite numbers, the lesser first", what);
  return range;
}

// input(name, location [, options [, is_private]]). A private input does not claim its name, so other kernels may use
// that name for something else.
static int declare_input(lua_State *L) {
  const bool is_private = lua_toboolean(L, 4);
  struct input input = {.name = check_name(L, 1, "a field"), .location = check_location(L, 2, "field")};
  const char *what = arena_printf(state_of(L)->arena, "'%s'", input.name);
  input.format = read_format(L, 3, what);
  input.range = read_range(L, 3, what);
  input.kind = same_location(input.location, NOWHERE) && !input.format.rank ? INPUT_SCALAR : INPUT_FIELD;
  input.format.type = input.kind == INPUT_SCALAR ? STORED_REAL : input.format.type; // a scalar is passed as a double
  return (is_private ? push_own_input : push_input)(L, input);
}

// geometry(name), for the Lua library, which calls it once for each geometry input.
static int declare_geometry(lua_State *L) {
  const struct input *part = find_geometry(luaL_checkstring(L, 1));
  if (!part)
    return luaL_argerror(L, 1, "not a part of the geometry");
  push_new_input(L, part);
  return share_input(L, part->name);
}

// The script's own options

const char *find_setting(const struct settings *settings, const char *key) {
  for (int n = settings->count - 1; n >= 0; n--)
    if (equal(settings->items[n].key, key))
      return settings->items[n].value;
  return NULL;
}

static bool push_setting(lua_State *L, const char *value, int type) {
  if (type == LUA_TNUMBER)
    return lua_stringtonumber(L, value) != 0;
  if (type == LUA_TSTRING)
    return lua_pushstring(L, value) != NULL;
  lua_pushboolean(L, equal(value, "true"));
  return equal(value, "true") || equal(value, "false");
}

// Records an option's value, which is on top of the stack, for the heading of generated code.
static void note_option_value(lua_State *L, const char *name, bool is_set) {
  struct state *state = state_of(L);
  const char *quote = lua_type(L, -1) == LUA_TSTRING ? "\"" : "";
  const char *value = is_set ? find_setting(&state->request->settings, name) : luaL_tolstring(L, -1, NULL);
  const char *text = arena_printf(state->arena, "%s = %s%s%s%s", name, quote, value, quote, is_set ? " (--set)" : "");
  void **seen = map_at_name(&state->option_values, text);
  if (!*seen)
    PUSH(state->arena, &state->script->option_values, *seen = (void *)text);
  lua_pop(L, !is_set);
}

// option(name, default)
static int declare_option(lua_State *L) {
  warn_of_surplus(L, "option", 2, NULL);
  struct state *state = state_of(L);
  const int type = lua_type(L, 2);
  if (lua_type(L, 1) != LUA_TSTRING || (type != LUA_TNUMBER && type != LUA_TSTRING && type != LUA_TBOOLEAN))
    fail(L, "write option(\"order\", 5)", "option takes a name, and a default that is a number, a string or a boolean");
  const char *name = keep_string(state, lua_tostring(L, 1)), *value = find_setting(&state->request->settings, name);
  PUSH(state->arena, &state->script->options, name);
  lua_settop(L, 2);
  if (value && !push_setting(L, value, type))
    fail(L, type == LUA_TNUMBER ? "give it a number" : "give it true or false",
         "--set %s=%s does not suit this option, whose default is %s", name, value, describe_value(L, 2));
  if (value && type == LUA_TNUMBER && !lua_isinteger(L, 2))
    lua_pushnumber(L, lua_tonumber(L, -1));
  note_option_value(L, name, value != NULL);
  return 1;
}

static bool refuse_setting(struct context *context, struct setting setting, struct refusal refusal) {
  context->is_bad_usage = true;
  return report_error(context, NULL, refusal.fix, "--set %s=%s: %s", setting.key, setting.value, refusal.message);
}

bool check_settings(struct context *context, const struct script_request *request, const struct script *script,
                    const struct script *other) {
  struct strings known = option_names(&context->arena);
  for (int n = 0; n < script->options.count + other->options.count; n++)
    PUSH(&context->arena, &known,
         n < script->options.count ? script->options.items[n] : other->options.items[n - script->options.count]);
  for (int n = 0; n < request->settings.count; n++) {
    const struct setting setting = request->settings.items[n];
    if (!is_option(setting.key) && !has_string(known, setting.key))
      return refuse_setting(context, setting,
                            (struct refusal){"neither kernels nor the script have that option",
                                             did_you_mean(&context->arena, setting.key, known,
                                                          "declare it in the script with option()")});
  }
  return true;
}

bool apply_settings(struct state *state) {
  struct script *script = state->script;
  const struct script_request *request = state->request;
  bool ok = request->is_compared || check_settings(state->context, request, script, script);
  for (int n = 0; ok && n < request->settings.count; n++) {
    const struct setting setting = request->settings.items[n];
    if (!is_option(setting.key) || has_string(script->options, setting.key))
      continue;
    for (int kernel = 0; ok && kernel < script->kernels.count; kernel++) {
      const struct refusal refusal =
          set_option(state->arena, &script->kernels.items[kernel].options, setting.key, setting.value);
      ok = !refusal.message || refuse_setting(state->context, setting, refusal);
    }
  }
  return ok;
}

// Kernels

// The keys of a table of named things, sorted, since Lua's own order changes from run to run.
static struct strings sorted_keys(lua_State *L, int table, const char *what, const char *example) {
  struct state *state = state_of(L);
  const char *fix = arena_printf(state->arena, "write them as %s", example);
  if (!lua_istable(L, table))
    fail(L, fix, "%s must be a table, but are %s", what, describe_value(L, table));
  struct strings keys = {0};
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING || strlen(lua_tostring(L, -2)) != lua_rawlen(L, -2))
      fail(L, fix, "each of %s needs a name", what);
    PUSH(state->arena, &keys, keep_string(state, lua_tostring(L, -2)));
  }
  sort_strings(keys);
  return keys;
}

// Turns a layout that is a Lua list into text, with commas between the names.
static const char *read_layout(lua_State *L, int list) {
  const char *fix = "write it as in { g, \"z\", \"x\", \"y\" }";
  const lua_Integer count = (lua_Integer)lua_rawlen(L, list);
  lua_Integer keys = 0;
  for (lua_pushnil(L); lua_next(L, list); lua_pop(L, 1))
    keys++;
  if (count < AXIS_COUNT || keys != count)
    fail(L, fix, "a layout that is a table must be a list of the three axes, and of any dimensions");
  struct text names = {.arena = state_of(L)->arena};
  for (lua_Integer n = 1; n <= count; n++, lua_pop(L, 1)) {
    const bool is_name = lua_rawgeti(L, list, n) == LUA_TSTRING && is_identifier(lua_tostring(L, -1));
    const struct dimension *dimension = to_dimension(L, -1);
    if (!is_name && !dimension)
      fail(L, fix, "item %d of the layout must be a dimension or the letter of an axis, but is %s", (int)n,
           describe_value(L, -1));
    text_add_item(&names, ",", is_name ? lua_tostring(L, -1) : dimension->name);
  }
  return names.bytes;
}

// The options of an inner table, such as `budget`, get that table's name as a prefix.
static void read_options(lua_State *L, int table, const char *prefix, struct options *options) {
  const struct strings keys = sorted_keys(L, table, "the options", "{ precision = \"f32\" }");
  for (int n = 0; n < keys.count; n++) {
    const int type = lua_getfield(L, table, keys.items[n]);
    if (type == LUA_TTABLE && !*prefix && equal(keys.items[n], "budget")) {
      read_options(L, lua_gettop(L), "budget.", options);
      lua_settop(L, table);
      continue;
    }
    const bool is_plain = type == LUA_TSTRING || type == LUA_TBOOLEAN || type == LUA_TNUMBER;
    const bool is_layout = type == LUA_TTABLE && !*prefix && equal(keys.items[n], "layout") && !to_handle(L, -1);
    const char *value = is_plain    ? luaL_tolstring(L, -1, NULL)
                        : is_layout ? read_layout(L, lua_gettop(L))
                                    : describe_value(L, -1);
    const struct refusal refusal =
        set_option(state_of(L)->arena, options, arena_printf(state_of(L)->arena, "%s%s", prefix, keys.items[n]), value);
    if (refusal.message)
      fail(L, refusal.fix, "%s", refusal.message);
    lua_settop(L, table);
  }
}

static int declare_defaults(lua_State *L) {
  warn_of_surplus(L, "defaults", 1, "put all the options in one table");
  read_options(L, 1, "", &state_of(L)->defaults);
  return 0;
}

// The outputs are the table at index 1.
static struct output read_output(lua_State *L, const char *key) {
  lua_settop(L, 1);
  lua_pushstring(L, key);
  const char *name = check_name(L, 2, "an output");
  if (!has_word("dx dy", name)) // dx and dy are also usual names for changes; describe_interface checks them
    check_not_geometry(L, push_declared(L, name));
  check_not_dimension(L, name);
  lua_getfield(L, 1, name);
  const struct handle *handle = to_handle(L, -1);
  if (!handle && lua_type(L, -1) == LUA_TNUMBER)
    fail(L, "give it one, as in broadcast(0, \"ccc\")", "the output '%s' is a plain number, which has no location",
         name);
  if (!handle)
    fail(L, lua_istable(L, -1) ? "choose one component, as in curl(u, v).x" : "give it an expression of fields",
         "the output '%s' must be an expression, but is %s", name, describe_value(L, -1));
  if (is_test(handle->node))
    fail(L, "turn it into a number with where(test, 1, 0), or write stored(test, { type = \"u8\" })",
         "the output '%s' is a test", name);
  if (handle->node->scope)
    fail(L, "use what the scan or the loop returns", "the output '%s' depends on a value that a scan or a loop carries",
         name);
  struct output output = {name,
                          handle->node,
                          handle->interior,
                          handle->total,
                          current_site(L),
                          handle->format ? *handle->format : (struct format){0},
                          0};
  keep_axes(L, &output, handle->kept);
  return output;
}

void push_outputs(lua_State *L, const char *kernel) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, OUTPUTS);
  luaL_getsubtable(L, -1, kernel);
  lua_remove(L, -2);
}

// The second call in `kernel "name" { ... }`, which gives the outputs. Its upvalue is the kernel.
static int define_kernel(lua_State *L) {
  warn_of_surplus(L, "the call with a kernel's outputs", 1, "put all the outputs in one table");
  struct state *state = state_of(L);
  struct kernel kernel = *(struct kernel *)lua_touserdata(L, lua_upvalueindex(1));
  const struct site *earlier = map_find_name(&state->kernel_sites, kernel.name);
  if (earlier)
    fail(L, "give one of them another name", "there is already a kernel '%s', on line %d", kernel.name,
         earlier->places[0].line);
  const struct strings names = sorted_keys(L, 1, "a kernel's outputs", "{ dq = expression }");
  if (names.count == 0)
    fail(L, "add one, as in { dq = expression }; an output that is nil does not count",
         "the kernel '%s' has no outputs", kernel.name);
  kernel.statement = *running_statement(L);
  kernel.outputs = NEW(state->arena, struct output, names.count);
  for (; kernel.output_count < names.count; kernel.output_count++)
    kernel.outputs[kernel.output_count] = read_output(L, names.items[kernel.output_count]);
  push_outputs(L, kernel.name);
  for (int n = 0; n < names.count; n++) {
    lua_getfield(L, 1, names.items[n]);
    lua_setfield(L, -2, names.items[n]);
  }
  *map_at_name(&state->kernel_sites, kernel.name) = (void *)kernel.site;
  PUSH(state->arena, &state->script->kernels, kernel);
  return 0;
}

// kernel(name [, options])
static int declare_kernel(lua_State *L) {
  warn_of_surplus(L, "kernel", 2, "write kernel(\"name\", options) { out = expression }");
  struct state *state = state_of(L);
  struct kernel kernel = {.name = check_name(L, 1, "a kernel"), .site = current_site(L), .options = state->defaults};
  if (!lua_isnoneornil(L, 2))
    read_options(L, 2, "", &kernel.options);
  struct kernel *named = arena_copy(state->arena, &kernel, sizeof kernel);
  PUSH(state->arena, &state->named_kernels, named);
  lua_pushlightuserdata(L, named);
  lua_pushcclosure(L, define_kernel, 1);
  return 1;
}

// For the library: warn(fix, message)
static int warn(lua_State *L) {
  report_warning(state_of(L)->context, current_site(L), luaL_checkstring(L, 1), "%s", luaL_checkstring(L, 2));
  return 0;
}

void open_declarations(lua_State *L) {
  static const luaL_Reg functions[] = {{"input", declare_input},
                                       {"geometry", declare_geometry},
                                       {"option", declare_option},
                                       {"defaults", declare_defaults},
                                       {"kernel", declare_kernel},
                                       {"warn", warn},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
