#include "script/outline.h"

#include "base/files.h"

#include <stdlib.h>

enum { MOST_LINES = 100, LONGEST_LINE = 400 };

void index_outline(struct arena *arena, struct outline *outline) {
  const struct token *tokens = outline->tokens.items;
  for (int first = 0, end = 1; end < outline->tokens.count; end++) {
    if (tokens[end].kind == TOKEN_END || tokens[end].statement != tokens[first].statement) {
      PUSH(arena, &outline->statements.items[tokens[first].statement].parts, (struct run){first, end - 1});
      first = end;
    }
  }
}

// What is to be quoted from one file.
struct extract {
  const struct source *source;
  struct map lines, statements; // that it has so far
  LIST(struct run) parts;
};

struct extracts {
  struct extract *items;
  int count, capacity;
};

static bool is_new(struct map *seen, int number) {
  void **slot = map_at(seen, &number, sizeof number);
  const bool was_seen = *slot;
  *slot = seen;
  return !was_seen;
}

// Takes each statement that has a token on the line, and those around it.
static void add_place(struct arena *arena, struct extracts *extracts, struct place place) {
  int file = 0;
  while (file < extracts->count && extracts->items[file].source != place.source)
    file++;
  if (file == extracts->count)
    PUSH(arena, extracts, (struct extract){.source = place.source, .lines.arena = arena, .statements.arena = arena});
  struct extract *extract = &extracts->items[file];
  const struct outline *outline = place.source->outline;
  if (!is_new(&extract->lines, place.line))
    return;
  for (const struct token *token = first_on_line(outline->tokens, place.line);
       token->kind != TOKEN_END && token->line == place.line; token++) {
    for (int n = token->statement; n >= 0 && is_new(&extract->statements, n); n = outline->statements.items[n].parent)
      for (int part = 0; part < outline->statements.items[n].parts.count; part++)
        PUSH(arena, &extract->parts, outline->statements.items[n].parts.items[part]);
  }
}

static void add_site(struct arena *arena, struct extracts *extracts, const struct site *site) {
  for (int n = 0; site && n < site->count; n++)
    add_place(arena, extracts, site->places[n]);
}

static int compare_runs(const void *a, const void *b) {
  return ((const struct run *)a)->first - ((const struct run *)b)->first;
}

static int indentation(const struct source *source, const struct token *token) {
  int spaces = 0;
  for (const char *c = token->start; c > source->text && (c[-1] == ' ' || c[-1] == '\t'); c--)
    spaces += c[-1] == ' ' ? 1 : 2;
  return min_int(spaces, 16);
}

static void end_line(struct strings *lines, struct text *line) {
  if (line->length && lines->count <= MOST_LINES)
    PUSH(line->arena, lines,
         lines->count == MOST_LINES ? "..."
                                    : arena_printf(line->arena, "%.*s%s", LONGEST_LINE, line->bytes,
                                                   line->length > LONGEST_LINE ? " ..." : ""));
  line->length = 0;
}

static void quote_extract(struct arena *arena, struct extract *extract, struct strings *lines) {
  const struct token *tokens = extract->source->outline->tokens.items, *before = NULL;
  struct text line = {.arena = arena};
  if (extract->parts.count)
    qsort(extract->parts.items, (size_t)extract->parts.count, sizeof(struct run), compare_runs);
  for (int n = 0; n < extract->parts.count && lines->count <= MOST_LINES; n++) {
    const struct run part = extract->parts.items[n];
    for (const struct token *token = tokens + part.first; token <= tokens + part.last; before = token++) {
      if (!before || token->line != before->line) {
        end_line(lines, &line);
        text_printf(&line, "%*s", indentation(extract->source, token), "");
      } else if (token->start > before->start + before->length) {
        text_add(&line, " ");
      }
      int shown = 0;
      while (shown < token->length && !strchr("\r\n", token->start[shown]))
        shown++;
      text_printf(&line, "%.*s%s", shown, token->start, shown < token->length ? " ..." : "");
    }
  }
  end_line(lines, &line);
}

struct strings quote_formula(struct arena *arena, const struct graph *graph) {
  struct arena scratch = {0};
  struct extracts extracts = {0};
  for (int n = 0; n < graph->output_count; n++)
    add_site(&scratch, &extracts, graph->outputs[n].site);
  for (int id = 0; id < graph->nodes.count; id++)
    if (!graph->nodes.items[id]->input)
      add_site(&scratch, &extracts, graph->nodes.items[id]->site);
  struct strings lines = {0};
  for (int n = extracts.count - 1; n >= 0; n--) {
    if (extracts.count > 1 && lines.count < MOST_LINES)
      PUSH(arena, &lines, arena_printf(arena, "-- %s", path_name(extracts.items[n].source->path)));
    quote_extract(arena, &extracts.items[n], &lines);
  }
  arena_release(&scratch);
  return lines;
}
