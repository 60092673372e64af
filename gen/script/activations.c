// Follows the calls of Lua functions and the turns of loops, to give each node its origin; see graph/origins.h.
//
// Lua's own stack will not do, since it forgets a function that ends in a tail call. Ours may keep a call that an error
// or a yield has left, until a function further out returns. That can only spoil how generated code is divided up.
#include "graph/origins.h"
#include "script/state.h"

#include <limits.h>

enum {
  MOST_COUNTERS = 200000, // in a whole script; later values have none
  GREATEST_COUNTER = 20,  // a greater number is more likely a coefficient
  DEEPEST = 32,           // deeper calls count as part of their caller
  MOST_EARLY = 32         // the names that a call may give before it makes a node
};

struct frame_of_script {
  const void *function; // NULL for a turn, and for a function that has ended in a tail call
  bool is_tail;         // the frame below ends when this one does
  const char *file;     // Lua's name for the chunk
  int line;             // where the function starts; of a turn, minus the number of its loop's first token
  int last_line;
  const char *name;              // of an operator
  const char *given_name;        // from name_call
  int first_early;               // where its names start in the list of early names
  struct activation *activation; // NULL until it makes a node
  int turn;                      // of a loop, from 1
  bool counts_turns;             // the loop's first turn had no whole number
  int call_depth;                // how many of the frames up to this one are calls
  const struct counter *counters;
};

struct early_name {
  const char *name;
  int id;
};

struct activations {
  LIST(struct frame_of_script) frames;
  LIST(struct early_name) early;
  struct map routines;       // by file, line and depth of recursion
  const char *operator_name; // of the operator whose function is about to be called
  int counter_count;
};

static struct activations *activations_of(struct state *state) {
  if (!state->activations) {
    state->activations = NEW(state->arena, struct activations, 1);
    state->activations->routines.arena = state->arena;
  }
  return state->activations;
}

static struct frame_of_script *top_frame(const struct activations *own) {
  return own->frames.count ? &own->frames.items[own->frames.count - 1] : NULL;
}

// From `function a.b.name(` or `name = function(`, on the line where a function starts. NULL if the line has several.
static const char *defined_name(struct arena *arena, const struct source *source, const struct frame_of_script *frame) {
  const int line = frame->line;
  if (!source || !source->outline || line <= 0)
    return NULL;
  if (frame->last_line > source->outline->tokens.items[source->outline->tokens.count - 1].line)
    return NULL; // it is the whole file, which instrument.c has wrapped in a function
  const struct token *const tokens = source->outline->tokens.items, *name = NULL;
  int count = 0;
  for (const struct token *token = first_on_line(source->outline->tokens, line);
       token->kind != TOKEN_END && token->line == line; token++) {
    if (!token_is(token, "function"))
      continue;
    count++;
    name = token - tokens >= 2 && token_is(token - 1, "=") ? token - 2 : NULL;
    while (!token_is(token + 1, "("))
      name = ++token;
  }
  return count == 1 && name && name->kind == TOKEN_WORD ? arena_string(arena, name->start, (size_t)name->length) : NULL;
}

// A recursive function is another routine at each depth, so that the outer calls and the inner are compared apart.
static struct routine *routine_of(struct state *state, const struct frame_of_script *frame) {
  struct activations *own = state->activations;
  int recursion = 0;
  for (const struct frame_of_script *outer = own->frames.items; outer < frame; outer++)
    recursion += outer->file == frame->file && outer->line == frame->line && outer->last_line == frame->last_line;
  const intptr_t key[] = {(intptr_t)frame->file, frame->line, frame->last_line, recursion};
  struct routine **routine = (struct routine **)map_at(&own->routines, key, sizeof key);
  if (*routine)
    return *routine;
  const struct source *source = map_find_name(&state->sources, frame->file);
  const struct routine made = {defined_name(state->arena, source, frame), .is_library = source && source->is_library,
                               .is_loop = frame->line < 0};
  return *routine = arena_copy(state->arena, &made, sizeof made);
}

static void give_name(struct activation *activation, const char *name, int id) {
  const struct variable variable = {name, (int)activation->names.count};
  void **known = map_at(&activation->names, &id, sizeof id);
  *known = *known ? *known : arena_copy(activation->names.arena, &variable, sizeof variable);
}

static struct activation *activate(struct state *state, int depth) {
  struct activations *own = state->activations;
  struct frame_of_script *frame = &own->frames.items[depth];
  if (frame->activation)
    return frame->activation;
  struct routine *routine = routine_of(state, frame);
  const struct activation activation = {.caller = depth ? activate(state, depth - 1) : NULL,
                                        .routine = routine,
                                        .name = frame->given_name ? frame->given_name
                                                : frame->name     ? frame->name
                                                                  : routine->name,
                                        .is_named_by_library = frame->given_name,
                                        .depth = depth,
                                        .first = state->graph.nodes.count - 1,
                                        .names.arena = state->arena,
                                        .counters = frame->counters};
  frame->activation = arena_copy(state->arena, &activation, sizeof activation);
  const int end = frame == top_frame(own) ? own->early.count : frame[1].first_early;
  for (int n = frame->first_early; n < end; n++)
    give_name(frame->activation, own->early.items[n].name, own->early.items[n].id);
  return frame->activation;
}

void note_origin(struct state *state, struct node *node) {
  const int depth = min_int(activations_of(state)->frames.count, DEEPEST) - 1;
  if (depth < 0 || !node->arg_count)
    return;
  struct origins *origins = NEW(state->arena, struct origins, 1);
  origins->origin = arena_copy(state->arena, &(struct origin){node, activate(state, depth), 0}, sizeof(struct origin));
  origins->items = &origins->origin, origins->count = 1;
  node->origins = origins;
  for (int n = 0; n <= depth; n++) {
    struct activation *activation = state->activations->frames.items[n].activation;
    activation->end = node->id + 1;
    activation->routine->most_nodes = max_int(activation->routine->most_nodes, activation->end - activation->first);
  }
}

void note_name(struct state *state, const char *name, const struct node *node) {
  struct activations *own = activations_of(state);
  const struct frame_of_script *frame = top_frame(own);
  for (int n = 0; node->op == OP_BY_OPTION && n < node->arg_count; n++) // a kernel keeps just one of them
    if (node->args[n]->op != OP_BY_OPTION)
      note_name(state, name, node->args[n]);
  if (frame && frame->activation)
    give_name(frame->activation, keep_string(state, name), node->id);
  else if (frame && own->frames.count <= DEEPEST && own->early.count - frame->first_early < MOST_EARLY)
    PUSH(state->arena, &own->early, (struct early_name){keep_string(state, name), node->id});
}

static void push_frame(struct state *state, struct frame_of_script frame) {
  const struct frame_of_script *outer = top_frame(state->activations);
  frame.first_early = state->activations->early.count;
  frame.call_depth = (outer ? outer->call_depth : 0) + (frame.line >= 0);
  frame.counters = outer ? outer->counters : NULL;
  PUSH(state->arena, &state->activations->frames, frame);
}

static void drop_frames(struct activations *own, int kept) {
  own->early.count = own->frames.items[kept].first_early;
  own->frames.count = kept;
}

const struct counter *counters_in_force(struct state *state) {
  const struct frame_of_script *frame = top_frame(activations_of(state));
  return frame ? frame->counters : NULL;
}

static bool is_counter(lua_State *L, int index) {
  return lua_isinteger(L, index) && lua_tointeger(L, index) >= -GREATEST_COUNTER &&
         lua_tointeger(L, index) <= GREATEST_COUNTER;
}

static void add_counter(struct state *state, const char *name, lua_Integer value) {
  struct frame_of_script *frame = top_frame(state->activations);
  const struct source *source = map_find_name(&state->sources, frame->file);
  if (!source || source->is_library || state->activations->frames.count > DEEPEST || *name == '_')
    return;
  const struct counter counter = {keep_string(state, name), (int)value, frame->line < 0, frame->call_depth,
                                  frame->counters};
  frame->counters =
      state->activations->counter_count++ < MOST_COUNTERS ? arena_copy(state->arena, &counter, sizeof counter) : NULL;
}

static void enter_function(lua_State *L, lua_Debug *event, const void *function) {
  struct state *state = state_of(L);
  struct activations *own = state->activations;
  bool is_tail = event->event == LUA_HOOKTAILCALL;
  for (int n = own->frames.count - 1; is_tail && n >= 0; n--) {
    struct frame_of_script *ended = &own->frames.items[n];
    if (!ended->function)
      continue;
    ended->function = NULL;
    if (n >= DEEPEST) { // or tail calls without end would fill the memory
      is_tail = ended->is_tail;
      drop_frames(own, n);
    }
    break;
  }
  lua_getinfo(L, "Su", event);
  push_frame(state, (struct frame_of_script){function, is_tail, keep_string(state, event->source), event->linedefined,
                                             event->lastlinedefined, .name = own->operator_name});
  own->operator_name = NULL;
  for (int n = 1; n <= event->nparams; n++) {
    const char *name = lua_getlocal(L, event, n);
    if (!name)
      break;
    const struct handle *handle = to_handle(L, -1);
    if (handle)
      note_name(state, name, handle->node);
    else if (is_counter(L, -1))
      add_counter(state, name, lua_tointeger(L, -1));
    lua_pop(L, 1);
  }
}

static void leave_function(struct activations *own, const void *function) {
  int n = own->frames.count - 1;
  while (n >= 0 && own->frames.items[n].function != function)
    n--;
  while (n > 0 && (own->frames.items[n].is_tail || own->frames.items[n].line < 0))
    n--;
  if (n >= 0)
    drop_frames(own, n);
}

void follow_call(lua_State *L, lua_Debug *event) {
  struct activations *own = activations_of(state_of(L));
  const int top = lua_gettop(L);
  lua_getinfo(L, "f", event);
  const lua_CFunction in_c = lua_tocfunction(L, -1);
  if (!in_c && event->event == LUA_HOOKRET)
    leave_function(own, lua_topointer(L, -1));
  else if (!in_c)
    enter_function(L, event, lua_topointer(L, -1));
  else if (in_c == call_operator && lua_getupvalue(L, -1, 1))
    own->operator_name =
        event->event == LUA_HOOKRET ? NULL : ((const struct operator_info *)lua_touserdata(L, -1))->name;
  lua_settop(L, top);
  if (++state_of(L)->events < MOST_EVENTS)
    return;
  stop_following(L);
  if (own->frames.count)
    drop_frames(own, 0);
}

// By the loop's first variable that has a name. The first turn decides whether its values count, or the turns.
static void count_turn(lua_State *L, const char *name, int index) {
  struct frame_of_script *frame = top_frame(state_of(L)->activations);
  frame->counts_turns |= frame->turn == 1 && !lua_isinteger(L, index);
  if (frame->counts_turns ? !as_key(L, index) : is_counter(L, index))
    add_counter(state_of(L), name, frame->counts_turns ? frame->turn : lua_tointeger(L, index));
}

// Its arguments are the loop's first token and, unless the loop has ended, the names of its variables and their values.
int hook_turn(lua_State *L) {
  enum { FIRST_VALUE = 3 };
  struct state *state = state_of(L);
  struct activations *own = activations_of(state);
  if (!own->frames.count)
    return 0;
  struct frame_of_script frame = {.file = top_frame(own)->file, .line = -(int)luaL_checkinteger(L, 1), .turn = 1};
  for (int n = own->frames.count - 1; n >= 0 && own->frames.items[n].line < 0; n--) {
    const struct frame_of_script *last = &own->frames.items[n];
    if (last->line != frame.line)
      continue;
    frame.turn = last->turn + 1, frame.counts_turns = last->counts_turns;
    drop_frames(own, n);
  }
  const char *names = lua_tostring(L, 2);
  if (!names)
    return 0;
  push_frame(state, frame);
  bool wants_counter = true;
  for (int index = FIRST_VALUE; index <= lua_gettop(L); index++) {
    const size_t length = strcspn(names, ",");
    const struct handle *handle = to_handle(L, index);
    const char *name = lua_pushlstring(L, names, length);
    if (handle)
      note_name(state, name, handle->node);
    if (wants_counter && !equal(name, "_")) {
      count_turn(L, name, index);
      wants_counter = false;
    }
    lua_pop(L, 1);
    names += length + (names[length] == ',');
  }
  return 0;
}

// For the library: name_call(name) says what generated code calls the running call, if that becomes a function. It
// must come before the call makes a node.
static int name_call(lua_State *L) {
  struct frame_of_script *frame = top_frame(activations_of(state_of(L)));
  if (frame)
    frame->given_name = keep_string(state_of(L), luaL_checkstring(L, 1));
  return 0;
}

void open_activations(lua_State *L) {
  lua_pushcfunction(L, name_call);
  lua_setfield(L, -2, "name_call");
}

static void note_use(const struct node *node, int use) {
  if (node->origins && !node->is_derived)
    node->origins->origin->last_use = max_int(node->origins->origin->last_use, use);
}

void find_last_uses(const struct state *state) {
  for (int k = 0; k < state->script->kernels.count; k++)
    for (int n = 0; n < state->script->kernels.items[k].output_count; n++)
      note_use(state->script->kernels.items[k].outputs[n].node, INT_MAX);
  for (int id = state->graph.nodes.count - 1; id >= 0; id--) {
    const struct node *node = state->graph.nodes.items[id];
    for (int n = 0; node->origins && !node->is_derived && n < node->arg_count; n++) {
      const bool hands_on = op_hands_on(node->op) && (n == 0 || node->op != OP_PIECEWISE);
      note_use(node->args[n], hands_on ? max_int(id, node->origins->origin->last_use) : id);
    }
  }
}
