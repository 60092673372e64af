// The printers. They see programs and interfaces, never nodes. The fixed text is in templates/.
#ifndef TENDRIL_EMIT_H
#define TENDRIL_EMIT_H

#include "compile.h"

// header.c and source.c: the text of STEM.h, and of STEM.cu or, for the CPU, STEM.c
const char *emit_header(struct arena *arena, const struct compilation *compilation);
const char *emit_source(struct arena *arena, const struct compilation *compilation);
const char *source_extension(const struct compilation *compilation);

// The rest serves those.

// cuda_body.c and c_body.c: the statements of a kernel. `lines` gets how many of scratch it needs.
const char *emit_cuda_body(struct arena *arena, const struct compiled *kernel);
const char *emit_c_body(struct arena *arena, const struct compiled *kernel, int *lines);

// formula.c

struct printer {
  struct text text;
  const struct compiled *kernel;
  bool is_inner;      // the slots are far from the walls, so no piece applies
  unsigned mentioned; // the kernel's own variables that the text uses, as MENTIONS bits
};

// An axis's index is bit `axis`, and its number of cells bit MENTIONS_CELLS + axis.
enum { MENTIONS_CELLS = 3, MENTIONS_PLACE = 6 };

const char *real_type(const struct compiled *kernel);
void print_definition(struct printer *printer, const struct value *value); // what a statement binds or stores into
void print_operand(struct printer *printer, const struct value *value, enum precedence least);

// On the CPU: the axis that lines run along, and whether a load varies along it.
enum axis line_axis(const struct compiled *kernel);
bool is_line(const struct compiled *kernel, const struct value *load);

// statements.c

const char *describe_step(struct arena *arena, const struct compiled *kernel, struct values statements);

// Both move the printer's text to `out`, as a line. A binding is any statement but a store.
void end_statement(struct printer *printer, struct text *out, int indent);
void print_binding(struct printer *printer, const struct value *value, struct text *out, int indent);

// One declaration of those variables that the text mentions. Each has its definition, by MENTIONS bit.
void declare_mentioned(struct text *out, int indent, unsigned mentioned,
                       const char *const definitions[MENTIONS_PLACE + 1]);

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

// The first lines of every generated file.
const char *banner(struct arena *arena, const struct compilation *compilation);

#endif
