// Lua has no metamethod for `if x`, `x and y`, `not x` or `x == 0`, so a script that applies them to an expression
// would silently get one branch everywhere. Nor does it tell us the names of locals cheaply. So we add calls to the
// script's text. This needs only Lua's published grammar, and no error handling: Lua has already accepted the text.
#include "script/outline.h"
#include "script/state.h"

struct insertion {
  const char *text;
  struct insertion *next;
};

// What happens to one token.
struct change {
  struct insertion *before, *after; // each with the outermost first
  bool becomes_comma;
};

struct parser {
  struct arena *arena, *outline_arena;
  struct outline *outline;
  struct token *tokens;
  struct change *changes;
  int at;
  int statement, marked; // the one that is open, and how many tokens know theirs
  bool splits_tables;    // whether an entry that starts a line counts as a statement
};

static bool sees(const struct parser *parser, const char *list) { return token_is(&parser->tokens[parser->at], list); }

static bool takes(struct parser *parser, const char *list) {
  const bool seen = sees(parser, list);
  parser->at += seen;
  return seen;
}

static void skip_past(struct parser *parser, const char *list) {
  while (!takes(parser, list))
    parser->at++;
}

// Statements, for the outline

static void switch_statement(struct parser *parser, int statement) {
  for (; parser->marked < parser->at; parser->marked++)
    parser->tokens[parser->marked].statement = parser->statement;
  parser->statement = statement;
}

static void begin_statement(struct parser *parser) {
  PUSH(parser->outline_arena, &parser->outline->statements, (struct statement){.parent = parser->statement});
  switch_statement(parser, parser->outline->statements.count - 1);
}

static void end_statement(struct parser *parser) {
  switch_statement(parser, parser->outline->statements.items[parser->statement].parent);
}

// Insertions

static void insert(struct parser *parser, struct insertion **list, const char *text) {
  const struct insertion insertion = {text, *list};
  *list = arena_copy(parser->arena, &insertion, sizeof insertion);
}

static void append(struct parser *parser, const char *text) {
  insert(parser, &parser->changes[parser->at - 1].after, text);
}

// Makes a call of everything from the first token to the last one taken.
static void wrap(struct parser *parser, int first, const char *opening) {
  insert(parser, &parser->changes[first].before, opening);
  append(parser, ")");
}

static void wrap_in_truth(struct parser *parser, int first) { wrap(parser, first, " __tendril_truth("); }

static const char *naming_call(struct parser *parser, int index) {
  const struct token *token = &parser->tokens[index];
  const char *name = arena_string(parser->arena, token->start, (size_t)token->length);
  return arena_printf(parser->arena, ";__tendril_name(\"%s\",%s)", name, name);
}

// The grammar. Lua limits nesting to 200 levels, which bounds this recursion.

static void block(struct parser *parser);
static void expression(struct parser *parser);

static void expression_list(struct parser *parser) {
  do
    expression(parser);
  while (takes(parser, ","));
}

static void function_body(struct parser *parser) {
  skip_past(parser, ")");
  block(parser);
  parser->at++;
}

// What follows an opening bracket of any kind. In a table, `name =` and `[key] =` parse as an expression and a sign.
static void bracketed(struct parser *parser) {
  const bool splits_tables = parser->splits_tables;
  parser->splits_tables &= token_is(&parser->tokens[parser->at - 1], "{");
  while (!takes(parser, ") ] }")) {
    const struct token *token = &parser->tokens[parser->at];
    if (takes(parser, "[")) {
      bracketed(parser);
    } else if (parser->splits_tables && token->line > token[-1].line && token->kind == TOKEN_WORD &&
               token_is(token + 1, "=")) {
      begin_statement(parser);
      parser->at += 2;
      expression(parser);
      takes(parser, ", ;");
      end_statement(parser);
    } else if (!takes(parser, ", ; =")) {
      expression(parser);
    }
  }
  parser->splits_tables = splits_tables;
}

static bool sees_string(const struct parser *parser) {
  const struct token *token = &parser->tokens[parser->at];
  return token->kind == TOKEN_LITERAL && strchr("\"'[", *token->start);
}

static void suffixed(struct parser *parser) {
  if (!sees(parser, "("))
    parser->at++;
  for (;;) {
    if (takes(parser, "( [ {"))
      bracketed(parser);
    else if (takes(parser, ". :") || sees_string(parser))
      parser->at++;
    else
      return;
  }
}

static void operand(struct parser *parser) {
  const bool negates = sees(parser, "not");
  if (takes(parser, "not - # ~")) {
    const int first = parser->at;
    operand(parser);
    if (negates)
      wrap_in_truth(parser, first);
    return;
  }
  if (takes(parser, "function"))
    function_body(parser);
  else if (takes(parser, "{"))
    bracketed(parser);
  else if (parser->tokens[parser->at].kind == TOKEN_LITERAL || sees(parser, "nil true false ..."))
    parser->at++;
  else
    suffixed(parser);
  if (takes(parser, "^"))
    operand(parser);
}

static void arithmetic(struct parser *parser) {
  do
    operand(parser);
  while (takes(parser, "+ - * / // % .. << >> & | ~"));
}

static void comparison(struct parser *parser) {
  const int first = parser->at;
  arithmetic(parser);
  for (int sign = parser->at; takes(parser, "< > <= >= == ~="); sign = parser->at) {
    arithmetic(parser);
    if (token_is(&parser->tokens[sign], "== ~=")) {
      parser->changes[sign].becomes_comma = true;
      wrap(parser, first, token_is(&parser->tokens[sign], "==") ? " __tendril_equal(" : " not __tendril_equal(");
    }
  }
}

static void expression(struct parser *parser) {
  for (;; parser->at++) {
    const int first = parser->at;
    comparison(parser);
    if (!sees(parser, "and or"))
      return;
    wrap_in_truth(parser, first);
  }
}

static void condition(struct parser *parser) {
  const int first = parser->at;
  expression(parser);
  wrap_in_truth(parser, first);
}

// An assignment, a declaration of locals, or a call.
static void assignment(struct parser *parser, bool is_local) {
  struct strings calls = {0};
  do {
    const int first = parser->at;
    if (is_local)
      parser->at++;
    else
      suffixed(parser);
    if (parser->at == first + 1)
      PUSH(parser->arena, &calls, naming_call(parser, first));
    if (is_local && takes(parser, "<"))
      parser->at += 2;
  } while (takes(parser, ","));
  if (!takes(parser, "="))
    return;
  expression_list(parser);
  for (int n = 0; n < calls.count; n++)
    append(parser, calls.items[n]);
}

static void rest_of_block(struct parser *parser) {
  skip_past(parser, "do then");
  block(parser);
}

static void statement(struct parser *parser) {
  if (takes(parser, "if")) {
    do {
      condition(parser);
      rest_of_block(parser);
    } while (takes(parser, "elseif"));
    if (takes(parser, "else"))
      block(parser);
    parser->at++;
  } else if (sees(parser, "while for do")) {
    if (takes(parser, "while")) {
      condition(parser);
    } else if (takes(parser, "for")) {
      skip_past(parser, "= in");
      expression_list(parser);
    }
    rest_of_block(parser);
    parser->at++;
  } else if (takes(parser, "repeat")) {
    block(parser);
    parser->at++;
    condition(parser);
  } else if (takes(parser, "::")) {
    parser->at += 2;
  } else if (takes(parser, "goto")) {
    parser->at++;
  } else if (!takes(parser, "; break")) {
    const bool is_local = takes(parser, "local");
    if (takes(parser, "function"))
      function_body(parser);
    else
      assignment(parser, is_local);
  }
  append(parser, ";"); // or a call that we added could take the next statement as its arguments
}

static bool sees_block_end(const struct parser *parser) {
  return parser->tokens[parser->at].kind == TOKEN_END || sees(parser, "end else elseif until");
}

static void block(struct parser *parser) {
  const bool splits_tables = parser->splits_tables;
  while (!sees_block_end(parser)) {
    begin_statement(parser);
    parser->splits_tables = !sees(parser, "kernel"); // all of whose outputs belong together
    if (!takes(parser, "return"))
      statement(parser);
    else if (!sees_block_end(parser) && !sees(parser, ";"))
      expression_list(parser);
    takes(parser, ";");
    end_statement(parser);
  }
  parser->splits_tables = splits_tables;
}

static void add_reversed(struct text *out, const struct insertion *insertion) {
  if (!insertion)
    return;
  add_reversed(out, insertion->next);
  text_add(out, insertion->text);
}

const char *instrument(struct arena *arena, const char *text, struct outline *outline) {
  struct arena scratch = {0};
  *outline = (struct outline){.tokens = read_tokens(arena, text)};
  const struct tokens tokens = outline->tokens;
  struct parser parser = {.arena = &scratch,
                          .outline_arena = arena,
                          .outline = outline,
                          .tokens = tokens.items,
                          .changes = NEW(&scratch, struct change, tokens.count),
                          .statement = -1};
  block(&parser);

  struct text out = {.arena = arena};
  text_add(&out, "local __tendril_truth, __tendril_equal, __tendril_name = ...; return function(...) ");
  for (int n = 0; n < tokens.count; n++) {
    const struct token *token = &tokens.items[n];
    text_add_bytes(&out, text, (size_t)(token->start - text));
    for (const struct insertion *before = parser.changes[n].before; before; before = before->next)
      text_add(&out, before->text);
    text_add_bytes(&out, parser.changes[n].becomes_comma ? ", " : token->start, (size_t)token->length);
    add_reversed(&out, parser.changes[n].after);
    text = token->start + token->length;
  }
  text_add(&out, "\nend");
  arena_release(&scratch);
  return text_string(&out);
}
