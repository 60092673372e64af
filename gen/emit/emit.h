// The printers. They see programs and interfaces, never nodes. The fixed text is in templates/.
#ifndef TENDRIL_EMIT_H
#define TENDRIL_EMIT_H

#include "compile.h"

// header.c and source.c: the text of STEM.h, and of STEM.cu or, for the CPU, STEM.c
const char *emit_header(struct arena *arena, const struct compilation *compilation);
const char *emit_source(struct arena *arena, const struct compilation *compilation);
const char *emit_kernel(struct arena *arena, const struct compiled *kernel); // its part of that
const char *source_extension(const struct compilation *compilation);

// dot.c
const char *emit_dot(struct arena *arena, const struct compilation *compilation);

// The rest serves those.

enum { INDENT = 2 };

// cuda_body.c, c_body.c and c_columns.c: the statements of a kernel. On the CPU, they also count its scratch.

struct scratch_use {
  int arrays, rows; // for the slots of a line or of a chunk, and for a chunk's columns
  int margin;       // of a strip
};

const char *emit_cuda_body(struct arena *arena, const struct compiled *kernel);
const char *emit_c_body(struct arena *arena, const struct compiled *kernel, struct scratch_use *use);
const char *emit_c_columns(struct arena *arena, const struct compiled *kernel, struct scratch_use *use);

// formula.c

struct printer {
  struct text text;
  const struct compiled *kernel;
  const char **spellings; // by value, where it is not written as its name; may be NULL
  bool is_scalar;         // the loop is not meant to be vectorised
  unsigned inner_axes;    // as bits: the slots are far from their walls, so none of their pieces applies
  unsigned mentioned;     // the kernel's own variables that the text uses, as MENTIONS bits
};

// An axis's index is bit `axis`, and its number of cells bit MENTIONS_CELLS + axis.
enum { MENTIONS_CELLS = 3, MENTIONS_PLACE = 6 };

static inline bool is_c(const struct printer *printer) { return printer->kernel->options.for_cpu; }

const char *real_type(const struct compiled *kernel);
void print_definition(struct printer *printer, const struct value *value); // what a statement binds
void print_operand(struct printer *printer, const struct value *value, enum precedence least);
const char *subscript(const struct compiled *kernel, const struct value *value); // of a named one

// On the CPU: the axis that lines run along, and whether a load varies along it.
enum axis line_axis(const struct compiled *kernel);
bool is_line(const struct compiled *kernel, const struct value *load);

// indices.c

// The index of a point near the slot. A safe one is brought inside a field that has the given letter on the axis.
void print_index(struct printer *printer, enum axis axis, struct offset offset);
void print_safe_index(struct printer *printer, enum axis axis, char letter, struct offset offset);
void print_whole_index(struct printer *printer, enum axis axis, struct offset offset); // in the whole grid
void print_level_count(struct printer *printer, struct location location);
void print_place_test(struct printer *printer, const struct value *place);

// Of a load, a fetch or a store: its indices, and the element of its array.
void print_indices(struct printer *printer, const struct value *value);
void print_element(struct printer *printer, const struct value *value);

// The slot's own element, unless there is a get.
void print_buffer_element(struct printer *printer, const struct value *buffer, const struct value *get);

// inner.c

enum { ALL_AXES = (1 << AXIS_COUNT) - 1 };

struct inner {
  unsigned axes;                   // of the walls, as bits
  struct map needed;               // by name
  struct values walls[AXIS_COUNT]; // the tests for the indices that have pieces
};

struct inner find_inner(struct arena *arena, struct values statements, unsigned axes);
bool is_needed(const struct inner *inner, const struct value *statement);

// Costly statements that only the pieces of one choice need. Both arrays are by place among the statements.
struct branches {
  struct values *pieces; // of a choice
  bool *is_piece;
};

struct branches find_branches(struct arena *arena, struct values statements);

// Whether the value goes on with a choice, for other indices of the same axis.
static inline bool is_further_choice(const struct value *value, const struct value *choice) {
  return !value->name && is_wall_choice(value, 1U << choice->args[0]->axis);
}

// statements.c

// The parts of a step, in the order in which they run.
enum section { SECTION_FETCHES, SECTION_COLUMN, SECTION_SLOTS, SECTION_STAGED_STORES, SECTION_WHOLE };

struct values section_of(struct arena *arena, struct values statements, enum section section);

const char *describe_step(struct arena *arena, const struct compiled *kernel, struct values statements);
const char *describe_whole(const struct value *value);

const char *take_printed(struct printer *printer); // which leaves it empty

// All move the printer's text to `out`, as lines. A binding is any statement but a store or one on whole columns.
void end_statement(struct printer *printer, struct text *out, int indent);
void print_binding(struct printer *printer, const struct value *value, struct text *out, int indent);
void print_assignment(struct printer *printer, const struct value *to, const struct value *from, struct text *out,
                      int indent);
void print_scan_step(struct printer *printer, const struct block *scan, struct text *out, int indent);

// Gives the states of one rank their initial values, or their next.
void print_states(struct printer *printer, const struct block *block, enum rank rank, bool initial, struct text *out,
                  int indent);

// One declaration of those variables that the text mentions. Each has its definition, by MENTIONS bit.
void declare_mentioned(struct text *out, int indent, unsigned mentioned,
                       const char *const definitions[MENTIONS_PLACE + 1]);

static inline const char *total_name(enum total total) {
  return total == TOTAL_SUM ? "TD_SUM" : total == TOTAL_MIN ? "TD_MIN" : "TD_MAX";
}

// launcher.c: the kernel's parameters, the type or the constant that gives its shape, and its description

struct launcher {
  const char *members, *values; // of the parameters, in the same order
  const char *shape, *bounds, *before, *launch;
};

struct launcher describe_launcher(struct arena *arena, const struct compiled *kernel, struct scratch_use use);

// preamble.c

const char *emit_preamble(struct arena *arena, const struct compiled *kernel);

// lines.c: the #line directives of a kernel that is traced

const char *c_string(struct arena *arena, const char *text); // in quotes

// Marks the lines that `out` has gained since `start` as those of the value's place in the script.
void mark_lines(const struct compiled *kernel, const struct value *value, struct text *out, size_t start);

// Gives the lines after those their own numbers again.
const char *number_lines(struct arena *arena, const char *text, const char *file_name);

// info.c

const char *arguments_type(struct arena *arena, const struct compiled *kernel);
const char *emit_info(struct arena *arena, const struct compiled *kernel);

// header.c

// Such as "; halo: 2 west, 1 east", or nothing.
const char *describe_halo(struct arena *arena, const struct argument *argument);

// A field's location, role and halo; and what the grid needs, which may be nothing.
const char *describe_argument(struct arena *arena, const struct compiled *kernel, const struct argument *argument);
const char *describe_grid(struct arena *arena, const struct compiled *kernel);

// The declarations of the arguments, as members of a struct.
const char *list_members(struct arena *arena, const struct compiled *kernel);

// layout.c

struct blank {
  const char *name, *text;
};

// Adds an embedded template, with each ${name} replaced. The blanks end with a zero one.
void fill_template(struct text *out, const char *template_name, const struct blank *blanks);

// Adds a line of code, broken after operators and commas if it is long.
void add_code(struct text *out, int indent, const char *code);

// Adds a sentence as // lines. The text may be the user's: nothing in it can end the comment.
void add_comment(struct text *out, int indent, const char *comment);

// The same after a heading, with later lines set in as far as that is long.
void add_hanging_comment(struct text *out, int indent, const char *heading, const char *comment);

// The first lines of every generated file.
const char *banner(struct arena *arena, const struct compilation *compilation);

#endif
