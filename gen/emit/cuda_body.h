// What the two files that print a CUDA kernel's body share.
#ifndef TENDRIL_CUDA_BODY_H
#define TENDRIL_CUDA_BODY_H

#include "emit/emit.h"

struct body {
  struct arena *arena;
  const struct compiled *kernel;
  struct printer printer;
  struct text out;
  int indent;                     // of a step
  struct text before, slides;     // a march declares its windows before its loop, and slides them at the end
  struct text after;              // the end of the kernel
  unsigned mentioned;             // outside any loop over slots, or not defined by it
  const struct value **occupants; // of each array in shared memory: the latest buffer
};

static inline void add_line(struct body *body, const char *code) { add_code(&body->out, body->indent, code); }

// cuda_body.c

void declare_storage(struct body *body, struct values values);

// Starts the text of a loop's statements, and forgets what earlier text mentioned.
struct text begin_loop(struct body *body);
void end_loop(struct body *body, const char *heading, struct text inside, const char *ending);

void print_steps(struct body *body, struct steps steps);

// cuda_columns.c: a collective, a scan or a loop

void print_on_columns(struct body *body, struct value *value);

#endif
