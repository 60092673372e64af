// The printers. They see programs and interfaces, never nodes. The fixed text is in templates/.
#ifndef TENDRIL_EMIT_H
#define TENDRIL_EMIT_H

#include "compile.h"

// header.c and cuda.c: the text of STEM.h and STEM.cu
const char *emit_header(struct arena *arena, const struct compilation *compilation);
const char *emit_cuda(struct arena *arena, const struct compilation *compilation);

// The rest serves those two.

// body.c: the statements of a __global__ function
const char *emit_body(struct arena *arena, const struct compiled *kernel);

// formula.c

struct printer {
  struct text text;
  const struct compiled *kernel;
  unsigned mentioned; // the kernel's own variables that the text uses, as MENTIONS bits
};

// An axis's index is bit `axis`, and its number of cells bit MENTIONS_CELLS + axis.
enum { MENTIONS_CELLS = 3, MENTIONS_PLACE = 6 };

const char *real_type(const struct compiled *kernel);
void print_definition(struct printer *printer, const struct value *value); // what a statement binds or stores into
void print_operand(struct printer *printer, const struct value *value, enum precedence least);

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
