// Sets apart the values that one line of the script makes in several turns of a loop, or in calls for several whole
// numbers, by the script's own counters. So the `weight` of the turn where r is 2 is weight_r2.
#include "graph/origins.h"
#include "lower/naming.h"

#include <stdlib.h>

// Those of the place where the script named the value, if it keeps it in a variable; or else where it made the value.
static const struct counter *counters_of(const struct value *value) {
  if (is_variable(value->label) || value->kind != VALUE_OPERATION || !value->origins)
    return value->label.counters;
  return value->origins->origin->activation->counters;
}

// After a digit, or after a word that makes a place such as p1, the number stands apart.
static const char *spelled(struct arena *arena, const struct counter *counter) {
  const char *name = counter->name;
  const bool is_apart = ends_in_digit(name) || has_word("m p im ip jm jp", name);
  return arena_printf(arena, "_%s%s%d", name, counter->value < 0 ? "_minus" : is_apart ? "_" : "", abs(counter->value));
}

// The innermost counter of that name, or NULL.
static const struct counter *find_counter(const struct counter *counter, const char *name) {
  while (counter && !equal(counter->name, name))
    counter = counter->outer;
  return counter;
}

// All that differ among the loops of one call. Parameters often follow from one another, so one of them is enough.
const char *different_counters(struct arena *arena, const struct value *value, const struct value *other) {
  const struct counter *const own = counters_of(value), *const others = counters_of(other), *found = NULL;
  const char *words = "";
  for (const struct counter *counter = own; counter; counter = counter->outer) {
    if (found && (!found->is_loop || !counter->is_loop || counter->call_depth != found->call_depth))
      break;
    const struct counter *twin = find_counter(others, counter->name);
    if (!twin || twin->value == counter->value || find_counter(own, counter->name) != counter)
      continue;
    found = counter;
    words = arena_printf(arena, "%s%s", spelled(arena, counter), words);
  }
  return words;
}
