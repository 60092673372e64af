#include "script/quote.h"

#include "base/files.h"
#include "script/slice.h"

struct quoter {
  const struct source *source;
  const bool *is_sliced; // by statement
  struct strings *lines;
  struct text line;
  int line_number;
  bool has_gap;
};

static int indentation(const struct source *source, const struct token *token) {
  int spaces = 0;
  for (const char *c = token->start; c > source->text && (c[-1] == ' ' || c[-1] == '\t'); c--)
    spaces += c[-1] == ' ' ? 1 : 2;
  return min_int(spaces, 16);
}

static void end_line(struct quoter *quoter) {
  struct text *line = &quoter->line;
  if (line->length)
    PUSH(line->arena, quoter->lines, arena_string(line->arena, line->bytes, line->length));
  line->length = 0;
}

// Three dashes mark a comment for the reader of generated code. More are a rule, and ---@ is for an editor.
static bool is_documentation(const char *comment) {
  return starts_with(comment, "---") && comment[3] != '-' && *skip_blanks(comment + 3) != '@';
}

// Adds such comments from between a token and the one before it: that on the earlier one's line, or else the others.
static void add_comments(struct quoter *quoter, const struct token *token, bool is_trailing) {
  const bool is_first = token == quoter->source->outline->tokens.items;
  const char *gap = is_first ? quoter->source->text : token[-1].start + token[-1].length;
  const char *line_end = gap; // sought only within the gap, since a line may be very long
  while (!is_first && line_end < token->start && *line_end != '\r' && *line_end != '\n')
    line_end++;
  for (const char *at = skip_blanks(gap); at < token->start; at = skip_blanks(skip_comment(at))) {
    if (!is_documentation(at) || is_trailing != (at < line_end))
      continue;
    if (!is_trailing)
      end_line(quoter);
    text_printf(&quoter->line, "%*s%.*s", is_trailing ? 1 : indentation(quoter->source, token), "",
                (int)(skip_comment(at) - at), at);
    end_line(quoter);
  }
}

static void add_space(struct quoter *quoter, const struct token *token) {
  if (token->line != quoter->line_number)
    end_line(quoter);
  const bool starts_line = token == quoter->source->outline->tokens.items || token[-1].line != token->line;
  if (!quoter->line.length)
    text_printf(&quoter->line, "%*s", starts_line ? indentation(quoter->source, token) : 0, "");
  else if (token->start > token[-1].start + token[-1].length)
    text_add(&quoter->line, " ");
  quoter->line_number = token->line;
}

// A string may have several lines.
static void add_token(struct quoter *quoter, const struct token *token) {
  const char *start = token->start, *end = start + token->length;
  for (const char *at = start; at < end;) {
    if (*at != '\r' && *at != '\n') {
      at++;
      continue;
    }
    text_add_bytes(&quoter->line, start, (size_t)(at - start));
    end_line(quoter);
    quoter->line_number++;
    at = start = next_line(at);
  }
  text_add_bytes(&quoter->line, start, (size_t)(end - start));
}

static void quote_statement(struct quoter *quoter, const struct lua_statement *top) {
  const struct outline *outline = quoter->source->outline;
  bool follows_gap = false;
  for (int at = top->tokens.first; at <= top->tokens.last; at++) {
    const struct token *token = &outline->tokens.items[at];
    const struct lua_statement *statement = &outline->statements.items[token->statement];
    if (!quoter->is_sliced[token->statement] || (statement->is_unrun && follows_gap)) {
      at = statement->tokens.last;
      continue;
    }
    if (at && !statement->is_unrun)
      add_comments(quoter, token, false);
    add_space(quoter, token);
    if ((follows_gap = statement->is_unrun)) {
      text_add(&quoter->line, "...");
      quoter->has_gap = true;
      at = statement->tokens.last;
    } else {
      add_token(quoter, token);
      add_comments(quoter, token + 1, true);
    }
  }
}

// Of the kernels that one statement declares, not counting the derivatives that tendril adds.
struct declaration {
  int count;
  struct compiled *kernel; // whose heading quotes it, or NULL
};

static struct declaration *declaration_of(struct map *declarations, struct top_statement statement) {
  const struct lua_statement *address = &statement.source->outline->statements.items[statement.number];
  void **slot = map_at_pointer(declarations, address);
  return *slot = *slot ? *slot : NEW(declarations->arena, struct declaration, 1);
}

// A loop may come to declare more kernels, and that must not change the first one's heading.
static bool may_head_kernel(struct top_statement statement) {
  const struct outline *outline = statement.source->outline;
  return !token_is(&outline->tokens.items[outline->statements.items[statement.number].tokens.first],
                   "for while repeat local");
}

static void quote_file(struct quoter *shared, struct map *declarations) {
  struct arena *arena = shared->line.arena;
  const struct outline *outline = shared->source->outline;
  struct text passed = {.arena = arena}; // the kernels since the last shared line
  for (int n = 0; n < outline->statements.count; n++) {
    const struct lua_statement *statement = &outline->statements.items[n];
    if (statement->parent >= 0 || !shared->is_sliced[n])
      continue;
    struct compiled *kernel = declaration_of(declarations, (struct top_statement){shared->source, n})->kernel;
    if (kernel) {
      struct quoter own = {shared->source, shared->is_sliced, &kernel->formula, .line.arena = arena};
      quote_statement(&own, statement);
      end_line(&own);
      shared->has_gap |= own.has_gap;
      text_add_item(&passed, ", ", kernel->name);
      continue;
    }
    if (passed.length) {
      end_line(shared);
      PUSH(arena, shared->lines, arena_printf(arena, "-- see below for %s", passed.bytes));
      passed.length = 0;
    }
    quote_statement(shared, statement);
  }
  end_line(shared);
}

static void add_opening(struct arena *arena, const struct source *source, struct strings *lines) {
  add_comments(&(struct quoter){source, .lines = lines, .line.arena = arena}, source->outline->tokens.items, false);
}

struct quote quote_script(struct arena *arena, const struct script *script, struct compiled *kernels, int count) {
  struct arena scratch = {0};
  struct slice *slice = open_slice(&scratch, script);
  struct map declarations = {.arena = &scratch}, by_name = {.arena = &scratch};
  for (const struct kernel *kernel = script->kernels.items; kernel < script->kernels.items + script->kernels.count;
       kernel++) {
    declaration_of(&declarations, kernel->statement)->count += kernel->role == ROLE_VALUE;
    *map_at_name(&by_name, kernel->name) = (void *)kernel;
  }
  for (struct compiled *kernel = kernels; kernel < kernels + count; kernel++) {
    const struct top_statement statement = ((struct kernel *)map_find_name(&by_name, kernel->name))->statement;
    struct declaration *declaration = declaration_of(&declarations, statement);
    if (kernel->role == ROLE_VALUE && declaration->count == 1 && may_head_kernel(statement))
      declaration->kernel = kernel;
    slice_statement(slice, statement);
  }
  struct strings lines = {0};
  for (int n = 0; n < script->sources.count; n++)
    if (!script->sources.items[n].module)
      add_opening(arena, script->sources.items[n].source, &lines);
  const int opening = lines.count;
  bool has_gap = false;
  for (int n = 0; n < script->sources.count; n++) {
    const struct loaded_source *file = &script->sources.items[n];
    struct strings own = {0};
    struct quoter quoter = {file->source, sliced_statements(slice, n), &own, .line.arena = arena};
    quote_file(&quoter, &declarations);
    has_gap |= quoter.has_gap;
    if (own.count && (file->module || lines.count > opening))
      PUSH(arena, &lines,
           file->module ? arena_printf(arena, "-- the module %s", file->module)
                        : arena_printf(arena, "-- %s", path_name(file->source->path)));
    if (own.count && file->module)
      add_opening(arena, file->source, &lines);
    for (int line = 0; line < own.count; line++)
      PUSH(arena, &lines, own.items[line]);
  }
  arena_release(&scratch);
  return (struct quote){lines, has_gap};
}
