#include "cli/flag_values.h"

#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>

bool read_switch(struct arena *arena, const char *text, void *member) {
  (void)arena, (void)text;
  *(bool *)member = true;
  return true;
}

bool read_text(struct arena *arena, const char *text, void *member) {
  (void)arena;
  *(const char **)member = text;
  return *text;
}

bool read_another_text(struct arena *arena, const char *text, void *member) {
  struct strings *list = member;
  PUSH(arena, list, text);
  return *text;
}

// Reads the digits at the start of the text, and moves past them.
static bool take_count(const char **text, long long *count) {
  char *end;
  errno = 0;
  *text += strspn(*text, " ");
  if (!is_digit(**text))
    return false;
  *count = strtoll(*text, &end, 10);
  *text = end;
  return errno == 0;
}

bool read_count(struct arena *arena, const char *text, void *member) {
  (void)arena;
  return take_count(&text, member) && !*text;
}

bool read_size(struct arena *arena, const char *text, void *member) {
  (void)arena;
  FOR_EACH_AXIS (axis) {
    if (!take_count(&text, (long long *)member + axis) || *text++ != (axis == AXIS_Z ? '\0' : ','))
      return false;
  }
  return true;
}

bool read_setting(struct arena *arena, const char *text, void *member) {
  struct settings *settings = member;
  const char *sign = strchr(text, '=');
  if (sign && sign > text)
    PUSH(arena, settings, (struct setting){arena_string(arena, text, (size_t)(sign - text)), sign + 1});
  return sign && sign > text;
}

bool read_dimension(struct arena *arena, const char *text, void *member) {
  return read_setting(arena, text, member) && is_identifier(strchr(text, '=') + 1);
}

// Reads each of the items that commas separate.
static bool read_each(struct arena *arena, const char *text, void *member, flag_reader *read_item) {
  for (;; text++) {
    const size_t length = strcspn(text, ",");
    if (!read_item(arena, arena_string(arena, text, length), member))
      return false;
    text += length;
    if (!*text)
      return true;
  }
}

static bool read_one_extent(struct arena *arena, const char *text, void *member) {
  return read_setting(arena, text, member) && read_count(arena, strchr(text, '=') + 1, &(long long){0});
}

bool read_extents(struct arena *arena, const char *text, void *member) {
  return read_each(arena, text, member, read_one_extent);
}

const char *faces_name(enum axis axis, enum faces faces) {
  static const char *const sides[][2] = {{"west", "east"}, {"south", "north"}, {"bottom", "top"}};
  return faces == FACES_INNER ? "inner" : sides[axis][faces == FACES_HIGH];
}

static bool read_faces_of_axis(struct arena *arena, const char *text, void *member) {
  FOR_EACH_AXIS (axis) {
    for (enum faces kind = FACES_LOW; kind <= FACES_INNER; kind++) {
      if (equal(text, arena_printf(arena, "%c=%s", axis_letter(axis), faces_name(axis, kind)))) {
        ((enum faces *)member)[axis] = kind;
        return true;
      }
    }
  }
  return false;
}

bool read_faces(struct arena *arena, const char *text, void *member) {
  return read_each(arena, text, member, read_faces_of_axis);
}

bool read_levels(struct arena *arena, const char *text, void *member) {
  (void)arena;
  int *direction = member;
  *direction = equal(text, "bottom-up") - equal(text, "top-down");
  return *direction != 0;
}

bool read_backend(struct arena *arena, const char *text, void *member) {
  (void)arena;
  *(bool *)member = equal(text, "cpu");
  return equal(text, "cpu") || equal(text, "cuda");
}

bool read_architecture(struct arena *arena, const char *text, void *member) {
  return read_text(arena, text, member) && starts_with(text, "sm_") && is_identifier(text);
}

bool read_device(struct arena *arena, const char *text, void *member) {
  (void)arena;
  enum device *device = member;
  for (*device = DEVICE_AUTO; *device < DEVICE_REFERENCE && !equal(device_name(*device), text);)
    ++*device;
  return equal(device_name(*device), text);
}
