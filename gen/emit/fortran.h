// The printer of the Fortran module.
#ifndef TENDRIL_FORTRAN_H
#define TENDRIL_FORTRAN_H

#include "compile.h"

// fortran.c: the text of STEM.f90, or NULL after reporting what Fortran cannot take
const char *emit_fortran(struct context *context, const struct compilation *compilation);

// The rest is shared by the files of this printer.

// The specific functions behind a kernel's generic name: one for arrays, one for arrays with no dimension for y, and
// one for td_fields. In Fortran 2018, a single function for arguments of any type and rank replaces all three.
enum calling { WITH_ARRAYS, WITH_SLICES, WITH_FIELDS, WITH_ANY, CALLING_COUNT };

// fortran_names.c

// The names that a kernel's Fortran declares besides the user's.
struct fortran_kernel {
  const struct compiled *kernel;
  bool takes_any;
  const char *info, *in_c, *specifics[CALLING_COUNT]; // in the module
  const char *grid, *stream, *args, *status;          // in each specific function
};

struct fortran_module {
  const char *name;
  bool has_formats; // some argument has dimensions, or a type of its own
  bool takes_any;   // some kernel takes arguments of any type and rank, as Fortran 2018 allows
  LIST(struct fortran_kernel) kernels;
};

// Chooses the module's names. A user's name is kept as it is, or refused with an error. One of tendril's own names gets
// a suffix if it would clash with a user's.
bool name_fortran(struct context *context, const struct compilation *compilation, struct fortran_module *module);

// fortran_layout.c

enum { MAX_CONTINUATIONS = 255 }; // of one statement, in Fortran 2008

// Adds a statement, continued after a comma or a :: if it is long. Returns the number of continuation lines.
int add_fortran(struct text *out, int indent, const char *format, ...) PRINTF_LIKE(3);

// Adds a sentence as ! lines after a heading. Later lines are indented by the heading's length. The sentence may hold
// the user's text.
void add_fortran_comment(struct text *out, int indent, const char *heading, const char *comment);

#endif
