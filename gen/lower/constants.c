// Lets arithmetic on the script's constants read as it was written, as in 0.5 * g. The compiler then works it out, to
// the number that Lua got, and a new value of g changes only its declaration. That holds in f64 only, and not where a
// reproducible kernel spells its operations as functions; there the number is printed, with its formula in a comment.
#include "lower/passes.h"

#include <stdlib.h>

struct speller {
  struct arena *arena;
  struct map named; // the constants, by name and number
  struct values added;
  int id_count;
};

static bool is_named(const struct value *value) {
  return value->kind == VALUE_CONSTANT && value->spelling && value->spelling->name;
}

static struct value **place_of(struct speller *speller, const char *name, double number) {
  return (struct value **)map_at_name_and(&speller->named, name, &number, sizeof number);
}

// The parts that have no variable go by the id of the whole.
static struct value *value_of(struct speller *speller, const struct arithmetic_term *term, int id) {
  struct value **known = term->spelling.name ? place_of(speller, term->spelling.name, term->value) : NULL;
  if (known && *known)
    return *known;
  struct value *value = NEW(speller->arena, struct value, 1);
  *value = (struct value){.id = id,
                          .kind = term->operands[0] ? VALUE_OPERATION : VALUE_CONSTANT,
                          .is_trivial = true,
                          .reads = &own_slot,
                          .args = NEW(speller->arena, struct value *, COUNT_OF(term->operands)),
                          .op = term->op,
                          .constant = term->value,
                          .spelling = &term->spelling};
  for (int n = 0; n < COUNT_OF(term->operands) && term->operands[n]; n++)
    value->args[value->arg_count++] = value_of(speller, term->operands[n], id);
  if (known) {
    value->id = speller->id_count++;
    PUSH(speller->arena, &speller->added, *known = value);
  }
  return value;
}

static int compare_names(const void *a, const void *b) {
  const struct value *first = *(struct value *const *)a, *second = *(struct value *const *)b;
  const int order = strcmp(first->spelling->name, second->spelling->name);
  return order ? order : first->id - second->id;
}

struct values spell_constants(struct arena *arena, struct arithmetic arithmetic, struct values values, int *id_count) {
  struct arena scratch = {0};
  struct speller speller = {arena, {.arena = &scratch}, .id_count = *id_count};
  for (int n = 0; n < values.count; n++)
    if (is_named(values.items[n]))
      *place_of(&speller, values.items[n]->spelling->name, values.items[n]->constant) = values.items[n];
  for (int n = 0; n < values.count && !arithmetic.single && !arithmetic.reproducible; n++) {
    struct value *value = values.items[n];
    const struct spelling *spelling = value->kind == VALUE_CONSTANT ? value->spelling : NULL;
    if (spelling && spelling->origin && spelling->formula && spelling->formula->value == value->constant)
      value->formula = value_of(&speller, spelling->formula, value->id);
  }
  *id_count = speller.id_count;
  arena_release(&scratch);
  return speller.added;
}

void put_constants_first(struct arena *arena, struct values added, struct values *values) {
  struct values ordered = {0};
  for (int n = 0; n < added.count + values->count; n++) {
    struct value *value = n < added.count ? added.items[n] : values->items[n - added.count];
    if (is_named(value))
      PUSH(arena, &ordered, value);
  }
  if (ordered.count)
    qsort(ordered.items, (size_t)ordered.count, sizeof(struct value *), compare_names);
  for (int n = 0; n < values->count; n++)
    if (!is_named(values->items[n]))
      PUSH(arena, &ordered, values->items[n]);
  *values = ordered;
}
