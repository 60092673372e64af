// The data for folding repeated statements. repeats.c finds them, and lambdas.c replaces them by a lambda and calls.
#ifndef TENDRIL_REPEATS_H
#define TENDRIL_REPEATS_H

#include "lower/statements.h"

// Some runs of statements that follow one another, and differ only in their variables, fields and numbers.
struct repeat {
  const struct statement *first;
  int length; // the statements in one run
  int count;  // the runs
};

// Where a variable is declared, and where it is last used.
struct life {
  const struct statement *declaration; // NULL if a loop's heading declares the variable
  const struct statement *last_use;    // in the list that has the declaration: the last statement that names it
};

struct folder {
  struct arena *arena, *scratch;
  struct map shapes; // by the bytes that describe a statement
  struct map lives;  // by the address of a symbol
  int lambdas;       // how many have been made
  bool takes_fields; // some lambda has a field as a parameter
};

static inline struct life *life_of(struct folder *folder, const struct symbol *variable) {
  struct life **life = (struct life **)map_at_pointer(&folder->lives, variable);
  return *life = *life ? *life : NEW(folder->scratch, struct life, 1);
}

static inline struct statements statements_from(const struct statement *first, int count) {
  return (struct statements){(struct statement *)first, count, count};
}

// Runs may differ in which of the tile's buffers they take. Any other integer may be the argument of a template.
static inline bool takes_buffer(const struct statement *statement) {
  return statement->kind == STATEMENT_LET && statement->type->form == FORM_BUFFER;
}

// Adds a lambda for the runs, and a call for each. Returns false, having added nothing, if that would not be much
// shorter.
bool add_lambda(struct folder *folder, struct repeat repeat, struct statements *out);

#endif
