// What the files of the frame for a CPU's lines share.
#ifndef TENDRIL_NEST_LINES_H
#define TENDRIL_NEST_LINES_H

#include "lower/nest/nest.h"

// The loop that is being built, and what its walk and the head of its rows must provide.
struct row {
  const struct loop *loop;
  int number, stage;
  int spares;                     // that its outputs take
  const char *cursors, *walk;     // their names
  const struct expression *slots; // its variable
  struct map pointers;            // by name
  LIST(struct access *) accesses; // one for each cursor
  struct values scalars;          // that its vectors read
  struct statements targets, head, prefetches, page_prefetches, ending;
};

struct lines {
  struct row row;
  int *wanted_by;          // by scalar: the last row that has it
  struct map leaders;      // by stage and field: the load that meets each point first, until it has its prefetch
  struct statements walks; // their declarations
  bool has_prefetched_fills;
  int rows, spares; // so far
};

static inline struct row *row_of(const struct nest *nest) { return &((struct lines *)nest->own)->row; }

// vector_loops.c
void add_vector_loops(struct nest *nest, struct statements statements, struct statements *out);

// rows.c: how a loop reaches fields and scratch

void find_leaders(struct nest *nest);
void start_row(struct nest *nest, const struct loop *loop, int stage);

// Puts the loops over rows and vectors around the statements. What prepares those must precede the stage's steps.
void finish_row(struct nest *nest, struct statements body, struct statements *setup, struct statements *out);

const struct expression *line_element(struct nest *nest, const struct value *value);
const struct expression *line_read(struct nest *nest, const struct value *value);

// Pointers to the slot, in the value's own plane, and at the step's level of a column.
const struct expression *in_plane(struct nest *nest, const struct value *value);
const struct expression *in_column(struct nest *nest, const struct value *column);

void prefetch_next_tile(struct nest *nest, const struct value *value);
void add_put(struct nest *nest, const struct expression *place, const struct value *value, struct statements *out);
void bind_line_store(struct nest *nest, const struct value *store, struct statements *out);

#endif
