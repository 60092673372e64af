// The sizes that --extent gives to dimensions.
#include "cli/cli.h"

#include <stdlib.h>

static bool report_unknown(struct context *context, const struct compilation *compilation, const char *name) {
  struct arena *arena = &context->arena;
  struct strings names = {0};
  struct text list = {.arena = arena};
  for (int n = 0; n < compilation->script.dimensions.count; n++) {
    PUSH(arena, &names, compilation->script.dimensions.items[n]->name);
    text_add_item(&list, ", ", names.items[n]);
  }
  const char *fix = has_word("x y z", name) ? "--size NX,NY,NZ gives the cells along x, y and z"
                    : names.count           ? arena_printf(arena, "its dimensions are: %s", list.bytes)
                                            : "leave --extent out";
  return report_error(context, NULL, has_word("x y z", name) ? fix : did_you_mean(arena, name, names, fix),
                      "%s has no dimension '%s'", compilation->file_name, name);
}

static bool apply_extent(struct context *context, const struct compilation *compilation, struct setting setting,
                         long long extents[TD_MAX_DIMENSIONS]) {
  const long long size = strtoll(setting.value, NULL, 10);
  for (int number = 0; number < compilation->script.dimensions.count; number++) {
    const struct dimension *dimension = compilation->script.dimensions.items[number];
    if (!equal(dimension->name, setting.key))
      continue;
    extents[number] = size;
    return dimension->size == TD_ANY_SIZE || dimension->size == size ||
           report_error(context, dimension->site, "leave out one of the two sizes",
                        "the dimension '%s' has the size %d here, but --extent gives it %lld", dimension->name,
                        dimension->size, size);
  }
  return report_unknown(context, compilation, setting.key);
}

bool find_extents(struct context *context, const struct compilation *compilation, struct invocation *invocation) {
  for (int number = 0; number < TD_MAX_DIMENSIONS; number++)
    invocation->extents[number] = TD_ANY_SIZE;
  bool is_valid = true;
  for (int n = 0; is_valid && n < invocation->named_extents.count; n++)
    is_valid = apply_extent(context, compilation, invocation->named_extents.items[n], invocation->extents);
  context->is_bad_usage |= !is_valid;
  return is_valid;
}

struct problem problem_of(const struct invocation *invocation) {
  struct problem problem = {0};
  memcpy(problem.cells, invocation->size, sizeof problem.cells);
  memcpy(problem.sizes, invocation->extents, sizeof problem.sizes);
  return problem;
}

const char *missing_extents(struct arena *arena, const struct invocation *invocation, const struct compiled *kernel) {
  struct text items = {.arena = arena};
  const dimension_set set = free_dimensions(kernel);
  FOR_EACH_DIMENSION (number, set) {
    if (invocation->extents[number] == TD_ANY_SIZE)
      text_add_item(&items, ",", arena_printf(arena, "%s=SIZE", kernel->graph.dimensions[number]->name));
  }
  return items.length ? arena_printf(arena, "--extent %s", items.bytes) : NULL;
}

const char *json_dimensions(struct arena *arena, const struct compiled *kernel, const struct problem *problem) {
  struct text items = {.arena = arena};
  FOR_EACH_DIMENSION (number, kernel->graph.used_dimensions) {
    const struct dimension *dimension = kernel->graph.dimensions[number];
    const long long size = size_of(problem, dimension);
    text_add_item(&items, ", ",
                  arena_printf(arena, "{\"name\": \"%s\", \"size\": %s}", dimension->name,
                               size == TD_ANY_SIZE ? "null" : arena_printf(arena, "%lld", size)));
  }
  return arena_printf(arena, "[%s]", text_string(&items));
}
