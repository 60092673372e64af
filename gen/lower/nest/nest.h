// Turns a program's values into statements. What depends on how the axes are mapped is in a frame: one for each type of
// tile in the headers of generated code.
#ifndef TENDRIL_NEST_H
#define TENDRIL_NEST_H

#include "lower/passes.h"

struct nest;

struct frame {
  // Fills in the code's body, its tile, its parameters, and how it is launched.
  void (*build)(struct nest *nest, struct code *code);

  // The slot's own element of a value that has storage, or NULL for one in a plain variable.
  const struct expression *(*element)(struct nest *nest, const struct value *value);

  // A load, a neighbour, or a read of a buffer.
  const struct expression *(*read)(struct nest *nest, const struct value *value);

  // Adds the statements of a value that it treats specially, such as a store, and returns whether it did.
  bool (*bind)(struct nest *nest, const struct value *value, struct statements *out);

  // The type of an array's member of the parameters. `argument` is NULL for one of the grid's profiles.
  const struct expression *(*array_type)(struct nest *nest, const struct argument *argument, struct location location);
  const char *call; // what such a member is made from, besides its field; on the CPU both of these are NULL
};

extern const struct frame flat_frame, pieces_frame, sweep_frame, lines_frame, chunks_frame;

struct nest {
  struct arena *arena;
  const struct compiled *kernel;
  const struct plan *plan;
  const struct frame *frame;
  void *own;              // the frame's state
  bool on_host;           // these are the launcher's statements
  bool in_function;       // these are the statements of a function, in which every value is a plain variable
  struct map definitions; // by function

  struct symbol *variables; // by value
  const struct expression *index[AXIS_COUNT], *cells[AXIS_COUNT], *slot, *lane;
  struct map loaded, gathered;       // by name: the fields that it loads or stores, and those that it gathers from
  struct statements totals, endings; // what declares each total, and hands it in
};

#define MAKE_FORM(...) make_form(nest->arena, FORM_##__VA_ARGS__)
#define FORM(...) MAKE_FORM(__VA_ARGS__) // so that forms among the arguments are expanded first
#define LIST_OF(...)                                                                                                   \
  make_list(nest->arena, (const struct expression *[]){__VA_ARGS__},                                                   \
            COUNT_OF(((const struct expression *[]){__VA_ARGS__})))

static inline const char *letter_of(enum axis axis) { return (const char *[]){"x", "y", "z"}[axis]; }
static inline const char *own_block(const struct nest *nest) {
  return deals_indices(nest->kernel) ? ", td_indices.block" : "";
}
static inline bool is_reproducible(const struct nest *nest) { return nest->kernel->options.arithmetic.reproducible; }

// expressions.c

const struct expression *new_variable(struct nest *nest, const char *name);
const struct expression *variable_of(struct nest *nest, const struct value *value);
const struct expression *binding_of(struct nest *nest, enum form form, const struct expression *variable);
const char *member_of(struct nest *nest, const struct value *value); // of the parameters, for its field

const struct expression *element_of(struct nest *nest, const struct value *value); // as the frame has it
const struct expression *use_of(struct nest *nest, const struct value *value);
const struct expression *definition_of(struct nest *nest, const struct value *value); // what its statement binds
const struct expression *type_of(struct nest *nest, const struct value *value);
const struct expression *zero_of(struct nest *nest, const struct value *value); // of its type

const struct expression *to_real(struct nest *nest, const struct expression *number);

// The number of levels, and then the arrays, that an operation on whole columns takes.
const struct expression *operands_of(struct nest *nest, const struct value *collective);

// The store's own guard, after the test that the thread owns the slot.
const struct expression *guard_of(struct nest *nest, const struct value *store, const struct expression *owns);

// bounds.c

const struct expression *index_at(struct nest *nest, enum axis axis, struct offset offset);
const struct expression *whole_index(struct nest *nest, enum axis axis, struct offset offset); // in the whole grid
const struct expression *level_count(struct nest *nest, struct location location);
const struct expression *place_bound(struct nest *nest, const struct value *place);
const struct expression *place_test(struct nest *nest, const struct value *place);

// Brought inside a buffer that has the letter on the axis.
const struct expression *safe_index(struct nest *nest, enum axis axis, char letter, struct offset offset);

// Along an axis that its field has, the index of a load or a gather, brought inside that field.
const struct expression *field_index(struct nest *nest, const struct value *value, enum axis axis);

// The column, the row and the level of a load, a fetch or a store. A short list leaves out those of a profile or a
// surface.
const struct expression *indices_of(struct nest *nest, const struct value *value, bool is_short);

// bindings.c

void add_note(struct nest *nest, struct statements *out, const char *note);
void add_let(struct nest *nest, struct statements *out, const struct expression *type, const struct expression *to,
             const struct expression *from);
void add_assignment(struct nest *nest, struct statements *out, const struct expression *to,
                    const struct expression *from);
void add_call(struct nest *nest, struct statements *out, const struct expression *call);
void add_barrier(struct nest *nest, struct statements *out);
void add_loop(struct nest *nest, struct statements *out, const struct expression *heading, struct statements body,
              const struct expression *ending); // which may be NULL for a brace
void add_if(struct nest *nest, struct statements *out, const struct expression *test, struct statements body,
            struct statements otherwise);
void add_all(struct nest *nest, struct statements *out, struct statements more);

// A list of values, with the further choices of each branch that they stand for.
struct values all_of(struct arena *arena, struct values values);

// The statements of those values that have any.
void bind_values(struct nest *nest, struct values values, struct statements *out);

// Those that are the same at every point. The host's share goes to the code's launcher.
void bind_uniform(struct nest *nest, struct code *code, struct statements *out);

// The same on the CPU, after the numbers of cells.
void bind_cpu_start(struct nest *nest, struct code *code);

// Gives the states of one rank their initial values, or their next.
void bind_states(struct nest *nest, const struct block *block, enum rank rank, bool initial, struct statements *out);
void bind_body(struct nest *nest, const struct block *block, struct statements *out);
void bind_scan_step(struct nest *nest, const struct block *scan, struct statements *out);

// For the value of a loop: its count; the state that is its last turn if it stops, or else its count; `turn <= that`.
const struct value *turn_count(const struct value *loop);
const struct value *last_turn(const struct value *loop);
const struct expression *has_turn(struct nest *nest, const struct value *loop);

// Repeats the body for each turn of the loop, while the test holds.
void add_turns(struct nest *nest, struct statements *out, const struct value *loop, const struct expression *test,
               struct statements body);

// Where a slot's term goes in a sum that keeps some axes; NULL for any other total.
const struct expression *bin_of(struct nest *nest, const struct value *store);

// A GPU thread's share of a total.
void bind_total(struct nest *nest, const struct value *store, const struct expression *owns, struct statements *out);

// calls.c

const struct expression *call_of(struct nest *nest, const struct value *call);

// vectors.c

const struct expression *vector_definition(struct nest *nest, const struct value *value);
const struct expression *vector_of(struct nest *nest, const struct value *value); // which may be a scalar
const struct expression *vector_call(struct nest *nest, const char *name, const struct expression *operands);
const struct expression *vector_choice(struct nest *nest, const struct expression *mask, bool is_test,
                                       const struct expression *chosen, const struct expression *otherwise);

// A branch whose test differs from lane to lane.
void bind_vector_arms(struct nest *nest, const struct branch *branch, struct statements *out);

// gathers.c

void find_accesses(struct nest *nest);

// Moves each field to the block's own indices, if the launch deals those out.
void select_indices(struct nest *nest, struct statements *out);

// The members of the parameters that have a dimension's size, the outputs' index along it, and an array to gather from.
const char *size_member(struct nest *nest, const struct dimension *dimension);
const char *index_member(struct nest *nest, const struct dimension *dimension);
const char *table_member(struct nest *nest, const char *field);

// In the launcher: a part of the call, such as its "size", for one dimension; and the places of the outputs'
// dimensions.
const struct expression *of_dimension(struct nest *nest, const char *part, const struct dimension *dimension);
const struct expression *output_dimensions(struct nest *nest);

// These three are ints.
const struct expression *size_of(struct nest *nest, const struct dimension *dimension);
const struct expression *ordinal_of(struct nest *nest, const struct value *value);
const struct expression *picked_level(struct nest *nest, const struct value *pick);

const struct expression *gather_of(struct nest *nest, const struct value *gather);

// items.c

const char *type_suffix(struct nest *nest, const char *field); // such as "_u8"; empty in the kernel's precision
const struct expression *from_item(struct nest *nest, const char *field, const struct expression *item);
const struct expression *to_item(struct nest *nest, const char *field, const struct expression *number);

// notes.c

const char *describe_step(struct nest *nest, struct values values);
const char *describe_whole(const struct nest *nest, const struct value *value);

// place_tests.c

void name_place_tests(struct nest *nest, struct statements statements);

// shorten.c

void shorten(struct nest *nest, struct statements *statements);

// parameters.c

void list_parameters(struct nest *nest, struct code *code);

// An argument of a template that is 0 by default. One without a name goes with the one before it.
struct tile_setting {
  const char *name;
  int value;
};

// Such as ", /*margin*/ 2, /*below*/ 1". It leaves out the last ones that are 0.
const char *list_settings(struct arena *arena, const struct tile_setting *settings, int count);
#define SETTINGS(...)                                                                                                  \
  list_settings(nest->arena, (struct tile_setting[]){__VA_ARGS__}, COUNT_OF(((struct tile_setting[]){__VA_ARGS__})))

#endif
