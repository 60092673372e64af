// The statements and comments that are the same in CUDA and in C.
#include "emit/emit.h"

enum { MOST_NAMED = 6 };

// "a, b and c": what the statements of one kind fetch, put, store, or compute for later steps. NULL if there are none.
static const char *list_names(struct arena *arena, struct values statements, enum value_kind kind) {
  struct strings names = {0};
  for (int n = 0; n < statements.count; n++) {
    const struct value *value = statements.items[n];
    if (value->kind == kind && (kind != VALUE_OPERATION || is_carried(value)))
      PUSH(arena, &names,
           kind == VALUE_OPERATION          ? value->name
           : kind != VALUE_PUT              ? value->field
           : resolved(value->args[0])->name ? resolved(value->args[0])->name
                                            : value->name);
  }
  struct text list = {.arena = arena};
  for (int n = 0; n < names.count && n < MOST_NAMED; n++)
    text_add_item(&list, n == names.count - 1 ? " and " : ", ", names.items[n]);
  if (names.count > MOST_NAMED)
    text_printf(&list, " and %d more", names.count - MOST_NAMED);
  return names.count ? text_string(&list) : NULL;
}

static enum section section_for(const struct value *value) {
  return value->kind == VALUE_FETCH   ? SECTION_FETCHES
         : is_staged_store(value)     ? SECTION_STAGED_STORES
         : is_whole(value)            ? SECTION_WHOLE
         : value->rank == RANK_COLUMN ? SECTION_COLUMN
                                      : SECTION_SLOTS;
}

// The result of a scan or of a loop over columns is printed with its block.
struct values section_of(struct arena *arena, struct values statements, enum section section) {
  struct values chosen = {0};
  for (int n = 0; n < statements.count; n++)
    if (section_for(statements.items[n]) == section &&
        !(section == SECTION_WHOLE && statements.items[n]->kind == VALUE_RESULT))
      PUSH(arena, &chosen, statements.items[n]);
  return chosen;
}

// Of a scan, or a loop at a point.
static struct values block_statements(struct arena *arena, const struct block *block) {
  struct values all = {0};
  for (int s = 1; s < block->steps.count; s++)
    for (int n = 0; n < block->steps.items[s].statements.count; n++)
      PUSH(arena, &all, block->steps.items[s].statements.items[n]);
  return all;
}

const char *describe_step(struct arena *arena, const struct compiled *kernel, struct values statements) {
  bool is_across = false, is_upward = false;
  for (int n = 0; n < statements.count; n++) {
    is_across |= statements.items[n]->in_sheet;
    is_upward |= statements.items[n]->kind == VALUE_PUT && !statements.items[n]->in_sheet;
  }
  const char *readers = is_across              ? (is_upward ? "the slots beside and above" : "the neighbouring columns")
                        : kernel->plan.marches ? "the slots above"
                        : kernel->plan.owns_columns
                            ? (kernel->options.for_cpu ? "later steps" : "the rest of the block")
                            : "the neighbouring slots";
  const char *shared = list_names(arena, statements, VALUE_PUT), *stored = list_names(arena, statements, VALUE_STORE);
  const struct value *first = statements.items[0];
  if (first->kind == VALUE_FETCH)
    return arena_printf(arena, "Fetch %s, in the order of memory.", list_names(arena, statements, VALUE_FETCH));
  if (is_staged_store(first))
    return arena_printf(arena, "Store %s, in the order of memory.", stored);
  if (first->rank == RANK_COLUMN)
    return stored ? arena_printf(arena, "Store %s, once for each column.", stored)
                  : "What a whole column has in common.";
  if (first->kind == VALUE_LOAD)
    return "Issue the loads together.";
  if (shared && stored)
    return arena_printf(arena, "Store %s, and share %s with %s.", stored, shared, readers);
  if (shared)
    return arena_printf(arena, "Share %s with %s.", shared, readers);
  if (stored)
    return arena_printf(arena, "Store %s.", stored);
  const char *kept = list_names(arena, statements, VALUE_OPERATION);
  return kept ? arena_printf(arena, "Compute %s.", kept) : "Keep what later steps need.";
}

const char *describe_whole(const struct value *value) {
  if (value->kind == VALUE_COLLECTIVE)
    return value->op == OP_SOLVE    ? "Solve each column's dominant system."
           : value->op == OP_PREFIX ? "At each face, add up the centers below."
                                    : "Reduce each column to one number.";
  if (value->block->kind == BLOCK_SCAN)
    return value->block->start == SIDE_LOW ? "Scan each column from the bottom up."
                                           : "Scan each column from the top down.";
  return "Iterate. A column that has had all its turns keeps its states, until the others have too.";
}

const char *take_printed(struct printer *printer) {
  const char *text = arena_string(printer->text.arena, text_string(&printer->text), printer->text.length);
  printer->text.length = 0;
  return text;
}

void end_statement(struct printer *printer, struct text *out, int indent) {
  text_add(&printer->text, ";");
  add_code(out, indent, printer->text.bytes);
  printer->text.length = 0;
}

void print_assignment(struct printer *printer, const struct value *to, const struct value *from, struct text *out,
                      int indent) {
  print_operand(printer, to, BINDS_CALL);
  text_add(&printer->text, " = ");
  print_operand(printer, from, BINDS_CHOICE);
  end_statement(printer, out, indent);
}

static bool is_read_state(const struct member *member) {
  return member->state->uses > (member->next == member->state) || (member->result && member->result->uses);
}

void print_states(struct printer *printer, const struct block *block, enum rank rank, bool initial, struct text *out,
                  int indent) {
  for (const struct member *member = block->members; member < block->members + block->member_count; member++) {
    if (member->state->rank != rank || (!initial && member->next == member->state))
      continue;
    if (initial && !*subscript(printer->kernel, member->state))
      text_printf(&printer->text, "%s%s ", is_read_state(member) ? "" : "TD_UNUSED ", real_type(printer->kernel));
    print_assignment(printer, member->state, initial ? member->initial : member->next, out, indent);
  }
}

static void print_body(struct printer *printer, const struct block *block, struct text *out, int indent) {
  const struct values statements = block_statements(out->arena, block);
  for (int n = 0; n < statements.count; n++)
    print_binding(printer, statements.items[n], out, indent);
}

void print_scan_step(struct printer *printer, const struct block *scan, struct text *out, int indent) {
  print_body(printer, scan, out, indent);
  for (const struct member *member = scan->members; member < scan->members + scan->member_count; member++)
    if (member->result && member->result->uses)
      print_assignment(printer, member->result, member->next, out, indent);
  print_states(printer, scan, RANK_SLOT, false, out, indent);
}

static void print_point_loop(struct printer *printer, const struct value *loop, struct text *out, int indent) {
  print_states(printer, loop->block, RANK_SLOT, true, out, indent);
  text_printf(&printer->text, "for (int %s = 1; %s <= ", loop->name, loop->name);
  print_operand(printer, loop->block->count, BINDS_SUM);
  add_code(out, indent, arena_printf(out->arena, "%s; %s++) {", take_printed(printer), loop->name));
  print_body(printer, loop->block, out, indent + INDENT);
  print_states(printer, loop->block, RANK_SLOT, false, out, indent + INDENT);
  add_code(out, indent, "}");
}

void print_binding(struct printer *printer, const struct value *value, struct text *out, int indent) {
  const size_t start = out->length;
  if (value->kind == VALUE_BLOCK) {
    print_point_loop(printer, value, out, indent);
  } else if (value->kind == VALUE_PUT) {
    print_assignment(printer, value, value->args[0], out, indent);
  } else {
    // nvcc looks through every const that an initialiser names, in a time that can double with each of a chain.
    if (!is_buffer(value) && !*subscript(printer->kernel, value))
      text_printf(&printer->text, "%s%s ", value->kind == VALUE_CONSTANT ? "const " : "",
                  value->is_test ? "bool" : real_type(printer->kernel));
    print_operand(printer, value, BINDS_CALL);
    text_add(&printer->text, " = ");
    print_definition(printer, value);
    end_statement(printer, out, indent);
  }
  mark_lines(printer->kernel, value, out, start);
}

void declare_mentioned(struct text *out, int indent, unsigned mentioned,
                       const char *const definitions[MENTIONS_PLACE + 1]) {
  struct text list = {.arena = out->arena};
  for (int bit = 0; bit <= MENTIONS_PLACE; bit++)
    if (definitions[bit] && (mentioned & 1U << bit))
      text_add_item(&list, ", ", definitions[bit]);
  if (list.length)
    text_printf(out, "%*sconst int %s;\n", indent, "", list.bytes);
}
