// The loops over the vectors of a row of a CPU's tile. A light body gets copies that run faster where they apply.
#include "lower/nest/lines.h"

static void add_vector_loop(struct nest *nest, const struct expression *heading, struct statements statements,
                            struct statements *out) {
  struct statements body = {0}, vector = {0};
  add_let(nest, &vector, FORM(INDEX), nest->index[nest->plan->order[0]], FORM(INDEX_OF_SLOT, nest->slot));
  add_all(nest, &vector, statements);
  if (row_of(nest)->prefetches.count)
    add_if(nest, &body, FORM(TILE_PART, "prefetches_slots"), row_of(nest)->prefetches, (struct statements){0});
  if (heading->form == FORM_EACH_PAIR) {
    const struct expression *next = new_variable(nest, "td_s2");
    add_let(nest, &body, FORM(WORD, "const ptrdiff_t"), next, FORM(NEXT_SLOT, nest->slot));
    vector = pair_vectors(nest->arena, vector, nest->slot, next);
  }
  add_all(nest, &body, vector);
  add_loop(nest, out, heading, body, NULL);
}

static const struct expression *each_vector(struct nest *nest) {
  return FORM(EACH_VECTOR, binding_of(nest, FORM_BINDING, nest->slot), row_of(nest)->slots);
}

// Pairs pay where a loop waits for memory. Only a short body has registers for them. They go as far as every output
// takes whole vectors, and so store without a test.
static void add_usual_loops(struct nest *nest, struct statements statements, struct statements *out) {
  enum { SHORT = 40 }; // statements
  const struct row *row = row_of(nest);
  if (!row->prefetches.count || count_inlined(statements) > SHORT || count_statements(statements) > statements.count) {
    add_vector_loop(nest, each_vector(nest), statements, out);
    return;
  }
  const struct expression *slot = binding_of(nest, FORM_BINDING, nest->slot), *paired = new_variable(nest, "td_paired"),
                          *count = FORM(SLOT_COUNT, row->slots);
  struct statements direct = {0};
  for (int n = 0; n < statements.count; n++) {
    struct statement statement = statements.items[n];
    if (statement.kind == STATEMENT_CALL && statement.from->form == FORM_STORE_VECTOR) {
      const struct expression *const *operands = statement.from->operands;
      count = FORM(WHOLE_SLOTS, operands[1], count);
      statement.from = FORM(STORE_WHOLE, operands[0]->word, operands[1], operands[2], operands[3]);
    }
    PUSH(nest->arena, &direct, statement);
  }
  add_let(nest, out, FORM(WORD, "const ptrdiff_t"), paired, FORM(END_OF_PAIRS, row->slots, count));
  add_vector_loop(nest, FORM(EACH_PAIR, slot, row->slots, paired), direct, out);
  add_vector_loop(nest, FORM(LAST_VECTORS, slot, paired, row->slots), statements, out);
}

// Tests for walls would take a good part of a light loop's time, so rows that are at none have a copy without them.
void add_vector_loops(struct nest *nest, struct statements statements, struct statements *out) {
  enum { LIGHT = 120 }; // statements
  struct values tests = {0};
  const struct statements inner =
      count_inlined(statements) <= LIGHT ? peel(nest->arena, statements, &tests) : statements;
  struct statements at_wall = {0}, elsewhere = {0};
  add_usual_loops(nest, inner, tests.count ? &elsewhere : out);
  if (!tests.count)
    return;
  const struct expression *any = use_of(nest, tests.items[0]);
  for (int n = 1; n < tests.count; n++)
    any = make_operation(nest->arena, OP_OR, any, use_of(nest, tests.items[n]), NULL);
  add_vector_loop(nest, each_vector(nest), statements, &at_wall);
  add_if(nest, out, any, at_wall, elsewhere);
}
