#include "kernel/options.h"

#include <stdlib.h>

// How an option's value is read and stored.
enum option_kind {
  OPTION_SWITCH,   // one of two words; the second sets a bool
  OPTION_CHOICE,   // one of several words, which are in the order of an enum
  OPTION_BUDGET,   // a number, for an int
  OPTION_TOPOLOGY, // a word for the axis that has the option's name
  OPTION_LAYOUT,
  OPTION_SCHEDULE,
  OPTION_DERIVATIVES,
};

#define INTO(member) offsetof(struct options, member)

static const struct option_info {
  const char *name, *values; // the default value is first
  enum option_kind kind;
  size_t member; // for a switch, a choice or a budget: its offset in struct options
} option_table[] = {
    {"precision", "f64 f32", OPTION_SWITCH, INTO(arithmetic.single)},
    {"layout", "zxy zyx xyz xzy yxz yzx", OPTION_LAYOUT, 0},
    {"x", "bounded periodic halo", OPTION_TOPOLOGY, 0},
    {"y", "bounded periodic halo", OPTION_TOPOLOGY, 0},
    {"z", "bounded periodic halo", OPTION_TOPOLOGY, 0},
    {"heights", "profile field", OPTION_SWITCH, INTO(heights_vary)},
    {"division", "ieee fast", OPTION_SWITCH, INTO(arithmetic.fast_division)},
    {"reproducible", "false true", OPTION_SWITCH, INTO(arithmetic.reproducible)},
    {"debug", "false true", OPTION_SWITCH, INTO(debug)},
    {"profile", "false true", OPTION_SWITCH, INTO(profile)},
    {"distributed", "false true", OPTION_SWITCH, INTO(distributed)},
    {"schedule", "auto tile march inline columns box sheet ribbon sweep", OPTION_SCHEDULE, 0},
    {"fuse", "auto all none", OPTION_CHOICE, INTO(fuse)},
    {"budget.registers", NULL, OPTION_BUDGET, INTO(budget[BUDGET_REGISTERS])},
    {"budget.spills", NULL, OPTION_BUDGET, INTO(budget[BUDGET_SPILLS])},
    {"budget.bytes", NULL, OPTION_BUDGET, INTO(budget[BUDGET_BYTES])},
    {"power", "ieee fast", OPTION_SWITCH, INTO(arithmetic.fast_power)},
    {"levels", "bottom_up top_down", OPTION_SWITCH, INTO(is_top_down)},
    {"fortran", "auto 2008 2018", OPTION_CHOICE, INTO(fortran)},
    {"derivatives", "false true", OPTION_DERIVATIVES, 0},
    {"accumulate", "false true", OPTION_SWITCH, INTO(accumulates)},
};

_Static_assert(sizeof(enum fuse) == sizeof(int) && sizeof(enum fortran) == sizeof(int), "a choice is stored as an int");

static const struct option_info *find_option(const char *name) {
  for (int n = 0; n < COUNT_OF(option_table); n++)
    if (equal(option_table[n].name, name))
      return &option_table[n];
  return NULL;
}

static void *member_of(struct options *options, const struct option_info *option) {
  return (char *)options + option->member;
}

bool is_option(const char *name) { return find_option(name) != NULL; }

struct strings option_names(struct arena *arena) {
  struct strings names = {0};
  for (int n = 0; n < COUNT_OF(option_table); n++)
    PUSH(arena, &names, option_table[n].name);
  return names;
}

static struct refusal refuse_value(struct arena *arena, const struct option_info *option, const char *value) {
  struct text fix = {.arena = arena};
  text_add(&fix, strchr(option->values, ' ') ? "use one of: " : "use ");
  for (const char *c = option->values; *c; c++)
    text_add_bytes(&fix, *c == ' ' ? ", " : c, *c == ' ' ? 2 : 1);
  return (struct refusal){arena_printf(arena, "the option %s cannot be '%s'", option->name, value), text_string(&fix)};
}

static struct refusal set_budget(struct arena *arena, const char *name, const char *value, int *budget) {
  char *end;
  const double limit = strtod(value, &end);
  if (end == value || *end || !(limit >= 0 && limit <= 1e9))
    return (struct refusal){arena_printf(arena, "%s cannot be '%s'", name, value), "give it a number, such as 64"};
  *budget = (int)limit;
  return (struct refusal){0};
}

// The items between the separators, without the spaces around them.
static struct strings split_list(struct arena *arena, const char *list, char separator) {
  struct strings items = {0};
  for (const char *rest = list; rest; rest = strchr(rest, separator) ? strchr(rest, separator) + 1 : NULL) {
    rest += strspn(rest, " ");
    size_t length = strcspn(rest, (char[]){separator, 0});
    while (length > 0 && rest[length - 1] == ' ')
      length--;
    PUSH(arena, &items, arena_string(arena, rest, length));
  }
  return items;
}

// "false", "true", or names such as "q,K".
static struct refusal set_derivatives(struct arena *arena, struct options *options, const char *value) {
  const bool has_names = !equal(value, "false") && !equal(value, "true");
  const struct strings names = has_names ? split_list(arena, value, ',') : (struct strings){0};
  for (int n = 0; n < names.count; n++)
    if (!is_identifier(names.items[n]))
      return (struct refusal){arena_printf(arena, "the option derivatives cannot be '%s'", value),
                              "use false, true, or the names of inputs, as in \"q,K\""};
  options->differentiates = !equal(value, "false");
  options->differentiated_by = names;
  return (struct refusal){0};
}

// As in "box + columns:512x4x8", with a pin for each launch.
static struct refusal set_launch_pins(struct arena *arena, struct options *options, const char *value) {
  struct options all = *options, one = *options;
  all.pin = (struct pin){0};
  memset(&all.launch_pins, 0, sizeof all.launch_pins);
  const struct strings pins = split_list(arena, value, '+');
  for (int n = 0; n < pins.count; n++) {
    const struct refusal refusal = set_option(arena, &one, "schedule", pins.items[n]);
    if (refusal.message)
      return refusal;
    PUSH(arena, &all.launch_pins, one.pin);
  }
  *options = all;
  return (struct refusal){0};
}

const char *layout_text(struct arena *arena, const struct options *options) {
  struct text list = {.arena = arena};
  for (int n = 0; n < options->order.count; n++)
    text_add_item(&list, ",", options->order.items[n]);
  return options->order.count ? list.bytes : options->layout;
}

int place_in_order(const struct options *options, const char *name) {
  int place = 0;
  while (place < options->order.count && !equal(options->order.items[place], name))
    place++;
  return place;
}

int memory_order(const struct options *options, struct format format, int order[AXIS_COUNT + TD_MAX_RANK]) {
  int places[AXIS_COUNT + TD_MAX_RANK];
  for (int n = 0; n < AXIS_COUNT + format.rank; n++) {
    const int own = place_in_order(options, n < AXIS_COUNT ? (char[]){options->layout[n], 0}
                                                           : format.dimensions[n - AXIS_COUNT]->name);
    int at = n;
    for (; at > 0 && places[at - 1] > own; at--)
      places[at] = places[at - 1], order[at] = order[at - 1];
    places[at] = own, order[at] = n < AXIS_COUNT ? (int)layout_axis(options, n) : n;
  }
  return AXIS_COUNT + format.rank;
}

dimension_set interleaved_dimensions(const struct options *options, struct format format) {
  const int last_axis = place_in_order(options, &options->layout[AXIS_COUNT - 1]);
  dimension_set set = 0;
  for (int n = 0; n < format.rank; n++)
    set |= place_in_order(options, format.dimensions[n]->name) < last_axis ? set_of(format.dimensions[n]) : 0;
  return set;
}

// As in "g,z,x,y". The script may not yet have declared those dimensions.
static struct refusal set_order(struct arena *arena, struct options *options, const char *value) {
  const char *fix = "list x, y, z and any dimensions once each, from the fastest, as in { g, \"z\", \"x\", \"y\" }";
  struct strings order = {0};
  struct text axes = {.arena = arena};
  const struct strings names = split_list(arena, value, ',');
  for (int n = 0; n < names.count; n++) {
    const char *name = names.items[n];
    if (!is_identifier(name))
      return (struct refusal){arena_printf(arena, "the layout lists '%s', which is not an axis or a dimension", name),
                              fix};
    if (has_string(order, name))
      return (struct refusal){arena_printf(arena, "the layout lists '%s' twice", name), fix};
    if (order.count == AXIS_COUNT + TD_MAX_DIMENSIONS)
      return (struct refusal){arena_printf(arena, "the layout lists more than %d dimensions", TD_MAX_DIMENSIONS), fix};
    PUSH(arena, &order, name);
    text_add(&axes, has_word("x y z", name) ? name : "");
  }
  FOR_EACH_AXIS (axis) {
    if (!strchr(text_string(&axes), axis_letter(axis)))
      return (struct refusal){arena_printf(arena, "the layout lacks the axis %c", axis_letter(axis)), fix};
  }
  memcpy(options->layout, text_string(&axes), sizeof options->layout);
  options->order = order.count > AXIS_COUNT ? order : (struct strings){0};
  return (struct refusal){0};
}

// The place of a word among the option's values, or -1.
static int place_of_value(struct arena *arena, const struct option_info *option, const char *word) {
  const struct strings values = split_list(arena, option->values, ' ');
  int place = values.count - 1;
  while (place >= 0 && !equal(values.items[place], word))
    place--;
  return place;
}

// A name such as "tile", perhaps with a shape, as in "tile:128x2"; or several of those, joined by " + ".
static struct refusal set_schedule(struct arena *arena, struct options *options, const struct option_info *option,
                                   const char *value) {
  if (strstr(value, " +"))
    return set_launch_pins(arena, options, value);
  const char *shape = strchr(value, ':'), *name = arena_string(arena, value, strcspn(value, ":"));
  if (place_of_value(arena, option, name) < 0)
    return refuse_value(arena, option, value);
  options->launch_pins.count = 0;
  const char *fix = parse_pin(arena, name, shape ? shape + 1 : NULL, &options->pin);
  return (struct refusal){fix ? arena_printf(arena, "the schedule '%s' has no valid shape", value) : NULL, fix};
}

// Sets an option to one of the words in its row.
static struct refusal set_word(struct arena *arena, struct options *options, const struct option_info *option,
                               const char *word) {
  const int place = place_of_value(arena, option, word);
  if (place < 0)
    return refuse_value(arena, option, word);
  if (option->kind == OPTION_SWITCH) {
    *(bool *)member_of(options, option) = place;
  } else if (option->kind == OPTION_CHOICE) {
    memcpy(member_of(options, option), &place, sizeof place);
  } else if (option->kind == OPTION_TOPOLOGY) {
    options->periodic[option->name[0] - 'x'] = equal(word, "periodic");
    options->has_halo[option->name[0] - 'x'] = equal(word, "halo");
  } else {
    memcpy(options->layout, word, sizeof options->layout);
    options->order = (struct strings){0};
  }
  return (struct refusal){0};
}

struct refusal set_option(struct arena *arena, struct options *options, const char *name, const char *value) {
  const struct option_info *option = find_option(name);
  if (equal(name, "budget"))
    return (struct refusal){"a budget must be a table", "write budget = { registers = 64, spills = 0, bytes = 40 }"};
  if (!option)
    return (struct refusal){arena_printf(arena, "a kernel has no option '%s'", name),
                            did_you_mean(arena, name, option_names(arena), "see the table in docs/language.md")};
  options->has_precision |= option->member == INTO(arithmetic.single);
  options->has_layout |= option->kind == OPTION_LAYOUT;
  switch (option->kind) {
  case OPTION_BUDGET:
    return set_budget(arena, name, value, member_of(options, option));
  case OPTION_SCHEDULE:
    return set_schedule(arena, options, option, value);
  case OPTION_DERIVATIVES:
    return set_derivatives(arena, options, value);
  case OPTION_LAYOUT:
    return strchr(value, ',') ? set_order(arena, options, value) : set_word(arena, options, option, value);
  default:
    return set_word(arena, options, option, value);
  }
}
