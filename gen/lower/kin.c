// Names what surrounds the state of a scan or a loop: its initial value, its next value and its result. Each of them
// wishes for the state's own name, so that one variable serves where it can, as in `sum = sum + term`.
#include "lower/naming.h"

static void add_kin(struct namer *namer, const struct value *value, struct value *head, const char *format) {
  const bool is_namesake = value && value->label.text && head->label.text && equal(value->label.text, head->label.text);
  if (value && value != head && !namer->kin[value->id].head && (is_namesake || !is_firm(value->label)) &&
      !is_load(value) && value->kind != VALUE_COLUMN && (value->kind != VALUE_STATE || is_swept_state(value)))
    namer->kin[value->id] = (struct kin){head, format};
}

// In a sweep the script's state is a choice between the initial value and what the level before left.
void find_kin(struct namer *namer) {
  for (int n = 0; n < namer->values.count; n++) {
    struct value *value = namer->values.items[n];
    if (is_state(value) && value->kind != VALUE_STATE && value->args[2]->block->members->next != value)
      add_kin(namer, value->args[2], value, "%s_before");
    if (value->kind != VALUE_CARRY && (value->kind != VALUE_BLOCK || is_effect(value)))
      continue;
    for (int m = 0; m < value->block->member_count; m++) {
      const struct member *member = &value->block->members[m];
      if (!member->state || member->state->kind == VALUE_COLUMN)
        continue;
      struct value *head = namer->kin[member->state->id].head ? namer->kin[member->state->id].head : member->state;
      add_kin(namer, value->kind == VALUE_CARRY ? value->args[m] : member->next, head, "next_%s");
      add_kin(namer, member->initial, head, "initial_%s");
      add_kin(namer, member->result, head, "final_%s");
    }
  }
}

// A state that has no name of its own, such as one of `...`, is called after its result.
void label_states(struct namer *namer) {
  for (int n = 0; n < namer->values.count; n++) {
    const struct value *value = namer->values.items[n];
    const struct block *block = is_swept_result(value) ? value->args[1]->block : value->block;
    struct value *state =
        is_swept_result(value) || value->kind == VALUE_RESULT ? block->members[value->member].state : NULL;
    const struct value *result = value->is_trivial && state ? value->args[0] : value;
    if (!state || (state->label.text && state->label.rank < LAST_RANK))
      continue;
    const char *name = result->name ? result->name : result->label.rank < LAST_RANK ? result->label.text : NULL;
    struct value *head = namer->kin[state->id].head ? namer->kin[state->id].head : state;
    if (name && !is_variable(head->label))
      head->label = (struct label){arena_printf(namer->arena, "%s_so_far", name), .rank = OPERATOR_RANK};
  }
  for (int n = 0; n < namer->values.count; n++) {
    struct value *value = namer->values.items[n];
    if (is_state(value) && !value->label.text && !namer->kin[value->id].head)
      value->label = (struct label){"state", .rank = LAST_RANK};
    if (value->kind == VALUE_COLUMN && value->block && value->label.text)
      for (int m = 0; m < value->block->member_count; m++)
        if (value->block->members[m].state == value)
          value->block->members[m].next->label.text = arena_printf(namer->arena, "next_%s", value->label.text);
  }
}

void name_kin(struct namer *namer) {
  for (int n = 0; n < namer->values.count; n++) {
    struct value *value = namer->values.items[n];
    const struct kin kin = namer->kin[value->id];
    if (value->kind == VALUE_BLOCK && value->block->kind != BLOCK_SCAN)
      claim(namer, value, "turn");
    if (!kin.head || !kin.head->name || !wants_name(value))
      continue;
    follow(namer, value, kin.head);
    claim(namer, value, arena_printf(namer->arena, kin.format, kin.head->name));
  }
}
