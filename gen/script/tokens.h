// Splits Lua text into tokens. Lua must already have accepted the text.
#ifndef TENDRIL_TOKENS_H
#define TENDRIL_TOKENS_H

#include "base/text.h"

enum token_kind { TOKEN_WORD, TOKEN_LITERAL, TOKEN_SYMBOL, TOKEN_END };

struct token {
  const char *start;
  int length, line;
  enum token_kind kind;
  // instrument() fills in these members.
  int statement;     // the innermost statement that the token is part of
  int declaration;   // for a local's name, the token that declares it; otherwise 0, which is never a local
  int initial;       // of a declaration: the term that it starts as, or 0
  bool is_stored_in; // it names the table in t[n] = ...
};

struct tokens {
  struct token *items; // the last is TOKEN_END
  int count, capacity;
};

struct tokens read_tokens(struct arena *arena, const char *text);

// Between tokens: the end of the white space, and of the comment, that starts here.
const char *skip_blanks(const char *at);
const char *skip_comment(const char *at);

// The first token on that line, or else the first after it.
const struct token *first_on_line(struct tokens tokens, int line);

// Whether the token is one of the words or symbols in a list that is separated by spaces.
bool token_is(const struct token *token, const char *list);

static inline bool is_global(const struct token *token, const char *list) {
  return !token->declaration && token_is(token, list);
}

// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
static inline int bracket_step(const struct token *token) {
  return token_is(token, "( [ {") - token_is(token, ") ] }");
}

#endif
