// Names the values that need a variable although the script has no name for them. A buffer is called after what it
// holds, a short formula is put into words, and anything else is called after the value that it helps to compute.
#include "graph/origins.h"
#include "lower/naming.h"

const struct value **find_users(struct arena *arena, struct values values) {
  const struct value **user = NEW(arena, const struct value *, count_ids(values));
  for (int n = values.count - 1; n >= 0; n--) {
    const struct value *value = values.items[n];
    const struct value *own =
        value->kind == VALUE_BLOCK && value->block->members[0].state->name        ? value->block->members[0].state
        : value->kind == VALUE_KEEP && value->args[1]->label.text                 ? value->args[1]
        : value->kind == VALUE_STORE || (value->name && value->kind != VALUE_GET) ? value
                                                                                  : user[value->id];
    for (int a = 0; own && a < value->arg_count; a++)
      if (!user[value->args[a]->id] || user[value->args[a]->id]->kind == VALUE_STATE ||
          own->birth <= user[value->args[a]->id]->birth)
        user[value->args[a]->id] = own;
  }
  return user;
}

const char *name_of_user(const struct value *user) {
  return !user ? "result" : user->kind == VALUE_STORE ? user->field : user->name ? usual_name(user) : user->label.text;
}

// A buffer, or a neighbour from it, is named after the value that it holds.
static const char *name_from_buffer(const struct namer *namer, const struct value *value, const char *user) {
  struct arena *arena = namer->arena;
  const struct plan *plan = namer->plan;
  const struct value *buffer = value->kind == VALUE_GET ? value->args[0] : value;
  if (buffer->kind == VALUE_COLUMN)
    return arena_printf(arena, "%s_column", buffer->label.text ? buffer->label.text : user);
  if (buffer->kind == VALUE_FETCH) {
    const char *name = at_offset(arena, plan, name_at_index(arena, buffer->field, buffer->copy), buffer->offset);
    const struct holder *holder = holder_of(namer, name);
    return arena_printf(arena, holder && holder->value->label.rank > LOAD_RANK ? "%s_in_tile" : "%s_tile", name);
  }
  const struct value *held = resolved(buffer->args[0]);
  held = held->kind == VALUE_NEIGHBOUR ? held->args[0] : held;
  const char *stem = held->name ? usual_name(held) : user;
  return value != buffer ? at_offset(arena, plan, stem, value->offset)
                         : arena_printf(arena, buffer->kind == VALUE_EXCHANGE ? "%s_shared" : "%s_tile", stem);
}

// Whether one variable of the script's has held both, as flux[name] holds flux_rain and flux_snow.
static bool are_twins(const struct value *a, const struct value *b) {
  const struct label_origin *first = a->label.origin, *second = b->label.origin;
  return is_variable(a->label) && is_variable(b->label) && first && second &&
         first->declaration == second->declaration && first->function == second->function &&
         !equal(a->label.text, b->label.text);
}

// Whether the script computed it more than once.
static bool is_merged(const struct value *value) { return value->origins && value->origins->count > 1; }

// The function of the script's in which it was first and last made, if those were different calls; or else NULL.
static const char *shared_by_calls_of(const struct value *value) {
  const struct origins *origins = value->origins;
  if (!is_merged(value))
    return NULL;
  const struct activation *first = origins->items[0]->activation,
                          *last = origins->items[origins->count - 1]->activation;
  return first != last && first->routine == last->routine && !first->routine->is_library ? first->name : NULL;
}

// By id: for a value that twins computed alike and now share, the words that their names start with.
static const char **find_shared_stems(const struct namer *namer, const struct value **users) {
  const char **stems = NEW(namer->scratch, const char *, count_ids(namer->values));
  for (int n = namer->values.count - 1; n >= 0; n--) {
    const struct value *value = namer->values.items[n], *own = value->name ? value : users[value->id];
    for (int a = 0; own && a < value->arg_count; a++) {
      const int id = value->args[a]->id;
      if (!value->name && stems[value->id])
        stems[id] = stems[value->id];
      else if (is_merged(value->args[a]) && users[id] && are_twins(users[id], own))
        stems[id] = first_words(namer->arena, stems[id] ? stems[id] : users[id]->label.text, own->label.text);
    }
  }
  return stems;
}

// The formula away from the walls, or the start of a long one, may be the first value of what it is for.
static const char *made_up_name(struct namer *namer, struct value *value, const struct value *user,
                                const char *shared_stem) {
  if (value->op == OP_KEY || value->op == OP_ANSWER)
    return "key";
  bool is_operand = false;
  for (int a = 0; user && user->name && a < user->arg_count; a++)
    is_operand |= user->args[a] == value;
  const bool is_start = value->role ? equal(value->role, "inner") : value->uses == 1 && !value->branch;
  if (is_operand && is_start && (user->kind == VALUE_OPERATION || user->kind == VALUE_CALL) &&
      user->loop == value->loop)
    follow(namer, value, user);
  const char *words = value->role ? NULL : describe_formula(namer->arena, value);
  if (words || (value->label.text && !value->role))
    return words ? words : labelled_name(namer, value);
  const bool is_near_wall = value->branch && is_place_test(value->branch->test);
  return arena_printf(namer->arena, "%s_%s",
                      !shared_stem                ? name_of_user(user)
                      : shared_by_calls_of(value) ? shared_by_calls_of(value)
                                                  : shared_stem,
                      value->role      ? value->role
                      : is_near_wall   ? "near_wall"
                      : value->is_test ? "test"
                                       : "term");
}

// Buffers come last, as they need the names of what they hold.
void name_the_rest(struct namer *namer) {
  const struct value **users = find_users(namer->scratch, namer->values);
  const char **shared_stems = find_shared_stems(namer, users);
  const struct values values = namer->by_precedence;
  for (int n = 0; n < 2 * values.count; n++) {
    struct value *value = values.items[n % values.count];
    const bool is_buffered =
        is_buffer(value) || value->kind == VALUE_GET || value->kind == VALUE_EXCHANGE || value->kind == VALUE_COLUMN;
    if (!wants_name(value) || is_buffered != (n >= values.count))
      continue;
    if (is_buffered)
      claim(namer, value, name_from_buffer(namer, value, name_of_user(users[value->id])));
    else
      claim_counted(namer, value, made_up_name(namer, value, users[value->id], shared_stems[value->id]),
                    (struct offset){0});
  }
}
