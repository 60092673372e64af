// Gives each statement's variable a name that no other has. The author's names come first, and those from further out
// in the script before those from its helpers. No name has a number from the graph, so an edit renames little.
//
// A value that does not get the name of its label may still wish for it. reuse.c grants what wishes it can.
#include "lower/naming.h"

#include "kernel/identifiers.h"

#include <stdlib.h>

enum {
  NUMBERS_WISHED = 4, // x_9 would rather be x_2, x_3 or x_4
  MOST_COUNTERS = 2,  // how often a name grows by counters, before it gets a number
};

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

// For that name and its first numbered variants, where they belong to the value's own variable.
static void wish_for_namesakes(struct namer *namer, struct value *value, const char *name) {
  const struct holder *first = holder_of(namer, name);
  for (int number = 1; first && number <= min_int(first->requests + 1, NUMBERS_WISHED); number++) {
    const struct holder *other =
        number == 1 ? first : holder_of(namer, numbered_identifier(namer->arena, name, number));
    if (other && is_same_variable(other->value, value))
      wish_for(namer, value, other->value->name);
  }
}

void claim(struct namer *namer, struct value *value, const char *wish) {
  const char *stem = local_identifier(namer->arena, wish), *name = stem;
  struct holder *first = map_find_name(&namer->holders, stem);
  wish_for_namesakes(namer, value, wish);
  while (map_find_name(&namer->holders, name) || (name != stem && map_find_name(&namer->stems, name)))
    name = numbered_identifier(namer->arena, stem, ++first->requests + 1);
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
static struct offset place_of(const struct namer *namer, const struct value *value) {
  struct offset offset = value->label_offset;
  if (value->lead && has_patches(namer->plan) && has_window(namer->plan, value))
    offset.by[serial_axis(namer->plan)] -= value->lead;
  return offset;
}

// A local of the library's lies wherever its operator's result does, so its name need not say where.
static struct offset shown_place(const struct namer *namer, const struct value *value) {
  return value->label.rank >= LIBRARY_RANK && !value->is_array ? (struct offset){0} : place_of(namer, value);
}

static const char *placed(const struct namer *namer, const char *stem, struct offset place) {
  return at_offset(namer->arena, namer->plan, stem, place);
}

const char *labelled_name(const struct namer *namer, const struct value *value) {
  return placed(namer, value->label.text, shown_place(namer, value));
}

static bool is_field(const struct value *value) { return value->label.text && value->label.rank == LOAD_RANK; }

// Whether the two are one field, one variable or one formula, so that their names may differ in just a place.
static bool is_same_quantity(const struct value *a, const struct value *b) {
  if (is_field(a) || is_field(b))
    return is_field(a) && is_field(b);
  return is_variable(a->label) && is_variable(b->label) ? is_same_variable(a, b) : a->label.origin == b->label.origin;
}

// The value that has the name, or else another quantity that has it at another place: q_p1 must be q one level up.
static const struct value *rival_for(const struct namer *namer, const struct value *value, const char *stem,
                                     struct offset place) {
  const struct holder *holder = holder_of(namer, placed(namer, stem, place)),
                      *elsewhere = map_find_name(&namer->stems, stem);
  return holder ? holder->value : elsewhere && !is_same_quantity(elsewhere->value, value) ? elsewhere->value : NULL;
}

// Whether the next number might do better. It cannot if the name is so long that its identifier loses that number.
static bool needs_next_number(const struct namer *namer, const struct value *value, const char *stem,
                              struct offset place) {
  const char *name = placed(namer, stem, place);
  return strlen(local_identifier(namer->arena, name)) >= strlen(name) && rival_for(namer, value, stem, place);
}

static void claim_placed(struct namer *namer, struct value *value, const char *stem, struct offset place) {
  struct holder *first = map_find_name(&namer->stems, stem);
  const char *own = stem;
  while (first && !is_same_quantity(first->value, value) &&
         (own == stem || needs_next_number(namer, value, own, place)))
    own = numbered_identifier(namer->arena, stem, ++first->requests + 1);
  if (!map_find_name(&namer->stems, own))
    *map_at_name(&namer->stems, own) = arena_copy(namer->arena, &(struct holder){value, 0}, sizeof(struct holder));
  claim(namer, value, placed(namer, own, place));
}

void claim_counted(struct namer *namer, struct value *value, const char *stem, struct offset place) {
  const struct value *rival = rival_for(namer, value, stem, place);
  for (int step = 0; rival && step < MOST_COUNTERS; step++, rival = rival_for(namer, value, stem, place)) {
    wish_for_namesakes(namer, value, placed(namer, stem, place));
    stem = arena_printf(namer->arena, "%s%s", stem, different_counters(namer->arena, value, rival));
  }
  if (holder_of(namer, placed(namer, stem, place)))
    claim(namer, value, placed(namer, stem, place));
  else
    claim_placed(namer, value, stem, place);
}

static bool wants_label(const struct namer *namer, const struct value *value) {
  return wants_name(value) && value->label.text && value->kind != VALUE_COLUMN && !namer->kin[value->id].head;
}

// Gives each label of those ranks to the first value that has it.
static void name_labelled(struct namer *namer, int least_rank, int last_rank) {
  for (int n = 0; n < namer->by_precedence.count; n++) {
    struct value *value = namer->by_precedence.items[n];
    if (wants_label(namer, value) && value->label.rank >= least_rank && value->label.rank <= last_rank &&
        !rival_for(namer, value, value->label.text, shown_place(namer, value)))
      claim_placed(namer, value, value->label.text, shown_place(namer, value));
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
static const char *stem_of_displaced_load(struct arena *arena, struct label label, const struct value *rival) {
  return is_field(rival)                                          ? label.text
         : label.origin && !equal(label.origin->text, label.text) ? label.origin->text
                                                                  : arena_printf(arena, "%s_in", label.text);
}

// Another value has the name. This one is set apart by its function, its place, an argument, or what it is for.
static const char *qualified_stem(struct namer *namer, struct value *value, const struct value **users,
                                  struct offset *place) {
  struct arena *arena = namer->arena;
  const char *name = value->label.text;
  const struct label_origin *origin = value->label.origin;
  const struct value *holder = rival_for(namer, value, name, *place);
  if (holder_of(namer, placed(namer, name, *place)) && is_same_variable(holder, value))
    follow(namer, value, holder);
  const struct label_origin *other = holder->label.origin;
  if (origin && origin->function && (!other || other->function != origin->function) &&
      value->label.rank != FUNCTION_RANK)
    name = arena_printf(arena, "%s_%s", origin->function, name);
  else if (memcmp(&value->label_offset, &holder->label_offset, sizeof value->label_offset) != 0)
    *place = place_of(namer, value);
  holder = rival_for(namer, value, name, *place);
  if (!holder)
    return name;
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
  const char *purpose = user->name && user->label.text && equal(user->name, labelled_name(namer, user))
                            ? user->label.text // without its place, since the value's own follows
                            : name_of_user(user);
  return is_for_operator && value->label.rank == OPERATOR_RANK ? arena_printf(arena, "%s_for_%s", name, purpose)
                                                               : arena_printf(arena, "%s_%s", purpose, name);
}

static void name_namesakes(struct namer *namer) {
  const struct value **users = find_users(namer->scratch, namer->values);
  for (int n = 0; n < namer->by_precedence.count; n++) {
    struct value *value = namer->by_precedence.items[n];
    if (!wants_label(namer, value) || (value->label.rank == LAST_RANK && !is_state(value)))
      continue;
    struct offset place = shown_place(namer, value);
    const struct value *rival = rival_for(namer, value, value->label.text, place);
    const char *stem = !rival            ? value->label.text
                       : is_field(value) ? stem_of_displaced_load(namer->arena, value->label, rival)
                                         : qualified_stem(namer, value, users, &place);
    claim_counted(namer, value, stem, place);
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
  struct namer namer = {arena, &scratch, plan, values, values, .holders.arena = &scratch, .stems.arena = &scratch};
  namer.kin = NEW(&scratch, struct kin, count_ids(values));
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
