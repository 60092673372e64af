// Decides which values get a statement, and what they are called. The author's names come first. A temporary is named
// after the nearest named value that uses it, never by a number from the graph. Of two that want one name, that which
// the script made first gets it. So an edit renames little.
#include "kernel/identifiers.h"
#include "lower/passes.h"

#include <stdlib.h>

enum {
  LONGEST_EXPRESSION = 12, // operations in one statement
  MOST_FIELDS = 64,
};

struct namer {
  struct arena *arena;
  const struct plan *plan;
  struct map taken;   // for each name, how many have asked for it
  struct map holders; // for each name of a local, the value that has it

  // The first fields of the interface; and by id, a bit for each that a value depends on.
  const char *fields[MOST_FIELDS];
  uint64_t *reads;
};

static const char *claim(struct namer *namer, const char *wish) {
  const char *stem = local_identifier(namer->arena, wish);
  for (const char *name = stem;;) {
    void **slot = map_at_name(&namer->taken, name);
    if (!*slot) {
      *slot = NEW(namer->arena, int, 1);
      return name;
    }
    int *requests = map_find_name(&namer->taken, stem);
    name = arena_printf(namer->arena, "%s%s%d", stem, ends_with(stem, "_") ? "" : "_", ++*requests + 1);
  }
}

static void find_reads(struct namer *namer, const struct interface *interface, struct values values, int value_count) {
  namer->reads = NEW(namer->arena, uint64_t, value_count);
  for (int n = 0; n < values.count; n++) {
    const struct value *value = values.items[n];
    const struct argument *argument = value->field ? find_argument(interface, value->field) : NULL;
    const ptrdiff_t place = argument ? argument - interface->arguments.items : MOST_FIELDS;
    if (place < MOST_FIELDS) {
      namer->fields[place] = argument->name;
      namer->reads[value->id] = UINT64_C(1) << place;
    }
    for (int a = 0; a < value->arg_count; a++)
      namer->reads[value->id] |= namer->reads[value->args[a]->id];
  }
}

// A field that sets a value apart from its namesake is a steadier suffix than a number.
static const char *claim_for(struct namer *namer, const struct value *value, const char *wish) {
  const struct value **holder = (const struct value **)map_at_name(&namer->holders, wish);
  *holder = *holder ? *holder : value;
  const uint64_t own = namer->reads[value->id] & ~namer->reads[(*holder)->id];
  for (int place = 0; place < MOST_FIELDS; place++)
    if (own >> place & 1)
      return claim(namer, arena_printf(namer->arena, "%s_%s", wish, namer->fields[place]));
  return claim(namer, wish);
}

// q_m1 is one level down, q_ip2 two columns along x, and q_top1 the level below the top one.
const char *at_offset(struct arena *arena, const struct plan *plan, const char *name, struct offset offset) {
  static const char *const prefixes[] = {"i", "j", ""};
  if (offset.anchor) {
    const int level = offset.by[AXIS_Z];
    const enum side side = offset.anchor == ANCHOR_BOTTOM ? SIDE_LOW : SIDE_HIGH;
    name = (side == SIDE_LOW ? level == 0 : level >= -1)
               ? arena_printf(arena, "%s_%s", name, wall_name(&plan->graph, AXIS_Z, side))
               : arena_printf(arena, side == SIDE_LOW ? "%s_at_%d" : "%s_at_nz_m%d", name, abs(level));
    offset.by[AXIS_Z] = 0;
  }
  FOR_EACH_AXIS (axis) {
    const int by = offset.by[axis];
    name = by ? arena_printf(arena, "%s_%s%c%d", name, prefixes[axis], by < 0 ? 'm' : 'p', abs(by)) : name;
  }
  return name;
}

static void mark_statement(struct value *value) { value->is_statement |= !value->is_trivial; }

// A constant goes by its own name, or by none. In `sum = sum + term`, only the last value needs the name.
static void tidy_labels(struct values values) {
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (value->kind == VALUE_CONSTANT) {
      value->label = (struct label){value->spelling ? value->spelling->name : NULL, 1};
      value->label_offset = (struct offset){0};
    }
    for (int a = 0; value->kind == VALUE_OPERATION && value->label.text && a < value->arg_count; a++) {
      struct value *arg = value->args[a];
      if (arg->kind == VALUE_OPERATION && arg->uses == 1 && arg->label.text &&
          equal(arg->label.text, value->label.text))
        arg->label.text = NULL;
    }
  }
}

// Such as -q or 2 * q, which are plainer written twice than named.
static bool is_brief(const struct value *value, int size) {
  return size == 1 && (value->op == OP_NEG || (value->op == OP_MUL && value->args[0]->kind == VALUE_CONSTANT));
}

// `size` counts the operations that a value's expression would have.
static void find_statements(struct arena *arena, struct values values, int value_count) {
  int *size = NEW(arena, int, value_count);
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    value->is_statement |= value->kind == VALUE_CONSTANT && value->label.text;
    if (value->kind == VALUE_PUT || value->kind == VALUE_STORE || value->kind == VALUE_EXCHANGE)
      mark_statement(value->args[0]);
    for (int a = 0; (value->kind == VALUE_BLOCK || value->kind == VALUE_CARRY) && a < value->arg_count; a++)
      mark_statement(value->args[a]);
  }
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (value->is_trivial)
      continue;
    size[value->id] = !value->is_test;
    for (int a = 0; a < value->arg_count; a++)
      size[value->id] += value->args[a]->is_statement ? 0 : max_int(size[value->args[a]->id], value->is_test);
    value->is_statement |= value->kind != VALUE_OPERATION || value->label.text || value->role ||
                           (value->uses > 1 && !is_brief(value, size[value->id])) ||
                           size[value->id] > LONGEST_EXPRESSION;
  }
}

// Some statements have no variable.
static bool wants_name(const struct value *value) {
  return value->is_statement && !value->name && !is_alias(value) && value->kind != VALUE_BLOCK &&
         value->kind != VALUE_CARRY && value->kind != VALUE_KEEP && value->kind != VALUE_FILL;
}

static bool is_taken(const struct namer *namer, const char *name) {
  return map_find_name(&namer->taken, local_identifier(namer->arena, name));
}

// A state, and its next value, usually have the name of the field that they start from.
static const char *unused_variant(const struct namer *namer, const struct value *value, const char *name) {
  if (!is_taken(namer, name))
    return name;
  if (value->kind == VALUE_STATE)
    return arena_printf(namer->arena, "%s_state", name);
  for (int m = 0; value->within && m < value->within->member_count; m++)
    if (value->within->members[m].next == value)
      return arena_printf(namer->arena, "next_%s", name);
  return name;
}

// A window has all its planes under one name. The state of a swept scan is what the level before left.
static const char *labelled_name(struct namer *namer, const struct value *value) {
  struct offset offset = value->label_offset;
  const enum axis serial = serial_axis(namer->plan);
  if (serial != AXIS_COUNT && has_patches(namer->plan) && has_window(namer->plan, value))
    offset.by[serial] -= value->lead;
  const char *name = at_offset(namer->arena, namer->plan, value->label.text, offset);
  const bool is_swept = value->kind == VALUE_STATE && value->block->kind == BLOCK_SWEPT_SCAN;
  return unused_variant(namer, value, is_swept ? arena_printf(namer->arena, "%s_before", name) : name);
}

static bool wants_label(const struct value *value) {
  return wants_name(value) && value->label.text && value->kind != VALUE_COLUMN;
}

// Gives each label of those ranks to the first value that has it.
static void name_labelled(struct namer *namer, struct values by_birth, int least_rank, int end_rank) {
  for (int n = 0; n < by_birth.count; n++) {
    struct value *value = by_birth.items[n];
    if (wants_label(value) && value->label.rank >= least_rank && value->label.rank < end_rank &&
        (value->kind == VALUE_CONSTANT || !is_taken(namer, labelled_name(namer, value))))
      value->name = claim_for(namer, value, labelled_name(namer, value));
  }
}

static void name_after(struct namer *namer, struct value *value, const char *format, const char *name) {
  if (!value->is_trivial && !value->name && !is_alias(value))
    value->name = claim(namer, is_taken(namer, name) ? arena_printf(namer->arena, format, name) : name);
}

static void name_results(struct namer *namer, struct values values) {
  for (int n = 0; n < values.count; n++) {
    const struct value *store = values.items[n];
    if (store->kind == VALUE_STORE && store->args[0]->kind != VALUE_COLUMN)
      name_after(namer, (is_staged_store(store) ? store->args[0] : store)->args[0], "new_%s",
                 name_at_index(namer->arena, store->field, store->copy));
  }
}

static void name_member(struct namer *namer, const struct member *member) {
  const char *stem = member->state && member->state->label.text ? member->state->label.text : "state";
  if (member->state && member->state->kind == VALUE_COLUMN) {
    member->next->label.text = arena_printf(namer->arena, "next_%s", stem);
    return;
  }
  if (member->state && member->state->uses && !member->state->name)
    member->state->name = claim(namer, member->state->label.text ? labelled_name(namer, member->state) : stem);
  if (member->initial)
    name_after(namer, member->initial, "initial_%s", stem);
  if (member->result && member->result->uses)
    name_after(namer, member->result, "%s_result", stem);
}

static void name_blocks(struct namer *namer, struct values values) {
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (value->kind == VALUE_BLOCK && value->block->kind != BLOCK_SCAN)
      value->name = claim(namer, "turn");
    if (value->kind != VALUE_CARRY && (value->kind != VALUE_BLOCK || is_effect(value)))
      continue;
    for (int m = 0; m < value->block->member_count; m++) {
      const struct member *member = &value->block->members[m];
      name_member(namer, member);
      struct value *next = value->kind == VALUE_CARRY ? value->args[m] : member->next;
      if (next->kind != VALUE_COLUMN && member->state && member->state->label.text)
        name_after(namer, next, "next_%s", member->state->label.text);
    }
  }
}

// By id: the nearest named value, or the store, that uses each; of several, the first that the script made.
static const struct value **find_users(struct arena *arena, struct values values, int value_count) {
  const struct value **user = NEW(arena, const struct value *, value_count);
  for (int n = values.count - 1; n >= 0; n--) {
    const struct value *value = values.items[n];
    const struct value *own =
        value->kind == VALUE_BLOCK && value->block->members[0].state->name        ? value->block->members[0].state
        : value->kind == VALUE_STORE || (value->name && value->kind != VALUE_GET) ? value
                                                                                  : user[value->id];
    for (int a = 0; own && a < value->arg_count; a++)
      if (!user[value->args[a]->id] || user[value->args[a]->id]->kind == VALUE_STATE ||
          own->birth <= user[value->args[a]->id]->birth)
        user[value->args[a]->id] = own;
  }
  return user;
}

static const char *name_of_user(const struct value *user) {
  return user->kind == VALUE_STORE ? user->field : user->name;
}

// The library's locals, and those of a helper's later calls, go after the name of what they serve.
static void name_qualified(struct namer *namer, struct values values, struct values by_birth, int value_count) {
  const struct value **users = find_users(namer->arena, values, value_count);
  for (int n = 0; n < by_birth.count; n++) {
    struct value *value = by_birth.items[n];
    if (!wants_label(value))
      continue;
    const struct value *user = users[value->id];
    struct offset offset = value->label_offset;
    FOR_EACH_AXIS (axis) {
      offset.by[axis] -= user && user->label_offset.anchor == offset.anchor ? user->label_offset.by[axis] : 0;
    }
    const bool is_qualified = user && value->label.rank > 0 && !starts_with(name_of_user(user), value->label.text);
    value->name = claim_for(namer, value,
                            is_qualified ? arena_printf(namer->arena, "%s_%s", name_of_user(user),
                                                        at_offset(namer->arena, namer->plan, value->label.text, offset))
                                         : labelled_name(namer, value));
  }
}

// A buffer, or a neighbour from it, is named after the value that it holds.
static const char *name_from_buffer(struct arena *arena, const struct plan *plan, const struct value *value,
                                    const char *user) {
  const struct value *buffer = value->kind == VALUE_GET ? value->args[0] : value;
  if (buffer->kind == VALUE_COLUMN)
    return arena_printf(arena, "%s_column", buffer->label.text ? buffer->label.text : user);
  if (buffer->kind == VALUE_FETCH)
    return arena_printf(arena, "%s_tile",
                        at_offset(arena, plan, name_at_index(arena, buffer->field, buffer->copy), buffer->offset));
  const struct value *held = resolved(buffer->args[0]);
  held = held->kind == VALUE_NEIGHBOUR ? held->args[0] : held;
  const char *stem = held->name ? held->name : user;
  return value != buffer ? at_offset(arena, plan, stem, value->offset)
                         : arena_printf(arena, buffer->kind == VALUE_EXCHANGE ? "%s_shared" : "%s_tile", stem);
}

// Buffers come last, as they need the names of what they hold.
static void name_the_rest(struct namer *namer, struct values values, struct values by_birth, int value_count) {
  const struct value **users = find_users(namer->arena, values, value_count);
  for (int n = 0; n < 2 * by_birth.count; n++) {
    struct value *value = by_birth.items[n % by_birth.count];
    const bool is_buffered =
        is_buffer(value) || value->kind == VALUE_GET || value->kind == VALUE_EXCHANGE || value->kind == VALUE_COLUMN;
    if (!wants_name(value) || is_buffered != (n >= by_birth.count))
      continue;
    const char *user = users[value->id] ? name_of_user(users[value->id]) : "next";
    const char *role = value->role ? value->role : value->is_test ? "test" : value->uses > 1 ? "term" : "part";
    value->name =
        claim(namer, is_buffered ? name_from_buffer(namer->arena, namer->plan, value, user)
                     : value->op == OP_KEY || value->op == OP_ANSWER ? "key"
                                                                     : arena_printf(namer->arena, "%s_%s", user, role));
  }
}

static int compare_births(const void *a, const void *b) {
  const struct value *first = *(struct value *const *)a, *second = *(struct value *const *)b;
  return first->birth != second->birth ? first->birth - second->birth : first->id - second->id;
}

void name_values(struct arena *arena, const struct interface *interface, const struct plan *plan,
                 struct program *program) {
  const struct values values = program->values;
  struct namer namer = {.arena = arena, .plan = plan, .taken.arena = arena, .holders.arena = arena};
  const int value_count = count_ids(values);
  tidy_labels(values);
  find_reads(&namer, interface, values, value_count);
  find_statements(arena, values, value_count);
  struct values by_birth = values;
  by_birth.items = arena_copy(arena, values.items, (size_t)values.count * sizeof(struct value *));
  qsort(by_birth.items, (size_t)values.count, sizeof(struct value *), compare_births);

  name_labelled(&namer, by_birth, 0, 1);
  name_labelled(&namer, by_birth, 1, OPERATOR_RANK);
  name_results(&namer, values);
  name_labelled(&namer, by_birth, OPERATOR_RANK, LIBRARY_RANK);
  name_blocks(&namer, values);
  name_labelled(&namer, by_birth, LAST_RANK, LAST_RANK + 1);
  name_qualified(&namer, values, by_birth, value_count);
  for (int n = 0; n < values.count; n++) {
    struct value *store = values.items[n];
    if (store->kind == VALUE_STORE)
      store->name = claim(&namer, arena_printf(arena, store->total ? "%s_total" : "%s_line",
                                               name_at_index(arena, store->field, store->copy)));
  }
  name_the_rest(&namer, values, by_birth, value_count);
}
