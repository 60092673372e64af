// Lua has no metamethod for `if x`, `x and y`, `not x` or `x == 0`, so a script that applies them to an expression
// would silently get one branch everywhere. Nor does it tell us the names of locals cheaply. So we add calls to the
// script's text. This needs only Lua's published grammar, and no error handling: Lua has already accepted the text.
#include "script/state.h"

enum token_kind { TOKEN_WORD, TOKEN_LITERAL, TOKEN_SYMBOL, TOKEN_END };

struct token {
  enum token_kind kind;
  int start, length;
  struct insertion *before, *after; // each with the outermost first
  bool becomes_comma;
};

struct insertion {
  const char *text;
  struct insertion *next;
};

struct parser {
  struct arena *arena;
  const char *text;
  LIST(struct token) tokens;
  int at;
};

// Tokens

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The end of [==[ ... ]==], or NULL if none starts here.
static const char *skip_long_bracket(const char *at) {
  const size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
  if (*at != '[' || at[level + 1] != '[')
    return NULL;
  for (at += level + 2; *at != ']' || strspn(at + 1, "=") != level || at[level + 1] != ']';)
    at++;
  return at + level + 2;
}

static const char *skip_space(const char *at) {
  for (at += strspn(at, " \t\r\n\f\v"); starts_with(at, "--"); at += strspn(at, " \t\r\n\f\v")) {
    const char *end = skip_long_bracket(at + 2);
    at = end ? end : at + strcspn(at, "\r\n");
  }
  return at;
}

static const char *skip_number(const char *at) {
  const char *exponent = at[0] == '0' && (at[1] == 'x' || at[1] == 'X') ? "pP" : "eE";
  while (is_word_character(*at) || *at == '.')
    at += strchr(exponent, *at) && (at[1] == '+' || at[1] == '-') ? 2 : 1;
  return at;
}

static const char *skip_token(const char *at, enum token_kind *kind) {
  const char *end = skip_long_bracket(at);
  *kind = TOKEN_LITERAL;
  if (end)
    return end;
  if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1])))
    return skip_number(at);
  if (*at == '"' || *at == '\'') {
    for (end = at + 1; *end != *at;)
      end += *end == '\\' ? 2 : 1;
    return end + 1;
  }
  *kind = !*at ? TOKEN_END : is_word_character(*at) ? TOKEN_WORD : TOKEN_SYMBOL;
  if (*kind != TOKEN_SYMBOL) {
    while (is_word_character(*at))
      at++;
    return at;
  }
  static const char *const long_symbols[] = {"...", "..", "==", "~=", "<=", ">=", "<<", ">>", "//", "::"};
  for (int n = 0; n < COUNT_OF(long_symbols); n++)
    if (starts_with(at, long_symbols[n]))
      return at + strlen(long_symbols[n]);
  return at + 1;
}

static void read_tokens(struct parser *parser) {
  struct token token = {0};
  for (const char *at = parser->text; token.kind != TOKEN_END;) {
    const char *start = skip_space(at);
    at = skip_token(start, &token.kind);
    token.start = (int)(start - parser->text);
    token.length = (int)(at - start);
    PUSH(parser->arena, &parser->tokens, token);
  }
}

// Whether a token is one of the words or symbols in a list.
static bool token_is(const struct parser *parser, int index, const char *list) {
  const struct token *token = &parser->tokens.items[index];
  char word[16] = {0};
  if (token->kind == TOKEN_LITERAL || token->length >= (int)sizeof word)
    return false;
  memcpy(word, parser->text + token->start, (size_t)token->length);
  return has_word(list, word);
}

static bool sees(const struct parser *parser, const char *list) { return token_is(parser, parser->at, list); }

static bool takes(struct parser *parser, const char *list) {
  const bool seen = sees(parser, list);
  parser->at += seen;
  return seen;
}

static void skip_past(struct parser *parser, const char *list) {
  while (!takes(parser, list))
    parser->at++;
}

// Insertions

static void insert(struct parser *parser, struct insertion **list, const char *text) {
  const struct insertion insertion = {text, *list};
  *list = arena_copy(parser->arena, &insertion, sizeof insertion);
}

static void append(struct parser *parser, const char *text) {
  insert(parser, &parser->tokens.items[parser->at - 1].after, text);
}

// Makes a call of everything from the first token to the last one taken.
static void wrap(struct parser *parser, int first, const char *opening) {
  insert(parser, &parser->tokens.items[first].before, opening);
  append(parser, ")");
}

static void wrap_in_truth(struct parser *parser, int first) { wrap(parser, first, " __tendril_truth("); }

static const char *naming_call(struct parser *parser, int index) {
  const struct token *token = &parser->tokens.items[index];
  const char *name = arena_string(parser->arena, parser->text + token->start, (size_t)token->length);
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
  while (!takes(parser, ") ] }")) {
    if (takes(parser, "["))
      bracketed(parser);
    else if (!takes(parser, ", ; ="))
      expression(parser);
  }
}

static bool sees_string(const struct parser *parser) {
  const struct token *token = &parser->tokens.items[parser->at];
  return token->kind == TOKEN_LITERAL && strchr("\"'[", parser->text[token->start]);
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
  else if (parser->tokens.items[parser->at].kind == TOKEN_LITERAL || sees(parser, "nil true false ..."))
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
    if (token_is(parser, sign, "== ~=")) {
      parser->tokens.items[sign].becomes_comma = true;
      wrap(parser, first, token_is(parser, sign, "==") ? " __tendril_equal(" : " not __tendril_equal(");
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
  return parser->tokens.items[parser->at].kind == TOKEN_END || sees(parser, "end else elseif until");
}

static void block(struct parser *parser) {
  while (!sees_block_end(parser) && !sees(parser, "return"))
    statement(parser);
  if (takes(parser, "return") && !sees_block_end(parser) && !sees(parser, ";"))
    expression_list(parser);
  takes(parser, ";");
}

static void add_reversed(struct text *out, const struct insertion *insertion) {
  if (!insertion)
    return;
  add_reversed(out, insertion->next);
  text_add(out, insertion->text);
}

const char *instrument(struct arena *arena, const char *text) {
  struct arena scratch = {0};
  struct parser parser = {.arena = &scratch, .text = text};
  read_tokens(&parser);
  block(&parser);

  struct text out = {.arena = arena};
  text_add(&out, "local __tendril_truth, __tendril_equal, __tendril_name = ...; return function(...) ");
  int copied = 0;
  for (const struct token *token = parser.tokens.items; token < parser.tokens.items + parser.tokens.count; token++) {
    text_add_bytes(&out, text + copied, (size_t)(token->start - copied));
    for (const struct insertion *before = token->before; before; before = before->next)
      text_add(&out, before->text);
    text_add_bytes(&out, token->becomes_comma ? ", " : text + token->start, (size_t)token->length);
    add_reversed(&out, token->after);
    copied = token->start + token->length;
  }
  text_add(&out, "\nend");
  arena_release(&scratch);
  return text_string(&out);
}
