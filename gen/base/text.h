// Strings that grow, and small jobs on strings.
#ifndef TENDRIL_TEXT_H
#define TENDRIL_TEXT_H

#include "base/arena.h"

#include <string.h>

// Initialise a text as {.arena = arena}.
struct text {
  struct arena *arena;
  char *bytes;
  size_t length, capacity;
};

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);

// Adds the separator first, unless the text is empty.
void text_add_item(struct text *text, const char *separator, const char *string);

static inline const char *text_string(const struct text *text) { return text->bytes ? text->bytes : ""; }
static inline const char *truth(bool holds) { return holds ? "true" : "false"; }
static inline bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }
static inline bool starts_with(const char *string, const char *start) { return !strncmp(string, start, strlen(start)); }
bool ends_with(const char *string, const char *end);
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool ends_in_digit(const char *string) { return *string && is_digit(string[strlen(string) - 1]); }

// The ending of a regular noun that follows this number.
static inline const char *plural(long long count) { return count == 1 ? "" : "s"; }

// The string without that ending, if it has it.
const char *without_ending(struct arena *arena, const char *string, const char *end);

// The text after its UTF-8 byte order mark, if it has one.
static inline const char *skip_byte_order_mark(const char *text) {
  return text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

// ASCII letters, digits and underscores, whatever the locale.
bool is_word_character(char c);
bool is_identifier(const char *string);

// Whether a word is one of those in a list separated by spaces or newlines.
bool has_word(const char *list, const char *word);

// Whether a name has these words between its underscores, as flux_x_top has x.
bool has_part(const char *name, const char *part);

bool has_string(struct strings list, const char *string);
void sort_strings(struct strings list); // by their bytes

// "did you mean 'closest'?" if some candidate is close, else the fallback.
const char *did_you_mean(struct arena *arena, const char *word, struct strings candidates, const char *fallback);

#endif
