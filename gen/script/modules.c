// Loads Lua text: the script, the modules that it requires, and the library.
#include "base/files.h"
#include "script/state.h"

#include <errno.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>

#define MODULES "tendril.modules" // in the registry: each module's value, or &loading_mark
#define LIBRARY_PREFIX "tendril."

static char loading_mark;

static const char *from_utf16(lua_State *L, const struct file *file) {
  size_t unread = file->size, room = 2 * file->size;
  char *text = NEW(state_of(L)->arena, char, room + 1), *in = (char *)file->bytes, *out = text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const bool opened = (intptr_t)converter != -1;
  const bool converted = opened && iconv(converter, &in, &unread, &out, &room) != (size_t)-1;
  if (opened)
    iconv_close(converter);
  if (!converted)
    fail(L, "save it as UTF-8", "%s is not valid UTF-16", file->path);
  return text;
}

static const char *read_text(lua_State *L, const char *path) {
  struct state *state = state_of(L);
  struct file file;
  const bool is_on_stdin = state->request->is_on_stdin && path == state->request->path;
  if (!read_file(state->arena, is_on_stdin ? "/dev/stdin" : path, MAX_SCRIPT_BYTES, &file)) {
    if (errno == EFBIG)
      fail(L, NULL, "%s is larger than the limit of %d MB", path, MAX_SCRIPT_BYTES >> 20);
    fail(L, NULL, "cannot read %s: %s", path, strerror(errno));
  }
  PUSH(state->arena, &state->script->files, path);
  state->script->digest = hash_bytes(state->script->digest, file.bytes, file.size + 1);
  if (starts_with(file.bytes, "\xff\xfe") || starts_with(file.bytes, "\xfe\xff"))
    return from_utf16(L, &file);
  if (strlen(file.bytes) != file.size)
    fail(L, "give a Lua script, saved as UTF-8", "%s is not a text file", path);
  return file.bytes;
}

// Expects a table of globals on the stack, and the chunk of instrumented text above it. Replaces both with the function
// that runs the text.
static void bind_chunk(lua_State *L, const struct source *source) {
  lua_insert(L, -2);
  lua_setupvalue(L, -2, 1);
  bind_hooks(L, source);
}

// Pushes the chunk of the instrumented text. The outline lasts as long as the arena.
static const struct outline *compile_source(lua_State *L, struct arena *arena, const char *text, const char *chunk_name,
                                            bool is_library) {
  compile_text(L, text, "=?", chunk_name);
  lua_pop(L, 1);
  struct outline *outline = NEW(arena, struct outline, 1);
  const char *instrumented = instrument(arena, text, is_library ? HOOKS_NAME : HOOKS_ALL, outline);
  const struct token *key = outline->repeated_key;
  if (key)
    fail_in_text(L, chunk_name, key->line, "rename one of them, or remove it",
                 arena_printf(arena, "'%.*s' is given twice in this table", key->length, key->start));
  if (luaL_loadbufferx(L, instrumented, strlen(instrumented), chunk_name, "t") == LUA_OK)
    return outline;
  lua_pop(L, 1); // the hooks have passed a limit of Lua's, such as that on upvalues or on the length of a loop
  compile_text(L, instrument(arena, text, HOOKS_TOP_LEVEL, outline), chunk_name, chunk_name);
  return outline;
}

static int add_bytecode(lua_State *L, const void *bytes, size_t size, void *bytecode) {
  (void)L;
  text_add_bytes(bytecode, bytes, size);
  return 0;
}

// The library takes longer to compile than most scripts take in all, so a process compiles each of its modules once.
static const struct outline *compile_library_source(lua_State *L, const char *text, const char *chunk_name) {
  static struct arena lasting;
  static struct map modules = {.arena = &lasting};
  struct module {
    const struct outline *outline;
    struct text bytecode;
  } const *known = map_find_name(&modules, chunk_name);
  if (known) {
    if (luaL_loadbufferx(L, known->bytecode.bytes, known->bytecode.length, chunk_name, "b") != LUA_OK)
      lua_error(L);
    return known->outline;
  }
  struct module module = {compile_source(L, &lasting, text, chunk_name, true), {.arena = &lasting}};
  lua_dump(L, add_bytecode, &module.bytecode, false);
  *map_at_name(&modules, chunk_name) = arena_copy(&lasting, &module, sizeof module);
  return module.outline;
}

static const struct source *load_source(lua_State *L, struct source source) {
  struct state *state = state_of(L);
  const char *chunk_name = arena_printf(state->arena, "%c%s", source.is_library ? '=' : '@', source.path);
  struct source *kept = *map_at_name(&state->sources, chunk_name) = arena_copy(state->arena, &source, sizeof source);
  const double start = seconds_worked();
  if (source.is_library) {
    lua_pushglobaltable(L);
    kept->outline = compile_library_source(L, source.text, chunk_name);
  } else {
    lua_getfield(L, LUA_REGISTRYINDEX, USER_GLOBALS);
    kept->outline = compile_source(L, state->arena, source.text, chunk_name, false);
  }
  note_numbers(state, kept);
  bind_chunk(L, kept);
  extend_deadline(seconds_worked() - start);
  return kept;
}

const struct source *load_script(lua_State *L, const char *path, const char *text) {
  text = text ? text : read_text(L, path);
  text = skip_byte_order_mark(text);
  text += *text == '#' ? strcspn(text, "\r\n") : 0; // a first line such as #!/usr/bin/env
  return load_source(L, (struct source){.path = path, .text = text});
}

// load(text [, name [, mode [, globals]]]), for text alone.
static int load_string(lua_State *L) {
  const char *text = luaL_checkstring(L, 1), *chunk_name = luaL_optstring(L, 2, "=(load)");
  if (strlen(text) > MAX_SCRIPT_BYTES)
    fail(L, NULL, "the text given to load is larger than the limit of %d MB", MAX_SCRIPT_BYTES >> 20);
  if (luaL_loadbufferx(L, text, strlen(text), chunk_name, "t") != LUA_OK) {
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
  }
  if (lua_gettop(L) > 4)
    lua_pushvalue(L, 4);
  else
    lua_getfield(L, LUA_REGISTRYINDEX, USER_GLOBALS);
  struct arena scratch = {0};
  const char *instrumented = instrument(&scratch, text, HOOKS_NAME, &(struct outline){0});
  instrumented = arena_string(state_of(L)->arena, instrumented, strlen(instrumented));
  arena_release(&scratch);
  compile_text(L, instrumented, chunk_name, chunk_name);
  bind_chunk(L, NULL);
  return 1;
}

// Looks for a module beside the script, then beside the file that requires it, and then in each -I folder.
static const char *find_module(lua_State *L, const char *name) {
  struct state *state = state_of(L);
  struct arena *arena = state->arena;
  char *relative = arena_string(arena, name, strlen(name));
  for (char *dot = relative + strspn(relative, "./"); (dot = strchr(dot, '.'));)
    *dot = '/';
  struct strings folders = {0};
  const struct site *site = current_site(L);
  PUSH(arena, &folders, path_folder(arena, state->request->path));
  if (site->count && !equal(path_folder(arena, site->places[0].source->path), folders.items[0]))
    PUSH(arena, &folders, path_folder(arena, site->places[0].source->path));
  for (int n = 0; n < state->request->include_folders.count; n++)
    PUSH(arena, &folders, state->request->include_folders.items[n]);

  struct text tried = {.arena = arena};
  for (int n = 0; n < folders.count; n++) {
    const char *stem = path_join(arena, folders.items[n], relative);
    const char *file = arena_printf(arena, "%s.lua", stem), *package = path_join(arena, stem, "init.lua");
    if (file_exists(file) || file_exists(package))
      return file_exists(file) ? file : package;
    text_add_item(&tried, ", ", file);
  }
  fail(L, ends_with(name, ".lua") ? "leave out the .lua" : "put it beside the script, or name its folder with -I",
       "the module '%s' was not found; tried %s", name, text_string(&tried));
}

// The embedded file of a module such as "tendril.axis", or NULL.
static const struct file *find_in_library(struct arena *arena, const char *name) {
  const char *file =
      starts_with(name, LIBRARY_PREFIX) ? arena_printf(arena, "%s.lua", name + strlen(LIBRARY_PREFIX)) : "";
  for (int n = 0; n < embedded_file_count; n++)
    if (equal(embedded_files[n].path, file))
      return &embedded_files[n];
  return NULL;
}

// A user's module is identified by its file, since two folders may each have a module of the same name.
void require_module(lua_State *L, const char *name) {
  const struct file *embedded = find_in_library(state_of(L)->arena, name);
  const char *path = embedded || equal(name, LIBRARY_PREFIX "core") ? NULL : find_module(L, name);
  char resolved[PATH_MAX];
  const char *key = !path ? name : realpath(path, resolved) ? resolved : path;
  struct state *state = state_of(L);
  const struct top_statement *caller = running_statement(L);
  void **source = map_at_name(&state->modules, key);
  lua_getfield(L, LUA_REGISTRYINDEX, MODULES);
  if (lua_getfield(L, -1, key) == LUA_TNIL) {
    lua_pop(L, 1);
    if (embedded)
      load_source(L,
                  (struct source){.path = keep_string(state_of(L), name), .text = embedded->bytes, .is_library = true});
    else
      *source = (void *)load_script(L, path, NULL);
    lua_pushlightuserdata(L, &loading_mark);
    lua_setfield(L, -3, key);
    lua_pushstring(L, name);
    lua_call(L, 1, 1);
    set_running_statement(L, caller);
    if (path)
      PUSH(state->arena, &state->script->sources, (struct loaded_source){*source, keep_string(state, name)});
    if (lua_isnil(L, -1)) {
      lua_pop(L, 1);
      lua_pushboolean(L, true);
    }
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, key);
  }
  if (lua_touserdata(L, -1) == &loading_mark)
    fail(L, "move what the modules share to a third one", "the module '%s' is required before it has finished loading",
         name);
  if (path)
    PUSH(state->arena, &state->script->imports, (struct import){*caller, *source});
  lua_remove(L, -2);
}

static int require(lua_State *L) {
  require_module(L, luaL_checkstring(L, 1));
  return 1;
}

void open_modules(lua_State *L) {
  lua_newtable(L);
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, LIBRARY_PREFIX "core");
  lua_setfield(L, LUA_REGISTRYINDEX, MODULES);
  lua_register(L, "require", require);
  lua_register(L, "load", load_string);
}
