// A launch as statements: what the last passes of the lowering make, and all that a printer sees of its work.
#ifndef TENDRIL_STATEMENTS_H
#define TENDRIL_STATEMENTS_H

#include "lower/forms.h"
#include "lower/program.h"

// Loops may declare one variable again, each for itself.
struct symbol {
  const char *name;
  int mark;                  // for the pass that is running
  const struct value *value; // that it holds, or NULL
};

struct expression {
  enum form form;
  int count;
  const struct expression **operands; // one for each $, # and ~ of its spelling

  struct symbol *variable;             // FORM_VARIABLE, FORM_BINDING, FORM_PARAMETER
  int number;                          // FORM_INTEGER, FORM_PLUS
  const char *word;                    // FORM_WORD
  enum op op;                          // FORM_OPERATION
  const struct value *value;           // FORM_CONSTANT; and the test of a FORM_ROW_CHOICE, if that is of a wall
  const struct definition *definition; // FORM_CALL
};

struct expressions {
  const struct expression **items;
  int count, capacity;
};

enum statement_kind {
  STATEMENT_NOTE,    // a comment that opens a paragraph
  STATEMENT_LET,     // declares `to`, of `type`, perhaps with the value `from`; it does nothing else
  STATEMENT_ASSIGN,  // `from` to `to`
  STATEMENT_CALL,    // `from`, for its effect: a load, a store, a shuffle, a prefetch
  STATEMENT_BARRIER, // of the block
  STATEMENT_LOOP,    // `from` is its heading, and `to` its ending
  STATEMENT_IF,      // `from` is its test
};

struct statements {
  struct statement *items;
  int count, capacity;
};

struct statement {
  enum statement_kind kind;
  const struct expression *type, *to, *from;
  struct statements body, otherwise;
  bool is_local;                 // of a loop: it only sets variables that are read after it
  const struct value *wall_test; // of an if for the pieces of a wall, where that is no vector
  const char *note;              // may follow any statement
  const struct site *site;       // the script's line, or NULL
};

// A function that statements call. The printer of the file settles its name, which every call has as an operand.
struct definition {
  const char *stem; // what the script calls it
  struct expression *name;
  const struct expression *type, *parameters;
  struct statements body;
  int size; // count_inlined of the body
};

// All of a launch.
struct code {
  const char *variants;                // the parameter of the templates that its tile and its kernel are, or NULL
  const char *tile_type;               // on the CPU: the stem of the runtime's types
  const struct expression *domain;     // on a GPU: the type of its first parameter
  const struct expression *tile;       // the type or the constant that gives its shape
  const struct expression *bounds;     // on its threads and blocks
  const struct expression *launch;     // the call that starts the launch, up to its last argument, the parameters
  struct statements members;           // of its parameters
  struct statements slices;            // of the arrays, where the launcher takes their indices in turn
  struct statements setup;             // what precedes their values
  struct expressions values;           // of those members
  struct statements scalars, launcher; // the members that the host works out, and how it does
  struct statements body;
};

static inline const char *total_name(enum total total) {
  return total == TOTAL_SUM ? "TD_SUM" : total == TOTAL_MIN ? "TD_MIN" : "TD_MAX";
}

// parameters.c: the launcher's variable for an array at the indices whose turn it is.
const char *slice_name(struct arena *arena, const struct argument *argument);

// statements.c

// Takes an argument for each $, # and ~ of the form's spelling, as printf would.
const struct expression *make_form(struct arena *arena, enum form form, ...);

// Leaves out the operands that are NULL.
const struct expression *make_list(struct arena *arena, const struct expression *const *operands, int count);

const struct expression *make_variable(struct arena *arena, enum form form, struct symbol *variable);
const struct expression *make_plus(struct arena *arena, const struct expression *index, int number);
const struct expression *make_operation(struct arena *arena, enum op op, const struct expression *a,
                                        const struct expression *b, const struct expression *c);

// The expression with another operand in place n. It is a copy, unless that operand is the one it has.
const struct expression *with_operand(struct arena *arena, const struct expression *expression, int n,
                                      const struct expression *operand);

static inline bool is_operation(const struct expression *expression, enum op op) {
  return expression->form == FORM_OPERATION && expression->op == op;
}

bool same_expression(const struct expression *a, const struct expression *b);

// The variable that a declarator such as `q[4]` names.
struct symbol *declared_by(const struct expression *declarator);

int count_statements(struct statements statements); // with those inside them
int count_inlined(struct statements statements);    // and with those of the functions that they call

// repeats.c: for CUDA, replaces runs of statements that differ only in their fields by a lambda and its calls.
// Returns whether some lambda takes fields.
bool fold_repeats(struct arena *arena, struct statements *statements);

// prune.c: drops the declarations and the loops whose results nothing reads.
void prune(struct arena *arena, struct statements *statements);

// reuse.c: grants the values' wishes for names, where a variable can be assigned again or is out of scope.
void reuse_names(struct arena *arena, struct values values, struct statements *statements);

// peel.c: a copy for rows at which no test of a wall holds. Adds the tests of places that those are made of to the
// list.
struct statements peel(struct arena *arena, struct statements statements, struct values *tests);

// pair.c: each of the statements, which nest no others, and then the same for the next vector.
struct statements pair_vectors(struct arena *arena, struct statements statements, const struct expression *slot,
                               const struct expression *next_slot);

// dump.c
const char *dump_code(struct arena *arena, const struct code *code);
const char *code_fault(struct arena *arena, const struct code *code); // NULL if it is sound

#endif
