// The printer of the Fortran module.
#ifndef TENDRIL_FORTRAN_H
#define TENDRIL_FORTRAN_H

#include "compile.h"

// fortran.c: the text of STEM.f90, or NULL after reporting what Fortran cannot take
const char *emit_fortran(struct context *context, const struct compilation *compilation);

// The rest serves that.

// The specific functions of a kernel's generic: for arrays, for arrays with no dimension for y, and for td_fields. In
// Fortran 2018, one for arguments of any type and rank stands in for all three.
enum calling { WITH_ARRAYS, WITH_SLICES, WITH_FIELDS, WITH_ANY, CALLING_COUNT };

// fortran_names.c

// What a kernel's Fortran declares besides the user's names.
struct fortran_kernel {
  const struct compiled *kernel;
  bool takes_any;
  const char *info, *in_c, *specifics[CALLING_COUNT]; // in the module
  const char *grid, *stream, *args, *status;          // in each specific
};

struct fortran_module {
  const char *name;
  bool has_formats; // some argument has dimensions, or a type of its own
  bool takes_any;   // some kernel does
  LIST(struct fortran_kernel) kernels;
};

// The user's names stay as they are, or are refused. Those of tendril's own that would meet one give way.
bool name_fortran(struct context *context, const struct compilation *compilation, struct fortran_module *module);

// fortran_layout.c

enum { MAX_CONTINUATIONS = 255 }; // of one statement, in Fortran 2008

// Adds a statement, continued after a comma or a :: if it is long. Returns the number of continuation lines.
int add_fortran(struct text *out, int indent, const char *format, ...) PRINTF_LIKE(3);

// Adds a sentence as ! lines, after a heading that later lines are set in by. The sentence may be the user's.
void add_fortran_comment(struct text *out, int indent, const char *heading, const char *comment);

#endif
