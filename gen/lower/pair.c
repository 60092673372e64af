// Makes the body of a CPU's loop take two vectors, statement by statement. They then share each pointer and each
// prefetch, and one has work to do while the other waits for a result.
#include "lower/statements.h"

struct pairer {
  struct arena *arena;
  struct map twins; // by the address of a symbol
};

static void **twin_of(struct pairer *pairer, const struct symbol *variable) {
  return map_at_pointer(&pairer->twins, variable);
}

static const struct expression *for_second(struct pairer *pairer, const struct expression *expression) {
  if (expression && expression->variable && *twin_of(pairer, expression->variable))
    return *twin_of(pairer, expression->variable);
  if (!expression || !expression->count)
    return expression;
  struct expression *copy = arena_copy(pairer->arena, expression, sizeof *copy);
  copy->operands = NEW(pairer->arena, const struct expression *, copy->count);
  for (int n = 0; n < copy->count; n++)
    copy->operands[n] = for_second(pairer, expression->operands[n]);
  return copy;
}

struct statements pair_vectors(struct arena *arena, struct statements statements, const struct expression *slot,
                               const struct expression *next_slot) {
  struct arena scratch = {0};
  struct pairer pairer = {arena, {.arena = &scratch}};
  struct statements both = {0};
  *twin_of(&pairer, slot->variable) = (void *)next_slot;
  for (int n = 0; n < statements.count; n++) {
    struct statement second = statements.items[n];
    second.from = for_second(&pairer, second.from);
    if (second.kind == STATEMENT_LET) {
      const struct symbol twin = {.name = arena_printf(arena, "td_%s_too", second.to->variable->name)};
      *twin_of(&pairer, second.to->variable) =
          (void *)make_variable(arena, FORM_VARIABLE, arena_copy(arena, &twin, sizeof twin));
    }
    second.to = for_second(&pairer, second.to);
    PUSH(arena, &both, statements.items[n]);
    PUSH(arena, &both, second);
  }
  arena_release(&scratch);
  return both;
}
