// Templates, line breaks and comments.
#include "base/files.h"
#include "emit/emit.h"

#include <assert.h>

enum { WIDTH = 120, CONTINUATION = 4 };

static const char *find_blank(const struct blank *blank, const char *name, size_t length) {
  while (blank->name && (strlen(blank->name) != length || strncmp(blank->name, name, length) != 0))
    blank++;
  assert(blank->name);
  return blank->text;
}

// A blank that has a line to itself stands for whole lines, or for none.
void fill_template(struct text *out, const char *template_name, const struct blank *blanks) {
  const char *start = embedded_file(template_name)->bytes, *rest = start;
  for (const char *mark; (mark = strstr(rest, "${"));) {
    const size_t length = strcspn(mark + 2, "}");
    text_add_bytes(out, rest, (size_t)(mark - rest));
    text_add(out, find_blank(blanks, mark + 2, length));
    rest = mark + strlen("${}") + length;
    rest += (mark == start || mark[-1] == '\n') && *rest == '\n';
  }
  text_add(out, rest);
}

// How bad a break is at the space before `at`: by its depth in brackets, then by how tightly the operator binds.
static int cost_of_break(const char *at, int depth) {
  if (at[0] == ':' && at[1] == ' ')
    return 4 * depth;
  if (at[-2] == ',')
    return 4 * depth + 1;
  if (strchr("?|&+-", at[0]) && (at[1] == ' ' || at[1] == at[0]))
    return 4 * depth + 2;
  if (strchr("*/", at[0]) || (at[-2] == '=' && at[-3] == ' ' && at[0] != '{'))
    return 4 * depth + 3;
  return 1000;
}

// A line that goes on inside brackets is set in further.
void add_code(struct text *out, int indent, const char *code) {
  const char *end = code + strlen(code);
  for (int margin = indent, open = 0; code < end; margin = indent + CONTINUATION * (open > 0 ? 2 : 1)) {
    const char *cut = end;
    int depth = open, best = 1000;
    for (int n = 0; end - code > WIDTH - margin && code[n] && (n <= WIDTH - margin || cut == end); n++) {
      depth +=
          (code[n] == '(' || code[n] == '[' || code[n] == '{') - (code[n] == ')' || code[n] == ']' || code[n] == '}');
      if (code[n] == ' ' && n > WIDTH / 5 && cost_of_break(code + n + 1, depth) <= best) {
        best = cost_of_break(code + n + 1, depth);
        cut = code + n;
        open = depth;
      }
    }
    text_printf(out, "%*s%.*s\n", margin, "", (int)(cut - code), code);
    code = cut + (cut < end);
  }
}

const char *code_lines(struct arena *arena, int indent, const char *code) {
  struct text out = {.arena = arena};
  add_code(&out, indent, code);
  return text_string(&out);
}

// Were every line filled, a new entry would move all the later ones. So in a long list, a line that is half full also
// ends where the names go on to another first letter.
void add_list(struct text *out, int indent, const char *opening, struct items list, const char *closing) {
  enum { LONG_LIST = 20 };
  struct text line = {.arena = out->arena};
  int margin = indent;
  text_add(&line, opening);
  for (int n = 0; n < list.count; n++) {
    const char *ending = n + 1 < list.count ? "," : closing;
    const size_t used = (size_t)margin + line.length;
    const bool is_new_letter = n && list.count > LONG_LIST && list.items[n].name[0] != list.items[n - 1].name[0];
    if (n && (used + 1 + strlen(list.items[n].text) + strlen(ending) > WIDTH || (is_new_letter && used > WIDTH / 2))) {
      add_code(out, margin, line.bytes);
      line.length = 0;
      margin = indent + CONTINUATION;
    }
    text_printf(&line, "%s%s%s", n && line.length ? " " : "", list.items[n].text, ending);
  }
  add_code(out, margin, line.bytes);
}

void add_noted_code(struct text *out, int indent, const char *code, const char *note) {
  if (note && (size_t)indent + strlen(code) + strlen(" // ") + strlen(note) <= WIDTH) {
    text_printf(out, "%*s%s // %s\n", indent, "", code, note);
    return;
  }
  add_comment(out, indent, note ? note : "");
  add_code(out, indent, code);
}

void add_comment(struct text *out, int indent, const char *comment) { add_hanging_comment(out, indent, "", comment); }

void add_hanging_comment(struct text *out, int indent, const char *heading, const char *comment) {
  // A backslash, or the trigraph for one, would join the next line to the comment.
  char *safe = arena_string(out->arena, comment, strlen(comment));
  for (char *c = safe; *c; c++)
    if ((unsigned char)*c < ' ' || *c == '\\' || *c == '?')
      *c = '_';
  const size_t room = (size_t)(WIDTH - indent) - strlen("// ") - strlen(heading);
  for (const char *rest = safe; *rest;) {
    size_t length = strnlen(rest, room + 1);
    if (length > room)
      for (length = room; length > 0 && rest[length] != ' ';)
        length--;
    length = length ? length : strcspn(rest, " ");
    text_printf(out, "%*s// %*s%.*s\n", indent, "", (int)strlen(heading), rest == safe ? heading : "", (int)length,
                rest);
    rest += length + (rest[length] == ' ');
  }
}

const char *banner_words(struct arena *arena, const struct compilation *compilation) {
  return arena_printf(arena, BANNER_START " from %s. Edit the script, not this file.", compilation->file_name);
}

const char *banner(struct arena *arena, const struct compilation *compilation) {
  struct text out = {.arena = arena};
  add_comment(&out, 0, banner_words(arena, compilation));
  return text_string(&out);
}
