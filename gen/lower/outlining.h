// What the files that make functions share. instances.c finds the values that each call of the script's made,
// functions.c turns equal instances into calls of one function, and signatures.c names what is in a function.
#ifndef TENDRIL_OUTLINING_H
#define TENDRIL_OUTLINING_H

#include "graph/origins.h"
#include "lower/passes.h"

enum { LEAST_OPERATIONS = 4 }; // fewer read better where they are than in a function

// A list of values that become statements in order: a loop, an arm of a branch, or the body of a function.
struct sequence {
  struct values *values;
  const struct sequence *parent; // for an arm: the sequence that has the branch
  bool is_in_function;
  const struct value *choice; // for an arm: the value that stands for the branch there
};

// What the pass knows about a value.
struct standing {
  const struct sequence *sequence; // NULL if it is in none
  double place;                    // greater for a later value of its sequence
  struct values users;             // the values that use it, or once did
  bool is_fixed;                   // it must stay an operation, outside any function
  int claim;                       // the last round in which an instance took it

  // The members below are valid only while `visit` equals the outliner's `visits`, which each search increases.
  int visit, inner_uses;
  enum { PART_NONE, PART_OWN, PART_RESULT } part;
  int number; // its place among the instance's operations, from 1; or 0
};

// An operand of an operation in an instance.
struct use {
  struct value *operand;
  int user, position; // which operation takes it, and as which operand
};

// The operations that one call made for one point, in one sequence.
struct instance {
  const struct activation *call;
  struct values operations; // each after its operands
  int own_count;            // how many of them nothing else needs
  struct values results;    // those of the operations that are used outside
  LIST(struct use) inputs;  // each use of a value that is not among the operations
  LIST(int) shape;          // equal for instances that can share a function
  const char *name;         // that of the call, if it returns all the results; NULL for an earlier part of the call
  double place;             // where in the sequence its call can stand
};

struct instances {
  struct instance *items;
  int count, capacity;
};

// The calls of one routine that made some of the launch's values.
struct round {
  const struct routine *routine;
  LIST(const struct activation *) calls;
  int first_depth, first_node; // the depth of its first call, and the id of that call's first node
};

struct outliner {
  struct arena *arena, *scratch;
  const struct compiled *kernel;
  struct program *program;
  LIST(struct sequence *) sequences;
  LIST(struct round *) rounds;
  struct map rounds_by_routine;
  LIST(struct standing) standings; // by value
  struct map members;              // by activation: the values that it made
  int round, visits;
};

static inline struct standing *standing_of(const struct outliner *outliner, const struct value *value) {
  return &outliner->standings.items[value->id];
}

// The value itself, or the operand of a VALUE_NEIGHBOUR. A neighbour has no statement, so it is the operand that must
// come before the neighbour's user.
static inline const struct value *without_neighbour(const struct value *value) {
  return value->kind == VALUE_NEIGHBOUR ? value->args[0] : value;
}

// sequences.c

void read_sequences(struct outliner *outliner); // adds all the sequences of the program
void add_sequence(struct outliner *outliner, struct sequence shape);
void write_sequences(struct outliner *outliner);

// Keeps the counts of uses right, also for the operations that only the old operands needed.
void set_operands(struct outliner *outliner, struct value *value, struct values operands);

// instances.c

// Adds the call's instances to the list, and claims their values for this round.
void find_instances(struct outliner *outliner, const struct activation *call, struct values members,
                    struct instances *instances);

// signatures.c

// What the instances call one of their inputs, or NULL if they have no name for it.
const char *input_name(const struct outliner *outliner, struct instances instances, int input);

// What the call names each of the instances' operations; no text for those without a name.
const struct label *operation_labels(struct arena *arena, struct instances instances);

// For each input, a number by which to sort the parameters.
const double *input_ranks(struct arena *arena, const struct instance *instance);

// What the callers call one of the results, or NULL if they do not agree.
const char *result_name(struct arena *arena, struct instances instances, int result);

const char *function_name(struct arena *arena, struct instances instances, const struct function *function);

// Decides which of the function's values get a statement, and makes their names unique.
void name_function(struct arena *arena, const struct compiled *kernel, struct function *function);

#endif
