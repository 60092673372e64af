// The tokens of Lua text that Lua has already accepted.
#ifndef TENDRIL_TOKENS_H
#define TENDRIL_TOKENS_H

#include "base/text.h"

enum token_kind { TOKEN_WORD, TOKEN_LITERAL, TOKEN_SYMBOL, TOKEN_END };

struct token {
  const char *start;
  int length, line;
  enum token_kind kind;
  int statement; // the innermost that it is part of, which instrument() finds
};

struct tokens {
  struct token *items; // the last is TOKEN_END
  int count, capacity;
};

struct tokens read_tokens(struct arena *arena, const char *text);

// Whether it is one of the words or symbols in a list.
bool token_is(const struct token *token, const char *list);

#endif
