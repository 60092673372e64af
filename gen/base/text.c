#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

static char *reserve(struct text *text, size_t more) {
  if (text->length + more >= text->capacity) {
    text->capacity = 2 * (text->length + more) + 16;
    text->bytes = memcpy(NEW(text->arena, char, text->capacity), text_string(text), text->length);
  }
  return text->bytes + text->length;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length) {
  memcpy(reserve(text, length), bytes, length);
  text->length += length;
  text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string) { text_add_bytes(text, string, strlen(string)); }

void text_printf(struct text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  va_start(arguments, format);
  vsnprintf(reserve(text, length), length + 1, format, arguments);
  va_end(arguments);
  text->length += length;
}

void text_add_item(struct text *text, const char *separator, const char *string) {
  text_add(text, text->length ? separator : "");
  text_add(text, string);
}

bool ends_with(const char *string, const char *end) {
  const size_t length = strlen(string), end_length = strlen(end);
  return length >= end_length && equal(string + length - end_length, end);
}

const char *without_ending(struct arena *arena, const char *string, const char *end) {
  return ends_with(string, end) ? arena_string(arena, string, strlen(string) - strlen(end)) : string;
}

bool is_word_character(char c) { return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_identifier(const char *string) {
  const char *end = string;
  while (is_word_character(*end))
    end++;
  return !*end && end > string && !is_digit(*string);
}

bool has_word(const char *list, const char *word) {
  const size_t length = strlen(word);
  for (const char *at = list; length && (at = strstr(at, word)); at++)
    if ((at == list || at[-1] == ' ' || at[-1] == '\n') && strchr(" \n", at[length]))
      return true;
  return false;
}

bool has_part(const char *name, const char *part) {
  for (const char *at = name; *part && (at = strstr(at, part)); at++)
    if ((at == name || at[-1] == '_') && (!at[strlen(part)] || at[strlen(part)] == '_'))
      return true;
  return false;
}

bool has_string(struct strings list, const char *string) {
  for (int n = 0; n < list.count; n++)
    if (equal(list.items[n], string))
      return true;
  return false;
}

enum { LONGEST_WORD = 64 };

static int fold_case(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

// The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b, ignoring case.
static int edit_distance(const char *a, const char *b) {
  const int a_length = (int)strnlen(a, LONGEST_WORD), b_length = (int)strnlen(b, LONGEST_WORD);
  int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
  for (int i = 0; i <= a_length; i++) {
    for (int j = 0; j <= b_length; j++) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const int replace = cost[i - 1][j - 1] + (fold_case(a[i - 1]) != fold_case(b[j - 1]));
      cost[i][j] = min_int(replace, min_int(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = min_int(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a_length][b_length];
}

// The candidate that the word is most likely a misspelling of, or NULL.
static const char *closest_word(const char *word, struct strings candidates) {
  const int length = (int)strnlen(word, LONGEST_WORD);
  const char *best = NULL;
  int best_distance = length < 3 ? 0 : length < 6 ? 1 : 2;
  for (int n = 0; n < candidates.count; n++) {
    const char *candidate = candidates.items[n];
    const int distance = edit_distance(word, candidate);
    if (distance < best_distance || (distance == best_distance && (!best || strcmp(candidate, best) < 0))) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

const char *did_you_mean(struct arena *arena, const char *word, struct strings candidates, const char *fallback) {
  const char *closest = closest_word(word, candidates);
  return closest ? arena_printf(arena, "did you mean '%s'?", closest) : fallback;
}

static int compare_strings(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

void sort_strings(struct strings list) {
  if (list.count)
    qsort(list.items, (size_t)list.count, sizeof *list.items, compare_strings);
}
