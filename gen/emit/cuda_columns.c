// Prints the statements of a CUDA kernel that take whole columns.
#include "emit/cuda_body.h"

static void print_collective(struct body *body, struct value *value) {
  static const char *const folds[] = {[OP_ADD] = "sum", [OP_MIN] = "min", [OP_MAX] = "max"};
  const char *order = body->kernel->options.arithmetic.reproducible ? "_in_order" : "";
  struct text *line = &body->printer.text;
  declare_storage(body, (struct values){&value, 1, 1});
  if (value->op == OP_REDUCE)
    text_printf(line, "const %s %s = td::column_%s%s(tile, ", real_type(body->kernel), value->name, folds[value->fold],
                order);
  else if (value->op == OP_PREFIX)
    text_printf(line, "td::sum_below%s(tile, ", order);
  else
    text_add(line, "td::solve_dominant(tile, ");
  print_level_count(&body->printer, value->location);
  for (int n = 0; n < value->arg_count; n++)
    text_printf(line, ", %s", resolved(value->args[n])->name);
  text_printf(line, value->op == OP_REDUCE ? ")" : ", /*into*/ %s)", value->name);
  end_statement(&body->printer, &body->out, body->indent);
}

// Of each state, either the state itself or its result.
static void declare_members(struct body *body, const struct block *block, bool results) {
  struct values values = {0};
  for (const struct member *member = block->members; member < block->members + block->member_count; member++)
    if (member->donor)
      add_line(body, arena_printf(body->arena, "auto &%s = %s; // which the scan overwrites", member->result->name,
                                  member->donor->name));
    else if (!results || (member->result && member->result->uses))
      PUSH(body->arena, &values, results ? member->result : member->state);
  declare_storage(body, values);
}

static void print_scan(struct body *body, const struct block *scan) {
  struct text parameters = {.arena = body->arena};
  declare_members(body, scan, true);
  text_add(&body->printer.text, "}");
  for (int n = 0; n < scan->member_count; n++) {
    text_printf(&parameters, ", %s &%s", real_type(body->kernel), scan->members[n].state->name);
    text_add(&body->printer.text, n ? ", " : ", /*from*/ ");
    print_operand(&body->printer, scan->members[n].initial, BINDS_CHOICE);
  }
  const char *ending = arena_printf(body->arena, "%s);", take_printed(&body->printer));
  print_level_count(&body->printer, scan->location);
  const char *heading =
      arena_printf(body->arena, "td::scan<td::%s>(tile, %s, [&](int s%s) {",
                   scan->start == SIDE_LOW ? "upward" : "downward", take_printed(&body->printer), parameters.bytes);
  struct text inside = begin_loop(body);
  print_scan_step(&body->printer, scan, &inside, body->indent + INDENT);
  end_loop(body, heading, inside, ending);
}

static void print_loop_states(struct body *body, const struct block *loop, bool initial) {
  struct text inside = begin_loop(body);
  print_states(&body->printer, loop, RANK_SLOT, initial, &inside, body->indent + INDENT);
  if (inside.length)
    end_loop(body, "TD_EACH_SLOT(s) {", inside, "}");
  print_states(&body->printer, loop, RANK_COLUMN, initial, &body->out, body->indent);
}

static void print_column_loop(struct body *body, const struct value *value) {
  const struct block *loop = value->block;
  declare_members(body, loop, false);
  print_loop_states(body, loop, true);
  text_printf(&body->printer.text, "%s <= ", value->name);
  print_operand(&body->printer, loop->count, BINDS_SUM);
  const char *is_busy = take_printed(&body->printer);
  add_line(body, arena_printf(body->arena, "for (int %s = 1; __syncthreads_or(%s); %s++) {", value->name, is_busy,
                              value->name));
  body->indent += INDENT;
  print_steps(body, loop->steps);
  text_add(&body->out, "\n");
  add_line(body, arena_printf(body->arena, "if (%s) {", is_busy));
  body->indent += INDENT;
  print_loop_states(body, loop, false);
  for (int closed = 0; closed < 2; closed++) {
    body->indent -= INDENT;
    add_line(body, "}");
  }
}

void print_on_columns(struct body *body, struct value *value) {
  if (value->kind == VALUE_COLLECTIVE)
    print_collective(body, value);
  else if (value->block->kind == BLOCK_SCAN)
    print_scan(body, value->block);
  else
    print_column_loop(body, value);
}
