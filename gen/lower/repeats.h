// What the two files that fold repeated statements share: repeats.c finds them, and lambdas.c prints them once.
#ifndef TENDRIL_REPEATS_H
#define TENDRIL_REPEATS_H

#include "lower/statements.h"

// Some runs of statements that follow one another, and differ only in their variables, fields and numbers.
struct repeat {
  const struct statement *first;
  int length, count; // of a run, and of the runs
};

// What is known of a variable.
struct life {
  const struct statement *declaration; // NULL for one that a heading declares
  const struct statement *last_use;    // in the list that has the declaration: the last statement that names it
};

struct folder {
  struct arena *arena, *scratch;
  struct map shapes; // by the bytes that describe a statement
  struct map lives;  // by the address of a symbol
  int lambdas;       // so far
  bool takes_fields; // one of those does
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
