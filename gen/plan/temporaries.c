// Lists the temporary fields that pass between a kernel's parts. A temporary field takes over the memory of another at
// the same location, once the last part that reads the other has run.
#include "plan/planner.h"

// Maps each field's name to the last part that has the field as an argument.
static struct map find_last_parts(struct arena *arena, struct compiled *kernel) {
  struct map last = {.arena = arena};
  for (struct compiled *part = kernel->parts.items; part < kernel->parts.items + kernel->parts.count; part++)
    for (int n = 0; n < part->interface.arguments.count; n++)
      *map_at_name(&last, part->interface.arguments.items[n].name) = part;
  return last;
}

static bool is_alike(const struct temporary *temporary, const struct argument *argument) {
  return same_location(temporary->location, argument->location) && temporary->format.type == argument->format.type &&
         dimensions_in(temporary->format) == dimensions_in(argument->format);
}

struct array {
  int first;                   // the first temporary field that uses this memory
  const struct compiled *last; // the last part that needs what the memory now holds
};

void list_temporaries(struct arena *arena, struct compiled *kernel) {
  if (!kernel->parts.count)
    return;
  struct arena scratch = {0};
  struct map last = find_last_parts(&scratch, kernel);
  LIST(struct array) arrays = {0};
  for (const struct compiled *part = kernel->parts.items; part < kernel->parts.items + kernel->parts.count; part++) {
    for (int n = 0; n < part->interface.arguments.count; n++) {
      const struct argument *argument = &part->interface.arguments.items[n];
      if (!is_written(argument) || !is_temporary(part, argument->name))
        continue;
      int a = 0;
      while (a < arrays.count &&
             (arrays.items[a].last >= part || !is_alike(&kernel->temporaries.items[arrays.items[a].first], argument)))
        a++;
      if (a == arrays.count)
        PUSH(&scratch, &arrays, (struct array){.first = kernel->temporaries.count});
      arrays.items[a].last = map_find_name(&last, argument->name);
      PUSH(arena, &kernel->temporaries,
           (struct temporary){argument->name, argument->location, argument->format, (int)(part - kernel->parts.items),
                              n, arrays.items[a].first});
    }
  }
  arena_release(&scratch);
}
