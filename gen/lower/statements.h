// The statements of a launch. The last passes of the lowering make them, and the printer needs nothing else of the
// lowering's work.
#ifndef TENDRIL_STATEMENTS_H
#define TENDRIL_STATEMENTS_H

#include "lower/forms.h"
#include "lower/program.h"

// A variable. Several loops may declare the same symbol, and each then has its own variable of that name.
struct symbol {
  const char *name;
  int mark;                  // a number that the running pass may use as it likes
  const struct value *value; // the value that the variable holds, or NULL
};

struct expression {
  enum form form;
  int count;
  const struct expression **operands; // one for each hole in the form's spelling

  struct symbol *variable;             // FORM_VARIABLE, FORM_BINDING, FORM_PARAMETER
  int number;                          // FORM_INTEGER, FORM_PLUS
  const char *word;                    // FORM_WORD, FORM_MEMBER
  enum op op;                          // FORM_OPERATION
  const struct value *value;           // FORM_CONSTANT; also a FORM_ROW_CHOICE's test, if it tests for a wall
  const struct definition *definition; // FORM_CALL
};

struct expressions {
  const struct expression **items;
  int count, capacity;
};

enum statement_kind {
  STATEMENT_NOTE,    // a comment that opens a paragraph
  STATEMENT_LET,     // declares `to` with `type`, and with the value `from` if there is one; has no other effect
  STATEMENT_ASSIGN,  // assigns `from` to `to`
  STATEMENT_CALL,    // evaluates `from` for its effect, such as a store, a shuffle or a prefetch
  STATEMENT_BARRIER, // waits for all the threads of the block
  STATEMENT_LOOP,    // prints the heading `from`, the body, and then the ending `to`
  STATEMENT_IF,      // runs the body if `from` holds, and else the statements in `otherwise`
};

struct statements {
  struct statement *items;
  int count, capacity;
};

struct statement {
  enum statement_kind kind;
  const struct expression *type, *to, *from;
  struct statements body, otherwise;
  bool is_local;                 // a loop that only sets variables, and so may go if nothing reads them
  const struct value *wall_test; // for an if around wall pieces: its test, unless that is a vector
  const char *note;              // the text of a note; for any other statement, a comment after it, or NULL
  const struct site *site;       // the script's line, or NULL
};

// A function that statements call. Every call has `name` as an operand, and emit/functions.c fills in its word once it
// knows all the file's functions.
struct definition {
  const char *stem; // the script's name for the function
  struct expression *name;
  const struct expression *type, *parameters;
  struct statements body;
  int size; // count_inlined of the body
};

// Everything that is printed for one launch.
struct code {
  const char *variants;            // the template parameter of the tile and the kernel; NULL if they are no templates
  const char *tile_type;           // on the CPU: the word in the names of the runtime's types for this tile
  const struct expression *domain; // on a GPU: the type of the first member of the kernel's parameters
  const struct expression *tile;   // the type or the constant that gives the tile's shape
  const struct expression *bounds; // the arguments of __launch_bounds__
  const struct expression *launch; // the call that starts the launch, without its last argument, the parameters
  struct statements members;       // declare the members of the struct of parameters
  struct statements slices;        // take each array at the present indices, if the launcher takes those in turn
  struct statements setup;         // what the launcher does before it fills in the parameters
  struct expressions values;       // the value of each member
  struct statements scalars, launcher; // declare the members that the host computes, and compute them
  struct statements body;
};

static inline const char *total_name(enum total total) {
  return total == TOTAL_SUM ? "TD_SUM" : total == TOTAL_MIN ? "TD_MIN" : "TD_MAX";
}

// nest/parameters.c: the name of the launcher's variable that holds an array at the present indices.
const char *slice_name(struct arena *arena, const struct argument *argument);

// statements.c

// Takes an argument for each hole in the form's spelling, as printf would.
const struct expression *make_form(struct arena *arena, enum form form, ...);

// Leaves out the operands that are NULL.
const struct expression *make_list(struct arena *arena, const struct expression *const *operands, int count);

const struct expression *make_variable(struct arena *arena, enum form form, struct symbol *variable);
const struct expression *make_plus(struct arena *arena, const struct expression *index, int number);
const struct expression *make_operation(struct arena *arena, enum op op, const struct expression *a,
                                        const struct expression *b, const struct expression *c);

// Returns a copy of the expression whose nth operand is `operand`, or the expression itself if that changes nothing.
const struct expression *with_operand(struct arena *arena, const struct expression *expression, int n,
                                      const struct expression *operand);

static inline bool is_operation(const struct expression *expression, enum op op) {
  return expression->form == FORM_OPERATION && expression->op == op;
}

bool same_expression(const struct expression *a, const struct expression *b);

// The variable that a declarator such as `q[4]` names.
struct symbol *declared_by(const struct expression *declarator);

int count_statements(struct statements statements); // includes those in the bodies of loops and ifs
int count_inlined(struct statements statements);    // also includes those of the functions that they call

// repeats.c: for CUDA, replaces runs of statements that differ only in their fields by a lambda and its calls.
// Returns whether some lambda takes fields.
bool fold_repeats(struct arena *arena, struct statements *statements);

// prune.c: drops the declarations and the loops whose results nothing reads.
void prune(struct arena *arena, struct statements *statements);

// reuse.c: renames a value's variable to one of the value's `wishes`, where that name is free.
void reuse_names(struct arena *arena, struct values values, struct statements *statements);

// peel.c: returns a copy without wall pieces, for the rows that are away from walls. Adds to `tests` the comparisons of
// indices that decide which rows those are.
struct statements peel(struct arena *arena, struct statements statements, struct values *tests);

// pair.c: returns each statement twice, once for the vector at `slot` and once for that at `next_slot`. The statements
// must have no bodies.
struct statements pair_vectors(struct arena *arena, struct statements statements, const struct expression *slot,
                               const struct expression *next_slot);

// dump.c
const char *dump_code(struct arena *arena, const struct code *code);
const char *code_fault(struct arena *arena, const struct code *code); // NULL if it is sound

#endif
