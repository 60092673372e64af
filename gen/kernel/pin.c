#include "kernel/pin.h"

#include <stdlib.h>

enum { MOST_RESIDENT_THREADS = 2048 }; // on a multiprocessor of any GPU
enum { MOST_INDICES = 16 };

static const struct {
  const char *name;
  int most;
  bool suits_box;
} detail_table[DETAIL_COUNT] = {{"share", 1000, false}, {"lanes", 1, false},  {"reload", 1, false},
                                {"across", 1024, true}, {"ahead", 16, false}, {"stretch", 10000, false},
                                {"blocks", 16, true}};

const char *schedule_name(enum schedule schedule) {
  static const char *const names[] = {"auto", "tile", "march", "inline", "columns", "box", "sheet", "ribbon", "sweep"};
  return names[schedule];
}

static bool has_points(enum schedule schedule) { return schedule == SCHEDULE_BOX || schedule == SCHEDULE_SWEEP; }
static bool has_width(enum schedule schedule) { return schedule == SCHEDULE_COLUMNS || schedule == SCHEDULE_SHEET; }
static bool is_power_of_two(int number) { return number > 0 && !(number & (number - 1)); }

// Moves past the mark and the number after it. Gives -1 if they are not there.
static int take_number(const char **at, const char *mark) {
  if (!starts_with(*at, mark))
    return -1;
  char *end;
  const char *digits = *at + strlen(mark);
  const long number = strtol(digits, &end, 10);
  *at = end;
  return end == digits || number < 0 || number > 1000000 ? -1 : (int)number;
}

static bool parse_details(struct arena *arena, const char *at, struct pin *pin) {
  while (*at) {
    if (pin->schedule == SCHEDULE_SWEEP && starts_with(at, ",along=") && at[7] && strchr("xyz", at[7])) {
      pin->along = at[7];
      at += 8;
      continue;
    }
    int detail = 0;
    while (detail < DETAIL_COUNT && !starts_with(at, arena_printf(arena, ",%s=", detail_table[detail].name)))
      detail++;
    if (detail == DETAIL_COUNT || (pin->schedule == SCHEDULE_BOX && !detail_table[detail].suits_box))
      return false;
    pin->details[detail] = take_number(&at, arena_printf(arena, ",%s=", detail_table[detail].name));
    if (pin->details[detail] < 0 || pin->details[detail] > detail_table[detail].most)
      return false;
  }
  if (pin->threads * pin->details[DETAIL_BLOCKS] > MOST_RESIDENT_THREADS)
    return false;
  return !pin->details[DETAIL_ACROSS] || pin->threads % pin->details[DETAIL_ACROSS] == 0;
}

// The "x2x1x2" of "box:128x2x1x2", and what follows it.
static bool parse_points(struct arena *arena, const char *at, struct pin *pin) {
  int slots = 1;
  for (int place = 0; place < AXIS_COUNT; place++) {
    pin->points[place] = take_number(&at, "x");
    if (pin->points[place] < 1 || pin->points[place] > 16)
      return false;
    slots *= pin->points[place];
  }
  return is_power_of_two(pin->points[0]) && slots <= 32 && parse_details(arena, at, pin);
}

// The "x4" of "tile:128x4", or the "x8x32" of "columns:512x8x32".
static bool parse_slots(const char *at, struct pin *pin) {
  pin->slots = take_number(&at, "x");
  if (*at && has_width(pin->schedule)) {
    pin->width = take_number(&at, "x");
    if (!is_power_of_two(pin->width) || pin->width > pin->threads ||
        (pin->schedule == SCHEDULE_SHEET && pin->threads % pin->width))
      return false;
  }
  return !*at && pin->slots >= 1 && pin->slots <= 16;
}

const char *parse_pin(struct arena *arena, const char *name, const char *shape, struct pin *pin) {
  *pin = (struct pin){0};
  while (!equal(schedule_name(pin->schedule), name))
    pin->schedule++;
  if (!shape)
    return NULL;
  const char *const ending = strstr(shape, ",indices="), *at = ending;
  if (ending && ((pin->indices = take_number(&at, ",indices=")) < 1 || pin->indices > MOST_INDICES || *at))
    return arena_printf(arena, "put indices last, with a number from 1 to %d", MOST_INDICES);
  shape = ending ? arena_string(arena, shape, (size_t)(ending - shape)) : shape;
  pin->threads = take_number(&shape, "");
  if (pin->threads >= 32 && pin->threads <= 1024 && pin->threads % 32 == 0 &&
      (has_points(pin->schedule) ? parse_points(arena, shape, pin) : parse_slots(shape, pin)))
    return NULL;
  if (has_points(pin->schedule))
    return arena_printf(arena,
                        "write it as %s:128x2x1x2: the threads, then 1, 2, 4, 8 or 16 points along the first axis, up "
                        "to 16 along the others, and 32 in all; docs/schedules.md has what may follow",
                        name);
  return arena_printf(
      arena, "write it as %s:128x4, with 32 to 1024 threads in steps of 32, and 1 to 16 slots%s", name,
      has_width(pin->schedule) ? "; a third number, the width, is a power of two that divides the threads" : "");
}

const char *pin_text(struct arena *arena, const struct pin *pin) {
  struct text text = {.arena = arena};
  text_add(&text, schedule_name(pin->schedule));
  if (pin->threads && has_points(pin->schedule))
    text_printf(&text, ":%dx%dx%dx%d", pin->threads, pin->points[0], pin->points[1], pin->points[2]);
  else if (pin->threads)
    text_printf(&text, pin->width ? ":%dx%dx%d" : ":%dx%d", pin->threads, pin->slots, pin->width);
  if (pin->along)
    text_printf(&text, ",along=%c", pin->along);
  for (int detail = 0; detail < DETAIL_COUNT; detail++)
    if (pin->details[detail])
      text_printf(&text, ",%s=%d", detail_table[detail].name, pin->details[detail]);
  if (pin->threads && pin->indices)
    text_printf(&text, ",indices=%d", pin->indices);
  return text.bytes;
}

const char *launch_text(struct arena *arena, const struct pin *pin, const struct target *target) {
  return target->has_blocks ? pin_text(arena, pin)
         : pin->along       ? arena_printf(arena, "lines,along=%c", pin->along)
                            : "chunks";
}

const char *join_pins(struct arena *arena, struct strings pins) {
  struct text text = {.arena = arena};
  for (int n = 0; n < pins.count; n++)
    text_add_item(&text, " + ", pins.items[n]);
  return text_string(&text);
}
