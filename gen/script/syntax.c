// Compiles Lua text, and says what is wrong with text that does not compile.
#include "script/state.h"

#include <iconv.h>
#include <stdlib.h>

static const char *syntax_fix(const char *reason) {
  if (strstr(reason, "near '!'"))
    return "Lua writes ~= for 'not equal'; between expressions, use ne(a, b)";
  if (strstr(reason, "near '*'"))
    return "Lua writes a power as a ^ b; otherwise an operand is missing before the *";
  if (strstr(reason, "'}' expected"))
    return "put a comma between the entries of a table, and close it with }";
  if (strstr(reason, "too many") || strstr(reason, "overflow") || strstr(reason, "limit"))
    return "keep the values in a table, or move part of the work to a function";
  return "look on this line and the one before for a missing bracket, comma, operand or 'end'";
}

// Characters that come with a formula pasted from a paper, a web page or a word processor.
static const struct lookalike {
  const char *characters, *what, *fix;
} lookalikes[] = {
    {"\u2212", "a typeset minus sign", "type - in its place"},
    {"\u2010\u2011\u2012\u2013\u2014", "a dash", "type - in its place, or -- to start a comment"},
    {"\u00d7\u00b7\u22c5\u2217\u2219", "a multiplication sign", "type * in its place"},
    {"\u00f7\u2215\u2044", "a division sign", "type / in its place"},
    {"\u00b9\u00b2\u00b3\u2074\u207b", "a superscript", "write a power as a ^ 2"},
    {"\u2264\u2265\u2260", "a sign of comparison", "write le(a, b), ge(a, b) or ne(a, b)"},
    {"\u2018\u2019\u201c\u201d\u201e", "a curly quote", "type a straight \" in its place"},
    {"\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000", "a special space", "type a plain space in its place"},
    {"\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\u2061\u2062\ufeff", "an invisible mark",
     "delete it, or type the line again"},
};

struct stray {
  const char *name, *fix;
};

static struct stray describe_stray(struct arena *arena, const char *at) {
  unsigned char code[4] = {0};
  char *in = (char *)at, *out = (char *)code;
  size_t unread = strnlen(at, sizeof code), room = sizeof code;
  iconv_t converter = iconv_open("UTF-32BE", "UTF-8");
  if ((intptr_t)converter != -1) {
    iconv(converter, &in, &unread, &out, &room);
    iconv_close(converter);
  }
  if (room)
    return (struct stray){arena_printf(arena, "the byte 0x%02X, which is not UTF-8,", (unsigned char)*at),
                          "type it again in ASCII, and save the script as UTF-8"};
  const char *character = arena_string(arena, at, (size_t)(in - at));
  const unsigned point = (unsigned)(code[1] << 16 | code[2] << 8 | code[3]);
  for (const struct lookalike *known = lookalikes; known < lookalikes + COUNT_OF(lookalikes); known++)
    if (strstr(known->characters, character))
      return (struct stray){arena_printf(arena, "'%s' (U+%04X, %s)", character, point, known->what), known->fix};
  if (point < 0xa0)
    return (struct stray){arena_printf(arena, "the control character U+%04X", point), "delete it"};
  return (struct stray){arena_printf(arena, "'%s' (U+%04X)", character, point),
                        "spell it in ASCII, as in theta or rho_0; other characters may be in strings and comments"};
}

// Hands Lua one byte at a time, so that the cursor shows where it stopped.
static const char *read_byte(lua_State *L, void *cursor, size_t *size) {
  (void)L;
  const char **at = cursor;
  *size = **at != '\0';
  return *size ? (*at)++ : NULL;
}

// The character that Lua's message is about, if it is not printable ASCII; otherwise NULL. Lua has read one byte more
// than the token that it quotes.
static const char *find_stray(lua_State *L, const char *text, const char *reason) {
  const char *cursor = text, *quoted = strstr(reason, "near '<\\");
  lua_load(L, read_byte, &cursor, "=?", "t");
  lua_pop(L, 1);
  if (starts_with(reason, "malformed number"))
    return (unsigned char)cursor[-1] >= 0x80 ? cursor - 1 : NULL;
  for (const char *at = cursor - min_int(2, (int)(cursor - text)); quoted && at < cursor; at++)
    if ((unsigned char)*at == strtol(quoted + strlen("near '<\\"), NULL, 10))
      return at;
  return NULL;
}

// The column of a place in the text, counted from 1 in UTF-8 characters.
static int column_of(const char *text, const char *at) {
  int column = 1;
  for (; at > text && at[-1] != '\n' && at[-1] != '\r'; at--)
    column += (at[-1] & 0xc0) != 0x80;
  return column;
}

void compile_text(lua_State *L, const char *text, const char *chunk_name, const char *source_key) {
  if (luaL_loadbufferx(L, text, strlen(text), chunk_name, "t") == LUA_OK)
    return;
  struct arena *arena = state_of(L)->arena;
  const char *message = keep_string(state_of(L), lua_tostring(L, -1));
  char *reason = NULL;
  const long line = starts_with(message, "?:") ? strtol(message + 2, &reason, 10) : 0;
  message = line > 0 ? reason + strlen(": ") : message;
  const char *fix = syntax_fix(message), *at = find_stray(L, text, message);
  if (at) {
    const struct stray stray = describe_stray(arena, at);
    message = arena_printf(arena, "%s in column %d is not part of Lua", stray.name, column_of(text, at));
    fix = stray.fix;
  }
  fail_in_text(L, source_key, line > 0 ? (int)line : 1, fix, arena_printf(arena, "bad syntax: %s", message));
}
