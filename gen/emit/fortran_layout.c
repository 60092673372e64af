// Line breaks and comments in free-form Fortran. The standard allows 132 columns, which leaves room to spare.
#include "emit/fortran.h"

enum { WIDTH = 120, CONTINUATION = 4 };

// The length of the next line of a statement: up to the last break that fits, or up to the first break if none fits.
static size_t length_of_line(const char *code, size_t room) {
  if (strnlen(code, room + 1) <= room)
    return strlen(code);
  size_t best = 0;
  for (size_t n = 1; code[n] && (!best || n + strlen(" &") <= room); n++)
    if (code[n] == ' ' && (code[n - 1] == ',' || code[n - 1] == ':'))
      best = n;
  return best ? best : strlen(code);
}

int add_fortran(struct text *out, int indent, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *code = arena_vprintf(out->arena, format, arguments);
  va_end(arguments);
  int lines = 0;
  for (int margin = indent; *code; margin = indent + CONTINUATION, lines++) {
    const size_t length = length_of_line(code, (size_t)(WIDTH - margin));
    text_printf(out, "%*s%.*s%s\n", margin, "", (int)length, code, code[length] ? " &" : "");
    code += length + (code[length] == ' ');
  }
  return lines - 1;
}

// The length of the next line of a comment: up to the last space that fits. A longer word is cut between two characters
// of UTF-8.
static size_t length_of_comment(const char *text, size_t room) {
  if (strnlen(text, room + 1) <= room)
    return strlen(text);
  for (size_t length = room; length > 0; length--)
    if (text[length] == ' ')
      return length;
  size_t length = room;
  while (length > room - 3 && ((unsigned char)text[length] & 0xc0) == 0x80)
    length--;
  return length;
}

void add_fortran_comment(struct text *out, int indent, const char *heading, const char *comment) {
  // Many builds run the C preprocessor over Fortran, and there a backslash would join the next line to the comment.
  char *safe = arena_string(out->arena, comment, strlen(comment));
  for (char *c = safe; *c; c++)
    if ((unsigned char)*c < ' ' || *c == '\\' || *c == '?')
      *c = '_';
  const size_t room = (size_t)(WIDTH - indent) - strlen("! ") - strlen(heading);
  for (const char *rest = safe; *rest;) {
    const size_t length = length_of_comment(rest, room);
    text_printf(out, "%*s! %*s%.*s\n", indent, "", (int)strlen(heading), rest == safe ? heading : "", (int)length,
                rest);
    rest += length + (rest[length] == ' ');
  }
}
