// Dimensions as Lua values, the options that say how an array is stored, and the primitives that index and reduce along
// dimensions. dimensions.lua has the rest.
#include "script/state.h"

#include <math.h>

// A table in the registry. It maps a dimension's name to its Lua table, and that Lua table to its struct.
#define DIMENSIONS "tendril.dimensions"

const struct dimension *to_dimension(lua_State *L, int index) {
  index = lua_absindex(L, index);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, DIMENSIONS);
  lua_pushvalue(L, index);
  const struct dimension *dimension = lua_rawget(L, -2) == LUA_TLIGHTUSERDATA ? lua_touserdata(L, -1) : NULL;
  lua_pop(L, 2);
  return dimension;
}

// Pushes the Lua table of the dimension with that name, or nil.
static const struct dimension *push_dimension(lua_State *L, const char *name) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, DIMENSIONS);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
  return to_dimension(L, -1);
}

void check_not_dimension(lua_State *L, const char *name) {
  const struct dimension *dimension = push_dimension(L, name);
  if (dimension)
    fail(L, "give one of them another name", "'%s' is already the name of a dimension, on line %d", name,
         dimension->site->places[0].line);
  lua_pop(L, 1);
}

static int check_size(lua_State *L, int index, const char *name) {
  if (lua_isnoneornil(L, index))
    return TD_ANY_SIZE;
  const char *fix = "give a whole number, or leave it out to take the size from the arguments";
  if (lua_type(L, index) != LUA_TNUMBER)
    fail(L, fix, "the size of the dimension '%s' must be a plain number, but is %s", name, describe_value(L, index));
  const double size = lua_tonumber(L, index);
  if (size != floor(size) || size < 0 || size > TD_MAX_EXTENT)
    fail(L, fix, "the dimension '%s' cannot have the size %.15g: sizes go from 0 to %d", name, size, TD_MAX_EXTENT);
  return (int)size;
}

static const char *describe_size(lua_State *L, int size) {
  return size == TD_ANY_SIZE ? "no size" : arena_printf(state_of(L)->arena, "the size %d", size);
}

static void push_new_dimension(lua_State *L, const struct dimension *dimension) {
  lua_newtable(L);
  lua_pushstring(L, dimension->name);
  lua_setfield(L, -2, "name");
  push_node(L, add_node(L, (struct node){.op = OP_ORDINAL,
                                         .location = NOWHERE,
                                         .dimension = dimension,
                                         .over = set_of(dimension),
                                         .label = {dimension->name, .rank = 1}}));
  lua_setfield(L, -2, "index");
  if (dimension->size == TD_ANY_SIZE)
    push_node(L, add_node(L, (struct node){.op = OP_SIZE, .location = NOWHERE, .dimension = dimension}));
  else
    lua_pushinteger(L, dimension->size);
  lua_setfield(L, -2, "size");
  luaL_getsubtable(L, LUA_REGISTRYINDEX, DIMENSIONS);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, dimension->name);
  lua_pushvalue(L, -2);
  lua_pushlightuserdata(L, (void *)dimension);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

// dimension(name [, size]) returns a Lua table with the name, index and size. Declaring it again returns the same
// table.
static int declare_dimension(lua_State *L) {
  struct state *state = state_of(L);
  const char *name = check_name(L, 1, "a dimension");
  const int size = check_size(L, 2, name);
  if (push_declared(L, name) || has_word("x y z", name))
    fail(L, "choose another name", "'%s' is already the name of %s", name, lua_isnil(L, -1) ? "an axis" : "a field");
  const struct dimension *earlier = push_dimension(L, name);
  if (earlier && earlier->size != size)
    fail(L, "declare it once, and keep it in a local", "the dimension '%s' has %s here, but %s on line %d", name,
         describe_size(L, size), describe_size(L, earlier->size), earlier->site->places[0].line);
  if (earlier)
    return 1;
  const int number = state->script->dimensions.count;
  if (number == TD_MAX_DIMENSIONS)
    fail(L, "move some kernels to another script", "the script declares more than the limit of %d dimensions",
         TD_MAX_DIMENSIONS);
  const struct dimension *dimension =
      arena_copy(state->arena, &(struct dimension){name, number, size, current_site(L)}, sizeof *dimension);
  PUSH(state->arena, &state->script->dimensions, dimension);
  push_new_dimension(L, dimension);
  return 1;
}

const char *describe_dimensions(lua_State *L, dimension_set set) {
  struct state *state = state_of(L);
  struct text list = {.arena = state->arena};
  FOR_EACH_DIMENSION (number, set) {
    text_add_item(&list, ", ", state->script->dimensions.items[number]->name);
  }
  return set ? list.bytes : "none";
}

// Formats

static enum stored_type read_type(lua_State *L, int options, const char *what) {
  enum stored_type type = STORED_REAL;
  if (lua_getfield(L, options, "type") != LUA_TNIL) {
    const bool is_text = lua_type(L, -1) == LUA_TSTRING;
    for (type = STORED_F64;
         type < STORED_TYPE_COUNT && !(is_text && equal(lua_tostring(L, -1), stored_type_name(type)));)
      type++;
    if (type == STORED_TYPE_COUNT)
      fail(L, "write \"f64\", \"f32\", \"i32\" or \"u8\"", "the type of %s cannot be %s", what,
           is_text ? arena_printf(state_of(L)->arena, "\"%s\"", lua_tostring(L, -1)) : describe_value(L, -1));
  }
  lua_pop(L, 1);
  return type;
}

static void read_dimensions(lua_State *L, int list, const char *what, struct format *format) {
  const char *fix = "list them as in { dims = { tracer } }, after: local tracer = dimension \"tracer\"";
  if (!lua_istable(L, list) || to_dimension(L, list))
    fail(L, fix, "the dimensions of %s must be a list, but are %s", what,
         lua_istable(L, list) ? "one dimension" : describe_value(L, list));
  int count = 0;
  for (lua_pushnil(L); lua_next(L, list); lua_pop(L, 1))
    count++;
  if (count > TD_MAX_RANK)
    fail(L, "merge some of them into one", "%s has %d dimensions, which is more than the limit of %d", what, count,
         TD_MAX_RANK);
  for (; format->rank < count; lua_pop(L, 1)) {
    lua_rawgeti(L, list, format->rank + 1);
    const struct dimension *dimension = to_dimension(L, -1);
    if (!dimension)
      fail(L, fix, "dimension %d of %s is %s, and not a dimension", format->rank + 1, what, describe_value(L, -1));
    if (dimensions_in(*format) & set_of(dimension))
      fail(L, "declare another dimension of the same size", "%s has the dimension '%s' twice", what, dimension->name);
    format->dimensions[format->rank++] = dimension;
  }
}

struct format read_format(lua_State *L, int options, const char *what) {
  struct format format = {0};
  if (lua_isnoneornil(L, options))
    return format;
  format.type = read_type(L, options, what);
  if (lua_getfield(L, options, "dims") != LUA_TNIL)
    read_dimensions(L, lua_gettop(L), what, &format);
  lua_pop(L, 1);
  return format;
}

// stored(e, options), where e may be an interior() or a reduction over the domain.
static int stored(lua_State *L) {
  const struct handle *given = to_handle(L, 1);
  const struct handle handle =
      given ? *given : (struct handle){.node = check_node(L, 1, "argument 1 of stored"), .kept = NOWHERE};
  const struct format format = read_format(L, 2, "stored");
  if (format.rank && dimensions_in(format) != handle.node->dimensions)
    fail(L, "list just those that the value has; dims only sets their order",
         "stored lists the dimensions %s, but the value has %s", list_dimensions(state_of(L)->arena, format),
         describe_dimensions(L, handle.node->dimensions));
  push_node(L, handle.node);
  *to_handle(L, -1) = handle;
  to_handle(L, -1)->format = arena_copy(state_of(L)->arena, &format, sizeof format);
  return 1;
}

// Operations

// dimensions(f) lists the dimensions of a value: in a field's own order, or else in the order of their declarations.
static int list_of_value(lua_State *L) {
  const struct handle *handle = to_handle(L, 1);
  const struct node *node = handle ? handle->node : check_node(L, 1, "the argument of dimensions");
  const struct format format = handle && handle->format && handle->format->rank ? *handle->format
                               : node->input                                    ? node->input->format
                                             : format_with(state_of(L)->script->dimensions.items, node->dimensions);
  lua_createtable(L, format.rank, 0);
  for (int n = 0; n < format.rank; n++) {
    push_dimension(L, format.dimensions[n]->name);
    lua_rawseti(L, -2, n + 1);
  }
  return 1;
}

static int is_dimension(lua_State *L) {
  lua_pushboolean(L, to_dimension(L, 1) != NULL);
  return 1;
}

// spread(f, g) is f, repeated along the dimensions of g.
static int spread(lua_State *L) {
  struct node *value = check_node(L, 1, "a value");
  const dimension_set more = check_node(L, 2, "a value")->dimensions & ~value->dimensions;
  if (more)
    push_node(L, add_node(L, (struct node){.op = OP_BROADCAST,
                                           .location = value->location,
                                           .type = value->type,
                                           .over = more,
                                           .arg_count = 1,
                                           .args = &value}));
  else
    lua_pushvalue(L, 1);
  return 1;
}

static void check_has(lua_State *L, const struct node *value, const struct dimension *dimension, const char *what) {
  if (!(value->dimensions & set_of(dimension)))
    fail(L,
         value->scope
             ? arena_printf(state_of(L)->arena,
                            "if a state is to have it, start that from a value which does, such as 0 * %s.index",
                            dimension->name)
             : "dimensions(f) lists those that a value has",
         "%s needs a value that has the dimension '%s', but this has %s", what, dimension->name,
         describe_dimensions(L, value->dimensions));
  note_coupling(L, value, dimension, what);
}

void note_coupling(lua_State *L, const struct node *value, const struct dimension *dimension, const char *what) {
  if (!(value->carried_along & set_of(dimension)))
    return;
  if (dimension->size == TD_ANY_SIZE || dimension->size == 0)
    fail(L, arena_printf(state_of(L)->arena, "give it a size, as in dimension(\"%s\", 16)", dimension->name),
         "%s reads a state of a scan or a loop at other indices of '%s', which then needs a size of 1 or more in the "
         "script",
         what, dimension->name);
  for (const struct scope *scope = value->scope; scope; scope = scope->parent)
    if (value->carried >> scope->depth & 1)
      ((struct scope *)scope)->coupled |= scope->dimensions & set_of(dimension);
}

// coupled() returns a dimension along which the states of the open scan or loop have been read at other indices, or
// nil.
static int coupled(lua_State *L) {
  const struct state *state = state_of(L);
  if (state->scope->coupled)
    push_dimension(L, state->script->dimensions.items[first_of(state->scope->coupled)]->name);
  return state->scope->coupled != 0;
}

// fold(f, dimension, "sum" or "min" or "max")
static int fold(lua_State *L) {
  const struct dimension *dimension = to_dimension(L, 2);
  const char *what = arena_printf(state_of(L)->arena, "%s.%s", dimension->name, lua_tostring(L, 3));
  struct node *value = check_node(L, 1, arena_printf(state_of(L)->arena, "the argument of %s", what));
  check_has(L, value, dimension, what);
  push_node(L, add_node(L, (struct node){.op = OP_FOLD,
                                         .fold = check_fold(L, 3),
                                         .location = value->location,
                                         .dimension = dimension,
                                         .over = set_of(dimension),
                                         .arg_count = 1,
                                         .args = &value}));
  return 1;
}

// Whether the index on top of the stack is a plain number that is sure to be in range. Refuses a number that is sure
// not to be.
static bool is_sure_index(lua_State *L, const char *what, const char *along, int size) {
  if (lua_type(L, -1) != LUA_TNUMBER || isnan(lua_tonumber(L, -1)))
    return false;
  const double index = lua_tonumber(L, -1);
  if (index < 0 || index >= (size == TD_ANY_SIZE ? TD_MAX_EXTENT : size))
    fail(L, "indices count from 0, and the last is one less than the size", "%s is given the index %.15g along %s%s",
         what, index, along,
         index < 0 || size == TD_ANY_SIZE ? "" : arena_printf(state_of(L)->arena, ", whose size is %d", size));
  return size != TD_ANY_SIZE && index == floor(index);
}

static struct node *pop_index(lua_State *L, const char *what, const char *along) {
  const char *role = arena_printf(state_of(L)->arena, "the index along %s of %s", along, what);
  struct node *index = check_node(L, lua_gettop(L), role);
  if (is_test(index))
    fail(L, "turn it into a number with where(test, 1, 0)", "%s must be a number, but is a test", role);
  lua_pop(L, 1);
  return index;
}

void check_index(lua_State *L, const struct node *f, const struct dimension *dimension, const struct node *index) {
  if ((f->entangled & set_of(dimension)) && (index->has_heights || !same_location(index->location, NOWHERE)))
    fail(L, "index the fields first, and apply the stencil, the scan or the loop to what that gives",
         "the index along '%s' varies over the grid, but that dimension has passed through a stencil, a scan, a "
         "loop or an operation on whole columns",
         dimension->name);
}

// at(what, f, indices, level, is_trusted). `indices` is keyed by dimension, and the level may be nil. With is_trusted,
// the library promises that wherever it uses the result, the indices are whole numbers in range.
static int at(lua_State *L) {
  struct state *state = state_of(L);
  const char *what = luaL_checkstring(L, 1);
  struct node *args[TD_MAX_RANK + 2], *f = check_node(L, 2, arena_printf(state->arena, "argument 1 of %s", what));
  struct node node = {.op = lua_isnoneornil(L, 4) ? OP_PICK : OP_AT, .args = args, .is_trusted = true};
  for (int number = 0; number < state->script->dimensions.count; number++) {
    const struct dimension *dimension = state->script->dimensions.items[number];
    push_dimension(L, dimension->name);
    if (lua_rawget(L, 3) == LUA_TNIL) {
      lua_pop(L, 1);
      continue;
    }
    check_has(L, f, dimension, what);
    node.is_trusted &= is_sure_index(L, what, dimension->name, dimension->size);
    const struct node *index = args[node.arg_count++] = pop_index(L, what, dimension->name);
    check_index(L, f, dimension, index);
    node.over |= set_of(dimension);
  }
  struct node kept = *f; // f with only the axes that the result keeps
  if (node.op == OP_AT) {
    check_not_carried(L, f, AXIS_Z, what);
    lua_pushvalue(L, 4);
    node.is_trusted &= is_sure_index(L, what, "z", TD_ANY_SIZE);
    args[node.arg_count++] = pop_index(L, what, "z");
    node.axis = AXIS_Z;
    kept.location.on[AXIS_Z] = '-';
  }
  node.is_trusted |= lua_toboolean(L, 5);
  args[node.arg_count++] = &kept;
  node.location = check_join(L, args, node.arg_count, what);
  args[node.arg_count - 1] = f;
  push_node(L, add_node(L, node));
  return 1;
}

void open_dimensions(lua_State *L) {
  static const luaL_Reg functions[] = {{"dimension", declare_dimension},
                                       {"dimensions", list_of_value},
                                       {"is_dimension", is_dimension},
                                       {"stored", stored},
                                       {"spread", spread},
                                       {"fold", fold},
                                       {"at", at},
                                       {"coupled", coupled},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
