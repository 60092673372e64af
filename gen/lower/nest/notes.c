// The comments that open the paragraphs of a kernel.
#include "lower/nest/nest.h"

enum { MOST_NAMED = 6 };

// What a value of that kind fetches, shares, stores, or computes for later steps; or NULL.
static const char *subject_of(struct arena *arena, const struct value *value, enum value_kind kind) {
  if ((value->results.count ? VALUE_OPERATION : value->kind) != kind)
    return NULL;
  if (kind == VALUE_OPERATION)
    return value->is_array ? value->name : NULL;
  if (kind != VALUE_PUT && kind != VALUE_EXCHANGE)
    return name_at_index(arena, value->field, value->copy);
  return resolved(value->args[0])->name ? usual_name(resolved(value->args[0])) : value->name;
}

// "a, b and c", or NULL if there are none.
static const char *list_names(struct arena *arena, struct values values, enum value_kind kind) {
  struct strings names = {0};
  struct map named = {.arena = arena};
  for (int n = 0; n < values.count; n++) {
    const char *name = subject_of(arena, values.items[n], kind);
    if (name && !map_find_name(&named, name)) {
      *map_at_name(&named, name) = &named;
      PUSH(arena, &names, name);
    }
  }
  struct text list = {.arena = arena};
  for (int n = 0; n < names.count && n < MOST_NAMED; n++)
    text_add_item(&list, n == names.count - 1 ? " and " : ", ", names.items[n]);
  if (names.count > MOST_NAMED)
    text_printf(&list, " and %d more", names.count - MOST_NAMED);
  return names.count ? text_string(&list) : NULL;
}

const char *describe_step(struct nest *nest, struct values values) {
  struct arena *arena = nest->arena;
  const enum mapping levels = nest->plan->along[AXIS_Z].mapping;
  const char *readers = has_patches(nest->plan) ? "the neighbouring threads"
                        : levels == MAP_LOOPS   ? "later steps"
                        : levels == MAP_PIECES  ? "the rest of the block"
                                                : "the other slots";
  const char *shared = list_names(arena, values, has_patches(nest->plan) ? VALUE_EXCHANGE : VALUE_PUT),
             *stored = list_names(arena, values, VALUE_STORE), *kept = list_names(arena, values, VALUE_OPERATION);
  const struct value *first = values.items[0];
  if (first->kind == VALUE_FETCH || first->kind == VALUE_FILL)
    return arena_printf(arena, "Fetch %s, in the order of memory.", list_names(arena, values, first->kind));
  if (is_staged_store(first))
    return arena_printf(arena, "Store %s, in the order of memory.", stored);
  if (first->rank == RANK_COLUMN)
    return stored ? arena_printf(arena, "Store %s, once for each column.", stored)
                  : "What a whole column has in common.";
  if (is_load(first) && !has_lines(nest->plan))
    return "Load together.";
  if (shared && stored)
    return arena_printf(arena, "Store %s, and share %s with %s.", stored, shared, readers);
  if (shared)
    return arena_printf(arena, "Share %s with %s.", shared, readers);
  if (stored)
    return arena_printf(arena, "Store %s.", stored);
  return kept ? arena_printf(arena, "Compute %s.", kept) : "Compute what later steps need.";
}

const char *describe_whole(const struct nest *nest, const struct value *value) {
  const enum side start = value->kind == VALUE_COLLECTIVE ? value->start : value->block->start;
  const bool rises = (start == SIDE_LOW) != nest->plan->graph.is_mirrored;
  if (value->kind == VALUE_COLLECTIVE)
    return value->op == OP_SOLVE    ? "Solve each column's dominant system."
           : value->op == OP_REDUCE ? "Reduce each column to one number."
           : rises                  ? "At each face, add up the centers below."
                                    : "At each face, add up the centers above.";
  if (value->block->kind == BLOCK_SCAN)
    return rises ? "Scan each column from the bottom up." : "Scan each column from the top down.";
  return "Iterate. A column that has had all its turns keeps its states, until the others have too.";
}
