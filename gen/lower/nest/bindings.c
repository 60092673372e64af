// The statements that every frame has: those that bind a value, branches, and loops at a point.
#include "lower/nest/nest.h"

void add_note(struct nest *nest, struct statements *out, const char *note) {
  PUSH(nest->arena, out, (struct statement){STATEMENT_NOTE, .note = note});
}

void add_let(struct nest *nest, struct statements *out, const struct expression *type, const struct expression *to,
             const struct expression *from) {
  PUSH(nest->arena, out, (struct statement){STATEMENT_LET, .type = type, .to = to, .from = from});
}

void add_assignment(struct nest *nest, struct statements *out, const struct expression *to,
                    const struct expression *from) {
  PUSH(nest->arena, out, (struct statement){STATEMENT_ASSIGN, .to = to, .from = from});
}

void add_call(struct nest *nest, struct statements *out, const struct expression *call) {
  PUSH(nest->arena, out, (struct statement){STATEMENT_CALL, .from = call});
}

void add_barrier(struct nest *nest, struct statements *out) {
  PUSH(nest->arena, out, (struct statement){STATEMENT_BARRIER, .from = FORM(BARRIER)});
}

void add_loop(struct nest *nest, struct statements *out, const struct expression *heading, struct statements body,
              const struct expression *ending) {
  PUSH(nest->arena, out,
       (struct statement){STATEMENT_LOOP, .from = heading, .to = ending ? ending : FORM(END), .body = body});
}

void add_if(struct nest *nest, struct statements *out, const struct expression *test, struct statements body,
            struct statements otherwise) {
  PUSH(nest->arena, out, (struct statement){STATEMENT_IF, .from = test, .body = body, .otherwise = otherwise});
}

void add_all(struct nest *nest, struct statements *out, struct statements more) {
  for (int n = 0; n < more.count; n++)
    PUSH(nest->arena, out, more.items[n]);
}

// `from` may be NULL, to declare it.
static void bind_to(struct nest *nest, const struct value *value, const struct expression *from,
                    struct statements *out) {
  if (!element_of(nest, value) && !value->is_exported)
    add_let(nest, out, type_of(nest, value), variable_of(nest, value), from);
  else if (from)
    add_assignment(nest, out, use_of(nest, value), from);
}

static void bind_results(struct nest *nest, const struct value *call, struct statements *out) {
  for (int n = 0; n < call->results.count; n++)
    bind_to(nest, call->results.items[n], NULL, out);
  add_call(nest, out, call_of(nest, call));
}

static const struct expression *arm_for(struct nest *nest, const struct value *choice, bool holds) {
  return (choice->is_vector ? vector_of : use_of)(nest, arm_of(choice, holds));
}

// The choices start as an arm that needs no work. An export starts as 0: were it left undefined, the assembler would
// give it a register all round the loop.
static void bind_branch(struct nest *nest, const struct branch *branch, struct statements *out) {
  for (int n = 0; n < branch->exports.count; n++) {
    const struct value *value = branch->exports.items[n];
    add_let(nest, out, type_of(nest, value), variable_of(nest, value), zero_of(nest, value));
  }
  if (branch->test->is_vector) {
    bind_vector_arms(nest, branch, out);
    return;
  }
  const bool has_both = branch->has_arm[false] && branch->has_arm[true];
  for (int n = 0; n < branch->choices.count; n++) {
    const struct value *choice = branch->choices.items[n];
    bind_to(nest, choice, has_both ? NULL : arm_for(nest, choice, !branch->has_arm[true]), out);
  }
  struct statements arms[2] = {0};
  for (int holds = 0; holds < 2; holds++) {
    bind_values(nest, branch->arms[holds], &arms[holds]);
    for (int n = 0; branch->has_arm[holds] && n < branch->choices.count; n++) {
      const struct value *choice = branch->choices.items[n];
      add_assignment(nest, &arms[holds], use_of(nest, choice), arm_for(nest, choice, holds));
      arms[holds].items[arms[holds].count - 1].site = choice->site;
    }
  }
  const struct expression *test = use_of(nest, branch->test);
  if (branch->has_arm[true])
    add_if(nest, out, test, arms[true], arms[false]);
  else
    add_if(nest, out, make_operation(nest->arena, OP_NOT, test, NULL, NULL), arms[false], arms[true]);
  out->items[out->count - 1].wall_test = is_place_test(branch->test) ? branch->test : NULL;
}

static bool is_read_state(const struct member *member) {
  return member->state->uses > (member->next == member->state) || (member->result && member->result->uses);
}

void bind_states(struct nest *nest, const struct block *block, enum rank rank, bool initial, struct statements *out) {
  for (const struct member *member = block->members; member < block->members + block->member_count; member++) {
    if (member->state->rank != rank || (!initial && member->next == member->state))
      continue;
    const struct expression *from = use_of(nest, initial ? member->initial : member->next);
    if (initial && !nest->frame->element(nest, member->state))
      add_let(nest, out, is_read_state(member) ? FORM(REAL) : FORM(UNUSED_REAL), variable_of(nest, member->state),
              from);
    else
      add_assignment(nest, out, use_of(nest, member->state), from);
  }
}

void bind_body(struct nest *nest, const struct block *block, struct statements *out) {
  for (int s = 1; s < block->steps.count; s++)
    for (int n = 0; n < block->steps.items[s].loops.count; n++)
      bind_values(nest, block->steps.items[s].loops.items[n].values, out);
}

void bind_scan_step(struct nest *nest, const struct block *scan, struct statements *out) {
  bind_body(nest, scan, out);
  for (const struct member *member = scan->members; member < scan->members + scan->member_count; member++)
    if (member->result && member->result->uses)
      add_assignment(nest, out, use_of(nest, member->result), use_of(nest, member->next));
  bind_states(nest, scan, RANK_SLOT, false, out);
}

const struct value *turn_count(const struct value *loop) {
  return is_effect(loop) ? loop->args[loop->arg_count - 1] : loop->block->count;
}

const struct value *last_turn(const struct value *loop) {
  return loop->block->last_turn ? loop->block->members[loop->block->last_turn].state : turn_count(loop);
}

// A GPU compares ints. The assembler of CUDA 13.0 can move the conversion of a turn to a real below the test that reads
// it.
const struct expression *has_turn(struct nest *nest, const struct value *loop) {
  const struct value *count = last_turn(loop);
  const bool converts = nest->kernel->options.target->has_blocks && count->kind != VALUE_CONSTANT;
  const struct expression *last = count->kind == VALUE_SIZE ? size_of(nest, count->dimension)
                                  : converts                ? FORM(WHOLE_PART, use_of(nest, count))
                                                            : use_of(nest, count);
  return make_operation(nest->arena, OP_LE, variable_of(nest, loop), last, NULL);
}

// A loop of one turn is a branch, or just a block. Where a block's threads vote on a turn, the vote is a barrier, and
// later steps count on one after the last turn too.
void add_turns(struct nest *nest, struct statements *out, const struct value *loop, const struct expression *test,
               struct statements body) {
  const struct value *count = turn_count(loop);
  const struct expression *turn = variable_of(nest, loop);
  if (count->kind != VALUE_CONSTANT || count->constant != 1) {
    add_loop(nest, out, FORM(TURNS, binding_of(nest, FORM_BINDING, turn), test, turn), body, NULL);
    return;
  }
  if (test->form == FORM_ANY_THREAD)
    add_barrier(nest, &body);
  add_let(nest, out, FORM(INDEX), turn, FORM(INTEGER, 1));
  const bool is_sure = !loop->block->last_turn && test->form != FORM_ANY_THREAD;
  add_loop(nest, out, is_sure ? FORM(BLOCK) : FORM(ONE_TURN, test), body, NULL);
}

static void bind_point_loop(struct nest *nest, const struct value *loop, struct statements *out) {
  struct statements body = {0};
  bind_states(nest, loop->block, RANK_SLOT, true, out);
  bind_body(nest, loop->block, &body);
  bind_states(nest, loop->block, RANK_SLOT, false, &body);
  add_turns(nest, out, loop, has_turn(nest, loop), body);
  out->items[out->count - 1].is_local = true;
}

struct values all_of(struct arena *arena, struct values values) {
  struct values all = {0};
  for (int n = 0; n < values.count; n++) {
    const struct values own =
        values.items[n]->branch ? values.items[n]->branch->choices : (struct values){&values.items[n], 1, 1};
    for (int v = 0; v < own.count; v++)
      PUSH(arena, &all, own.items[v]);
  }
  return all;
}

void bind_values(struct nest *nest, struct values values, struct statements *out) {
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    const int first = out->count;
    if (!value->is_statement || value->kind == VALUE_STATE || value->kind == VALUE_RETURNED)
      continue;
    if (value->branch)
      bind_branch(nest, value->branch, out);
    else if (value->results.count > 1)
      bind_results(nest, value, out);
    else if (value->kind == VALUE_BLOCK && !value->is_vector)
      bind_point_loop(nest, value, out);
    else if (!nest->frame->bind(nest, value, out))
      bind_to(nest, value, definition_of(nest, value), out);
    // A checker needs the script's lines only to report a stray access.
    const bool has_line = value->kind != VALUE_BLOCK && (value->field || !nest->kernel->options.is_checker);
    for (int added = first; added < out->count && has_line; added++)
      out->items[added].site = out->items[added].kind == STATEMENT_IF ? NULL : value->site;
  }
}

void bind_uniform(struct nest *nest, struct code *code, struct statements *out) {
  const struct values values = nest->kernel->program.stages[0].items[0].values;
  bind_values(nest, values, out);
  nest->on_host = true;
  bool *is_fixed = NEW(nest->arena, bool, count_ids(nest->kernel->program.values)); // a formula of constants and sizes
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    is_fixed[value->id] = value->kind == VALUE_CONSTANT || value->kind == VALUE_SIZE || value->kind == VALUE_OPERATION;
    for (int a = 0; a < value->arg_count; a++)
      is_fixed[value->id] &= is_fixed[value->args[a]->id];
    if (value->in_launcher || is_fixed[value->id])
      bind_values(nest, (struct values){&values.items[n], 1, 1}, &code->launcher);
  }
  nest->on_host = false;
}

void bind_cpu_start(struct nest *nest, struct code *code) {
  FOR_EACH_AXIS (axis) {
    add_let(nest, &code->body, FORM(INDEX), nest->cells[axis], FORM(TILE_PART, nest->cells[axis]->variable->name));
  }
  bind_uniform(nest, code, &code->body);
}

const struct expression *bin_of(struct nest *nest, const struct value *store) {
  const struct location kept = find_argument(&nest->kernel->interface, store->field)->location;
  const struct expression *indices[AXIS_COUNT];
  FOR_EACH_AXIS (axis) {
    indices[axis] = kept.on[axis] == '-'
                        ? FORM(INTEGER, 0)
                        : make_plus(nest->arena, nest->index[axis], -nest->kernel->growth[axis][SIDE_LOW]);
  }
  return same_location(kept, NOWHERE) ? NULL
                                      : FORM(BIN, member_of(nest, store), make_list(nest->arena, indices, AXIS_COUNT));
}

void bind_total(struct nest *nest, const struct value *store, const struct expression *owns, struct statements *out) {
  const struct expression *bin = bin_of(nest, store);
  if (bin) {
    add_call(nest, out,
             FORM(ADD_TO_BIN, member_of(nest, store), guard_of(nest, store, owns), bin, use_of(nest, store->args[0])));
    return;
  }
  const struct expression *total = variable_of(nest, store);
  add_let(nest, &nest->totals, FORM(TOTAL, total_name(store->total)), total, NULL);
  add_call(
      nest, out,
      FORM(ADD_TO_TOTAL, total, member_of(nest, store), guard_of(nest, store, owns), use_of(nest, store->args[0])));
  add_call(nest, &nest->endings, FORM(HAND_IN, total, member_of(nest, store)));
}
