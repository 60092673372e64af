// The statements and the arithmetic of a file, so that generated code can quote what made a kernel.
#ifndef TENDRIL_OUTLINE_H
#define TENDRIL_OUTLINE_H

#include "graph/graph.h"
#include "graph/points.h"
#include "script/tokens.h"

struct lua_statement {
  int parent;        // the one that it is inside, or -1
  struct run tokens; // with those of the statements inside it
  bool is_entry;     // of a table: `name = value` at the start of a line
  bool has_effect;   // it may change a variable or a table that its function or its top-level statement did not make
  bool had_effects;  // at the top level: while it ran, so did another statement that has an effect
  bool is_unrun;     // in a file of the user's: it has not run so far
};

// An operand, or an operation on others. They refer to each other by index, and 0 is none.
enum term_kind { TERM_OTHER, TERM_NUMBER, TERM_PATH, TERM_BRACKETS, TERM_OPERATION };

struct term {
  enum term_kind kind; // a path is a name and its members, such as P.g
  struct run tokens;
  int sign;        // the token of an operation's operator
  int left, right; // brackets and a negation have only the right
  int parent;
  int call; // the first token of the innermost call around it
};

struct outline {
  struct tokens tokens;
  LIST(struct lua_statement) statements;
  LIST(struct term) terms;          // each after its operands
  const struct token *repeated_key; // the first that a table is given twice, or NULL
};

#endif
