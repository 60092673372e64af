// The holes of a lambda: the places where its runs of statements differ. lambdas.c finds them, and holes.c names them.
#ifndef TENDRIL_HOLES_H
#define TENDRIL_HOLES_H

#include "base/map.h"
#include "lower/statements.h"

// What the runs have in a hole. A lambda's parameters are in this order.
enum hole_kind { HOLE_MEMBER, HOLE_VARIABLE, HOLE_CONSTANT, HOLE_INTEGER };

struct hole {
  enum hole_kind kind;
  const struct expression **originals; // by run
  struct symbol *variable;             // what the lambda has in their place
  bool is_parameter;
  const char *difference; // the part of its name in the first run that the other runs do not share
};

struct holes {
  struct arena *arena, *scratch;
  int run_count;
  LIST(struct hole *) list;
  struct map taken; // the names that the lambda already uses
};

// Names the variable of each hole after what the runs have there.
void name_holes(struct holes *holes);

// Makes the comments in the lambda's body speak of its variables, and not of the first run's.
void rename_in_notes(const struct holes *holes, struct statements body);

#endif
