// Sets apart the values that one local takes for different species, fields or axes. If `trace` is made in a loop over
// names, or `flux` in a function of an axis, their labels become trace_ice and trace_snow, or flux_x and flux_y.
#include "lower/passes.h"

// The values that have one label from one place, and the same keys so far.
struct twins {
  const char *key; // the next, of the first of them
  bool differ;     // in that
};

static bool may_have_twins(const struct value *value) {
  return value->is_statement && value->label.text && value->label.origin && value->label.rank > LOAD_RANK &&
         value->label.rank < LIBRARY_RANK;
}

// The key goes before a suffix such as _tl, and before the keys that follow it.
static void add_key(struct arena *arena, struct label *label, const char *key, int suffix_length) {
  key += strspn(key, "_");
  const int stem = (int)strlen(label->text) - suffix_length;
  if (*key && !has_part(label->text, key))
    label->text = arena_printf(arena, "%.*s_%s%s", stem, label->text, key, label->text + stem);
}

void tell_twins_apart(struct arena *arena, struct values values) {
  struct arena scratch = {0};
  struct map groups = {.arena = &scratch};
  struct twins **twins = NEW(&scratch, struct twins *, values.count);
  int *suffix_lengths = NEW(&scratch, int, values.count), most_keys = 0;
  for (int n = 0; n < values.count; n++) {
    const struct label label = values.items[n]->label;
    if (!may_have_twins(values.items[n]))
      continue;
    const char *function = label.origin->function ? label.origin->function : "";
    void **group =
        map_at_name(&groups, arena_printf(&scratch, "%s %s %d", label.text, function, label.origin->declaration));
    twins[n] = *group = *group ? *group : NEW(&scratch, struct twins, 1);
    suffix_lengths[n] =
        starts_with(label.text, label.origin->text) ? (int)strlen(label.text + strlen(label.origin->text)) : 0;
    most_keys = max_int(most_keys, label.origin->keys.count);
  }
  for (int turn = 0; turn < 2 * most_keys; turn++) {
    for (int n = 0; n < values.count; n++) {
      if (!twins[n])
        continue;
      struct label *label = &values.items[n]->label;
      const struct strings keys = label->origin->keys;
      const char *key = turn / 2 < keys.count && keys.items[turn / 2] ? keys.items[turn / 2] : "";
      if (turn % 2 == 0) {
        twins[n]->key = twins[n]->key ? twins[n]->key : key;
        twins[n]->differ |= !equal(twins[n]->key, key);
        continue;
      }
      if (twins[n]->differ)
        add_key(arena, label, key, suffix_lengths[n]);
      void **group = map_at_name_and(&groups, key, &twins[n], sizeof(struct twins *));
      twins[n] = *group = *group ? *group : NEW(&scratch, struct twins, 1);
    }
  }
  arena_release(&scratch);
}
