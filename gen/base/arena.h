// Memory that is released all at once, and lists that grow in it. A compilation owns one arena, so nothing leaks when
// Lua unwinds past a C frame.
#ifndef TENDRIL_ARENA_H
#define TENDRIL_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

// A struct of zeros is an empty arena.
struct arena {
  struct arena_block *blocks;
  char *next, *end;
  size_t bytes; // the total size of its blocks
};

// Returns zeroed memory. If memory runs out, it prints a message and ends the process.
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
// Works as arena_alloc does, but takes a block of just that size. Use it for an arena that will hold little else.
void *arena_alloc_alone(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void arena_release(struct arena *arena);

#define NEW(arena, type, count) ((type *)arena_alloc(arena, (size_t)(count), sizeof(type)))

void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *start, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

// A list that grows, such as LIST(int). A struct of zeros is an empty list.
#define LIST(...)                                                                                                      \
  struct {                                                                                                             \
    __VA_ARGS__ *items;                                                                                                \
    int count, capacity;                                                                                               \
  }

// Appends an item. The item's expression must not itself append to the list. Pointers into the list become invalid.
#define PUSH(arena, list, ...)                                                                                         \
  ((list)->items = arena_make_room(arena, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items),     \
   (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

void *arena_make_room(struct arena *arena, void *items, int count, int *capacity, size_t size)
    __attribute__((returns_nonnull));

struct strings {
  const char **items;
  int count, capacity;
};

static inline int min_int(int a, int b) { return a < b ? a : b; }
static inline int max_int(int a, int b) { return a > b ? a : b; }

#endif
