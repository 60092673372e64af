// Gives each statement's variable a name that no other has. The author's names come first, and those from further out
// in the script before those from its helpers. No name has a number from the graph, so an edit renames little.
//
// A value that does not get the name of its label may still wish for it. reuse.c grants what wishes it can.
#include "lower/naming.h"

#include "kernel/identifiers.h"

#include <stdlib.h>

enum { NUMBERS_WISHED = 4 }; // x_9 would rather be x_2, x_3 or x_4

struct holder *holder_of(const struct namer *namer, const char *name) {
  return map_find_name(&namer->holders, local_identifier(namer->arena, name));
}

static void wish_for(struct namer *namer, struct value *value, const char *name) {
  if (!value->in_launcher && !has_string(value->wishes, name))
    PUSH(namer->arena, &value->wishes, name);
}

void follow(struct namer *namer, struct value *value, const struct value *other) {
  for (int n = 0; n < other->wishes.count && n < NUMBERS_WISHED; n++)
    wish_for(namer, value, other->wishes.items[n]);
  wish_for(namer, value, other->name);
}

// Whether the two are values of one variable of the script's or the library's, or else both have none.
static bool is_same_variable(const struct value *holder, const struct value *value) {
  const struct label_origin *a = holder->label.origin, *b = value->label.origin;
  if (is_state(holder) && !is_state(value) && holder->label.rank == 1)
    return true;
  if (holder->label.rank == LOAD_RANK && holder->label.text)
    return false;
  if (!a || !b || (a->is_key && b->is_key))
    return !a == !b;
  return a->function == b->function && (a->declaration == b->declaration || !a->declaration || !b->declaration);
}

void claim(struct namer *namer, struct value *value, const char *wish) {
  const char *stem = local_identifier(namer->arena, wish), *name = stem;
  struct holder *first = map_find_name(&namer->holders, stem);
  while (map_find_name(&namer->holders, name))
    name = numbered_identifier(namer->arena, stem, ++first->requests + 1);
  for (int number = 1; first && number <= min_int(first->requests, NUMBERS_WISHED); number++) {
    const struct holder *other =
        number == 1 ? first : map_find_name(&namer->holders, numbered_identifier(namer->arena, stem, number));
    if (is_same_variable(other->value, value))
      wish_for(namer, value, other->value->name);
  }
  *map_at_name(&namer->holders, name) = arena_copy(namer->arena, &(struct holder){value, 0}, sizeof(struct holder));
  value->name = name;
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

// A window has all its planes under one name.
static const char *full_name(const struct namer *namer, const struct value *value) {
  struct offset offset = value->label_offset;
  const enum axis serial = serial_axis(namer->plan);
  if (value->lead && has_patches(namer->plan) && has_window(namer->plan, value))
    offset.by[serial] -= value->lead;
  return at_offset(namer->arena, namer->plan, value->label.text, offset);
}

// A local of the library's lies wherever its operator's result does, so its name need not say where.
const char *labelled_name(const struct namer *namer, const struct value *value) {
  return value->label.rank >= LIBRARY_RANK && !value->is_array ? value->label.text : full_name(namer, value);
}

static bool wants_label(const struct namer *namer, const struct value *value) {
  return wants_name(value) && value->label.text && value->kind != VALUE_COLUMN && !namer->kin[value->id].head;
}

// Gives each label of those ranks to the first value that has it.
static void name_labelled(struct namer *namer, int least_rank, int last_rank) {
  for (int n = 0; n < namer->by_precedence.count; n++) {
    struct value *value = namer->by_precedence.items[n];
    if (wants_label(namer, value) && value->label.rank >= least_rank && value->label.rank <= last_rank &&
        !holder_of(namer, labelled_name(namer, value)))
      claim(namer, value, labelled_name(namer, value));
  }
}

// A constant gives way to a variable, as the 0 that a sum starts from does. Then it is written as a number.
static void name_constants(struct namer *namer) {
  for (int n = 0; n < namer->values.count; n++) {
    struct value *value = namer->values.items[n];
    if (value->kind != VALUE_CONSTANT)
      continue;
    const char *name = value->spelling ? value->spelling->name : NULL;
    const struct holder *holder = name ? holder_of(namer, name) : NULL;
    value->is_statement = name && (!holder || holder->value->kind == VALUE_CONSTANT);
    if (value->is_statement)
      claim(namer, value, name);
    value->label = (struct label){value->name, .rank = 1};
  }
}

static void name_results(struct namer *namer) {
  for (int n = 0; n < namer->values.count; n++) {
    const struct value *store = namer->values.items[n];
    if (store->kind != VALUE_STORE || store->args[0]->kind == VALUE_COLUMN)
      continue;
    struct value *result = stored_by(store);
    const char *name = name_at_index(namer->arena, store->field, store->copy);
    if (wants_name(result) && result->kind != VALUE_STATE && !is_load(result))
      claim(namer, result, holder_of(namer, name) ? arena_printf(namer->arena, "new_%s", name) : name);
  }
}

// The first of one list that differs from the other's, or NULL.
static const char *first_difference(struct strings own, struct strings other) {
  for (int n = 0; n < own.count; n++)
    if (own.items[n] && *own.items[n] && (n >= other.count || !other.items[n] || !equal(own.items[n], other.items[n])))
      return own.items[n];
  return NULL;
}

// The first argument that differs between two calls. An argument without a name may be that one, so it ends the search.
static const char *different_argument(struct strings own, struct strings other) {
  for (int n = 0; n < min_int(own.count, other.count) && own.items[n] && other.items[n]; n++)
    if (!equal(own.items[n], other.items[n]))
      return own.items[n];
  return NULL;
}

// The one word in which a name differs from another, as ice does in cell_ice_q and cell_water_q; or else NULL.
static const char *different_word(struct arena *arena, const char *own, const char *other) {
  const char *same = first_words(arena, own, other);
  const size_t start = same ? strlen(same) : 0;
  if (!same || !own[start] || !other[start])
    return NULL;
  const size_t length = strcspn(own += start + 1, "_");
  other += start + 1;
  return equal(own + length, other + strcspn(other, "_")) ? arena_string(arena, own, length) : NULL;
}

// The local, and not the load, keeps the name that they share.
static const char *name_of_displaced_load(const struct namer *namer, const struct value *load) {
  const struct label label = load->label;
  const char *name = labelled_name(namer, load), *offset = name + strlen(label.text);
  if (holder_of(namer, name)->value->label.rank == LOAD_RANK && holder_of(namer, name)->value->label.text)
    return name;
  return label.origin && !equal(label.origin->text, label.text)
             ? arena_printf(namer->arena, "%s%s", label.origin->text, offset)
             : arena_printf(namer->arena, "%s_in%s", label.text, offset);
}

// Another value has the name. This one is set apart by its function, its place, an argument, or what it is for.
static const char *qualified_name(struct namer *namer, struct value *value, const struct value **users) {
  struct arena *arena = namer->arena;
  const char *name = labelled_name(namer, value);
  const struct label_origin *origin = value->label.origin;
  const struct value *holder = holder_of(namer, name)->value;
  if (is_same_variable(holder, value))
    follow(namer, value, holder);
  const struct label_origin *other = holder->label.origin;
  if (origin && origin->function && (!other || other->function != origin->function) &&
      value->label.rank != FUNCTION_RANK)
    name = arena_printf(arena, "%s_%s", origin->function, name);
  else if (memcmp(&value->label_offset, &holder->label_offset, sizeof value->label_offset) != 0)
    name = full_name(namer, value);
  if (!holder_of(namer, name))
    return name;
  holder = holder_of(namer, name)->value;
  other = holder->label.origin;
  const struct value *user = users[value->id], *other_user = users[holder->id];
  const char *word = origin && other ? different_argument(origin->arguments, other->arguments) : NULL;
  word = word || !origin || !other ? word : first_difference(origin->keys, other->keys);
  if (!word && user && other_user && is_variable(value->label) && is_variable(user->label) &&
      is_variable(other_user->label))
    word = different_word(arena, user->label.text, other_user->label.text);
  if (word && !has_part(name, word) && value->label.rank != PARAMETER_RANK)
    return arena_printf(arena, "%s_%s", name, word);
  if (!user || value->label.rank < OPERATOR_RANK || has_part(name_of_user(user), value->label.text))
    return name;
  // interp_diff would read as the result of both operators.
  const bool is_for_operator =
      user->label.text && (user->label.rank == OPERATOR_RANK || user->label.rank == POINTWISE_RANK);
  return is_for_operator && value->label.rank == OPERATOR_RANK
             ? arena_printf(arena, "%s_for_%s", name, name_of_user(user))
             : arena_printf(arena, "%s_%s", name_of_user(user), name);
}

static void name_namesakes(struct namer *namer) {
  const struct value **users = find_users(namer->scratch, namer->values);
  for (int n = 0; n < namer->by_precedence.count; n++) {
    struct value *value = namer->by_precedence.items[n];
    if (!wants_label(namer, value) || (value->label.rank == LAST_RANK && !is_state(value)))
      continue;
    const char *name = labelled_name(namer, value);
    if (holder_of(namer, name))
      name =
          value->label.rank == LOAD_RANK ? name_of_displaced_load(namer, value) : qualified_name(namer, value, users);
    claim(namer, value, name);
  }
}

static int compare_precedence(const void *a, const void *b) {
  const struct value *first = *(struct value *const *)a, *second = *(struct value *const *)b;
  const int ranks[] = {first->label.text ? first->label.rank : LAST_RANK,
                       second->label.text ? second->label.rank : LAST_RANK};
  return ranks[0] != ranks[1]            ? ranks[0] - ranks[1]
         : first->birth != second->birth ? first->birth - second->birth
                                         : first->id - second->id;
}

void name_values(struct arena *arena, const struct plan *plan, struct values values) {
  struct arena scratch = {0};
  struct namer namer = {
      arena, &scratch, plan, values, values, {.arena = &scratch}, NEW(&scratch, struct kin, count_ids(values))};
  namer.by_precedence.items = arena_copy(&scratch, values.items, (size_t)values.count * sizeof(struct value *));
  qsort(namer.by_precedence.items, (size_t)values.count, sizeof(struct value *), compare_precedence);
  find_kin(&namer);
  name_labelled(&namer, 1, DEEPEST_LOCAL);
  name_constants(&namer);
  name_labelled(&namer, LOAD_RANK, LOAD_RANK);
  name_results(&namer);
  label_states(&namer);
  name_labelled(&namer, FUNCTION_RANK, OPERATOR_RANK);
  name_namesakes(&namer);
  name_kin(&namer);
  for (int n = 0; n < values.count; n++) {
    struct value *store = values.items[n];
    if (store->kind == VALUE_STORE)
      claim(
          &namer, store,
          arena_printf(arena, store->total ? "%s_total" : "%s_line", name_at_index(arena, store->field, store->copy)));
  }
  name_the_rest(&namer);
  arena_release(&scratch);
}
