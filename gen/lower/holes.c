#include "lower/holes.h"

#include "kernel/identifiers.h"

#include <ctype.h>

static const char *name_in_run(const struct hole *hole, int run) {
  const struct expression *original = hole->originals[run];
  return hole->kind == HOLE_VARIABLE  ? original->variable->name
         : hole->kind == HOLE_MEMBER  ? original->word
         : hole->kind == HOLE_INTEGER ? "buffer"
                                      : "number";
}

// Whether a word or a number of the name starts or ends here.
static bool is_boundary(const char *name, size_t at) {
  return !at || !isalnum((unsigned char)name[at]) || !isalnum((unsigned char)name[at - 1]) ||
         !isdigit((unsigned char)name[at]) != !isdigit((unsigned char)name[at - 1]);
}

// What the names of all the runs have in common: q_flux for q05_flux and q09_flux. `mark` goes where they differ.
static const char *common_name(const struct holes *holes, struct hole *hole, const char *mark) {
  struct arena *arena = holes->arena;
  const char *first = name_in_run(hole, 0);
  const size_t length = strlen(first);
  size_t head = length, tail = length;
  for (int run = 1; run < holes->run_count; run++) {
    const char *name = name_in_run(hole, run);
    const size_t own = strlen(name);
    while (head &&
           (head > own || strncmp(first, name, head) != 0 || !is_boundary(first, head) || !is_boundary(name, head)))
      head--;
    while (tail && (tail > own || !ends_with(name, first + length - tail) || !is_boundary(first, length - tail) ||
                    !is_boundary(name, own - tail)))
      tail--;
  }
  tail = head + tail > length ? length - head : tail;
  hole->difference = arena_string(arena, first + head, length - head - tail);
  hole->difference += strspn(hole->difference, "0"); // so q09 goes with flux_9
  const char *end = first + length - tail + strspn(first + length - tail, "_]");
  while (head && strchr("_[", first[head - 1]))
    head--;
  struct text name = {.arena = arena};
  const char *const words[] = {arena_string(arena, first, head), mark, end};
  for (int n = 0; n < COUNT_OF(words); n++)
    if (*words[n])
      text_add_item(&name, "_", words[n]);
  if (!head && !*end)
    return arena_printf(arena, "%s%s%s", hole->kind == HOLE_MEMBER ? "field" : "value", *mark ? "_" : "", mark);
  return hole->kind == HOLE_MEMBER ? arena_printf(arena, "%s_field", name.bytes) : name.bytes;
}

// Whether the hole is a local with the same name in every run, such as the index of a loop.
static bool keeps_name(const struct holes *holes, const struct hole *hole) {
  bool keeps = !hole->is_parameter;
  for (int run = 1; run < holes->run_count; run++)
    keeps = keeps && equal(name_in_run(hole, run), name_in_run(hole, 0));
  return keeps;
}

// Holes with one name get a letter each, which is the same for those that belong to one field. The letters follow the
// order of the first run's names.
void name_holes(struct holes *holes) {
  struct arena *arena = holes->arena, *scratch = holes->scratch;
  struct map firsts = {.arena = scratch}, shared = {.arena = scratch};
  struct strings differences = {0};
  for (int n = 0; n < holes->list.count; n++) {
    struct hole *hole = holes->list.items[n];
    if (keeps_name(holes, hole)) {
      *map_at_name(&holes->taken, hole->variable->name = name_in_run(hole, 0)) = holes;
      continue;
    }
    const char *name = common_name(holes, hole, "");
    const struct hole **first = (const struct hole **)map_at_name(&firsts, name);
    *first = *first ? *first : hole;
    if (equal((*first)->difference, hole->difference))
      continue;
    *map_at_name(&shared, name) = holes;
    for (int both = 0; both < 2; both++)
      if (!has_string(differences, (both ? hole : *first)->difference))
        PUSH(scratch, &differences, (both ? hole : *first)->difference);
  }
  for (int n = 0; n < holes->list.count; n++) {
    struct hole *hole = holes->list.items[n];
    if (hole->variable->name)
      continue;
    const char *wish = common_name(holes, hole, "");
    int earlier = 0;
    for (int d = 0; d < differences.count; d++)
      earlier += strlen(differences.items[d]) != strlen(hole->difference)
                     ? strlen(differences.items[d]) < strlen(hole->difference)
                     : strcmp(differences.items[d], hole->difference) < 0;
    if (map_find_name(&shared, wish))
      wish = common_name(holes, hole, arena_printf(arena, "%c", 'a' + earlier % 26));
    const char *const stem = local_identifier(arena, may_be_macro(wish) ? arena_printf(arena, "each_%s", wish) : wish),
                      *name = stem;
    for (int number = 2; map_find_name(&holes->taken, name); number++)
      name = numbered_identifier(arena, stem, number);
    *map_at_name(&holes->taken, name) = holes;
    hole->variable->name = name;
  }
}

// Where a field and a variable have one name, a comment means the variable.
void rename_in_notes(const struct holes *holes, struct statements body) {
  struct arena *arena = holes->arena;
  struct map names = {.arena = holes->scratch};
  for (int n = 0; n < holes->list.count; n++) {
    const struct hole *hole = holes->list.items[n];
    const char **name = (const char **)map_at_name(&names, name_in_run(hole, 0));
    *name = *name && hole->kind == HOLE_MEMBER ? *name : hole->variable->name;
  }
  for (struct statement *statement = body.items; statement < body.items + body.count; statement++) {
    if (statement->kind != STATEMENT_NOTE)
      continue;
    struct text note = {.arena = arena};
    for (const char *word = statement->note, *end; *word; word = end) {
      for (end = word + 1; is_word_character(*word) && is_word_character(*end);)
        end++;
      const char *old = arena_string(arena, word, (size_t)(end - word)), *name = map_find_name(&names, old);
      text_add(&note, name ? name : old);
    }
    statement->note = note.bytes;
  }
}
