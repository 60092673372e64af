// The part of the lowering for a thread that takes a whole column through its scans and loops.
//
// A scan is no loop of its own. Its step lies among the other values of a pass, and its states are variables that each
// level leaves to the next. The end of a scanned value is one more such state. A loop over whole columns has two
// columns in scratch for each state with levels, and swaps them after each turn.
#include "lower/lowering.h"

static const struct node *group_of(const struct lowering *lowering, const struct node *node) {
  return is_group(node) ? node : node->op == OP_RESULT ? node->args[0] : lowering->groups[node->id];
}

static bool is_recalled(const struct plan *plan, const struct node *node, struct point at) {
  const enum storage storage = plan->storage[node->id];
  return !at.offset.anchor &&
         (storage == STORAGE_STAGED || (storage == STORAGE_KEPT && plan->home[node->id] < at.stage));
}

bool is_streamed(const struct lowering *lowering, const struct node *node, struct point at) {
  const struct plan *plan = lowering->plan;
  const struct node *group = group_of(lowering, node);
  return streams(plan) && (is_recalled(plan, node, at) || (group && group->needs_column) ||
                           (node->op == OP_END && plan->home[node->id]));
}

// The point of a node's own level, in the column that `at` is in.
static struct point in_pass(struct point at, int stage) {
  return (struct point){.offset.by = {at.offset.by[AXIS_X], at.offset.by[AXIS_Y], 0}, .stage = stage};
}

static struct value *add_column(struct lowering *lowering, struct label label) {
  return add_value(lowering, (struct value){.kind = VALUE_COLUMN, .member = lowering->columns++, .label = label});
}

static void add_keep(struct lowering *lowering, struct value *column, struct value *value, int stage) {
  add_value(lowering, (struct value){.kind = VALUE_KEEP,
                                     .rank = RANK_SLOT,
                                     .varies = ALL_AXES,
                                     .stage = stage,
                                     .site = value->site,
                                     .arg_count = 2,
                                     .args = (struct value *[]){value, column}});
}

struct value *add_kept(struct lowering *lowering, struct value *value, int stage) {
  struct value *column = add_column(lowering, value->label);
  add_keep(lowering, column, value, stage);
  return column;
}

static struct value *add_recall(struct lowering *lowering, const struct node *node, struct value *column,
                                struct point at) {
  return add_value(lowering, (struct value){.kind = VALUE_RECALL,
                                            .rank = RANK_SLOT,
                                            .is_test = is_test(node),
                                            .varies = ALL_AXES,
                                            .stage = at.stage,
                                            .arg_count = 1,
                                            .args = &column,
                                            .offset.by[AXIS_Z] = at.offset.by[AXIS_Z],
                                            .label = column->label,
                                            .label_offset = at.offset});
}

static struct value *build_recall(struct lowering *lowering, const struct node *node, struct point at) {
  const struct point home = in_pass(at, lowering->plan->home[node->id]);
  struct value **column = (struct value **)entry_for(&lowering->buffers, node, home);
  if (!*column && lowering->plan->storage[node->id] == STORAGE_STAGED) {
    *column = add_column(
        lowering, (struct label){name_at_index(lowering->arena, node->input->name, node->member), .rank = LOAD_RANK});
    add_value(lowering, (struct value){.kind = VALUE_FILL,
                                       .rank = RANK_SLOT,
                                       .field = node->input->name,
                                       .copy = node->member,
                                       .offset = home.offset,
                                       .arg_count = 1,
                                       .args = column});
  }
  struct value *own = *column ? NULL : read_node(lowering, node, home);
  if (own)
    *column = add_kept(lowering, own, home.stage);
  return *column ? add_recall(lowering, node, *column, at) : NULL;
}

static struct value *add_state(struct lowering *lowering, struct block *block, int member, int stage,
                               struct label label) {
  return block->members[member].state = add_value(lowering, (struct value){.kind = VALUE_STATE,
                                                                           .rank = RANK_SLOT,
                                                                           .varies = ALL_AXES,
                                                                           .stage = stage,
                                                                           .block = block,
                                                                           .member = member,
                                                                           .label = label});
}

static struct value *add_carry(struct lowering *lowering, struct block *block, int stage) {
  struct value **nexts = NEW(lowering->scratch, struct value *, block->member_count);
  for (int n = 0; n < block->member_count; n++)
    nexts[n] = block->members[n].next;
  return add_value(lowering, (struct value){.kind = VALUE_CARRY,
                                            .rank = RANK_SLOT,
                                            .varies = ALL_AXES,
                                            .stage = stage,
                                            .block = block,
                                            .arg_count = block->member_count,
                                            .args = nexts});
}

// The value, once its states have been carried on.
static struct value *add_result(struct lowering *lowering, struct value *value, struct value *carry, int member,
                                int stage) {
  return add_value(lowering, (struct value){.kind = VALUE_COPY,
                                            .member = member,
                                            .stage = stage,
                                            .arg_count = 2,
                                            .args = (struct value *[]){value, carry}});
}

// It has a statement, so that nothing reads the state after that has been carried on.
static struct value *add_choice(struct lowering *lowering, struct value *test, struct value *value,
                                struct value *state) {
  struct value *choice = add_operation(lowering, OP_WHERE, test, value, state);
  choice->is_statement = true;
  return choice;
}

static struct value *build_end(struct lowering *lowering, const struct node *node, struct point at) {
  const struct point home = in_pass(at, lowering->plan->home[node->id]);
  struct value *passing = read_node(lowering, node->args[0], home);
  if (!passing)
    return NULL;
  struct block *block = NEW(lowering->arena, struct block, 1);
  *block =
      (struct block){.kind = BLOCK_SWEPT_SCAN, .members = NEW(lowering->arena, struct member, 1), .member_count = 1};
  struct value *state = add_state(lowering, block, 0, home.stage, node->label);
  block->members[0].next = add_choice(lowering, test_end(lowering, node->args[0], node->side, home), passing, state);
  block->members[0].next->is_test = state->is_test = is_test(node);
  struct value *result = add_result(lowering, state, add_carry(lowering, block, home.stage), 0, home.stage + 1);
  result->is_test = is_test(node);
  return result;
}

static struct value *build_scanned(struct lowering *lowering, const struct node *node, struct point at) {
  const struct node *scan = group_of(lowering, node);
  struct block *block = block_of(lowering, scan, at);
  if (node->op != OP_SCAN) {
    struct value *operand = read_node(lowering, node->args[0], at);
    if (!operand || node->op == OP_RESULT)
      return operand ? add_result(lowering, operand->args[node->member], operand, node->member, at.stage) : NULL;
    struct value *state = add_state(lowering, block, node->member, at.stage, node->label);
    return add_choice(lowering, test_end(lowering, node, scan->side, at), operand, state);
  }
  const int waiting = lowering->pending.count;
  for (int n = 0; n < block->member_count; n++)
    block->members[n].next = read_node(lowering, next_state(scan, n), at);
  return lowering->pending.count > waiting ? NULL : add_carry(lowering, block, at.stage);
}

static struct block *open_loop(struct lowering *lowering, const struct node *loop) {
  struct block *block = block_of(lowering, loop, (struct point){0});
  for (int n = 0; n < block->member_count && !block->members[n].state; n++) {
    const struct node *state = loop->args[n];
    if (state->location.on[AXIS_Z] == '-')
      add_state(lowering, block, n, stage_of(lowering->plan, loop, STAGE_OPEN), state->label);
    else
      block->members[n].state = add_column(lowering, state->label);
  }
  return block;
}

// Gives what ends each turn.
static struct value *build_loop(struct lowering *lowering, const struct node *loop) {
  const struct plan *plan = lowering->plan;
  struct block *block = open_loop(lowering, loop);
  const int waiting = lowering->pending.count, before = plan->home[loop->id];
  struct value **operands = NEW(lowering->scratch, struct value *, block->member_count + 1);
  for (int n = 0; n < block->member_count; n++) {
    operands[n] = read_node(lowering, loop->args[n]->args[0], (struct point){.stage = before});
    block->members[n].next =
        read_node(lowering, next_state(loop, n), (struct point){.stage = plan->home[loop->args[n]->id]});
  }
  operands[block->member_count] = read_node(lowering, loop_count(loop), (struct point){0});
  if (lowering->pending.count > waiting)
    return NULL;
  separate_states(lowering, block);
  for (int n = 0; n < block->member_count; n++) {
    struct member *member = &block->members[n];
    if (member->state->kind != VALUE_COLUMN)
      continue;
    add_keep(lowering, member->state, operands[n], before);
    operands[n] = member->state;
    member->next = add_kept(lowering, member->next, plan->home[loop->args[n]->id]);
    member->state->block = member->next->block = block;
  }
  add_value(lowering, (struct value){.kind = VALUE_BLOCK,
                                     .rank = RANK_SLOT,
                                     .stage = stage_of(plan, loop, STAGE_OPEN),
                                     .block = block,
                                     .arg_count = block->member_count + 1,
                                     .args = operands});
  return add_carry(lowering, block, stage_of(plan, loop, STAGE_CLOSE));
}

static struct value *build_looped(struct lowering *lowering, const struct node *node, struct point at) {
  const struct node *loop = group_of(lowering, node);
  if (node == loop)
    return build_loop(lowering, loop);
  struct value *state = open_loop(lowering, loop)->members[node->member].state;
  struct value *end = node->op == OP_RESULT ? read_node(lowering, loop, (struct point){0}) : NULL;
  if (node->op == OP_RESULT && !end)
    return NULL;
  if (state->kind != VALUE_COLUMN)
    return end ? add_result(lowering, state, end, node->member, 0) : state;
  return add_recall(lowering, node, state, at);
}

struct value *build_streamed(struct lowering *lowering, const struct node *node, struct point at) {
  if (is_recalled(lowering->plan, node, at))
    return build_recall(lowering, node, at);
  if (node->op == OP_END)
    return build_end(lowering, node, at);
  return (group_of(lowering, node)->op == OP_SCAN ? build_scanned : build_looped)(lowering, node, at);
}
