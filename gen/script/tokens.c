#include "script/tokens.h"

#include "base/diag.h"

// The end of [==[ ... ]==], or NULL if none starts here.
static const char *skip_long_bracket(const char *at) {
  const size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
  if (*at != '[' || at[level + 1] != '[')
    return NULL;
  for (at += level + 2; *at != ']' || strspn(at + 1, "=") != level || at[level + 1] != ']';)
    at++;
  return at + level + 2;
}

const char *skip_blanks(const char *at) { return at + strspn(at, " \t\r\n\f\v"); }

const char *skip_comment(const char *at) {
  const char *end = skip_long_bracket(at + 2);
  return end ? end : at + strcspn(at, "\r\n");
}

static const char *skip_space(const char *at) {
  for (at = skip_blanks(at); starts_with(at, "--");)
    at = skip_blanks(skip_comment(at));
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
    if (*at == *long_symbols[n] && starts_with(at, long_symbols[n]))
      return at + strlen(long_symbols[n]);
  return at + 1;
}

struct tokens read_tokens(struct arena *arena, const char *text) {
  struct tokens tokens = {0};
  struct token token = {.line = 1};
  const char *line_end = text + strcspn(text, "\r\n");
  for (const char *at = text; token.kind != TOKEN_END;) {
    token.start = skip_space(at);
    at = skip_token(token.start, &token.kind);
    token.length = (int)(at - token.start);
    for (; line_end < token.start; token.line++) {
      line_end = next_line(line_end);
      line_end += strcspn(line_end, "\r\n");
    }
    PUSH(arena, &tokens, token);
  }
  return tokens;
}

bool token_is(const struct token *token, const char *list) {
  char word[24] = {0};
  if (token->kind == TOKEN_LITERAL || token->length >= (int)sizeof word || !strchr(list, *token->start))
    return false;
  memcpy(word, token->start, (size_t)token->length);
  return has_word(list, word);
}

const struct token *first_on_line(struct tokens tokens, int line) {
  int low = 0, high = tokens.count - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (tokens.items[middle].line < line)
      low = middle + 1;
    else
      high = middle;
  }
  return &tokens.items[low];
}
