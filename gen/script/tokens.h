// The tokens of Lua text that Lua has already accepted.
#ifndef TENDRIL_TOKENS_H
#define TENDRIL_TOKENS_H

#include "base/text.h"

enum token_kind { TOKEN_WORD, TOKEN_LITERAL, TOKEN_SYMBOL, TOKEN_END };

struct token {
  const char *start;
  int length, line;
  enum token_kind kind;
  // From instrument().
  int statement;   // the innermost that it is part of
  int declaration; // of the name of a local: the token that declares it; otherwise 0, which is never a name of one
  int initial;     // of a declaration: the term that it starts as, or 0
};

struct tokens {
  struct token *items; // the last is TOKEN_END
  int count, capacity;
};

struct tokens read_tokens(struct arena *arena, const char *text);

// Or else the first after it.
const struct token *first_on_line(struct tokens tokens, int line);

// Whether it is one of the words or symbols in a list.
bool token_is(const struct token *token, const char *list);

static inline bool is_global(const struct token *token, const char *list) {
  return !token->declaration && token_is(token, list);
}

// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
static inline int bracket_step(const struct token *token) {
  return token_is(token, "( [ {") - token_is(token, ") ] }");
}

#endif
