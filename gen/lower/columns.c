// The part of the lowering that makes collectives, scans and loops. A scan or a loop that is read at several offsets
// becomes a block for each.
#include "lower/lowering.h"

struct value *build_collective(struct lowering *lowering, const struct node *node, struct point at) {
  struct value *args[4];
  const int waiting = lowering->pending.count;
  for (int n = 0; n < node->arg_count; n++)
    args[n] = read_node(lowering, node->args[n], at);
  if (lowering->pending.count > waiting)
    return NULL;
  for (int n = 0; n < node->arg_count; n++)
    if (args[n]->rank != RANK_SLOT || args[n]->is_trivial)
      args[n] = add_own_copy(lowering, args[n], RANK_SLOT);
  return add_value(lowering, (struct value){.kind = VALUE_COLLECTIVE,
                                            .rank = node->op == OP_REDUCE ? RANK_COLUMN : RANK_SLOT,
                                            .op = node->op,
                                            .fold = node->fold,
                                            .start = node->side,
                                            .location = node->args[0]->location,
                                            .arg_count = node->arg_count,
                                            .args = args});
}

struct block *block_of(struct lowering *lowering, const struct node *group, struct point at) {
  struct block **block = (struct block **)entry_for(&lowering->blocks, group, at);
  if (!*block) {
    *block = NEW(lowering->arena, struct block, 1);
    **block =
        (struct block){.kind = !group->needs_column      ? BLOCK_POINT_LOOP
                               : streams(lowering->plan) ? (group->op == OP_SCAN ? BLOCK_SWEPT_SCAN : BLOCK_SWEPT_LOOP)
                               : group->op == OP_SCAN    ? BLOCK_SCAN
                                                         : BLOCK_COLUMN_LOOP,
                       .depth = group->own->depth,
                       .scope = group->own,
                       .is_scanned = group->op == OP_SCAN || is_scanned(group),
                       .start = group->side,
                       .last_turn = group->member,
                       .location = group->location,
                       .members = NEW(lowering->arena, struct member, state_count(group)),
                       .member_count = state_count(group)};
  }
  return *block;
}

struct value *build_state(struct lowering *lowering, const struct node *node, struct point at) {
  struct block *block = block_of(lowering, lowering->groups[node->id], at);
  const bool is_flat = block->kind == BLOCK_COLUMN_LOOP && node->location.on[AXIS_Z] == '-';
  return add_value(lowering, (struct value){.kind = VALUE_STATE,
                                            .rank = is_flat ? RANK_COLUMN : RANK_SLOT,
                                            .within = block,
                                            .block = block,
                                            .member = node->member});
}

struct search {
  const struct block *block;
  struct map seen;
  struct values inside, outside;
};

static void meet(struct search *search, struct value *value) {
  void **seen = map_at(&search->seen, &value->id, sizeof value->id);
  struct values *list = value->within == search->block ? &search->inside : &search->outside;
  if (!*seen)
    PUSH(search->seen.arena, list, value);
  *seen = value;
}

// What a block takes from outside becomes its operands. A loop at a point also varies as its own gathers do.
static struct value *add_block(struct lowering *lowering, struct block *block) {
  struct arena scratch = {0};
  struct search search = {block, {.arena = &scratch}, {0}, {0}};
  if (block->count)
    meet(&search, block->count);
  for (int n = 0; n < block->member_count; n++) {
    meet(&search, block->members[n].initial);
    meet(&search, block->members[n].next);
  }
  for (int n = 0; n < search.inside.count; n++)
    for (int a = 0; a < search.inside.items[n]->arg_count; a++)
      meet(&search, search.inside.items[n]->args[a]);
  struct value made = {
      .kind = VALUE_BLOCK, .block = block, .arg_count = search.outside.count, .args = search.outside.items};
  for (int n = 0; n < search.inside.count && block->kind == BLOCK_POINT_LOOP; n++) {
    const struct value *inside = search.inside.items[n];
    made.varies |= inside->varies;
    made.stage = max_int(made.stage, inside->stage);
    block->gathers_levels |= inside->kind == VALUE_GATHER
                                 ? inside->location.on[AXIS_Z] != '-' && !inside->offset.anchor
                                 : inside->kind == VALUE_BLOCK && inside->block->gathers_levels;
  }
  made.rank = block->gathers_levels ? RANK_SLOT : column_rank(lowering);
  struct value *value = add_value(lowering, made);
  arena_release(&scratch);
  return value;
}

void separate_states(struct lowering *lowering, struct block *block) {
  for (struct member *member = block->members; member < block->members + block->member_count; member++)
    if (member->next->kind == VALUE_STATE && member->next->block == block && member->next != member->state)
      member->next = add_own_copy(lowering, member->next, RANK_UNIFORM);
}

struct value *build_block(struct lowering *lowering, const struct node *node, struct point at) {
  struct block *block = block_of(lowering, node, at);
  const int waiting = lowering->pending.count;
  const struct point start = node->op == OP_SCAN ? end_point(lowering, node, node->side, at) : at;
  for (int n = 0; n < block->member_count; n++)
    block->members[n] = (struct member){.state = read_node(lowering, node->args[n], at),
                                        .initial = read_node(lowering, node->args[n]->args[0], start),
                                        .next = read_node(lowering, next_state(node, n), at)};
  if (node->op == OP_LOOP)
    block->count = read_node(lowering, loop_count(node), at);
  if (lowering->pending.count > waiting)
    return NULL;
  separate_states(lowering, block);
  return add_block(lowering, block);
}

struct value *build_result(struct lowering *lowering, const struct node *node, struct point at) {
  struct value *made = read_node(lowering, node->args[0], at);
  if (!made)
    return NULL;
  struct member *member = &made->block->members[node->member];
  return member->result = add_value(lowering, (struct value){.kind = VALUE_RESULT,
                                                             .rank = is_whole(made) ? member->state->rank : made->rank,
                                                             .block = made->block,
                                                             .member = node->member,
                                                             .arg_count = 1,
                                                             .args = &made});
}
